package fulfillment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// ErrAlreadyDone is returned by an action that has been taken before, and so changed nothing.
var ErrAlreadyDone = errors.New("already done")

// ErrCauseStands is the ErrAlreadyDone of a retry that can't lift what stops the kit.
var ErrCauseStands = fmt.Errorf("a retry does not help: %w", ErrAlreadyDone)

// Refusal is an action that does not fit the kit as it stands.
type Refusal struct{ journal.Message }

func (r *Refusal) Error() string { return r.Text }

func refuse(format string, args ...any) error { return &Refusal{journal.Messagef(format, args...)} }

const linkOrResend = "<run `onekit kits link %[1]s TASSO_ORDER` or `onekit kits resend %[1]s`|link it or send it again>"

// mustBeUnsent refuses, with the way forward, to change a kit that Tasso has or may have.
func (k *Kit) mustBeUnsent() error {
	switch {
	case k.State == Sending:
		return refuse("kit %s is being sent right now; look again in a moment", k.Ref())
	case k.State == Unconfirmed:
		return refuse("Tasso may already have kit %[1]s; "+linkOrResend, k.Ref())
	case k.State == Ordered:
		return refuse("kit %[1]s is already Tasso order %[2]s; change it in Tasso's portal, or <run `onekit kits replace %[1]s`|replace it>", k.Ref(), k.TassoOrderID)
	case k.Reason == Erased:
		return refuse("the customer of kit %s was erased", k.Ref())
	default:
		return nil
	}
}

// commit stores what an operator decided about the kit, and reconciles its order. An action only records a decision: decide draws the consequences.
func (in *Inspection) commit(tx *schema.Tx, entry journal.Entry) error {
	in.save(tx, in.step.stored.State)
	journal.Record(tx, entry)
	if err := in.reconciler.Reconcile(tx, in.OrderID); err != nil {
		return err
	}
	k, err := GetKit(tx.Reader, in.Ref())
	if err == nil {
		in.Kit = *k
	}
	return err
}

// restart drops what the kit remembers of earlier tries, such as Tasso's refusal.
func (k *Kit) restart(now schema.Time) {
	if k.State.inDoubt() {
		return
	}
	k.State, k.Reason, k.Private, k.Since, k.DueAt, k.Attempts = Waiting, "", "", now, now, 0
}

// MayRetry returns why Retry would change nothing, whatever its inputs, or nil. Each action has such a check.
func (in *Inspection) MayRetry() error {
	switch {
	case in.State == Ordered || in.State == Sending || in.State == Waiting && in.Reason == "" && in.latestItem() == in.Item:
		return ErrAlreadyDone
	case in.superseded():
		return refuse("kit %s was to replace Tasso order %s, which is no longer its unit's order", in.Ref(), in.Replaces)
	case in.Reason.mayBeAtTasso():
		return refuse("Tasso may have an order that is kit %[1]s; "+linkOrResend, in.Ref())
	case in.causeStands():
		return cmp.Or(in.mustBeUnsent(), ErrCauseStands)
	default:
		return in.mustBeUnsent()
	}
}

// causeStands reports whether the kit is kept back by something that a retry neither overrules nor tries afresh.
func (in *Inspection) causeStands() bool {
	afresh := in.Attempts > 0 || in.Reason == TassoRefused || in.Reason == ByOperator || in.latestItem() != in.Item
	return in.Reason != "" && in.step.Reason == in.Reason && !in.Reason.Waivable() && !afresh
}

// superseded reports whether the kit is a stopped replacement for an order that has since been replaced in Tasso's portal, or unlinked.
func (in *Inspection) superseded() bool {
	return in.Original != 0 && in.State.Stopped() && !slices.ContainsFunc(in.plan.steps, func(s *step) bool { return s.TassoOrderID == in.Replaces })
}

// latestItem is the kit's row as the catalog has it now. A replacement repeats the original's test, unless Tasso has refused that.
func (in *Inspection) latestItem() catalog.Item {
	if l := in.step.line; l != nil && l.inCatalog() && !in.Decisions.Switched && (in.Original == 0 || in.Reason == TassoRefused) {
		return l.item
	}
	return in.Item
}

// Retry checks a kit again, against the catalog as it is now. If a rule had stopped it, the person has overruled that
// rule and no other. A cancellation or refund must be named in despite, since it may have come after they looked.
func (in *Inspection) Retry(tx *schema.Tx, by journal.Operator, despite Reason) error {
	if err := in.MayRetry(); err != nil {
		return err
	}
	text := "retried"
	switch {
	case in.Reason.Reversed() && despite != in.Reason:
		return refuse("kit %[1]s is stopped because %[2]s, perhaps since you looked<; to ship it anyway, run `onekit kits retry %[1]s --despite %[3]s`|>", in.Ref(), in.Reason.Text(), in.Reason)
	case in.Reason == RefundUnclear:
		in.Decisions.RefundSeen = in.plan.refundedWithoutLines() // a later refund holds it again
	case in.Reason == OnHold && in.Decisions.HeldBy != "":
		in.Decisions.HeldBy = ""
	case in.Reason == OnHold: // a hold of another kind stops it again
		in.Decisions.HoldsLifted = append(in.Decisions.HoldsLifted, in.plan.shopHolds(&in.Kit)...)
	case in.Reason == BlockedState:
		in.Decisions.StateAllowed = in.plan.stateCode(&in.Kit)
	case in.Reason == LikelyGift:
		in.confirmName(tx)
	case in.Reason.Waivable():
		in.Decisions.Waived = append(in.Decisions.Waived, in.Reason)
	}
	if in.Reason.Waivable() {
		text += ", although " + in.Reason.Text()
	}
	in.Decisions.WriteOff, in.Item = WriteOff{}, in.latestItem()
	in.restart(tx.Now)
	return in.commit(tx, by.Did(in.Subject(), "kit.retried", text))
}

// MayResend allows a kit that may be at Tasso already.
func (in *Inspection) MayResend() error {
	switch {
	case in.Reason == CheckingLink:
		return refuse("kit %[1]s is linked to Tasso order %[2]s, which is being checked; <run `onekit kits unlink %[1]s`|unlink it> first", in.Ref(), in.Decisions.Link.TassoOrderID)
	case in.State == Unconfirmed || in.Reason.mayBeAtTasso():
		return nil
	case in.State == Held || in.State.Stopped():
		return refuse("kit %[1]s was not sent; <run `onekit kits retry %[1]s`|retry it>", in.Ref())
	default:
		return ErrAlreadyDone
	}
}

// Resend allows one more send, on a person's word that Tasso does not have the kit. The caller checks that they saw its Version.
func (in *Inspection) Resend(tx *schema.Tx, by journal.Operator) error {
	if err := in.MayResend(); err != nil {
		return err
	}
	text := "to be sent, on a person's word that Tasso does not have it" + in.dismissCandidates()
	in.Decisions.Resend, in.Decisions.Link = Resend{in.Decisions.Resend.Permit + 1, by.Name, tx.Now}, Link{}
	return in.commit(tx, by.Did(in.Subject(), "kit.resent", text))
}

// dismissCandidates notes that the orders which a person was shown are not the kit, and returns that as a clause.
func (in *Inspection) dismissCandidates() string {
	candidates := in.Candidates()
	if len(candidates) == 0 {
		return ""
	}
	for _, order := range candidates {
		in.Decisions.Dismissed = append(in.Decisions.Dismissed, order.ID)
	}
	return "; dismissed " + orderIDs(candidates)
}

// MayCancel allows a kit that is owed or may yet be, and an ordered one that has gone wrong and is not to be replaced.
func (in *Inspection) MayCancel() error {
	switch {
	case in.State == Sending:
		return in.mustBeUnsent()
	case in.Decisions.Link.Undone != "":
		return nil
	case in.writtenOff() || in.State == Cancelled || in.Reason == Erased || in.Reason == LineRemoved:
		return ErrAlreadyDone
	case in.State == Ordered && !slices.ContainsFunc(in.step.problems, func(p journal.Problem) bool { return !p.Kind.Info().Event }):
		return in.mustBeUnsent()
	default:
		return nil
	}
}

// Cancel writes a kit off in the operator's name: nothing more is owed for its unit.
func (in *Inspection) Cancel(tx *schema.Tx, by journal.Operator) error {
	if err := in.MayCancel(); err != nil {
		return err
	}
	if strings.TrimSpace(by.Note) == "" && MayBeOwed(in.State, in.Reason) {
		return refuse("kit %s is paid for, so cancelling it needs a note that says why<; add --note, or the header Onekit-Note|>", in.Ref())
	}
	text := ByOperator.Text()
	if in.State == Ordered {
		text = "written off: Tasso order " + in.TassoOrderID + " is not to be replaced"
	}
	if in.Reason == PossibleDuplicate {
		text += in.dismissCandidates()
	}
	in.Decisions.WriteOff, in.Decisions.Link = WriteOff{by.Name, in.Status}, Link{}
	if !in.State.Sent() {
		in.State, in.Reason, in.Private, in.Since, in.DueAt = Cancelled, ByOperator, "", tx.Now, 0
	}
	return in.commit(tx, by.Did(in.Subject(), "kit.cancelled", text))
}

// MayHold allows a kit that is yet to be sent.
func (in *Inspection) MayHold() error {
	switch {
	case in.State.Stopped():
		return refuse("kit %s is %s, so there is nothing to hold", in.Ref(), in.State)
	case in.Decisions.HeldBy != "":
		return ErrAlreadyDone
	default:
		return in.mustBeUnsent()
	}
}

// Hold stops a kit until someone retries it.
func (in *Inspection) Hold(tx *schema.Tx, by journal.Operator) error {
	if err := in.MayHold(); err != nil {
		return err
	}
	in.Decisions.HeldBy = by.Name
	return in.commit(tx, by.Did(in.Subject(), "kit.put_on_hold", "until someone retries it"))
}

// MaySetAddress allows a kit that has not been sent.
func (in *Inspection) MaySetAddress() error { return in.mustBeUnsent() }

// SetAddress says where a kit is to go, whatever its order and charge say.
func (in *Inspection) SetAddress(tx *schema.Tx, by journal.Operator, address inbox.Address) error {
	if in.Decisions.Address != nil && *in.Decisions.Address == address {
		return ErrAlreadyDone
	}
	if err := in.MaySetAddress(); err != nil {
		return err
	}
	in.Decisions.Address, in.Decisions.AddressAt = &address, tx.Now
	return in.commitCorrection(tx, by.Did(in.Subject(), "kit.address", "the address was corrected"))
}

// commitCorrection lets the kit try again, unless it was stopped.
func (in *Inspection) commitCorrection(tx *schema.Tx, entry journal.Entry) error {
	if in.Reason == TassoRefused || in.Attempts > 0 {
		in.restart(tx.Now)
	}
	return in.commit(tx, entry)
}
