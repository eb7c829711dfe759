package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// The two ways in which a second kit can ship. Each is counted, and must have opened a critical problem.
const (
	limitLateListing = "LIMIT: second kits, as Tasso listed later orders but not the first"
	limitOldFile     = "LIMIT: second kits, as a backup was restored before Tasso listed the first"
)

// unit is one kit that was paid for.
type unit struct {
	*purchase
	extra     bool
	reversed  bool // cancelled or refunded, in a way that the service can learn of
	owed      bool
	explained bool // a problem about its order is open
	filledBy  *tassosim.Order
}

// kitGroup is a set of kits that Tasso's ledger can't tell apart, except by time and address.
type kitGroup struct {
	subjectID, configuration string
	orderID                  int64 // if orders carry a reference
}

func orderOf(o tassosim.Order) int64 {
	digits, _, _ := strings.Cut(o.Reference, "-")
	id, _ := strconv.ParseInt(digits, 10, 64)
	return id
}

func describe(o tassosim.Order) string {
	return fmt.Sprintf("%s (%s, %s for %s, placed %s, listed %s, to %q and then %q)", o.ID, o.Status, o.Configuration, o.SubjectID,
		o.CreatedAt.Format(time.Stamp), o.ListedAt.Format(time.Stamp), o.OrderedTo.Line1, o.ShippedTo.Line1)
}

func tassoAddress(a shopsim.Address) tassosim.Address {
	return tassosim.Address{Line1: a.Line1, Line2: a.Line2, City: a.City, State: a.State, ZIP: a.ZIP}
}

// unitsPaidFor reads Shopify's ledger. It returns the units in order of payment, and by group.
func (h *harness) unitsPaidFor() (all []*unit, byGroup map[kitGroup][]*unit) {
	byGroup = map[kitGroup][]*unit{}
	for _, bought := range h.purchases {
		sale, _ := h.shop.Sale(bought.OrderID)
		knowable := !h.noAdminAPI || sale.ChargeID != 0 || h.acknowledged(sale.OrderID, "orders/paid")
		for i, product := range bought.kits {
			u := &unit{purchase: bought, extra: i > 0, owed: sale.OwesKit() && knowable && !bought.cancelled}
			u.reversed = !sale.OwesKit() && knowable &&
				(!h.noAdminAPI || sale.Refunded && sale.ChargeID != 0 || h.acknowledged(sale.OrderID, "orders/cancelled", "refunds/create"))
			key := kitGroup{subjectID: subjectOf(bought.patient.Customer), configuration: product.Configuration}
			if h.references {
				key.orderID = sale.OrderID
			}
			all, byGroup[key] = append(all, u), append(byGroup[key], u)
		}
	}
	return all, byGroup
}

// checkKits matches each order in Tasso's ledger with a unit that was paid for,
// and reads only the open problems from onekit. It returns the live orders of the units that are owed.
func (h *harness) checkKits(final bool) (arrived []tassosim.Order) {
	units, byGroup := h.unitsPaidFor()
	open := h.openProblems()
	for _, u := range units {
		u.explained = slices.ContainsFunc(open, func(p admin.Problem) bool { return p.Subject.Noun() == "order" && p.Subject.ID() == u.OrderID })
	}
	orders := h.shop.Tasso.Orders()
	for _, order := range orders {
		h.checkReplacement(order, orders, final)
	}
	originals := slices.DeleteFunc(slices.Clone(orders), func(o tassosim.Order) bool { return o.Replaces != "" })
	// Match live orders first, so that a duplicate which the operator cancelled is the surplus one.
	for _, wantFailed := range []bool{false, true} {
		for _, order := range originals {
			if failed(h.latest(order)) != wantFailed {
				continue
			}
			group := byGroup[kitGroup{order.SubjectID, order.Configuration, orderOf(order)}]
			if u := bestUnit(group, order); u != nil {
				u.filledBy = &order
			} else {
				h.checkSurplus(order, group, originals, final)
			}
		}
	}

	for _, u := range units {
		var last tassosim.Order
		if u.filledBy != nil {
			last = h.latest(*u.filledBy)
			h.checkPatient(u)
		}
		switch shipping := u.filledBy != nil && !failed(last); {
		case u.owed && shipping:
			arrived = append(arrived, last)
		case u.owed && !u.explained:
			h.t.Errorf("promise 3: order %d has no kit at %s, and no open problem (extra: %v, Tasso's: %q)", u.OrderID, u.address.Line1, u.extra, last.ID)
		case u.reversed && shipping && !h.shownForGroup(journal.CancelledAfterSend, u, byGroup):
			h.t.Errorf("promise 1: order %d was cancelled or refunded, and nobody was told that %s is on its way", u.OrderID, last.ID)
		}
	}
	return arrived
}

// latest follows an order's replacements.
func (h *harness) latest(order tassosim.Order) tassosim.Order {
	for order.ReplacedBy != "" {
		order = h.shop.Tasso.Order(order.ReplacedBy)
	}
	return order
}

// bestUnit finds an unfilled unit that was paid for before the order, and that is to go where it went.
func bestUnit(group []*unit, order tassosim.Order) (best *unit) {
	score := func(u *unit) (points int) {
		for _, holds := range []bool{order.CreatedAt.Sub(u.PaidAt) < inFlight, u.owed, !u.reversed, !u.explained} {
			if points *= 2; holds {
				points++
			}
		}
		return points
	}
	for _, u := range group {
		fits := u.filledBy == nil && !u.PaidAt.After(order.CreatedAt) && wentTo(order, u.address) && (!u.extra || u.extraOrdered) &&
			(!u.reversed || order.CreatedAt.Sub(u.reversedAt) < inFlight)
		if fits && (best == nil || score(u) >= score(best)) {
			best = u
		}
	}
	return best
}

func wentTo(order tassosim.Order, address shopsim.Address) bool {
	if order.ShippedTo == (tassosim.Address{}) {
		return order.OrderedTo == tassoAddress(address)
	}
	return order.ShippedTo == tassoAddress(address)
}

func (h *harness) shownForGroup(kind journal.Kind, u *unit, byGroup map[kitGroup][]*unit) bool {
	group := byGroup[kitGroup{u.filledBy.SubjectID, u.filledBy.Configuration, orderOf(*u.filledBy)}]
	return slices.ContainsFunc(group, func(peer *unit) bool { return h.shownForOrder(kind, peer.OrderID) })
}

func (h *harness) checkPatient(u *unit) {
	if patient := h.shop.Tasso.Patient(u.filledBy.PatientID); patient.FirstName != u.patient.FirstName || patient.LastName != u.patient.LastName ||
		patient.DateOfBirth != u.patient.DateOfBirth || patient.Sex != u.patient.Sex {
		h.t.Errorf("promise 3: the kit of order %d is filed under %+v, not %+v", u.OrderID, patient, u.patient.Customer)
	}
}

// checkReplacement checks that a person asked for a replacement, and that there is only the one.
func (h *harness) checkReplacement(order tassosim.Order, all []tassosim.Order, final bool) {
	if order.Replaces == "" || order.Foreign {
		return
	}
	if !h.replacementsFor[order.Replaces] {
		h.t.Errorf("promise 2: nobody asked for %s to replace %s", order.ID, order.Replaces)
	}
	var theirUnits []*unit
	right := false
	for _, bought := range h.purchases {
		if subjectOf(bought.patient.Customer) == order.SubjectID {
			theirUnits, right = append(theirUnits, &unit{purchase: bought}), right || wentTo(order, bought.address)
		}
	}
	if !right || order.ShippedTo != (tassosim.Address{}) && order.ShippedTo != order.OrderedTo {
		h.t.Errorf("promise 3: the replacement %s went to the wrong address", describe(order))
	}
	if i := slices.IndexFunc(all, func(o tassosim.Order) bool { return o.Replaces == order.Replaces }); all[i].ID != order.ID && !all[i].Foreign {
		h.checkDuplicate(all[i], order, theirUnits, final)
	}
}

// checkSurplus checks an order that no payment accounts for.
func (h *harness) checkSurplus(order tassosim.Order, group []*unit, all []tassosim.Order, final bool) {
	for _, other := range all {
		first, second := other, order
		if second.ID < first.ID {
			first, second = second, first
		}
		duplicates := other.ID != order.ID && other.SubjectID == order.SubjectID && other.Configuration == order.Configuration &&
			other.OrderedTo == order.OrderedTo && orderOf(other) == orderOf(order)
		if duplicates && h.limit(first, second) != "" {
			h.checkDuplicate(first, second, group, final)
			return
		}
	}
	h.t.Errorf("promise 2 or 3: no paid order accounts for this kit at this address: %s", describe(order))
}

// limit names the documented limit that explains a second kit, if one does.
func (h *harness) limit(first, second tassosim.Order) string {
	unlisted := !slices.ContainsFunc(h.polls, func(at time.Time) bool { return at.After(first.ListedAt) && at.Before(second.CreatedAt) })
	switch {
	case first.ListedAt.Sub(first.CreatedAt) > h.config.Settle && (unlisted || h.restoredBetween(first.CreatedAt, first.ListedAt)):
		return limitLateListing
	case unlisted && h.restoredBetween(first.CreatedAt, first.ListedAt):
		return limitOldFile
	default:
		return ""
	}
}

func (h *harness) checkDuplicate(first, second tassosim.Order, group []*unit, final bool) {
	limit := h.limit(first, second)
	switch {
	case limit == "":
		h.t.Errorf("promise 2: %s is a second kit for %s", describe(second), describe(first))
	case !final: // the first may not be listed yet
	case slices.ContainsFunc(group, func(u *unit) bool { return h.shownForOrder(journal.DuplicateKit, u.OrderID) }):
		h.record(limit, first.ID, second.ID)
	case first.Status == "rejected":
		h.record("second orders for a first that Tasso hid and rejected, so that one kit shipped", first.ID, second.ID)
	default:
		h.t.Errorf("promise 2: no problem said that %s is a second kit for %s", describe(second), describe(first))
	}
}
