package fulfillment_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso"
	"onekit/tasso/tassosim"
)

func wantStatus(r *rigtest.Rig, sale shopsim.Sale, want tasso.Status) {
	r.T.Helper()
	kit := r.Kit(sale)
	if order := r.Tasso.Order(kit.TassoOrderID); kit.Status != want || kit.RawStatus != order.Status || kit.TrackingNumber != order.TrackingNumber {
		r.T.Fatalf("the kit is %+v, want %s as in %+v", kit.Kit, want, order)
	}
}

func TestKitFollowsTassosStatus(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	for _, c := range []struct {
		raw     string
		want    tasso.Status
		trouble bool
	}{
		{"accepted", "ACCEPTED", false}, {"readyToShip", "PENDING_FULFILLMENT", false}, {"inLogistics", "PENDING_FULFILLMENT", false},
		{"delayed", "DELAYED", true}, {"awaitingShipment", "PENDING_FULFILLMENT", false}, {"pendingFulfillment", "PENDING_FULFILLMENT", false},
		{"inTransitToPatient", "IN_TRANSIT_TO_PATIENT", false}, {"returned", "RETURNED", true}, {"atPatient", "AT_PATIENT", false},
		{"somethingNew", "PROBLEM", true}, {"inTransitToLab", "IN_TRANSIT_TO_LAB", false}, {"atLab", "AT_LAB", false},
		{"rejected", "REJECTED", true}, {"failed", "FAILED", true}, {"cancelled", "CANCELLED", true}, {"resultsReady", "RESULTS_READY", false},
	} {
		r.Tasso.SetStatus(r.WantOrders(1)[0].ID, c.raw)
		r.Live(1, 5*time.Minute)
		if wantStatus(r, sale, c.want); c.trouble {
			r.WantProblems(journal.KitTrouble)
		} else {
			r.WantProblems()
		}
	}
	r.WantCount("warnings of an unknown status", strings.Count(r.Log.String(), "status=somethingNew"), 1)
}

func TestKitFollowsAReplacementMadeInThePortal(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	first := r.WantShipped(sale).ID
	r.Tasso.SetStatus(first, "failed")
	r.Live(1, time.Hour)
	r.WantProblems(journal.KitTrouble)

	second := r.Tasso.Replace(first)
	r.Live(1, time.Hour)
	r.Tasso.SetStatus(second, "inTransitToPatient")
	r.Live(1, time.Hour)
	wantStatus(r, sale, tasso.InTransitToPatient)
	r.WantProblems()
	r.WantAudit()
}

func TestKitNotListedForADayIsFetched(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	id := r.WantShipped(sale).ID
	r.Tasso.SetListedAt(id, r.Clock.Now().Add(100*rigtest.Day))
	r.Tasso.SetStatus(id, "atPatient")
	r.Live(1, rigtest.Day-time.Minute)
	r.WantCount("fetches", r.Tasso.Calls(tassosim.OpOrder), 0)
	r.Live(1, time.Minute)
	wantStatus(r, sale, tasso.AtPatient)
}

func TestSlowKitIsAProblemUntilItMoves(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	id := r.WantShipped(r.SellFirstKit()).ID
	for _, stage := range []struct {
		limit   time.Duration
		problem journal.Kind
		next    string
	}{{5 * rigtest.Day, journal.NotShipped, "inTransitToPatient"}, {10 * rigtest.Day, journal.StuckInTransit, "atPatient"}} {
		r.Live(1, stage.limit-time.Minute)
		r.WantProblems()
		r.Live(1, time.Minute)
		r.WantProblems(stage.problem)
		r.Tasso.SetStatus(id, stage.next)
		r.Run(server.Poll)
		r.WantProblems()
	}
}

func TestPollCostsOneCallForFiftyChangedOrders(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	customer := r.NewSubscriber()
	for range 110 {
		r.Post(r.Buy(customer, shopsim.OneOffKit()).Webhooks...)
	}
	r.Drain()
	for _, changed := range []int{0, 50, 101} {
		r.Live(2, 15*time.Minute) // out of the overlap
		for _, order := range r.WantOrders(110)[:changed] {
			r.Tasso.SetStatus(order.ID, map[int]string{50: "inTransitToPatient", 101: "atPatient"}[changed])
		}
		before := r.Tasso.Calls("") - r.Tasso.Calls(tassosim.OpToken)
		r.Run(server.Poll)
		r.WantCount(fmt.Sprintf("calls for %d changes", changed), r.Tasso.Calls("")-r.Tasso.Calls(tassosim.OpToken)-before, max((changed+49)/50, 1))
	}
}

func TestRefusedListingFallsBackToOrderByOrder(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed} {
		r.Tasso.RefuseListing(status)
		r.Restart()
		sale := r.SellFirstKit()
		r.Tasso.SetStatus(r.WantShipped(sale).ID, "atLab")
		r.Live(1, 5*time.Minute)
		wantStatus(r, sale, "AT_LAB")
		r.WantProblems(journal.ListingRefused)

		r.Tasso.RefuseListing(0)
		r.Run(server.Poll)
		r.WantProblems()
	}
}
