package fulfillment_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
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

func TestLostReplyIsLinkedWhenAHiddenOrderShows(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseReply(r)
	sale := r.SellFirstKit()
	r.Tasso.SetListedAt(r.WantOrders(1)[0].ID, r.Clock.Now().Add(40*time.Minute))
	sellOtherKits(r, 2, 14*time.Minute)
	r.WantProblems()
	r.Live(2, 5*time.Minute)
	r.WantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	r.WantProblems(journal.Unconfirmed)
	r.Live(1, 5*time.Minute)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestOrdersThatTassoTakesAndNeverListsAreSentOnce(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.SetListLag(1000 * rigtest.Day)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Status: http.StatusInternalServerError})
	sale := r.SellFirstKit()
	r.Tasso.SetListLag(0)
	sellOtherKits(r, 5, time.Hour)
	r.WantProblems(journal.Unconfirmed)
	opened := r.Problems()[0]

	r.Restart()
	r.Live(3, 4*rigtest.Day)
	r.WantCount("kits", len(r.Shipped(sale.Customer)), 1)
	if problems := r.Kit(sale).Problems; len(problems) != 1 || problems[0].ID != opened.ID {
		t.Errorf("the kit's problems are %+v, want %+v still", problems, opened)
	}
	act(r, rigtest.Ref(sale), &admin.LinkRequest{TassoOrder: r.Shipped(sale.Customer)[0].ID}) // found in the portal
	r.WantAllShippedOnce()
}

func TestEachSendRecordsItsRunAndWhoAllowedIt(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusTooManyRequests})
	sale := r.SellFirstKit()
	loseRequest(r)
	r.Wait(time.Minute)
	r.Restart()
	r.Live(1, time.Hour)
	loseRequest(r)
	resend(r, rigtest.Ref(sale))
	r.Live(3, time.Hour) // one word allows one send
	r.WantOrders(0)
	resend(r, rigtest.Ref(sale))
	r.WantAllShippedOnce()

	rows, err := schema.Column[string](r.Admin.DB.Read(t.Context()), "SELECT format('run %d, by %Q: %s', run_id, authorised_by, outcome) FROM sends ORDER BY id")
	r.Must(err)
	want := []string{"run 1, by '': not_taken", "run 1, by '': reply_lost", "run 2, by 'tester': reply_lost", "run 2, by 'tester': accepted"}
	if !slices.Equal(rows, want) {
		t.Errorf("the sends are %q, want %q", rows, want)
	}
	r.WantCount("requests", r.Tasso.Calls(tassosim.OpPlaceOrder), len(want))
}

func TestKitBehindAnotherOfItsOrderGoesOnceThatIsFound(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseReply(r)
	sale := r.SellFirstKit(shopsim.WithItem(shopsim.AddOnKit()))
	wantKits(r, sale, "unconfirmed reply_lost", "waiting behind_earlier_kit")
	r.Wait(time.Minute)
	wantShippedAsOwed(r)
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

func TestListingOfLaterOrdersProvesNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseRequest(r)
	sale := r.SellFirstKit()
	sellOtherKits(r, 3, 20*time.Minute)
	r.Live(2, rigtest.Day)
	r.WantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	r.WantOrders(3)
	r.WantProblems(journal.Unconfirmed)
	rigtest.WantContains(t, r.Problems()[0].Cause, "has no order that could be it")
	r.WantAudit()
}

func TestTheListingReachesBackForAsLongAsAResendWaits(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseReply(r)
	r.Tasso.SetListLag(2 * rigtest.Day)
	sale := r.SellFirstKit()
	r.Tasso.SetListLag(0)
	r.Live(1, time.Minute)
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.Live(1, time.Hour)
	resend(r, rigtest.Ref(sale))
	r.WantKit(sale, fulfillment.Waiting, "")

	r.Live(3, rigtest.Day)
	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Drain()
	r.WantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
	r.WantOrders(1)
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
