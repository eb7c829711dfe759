package simulation

import (
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/shopify/shopifysim"
)

// recentOrder picks an order, often the last, and reports whether it can still be changed.
func (h *harness) recentOrder() (*purchase, shopifysim.Order, bool) {
	bought := h.purchases[max(len(h.purchases)-1-h.rng.IntN(pick(h.rng, 1, 1, 8)), 0)]
	sale, _ := h.shop.Sale(bought.OrderID)
	order, _ := h.shop.Shopify.Order(bought.OrderID)
	order.Lines = slices.DeleteFunc(slices.Clone(order.Lines), func(l shopifysim.Line) bool { return l.Current() == 0 })
	return bought, order, !sale.Cancelled && !sale.Refunded && len(order.Lines) > 0
}

func (h *harness) oneOffKit() shopsim.Product {
	return pick(h.rng, shopsim.OneOffKit(), shopsim.AddOnKit())
}

// changed notes what an edit or a refund did to an order's units, and sends its webhooks.
func (h *harness) changed(bought *purchase, what string, sale shopsim.Sale) {
	h.record(what, sale.OrderID, sale.Lines, "money refunded", sale.MoneyRefunded)
	bought.countUnits(sale, h.clock.Now(), false)
	h.send(sale.OrderID, sale.Webhooks...)
}

// reverseOrder cancels a recent order, or refunds all or part of it.
func (h *harness) reverseOrder() {
	bought, order, open := h.recentOrder()
	if !open {
		return
	}
	line := pick(h.rng, order.Lines...)
	switch n := h.rng.IntN(10); {
	case n < 3:
		h.changed(bought, "orders cancelled", h.shop.CancelOrder(order.ID))
	case order.Outstanding > 0: // there may be no money left to return
		h.changed(bought, "edits: lines removed", h.shop.RemoveLine(order.ID, line.ID))
	case n < 5:
		h.changed(bought, "refunds of a whole order", h.shop.Refund(order.ID))
	case n < 8:
		h.changed(bought, "refunds of one unit", h.shop.RefundUnits(order.ID, line.ID, 1))
	default:
		h.changed(bought, "refunds of money alone", h.shop.RefundMoney(order.ID, pick(h.rng, 1000, line.Cents, line.Cents)))
	}
}

// editOrder has the merchant edit a recent order. The buyer pays any balance at once, later or never.
func (h *harness) editOrder() {
	bought, order, open := h.recentOrder()
	if !open {
		return
	}
	h.clock.Advance(time.Second)
	line := pick(h.rng, order.Lines...)
	switch n := h.rng.IntN(8); {
	case n < 2 && shopsim.ProductOf(line.Variant, line.SKU).Panel == "":
		h.changed(bought, "edits: units added", h.shop.AddUnits(order.ID, line.ID, 1))
	case n < 4:
		h.changed(bought, "edits: lines added", h.shop.AddLine(order.ID, h.oneOffKit()))
	case n < 5:
		h.changed(bought, "edits: lines removed", h.shop.RemoveLine(order.ID, line.ID))
	default:
		h.changed(bought, "edits: exchanges", h.shop.Exchange(order.ID, line.ID, h.oneOffKit()))
	}
	switch pick(h.rng, "now", "now", "later", "never") {
	case "now":
		h.payBalance(bought)
	case "later":
		h.unpaid = append(h.unpaid, bought)
	}
}

func (h *harness) payBalance(bought *purchase) {
	if order, _ := h.shop.Shopify.Order(bought.OrderID); order.Outstanding > 0 && order.CancelledAt.IsZero() {
		h.changed(bought, "edits: balances paid", h.shop.PayBalance(order.ID))
	}
}

// settleBalance removes a line that was never paid for, and collects what is then left to pay.
func (h *harness) settleBalance(bought *purchase) {
	order, _ := h.shop.Shopify.Order(bought.OrderID)
	if order.Outstanding == 0 {
		h.changed(bought, "updates: nothing changed", h.shop.Touch(order.ID))
	}
	if last := order.Lines[len(order.Lines)-1]; order.Outstanding > 0 && last.Current() > 0 && len(bought.unitsOn(last.ID)) == 0 && h.chance(0.5) {
		h.changed(bought, "edits: lines removed", h.shop.RemoveLine(order.ID, last.ID))
	}
	h.payBalance(bought)
}

// payOldestBalance has the buyer who has put it off for longest pay for an edit.
func (h *harness) payOldestBalance() {
	if len(h.unpaid) > 0 {
		h.payBalance(h.unpaid[0])
		h.unpaid = h.unpaid[1:]
	}
}
