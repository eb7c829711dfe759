// Package fulfillment turns each paid unit into exactly one Tasso kit.
//
// One pure function, decide, works out from an order's stored facts which units are owed, the state of each
// one's kit, and its problems. Reconcile stores the result whenever a fact changes. Every decision is made
// inside a transaction, and every call to Tasso outside one.
package fulfillment

import (
	"fmt"
	"reflect"
	"slices"

	"onekit/fulfillment/tassosync"
	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

// Reconciler brings orders' kits and problems into line with their facts. It calls no vendor.
type Reconciler struct {
	Catalog catalog.Cache
	// OnPayment is passed what became of a charge's kit, in the same transaction.
	OnPayment func(*schema.Tx, Payment)

	run *run // set by Start; otherwise the file's last is used
}

// Reconcile looks at an order again. It is safe to repeat.
func (rc *Reconciler) Reconcile(tx *schema.Tx, orderID int64) error {
	f, err := loadFacts(tx.Reader, orderID)
	if err == nil {
		_, err = rc.reconcile(tx, f)
	}
	return err
}

// OrderSaved is Reconcile for an order that the caller has just read.
func (rc *Reconciler) OrderSaved(tx *schema.Tx, order *inbox.Order) error {
	f, err := factsOf(tx.Reader, order)
	if err == nil {
		_, err = rc.reconcile(tx, f)
	}
	return err
}

// ChargeSaved reconciles a charge's order, and passes on the payment even if it names none.
func (rc *Reconciler) ChargeSaved(tx *schema.Tx, charge *inbox.Charge) (err error) {
	f := &facts{}
	if charge.OrderID != 0 {
		if f, err = loadFacts(tx.Reader, charge.OrderID); err != nil {
			return err
		}
		_, err = rc.reconcile(tx, f)
	}
	if err != nil || f.charge != nil && f.charge.ID == charge.ID {
		return err
	}
	c, err := rc.conditions(tx.Reader, tx.Now)
	if err == nil {
		rc.OnPayment(tx, (&plan{conditions: c}).payment(charge))
	}
	return err
}

// SubscriberSaved looks again at the unsent kits of a person's account, after they were added or their details changed.
func (rc *Reconciler) SubscriberSaved(tx *schema.Tx, person subscriber.ID) error {
	from, to := subscriber.AccountRange(person.Account())
	kits, err := schema.All(tx.Reader, (*Kit).fields, selectKits+"INDEXED BY kits_person WHERE person >= ? AND person < ? AND (state = 'held' OR state = 'waiting')", from, to)
	for _, k := range kits {
		if k.Reason == TassoRefused && k.Person == person {
			tx.Exec("UPDATE kits SET state = 'waiting', reason = '', private = '', since = ? WHERE id = ? AND reason = 'tasso_refused'", tx.Now, k.ID)
		}
		tx.Fail(rc.Reconcile(tx, k.OrderID))
	}
	return err
}

func (rc *Reconciler) reconcile(tx *schema.Tx, f *facts) (*plan, error) {
	c, err := rc.conditions(tx.Reader, tx.Now)
	if err != nil {
		return nil, err
	}
	if c.id == 0 { // no service has started on the file, so its settings and catalog are not known
		Queue(tx, f.order.ID)
		return nil, nil
	}
	p, err := makePlan(tx.Reader, f, c)
	if err != nil {
		return nil, err
	}
	// The timers go first, since storing the plan may queue this order again.
	if next := p.nextTimers(); next != f.timers {
		next.save(tx, f.order.ID)
	}
	if p.claimable() {
		p.store(tx)
	} else {
		journal.Sync(tx, journal.Order(f.order.ID), p.findUnpaid(), func(kind journal.Kind) bool { return kind == journal.PartlyPaid || kind == journal.OrderFailing })
	}
	if f.charge != nil {
		rc.OnPayment(tx, p.payment(f.charge))
	}
	return p, nil
}

// makePlan is decide, with the costlier facts loaded only where they can matter.
func makePlan(r schema.Reader, f *facts, c *conditions) (*plan, error) {
	// Most orders come before their charge, and can do nothing yet but wait for it.
	if len(f.kits) == 0 && f.charge == nil && c.HasRecharge {
		if p := decide(f, c); !slices.ContainsFunc(p.steps, func(s *step) bool { return s.Reason != AwaitingCharge }) {
			return p, nil
		}
	}
	if err := f.loadEvidence(r); err != nil {
		return nil, err
	}
	p := decide(f, c)
	for _, s := range p.steps {
		mayGo := s.State == Waiting && s.Reason != AwaitingCharge && s.Reason != AwaitingOrder
		if s.PaidAt < p.startedAt && p.lastSend(&s.Kit).kitID == 0 && (mayGo || s.stored.Decisions.Link.pending()) {
			if err := f.loadOrphans(r, &s.Kit); err != nil {
				return nil, err
			}
		}
	}
	if len(f.orphans) > 0 {
		p = decide(f, c)
	}
	return p, nil
}

func (p *plan) nextTimers() timers {
	switch {
	case p.claimable():
	case p.charge != nil:
		return timers{reconcileAt: p.charge.ClaimAt}
	case p.balanceDueAt() > p.now:
		return timers{reconcileAt: p.balanceDueAt()}
	default:
		return timers{}
	}
	next := timers{reconcileAt: p.wakeAt}
	// A kit that is held for its charge keeps asking: the webhook may be lost, and a sweep looks back only so far.
	if p.expectsCharge() && slices.ContainsFunc(p.steps, func(s *step) bool { return s.Reason == AwaitingCharge || s.Reason == NoCharge }) {
		next.lookupAt, next.lookups, next.noChargeFound = p.timers.lookupAt, p.timers.lookups, p.timers.noChargeFound
		if next.lookupAt == 0 {
			// Recharge's webhook is usually seconds behind Shopify's, and costs no call.
			next.lookupAt = p.now.Add(min(p.FirstLookup, p.MatchWait/2))
		}
	}
	return next
}

// store writes the plan: the kits that changed, their history, and their problems.
func (p *plan) store(tx *schema.Tx) {
	if len(p.kits) == 0 && p.order.PaidAt == 0 {
		journal.Record(tx, journal.Entry{Subject: journal.Order(p.order.ID), Event: "order.missing",
			Text: fmt.Sprintf("Shopify never said that it was paid, so charge %d claims its kits", p.charge.ID)})
	}
	if first := p.steps[0]; first.ID != 0 && first.stored.Number != 1 {
		// Two kits exchange their numbers, and UNIQUE is checked row by row.
		tx.ExecOne("UPDATE kits SET number = ? WHERE order_id = ? AND number = 1", len(p.steps)+1, p.order.ID)
	}
	for _, s := range p.steps {
		if s.ID == 0 || !reflect.DeepEqual(s.Kit, s.stored) {
			s.save(tx, s.stored.State)
			p.recordChange(tx, s)
		}
		p.askCustomer(tx, s)
		if s.remind {
			tassosync.SetReminded(tx, s.TassoOrderID)
			journal.Announce(tx, s.entry(journal.KitNotReturned, "delivered 14 days ago, and not sent back"),
				s.notice(s.TassoOrderID))
		}
		if s.stored.ID != 0 || len(s.problems) > 0 || p.timers.reconcileAt != 0 {
			journal.Sync(tx, s.Subject(), s.problems, func(kind journal.Kind) bool { return kind != journal.PanelOwed })
		}
	}
	if others := p.otherProducts(); len(others) > 0 || len(p.kits) > 0 {
		catalog.SetOtherProducts(tx, p.order.ID, others)
	}
}

// recordChange writes the history of a kit that changed, and wakes the kits that depend on it.
func (p *plan) recordChange(tx *schema.Tx, s *step) {
	was := s.stored
	if s.Decisions.Link.Undone != was.Decisions.Link.Undone && s.Decisions.Link.Undone != "" {
		journal.Record(tx, journal.Entry{Subject: s.Subject(), Event: "kit.unlinked", Text: s.Decisions.Link.Undone})
	}
	switch text := fmt.Sprintf("%s: %s", s.State, s.Reason.Text()); {
	case s.State == Ordered:
		p.recordProgress(tx, s)
	case s.State == Sending || s.State == was.State && s.Reason == was.Reason:
	case was.ID == 0 && s.Reason == ByOperator:
		journal.Record(tx, journal.Operator{Name: s.Decisions.WriteOff.By}.Did(s.Subject(), "kit.cancelled", "written off when the order's problem was resolved"))
	case s.State == Held:
		if was.ID == 0 {
			journal.Record(tx, journal.Entry{Subject: s.Subject(), Event: "kit.claimed", Text: "a unit of the order"})
		}
		s.announceHeld(tx)
	default:
		event := "kit." + string(s.State)
		if was.ID == 0 {
			event = "kit.claimed"
		}
		if s.Reason == "" {
			text = "ready to send"
		}
		journal.Record(tx, s.entry(event, text))
	}
	if was.State.inDoubt() && !s.State.inDoubt() || was.Status != s.Status && was.Status == tasso.Accepted {
		wakeBehind(tx, s.Person)
	}
	if len(s.linked) > 0 && len(p.people[s.Person].unlinked) > 0 {
		queueWhere(tx, "person = ?2", s.Person) // their other kits have one candidate fewer
	}
}

// recordProgress announces each stage that an ordered kit has reached. Several may pass between two polls.
func (p *plan) recordProgress(tx *schema.Tx, s *step) {
	order, reached := p.tassoOrder(s), s.stored.Milestone
	notice := s.notice(order.ID)
	// A second order for one kit is a new parcel, with events of its own.
	if order.Replaces != "" && order.Replaces != s.Replaces || s.Decisions.Unlinked {
		notice.Instance = order.ID
	}
	for _, l := range s.linked {
		tassosync.SetKit(tx, l.order.ID, s.ID)
		journal.Announce(tx, journal.Operator{Name: l.by}.Did(s.Subject(), journal.KitOrdered, l.how), notice)
		reached = Placed
	}
	text := "Tasso reports " + order.RawStatus
	switch {
	// What an imported kit did before Tasso first showed it is not news.
	case s.Decisions.Imported && s.stored.Status == "" && len(s.linked) == 0, reached == s.Milestone:
		if s.Status != s.stored.Status && s.Status != "" && (len(s.linked) == 0 || s.Status != tasso.Accepted) {
			journal.Record(tx, s.entry("kit.status", text))
		}
	default:
		for reached++; reached <= s.Milestone; reached++ {
			journal.Announce(tx, s.entry(reached.Event(), text), notice)
		}
	}
}

func (k *Kit) announceHeld(tx *schema.Tx) {
	notice := k.notice("")
	notice.Reason, notice.Instance = string(k.Reason), fmt.Sprint(k.Reason, "@", int64(tx.Now))
	journal.Announce(tx, k.entry(journal.KitHeld, k.Reason.Text()), notice)
}

// wakeBehind has the subscriber's kits that wait for an earlier one looked at again.
func wakeBehind(tx *schema.Tx, person subscriber.ID) {
	tx.Exec("UPDATE kits INDEXED BY kits_person SET due_at = ? WHERE person = ? AND reason = 'behind_earlier_kit'", tx.Now, person)
}
