package rotation

import (
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Erase removes a subscriber's rotation, and unties their charges from them.
// The charges' rows stay, so that none can count again.
func Erase(tx *schema.Tx, subscriberID subscriber.ID) {
	journal.Close(tx, subscriberID.Subject(), journal.VariantDesync, journal.UnknownVariant, journal.NotRotated)
	tx.Exec("DELETE FROM rotations WHERE subscriber_id = ?", subscriberID)
	tx.Exec("UPDATE processed_charges SET person = NULL, email_key = NULL WHERE person = ?", subscriberID)
}

// EraseCharge unties one charge from an email.
func EraseCharge(tx *schema.Tx, chargeID int64) {
	tx.Exec("UPDATE processed_charges SET email_key = NULL WHERE charge_id = ?", chargeID)
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("UPDATE processed_charges SET email_key = NULL WHERE email_key IS NOT NULL")
	tx.Exec("UPDATE rotations SET swap_error = 'redacted' WHERE swap_error <> ''")
}
