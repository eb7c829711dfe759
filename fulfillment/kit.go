package fulfillment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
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
)

// States lists them all, in the order of a kit's life.
func States() []State {
	return []State{Waiting, Sending, Unconfirmed, Ordered, Held, Skipped, Cancelled}
}

// Sent reports whether Tasso has the kit, or may have.
func (s State) Sent() bool { return s.inDoubt() || s == Ordered }

// Stopped reports whether there is nothing to ship.
func (s State) Stopped() bool { return s == Skipped || s == Cancelled }

func (s State) inDoubt() bool { return s == Sending || s == Unconfirmed }

// Kit is one paid unit of an order, or a replacement for one.
type Kit struct {
	ID      int64
	OrderID int64
	Number  int // from 1, within the order
	Unit    Unit
	// Item is the catalog's row as it was when the kit was claimed.
	catalog.Item
	// A replacement names the Number of its unit's first kit, and the Tasso order that it replaces.
	Original int64
	Replaces string

	Person    subscriber.ID // who gives the sample
	PaidAt    schema.Time
	ClaimedAt schema.Time
	FoundLate bool
	Decisions Decisions

	State    State
	Reason   Reason
	Private  string      // the particulars of Reason, for operators only
	Since    schema.Time // when it entered the state
	DueAt    schema.Time // when the sender next tries it
	Attempts int         // tries that ordered nothing

	TassoOrderID string
	Status       tasso.Status
	Milestone    Milestone
}

// Unit is what a kit claims. It is zero for a replacement, and for the placeholder of an order with no known kit line.
type Unit struct {
	Product string // the variant or SKU as it was sold, which no catalog changes
	Ordinal int    // from 1, among the order's units of that product
	LineID  int64  // 0 until Shopify's copy of the order is known
}

// Decisions are what people have said about a kit.
type Decisions struct {
	Address     *inbox.Address   `json:"address,omitempty"`
	Assigned    bool             `json:"assigned,omitempty"`    // Person was chosen, and may not be the buyer's
	ParcelName  *subscriber.Name `json:"parcel_name,omitempty"` // whom the parcel was addressed to then
	Waived      []Reason         `json:"waived,omitempty"`      // rules that no longer stop it
	RefundSeen  int64            `json:"refund_seen,omitempty"` // cents refunded with no line, and said not to be for it
	Dismissed   []string         `json:"dismissed,omitempty"`   // Tasso orders that are not this kit
	Imported    bool             `json:"imported,omitempty"`    // the previous system sent it
	AddressAt   schema.Time      `json:"address_at,omitempty"`
	Switched    bool             `json:"switched,omitempty"`     // Item is the panel for the person's sex, and not the one that was paid for
	HeldBy      string           `json:"held_by,omitempty"`      // the operator who put it on hold
	HoldsLifted []string         `json:"holds_lifted,omitempty"` // those of Shopify's holds that no longer stop it
	Unlinked    bool             `json:"unlinked,omitempty"`     // it has been announced under a Tasso order that was not its own
	Resend      Resend           `json:"resend,omitzero"`
	Link        Link             `json:"link,omitzero"`
	WriteOff    WriteOff         `json:"write_off,omitzero"`

	StateAllowed string `json:"state_allowed,omitempty"` // the one blocked state that it may go to
	// RefundedBefore is how many units of its line had been refunded, a sent one among them, when its own was added.
	RefundedBefore int `json:"refunded_before,omitempty"`
}

// Resend is the latest word that Tasso does not have the kit. Each Permit allows one more send.
type Resend struct {
	Permit int         `json:"permit"`
	By     string      `json:"by"`
	At     schema.Time `json:"at"`
}

// Link names a Tasso order that is yet to be checked, or says why the last one was undone.
type Link struct {
	TassoOrderID string `json:"tasso_order"`
	By           string `json:"by,omitempty"`
	Undone       string `json:"undone,omitempty"`
}

func (l Link) pending() bool { return l.TassoOrderID != "" && l.Undone == "" }

// WriteOff says that nothing more is owed. For an ordered kit it holds only while Tasso's status stays the same.
type WriteOff struct {
	By     string       `json:"by"`
	Status tasso.Status `json:"status,omitempty"`
}

func (k *Kit) writtenOff() bool {
	return k.Decisions.WriteOff.By != "" && k.Decisions.WriteOff.Status == k.Status
}

// WrittenOffBy names who said that nothing more is owed for the kit, or is empty.
func (k *Kit) WrittenOffBy() string {
	if !k.writtenOff() {
		return ""
	}
	return k.Decisions.WriteOff.By
}

const (
	// These columns never change, so an update leaves their indexes alone.
	kitIdentity = "order_id, original, replaces, paid_at, claimed_at"
	kitProgress = "number, product, ordinal, line_id, sku, configuration, panel, sex, variant, person, found_late, decisions, " +
		"state, reason, private, since, due_at, attempts, tasso_order_id, status, milestone"
	selectKits = "SELECT id, " + kitIdentity + ", " + kitProgress + " FROM kits "
)

var (
	insertKit = "INSERT INTO kits (" + kitIdentity + ", " + kitProgress + ") VALUES (" + schema.Placeholders(kitIdentity+","+kitProgress) + ")"
	updateKit = "UPDATE kits SET (" + kitProgress + ") = (" + schema.Placeholders(kitProgress) + ") WHERE id = ? AND state = ?"
)

func (k *Kit) identity() []any {
	return []any{&k.OrderID, schema.Null(&k.Original), schema.Null(&k.Replaces), &k.PaidAt, &k.ClaimedAt}
}

func (k *Kit) progress() []any {
	return []any{&k.Number, schema.Null(&k.Unit.Product), &k.Unit.Ordinal, &k.Unit.LineID, &k.SKU, &k.Configuration, &k.Panel, &k.Sex, &k.Variant,
		&k.Person, &k.FoundLate, schema.JSON(&k.Decisions),
		&k.State, &k.Reason, &k.Private, &k.Since, &k.DueAt, &k.Attempts, schema.Null(&k.TassoOrderID), &k.Status, &k.Milestone}
}

func (k *Kit) fields() []any { return slices.Concat([]any{&k.ID}, k.identity(), k.progress()) }

// save writes the kit, which must still be in the state that it was read in.
func (k *Kit) save(tx *schema.Tx, read State) {
	if k.ID == 0 {
		// This insert is the claim: the unit's UNIQUE key lets only one succeed.
		k.ID = tx.Insert(insertKit, append(k.identity(), k.progress()...)...)
	} else {
		tx.ExecOne(updateKit, append(k.progress(), k.ID, read)...)
	}
}

// Ref names a kit: the order id for an order's first, and 1042-2 for its second.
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

// OrderedAt is when the kit became a Tasso order, or zero.
func (k *Kit) OrderedAt() schema.Time {
	if k.State != Ordered {
		return 0
	}
	return k.Since
}

func (k *Kit) notice(tassoOrderID string) journal.Notice {
	notice := journal.Notice{CustomerID: k.Person.Account(), TassoOrderID: tassoOrderID}
	if k.Person.Number() > 1 {
		notice.Person = string(k.Person)
	}
	return notice
}

func (k *Kit) entry(event, text string) journal.Entry {
	return journal.Entry{Subject: k.Subject(), Event: event, Text: text, Private: k.Private}
}

// MayBeOwed reports whether cancelling such a kit could write off something that was paid for.
func MayBeOwed(state State, reason Reason) bool { return !state.Stopped() || reason == NoKitLine }
