package fulfillment

import (
	"slices"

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
	{NoCharge, false, func(p *plan, s *step) (bool, string) {
		return s.Configuration == "" || s.Original == 0 && p.expectsCharge() && len(missingParts(p.address(&s.Kit))) > 0, ""
	}},
	{CatalogConflict, false, func(_ *plan, s *step) (bool, string) {
		if s.line == nil || s.Original != 0 {
			return false, ""
		}
		return s.line.conflict != "", s.line.conflict
	}},
	{RefundUnclear, true, func(p *plan, s *step) (bool, string) {
		unexplained := p.refundedWithoutLines() - s.Decisions.RefundSeen
		return unexplained > 0 && (s.line == nil || unexplained >= s.line.Cents), ""
	}},
	{Exchange, true, func(p *plan, s *step) (bool, string) {
		return s.Original == 0 && slices.ContainsFunc(p.steps, func(earlier *step) bool {
			return earlier.reversal != "" && earlier.sent != "" && earlier.Status != tasso.Cancelled && p.addedAfter(s, earlier)
		}), ""
	}},
	{ExtraKits, true, func(p *plan, s *step) (bool, string) {
		return s.Original == 0 && !s.Decisions.Assigned && slices.ContainsFunc(p.steps[:s.Number-1], func(earlier *step) bool {
			return earlier.Original == 0 && earlier.sameTest(&s.Kit) && (earlier.reversal == "" || earlier.sent != "" && !p.addedAfter(s, earlier))
		}), ""
	}},
	{FoundLate, true, func(_ *plan, s *step) (bool, string) { return s.FoundLate, "" }},
	{NoSubscriber, false, func(p *plan, s *step) (bool, string) { return p.people[s.CustomerID].record == nil, "" }},
	{BadAddress, false, func(p *plan, s *step) (bool, string) {
		if err := CheckAddress(p.address(&s.Kit)); err != nil {
			return true, err.Error()
		}
		return false, ""
	}},
	{LikelyGift, true, func(p *plan, s *step) (bool, string) {
		return s.Decisions.Address == nil && !s.Decisions.Assigned && likelyGift(p.address(&s.Kit), p.people[s.CustomerID].record), ""
	}},
	// No sender's news can answer Tasso's refusal, so it stands until a person changes something.
	{TassoRefused, false, func(_ *plan, s *step) (bool, string) { return s.Reason == TassoRefused, s.Private }},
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
