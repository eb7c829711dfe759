package rotation_test

import (
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
)

func TestNewRotationOrderKeepsTheNextPanelIfItCan(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	r.UpdateSubscriber(sale.Customer, `{"rotation_order":["energy","performance","longevity"]}`)
	r.Drain()
	r.WantNextPanel(sale, shopsim.Longevity, 1)
	r.UpdateSubscriber(sale.Customer, `{"rotation_order":["energy","performance"]}`)
	r.Drain()
	r.WantNextPanel(sale, shopsim.Energy, 1)
	r.SellRenewal(sale)
	r.WantNextPanel(sale, shopsim.Performance, 1)
}

func TestAPanelBilledTwiceIsReportedThoughAMoveCameBetweenTheArrivals(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	r.Clock.Advance(time.Hour)
	late := r.Renew(first.SubscriptionID)
	r.SellRenewal(first)
	r.Did(r.Admin.SetNextPanel(t.Context(), rigtest.Tester, subscriber.Holder(first.Customer.ID), shopsim.Performance))
	r.Sell(late)
	r.WantProblems(journal.WrongPanel)
	r.WantNextPanel(first, shopsim.Performance, 1)
}

func TestARefundedChargeDoesNotUndoALaterMove(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	r.Clock.Advance(time.Hour)
	r.Sell(r.Refund(r.Renew(first.SubscriptionID).OrderID)) // longevity is still owed
	r.Did(r.Admin.SetNextPanel(t.Context(), rigtest.Tester, subscriber.Holder(first.Customer.ID), shopsim.Energy))
	r.Wait(time.Hour)
	inFlight := r.Renew(first.SubscriptionID)
	r.Did(r.Admin.SetNextPanel(t.Context(), rigtest.Tester, subscriber.Holder(first.Customer.ID), shopsim.Longevity))
	r.Sell(inFlight)
	r.WantProblems(journal.WrongPanel)
	r.WantNextPanel(first, shopsim.Longevity, 1)
}
