package fulfillment_test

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
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func TestWithNoNameOnRecordTheBuyersBecomesItElseTheRecipients(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	for _, c := range []struct{ record, buyer, recipient, want string }{
		{"Ada Ann", "Ada Amy", "Ada Alice", "Ada Ann"}, {"", "Ada Amy", "Ada Alice", "Ada Amy"}, {"", "", "Ada Alice", "Ada Alice"},
	} {
		customer := r.NewCustomer()
		customer.FirstName = c.record
		sale := r.Sell(r.BuyWith(r.Enrol(customer), []shopsim.Product{shopsim.OneOffKit()},
			shopsim.EditOrder(func(o *shopifysim.Order) { o.Customer.FirstName, o.Address.FirstName = c.buyer, c.recipient })))
		if got, kept := r.WantShipped(sale).OrderedFor.FirstName, r.Subscriber(customer).FirstName; got != c.want || kept != c.want {
			t.Errorf("the patient is named %s and the subscriber %s, want %s", got, kept, c.want)
		}
	}
}

func TestReturningSubscriberCostsOneTassoCall(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	before := r.Tasso.Calls("")
	r.Sell(r.Renew(first.SubscriptionID))
	r.WantCount("calls to Tasso", r.Tasso.Calls("")-before, 1)
	r.WantAllShippedOnce()
}

func TestPatientWhoseReplyWasLostIsFoundAgain(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.FailNext(tassosim.OpCreatePatient, 1, remotesim.Fault{After: true, Status: http.StatusBadGateway})
	r.SellFirstKit()
	r.Wait(time.Minute)
	r.WantAllShippedOnce()
	r.WantCount("patients", len(r.Tasso.Patients()), 1)
}

func TestAPatientWhoExistsIsFoundThoughTheFirstListingFails(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.SellFirstKit() // the patients have now been listed
	customer := r.NewSubscriber()
	r.Tasso.SetUniqueSubjects(true)
	r.Tasso.AddPatient(tassosim.Patient{SubjectID: rigtest.SubjectID(customer)})
	r.Tasso.FailNext(tassosim.OpListPatients, 1, remotesim.Fault{Status: http.StatusBadGateway})
	sale := r.Sell(r.Checkout(customer, shopsim.Performance))
	r.Live(2, time.Minute)
	r.WantShipped(sale)
	r.WantProblems()
}

func TestEmptyIDsInAnUpdateForgetNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Drain()
	r.Tasso.SetListLag(time.Minute)
	loseReply(r)
	sale := r.SellFirstKit()
	r.UpdateSubscriber(sale.Customer, `{"tasso_patient_id": "", "recharge_subscription_id": ""}`)
	r.Wait(time.Minute)
	r.SellFirstKit()
	r.Live(8, 10*time.Minute)

	r.WantAllShippedOnce()
	if got := r.Subscriber(sale.Customer); got.PatientID == "" || got.SubscriptionID != fmt.Sprint(sale.SubscriptionID) {
		t.Errorf("the subscriber is now %+v", got)
	}
}

func TestAnotherSubscribersPatientHoldsOnlyThatKit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	theirs := r.WantShipped(r.SellFirstKit()).PatientID
	r.Tasso.FailNext(tassosim.OpCreatePatient, 1, remotesim.Fault{Body: `{"results":{"id":"` + theirs + `"}}`})
	r.WantKit(r.SellFirstKit(), fulfillment.Held, fulfillment.TassoRefused)
	r.WantShipped(r.SellFirstKit())
	r.WantOrders(2)
	r.WantProblems(journal.TassoRefused)
}
