package fulfillment

import (
	"cmp"
	"fmt"
	"slices"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

// verdict says why a kit can't be sent now.
type verdict struct {
	state   State
	reason  Reason
	private string
}

// plan is all that a kit needs to be sent.
type plan struct {
	item    catalog.Item
	patient tasso.Patient // without an ID
}

// prepare decides what becomes of a kit that has not been sent. It returns a
// verdict or a plan, and writes nothing.
func (s *Service) prepare(tx *schema.Tx, k *Kit, f *facts) (*verdict, plan) {
	if !k.Overrides.Assigned {
		k.CustomerID = f.buyer()
	}
	if stop := s.screen(k, f); stop != nil {
		return stop, plan{}
	}
	if wait := s.awaited(tx.Now, k, f); wait != nil {
		return wait, plan{}
	}
	item, stop := s.chooseItem(k, f)
	if stop != nil {
		return stop, plan{}
	}
	person, _ := subscriber.Get(tx.Reader, k.CustomerID)
	if person == nil {
		if erasedAt, _ := subscriber.ErasedAt(tx.Reader, k.CustomerID); erasedAt >= k.PaidAt {
			return &verdict{state: Skipped, reason: Erased}, plan{}
		}
		return &verdict{state: Held, reason: NoSubscriber}, plan{}
	}
	recipient := f.address(k)
	address, err := tassoAddress(recipient)
	if err != nil {
		return &verdict{Held, BadAddress, err.Error()}, plan{}
	}
	overruled := k.Overrides.Address != nil || k.Overrides.Assigned || k.waives(LikelyGift)
	if !overruled && likelyGift(recipient, person) {
		return &verdict{state: Held, reason: LikelyGift}, plan{}
	}
	patient := tasso.Patient{
		SubjectID: subjectID(person.ID), Address: address,
		Email: person.Email, Phone: cmp.Or(person.Phone, recipient.Phone), DateOfBirth: person.DateOfBirth, Sex: person.Sex,
	}
	patient.FirstName, patient.LastName = patientName(k, f.order.Contact, recipient, person)
	return nil, plan{item, patient}
}

// screen applies the rules that need nothing but the order.
func (s *Service) screen(k *Kit, f *facts) *verdict {
	switch {
	case f.order.Test && !s.AllowTestOrders && !k.waives(TestOrder):
		return &verdict{state: Skipped, reason: TestOrder}
	case k.PaidAt < s.StartAt && !k.waives(BeforeStart):
		return &verdict{state: Skipped, reason: BeforeStart}
	}
	switch reason := takenBack(s.Catalog, k, f); reason {
	case "":
	case LineRemoved:
		return &verdict{state: Skipped, reason: reason}
	default:
		return &verdict{state: Cancelled, reason: reason}
	}
	// A line with no SKU may turn out to be a kit once the charge names it.
	lines := f.lines()
	if k.Number == 1 && len(lines) > 0 && !s.HasKitLine(lines) && !slices.ContainsFunc(lines, func(l inbox.Line) bool { return l.SKU == "" }) {
		return &verdict{state: Skipped, reason: NoKitLine}
	}
	return nil
}

// takenBack returns how the customer has ceased to pay for the kit, if they have.
func takenBack(products *catalog.Catalog, k *Kit, f *facts) Reason {
	if k.waives(OrderCancelled) {
		return ""
	}
	for _, reversal := range f.reversals {
		if reversal.Kind != inbox.LineRefunded {
			return Reason(reversal.Kind)
		}
	}
	lines := f.linesFor(products, k)
	switch {
	case len(lines) == 0 || countUnits(lines) > 0:
		return ""
	case slices.ContainsFunc(lines, func(l kitLine) bool { return f.refunded(l.Line) > 0 }):
		return LineRefunded
	default:
		return LineRemoved
	}
}

// awaited says what the kit still waits to hear, or holds it if that never came.
func (s *Service) awaited(now schema.Time, k *Kit, f *facts) *verdict {
	if f.charge != nil || k.Number > 1 {
		return nil
	}
	noLines := len(f.order.Lines) == 0
	// An order that Joy billed has no Recharge charge to wait for.
	expectCharge := s.HasRecharge && f.order.Contract == ""
	// However short the wait or long a stop, Recharge is asked once.
	unasked := expectCharge && (k.State == unclaimed || k.Reason == AwaitingCharge && k.Attempts <= 1)
	if unasked || now < k.ClaimedAt.Add(s.MatchWait) {
		switch {
		case expectCharge && (noLines || k.Overrides.Address == nil):
			return &verdict{state: Waiting, reason: AwaitingCharge}
		case noLines:
			return &verdict{state: Waiting, reason: AwaitingOrder}
		}
	}
	if noLines || expectCharge && s.HasKitLine(f.order.Lines) && len(missingParts(f.address(k))) > 0 {
		return &verdict{state: Held, reason: NoCharge}
	}
	return nil
}

// chooseItem picks the first line that the catalog maps and that is still paid for.
func (s *Service) chooseItem(k *Kit, f *facts) (catalog.Item, *verdict) {
	if k.Number > 1 {
		return catalog.Item{SKU: k.SKU, Configuration: k.Configuration}, nil // a person chose it
	}
	lines := f.linesFor(s.Catalog, k)
	if len(lines) == 0 {
		return catalog.Item{}, &verdict{state: Skipped, reason: NoKitLine}
	}
	// With no unit left, a person has waived the refund, and the first line stands.
	line := lines[max(slices.IndexFunc(lines, func(l kitLine) bool { return l.units() > 0 }), 0)]
	if line.rival != nil {
		return catalog.Item{}, &verdict{Held, CatalogConflict, fmt.Sprintf("SKU %s is %s, but variant %d is %s",
			line.SKU, line.rival.Configuration, line.Variant, line.item.Configuration)}
	}
	return line.item, nil
}

// patientName takes the buyer's name, else the recipient's, else the
// subscriber's. A kit that was assigned is not the buyer's, so it takes the subscriber's first.
func patientName(k *Kit, buyer inbox.Contact, recipient inbox.Address, person *subscriber.Subscriber) (first, last string) {
	if k.Overrides.Assigned {
		return cmp.Or(person.FirstName, recipient.FirstName), cmp.Or(person.LastName, recipient.LastName)
	}
	return cmp.Or(buyer.FirstName, recipient.FirstName, person.FirstName), cmp.Or(buyer.LastName, recipient.LastName, person.LastName)
}
