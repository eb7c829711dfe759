package rotation_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
)

func TestDesyncIsRepairedSoonestRenewalFirst(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	later, sooner := r.SellFirstKit(), r.SellFirstKit()
	for i, sale := range []shopsim.Sale{sooner, later} {
		changeInPortal(r, sale.SubscriptionID, sale.Product)
		r.Recharge.UpdateSubscription(sale.SubscriptionID, func(sub *rechargesim.Subscription) { sub.NextChargeAt = r.Clock.Now().AddDate(0, 0, 1+i) })
	}
	r.Run(server.Sweep)
	r.WantNextPanel(sooner, shopsim.Longevity, 1)
	r.WantNextPanel(later, shopsim.Longevity, 1)
	if swaps := r.Recharge.Swaps(); len(swaps) != 4 || swaps[2].SubscriptionID != sooner.SubscriptionID {
		t.Errorf("the swaps were %+v, want subscription %d third of four", swaps, sooner.SubscriptionID)
	}
	if _, history := r.Request(http.MethodGet, fmt.Sprint("/api/explain?q=", sooner.Customer.Email), ""); !strings.Contains(string(history), "rotation.desync") {
		t.Errorf("the history has no note of it: %s", history)
	}
}

func TestDesyncSkipsCancelledSubscriptionsAndUnknownVariants(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	ended, foreign := r.SellFirstKit(), r.SellFirstKit()
	changeInPortal(r, ended.SubscriptionID, ended.Product)
	r.CancelSubscription(ended.SubscriptionID) // its webhook is lost
	changeInPortal(r, foreign.SubscriptionID, shopsim.NonKit())
	r.Live(2, time.Hour)
	r.WantCount("swaps tried", r.Recharge.Calls(rechargesim.OpSwap), 2)
	r.WantProblems(journal.UnknownVariant)

	changeInPortal(r, foreign.SubscriptionID, shopsim.PanelProduct(shopsim.Longevity, foreign.Customer.Sex))
	r.Run(server.Sweep)
	r.WantProblems()
}

func TestStaleImportTakesItsPositionFromRecharge(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	customer := r.NewSubscriber()
	sale := shopsim.Sale{Customer: customer, SubscriptionID: r.Subscribe(customer, shopsim.Energy)}
	r.UpdateSubscriber(customer, fmt.Sprintf(`{"recharge_subscription_id":"%d"}`, sale.SubscriptionID))
	r.Run(server.Sweep)
	r.WantNextPanel(sale, shopsim.Energy, 1)
	r.WantCount("swaps", len(r.Recharge.Swaps()), 0)
	r.SellRenewal(sale)
	r.WantNextPanel(sale, shopsim.Performance, 2)
	r.WantAudit()
}
