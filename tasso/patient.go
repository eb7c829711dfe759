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

// CreatePatient adds a patient to the project. After an unknown outcome, look
// for the SubjectID in [Client.Patients] before trying again.
func (c *Client) CreatePatient(ctx context.Context, patient Patient) (id string, err error) {
	var got wirePatient
	err = c.call(ctx, remote.Request{
		Op: "create patient", Method: http.MethodPost, Path: "/patients", Fresh: true, Read: results(&got),
		Body: encode(wirePatient{
			ProjectID:   loose.Text(c.config.ProjectID),
			SubjectID:   loose.Text(patient.SubjectID),
			FirstName:   patient.FirstName,
			LastName:    patient.LastName,
			Address:     patient.Address.wire(),
			Contact:     wireContact{Email: patient.Email, Phone: loose.Text(normalizePhone(patient.Phone))},
			DateOfBirth: patient.DateOfBirth,
			Sex:         cmp.Or(patient.Sex, "unknown"),
			Gender:      "unspecified",
		}),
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

// SetAddress changes where the patient's kits go. It is safe to repeat.
func (c *Client) SetAddress(ctx context.Context, id string, address Address) error {
	return c.callByID(ctx, id, remote.Request{
		Op: "set address", Method: http.MethodPatch, Path: "/patients",
		Body: encode(wirePatient{Address: address.wire()}),
		Read: func(reply remote.Reply) error {
			// A 200 that is not JSON may be a proxy's page. Taken as success, it would send the kit to the old address.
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
	Address     wireAddress `json:"shippingAddress"`
	Contact     wireContact `json:"contactInformation,omitzero"`
	DateOfBirth string      `json:"dateOfBirth,omitzero"`
	Sex         string      `json:"assignedSex,omitzero"`
	Gender      string      `json:"gender,omitzero"`
}

type wireContact struct {
	Email string     `json:"email,omitzero"`
	Phone loose.Text `json:"phoneNumber,omitzero"`
}

func (w wirePatient) check() error    { return require(w.ID, "patient id") }
func (w wirePatient) project() string { return string(w.ProjectID) }

func (w wirePatient) patient() Patient {
	if w.Sex != "male" && w.Sex != "female" {
		w.Sex = ""
	}
	return Patient{
		ID: string(w.ID), SubjectID: string(w.SubjectID), FirstName: w.FirstName, LastName: w.LastName,
		Email: w.Contact.Email, Phone: string(w.Contact.Phone), DateOfBirth: w.DateOfBirth, Sex: w.Sex,
		Address: w.Address.address(),
	}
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
