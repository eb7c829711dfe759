package tasso_test

import (
	"context"
	"testing"
	"time"

	"onekit/internal/remote"
	"onekit/internal/remote/remotesim"
	"onekit/tasso"
	"onekit/tasso/tassosim"
)

func TestPlaceOrderSendsOneRequestWhateverHappens(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fault remotesim.Fault
		want  remote.Outcome
		kits  int
	}{
		"accepted":     {remotesim.Fault{}, remote.OK, 1},
		"throttled":    {remotesim.Fault{Status: 429}, remote.TryAgain, 0},
		"invalid":      {remotesim.Fault{Status: 422}, remote.Refused, 0},
		"lost request": {remotesim.Fault{Reset: true}, remote.Unknown, 0},
		"lost reply":   {remotesim.Fault{After: true, Reset: true}, remote.Unknown, 1},
		"gateway":      {remotesim.Fault{After: true, Status: 504}, remote.Unknown, 1},
		"redirect":     {remotesim.Fault{After: true, Redirect: "/orders"}, remote.Unknown, 1},
		"garbage":      {remotesim.Fault{After: true, Body: "<html>"}, remote.Unknown, 1},
		"no id":        {remotesim.Fault{After: true, Body: `{"results":{"id":"x","orderId":null}}`}, remote.Unknown, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			check(t, f.ping(t)) // leaves a connection that could be reused
			f.sim.FailNext(tassosim.OpPlaceOrder, 1, test.fault)
			id, err := f.PlaceOrder(t.Context(), f.kit())
			equal(t, "outcome", remote.OutcomeOf(err), test.want)
			equal(t, "has an id", id != "", err == nil)
			equal(t, "requests", f.sim.Calls(tassosim.OpPlaceOrder), 1)
			equal(t, "kits", len(f.sim.Orders()), test.kits)
		})
	}
}

func TestGivingUpOnASlowReplyIsUnknown(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.sim.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reached: cancel, Hang: t.Context().Done()})
	_, err := f.PlaceOrder(ctx, f.kit())
	equal(t, "outcome", remote.OutcomeOf(err), remote.Unknown)
	equal(t, "kits", len(f.sim.Orders()), 1)
}

func TestSameOrderTwiceIsTwoKits(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	kit := f.kit()
	kit.Reference = "1001" // not sent, or the simulator would refuse the attribute
	for range 2 {
		_, err := f.PlaceOrder(t.Context(), kit)
		check(t, err)
	}
	equal(t, "kits", len(f.sim.Orders()), 2)
}

func TestOrdersThatTassoRefuses(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *tasso.Config) { c.ReferenceAttribute = "undefined" })
	patient := f.kit().PatientID
	for _, kit := range []tasso.NewOrder{
		{PatientID: "nobody", Configuration: "heart"},
		{PatientID: patient, Configuration: "liver"},
		{PatientID: patient, Configuration: "heart", Reference: "1001"},
		{PatientID: patient, Configuration: "heart", Replaces: "nothing"},
	} {
		_, err := f.PlaceOrder(t.Context(), kit)
		equal(t, "status", remote.StatusOf(err), 400)
	}
	f.sim.SetDiagnostic(true)
	_, err := f.PlaceOrder(t.Context(), f.kit())
	equal(t, "status with no provider", remote.StatusOf(err), 400)
	equal(t, "kits", len(f.sim.Orders()), 0)
}

func TestOrderIsFollowedToItsReplacement(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(c *tasso.Config) {
		c.ReferenceAttribute, c.Provider = "shopifyOrder", tasso.Provider{NPI: "1234567893", FirstName: "Doc", LastName: "Test"}
	})
	f.sim.SetDiagnostic(true)
	f.sim.SetAttributes("shopifyOrder")
	kit := f.kit()
	kit.Reference = "1001"
	first, err := f.PlaceOrder(t.Context(), kit)
	check(t, err)
	f.advance(time.Hour)
	f.sim.SetStatus(first, "inTransitToPatient")
	kit.Replaces = first
	second, err := f.PlaceOrder(t.Context(), kit)
	check(t, err)
	third := f.sim.Replace(second)

	got, err := f.Order(t.Context(), first)
	check(t, err)
	equal(t, "first", got, tasso.Order{
		ID: first, PatientID: kit.PatientID, Configuration: "heart", Reference: "1001",
		RawStatus: "inTransitToPatient", Status: tasso.InTransitToPatient, ChangedAt: f.now(),
		TrackingNumber: "9400100000000000000001", Carrier: "USPS", ReplacedBy: second,
	})
	got, err = f.Order(t.Context(), second)
	check(t, err)
	equal(t, "second", []string{got.Replaces, got.ReplacedBy}, []string{first, third})

	f.sim.SetBareListItems(true)
	listed, err := collect(f.Orders(t.Context(), time.Time{}))
	check(t, err)
	equal(t, "listed", len(listed), 3)
	equal(t, "listed reference", listed[0].Reference, "")
}

func TestTrackingPrefersTheBundle(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for want, bundles := range map[string]string{"111": `null`, "222": `[{},{"tracking":{"toPatient":{"trackingNumber":222}}}]`} {
		f.sim.FailNext(tassosim.OpOrder, 1, remotesim.Fault{
			Body: `{"results":{"status":"novel","replacement":"","tracking":{"toPatient":{"trackingNumber":"111"}},"bundles":` + bundles + `}}`,
		})
		got, err := f.Order(t.Context(), "x")
		check(t, err)
		equal(t, "order", got, tasso.Order{ID: "x", RawStatus: "novel", Status: tasso.Problem, TrackingNumber: want})
	}
}

func listedIDs(t *testing.T, f *fixture, since time.Time) []string {
	t.Helper()
	orders, err := collect(f.Orders(t.Context(), since))
	check(t, err)
	var ids []string
	for _, order := range orders {
		ids = append(ids, order.ID)
	}
	return ids
}

func TestListingHasEachChangedOrderOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	patient := f.kit().PatientID
	f.sim.AddOrder(patient, "heart")
	old := f.sim.AddOrder(patient, "heart")
	f.advance(time.Minute)
	var want []string
	for range 120 {
		id := f.sim.AddOrder(patient, "heart")
		f.sim.SetStatus(id, "readyToShip")
		want = append(want, id)
	}
	f.sim.SetStatus(old, "cancelled")
	equal(t, "ids", listedIDs(t, f, f.now()), append(want, old))
	equal(t, "pages", f.sim.Calls(tassosim.OpListOrders), 3)
}

func TestLateOrderIsListedBehindTheWatermark(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	start, patient := f.now(), f.kit().PatientID
	f.sim.SetListLag(time.Hour)
	late, later := f.sim.AddOrder(patient, "heart"), f.sim.AddOrder(patient, "heart")
	f.sim.SetListedAt(later, start.Add(2*time.Hour))
	equal(t, "at once", listedIDs(t, f, start), nil)
	f.advance(time.Hour)
	equal(t, "after the lag", listedIDs(t, f, start), []string{late})
	equal(t, "past its creation", listedIDs(t, f, start.Add(time.Second)), nil)
}

func TestBadListingIsNeverAnEmptyOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, body := range []string{`{}`, `[]`, `{"results":{}}`, `{"results":""}`, `{"results":[7]}`, `{"results":[{"status":"accepted"}]}`} {
		f.sim.FailNext(tassosim.OpListOrders, 1, remotesim.Fault{Body: body})
		_, err := collect(f.Orders(t.Context(), f.now()))
		equal(t, "outcome of "+body, remote.OutcomeOf(err), remote.Unknown)
	}
	f.sim.RefuseListing(405)
	_, err := collect(f.Orders(t.Context(), f.now()))
	equal(t, "status", remote.StatusOf(err), 405)
}

func TestNullResultsAreAnEmptyListing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sim.FailNext(tassosim.OpListOrders, 1, remotesim.Fault{Body: `{"results":null}`})
	equal(t, "orders", listedIDs(t, f, f.now()), nil)
}

func TestListingDropsOtherProjects(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sim.FailNext(tassosim.OpListOrders, 1, remotesim.Fault{
		Body: `{"results":[{"orderId":"a"},{"orderId":"b","projectId":"other"},{"orderId":"c","projectId":"` + tassosim.ProjectID + `"}]}`,
	})
	equal(t, "ids", listedIDs(t, f, f.now()), []string{"a", "c"})
}

func TestParseStatus(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]tasso.Status{
		"accepted": "ACCEPTED", "pendingFulfillment": "PENDING_FULFILLMENT", "readyToShip": "PENDING_FULFILLMENT",
		"inLogistics": "PENDING_FULFILLMENT", "awaitingShipment": "PENDING_FULFILLMENT",
		"inTransitToPatient": "IN_TRANSIT_TO_PATIENT", "atPatient": "AT_PATIENT", "inTransitToLab": "IN_TRANSIT_TO_LAB",
		"atLab": "AT_LAB", "resultsReady": "RESULTS_READY", "delayed": "DELAYED", "problem": "PROBLEM",
		"cancelled": "CANCELLED", "rejected": "REJECTED", "returned": "RETURNED", "failed": "FAILED",
	} {
		if got, known := tasso.ParseStatus(raw); got != want || !known {
			t.Errorf("ParseStatus(%q) = %s, %t", raw, got, known)
		}
	}
	for _, raw := range []string{"", "lostAtSea"} {
		if got, known := tasso.ParseStatus(raw); got != tasso.Problem || known {
			t.Errorf("ParseStatus(%q) = %s, %t", raw, got, known)
		}
	}
}
