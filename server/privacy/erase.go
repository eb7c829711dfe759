// Package privacy finds and erases what the file holds about a person, and prunes old webhook bodies.
package privacy

import (
	"context"
	"slices"

	"onekit/fulfillment"
	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

// Person names someone to erase. A guest has only an email and orders.
type Person struct {
	ID       subscriber.ID
	Email    string
	OrderIDs []int64
}

// Erase removes a person's data and leaves a tombstone. The ids of their orders
// and charges stay, since those are what stops a replay from shipping again.
func Erase(tx *schema.Tx, by journal.Operator, who Person) error {
	found, emails, customerID := NewRecords(tx.Reader), who.emails(tx.Reader), ""
	if who.ID != "" {
		found.AddCustomer(who.ID)
		customerID = string(who.ID)
	}
	for _, id := range who.OrderIDs {
		found.AddOrder(id)
	}
	unowned, _ := inbox.WithoutCustomer(tx.Reader, func(email string) bool { return slices.Contains(emails, subscriber.Key(email)) })
	mentions, _ := inbox.Mentioning(tx.Reader, emails, customerID)
	found.erase(tx, slices.Concat(unowned, mentions))
	if who.ID != "" {
		subject := who.ID.Subject()
		rotation.Erase(tx, who.ID)
		tassosync.ErasePatient(tx, who.ID)
		subscriber.Erase(tx, who.ID)
		journal.Record(tx, by.Did(subject, "subscriber.erased", ""))
	}
	return found.Err
}

// emails returns every email that the person is known to have used, in lower case.
func (who Person) emails(r schema.Reader) (keys []string) {
	emails, _ := inbox.EmailsOf(r, who.ID.Account())
	if person, _ := subscriber.Get(r, who.ID); person != nil {
		emails = append(emails, person.Email)
	}
	for _, email := range append(emails, who.Email) {
		if key := subscriber.Key(email); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// erase erases all that has been gathered, and further subjects.
func (found *Records) erase(tx *schema.Tx, further []journal.Subject) {
	for _, subject := range further {
		switch subject.Noun() {
		case "order":
			found.AddOrder(subject.ID())
		case "charge":
			if charge, _ := inbox.GetCharge(tx.Reader, subject.ID()); charge != nil && charge.OrderID != 0 && charge.CustomerID == 0 {
				// An order that names its own customer is erased with them, or not at all.
				if order, _ := inbox.GetOrder(tx.Reader, charge.OrderID); order == nil || order.CustomerID == 0 {
					found.AddOrder(charge.OrderID)
				}
			}
		}
		found.Add(subject)
	}
	for _, k := range found.Kits {
		// A gift is its recipient'found. It outlives its buyer, and is held for an address if it has none of its own.
		if !k.Decisions.Assigned || slices.Contains(found.Customers, k.Person) || len(found.Customers) == 0 {
			k.Erase(tx)
		}
		fulfillment.Queue(tx, k.OrderID)
	}
	for _, subject := range found.Subjects {
		if subject.Noun() == "charge" {
			rotation.EraseCharge(tx, subject.ID())
		}
	}
	inbox.Erase(tx, found.Subjects)
	journal.Erase(tx, found.Subjects)
}

// eraseReturned erases again what a sender or a sweep has brought back with no customer id.
func eraseReturned(ctx context.Context, db *schema.DB) error {
	returned, err := inbox.Reappeared(db.Read(ctx))
	if len(returned) == 0 {
		return err
	}
	return db.Write(ctx, func(tx *schema.Tx) error {
		found := NewRecords(tx.Reader)
		found.erase(tx, returned)
		return found.Err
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
