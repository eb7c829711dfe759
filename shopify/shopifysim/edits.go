package shopifysim

import (
	"fmt"
	"slices"
	"time"
)

// Units is so many units of an order's line.
type Units struct {
	LineID   int64
	Quantity int
}

// Edit adds lines to an order, and adds units to its lines or, for a negative
// Quantity, removes them. No money moves: an order that now costs more is
// partially_paid, and removed units are written as a refund with no
// transaction. The Refund is zero if nothing was removed.
func (s *Sim) Edit(orderID int64, added []Line, changes ...Units) (Refund, Order) {
	return s.amend(orderID, func(order *Order, refund *Refund) {
		before := order.total()
		for _, line := range added {
			order.Lines = append(order.Lines, s.withDefaults(line))
		}
		for _, change := range changes {
			if change.Quantity > 0 {
				order.line(change.LineID).Quantity += change.Quantity
			} else {
				refund.Lines = append(refund.Lines, order.remove(change.LineID, -change.Quantity))
			}
		}
		order.Outstanding += order.total() - before
	})
}

// PayBalance pays what an edit left outstanding.
func (s *Sim) PayBalance(orderID int64) Order {
	_, order := s.amend(orderID, func(order *Order, _ *Refund) {
		if order.Outstanding <= 0 {
			panic(fmt.Sprintf("shopifysim: order %d has no balance to pay", orderID))
		}
		order.Outstanding = 0
	})
	return order
}

// Refund refunds all units of the lines named, or of every line if none is.
// If that leaves no unit, it refunds the shipping too.
func (s *Sim) Refund(orderID int64, lineIDs ...int64) (Refund, Order) {
	return s.amend(orderID, func(order *Order, refund *Refund) {
		var units []Units
		for _, line := range order.Lines {
			if line.Current() > 0 && (len(lineIDs) == 0 || slices.Contains(lineIDs, line.ID)) {
				units = append(units, Units{line.ID, line.Current()})
			}
		}
		order.refundUnits(refund, units)
		if !slices.ContainsFunc(order.Lines, func(l Line) bool { return l.Current() > 0 }) {
			refund.ShippingCents = min(shippingCents, order.netPaid())
			order.refundMoney(refund, order.netPaid())
		}
	})
}

// RefundUnits refunds units and their tax, and no shipping.
func (s *Sim) RefundUnits(orderID int64, units ...Units) (Refund, Order) {
	return s.amend(orderID, func(order *Order, refund *Refund) { order.refundUnits(refund, units) })
}

// RefundMoney refunds an amount and names no line. Any more than the buyer has paid is left out.
func (s *Sim) RefundMoney(orderID int64, cents int) (Refund, Order) {
	return s.amend(orderID, func(order *Order, refund *Refund) { order.refundMoney(refund, min(cents, order.netPaid())) })
}

// amend applies a change, records the refund that it filled in, if any, and
// sets the financial status. The order gets a later updated_at even if the clock stands still.
func (s *Sim) amend(orderID int64, change func(*Order, *Refund)) (refund Refund, _ Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	order := s.update(orderID, time.Second, func(order *Order) {
		if change(order, &refund); refund.Lines != nil || refund.Cents > 0 {
			refund.ID, refund.OrderID, refund.At, refund.Status = firstRefundID+int64(len(s.refunded)), orderID, order.UpdatedAt, "success"
			s.refunded[refund.ID] = order
			order.Refunds = append(order.Refunds, refund)
		}
		order.FinancialStatus = order.statusOfPayments()
	})
	return refund, order
}

func (o *Order) statusOfPayments() string {
	switch {
	case o.Outstanding > 0:
		return "partially_paid"
	case !slices.ContainsFunc(o.Refunds, func(r Refund) bool { return r.Cents > 0 }):
		return "paid"
	case o.netPaid() > 0:
		return "partially_refunded"
	default:
		return "refunded"
	}
}

func (o *Order) line(id int64) *Line {
	at := slices.IndexFunc(o.Lines, func(l Line) bool { return l.ID == id })
	if at < 0 {
		panic(fmt.Sprintf("shopifysim: order %d has no line %d", o.ID, id))
	}
	return &o.Lines[at]
}

// remove takes units off a line, and returns them as the line of a refund.
func (o *Order) remove(lineID int64, quantity int) Line {
	line := o.line(lineID)
	if quantity < 1 || quantity > line.Current() {
		panic(fmt.Sprintf("shopifysim: can't remove %d of the %d units of line %d", quantity, line.Current(), lineID))
	}
	line.Removed += quantity
	removed := *line
	removed.Quantity, removed.Removed = quantity, 0
	return removed
}

// refundUnits returns the units' price, less any balance that the buyer still owes.
func (o *Order) refundUnits(refund *Refund, units []Units) {
	before, paid := o.total(), o.netPaid()
	for _, u := range units {
		refund.Lines = append(refund.Lines, o.remove(u.LineID, u.Quantity))
	}
	price := before - o.total()
	o.Outstanding -= price
	o.refundMoney(refund, max(min(price, -o.Outstanding, paid), 0))
	if paid == refund.Cents { // the shop owes nothing more, whatever earlier refunds of money covered
		o.credited, o.Outstanding = o.total()-max(o.Outstanding, 0), max(o.Outstanding, 0)
	}
}

// refundMoney first settles what the shop owes for removed units. The rest is a credit.
func (o *Order) refundMoney(refund *Refund, cents int) {
	settled := min(cents, max(-o.Outstanding, 0))
	o.Outstanding += settled
	o.credited += cents - settled
	refund.Cents += cents
}

// total is the price of the current units, with tax and shipping.
func (o *Order) total() int {
	subtotal := 0
	for _, line := range o.Lines {
		subtotal += line.unitCents() * line.Current()
	}
	return subtotal + taxOn(subtotal) + shippingCents
}

// netPaid is what the buyer has paid and not been refunded.
func (o *Order) netPaid() int { return o.total() - o.Outstanding - o.credited }
