package server_test

import (
	"slices"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
)

// takeBacks are the ways to take a sale back, each as one webhook.
func takeBacks() map[string]func(scenario, shopsim.Sale) shopsim.Webhook {
	type sale = shopsim.Sale
	return map[string]func(scenario, sale) shopsim.Webhook{
		"order cancelled": func(s scenario, x sale) shopsim.Webhook { return s.CancelOrder(x.OrderID).Webhooks[0] },
		"order refunded":  func(s scenario, x sale) shopsim.Webhook { return s.Refund(x.OrderID).Webhooks[0] },
		"charge refunded": func(s scenario, x sale) shopsim.Webhook { return s.Refund(x.OrderID).Webhooks[1] },
		"kit refunded":    func(s scenario, x sale) shopsim.Webhook { return s.Refund(x.OrderID, x.KitLineID).Webhooks[0] },
	}
}

func TestTakingASaleBackInEveryOrderOfArrival(t *testing.T) {
	t.Parallel()
	const paid, charged, takenBack = "paid", "charged", "taken back"
	for name, takeBack := range takeBacks() {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			for _, arrivals := range everyOrderOf(paid, charged, takenBack) {
				t.Log(arrivals)
				sale := s.Checkout(s.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit()))
				s.Clock.Advance(time.Second)
				webhooks := map[string]shopsim.Webhook{paid: sale.Webhooks[0], charged: sale.Webhooks[1], takenBack: takeBack(s, sale)}
				for _, arrival := range arrivals {
					s.Deliver(webhooks[arrival])
				}
				kits, state, next, problems := 0, fulfillment.Cancelled, shopsim.Performance, []journal.Kind(nil)
				switch {
				case arrivals[2] == takenBack:
					kits, state, next, problems = 1, fulfillment.Ordered, shopsim.Longevity, []journal.Kind{journal.CancelledAfterSend}
				case arrivals[0] == charged:
					next, problems = shopsim.Longevity, []journal.Kind{journal.PanelOwed}
				}
				s.wantCount("kits", len(s.Shipped(sale.Customer)), kits)
				s.wantNext(sale, next, 1)
				kit := s.Kit(sale)
				if kit.State != state || !slices.EqualFunc(kit.Problems, problems, func(p admin.Problem, kind journal.Kind) bool { return p.Kind == kind }) {
					t.Fatalf("the kit is %s with %+v, want %s with %v", kit.State, kit.Problems, state, problems)
				}
			}
			s.Live(2, time.Hour)
			s.WantOrders(2)
			s.wantCount("problems", len(s.Problems()), 3)
			s.WantAudit()
		})
	}
}

func TestRefundOfAnotherLineStopsNothing(t *testing.T) {
	s := newScenario(t)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit()))
	s.Sell(s.Refund(sale.OrderID, sale.Lines[1].ID))
	s.Sell(sale)
	s.wantAllShippedOnce()
	s.wantNext(sale, shopsim.Longevity, 1)
	s.WantProblems()
}

func TestCancellingAHeldKitKeepsItFromBeingReleased(t *testing.T) {
	s := newScenario(t)
	sale := s.Sell(s.Checkout(s.NewCustomer(), shopsim.Performance))
	s.Wait(time.Hour)
	s.Sell(s.CancelOrder(sale.OrderID))
	s.WantProblems()
	s.Enrol(sale.Customer)
	s.Live(1, time.Hour)
	s.wantKit(sale, fulfillment.Cancelled, fulfillment.OrderCancelled)
	s.WantOrders(0)
	// Its charge was waiting for the rotation, and must not skip the panel that never shipped.
	s.wantNext(sale, shopsim.Performance, 1)
	s.WantAudit()
}

func TestKitCancelledInDoubtIsNotSentAgain(t *testing.T) {
	s := newScenario(t)
	s.loseRequest()
	sale := s.checkout()
	s.Sell(s.CancelOrder(sale.OrderID))
	s.WantProblems(journal.CancelledAfterSend)
	s.trade(2, 20*time.Minute)
	s.wantKit(sale, fulfillment.Cancelled, fulfillment.OrderCancelled)
	s.wantAllShippedOnce()
	s.WantProblems(journal.PanelOwed)
}

func TestCancellingAtTassoClosesTheProblem(t *testing.T) {
	s := newScenario(t)
	sale := s.checkout()
	s.Sell(s.Refund(sale.OrderID))
	s.WantProblems(journal.CancelledAfterSend)
	s.Tasso.SetStatus(s.WantOrders(1)[0].ID, "cancelled")
	s.Run(server.Poll)
	s.WantProblems()
}

func TestCancelledSubscriptionIsNotSwapped(t *testing.T) {
	s := newScenario(t)
	s.Recharge.SetDown(true)
	sale := s.checkout()
	ended := s.CancelSubscription(sale.SubscriptionID)
	s.Deliver(ended)
	s.Recharge.SetDown(false)
	s.Live(2, time.Hour)
	s.wantCount("swaps", len(s.Recharge.Swaps()), 0)
	s.wantShipped(sale)

	s.Deliver(s.ActivateSubscription(sale.SubscriptionID), s.SignRecharge("", ended.Body))
	s.wantNext(sale, shopsim.Longevity, 1)
	s.WantProblems()
}
