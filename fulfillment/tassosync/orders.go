// Package tassosync keeps our copy of Tasso's orders and patients, ours or not. It decides nothing about kits.
package tassosync

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

const (
	// FetchAfter is how long an open order may go unlisted before it is fetched by id.
	FetchAfter = 24 * time.Hour
	// ClockSlack allows for Tasso's clock, Shopify's and ours disagreeing.
	ClockSlack = 5 * time.Minute
)

// Order is what we know of an order at Tasso.
type Order struct {
	ID             string
	KitID          int64
	PatientID      string
	Configuration  string
	Reference      string
	RawStatus      string
	Status         tasso.Status // empty until Tasso has shown it
	ChangedAt      schema.Time
	EarliestAt     schema.Time // the nearest thing to a time of creation
	TrackingNumber string
	Carrier        string
	Replaces       string
	ReplacedBy     string
	FirstSeenAt    schema.Time
	FetchAt        schema.Time
	Missing        bool // Tasso refused the last fetch
	Reminded       bool // its patient has been reminded to send it back

	Person subscriber.ID // whose its patient is, if that is known; it is only read
}

const (
	orderColumns = "id, kit_id, patient_id, configuration, reference, raw_status, status, changed_at, earliest_at, " +
		"tracking_number, carrier, replaces, replaced_by, first_seen_at, fetch_at, missing, reminded"
	selectOrders = "SELECT " + orderColumns + ", (SELECT person FROM patients WHERE patients.id = patient_id) FROM tasso_orders "
)

var upsertOrder = "INSERT INTO tasso_orders (" + orderColumns + ", changed) VALUES (" + schema.Placeholders(orderColumns) + ", ?18) " +
	"ON CONFLICT (id) DO UPDATE SET (" + orderColumns + ") = (excluded." + strings.ReplaceAll(orderColumns, ", ", ", excluded.") + "), changed = changed OR ?18"

func (o *Order) columns() []any {
	return []any{&o.ID, schema.Null(&o.KitID), &o.PatientID, &o.Configuration, schema.Null(&o.Reference), &o.RawStatus, &o.Status, &o.ChangedAt, &o.EarliestAt,
		schema.Null(&o.TrackingNumber), &o.Carrier, schema.Null(&o.Replaces), schema.Null(&o.ReplacedBy), &o.FirstSeenAt, &o.FetchAt, &o.Missing, &o.Reminded}
}

func (o *Order) fields() []any { return append(o.columns(), &o.Person) }

// save writes the order. If it has changed in a way that may concern a kit, TakeChanged will return it.
func (o *Order) save(tx *schema.Tx, changed bool) {
	tx.Exec(upsertOrder, append(o.columns(), changed)...)
}

// Get returns an order, or nil.
func Get(r schema.Reader, id string) (*Order, error) {
	return schema.One(r, (*Order).fields, selectOrders+"WHERE id = ?", id)
}

// getOrNew returns the order, or a new one of which only the id is known and that is due to be fetched.
func getOrNew(tx *schema.Tx, id string) *Order {
	order, _ := Get(tx.Reader, id)
	return cmp.Or(order, &Order{ID: id, FirstSeenAt: tx.Now, EarliestAt: tx.Now, FetchAt: tx.Now})
}

// Want returns an order, and has it fetched if Tasso has not shown it.
func Want(tx *schema.Tx, id string) Order {
	order := getOrNew(tx, id)
	if order.Status == "" || order.Missing {
		order.FetchAt, order.Missing = tx.Now, false
		order.save(tx, false)
	}
	return *order
}

// Placed records an order that Tasso has just accepted, and reports false if it is some kit's already.
func Placed(tx *schema.Tx, id, patientID, configuration string, kitID int64) bool {
	order := getOrNew(tx, id)
	if order.KitID != 0 {
		return false
	}
	order.found(tx.Now)
	if order.KitID = kitID; order.Status == "" { // no listing has shown it first
		order.PatientID, order.Configuration, order.RawStatus, order.Status = patientID, configuration, "accepted", tasso.Accepted
	}
	order.scheduleFetch(tx.Now)
	order.save(tx, false)
	return true
}

// SetKit says which kit an order belongs to, or with 0, that it belongs to none.
func SetKit(tx *schema.Tx, id string, kitID int64) {
	if order := getOrNew(tx, id); order.KitID != kitID {
		order.KitID = kitID
		order.scheduleFetch(tx.Now)
		order.save(tx, false)
	}
}

// SetReminded records that the order's patient has been reminded.
func SetReminded(tx *schema.Tx, id string) {
	tx.ExecOne("UPDATE tasso_orders SET reminded = 1 WHERE id = ?", id)
}

// found notes that Tasso has the order. A mistyped id may have been asked for before any order had it.
func (o *Order) found(now schema.Time) {
	if o.Missing && o.Status == "" {
		o.FirstSeenAt, o.EarliestAt = now, now
	}
	o.Missing = false
}

// update takes in what Tasso says, unless we have something newer.
func (o *Order) update(now schema.Time, got tasso.Order) {
	o.found(now)
	changedAt := schema.At(got.ChangedAt)
	o.EarliestAt = min(o.EarliestAt, cmp.Or(changedAt, now))
	// A list item may lack what a fetch had.
	o.PatientID = cmp.Or(got.PatientID, o.PatientID)
	o.Configuration = cmp.Or(got.Configuration, o.Configuration)
	o.Reference = cmp.Or(got.Reference, o.Reference)
	o.Replaces = cmp.Or(got.Replaces, o.Replaces)
	o.ReplacedBy = cmp.Or(got.ReplacedBy, o.ReplacedBy)
	if changedAt == 0 || changedAt >= o.ChangedAt {
		o.RawStatus, o.Status, o.ChangedAt = got.RawStatus, got.Status, cmp.Or(changedAt, o.ChangedAt)
		o.TrackingNumber = cmp.Or(got.TrackingNumber, o.TrackingNumber)
		o.Carrier = cmp.Or(got.Carrier, o.Carrier)
	}
}

// scheduleFetch keeps watching our own open orders, and any that is only
// accepted, since that one keeps its patient's address from changing.
func (o *Order) scheduleFetch(now schema.Time) {
	open := !o.Status.Dead() && o.Status != tasso.ResultsReady && o.ReplacedBy == ""
	switch {
	case o.Status == "" && !o.Missing: // its first fetch is still due
	case o.KitID != 0 && open, o.Status == tasso.Accepted && !o.Missing:
		o.FetchAt = now.Add(FetchAfter)
	default:
		o.FetchAt = 0
	}
}

// TakeChanged returns up to limit orders that Tasso has changed since they were last taken.
func TakeChanged(tx *schema.Tx, limit int) []Order {
	orders, _ := schema.All(tx.Reader, (*Order).fields, selectOrders+"INDEXED BY tasso_orders_changed WHERE changed LIMIT ?", limit)
	for _, order := range orders {
		tx.Exec("UPDATE tasso_orders SET changed = 0 WHERE id = ?", order.ID)
	}
	return orders
}

// Unlinked returns the orders that belong to no kit and are of a patient on the person's account,
// oldest first. A person with no known patient may be any patient that Tasso won't identify.
func Unlinked(r schema.Reader, person subscriber.ID) ([]Order, error) {
	from, to := subscriber.AccountRange(person.Account())
	return schema.All(r, (*Order).fields, selectOrders+`INDEXED BY tasso_orders_unlinked
		WHERE patient_id IN (SELECT id FROM patients WHERE person >= ?2 AND person < ?3
			UNION ALL SELECT id FROM patients WHERE unreadable AND NOT EXISTS (SELECT 1 FROM patients WHERE person = ?1))
		AND kit_id IS NULL ORDER BY seq`, person, from, to)
}

// Referencing returns the unlinked orders whose reference names a kit of a Shopify order.
func Referencing(r schema.Reader, orderID int64) ([]Order, error) {
	id := strconv.FormatInt(orderID, 10)
	return schema.All(r, (*Order).fields, selectOrders+"INDEXED BY tasso_orders_reference WHERE kit_id IS NULL AND reference >= ? AND reference < ?", id, id+".")
}

// AcceptedOrder returns one of a patient's orders, other than except, that Tasso has not begun to fulfil, or "".
func AcceptedOrder(r schema.Reader, patientID, except string) (string, error) {
	return schema.Value[string](r, "SELECT id FROM tasso_orders WHERE patient_id = ? AND id <> ? AND status = 'ACCEPTED' AND NOT missing LIMIT 1", patientID, except)
}

// KitsOf returns the ids of the kits that a subscriber's patients have had.
func KitsOf(r schema.Reader, person subscriber.ID) ([]int64, error) {
	return schema.Column[int64](r, `SELECT kit_id FROM patients p CROSS JOIN tasso_orders ON patient_id = p.id
		WHERE person = ? AND kit_id IS NOT NULL`, person)
}

// WithTracking returns the orders that were sent under a tracking number, in any of its spellings.
func WithTracking(r schema.Reader, spellings ...string) ([]Order, error) {
	return schema.All(r, (*Order).fields, selectOrders+"WHERE tracking_number IN (SELECT value FROM json_each(?))", schema.JSON(&spellings))
}

// EraseTracking removes an order's tracking number, which leads to an address.
func EraseTracking(tx *schema.Tx, id string) {
	tx.Exec("UPDATE tasso_orders SET tracking_number = NULL WHERE id = ?", id)
}

// Redact removes all personal data, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec("UPDATE tasso_orders SET tracking_number = NULL")
	tx.Exec("UPDATE patients SET details = NULL WHERE details IS NOT NULL")
}

// FoundAfter returns the orders that belong to no kit and carry no reference, were placed between from and one of the moments, and were first seen after that.
func FoundAfter(r schema.Reader, moments []schema.Time, from schema.Time) ([]Order, error) {
	milliseconds := make([]int64, len(moments))
	for i, at := range moments {
		milliseconds[i] = int64(at)
	}
	return schema.All(r, (*Order).fields, selectOrders+`INDEXED BY tasso_orders_unlinked_since WHERE kit_id IS NULL AND earliest_at >= ? AND reference IS NULL
		AND EXISTS (SELECT 1 FROM json_each(?) WHERE earliest_at < value AND first_seen_at >= value)`, from, schema.JSON(&milliseconds))
}
