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
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Inspection is one kit with all that is known of its order. An operator's view and actions start from it.
type Inspection struct {
	Kit
	reconciler *Reconciler
	plan       *plan
	step       *step
	// NewestAddress is where a replacement would go. It is set only for an ordered kit.
	NewestAddress inbox.Address
}

// Inspect loads the facts of a kit. It writes nothing.
func (rc *Reconciler) Inspect(r schema.Reader, now schema.Time, ref Ref) (*Inspection, error) {
	f, errFacts := loadFacts(r, ref.OrderID)
	c, err := rc.conditions(r, now)
	if err := cmp.Or(errFacts, err); err != nil {
		return nil, err
	}
	p, err := makePlan(r, f, c)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(p.steps, func(s *step) bool { return s.stored.Number == ref.Number })
	if at < 0 {
		return nil, fmt.Errorf("there is no kit %s", ref)
	}
	in := &Inspection{Kit: p.steps[at].stored, reconciler: rc, plan: p, step: p.steps[at]}
	if in.State == Ordered {
		in.NewestAddress, err = newestAddress(r, &in.Kit)
	}
	return in, err
}

// Destination is what Tasso held when the kit was sent, or else what it will be given.
// While it is not settled whose kit it is, the name is the one that the buyer gave.
func (in *Inspection) Destination() inbox.Address {
	address, record := in.plan.address(&in.Kit), in.plan.record(&in.step.Kit)
	if sent := in.plan.lastSend(&in.Kit).shipTo; in.State.Sent() && sent != (inbox.Address{}) {
		return sent
	}
	name := in.ParcelName()
	if record != nil && in.plan.personKnown(in.step) && address.Line1 != "" {
		name, address.Phone = record.Name().Tidy(), cmp.Or(record.Phone, address.Phone)
	}
	address.FirstName, address.LastName = name.First, name.Last
	return address
}

// ParcelName is whom the buyer addressed the parcel to.
func (in *Inspection) ParcelName() subscriber.Name { return in.plan.parcelName() }

// SendsAt is when a kit that is cooling off or scheduled is to go, or else zero.
func (in *Inspection) SendsAt() schema.Time {
	switch in.Reason {
	case CoolingOff:
		return in.plan.sendAt(in.step)
	case Scheduled:
		return in.plan.date(in.step).At
	default:
		return 0
	}
}

// Buyer is the customer who paid, or 0 for a guest.
func (in *Inspection) Buyer() int64 { return in.plan.buyer() }

// BuyerContact is the buyer's name and email, as the order has them.
func (in *Inspection) BuyerContact() (subscriber.Name, string) {
	return subscriber.Name{First: in.plan.order.Contact.FirstName, Last: in.plan.order.Contact.LastName}, in.plan.buyerEmail()
}

// OrderName is the name by which the buyer knows the order.
func (in *Inspection) OrderName() string { return in.plan.order.Name }

// Account returns the people on the buyer's account.
func (in *Inspection) Account() []subscriber.Subscriber { return in.plan.account }

// SubscriptionID is that of the subscription which paid for the kit, or 0.
func (in *Inspection) SubscriptionID() int64 { return in.plan.subscription(in.step).ID }

// MissingDetails names what the kit would need to know of a person who is on its account, and does not.
func (in *Inspection) MissingDetails(person subscriber.ID) []Detail {
	k := in.step.Kit
	k.Person = person
	return in.plan.missingDetails(&k)
}

// Candidates returns the Tasso orders that could be the kit, if that is in question.
func (in *Inspection) Candidates() []tassosync.Order {
	if in.State != Unconfirmed && !in.Reason.mayBeAtTasso() {
		return nil
	}
	return append(in.plan.candidates(&in.Kit), in.plan.orphansOf(&in.Kit)...)
}

// Version changes whenever anything does that an operator's decision about the kit could rest on.
func (in *Inspection) Version() string {
	order := in.plan.tassoOrders[in.TassoOrderID]
	decisions, _ := json.Marshal(in.Decisions)
	sum := sha256.Sum256(fmt.Appendln(nil, in.ID, in.State, in.Reason, in.Item, in.Person, string(decisions), in.Destination(), in.NewestAddress, in.ParcelName(), in.plan.shopHolds(&in.Kit),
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
