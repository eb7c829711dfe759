package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

// theCustomer is whoever answers on a details page.
const theCustomer = "the customer"

// Question is what a details page asks. It holds nothing stored about any person.
type Question struct {
	Reason    fulfillment.Reason
	OrderName string
	// Product is set only if the order has different tests, since an answer could otherwise go to the wrong one.
	Product string
	// Who asks whether the kit is for the buyer. If so and BuyerKnown, nothing more is needed.
	Who, BuyerKnown bool
	// Chosen says that someone has said who the kit is for, so that need not be whom the order is addressed to.
	Chosen                        bool
	Name, BirthDate, Sex, Address bool
	// Further is set for any kit of an order but its first.
	Further bool
}

// Answer is what a customer typed. Whatever was not asked is ignored.
type Answer struct {
	Reason                                fulfillment.Reason // of the question that they saw
	Who                                   string             // "me" or "other"
	FirstName, LastName, DateOfBirth, Sex string
	Address                               Address
}

// ErrNotAsked is returned for an answer to a question that has been answered, or has changed.
var ErrNotAsked = errors.New("the question is not open")

// Question returns what a link asks, or nil.
func (a *Admin) Question(ctx context.Context, link *fulfillment.DetailsLink) (*Question, error) {
	kit, err := a.Reconciler.Question(a.DB.Read(ctx), a.DB.Now(), link)
	if kit == nil {
		return nil, err
	}
	return new(questionAbout(kit)), nil
}

func questionAbout(kit *fulfillment.Inspection) Question {
	q := Question{Reason: kit.Reason, OrderName: kit.OrderName(), Product: kit.TitleAmongTests(), Chosen: kit.Decisions.Assigned || kit.AddressedToAnother(), Further: kit.Number > 1}
	switch kit.Reason {
	case fulfillment.BadAddress:
		q.Address = true
	case fulfillment.DetailsMissing:
		// With no name on record, only the full details can show whether the answer is about that person.
		missing := kit.MissingDetails(kit.Person)
		q.Name = slices.Contains(missing, fulfillment.NameDetail)
		q.BirthDate, q.Sex = q.Name || slices.Contains(missing, fulfillment.BirthDateDetail), q.Name || slices.Contains(missing, fulfillment.SexDetail)
	default:
		q.Who, q.Name, q.BirthDate, q.Sex = true, true, true, true
		q.BuyerKnown = slices.ContainsFunc(kit.Account(), func(s subscriber.Subscriber) bool { return s.ID.Number() == 1 })
	}
	return q
}

// AnswerQuestion applies a customer's answer and ends its link, in one transaction. Bad input is returned as Faults.
func (a *Admin) AnswerQuestion(ctx context.Context, token string, answer Answer) error {
	return classify(a.DB.Write(ctx, func(tx *schema.Tx) error {
		kit, link, err := a.openQuestion(tx, token)
		if kit == nil || kit.Reason != answer.Reason {
			return cmp.Or(err, ErrNotAsked)
		}
		q, by := questionAbout(kit), Operator{Name: theCustomer}
		typed, address, faults := answer.check(q, tx.Now)
		if len(faults) > 0 {
			return faults
		}
		link.MarkAnswered(tx)
		if q.Address {
			address.Phone = kit.Destination().Phone
			return kit.SetAddress(tx, by, address)
		}
		person, err := answeredPerson(tx, kit, q, answer.Who == "me", typed)
		if err == nil {
			err = fillIn(tx, by, person, typed)
		}
		// The kit is assigned before the account's kits are looked at again, so that it passes through no other hold.
		if err == nil && (q.Who || person.ID != kit.Person) {
			err = kit.Assign(tx, by, person.ID, true)
		}
		if err != nil {
			return err
		}
		return a.Reconciler.SubscriberSaved(tx, person.ID)
	}))
}

// openQuestion first reconciles the kit's order, which may be queued with news that ends the question.
func (a *Admin) openQuestion(tx *schema.Tx, token string) (*fulfillment.Inspection, *fulfillment.DetailsLink, error) {
	link, _ := fulfillment.FindDetailsLink(tx.Reader, token)
	kit, err := a.Reconciler.Question(tx.Reader, tx.Now, link)
	if kit == nil {
		return nil, nil, err
	}
	tx.Fail(a.Reconciler.Reconcile(tx, kit.OrderID))
	link, _ = fulfillment.FindDetailsLink(tx.Reader, token)
	kit, err = a.Reconciler.Question(tx.Reader, tx.Now, link)
	return kit, link, err
}

// answeredPerson returns the record of the person whom an answer means. That of someone new has only an id, and for the buyer an email.
func answeredPerson(tx *schema.Tx, kit *fulfillment.Inspection, q Question, isBuyer bool, typed subscriber.Subscriber) (person subscriber.Subscriber, err error) {
	account := kit.Account()
	if !q.Who {
		if own, _ := subscriber.Get(tx.Reader, kit.Person); own != nil && (!q.Name || mayBe(*own, typed)) {
			return *own, nil
		}
	} else if isBuyer && q.BuyerKnown {
		return account[0], nil
	}
	if i := slices.IndexFunc(account, func(s subscriber.Subscriber) bool {
		return s.GoesBy(typed.Name()) && s.DateOfBirth == typed.DateOfBirth
	}); i >= 0 {
		return account[i], nil
	}
	if !q.Who || !isBuyer {
		person.ID, err = subscriber.NextID(tx.Reader, kit.Buyer())
		return person, err
	}
	_, email := kit.BuyerContact()
	person.ID = subscriber.Holder(kit.Buyer())
	person.Email, _ = checkEmail(email) // one that is no address is left out
	return person, mayAdd(tx, person.ID)
}

// mayBe reports whether nothing on a record that lacks a whole name differs from what was typed.
func mayBe(record, typed subscriber.Subscriber) bool {
	filled := withBlanksFilled(record, typed)
	return filled.Name().Matches(typed.Name()) && filled.DateOfBirth == typed.DateOfBirth
}

func withBlanksFilled(record, typed subscriber.Subscriber) subscriber.Subscriber {
	if !record.Name().Whole() {
		record.FirstName, record.LastName = cmp.Or(record.FirstName, typed.FirstName), cmp.Or(record.LastName, typed.LastName)
	}
	record.DateOfBirth, record.Sex = cmp.Or(record.DateOfBirth, typed.DateOfBirth), cmp.Or(record.Sex, typed.Sex)
	return record
}

// fillIn adds a person, or what their record lacks. It changes nothing that is on record.
func fillIn(tx *schema.Tx, by Operator, person, typed subscriber.Subscriber) error {
	stored, err := subscriber.Get(tx.Reader, person.ID)
	filled := withBlanksFilled(person, typed)
	switch {
	case stored == nil:
		journal.Record(tx, by.Did(person.ID.Subject(), "subscriber.added", ""))
	case filled.Name() != person.Name() || filled.DateOfBirth != person.DateOfBirth || filled.Sex != person.Sex:
		journal.Record(tx, by.Did(person.ID.Subject(), "subscriber.updated", "the details that were missing"))
	default:
		return nil
	}
	subscriber.Save(tx, filled)
	if current, _ := rotation.Get(tx.Reader, person.ID); current != nil && filled.Sex != person.Sex {
		current.SexChanged(tx)
	}
	return err
}
