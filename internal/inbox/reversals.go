package inbox

import (
	"slices"

	"onekit/schema"
)

// ReversalKind says what was cancelled or refunded.
type ReversalKind string

// The kinds of reversal. Each is also the reason of a kit that it stops.
const (
	OrderCancelled ReversalKind = "order_cancelled"
	OrderRefunded  ReversalKind = "order_refunded"
	LineRefunded   ReversalKind = "line_refunded"
)

// Reversal is a cancellation or a refund. It may arrive before its order.
type Reversal struct {
	OrderID  int64
	Kind     ReversalKind
	RefundID int64
	Line     Line // what was refunded, for LineRefunded
}

func (v *Reversal) fields() []any {
	return []any{&v.OrderID, &v.Kind, &v.RefundID, &v.Line.ID, &v.Line.Variant, &v.Line.SKU, &v.Line.Quantity}
}

// SaveReversal stores a reversal, once.
func SaveReversal(tx *schema.Tx, reversal Reversal) {
	tx.Exec("INSERT INTO reversals VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (order_id, kind, refund_id, line_id) DO NOTHING", reversal.fields()...)
}

// Reversals returns an order's reversals.
func Reversals(r schema.Reader, orderID int64) ([]Reversal, error) {
	return schema.All(r, (*Reversal).fields,
		"SELECT order_id, kind, refund_id, line_id, variant, sku, quantity FROM reversals WHERE order_id = ?", orderID)
}

// HasReversal reports whether an order has a reversal of any of the kinds.
func HasReversal(r schema.Reader, orderID int64, kinds ...ReversalKind) (bool, error) {
	reversals, err := Reversals(r, orderID)
	return slices.ContainsFunc(reversals, func(v Reversal) bool { return slices.Contains(kinds, v.Kind) }), err
}
