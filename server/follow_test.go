package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso"
	"onekit/tasso/tassosim"
)

func (s scenario) wantStatus(sale shopsim.Sale, want tasso.Status) {
	s.T.Helper()
	kit := s.Kit(sale)
	if order := s.Tasso.Order(kit.TassoOrderID); kit.Status != want || kit.RawStatus != order.Status || kit.TrackingNumber != order.TrackingNumber {
		s.T.Fatalf("the kit is %+v, want %s as in %+v", kit.Kit, want, order)
	}
}

func TestKitFollowsTassosStatus(t *testing.T) {
	s := newScenario(t)
	sale := s.checkout()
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
		s.Tasso.SetStatus(s.WantOrders(1)[0].ID, c.raw)
		s.Live(1, 5*time.Minute)
		if s.wantStatus(sale, c.want); c.trouble {
			s.WantProblems(journal.KitTrouble)
		} else {
			s.WantProblems()
		}
	}
	s.wantCount("warnings of an unknown status", strings.Count(s.Log.String(), "status=somethingNew"), 1)
}

func TestKitFollowsAReplacementMadeInThePortal(t *testing.T) {
	s := newScenario(t)
	sale := s.checkout()
	first := s.wantShipped(sale).ID
	s.Tasso.SetStatus(first, "failed")
	s.Live(1, time.Hour)
	s.WantProblems(journal.KitTrouble)

	second := s.Tasso.Replace(first)
	s.Live(1, time.Hour)
	s.Tasso.SetStatus(second, "inTransitToPatient")
	s.Live(1, time.Hour)
	s.wantStatus(sale, tasso.InTransitToPatient)
	s.WantProblems()
	s.WantAudit()
}

func TestKitUnheardOfForADayIsFetched(t *testing.T) {
	s := newScenario(t)
	sale := s.checkout()
	id := s.wantShipped(sale).ID
	s.Tasso.SetListedAt(id, s.Clock.Now().Add(100*oneDay))
	s.Tasso.SetStatus(id, "atPatient")
	s.Live(1, oneDay-time.Minute)
	s.wantCount("fetches", s.Tasso.Calls(tassosim.OpOrder), 0)
	s.Live(1, time.Minute)
	s.wantStatus(sale, tasso.AtPatient)
}

func TestSlowKitIsAProblemUntilItMoves(t *testing.T) {
	s := newScenario(t)
	id := s.wantShipped(s.checkout()).ID
	for _, stage := range []struct {
		limit   time.Duration
		problem journal.Kind
		next    string
	}{{5 * oneDay, journal.NotShipped, "inTransitToPatient"}, {10 * oneDay, journal.StuckInTransit, "atPatient"}} {
		s.Live(1, stage.limit-time.Minute)
		s.WantProblems()
		s.Live(1, time.Minute)
		s.WantProblems(stage.problem)
		s.Tasso.SetStatus(id, stage.next)
		s.Run(server.Poll)
		s.WantProblems()
	}
}

func TestPollCostsOneCallForFiftyChangedOrders(t *testing.T) {
	s := newScenario(t, noRechargeAccount)
	customer := s.NewSubscriber()
	for range 110 {
		s.Post(s.Buy(customer, shopsim.OneOffKit()).Webhooks...)
	}
	s.Drain()
	for _, changed := range []int{0, 50, 101} {
		s.Live(2, 15*time.Minute) // out of the overlap
		for _, order := range s.WantOrders(110)[:changed] {
			s.Tasso.SetStatus(order.ID, map[int]string{50: "inTransitToPatient", 101: "atPatient"}[changed])
		}
		before := s.Tasso.Calls("") - s.Tasso.Calls(tassosim.OpToken)
		s.Run(server.Poll)
		s.wantCount(fmt.Sprintf("calls for %d changes", changed), s.Tasso.Calls("")-s.Tasso.Calls(tassosim.OpToken)-before, max((changed+49)/50, 1))
	}
}
