package fulfillment_test

import (
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/server/admin"
)

func TestUnconfirmedKitIsWrittenOffWithANote(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellUnlisted(r)
	next := r.SellRenewal(sale)
	if _, err := r.Admin.ActOnKit(t.Context(), admin.Operator{Name: "tester"}, rigtest.Ref(sale), &admin.CancelRequest{}); err == nil {
		t.Error("a paid kit was cancelled with no note")
	}
	act(r, rigtest.Ref(sale), &admin.CancelRequest{})
	wantKits(r, sale, "cancelled by_operator")
	r.WantShipped(next) // it was behind that one
	r.WantProblems(journal.PanelOwed)

	act(r, rigtest.Ref(sale), &admin.RetryRequest{}) // which is no word that Tasso lacks it
	wantKits(r, sale, "unconfirmed reply_lost")
	act(r, rigtest.Ref(sale), &admin.CancelRequest{})
	r.Live(1, rigtest.Day) // Tasso had it after all
	r.WantProblems(journal.PanelOwed, journal.CancelledAfterSend)

	link(r, sale, id)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestFailedKitIsWrittenOffUntilItsStatusChanges(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellFailedKit(r)
	act(r, rigtest.Ref(sale), &admin.CancelRequest{})
	r.Live(2, 10*rigtest.Day)
	r.WantProblems()
	r.WantAllShippedOnce()

	r.Tasso.SetStatus(id, "returned")
	r.Live(1, time.Minute)
	r.WantProblems(journal.KitTrouble)
	wantRefused(r, rigtest.Ref(r.SellFirstKit()), &admin.CancelRequest{}, "change it in Tasso's portal")
}
