// Package privacy finds and erases what the file holds about a person, and prunes old webhook bodies.
package privacy

import (
	"cmp"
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

// Erase removes a person's data and leaves a tombstone. An account's holder takes everyone on the account with them.
// The ids of their orders and charges stay, since those are what stops a replay from shipping again.
func Erase(tx *schema.Tx, by journal.Operator, who Person) error {
	found := NewRecords(tx.Reader)
	found.AddErasable(who.ID)
	for _, id := range who.OrderIDs {
		found.AddOrder(id)
	}
	emails := found.emails(who)
	unowned, _ := inbox.WithoutCustomer(tx.Reader, func(email string) bool { return slices.Contains(emails, subscriber.Key(email)) })
	// A queued charge or a contract is filed under its buyer, and may be addressed to whoever gets their kits.
	var accounts []string
	for _, contact := range append(slices.Clone(found.Contacts), Contact{Owner: who.ID}) {
		if buyer := subscriber.Holder(contact.Owner.Account()); buyer != "" && !slices.Contains(accounts, string(buyer)) {
			accounts = append(accounts, string(buyer))
			inbox.Erase(tx, []journal.Subject{buyer.Subject()})
		}
	}
	mentions, _ := inbox.Mentioning(tx.Reader, emails, accounts)
	for _, id := range found.Customers {
		rotation.Erase(tx, id)
		tassosync.ErasePatient(tx, id)
		subscriber.Erase(tx, id)
	}
	found.erase(tx, slices.Concat(unowned, mentions), who.OrderIDs)
	for _, id := range found.Customers {
		journal.Record(tx, by.Did(id.Subject(), "subscriber.erased", ""))
	}
	return found.Err
}

// AddErasable adds all that goes with a person: for a holder the account's people, and for anyone else the account's parcels that bear their name.
func (f *Records) AddErasable(id subscriber.ID) {
	if id == "" {
		return
	}
	f.AddCustomer(id)
	people, err := subscriber.OnAccount(f.Reader, id.Account())
	f.Fail(err)
	for _, person := range people {
		switch {
		case id.Number() == 1 && person.ID != id:
			f.AddCustomer(person.ID)
		case id.Number() > 1 && person.ID == id:
			bought := NewRecords(f.Reader)
			bought.AddCustomer(subscriber.Holder(id.Account()))
			f.Fail(bought.Err)
			for _, contact := range bought.Contacts {
				if person.GoesBy(fulfillment.Addressee(contact.Address)) {
					f.AddOrder(contact.OrderID)
				}
			}
		}
	}
}

// emails returns, in lower case, every email that those to be erased have used, less those of the people who stay on the account.
func (f *Records) emails(who Person) (keys []string) {
	own, others := []string{who.Email}, []string{""}
	bought, errOrders := inbox.EmailsOf(f.Reader, who.ID.Account())
	people, err := subscriber.OnAccount(f.Reader, who.ID.Account())
	if f.Fail(cmp.Or(errOrders, err)); who.ID.Number() == 1 {
		own = append(own, bought...)
	} else {
		others = append(others, bought...)
	}
	for _, person := range people {
		if slices.Contains(f.Customers, person.ID) {
			own = append(own, person.Email)
		} else {
			others = append(others, person.Email)
		}
	}
	for _, email := range own {
		if key := subscriber.Key(email); !slices.ContainsFunc(others, func(other string) bool { return subscriber.Key(other) == key }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// erase erases all that has been gathered, and further subjects. The orders in whole go entirely, whoever bought them.
func (f *Records) erase(tx *schema.Tx, further []journal.Subject, whole []int64) {
	for _, subject := range further {
		switch subject.Noun() {
		case "order":
			f.AddOrder(subject.ID())
		case "charge":
			if charge, _ := inbox.GetCharge(tx.Reader, subject.ID()); charge != nil && charge.OrderID != 0 {
				// A charge that was found by its email does not take another customer's order with it.
				if order, _ := inbox.GetOrder(tx.Reader, charge.OrderID); order == nil || order.CustomerID == 0 || charge.CustomerID != 0 {
					f.AddOrder(charge.OrderID)
				}
			}
		}
		f.Add(subject)
	}
	var sales []sale
	for _, subject := range f.Subjects {
		switch subject.Noun() {
		case "order":
			// An order has a subject for each of its kits.
			if !slices.ContainsFunc(sales, func(s sale) bool { return s.order.ID == subject.ID() }) {
				sales = append(sales, f.saleOf(subject.ID(), slices.Contains(whole, subject.ID())))
			}
		case "charge":
			rotation.EraseCharge(tx, subject.ID())
		}
	}
	inbox.Erase(tx, f.Subjects)
	journal.Erase(tx, f.Subjects)
	for _, sale := range sales {
		sale.keepOthersPart(tx)
	}
}

// eraseReturned erases again what a sender or a sweep has brought back under no customer id, or under that of someone who remains.
func eraseReturned(ctx context.Context, db *schema.DB) error {
	returned, err := inbox.Reappeared(db.Read(ctx))
	if len(returned) == 0 {
		return err
	}
	return db.Write(ctx, func(tx *schema.Tx) error {
		found := NewRecords(tx.Reader)
		found.erase(tx, returned, nil)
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
