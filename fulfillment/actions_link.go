package fulfillment

import (
	"cmp"
	"slices"

	"onekit/fulfillment/tassosync"
	"onekit/internal/journal"
	"onekit/schema"
)

// MayLink allows a kit that has no Tasso order, or one that Tasso has never shown.
func (in *Inspection) MayLink() error {
	switch order := in.plan.tassoOrders[in.TassoOrderID]; {
	case in.State == Sending:
		return in.mustBeUnsent()
	case in.State == Ordered && (order.Status != "" && !order.Missing || in.plan.replacement(in.step) != nil):
		return refuse("kit %[1]s is already Tasso order %[2]s<; if that is wrong, run `onekit kits unlink %[1]s`|>", in.Ref(), in.TassoOrderID)
	default:
		return nil
	}
}

// Link says that a Tasso order is this kit. That counts once Tasso has shown the order to be this person's and this test's.
func (in *Inspection) Link(tx *schema.Tx, by journal.Operator, tassoOrderID string) error {
	if in.TassoOrderID == tassoOrderID || in.Decisions.Link.pending() && in.Decisions.Link.TassoOrderID == tassoOrderID {
		return ErrAlreadyDone
	}
	order := tassosync.Want(tx, tassoOrderID)
	if err := cmp.Or(refuseIfTaken(tx, order), in.MayLink()); err != nil {
		return err
	}
	if fault := in.plan.linkFault(&in.step.Kit, order); fault != "" {
		return refuse("kit %s can't be linked: %s", in.Ref(), fault)
	}
	in.detach(tx)
	in.Decisions.Link = Link{TassoOrderID: tassoOrderID, By: by.Name}
	return in.commit(tx, by.Did(in.Subject(), "kit.linked", "said to be Tasso order "+tassoOrderID))
}

func refuseIfTaken(tx *schema.Tx, order tassosync.Order) error {
	owner, err := KitByID(tx.Reader, order.KitID)
	if owner == nil {
		return err
	}
	return refuse("Tasso order %s is already kit %s", order.ID, owner.Ref())
}

// detach takes an ordered kit off its Tasso order, and off those that it replaced in Tasso's portal.
func (in *Inspection) detach(tx *schema.Tx) {
	if in.State != Ordered {
		return
	}
	for order, _ := tassosync.Get(tx.Reader, in.TassoOrderID); order != nil && order.KitID == in.ID; order, _ = tassosync.Get(tx.Reader, order.Replaces) {
		tassosync.SetKit(tx, order.ID, 0)
		in.Decisions.Dismissed = append(in.Decisions.Dismissed, order.ID)
	}
	queueWhere(tx, "person = ?2 OR person = ?3", in.Person, in.plan.tassoOrders[in.TassoOrderID].Person)
	tx.Exec("UPDATE sends SET outcome = 'reply_lost', tasso_order_id = NULL WHERE kit_id = ? AND outcome = 'accepted'", in.ID)
	in.Decisions.Unlinked, in.Decisions.WriteOff = true, WriteOff{}
	in.State, in.Reason, in.Since, in.TassoOrderID, in.Status, in.Milestone = Held, LinkUndone, tx.Now, "", "", 0
}

// MayUnlink allows a kit whose Tasso order was linked, imported or found, and not one that Tasso gave in answer to its send.
func (in *Inspection) MayUnlink() error {
	switch {
	case in.Decisions.Link.pending():
		return nil
	case in.State != Ordered && in.Decisions.Link.Undone != "":
		return ErrAlreadyDone
	case in.State != Ordered:
		return refuse("kit %s is not linked to a Tasso order", in.Ref())
	case in.plan.lastSend(&in.Kit).outcome == accepted:
		return refuse("Tasso answered the send of kit %s with its order, so there is no link to undo", in.Ref())
	case in.plan.replaced(in.step):
		return refuse("kit %s has a replacement; cancel that first", in.Ref())
	default:
		return nil
	}
}

// Unlink undoes a link. The kit then waits for a person to link it again, resend it or cancel it.
func (in *Inspection) Unlink(tx *schema.Tx, by journal.Operator) error {
	if err := in.MayUnlink(); err != nil {
		return err
	}
	id := cmp.Or(in.TassoOrderID, in.Decisions.Link.TassoOrderID)
	in.detach(tx)
	in.Decisions.Link = Link{TassoOrderID: id, Undone: "an operator said that it is not Tasso order " + id}
	return in.commit(tx, by.Did(in.Subject(), "kit.unlinked", "it is not Tasso order "+id))
}

// Import records a kit that the previous system sent, so that it is followed and never sent again. Any further
// units of its order are that system's too. It is not checked as a link is: those patients may not be known here.
func (rc *Reconciler) Import(tx *schema.Tx, by journal.Operator, orderID int64, tassoOrderID string) error {
	kits, err := KitsOfOrder(tx.Reader, orderID)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(kits, func(k Kit) bool { return k.TassoOrderID == tassoOrderID }):
		return ErrAlreadyDone
	}
	order := tassosync.Want(tx, tassoOrderID)
	if err := refuseIfTaken(tx, order); err != nil {
		return err
	}
	k := &Kit{OrderID: orderID, Number: 1, PaidAt: tx.Now, ClaimedAt: tx.Now}
	if len(kits) > 0 {
		in, err := rc.Inspect(tx.Reader, tx.Now, kits[max(slices.IndexFunc(kits, func(k Kit) bool { return k.Configuration == order.Configuration }), 0)].Ref())
		if err == nil {
			err = in.MayLink()
		}
		if err != nil {
			return err
		}
		if order.Person != "" && in.Person != "" && order.Person != in.Person {
			return refuse("Tasso order %s is for subscriber %s, and kit %s is for %s", order.ID, order.Person, in.Ref(), in.Person)
		}
		in.detach(tx)
		k = &in.Kit
	}
	var read State
	if k.ID != 0 {
		read = kits[k.Number-1].State
	}
	k.Decisions.Imported, k.Decisions.Link = true, Link{}
	k.State, k.Reason, k.Private, k.Since, k.DueAt, k.TassoOrderID, k.Milestone = Ordered, "", "", tx.Now, 0, tassoOrderID, Placed
	k.save(tx, read)
	tassosync.SetKit(tx, tassoOrderID, k.ID)
	journal.Record(tx, by.Did(k.Subject(), journal.KitOrdered, "linked to Tasso order "+tassoOrderID)) // the previous system has told everyone
	if len(kits) == 0 && order.Status == "" {
		return nil // nothing more is known yet
	}
	return rc.Reconcile(tx, orderID)
}
