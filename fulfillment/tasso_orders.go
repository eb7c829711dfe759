package fulfillment

import (
	"cmp"
	"time"

	"onekit/schema"
	"onekit/tasso"
)

const (
	// fetchAfter is how long an open order may go unheard of before it is fetched by id.
	fetchAfter = 24 * time.Hour
	// clockSlack allows for Tasso's clock, Shopify's and ours disagreeing.
	clockSlack = 5 * time.Minute
)

// TassoOrder is what we remember of an order at Tasso, ours or not.
type TassoOrder struct {
	Seq            int64 // in the order that we first met them
	ID             string
	KitID          int64
	PatientID      string
	Configuration  string
	Reference      string
	RawStatus      string
	Status         tasso.Status // empty until Tasso has told of it
	ChangedAt      schema.Time
	EarliestAt     schema.Time
	TrackingNumber string
	Carrier        string
	Replaces       string
	ReplacedBy     string
	FirstSeenAt    schema.Time
	PlacedAt       schema.Time
	FirstListedAt  schema.Time
	ListedAt       schema.Time
	FetchAt        schema.Time
	Vetted         bool
}

const (
	tassoOrderColumns = "seq, id, kit_id, patient_id, configuration, reference, raw_status, status, changed_at, earliest_at, " +
		"tracking_number, carrier, replaces, replaced_by, first_seen_at, placed_at, first_listed_at, listed_at, fetch_at, vetted"
	selectTassoOrders = "SELECT " + tassoOrderColumns + " FROM tasso_orders "
)

var replaceTassoOrder = "REPLACE INTO tasso_orders (" + tassoOrderColumns + ") VALUES (" + schema.Placeholders(tassoOrderColumns) + ")"

func (o *TassoOrder) fields() []any {
	return []any{schema.Null(&o.Seq), &o.ID, schema.Null(&o.KitID), &o.PatientID, &o.Configuration, schema.Null(&o.Reference),
		&o.RawStatus, &o.Status, &o.ChangedAt, &o.EarliestAt, schema.Null(&o.TrackingNumber), &o.Carrier,
		schema.Null(&o.Replaces), schema.Null(&o.ReplacedBy), &o.FirstSeenAt, &o.PlacedAt, &o.FirstListedAt, &o.ListedAt, &o.FetchAt, &o.Vetted}
}

func (o *TassoOrder) save(tx *schema.Tx) { o.Seq = tx.Insert(replaceTassoOrder, o.fields()...) }

// GetTassoOrder returns an order that we have met, or nil.
func GetTassoOrder(r schema.Reader, id string) (*TassoOrder, error) {
	return schema.One(r, (*TassoOrder).fields, selectTassoOrders+"WHERE id = ?", id)
}

// tassoOrderOrStub returns the order, or a new one of which only the id is known and that is due to be fetched.
func tassoOrderOrStub(tx *schema.Tx, id string) *TassoOrder {
	order, _ := GetTassoOrder(tx.Reader, id)
	return cmp.Or(order, &TassoOrder{ID: id, FirstSeenAt: tx.Now, FetchAt: tx.Now})
}

// update takes in what Tasso says, unless we have heard something newer.
func (o *TassoOrder) update(now schema.Time, heard tasso.Order) {
	changedAt := schema.At(heard.ChangedAt)
	o.EarliestAt = min(cmp.Or(o.EarliestAt, changedAt, now), cmp.Or(changedAt, now))
	// A list item may lack what a fetch had.
	o.PatientID = cmp.Or(heard.PatientID, o.PatientID)
	o.Configuration = cmp.Or(heard.Configuration, o.Configuration)
	o.Reference = cmp.Or(heard.Reference, o.Reference)
	o.Replaces = cmp.Or(heard.Replaces, o.Replaces)
	o.ReplacedBy = cmp.Or(heard.ReplacedBy, o.ReplacedBy)
	if changedAt == 0 || changedAt >= o.ChangedAt {
		o.RawStatus, o.Status, o.ChangedAt = heard.RawStatus, heard.Status, cmp.Or(changedAt, o.ChangedAt)
		o.TrackingNumber = cmp.Or(heard.TrackingNumber, o.TrackingNumber)
		o.Carrier = cmp.Or(heard.Carrier, o.Carrier)
	}
	o.scheduleFetch(now)
}

// scheduleFetch keeps an eye on our own open orders, and on any that is only
// accepted, since that one keeps its patient's address from changing.
func (o *TassoOrder) scheduleFetch(now schema.Time) {
	switch {
	case o.Status == "":
	case o.KitID != 0 && !finished(o.Status) && o.ReplacedBy == "", o.Status == tasso.Accepted:
		o.FetchAt = now.Add(fetchAfter)
	default:
		o.FetchAt = 0
	}
}

func (k *Kit) candidatesFrom() schema.Time { return k.PaidAt.Add(-clockSlack) }

// Candidates returns the Tasso orders that could be this kit: those of its
// subscriber and configuration that belong to no kit, don't name another, have
// not been dismissed, and are not known to be older than the payment. A
// subscriber with no known patient may be any that Tasso won't identify.
func Candidates(r schema.Reader, k *Kit) ([]TassoOrder, error) {
	return schema.All(r, (*TassoOrder).fields, selectTassoOrders+`INDEXED BY tasso_orders_patient
		WHERE patient_id IN (SELECT id FROM patients WHERE customer_id = ?1
			UNION SELECT id FROM patients WHERE unreadable AND NOT EXISTS (SELECT 1 FROM patients WHERE customer_id = ?1))
		AND kit_id IS NULL
		AND (configuration = ?2 OR configuration = '' OR ?2 = '') AND (reference IS NULL OR reference = ?3)
		AND seq > ?4 AND earliest_at >= ?5 ORDER BY seq`,
		k.CustomerID, k.Configuration, k.Ref().String(), k.Overrides.Dismissed, k.candidatesFrom())
}
