package fulfillment

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/remote"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

// SetPatient says which Tasso patient a subscriber is.
func SetPatient(tx *schema.Tx, person subscriber.ID, id string) error {
	if owner, _ := tassosync.PersonOf(tx.Reader, id); owner != "" && owner != person {
		return refuse("Tasso patient %s is subscriber %s", id, owner)
	}
	tassosync.ChoosePatient(tx, person, id)
	queueWhere(tx, "person = ?2", person) // that patient's orders are candidates now
	return nil
}

// patientDetails returns the patient that a kit needs, as Tasso would hold them.
func (p *plan) patientDetails(k *Kit) tasso.Patient {
	record, parcel := p.record(k), p.address(k)
	address, _ := tassoAddress(parcel) // a kit whose address fails is held
	name := record.Name().Tidy()
	return tasso.Patient{
		SubjectID: tassosync.SubjectID(record.ID), FirstName: name.First, LastName: name.Last, Address: address,
		Email: record.Email, Phone: cmp.Or(record.Phone, parcel.Phone), DateOfBirth: record.DateOfBirth, Sex: record.Sex,
	}.Normalized()
}

// changeTo returns what to send so that Tasso holds want, and what it then holds. A blank never overwrites.
func changeTo(held, want tasso.Patient) (change, result tasso.Patient) {
	set := func(held, want string) (string, string) {
		if want == "" || want == held {
			return "", held
		}
		return want, want
	}
	change.FirstName, result.FirstName = set(held.FirstName, want.FirstName)
	change.LastName, result.LastName = set(held.LastName, want.LastName)
	change.DateOfBirth, result.DateOfBirth = set(held.DateOfBirth, want.DateOfBirth)
	change.Sex, result.Sex = set(held.Sex, want.Sex)
	result.Email, result.Phone, result.Address = cmp.Or(want.Email, held.Email), cmp.Or(want.Phone, held.Phone), want.Address
	// These two are one object at Tasso, which may be replaced whole.
	if result.Email != held.Email || result.Phone != held.Phone {
		change.Email, change.Phone = result.Email, result.Phone
	}
	if !strings.EqualFold(fmt.Sprint(held.Address), fmt.Sprint(want.Address)) {
		change.Address = want.Address
	}
	return change, result
}

// syncPatient returns the call that brings a ready kit's patient up to date. If they are, it returns the send.
func (s *Service) syncPatient(tx *schema.Tx, p *plan, k *Kit) call {
	if stored, record := p.people[k.Person].record, p.record(k); record.Name() != stored.Name() {
		subscriber.Save(tx, *record)
		journal.Record(tx, journal.Entry{Subject: record.ID.Subject(), Event: "subscriber.updated", Text: fmt.Sprint("took the name on order ", k.OrderID)})
	}
	patient, want := p.people[k.Person].patient, p.patientDetails(k)
	change, result := changeTo(patient.Details, want)
	switch {
	case patient.ID == "":
		return s.createPatient(tx, k, want)
	case patient.SyncedRun != s.run.id: // an old copy of the file does not know of later changes
		return s.readPatient(k, patient.ID)
	case change == tasso.Patient{}:
		return s.beginSend(tx, k, patient)
	}
	if accepted, _ := tassosync.AcceptedOrder(tx.Reader, patient.ID, k.Replaces); accepted != "" && change.Address != (tasso.Address{}) {
		// Tasso keeps the address on the patient, so a change could redirect that order.
		s.postpone(tx, k, BehindEarlierKit, fmt.Sprintf("the address changes once Tasso order %s has left `accepted`", accepted))
		return nil
	}
	tassosync.Distrust(tx, patient.ID) // if the reply is lost, Tasso could hold either
	return func(ctx context.Context) error {
		return s.afterPatientCall(ctx, k, s.Tasso.UpdatePatient(ctx, patient.ID, change), func(tx *schema.Tx, _ *Kit) {
			tassosync.SetDetails(tx, patient.ID, result, s.run.id)
			journal.Record(tx, journal.Entry{Subject: k.Subject(), Event: "tasso.patient", Text: "brought patient " + patient.ID + " up to date"})
		})
	}
}

// readPatient learns what Tasso holds. If it won't say, everything is sent.
func (s *Service) readPatient(k *Kit, patientID string) call {
	return func(ctx context.Context) error {
		found, err := s.Tasso.Patient(ctx, patientID)
		if tassosync.Denied(err) {
			err = nil
		}
		return s.afterPatientCall(ctx, k, err, func(tx *schema.Tx, _ *Kit) { tassosync.SetDetails(tx, patientID, found.Normalized(), s.run.id) })
	}
}

// shipTo is a patient as the label of their parcel.
func shipTo(p tasso.Patient) inbox.Address {
	return inbox.Address{
		FirstName: p.FirstName, LastName: p.LastName, Phone: p.Phone,
		Line1: p.Address.Line1, Line2: p.Address.Line2, City: p.Address.City, Province: p.Address.State, ZIP: p.Address.ZIP, Country: "US",
	}
}

// createPatient creates the subscriber's patient, after looking for one if Tasso may have it already.
func (s *Service) createPatient(tx *schema.Tx, k *Kit, details tasso.Patient) call {
	if mayExist, _ := tassosync.MayHavePatient(tx.Reader, k.Person); mayExist {
		return func(ctx context.Context) error {
			return s.afterPatientCall(ctx, k, s.sync.ListPatients(ctx), func(tx *schema.Tx, _ *Kit) { tassosync.EndCreating(tx, k.Person) })
		}
	}
	tassosync.BeginCreating(tx, k.Person)
	return func(ctx context.Context) error {
		id, err := s.Tasso.CreatePatient(ctx, details)
		if saysExists(err) {
			// The refusal stands only once a whole listing has failed to find the patient.
			if failure := s.sync.ListPatients(ctx); failure != nil {
				err = failure
			} else if found, failure := tassosync.PatientOf(s.DB.Read(ctx), k.Person); found.ID != "" || failure != nil {
				return failure
			}
		}
		return s.afterPatientCall(ctx, k, err, func(tx *schema.Tx, current *Kit) {
			details.ID = id
			tassosync.SavePatient(tx, details)
			tassosync.EndCreating(tx, k.Person)
			if owner, _ := tassosync.PersonOf(tx.Reader, id); owner == k.Person {
				tassosync.SetDetails(tx, id, details, s.run.id)
				journal.Record(tx, journal.Entry{Subject: k.Subject(), Event: "tasso.patient", Text: "created patient " + id})
			} else if current.State == Waiting {
				current.holdAsRefused(tx, fmt.Sprintf("Tasso answered with patient %s, who is subscriber %s", id, owner))
			}
		})
	}
}

// saysExists reports whether a refusal may mean that the subjectId is taken.
func saysExists(err error) bool {
	return remote.OutcomeOf(err) == remote.Refused &&
		(remote.StatusOf(err) == http.StatusConflict || strings.Contains(strings.ToLower(remote.Explain(err)), "subject"))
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
				tassosync.EndCreating(tx, k.Person) // nothing was created, so there is nothing to look for
			}
			s.recordFailure(tx, current, failure)
		}
		return err
	})
}
