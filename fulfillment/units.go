package fulfillment

import (
	"cmp"
	"slices"
	"strings"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
)

// maxUnits bounds the kits that are claimed for one order.
const maxUnits = 200

// unitLine is a line of the order, with its row in the catalog and the kits that have claimed its units.
type unitLine struct {
	line
	item     catalog.Item // zero unless the catalog has it
	conflict string       // how its SKU and variant disagree, if they do
	kits     []*step
}

func (l *unitLine) inCatalog() bool { return l.item.SKU != "" }

// reversedUnits counts the units that were cancelled, refunded or removed.
func (l *unitLine) reversedUnits() int { return l.Quantity - l.kept - l.awaited }

// refundedAfterSend returns reversedUnits if the line's stored kits that are unsent are too few to account for them, and else 0.
func (l *unitLine) refundedAfterSend() int {
	sent, unsent := 0, 0
	for _, s := range l.kits {
		if s.State.Sent() {
			sent++
		} else if s.ID != 0 {
			unsent++
		}
	}
	if sent == 0 || unsent >= l.reversedUnits() {
		return 0
	}
	return l.reversedUnits()
}

// claimUnits gives each paid unit a kit, and each kit its line. A kit that exists is matched before any is added.
func (p *plan) claimUnits() {
	for _, sold := range p.facts.lines() {
		l := &unitLine{line: sold}
		l.item, l.conflict = p.catalog.Find(sold.SKU, sold.Variant)
		p.lines = append(p.lines, l)
	}
	// This order numbers the kits, so the first is the subscription's if there is one.
	slices.SortStableFunc(p.lines, func(a, b *unitLine) int {
		return cmp.Or(trueFirst(a.Subscription != 0, b.Subscription != 0), trueFirst(a.kept > 0, b.kept > 0), trueFirst(a.item.Panel != "", b.item.Panel != ""))
	})
	for _, s := range p.steps {
		s.Configuration = cmp.Or(s.Configuration, p.tassoOrders[s.TassoOrderID].Configuration) // an import names no test
	}
	for _, matches := range lineMatches {
		for _, s := range p.steps {
			for _, l := range p.lines {
				if s.line == nil && s.Original == 0 && matches(&s.Kit, l) {
					p.bind(s, l)
				}
			}
		}
	}
	p.putSubscriptionFirst()
	for _, l := range p.lines {
		// A line that has a kit stays a kit line, even if the catalog has dropped it.
		for (l.inCatalog() || len(l.kits) > 0) && len(l.kits) < l.paid && len(p.steps) < maxUnits {
			s := p.newKit()
			s.Decisions.RefundedBefore = l.refundedAfterSend()
			p.bind(s, l)
		}
		if l.inCatalog() || len(l.kits) > 0 {
			p.unclaimed += max(l.kept-len(l.kits), 0)
		}
	}
	if len(p.steps) == 0 {
		p.newKit() // a placeholder, so that every paid order says what became of it
	}
}

// lineMatches are the ways to tell which line a kit is for, the surest first. The later ones are for
// kits that have claimed no unit yet: placeholders, imported kits, and those of format version 1.
var lineMatches = []func(*Kit, *unitLine) bool{
	func(k *Kit, l *unitLine) bool { return k.Unit.LineID != 0 && k.Unit.LineID == l.ID },
	func(k *Kit, l *unitLine) bool {
		return len(l.kits) < l.paid && slices.Contains(l.products, k.Unit.Product)
	},
	func(k *Kit, l *unitLine) bool {
		return k.Unit.Product == "" && len(l.kits) < l.paid && k.SKU != "" && (strings.EqualFold(k.SKU, l.SKU) || k.SKU == l.item.SKU)
	},
	func(k *Kit, l *unitLine) bool {
		return k.Unit.Product == "" && len(l.kits) < l.paid && l.inCatalog() && k.Configuration == l.item.Configuration
	},
	func(k *Kit, l *unitLine) bool {
		// Whoever wrote off a placeholder did not mean a line that was added afterwards, and a kit of another test settles no unit.
		otherTest := k.State == Ordered && k.Configuration != "" && !k.Decisions.Imported
		return k.Unit.Product == "" && len(l.kits) < l.paid && l.inCatalog() && (!l.added || !k.writtenOff()) && !otherTest
	},
}

func (p *plan) newKit() *step {
	s := &step{Kit: Kit{OrderID: p.order.ID, Number: len(p.steps) + 1, PaidAt: p.paidAt(), ClaimedAt: p.now}}
	if s.PaidAt == 0 && len(p.kits) > 0 {
		s.PaidAt = p.kits[0].PaidAt // an imported kit's order may have no payment on record
	}
	p.steps = append(p.steps, s)
	return s
}

// bind ties a kit to one unit of a line. The kit takes its copy of the catalog's row then, and keeps it.
func (p *plan) bind(s *step, l *unitLine) {
	if s.Unit.Product == "" || s.Reason == CatalogConflict {
		item := l.item
		if !l.inCatalog() && len(l.kits) > 0 {
			item = l.kits[0].Item
		}
		if s.State.Sent() {
			s.SKU, s.Configuration = cmp.Or(s.SKU, item.SKU), cmp.Or(s.Configuration, item.Configuration)
		} else {
			s.Item = cmp.Or(item, s.Item)
		}
	}
	if s.Unit.Product == "" {
		s.Unit = Unit{Product: l.products[0], Ordinal: 1}
		for _, other := range p.steps {
			if other != s && other.Unit.Product == s.Unit.Product {
				s.Unit.Ordinal = max(s.Unit.Ordinal, other.Unit.Ordinal+1)
			}
		}
	}
	s.Unit.LineID, s.line, l.kits = l.ID, l, append(l.kits, s)
}

// putSubscriptionFirst renumbers two kits that waited for the charge, if that shows the other to be the subscription's.
func (p *plan) putSubscriptionFirst() {
	if len(p.lines) == 0 || p.lines[0].Subscription == 0 || len(p.lines[0].kits) == 0 {
		return
	}
	untouched := func(s *step) bool {
		return s.Reason == AwaitingCharge && !s.Decisions.Assigned && s.Decisions.Address == nil
	}
	if first, subscribed := p.steps[0], p.lines[0].kits[0]; first != subscribed && untouched(first) && untouched(subscribed) {
		p.steps[0], p.steps[subscribed.Number-1] = subscribed, first
		first.Number, subscribed.Number = subscribed.Number, 1
	}
}

// markReversed says which kits are no longer paid for. The units of a line are alike,
// so a refund is taken to be for the one that it is easiest to do without, and then stays with that one.
// It can't be for a unit that was added after it.
func (p *plan) markReversed() {
	stopped := func(s *step) bool { return s.sent == "" && s.Reason.Reversed() }
	for _, l := range p.lines {
		kits := slices.Clone(l.kits)
		addedSince := func(s *step) bool { return s.Decisions.RefundedBefore >= l.reversedUnits() }
		slices.SortStableFunc(kits, func(a, b *step) int {
			return cmp.Or(trueFirst(!a.waives(LineRefunded), !b.waives(LineRefunded)), trueFirst(!stopped(a), !stopped(b)),
				trueFirst(addedSince(a), addedSince(b)), trueFirst(!a.writtenOff(), !b.writtenOff()), trueFirst(a.sent != "", b.sent != ""), trueFirst(!a.Status.Dead(), !b.Status.Dead()),
				trueFirst(a.Reason != ExtraKits, b.Reason != ExtraKits), a.Number-b.Number)
		})
		for _, s := range kits[min(l.kept, len(kits)):] {
			s.reversal = l.reversal
		}
	}
	for _, s := range p.steps {
		switch {
		case s.Original != 0:
			s.line, s.reversal = p.steps[s.Original-1].line, p.steps[s.Original-1].reversal
		case s.line == nil && s.Unit.Product != "":
			s.reversal = LineRemoved
		case s.line == nil:
			s.reversal = p.wholeOrderReversal()
		}
		if s.waives(s.reversal) {
			s.reversal = ""
		}
	}
}

// wholeOrderReversal is for a kit whose line is not known.
func (f *facts) wholeOrderReversal() (why Reason) {
	for _, reversal := range f.reversals {
		switch reversal.Kind {
		case inbox.OrderCancelled:
			return OrderCancelled
		case inbox.OrderRefunded, inbox.ChargeRefunded:
			why = OrderRefunded
		}
	}
	return why
}

// otherProducts returns what the order has paid for that is no kit as far as the catalog says.
func (p *plan) otherProducts() (products []catalog.Product) {
	if p.screened(&Kit{}) != "" {
		return nil
	}
	for _, l := range p.lines {
		// The charge may yet name a line that has no SKU.
		if l.kept > 0 && !l.inCatalog() && len(l.kits) == 0 && (l.SKU != "" || !p.awaitsDetails()) {
			products = append(products, catalog.Product{SKU: l.SKU, Variant: l.Variant, Title: l.Title, PaidAt: l.PaidAt})
		}
	}
	return products
}

// trueFirst orders true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
