package shopify

import (
	"errors"
	"strings"

	"onekit/internal/loose"
)

// Refund is the body of refunds/create. A refund of only money has no lines, and
// one that an order edit wrote has lines and no money.
type Refund struct {
	ID, OrderID int64
	// Cents is the money that was returned or is pending, less refunded shipping.
	// A webhook gives it in the buyer's currency, and a listing in the shop's.
	Cents int64
	Lines []RefundLine
}

// RefundLine is the refunded part of an order's line.
type RefundLine struct {
	LineID, Variant int64
	SKU             string
	Quantity        int
}

// ParseRefund reads the body of refunds/create.
func ParseRefund(body []byte) (Refund, error) {
	var wire wireRefund
	if err := loose.Decode(body, &wire); err != nil {
		return Refund{}, err
	}
	if wire.ID <= 0 || wire.OrderID <= 0 {
		return Refund{}, errors.New("the body is not a refund: it needs an id and an order_id")
	}
	return wire.refund(int64(wire.OrderID)), nil
}

// wireRefund is a refund in a webhook. A listing writes its refunds in this shape too.
type wireRefund struct {
	ID      loose.Int `json:"id"`
	OrderID loose.Int `json:"order_id,omitzero"`
	Lines   []struct {
		LineID   loose.OptionalInt `json:"line_item_id"`
		Quantity loose.OptionalInt `json:"quantity"`
		Line     wireLine          `json:"line_item"`
	} `json:"refund_line_items,omitzero"`
	Transactions []wireTransaction  `json:"transactions,omitzero"`
	Shipping     []wireShippingLine `json:"refund_shipping_lines,omitzero"`
	Adjustments  []struct {
		Kind   loose.Text `json:"kind"`
		Amount cents      `json:"amount"` // negative for a refund
	} `json:"order_adjustments,omitzero"`
}

type wireTransaction struct {
	Kind   loose.Text `json:"kind"`
	Status loose.Text `json:"status"`
	Amount cents      `json:"amount"`
}

type wireShippingLine struct {
	Subtotal struct {
		Shop money `json:"shop_money"`
	} `json:"subtotal_amount_set"`
}

func (w *wireRefund) refund(orderID int64) Refund {
	refund := Refund{ID: int64(w.ID), OrderID: orderID, Cents: int64(max(w.returned()-w.shipping(), 0))}
	for _, item := range w.Lines {
		line := item.Line.line()
		refund.Lines = append(refund.Lines, RefundLine{
			LineID:   item.LineID.Or(line.ID),
			Variant:  line.Variant,
			SKU:      line.SKU,
			Quantity: int(item.Quantity.Or(1)),
		})
	}
	return refund
}

func (w *wireRefund) returned() (sum cents) {
	for _, t := range w.Transactions {
		switch strings.ToLower(string(t.Kind + " " + t.Status)) {
		case "refund success", "refund pending":
			sum += t.Amount
		}
	}
	return sum
}

// shipping takes the larger of two sums, because a body may show refunded
// shipping as shipping lines, as adjustments (before 2024-10), or as both.
func (w *wireRefund) shipping() cents {
	var lines, adjustments cents
	for _, line := range w.Shipping {
		lines += line.Subtotal.Shop.Amount
	}
	for _, adjustment := range w.Adjustments {
		if adjustment.Kind == "shipping_refund" {
			adjustments -= adjustment.Amount
		}
	}
	return max(lines, adjustments)
}
