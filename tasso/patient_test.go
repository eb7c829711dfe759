package tasso_test

import (
	"testing"

	"onekit/internal/remote"
	"onekit/tasso"
	"onekit/tasso/tassosim"
)

func testPatient() tasso.Patient {
	return tasso.Patient{
		SubjectID: "shopify-1", FirstName: "Zoë", LastName: "Test", Email: "zoe@example.com",
		Address: tasso.Address{Line1: "1 Test Way", City: "Provo", State: "UT", ZIP: "84601"},
	}
}

func TestPatientIsSentInTassosFormat(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for phone, wantPhone := range map[string]string{
		"(801) 555-0100": "18015550100", "+1 801 555 0100": "18015550100", "18015550100": "18015550100",
		"": "", "555-0100": "", "+33 6 12 34 56 78": "", "+47 22 55 01 00": "", "801 555 0100 x2": "",
	} {
		sent, want := testPatient(), testPatient()
		sent.Phone, sent.Address.ZIP, sent.Address.Line2 = phone, "84601-1234", " "
		id, err := f.CreatePatient(t.Context(), sent)
		check(t, err)
		got, err := f.Patient(t.Context(), id)
		check(t, err)
		want.ID, want.Phone = id, wantPhone
		equal(t, "patient with phone "+phone, got, want)
	}
}

func TestPatientsThatTassoRefuses(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sim.SetRequiredFields("email")
	f.sim.SetUnverifiable("0 Nowhere")
	f.sim.SetUniqueSubjects(true)
	f.sim.AddPatient(tassosim.Patient{SubjectID: "taken"})
	for name, spoil := range map[string]func(*tasso.Patient){
		"state":    func(p *tasso.Patient) { p.Address.State = "Utah" },
		"ZIP":      func(p *tasso.Patient) { p.Address.ZIP = "846011" },
		"street":   func(p *tasso.Patient) { p.Address.Line1 = "0 Nowhere" },
		"subject":  func(p *tasso.Patient) { p.SubjectID = "gid://1" },
		"repeat":   func(p *tasso.Patient) { p.SubjectID = "taken" },
		"required": func(p *tasso.Patient) { p.Email = "" },
		"birth":    func(p *tasso.Patient) { p.DateOfBirth = "3/4/1985" },
	} {
		patient := testPatient()
		spoil(&patient)
		_, err := f.CreatePatient(t.Context(), patient)
		equal(t, "outcome for "+name, remote.OutcomeOf(err), remote.Refused)
	}
	_, err := f.CreatePatient(t.Context(), testPatient())
	check(t, err)
	equal(t, "patients", len(f.sim.Patients()), 2)
}

func TestNewAddressDivertsAnOrderThatIsStillAccepted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id, err := f.CreatePatient(t.Context(), testPatient())
	check(t, err)
	early, late := f.sim.AddOrder(id, "heart"), f.sim.AddOrder(id, "heart")
	f.sim.SetStatus(early, "pendingFulfillment")
	old, moved := testPatient().Address, tasso.Address{Line1: "2 Test Way", Line2: "Unit 3", City: "Reno", State: "NV", ZIP: "89501"}
	check(t, f.UpdatePatient(t.Context(), id, tasso.Patient{Address: moved}))
	f.sim.SetStatus(early, "inTransitToPatient")
	f.sim.SetStatus(late, "inTransitToPatient")
	equal(t, "early kit", tasso.Address(f.sim.Order(early).ShippedTo), old)
	equal(t, "late kit, as ordered", tasso.Address(f.sim.Order(late).OrderedTo), old)
	equal(t, "late kit", tasso.Address(f.sim.Order(late).ShippedTo), moved)
}

func TestNormalizedIsWhatTassoReturns(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, sent := range []tasso.Patient{
		{FirstName: " Zoë ", LastName: "Test ", Email: " zoe@example.com", Phone: "(801) 555-0100", DateOfBirth: "1985-03-04", Sex: "female"},
		{FirstName: "Zoë", LastName: "Test", Phone: "+33 6 12 34 56 78", Sex: "unknown"},
	} {
		sent.SubjectID, sent.Address = "shopify-1-2", tasso.Address{Line1: " 1 Test Way", Line2: " ", City: "Provo", State: "UT", ZIP: "84601-1234"}
		var err error
		sent.ID, err = f.CreatePatient(t.Context(), sent)
		check(t, err)
		got, err := f.Patient(t.Context(), sent.ID)
		check(t, err)
		equal(t, "patient", got, sent.Normalized())
		equal(t, "normalized twice", got.Normalized(), got)
	}
}

func TestUpdateChangesOnlyTheFieldsGiven(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	want := testPatient()
	want.Phone, want.DateOfBirth, want.Sex = "18015550100", "1958-03-04", "female"
	id, err := f.CreatePatient(t.Context(), want)
	check(t, err)
	want.ID = id
	before, order := f.sim.Patient(id), f.sim.AddOrder(id, "heart")
	update := func(change tasso.Patient, outcome remote.Outcome) {
		t.Helper()
		equal(t, "outcome", remote.OutcomeOf(f.UpdatePatient(t.Context(), id, change)), outcome)
		got, err := f.Patient(t.Context(), id)
		check(t, err)
		equal(t, "patient", got, want)
	}

	update(tasso.Patient{ID: "other", SubjectID: "other", Phone: "555-0100", Sex: "unknown"}, remote.OK)
	equal(t, "calls with nothing to send", f.sim.Calls(tassosim.OpUpdatePatient), 0)
	update(tasso.Patient{FirstName: "Zed", DateOfBirth: "3/4/1985"}, remote.Refused)
	want.DateOfBirth = "1985-03-04"
	update(tasso.Patient{SubjectID: "other", DateOfBirth: "1985-03-04"}, remote.OK)
	want.FirstName, want.LastName, want.Sex = "Zed", "Sample", "male"
	update(tasso.Patient{FirstName: "Zed", LastName: "Sample", Sex: "male"}, remote.OK)
	want.Email = "zed@example.com"
	update(tasso.Patient{Email: want.Email, Phone: "801 555 0100"}, remote.OK)
	want.Phone = "" // the contact details are replaced whole
	update(tasso.Patient{Email: want.Email}, remote.OK)

	equal(t, "the earlier order's patient", f.sim.Order(order).OrderedFor, before)
	equal(t, "a later order's birth date", f.sim.Order(f.sim.AddOrder(id, "heart")).OrderedFor.DateOfBirth, "1985-03-04")
}

func TestPatientsArePaged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var want []tasso.Patient
	for range 101 {
		want = append(want, tasso.Patient{ID: f.sim.AddPatient(tassosim.Patient{SubjectID: "s"}), SubjectID: "s"})
	}
	got, err := collect(f.Patients(t.Context()))
	check(t, err)
	equal(t, "patients", got, want)
	equal(t, "pages", f.sim.Calls(tassosim.OpListPatients), 3)
}

func TestStateCode(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Utah": "UT", " ut ": "UT", "new  YORK": "NY", "N.Y.": "NY", "West Virginia": "WV", "Virginia": "VA",
		"Washington": "WA", "Washington, D.C.": "DC", "District of Columbia": "DC", "Puerto Rico": "PR",
		"U.S. Virgin Islands": "VI", "Armed Forces Pacific": "AP", "ae": "AE",
		"": "", "Ontario": "", "ON": "", "UT1": "",
	} {
		if got, ok := tasso.StateCode(text); got != want || ok != (want != "") {
			t.Errorf("StateCode(%q) = %q, %t", text, got, ok)
		}
	}
}

func TestUSCountry(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"US": true, "u.s.a.": true, "United States": true, "PR": true, "Guam": true,
		"": false, "CA": false, "Georgia": false, "DE": false, "AE": false, "British Virgin Islands": false,
	} {
		equal(t, text, tasso.USCountry(text), want)
	}
}
