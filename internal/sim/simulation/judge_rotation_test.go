package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
)

// inFlight is the longest that a charge can take to be applied here: an old file, then an outage, then a quiet spell.
const inFlight = 15 * day

// move is a person's change to a rotation: a new order of panels, or a next panel.
type move struct {
	who    *person
	at     time.Time
	panels []string
	next   string
}

// turn is where a rotation should stand. It shares no code with package rotation.
type turn struct {
	panels []string // none until they are enrolled
	due    string   // or, until then, the last panel billed
	cycle  int
	billed bool
}

func (t turn) past(panel string) turn {
	at := slices.Index(t.panels, panel) + 1
	t.due, t.cycle, t.billed = t.panels[at%len(t.panels)], t.cycle+at/len(t.panels), true
	return t
}

func (t turn) after(m move) turn {
	switch {
	case m.panels == nil:
		t.due = m.next
	case t.panels == nil && slices.Contains(m.panels, t.due):
		return turn{panels: m.panels, cycle: 1}.past(t.due)
	case t.panels == nil:
		return turn{panels: m.panels, due: m.panels[0], cycle: 1}
	case slices.Contains(m.panels, t.due):
		t.panels = m.panels
	default:
		t.panels, t.due = m.panels, m.panels[0]
	}
	return t
}

// trial is one subscriber's charges, from Recharge's ledger, and the moves that people made.
type trial struct {
	w       *world
	charges []*purchase
	moves   []move
	end     admin.Subscriber
	holds   string // the panel that Recharge ends on
}

// judgeRotation looks for a lawful way in which the panels that were billed
// lead to the one that Recharge now holds. A move that was made while a charge
// was on its way may count as before it or after.
func (w *world) judgeRotation(p *person) {
	c := trial{w: w, charges: p.charges, moves: slices.DeleteFunc(slices.Clone(w.moves), func(m move) bool { return m.who != p })}
	if p.subscription == 0 || len(c.moves) == 0 {
		return
	}
	c.end, _ = ask(w, func() (admin.Subscriber, error) { return w.admin().Subscriber(w.ctx, p.ID) })
	subscription, _ := w.shop.Recharge.Subscription(p.subscription)
	product := shopsim.ProductOf(subscription.Variant, "")
	if c.holds = product.Panel; p.ended {
		c.holds = c.end.NextPanel
	}
	if product.Sex != p.Sex || !c.lawful(turn{}, 0, 0) {
		w.t.Errorf("promise 4: subscriber %d ends on %s in Recharge, and on %s in cycle %d here, after\n%s", p.ID, product.SKU, c.end.NextPanel, c.end.Cycle, c)
	}
}

func (c trial) lawful(t turn, charge, move int) bool {
	chargesLeft, movesLeft := charge < len(c.charges), move < len(c.moves)
	if !chargesLeft && !movesLeft {
		// Until a charge has moved it, a rotation follows Recharge.
		return c.end.Cycle == t.cycle && (!t.billed || c.holds == t.due && c.end.NextPanel == t.due)
	}
	if chargesLeft && (!movesLeft || !c.charges[charge].PaidAt.After(c.moves[move].at)) {
		if slices.ContainsFunc(c.outcomes(t, charge), func(next turn) bool { return c.lawful(next, charge+1, move) }) {
			return true
		}
	}
	return movesLeft && (!chargesLeft || c.moves[move].at.Before(c.charges[charge].PaidAt.Add(inFlight))) &&
		c.lawful(t.after(c.moves[move]), charge, move+1)
}

// outcomes lists where a charge may leave a rotation.
func (c trial) outcomes(t turn, i int) (may []turn) {
	w, bought := c.w, c.charges[i]
	sale, _ := w.shop.Sale(bought.OrderID)
	if !sale.OwesKit() || bought.cancelled {
		may = append(may, t) // the panel is still owed
		if bought.checkout {
			// The new subscription stays on the panel that the customer picked, and its first renewal sets the position.
			may = append(may, turn{panels: t.panels, due: t.due, cycle: t.cycle})
		}
		if c.skippedQuietly(bought) {
			return may
		}
	}
	if slices.ContainsFunc(c.charges[i+1:], func(later *purchase) bool { return later.checkout && later.PaidAt.Sub(bought.PaidAt) < inFlight }) {
		may = append(may, t) // a new subscription's checkout may overtake it, and that sets the position
	}
	flagged := w.shown[sighting{journal.WrongPanel, "charge", bought.ChargeID}]
	switch {
	case t.panels == nil:
		return append(may, turn{due: bought.Panel})
	case bought.Panel == t.due || slices.Contains(t.panels, bought.Panel) && (bought.checkout || !t.billed):
		if !flagged || c.raced(i) {
			may = append(may, t.past(bought.Panel))
		}
	case flagged:
		may = append(may, t)
	}
	return may
}

// skippedQuietly reports whether moving past the charge's panel would leave it unshipped with nobody told.
func (c trial) skippedQuietly(bought *purchase) bool {
	w := c.w
	if w.shownForOrder(journal.PanelOwed, bought.OrderID) || w.shownForOrder(journal.CancelledAfterSend, bought.OrderID) {
		return false
	}
	for _, order := range w.inPortal(subjectOf(bought.patient.Customer)) {
		if order.Configuration == bought.Configuration && order.CreatedAt.After(bought.PaidAt) && order.CreatedAt.Before(c.nextSaleOf(bought)) {
			return false
		}
	}
	return true
}

// nextSaleOf is when a kit of the same panel could first be a later charge's.
func (c trial) nextSaleOf(bought *purchase) time.Time {
	soonest := bought.PaidAt.Add(inFlight)
	for _, later := range c.charges {
		if later.Panel == bought.Panel && later.PaidAt.After(bought.PaidAt) {
			return slices.MaxFunc([]time.Time{soonest, later.PaidAt}, time.Time.Compare)
		}
	}
	return c.w.clock.Now()
}

// raced reports whether a charge could have looked wrong for a while, because something before it had not been applied.
func (c trial) raced(i int) bool {
	paid := c.charges[i].PaidAt
	return i > 0 && paid.Sub(c.charges[i-1].PaidAt) < inFlight || c.w.putBackBetween(paid, paid.Add(inFlight))
}

func (c trial) String() string {
	var lines []string
	for _, bought := range c.charges {
		sale, _ := c.w.shop.Sale(bought.OrderID)
		lines = append(lines, fmt.Sprintf("%s charge %d of order %d: %s (checkout: %v, kit wanted: %v, flagged: %v)",
			bought.PaidAt.Format(time.DateTime), bought.ChargeID, bought.OrderID, bought.Panel, bought.checkout,
			sale.OwesKit() && !bought.cancelled, c.w.shown[sighting{journal.WrongPanel, "charge", bought.ChargeID}]))
	}
	for _, m := range c.moves {
		lines = append(lines, fmt.Sprintf("%s moved: %v %s", m.at.Format(time.DateTime), m.panels, m.next))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
