package tasso

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"strings"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// Patient is the person that a kit is for. Kits go to the patient's address.
type Patient struct {
	ID          string
	SubjectID   string // ours: letters, digits and hyphens
	FirstName   string
	LastName    string
	Email       string
	Phone       string // left out unless it is a North American number
	DateOfBirth string // YYYY-MM-DD, or empty
	Sex         string // "male", "female" or empty
	Address     Address
}

// Normalized returns the patient as Tasso returns one that we sent, so that the two compare with ==.
func (p Patient) Normalized() Patient {
	for _, text := range []*string{&p.SubjectID, &p.FirstName, &p.LastName, &p.Email, &p.DateOfBirth} {
		*text = strings.TrimSpace(*text)
	}
	p.Phone, p.Sex, p.Address = normalizePhone(p.Phone), normalizeSex(p.Sex), p.Address.Normalized()
	return p
}

// CreatePatient adds a patient to the project. After an unknown outcome, look
// for the SubjectID in [Client.Patients] before trying again.
func (c *Client) CreatePatient(ctx context.Context, patient Patient) (id string, err error) {
	patient = patient.Normalized()
	body := patient.details()
	body.ProjectID, body.SubjectID = loose.Text(c.config.ProjectID), loose.Text(patient.SubjectID)
	body.Sex, body.Gender = cmp.Or(body.Sex, "unknown"), "unspecified"
	var got wirePatient
	err = c.call(ctx, remote.Request{
		Op: "create patient", Method: http.MethodPost, Path: "/patients", Fresh: true, Read: results(&got), Body: encode(body),
	})
	return string(got.ID), err
}

// Patient fetches one patient.
func (c *Client) Patient(ctx context.Context, id string) (Patient, error) {
	var got wirePatient
	err := c.callByID(ctx, id, remote.Request{Op: "get patient", Method: http.MethodGet, Path: "/patients", Read: results(&got)})
	if err != nil {
		return Patient{}, err
	}
	return got.patient(), nil
}

// UpdatePatient sets the fields that change does not leave empty, apart from
// the ids, and makes no call if there are none. It is safe to repeat. Tasso may
// replace the contact details whole, so give Email and Phone together.
func (c *Client) UpdatePatient(ctx context.Context, id string, change Patient) error {
	body := change.Normalized().details()
	if body == (wirePatient{}) {
		return nil
	}
	return c.callByID(ctx, id, remote.Request{
		Op: "update patient", Method: http.MethodPatch, Path: "/patients", Body: encode(body),
		Read: func(reply remote.Reply) error {
			// A 200 that is not JSON may be a proxy's page. Taken as success, it would send the kit with the old details.
			if reply.OK() && reply.Status != http.StatusNoContent {
				return loose.Decode(reply.Body, &struct{}{})
			}
			return nil
		},
	})
}

// Patients lists all of the project's patients, a page at a time. Tasso has no narrower filter.
func (c *Client) Patients(ctx context.Context) iter.Seq2[[]Patient, error] {
	return list(ctx, c, "list patients", "/patients", nil, wirePatient.patient)
}

type wirePatient struct {
	ID          loose.Text  `json:"id,omitzero"`
	ProjectID   loose.Text  `json:"projectId,omitzero"`
	SubjectID   loose.Text  `json:"subjectId,omitzero"`
	FirstName   string      `json:"firstName,omitzero"`
	LastName    string      `json:"lastName,omitzero"`
	Address     wireAddress `json:"shippingAddress,omitzero"`
	Contact     wireContact `json:"contactInformation,omitzero"`
	DateOfBirth string      `json:"dateOfBirth,omitzero"`
	Sex         string      `json:"assignedSex,omitzero"`
	Gender      string      `json:"gender,omitzero"`
}

type wireContact struct {
	Email string     `json:"email,omitzero"`
	Phone loose.Text `json:"phoneNumber,omitzero"`
}

// details returns the fields that can change. Those that are empty are not sent.
func (p Patient) details() wirePatient {
	wire := wirePatient{
		FirstName: p.FirstName, LastName: p.LastName, DateOfBirth: p.DateOfBirth, Sex: p.Sex,
		Contact: wireContact{Email: p.Email, Phone: loose.Text(p.Phone)},
	}
	if p.Address != (Address{}) {
		wire.Address = p.Address.wire()
	}
	return wire
}

func (w wirePatient) check() error    { return require(w.ID, "patient id") }
func (w wirePatient) project() string { return string(w.ProjectID) }

func (w wirePatient) patient() Patient {
	return Patient{
		ID: string(w.ID), SubjectID: string(w.SubjectID), FirstName: w.FirstName, LastName: w.LastName,
		Email: w.Contact.Email, Phone: string(w.Contact.Phone), DateOfBirth: w.DateOfBirth, Sex: normalizeSex(w.Sex),
		Address: w.Address.address(),
	}
}

func normalizeSex(sex string) string {
	if sex != "male" && sex != "female" {
		return ""
	}
	return sex
}

// normalizePhone formats a North American number as the 11 digits that Tasso wants. Any other
// comes back empty, since a phone number is no reason to hold a kit.
func normalizePhone(phone string) string {
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, phone)
	if len(digits) == 10 && !strings.Contains(phone, "+") {
		digits = "1" + digits
	}
	// No area code starts with 0 or 1.
	if len(digits) != 11 || digits[0] != '1' || digits[1] < '2' {
		return ""
	}
	return digits
}
