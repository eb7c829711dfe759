package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

func sellFailing(r *rigtest.Rig, status int) shopsim.Sale {
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: status})
	sale := r.SellFirstKit()
	r.Wait(5 * time.Minute) // past any backoff
	return sale
}

func TestResendingTheUnlistedSkipsAKitThatIsNotAsShown(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	same, found, cancelled := sellFailing(r, 502), sellFailing(r, 502), sellFailing(r, 502)
	unlisted := func() []admin.UnlistedKit {
		return rigtest.API[admin.UnlistedKits](r, http.MethodGet, "/api/unlisted", "").Kits
	}
	r.WantCount("kits that are unlisted before Tasso has had its time", len(unlisted()), 0)
	r.Live(1, time.Hour)
	var shown []admin.SeenKit
	for _, k := range unlisted() {
		shown = append(shown, admin.SeenKit{Ref: k.Ref, Version: k.Version})
	}
	r.WantCount("unlisted kits", len(shown), 3)

	theirs := r.Tasso.AddOrder(r.Subscriber(found.Customer).PatientID, found.Configuration)
	r.Tasso.SetStatus(theirs, "inTransitToPatient") // a candidate, but too far on to be adopted
	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(cancelled), &admin.CancelRequest{}))
	later := sellFailing(r, 502)
	r.Live(1, time.Hour)

	kits, err := json.Marshal(shown)
	r.Must(err)
	body := fmt.Sprintf(`{"kits":%s}`, kits)
	result := rigtest.API[admin.Result](r, http.MethodPost, "/api/unlisted/resend", body)
	if !result.Changed || !slices.Equal(result.Skipped, []string{rigtest.Ref(found), rigtest.Ref(cancelled)}) {
		t.Errorf("the reply is %+v", result)
	}
	rigtest.WantContains(t, result.Message, "1 kit", "it may be Tasso order "+theirs, "it is cancelled")

	// The resend is lost too, and the old list must not allow a third send.
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: 502})
	r.Live(2, time.Hour)
	again := rigtest.API[admin.Result](r, http.MethodPost, "/api/unlisted/resend", body)
	rigtest.WantContains(t, again.Message, "No kit was resent", rigtest.Ref(same)+": it has changed since you looked")
	r.Live(1, time.Hour)
	r.WantCount("sends", r.Tasso.Calls(tassosim.OpPlaceOrder), 5)
	if left := unlisted(); len(left) != 2 || left[0].OrderID != same.OrderID || left[1].OrderID != later.OrderID {
		t.Errorf("still unlisted: %+v", left)
	}
}

func TestUpToLeavesALaterProblemAlone(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	seen := sellFailing(r, http.StatusBadRequest)
	last := r.Problems()[0].ID
	sellFailing(r, http.StatusBadRequest)
	r.Did(rigtest.API[admin.Result](r, http.MethodPost, "/api/retries", fmt.Sprintf(`{"reason":"tasso_refused","up_to":"%d"}`, last)), nil)
	r.Drain()
	r.WantShipped(seen)
	r.WantOrders(1)
	r.WantProblems(journal.TassoRefused)
}

func TestASnoozedProblemIsListedAndCountedUntilItComesBack(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := sellFailing(r, http.StatusBadRequest)
	shown := admin.ProblemSelection{Kind: journal.TassoRefused, UpTo: &r.Problems()[0].ID}
	r.Did(r.Admin.Resolve(t.Context(), rigtest.Tester, shown))
	wantSnoozed := func(n int) {
		t.Helper()
		r.WantCount("listed as snoozed", len(rigtest.API[admin.ProblemPage](r, http.MethodGet, "/api/problems?snoozed=true", "").Problems), n)
		r.WantCount("counted as snoozed", rigtest.API[admin.Status](r, http.MethodGet, "/api/status", "").Snoozed, n)
		_, metrics := r.Request(http.MethodGet, "/metrics", "")
		rigtest.WantContains(t, string(metrics),
			fmt.Sprint(`onekit_snoozed_problems{kind="tasso_refused"} `, n), fmt.Sprint(`onekit_open_problems{kind="tasso_refused"} `, 1-n))
	}
	r.WantProblems()
	wantSnoozed(1)
	if r.Kit(sale).Problems[0].SnoozedUntil == 0 {
		t.Error("the kit does not show its problem as snoozed")
	}

	r.Live(1, journal.SnoozeFor)
	wantSnoozed(0)
	if stale, err := r.Admin.Resolve(t.Context(), rigtest.Tester, shown); err != nil || stale.Changed {
		t.Errorf("the list from before the snooze gave %+v, %v", stale, err)
	}
	r.WantProblems(journal.TassoRefused)
}

func TestTheCatalogListsAndIgnoresUnknownProducts(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Sell(r.Buy(r.NewSubscriber(), shopsim.Product{SKU: "MUG", Variant: 7, Title: "Mug", Cents: 900}, shopsim.Product{Variant: 8, Title: "Cap", Cents: 900}))
	r.Wait(time.Hour)
	list := func() admin.CatalogList { return rigtest.API[admin.CatalogList](r, http.MethodGet, "/api/catalog", "") }
	if got := list(); len(got.Kits) != 8 || got.LoadedAt == 0 || got.Fault != "" || len(got.Unknown) != 2 || len(got.Ignored) != 1 {
		t.Fatalf("the catalog is %+v", got)
	}
	for body, want := range map[string]int{
		`{"skus":["MUG"," vitd-kit"]}`: 409, fmt.Sprintf(`{"skus":["variant:%d"]}`, shopsim.OneOffKit().Variant): 409,
		`{"skus":["MUG",""]}`: 400, `{"skus":["MUG"],"all":true}`: 400, `{}`: 400,
	} {
		if status, reply := r.Request(http.MethodPost, "/api/catalog/ignore", body); status != want || len(list().Unknown) != 2 {
			t.Errorf("%s was answered %d, want %d and no change: %s", body, status, want, reply)
		}
	}
	r.Did(rigtest.API[admin.Result](r, http.MethodPost, "/api/catalog/ignore", `{"skus":["mug"]}`), nil)
	r.WantProblems(journal.UnknownProduct)
	rigtest.WantContains(t, rigtest.API[admin.Result](r, http.MethodPost, "/api/catalog/ignore", `{"all":true}`).Message, "variant:8")
	r.WantProblems()

	r.SetCatalog(nil, "MUG,cfg-vitamin-d,,,7")
	r.WantOrders(1)
	r.WantCount("ignored products, once one has a row", len(list().Ignored), 2)
}
