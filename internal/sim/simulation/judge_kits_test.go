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
	limitStraggler = "LIMIT: second kits, as Tasso listed later orders but not the first"
	limitOldFile   = "LIMIT: second kits, as an old file was put back before Tasso listed the first"
)

// unit is one kit that was paid for.
type unit struct {
	*purchase
	extra     bool
	takenBack bool // and the service can know it
	owed      bool
	explained bool // a problem about its order is open
	filledBy  *tassosim.Order
}

// lot is the kits that Tasso's ledger can't tell apart, except by time and address.
type lot struct {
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

func atTassoAs(a shopsim.Address) tassosim.Address {
	return tassosim.Address{Line1: a.Line1, Line2: a.Line2, City: a.City, State: a.State, ZIP: a.ZIP}
}

// unitsPaidFor reads Shopify's ledger. It returns the units in order of payment, and by lot.
func (w *world) unitsPaidFor() (all []*unit, byLot map[lot][]*unit) {
	byLot = map[lot][]*unit{}
	for _, bought := range w.purchases {
		sale, _ := w.shop.Sale(bought.OrderID)
		knowable := !w.noAdminAPI || sale.ChargeID != 0 || w.told(sale.OrderID, "orders/paid")
		for i, product := range bought.kits {
			u := &unit{purchase: bought, extra: i > 0, owed: sale.OwesKit() && knowable && !bought.cancelled}
			u.takenBack = !sale.OwesKit() && knowable &&
				(!w.noAdminAPI || sale.Refunded && sale.ChargeID != 0 || w.told(sale.OrderID, "orders/cancelled", "refunds/create"))
			key := lot{subjectID: subjectOf(bought.patient.Customer), configuration: product.Configuration}
			if w.references {
				key.orderID = sale.OrderID
			}
			all, byLot[key] = append(all, u), append(byLot[key], u)
		}
	}
	return all, byLot
}

// judgeKits matches each order in Tasso's ledger with a unit that was paid for,
// and asks onekit nothing but its open problems. It returns the orders that reached those who were owed them.
func (w *world) judgeKits(final bool) (arrived []tassosim.Order) {
	units, byLot := w.unitsPaidFor()
	open := w.lookAtProblems()
	for _, u := range units {
		u.explained = slices.ContainsFunc(open, func(p admin.Problem) bool { return p.Subject.Noun() == "order" && p.Subject.ID() == u.OrderID })
	}
	orders := w.shop.Tasso.Orders()
	for _, order := range orders {
		w.judgeReplacement(order, orders, final)
	}
	firsts := slices.DeleteFunc(slices.Clone(orders), func(o tassosim.Order) bool { return o.Replaces != "" })
	// Of a kit and its twin, the one that the operator did not cancel is the kit.
	for _, wantDead := range []bool{false, true} {
		for _, order := range firsts {
			if dead(w.latest(order)) != wantDead {
				continue
			}
			peers := byLot[lot{order.SubjectID, order.Configuration, orderOf(order)}]
			if u := bestUnit(peers, order); u != nil {
				u.filledBy = &order
			} else {
				w.judgeSurplus(order, peers, firsts, final)
			}
		}
	}

	for _, u := range units {
		var last tassosim.Order
		if u.filledBy != nil {
			last = w.latest(*u.filledBy)
			w.judgePatient(u)
		}
		switch shipping := u.filledBy != nil && !dead(last); {
		case u.owed && shipping:
			arrived = append(arrived, last)
		case u.owed && !u.explained:
			w.t.Errorf("promise 3: order %d has no kit at %s, and no open problem (extra: %v, Tasso's: %q)", u.OrderID, u.address.Line1, u.extra, last.ID)
		case u.takenBack && shipping && !w.shownForLot(journal.CancelledAfterSend, u, byLot):
			w.t.Errorf("promise 1: order %d was cancelled or refunded, and nobody was told that %s is on its way", u.OrderID, last.ID)
		}
	}
	return arrived
}

// latest follows an order's replacements.
func (w *world) latest(order tassosim.Order) tassosim.Order {
	for order.ReplacedBy != "" {
		order = w.shop.Tasso.Order(order.ReplacedBy)
	}
	return order
}

// bestUnit finds an unfilled unit that was paid for before the order, and that is to go where it went.
func bestUnit(peers []*unit, order tassosim.Order) (best *unit) {
	likelihood := func(u *unit) (points int) {
		for _, so := range []bool{order.CreatedAt.Sub(u.PaidAt) < inFlight, u.owed, !u.takenBack, !u.explained} {
			if points *= 2; so {
				points++
			}
		}
		return points
	}
	for _, u := range peers {
		fits := u.filledBy == nil && !u.PaidAt.After(order.CreatedAt) && wentTo(order, u.address) && (!u.extra || u.extraOrdered) &&
			(!u.takenBack || order.CreatedAt.Sub(u.takenBackAt) < inFlight)
		if fits && (best == nil || likelihood(u) >= likelihood(best)) {
			best = u
		}
	}
	return best
}

func wentTo(order tassosim.Order, address shopsim.Address) bool {
	if order.ShippedTo == (tassosim.Address{}) {
		return order.OrderedTo == atTassoAs(address)
	}
	return order.ShippedTo == atTassoAs(address)
}

func (w *world) shownForLot(kind journal.Kind, u *unit, byLot map[lot][]*unit) bool {
	peers := byLot[lot{u.filledBy.SubjectID, u.filledBy.Configuration, orderOf(*u.filledBy)}]
	return slices.ContainsFunc(peers, func(peer *unit) bool { return w.shownForOrder(kind, peer.OrderID) })
}

func (w *world) judgePatient(u *unit) {
	if patient := w.shop.Tasso.Patient(u.filledBy.PatientID); patient.FirstName != u.patient.FirstName || patient.LastName != u.patient.LastName ||
		patient.DateOfBirth != u.patient.DateOfBirth || patient.Sex != u.patient.Sex {
		w.t.Errorf("promise 3: the kit of order %d is filed under %+v, not %+v", u.OrderID, patient, u.patient.Customer)
	}
}

// judgeReplacement checks that a person asked for a replacement, and that there is only the one.
func (w *world) judgeReplacement(order tassosim.Order, all []tassosim.Order, final bool) {
	if order.Replaces == "" || order.Foreign {
		return
	}
	if !w.replacementsFor[order.Replaces] {
		w.t.Errorf("promise 2: nobody asked for %s to replace %s", order.ID, order.Replaces)
	}
	var theirs []*unit
	right := false
	for _, bought := range w.purchases {
		if subjectOf(bought.patient.Customer) == order.SubjectID {
			theirs, right = append(theirs, &unit{purchase: bought}), right || wentTo(order, bought.address)
		}
	}
	if !right || order.ShippedTo != (tassosim.Address{}) && order.ShippedTo != order.OrderedTo {
		w.t.Errorf("promise 3: the replacement %s went to the wrong address", describe(order))
	}
	if i := slices.IndexFunc(all, func(o tassosim.Order) bool { return o.Replaces == order.Replaces }); all[i].ID != order.ID && !all[i].Foreign {
		w.judgeTwins(all[i], order, theirs, final)
	}
}

// judgeSurplus deals with an order that no payment accounts for.
func (w *world) judgeSurplus(order tassosim.Order, peers []*unit, all []tassosim.Order, final bool) {
	for _, other := range all {
		first, second := other, order
		if second.ID < first.ID {
			first, second = second, first
		}
		twins := other.ID != order.ID && other.SubjectID == order.SubjectID && other.Configuration == order.Configuration &&
			other.OrderedTo == order.OrderedTo && orderOf(other) == orderOf(order)
		if twins && w.limit(first, second) != "" {
			w.judgeTwins(first, second, peers, final)
			return
		}
	}
	w.t.Errorf("promise 2 or 3: no paid order accounts for this kit at this address: %s", describe(order))
}

// limit names the documented limit that explains a second kit, if one does.
func (w *world) limit(first, second tassosim.Order) string {
	unlisted := !slices.ContainsFunc(w.polls, func(at time.Time) bool { return at.After(first.ListedAt) && at.Before(second.CreatedAt) })
	switch {
	case first.ListedAt.Sub(first.CreatedAt) > w.config.Settle && (unlisted || w.putBackBetween(first.CreatedAt, first.ListedAt)):
		return limitStraggler
	case unlisted && w.putBackBetween(first.CreatedAt, first.ListedAt):
		return limitOldFile
	default:
		return ""
	}
}

func (w *world) judgeTwins(first, second tassosim.Order, peers []*unit, final bool) {
	limit := w.limit(first, second)
	switch {
	case limit == "":
		w.t.Errorf("promise 2: %s is a second kit for %s", describe(second), describe(first))
	case !final: // the first may not be listed yet
	case slices.ContainsFunc(peers, func(u *unit) bool { return w.shownForOrder(journal.DuplicateKit, u.OrderID) }):
		w.note(limit, first.ID, second.ID)
	case first.Status == "rejected":
		w.note("second orders for a first that Tasso hid and rejected, so that one kit shipped", first.ID, second.ID)
	default:
		w.t.Errorf("promise 2: no problem said that %s is a second kit for %s", describe(second), describe(first))
	}
}
