package fulfillment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"onekit/fulfillment/tassosync"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/tasso"
)

// SetPatient says which Tasso patient a subscriber is.
func SetPatient(tx *schema.Tx, customerID int64, id string) error {
	if owner, _ := tassosync.CustomerOf(tx.Reader, id); owner != 0 && owner != customerID {
		return refuse("Tasso patient %s is subscriber %d", id, owner)
	}
	tassosync.ChoosePatient(tx, customerID, id)
	queueWhere(tx, "customer_id = ?2", customerID) // that patient's orders are candidates now
	return nil
}

// patientDetails returns the patient that a ready kit needs.
func (p *plan) patientDetails(k *Kit) tasso.Patient {
	person, recipient, buyer := p.people[k.CustomerID].record, p.address(k), p.order.Contact
	address, _ := tassoAddress(recipient) // a kit whose address fails is held
	patient := tasso.Patient{
		SubjectID: tassosync.SubjectID(person.ID), Address: address,
		FirstName: cmp.Or(buyer.FirstName, recipient.FirstName, person.FirstName), LastName: cmp.Or(buyer.LastName, recipient.LastName, person.LastName),
		Email: person.Email, Phone: cmp.Or(person.Phone, recipient.Phone), DateOfBirth: person.DateOfBirth, Sex: person.Sex,
	}
	if k.Decisions.Assigned { // it is not the buyer's
		patient.FirstName, patient.LastName = cmp.Or(person.FirstName, recipient.FirstName), cmp.Or(person.LastName, recipient.LastName)
	}
	return patient
}

func hashAddress(a tasso.Address) string {
	sum := sha256.Sum256([]byte(strings.ToLower(strings.Join([]string{a.Line1, a.Line2, a.City, a.State, a.ZIP}, "\n"))))
	return hex.EncodeToString(sum[:12])
}

// createPatient creates the subscriber's patient, after looking for one if Tasso may have it already.
func (s *Service) createPatient(tx *schema.Tx, k *Kit, details tasso.Patient) call {
	if mayExist, _ := tassosync.MayHavePatient(tx.Reader, k.CustomerID); mayExist {
		return func(ctx context.Context) error {
			return s.afterPatientCall(ctx, k, s.sync.ListPatients(ctx), func(tx *schema.Tx, _ *Kit) { tassosync.EndCreating(tx, k.CustomerID) })
		}
	}
	tassosync.BeginCreating(tx, k.CustomerID)
	return func(ctx context.Context) error {
		id, err := s.Tasso.CreatePatient(ctx, details)
		if saysExists(err) {
			// The refusal stands only once a whole listing has failed to find the patient.
			if failure := s.sync.ListPatients(ctx); failure != nil {
				err = failure
			} else if found, failure := tassosync.PatientOf(s.DB.Read(ctx), k.CustomerID); found.ID != "" || failure != nil {
				return failure
			}
		}
		return s.afterPatientCall(ctx, k, err, func(tx *schema.Tx, current *Kit) {
			details.ID = id
			tassosync.SavePatient(tx, details)
			tassosync.EndCreating(tx, k.CustomerID)
			if owner, _ := tassosync.CustomerOf(tx.Reader, id); owner == k.CustomerID {
				tassosync.SetAddressHash(tx, id, hashAddress(details.Address), s.run.id)
				journal.Record(tx, journal.Entry{Subject: k.Subject(), Event: "tasso.patient", Text: "created patient " + id})
			} else if current.State == Waiting {
				current.holdAsRefused(tx, fmt.Sprintf("Tasso answered with patient %s, who is subscriber %d", id, owner))
			}
		})
	}
}

// saysExists reports whether a refusal may mean that the subjectId is taken.
func saysExists(err error) bool {
	return remote.OutcomeOf(err) == remote.Refused &&
		(remote.StatusOf(err) == http.StatusConflict || strings.Contains(strings.ToLower(remote.Explain(err)), "subject"))
}

// updateAddress changes the patient's address, unless that could redirect an order that Tasso has only accepted.
func (s *Service) updateAddress(tx *schema.Tx, k *Kit, patient tassosync.Patient, address tasso.Address) call {
	if accepted, _ := tassosync.AcceptedOrder(tx.Reader, patient.ID, k.Replaces); accepted != "" {
		if patient.AddressHash == "" {
			return s.readAddress(k, patient.ID) // there may be nothing to change
		}
		s.postpone(tx, k, BehindEarlierKit, fmt.Sprintf("the address changes once Tasso order %s has left `accepted`", accepted))
		return nil
	}
	// Cleared first: if the reply is lost, Tasso could hold either address.
	tassosync.SetAddressHash(tx, patient.ID, "", 0)
	return func(ctx context.Context) error {
		return s.afterPatientCall(ctx, k, s.Tasso.UpdatePatient(ctx, patient.ID, tasso.Patient{Address: address}), func(tx *schema.Tx, _ *Kit) {
			tassosync.SetAddressHash(tx, patient.ID, hashAddress(address), s.run.id)
			journal.Record(tx, journal.Entry{Subject: k.Subject(), Event: "tasso.patient", Text: "updated the address of patient " + patient.ID})
		})
	}
}

// readAddress learns which address Tasso holds. If it won't say, the hash is that of no address, and matches none.
func (s *Service) readAddress(k *Kit, patientID string) call {
	return func(ctx context.Context) error {
		found, err := s.Tasso.Patient(ctx, patientID)
		if tassosync.Denied(err) {
			err = nil
		}
		return s.afterPatientCall(ctx, k, err, func(tx *schema.Tx, _ *Kit) {
			tassosync.SetAddressHash(tx, patientID, hashAddress(found.Address.Normalized()), s.run.id)
		})
	}
}

// afterPatientCall records how a call that prepares a send ended. The kit is read again, since it may have changed meanwhile.
func (s *Service) afterPatientCall(ctx context.Context, k *Kit, failure error, succeeded func(*schema.Tx, *Kit)) error {
	if failure != nil && (ctx.Err() != nil || remote.VendorOf(failure) == "") {
		return failure
	}
	s.backOffAfter(k, failure)
	return s.DB.Write(context.WithoutCancel(ctx), func(tx *schema.Tx) error {
		current, err := GetKit(tx.Reader, k.Ref())
		switch {
		case err != nil:
		case failure == nil:
			succeeded(tx, current)
		case current.State == Waiting && current.DueAt != 0:
			if remote.OutcomeOf(failure) == remote.Refused {
				tassosync.EndCreating(tx, k.CustomerID) // nothing was created, so there is nothing to look for
			}
			s.recordFailure(tx, current, failure)
		}
		return err
	})
}
