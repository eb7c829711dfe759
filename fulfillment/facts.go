package fulfillment

import (
	"cmp"
	"slices"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// facts is all that the file holds about one order. makePlan adds the evidence from Tasso.
type facts struct {
	order         inbox.Order // zero but for its ID until Shopify or Joy has sent it
	charge        *inbox.Charge
	reversals     []inbox.Reversal
	kits          []Kit // by Number
	sends         []send
	tassoOrders   map[string]tassosync.Order        // those that the kits and their sends name, and those that unlinked ones replace
	referenced    []tassosync.Order                 // unlinked ones that carry the name of one of its kits
	orphans       []tassosync.Order                 // unlinked ones of other people that may be its kits; see makePlan
	people        map[subscriber.ID]personFacts     // the buyer, and whoever a kit is for
	account       []subscriber.Subscriber           // the people on the buyer's account
	subscriptions map[int64]subscriber.Subscription // those of the charge's lines
	timers        timers
}

func loadFacts(r schema.Reader, orderID int64) (*facts, error) {
	order, err := inbox.GetOrder(r, orderID)
	if err != nil {
		return nil, err
	}
	return factsOf(r, cmp.Or(order, &inbox.Order{ID: orderID}))
}

func factsOf(r schema.Reader, order *inbox.Order) (f *facts, err error) {
	f = &facts{order: *order, people: make(map[subscriber.ID]personFacts), tassoOrders: make(map[string]tassosync.Order)}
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
	if len(f.kits) > 0 {
		if f.sends, err = sendsOf(r, order.ID); err != nil {
			return nil, err
		}
	}
	err = f.loadPeople(r)
	for _, k := range f.kits {
		err = cmp.Or(err, f.loadPerson(r, k.Person), f.loadTassoOrder(r, k.TassoOrderID), f.loadTassoOrder(r, k.Decisions.Link.TassoOrderID))
	}
	for _, s := range f.sends {
		err = cmp.Or(err, f.loadTassoOrder(r, s.tassoOrderID))
	}
	return f, err
}

// personFacts is what bears on any kit for one person.
type personFacts struct {
	record       *subscriber.Subscriber
	erasedAt     schema.Time
	subscription int64 // their current panel subscription
	patient      tassosync.Patient
	unlinked     []tassosync.Order // their orders at Tasso that belong to no kit
	// unsettled are their kits, of any order, that one of those may turn out to be.
	unsettled []Kit
}

// loadPeople loads everyone whom a kit of the order could be for.
func (f *facts) loadPeople(r schema.Reader) (err error) {
	if f.account, err = subscriber.OnAccount(r, f.buyer()); err != nil {
		return err
	}
	for _, record := range f.account {
		err = cmp.Or(err, f.loadPerson(r, record.ID))
	}
	if f.charge != nil {
		f.subscriptions = make(map[int64]subscriber.Subscription)
		for _, l := range f.charge.Lines {
			tied, errTied := subscriber.GetSubscription(r, l.Subscription)
			f.subscriptions[l.Subscription], err = tied, cmp.Or(err, errTied, f.loadPerson(r, tied.Person))
		}
	}
	return cmp.Or(err, f.loadPerson(r, subscriber.Holder(f.buyer())))
}

func (f *facts) loadPerson(r schema.Reader, id subscriber.ID) error {
	if _, loaded := f.people[id]; loaded || id == "" {
		return nil
	}
	var p personFacts
	var errs [3]error
	if i := slices.IndexFunc(f.account, func(s subscriber.Subscriber) bool { return s.ID == id }); i >= 0 {
		p.record = &f.account[i]
	} else if p.record, errs[0] = subscriber.Get(r, id); p.record == nil {
		p.erasedAt, errs[1] = subscriber.ErasedAt(r, id)
	}
	if f.charge != nil { // only a charge names subscriptions
		p.subscription, errs[2] = subscriber.ActiveSubscription(r, id)
	}
	f.people[id] = p
	return cmp.Or(errs[:]...)
}

// loadEvidence loads what could show that a kit is at Tasso already, and the patients that kits would go to.
func (f *facts) loadEvidence(r schema.Reader) (err error) {
	f.referenced, err = tassosync.Referencing(r, f.order.ID)
	for id := range f.people {
		err = cmp.Or(err, f.loadEvidenceOf(r, id))
	}
	return err
}

func (f *facts) loadEvidenceOf(r schema.Reader, id subscriber.ID) error {
	p := f.people[id]
	var errs [4]error
	p.patient, errs[0] = tassosync.PatientOf(r, id)
	p.unsettled, errs[1] = schema.All(r, (*Kit).fields, selectKits+`INDEXED BY kits_unsettled
		WHERE person = ? AND (state = 'sending' OR state = 'unconfirmed' OR reason = 'possible_duplicate')`, id)
	p.unlinked, errs[2] = tassosync.Unlinked(r, id)
	// An order of someone else on the account counts only if the file has no record of them: an old file may know them by another number.
	p.unlinked = slices.DeleteFunc(p.unlinked, func(order tassosync.Order) bool {
		if order.Person == id || order.Person == "" {
			return false
		}
		other, err := subscriber.Get(r, order.Person)
		errs[3] = cmp.Or(errs[3], err)
		return other != nil || order.Person.Number() == 1
	})
	for _, order := range p.unlinked {
		errs[3] = cmp.Or(errs[3], f.loadTassoOrder(r, order.Replaces))
	}
	f.people[id] = p
	return cmp.Or(errs[:]...)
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

// buyer is the order's customer, else the charge's.
func (f *facts) buyer() int64 {
	if f.order.CustomerID == 0 && f.charge != nil {
		return f.charge.CustomerID
	}
	return f.order.CustomerID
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
