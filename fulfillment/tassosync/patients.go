package tassosync

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

// patientsListed is when the last complete listing of Tasso's patients began.
const patientsListed schema.Mark = "patients_listed"

const subjectPrefix = "shopify-"

// SubjectID lets a person's patient be found again from nothing.
func SubjectID(person subscriber.ID) string { return subjectPrefix + string(person) }

// personOf reverses SubjectID. Any other subjectId is nobody's, and is not kept: it could be personal.
func personOf(subjectID string) subscriber.ID {
	text, ours := strings.CutPrefix(subjectID, subjectPrefix)
	person, err := subscriber.ParseID(text, func(digits string) (int64, error) { return strconv.ParseInt(digits, 10, 64) })
	if !ours || err != nil || person.Account() <= 0 {
		return ""
	}
	return person
}

// Patient is the Tasso patient that a person's kits go to.
type Patient struct {
	ID string
	// Details are what Tasso last held, as far as we know. They are certain only during the run SyncedRun.
	Details   tasso.Patient
	SyncedRun int64
}

// PatientOf returns a person's patient, or the zero Patient.
func PatientOf(r schema.Reader, person subscriber.ID) (Patient, error) {
	found, err := schema.One(r, func(p *Patient) []any { return []any{&p.ID, schema.JSON(&p.Details), &p.SyncedRun} },
		"SELECT id, details, synced_run FROM patients WHERE person = ? ORDER BY chosen DESC, id LIMIT 1", person)
	return *cmp.Or(found, &Patient{}), err
}

// PersonOf returns whose a patient is, if that is known.
func PersonOf(r schema.Reader, patientID string) (subscriber.ID, error) {
	return schema.Value[subscriber.ID](r, "SELECT person FROM patients WHERE id = ?", patientID)
}

// SavePatient records a patient that Tasso has shown.
func SavePatient(tx *schema.Tx, p tasso.Patient) {
	tx.Exec(`INSERT INTO patients (id, person) VALUES (?1, ?2)
		ON CONFLICT (id) DO UPDATE SET person = coalesce(person, ?2), unreadable = 0`, p.ID, personOf(p.SubjectID))
}

// SetDetails records what Tasso holds for a patient, as of a run. Nothing is kept of someone who was erased meanwhile.
func SetDetails(tx *schema.Tx, patientID string, details tasso.Patient, run int64) {
	person, _ := PersonOf(tx.Reader, patientID)
	if erased, _ := subscriber.IsErased(tx.Reader, person); !erased {
		details.ID, details.SubjectID = "", ""
		tx.Exec("UPDATE patients SET details = ?, synced_run = ? WHERE id = ?", schema.JSON(&details), run, patientID)
	}
}

// Distrust has a patient read again before their next kit.
func Distrust(tx *schema.Tx, patientID string) {
	tx.Exec("UPDATE patients SET synced_run = 0 WHERE id = ?", patientID)
}

// ChoosePatient says which patient a subscriber is. Any other patient of theirs
// stays tied to them, since its orders guard against a second kit.
func ChoosePatient(tx *schema.Tx, person subscriber.ID, id string) {
	tx.Exec("UPDATE patients SET chosen = 0 WHERE person = ?", person)
	tx.Exec(`INSERT INTO patients (id, person, chosen) VALUES (?1, ?2, 1)
		ON CONFLICT (id) DO UPDATE SET person = ?2, chosen = 1, unreadable = 0`, id, person)
}

// MayHavePatient reports whether Tasso could have a patient for a subscriber that a listing has not shown.
// Tasso can't search by subjectId, so its patients are listed once for each file, and again after a create whose reply was lost.
func MayHavePatient(r schema.Reader, person subscriber.ID) (bool, error) {
	listedAt, errListed := patientsListed.At(r)
	triedAt, err := schema.Value[schema.Time](r, "SELECT at FROM patient_attempts WHERE person = ?", person)
	return listedAt == 0 || listedAt <= triedAt, cmp.Or(errListed, err)
}

// BeginCreating notes that a subscriber's patient is about to be created, and EndCreating that the result is known.
func BeginCreating(tx *schema.Tx, person subscriber.ID) {
	tx.Exec("REPLACE INTO patient_attempts VALUES (?, ?)", person, tx.Now)
}

// EndCreating ends what BeginCreating began.
func EndCreating(tx *schema.Tx, person subscriber.ID) {
	tx.Exec("DELETE FROM patient_attempts WHERE person = ?", person)
}

// ErasePatient removes what was derived from a subscriber's address. The link
// to their patient stays, because it guards against a second kit.
func ErasePatient(tx *schema.Tx, person subscriber.ID) {
	tx.Exec("UPDATE tasso_orders SET tracking_number = NULL WHERE patient_id IN (SELECT id FROM patients WHERE person = ?)", person)
	tx.Exec("UPDATE patients SET details = NULL, synced_run = 0 WHERE person = ?", person)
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
