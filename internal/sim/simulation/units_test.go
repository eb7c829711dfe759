package simulation

import (
	"slices"
	"time"

	"onekit/internal/sim/shopsim"
)

// unit is one kit that was paid for, as Shopify's ledger has it.
type unit struct {
	bought  *purchase
	product shopsim.Product
	lineID  int64

	paidAt, reversedAt time.Time // the second is zero unless it was cancelled, refunded or removed
	// A shop with no Admin API learns of each only from these webhooks, or from Recharge.
	paidIn, reversedIn             []content
	paidInCharge, reversedInCharge bool
}

func (u *unit) reversed() bool { return !u.reversedAt.IsZero() }

// countUnits brings a purchase's units up to date with the ledger. The units of a line are alike, so its last
// are the ones reversed. charged says that Recharge billed the units that are new.
func (p *purchase) countUnits(sale shopsim.Sale, now time.Time, charged bool) {
	for _, line := range sale.Lines {
		product := shopsim.ProductOf(line.Variant, line.SKU)
		if !product.IsKit() {
			continue
		}
		for len(p.unitsOn(line.ID)) < line.Quantity {
			p.units = append(p.units, &unit{bought: p, product: product, lineID: line.ID, paidAt: now,
				paidIn: contentsOf(sale.Webhooks, "orders/paid"), paidInCharge: charged})
		}
		for i, u := range p.unitsOn(line.ID) {
			if !u.reversed() && (i >= line.Current() || sale.Cancelled || sale.Refunded) {
				u.reversedAt, u.reversedInCharge = now, sale.Refunded && u.paidInCharge
				if sale.Cancelled || i >= line.Current() { // a refund of money does not say that it was the last of it
					u.reversedIn = contentsOf(sale.Webhooks, "orders/cancelled", "refunds/create")
				}
			}
		}
	}
}

func (p *purchase) unitsOn(lineID int64) []*unit {
	return filter(p.units, func(u *unit) bool { return u.lineID == lineID })
}

func (p *purchase) unitsOf(sku string) []*unit {
	return filter(p.units, func(u *unit) bool { return u.product.SKU == sku })
}

// wants reports whether any unit of the SKU is still paid for.
func (p *purchase) wants(sku string) bool {
	return slices.ContainsFunc(p.unitsOf(sku), func(u *unit) bool { return !u.reversed() })
}

func (h *harness) couldKnowPaid(u *unit) bool {
	return !h.noAdminAPI || u.paidInCharge || h.acknowledged(u.paidIn)
}

func (h *harness) couldKnowReversed(u *unit) bool {
	return u.reversed() && (!h.noAdminAPI || u.reversedInCharge || h.acknowledged(u.reversedIn))
}

// decision is an operator's word on one kit.
type decision struct {
	bought   *purchase
	kit, sku string
	at       time.Time
}

// decisionsOn returns the first decision on each of a purchase's kits of a SKU. A kit whose lines were not known had no SKU.
func decisionsOn(all []decision, bought *purchase, sku string) (found []decision) {
	for _, d := range all {
		if d.bought == bought && (d.sku == sku || d.sku == "") && !slices.ContainsFunc(found, func(f decision) bool { return f.kit == d.kit }) {
			found = append(found, d)
		}
	}
	return found
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}
