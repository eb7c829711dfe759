package fulfillment

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// Inspection is one kit with all that is known of its order. An operator's view and actions start from it.
type Inspection struct {
	Kit
	reconciler *Reconciler
	plan       *plan
	step       *step
}

// Inspect loads the facts of a kit. It writes nothing.
func (rc *Reconciler) Inspect(r schema.Reader, now schema.Time, ref Ref) (*Inspection, error) {
	f, errFacts := loadFacts(r, ref.OrderID)
	c, err := rc.conditions(r, now)
	if err := cmp.Or(errFacts, err); err != nil {
		return nil, err
	}
	p := decide(f, c)
	at := slices.IndexFunc(p.steps, func(s *step) bool { return s.stored.Number == ref.Number })
	if at < 0 {
		return nil, fmt.Errorf("there is no kit %s", ref)
	}
	return &Inspection{Kit: p.steps[at].stored, reconciler: rc, plan: p, step: p.steps[at]}, nil
}

// Destination is where the kit goes.
func (in *Inspection) Destination() inbox.Address { return in.plan.address(&in.Kit) }

// Candidates returns the Tasso orders that could be the kit, if that is in question.
func (in *Inspection) Candidates() []tassosync.Order {
	if in.State != Unconfirmed && !in.Reason.mayBeAtTasso() {
		return nil
	}
	return in.plan.candidates(&in.Kit)
}

// Version changes whenever anything does that an operator's decision about the kit could rest on.
func (in *Inspection) Version() string {
	order := in.plan.tassoOrders[in.TassoOrderID]
	decisions, _ := json.Marshal(in.Decisions)
	sum := sha256.Sum256(fmt.Appendln(nil, in.ID, in.State, in.Reason, in.Item, in.CustomerID, string(decisions), in.Destination(),
		order.ID, order.Status, order.ReplacedBy, in.plan.replaced(in.step), in.step.reversal, in.plan.refundedWithoutLines(),
		in.plan.lastSend(&in.Kit).at, orderIDs(in.Candidates())))
	return hex.EncodeToString(sum[:8])
}

// Unlisted reports whether the kit waits for a person only because no listing has shown an order for it.
func (in *Inspection) Unlisted() bool {
	settled := in.State == Unconfirmed && in.Reason != CheckingLink && in.plan.listing.To >= in.plan.lastSend(&in.Kit).at.Add(in.plan.Settle)
	return settled && len(in.Candidates()) == 0 && in.step.State == Unconfirmed
}

// HasSKU reports whether the kit is of the SKU, or has none and its order has a line with it.
func (in *Inspection) HasSKU(sku string) bool {
	same := func(other string) bool { return strings.EqualFold(other, strings.TrimSpace(sku)) }
	return same("") || same(in.SKU) || in.SKU == "" && slices.ContainsFunc(in.plan.lines, func(l *unitLine) bool { return same(l.SKU) })
}

// Line returns the line of the order that the kit is for, or nil if that is not known or was refunded.
// It also returns the subjects of all the kits of the same unit.
func (in *Inspection) Line() (line *inbox.Line, sameUnit []journal.Subject) {
	if in.step.line == nil || in.step.reversal != "" || in.onWrongLine() {
		return nil, nil
	}
	for _, s := range in.plan.steps {
		if s.unitNumber() == in.unitNumber() {
			sameUnit = append(sameUnit, s.Subject())
		}
	}
	line = new(in.step.line.Line)
	line.SKU = cmp.Or(line.SKU, in.SKU)
	return line, sameUnit
}

// onWrongLine reports whether the kit was imported before Tasso showed its test, which has turned out to be another line's.
func (in *Inspection) onWrongLine() bool {
	order := in.plan.tassoOrder(in.step)
	return in.Decisions.Imported && !in.plan.isTest(&in.Kit, order) &&
		slices.ContainsFunc(in.plan.steps, func(other *step) bool { return in.plan.isTest(&other.Kit, order) })
}

// unitNumber is the Number of the first kit of this one's unit.
func (k *Kit) unitNumber() int64 { return cmp.Or(k.Original, int64(k.Number)) }

// units returns the order's kits that each stand for a unit that is owed or sent.
func (in *Inspection) units() []*step {
	return slices.DeleteFunc(slices.Clone(in.plan.steps), func(s *step) bool { return s.Original != 0 || s.ID == 0 || s.stored.State.Stopped() })
}

// NextUnit counts, from 1, to the unit that OrderExtra should release: this kit's if it is held as a further one, else the first that is.
func (in *Inspection) NextUnit() int {
	units := in.units()
	at := slices.IndexFunc(units, func(s *step) bool { return s.stored.heldAsFurther() && (s.ID == in.ID || !in.heldAsFurther()) })
	if at < 0 {
		at = len(units)
	}
	return at + 1
}

func (k *Kit) heldAsFurther() bool {
	return k.Reason == ExtraKits || k.Reason == FoundLate && k.Number > 1
}
