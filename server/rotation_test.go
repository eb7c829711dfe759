package server_test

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

// hold changes a subscription in Recharge's portal.
func (s scenario) hold(subscriptionID int64, product shopsim.Product) {
	s.Recharge.UpdateSubscription(subscriptionID, func(subscription *rechargesim.Subscription) {
		subscription.Variant, subscription.SKU = product.Variant, product.SKU
	})
}

func TestFirstChargeOrACheckoutSetsThePosition(t *testing.T) {
	s := newScenario(t)
	first := s.Sell(s.Renew(s.Subscribe(s.NewSubscriber(), shopsim.Longevity)))
	s.wantNext(first, shopsim.Energy, 1)

	s.Deliver(s.CancelSubscription(first.SubscriptionID))
	s.Clock.Advance(time.Hour)
	again := s.Sell(s.Checkout(first.Customer, shopsim.Performance))
	s.wantNext(again, shopsim.Longevity, 1)
	s.WantProblems()
	s.WantAudit()
}

func TestChargeForAnotherPanelLeavesTheOneOwed(t *testing.T) {
	s := newScenario(t)
	sale := s.checkout()
	s.hold(sale.SubscriptionID, sale.Product)
	s.wantShipped(s.renew(sale))
	s.wantNext(sale, shopsim.Longevity, 1)
	s.WantProblems(journal.WrongPanel)
	s.renew(sale)
	s.wantNext(sale, shopsim.Energy, 1)
	s.WantAudit()
}

func TestChargeWithNoPanelLineMovesNothing(t *testing.T) {
	s := newScenario(t)
	sale := s.checkout()
	bottles := s.Subscribe(sale.Customer, shopsim.Energy)
	s.hold(bottles, shopsim.NonKit())
	s.Sell(s.Renew(bottles))
	s.wantNext(sale, shopsim.Longevity, 1)
	s.WantProblems()

	s.hold(sale.SubscriptionID, shopsim.NonKit())
	s.renew(sale)
	s.wantCount("swaps", len(s.Recharge.Swaps()), 1)
	s.WantProblems(journal.NoPanelLine)
}

func TestSecondSubscriptionMovesNothingUntilTheFirstEnds(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.Clock.Advance(time.Hour)
	second := s.Sell(s.Checkout(first.Customer, shopsim.Energy))
	s.wantNext(first, shopsim.Longevity, 1)
	s.wantHolds(second, shopsim.Energy)
	s.WantProblems(journal.SecondSubscription)

	s.Deliver(s.CancelSubscription(first.SubscriptionID))
	s.wantNext(second, shopsim.Performance, 2)
	s.WantProblems()
	s.wantAllShippedOnce()
}

func TestNewestWaitingChargeAppliesOnceWhenTheRotationIsCreated(t *testing.T) {
	s := newScenario(t)
	first := s.Sell(s.Checkout(s.NewCustomer(), shopsim.Performance))
	s.hold(first.SubscriptionID, shopsim.PanelProduct(shopsim.Longevity, first.Customer.Sex))
	second := s.renew(first)
	s.update(first.Customer, `{"sex":"female"}`)
	s.Drain()
	s.wantCount("swaps", len(s.Recharge.Swaps()), 0)
	for range 2 {
		s.Enrol(first.Customer)
		s.Deliver(s.SignRecharge("", first.Webhooks[1].Body), s.SignRecharge("", second.Webhooks[1].Body))
		s.wantNext(first, shopsim.Energy, 1)
	}
	s.wantAllShippedOnce()
}

func TestChargeIsMatchedByEmailInAnyCase(t *testing.T) {
	s := newScenario(t)
	byEmail := shopsim.EditCharge(func(c *rechargesim.Charge) {
		c.Customer.ShopifyID, c.Customer.Email = 0, strings.ToUpper(c.Customer.Email)
	})
	sale := s.checkout(byEmail)
	s.wantNext(sale, shopsim.Longevity, 1)

	twin := s.NewCustomer()
	twin.Email = sale.Customer.Email
	s.Enrol(twin)
	s.renew(sale, byEmail)
	s.wantNext(sale, shopsim.Longevity, 1)
	s.WantProblems(journal.AmbiguousEmail)
}

func TestLateChargeIsPutInItsPlace(t *testing.T) {
	s := newScenario(t)
	for _, together := range []bool{false, true} {
		for _, arrivals := range everyOrderOf(0, 1, 2) {
			first := s.checkout()
			var charges []shopsim.Webhook
			for _, panel := range []string{shopsim.Longevity, shopsim.Energy, shopsim.Performance} {
				s.Clock.Advance(time.Second)
				s.hold(first.SubscriptionID, shopsim.PanelProduct(panel, first.Customer.Sex))
				charges = append(charges, s.Renew(first.SubscriptionID).Webhooks[1])
			}
			for _, i := range arrivals {
				if s.Post(charges[i]); !together {
					s.Drain()
				}
			}
			s.Drain()
			s.wantNext(first, shopsim.Longevity, 2)
			s.WantProblems()
		}
	}
	s.WantAudit()
}

func TestFailedMoveTakesItsChargeBackWithIt(t *testing.T) {
	s := newScenario(t)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	mend := s.refuseWrites("UPDATE ON rotations")
	s.Sell(sale)
	s.wantNext(sale, shopsim.Performance, 1)
	mend()
	s.Wait(time.Minute)
	s.wantNext(sale, shopsim.Longevity, 1)
	s.wantAllShippedOnce()
}

func TestNewRotationOrderKeepsTheNextPanelIfItCan(t *testing.T) {
	s := newScenario(t)
	sale := s.checkout()
	s.update(sale.Customer, `{"rotation_order":["energy","performance","longevity"]}`)
	s.Drain()
	s.wantNext(sale, shopsim.Longevity, 1)
	s.update(sale.Customer, `{"rotation_order":["energy","performance"]}`)
	s.Drain()
	s.wantNext(sale, shopsim.Energy, 1)
	s.renew(sale)
	s.wantNext(sale, shopsim.Performance, 1)
}

func TestSwapSendsTheNewestWantedVariant(t *testing.T) {
	s := newScenario(t)
	customer := s.NewSubscriber()
	s.Recharge.FailNext(rechargesim.OpSwap, 1, remotesim.Fault{After: true, Reached: func() {
		rigtest.API[admin.Subscriber](s.Rig, http.MethodPut, fmt.Sprint("/api/subscribers/", customer.ID, "/next_panel"), `{"panel":"energy"}`)
	}})
	s.wantNext(s.Sell(s.Checkout(customer, shopsim.Performance)), shopsim.Energy, 1)
}

func TestSwapThatKeepsFailingIsAProblemUntilItHeals(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*rechargesim.Subscription){
		"busy":     func(sub *rechargesim.Subscription) { sub.BusyUntil = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC) },
		"refused":  func(sub *rechargesim.Subscription) { sub.Prepaid = true },
		"SKU kept": func(sub *rechargesim.Subscription) { sub.SKUOverride = true },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			sale := s.checkout(shopsim.EditSubscription(spoil))
			s.wantShipped(sale)
			s.Wait(time.Minute)
			s.WantProblems()
			s.Wait(time.Minute)
			s.WantProblems(journal.VariantDesync)
			if want := fmt.Sprintf("event=rotation_variant_desync user_id=%d panel_id=longevity", sale.Customer.ID); !strings.Contains(s.Log.String(), want) {
				t.Errorf("the log lacks %s", want)
			}
			s.Recharge.UpdateSubscription(sale.SubscriptionID, func(sub *rechargesim.Subscription) {
				sub.BusyUntil, sub.Prepaid, sub.SKUOverride = time.Time{}, false, false
			})
			s.Restart()
			s.Wait(time.Minute)
			s.wantNext(sale, shopsim.Longevity, 1)
			s.WantProblems()
		})
	}
}

func TestRechargeOutageIsOneProblem(t *testing.T) {
	s := newScenario(t)
	s.Recharge.SetDown(true)
	for range 4 {
		s.checkout()
	}
	s.Live(8, 30*time.Minute)
	s.wantAllShippedOnce()
	s.WantProblems(journal.VendorDown)
	s.Recharge.SetDown(false)
	s.Live(1, 15*time.Minute)
	for _, sale := range s.Sales() {
		s.wantNext(sale, shopsim.Longevity, 1)
	}
	s.WantProblems()
}
