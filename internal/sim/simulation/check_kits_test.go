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

// kitGroup is a set of kits that Tasso's ledger can't tell apart, except by time and address.
type kitGroup struct {
	subjectID, test string
	orderID         int64 // if orders carry a reference
}

func groupOf(o tassosim.Order) kitGroup {
	return kitGroup{o.SubjectID, testOf(o.Configuration), orderOf(o)}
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

// account is a unit, and what may and must become of it.
type account struct {
	*unit
	needsRelease bool      // it is a further unit of its test, and no person has let it go
	stopsAt      time.Time // no kit may be ordered for it after this, unless it is zero
	needsKit     bool      // it is not refunded, written off or under a problem
	unreported   bool      // it was reversed, and nobody was told of a kit on its way
}

// accountsOf says how the units of one SKU in one order stand. They are alike, so a decision or a problem is about any one of them.
func (h *harness) accountsOf(units []*unit, problems []decision) (accounts []*account) {
	bought, sku := units[0].bought, units[0].product.SKU
	writeOffs := decisionsOn(h.writeOffs, bought, sku)
	released := 1 + len(decisionsOn(h.releases, bought, sku)) + len(filter(units, (*unit).reversed))
	excused := len(writeOffs) + len(decisionsOn(problems, bought, sku))
	for i, u := range units {
		line := bought.unitsOn(u.lineID)
		known := len(filter(line, h.couldKnowPaid)) - len(filter(line, (*unit).reversed))
		a := &account{unit: u, needsRelease: i >= released, needsKit: !u.reversed() && slices.Index(line, u) < known}
		if h.couldKnowReversed(u) {
			a.stopsAt, a.unreported = u.reversedAt.Add(inFlight), !h.shownForOrder(journal.CancelledAfterSend, bought.OrderID)
		}
		accounts = append(accounts, a)
	}
	for _, a := range slices.Backward(accounts) {
		if a.needsKit && excused > 0 {
			a.needsKit, excused = false, excused-1
		}
	}
	// A unit can be both written off and refunded.
	for _, reversed := range []bool{true, false} {
		for _, a := range slices.Backward(accounts) {
			if a.reversed() == reversed && len(writeOffs) > 0 {
				a.stopsAt, writeOffs = writeOffs[0].at, writeOffs[1:]
			}
		}
	}
	return accounts
}

// kitsUnderProblems returns the kits that an open problem keeps on the books, and the cause of any unknown_product.
func (h *harness) kitsUnderProblems() (kits []decision, unknown string) {
	for _, problem := range h.openProblems() {
		switch {
		case problem.Kind == journal.UnknownProduct:
			unknown = problem.Cause
		case problem.Kind == journal.PartlyPaid: // it is about the whole order
			bought := h.purchaseOf[problem.Subject.ID()]
			for i, u := range bought.units {
				kits = append(kits, decision{bought: bought, kit: fmt.Sprint("unit ", i), sku: u.product.SKU})
			}
		case problem.Subject.Noun() == "order" && !problem.Kind.Info().Event:
			kit := h.lookAt(problem.Subject.Name())
			kits = append(kits, decision{bought: h.purchaseOf[kit.OrderID], kit: kit.Ref, sku: kit.SKU})
		}
	}
	return kits, unknown
}

func (h *harness) accounts() (groups []kitGroup, byGroup map[kitGroup][]*account) {
	byGroup = map[kitGroup][]*account{}
	problems, unknown := h.kitsUnderProblems()
	for _, bought := range h.purchases {
		for _, product := range kitProducts() {
			units := bought.unitsOf(product.SKU)
			if len(units) == 0 {
				continue
			}
			group := kitGroup{subjectID: bought.giver(product.SKU).subjectID(), test: product.Configuration}
			if h.references {
				group.orderID = bought.OrderID
			}
			if byGroup[group] == nil {
				groups = append(groups, group)
			}
			for _, a := range h.accountsOf(units, problems) {
				a.needsKit = a.needsKit && !strings.Contains(unknown, product.SKU)
				byGroup[group] = append(byGroup[group], a)
			}
		}
	}
	return groups, byGroup
}

// checkKits matches the orders in Tasso's ledger with the units in Shopify's, and reads
// only the open problems from onekit. It returns the live orders of the units that are owed.
func (h *harness) checkKits() (arrived []tassosim.Order) {
	groups, accounts := h.accounts()
	originals := map[kitGroup][]tassosim.Order{}
	all := h.shop.Tasso.Orders()
	for _, order := range all {
		h.checkPatient(order)
		switch group := groupOf(order); {
		case order.Replaces != "":
			h.checkReplacement(order, all)
		case accounts[group] == nil:
			h.t.Errorf("promise 2 or 6: nobody paid for this test for this person: %s", describe(order))
		default:
			originals[group] = append(originals[group], order)
		}
	}
	for _, group := range groups {
		h.checkSentOnce(accounts[group], originals[group])
		arrived = append(arrived, h.checkAccountedFor(accounts[group], originals[group])...)
	}
	return arrived
}

// checkSentOnce checks that each order has a unit of its own, which was paid for and wanted when it was placed.
func (h *harness) checkSentOnce(accounts []*account, orders []tassosim.Order) {
	_, surplus := match(accounts, orders, func(a *account, order tassosim.Order) bool {
		return h.rightAddress(a.bought, order) && !h.heldAt(a.bought, order.CreatedAt) && !a.needsRelease &&
			!order.CreatedAt.Before(a.paidAt) && (a.stopsAt.IsZero() || !order.CreatedAt.After(a.stopsAt))
	})
	for _, order := range surplus {
		h.t.Errorf("promise 2: no paid unit of its own accounts for this kit at this address and time: %s", describe(order))
	}
}

// checkAccountedFor checks that each unit which needs a live kit has one, and that a person was told of each that is not wanted.
func (h *harness) checkAccountedFor(accounts []*account, orders []tassosim.Order) (arrived []tassosim.Order) {
	accounts = slices.Concat(filter(accounts, func(a *account) bool { return a.needsKit }),
		filter(accounts, func(a *account) bool { return !a.needsKit && !a.unreported }), filter(accounts, func(a *account) bool { return a.unreported }))
	live := filter(orders, func(order tassosim.Order) bool { return !failed(h.latest(order)) })
	filled, _ := match(accounts, live, func(a *account, order tassosim.Order) bool {
		return a.bought.everHad(order) && !order.CreatedAt.Before(a.bought.PaidAt)
	})
	for _, a := range accounts {
		switch order, has := filled[a]; {
		case a.needsKit && has:
			arrived = append(arrived, h.latest(order))
		case a.needsKit:
			h.t.Errorf("promise 3: a unit of %s in order %d has no kit at %s, and no open problem", a.product.SKU, a.bought.OrderID, a.bought.address.Line1)
		case a.unreported && has:
			h.t.Errorf("promise 1: a unit of order %d was cancelled or refunded, and nobody was told of %s", a.bought.OrderID, describe(order))
		}
	}
	return arrived
}

// match pairs as many units as it can with orders that fit them, the earlier units first. It also returns the orders left over.
func match(accounts []*account, orders []tassosim.Order, fits func(*account, tassosim.Order) bool) (filled map[*account]tassosim.Order, surplus []tassosim.Order) {
	owners := make([]*account, len(orders))
	var place func(a *account, tried []bool) bool
	place = func(a *account, tried []bool) bool {
		for i, order := range orders {
			if tried[i] || !fits(a, order) {
				continue
			}
			if tried[i] = true; owners[i] == nil || place(owners[i], tried) {
				owners[i] = a
				return true
			}
		}
		return false
	}
	for _, a := range accounts {
		place(a, make([]bool, len(orders)))
	}
	filled = map[*account]tassosim.Order{}
	for i, order := range orders {
		if owners[i] == nil {
			surplus = append(surplus, order)
		} else {
			filled[owners[i]] = order
		}
	}
	return filled, surplus
}

// latest follows an order's replacements.
func (h *harness) latest(order tassosim.Order) tassosim.Order {
	for order.ReplacedBy != "" {
		order = h.shop.Tasso.Order(order.ReplacedBy)
	}
	return order
}

func wentTo(order tassosim.Order, address shopsim.Address) bool {
	if order.ShippedTo == (tassosim.Address{}) {
		return order.OrderedTo == tassoAddress(address)
	}
	return order.ShippedTo == tassoAddress(address)
}

// checkPatient checks that Tasso had the details of whoever gives the sample when the order was placed, and has them still.
// The units that the order is matched with say who that is.
func (h *harness) checkPatient(order tassosim.Order) {
	at := slices.IndexFunc(h.people, func(p *person) bool { return p.subjectID() == order.SubjectID })
	if at < 0 {
		h.t.Errorf("promise 6: %s is for nobody whom the shop knows", describe(order))
		return
	}
	p := h.people[at]
	for _, patient := range []tassosim.Patient{order.OrderedFor, h.shop.Tasso.Patient(order.PatientID)} {
		if patient.FirstName != p.FirstName || patient.LastName != p.LastName || patient.DateOfBirth != p.DateOfBirth || patient.Sex != p.Sex {
			h.t.Errorf("promise 6: %s is filed under %+v, not %+v", order.ID, patient, p.Customer)
		}
	}
}

// checkReplacement checks that a person asked for a replacement, and that there is only the one.
func (h *harness) checkReplacement(order tassosim.Order, all []tassosim.Order) {
	if order.Foreign {
		return
	}
	if !h.replacementsFor[order.Replaces] {
		h.t.Errorf("promise 2: nobody asked for %s to replace %s", order.ID, order.Replaces)
	}
	theirs := slices.ContainsFunc(h.purchases, func(bought *purchase) bool {
		return bought.everHad(order) && slices.ContainsFunc(bought.units, func(u *unit) bool { return bought.giver(u.product.SKU).subjectID() == order.SubjectID })
	})
	if !theirs || order.ShippedTo != (tassosim.Address{}) && order.ShippedTo != order.OrderedTo {
		h.t.Errorf("promise 3: the replacement %s went to the wrong address", describe(order))
	}
	if first := all[slices.IndexFunc(all, func(o tassosim.Order) bool { return o.Replaces == order.Replaces })]; first.ID != order.ID {
		h.t.Errorf("promise 2: %s and %s both replace %s", describe(first), describe(order), order.Replaces)
	}
}

// checkLinks checks that each kit follows an order of its own person and test, whatever the operator typed.
func (h *harness) checkLinks() {
	inLedger := map[string]tassosim.Order{}
	for _, order := range h.shop.Tasso.Orders() {
		inLedger[order.ID] = order
	}
	for page := (admin.KitPage{}); ; {
		page, _ = retryOnDiskError(h, func() (admin.KitPage, error) { return h.admin().Kits(h.ctx, "ordered", page.Next) })
		for _, kit := range page.Kits {
			order := inLedger[kit.TassoOrderID]
			if order.SubjectID != h.purchaseOf[kit.OrderID].giver(kit.SKU).subjectID() || testOf(order.Configuration) != shopsim.ProductOf(0, kit.SKU).Configuration {
				h.t.Errorf("promise 6: kit %s of %s follows %s", kit.Ref, kit.SKU, describe(order))
			}
		}
		if page.Next == 0 {
			return
		}
	}
}
