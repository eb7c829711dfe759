package fulfillment

import (
	"onekit/fulfillment/tassosync"
	"onekit/internal/journal"
	"onekit/schema"
)

// Erase removes what a kit knows of a person, and stops it if it has not been
// sent. The row stays, so that its unit can never be claimed again.
func (k *Kit) Erase(tx *schema.Tx) {
	read := k.State
	k.Decisions.Address, k.Private = nil, ""
	if k.State == Waiting || k.State == Held {
		k.State, k.Reason, k.Since, k.DueAt = Skipped, Erased, tx.Now, 0
		journal.Record(tx, k.entry("kit.skipped", Erased.Text()))
	}
	k.save(tx, read)
	tx.Exec("UPDATE sends SET private = '', ship_to = NULL WHERE kit_id = ? AND outcome <> 'not_taken'", k.ID)
	tx.Exec("DELETE FROM details_links WHERE kit_id = ?", k.ID)
	tassosync.EraseTracking(tx, k.TassoOrderID)
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("UPDATE kits SET private = '', decisions = json_remove(decisions, '$.address') WHERE private <> '' OR decisions <> '{}'")
	tx.Exec("UPDATE sends SET private = '', ship_to = NULL")
	tx.Exec("DELETE FROM details_links")
	tassosync.Redact(tx)
}
