package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
)

// inFlight is the longest that a charge can take to be applied here: a restore, then an outage, then the wait for a sweep.
const inFlight = 15 * day

// move is a person's change to a rotation: a new order of panels, or a next panel.
type move struct {
	who    *person
	at     time.Time
	panels []string
	next   string
}

// billedPanel is one subscription's line of a charge.
type billedPanel struct {
	*purchase
	shopsim.Product
}

// chargeOf names a person's part in a charge, which a couple may share.
type chargeOf struct {
	chargeID int64
	person   subscriber.ID
}

// position is where a rotation should stand. It shares no code with package rotation.
type position struct {
	panels []string // none until they are enrolled
	due    string   // or, until then, the last panel billed
	cycle  int
	billed bool
}

func (t position) afterBilling(panel string) position {
	at := slices.Index(t.panels, panel) + 1
	t.due, t.cycle, t.billed = t.panels[at%len(t.panels)], t.cycle+at/len(t.panels), true
	return t
}

func (t position) after(m move) position {
	switch {
	case m.panels == nil:
		t.due = m.next
	case t.panels == nil && slices.Contains(m.panels, t.due):
		return position{panels: m.panels, cycle: 1}.afterBilling(t.due)
	case t.panels == nil:
		return position{panels: m.panels, due: m.panels[0], cycle: 1}
	case slices.Contains(m.panels, t.due):
		t.panels = m.panels
	default:
		t.panels, t.due = m.panels, m.panels[0]
	}
	return t
}

// rotationCheck holds one subscriber's charges, from Recharge's ledger, and the moves that people made.
type rotationCheck struct {
	h          *harness
	who        *person
	charges    []billedPanel
	moves      []move
	end        admin.Subscriber
	inRecharge string // the panel that Recharge ends on
}

// checkRotation searches for an order of charges and moves that leads, by the
// rules, to the panel that Recharge now holds. A move that was made before a
// charge had been applied may count as before it or after.
func (h *harness) checkRotation(p *person) {
	c := rotationCheck{h: h, who: p, charges: p.charges, moves: slices.DeleteFunc(slices.Clone(h.moves), func(m move) bool { return m.who != p })}
	if p.subscription == 0 || len(c.moves) == 0 {
		return
	}
	c.end, _ = retryOnDiskError(h, func() (admin.Subscriber, error) { return h.admin().Subscriber(h.ctx, p.id) })
	subscription, _ := h.shop.Recharge.Subscription(p.subscription)
	product := shopsim.ProductOf(subscription.Variant, "")
	if c.inRecharge = product.Panel; p.ended {
		c.inRecharge = c.end.NextPanel
	}
	if product.Sex != p.Sex || !c.consistent(position{}, 0, 0) {
		h.t.Errorf("promise 4: subscriber %s ends on %s in Recharge, and on %s in cycle %d here, after\n%s", p.id, product.SKU, c.end.NextPanel, c.end.Cycle, c)
	}
}

func (c rotationCheck) consistent(t position, charge, move int) bool {
	chargesLeft, movesLeft := charge < len(c.charges), move < len(c.moves)
	if !chargesLeft && !movesLeft {
		// Until a charge has moved it, a rotation follows Recharge.
		return c.end.Cycle == t.cycle && (!t.billed || c.inRecharge == t.due && c.end.NextPanel == t.due)
	}
	if chargesLeft && (!movesLeft || !c.charges[charge].PaidAt.After(c.moves[move].at)) {
		if slices.ContainsFunc(c.outcomes(t, charge), func(next position) bool { return c.consistent(next, charge+1, move) }) {
			return true
		}
	}
	return movesLeft && (!chargesLeft || c.moves[move].at.Before(c.charges[charge].PaidAt.Add(inFlight))) &&
		c.consistent(t.after(c.moves[move]), charge, move+1)
}

// outcomes lists where a charge may leave a rotation.
func (c rotationCheck) outcomes(t position, i int) (possible []position) {
	h, bought := c.h, c.charges[i]
	if !c.wanted(bought) {
		possible = append(possible, t) // the panel is still owed
		if bought.checkout {
			// The new subscription stays on the panel that the customer picked, and its first renewal sets the position.
			possible = append(possible, position{panels: t.panels, due: t.due, cycle: t.cycle})
		}
		if c.skippedQuietly(bought) {
			return possible
		}
	}
	if slices.ContainsFunc(c.charges[i+1:], func(later billedPanel) bool { return later.checkout && later.PaidAt.Sub(bought.PaidAt) < inFlight }) {
		possible = append(possible, t) // a new subscription's checkout may overtake it, and that sets the position
	}
	flagged := h.wrongPanels[chargeOf{bought.ChargeID, c.who.id}]
	switch {
	case t.panels == nil:
		return append(possible, position{due: bought.Panel})
	case bought.Panel == t.due || slices.Contains(t.panels, bought.Panel) && (bought.checkout || !t.billed):
		if !flagged || c.raced(i) {
			possible = append(possible, t.afterBilling(bought.Panel))
		}
	case flagged:
		possible = append(possible, t)
	}
	return possible
}

// wanted reports whether the charge's panel is neither reversed nor written off.
func (c rotationCheck) wanted(bought billedPanel) bool {
	return bought.wants(bought.SKU) && len(decisionsOn(c.h.writeOffs, bought.purchase, bought.SKU)) == 0
}

// skippedQuietly reports whether moving past the charge's panel would leave it unshipped with nobody told.
func (c rotationCheck) skippedQuietly(bought billedPanel) bool {
	h := c.h
	if h.shownForOrder(journal.PanelOwed, bought.OrderID) || h.shownForOrder(journal.CancelledAfterSend, bought.OrderID) {
		return false
	}
	for _, order := range h.inPortal(bought.giver(bought.SKU).subjectID()) {
		if testOf(order.Configuration) == bought.Configuration && order.CreatedAt.After(bought.PaidAt) && order.CreatedAt.Before(c.nextSaleOf(bought)) {
			return false
		}
	}
	return true
}

// nextSaleOf is when a kit of the same panel could first be a later charge's.
func (c rotationCheck) nextSaleOf(bought billedPanel) time.Time {
	soonest := bought.PaidAt.Add(inFlight)
	for _, later := range c.charges {
		if later.Panel == bought.Panel && later.PaidAt.After(bought.PaidAt) {
			return slices.MaxFunc([]time.Time{soonest, later.PaidAt}, time.Time.Compare)
		}
	}
	return c.h.clock.Now()
}

// raced reports whether a charge could have looked wrong for a while, because something before it had not been applied.
func (c rotationCheck) raced(i int) bool {
	paid := c.charges[i].PaidAt
	return i > 0 && paid.Sub(c.charges[i-1].PaidAt) < inFlight || c.h.restoredBetween(paid, paid.Add(inFlight))
}

func (c rotationCheck) String() string {
	var lines []string
	for _, bought := range c.charges {
		lines = append(lines, fmt.Sprintf("%s charge %d of order %d: %s (checkout: %v, kit wanted: %v, flagged: %v)",
			bought.PaidAt.Format(time.DateTime), bought.ChargeID, bought.OrderID, bought.Panel, bought.checkout,
			c.wanted(bought), c.h.wrongPanels[chargeOf{bought.ChargeID, c.who.id}]))
	}
	for _, m := range c.moves {
		lines = append(lines, fmt.Sprintf("%s moved: %v %s", m.at.Format(time.DateTime), m.panels, m.next))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
