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
	"onekit/schema"
	"onekit/server"
	"onekit/tasso/tassosim"
)

func TestOldCopyWaitsForAListingThatIsKnownToLag(t *testing.T) {
	s := newScenario(t)
	s.Tasso.SetListLag(20 * time.Minute)
	s.checkout()
	s.Live(1, time.Minute)
	sent, unsent := s.NewSubscriber(), s.NewSubscriber()
	putBack := s.copyFile()
	shipped := s.Sell(s.Checkout(sent, shopsim.Performance))
	waiting := s.Checkout(unsent, shopsim.Performance)
	s.Clock.Advance(time.Second)
	putBack()

	s.Live(1, time.Minute)
	s.wantKit(shipped, fulfillment.Waiting, fulfillment.AwaitingListing)
	s.wantKit(waiting, fulfillment.Waiting, fulfillment.AwaitingListing)
	s.wantShipped(s.checkout()) // paid since the start, so no other file can have sent it

	s.Live(6, 5*time.Minute)
	s.wantKit(shipped, fulfillment.Held, fulfillment.PossibleDuplicate)
	s.wantShipped(waiting)
	s.WantOrders(4)
}

func TestOldCopyReportsASecondKitThatIsFirstListedOnItsWay(t *testing.T) {
	s := newScenario(t)
	customer := s.NewSubscriber()
	putBack := s.copyFile()
	s.Tasso.SetListLag(2 * time.Hour)
	s.Sell(s.Checkout(customer, shopsim.Performance))
	putBack()
	s.Live(1, time.Minute)

	s.Clock.Advance(time.Hour)
	s.Tasso.SetStatus(s.WantOrders(2)[0].ID, "readyToShip")
	s.Live(1, 2*time.Hour)
	s.WantProblems(journal.DuplicateKit)
}

func TestLinkingOneOfTwoCandidatesReportsTheOther(t *testing.T) {
	s := newScenario(t)
	customer := s.NewSubscriber()
	putBack := s.copyFile()
	sale := s.Sell(s.Checkout(customer, shopsim.Performance))
	first := s.WantOrders(1)[0]
	s.Tasso.AddOrder(first.PatientID, first.Configuration)
	putBack()
	s.Live(1, time.Minute)
	s.WantProblems(journal.PossibleDuplicate)

	s.Did(s.Admin.Link(t.Context(), rigtest.Tester, rigtest.Ref(sale), first.ID))
	s.Live(1, time.Minute)
	s.WantProblems(journal.DuplicateKit)
}

func TestOldCopyStillReportsAnOrdersFurtherKits(t *testing.T) {
	t.Parallel()
	for name, attribute := range map[string]string{"linked by a person": "", "adopted by its reference": "shop_order"} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, func(c *server.Config) { c.Vendors.Tasso.ReferenceAttribute = attribute })
			s.Tasso.SetAttributes("shop_order")
			customer := s.NewSubscriber()
			putBack := s.copyFile()
			sale := s.Sell(s.Checkout(customer, shopsim.Performance, shopsim.WithItem(shopsim.OneOffKit())))
			putBack()
			s.Live(1, time.Minute)
			_, err := s.Admin.Link(t.Context(), rigtest.Tester, rigtest.Ref(sale), s.WantOrders(1)[0].ID)
			s.Must(err)
			s.WantProblems(journal.ExtraKits)
		})
	}
}

func TestOldCopyReportsAKitOnItsWayForACancelledOrder(t *testing.T) {
	t.Parallel()
	for name, jobs := range map[string][]server.JobName{
		"the kit is listed first":      {server.Poll, server.Sweep},
		"the cancellation comes first": {server.Sweep, server.Poll},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			customer := s.NewSubscriber()
			putBack := s.copyFile()
			sale := s.Sell(s.Checkout(customer, shopsim.Performance))
			s.CancelOrder(sale.OrderID)
			putBack()
			for _, job := range jobs {
				s.Must(s.Server.RunJob(t.Context(), job))
			}
			s.Drain()
			s.wantKit(sale, fulfillment.Cancelled, fulfillment.OrderCancelled)
			s.WantProblems(journal.CancelledAfterSend)
			s.WantOrders(1)
		})
	}
}

func TestAnAddressWaitsForALinkedOrderThatIsNotYetFetched(t *testing.T) {
	s := newScenario(t)
	s.Tasso.SetListLag(time.Hour)
	s.loseReply()
	first := s.checkout()
	s.Did(s.Admin.Link(t.Context(), rigtest.Tester, rigtest.Ref(first), s.WantOrders(1)[0].ID))

	moved := first.Customer.Address
	moved.Line1 = "2 Second Home Way"
	s.Move(first.SubscriptionID, moved)
	s.Clock.Advance(time.Minute)
	s.wantKit(s.Sell(s.Renew(first.SubscriptionID)), fulfillment.Waiting, fulfillment.BehindEarlierKit)
	if at := s.Tasso.Patients()[0].Address.Line1; at != first.Customer.Address.Line1 {
		t.Fatalf("the patient's address became %q while their order was only accepted", at)
	}
}

func TestTheListingReachesBackForAsLongAsAResendWaits(t *testing.T) {
	s := newScenario(t)
	s.loseReply()
	s.Tasso.SetListLag(2 * oneDay)
	sale := s.checkout()
	s.Tasso.SetListLag(0)
	s.Wait(time.Minute)
	s.checkout() // a later order, whose listing seems to prove the first absent
	s.Live(1, time.Minute)
	s.Did(s.Admin.Pause(t.Context(), rigtest.Tester))
	s.Live(1, time.Hour)
	s.wantKit(sale, fulfillment.Waiting, "")

	s.Live(3, oneDay)
	s.Did(s.Admin.Resume(t.Context(), rigtest.Tester))
	s.Drain()
	s.wantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
	s.WantOrders(2)
}

func TestAPanelBilledTwiceIsReportedThoughAMoveCameBetweenTheArrivals(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.Clock.Advance(time.Hour)
	late := s.Renew(first.SubscriptionID)
	s.renew(first)
	s.Did(s.Admin.SetNextPanel(t.Context(), rigtest.Tester, first.Customer.ID, shopsim.Performance))
	s.Sell(late)
	s.WantProblems(journal.WrongPanel)
	s.wantNext(first, shopsim.Performance, 1)
}

func TestAPatientWhoExistsIsFoundThoughTheFirstListingFails(t *testing.T) {
	s := newScenario(t)
	s.checkout() // the patients have now been listed
	customer := s.NewSubscriber()
	s.Tasso.SetUniqueSubjects(true)
	s.Tasso.AddPatient(tassosim.Patient{SubjectID: fmt.Sprint("shopify-", customer.ID)})
	s.Tasso.FailNext(tassosim.OpListPatients, 1, remotesim.Fault{Status: http.StatusBadGateway})
	sale := s.Sell(s.Checkout(customer, shopsim.Performance))
	s.Live(2, time.Minute)
	s.wantShipped(sale)
	s.WantProblems()
}

func TestAChargeThatFailsToClaimAClaimedKitIsNoProblem(t *testing.T) {
	s := newScenario(t)
	sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
	s.Deliver(sale.Webhooks[1])
	s.Deliver(sale.Webhooks[0])
	s.Must(s.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error { tx.Exec("UPDATE orders SET lines = 'unreadable'"); return nil }))
	s.Wait(s.Config.MatchWait)
	s.WantOrders(1)
	s.WantProblems()
}

func TestAnAddressWaitsForAResend(t *testing.T) {
	s := newScenario(t)
	s.Tasso.SetListLag(oneDay)
	s.loseReply()
	first := s.checkout()
	s.Tasso.SetListLag(0)
	moved := first.Customer.Address
	moved.Line1 = "2 Second Home Way"
	s.Move(first.SubscriptionID, moved)
	s.Clock.Advance(time.Minute)
	second := s.Sell(s.Renew(first.SubscriptionID))
	s.checkout() // a later order, whose listing seems to prove the first absent
	s.Live(1, time.Minute)
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusTooManyRequests}) // so the second kit's turn comes first
	s.Live(1, time.Hour)
	s.Wait(time.Minute)

	s.wantKit(second, fulfillment.Waiting, fulfillment.BehindEarlierKit)
	if at := s.Tasso.Patients()[0].Address.Line1; at != first.Customer.Address.Line1 {
		t.Fatalf("the patient's address became %q while an order of theirs might be accepted", at)
	}
}

func TestAChargeThatWasTakenBackDoesNotUndoALaterMove(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.Clock.Advance(time.Hour)
	s.Sell(s.Refund(s.Renew(first.SubscriptionID).OrderID)) // longevity is still owed
	s.Did(s.Admin.SetNextPanel(t.Context(), rigtest.Tester, first.Customer.ID, shopsim.Energy))
	s.Wait(time.Hour)
	inFlight := s.Renew(first.SubscriptionID)
	s.Did(s.Admin.SetNextPanel(t.Context(), rigtest.Tester, first.Customer.ID, shopsim.Longevity))
	s.Sell(inFlight)
	s.WantProblems(journal.WrongPanel)
	s.wantNext(first, shopsim.Longevity, 1)
}

func TestOldCopyTrustsNoAddressOnceItHasMetAnyonesLostKit(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.finishKits()
	putBack := s.copyFile()
	s.checkout()
	// The address changes for a kit that Tasso then refuses, so no order of this subscriber's shows it.
	elsewhere := first.Customer.Address
	elsewhere.Line1 = "2 Second Home Way"
	s.Move(first.SubscriptionID, elsewhere)
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadRequest})
	s.Sell(s.Refund(s.renew(first).OrderID))
	putBack()

	s.Live(1, time.Minute)
	s.Move(first.SubscriptionID, first.Customer.Address)
	if to := s.wantShipped(s.renew(first)).OrderedTo.Line1; to != first.Customer.Address.Line1 {
		t.Fatalf("the kit went to %q", to)
	}
}
