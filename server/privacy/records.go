package privacy

import (
	"cmp"
	"slices"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

// Records gathers what the file holds about some orders and people. It keeps its first error.
type Records struct {
	schema.Reader
	Err       error
	Subjects  []journal.Subject
	Customers []subscriber.ID
	Kits      []fulfillment.Kit
	Charges   []inbox.Charge
	Contacts  []Contact
}

// Contact is a name and address, and the customer whose it is, if that is known.
type Contact struct {
	inbox.Contact
	Owner   subscriber.ID
	OrderID int64
}

// NewRecords returns an empty set.
func NewRecords(r schema.Reader) *Records { return &Records{Reader: r} }

// Fail keeps err if it is the first.
func (f *Records) Fail(err error) { f.Err = cmp.Or(f.Err, err) }

// Add adds a subject, and reports whether it is new.
func (f *Records) Add(subject journal.Subject) bool {
	if slices.Contains(f.Subjects, subject) {
		return false
	}
	f.Subjects = append(f.Subjects, subject)
	return true
}

// AddOrder adds an order, with its kits and its charge.
func (f *Records) AddOrder(id int64) {
	if !f.Add(journal.Order(id)) {
		return
	}
	kits, err := fulfillment.KitsOfOrder(f.Reader, id)
	f.Fail(err)
	for _, k := range kits {
		f.Kits = append(f.Kits, k)
		if f.Add(k.Subject()); k.Decisions.Address != nil {
			f.addContact(id, k.Person, inbox.Contact{Address: *k.Decisions.Address})
		}
	}
	order, err := inbox.GetOrder(f.Reader, id)
	f.Fail(err)
	order = cmp.Or(order, &inbox.Order{})
	f.addContact(id, subscriber.Holder(order.CustomerID), order.Contact)
	charge, err := inbox.ChargeOfOrder(f.Reader, id)
	if f.Fail(err); charge != nil {
		f.Charges = append(f.Charges, *charge)
		f.Add(journal.Charge(charge.ID))
		f.addContact(id, subscriber.Holder(cmp.Or(charge.CustomerID, order.CustomerID)), charge.Contact)
	}
}

func (f *Records) addContact(orderID int64, owner subscriber.ID, contact inbox.Contact) {
	if contact != (inbox.Contact{}) {
		f.Contacts = append(f.Contacts, Contact{contact, owner, orderID})
	}
}

// AddCustomer adds a person, with the orders that they paid for or got a kit from.
func (f *Records) AddCustomer(id subscriber.ID) {
	f.Customers = append(f.Customers, id)
	f.Add(id.Subject())
	orderIDs, err := fulfillment.OrdersWithKits(f.Reader, id)
	if f.Fail(err); id.Number() == 1 {
		bought, err := inbox.OrdersOf(f.Reader, id.Account())
		f.Fail(err)
		orderIDs = append(orderIDs, bought...)
	}
	for _, orderID := range orderIDs {
		f.AddOrder(orderID)
	}
	charges, err := rotation.ChargesOf(f.Reader, id)
	f.Fail(err)
	for _, processed := range charges {
		f.Add(journal.Charge(processed.ChargeID))
		charge, err := inbox.GetCharge(f.Reader, processed.ChargeID)
		if f.Fail(err); charge != nil && charge.OrderID != 0 {
			f.AddOrder(charge.OrderID)
		}
	}
}
