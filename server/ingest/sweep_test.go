package ingest_test

import (
	"math/rand/v2"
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
)

func TestThirtyPercentOfWebhooksDropped(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]func(*server.Config){"with Shopify's Admin API": func(*server.Config) {}, "without it": rigtest.NoShopifyAdmin} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, option)
			random := rand.New(rand.NewPCG(1, 2))
			deliver := func(sale shopsim.Sale) shopsim.Sale {
				for _, i := range random.Perm(len(sale.Webhooks)) {
					if random.Float64() >= 0.3 {
						r.Deliver(sale.Webhooks[i])
					}
				}
				return sale
			}
			var checkouts []shopsim.Sale
			for range 8 {
				checkouts = append(checkouts, deliver(r.Checkout(r.NewSubscriber(), shopsim.Performance)))
			}
			for range 3 {
				r.Live(3, 15*time.Minute)
				for _, checkout := range checkouts {
					deliver(r.Renew(checkout.SubscriptionID))
				}
			}
			r.Live(3, 15*time.Minute)
			r.WantAllShippedOnce()
			for _, checkout := range checkouts {
				r.WantNextPanel(checkout, shopsim.Longevity, 2)
			}
			r.WantProblems()
		})
	}
}

func TestSweepTakesNothingPaidBeforeTheStart(t *testing.T) {
	t.Parallel()
	r := rigtest.NewStopped(t)
	r.Checkout(r.NewCustomer(), shopsim.Performance)
	r.Clock.Advance(time.Minute)
	between := r.Checkout(r.NewCustomer(), shopsim.Performance)
	r.Clock.Advance(time.Minute)
	r.Start()
	for _, sale := range r.Sales() {
		r.Enrol(sale.Customer)
	}
	r.Live(2, time.Hour)
	r.WantOrders(0)

	r.Config.StartAt = between.PaidAt
	r.Restart()
	r.Live(2, time.Hour)
	r.WantShipped(between)
	r.WantOrders(1)
	r.WantCount("swaps", len(r.Recharge.Swaps()), 1)
}

func TestSweepReachesBackOverFailuresAndLateListings(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin)
	r.Recharge.SetListingLag(20 * time.Minute)
	r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Live(1, 15*time.Minute)
	r.Recharge.FailNext(rechargesim.OpListCharges, 3, remotesim.Fault{Status: http.StatusBadGateway})
	r.Live(5, time.Hour)
	r.WantAllShippedOnce()
}

func TestSweepFindsALostCancellation(t *testing.T) {
	t.Parallel()
	for name, reverse := range rigtest.Reversals() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			unsent, sent := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit())), r.SellFirstKit(shopsim.WithItem(shopsim.NonKit()))
			reverse(r, unsent)
			reverse(r, sent)
			r.Live(2, time.Hour)
			if kit := r.Kit(unsent); !kit.State.Stopped() {
				t.Errorf("the kit is %s", kit.State)
			}
			r.WantNextPanel(unsent, shopsim.Performance, 1)
			r.WantOrders(1)
			r.WantProblems(journal.CancelledAfterSend)
		})
	}
}

func TestSweptOrderHasNoAddressAndWaitsForOne(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
	r.Live(1, 15*time.Minute)
	r.WantKit(sale, fulfillment.Held, fulfillment.BadAddress)
	r.Sell(sale)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestSweepPutsBackDeletedWebhooks(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.PublicURL = "https://kits.example.com" })
	registered := func() int { return len(r.Shopify.Webhooks()) + len(r.Recharge.Webhooks()) }
	all := registered()
	r.WantProblems()
	r.Shopify.DeleteWebhooks("orders/paid")
	r.Recharge.DeleteWebhooks("charge/paid")
	r.WantCount("registrations", registered(), all-2)
	r.Run(server.Sweep, server.Sweep)
	r.WantCount("registrations", registered(), all)
	r.WantProblems(journal.WebhookRestored, journal.WebhookRestored)
}

func TestDesyncSweepWaitsForTheCharges(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.SellFirstKit()
	r.Recharge.FailNext(rechargesim.OpListCharges, 1, remotesim.Fault{Status: http.StatusInternalServerError})
	if r.Server.RunJob(t.Context(), server.Sweep) == nil {
		t.Error("the sweep did not report its failure")
	}
	r.WantCount("listings of subscriptions", r.Recharge.Calls(rechargesim.OpListSubscriptions), 0)
}

func TestDesyncSweepCostsOneCallFor250(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	importSubscribers(r, 500)
	r.Run(server.Sweep)
	r.WantCount("listings of subscriptions", r.Recharge.Calls(rechargesim.OpListSubscriptions), 2)
	r.WantCount("swaps", r.Recharge.Calls(rechargesim.OpSwap), 0)
}
