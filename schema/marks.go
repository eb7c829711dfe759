package schema

// Mark names a timestamp, with a note, that is stored in the file.
type Mark string

// The marks that more than one package reads. Each other one is declared beside its only user.
const (
	// Paused is set while onekit must not change anything at a vendor.
	Paused Mark = "paused"
	// Copied is set in a backup until a service starts on it.
	Copied Mark = "copied"
	// Redacted is set in a copy without personal data, which must never be served.
	Redacted Mark = "redacted"

	// FirstStart is when a service first ran on the file.
	FirstStart Mark = "first_start"

	// When each periodic job last succeeded.
	LastPoll        Mark = "last_poll"
	LastChargeSweep Mark = "last_charge_sweep"
	LastOrderSweep  Mark = "last_order_sweep"
	LastDesyncSweep Mark = "last_desync_sweep"
	LastBackup      Mark = "last_backup"
)

// At returns the mark's time, or zero if it is not set.
func (m Mark) At(r Reader) (Time, error) {
	return Value[Time](r, "SELECT at FROM marks WHERE name = ?", m)
}

// Note returns what was written with the mark.
func (m Mark) Note(r Reader) (string, error) {
	return Value[string](r, "SELECT note FROM marks WHERE name = ?", m)
}

// Set writes the mark.
func (m Mark) Set(tx *Tx, at Time, note string) {
	tx.Exec("INSERT INTO marks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET at = excluded.at, note = excluded.note", m, at, note)
}

// Clear removes the mark, and reports whether it was set.
func (m Mark) Clear(tx *Tx) bool {
	return tx.Exec("DELETE FROM marks WHERE name = ?", m) > 0
}
