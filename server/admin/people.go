package admin

import (
	"context"
	"fmt"

	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// AddPerson puts another person on the account of member, and returns their id.
func (a *Admin) AddPerson(ctx context.Context, by Operator, member subscriber.ID, details SubscriberChange) (id subscriber.ID, _ Result, _ error) {
	result, err := a.act(ctx, func(tx *schema.Tx) (_ string, err error) {
		// A mistyped id must not start an account.
		if _, err := findSubscriber(tx.Reader, member); err != nil {
			return "", err
		}
		id, err = a.addPerson(tx, by, member.Account(), details)
		return fmt.Sprintf("They are subscriber %s.", id), err
	})
	return id, result, err
}

// addPerson is safe to repeat: someone on the account with the same name and birth date is that person.
func (a *Admin) addPerson(tx *schema.Tx, by Operator, account int64, details SubscriberChange) (subscriber.ID, error) {
	person, _, err := details.applyTo(subscriber.Subscriber{}, tx.Now)
	switch {
	case err != nil:
		return "", err
	case account == 0:
		return "", errorf(Conflict, "the order names no customer, so there is no account to add them to")
	case !person.Name().Whole():
		return "", errorf(Invalid, "another person on an account needs a first_name and a last_name")
	}
	people, _ := subscriber.OnAccount(tx.Reader, account) // a failed read fails the transaction
	for _, other := range people {
		switch {
		case !other.Name().Matches(person.Name()):
		case other.DateOfBirth == person.DateOfBirth:
			return other.ID, errAlreadyDone
		case other.DateOfBirth == "" || person.DateOfBirth == "":
			return "", errorf(Conflict, "subscriber %s has that name already; two people of one name each need a birth date", other.ID)
		}
	}
	id, err := subscriber.NextID(tx.Reader, account)
	if err != nil {
		return "", errorf(Conflict, "%v", err)
	}
	_, err = a.setSubscriber(tx, by, id, details)
	return id, err
}

// ForgetName takes back "it is the same person", so that the next parcel with the name is held again.
func (a *Admin) ForgetName(ctx context.Context, by Operator, id subscriber.ID, name string) (Result, error) {
	message := fmt.Sprintf("Subscriber %s does not go by %q.", id, name)
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		person, err := findSubscriber(tx.Reader, id)
		switch {
		case err != nil:
			return "", err
		case subscriber.ForgetName(tx, *person, name):
			journal.Record(tx, by.Did(id.Subject(), "subscriber.updated", "other_names"))
			return message, a.Reconciler.SubscriberSaved(tx, id)
		case name == "" || person.GoesBy(subscriber.Name{First: name}):
			return "", errorf(Invalid, "give one of their other names, exactly as it is shown")
		default:
			return message, errAlreadyDone
		}
	})
}
