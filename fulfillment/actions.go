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
type Refusal struct{ why string }

func (r *Refusal) Error() string { return r.why }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// mustBeUnsent refuses, with the way forward, to change a kit that Tasso has or may have.
func (k *Kit) mustBeUnsent() error {
	switch k.State {
	case Sending:
		return refuse("kit %s is being sent right now; look again in a moment", k.Ref())
	case Unconfirmed:
		return refuse("Tasso may already have kit %[1]s; run `onekit kits link %[1]s TASSO_ORDER` or `onekit kits resend %[1]s`", k.Ref())
	case Ordered:
		return refuse("kit %[1]s is already Tasso order %[2]s; change it in Tasso's portal, or run `onekit kits replace %[1]s`", k.Ref(), k.TassoOrderID)
	default:
		return nil
	}
}

// Retry makes a kit due now. If a rule had stopped it, the person has overruled that rule and no other.
// A cancellation or refund must be named in despite, since it may have come after they looked.
func (k *Kit) Retry(tx *schema.Tx, by journal.Operator, despite Reason) error {
	switch {
	case k.State == Ordered || k.State == Sending || k.State == Waiting && k.Reason == "":
		return ErrAlreadyDone
	case k.Reason == PossibleDuplicate:
		return refuse("Tasso has an order that may be kit %[1]s; run `onekit kits link %[1]s TASSO_ORDER` or `onekit kits resend %[1]s`", k.Ref())
	case k.Reason.TakenBack() && despite != k.Reason:
		return refuse("kit %[1]s is stopped because %[2]s, perhaps since you looked; to ship it anyway, run `onekit kits retry %[1]s --despite %[3]s`", k.Ref(), k.Reason.Text(), k.Reason)
	case k.Reason == Erased:
		return refuse("the customer of kit %s was erased", k.Ref())
	case k.State == Unconfirmed:
		return k.mustBeUnsent()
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

// Resend sends a kit that may be at Tasso already, on a person's word that it
// is not. seen is the Seq of the last candidate that they were shown, and
// sentAt the send that they looked at, so that a stale page or a second click can't order another.
func (k *Kit) Resend(tx *schema.Tx, by journal.Operator, seen int64, sentAt schema.Time) error {
	if k.State != Unconfirmed && k.Reason != PossibleDuplicate {
		if k.State == Held || k.State.Stopped() {
			return refuse("kit %[1]s was not sent; run `onekit kits retry %[1]s`", k.Ref())
		}
		return ErrAlreadyDone
	}
	candidates, err := Candidates(tx.Reader, k)
	if err != nil {
		return err
	}
	if k.SentAt != sentAt || slices.ContainsFunc(candidates, func(c TassoOrder) bool { return c.Seq > seen }) {
		return refuse("kit %s has a new send or candidate since you looked; look again", k.Ref())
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
	case k.State == Sending:
		return k.mustBeUnsent()
	}
	if owner := customerOfPatient(tx, order.PatientID); owner != 0 && k.CustomerID != 0 && owner != k.CustomerID {
		return refuse("Tasso order %s is for subscriber %d, and kit %s is for %d", tassoOrderID, owner, k.Ref(), k.CustomerID)
	}
	if k.State == Ordered {
		// Only a mistyped id may be taken back: Tasso has never confirmed it.
		mistyped := tassoOrderOrStub(tx, k.TassoOrderID)
		if missing, _ := journal.IsOpen(tx.Reader, journal.TassoOrderMissing, k.Subject()); mistyped.Status != "" && !missing {
			return refuse("kit %s is already Tasso order %s", k.Ref(), k.TassoOrderID)
		}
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

// Cancel stops a kit that has not been sent.
func (k *Kit) Cancel(tx *schema.Tx, by journal.Operator) error {
	if k.State.Stopped() {
		return ErrAlreadyDone
	}
	if err := k.mustBeUnsent(); err != nil {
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

// SetAddress says where a kit is to go, whatever its order and charge say.
func (k *Kit) SetAddress(tx *schema.Tx, by journal.Operator, address inbox.Address) error {
	if k.Overrides.Address != nil && *k.Overrides.Address == address {
		return ErrAlreadyDone
	}
	return k.override(tx, by.Did(k.Subject(), "kit.address", "the address was corrected"), func() { k.Overrides.Address = &address })
}

// Assign says which subscriber will give the sample.
func (k *Kit) Assign(tx *schema.Tx, by journal.Operator, customerID int64) error {
	if k.Overrides.Assigned && k.CustomerID == customerID {
		return ErrAlreadyDone
	}
	if person, _ := subscriber.Get(tx.Reader, customerID); person == nil {
		return refuse("there is no subscriber %[1]d; add them with `onekit subscribers set %[1]d`", customerID)
	}
	if k.Reason == PossibleDuplicate || k.Doubts > 0 {
		// Candidates go by subscriber, so a new one would hide an order that may be this kit.
		return refuse("kit %s may be at Tasso under its present subscriber; settle that first", k.Ref())
	}
	return k.override(tx, by.Did(k.Subject(), "kit.assigned", fmt.Sprintf("assigned to subscriber %d", customerID)), func() {
		k.CustomerID, k.Overrides.Assigned = customerID, true
	})
}

// override changes an unsent kit, and lets it try again unless it was stopped.
func (k *Kit) override(tx *schema.Tx, entry journal.Entry, change func()) error {
	if err := k.mustBeUnsent(); err != nil {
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

// Replace orders a new kit in place of one that failed or was lost, to the same
// address unless another is given. UNIQUE (replaces) allows one for each Tasso order.
func (k *Kit) Replace(tx *schema.Tx, by journal.Operator, address *inbox.Address) (*Kit, error) {
	if k.State != Ordered {
		return nil, refuse("kit %s is %s, so there is no Tasso order to replace", k.Ref(), k.State)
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

// OrderExtra orders the unit-th kit that the order paid for. Naming the unit makes it safe to repeat.
func (k *Kit) OrderExtra(tx *schema.Tx, by journal.Operator, products *catalog.Catalog, unit int) (*Kit, error) {
	f, err := loadFacts(tx.Reader, k.OrderID)
	if err != nil {
		return nil, err
	}
	first, units := &f.kits[0], Units(f.kits)
	lines := slices.DeleteFunc(f.unclaimedLines(products, len(f.kits)+1), func(l kitLine) bool { return l.units() == 0 })
	switch {
	case first.State != Ordered:
		return nil, refuse("the order's first kit is %s; it must be ordered before another", first.State)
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
