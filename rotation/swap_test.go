package rotation_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server/admin"
)

func TestSwapSendsTheNewestWantedVariant(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	customer := r.NewSubscriber()
	r.Recharge.FailNext(rechargesim.OpSwap, 1, remotesim.Fault{After: true, Reached: func() {
		rigtest.API[admin.Subscriber](r, http.MethodPut, fmt.Sprint("/api/subscribers/", customer.ID, "/next_panel"), `{"panel":"energy"}`)
	}})
	r.WantNextPanel(r.Sell(r.Checkout(customer, shopsim.Performance)), shopsim.Energy, 1)
}

func TestSwapThatKeepsFailingIsAProblemUntilItSucceeds(t *testing.T) {
	t.Parallel()
	for name, block := range map[string]func(*rechargesim.Subscription){
		"busy":     func(sub *rechargesim.Subscription) { sub.BusyUntil = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC) },
		"refused":  func(sub *rechargesim.Subscription) { sub.Prepaid = true },
		"SKU kept": func(sub *rechargesim.Subscription) { sub.SKUOverride = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			sale := r.SellFirstKit(shopsim.EditSubscription(block))
			r.WantShipped(sale)
			r.Wait(time.Minute)
			r.WantProblems()
			r.Wait(time.Minute)
			r.WantProblems(journal.VariantDesync)
			if want := fmt.Sprintf("event=rotation_variant_desync user_id=%d panel_id=longevity", sale.Customer.ID); !strings.Contains(r.Log.String(), want) {
				t.Errorf("the log lacks %s", want)
			}
			r.Recharge.UpdateSubscription(sale.SubscriptionID, func(sub *rechargesim.Subscription) {
				sub.BusyUntil, sub.Prepaid, sub.SKUOverride = time.Time{}, false, false
			})
			r.Restart()
			r.Wait(time.Minute)
			r.WantNextPanel(sale, shopsim.Longevity, 1)
			r.WantProblems()
		})
	}
}

func TestSwapsThatKeepFailingAlwaysHaveAProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Recharge.FailNext(rechargesim.OpSwap, 1000, remotesim.Fault{Status: http.StatusInternalServerError})
	for range 3 {
		r.SellFirstKit()
	}
	for range 10 {
		r.Wait(time.Minute)
	}
	for range 12 {
		if r.Live(1, 15*time.Minute); len(r.Problems()) == 0 {
			t.Fatalf("at %s no problem is open", r.Clock.Now())
		}
	}
}

func TestRechargeOutageIsOneProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Recharge.SetDown(true)
	for range 4 {
		r.SellFirstKit()
	}
	r.Live(8, 30*time.Minute)
	r.WantAllShippedOnce()
	r.WantProblems(journal.VendorDown)
	r.Recharge.SetDown(false)
	r.Live(1, 15*time.Minute)
	for _, sale := range r.Sales() {
		r.WantNextPanel(sale, shopsim.Longevity, 1)
	}
	r.WantProblems()
}
