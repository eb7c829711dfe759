package ingest

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"onekit/fulfillment"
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
	// Joy's copy is second-hand, so it counts as the oldest, and only fills gaps.
	undated := event.Order
	undated.UpdatedAt = time.Time{}
	order := storedOrder(undated)
	order.Contract = event.ContractID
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
		ID: o.ID, Name: o.Name, CustomerID: o.CustomerID, Test: o.Test, UpdatedAt: schema.At(o.UpdatedAt), Tags: o.Tags,
		Contact: inbox.Contact{Email: o.Email, FirstName: o.FirstName, LastName: o.LastName, Address: inbox.Address(o.Address)},
	}
	if o.Address.Line1 != "" {
		order.AddressAt = order.UpdatedAt
	}
	for _, sold := range o.Lines {
		line := inbox.Line{
			ID: sold.ID, Variant: sold.Variant, SKU: sold.SKU, Cents: sold.Cents,
			Quantity: max(sold.Quantity, sold.Current), Removed: max(sold.Quantity-sold.Current, 0),
		}
		if sold.SKU != "" || sold.Variant != 0 { // the title of a custom line is free text, and may name someone
			line.Title = sold.Title
		}
		// An edit that adds a unit leaves the order partly paid until the balance is.
		if o.Paid() || o.Refunded() {
			line.FirstPaidAt, line.PaidAt = order.UpdatedAt, order.UpdatedAt
		} else {
			line.Unpaid = line.Quantity
		}
		order.Lines = append(order.Lines, line)
	}
	return order
}

// reversalsIn returns the cancellation and the refunds that a copy of an order shows.
func reversalsIn(o shopify.Order) (all []inbox.Reversal) {
	if !o.CancelledAt.IsZero() {
		all = append(all, inbox.Reversal{OrderID: o.ID, Kind: inbox.OrderCancelled})
	}
	if o.Refunded() && len(o.Lines) == 0 {
		all = append(all, inbox.Reversal{OrderID: o.ID, Kind: inbox.OrderRefunded})
	}
	for _, line := range o.Lines {
		if o.Refunded() {
			refunded := inbox.Line{ID: line.ID, Quantity: line.Quantity}
			if line.ID == 0 {
				refunded = inbox.Line{} // it can't be told from the others, so this covers them all
			}
			all = append(all, inbox.Reversal{OrderID: o.ID, Kind: inbox.OrderRefunded, Line: refunded})
		}
	}
	for _, refund := range o.Refunds {
		all = append(all, reversalsOf(refund)...)
	}
	return all
}

func reversalsOf(refund shopify.Refund) (all []inbox.Reversal) {
	for _, line := range refund.Lines {
		all = append(all, inbox.Reversal{OrderID: refund.OrderID, Kind: inbox.LineRefunded, RefundID: refund.ID,
			Line: inbox.Line{ID: line.LineID, Variant: line.Variant, SKU: line.SKU, Quantity: line.Quantity}})
	}
	if len(all) == 0 && refund.Cents > 0 {
		all = append(all, inbox.Reversal{OrderID: refund.OrderID, Kind: inbox.MoneyRefunded, RefundID: refund.ID, Line: inbox.Line{Cents: refund.Cents}})
	}
	return all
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
		order.Contact, order.Tags = inbox.Contact{}, s.Settings.HoldTagsIn(order.Tags)
	}
	// This topic fires for every change to every order, most of which are nothing to onekit.
	if d.Topic == shopify.TopicOrdersUpdated {
		if changes, err := s.changesAnything(tx.Reader, wire, order); !changes {
			done.ignored, done.unneeded = "it changes nothing that onekit uses", true
			inbox.Confirm(tx, order)
			return done, err
		}
	}
	cancelled := !wire.CancelledAt.IsZero()
	announced := d.Topic == shopify.TopicOrdersPaid
	switch {
	case d.Topic == shopify.TopicOrdersCancelled && !cancelled:
		done.ignored = "the order is not cancelled"
		return done, nil
	case !wire.Paid() && !wire.Refunded() && !wire.PartlyPaid() && !cancelled:
		done.ignored = "the order is not paid"
		return done, nil
	case (wire.Paid() || wire.Refunded()) && (announced || paidAt >= s.Settings.Floor || hasKit(tx, order.ID)):
		order.PaidAt = paidAt
	}
	if announced && order.PaidAt != 0 {
		order.AnnouncedAt = order.UpdatedAt
	}
	for _, reversal := range reversalsIn(wire) {
		inbox.SaveReversal(tx, reversal)
	}
	return done, s.Kits.OrderSaved(tx, inbox.SaveOrder(tx, order))
}

// hasKit reports whether an order is followed already, as an imported one is however old.
func hasKit(tx *schema.Tx, orderID int64) bool {
	k, _ := fulfillment.GetKit(tx.Reader, fulfillment.Ref{OrderID: orderID, Number: 1})
	return k != nil
}

func (s *Service) applyRefund(tx *schema.Tx, refund shopify.Refund) (receipt, error) {
	done := receipt{subject: journal.Order(refund.OrderID), forget: erasedOrder(tx, refund.OrderID)}
	reversals := reversalsOf(refund)
	if len(reversals) == 0 {
		done.ignored = fmt.Sprintf("refund %d names no line, and returns no money for one", refund.ID)
		return done, nil
	}
	for _, reversal := range reversals {
		inbox.SaveReversal(tx, reversal)
	}
	return done, s.Kits.Reconcile(tx, refund.OrderID)
}

// erased reports whether something that a customer did at a time is covered by their erasure.
func erased(tx *schema.Tx, customerID int64, at schema.Time) bool {
	erasedAt, _ := subscriber.ErasedAt(tx.Reader, subscriber.Holder(customerID))
	return erasedAt != 0 && at <= erasedAt
}

// erasedOrder is erased for a body that names only an order.
func erasedOrder(tx *schema.Tx, orderID int64) bool {
	order, _ := inbox.GetOrder(tx.Reader, orderID)
	return order != nil && erased(tx, order.CustomerID, order.PaidAt)
}

// changesAnything reports whether a copy of an order that was not announced as paid is worth acting on. Most updates, such as a fulfilment, are not.
func (s *Service) changesAnything(r schema.Reader, wire shopify.Order, order inbox.Order) (bool, error) {
	k, errKit := fulfillment.GetKit(r, fulfillment.Ref{OrderID: order.ID, Number: 1})
	stored, errOrder := inbox.GetOrder(r, order.ID)
	reversalsKnown, err := inbox.AllStored(r, reversalsIn(wire))
	if err := cmp.Or(errKit, errOrder, err); err != nil || k == nil && orderTime(wire) < s.Settings.Floor {
		return false, err
	}
	paid := wire.Paid() || wire.Refunded()
	if !reversalsKnown || k == nil && paid || stored == nil {
		return !reversalsKnown || paid || wire.PartlyPaid(), nil
	}
	// A line's counts matter. Its names and price do not change, and each copy may spell them otherwise.
	sameCounts := func(a, b inbox.Line) bool {
		return a.ID == b.ID && a.Quantity == b.Quantity && a.Removed == b.Removed && a.Unpaid == b.Unpaid
	}
	merged := inbox.Merge(order, *stored)
	return merged.Contact != stored.Contact || merged.CustomerID != stored.CustomerID || !slices.Equal(s.Settings.HoldTagsIn(merged.Tags), s.Settings.HoldTagsIn(stored.Tags)) ||
		!slices.EqualFunc(merged.Lines, inbox.MergeLines(stored.Lines, nil), sameCounts), nil
}
