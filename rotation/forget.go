package rotation

import (
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Erase removes a subscriber's rotation, and unties their charges from them.
// The charges' rows stay, so that none can count again. It returns their ids.
func Erase(tx *schema.Tx, subscriberID int64, email string) (chargeIDs []int64) {
	tx.Exec("DELETE FROM rotations WHERE subscriber_id = ?", subscriberID)
	chargeIDs, _ = schema.Column[int64](tx.Reader, `UPDATE processed_charges SET customer_id = NULL, email_key = NULL
		WHERE customer_id = ? OR email_key = ? RETURNING charge_id`, subscriberID, subscriber.Key(email))
	return chargeIDs
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("UPDATE processed_charges SET email_key = NULL WHERE email_key IS NOT NULL")
}
