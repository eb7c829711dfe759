package ingest

import (
	"cmp"
	"database/sql"
	"fmt"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/shopify"
	"onekit/shopify/joy"
)

func (s *Service) readShopify(d inbox.Delivery, body []byte) (message, error) {
	switch d.Topic {
	case shopify.TopicRefundsCreate:
		refund, err := shopify.ParseRefund(body)
		return message{apply: func(tx *schema.Tx) (receipt, error) { return s.applyRefund(tx, refund) }}, err
	case shopify.TopicCustomersRedact, shopify.TopicCustomersDataRequest, shopify.TopicShopRedact:
		return readPrivacyRequest(d, body)
	default:
		order, err := shopify.ParseOrder(body)
		return message{apply: func(tx *schema.Tx) (receipt, error) { return s.applyOrder(tx, d, order, storedOrder(order)) }}, err
	}
}

func (s *Service) readJoy(d inbox.Delivery, body []byte) (message, error) {
	event, err := joy.Parse(d.Topic, body)
	if err != nil {
		return message{}, err
	}
	if d.Topic != shopify.TopicOrdersPaid || event.Order.ID == 0 {
		return message{apply: func(tx *schema.Tx) (receipt, error) { return noteJoyEvent(tx, d, event), nil }}, nil
	}
	// Joy's body may not say so, and its signed key has borne out the topic.
	event.Order.FinancialStatus = cmp.Or(event.Order.FinancialStatus, "paid")
	order := storedOrder(event.Order)
	// Joy's copy is second-hand, so it counts as the oldest, and only fills gaps.
	order.UpdatedAt, order.Contract = 0, event.ContractID
	order.Cycle = sql.Null[int64]{V: event.Cycle.Value, Valid: event.Cycle.Present}
	event.Order.UpdatedAt = cmp.Or(event.Order.UpdatedAt, event.At)
	return message{apply: func(tx *schema.Tx) (receipt, error) {
		noteContract(tx, order)
		return s.applyOrder(tx, d, event.Order, order)
	}}, nil
}

// noteContract puts Joy's contract and cycle into the order's history, once.
func noteContract(tx *schema.Tx, order inbox.Order) {
	if stored, _ := inbox.GetOrder(tx.Reader, order.ID); order.Contract == "" || stored != nil && stored.Contract != "" {
		return
	}
	text := "billed by Joy under contract " + order.Contract
	if order.Cycle.Valid {
		text += fmt.Sprintf(", cycle %d", order.Cycle.V)
	}
	journal.Record(tx, journal.Entry{Subject: journal.Order(order.ID), Event: "joy.contract", Text: text})
}

func noteJoyEvent(tx *schema.Tx, d inbox.Delivery, event joy.Event) receipt {
	done := receipt{subject: journal.Named("contract", cmp.Or(event.ContractID, "unknown"))}
	if event.Order.ID != 0 {
		done = receipt{subject: journal.Order(event.Order.ID), forget: erasedOrder(tx, event.Order.ID)}
	}
	if d.Subject == "" { // not a replay
		journal.Record(tx, journal.Entry{Subject: done.subject, Event: "joy.event", Text: d.Topic})
	}
	return done
}

func storedOrder(o shopify.Order) inbox.Order {
	order := inbox.Order{
		ID: o.ID, Name: o.Name, CustomerID: o.CustomerID, Test: o.Test, UpdatedAt: schema.At(o.UpdatedAt),
		Contact: inbox.Contact{Email: o.Email, FirstName: o.FirstName, LastName: o.LastName, Address: inbox.Address(o.Address)},
	}
	for _, line := range o.Lines {
		order.Lines = append(order.Lines, inbox.Line{
			ID: line.ID, Variant: line.Variant, SKU: line.SKU, Quantity: max(line.Quantity, line.Current), Removed: max(line.Quantity-line.Current, 0),
		})
	}
	return order
}

// orderTime stands in for the time of payment, which an order does not carry.
// It errs early, which widens the search for a kit that has shipped already.
func orderTime(o shopify.Order) schema.Time {
	return cmp.Or(schema.At(o.ProcessedAt), schema.At(o.CreatedAt), schema.At(o.UpdatedAt))
}

// applyOrder goes by what the signed body says, and not by the unsigned topic.
func (s *Service) applyOrder(tx *schema.Tx, d inbox.Delivery, wire shopify.Order, order inbox.Order) (receipt, error) {
	done := receipt{subject: journal.Order(order.ID)}
	paidAt := min(cmp.Or(orderTime(wire), d.ReceivedAt), d.ReceivedAt)
	if done.forget = erased(tx, order.CustomerID, paidAt) || order.CustomerID == 0 && erasedOrder(tx, order.ID); done.forget {
		order.Contact = inbox.Contact{}
	}
	cancelled := !wire.CancelledAt.IsZero()
	announced := d.Topic == shopify.TopicOrdersPaid
	switch {
	case d.Topic == shopify.TopicOrdersCancelled && !cancelled:
		done.ignored = "the order is not cancelled"
		return done, nil
	case !wire.Paid() && !wire.Refunded() && !cancelled:
		done.ignored = "the order is not paid"
		return done, nil
	case (wire.Paid() || wire.Refunded()) && (announced || paidAt >= s.Floor):
		order.PaidAt = paidAt
	}
	if cancelled {
		inbox.SaveReversal(tx, inbox.Reversal{OrderID: order.ID, Kind: inbox.OrderCancelled})
	}
	if wire.Refunded() {
		inbox.SaveReversal(tx, inbox.Reversal{OrderID: order.ID, Kind: inbox.OrderRefunded})
	}
	err := s.Kits.OrderChanged(tx, inbox.SaveOrder(tx, order))
	if announced && order.PaidAt != 0 {
		s.Kits.FlagLateCapture(tx, &order)
	}
	return done, err
}

func (s *Service) applyRefund(tx *schema.Tx, refund shopify.Refund) (receipt, error) {
	done := receipt{subject: journal.Order(refund.OrderID), forget: erasedOrder(tx, refund.OrderID)}
	if len(refund.Lines) == 0 {
		done.ignored = fmt.Sprintf("refund %d names no line", refund.ID)
		return done, nil
	}
	for _, line := range refund.Lines {
		inbox.SaveReversal(tx, inbox.Reversal{OrderID: refund.OrderID, Kind: inbox.LineRefunded, RefundID: refund.ID,
			Line: inbox.Line{ID: line.LineID, Variant: line.Variant, SKU: line.SKU, Quantity: line.Quantity}})
	}
	return done, s.Kits.Review(tx, refund.OrderID)
}

// erased reports whether something that a customer did at a time is covered by their erasure.
func erased(tx *schema.Tx, customerID int64, at schema.Time) bool {
	erasedAt, _ := subscriber.ErasedAt(tx.Reader, customerID)
	return erasedAt != 0 && at <= erasedAt
}

// erasedOrder is erased for a body that names only an order.
func erasedOrder(tx *schema.Tx, orderID int64) bool {
	order, _ := inbox.GetOrder(tx.Reader, orderID)
	return order != nil && erased(tx, order.CustomerID, order.PaidAt)
}

// stillErased reports whether a customer was erased and has not subscribed again.
func stillErased(tx *schema.Tx, customerID int64) bool {
	if !erased(tx, customerID, 0) {
		return false
	}
	person, _ := subscriber.Get(tx.Reader, customerID)
	return person == nil
}
