package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/tasso/tassosim"
)

func TestEmptyIDsInAnUpdateForgetNothing(t *testing.T) {
	s := newScenario(t)
	s.Drain()
	s.Tasso.SetListLag(time.Minute)
	s.loseReply()
	sale := s.checkout()
	s.update(sale.Customer, `{"tasso_patient_id": "", "recharge_subscription_id": ""}`)
	s.Wait(time.Minute)
	s.checkout()
	s.Live(8, 10*time.Minute)

	s.wantAllShippedOnce()
	if got := s.Subscriber(sale.Customer); got.PatientID == "" || got.SubscriptionID != fmt.Sprint(sale.SubscriptionID) {
		t.Errorf("the subscriber is now %+v", got)
	}
}

func TestOldCopyShipsNothingTwiceWhenPatientsCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, refused := range map[string]map[string]int{
		"by id, 404":       {tassosim.OpPatient: http.StatusNotFound},
		"by id, 403":       {tassosim.OpPatient: http.StatusForbidden},
		"by id or by list": {tassosim.OpPatient: http.StatusNotFound, tassosim.OpListPatients: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.Tasso.Intercept(func(call remotesim.Call) remotesim.Fault { return remotesim.Fault{Status: refused[call.Op]} })
			s.checkout()
			putBack := s.copyFile()
			s.Clock.Advance(time.Hour)
			lost := s.checkout()
			s.Clock.Advance(time.Hour)
			putBack()
			s.Enrol(lost.Customer)
			s.Deliver(lost.Webhooks...)

			s.wantKit(lost, fulfillment.Held, fulfillment.PossibleDuplicate)
			s.wantShipped(s.checkout())
			s.WantOrders(3)
		})
	}
}

func TestAnotherSubscribersPatientHoldsOnlyThatKit(t *testing.T) {
	s := newScenario(t)
	theirs := s.wantShipped(s.checkout()).PatientID
	s.Tasso.FailNext(tassosim.OpCreatePatient, 1, remotesim.Fault{Body: `{"results":{"id":"` + theirs + `"}}`})
	s.wantKit(s.checkout(), fulfillment.Held, fulfillment.TassoRefused)
	s.wantShipped(s.checkout())
	s.WantOrders(2)
	s.WantProblems(journal.TassoRefused)
}

func TestAnAddressThatTassoAlreadyHoldsDoesNotWait(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	// An order placed in the portal may have changed the address, and is still only accepted.
	s.Tasso.AddOrder(s.wantShipped(first).PatientID, shopsim.OneOffKit().Configuration)
	s.Live(1, time.Hour)
	s.wantShipped(s.renew(first))
	s.wantCount("address changes", s.Tasso.Calls(tassosim.OpSetAddress), 0)
}

func TestAnUnreadableReplyDoesNotPassForAnAddressChange(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.finishKits()
	moved := s.NewCustomer().Address
	s.Move(first.SubscriptionID, moved)
	s.Tasso.FailNext(tassosim.OpSetAddress, 1, remotesim.Fault{Body: "<html>"})
	second := s.renew(first)
	s.Wait(time.Minute)
	if got := s.wantShipped(second).OrderedTo.Line1; got != moved.Line1 {
		t.Errorf("the kit went to %s, want %s", got, moved.Line1)
	}
}
