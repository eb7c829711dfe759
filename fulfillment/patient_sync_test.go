package fulfillment_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func TestTassoHasACorrectionBeforeTheNextKit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	before := r.Kit(first).Address
	edit(r, first.Customer, `{"date_of_birth": "1985-03-14", "phone": "+12025550188", "email": "new@example.com"}`)
	second := r.SellRenewal(first)
	if got := r.WantShipped(second).OrderedFor; got.DateOfBirth != "1985-03-14" || got.Email != "new@example.com" || got.Phone != r.Kit(second).Address.Phone || got.Phone == before.Phone {
		t.Errorf("the second kit was ordered for %+v", got)
	}

	edit(r, first.Customer, `{"last_name": "Married"}`)
	third := r.SellRenewal(first, addressedTo(first.Customer.FirstName, "Married"))
	if got := r.WantShipped(third).OrderedFor.LastName; got != "Married" || r.Kit(third).Address.LastName != got {
		t.Errorf("the third kit was ordered for %s, and shows %+v", got, r.Kit(third).Address)
	}
	if got, sent := r.Kit(first).Address, r.WantShipped(first).OrderedFor; got != before || got.LastName != sent.LastName || got.Phone != sent.Phone {
		t.Errorf("the first kit shows %+v, but Tasso got %+v", got, sent)
	}
	r.WantCount("patients", len(r.Tasso.Patients()), 1)
}

func TestABlankNeverOverwritesWhatTassoHolds(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	customer := r.NewSubscriber()
	before := r.WantShipped(sellKit(r, customer)).OrderedFor
	edit(r, customer, `{"email": "", "phone": "", "sex": "", "date_of_birth": "1985-03-14"}`)
	before.DateOfBirth = "1985-03-14"
	noPhone := shopsim.EditOrder(func(o *shopifysim.Order) { o.Address.Phone = "" })
	if got := r.WantShipped(sellKit(r, customer, noPhone)).OrderedFor; got != before {
		t.Errorf("the patient is %+v, want %+v", got, before)
	}
}

func TestWhatTheFileRemembersOfAPatientIsNotTrustedAfterAStart(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	customer := r.NewSubscriber()
	sellKit(r, customer)
	restore := copyFile(r)
	r.Live(1, time.Hour)
	edit(r, customer, `{"date_of_birth": "1985-03-14"}`)
	sellKit(r, customer)
	restore() // the file has the first date again, and Tasso the second
	r.Live(1, time.Hour)
	if got := r.WantShipped(sellKit(r, customer)).OrderedFor.DateOfBirth; got != customer.DateOfBirth {
		t.Errorf("it was ordered for someone born %s, want %s", got, customer.DateOfBirth)
	}
}

func TestAnUnchangedPatientIsReadOncePerStart(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	r.Restart()
	r.SellRenewal(first)
	r.SellRenewal(first)
	r.WantAllShippedOnce()
	r.WantCount("reads", r.Tasso.Calls(tassosim.OpPatient), 1)
	r.WantCount("updates", r.Tasso.Calls(tassosim.OpUpdatePatient), 0)
}

func TestANewNameWithANewBirthDateIsHeldBeforeThePatientIsOverwritten(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	customer := r.NewSubscriber()
	before := r.WantShipped(sellKit(r, customer)).OrderedFor
	r.Restart()
	customer.FirstName, customer.DateOfBirth = "Zoe", "1991-07-07"
	sale := sellKit(r, r.Enrol(customer))
	r.WantProblems(journal.IdentityChanged)
	if got := r.Tasso.Patient(before.ID); got != before {
		t.Fatalf("the patient became %+v", got)
	}
	retry(r, sale)
	if got := r.WantShipped(sale).OrderedFor; got.FirstName != "Zoe" || got.DateOfBirth != "1991-07-07" {
		t.Errorf("it was ordered for %+v", got)
	}
}

func TestAPatientFromAnotherSystemIsNotTurnedIntoSomeoneElse(t *testing.T) {
	t.Parallel()
	r := rigtest.NewStopped(t, rigtest.NoRecharge)
	customer := r.NewCustomer()
	r.Tasso.AddPatient(tassosim.Patient{SubjectID: rigtest.SubjectID(customer), FirstName: "Zoe", LastName: "Other", DateOfBirth: "1991-07-07"})
	r.Start()
	r.WantKit(sellKit(r, r.Enrol(customer)), fulfillment.Held, fulfillment.IdentityChanged)
	r.WantCount("updates", r.Tasso.Calls(tassosim.OpUpdatePatient), 0)
}
