// Package inbox stores deliveries, and the orders, charges and reversals in
// them. It has no business rules.
package inbox

import (
	"errors"

	"onekit/internal/journal"
	"onekit/schema"
)

// Sender is where a delivery came from.
type Sender string

// The senders.
const (
	Shopify  Sender = "shopify"
	Recharge Sender = "recharge"
	Joy      Sender = "joy"
)

// The topics of deliveries that we fetched ourselves.
const (
	TopicSweep  = "sweep"
	TopicLookup = "lookup"
	TopicLook   = "last_look"
)

// State is a delivery's progress through dispatch.
type State string

// The states of a delivery.
const (
	Pending    State = "pending"
	Done       State = "done"
	Ignored    State = "ignored" // read, and there was nothing to do
	Unreadable State = "unreadable"
)

// Delivery is one webhook, or one order or charge that we fetched.
type Delivery struct {
	ID         int64           `json:"id,string"`
	Sender     Sender          `json:"sender"`
	Topic      string          `json:"topic"`
	ReceivedAt schema.Time     `json:"received_at"`
	Repeats    int             `json:"repeats"`
	State      State           `json:"state"`
	Attempts   int             `json:"attempts"`
	Subject    journal.Subject `json:"subject"`
	Note       string          `json:"note"`
}

const deliveryColumns = "d.id, d.sender, d.topic, d.received_at, d.repeats, d.state, d.attempts, coalesce(d.subject, ''), d.note"

func (d *Delivery) fields() []any {
	return []any{&d.ID, &d.Sender, &d.Topic, &d.ReceivedAt, &d.Repeats, &d.State, &d.Attempts, &d.Subject, &d.Note}
}

// Append stores a delivery, or counts it as a repeat. The key and the body are
// written together, so a store that fails can't make the retry look like a repeat.
func Append(tx *schema.Tx, encoded EncodedDelivery) (repeat bool) {
	stored := tx.Exec(`INSERT INTO deliveries (sender, topic, lead, digest, received_at, due_at) VALUES (?1, ?2, ?3, ?4, ?5, ?5)
		ON CONFLICT (lead, digest) DO NOTHING`, string(encoded.sender), encoded.topic, encoded.lead, encoded.digest, int64(tx.Now))
	if stored == 0 {
		tx.ExecOne("UPDATE deliveries SET repeats = repeats + 1 WHERE lead = ? AND digest = ?", encoded.lead, encoded.digest)
		return true
	}
	tx.Exec("INSERT INTO delivery_bodies VALUES (last_insert_rowid(), ?)", encoded.compressed)
	return false
}

// Stored is a delivery with its body, still compressed.
type Stored struct {
	Delivery
	compressed []byte
}

func (s *Stored) fields() []any { return append(s.Delivery.fields(), &s.compressed) }

const selectStored = "SELECT " + deliveryColumns + ", b.zstd FROM deliveries d LEFT JOIN delivery_bodies b USING (id) "

var errBatchFull = errors.New("enough")

// Due returns up to limit deliveries that wait for dispatch, oldest first, and fewer if they are large.
func Due(r schema.Reader, now schema.Time, limit int) (due []Stored, err error) {
	var size int
	// The + keeps SQLite from planning the query again for each limit.
	err = schema.Each(r, (*Stored).fields, func(d Stored) error {
		if due, size = append(due, d), size+len(d.compressed); size > MaxBody {
			return errBatchFull
		}
		return nil
	}, selectStored+"WHERE d.due_at <= ? ORDER BY d.due_at, d.id LIMIT +?", now, limit)
	if errors.Is(err, errBatchFull) {
		err = nil
	}
	return due, err
}

// AnyDue reports whether a delivery has been waiting for dispatch since a time.
func AnyDue(r schema.Reader, since schema.Time) (bool, error) {
	return schema.Value[bool](r, "SELECT 1 FROM deliveries WHERE due_at <= ? LIMIT 1", since)
}

// GetDelivery returns a delivery, or nil.
func GetDelivery(r schema.Reader, id int64) (*Stored, error) {
	return schema.One(r, (*Stored).fields, selectStored+"WHERE d.id = ?", id)
}

// Finish records the result of a delivery's dispatch.
func Finish(tx *schema.Tx, id int64, state State, subject journal.Subject, note string) {
	tx.ExecOne("UPDATE deliveries SET state = ?, subject = nullif(?, ''), note = ?, due_at = NULL WHERE id = ? AND due_at IS NOT NULL",
		string(state), string(subject), note, id)
}

// Postpone records a failed dispatch, and when to try again.
func Postpone(tx *schema.Tx, id int64, until schema.Time, note string) {
	tx.Exec("UPDATE deliveries SET attempts = attempts + 1, due_at = ?, note = ? WHERE id = ? AND due_at IS NOT NULL", until, note, id)
}

// Replay makes a delivery due now, with a fresh count of attempts. The note tells dispatch to look for problems to close.
func Replay(tx *schema.Tx, id int64) {
	tx.ExecOne("UPDATE deliveries SET state = 'pending', due_at = ?, attempts = 0, note = 'replayed' WHERE id = ?", tx.Now, id)
}

// DeliveriesAbout returns the deliveries about the subjects, oldest first.
func DeliveriesAbout(r schema.Reader, subjects ...journal.Subject) ([]Delivery, error) {
	return schema.All(r, (*Delivery).fields, "SELECT "+deliveryColumns+` FROM deliveries d
		WHERE subject IN (SELECT value FROM json_each(?)) ORDER BY id`, schema.JSON(&subjects))
}

// Filter selects deliveries. Its zero fields, apart from Limit, select all.
type Filter struct {
	Sender Sender
	Topic  string
	State  State
	Before int64 // an id
	Limit  int
}

// filterWindow bounds how far back one page looks for a sender or topic, which have no index.
const filterWindow = 10_000

// Deliveries returns one page, newest first, and the Before of the next page, or 0.
func Deliveries(r schema.Reader, filter Filter) (page []Delivery, next int64, err error) {
	if filter.Before == 0 {
		if filter.Before, err = schema.Value[int64](r, "SELECT coalesce(max(id), 0) + 1 FROM deliveries"); err != nil {
			return nil, 0, err
		}
	}
	var source string
	switch filter.State {
	case Pending:
		source = "INDEXED BY deliveries_due WHERE due_at IS NOT NULL"
	case Ignored, Unreadable:
		source = "INDEXED BY deliveries_unused WHERE due_at IS NULL AND state <> 'done' AND state = ?3"
	default:
		source, next = "WHERE (?3 = '' OR state = ?3)", max(filter.Before-filterWindow, 0)
	}
	page, err = schema.All(r, (*Delivery).fields, "SELECT "+deliveryColumns+" FROM deliveries d "+source+`
		AND (?1 = '' OR sender = ?1) AND (?2 = '' OR topic = ?2) AND id < ?4 AND id >= ?5 ORDER BY id DESC LIMIT ?6`,
		filter.Sender, filter.Topic, filter.State, filter.Before, next, filter.Limit)
	if len(page) == filter.Limit {
		next = page[len(page)-1].ID
	}
	return page, next, err
}

// Backlog is the size and age of a queue.
type Backlog struct {
	Count  int         `json:"count"`
	Oldest schema.Time `json:"oldest"`
}

// Fields returns the scan targets for a count and a time.
func (b *Backlog) Fields() []any { return []any{&b.Count, &b.Oldest} }

// Undispatched measures the deliveries that wait for dispatch.
func Undispatched(r schema.Reader) (*Backlog, error) {
	return schema.One(r, (*Backlog).Fields, "SELECT count(*), min(received_at) FROM deliveries WHERE due_at IS NOT NULL")
}

// DropBody drops the body of a delivery that said nothing new.
func DropBody(tx *schema.Tx, id int64) { tx.Exec(deleteBody, id) }
