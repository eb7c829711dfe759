package fulfillment

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/tasso"
)

// hold is a rule that keeps a kit back until its cause is gone or a person decides.
type hold struct {
	reason   Reason
	waivable bool // by a retry
	// applies also returns the particulars, for operators only.
	applies func(*plan, *step) (bool, string)
}

// holds are checked in this order, and the first that applies is the kit's reason.
var holds = []hold{
	{LinkUndone, false, func(_ *plan, s *step) (bool, string) { return s.Decisions.Link.Undone != "", s.Decisions.Link.Undone }},
	{OnHold, true, func(p *plan, s *step) (bool, string) {
		if s.Decisions.HeldBy != "" {
			return true, "by " + s.Decisions.HeldBy
		}
		causes := p.shopHolds(&s.Kit)
		return len(causes) > 0, strings.Join(causes, ", ")
	}},
	{NoCharge, false, func(p *plan, s *step) (bool, string) {
		return s.Configuration == "" || s.Original == 0 && p.expectsCharge() && len(missingParts(p.address(&s.Kit))) > 0, ""
	}},
	{CatalogConflict, false, func(_ *plan, s *step) (bool, string) {
		if s.line == nil || s.Original != 0 {
			return false, ""
		}
		return s.line.conflict != "", s.line.conflict
	}},
	{RefundUnclear, true, func(p *plan, s *step) (bool, string) { return p.refundUnclear(s), "" }},
	{Exchange, true, func(p *plan, s *step) (bool, string) {
		return s.Original == 0 && slices.ContainsFunc(p.steps, func(earlier *step) bool {
			return earlier.reversal != "" && earlier.sent != "" && earlier.Status != tasso.Cancelled && p.addedAfter(s, earlier)
		}), ""
	}},
	{ExtraKits, true, func(p *plan, s *step) (bool, string) {
		return s.Original == 0 && !s.Decisions.Assigned && slices.ContainsFunc(p.steps[:s.Number-1], func(earlier *step) bool {
			return earlier.Original == 0 && earlier.sameTest(&s.Kit) && !p.standApart(s, earlier) && (earlier.reversal == "" || earlier.sent != "" && !p.addedAfter(s, earlier))
		}), ""
	}},
	{FoundLate, true, func(_ *plan, s *step) (bool, string) { return s.FoundLate, "" }},
	{NoSubscriber, false, func(p *plan, s *step) (bool, string) {
		person := p.people[s.Person]
		if person.erasedAt != 0 && s.Person != subscriber.Holder(p.buyer()) {
			return true, fmt.Sprintf("its subscription is that of %s, who was erased, so assign the kit or cancel it", s.Person)
		}
		return person.record == nil, ""
	}},
	{LikelyGift, true, (*plan).likelyGift},
	{SecondSubscription, false, func(p *plan, s *step) (bool, string) { return p.secondSubscription(s), "" }},
	{DetailsMissing, false, func(p *plan, s *step) (bool, string) {
		var lacks []string
		for _, detail := range p.missingDetails(&s.Kit) {
			lacks = append(lacks, "no "+string(detail))
		}
		return len(lacks) > 0, strings.Join(lacks, ", ")
	}},
	{WrongSex, true, func(p *plan, s *step) (bool, string) { return p.wrongSex(s), s.SKU + " is " + s.Sex }},
	{UnderAge, true, func(p *plan, s *step) (bool, string) {
		born, _ := time.Parse(time.DateOnly, p.record(&s.Kit).DateOfBirth)
		return born.AddDate(p.MinAge, 0, 0).After(p.now.Time()), fmt.Sprint("the least age is ", p.MinAge)
	}},
	{BadAddress, false, func(p *plan, s *step) (bool, string) {
		if err := CheckAddress(p.address(&s.Kit)); err != nil {
			return true, err.Error()
		}
		return false, ""
	}},
	{BlockedState, true, func(p *plan, s *step) (bool, string) {
		state := p.stateCode(&s.Kit)
		return slices.Contains(p.BlockedStates, state) && state != s.Decisions.StateAllowed, state
	}},
	{IdentityChanged, true, func(p *plan, s *step) (bool, string) {
		held := p.people[s.Person].patient.Details
		return p.identityChanged(&s.Kit), fmt.Sprintf("Tasso's patient is %s %s, born %s", held.FirstName, held.LastName, held.DateOfBirth)
	}},
	// Tasso would only refuse it again, so it stays held until a person corrects or retries it.
	{TassoRefused, false, func(_ *plan, s *step) (bool, string) { return s.Reason == TassoRefused, s.Private }},
}

// refundUnclear reports whether enough money to cover the kit has gone back with no line named, since a person last looked.
func (p *plan) refundUnclear(s *step) bool {
	unexplained := p.refundedWithoutLines() - s.Decisions.RefundSeen
	return unexplained > 0 && (s.line == nil || unexplained >= s.line.Cents)
}

// addedAfter reports whether a kit's unit joined the order later than another's.
func (p *plan) addedAfter(s, earlier *step) bool {
	first := earlier
	if earlier.Original != 0 {
		first = p.steps[earlier.Original-1]
	}
	return s.ClaimedAt > first.ClaimedAt || s.line != nil && first.line != nil && s.line.PaidAt > first.line.PaidAt
}

func (k *Kit) sameTest(other *Kit) bool {
	return k.Configuration == other.Configuration || k.SKU == other.SKU
}

// shopHolds returns the ways in which the shop has put the order on hold, less those that an operator has overruled for the kit.
func (p *plan) shopHolds(k *Kit) (causes []string) {
	for _, tag := range p.HoldTagsIn(p.order.Tags) {
		causes = append(causes, "the tag "+tag)
	}
	if p.order.Status.OnHold {
		causes = append(causes, "Shopify's hold on its fulfilment")
	}
	if p.order.Status.HighRisk {
		causes = append(causes, "a high risk of fraud")
	}
	return slices.DeleteFunc(causes, func(cause string) bool { return slices.Contains(k.Decisions.HoldsLifted, cause) })
}

// standApart reports whether two units of one test each have their own subscription and person, or their own date.
func (p *plan) standApart(a, b *step) bool {
	ours, theirs := p.subscription(a).ID, p.subscription(b).ID
	return ours != 0 && ours != theirs && a.Person != b.Person || p.date(a).At != p.date(b).At
}

// date returns when Shopify is to fulfil a kit's unit, or the zero date. A line's kits take its dates in order.
func (p *plan) date(s *step) inbox.LineDate {
	if s.line == nil || s.Original != 0 {
		return inbox.LineDate{}
	}
	before := 0
	for _, other := range s.line.kits {
		if other.Number < s.Number && other.reversal == "" {
			before++
		}
	}
	for _, date := range p.order.Status.Dates {
		if date.LineID == s.line.ID {
			if before -= date.Quantity; before < 0 {
				return date
			}
		}
	}
	return inbox.LineDate{}
}
