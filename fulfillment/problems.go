package fulfillment

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"onekit/fulfillment/tassosync"
	"onekit/internal/journal"
	"onekit/schema"
	"onekit/tasso"
)

// How long a kit may stay as it is before that is a problem, or for the last, a reminder.
const (
	orderWithin  = time.Hour
	shipWithin   = 5 * 24 * time.Hour
	arriveWithin = 10 * 24 * time.Hour
	payWithin    = 3 * 24 * time.Hour
	remindAfter  = 14 * 24 * time.Hour

	// lookAgainAfter is the wait before another look at a problem that is excused.
	lookAgainAfter = 10 * time.Minute
)

// findProblems works out the problems that should be open about a kit.
func (p *plan) findProblems(s *step) {
	switch s.State {
	case Held:
		// A new subscriber is often added a little after their first order.
		inGracePeriod := s.Reason == NoSubscriber && !p.passed(s.ClaimedAt.Add(p.MatchWait))
		if !inGracePeriod {
			p.report(s, journal.Problem{Kind: journal.Kind(s.Reason), Cause: s.Reason.Text(), Private: s.Private})
		}
	case Waiting, Sending:
		p.reportLate(s)
	case Unconfirmed:
		p.reportUnconfirmed(s)
	case Ordered:
		p.reportOrdered(s)
	default:
		p.reportStopped(s)
	}
	switch live := s.State.Sent() && s.Status != tasso.Cancelled && !p.replaced(s); {
	case live && s.reversal != "":
		p.report(s, journal.Problem{Kind: journal.CancelledAfterSend, Cause: s.reversal.Text() + " after the kit was sent to Tasso"})
	case live && p.refundUnclear(s) && !s.waives(RefundUnclear):
		p.report(s, journal.Problem{Kind: journal.CancelledAfterSend, Instance: string(RefundUnclear),
			Cause: "after the kit was sent to Tasso, enough money to cover it was refunded with no line named"})
	}
	if undone := s.Decisions.Link.Undone; undone != "" && s.State != Held {
		p.report(s, journal.Problem{Kind: journal.Kind(LinkUndone), Cause: LinkUndone.Text(), Private: undone})
	}
	if s.Number == 1 && p.unclaimed > 0 && p.screened(&Kit{}) == "" {
		p.report(s, journal.Problem{Kind: journal.TooManyKits, Cause: fmt.Sprintf("the order paid for %d more than the %d kits that one order may have", p.unclaimed, maxUnits)})
	}
}

// balanceDueAt is when an order that is only partly paid becomes a problem, or zero if no kit waits for its balance.
func (p *plan) balanceDueAt() schema.Time {
	waits := func(l *unitLine) bool { return l.awaited > 0 && (l.inCatalog() || len(l.kits) > 0) }
	// An order with no payment on record can't be dated against the cut-over.
	if why := p.screened(&Kit{}); why == TestOrder || why != "" && p.paidAt() != 0 || !slices.ContainsFunc(p.lines, waits) {
		return 0
	}
	return max(p.order.UpdatedAt, p.paidAt()).Add(payWithin) // a copy may be undated
}

// findUnpaid returns the problem of a balance that stays unpaid. Shopify does not say which units it is for,
// so if the order's paid copy was missed before an edit, a paid unit would otherwise wait with nobody told.
func (p *plan) findUnpaid() []journal.Problem {
	if due := p.balanceDueAt(); due == 0 || !p.passed(due) {
		return nil
	}
	return []journal.Problem{{Kind: journal.PartlyPaid, Subject: journal.Order(p.order.ID), Cause: "the order is partly paid, and a kit waits for its balance"}}
}

func (p *plan) report(s *step, problem journal.Problem) {
	if problem.Subject = s.Subject(); problem.Excused {
		p.passed(p.now.Add(min(lookAgainAfter, p.Settle)))
	}
	s.problems = append(s.problems, problem)
}

func (p *plan) reportLate(s *step) {
	since := s.Since
	if s.Reason == Scheduled { // Shopify may never open it, or may no longer be asked
		since = max(since, p.date(s).At)
	}
	if s.Reason == CoolingOff || !p.passed(since.Add(orderWithin)) {
		return
	}
	cause := "the kit is still not ordered"
	if s.Reason != "" {
		cause += ": " + s.Reason.Text()
	}
	queued := s.Reason == "" && p.now < s.DueAt.Add(orderWithin)
	// A pause or an outage has one problem for all, and afterwards a kit gets another hour.
	p.report(s, journal.Problem{Kind: journal.NotOrdered, Cause: cause, Private: s.Private,
		Excused: queued || p.paused || p.tassoOutage.Within(p.now, orderWithin) || p.shopifyOutage.Within(p.now, orderWithin)})
}

func (p *plan) reportUnconfirmed(s *step) {
	sentAt := cmp.Or(p.lastSend(&s.Kit).at, s.Since)
	if !p.passed(sentAt.Add(p.Settle)) {
		return
	}
	evidence := "Tasso's orders have not been listed since"
	if candidates := p.candidates(&s.Kit); len(candidates) > 0 {
		evidence = "it may be Tasso order " + orderIDs(candidates)
	} else if p.listing.To > sentAt {
		evidence = fmt.Sprintf("Tasso's listing of %s has no order that could be it", p.listing.To)
	}
	p.report(s, journal.Problem{Kind: journal.Unconfirmed, Cause: fmt.Sprintf("at %s, %s; %s", sentAt, s.Reason.Text(), evidence),
		Private: s.Private, Excused: p.tassoOutage.Within(p.now, p.Settle)})
}

func (p *plan) reportOrdered(s *step) {
	if others := p.duplicates(s); len(others) > 0 && !s.Decisions.Imported {
		p.report(s, journal.Problem{Kind: journal.DuplicateKit, Instance: orderIDs(others), Excused: p.othersUnsettled(s),
			Cause: fmt.Sprintf("Tasso order %s belongs to no kit, and may be the same kit as %s", orderIDs(others), s.TassoOrderID)})
	}
	if p.replaced(s) || s.reversal != "" || s.writtenOff() {
		return
	}
	order := p.tassoOrder(s)
	changedAt := cmp.Or(order.ChangedAt, s.Since)
	// After an outage or a long stop the kit has probably moved on, and only our copy is old.
	stale := p.tassoOutage.Within(p.now, orderWithin) || p.lastPoll < p.now.Add(-tassosync.FetchAfter)
	switch named := "Tasso order " + order.ID; {
	case order.Missing:
		// Reads may lag too, so an order that was only just placed gets time to appear.
		if p.passed(p.lastSend(&s.Kit).at.Add(p.Settle)) {
			p.report(s, journal.Problem{Kind: journal.TassoOrderMissing, Cause: "Tasso does not know order " + order.ID})
		}
	case !p.isTest(&s.Kit, order) && !s.Decisions.Imported && order.Replaces == "" && order.Reference == "": // version 1 did not check links
		p.report(s, journal.Problem{Kind: journal.KitTrouble, Instance: order.ID, Cause: named + " is for another test than was paid for; if it was linked by mistake, unlink it"})
	case s.Status.Troubled():
		p.report(s, journal.Problem{Kind: journal.KitTrouble, Instance: string(s.Status), Cause: fmt.Sprintf("%s is %q", named, order.RawStatus)})
	case s.Status == tasso.InTransitToPatient || s.Status == tasso.InTransitToLab:
		if p.passed(changedAt.Add(arriveWithin)) {
			p.report(s, journal.Problem{Kind: journal.StuckInTransit, Cause: named + " has been in transit for 10 days", Excused: stale})
		}
	case s.Status == tasso.AtPatient:
		// The previous system has dealt with a kit that was overdue when it was imported.
		if due := changedAt.Add(remindAfter); !order.Reminded && due > s.Since && p.passed(due) {
			if s.remind = !stale; stale {
				p.passed(p.now.Add(lookAgainAfter))
			}
		}
	case s.Milestone == Placed && p.passed(s.Since.Add(shipWithin)):
		p.report(s, journal.Problem{Kind: journal.NotShipped, Cause: named + " has not shipped after 5 days", Excused: stale})
	}
}

func (p *plan) reportStopped(s *step) {
	if s.Reason == BeforeStart && p.paidAfterHandOver(s) {
		p.report(s, journal.Problem{Kind: journal.PaidAtCutover, Cause: "the order is the previous system's, but Shopify reported a payment after the cut-over"})
	}
	if !s.Reason.Reversed() && s.Reason != ByOperator {
		return
	}
	strays := slices.DeleteFunc(p.strays(s), func(order tassosync.Order) bool {
		return order.Reference == "" && order.EarliestAt > max(s.PaidAt, p.lastSend(&s.Kit).at).Add(lateOrderWithin)
	})
	if len(strays) > 0 {
		p.report(s, journal.Problem{Kind: journal.CancelledAfterSend, Instance: orderIDs(strays), Excused: p.othersUnsettled(s),
			Cause: fmt.Sprintf("%s, but Tasso order %s belongs to no kit and may be this one", s.Reason.Text(), orderIDs(strays))})
	}
}

// othersUnsettled reports whether an unlinked order may yet turn out to be another of the person's kits.
func (p *plan) othersUnsettled(s *step) bool {
	return slices.ContainsFunc(p.people[s.Person].unsettled, func(k Kit) bool { return k.OrderID != s.OrderID }) ||
		slices.ContainsFunc(p.steps, func(other *step) bool { return other.State.inDoubt() || other.Reason == PossibleDuplicate })
}

// paidAfterHandOver reports whether each system could take a unit for the other's.
func (p *plan) paidAfterHandOver(s *step) bool {
	if s.line == nil || s.reversal != "" {
		return false
	}
	if i := slices.IndexFunc(p.steps, func(other *step) bool { return other.Decisions.Imported }); i >= 0 {
		return s.line.added && s.line.PaidAt >= p.steps[i].Since
	}
	if slices.ContainsFunc(p.lines, func(l *unitLine) bool { return l.added }) {
		return s.line.added && s.line.PaidAt >= p.CutOver
	}
	return p.CutOver != 0 && p.order.AnnouncedAt >= p.CutOver
}
