package server_test

import (
	"fmt"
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
	for name, option := range map[string]func(*server.Config){"with Shopify's Admin API": func(*server.Config) {}, "without it": noShopifyAdmin} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, option)
			random := rand.New(rand.NewPCG(1, 2))
			deliver := func(sale shopsim.Sale) shopsim.Sale {
				for _, i := range random.Perm(len(sale.Webhooks)) {
					if random.Float64() >= 0.3 {
						s.Deliver(sale.Webhooks[i])
					}
				}
				return sale
			}
			var checkouts []shopsim.Sale
			for range 8 {
				checkouts = append(checkouts, deliver(s.Checkout(s.NewSubscriber(), shopsim.Performance)))
			}
			for range 3 {
				s.Live(3, 15*time.Minute)
				for _, checkout := range checkouts {
					deliver(s.Renew(checkout.SubscriptionID))
				}
			}
			s.Live(3, 15*time.Minute)
			s.wantAllShippedOnce()
			for _, checkout := range checkouts {
				s.wantNext(checkout, shopsim.Longevity, 2)
			}
			s.WantProblems()
		})
	}
}

func TestChargeClaimsTheKitWhenItsOrderNeverComes(t *testing.T) {
	s := newScenario(t, noShopifyAdmin)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	s.Deliver(sale.Webhooks[1])
	s.Wait(s.Config.MatchWait - time.Second)
	s.WantOrders(0)
	s.Wait(time.Second)
	s.wantShipped(sale)
	s.Sell(sale)
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestChargeThatCannotClaimBlocksNoOther(t *testing.T) {
	s := newScenario(t, noShopifyAdmin)
	bad, good := s.Checkout(s.NewSubscriber(), shopsim.Performance), s.Checkout(s.NewSubscriber(), shopsim.Performance)
	s.Deliver(bad.Webhooks[1], good.Webhooks[1])
	mend := s.refuseWrites(fmt.Sprint("INSERT ON kits WHEN new.order_id = ", bad.OrderID))
	s.Wait(s.Config.MatchWait)
	s.wantShipped(good)
	s.WantProblems(journal.NotOrdered)
	mend()
	s.Wait(s.Config.MatchWait)
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestAFailedClaimIsNoProblemOnceTheOrderHasMadeIt(t *testing.T) {
	s := newScenario(t, noShopifyAdmin)
	sale := s.Checkout(s.NewCustomer(), shopsim.Performance)
	s.Deliver(sale.Webhooks[1])
	mend := s.refuseWrites("INSERT ON kits")
	s.Wait(s.Config.MatchWait)
	s.WantProblems(journal.NotOrdered)
	mend()
	s.Deliver(sale.Webhooks[0])
	s.WantProblems()
}

func TestSweepTakesNothingPaidBeforeTheStart(t *testing.T) {
	t.Parallel()
	s := scenario{rigtest.NewStopped(t)}
	s.Checkout(s.NewCustomer(), shopsim.Performance)
	s.Clock.Advance(time.Minute)
	between := s.Checkout(s.NewCustomer(), shopsim.Performance)
	s.Clock.Advance(time.Minute)
	s.Start()
	for _, sale := range s.Sales() {
		s.Enrol(sale.Customer)
	}
	s.Live(2, time.Hour)
	s.WantOrders(0)

	s.Config.StartAt = between.PaidAt
	s.Restart()
	s.Live(2, time.Hour)
	s.wantShipped(between)
	s.WantOrders(1)
	s.wantCount("swaps", len(s.Recharge.Swaps()), 1)
}

func TestSweepReachesBackOverFailuresAndLateListings(t *testing.T) {
	s := newScenario(t, noShopifyAdmin)
	s.Recharge.SetListingLag(20 * time.Minute)
	s.Checkout(s.NewSubscriber(), shopsim.Performance)
	s.Live(1, 15*time.Minute)
	s.Recharge.FailNext(rechargesim.OpListCharges, 3, remotesim.Fault{Status: http.StatusBadGateway})
	s.Live(5, time.Hour)
	s.wantAllShippedOnce()
}

func TestSweepFindsALostCancellation(t *testing.T) {
	t.Parallel()
	for name, takeBack := range takeBacks() {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			unsent, sent := s.Checkout(s.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit())), s.checkout(shopsim.WithItem(shopsim.NonKit()))
			takeBack(s, unsent)
			takeBack(s, sent)
			s.Live(2, time.Hour)
			if kit := s.Kit(unsent); !kit.State.Stopped() {
				t.Errorf("the kit is %s", kit.State)
			}
			s.wantNext(unsent, shopsim.Performance, 1)
			s.WantOrders(1)
			s.WantProblems(journal.CancelledAfterSend)
		})
	}
}

func TestSweptOrderHasNoAddressAndWaitsForOne(t *testing.T) {
	s := newScenario(t, noRechargeAccount)
	sale := s.Buy(s.NewSubscriber(), shopsim.OneOffKit())
	s.Live(1, 15*time.Minute)
	s.wantKit(sale, fulfillment.Held, fulfillment.BadAddress)
	s.Sell(sale)
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestSweepPutsBackDeletedWebhooks(t *testing.T) {
	s := newScenario(t, func(c *server.Config) { c.PublicURL = "https://kits.example.com" })
	registered := func() int { return len(s.Shopify.Webhooks()) + len(s.Recharge.Webhooks()) }
	all := registered()
	s.WantProblems()
	s.Shopify.DeleteWebhooks("orders/paid")
	s.Recharge.DeleteWebhooks("charge/paid")
	s.wantCount("registrations", registered(), all-2)
	s.Run(server.Sweep, server.Sweep)
	s.wantCount("registrations", registered(), all)
	s.WantProblems(journal.WebhookRestored, journal.WebhookRestored)
}
