package rotation_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

func TestSecondSubscriptionMovesNothingUntilTheFirstEnds(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	r.Clock.Advance(time.Hour)
	second := r.Sell(r.Checkout(first.Customer, shopsim.Energy))
	r.WantNextPanel(first, shopsim.Longevity, 1)
	r.WantSubscribedTo(second, shopsim.Energy)
	r.WantProblems(journal.SecondSubscription)

	r.Deliver(r.CancelSubscription(first.SubscriptionID))
	r.WantNextPanel(second, shopsim.Performance, 2)
	r.WantProblems()
	r.WantAllShippedOnce()
}

func TestCancelledSubscriptionIsNotSwapped(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Recharge.SetDown(true)
	sale := r.SellFirstKit()
	ended := r.CancelSubscription(sale.SubscriptionID)
	r.Deliver(ended)
	r.Recharge.SetDown(false)
	r.Live(2, time.Hour)
	r.WantCount("swaps", len(r.Recharge.Swaps()), 0)
	r.WantShipped(sale)

	r.Deliver(r.ActivateSubscription(sale.SubscriptionID), r.SignRecharge("", ended.Body))
	r.WantNextPanel(sale, shopsim.Longevity, 1)
	r.WantProblems()
}

func TestARepeatedUpdateDoesNotBringBackAnEndedSubscription(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	r.Deliver(r.CancelSubscription(first.SubscriptionID))
	r.Clock.Advance(time.Hour)
	second := r.Sell(r.Checkout(first.Customer, shopsim.Energy))
	r.UpdateSubscriber(first.Customer, fmt.Sprintf(`{"recharge_subscription_id": "%d"}`, first.SubscriptionID))
	r.WantSubscribedTo(r.SellRenewal(second), shopsim.Longevity)
	r.WantProblems()
}
