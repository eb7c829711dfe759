package fulfillment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// ErrAlreadyDone is returned by an action that has been taken before, and so changed nothing.
var ErrAlreadyDone = errors.New("already done")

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

// MayRetry returns why Retry would change nothing, whatever its inputs, or nil. Each action has such a check.
func (k *Kit) MayRetry(schema.Reader) error {
	switch {
	case k.State == Ordered || k.State == Sending || k.State == Waiting && k.Reason == "":
		return ErrAlreadyDone
	case k.Reason == PossibleDuplicate:
		return refuse("Tasso has an order that may be kit %[1]s; "+linkOrResend, k.Ref())
	default:
		return k.mustBeUnsent()
	}
}

// Retry makes a kit due now. If a rule had stopped it, the person has overruled that rule and no other.
// A cancellation or refund must be named in despite, since it may have come after they looked.
func (k *Kit) Retry(tx *schema.Tx, by journal.Operator, despite Reason) error {
	if err := k.MayRetry(tx.Reader); err != nil {
		return err
	}
	if k.Reason.TakenBack() && despite != k.Reason {
		return refuse("kit %[1]s is stopped because %[2]s, perhaps since you looked<; to ship it anyway, run `onekit kits retry %[1]s --despite %[3]s`|>", k.Ref(), k.Reason.Text(), k.Reason)
	}
	text := "retried"
	if k.Reason == TestOrder || k.Reason == BeforeStart || k.Reason == LikelyGift || k.Reason.TakenBack() {
		k.Overrides.Waived = append(k.Overrides.Waived, k.Reason)
		text += ", although " + k.Reason.Text()
	}
	journal.Close(tx, k.Subject(), journal.PanelOwed)
	k.requeue(tx)
	journal.Record(tx, by.Did(k.Subject(), "kit.retried", text))
	return nil
}

// MayResend allows a kit that may be at Tasso already.
func (k *Kit) MayResend(schema.Reader) error {
	switch {
	case k.State == Unconfirmed || k.Reason == PossibleDuplicate:
		return nil
	case k.State == Held || k.State.Stopped():
		return refuse("kit %[1]s was not sent; <run `onekit kits retry %[1]s`|retry it>", k.Ref())
	default:
		return ErrAlreadyDone
	}
}

// Resend sends a kit on a person's word that Tasso does not have it. The caller checks that they saw its latest send and candidates.
func (k *Kit) Resend(tx *schema.Tx, by journal.Operator) error {
	if err := k.MayResend(tx.Reader); err != nil {
		return err
	}
	candidates, err := Candidates(tx.Reader, k)
	if err != nil {
		return err
	}
	text := "to be sent, on a person's word that Tasso does not have it"
	if len(candidates) > 0 {
		k.Overrides.Dismissed = candidates[len(candidates)-1].Seq
		text += "; dismissed " + orderIDs(candidates)
	}
	k.requeue(tx)
	wakeBehind(tx, k.CustomerID)
	journal.Record(tx, by.Did(k.Subject(), "kit.resent", text))
	return nil
}

// MayLink allows an ordered kit only if its id was mistyped: Tasso has never confirmed it.
func (k *Kit) MayLink(r schema.Reader) error {
	if k.State == Sending {
		return k.mustBeUnsent()
	}
	order, err := GetTassoOrder(r, k.TassoOrderID)
	if missing, _ := journal.IsOpen(r, journal.TassoOrderMissing, k.Subject()); k.State == Ordered && order != nil && order.Status != "" && !missing {
		return refuse("kit %s is already Tasso order %s", k.Ref(), k.TassoOrderID)
	}
	return err
}

// Link says that a Tasso order is this kit. One that we have not met is fetched by the next poll.
func (k *Kit) Link(tx *schema.Tx, by journal.Operator, tassoOrderID string) error {
	order := tassoOrderOrStub(tx, tassoOrderID)
	switch {
	case order.KitID == k.ID && k.ID != 0:
		return ErrAlreadyDone
	case order.KitID != 0:
		owner, err := KitOfTassoOrder(tx.Reader, tassoOrderID)
		if err != nil {
			return err
		}
		return refuse("Tasso order %s is already kit %s", tassoOrderID, owner.Ref())
	}
	if err := k.MayLink(tx.Reader); err != nil {
		return err
	}
	if owner := customerOfPatient(tx, order.PatientID); owner != 0 && k.CustomerID != 0 && owner != k.CustomerID {
		return refuse("Tasso order %s is for subscriber %d, and kit %s is for %d", tassoOrderID, owner, k.Ref(), k.CustomerID)
	}
	if k.State == Ordered {
		mistyped := tassoOrderOrStub(tx, k.TassoOrderID)
		mistyped.KitID, mistyped.FetchAt, mistyped.Vetted = 0, 0, true
		mistyped.save(tx)
	}
	k.Configuration = cmp.Or(k.Configuration, order.Configuration)
	k.own(tx, order, by, "linked to Tasso order "+tassoOrderID)
	return nil
}

// Import records a kit that the previous system sent, so that it is followed and never sent again.
func Import(tx *schema.Tx, by journal.Operator, orderID int64, tassoOrderID string) error {
	k, err := GetKit(tx.Reader, Ref{orderID, 1})
	if err != nil {
		return err
	}
	if k == nil {
		k = &Kit{OrderID: orderID, Number: 1, PaidAt: tx.Now, ClaimedAt: tx.Now}
		k.move(tx, Skipped, BeforeStart, "")
	}
	k.Overrides.Imported = true
	return k.Link(tx, by, tassoOrderID)
}

// MayCancel allows a kit that is still to be sent.
func (k *Kit) MayCancel(schema.Reader) error {
	if k.State.Stopped() {
		return ErrAlreadyDone
	}
	return k.mustBeUnsent()
}

// Cancel stops a kit that has not been sent.
func (k *Kit) Cancel(tx *schema.Tx, by journal.Operator) error {
	if err := k.MayCancel(tx.Reader); err != nil {
		return err
	}
	f, err := loadFacts(tx.Reader, k.OrderID)
	if err != nil {
		return err
	}
	k.move(tx, Cancelled, ByOperator, "")
	journal.Record(tx, by.Did(k.Subject(), "kit.cancelled", ByOperator.Text()))
	k.stopped(tx, f)
	return nil
}

// MaySetAddress allows a kit that has not been sent.
func (k *Kit) MaySetAddress(schema.Reader) error { return k.mustBeUnsent() }

// SetAddress says where a kit is to go, whatever its order and charge say.
func (k *Kit) SetAddress(tx *schema.Tx, by journal.Operator, address inbox.Address) error {
	if k.Overrides.Address != nil && *k.Overrides.Address == address {
		return ErrAlreadyDone
	}
	return k.override(tx, k.MaySetAddress, by.Did(k.Subject(), "kit.address", "the address was corrected"), func() { k.Overrides.Address = &address })
}

// MayAssign allows a kit that Tasso can't have.
func (k *Kit) MayAssign(schema.Reader) error {
	if k.Reason == PossibleDuplicate || k.Doubts > 0 {
		// Candidates go by subscriber, so a new one would hide an order that may be this kit.
		return refuse("kit %s may be at Tasso under its present subscriber; settle that first", k.Ref())
	}
	return k.mustBeUnsent()
}

// Assign says which subscriber will give the sample.
func (k *Kit) Assign(tx *schema.Tx, by journal.Operator, customerID int64) error {
	if k.Overrides.Assigned && k.CustomerID == customerID {
		return ErrAlreadyDone
	}
	if person, _ := subscriber.Get(tx.Reader, customerID); person == nil {
		return refuse("there is no subscriber %[1]d; add them <with `onekit subscribers set %[1]d`|first>", customerID)
	}
	return k.override(tx, k.MayAssign, by.Did(k.Subject(), "kit.assigned", fmt.Sprintf("assigned to subscriber %d", customerID)), func() {
		k.CustomerID, k.Overrides.Assigned = customerID, true
	})
}

// override changes an unsent kit, and lets it try again unless it was stopped.
func (k *Kit) override(tx *schema.Tx, allowed func(schema.Reader) error, entry journal.Entry, change func()) error {
	if err := allowed(tx.Reader); err != nil {
		return err
	}
	change()
	if k.State.Stopped() {
		k.save(tx)
	} else {
		k.requeue(tx)
	}
	journal.Record(tx, entry)
	return nil
}

// MayReplace allows a kit that Tasso has.
func (k *Kit) MayReplace(schema.Reader) error {
	if k.State != Ordered {
		return refuse("kit %s is %s, so there is no Tasso order to replace", k.Ref(), k.State)
	}
	return nil
}

// Replace orders a new kit in place of one that failed or was lost, to the same
// address unless another is given. UNIQUE (replaces) allows one for each Tasso order.
func (k *Kit) Replace(tx *schema.Tx, by journal.Operator, address *inbox.Address) (*Kit, error) {
	if err := k.MayReplace(tx.Reader); err != nil {
		return nil, err
	}
	if earlier, _ := schema.One(tx.Reader, (*Kit).fields, selectKits+"WHERE replaces = ?", k.TassoOrderID); earlier != nil {
		return earlier, ErrAlreadyDone
	}
	f, err := loadFacts(tx.Reader, k.OrderID)
	if err != nil {
		return nil, err
	}
	item := catalog.Item{SKU: k.SKU, Configuration: cmp.Or(k.Configuration, tassoOrderOrStub(tx, k.TassoOrderID).Configuration)}
	if item.Configuration == "" || f.buyer() == 0 && !k.Overrides.Assigned {
		return nil, refuse("onekit never saw the order behind kit %s; replace it in Tasso's portal, and onekit will follow", k.Ref())
	}
	next := k.sibling(tx, f, item)
	next.Replaces, next.Overrides.Address = k.TassoOrderID, cmp.Or(address, next.Overrides.Address)
	next.requeue(tx)
	journal.Record(tx, by.Did(next.Subject(), "kit.claimed", "replaces Tasso order "+k.TassoOrderID))
	k.closeTrouble(tx)
	return next, nil
}

// MayOrderExtra allows a kit once its order's first kit is at Tasso.
func (k *Kit) MayOrderExtra(r schema.Reader) error {
	first, err := GetKit(r, Ref{k.OrderID, 1})
	if first != nil && first.State != Ordered {
		return refuse("the order's first kit is %s; it must be ordered before another", first.State)
	}
	return err
}

// OrderExtra orders the unit-th kit that the order paid for. Naming the unit makes it safe to repeat.
func (k *Kit) OrderExtra(tx *schema.Tx, by journal.Operator, products *catalog.Catalog, unit int) (*Kit, error) {
	f, err := loadFacts(tx.Reader, k.OrderID)
	if err := cmp.Or(err, k.MayOrderExtra(tx.Reader)); err != nil {
		return nil, err
	}
	first, units := &f.kits[0], Units(f.kits)
	lines := slices.DeleteFunc(f.unclaimedLines(products, len(f.kits)+1), func(l kitLine) bool { return l.units() == 0 })
	switch {
	case unit >= 1 && unit <= len(units):
		return &units[unit-1], ErrAlreadyDone
	case len(lines) == 0 || takenBack(products, first, f) != "":
		return nil, refuse("order %d paid for no further kit", k.OrderID)
	case unit != len(units)+1:
		return nil, refuse("the next kit of order %d is unit %d", k.OrderID, len(units)+1)
	case lines[0].rival != nil:
		return nil, refuse("%s; correct the catalog first", CatalogConflict.Text())
	}
	next := first.sibling(tx, f, lines[0].item)
	next.requeue(tx)
	journal.Record(tx, by.Did(next.Subject(), "kit.claimed", fmt.Sprintf("unit %d of the order", unit)))
	if countUnits(lines) == 1 {
		journal.Close(tx, first.Subject(), journal.ExtraKits)
	}
	return next, nil
}

// Units returns those of an order's kits that each stand for one unit that was paid for.
func Units(kits []Kit) []Kit {
	return slices.DeleteFunc(slices.Clone(kits), func(k Kit) bool { return k.Replaces != "" || k.State.Stopped() })
}

// sibling returns a further kit of the same order, not yet stored, that keeps what people have decided.
func (k *Kit) sibling(tx *schema.Tx, f *facts, item catalog.Item) *Kit {
	return &Kit{
		OrderID: k.OrderID, Number: len(f.kits) + 1, CustomerID: k.CustomerID, ClaimedAt: tx.Now,
		// Dated from the order, so that a file restored from before a first such request still finds that kit among its candidates.
		PaidAt: k.PaidAt, SKU: item.SKU, Configuration: item.Configuration,
		Overrides: Overrides{
			Address: k.Overrides.Address, Assigned: k.Overrides.Assigned, Dismissed: k.Overrides.Dismissed,
			Waived: append(slices.Clone(k.Overrides.Waived), BeforeStart),
		},
	}
}
