package journal

import "onekit/schema"

// Erase removes the free text about the subjects. What happened stays.
func Erase(tx *schema.Tx, subjects []Subject) {
	for _, subject := range subjects {
		tx.Exec("UPDATE history SET private = '' WHERE subject = ? AND private <> ''", subject)
		tx.Exec("UPDATE problems SET private = '' WHERE subject = ? AND private <> ''", subject)
	}
}

// Redact removes all free text, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("UPDATE history SET private = '' WHERE private <> ''")
	tx.Exec("UPDATE problems SET private = '' WHERE private <> ''")
}
