package server_test

import (
	"strings"
	"testing"
	"time"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
)

func TestFiftyAtOnceShipOneKitAndAdvanceOnce(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewSubscriber()
	sale := r.Checkout(customer, shopsim.Performance)
	var copies []shopsim.Webhook
	for i := range 50 {
		// Trailing spaces make half of the bodies differ, so that the claim is tested and not only the check for repeats.
		pad := func(w shopsim.Webhook) []byte { return []byte(string(w.Body) + strings.Repeat(" ", i%2*i)) }
		copies = append(copies, r.SignShopify("orders/paid", pad(sale.Webhooks[0])), r.SignRecharge("charge/created", pad(sale.Webhooks[1])))
	}
	r.DeliverAtOnce(copies)

	r.WantOrders(1)
	if got := r.Subscriber(customer); got.NextPanel != shopsim.Longevity || got.Cycle != 1 {
		t.Errorf("next is %s in cycle %d, want longevity in cycle 1", got.NextPanel, got.Cycle)
	}
	if swaps := r.Recharge.Swaps(); len(swaps) != 1 {
		t.Errorf("Recharge saw %d swaps, want 1", len(swaps))
	}
	r.WantProblems()
	r.WantAudit()
}

func TestCheckoutAndSixRenewalsGoRoundThePanels(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	for _, customer := range []shopsim.Customer{r.NewSubscriber(), r.NewSubscriber()} { // one of each sex
		checkout := r.Sell(r.Checkout(customer, shopsim.Performance))
		for renewal := 1; renewal <= 6; renewal++ {
			if got, want := r.Subscriber(customer).Cycle, renewal/3+1; got != want {
				t.Errorf("before renewal %d the cycle is %d, want %d", renewal, got, want)
			}
			shipped := r.Shipped(customer)
			r.Tasso.SetStatus(shipped[len(shipped)-1].ID, "resultsReady")
			r.Clock.Advance(30 * 24 * time.Hour)
			r.Run(server.Poll, server.Sweep)
			r.Sell(r.Renew(checkout.SubscriptionID))
		}
		shipped := r.Shipped(customer)
		if len(shipped) != 7 {
			t.Fatalf("%d kits shipped, want 7", len(shipped))
		}
		for i, order := range shipped {
			if want := shopsim.PanelProduct(shopsim.Panels()[i%3], customer.Sex).Configuration; order.Configuration != want {
				t.Errorf("kit %d is %s, want %s", i+1, order.Configuration, want)
			}
		}
		r.Tasso.SetStatus(shipped[6].ID, "resultsReady")
		r.Run(server.Poll)
		r.Deliver(r.CancelSubscription(checkout.SubscriptionID))
	}
	if patients := r.Tasso.Patients(); len(patients) != 2 {
		t.Errorf("Tasso has %d patients, want 2", len(patients))
	}
	r.WantProblems()
	r.WantAudit()
}
