package shopify_test

import (
	"testing"

	"onekit/internal/remote"
	"onekit/internal/remote/remotesim"
	"onekit/shopify"
	"onekit/shopify/shopifysim"
)

func TestALineCostsWhatOneUnitWasPaidFor(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]int64{
		`"price":"149.00"`:               14900,
		`"price":19.99`:                  1999, // 19.99 * 100 is 1998.99… as a float
		`"price":"0.29"`:                 29,
		`"price":" 7.5 "`:                750,
		`"price":12`:                     1200,
		`"price":89.98999999999999`:      8999,
		`"price":null`:                   0,
		`"price":"free"`:                 0,
		`"price":"1,49"`:                 0,
		`"price":1.234e2`:                0,
		`"price":"-5.00"`:                0,
		`"price":{"amount":"5.00"}`:      0,
		`"price":"92233720368547758.07"`: 0,
		`"sku":"KIT"`:                    0,

		`"price":"50.00","quantity":2,"current_quantity":1,"discount_allocations":[{"amount":"10.00"},{"amount":5}]`: 4250,
		`"price":"50.00","quantity":3,"discount_allocations":[{"amount":"10.00"}]`:                                   4666,
		`"price":"50.00","quantity":0,"discount_allocations":[{"amount":"10.00"}]`:                                   4000,
		`"price":"50.00","discount_allocations":[{"amount":"60.00"}]`:                                                0,
		`"price":"50.00","discount_allocations":[null,3,{"amount":[]}]`:                                              5000,
	} {
		order, err := shopify.ParseOrder([]byte(`{"id":5,"line_items":[{` + fields + `}]}`))
		if err != nil || order.Lines[0].Cents != want {
			t.Errorf("%s gave %+v, %v; want %d cents", fields, order.Lines, err, want)
		}
	}
}

func TestARefundIsTheMoneyReturnedLessShipping(t *testing.T) {
	t.Parallel()
	const (
		returned   = `"transactions":[{"kind":"refund","status":"success","amount":"64.95"}]`
		asLine     = `,"refund_shipping_lines":[{"subtotal_amount_set":{"shop_money":{"amount":"5.95"}}}]`
		asAdjusted = `,"order_adjustments":[{"kind":"shipping_refund","amount":"-5.95"},{"kind":"refund_discrepancy","amount":"-59.00"}]`
	)
	for fields, want := range map[string]int64{
		returned:                       6495,
		returned + asLine:              5900,
		returned + asAdjusted:          5900,
		returned + asLine + asAdjusted: 5900,
		`"transactions":[]` + asLine:   0,
		`"transactions":"none"`:        0,
		`"transactions":[{"kind":"refund","status":"pending","amount":0.1},{"kind":"refund","status":"success","amount":"0.20"}]`:  30,
		`"transactions":[{"kind":"refund","status":"failure","amount":"9.00"},{"kind":"void","status":"success","amount":"9.00"}]`: 0,
	} {
		wantRefund := shopify.Refund{ID: 9, OrderID: 5, Cents: want}
		refund, err := shopify.ParseRefund([]byte(`{"id":9,"order_id":5,` + fields + `}`))
		same(t, err, nil)
		same(t, refund, wantRefund)
		order, err := shopify.ParseOrder([]byte(`{"id":5,"refunds":[null,{"id":9,` + fields + `}]}`))
		same(t, err, nil)
		same(t, order.Refunds, []shopify.Refund{wantRefund})
	}
}

func TestAListingGivesTheSameLinesAndRefundsAsAWebhook(t *testing.T) {
	s := openStore(t, "")
	id := s.Place(kitOrder()).ID
	s.RefundUnits(id, shopifysim.Units{LineID: 11, Quantity: 1})
	s.Edit(id, []shopifysim.Line{{SKU: "MUG", Title: "Mug", Cents: 1999}})
	pending, _ := s.RefundMoney(id, 5900)
	failed, _ := s.RefundMoney(id, 1000)
	order := s.Update(id, func(o *shopifysim.Order) {
		o.Refunds[1].Status, o.Refunds[1].ShippingCents, o.Refunds[2].Status = "pending", 595, "failure"
	})
	delivered, err := shopify.ParseOrder(order.Body())
	same(t, err, nil)
	same(t, delivered.Refunds, []shopify.Refund{{ID: pending.ID, OrderID: id, Cents: 5305}, {ID: failed.ID, OrderID: id}})

	listed, err := s.list(t, start)
	same(t, err, nil)
	same(t, listed[0].FinancialStatus, "partially_paid")
	same(t, listed[0].Lines, delivered.Lines)
	same(t, listed[0].Refunds, delivered.Refunds)
	same(t, s.Calls(shopifysim.OpRefund), 2) // none for the refund of a unit
}

func TestAnOddReplyIsNeverARefundOfNothing(t *testing.T) {
	s := openStore(t, "")
	s.RefundMoney(s.Place(kitOrder()).ID, 5900)
	s.FailNext(shopifysim.OpRefund, 1, remotesim.Fault{Body: `{"data":{"refund":null}}`})
	_, err := s.list(t, start)
	same(t, remote.OutcomeOf(err), remote.Unknown)
}
