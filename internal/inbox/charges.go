package inbox

import (
	"cmp"

	"onekit/schema"
)

// Charge is our copy of a Recharge charge that was paid.
type Charge struct {
	ID          int64
	OrderID     int64
	CustomerID  int64 // Shopify's
	Checkout    bool
	ProcessedAt schema.Time
	UpdatedAt   schema.Time
	Contact     Contact
	Lines       []Line
	// ClaimAt is when the charge claims the kit itself if its order has not come, or zero.
	ClaimAt schema.Time
}

const (
	chargeColumns = "id, order_id, customer_id, checkout, processed_at, updated_at, contact, lines, claim_at"
	selectCharge  = "SELECT " + chargeColumns + " FROM charges "
)

func (c *Charge) fields() []any {
	return []any{&c.ID, schema.Null(&c.OrderID), schema.Null(&c.CustomerID), &c.Checkout, &c.ProcessedAt, &c.UpdatedAt,
		schema.JSON(&c.Contact), schema.JSON(&c.Lines), &c.ClaimAt}
}

var replaceCharge = "REPLACE INTO charges (" + chargeColumns + ") VALUES (" + schema.Placeholders(chargeColumns) + ")"

// GetCharge returns a charge, or nil.
func GetCharge(r schema.Reader, id int64) (*Charge, error) {
	return schema.One(r, (*Charge).fields, selectCharge+"WHERE id = ?", id)
}

// ChargeOfOrder returns the charge that made an order, or nil.
func ChargeOfOrder(r schema.Reader, orderID int64) (*Charge, error) {
	return schema.One(r, (*Charge).fields, selectCharge+"WHERE order_id = ? ORDER BY id DESC LIMIT 1", orderID)
}

// SaveCharge stores a copy of a charge and returns what is now known. As with
// orders, the older copy only fills the newer one's gaps.
func SaveCharge(tx *schema.Tx, charge Charge) *Charge {
	if stored, _ := GetCharge(tx.Reader, charge.ID); stored != nil {
		claimAt, older := cmp.Or(stored.ClaimAt, charge.ClaimAt), *stored
		if charge.UpdatedAt < older.UpdatedAt {
			charge, older = older, charge
		}
		charge.ClaimAt = claimAt
		charge.OrderID = cmp.Or(charge.OrderID, older.OrderID)
		charge.CustomerID = cmp.Or(charge.CustomerID, older.CustomerID)
		charge.Contact.fillFrom(older.Contact)
		if len(charge.Lines) == 0 {
			charge.Lines = older.Lines
		}
	}
	tx.Exec(replaceCharge, charge.fields()...)
	return &charge
}
