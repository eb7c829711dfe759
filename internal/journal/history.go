// Package journal keeps the history, the problems and the notifications. Each
// is written in the transaction of the change that causes it.
package journal

import "onekit/schema"

// Entry is one line of history.
type Entry struct {
	At      schema.Time `json:"at"`
	Subject Subject     `json:"subject"`
	Event   string      `json:"event"`
	// Text says what happened and why. It holds no personal data, and survives erasure.
	Text string `json:"text"`
	// Private is free text from a vendor or an operator, which may.
	Private string `json:"detail,omitempty"`
	// Actor is empty when onekit acted by itself.
	Actor string `json:"actor,omitempty"`
	// ChargeID is set for a rotation's step.
	ChargeID int64 `json:"-"`
}

// Operator is the person behind a change, and their reason. The zero value is onekit itself.
type Operator struct {
	Name string
	Note string
}

// Did returns the entry for an operator's action.
func (o Operator) Did(subject Subject, event, text string) Entry {
	return Entry{Subject: subject, Event: event, Text: text, Private: o.Note, Actor: o.Name}
}

// Record adds an entry to the history.
func Record(tx *schema.Tx, entry Entry) { record(tx, entry, nil) }

func record(tx *schema.Tx, entry Entry, notice any) int64 {
	return tx.Insert("INSERT INTO history (at, subject, event, text, private, actor, notice, charge_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		tx.Now, string(entry.Subject), entry.Event, entry.Text, entry.Private, entry.Actor, notice, schema.Null(&entry.ChargeID))
}

// RecordAttempt records a failed try, counted from 1. After the first few it
// keeps only the 8th, 16th, 32nd and so on, so that an outage can't fill the disk.
func RecordAttempt(tx *schema.Tx, attempt int, entry Entry) {
	if attempt <= 5 || attempt&(attempt-1) == 0 {
		Record(tx, entry)
	}
}

// History returns the entries about the subjects, oldest first.
func History(r schema.Reader, subjects ...Subject) ([]Entry, error) {
	return schema.All(r, func(e *Entry) []any {
		return []any{&e.At, &e.Subject, &e.Event, &e.Text, &e.Private, &e.Actor, &e.ChargeID}
	},
		`SELECT at, subject, event, text, private, actor, coalesce(charge_id, 0) FROM history
		WHERE subject IN (SELECT value FROM json_each(?)) ORDER BY id`, schema.JSON(&subjects))
}
