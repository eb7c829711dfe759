package fulfillment

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"onekit/internal/inbox"
	"onekit/schema"
	"onekit/tasso"
)

// GetKit returns a kit, or nil.
func GetKit(r schema.Reader, ref Ref) (*Kit, error) {
	return schema.One(r, (*Kit).fields, selectKits+"WHERE order_id = ? AND number = ?", ref.OrderID, ref.Number)
}

// KitsOfOrder returns an order's kits, the automatic one first.
func KitsOfOrder(r schema.Reader, orderID int64) ([]Kit, error) {
	return schema.All(r, (*Kit).fields, selectKits+"WHERE order_id = ? ORDER BY number", orderID)
}

// KitsOfSubscriber returns a subscriber's kits, the newest first.
func KitsOfSubscriber(r schema.Reader, customerID int64) ([]Kit, error) {
	return schema.All(r, (*Kit).fields, selectKits+"WHERE customer_id = ? ORDER BY id DESC", customerID)
}

// KitOfTassoOrder returns the kit that a Tasso order belongs to, or nil.
func KitOfTassoOrder(r schema.Reader, id string) (*Kit, error) {
	return schema.One(r, (*Kit).fields, selectKits+"WHERE id = (SELECT kit_id FROM tasso_orders WHERE id = ?)", id)
}

// CustomerOfStranger returns whose Tasso order it is, if it belongs to no kit, or 0.
func CustomerOfStranger(r schema.Reader, tassoOrderID string) (int64, error) {
	return schema.Value[int64](r, `SELECT coalesce(customer_id, 0) FROM tasso_orders o JOIN patients p ON p.id = o.patient_id
		WHERE o.id = ? AND kit_id IS NULL`, tassoOrderID)
}

// KitsWithTracking returns the kits that were sent under a tracking number, in any of its spellings.
func KitsWithTracking(r schema.Reader, spellings ...string) ([]Kit, error) {
	return schema.All(r, (*Kit).fields, selectKits+`WHERE id IN (
		SELECT kit_id FROM tasso_orders WHERE tracking_number IN (SELECT value FROM json_each(?)))`, schema.JSON(&spellings))
}

// HeldWithEmail returns those of the newest held kits whose order or charge has the email.
func HeldWithEmail(r schema.Reader, email string) ([]Kit, error) {
	return schema.All(r, (*Kit).fields, selectKits+`WHERE id IN (SELECT id FROM kits WHERE state = 'held' AND status = '' ORDER BY id DESC LIMIT 2000)
		AND (EXISTS (SELECT 1 FROM orders WHERE id = kits.order_id AND contact ->> 'email' = ?1 COLLATE NOCASE)
		OR EXISTS (SELECT 1 FROM charges WHERE order_id = kits.order_id AND contact ->> 'email' = ?1 COLLATE NOCASE))`, email)
}

// HasSKU reports whether the kit's order has a line with the SKU. Every kit has the empty one.
func (k *Kit) HasSKU(tx *schema.Tx, sku string) bool {
	if sku = strings.TrimSpace(sku); sku == "" {
		return true
	}
	f, err := loadFacts(tx.Reader, k.OrderID)
	return err == nil && slices.ContainsFunc(f.lines(), func(line inbox.Line) bool { return strings.EqualFold(line.SKU, sku) })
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

// SkippedSKU is a product that orders have had and the catalog has not.
type SkippedSKU struct {
	SKU    string      `json:"sku"`
	Orders int         `json:"orders"`
	LastAt schema.Time `json:"last_at"`
}

// SkippedSKUs returns the ones skipped most recently.
func SkippedSKUs(r schema.Reader) ([]SkippedSKU, error) {
	return schema.All(r, func(s *SkippedSKU) []any { return []any{&s.SKU, &s.Orders, &s.LastAt} },
		"SELECT sku, orders, last_at FROM skipped_skus ORDER BY last_at DESC LIMIT 10")
}

// Unsent measures the kits that wait to be sent.
func Unsent(r schema.Reader) (*inbox.Backlog, error) {
	return schema.One(r, (*inbox.Backlog).Fields, "SELECT count(*), min(claimed_at) FROM kits WHERE state = 'waiting'")
}

// Destination returns where a kit goes.
func Destination(r schema.Reader, k *Kit) (inbox.Address, error) {
	f, err := loadFacts(r, k.OrderID)
	if err != nil {
		return inbox.Address{}, err
	}
	return f.address(k), nil
}

// OrdersWithKits returns the orders of a person's kits, the newest first. An
// imported kit names no customer, and is known to be theirs by its Tasso patient.
func OrdersWithKits(r schema.Reader, customerID int64) ([]int64, error) {
	return schema.Column[int64](r, `SELECT order_id FROM kits WHERE id IN (
			SELECT id FROM kits WHERE customer_id = ?1
			UNION SELECT k.id FROM patients p CROSS JOIN tasso_orders t ON t.patient_id = p.id CROSS JOIN kits k ON k.id = t.kit_id
			WHERE p.customer_id = ?1 AND k.customer_id IS NULL)
		ORDER BY order_id DESC`, customerID)
}
