package ingest_test

import (
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

func TestOnlyAPaidBodyShips(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	for _, status := range []string{"pending", "authorized", "partially_paid", "voided", "paid", "partially_refunded"} {
		r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()},
			shopsim.EditOrder(func(o *shopifysim.Order) { o.FinancialStatus = status })))
	}
	r.WantOrders(2)
	// The topic is not signed, so it cancels nothing by itself.
	order, _ := r.Shopify.Order(r.Sales()[0].OrderID)
	r.Deliver(r.SignShopify("orders/cancelled", order.Body()))
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestChargeCountsByItsStatusUnderAnyTopic(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for _, topic := range []string{"charge/paid", "charge/completed", "charge/created", ""} {
		for status, next := range map[string]string{
			"success": shopsim.Longevity, "partially_refunded": shopsim.Longevity, "queued": shopsim.Performance, "error": shopsim.Performance,
		} {
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
			charge := r.Recharge.UpdateCharge(sale.ChargeID, func(c *rechargesim.Charge) { c.Status = status })
			r.Deliver(r.SignRecharge(topic, charge.Body()))
			r.WantNextPanel(sale, next, 1)
		}
	}
}

func TestOlderCopyNeverOverwritesANewerOne(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	customer := r.NewCustomer()
	sale := r.Checkout(customer, shopsim.Performance, noOrderAddress())
	r.Clock.Advance(time.Minute)
	corrected := r.Recharge.UpdateCharge(sale.ChargeID, func(c *rechargesim.Charge) { c.Customer.Address.Line1 = "2 Newer Road" })
	r.Deliver(r.SignRecharge("charge/paid", corrected.Body()))
	r.Sell(sale)
	r.Enrol(customer)
	r.Drain()
	if got := r.WantShipped(sale).OrderedTo.Line1; got != "2 Newer Road" {
		t.Errorf("shipped to %s", got)
	}
}

func TestIDsAboveTwoToThe53StayApart(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for i := range int64(2) {
		customer := r.NewCustomer()
		customer.ID = 1<<53 + i
		r.Sell(r.Checkout(r.Enrol(customer), shopsim.Performance, shopsim.EditOrder(func(o *shopifysim.Order) { o.ID = 1<<53 + i })))
	}
	r.Live(1, time.Hour)
	r.WantOrders(2)
	r.WantAllShippedOnce()
}

func TestOddFieldsNeverFailADelivery(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	order := strings.Fields(`name email test created_at processed_at updated_at cancelled_at customer customer.id customer.first_name
		shipping_address shipping_address.zip line_items line_items.id line_items.sku line_items.variant_id line_items.quantity line_items.current_quantity`)
	charge := strings.Fields(`type processed_at updated_at customer customer.email customer.external_customer_id shipping_address
		shipping_address.phone line_items line_items.sku line_items.quantity line_items.external_variant_id line_items.purchase_item_id`)
	for _, value := range []string{"", "null", "[]", "false"} {
		// Each body lacks one thing that the other has, so every kit still ships.
		for i, field := range append(order, charge...) {
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
			webhook := &sale.Webhooks[0]
			if i >= len(order) {
				webhook, field = &sale.Webhooks[1], "charge."+field
			}
			webhook.Body = setField(r, webhook.Body, value, strings.Split(field, ".")...)
			r.Deliver(r.Repeat(sale.Webhooks[0]), r.Repeat(sale.Webhooks[1]))
			if kit := r.Kit(sale); kit.State != fulfillment.Ordered {
				t.Errorf("with %s as %q the kit is %s: %s", field, value, kit.State, kit.Why)
			}
		}
	}
	r.WantOrders(len(r.Sales()))
	r.WantProblems()
}
