package server_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
)

func (s scenario) deliveries() []inbox.Delivery {
	s.T.Helper()
	page, err := s.Admin.Deliveries(s.T.Context(), admin.DeliveryFilter{}, 0)
	s.Must(err)
	return page.Deliveries
}

func (s scenario) wantAnswer(webhook shopsim.Webhook, want int) {
	s.T.Helper()
	status, err := webhook.Post(s.T.Context(), s.URL)
	s.Must(err)
	s.wantCount("the answer to "+webhook.Path, status, want)
}

func TestIntakeStoresOnceAndCallsNoVendor(t *testing.T) {
	s := newScenario(t)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	calls := func() int { return s.Tasso.Calls("") + s.Recharge.Calls("") + s.Shopify.Calls("") }
	before := calls()
	s.Post(sale.Webhooks[0], s.Repeat(sale.Webhooks[0]), s.SignShopify("products/update", []byte(`{"id":1}`)))
	s.wantCount("vendor calls before the answer", calls()-before, 0)

	s.Restart()
	if stored := s.deliveries(); len(stored) != 1 || stored[0].Repeats != 1 {
		t.Fatalf("stored %+v, want one delivery with one repeat", stored)
	}
	s.Drain()
	s.Wait(time.Minute)
	s.wantAllShippedOnce()
}

func TestIntakeRefusesWhatIsNotSigned(t *testing.T) {
	s := newScenario(t, func(c *server.Config) { c.JoySecrets = nil })
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	for _, good := range sale.Webhooks[:2] {
		s.wantAnswer(shopsim.Webhook{Path: good.Path, Header: good.Header, Body: append(bytes.Clone(good.Body), ' ')}, http.StatusUnauthorized)
		s.wantAnswer(shopsim.Webhook{Path: good.Path, Header: http.Header{}, Body: good.Body}, http.StatusUnauthorized)
	}
	s.wantAnswer(s.JoyPaid(sale.OrderID, "1", 1), http.StatusUnauthorized)
	s.WantProblems()

	for range 10 {
		s.wantAnswer(shopsim.Webhook{Path: shopsim.ShopifyPath, Header: http.Header{}}, http.StatusUnauthorized)
	}
	s.wantCount("deliveries stored", len(s.deliveries()), 0)
	s.WantProblems(journal.BadSignatures)
	s.Sell(sale)
	s.WantProblems()
}

func TestIntakeRefusesABodyOverTheLimit(t *testing.T) {
	s := newScenario(t)
	s.wantAnswer(s.SignShopify("orders/paid", make([]byte, inbox.MaxBody+1)), http.StatusRequestEntityTooLarge)
	s.wantCount("deliveries stored", len(s.deliveries()), 0)
}

func TestIntakeAsksForARetryWhenItCannotStore(t *testing.T) {
	s := newScenario(t)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	mend := s.refuseWrites("INSERT ON delivery_bodies")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+shopsim.ShopifyPath, bytes.NewReader(sale.Webhooks[0].Body))
	s.Must(err)
	request.Header = sale.Webhooks[0].Header
	response, err := http.DefaultClient.Do(request)
	s.Must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "" {
		t.Fatalf("answered %d with %v, want 503 with Retry-After", response.StatusCode, response.Header)
	}
	mend()
	s.Sell(sale) // the retry must not pass for a repeat
	s.wantAllShippedOnce()
}

func TestUnreadableDeliveryIsKeptWithAProblem(t *testing.T) {
	s := newScenario(t)
	body := []byte(`{"id": 12`)
	s.Deliver(s.SignShopify("orders/paid", body), s.SignRecharge("charge/paid", body), s.SignJoy("orders/paid", body))
	for _, delivery := range s.deliveries() {
		s.Did(s.Admin.Replay(t.Context(), rigtest.Tester, delivery.ID))
	}
	s.Drain()
	s.WantProblems(journal.DeliveryUnreadable, journal.DeliveryUnreadable, journal.DeliveryUnreadable)
}

func TestFailingDeliveryBlocksNoOther(t *testing.T) {
	s := newScenario(t, noRechargeAccount)
	bad, good := s.Buy(s.NewSubscriber(), shopsim.OneOffKit()), s.Buy(s.NewSubscriber(), shopsim.OneOffKit())
	mend := s.refuseWrites(fmt.Sprint("INSERT ON kits WHEN new.order_id = ", bad.OrderID))
	s.Deliver(bad.Webhooks[0], good.Webhooks[0])
	s.wantShipped(good)
	s.WantProblems()
	s.Wait(time.Minute)
	s.Wait(time.Minute)
	s.WantProblems(journal.DeliveryFailing)

	mend()
	s.Wait(time.Minute)
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestOnlyAPaidBodyShips(t *testing.T) {
	s := newScenario(t, noRechargeAccount)
	for _, status := range []string{"pending", "authorized", "partially_paid", "voided", "paid", "partially_refunded"} {
		s.Sell(s.BuyWith(s.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()},
			shopsim.EditOrder(func(o *shopifysim.Order) { o.FinancialStatus = status })))
	}
	s.WantOrders(2)
	// The topic is not signed, so it cancels nothing by itself.
	order, _ := s.Shopify.Order(s.Sales()[0].OrderID)
	s.Deliver(s.SignShopify("orders/cancelled", order.Body()))
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestChargeCountsByItsStatusUnderAnyTopic(t *testing.T) {
	s := newScenario(t)
	for _, topic := range []string{"charge/paid", "charge/completed", "charge/created", ""} {
		for status, next := range map[string]string{
			"success": shopsim.Longevity, "partially_refunded": shopsim.Longevity, "queued": shopsim.Performance, "error": shopsim.Performance,
		} {
			sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
			charge := s.Recharge.UpdateCharge(sale.ChargeID, func(c *rechargesim.Charge) { c.Status = status })
			s.Deliver(s.SignRecharge(topic, charge.Body()))
			s.wantNext(sale, next, 1)
		}
	}
}

func TestOlderCopyNeverOverwritesANewerOne(t *testing.T) {
	s := newScenario(t)
	customer := s.NewCustomer()
	sale := s.Checkout(customer, shopsim.Performance)
	s.Clock.Advance(time.Minute)
	corrected := s.Recharge.UpdateCharge(sale.ChargeID, func(c *rechargesim.Charge) { c.Customer.Address.Line1 = "2 Newer Road" })
	s.Deliver(s.SignRecharge("charge/paid", corrected.Body()))
	s.Sell(sale)
	s.Enrol(customer)
	s.Drain()
	if got := s.wantShipped(sale).OrderedTo.Line1; got != "2 Newer Road" {
		t.Errorf("shipped to %s", got)
	}
}

func TestIDsAboveTwoToThe53StayApart(t *testing.T) {
	s := newScenario(t)
	for i := range int64(2) {
		customer := s.NewCustomer()
		customer.ID = 1<<53 + i
		s.Sell(s.Checkout(s.Enrol(customer), shopsim.Performance, shopsim.EditOrder(func(o *shopifysim.Order) { o.ID = 1<<53 + i })))
	}
	s.Live(1, time.Hour)
	s.WantOrders(2)
	s.wantAllShippedOnce()
}

func TestOddFieldsNeverFailADelivery(t *testing.T) {
	s := newScenario(t)
	order := strings.Fields(`name email test created_at processed_at updated_at cancelled_at customer customer.id customer.first_name
		shipping_address shipping_address.zip line_items line_items.id line_items.sku line_items.variant_id line_items.quantity line_items.current_quantity`)
	charge := strings.Fields(`type processed_at updated_at customer customer.email customer.external_customer_id shipping_address
		shipping_address.phone line_items line_items.sku line_items.quantity line_items.external_variant_id line_items.purchase_item_id`)
	for _, value := range []string{"", "null", "[]", "false"} {
		// Each body lacks one thing that the other has, so every kit still ships.
		for i, field := range append(order, charge...) {
			sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
			webhook := &sale.Webhooks[0]
			if i >= len(order) {
				webhook, field = &sale.Webhooks[1], "charge."+field
			}
			webhook.Body = s.setField(webhook.Body, value, strings.Split(field, ".")...)
			s.Deliver(s.Repeat(sale.Webhooks[0]), s.Repeat(sale.Webhooks[1]))
			if kit := s.Kit(sale); kit.State != fulfillment.Ordered {
				t.Errorf("with %s as %q the kit is %s: %s", field, value, kit.State, kit.Why)
			}
		}
	}
	s.WantOrders(len(s.Sales()))
	s.WantProblems()
}

func TestPaidBeforeTheCutOverIsLeftAlone(t *testing.T) {
	s := newScenario(t)
	told, lost := s.Checkout(s.NewSubscriber(), shopsim.Performance), s.Checkout(s.NewSubscriber(), shopsim.Performance)
	s.Clock.Advance(time.Minute)
	s.Config.StartAt = s.Clock.Now()
	s.Restart()
	s.Sell(told)
	s.Deliver(s.JoyPaid(told.OrderID, "1", 1))
	s.Live(3, time.Hour)
	s.wantKit(told, fulfillment.Skipped, fulfillment.BeforeStart)
	s.WantOrders(0)
	s.wantCount("swaps", len(s.Recharge.Swaps()), 0)

	s.wantShipped(s.renew(lost))
	s.WantProblems()
	s.WantAudit()
}
