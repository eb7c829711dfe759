package fulfillment

import (
	"cmp"
	"slices"
	"time"

	"onekit/fulfillment/tassosync"
	"onekit/internal/journal"
	"onekit/schema"
)

// foundLateAfter is how long after its payment a unit may be revealed and still ship by itself.
const foundLateAfter = 7 * 24 * time.Hour

// plan is what an order's facts call for.
type plan struct {
	*facts
	*conditions
	lines     []*unitLine
	steps     []*step     // one for each kit, by Number
	unclaimed int         // paid units beyond maxUnits
	wakeAt    schema.Time // when time alone will next change the plan, or zero
}

// step is one kit as it should be, and what is to be done and said about it.
type step struct {
	Kit
	stored   Kit       // zero for a new kit
	line     *unitLine // nil if it is not known
	reversal Reason    // why its unit is no longer paid for, if so
	sent     State     // its next state if Tasso has it or may have; rules about other kits read this, since State changes in turn

	linked   []linked // the Tasso orders that become the kit's, the last being its present one
	remind   bool     // the customer has kept it too long
	problems []journal.Problem
}

// verdict is a kit's state, and why.
type verdict struct {
	state   State
	reason  Reason
	private string
}

// decide works out an order's units and what each does next. It is a pure function, so
// repeating it changes nothing, and the order in which the facts arrived does not matter.
func decide(f *facts, c *conditions) *plan {
	p := &plan{facts: f, conditions: c}
	for _, k := range f.kits {
		p.steps = append(p.steps, &step{Kit: k, stored: k})
	}
	p.claimUnits()
	for _, s := range p.steps {
		p.choosePerson(s)
		p.findAtTasso(s)
		if v := p.afterSends(s); v.state.Sent() {
			s.sent = v.state
		}
	}
	p.markReversed()
	for _, s := range p.steps {
		v := p.next(s)
		if !v.state.Stopped() && !v.state.Sent() && p.revealedLate(s, v) {
			s.FoundLate = true
			p.writeOffAsBefore(s)
			v = p.next(s)
		}
		p.enter(s, v)
	}
	for _, s := range p.steps {
		p.findProblems(s)
	}
	p.steps[0].problems = append(p.steps[0].problems, p.findUnpaid()...)
	return p
}

// passed reports whether a time has come. If not, the order is reconciled again when it does.
func (p *plan) passed(at schema.Time) bool {
	if at > p.now {
		p.wakeAt = min(cmp.Or(p.wakeAt, at), at)
	}
	return at <= p.now
}

// claimable reports whether the order's kits are stored. A charge first gives its order time to come.
func (p *plan) claimable() bool {
	return len(p.kits) > 0 || p.order.PaidAt != 0 || p.charge != nil && p.charge.ClaimAt <= p.now
}

// afterSends returns the state that a kit's sends, link or write-off put it in, or the zero verdict if it is yet to be sent.
func (p *plan) afterSends(s *step) verdict {
	last := p.lastSend(&s.Kit)
	switch {
	case s.TassoOrderID != "":
		return verdict{state: Ordered}
	case last.outcome == inFlight:
		return verdict{state: Sending}
	case s.Decisions.Link.pending():
		return verdict{state: Unconfirmed, reason: CheckingLink}
	case s.writtenOff():
		return verdict{state: Cancelled, reason: ByOperator}
	case last.kitID != 0 && last.permit == s.Decisions.Resend.Permit:
		return verdict{state: Unconfirmed, reason: last.outcome.reason(), private: last.private}
	default:
		return verdict{}
	}
}

// next returns the state that a kit's facts put it in.
func (p *plan) next(s *step) verdict {
	if v := p.afterSends(s); v.state != "" {
		return v
	}
	if s.Reason == Erased { // nothing else records a guest's erasure
		return verdict{state: Skipped, reason: Erased}
	}
	if reason := p.screened(&s.Kit); reason != "" {
		return verdict{state: Skipped, reason: reason}
	}
	person := p.people[s.Person]
	switch {
	case s.reversal == LineRemoved:
		return verdict{state: Skipped, reason: LineRemoved}
	case s.reversal != "":
		return verdict{state: Cancelled, reason: s.reversal}
	case person.erasedAt >= s.PaidAt:
		return verdict{state: Skipped, reason: Erased}
	case s.Configuration == "" && len(p.lines) > 0 && !slices.ContainsFunc(p.lines, func(l *unitLine) bool { return l.SKU == "" && p.awaitsDetails() }):
		return verdict{state: Skipped, reason: NoKitLine}
	case s.Original == 0 && p.awaitsDetails() && p.expectsCharge() && (s.Decisions.Address == nil || s.Configuration == ""):
		if s.Decisions.HeldBy != "" {
			return verdict{Waiting, AwaitingCharge, "it will then stay on hold, by " + s.Decisions.HeldBy}
		}
		return verdict{state: Waiting, reason: AwaitingCharge}
	case s.Configuration == "" && p.awaitsDetails():
		return verdict{state: Waiting, reason: AwaitingOrder}
	}
	if date := p.date(s); date.Scheduled && !s.waives(Scheduled) && s.Decisions.HeldBy == "" {
		return verdict{Waiting, Scheduled, "for " + date.At.String()}
	}
	for _, h := range holds {
		if applies, private := h.applies(p, s); applies && !s.waives(h.reason) {
			return verdict{Held, h.reason, private}
		}
	}
	return p.lastChecks(s)
}

// screened returns why the whole order is none of ours, if so.
func (p *plan) screened(k *Kit) Reason {
	// With no cut-over known, what was once skipped for one stays skipped.
	previous := p.paidAt() < p.CutOver || slices.ContainsFunc(p.kits, func(other Kit) bool {
		return other.Decisions.Imported || p.CutOver == 0 && other.Reason == BeforeStart
	})
	switch {
	case p.order.Test && !p.AllowTestOrders && !k.waives(TestOrder):
		return TestOrder
	case previous && !k.waives(BeforeStart):
		return BeforeStart
	default:
		return ""
	}
}

// expectsCharge reports whether Recharge may have billed the order. One that Joy billed has no charge.
func (p *plan) expectsCharge() bool {
	return p.charge == nil && p.HasRecharge && p.order.Contract == ""
}

// awaitsDetails reports whether the order still waits for its charge, or if Joy sent no lines, for Shopify's copy.
func (p *plan) awaitsDetails() bool {
	if !p.expectsCharge() && len(p.lines) > 0 {
		return false
	}
	// However short the wait or long a stop, Recharge is asked once.
	unasked := !p.timers.noChargeFound && (len(p.kits) == 0 || slices.ContainsFunc(p.kits, func(k Kit) bool { return k.Reason == AwaitingCharge }))
	return !p.passed(p.steps[0].ClaimedAt.Add(p.MatchWait)) || p.expectsCharge() && unasked
}

// lastChecks keeps a kit that is otherwise ready from being ordered a second time.
func (p *plan) lastChecks(s *step) verdict {
	behind := slices.ContainsFunc(p.people[s.Person].unsettled, func(k Kit) bool { return k.State.inDoubt() && k.OrderID != s.OrderID }) ||
		slices.ContainsFunc(p.steps, func(other *step) bool { return other.sent.inDoubt() && other.Person == s.Person })
	candidates := p.candidates(&s.Kit)
	if orphans := p.orphansOf(&s.Kit); len(orphans) > 0 {
		candidates = append(candidates, orphans...)
		p.passed(p.now.Add(lookAgainAfter)) // their own kits may yet turn up
	}
	// Any start may be on an old copy of the file, which does not know what was sent after it was made.
	unlisted := s.PaidAt < p.startedAt && p.listing.To < p.settledAt() || s.candidatesFrom() < p.listing.From
	switch {
	case len(candidates) > 0 && (!behind || s.Reason == PossibleDuplicate):
		return verdict{Held, PossibleDuplicate, "candidates: " + orderIDs(candidates)}
	case s.Original == 0 && !s.waives(CoolingOff) && !p.passed(p.sendAt(s)):
		return verdict{Waiting, CoolingOff, "until " + p.sendAt(s).String()}
	case behind:
		return verdict{state: Waiting, reason: BehindEarlierKit} // a candidate may be the earlier kit's
	case unlisted && !p.listing.Refused:
		return verdict{state: Waiting, reason: AwaitingListing}
	case unlisted && s.Decisions.Resend.At < p.startedAt:
		return verdict{state: Held, reason: CannotCheck}
	case s.State == Waiting && s.Attempts > 0:
		return verdict{Waiting, s.Reason, s.Private} // it is backing off
	default:
		return verdict{state: Waiting}
	}
}

// sendAt is when a kit has cooled off. A unit that an edit added waits from its own payment.
func (p *plan) sendAt(s *step) schema.Time {
	paidAt := s.PaidAt
	if s.line != nil {
		paidAt = max(paidAt, min(s.line.PaidAt, s.ClaimedAt))
	}
	return min(paidAt, s.ClaimedAt).Add(p.SendAfter)
}

// revealedLate reports whether a unit has only now become one to ship, because onekit changed and not the order.
func (p *plan) revealedLate(s *step, v verdict) bool {
	if s.FoundLate || s.Original != 0 || s.ID != 0 && !s.stored.State.Stopped() && !p.timers.upgraded {
		return false
	}
	if p.timers.upgraded {
		// The upgrade itself orders nothing: only a kit that was on its way before may be on its way now.
		return s.ID == 0 || s.stored.State.Stopped() || s.stored.State == Held && v.state == Waiting
	}
	// An order that was linked before its test was known may be this unit, under another configuration.
	if s.ID == 0 && s.line != nil && !s.line.added && slices.ContainsFunc(p.steps, func(other *step) bool { return other.State == Ordered && other.line == nil }) {
		return true
	}
	revealed := len(p.kits) > 0 || s.PaidAt < p.FormerFloor
	return revealed && s.line != nil && p.now.Sub(s.line.PaidAt) > foundLateAfter
}

// writeOffAsBefore carries over an operator's word, from before the upgrade, that an order's further units are not owed.
func (p *plan) writeOffAsBefore(s *step) {
	if s.ID == 0 && s.line != nil && !s.line.added {
		s.Decisions.WriteOff.By = p.timers.writtenOffBy
	}
}

// enter puts a kit in its state, and says when the sender should take it.
func (p *plan) enter(s *step, v verdict) {
	// A send that ordered nothing does not reset Since, so a kit that keeps failing is still reported as late.
	active := func(state State) bool { return state == Waiting || state == Sending }
	if v.state != s.State && (!active(v.state) || !active(s.State)) || len(s.linked) > 0 || s.Reason.planned() && !v.reason.planned() {
		s.Since = p.now
	}
	unchanged := v == verdict{s.State, s.Reason, s.Private}
	if !unchanged && v.state != Sending {
		s.Attempts = 0
	}
	switch {
	case v.state == Waiting && s.Attempts > 0: // it keeps its backoff
	case v.reason == AwaitingListing && (p.listing.From == 0 || s.candidatesFrom() < p.listing.From):
		s.DueAt = p.now // for a listing that reaches further back
	case v.reason == AwaitingListing:
		s.DueAt = p.settledAt()
	case v != verdict{state: Waiting}:
		s.DueAt = 0
	case !unchanged || s.DueAt == 0:
		s.DueAt = p.now
	}
	s.State, s.Reason, s.Private = v.state, v.reason, v.private
}

// ready reports whether nothing but Tasso stands between the kit and its send.
func (s *step) ready() bool { return s.State == Waiting && s.DueAt != 0 && s.Reason != AwaitingListing }

// tassoOrder is the kit's order at Tasso, or the zero order.
func (p *plan) tassoOrder(s *step) tassosync.Order {
	if len(s.linked) > 0 {
		return s.linked[len(s.linked)-1].order
	}
	return p.tassoOrders[s.TassoOrderID]
}

// replacement returns the kit that was ordered here in place of this one, cancelled or not, or nil.
func (p *plan) replacement(s *step) *step {
	if i := slices.IndexFunc(p.steps, func(other *step) bool { return other.Replaces != "" && other.Replaces == s.TassoOrderID }); i >= 0 {
		return p.steps[i]
	}
	return nil
}

func (p *plan) replaced(s *step) bool {
	other := p.replacement(s)
	return other != nil && !other.State.Stopped()
}
