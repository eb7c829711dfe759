package fulfillment

import (
	"cmp"
	"fmt"
	"slices"

	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// MayAssign allows a kit that Tasso can't have.
func (in *Inspection) MayAssign() error {
	if in.Reason.mayBeAtTasso() || in.State != Ordered && in.plan.lastSend(&in.Kit).kitID != 0 {
		// Candidates go by subscriber, so a new one would hide an order that may be this kit.
		return refuse("kit %s may be at Tasso under its present subscriber; settle that first", in.Ref())
	}
	return in.mustBeUnsent()
}

// SpeaksForSubscription reports whether Assign can tie a subscription. A further unit or a replacement does not speak for one.
func (in *Inspection) SpeaksForSubscription() bool {
	return in.SubscriptionID() != 0 && in.Original == 0 && in.step.line.kits[0] == in.step
}

// Assign says who will give the sample. With tie, the subscription that paid for the kit, if any, is theirs from now on.
func (in *Inspection) Assign(tx *schema.Tx, by journal.Operator, person subscriber.ID, tie bool) error {
	tied := in.plan.subscription(in.step)
	tie = tie && in.SpeaksForSubscription()
	if in.plan.choiceStands(&in.Kit) && in.Person == person && (!tie || tied.Chosen && tied.Person == person) {
		return ErrAlreadyDone
	}
	if record, _ := subscriber.Get(tx.Reader, person); record == nil {
		return refuse("there is no subscriber %[1]s; add them <with `onekit subscribers set %[1]s`|first>", person)
	}
	if err := in.MayAssign(); err != nil {
		return err
	}
	text := fmt.Sprint("assigned to subscriber ", person)
	if tie {
		subscriber.Tie(tx, tied.ID, person, in.ParcelName())
		queueWhere(tx, "person = ?2 AND (state = 'held' OR state = 'waiting')", in.Person)
		text += fmt.Sprint(", with subscription ", tied.ID)
	}
	if person != in.Person {
		endLinks(tx, in.ID)
	}
	in.setPerson(person)
	in.Decisions.Assigned, in.Decisions.ParcelName = true, new(in.ParcelName())
	return in.commitCorrection(tx, by.Did(in.Subject(), "kit.assigned", text))
}

// confirmName records that the kit is for its present person although the parcel has another name, so that nobody is asked again.
func (in *Inspection) confirmName(tx *schema.Tx) {
	name, record := in.ParcelName(), in.plan.people[in.Person].record
	if record != nil && len(in.plan.addressees()) == 0 && name.HasLetters() {
		subscriber.RememberName(tx, *record, name)
	} else {
		// The name can't tell who is meant, so the answer counts only for this kit and its subscription.
		in.Decisions.Assigned, in.Decisions.ParcelName = true, &name
		if tied := in.plan.subscription(in.step); tied.Person == in.Person {
			subscriber.Tie(tx, tied.ID, in.Person, name)
		}
	}
	queueWhere(tx, "person = ?2 AND state = 'held'", in.Person)
}

// OwnVariant returns the kit's panel for its person's sex, if the kit is for the other and the catalog has one.
func (in *Inspection) OwnVariant() (item catalog.Item, found bool) {
	if !in.plan.wrongSex(in.step) || in.Panel == "" {
		return item, false
	}
	return in.plan.catalog.ForPanel(in.Panel, in.plan.people[in.step.Person].record.Sex)
}

// MaySwitch allows a kit whose panel is for the other sex.
func (in *Inspection) MaySwitch() error {
	switch _, found := in.OwnVariant(); {
	case in.Decisions.Switched && !in.plan.wrongSex(in.step):
		return ErrAlreadyDone
	case !found:
		return refuse("kit %s is not a panel that the catalog has for the other sex than its person's", in.Ref())
	default:
		return in.mustBeUnsent()
	}
}

// Switch sends the same panel for the person's own sex.
func (in *Inspection) Switch(tx *schema.Tx, by journal.Operator) error {
	if err := in.MaySwitch(); err != nil {
		return err
	}
	was := in.SKU
	in.Item, _ = in.OwnVariant()
	in.Decisions.Switched = true
	return in.commit(tx, by.Did(in.Subject(), "kit.switched", fmt.Sprintf("ships %s in place of %s", in.SKU, was)))
}

// AddressedToAnother reports whether the parcel has a name that the kit's person does not go by.
func (in *Inspection) AddressedToAnother() bool {
	record := in.plan.record(&in.step.Kit)
	return record != nil && record.Name().Whole() && !record.GoesBy(in.ParcelName())
}

// TitleAmongTests returns the kit's product if its order has different tests, since only that tells them apart.
func (in *Inspection) TitleAmongTests() string {
	if in.step.line == nil || !slices.ContainsFunc(in.units(), func(other *step) bool { return !other.sameTest(&in.Kit) }) {
		return ""
	}
	return cmp.Or(in.step.line.Title, in.SKU)
}
