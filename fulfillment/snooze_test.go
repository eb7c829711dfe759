package fulfillment_test

import (
	"net/http"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

func snooze(r *rigtest.Rig, kind journal.Kind) {
	r.T.Helper()
	result, err := r.Admin.Resolve(r.T.Context(), rigtest.Tester, admin.ProblemSelection{Kind: kind})
	r.Did(result, err)
	rigtest.WantContains(r.T, result.Message, "Snoozed 1 problem")
}

func wantSnoozed(r *rigtest.Rig, want int) {
	r.T.Helper()
	kinds, err := journal.CountProblems(r.Admin.DB.Read(r.T.Context()))
	r.Must(err)
	got := 0
	for _, kind := range kinds {
		got += kind.Snoozed
	}
	r.WantCount("snoozed problems", got, want)
}

func TestResolvingAProblemWhoseCauseStandsOnlySnoozesIt(t *testing.T) {
	t.Parallel()
	kit := shopsim.OneOffKit()
	for kind, cause := range map[journal.Kind]func(*rigtest.Rig) (remove func()){
		journal.ExtraKits: func(r *rigtest.Rig) func() {
			sale := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{kit}, units(2)))
			finishKits(r)
			return func() { r.Sell(r.RefundUnits(sale.OrderID, sale.KitLineID, 1)) }
		},
		journal.NotOrdered: func(r *rigtest.Rig) func() {
			r.Tasso.Intercept(func(call remotesim.Call) remotesim.Fault {
				return remotesim.Fault{Status: map[string]int{tassosim.OpPlaceOrder: http.StatusTooManyRequests}[call.Op]}
			})
			sellProducts(r, kit)
			return func() { r.Tasso.Intercept(nil) }
		},
		journal.Unconfirmed: func(r *rigtest.Rig) func() {
			loseRequest(r)
			sale := sellProducts(r, kit)
			return func() { resend(r, rigtest.Ref(sale)) }
		},
		journal.UnknownProduct: func(r *rigtest.Rig) func() {
			r.SetCatalog([]string{kit.SKU})
			sale := sellProducts(r, kit)
			return func() { r.Sell(r.Refund(sale.OrderID)) }
		},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
			remove := cause(r)
			r.Live(2, time.Hour)
			r.WantProblems(kind)
			snooze(r, kind)
			r.Restart()
			r.Live(1, journal.SnoozeFor-time.Minute)
			r.WantProblems()
			wantSnoozed(r, 1)
			r.WantAudit()
			r.Live(1, time.Minute)
			r.WantProblems(kind)

			snooze(r, kind)
			remove()
			r.Live(1, time.Hour)
			wantSnoozed(r, 0)
			finishKits(r)
			r.Live(1, journal.SnoozeFor)
			r.WantProblems()
			wantShippedAsOwed(r)
		})
	}
}

func TestSnoozeDoesNotHideANewCause(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	_, id := sellFailedKit(r)
	snooze(r, journal.KitTrouble)
	r.Tasso.SetStatus(id, "returned")
	r.SetCatalog([]string{shopsim.OneOffKit().SKU, shopsim.AddOnKit().SKU})
	sellProducts(r, shopsim.OneOffKit())
	snooze(r, journal.UnknownProduct)
	sellProducts(r, shopsim.AddOnKit())
	r.Live(1, time.Minute)
	r.WantProblems(journal.KitTrouble, journal.UnknownProduct)
	wantSnoozed(r, 0)
}
