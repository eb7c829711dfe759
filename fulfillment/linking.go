package fulfillment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"onekit/fulfillment/tassosync"
	"onekit/schema"
	"onekit/tasso"
)

// linked is a Tasso order that becomes a kit's, and how that is known.
type linked struct {
	order tassosync.Order
	how   string
	by    string // the operator, or empty for onekit
}

// findAtTasso gives a kit the Tasso order that the evidence shows to be its own, and follows that order.
func (p *plan) findAtTasso(s *step) {
	last, link := p.lastSend(&s.Kit), s.Decisions.Link
	switch {
	case s.TassoOrderID != "":
	case last.outcome == accepted:
		p.link(s, linked{order: p.tassoOrders[last.tassoOrderID], how: "Tasso accepted it as order " + last.tassoOrderID})
	case last.outcome == inFlight:
	case link.pending():
		p.checkLink(s, p.tassoOrders[link.TassoOrderID])
	default:
		p.adopt(s, last)
	}
	// A replacement that an operator ordered here is a kit of its own.
	for s.TassoOrderID != "" && !p.replaced(s) {
		next, known := p.tassoOrders[p.tassoOrder(s).ReplacedBy]
		if !known || p.taken(next) {
			break
		}
		p.link(s, linked{order: next, how: fmt.Sprintf("Tasso order %s was replaced by %s in Tasso's portal", s.TassoOrderID, next.ID)})
	}
	if order := p.tassoOrder(s); s.TassoOrderID != "" {
		s.Status, s.Milestone = order.Status, max(s.Milestone, milestoneOf(order.Status))
		s.Person = cmp.Or(s.Person, order.Person)
	}
}

func (p *plan) link(s *step, to linked) {
	s.linked = append(s.linked, to)
	s.TassoOrderID, s.Milestone, s.Decisions.Link = to.order.ID, Placed, Link{}
	s.Configuration = cmp.Or(s.Configuration, to.order.Configuration)
	if to.order.Person != "" && s.Person != "" && to.order.Person != s.Person {
		// Nobody chose them for this kit alone, so its subscription is not left with the buyer.
		s.Person, s.Decisions.Assigned = to.order.Person, false
	}
}

// taken reports whether an order is some kit's, or has just become so.
func (p *plan) taken(order tassosync.Order) bool {
	return order.KitID != 0 || slices.ContainsFunc(p.steps, func(s *step) bool {
		return slices.ContainsFunc(s.linked, func(l linked) bool { return l.order.ID == order.ID })
	})
}

// checkLink makes a person's link count once Tasso has shown the order, or undoes it.
func (p *plan) checkLink(s *step, order tassosync.Order) {
	switch fault := p.linkFault(&s.Kit, order); {
	case fault != "":
		s.Decisions.Link.Undone = fault
	case order.Status != "":
		p.link(s, linked{order, "linked to Tasso order " + order.ID, s.Decisions.Link.By})
	}
}

// linkFault says why an order can't be the kit, as far as is known.
func (p *plan) linkFault(k *Kit, order tassosync.Order) string {
	isTheirs := order.Person == k.Person && k.Person != "" || order.Reference == k.Ref().String() ||
		slices.ContainsFunc(slices.Concat(p.people[k.Person].unlinked, p.orphansOf(k)), func(theirs tassosync.Order) bool { return theirs.ID == order.ID })
	switch named := "Tasso order " + order.ID; {
	case p.taken(order):
		return named + " is already another kit"
	case order.Missing:
		return "Tasso does not know order " + order.ID
	case order.Status == "":
		return ""
	case !isTheirs && order.Person != "":
		return fmt.Sprintf("%s is for someone else, subscriber %s", named, order.Person)
	case !isTheirs:
		return fmt.Sprintf("%s is for patient %s, and the kit's subscriber does not have that Tasso patient id", named, order.PatientID)
	case !p.isTest(k, order):
		return named + " is for another test"
	case p.replacesAnother(k, order):
		return named + " replaces another kit"
	case order.EarliestAt < k.candidatesFrom():
		return named + " was placed before the kit was paid for"
	default:
		return ""
	}
}

// isTest reports whether the order is of the kit's test, under its present configuration or an earlier one.
func (p *plan) isTest(k *Kit, order tassosync.Order) bool {
	unknown := order.Configuration == "" || k.Configuration == "" || k.Reason == CatalogConflict
	return unknown || order.Configuration == k.Configuration || p.catalog.HasShipped(k.SKU, order.Configuration)
}

// adopt links a kit to an unlinked order that can only be its own.
func (p *plan) adopt(s *step, last send) {
	if s.Configuration == "" || p.screened(&s.Kit) != "" {
		return
	}
	candidates := p.candidates(&s.Kit)
	for _, order := range candidates {
		// An old file may number an edited order's kits differently, so a reference yields to another kit's test.
		if order.Reference == s.Ref().String() && (p.isTest(&s.Kit, order) ||
			!slices.ContainsFunc(p.steps, func(other *step) bool { return p.isTest(&other.Kit, order) })) {
			p.link(s, linked{order: order, how: fmt.Sprintf("found at Tasso as order %s, which carries its reference", order.ID)})
			return
		}
	}
	candidates = slices.DeleteFunc(candidates, func(order tassosync.Order) bool { return order.Configuration != s.Configuration })
	if last.kitID == 0 || last.permit != s.Decisions.Resend.Permit || s.writtenOff() || len(candidates) != 1 {
		return
	}
	// An order that has shipped already could be an earlier one of theirs.
	if order := candidates[0]; order.FirstSeenAt >= last.at && (order.Status == tasso.Accepted || order.Status == tasso.PendingFulfillment) {
		p.link(s, linked{order: order, how: fmt.Sprintf("found at Tasso as order %s, its only candidate", order.ID)})
	}
}

func (k *Kit) candidatesFrom() schema.Time { return k.PaidAt.Add(-tassosync.ClockSlack) }

// candidates returns the Tasso orders that could be this kit: its person's unlinked ones, of any configuration.
func (p *plan) candidates(k *Kit) []tassosync.Order {
	orders := slices.Clone(p.people[k.Person].unlinked)
	// An old file may not know whom the kit was assigned to.
	for _, order := range p.referenced {
		if order.Reference == k.Ref().String() && !slices.Contains(orders, order) {
			orders = append(orders, order)
		}
	}
	return slices.DeleteFunc(orders, func(order tassosync.Order) bool { return !p.couldBe(k, order) })
}

// couldBe rules out an order that is older than the payment, names another Shopify order, replaces another kit, or was dismissed by an operator.
func (p *plan) couldBe(k *Kit, order tassosync.Order) bool {
	ref, ours := ParseRef(order.Reference)
	return order.EarliestAt >= k.candidatesFrom() && (!ours || ref.OrderID == k.OrderID) && !p.replacesAnother(k, order) &&
		!slices.Contains(k.Decisions.Dismissed, order.ID) && !p.taken(order)
}

// replacesAnother reports whether an order was made in Tasso's portal in place of some other unit's.
func (p *plan) replacesAnother(k *Kit, order tassosync.Order) bool {
	replaced := p.tassoOrders[order.Replaces]
	return replaced.KitID != 0 && replaced.KitID != k.ID && replaced.ID != k.Replaces
}

// lateOrderWithin is how long after a send an order that appears may still be that send's.
const lateOrderWithin = 14 * 24 * time.Hour

// duplicates returns the unlinked orders that may be a second copy of an ordered kit.
func (p *plan) duplicates(s *step) []tassosync.Order {
	last := p.lastSend(&s.Kit)
	sentAt := cmp.Or(last.at, s.Since) // a kit that was linked may have no send on record
	// Only a resend, or a send that an old file has forgotten, makes a second copy. There is neither if one run saw the payment and Tasso's answer.
	sentOnce := last.outcome == accepted && last.permit == 0 && last.runStartedAt != 0 && s.PaidAt >= last.runStartedAt
	return slices.DeleteFunc(p.strays(s), func(order tassosync.Order) bool {
		// Only an order that was seen while it was accepted shows when it was placed.
		undated := order.Status != tasso.Accepted && order.EarliestAt >= order.ChangedAt
		return order.Reference != s.Ref().String() && order.EarliestAt > sentAt &&
			(sentOnce || !undated && s.Decisions.Resend.Permit == 0 || order.EarliestAt > sentAt.Add(lateOrderWithin))
	})
}

// strays returns the candidates of the kit's own test that are still on their way.
func (p *plan) strays(s *step) []tassosync.Order {
	return slices.DeleteFunc(p.candidates(&s.Kit), func(order tassosync.Order) bool {
		return !p.isTest(&s.Kit, order) || order.Status.Dead() && order.ReplacedBy == "" || order.ID == p.tassoOrder(s).ReplacedBy && !p.replaced(s)
	})
}

func orderIDs(orders []tassosync.Order) string {
	ids := make([]string, len(orders))
	for i, order := range orders {
		ids[i] = order.ID
	}
	return strings.Join(ids, ", ")
}
