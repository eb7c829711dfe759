package tassosync

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"onekit/schema"
	"onekit/tasso"
)

// patientsListed is when the last complete listing of Tasso's patients began.
const patientsListed schema.Mark = "patients_listed"

const subjectPrefix = "shopify-"

// SubjectID lets a subscriber's patient be found again from nothing.
func SubjectID(customerID int64) string { return subjectPrefix + strconv.FormatInt(customerID, 10) }

// customerOf reverses SubjectID. Any other subjectId gives 0, and is not kept: it could be personal.
func customerOf(subjectID string) int64 {
	digits, ours := strings.CutPrefix(subjectID, subjectPrefix)
	id, err := strconv.ParseInt(digits, 10, 64)
	if !ours || err != nil {
		return 0
	}
	return id
}

// Patient is the Tasso patient that a subscriber's kits go to.
type Patient struct {
	ID string
	// AddressHash is that of the address that Tasso held during the run SyncedRun. It is empty when unsure.
	AddressHash string
	SyncedRun   int64
}

// PatientOf returns a subscriber's patient, or the zero Patient.
func PatientOf(r schema.Reader, customerID int64) (Patient, error) {
	found, err := schema.One(r, func(p *Patient) []any { return []any{&p.ID, &p.AddressHash, &p.SyncedRun} },
		"SELECT id, address_hash, synced_run FROM patients WHERE customer_id = ? ORDER BY chosen DESC, id LIMIT 1", customerID)
	return *cmp.Or(found, &Patient{}), err
}

// CustomerOf returns whose a patient is, or 0.
func CustomerOf(r schema.Reader, patientID string) (int64, error) {
	return schema.Value[int64](r, "SELECT coalesce(customer_id, 0) FROM patients WHERE id = ?", patientID)
}

// ChoosePatient says which patient a subscriber is. Any other patient of theirs
// stays tied to them, since its orders guard against a second kit.
func ChoosePatient(tx *schema.Tx, customerID int64, id string) {
	tx.Exec("UPDATE patients SET chosen = 0 WHERE customer_id = ?", customerID)
	tx.Exec(`INSERT INTO patients (id, customer_id, chosen) VALUES (?1, ?2, 1)
		ON CONFLICT (id) DO UPDATE SET customer_id = ?2, chosen = 1, unreadable = 0`, id, customerID)
}

// SavePatient records a patient that Tasso has shown.
func SavePatient(tx *schema.Tx, p tasso.Patient) {
	customerID := customerOf(p.SubjectID)
	tx.Exec(`INSERT INTO patients (id, customer_id) VALUES (?1, ?2)
		ON CONFLICT (id) DO UPDATE SET customer_id = coalesce(customer_id, ?2), unreadable = 0`, p.ID, schema.Null(&customerID))
}

// SetAddressHash records what Tasso holds for a patient, as of a run.
func SetAddressHash(tx *schema.Tx, patientID, hash string, run int64) {
	tx.Exec("UPDATE patients SET address_hash = ?, synced_run = ? WHERE id = ?", hash, run, patientID)
}

// MayHavePatient reports whether Tasso could have a patient for a subscriber that a listing has not shown.
// Tasso can't search by subjectId, so its patients are listed once for each file, and again after a create whose reply was lost.
func MayHavePatient(r schema.Reader, customerID int64) (bool, error) {
	listedAt, errListed := patientsListed.At(r)
	triedAt, err := schema.Value[schema.Time](r, "SELECT at FROM patient_attempts WHERE customer_id = ?", customerID)
	return listedAt == 0 || listedAt <= triedAt, cmp.Or(errListed, err)
}

// BeginCreating notes that a subscriber's patient is about to be created, and EndCreating that the result is known.
func BeginCreating(tx *schema.Tx, customerID int64) {
	tx.Exec("REPLACE INTO patient_attempts VALUES (?, ?)", customerID, tx.Now)
}

// EndCreating ends what BeginCreating began.
func EndCreating(tx *schema.Tx, customerID int64) {
	tx.Exec("DELETE FROM patient_attempts WHERE customer_id = ?", customerID)
}

// ErasePatient removes what was derived from a subscriber's address. The link
// to their patient stays, because it guards against a second kit.
func ErasePatient(tx *schema.Tx, customerID int64) {
	tx.Exec("UPDATE tasso_orders SET tracking_number = NULL WHERE patient_id IN (SELECT id FROM patients WHERE customer_id = ?)", customerID)
	tx.Exec("UPDATE patients SET address_hash = '' WHERE customer_id = ?", customerID)
}

// ListPatients records every patient of the project.
func (s *Syncer) ListPatients(ctx context.Context) error {
	began := s.DB.Now()
	for page, err := range s.Tasso.Patients(ctx) {
		if Denied(err) {
			break // a second patient for one person is better than no kit
		}
		if err == nil {
			err = s.DB.Write(ctx, func(tx *schema.Tx) error {
				for _, found := range page {
					SavePatient(tx, found)
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error { patientsListed.Set(tx, began, ""); return nil })
}

// identifyPatient finds out whose a new patient is: by id, and failing that by listing them all, once for each pass.
func (s *Syncer) identifyPatient(ctx context.Context, id string, listedInPass *bool) error {
	known, err := schema.Value[bool](s.DB.Read(ctx), "SELECT 1 FROM patients WHERE id = ?", id)
	if err != nil || known || id == "" {
		return err
	}
	listedAt, err := patientsListed.At(s.DB.Read(ctx))
	if err != nil {
		return err
	}
	// A new file meets many patients at once, and a listing names fifty for each call.
	if listedAt != 0 {
		found, err := s.Tasso.Patient(ctx, id)
		if err == nil {
			found.ID = id
			return s.DB.Write(ctx, func(tx *schema.Tx) error { SavePatient(tx, found); return nil })
		}
		if !Denied(err) {
			return err
		}
	}
	if *listedInPass {
		return s.DB.Write(ctx, func(tx *schema.Tx) error {
			tx.Exec("INSERT INTO patients (id, unreadable) VALUES (?, 1) ON CONFLICT (id) DO NOTHING", id)
			return nil
		})
	}
	if err := s.ListPatients(ctx); err != nil {
		return err
	}
	*listedInPass = true
	return s.identifyPatient(ctx, id, listedInPass)
}
