package fulfillment

import (
	"slices"
	"strings"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// Erase removes what a kit knows of a person, and stops it if it has not been
// sent. The row stays, so that its unit can never be claimed again.
func (k *Kit) Erase(tx *schema.Tx) {
	read := k.State
	k.Decisions.Address, k.Decisions.ParcelName, k.Private = nil, nil, ""
	if k.State == Waiting || k.State == Held {
		k.State, k.Reason, k.Since, k.DueAt = Skipped, Erased, tx.Now, 0
		journal.Record(tx, k.entry("kit.skipped", Erased.Text()))
	}
	k.save(tx, read)
	tx.Exec("UPDATE sends SET private = '', ship_to = NULL WHERE kit_id = ? AND outcome <> 'not_taken'", k.ID)
	tx.Exec("DELETE FROM details_links WHERE kit_id = ?", k.ID)
	tassosync.EraseTracking(tx, k.TassoOrderID)
}

// EraseOthers removes from a kit that stays what may name someone who was erased. clean returns an address without them.
func (k *Kit) EraseOthers(tx *schema.Tx, clean func(inbox.Address) inbox.Address) {
	if k.Private, k.Decisions.ParcelName = "", nil; k.Decisions.Address != nil {
		k.Decisions.Address = new(clean(*k.Decisions.Address))
	}
	k.save(tx, k.State)
}

// LastSettings returns those of the service's last start.
func LastSettings(tx *schema.Tx) Settings {
	last, _ := new(Reconciler).lastRun(tx.Reader)
	return last.Settings
}

// HoldTagsIn returns the hold tags among an order's. The others are free text that no rule reads.
func (s Settings) HoldTagsIn(tags []string) []string {
	return slices.DeleteFunc(slices.Clone(s.HoldTags), func(tag string) bool {
		return !slices.ContainsFunc(tags, func(has string) bool { return strings.EqualFold(has, tag) })
	})
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("UPDATE kits SET private = '', decisions = json_remove(decisions, '$.address', '$.parcel_name') WHERE private <> '' OR decisions <> '{}'")
	tx.Exec("UPDATE sends SET private = '', ship_to = NULL")
	tx.Exec("DELETE FROM details_links")
	tassosync.Redact(tx)
}
