package fulfillment

import (
	"cmp"
	"slices"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// facts is all that the file holds about one order.
type facts struct {
	order       inbox.Order // zero but for its ID until Shopify or Joy has sent it
	charge      *inbox.Charge
	reversals   []inbox.Reversal
	kits        []Kit // by Number
	sends       []send
	tassoOrders map[string]tassosync.Order // those that the kits and their sends name
	referenced  []tassosync.Order          // unlinked ones that carry the name of one of its kits
	people      map[int64]person           // the buyer, and whoever a kit is for
	timers      timers
}

// person is what bears on any kit for one customer.
type person struct {
	record   *subscriber.Subscriber
	erasedAt schema.Time
	unlinked []tassosync.Order // their orders at Tasso that belong to no kit
	// unsettled are their kits, of any order, that one of those may turn out to be.
	unsettled []Kit
}

func loadFacts(r schema.Reader, orderID int64) (*facts, error) {
	order, err := inbox.GetOrder(r, orderID)
	if err != nil {
		return nil, err
	}
	return factsOf(r, cmp.Or(order, &inbox.Order{ID: orderID}))
}

func factsOf(r schema.Reader, order *inbox.Order) (f *facts, err error) {
	f = &facts{order: *order, people: make(map[int64]person)}
	if f.charge, err = inbox.ChargeOfOrder(r, order.ID); err != nil {
		return nil, err
	}
	if f.reversals, err = inbox.Reversals(r, order.ID); err != nil {
		return nil, err
	}
	if f.timers, err = timersOf(r, order.ID); err != nil {
		return nil, err
	}
	if f.kits, err = KitsOfOrder(r, order.ID); err != nil {
		return nil, err
	}
	if f.referenced, err = tassosync.Referencing(r, order.ID); err != nil {
		return nil, err
	}
	if len(f.kits) > 0 {
		f.tassoOrders = make(map[string]tassosync.Order)
		if f.sends, err = sendsOf(r, order.ID); err != nil {
			return nil, err
		}
	}
	for _, k := range f.kits {
		err = cmp.Or(err, f.loadPerson(r, k.CustomerID), f.loadTassoOrder(r, k.TassoOrderID), f.loadTassoOrder(r, k.Decisions.Link.TassoOrderID))
	}
	for _, s := range f.sends {
		err = cmp.Or(err, f.loadTassoOrder(r, s.tassoOrderID))
	}
	return f, cmp.Or(err, f.loadPerson(r, f.buyer()))
}

// loadTassoOrder loads an order, and those that have replaced it.
func (f *facts) loadTassoOrder(r schema.Reader, id string) error {
	if _, loaded := f.tassoOrders[id]; loaded || id == "" {
		return nil
	}
	order, err := tassosync.Get(r, id)
	if order == nil {
		return err
	}
	f.tassoOrders[id] = *order
	return f.loadTassoOrder(r, order.ReplacedBy)
}

func (f *facts) loadPerson(r schema.Reader, id int64) (err error) {
	var p person
	if _, loaded := f.people[id]; loaded || id == 0 {
		return nil
	}
	if p.record, err = subscriber.Get(r, id); p.record == nil && err == nil {
		p.erasedAt, err = subscriber.ErasedAt(r, id)
	}
	if err != nil {
		return err
	}
	if p.unlinked, err = tassosync.Unlinked(r, id); err != nil {
		return err
	}
	p.unsettled, err = schema.All(r, (*Kit).fields, selectKits+`INDEXED BY kits_customer
		WHERE customer_id = ? AND (state = 'sending' OR state = 'unconfirmed' OR reason = 'possible_duplicate')`, id)
	f.people[id] = p
	return err
}

// buyer is the order's customer, else the charge's.
func (f *facts) buyer() int64 {
	if f.order.CustomerID == 0 && f.charge != nil {
		return f.charge.CustomerID
	}
	return f.order.CustomerID
}

// address is where the kit should go: an operator's correction, else the charge's, else the order's.
func (f *facts) address(k *Kit) inbox.Address {
	switch {
	case k.Decisions.Address != nil:
		return *k.Decisions.Address
	case f.charge != nil && (f.charge.Contact.Address.Line1 != "" || f.order.Contact.Address.Line1 == ""):
		return f.charge.Contact.Address
	default:
		return f.order.Contact.Address
	}
}

// lastSend returns the kit's latest send that Tasso took or may have taken, or the zero send.
func (f *facts) lastSend(k *Kit) send {
	for _, s := range slices.Backward(f.sends) {
		if s.kitID == k.ID {
			return s
		}
	}
	return send{}
}

// refundedWithoutLines is the money given back with no line named, in cents.
func (f *facts) refundedWithoutLines() (cents int64) {
	for _, reversal := range f.reversals {
		if reversal.Kind == inbox.MoneyRefunded {
			cents += reversal.Line.Cents
		}
	}
	return cents
}
