package fulfillment

import (
	"cmp"
	"slices"
	"strings"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/schema"
)

// facts is all that we know of one order.
type facts struct {
	order     inbox.Order // zero but for its ID until Shopify or Joy has told of it
	charge    *inbox.Charge
	reversals []inbox.Reversal
	kits      []Kit
}

func loadFacts(r schema.Reader, orderID int64) (*facts, error) {
	order, err := inbox.GetOrder(r, orderID)
	if err != nil {
		return nil, err
	}
	return factsOf(r, cmp.Or(order, &inbox.Order{ID: orderID}))
}

func factsOf(r schema.Reader, order *inbox.Order) (f *facts, err error) {
	f = &facts{order: *order}
	if f.charge, err = inbox.ChargeOfOrder(r, order.ID); err != nil {
		return nil, err
	}
	if f.reversals, err = inbox.Reversals(r, order.ID); err != nil {
		return nil, err
	}
	f.kits, err = KitsOfOrder(r, order.ID)
	return f, err
}

// buyer is the order's customer, else the charge's.
func (f *facts) buyer() int64 {
	if f.order.CustomerID == 0 && f.charge != nil {
		return f.charge.CustomerID
	}
	return f.order.CustomerID
}

// address is where the kit should go: an operator's word, else the charge's, else the order's.
func (f *facts) address(k *Kit) inbox.Address {
	switch {
	case k.Overrides.Address != nil:
		return *k.Overrides.Address
	case f.charge != nil && (f.charge.Contact.Address.Line1 != "" || f.order.Contact.Address.Line1 == ""):
		return f.charge.Contact.Address
	default:
		return f.order.Contact.Address
	}
}

// lines returns the charge's lines, then any that only the order has. A charge
// knows nothing of later edits and refunds, so those are taken from the order.
func (f *facts) lines() []inbox.Line {
	unmatched := slices.Clone(f.order.Lines)
	var lines []inbox.Line
	if f.charge != nil {
		for _, line := range f.charge.Lines {
			i := slices.IndexFunc(unmatched, func(other inbox.Line) bool { return sameProduct(line, other) })
			if i < 0 {
				i = slices.IndexFunc(unmatched, func(other inbox.Line) bool { return sameSKU(line, other) })
			}
			if i >= 0 {
				ordered := unmatched[i]
				unmatched = slices.Delete(unmatched, i, i+1)
				line.ID, line.Quantity, line.Removed = ordered.ID, ordered.Quantity, ordered.Removed
				line.SKU, line.Variant = cmp.Or(line.SKU, ordered.SKU), cmp.Or(line.Variant, ordered.Variant)
			}
			lines = append(lines, line)
		}
	}
	lines = append(lines, unmatched...)
	for i, line := range lines {
		// A newer copy of the order counts refunded units as removed, so the two are not added.
		lines[i].Removed = max(line.Removed, f.refunded(line))
	}
	return lines
}

func (f *facts) refunded(line inbox.Line) (units int) {
	for _, reversal := range f.reversals {
		byID := line.ID != 0 && reversal.Line.ID != 0
		if byID && line.ID == reversal.Line.ID || !byID && sameProduct(line, reversal.Line) {
			units += reversal.Line.Quantity
		}
	}
	return units
}

func sameProduct(a, b inbox.Line) bool {
	if a.Variant != 0 && b.Variant != 0 {
		return a.Variant == b.Variant
	}
	return sameSKU(a, b)
}

func sameSKU(a, b inbox.Line) bool { return a.SKU != "" && strings.EqualFold(a.SKU, b.SKU) }

// kitLine is a line that the catalog maps.
type kitLine struct {
	inbox.Line
	item catalog.Item
	// rival is what the SKU maps to, if the variant maps to another configuration.
	rival *catalog.Item
}

func (l kitLine) units() int { return max(l.Quantity-l.Removed, 0) }

func kitLines(products *catalog.Catalog, lines []inbox.Line) (mapped []kitLine) {
	for _, line := range lines {
		bySKU, knownSKU := products.BySKU(line.SKU)
		byVariant, knownVariant := products.ByVariant(line.Variant)
		switch {
		case knownVariant && knownSKU && bySKU.Configuration != byVariant.Configuration:
			mapped = append(mapped, kitLine{line, byVariant, &bySKU})
		case knownVariant:
			mapped = append(mapped, kitLine{line, byVariant, nil})
		case knownSKU:
			mapped = append(mapped, kitLine{line, bySKU, nil})
		}
	}
	return mapped
}

// unclaimedLines returns the kit lines, less one unit for each live kit numbered below number.
func (f *facts) unclaimedLines(products *catalog.Catalog, number int) []kitLine {
	lines := kitLines(products, f.lines())
	for _, earlier := range f.kits {
		if earlier.Number >= number || earlier.Replaces != "" || earlier.State.Stopped() {
			continue
		}
		if i := slices.IndexFunc(lines, func(l kitLine) bool { return l.units() > 0 && earlier.isFor(l) }); i >= 0 {
			lines[i].Removed++
		}
	}
	return lines
}

// linesFor returns the lines that the kit could be for.
func (f *facts) linesFor(products *catalog.Catalog, k *Kit) []kitLine {
	number := k.Number
	if k.Replaces != "" {
		number = 1 // a replacement takes no further unit
	}
	return slices.DeleteFunc(f.unclaimedLines(products, number), func(l kitLine) bool { return !k.isFor(l) })
}

// isFor reports whether the kit could be for the line. The automatic kit may be for any, until it is sent.
func (k *Kit) isFor(line kitLine) bool {
	return k.SKU == "" || k.Number == 1 && !k.State.Sent() || k.SKU == line.item.SKU
}

func countUnits(lines []kitLine) (units int) {
	for _, line := range lines {
		units += line.units()
	}
	return units
}

// HasKitLine reports whether the catalog maps any of the lines.
func (s *Service) HasKitLine(lines []inbox.Line) bool { return len(kitLines(s.Catalog, lines)) > 0 }
