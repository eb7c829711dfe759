package admin

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

// scrubAtOnce is the size of file that is scrubbed in well under the 5 s that a sender waits.
const scrubAtOnce = 32 << 20

// EraseSubscriber removes a person from every table and stored body.
func (a *Admin) EraseSubscriber(ctx context.Context, by Operator, id int64) (Result, error) {
	message := fmt.Sprintf("Customer %d is erased here. Backups taken earlier, and the vendors, still hold their data.", id)
	result, err := a.act(ctx, func(tx *schema.Tx) (string, error) {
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
	if err != nil || !result.Changed {
		return result, err
	}
	// The file remembers that it wants a scrub, so one that fails here is only put off.
	size, err := schema.Value[int64](a.DB.Read(ctx), "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
	if err != nil || size > scrubAtOnce || a.DB.Scrub(ctx) != nil {
		result.Message += " The service will scrub stale copies from the file's unused space, within a day."
	}
	return result, nil
}

// Person names someone to erase. A guest has only an email and orders.
type Person struct {
	CustomerID int64
	Email      string
	OrderIDs   []int64
}

// Erase removes a person's data and leaves a tombstone. The ids of their orders
// and charges stay, since those are what stops a replay from shipping again.
func Erase(tx *schema.Tx, by Operator, who Person) error {
	s, emails, customerID := newStory(tx.Reader), who.emails(tx.Reader), ""
	if who.CustomerID != 0 {
		s.addCustomer(who.CustomerID)
		customerID = strconv.FormatInt(who.CustomerID, 10)
	}
	for _, id := range who.OrderIDs {
		s.addOrder(id)
	}
	unowned, _ := inbox.Unowned(tx.Reader, func(email string) bool { return slices.Contains(emails, subscriber.Key(email)) })
	mentions, _ := inbox.Mentioning(tx.Reader, emails, customerID)
	eraseStory(tx, s, slices.Concat(unowned, mentions))
	if who.CustomerID != 0 {
		subject := journal.Subscriber(who.CustomerID)
		rotation.Erase(tx, who.CustomerID)
		fulfillment.ErasePatient(tx, who.CustomerID)
		subscriber.Erase(tx, who.CustomerID)
		journal.Close(tx, subject, journal.VariantDesync, journal.UnknownVariant, journal.SecondSubscription)
		journal.Record(tx, by.Did(subject, "subscriber.erased", ""))
	}
	return s.err
}

// emails returns every email that the person is known to have used, in lower case.
func (who Person) emails(r schema.Reader) (keys []string) {
	emails, _ := inbox.EmailsOf(r, who.CustomerID)
	if person, _ := subscriber.Get(r, who.CustomerID); person != nil {
		emails = append(emails, person.Email)
	}
	for _, email := range append(emails, who.Email) {
		if key := subscriber.Key(email); key != "" {
			keys = appendNew(keys, key)
		}
	}
	return keys
}

// eraseStory erases all that a story has gathered, and further subjects.
func eraseStory(tx *schema.Tx, s *story, further []journal.Subject) {
	for _, subject := range further {
		switch subject.Noun() {
		case "order":
			s.addOrder(subject.ID())
		case "charge":
			if charge, _ := inbox.GetCharge(tx.Reader, subject.ID()); charge != nil && charge.OrderID != 0 && charge.CustomerID == 0 {
				// An order that names its own customer is erased with them, or not at all.
				if order, _ := inbox.GetOrder(tx.Reader, charge.OrderID); order == nil || order.CustomerID == 0 {
					s.addOrder(charge.OrderID)
				}
			}
		}
		s.subjects = appendNew(s.subjects, subject)
	}
	for _, k := range s.kits {
		// A gift is its recipient's. It outlives its buyer, and is held for an address if it has none of its own.
		if !k.Overrides.Assigned || slices.Contains(s.customers, k.CustomerID) || len(s.customers) == 0 {
			k.Erase(tx)
		}
	}
	for _, subject := range s.subjects {
		if subject.Noun() == "charge" {
			rotation.EraseCharge(tx, subject.ID())
		}
	}
	inbox.Erase(tx, s.subjects)
	journal.Erase(tx, s.subjects)
}

// EraseReturned erases again what a sender or a sweep has brought back with no customer id.
func (a *Admin) EraseReturned(ctx context.Context) error {
	returned, err := inbox.Returned(a.DB.Read(ctx))
	if len(returned) == 0 {
		return err
	}
	return a.DB.Write(ctx, func(tx *schema.Tx) error {
		s := newStory(tx.Reader)
		eraseStory(tx, s, returned)
		return s.err
	})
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
