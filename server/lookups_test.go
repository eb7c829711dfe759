package server_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/shopify/shopifysim"
)

func TestChargeIsLookedUpOnlyWhenItsWebhookIsMissing(t *testing.T) {
	s := newScenario(t)
	before := s.Recharge.Calls(rechargesim.OpListCharges)
	s.checkout()
	s.Sell(s.Buy(s.NewSubscriber(), shopsim.NonKit()))
	s.Wait(time.Minute)
	s.wantCount("lookups", s.Recharge.Calls(rechargesim.OpListCharges)-before, 0)

	for i, waiting := range []int{1, 5} {
		for range waiting {
			s.Deliver(s.Checkout(s.NewSubscriber(), shopsim.Performance).Webhooks[0])
		}
		s.Wait(time.Minute)
		s.wantCount("lookups", s.Recharge.Calls(rechargesim.OpListCharges)-before, i+1)
		s.wantAllShippedOnce()
	}
	s.wantCount("swaps", len(s.Recharge.Swaps()), 7)
}

func TestLookupIgnoresAnotherOrdersCharge(t *testing.T) {
	s := newScenario(t)
	other, sale := s.Checkout(s.NewSubscriber(), shopsim.Energy), s.Checkout(s.NewSubscriber(), shopsim.Performance)
	charge := s.setField(other.Webhooks[1].Body, "", "charge", "type")
	charge = charge[len(`{"charge":`) : len(charge)-1]
	s.Recharge.FailNext(rechargesim.OpListCharges, 1, remotesim.Fault{Body: `{"charges":[` + string(charge) + `]}`})
	s.Deliver(sale.Webhooks[0])
	s.Wait(time.Minute)
	s.wantKit(sale, fulfillment.Waiting, fulfillment.AwaitingCharge)
	s.Wait(time.Minute)
	s.wantShipped(sale)
	s.WantOrders(1)
}

func TestOrderWithNoChargeShipsFromItsOwnAddress(t *testing.T) {
	s := newScenario(t)
	sale := s.Sell(s.Buy(s.NewSubscriber(), shopsim.OneOffKit()))
	s.Wait(s.Config.MatchWait - time.Second)
	s.WantOrders(0)
	s.Wait(time.Second)
	if got := s.wantShipped(sale).OrderedTo.Line1; got != sale.Customer.Address.Line1 {
		t.Errorf("shipped to %s", got)
	}
	s.WantProblems()
}

func TestOrderWithNoAddressIsHeldUntilItsChargeComes(t *testing.T) {
	s := newScenario(t)
	s.Recharge.SetListingLag(time.Hour)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance, shopsim.EditOrder(func(o *shopifysim.Order) { o.Anonymous = true }))
	s.Deliver(sale.Webhooks[0])
	s.Wait(s.Config.MatchWait)
	s.wantKit(sale, fulfillment.Held, fulfillment.NoCharge)
	s.WantProblems(journal.NoCharge)
	s.Live(4, 15*time.Minute) // its webhook never comes, and it is listed later than a sweep reaches back
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestLookupsGiveWayToSwaps(t *testing.T) {
	s := newScenario(t, func(c *server.Config) { c.Vendors.Recharge.Rate = 1000 })
	subscriptions := s.importSubscribers(30)
	before := s.Recharge.Calls(rechargesim.OpListCharges)
	for _, id := range subscriptions {
		s.Post(s.Renew(id).Webhooks[1])
	}
	// Each of these is too old for a listing, so it needs a call of its own.
	for range 10 {
		s.Post(s.BuyWith(s.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()},
			shopsim.EditOrder(func(o *shopifysim.Order) { o.ProcessedAt = s.Clock.Now().Add(-2 * oneDay) })).Webhooks...)
	}
	for pass := 0; len(s.Recharge.Swaps()) < len(subscriptions); pass++ {
		_, err := s.Server.Step(t.Context())
		if s.Must(err); pass == 0 {
			s.Clock.Advance(s.Config.RetryBase)
		}
		s.Clock.Advance(time.Millisecond) // one call's worth of the rate
	}
	s.wantCount("lookups beside 30 swaps", s.Recharge.Calls(rechargesim.OpListCharges)-before, 3)
}

func TestBurstOfRenewalsCostsAboutOneRechargeCallEach(t *testing.T) {
	s := newScenario(t)
	subscriptions := s.importSubscribers(260) // more than one page of charges
	before := s.Recharge.Calls("")
	var charges []shopsim.Webhook
	for i, id := range subscriptions {
		sale := s.Renew(id)
		charges = append(charges, sale.Webhooks[1])
		if s.Post(sale.Webhooks[0]); i%20 == 0 {
			s.Wait(time.Second)
		}
	}
	s.Wait(time.Minute)
	s.Wait(time.Minute)
	s.WantOrders(len(subscriptions))
	s.Deliver(charges...)
	s.wantCount("swaps", len(s.Recharge.Swaps()), len(subscriptions))
	if calls := s.Recharge.Calls("") - before; calls*10 > len(subscriptions)*11 {
		t.Errorf("%d calls for %d renewals, want at most 1.1 each", calls, len(subscriptions))
	}
}
