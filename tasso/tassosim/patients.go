package tassosim

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// Address is where a kit goes.
type Address struct{ Line1, Line2, City, State, ZIP string }

// Patient is an entry in the ledger.
type Patient struct {
	ID, SubjectID, FirstName, LastName, Email, Phone, DateOfBirth, Sex string
	Address                                                            Address
}

// Patients returns every patient, oldest first.
func (s *Sim) Patients() []Patient {
	s.mu.Lock()
	defer s.mu.Unlock()
	patients := make([]Patient, len(s.patients))
	for i, patient := range s.patients {
		patients[i] = *patient
	}
	return patients
}

// Patient returns one patient.
func (s *Sim) Patient(id string) Patient {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *mustFind(s.patientByID, id)
}

// AddPatient enters a patient unchecked, as another system would have, and returns the new id.
func (s *Sim) AddPatient(patient Patient) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addPatient(patient).ID
}

func (s *Sim) addPatient(patient Patient) *Patient {
	patient.ID = fmt.Sprintf("patient-%06d", len(s.patients)+1)
	s.patients = append(s.patients, &patient)
	s.patientByID[patient.ID] = &patient
	s.subjects[patient.SubjectID] = true
	return &patient
}

func (s *Sim) createPatient(r *http.Request) reply {
	var body wirePatient
	if err := decode(r, &body); err != nil {
		return invalid(err.Error())
	}
	if why := cmp.Or(s.validatePatient(body), s.validateAddress(body.Address)); why != "" {
		return invalid(why)
	}
	if s.uniqueSubjects && s.subjects[body.SubjectID] {
		return reply{status: http.StatusConflict, Message: "subjectId is in use"}
	}
	return created(s.addPatient(Patient{
		SubjectID: body.SubjectID, FirstName: body.FirstName, LastName: body.LastName,
		Email: body.Contact.Email, Phone: body.Contact.Phone, DateOfBirth: body.Born, Sex: body.Sex,
		Address: body.Address.address(),
	}).wire())
}

func (s *Sim) getPatient(r *http.Request) reply {
	patient := s.patientByID[r.PathValue("id")]
	if patient == nil {
		return notFound()
	}
	return ok(patient.wire())
}

// patchPatient replaces a nested object whole, which is the harsher reading of a partial update.
func (s *Sim) patchPatient(r *http.Request) reply {
	patient := s.patientByID[r.PathValue("id")]
	if patient == nil {
		return notFound()
	}
	var body struct {
		FirstName *string      `json:"firstName"`
		LastName  *string      `json:"lastName"`
		Born      *string      `json:"dateOfBirth"`
		Sex       *string      `json:"assignedSex"`
		Contact   *wireContact `json:"contactInformation"`
		Address   *wireAddress `json:"shippingAddress"`
	}
	if err := decode(r, &body); err != nil {
		return invalid(err.Error())
	}
	changed := *patient
	changed.FirstName, changed.LastName = *cmp.Or(body.FirstName, &patient.FirstName), *cmp.Or(body.LastName, &patient.LastName)
	changed.DateOfBirth, changed.Sex = *cmp.Or(body.Born, &patient.DateOfBirth), *cmp.Or(body.Sex, &patient.Sex)
	if body.Contact != nil {
		changed.Email, changed.Phone = body.Contact.Email, body.Contact.Phone
	}
	why := changed.wire().validateFormats()
	if body.Address != nil {
		changed.Address, why = body.Address.address(), cmp.Or(why, s.validateAddress(*body.Address))
	}
	if why != "" {
		return invalid(why)
	}
	*patient = changed
	return ok(patient.wire())
}

func (s *Sim) listPatients(r *http.Request) reply {
	return page(r, 0, len(s.patients), func(i int) (wirePatient, bool) { return s.patients[i].wire(), true })
}

var (
	subjectPattern = regexp.MustCompile(`^[A-Za-z0-9-]+$`)
	phonePattern   = regexp.MustCompile(`^\d{11}$`)
	statePattern   = regexp.MustCompile(`^[A-Z]{2}$`)
	zipPattern     = regexp.MustCompile(`^\d{5}$`)
)

func (s *Sim) validatePatient(p wirePatient) string {
	switch {
	case p.ProjectID != ProjectID:
		return "projectId is not known"
	case !subjectPattern.MatchString(p.SubjectID):
		return "subjectId must be letters, digits and hyphens"
	case p.FirstName == "" || p.LastName == "":
		return "firstName and lastName are required"
	}
	for _, field := range s.required {
		if p.optionalFields()[field] == "" {
			return field + " is required"
		}
	}
	return p.validateFormats()
}

func (p wirePatient) validateFormats() string {
	_, dateErr := time.Parse(time.DateOnly, p.Born)
	switch {
	case p.Contact.Phone != "" && !phonePattern.MatchString(p.Contact.Phone):
		return "phoneNumber must be 11 digits"
	case p.Born != "" && dateErr != nil:
		return "dateOfBirth must be YYYY-MM-DD"
	case !slices.Contains([]string{"", "male", "female", "unknown"}, p.Sex):
		return "assignedSex must be male, female or unknown"
	}
	return ""
}

func (s *Sim) validateAddress(a wireAddress) string {
	switch {
	case a.Line1 == "" || a.City == "":
		return "address1 and city are required"
	case a.Line2 != nil && *a.Line2 == "":
		return "address2 must not be empty"
	case !statePattern.MatchString(a.State):
		return "district1 must be a two-letter code"
	case !zipPattern.MatchString(a.ZIP):
		return "postalCode must be 5 digits"
	case a.Country != "US":
		return "country must be US"
	case slices.Contains(s.unverifiable, a.Line1):
		return "could not verify the address " + a.Line1
	}
	return ""
}

type wirePatient struct {
	ID        string      `json:"id"`
	ProjectID string      `json:"projectId"`
	SubjectID string      `json:"subjectId"`
	FirstName string      `json:"firstName"`
	LastName  string      `json:"lastName"`
	Address   wireAddress `json:"shippingAddress"`
	Contact   wireContact `json:"contactInformation"`
	Born      string      `json:"dateOfBirth,omitzero"`
	Sex       string      `json:"assignedSex,omitzero"`
	Gender    string      `json:"gender,omitzero"`
}

type wireContact struct {
	Email string `json:"email,omitzero"`
	Phone string `json:"phoneNumber,omitzero"`
}

type wireAddress struct {
	Line1   string  `json:"address1"`
	Line2   *string `json:"address2,omitzero"`
	City    string  `json:"city"`
	State   string  `json:"district1"`
	ZIP     string  `json:"postalCode"`
	Country string  `json:"country"`
}

// optionalFields returns the values that a project can require, by name.
func (p wirePatient) optionalFields() map[string]string {
	return map[string]string{"dateOfBirth": p.Born, "assignedSex": p.Sex, "email": p.Contact.Email, "phoneNumber": p.Contact.Phone}
}

func (a wireAddress) address() Address {
	address := Address{Line1: a.Line1, City: a.City, State: a.State, ZIP: a.ZIP}
	if a.Line2 != nil {
		address.Line2 = *a.Line2
	}
	return address
}

func (p Patient) wire() wirePatient {
	address := wireAddress{Line1: p.Address.Line1, City: p.Address.City, State: p.Address.State, ZIP: p.Address.ZIP, Country: "US"}
	if p.Address.Line2 != "" {
		address.Line2 = &p.Address.Line2
	}
	return wirePatient{
		ID: p.ID, ProjectID: ProjectID, SubjectID: p.SubjectID, FirstName: p.FirstName, LastName: p.LastName,
		Address: address, Contact: wireContact{Email: p.Email, Phone: p.Phone}, Born: p.DateOfBirth, Sex: p.Sex,
	}
}
