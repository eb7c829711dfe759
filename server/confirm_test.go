package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

// trade keeps other subscribers buying, so that a listing has later orders to show.
func (s scenario) trade(sales int, gap time.Duration) {
	s.T.Helper()
	for range sales {
		s.Live(1, gap)
		s.checkout()
	}
}

// patientFor enters the customer at Tasso, as another system would have.
func (s scenario) patientFor(customer shopsim.Customer) string {
	return s.Tasso.AddPatient(tassosim.Patient{SubjectID: fmt.Sprint("shopify-", customer.ID)})
}

func TestListingThatLagsPastSettleCausesNoSecondKit(t *testing.T) {
	s := newScenario(t)
	s.Tasso.SetListLag(3 * s.Config.Settle)
	s.loseReply()
	sale := s.checkout()
	s.trade(8, 10*time.Minute)
	s.wantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	s.WantProblems(journal.Unconfirmed)

	s.Live(1, 15*time.Minute)
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestOrderThatTassoNeverTookShipsByItself(t *testing.T) {
	s := newScenario(t)
	s.loseRequest()
	sale := s.checkout()
	s.trade(2, 14*time.Minute)
	s.wantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	s.Live(1, 2*time.Minute)
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestEmptyListingProvesNothing(t *testing.T) {
	s := newScenario(t)
	s.loseRequest()
	sale := s.checkout()
	next := s.renew(sale)
	s.Live(1, 30*time.Minute)
	s.wantKit(next, fulfillment.Waiting, fulfillment.BehindEarlierKit)
	s.WantOrders(0)
	s.WantProblems(journal.Unconfirmed)

	s.Did(s.Admin.Resend(t.Context(), rigtest.Tester, rigtest.Ref(sale), s.Kit(sale).ResendToken))
	s.Drain()
	s.wantAllShippedOnce()
	s.WantProblems()
}

func TestListingThatLacksOneOfOursProvesNothing(t *testing.T) {
	s := newScenario(t)
	s.loseRequest()
	sale := s.checkout()
	s.Wait(time.Minute)
	s.Tasso.SetListedAt(s.wantShipped(s.checkout()).ID, s.Clock.Now().Add(2*time.Hour))
	s.trade(3, 20*time.Minute)
	s.wantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	s.Live(1, time.Hour)
	s.wantAllShippedOnce()
}

func TestCandidateThatTurnsUpAfterAResendIsAProblem(t *testing.T) {
	s := newScenario(t)
	s.loseReply()
	sale := s.checkout()
	s.Tasso.SetListedAt(s.WantOrders(1)[0].ID, s.Clock.Now().Add(3*time.Hour))
	s.trade(2, 20*time.Minute)
	s.wantCount("kits", len(s.Shipped(sale.Customer)), 2)
	s.Live(3, time.Hour)
	s.WantProblems(journal.DuplicateKit)
}

func TestDoubtfulCandidatesAreLeftToAPerson(t *testing.T) {
	t.Parallel()
	for name, muddle := range map[string]func(scenario, tassosim.Order){
		"two of them":     func(s scenario, ours tassosim.Order) { s.Tasso.AddOrder(ours.PatientID, ours.Configuration) },
		"already shipped": func(s scenario, ours tassosim.Order) { s.Tasso.SetStatus(ours.ID, "inTransitToPatient") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.loseReply()
			sale := s.checkout()
			ours := s.WantOrders(1)[0]
			muddle(s, ours)
			s.trade(3, 20*time.Minute)
			s.wantKit(sale, fulfillment.Unconfirmed, fulfillment.ReplyLost)
			s.WantProblems(journal.Unconfirmed)

			s.Did(s.Admin.Link(t.Context(), rigtest.Tester, rigtest.Ref(sale), ours.ID))
			s.Drain()
			s.wantShipped(sale)
			s.wantCount("sends", s.Tasso.Calls(tassosim.OpPlaceOrder), 4)
		})
	}
}

func TestReferenceSettlesADoubtAtOnce(t *testing.T) {
	t.Parallel()
	for name, bare := range map[string]bool{"listed": false, "only fetched": true} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, func(c *server.Config) { c.Vendors.Tasso.ReferenceAttribute = "shop_order" })
			s.Tasso.SetAttributes("shop_order")
			s.Tasso.SetBareListItems(bare)
			s.loseReply()
			sale := s.checkout()
			ours := s.WantOrders(1)[0]
			s.Tasso.SetStatus(ours.ID, "inTransitToPatient")
			s.Tasso.AddOrder(ours.PatientID, ours.Configuration)
			s.Wait(time.Minute)
			if got := s.wantShipped(sale); got.ID != ours.ID || got.Reference != rigtest.Ref(sale) {
				t.Errorf("linked to %+v, want %s", got, ours.ID)
			}
		})
	}
}

func TestOnlyACandidateHoldsASend(t *testing.T) {
	s := newScenario(t)
	sell := func(age time.Duration, panel string) shopsim.Sale {
		customer := s.NewSubscriber()
		s.Tasso.AddOrder(s.patientFor(customer), shopsim.PanelProduct(panel, customer.Sex).Configuration)
		s.finishKits()
		s.Clock.Advance(age)
		return s.Sell(s.Checkout(customer, shopsim.Performance))
	}
	s.wantShipped(sell(6*time.Minute, shopsim.Performance))
	s.wantShipped(sell(0, shopsim.Energy))
	sale := sell(4*time.Minute, shopsim.Performance)
	s.Deliver(s.JoyPaid(sale.OrderID, "", 0))
	kit := s.wantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
	s.WantProblems(journal.PossibleDuplicate)

	s.Did(s.Admin.Resend(t.Context(), rigtest.Tester, kit.Ref, kit.ResendToken))
	s.Live(1, time.Minute)
	s.wantShipped(sale)
	s.wantCount("patients", len(s.Tasso.Patients()), 3)
	s.WantProblems()
}

func TestNothingIsSentAfterAStartUntilAListingHasCaughtUp(t *testing.T) {
	s := newScenario(t)
	s.Restart()
	s.Tasso.FailNext(tassosim.OpListOrders, 1, remotesim.Fault{Status: http.StatusInternalServerError})
	s.checkout()
	s.WantOrders(0)
	s.Wait(time.Minute)
	s.wantAllShippedOnce()
}

func TestNewFileFindsAKitThatShippedBeforeIt(t *testing.T) {
	t.Parallel()
	for name, age := range map[string]time.Duration{"within the first listing": 47 * time.Hour, "before it": 10 * oneDay} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{rigtest.NewStopped(t, noRechargeAccount)}
			customer, paidAt := s.NewCustomer(), s.Clock.Now()
			s.Tasso.AddOrder(s.patientFor(customer), shopsim.OneOffKit().Configuration)
			s.Clock.Advance(age)
			s.Start()
			sale := s.Sell(s.BuyWith(s.Enrol(customer), []shopsim.Product{shopsim.OneOffKit()},
				shopsim.EditOrder(func(o *shopifysim.Order) { o.CreatedAt, o.ProcessedAt = paidAt, paidAt })))
			s.wantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
			s.WantOrders(1)
		})
	}
}

func TestRefusedListingFallsBackToOrderByOrder(t *testing.T) {
	s := newScenario(t)
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed} {
		s.Tasso.RefuseListing(status)
		s.Restart()
		sale := s.checkout()
		s.Tasso.SetStatus(s.wantShipped(sale).ID, "atLab")
		s.Live(1, 5*time.Minute)
		s.wantStatus(sale, "AT_LAB")
		s.WantProblems(journal.ListingRefused)

		s.Tasso.RefuseListing(0)
		s.Run(server.Poll)
		s.WantProblems()
	}
}
