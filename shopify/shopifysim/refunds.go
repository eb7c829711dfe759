package shopifysim

import (
	"slices"
	"strings"
	"time"

	"onekit/internal/remote/remotesim"
)

// Refund is a refund. The Quantity of each line is the number of units refunded.
type Refund struct {
	ID, OrderID   int64
	At            time.Time
	Lines         []Line
	Cents         int    // the amount of its one transaction; with 0 it has none
	Status        string // of that transaction
	ShippingCents int    // the part of Cents that is for shipping
}

// Body returns the body of refunds/create.
func (r Refund) Body() []byte { return encode(r.wire()) }

type wireRefund struct {
	ID           int64                `json:"id"`
	GID          string               `json:"admin_graphql_api_id"`
	OrderID      int64                `json:"order_id"`
	CreatedAt    *string              `json:"created_at"`
	ProcessedAt  *string              `json:"processed_at"`
	Lines        []wireRefundLine     `json:"refund_line_items"`
	Shipping     []wireRefundShipping `json:"refund_shipping_lines"`
	Transactions []wireTransaction    `json:"transactions"`
}

type wireRefundLine struct {
	LineID   int64    `json:"line_item_id"`
	Quantity int      `json:"quantity"`
	Restock  string   `json:"restock_type"`
	Subtotal moneySet `json:"subtotal_set"`
	Line     wireLine `json:"line_item"`
}

type wireRefundShipping struct {
	Subtotal moneySet `json:"subtotal_amount_set"`
}

type wireTransaction struct {
	Kind     string `json:"kind"`
	Status   string `json:"status"`
	Amount   string `json:"amount"`
	Currency string `json:"currency"`
}

func (r Refund) wire() wireRefund {
	wire := wireRefund{
		r.ID, gid("Refund", r.ID), r.OrderID, shopTime(r.At), shopTime(r.At),
		[]wireRefundLine{}, []wireRefundShipping{}, []wireTransaction{},
	}
	for _, line := range r.Lines {
		wire.Lines = append(wire.Lines, wireRefundLine{line.ID, line.Quantity, "cancel", moneyOf(line.unitCents() * line.Quantity), line.wire()})
	}
	if r.ShippingCents > 0 {
		wire.Shipping = append(wire.Shipping, wireRefundShipping{moneyOf(r.ShippingCents)})
	}
	if r.Cents > 0 {
		wire.Transactions = append(wire.Transactions, wireTransaction{"refund", r.Status, remotesim.Dollars(r.Cents), "USD"})
	}
	return wire
}

func (s *Sim) findRefund(f field) any {
	id := idOf("Refund", argument[string](f, "id"))
	if order := s.refunded[id]; s.visible(order) {
		return order.Refunds[slices.IndexFunc(order.Refunds, func(r Refund) bool { return r.ID == id })].node()
	}
	return nil
}

func (r Refund) node() object {
	return func(f field) any {
		switch wire := r.wire(); f.name {
		case "refundLineItems":
			return pageOf(f, r.Lines, func(l Line) object { return record(property{"id", gid("RefundLineItem", l.ID)}) })
		case "refundShippingLines":
			return pageOf(f, wire.Shipping, func(wireRefundShipping) object {
				return record(property{"subtotalAmountSet", moneyBag(r.ShippingCents)})
			})
		case "transactions":
			return pageOf(f, wire.Transactions, func(wireTransaction) object {
				return record(property{"kind", "REFUND"}, property{"status", strings.ToUpper(r.Status)}, property{"amountSet", moneyBag(r.Cents)})
			})
		default:
			return record(property{"id", wire.GID})(f)
		}
	}
}

func moneyBag(cents int) object {
	return record(property{"shopMoney", record(property{"amount", remotesim.Dollars(cents)})})
}
