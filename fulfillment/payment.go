package fulfillment

import (
	"cmp"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/subscriber"
)

// Payment is a paid charge, and what is to be said of the kits that its panel subscriptions paid for.
type Payment struct {
	Charge      *inbox.Charge
	BeforeStart bool
	Panels      []PaidPanel
}

// PaidPanel is one subscription's line of a charge.
type PaidPanel struct {
	SubscriptionID int64
	Panel          string
	// Person is whose the subscription is. It is empty if the kit names nobody on record, or while that is Undecided.
	Person    subscriber.ID
	Undecided bool
	Stopped   string // why its kit was reversed or cancelled before it was sent, as a clause
	ToShip    bool   // its kit is yet to be sent, or has only now been found at Tasso
}

func (p *plan) payment(charge *inbox.Charge) Payment {
	payment := Payment{Charge: charge, BeforeStart: charge.ProcessedAt < p.CutOver}
	for _, billed := range charge.Lines {
		item, _ := p.catalog.Find(billed.SKU, billed.Variant)
		paid := PaidPanel{SubscriptionID: billed.Subscription, Panel: item.Panel}
		if i := slices.IndexFunc(p.lines, func(l *unitLine) bool { return l.Subscription == billed.Subscription && len(l.kits) > 0 }); i >= 0 {
			p.describeKits(&paid, p.lines[i].kits)
		}
		if paid.SubscriptionID != 0 && paid.Panel != "" {
			payment.Panels = append(payment.Panels, paid)
		}
	}
	return payment
}

func (p *plan) describeKits(paid *PaidPanel, kits []*step) {
	first := kits[0]
	paid.Panel = cmp.Or(first.Panel, paid.Panel)
	if stopped := func(s *step) bool { return s.Reason.Reversed() || s.Reason == ByOperator }; stopped(first) &&
		!slices.ContainsFunc(kits, func(s *step) bool { return !stopped(s) && s.Reason != ExtraKits }) {
		paid.Stopped = first.Reason.Text()
	}
	paid.ToShip = slices.ContainsFunc(kits, func(s *step) bool {
		// One that was ordered in Tasso's portal counts when it is first known to be this line's.
		if s.State == Ordered {
			return (len(s.linked) > 0 || s.stored.Unit.Product == "") && !p.timers.upgraded && !s.Decisions.Imported
		}
		return s.Panel != "" && (s.State == Waiting || s.State == Held) && (!s.FoundLate || s.waives(FoundLate))
	})
	switch owner := p.subscription(first).Person; {
	case owner != "" && p.people[owner].record == nil: // they were erased, and it must not pass to the buyer unasked
		paid.Undecided = true
	case owner != "" && !p.secondSubscription(first):
		paid.Person = owner
	case !p.personKnown(first):
		paid.Undecided = true
	case p.people[first.Person].record == nil && (first.Person != subscriber.Holder(p.buyer()) || !p.claimable()):
		// Adding the buyer hands their waiting charges to their rotation, and rules out only those with a stored kit of theirs.
		paid.Undecided = true
	case !first.Decisions.Assigned && p.people[first.Person].record != nil: // a kit that was assigned by itself leaves the subscription the buyer's
		paid.Person = first.Person
	}
}
