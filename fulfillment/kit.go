package fulfillment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
	"onekit/tasso"
)

// State is where a kit stands. docs/guarantees.md has the diagram.
type State string

// The states of a kit.
const (
	Waiting     State = "waiting"
	Sending     State = "sending" // the request may be on the wire
	Unconfirmed State = "unconfirmed"
	Ordered     State = "ordered"
	Held        State = "held"
	Skipped     State = "skipped"
	Cancelled   State = "cancelled"

	unclaimed State = ""
)

// States lists them all, in the order of a kit's life.
func States() []State {
	return []State{Waiting, Sending, Unconfirmed, Ordered, Held, Skipped, Cancelled}
}

// CanBecome reports whether a kit may go from one state to another.
func (s State) CanBecome(next State) bool {
	switch s {
	case unclaimed:
		return next != Sending && next != Unconfirmed
	case Waiting:
		return next != Unconfirmed
	case Sending:
		return next == Ordered || next == Unconfirmed || next == Waiting || next == Held
	case Held:
		return next != Sending && next != Unconfirmed
	case Unconfirmed, Skipped, Cancelled:
		return next == Waiting || next == Ordered
	default:
		return next == Ordered
	}
}

// Sent reports whether Tasso has the kit, or may have.
func (s State) Sent() bool { return s == Sending || s == Unconfirmed || s == Ordered }

// Stopped reports whether there is nothing to ship.
func (s State) Stopped() bool { return s == Skipped || s == Cancelled }

// orderWithin is how long a kit may wait before that is a problem.
const orderWithin = time.Hour

// Kit is one kit of one order.
type Kit struct {
	ID      int64
	OrderID int64
	Number  int // 1 is the automatic claim
	State   State
	Reason  Reason
	Private string // the particulars of Reason, for operators only

	CustomerID int64
	PaidAt     schema.Time
	ClaimedAt  schema.Time
	DueAt      schema.Time
	LookupAt   schema.Time
	WatchAt    schema.Time
	Attempts   int
	Overrides  Overrides

	SKU            string
	Configuration  string
	PatientTriedAt schema.Time
	SentAt         schema.Time
	DoubtedAt      schema.Time
	Doubts         int // unconfirmed sends whose order was never found

	Replaces     string
	TassoOrderID string
	OrderedAt    schema.Time
	Status       tasso.Status
	Milestone    Milestone
}

// Overrides are what people have decided about a kit.
type Overrides struct {
	Address  *inbox.Address `json:"address,omitempty"`
	Assigned bool           `json:"assigned,omitempty"` // CustomerID is not the buyer's
	Waived   []Reason       `json:"waived,omitempty"`   // rules that no longer stop it
	// Dismissed is the Seq of the last Tasso order that a person has said is not this kit.
	Dismissed int64 `json:"dismissed,omitempty"`
	Imported  bool  `json:"imported,omitempty"` // the previous system sent it
}

const (
	// A kit's identity never changes, so only the other columns are ever updated.
	kitIdentity = "order_id, number, paid_at, claimed_at, replaces"
	kitProgress = "state, reason, private, customer_id, due_at, lookup_at, watch_at, attempts, overrides, sku, configuration, " +
		"patient_tried_at, sent_at, doubted_at, doubts, tasso_order_id, ordered_at, status, milestone"
	selectKits = "SELECT id, " + kitIdentity + ", " + kitProgress + " FROM kits "
)

var (
	insertKit = "INSERT INTO kits (" + kitIdentity + ", " + kitProgress + ") VALUES (" + schema.Placeholders(kitIdentity+","+kitProgress) + ")"
	updateKit = "UPDATE kits SET (" + kitProgress + ") = (" + schema.Placeholders(kitProgress) + ") WHERE id = ? AND state = ?"
)

func (k *Kit) identity() []any {
	return []any{&k.OrderID, &k.Number, &k.PaidAt, &k.ClaimedAt, schema.Null(&k.Replaces)}
}

func (k *Kit) progress() []any {
	return []any{&k.State, &k.Reason, &k.Private, schema.Null(&k.CustomerID), &k.DueAt, &k.LookupAt, &k.WatchAt, &k.Attempts,
		schema.JSON(&k.Overrides), &k.SKU, &k.Configuration, &k.PatientTriedAt, &k.SentAt, &k.DoubtedAt, &k.Doubts,
		schema.Null(&k.TassoOrderID), &k.OrderedAt, &k.Status, &k.Milestone}
}

func (k *Kit) fields() []any { return slices.Concat([]any{&k.ID}, k.identity(), k.progress()) }

// Ref names a kit: the order id for the automatic one, and 1042-2 for an order's second.
type Ref struct {
	OrderID int64
	Number  int
}

// ParseRef reads what Ref.String wrote.
func ParseRef(text string) (Ref, bool) {
	order, number, numbered := strings.Cut(text, "-")
	ref := Ref{Number: 1}
	var err error
	if ref.OrderID, err = strconv.ParseInt(order, 10, 64); err == nil && numbered {
		ref.Number, err = strconv.Atoi(number)
	}
	return ref, err == nil && ref.OrderID > 0 && ref.Number > 0
}

func (r Ref) String() string {
	if r.Number == 1 {
		return strconv.FormatInt(r.OrderID, 10)
	}
	return fmt.Sprintf("%d-%d", r.OrderID, r.Number)
}

// Ref names the kit.
func (k *Kit) Ref() Ref { return Ref{k.OrderID, k.Number} }

// Subject names the kit in the journal.
func (k *Kit) Subject() journal.Subject { return journal.Named("order", k.Ref().String()) }

// move changes the kit's state or reason, and closes the problems that belonged to the old ones.
func (k *Kit) move(tx *schema.Tx, to State, reason Reason, private string) {
	from, oldReason := k.State, k.Reason
	if !from.CanBecome(to) {
		tx.Fail(fmt.Errorf("kit %s can't go from %s to %s", k.Ref(), from, to))
	}
	k.State, k.Reason, k.Private = to, reason, private

	// The hour runs on through failed sends, and starts again after any other state.
	active := to == Waiting || to == Sending
	if active && from != Waiting && from != Sending {
		k.WatchAt = tx.Now.Add(orderWithin)
	}
	if to.Stopped() {
		k.WatchAt = 0
	}
	if to != Waiting {
		k.DueAt = 0
	}
	// A kit that is held for its charge keeps asking: the webhook may be lost, and a sweep looks back only so far.
	if reason != AwaitingCharge && reason != NoCharge {
		k.LookupAt = 0
	}
	if from == unclaimed {
		// This insert is the claim: UNIQUE (order_id, number) lets only one succeed.
		k.ID = tx.Insert(insertKit, append(k.identity(), k.progress()...)...)
		return
	}
	tx.ExecOne(updateKit, append(k.progress(), k.ID, from)...)

	switch {
	case from == Held && (to != Held || reason != oldReason):
		journal.Close(tx, k.Subject(), journal.Kind(oldReason))
	case from == Unconfirmed:
		journal.Close(tx, k.Subject(), journal.Unconfirmed)
	case from == Skipped:
		journal.Close(tx, k.Subject(), journal.PaidAtCutover)
	case (from == Waiting || from == Sending) && !active:
		journal.Close(tx, k.Subject(), journal.NotOrdered)
	}
}

// save writes a change that leaves the kit's state as it is.
func (k *Kit) save(tx *schema.Tx) { tx.ExecOne(updateKit, append(k.progress(), k.ID, k.State)...) }

// requeue makes the kit due now, with a fresh count of attempts.
func (k *Kit) requeue(tx *schema.Tx) {
	k.DueAt, k.Attempts = tx.Now, 0
	k.move(tx, Waiting, "", "")
}

func (k *Kit) record(tx *schema.Tx, event, text string) {
	journal.Record(tx, journal.Entry{Subject: k.Subject(), Event: event, Text: text, Private: k.Private})
}

func (k *Kit) problem(kind journal.Kind, cause string) journal.Problem {
	return journal.Problem{Kind: kind, Subject: k.Subject(), Cause: cause, Private: k.Private}
}

func (k *Kit) recordAttempt(tx *schema.Tx, event, text string) {
	journal.RecordAttempt(tx, k.Attempts, journal.Entry{Subject: k.Subject(), Event: event, Text: text, Private: k.Private})
}
