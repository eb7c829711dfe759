package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
)

func TestALateChargeShipsAKitThatItsOrderDidNotName(t *testing.T) {
	s := newScenario(t, noShopifyAdmin)
	s.Recharge.SetListingLag(24 * time.Hour)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	order := sale.Webhooks[0]
	s.Deliver(s.SignShopify(order.Topic(), s.setField(order.Body, `[{"id": 1, "sku": null, "variant_id": 7, "quantity": 1}]`, "line_items")))
	s.Wait(time.Hour)
	s.wantKit(sale, fulfillment.Skipped, fulfillment.NoKitLine)

	s.Deliver(sale.Webhooks[1])
	s.wantShipped(sale)
	s.WantProblems()
}

func TestOneSKUUnderTwoVariantsIsOneKit(t *testing.T) {
	s := newScenario(t)
	s.checkout(shopsim.EditOrder(func(order *shopifysim.Order) { order.Lines[0].Variant = 7 }))
	s.WantOrders(1)
	s.WantProblems()
}

func TestRechargeIsAskedHoweverShortTheWait(t *testing.T) {
	t.Parallel()
	for _, wait := range []time.Duration{0, time.Second} {
		t.Run(wait.String(), func(t *testing.T) {
			s := newScenario(t, func(c *server.Config) { c.MatchWait = wait })
			sale := s.Checkout(s.NewSubscriber(), shopsim.Performance, shopsim.EditCharge(func(c *rechargesim.Charge) { c.Customer.Address.Line1 = "9 Charge St" }))
			s.Deliver(sale.Webhooks[0])
			s.Wait(time.Minute)
			if got := s.wantShipped(sale).OrderedTo.Line1; got != "9 Charge St" {
				t.Errorf("the kit went to %s", got)
			}
		})
	}
}

func TestADoubtIsReportedSoonAfterAnOutage(t *testing.T) {
	s := newScenario(t, func(c *server.Config) { c.Settle = 10 * time.Minute })
	s.Drain()
	s.loseRequest()
	s.checkout()
	s.Tasso.SetDown(true)
	s.Live(15, time.Minute)
	s.WantProblems(journal.VendorDown)
	s.Tasso.SetDown(false)
	s.Live(3, 10*time.Minute)
	s.WantProblems(journal.Unconfirmed)
}

func TestSwapsThatKeepFailingAlwaysHaveAProblem(t *testing.T) {
	s := newScenario(t)
	s.Recharge.FailNext(rechargesim.OpSwap, 1000, remotesim.Fault{Status: http.StatusInternalServerError})
	for range 3 {
		s.checkout()
	}
	for range 10 {
		s.Wait(time.Minute)
	}
	for range 12 {
		if s.Live(1, 15*time.Minute); len(s.Problems()) == 0 {
			t.Fatalf("at %s no problem is open", s.Clock.Now())
		}
	}
}

func TestARefundIsOverruledOnlyByName(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.Clock.Advance(time.Hour)
	sale := s.Renew(first.SubscriptionID)
	s.Deliver(s.CancelOrder(sale.OrderID).Webhooks...)
	s.Deliver(sale.Webhooks...)
	s.wantNext(sale, shopsim.Longevity, 1)

	path := "/api/orders/" + rigtest.Ref(sale) + "/retry"
	status, _ := s.Request(http.MethodPost, path, "")
	s.wantCount("the status of a plain retry", status, http.StatusConflict)
	s.Drain()
	s.WantOrders(1)

	rigtest.API[admin.Result](s.Rig, http.MethodPost, path, `{"despite": "order_cancelled"}`)
	s.Drain()
	s.wantShipped(sale)
	s.wantHolds(sale, shopsim.Energy) // its panel has shipped after all
	s.WantAudit()
}

func TestARepeatedUpdateDoesNotBringBackAnEndedSubscription(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.Deliver(s.CancelSubscription(first.SubscriptionID))
	s.Clock.Advance(time.Hour)
	second := s.Sell(s.Checkout(first.Customer, shopsim.Energy))
	s.update(first.Customer, fmt.Sprintf(`{"recharge_subscription_id": "%d"}`, first.SubscriptionID))
	s.wantHolds(s.renew(second), shopsim.Longevity)
	s.WantProblems()
}
