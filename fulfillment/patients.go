package fulfillment

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"onekit/internal/remote"
	"onekit/schema"
	"onekit/tasso"
)

// patientsListed is when the last complete listing of Tasso's patients began.
const patientsListed schema.Mark = "patients_listed"

const subjectPrefix = "shopify-"

// subjectID lets a subscriber's patient be found again from nothing.
func subjectID(customerID int64) string { return subjectPrefix + strconv.FormatInt(customerID, 10) }

// customerOf reverses subjectID. Any other subjectId gives 0, and is not kept: it could be personal.
func customerOf(subjectID string) int64 {
	digits, ours := strings.CutPrefix(subjectID, subjectPrefix)
	id, err := strconv.ParseInt(digits, 10, 64)
	if !ours || err != nil {
		return 0
	}
	return id
}

type patient struct {
	id          string
	addressHash string
}

func patientOf(r schema.Reader, customerID int64) (*patient, error) {
	return schema.One(r, func(p *patient) []any { return []any{&p.id, &p.addressHash} },
		"SELECT id, address_hash FROM patients WHERE customer_id = ? ORDER BY chosen DESC, id LIMIT 1", customerID)
}

// PatientID returns the Tasso patient that a subscriber's kits go to, or "".
func PatientID(r schema.Reader, customerID int64) (string, error) {
	found, err := patientOf(r, customerID)
	if found == nil {
		return "", err
	}
	return found.id, nil
}

// SetPatient says which Tasso patient a subscriber is. Any other patient of theirs
// stays tied to them, since its orders guard against a second kit.
func SetPatient(tx *schema.Tx, customerID int64, id string) error {
	if owner := customerOfPatient(tx, id); owner != 0 && owner != customerID {
		return refuse("Tasso patient %s is subscriber %d", id, owner)
	}
	tx.Exec("UPDATE patients SET chosen = 0 WHERE customer_id = ?", customerID)
	tx.Exec(`INSERT INTO patients (id, customer_id, chosen) VALUES (?1, ?2, 1)
		ON CONFLICT (id) DO UPDATE SET customer_id = ?2, chosen = 1, unreadable = 0`, id, customerID)
	return nil
}

// ForgetAddresses makes each subscriber's next kit send its address again. A
// restored file can't know which ones were changed after it was copied.
func ForgetAddresses(tx *schema.Tx) {
	tx.Exec("UPDATE patients SET address_hash = '' WHERE address_hash <> ''")
}

func rememberPatient(tx *schema.Tx, p tasso.Patient) {
	customerID := customerOf(p.SubjectID)
	tx.Exec(`INSERT INTO patients (id, customer_id) VALUES (?1, ?2)
		ON CONFLICT (id) DO UPDATE SET customer_id = coalesce(customer_id, ?2), unreadable = 0`, p.ID, schema.Null(&customerID))
}

func setAddressHash(tx *schema.Tx, patientID, hash string) {
	tx.Exec("UPDATE patients SET address_hash = ? WHERE id = ?", hash, patientID)
}

func hashAddress(a tasso.Address) string {
	sum := sha256.Sum256([]byte(strings.ToLower(strings.Join([]string{a.Line1, a.Line2, a.City, a.State, a.ZIP}, "\n"))))
	return hex.EncodeToString(sum[:12])
}

// needPatient finds or creates the subscriber's patient. Tasso can't search by
// subjectId, so its patients are listed once for each file, and again only
// when a create may have succeeded unheard.
func (s *Service) needPatient(tx *schema.Tx, k *Kit, details tasso.Patient) call {
	if listed, _ := patientsListed.At(tx.Reader); listed == 0 || listed < k.PatientTriedAt {
		return func(ctx context.Context) error {
			return s.afterPatientCall(ctx, k, s.listPatients(ctx), func(_ *schema.Tx, k *Kit) { k.PatientTriedAt = 0 })
		}
	}
	// Just after now, so that a listing which began at this same instant doesn't count as later.
	k.PatientTriedAt = tx.Now + 1
	k.save(tx)
	return func(ctx context.Context) error {
		id, err := s.Tasso.CreatePatient(ctx, details)
		if saysExists(err) {
			// The refusal stands only once a whole listing has failed to find the patient.
			if failure := s.listPatients(ctx); failure != nil {
				err = failure
			} else if found, failure := patientOf(s.DB.Read(ctx), k.CustomerID); found != nil || failure != nil {
				return failure
			}
		}
		return s.afterPatientCall(ctx, k, err, func(tx *schema.Tx, k *Kit) {
			details.ID = id
			rememberPatient(tx, details)
			k.PatientTriedAt = 0
			if owner := customerOfPatient(tx, id); owner != customerOf(details.SubjectID) {
				if k.State == Waiting {
					k.hold(tx, TassoRefused, fmt.Sprintf("Tasso answered with patient %s, who is subscriber %d", id, owner))
				}
				return
			}
			setAddressHash(tx, id, hashAddress(details.Address))
			k.record(tx, "tasso.patient", "created patient "+id)
		})
	}
}

// saysExists reports whether a refusal may mean that the subjectId is taken.
func saysExists(err error) bool {
	return remote.OutcomeOf(err) == remote.Refused &&
		(remote.StatusOf(err) == http.StatusConflict || strings.Contains(strings.ToLower(remote.Explain(err)), "subject"))
}

// needAddress changes the patient's address, unless that could redirect an order that Tasso has only accepted.
func (s *Service) needAddress(tx *schema.Tx, k *Kit, held *patient, address tasso.Address) call {
	patientID := held.id
	// An order that a person has linked has no status until it is fetched.
	if accepted, _ := schema.Value[string](tx.Reader, `SELECT id FROM tasso_orders WHERE patient_id = ? AND id <> ?
		AND (status = 'ACCEPTED' OR status = '' AND kit_id IS NOT NULL) LIMIT 1`, patientID, k.Replaces); accepted != "" {
		if held.addressHash == "" {
			return s.readAddress(k, patientID) // there may be nothing to change
		}
		s.postpone(tx, k, BehindEarlierKit, fmt.Sprintf("the address changes once Tasso order %s has left `accepted`", accepted))
		return nil
	}
	// A send that was proven absent may yet turn up. Its resend goes first, and then holds the address as any order does.
	if resend, _ := schema.Value[int64](tx.Reader, `SELECT order_id FROM kits INDEXED BY kits_customer
		WHERE customer_id = ? AND state = 'waiting' AND doubts > 0 AND (? = 0 OR doubted_at < ?) LIMIT 1`, k.CustomerID, k.Doubts, k.DoubtedAt); resend != 0 {
		s.postpone(tx, k, BehindEarlierKit, fmt.Sprintf("the address changes once order %d has been sent again", resend))
		return nil
	}
	// Forgotten first: if the reply is lost, Tasso could hold either address.
	setAddressHash(tx, patientID, "")
	return func(ctx context.Context) error {
		return s.afterPatientCall(ctx, k, s.Tasso.SetAddress(ctx, patientID, address), func(tx *schema.Tx, k *Kit) {
			setAddressHash(tx, patientID, hashAddress(address))
			k.record(tx, "tasso.patient", "updated the address of patient "+patientID)
		})
	}
}

// readAddress learns which address Tasso holds. If it won't say, the hash is that of no address, and matches none.
func (s *Service) readAddress(k *Kit, patientID string) call {
	return func(ctx context.Context) error {
		found, err := s.Tasso.Patient(ctx, patientID)
		if denied(err) {
			err = nil
		}
		return s.afterPatientCall(ctx, k, err, func(tx *schema.Tx, _ *Kit) { setAddressHash(tx, patientID, hashAddress(found.Address.Normalized())) })
	}
}

// denied reports whether Tasso won't give what a read asked for. A 403 has outlasted a fresh token.
func denied(err error) bool {
	return remote.OutcomeOf(err) == remote.Refused || remote.StatusOf(err) == http.StatusForbidden
}

// afterPatientCall records how a call about a patient ended. The kit is read
// again, since it may have been cancelled meanwhile.
func (s *Service) afterPatientCall(ctx context.Context, k *Kit, failure error, succeeded func(*schema.Tx, *Kit)) error {
	if failure != nil && (ctx.Err() != nil || remote.VendorOf(failure) == "") {
		return failure
	}
	s.heard(k, failure)
	return s.DB.Write(context.WithoutCancel(ctx), func(tx *schema.Tx) error {
		k, err := GetKit(tx.Reader, k.Ref())
		switch {
		case err != nil:
		case failure == nil:
			succeeded(tx, k)
			k.save(tx)
		case k.State == Waiting:
			if remote.OutcomeOf(failure) == remote.Refused {
				k.PatientTriedAt = 0 // nothing was created, so there is nothing to look for
			}
			s.setBack(tx, k, failure)
		}
		return err
	})
}

// listPatients remembers every patient of the project.
func (s *Service) listPatients(ctx context.Context) error {
	began := s.DB.Now()
	for page, err := range s.Tasso.Patients(ctx) {
		if denied(err) {
			break // a second patient for one person is better than no kit
		}
		if err == nil {
			err = s.DB.Write(ctx, func(tx *schema.Tx) error {
				for _, found := range page {
					rememberPatient(tx, found)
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
