package ingest_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/shopify/shopifysim"
)

func TestChargeIsLookedUpOnlyWhenItsWebhookIsMissing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	before := r.Recharge.Calls(rechargesim.OpListCharges)
	r.SellFirstKit()
	r.Sell(r.Buy(r.NewSubscriber(), shopsim.NonKit()))
	r.Wait(time.Minute)
	r.WantCount("lookups", r.Recharge.Calls(rechargesim.OpListCharges)-before, 0)

	for i, waiting := range []int{1, 5} {
		for range waiting {
			r.Deliver(r.Checkout(r.NewSubscriber(), shopsim.Performance).Webhooks[0])
		}
		r.Wait(time.Minute)
		r.WantCount("lookups", r.Recharge.Calls(rechargesim.OpListCharges)-before, i+1)
		r.WantAllShippedOnce()
	}
	r.WantCount("swaps", len(r.Recharge.Swaps()), 7)
}

func TestLookupIgnoresAnotherOrdersCharge(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	other, sale := r.Checkout(r.NewSubscriber(), shopsim.Energy), r.Checkout(r.NewSubscriber(), shopsim.Performance)
	charge := setField(r, other.Webhooks[1].Body, "", "charge", "type")
	charge = charge[len(`{"charge":`) : len(charge)-1]
	r.Recharge.FailNext(rechargesim.OpListCharges, 1, remotesim.Fault{Body: `{"charges":[` + string(charge) + `]}`})
	r.Deliver(sale.Webhooks[0])
	r.Wait(time.Minute)
	r.WantKit(sale, fulfillment.Waiting, fulfillment.AwaitingCharge)
	r.Wait(time.Minute)
	r.WantShipped(sale)
	r.WantOrders(1)
}

func TestOrderWithNoChargeShipsFromItsOwnAddress(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Sell(r.Buy(r.NewSubscriber(), shopsim.OneOffKit()))
	r.Wait(r.Config.MatchWait - time.Second)
	r.WantOrders(0)
	r.Wait(time.Second)
	if got := r.WantShipped(sale).OrderedTo.Line1; got != sale.Customer.Address.Line1 {
		t.Errorf("shipped to %s", got)
	}
	r.WantProblems()
}

func TestOrderWithNoAddressIsHeldUntilItsChargeComes(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Recharge.SetListingLag(time.Hour)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.EditOrder(func(o *shopifysim.Order) { o.Anonymous = true }))
	r.Deliver(sale.Webhooks[0])
	r.Wait(r.Config.MatchWait)
	r.WantKit(sale, fulfillment.Held, fulfillment.NoCharge)
	r.WantProblems(journal.NoCharge)
	r.Live(4, 15*time.Minute) // its webhook never comes, and it is listed later than a sweep reaches back
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestLookupsGiveWayToSwaps(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.Vendors.Recharge.Rate = 1000 })
	subscriptions := importSubscribers(r, 30)
	before := r.Recharge.Calls(rechargesim.OpListCharges)
	for _, id := range subscriptions {
		r.Post(r.Renew(id).Webhooks[1])
	}
	// Each of these is too old for a listing, so it needs a call of its own.
	for range 10 {
		r.Post(r.BuyWith(r.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()},
			shopsim.EditOrder(func(o *shopifysim.Order) { o.ProcessedAt = r.Clock.Now().Add(-2 * rigtest.Day) })).Webhooks...)
	}
	for pass := 0; len(r.Recharge.Swaps()) < len(subscriptions); pass++ {
		_, err := r.Server.Step(t.Context())
		if r.Must(err); pass == 0 {
			r.Clock.Advance(r.Config.RetryBase)
		}
		r.Clock.Advance(time.Millisecond) // one call's worth of the rate
	}
	r.WantCount("lookups beside 30 swaps", r.Recharge.Calls(rechargesim.OpListCharges)-before, 3)
}

func TestBurstOfRenewalsCostsAboutOneRechargeCallEach(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	subscriptions := importSubscribers(r, 260) // more than one page of charges
	before := r.Recharge.Calls("")
	var charges []shopsim.Webhook
	for i, id := range subscriptions {
		sale := r.Renew(id)
		charges = append(charges, sale.Webhooks[1])
		if r.Post(sale.Webhooks[0]); i%20 == 0 {
			r.Wait(time.Second)
		}
	}
	r.Wait(time.Minute)
	r.Wait(time.Minute)
	r.WantOrders(len(subscriptions))
	r.Deliver(charges...)
	r.WantCount("swaps", len(r.Recharge.Swaps()), len(subscriptions))
	if calls := r.Recharge.Calls("") - before; calls*10 > len(subscriptions)*11 {
		t.Errorf("%d calls for %d renewals, want at most 1.1 each", calls, len(subscriptions))
	}
}

func TestRechargeIsAskedHoweverShortTheWait(t *testing.T) {
	t.Parallel()
	for _, wait := range []time.Duration{0, time.Second} {
		t.Run(wait.String(), func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.MatchWait = wait })
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, noOrderAddress(), shopsim.EditCharge(func(c *rechargesim.Charge) { c.Customer.Address.Line1 = "9 Charge St" }))
			r.Deliver(sale.Webhooks[0])
			r.Wait(time.Minute)
			if got := r.WantShipped(sale).OrderedTo.Line1; got != "9 Charge St" {
				t.Errorf("the kit went to %s", got)
			}
		})
	}
}

func TestALateChargeShipsAKitThatItsOrderDidNotName(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin)
	r.Recharge.SetListingLag(24 * time.Hour)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	order := sale.Webhooks[0]
	r.Deliver(r.SignShopify(order.Topic(), setField(r, order.Body, `[{"id": 1, "sku": null, "variant_id": 7, "quantity": 1}]`, "line_items")))
	r.Wait(time.Hour)
	r.WantKit(sale, fulfillment.Skipped, fulfillment.NoKitLine)

	r.Deliver(sale.Webhooks[1])
	r.WantShipped(sale)
	r.WantProblems()
}
