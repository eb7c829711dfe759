package fulfillment

import (
	"cmp"
	"math"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

// GetKit returns a kit, or nil.
func GetKit(r schema.Reader, ref Ref) (*Kit, error) {
	return schema.One(r, (*Kit).fields, selectKits+"WHERE order_id = ? AND number = ?", ref.OrderID, ref.Number)
}

// KitsOfOrder returns an order's kits, by number.
func KitsOfOrder(r schema.Reader, orderID int64) ([]Kit, error) {
	return schema.All(r, (*Kit).fields, selectKits+"WHERE order_id = ? ORDER BY number", orderID)
}

// KitsOfSubscriber returns a subscriber's kits, the newest first.
func KitsOfSubscriber(r schema.Reader, person subscriber.ID) ([]Kit, error) {
	return schema.All(r, (*Kit).fields, selectKits+"WHERE person = ? ORDER BY id DESC", person)
}

// KitByID returns a kit, or nil.
func KitByID(r schema.Reader, id int64) (*Kit, error) {
	return schema.One(r, (*Kit).fields, selectKits+"WHERE id = ?", id)
}

// OrdersWithKits returns the orders of a person's kits, the newest first. An
// imported kit may name no customer, and is then known to be theirs by its Tasso patient.
func OrdersWithKits(r schema.Reader, person subscriber.ID) ([]int64, error) {
	kitIDs, err := tassosync.KitsOf(r, person)
	if err != nil {
		return nil, err
	}
	return schema.Column[int64](r, `SELECT order_id FROM kits WHERE person = ?1
		UNION SELECT order_id FROM kits WHERE id IN (SELECT value FROM json_each(?2)) AND person IS NULL ORDER BY 1 DESC`, person, schema.JSON(&kitIDs))
}

// Filter selects kits. Its zero fields, apart from Limit, select all.
type Filter struct {
	State  State
	Status tasso.Status // implies Ordered
	Reason Reason       // needs State
	Before int64        // a kit's ID
	Limit  int
}

// Kits returns kits, the newest first.
func Kits(r schema.Reader, filter Filter) ([]Kit, error) {
	before := cmp.Or(filter.Before, math.MaxInt64)
	if filter.Status != "" {
		filter.State = Ordered
	}
	if filter.State == "" || filter.State == Ordered && filter.Status == "" {
		// Nearly every kit is ordered, so walking back from the newest finds a page at once.
		return schema.All(r, (*Kit).fields, selectKits+"NOT INDEXED WHERE id < ?1 AND (?2 = '' OR state = ?2) ORDER BY id DESC LIMIT ?3",
			before, filter.State, filter.Limit)
	}
	return schema.All(r, (*Kit).fields, selectKits+`INDEXED BY kits_stage
		WHERE state = ?1 AND status = ?2 AND id < ?3 AND (?4 = '' OR reason = ?4) ORDER BY id DESC LIMIT ?5`,
		filter.State, filter.Status, before, filter.Reason, filter.Limit)
}

// Stage is how many kits are in one state, and for ordered ones, one status.
type Stage struct {
	State  State        `json:"state"`
	Status tasso.Status `json:"status,omitempty"`
	Kits   int          `json:"kits"`
}

// Stages counts all kits.
func Stages(r schema.Reader) ([]Stage, error) {
	return schema.All(r, func(s *Stage) []any { return []any{&s.State, &s.Status, &s.Kits} }, "SELECT state, status, kits FROM kit_stages WHERE kits > 0")
}

// Day is how many kits were ordered on one UTC day.
type Day struct {
	Date string `json:"date"`
	Kits int    `json:"kits"`
}

// Days returns the last so many days, oldest first.
func Days(r schema.Reader, now schema.Time, days int) ([]Day, error) {
	return schema.All(r, func(d *Day) []any { return []any{&d.Date, &d.Kits} }, `
		WITH RECURSIVE span (day) AS (SELECT ?1 / 86400000 - ?2 + 1 UNION ALL SELECT day + 1 FROM span WHERE day < ?1 / 86400000)
		SELECT date(day * 86400, 'unixepoch'), coalesce(kits, 0) FROM span LEFT JOIN kit_days USING (day) ORDER BY day`, now, days)
}

// Unsent measures the kits that wait to be sent.
func Unsent(r schema.Reader) (*inbox.Backlog, error) {
	return schema.One(r, (*inbox.Backlog).Fields, "SELECT count(*), min(claimed_at) FROM kits WHERE state = 'waiting'")
}
