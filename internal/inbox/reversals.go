package inbox

import (
	"slices"

	"onekit/schema"
)

// ReversalKind says what was cancelled or refunded.
type ReversalKind string

// The kinds of reversal.
const (
	OrderCancelled ReversalKind = "order_cancelled"
	OrderRefunded  ReversalKind = "order_refunded"  // in full: one for each line that it then had, or one with no line for all
	ChargeRefunded ReversalKind = "charge_refunded" // in full
	LineRefunded   ReversalKind = "line_refunded"
	MoneyRefunded  ReversalKind = "money_refunded" // with no line named; Line has only the Cents
)

// Reversal is a cancellation or a refund. It may arrive before its order.
type Reversal struct {
	OrderID  int64
	Kind     ReversalKind
	RefundID int64
	Line     Line // what was refunded
}

func (v *Reversal) fields() []any {
	return []any{&v.OrderID, &v.Kind, &v.RefundID, &v.Line.ID, &v.Line.Variant, &v.Line.SKU, &v.Line.Quantity, &v.Line.Cents}
}

// SaveReversal stores a reversal, once.
func SaveReversal(tx *schema.Tx, reversal Reversal) {
	tx.Exec(`INSERT INTO reversals VALUES (?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET quantity = max(quantity, excluded.quantity), cents = max(cents, excluded.cents)`, reversal.fields()...)
}

// Reversals returns an order's reversals.
func Reversals(r schema.Reader, orderID int64) ([]Reversal, error) {
	return schema.All(r, (*Reversal).fields,
		"SELECT order_id, kind, refund_id, line_id, variant, sku, quantity, cents FROM reversals WHERE order_id = ?", orderID)
}

// AllStored reports whether storing the reversals, which are of one order, would change nothing.
func AllStored(r schema.Reader, reversals []Reversal) (bool, error) {
	if len(reversals) == 0 {
		return true, nil
	}
	stored, err := Reversals(r, reversals[0].OrderID)
	return !slices.ContainsFunc(reversals, func(v Reversal) bool {
		return !slices.ContainsFunc(stored, func(s Reversal) bool {
			return s.Kind == v.Kind && s.RefundID == v.RefundID && s.Line.ID == v.Line.ID && s.Line.Quantity >= v.Line.Quantity
		})
	}), err
}
