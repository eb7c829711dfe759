package fulfillment_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
)

func TestReversalInEveryOrderOfArrival(t *testing.T) {
	t.Parallel()
	const paid, charged, reversed = "paid", "charged", "reversed"
	for name, reverse := range rigtest.Reversals() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin) // the last look would see each reversal before its webhook
			for _, arrivals := range rigtest.Permutations(paid, charged, reversed) {
				t.Log(arrivals)
				sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit()))
				r.Clock.Advance(time.Second)
				webhooks := map[string]shopsim.Webhook{paid: sale.Webhooks[0], charged: sale.Webhooks[1], reversed: reverse(r, sale)}
				for _, arrival := range arrivals {
					r.Deliver(webhooks[arrival])
				}
				kits, state, next, problems := 0, fulfillment.Cancelled, shopsim.Performance, []journal.Kind(nil)
				switch {
				case arrivals[2] == reversed:
					kits, state, next, problems = 1, fulfillment.Ordered, shopsim.Longevity, []journal.Kind{journal.CancelledAfterSend}
				case arrivals[0] == charged:
					next, problems = shopsim.Longevity, []journal.Kind{journal.PanelOwed}
				}
				r.WantCount("kits", len(r.Shipped(sale.Customer)), kits)
				r.WantNextPanel(sale, next, 1)
				kit := r.Kit(sale)
				if kit.State != state || !slices.EqualFunc(kit.Problems, problems, func(p admin.Problem, kind journal.Kind) bool { return p.Kind == kind }) {
					t.Fatalf("the kit is %s with %+v, want %s with %v", kit.State, kit.Problems, state, problems)
				}
			}
			r.Live(2, time.Hour)
			r.WantOrders(2)
			r.WantCount("problems", len(r.Problems()), 3)
			r.WantAudit()
		})
	}
}

func TestRefundOfAnotherLineStopsNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit()))
	r.Sell(r.Refund(sale.OrderID, sale.Lines[1].ID))
	r.Sell(sale)
	r.WantAllShippedOnce()
	r.WantNextPanel(sale, shopsim.Longevity, 1)
	r.WantProblems()
}

func TestCancellingAHeldKitKeepsItFromBeingReleased(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance))
	r.Wait(time.Hour)
	r.Sell(r.CancelOrder(sale.OrderID))
	r.WantProblems()
	r.Enrol(sale.Customer)
	r.Live(1, time.Hour)
	r.WantKit(sale, fulfillment.Cancelled, fulfillment.OrderCancelled)
	r.WantOrders(0)
	// Its charge was waiting for the rotation, and must not skip the panel that never shipped.
	r.WantNextPanel(sale, shopsim.Performance, 1)
	r.WantAudit()
}

func TestKitCancelledWhileUnconfirmedIsNotSentAgain(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseRequest(r)
	sale := r.SellFirstKit()
	r.Sell(r.CancelOrder(sale.OrderID))
	r.WantProblems(journal.CancelledAfterSend)
	sellOtherKits(r, 2, 20*time.Minute)
	r.WantProblems(journal.CancelledAfterSend, journal.Unconfirmed)
	resend(r, rigtest.Ref(sale)) // the word that Tasso does not have it sends nothing now
	r.WantKit(sale, fulfillment.Cancelled, fulfillment.OrderCancelled)
	r.WantAllShippedOnce()
	r.WantProblems(journal.PanelOwed)
}

func TestCancellingAtTassoClosesTheProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	r.Sell(r.Refund(sale.OrderID))
	r.WantProblems(journal.CancelledAfterSend)
	r.Tasso.SetStatus(r.WantOrders(1)[0].ID, "cancelled")
	r.Run(server.Poll)
	r.WantProblems()
}

func TestRetryOverridesACancellationOnlyIfItNamesIt(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	r.Clock.Advance(time.Hour)
	sale := r.Renew(first.SubscriptionID)
	r.Deliver(r.CancelOrder(sale.OrderID).Webhooks...)
	r.Deliver(sale.Webhooks...)
	r.WantNextPanel(sale, shopsim.Longevity, 1)

	path := "/api/orders/" + rigtest.Ref(sale) + "/retry"
	status, _ := r.Request(http.MethodPost, path, "")
	r.WantCount("the status of a plain retry", status, http.StatusConflict)
	r.Drain()
	r.WantOrders(1)

	rigtest.API[admin.Result](r, http.MethodPost, path, `{"despite": "order_cancelled"}`)
	r.Drain()
	r.WantShipped(sale)
	r.WantSubscribedTo(sale, shopsim.Energy) // its panel has shipped after all
	r.WantAudit()
}
