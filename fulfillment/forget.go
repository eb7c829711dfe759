package fulfillment

import "onekit/schema"

// Erase removes what a kit knows of a person, and stops it if it has not been
// sent. The row stays, so that its order can never claim another.
func (k *Kit) Erase(tx *schema.Tx) {
	k.Overrides.Address, k.Private = nil, ""
	if k.State == Waiting || k.State == Held {
		k.move(tx, Skipped, Erased, "")
		k.record(tx, "kit.skipped", Erased.Text())
	} else {
		k.save(tx)
	}
	// A tracking number leads to an address.
	tx.Exec("UPDATE tasso_orders SET tracking_number = NULL WHERE id = ?", k.TassoOrderID)
}

// ErasePatient removes what was derived from a subscriber's address. The link
// to their patient stays, because it guards against a second kit.
func ErasePatient(tx *schema.Tx, customerID int64) {
	tx.Exec("UPDATE tasso_orders SET tracking_number = NULL WHERE patient_id IN (SELECT id FROM patients WHERE customer_id = ?)", customerID)
	tx.Exec("UPDATE patients SET address_hash = '' WHERE customer_id = ?", customerID)
}

// erasedPatient reports whether a patient was erased, and has not subscribed again.
func erasedPatient(tx *schema.Tx, patientID string) bool {
	erased, _ := schema.Value[bool](tx.Reader, `SELECT 1 FROM patients p JOIN erasures USING (customer_id)
		WHERE p.id = ? AND NOT EXISTS (SELECT 1 FROM subscribers s WHERE s.id = p.customer_id)`, patientID)
	return erased
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("UPDATE kits SET private = '', overrides = json_remove(overrides, '$.address') WHERE private <> '' OR overrides <> '{}'")
	tx.Exec("UPDATE tasso_orders SET tracking_number = NULL")
	ForgetAddresses(tx)
}
