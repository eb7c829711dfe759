package fulfillment

import (
	"cmp"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/subscriber"
)

// Addressee is the name in an address.
func Addressee(a inbox.Address) subscriber.Name {
	return subscriber.Name{First: a.FirstName, Last: a.LastName}
}

// parcelName is whom the buyer addressed the parcel to. A corrected address says nothing about that.
func (f *facts) parcelName() subscriber.Name {
	var charged subscriber.Name
	if f.charge != nil {
		charged = Addressee(f.charge.Contact.Address)
	}
	return cmp.Or(Addressee(f.parcel()), Addressee(f.order.Contact.Address), charged)
}

// subscription returns what is known of the subscription that paid for a kit. Its ID is 0 if none did.
func (p *plan) subscription(s *step) subscriber.Subscription {
	if s.line == nil || s.line.Subscription == 0 {
		return subscriber.Subscription{}
	}
	tied := p.subscriptions[s.line.Subscription]
	tied.ID = s.line.Subscription
	return tied
}

// addressees returns the people on the account who go by the name on the parcel.
func (f *facts) addressees() (people []subscriber.ID) {
	for _, record := range f.account {
		if record.GoesBy(f.parcelName()) {
			people = append(people, record.ID)
		}
	}
	return people
}

// choosePerson says whose a kit is: the person who was chosen, else the one whose subscription paid for it, else the one on the
// account whose name is on the parcel. Failing all that it is the account holder's, and holds keep it back if the name is not theirs.
func (p *plan) choosePerson(s *step) {
	// Orders at Tasso are looked for by person, so a kit that may be there keeps its own.
	settled := s.Decisions.Assigned || s.State.Sent() || s.Reason.mayBeAtTasso() || p.lastSend(&s.Kit).kitID != 0
	if settled && s.Person != "" {
		return
	}
	person := cmp.Or(p.subscription(s).Person, subscriber.Holder(p.buyer()))
	if p.subscription(s).Person == "" && slices.ContainsFunc(p.account, func(other subscriber.Subscriber) bool { return other.ID != person }) {
		if named := p.addressees(); len(named) == 1 {
			person = named[0]
		}
	}
	s.setPerson(person)
}

// setPerson changes whose kit it is. What was overruled for one person says nothing of another.
func (k *Kit) setPerson(person subscriber.ID) {
	if person != k.Person {
		k.Person, k.Decisions.Waived = person, k.waivedExcept(WrongSex, UnderAge, IdentityChanged)
	}
}

// record returns the kit's person, or nil. If no whole name is on record it has the buyer's, else the recipient's, provided that fits
// the part that is, and is not that of someone else on the account.
func (p *plan) record(k *Kit) *subscriber.Subscriber {
	stored := p.people[k.Person].record
	if stored == nil || stored.Name().Whole() {
		return stored
	}
	names := []subscriber.Name{p.parcelName()}
	if k.Person == subscriber.Holder(p.buyer()) {
		names = slices.Insert(names, 0, subscriber.Name{First: p.order.Contact.FirstName, Last: p.order.Contact.LastName})
	}
	for _, name := range names {
		name = name.Tidy()
		filled := subscriber.Name{First: cmp.Or(stored.FirstName, name.First), Last: cmp.Or(stored.LastName, name.Last)}
		anothers := slices.ContainsFunc(p.account, func(other subscriber.Subscriber) bool { return other.ID != k.Person && other.GoesBy(name) })
		if name.Whole() && filled.Matches(name) && !anothers {
			record := *stored
			record.FirstName, record.LastName = filled.First, filled.Last
			return &record
		}
	}
	return stored
}

// choiceStands reports whether someone has said whose kit it is, and the parcel has not been readdressed to another name since.
func (f *facts) choiceStands(k *Kit) bool {
	seen := k.Decisions.ParcelName
	return k.Decisions.Assigned && (seen == nil || *seen == f.parcelName() || seen.Matches(f.parcelName()))
}

// likelyGift reports whether the parcel is addressed to someone other than the kit's person, or could be to either of two.
func (p *plan) likelyGift(s *step) (bool, string) {
	name, tied, record := p.parcelName(), p.subscription(s), p.record(&s.Kit)
	switch {
	case record == nil || p.choiceStands(&s.Kit) || tied.Person == s.Person && tied.ParcelName.Matches(name):
		return false, ""
	case name == subscriber.Name{}:
		// An order that a sweep found has no address, and could be anyone's. A subscription's is the buyer's unless it is tied.
		return tied.ID == 0 && p.parcel().Line1 == "" && s.Decisions.Address != nil, "the order does not say whom it is addressed to"
	case tied.Person == "" && !s.Decisions.Assigned && len(p.account) > 1 && len(p.addressees()) > 1:
		return true, "several people on the account go by " + name.String()
	default:
		return !record.GoesBy(name), "it is addressed to " + name.String()
	}
}

// secondSubscription reports whether a panel's subscription may be someone else's, since the kit's person has one already.
func (p *plan) secondSubscription(s *step) bool {
	tied, own := p.subscription(s), p.people[s.Person].subscription
	if tied.ID == 0 || s.Panel == "" || s.Decisions.Assigned || tied.Chosen || tied.ID == own {
		return false
	}
	return own != 0 || slices.ContainsFunc(p.steps[:s.Number-1], func(earlier *step) bool {
		other := p.subscription(earlier).ID
		return earlier.Person == s.Person && earlier.Panel != "" && other != 0 && other != tied.ID && earlier.reversal == "" && !p.wrongSex(earlier)
	})
}

// missingDetails names what the kit needs to know of its person and does not.
func (p *plan) missingDetails(k *Kit) (missing []Detail) {
	record := cmp.Or(p.record(k), &subscriber.Subscriber{})
	if !record.Name().Whole() {
		missing = append(missing, NameDetail)
	}
	if record.DateOfBirth == "" {
		missing = append(missing, BirthDateDetail)
	}
	if record.Sex == "" && k.Sex != "" {
		missing = append(missing, SexDetail)
	}
	return missing
}

// Detail is something that a kit needs to know of its person.
type Detail string

// The details.
const (
	NameDetail      Detail = "name"
	BirthDateDetail Detail = "birth date"
	SexDetail       Detail = "sex"
)

func (p *plan) wrongSex(s *step) bool {
	record := p.people[s.Person].record
	return record != nil && record.Sex != "" && s.Sex != "" && record.Sex != s.Sex
}

// personKnown reports whether it is settled whose kit it is, whatever else holds it.
func (p *plan) personKnown(s *step) bool {
	gift, _ := p.likelyGift(s) // only format version 1 waived that hold
	return s.State.Sent() || (!gift || s.waives(LikelyGift)) && !p.secondSubscription(s) && (!p.wrongSex(s) || s.waives(WrongSex) || s.Decisions.Assigned)
}

// identityChanged reports whether bringing Tasso's patient up to date would turn them into someone else.
func (p *plan) identityChanged(k *Kit) bool {
	record, held := p.record(k), p.people[k.Person].patient.Details
	heldName := subscriber.Name{First: held.FirstName, Last: held.LastName}
	return record != nil && heldName != (subscriber.Name{}) && held.DateOfBirth != "" && !record.Name().Matches(heldName) && record.DateOfBirth != held.DateOfBirth
}
