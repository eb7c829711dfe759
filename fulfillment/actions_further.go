package fulfillment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// MayReplace allows a kit that Tasso has, whose unit is still paid for.
func (in *Inspection) MayReplace() error {
	switch {
	case in.State != Ordered:
		return refuse("kit %s is %s, so there is no Tasso order to replace", in.Ref(), in.State)
	case in.plan.replaced(in.step):
		return ErrAlreadyDone
	case len(in.step.linked) > 0:
		return refuse("Tasso order %s has just been replaced in Tasso's portal; look again", in.TassoOrderID)
	case in.step.reversal != "":
		return refuse("kit %s can't be replaced, because %s", in.Ref(), in.step.reversal.Text())
	case in.onWrongLine():
		return refuse("kit %s was imported, and Tasso order %s is for another of the order's tests; replace it in Tasso's portal, and onekit will follow", in.Ref(), in.TassoOrderID)
	case in.configuration() == "" || in.plan.buyer() == 0 && !in.Decisions.Assigned:
		return refuse("onekit never saw the order behind kit %s; replace it in Tasso's portal, and onekit will follow", in.Ref())
	default:
		return nil
	}
}

func (in *Inspection) configuration() string {
	return cmp.Or(in.step.Configuration, in.plan.tassoOrder(in.step).Configuration)
}

// Replace orders a new kit for the same unit, to the person's newest address unless another is given, and leaves the
// Inspection on that one. UNIQUE (replaces) allows one for each Tasso order, so one that was cancelled is taken up again.
func (in *Inspection) Replace(tx *schema.Tx, by journal.Operator, address *inbox.Address) error {
	err, next := in.MayReplace(), in.plan.replacement(in.step)
	if errors.Is(err, ErrAlreadyDone) {
		in.Kit = next.stored
	}
	if err != nil {
		return err
	}
	if next == nil {
		// It is dated from the order, so that an old file still finds an earlier replacement among its candidates.
		next = &step{stored: Kit{OrderID: in.OrderID, Number: len(in.plan.kits) + 1, Original: in.unitNumber(), Replaces: in.TassoOrderID, PaidAt: in.PaidAt, ClaimedAt: tx.Now}}
	}
	k, was := next.stored, in.Decisions
	k.Item, k.Person = in.step.Item, in.Person
	k.Configuration = in.configuration()
	k.Decisions.WriteOff, k.Decisions.Assigned, k.Decisions.Switched = WriteOff{}, true, was.Switched
	k.Decisions.Address, k.Decisions.HoldsLifted, k.Decisions.StateAllowed = cmp.Or(address, &in.NewestAddress), was.HoldsLifted, was.StateAllowed
	if address != nil {
		k.Decisions.AddressAt = tx.Now
	}
	k.Decisions.Waived, k.Decisions.RefundSeen = append(in.waivedExcept(IdentityChanged), BeforeStart), was.RefundSeen
	k.Decisions.Dismissed = slices.Concat(k.Decisions.Dismissed, was.Dismissed)
	k.restart(tx.Now)
	in.Kit, in.step = k, next
	return in.commit(tx, by.Did(k.Subject(), "kit.claimed", "replaces Tasso order "+k.Replaces))
}

// MayOrderExtra allows a kit of an order that has a further unit on hold.
func (in *Inspection) MayOrderExtra() error {
	if in.NextUnit() > len(in.units()) {
		return in.noFurtherKit("has no further kit on hold")
	}
	return nil
}

// noFurtherKit refuses for lack of a further unit. Those of an upgraded order are claimed only once the service has started.
func (in *Inspection) noFurtherKit(clause string) error {
	if in.plan.timers.upgraded {
		return refuse("the further kits of order %d are not known until the service has started on the upgraded file; start it first", in.OrderID)
	}
	return refuse("order %d %s", in.OrderID, clause)
}

// OrderExtra sends the order's unit-th kit to the same person and address as its first, and leaves the
// Inspection on that one. Naming the unit makes it safe to repeat. With 0 it is this kit, or for the first, the second.
func (in *Inspection) OrderExtra(tx *schema.Tx, by journal.Operator, unit int) error {
	units := in.units()
	if unit == 0 {
		unit = max(slices.IndexFunc(units, func(s *step) bool { return s.ID == in.ID })+1, 2)
	}
	if unit < 1 || unit > len(units) {
		return in.noFurtherKit(fmt.Sprint("has no further kit on hold as unit ", unit))
	}
	first := units[0].stored
	if in.Kit, in.step = units[unit-1].stored, units[unit-1]; in.State == Held && !in.heldAsFurther() && !in.waives(ExtraKits) {
		return refuse("kit %[1]s is held because %[2]s<; `onekit kits show %[1]s` says what to do|>", in.Ref(), in.Reason.Text())
	} else if !in.heldAsFurther() {
		return ErrAlreadyDone
	}
	in.Decisions.Waived = append(in.Decisions.Waived, ExtraKits, FoundLate)
	if in.Decisions.Address = cmp.Or(in.Decisions.Address, first.Decisions.Address); !in.Decisions.Assigned {
		in.setPerson(first.Person)
		in.Decisions.Assigned = first.Decisions.Assigned || first.State.Sent()
	}
	if first.waives(LikelyGift) {
		in.Decisions.Waived = append(in.Decisions.Waived, LikelyGift)
	}
	return in.commit(tx, by.Did(in.Subject(), "kit.retried", fmt.Sprintf("unit %d of the order goes to the same person as its first", unit)))
}
