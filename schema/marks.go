package schema

import "cmp"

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

type markRow struct {
	at   Time
	note string
}

// read asks the file once for each transaction, since every order of a batch reads the same marks.
func (m Mark) read(r Reader) (markRow, error) {
	if r.tx != nil {
		if row, known := r.tx.marks[m]; known {
			return row, r.tx.err
		}
	}
	found, err := One(r, func(row *markRow) []any { return []any{&row.at, &row.note} }, "SELECT at, note FROM marks WHERE name = ?", m)
	row := *cmp.Or(found, &markRow{})
	if r.tx != nil && err == nil {
		r.tx.marks[m] = row
	}
	return row, err
}

// At returns the mark's time, or zero if it is not set.
func (m Mark) At(r Reader) (Time, error) {
	row, err := m.read(r)
	return row.at, err
}

// Note returns what was written with the mark.
func (m Mark) Note(r Reader) (string, error) {
	row, err := m.read(r)
	return row.note, err
}

// Set writes the mark.
func (m Mark) Set(tx *Tx, at Time, note string) {
	delete(tx.marks, m)
	tx.Exec("INSERT INTO marks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET at = excluded.at, note = excluded.note", m, at, note)
}

// Clear removes the mark, and reports whether it was set.
func (m Mark) Clear(tx *Tx) bool {
	delete(tx.marks, m)
	return tx.Exec("DELETE FROM marks WHERE name = ?", m) > 0
}
