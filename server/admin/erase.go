package admin

import (
	"context"
	"fmt"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

// EraseSubscriber removes a person from every table and stored body.
func (a *Admin) EraseSubscriber(ctx context.Context, by Operator, id int64) (Result, error) {
	message := fmt.Sprintf("Customer %d is erased here. Backups taken earlier, and the vendors, still hold their data.", id)
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		s := newStory(tx.Reader)
		s.addCustomer(id)
		person, _ := subscriber.Get(tx.Reader, id)
		erasedAt, _ := subscriber.ErasedAt(tx.Reader, id)
		switch {
		case person == nil && erasedAt != 0 && len(s.contacts) == 0:
			return message, errAlreadyDone
		case person == nil && len(s.subjects) == 1:
			return "", errorf(NotFound, "nothing is known of customer %d; `onekit explain EMAIL` finds a person's id", id)
		}
		return message, Erase(tx, by, Person{CustomerID: id})
	})
}

// Person names someone to erase. A guest has only orders.
type Person struct {
	CustomerID int64
	Email      string
	OrderIDs   []int64
}

// Erase removes a person's data and leaves a tombstone. The ids of their orders
// and charges stay, since those are what stops a replay from shipping again.
func Erase(tx *schema.Tx, by Operator, who Person) error {
	s := newStory(tx.Reader)
	if who.CustomerID != 0 {
		s.addCustomer(who.CustomerID)
	}
	for _, id := range who.OrderIDs {
		s.addOrder(id)
	}
	emails := []string{subscriber.Key(who.Email)}
	if person, _ := subscriber.Get(tx.Reader, who.CustomerID); person != nil {
		emails = appendNew(emails, subscriber.Key(person.Email))
	}
	for _, email := range emails {
		for _, id := range rotation.Erase(tx, who.CustomerID, email) {
			s.subjects = appendNew(s.subjects, journal.Charge(id))
		}
	}
	for _, k := range s.kits {
		k.Erase(tx)
	}
	inbox.Erase(tx, s.subjects)
	inbox.ForgetMentions(tx, append(emails, idText(who.CustomerID)))
	journal.Erase(tx, s.subjects)
	if who.CustomerID != 0 {
		subject := journal.Subscriber(who.CustomerID)
		fulfillment.ErasePatient(tx, who.CustomerID)
		subscriber.Erase(tx, who.CustomerID)
		journal.Close(tx, subject, journal.VariantDesync, journal.UnknownVariant, journal.SecondSubscription)
		journal.Record(tx, by.Did(subject, "subscriber.erased", ""))
	}
	return s.err
}

// Redact removes all personal data from a copy, and leaves what Explain and Audit read.
func Redact(tx *schema.Tx) error {
	inbox.Redact(tx)
	subscriber.Redact(tx)
	fulfillment.Redact(tx)
	rotation.Redact(tx)
	journal.Redact(tx)
	return nil
}
