package simulation

import (
	"fmt"
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
	"onekit/tasso/tassosim"
)

const (
	holdTag      = "hold"
	blockedState = "HI"
	// lookLasts is how long before a send the last look at Shopify may be.
	lookLasts = 2 * time.Minute
)

// formerAddress is one that an order had until the merchant changed it.
type formerAddress struct {
	shopsim.Address
	changedIn []content
}

// shopHold is a time during which the merchant wanted an order kept back.
type shopHold struct {
	taggedIn    []content // none if it is Shopify's own hold or a risk of fraud, which only the Admin API shows
	from, until time.Time // the second is zero while it lasts
	lift        func() shopsim.Sale
}

// updateOrder has the merchant change something about a recent order other than its lines.
func (h *harness) updateOrder() {
	bought, order, open := h.recentOrder()
	if !open {
		return
	}
	h.clock.Advance(time.Second)
	hold := func(what string, sale shopsim.Sale, taggedIn []content, lift func() shopsim.Sale) {
		bought.holds = append(bought.holds, &shopHold{taggedIn: taggedIn, from: h.clock.Now(), lift: lift})
		h.changed(bought, what, sale)
	}
	switch n := h.rng.IntN(8); {
	case n < 3:
		to := bought.address
		to.Line1 = fmt.Sprintf("%d Forwarding Street", 1+h.counts["updates: addresses changed"])
		sale := h.shop.ChangeAddress(order.ID, to)
		bought.former, bought.address = append(bought.former, formerAddress{bought.address, contentsOf(sale.Webhooks, "orders/updated")}), to
		h.changed(bought, "updates: addresses changed", sale)
	case n == 3 || bought.onHold():
		h.changed(bought, "updates: nothing changed", h.shop.Touch(order.ID))
	case n < 6:
		sale := h.shop.SetTags(order.ID, "vip", holdTag)
		hold("updates: hold tags", sale, contentsOf(sale.Webhooks, "orders/updated"), func() shopsim.Sale { return h.shop.SetTags(order.ID, "vip") })
	case n == 6:
		hold("updates: holds in Shopify", h.shop.HoldFulfilment(order.ID), nil, func() shopsim.Sale { return h.shop.ReleaseFulfilment(order.ID) })
	default:
		hold("updates: high risks of fraud", h.shop.SetHighRisk(order.ID, true), nil, func() shopsim.Sale { return h.shop.SetHighRisk(order.ID, false) })
	}
}

func (p *purchase) onHold() bool { return len(p.holds) > 0 && p.holds[len(p.holds)-1].until.IsZero() }

func (h *harness) liftHold(bought *purchase) {
	h.clock.Advance(time.Second)
	last := bought.holds[len(bought.holds)-1]
	last.until = h.clock.Now()
	h.changed(bought, "updates: holds lifted", last.lift())
}

// everHad reports whether a Tasso order went to an address that the purchase has or had.
func (p *purchase) everHad(order tassosim.Order) bool {
	return wentTo(order, p.address) || slices.ContainsFunc(p.former, func(a formerAddress) bool { return wentTo(order, a.Address) })
}

// rightAddress is everHad, less the addresses whose change the service had been told of. An operator's correction outranks a later change.
func (h *harness) rightAddress(bought *purchase, order tassosim.Order) bool {
	return wentTo(order, bought.address) || slices.ContainsFunc(bought.former, func(a formerAddress) bool {
		return wentTo(order, a.Address) && (bought.corrected || !h.acknowledgedBefore(a.changedIn, order.CreatedAt))
	})
}

// heldAt reports whether the service had to keep a purchase's kits back at a time.
func (h *harness) heldAt(bought *purchase, at time.Time) bool {
	if at.Before(bought.PaidAt.Add(h.config.SendAfter)) || bought.address.State == blockedState && !bought.stateOverruled {
		return true
	}
	return !bought.holdOverruled && slices.ContainsFunc(bought.holds, func(hold *shopHold) bool {
		known := h.acknowledgedBefore(hold.taggedIn, at) || !h.noAdminAPI && at.After(hold.from.Add(lookLasts))
		return known && (hold.until.IsZero() || at.Before(hold.until))
	})
}
