package fulfillment_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/server"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

func TestListingThatLagsPastSettleCausesNoSecondKit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.SetListLag(3 * r.Config.Settle)
	loseReply(r)
	sale := r.SellFirstKit()
	sellOtherKits(r, 8, 10*time.Minute)
	r.WantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	r.WantProblems(journal.Unconfirmed)

	r.Live(1, 15*time.Minute)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestOrderThatTassoNeverTookShipsByItself(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseRequest(r)
	sale := r.SellFirstKit()
	sellOtherKits(r, 2, 14*time.Minute)
	r.WantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	r.Live(1, 2*time.Minute)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestEmptyListingProvesNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseRequest(r)
	sale := r.SellFirstKit()
	next := r.SellRenewal(sale)
	r.Live(1, 30*time.Minute)
	r.WantKit(next, fulfillment.Waiting, fulfillment.BehindEarlierKit)
	r.WantOrders(0)
	r.WantProblems(journal.Unconfirmed)

	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.ResendRequest{Token: r.Kit(sale).ResendToken}))
	r.Drain()
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestListingThatLacksOneOfOursProvesNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseRequest(r)
	sale := r.SellFirstKit()
	r.Wait(time.Minute)
	r.Tasso.SetListedAt(r.WantShipped(r.SellFirstKit()).ID, r.Clock.Now().Add(2*time.Hour))
	sellOtherKits(r, 3, 20*time.Minute)
	r.WantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	r.Live(1, time.Hour)
	r.WantAllShippedOnce()
}

func TestTheListingReachesBackForAsLongAsAResendWaits(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseReply(r)
	r.Tasso.SetListLag(2 * rigtest.Day)
	sale := r.SellFirstKit()
	r.Tasso.SetListLag(0)
	r.Wait(time.Minute)
	r.SellFirstKit() // a later order, whose listing seems to prove the first absent
	r.Live(1, time.Minute)
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.Live(1, time.Hour)
	r.WantKit(sale, fulfillment.Waiting, "")

	r.Live(3, rigtest.Day)
	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Drain()
	r.WantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
	r.WantOrders(2)
}

func TestAmbiguousCandidatesAreLeftToAPerson(t *testing.T) {
	t.Parallel()
	for name, obscure := range map[string]func(*rigtest.Rig, tassosim.Order){
		"two of them":     func(r *rigtest.Rig, ours tassosim.Order) { r.Tasso.AddOrder(ours.PatientID, ours.Configuration) },
		"already shipped": func(r *rigtest.Rig, ours tassosim.Order) { r.Tasso.SetStatus(ours.ID, "inTransitToPatient") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			loseReply(r)
			sale := r.SellFirstKit()
			ours := r.WantOrders(1)[0]
			obscure(r, ours)
			sellOtherKits(r, 3, 20*time.Minute)
			r.WantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
			r.WantProblems(journal.Unconfirmed)

			r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.LinkRequest{TassoOrder: ours.ID}))
			r.Drain()
			r.WantShipped(sale)
			r.WantCount("sends", r.Tasso.Calls(tassosim.OpPlaceOrder), 4)
		})
	}
}

func TestReferenceConfirmsASendAtOnce(t *testing.T) {
	t.Parallel()
	for name, bare := range map[string]bool{"listed": false, "only fetched": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.Vendors.Tasso.ReferenceAttribute = "shop_order" })
			r.Tasso.SetAttributes("shop_order")
			r.Tasso.SetBareListItems(bare)
			loseReply(r)
			sale := r.SellFirstKit()
			ours := r.WantOrders(1)[0]
			r.Tasso.SetStatus(ours.ID, "inTransitToPatient")
			r.Tasso.AddOrder(ours.PatientID, ours.Configuration)
			r.Wait(time.Minute)
			if got := r.WantShipped(sale); got.ID != ours.ID || got.Reference != rigtest.Ref(sale) {
				t.Errorf("linked to %+v, want %s", got, ours.ID)
			}
		})
	}
}

func TestUnconfirmedSendIsReportedSoonAfterAnOutage(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.Settle = 10 * time.Minute })
	r.Drain()
	loseRequest(r)
	r.SellFirstKit()
	r.Tasso.SetDown(true)
	r.Live(15, time.Minute)
	r.WantProblems(journal.VendorDown)
	r.Tasso.SetDown(false)
	r.Live(3, 10*time.Minute)
	r.WantProblems(journal.Unconfirmed)
}
