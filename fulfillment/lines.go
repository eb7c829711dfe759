package fulfillment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"onekit/internal/inbox"
	"onekit/schema"
)

// line is one line of the order, with what its charge and its refunds add.
type line struct {
	inbox.Line
	products []string // the keys that a kit may have claimed it under, the preferred one first
	paid     int      // units that have been paid for
	kept     int      // those of them that have not been cancelled, refunded or removed
	awaited  int      // units that are still on the order, and not known to be paid
	reversal Reason   // what became of the rest
	added    bool     // it, or a unit of it, came by an edit after the first payment
}

// lines merges the order's lines with the charge's. The counts are the order's once that is known.
func (f *facts) lines() []line {
	var charged []inbox.Line
	if f.charge != nil {
		charged = f.charge.Lines
	}
	ordered := f.order.Lines
	if len(ordered) == 0 {
		ordered = charged
	}
	pairs, firstPaidAt := pairLines(ordered, charged), firstPayment(ordered)
	lines := make([]line, len(ordered))
	for i, sold := range ordered {
		l := line{Line: sold, paid: cmp.Or(sold.Paid(), min(pairs[i].Quantity, sold.Quantity)), added: sold.PaidAt > firstPaidAt}
		// The charge says what Recharge billed, so its names come first.
		l.Subscription, l.Variant, l.SKU = pairs[i].Subscription, cmp.Or(pairs[i].Variant, sold.Variant), cmp.Or(pairs[i].SKU, sold.SKU)
		l.products = slices.Concat(productKeys(sold), productKeys(pairs[i]))
		if !l.added {
			l.PaidAt = f.paidAt()
		}
		var reversed int
		reversed, l.reversal = f.reversed(l, pairs[i].Quantity)
		l.kept = max(min(l.paid, l.Quantity-reversed), 0)
		l.awaited = max(l.Quantity-reversed-l.kept, 0)
		lines[i] = l
	}
	return lines
}

// paidAt is the time of the order's payment, else of the charge.
func (f *facts) paidAt() schema.Time {
	if f.order.PaidAt == 0 && f.charge != nil {
		return f.charge.ProcessedAt
	}
	return f.order.PaidAt
}

func firstPayment(lines []inbox.Line) (first schema.Time) {
	found := false
	for _, l := range lines {
		if l.Paid() > 0 && (!found || l.FirstPaidAt < first) {
			first, found = l.FirstPaidAt, true
		}
	}
	return first
}

// pairLines returns the charge's line for each of the order's, or the zero line. A charge has no line
// ids, so they are paired by variant, then by SKU, and last with any of the order's that has no SKU.
func pairLines(ordered, charged []inbox.Line) []inbox.Line {
	pairs, left := make([]inbox.Line, len(ordered)), slices.Clone(charged)
	for _, same := range []func(a, b inbox.Line) bool{sameVariant, sameSKU, func(a, _ inbox.Line) bool { return a.SKU == "" }} {
		for i, sold := range ordered {
			if j := slices.IndexFunc(left, func(billed inbox.Line) bool { return same(sold, billed) }); j >= 0 && pairs[i] == (inbox.Line{}) {
				pairs[i] = left[j]
				left = slices.Delete(left, j, j+1)
			}
		}
	}
	return pairs
}

func sameVariant(a, b inbox.Line) bool { return a.Variant != 0 && a.Variant == b.Variant }

func sameSKU(a, b inbox.Line) bool { return a.SKU != "" && strings.EqualFold(a.SKU, b.SKU) }

func productKeys(l inbox.Line) (keys []string) {
	if l.Variant != 0 {
		keys = append(keys, "variant:"+strconv.FormatInt(l.Variant, 10))
	}
	if l.SKU != "" {
		keys = append(keys, "sku:"+strings.ToLower(l.SKU))
	}
	return keys
}

// reversed returns how many of a line's units are no longer paid for, and why. One
// refund shows in several ways, so the largest count stands and they are not added up.
// A refund in full covers only what had been sold by then, since an edit may add more.
func (f *facts) reversed(l line, charged int) (units int, why Reason) {
	var inFull, byLine int
	for _, reversal := range f.reversals {
		named := reversal.Line
		switch byID := l.ID != 0 && named.ID != 0; {
		case reversal.Kind == inbox.OrderCancelled:
			return l.Quantity, OrderCancelled
		case reversal.Kind == inbox.MoneyRefunded:
		case reversal.Kind == inbox.ChargeRefunded && f.charge != nil:
			inFull = max(inFull, charged)
		case reversal.Kind != inbox.LineRefunded && named == inbox.Line{}:
			inFull = l.Quantity
		case byID && l.ID != named.ID, !byID && !sameVariant(l.Line, named) && !sameSKU(l.Line, named):
		case reversal.Kind == inbox.LineRefunded:
			byLine += named.Quantity
		default:
			inFull = max(inFull, named.Quantity)
		}
	}
	switch units = max(inFull, byLine, l.Removed); {
	case inFull > 0:
		return units, OrderRefunded
	case byLine > 0:
		return units, LineRefunded
	default:
		return units, LineRemoved
	}
}
