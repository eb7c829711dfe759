package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/rotation"
	"onekit/schema"
	"onekit/tasso"
)

// Moment is one line of a timeline: a delivery, a decision, a vendor call or an operator's action.
type Moment = journal.Entry

// Explanation is the whole story of an order or a person.
type Explanation struct {
	Subscribers []Subscriber `json:"subscribers"`
	Kits        []Kit        `json:"kits"`
	Timeline    []Moment     `json:"timeline"`
	Problems    []Problem    `json:"problems"`
	Next        []string     `json:"next"` // what happens next
}

// Explain tells the story of whatever text names: an order's id or name, a charge, a Tasso order, a customer, an email,
// or the subject of a problem.
func (a *Admin) Explain(ctx context.Context, text string) (Explanation, error) {
	found, err := identify(a.DB.Read(ctx), text)
	if err != nil {
		return Explanation{}, err
	}
	s := newStory(a.DB.Read(ctx))
	for _, id := range found.orders {
		s.addOrder(id)
	}
	for _, id := range found.charges {
		s.subjects = append(s.subjects, journal.Charge(id))
	}
	if len(found.customers) == 0 {
		s.addRotationStep()
		for _, k := range s.kits {
			s.customers = appendNew(s.customers, k.CustomerID) // named, without the rest of their story
		}
	}
	for _, id := range found.customers {
		s.addCustomer(id)
	}
	if len(s.subjects) == 0 {
		s.addSubject(journal.Subject(strings.TrimSpace(text)))
	}
	if len(s.subjects) == 0 && s.err == nil {
		return Explanation{}, errorf(NotFound, "nothing is known of %q; `onekit deliveries list` shows what has arrived", text)
	}
	return s.tell()
}

// SubscriberDetail is all about one person.
type SubscriberDetail struct {
	Subscriber
	Kits     []Kit     `json:"kits"` // the newest first
	Problems []Problem `json:"problems"`
	History  []Moment  `json:"history"`
	// Contacts are the names and addresses on their orders and charges, for a request for their data.
	Contacts []inbox.Contact `json:"contacts"`
}

// SubscriberDetail returns all about one person. A buyer who is no subscriber has only an id.
func (a *Admin) SubscriberDetail(ctx context.Context, id int64) (SubscriberDetail, error) {
	s := newStory(a.DB.Read(ctx))
	s.onlyOf = id // a gift ties them to someone else's order
	s.addCustomer(id)
	told, err := s.tell()
	if err != nil {
		return SubscriberDetail{}, err
	}
	detail := SubscriberDetail{Kits: told.Kits, Problems: told.Problems, History: told.Timeline, Contacts: s.contacts}
	if detail.Subscriber, err = a.Subscriber(ctx, id); err != nil && len(told.Subscribers) == 0 && len(told.Timeline) > 0 {
		detail.Subscriber, err = Subscriber{ID: id, RotationOrder: []string{}, Recharge: NotCompared}, nil
	}
	return detail, err
}

// story gathers the subjects of one explanation. It keeps its first error, so gathering reads as a list.
type story struct {
	r         schema.Reader
	err       error
	subjects  []journal.Subject
	customers []int64
	kits      []fulfillment.Kit
	charges   []inbox.Charge
	contacts  []inbox.Contact
	onlyOf    int64    // if set, contacts that are another customer's are left out
	borrowed  []Moment // from subjects that are not told in full
}

func newStory(r schema.Reader) *story { return &story{r: r, contacts: []inbox.Contact{}} }

func (s *story) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *story) addOrder(id int64) {
	if slices.Contains(s.subjects, journal.Order(id)) {
		return
	}
	s.subjects = append(s.subjects, journal.Order(id))
	kits, err := fulfillment.KitsOfOrder(s.r, id)
	s.fail(err)
	for _, k := range kits {
		s.kits, s.subjects = append(s.kits, k), appendNew(s.subjects, k.Subject())
		if k.Overrides.Address != nil {
			s.addContact(k.CustomerID, inbox.Contact{Address: *k.Overrides.Address})
		}
	}
	order, err := inbox.GetOrder(s.r, id)
	if s.fail(err); order != nil {
		s.addContact(order.CustomerID, order.Contact)
	}
	charge, err := inbox.ChargeOfOrder(s.r, id)
	if s.fail(err); charge != nil {
		s.charges, s.subjects = append(s.charges, *charge), appendNew(s.subjects, journal.Charge(charge.ID))
		s.addContact(cmp.Or(charge.CustomerID, cmp.Or(order, &inbox.Order{}).CustomerID), charge.Contact)
	}
}

// addSubject adds something that is neither an order nor a person, such as vendor:tasso, if it has a history.
func (s *story) addSubject(subject journal.Subject) {
	history, err := journal.History(s.r, subject)
	if s.fail(err); len(history) > 0 {
		s.subjects = append(s.subjects, subject)
	}
}

func (s *story) addContact(owner int64, contact inbox.Contact) {
	if contact != (inbox.Contact{}) && (s.onlyOf == 0 || owner == 0 || owner == s.onlyOf) {
		s.contacts = appendNew(s.contacts, contact)
	}
}

func (s *story) addCustomer(id int64) {
	s.customers, s.subjects = append(s.customers, id), append(s.subjects, journal.Subscriber(id))
	orderIDs, err := ordersWithKits(s.r, id)
	s.fail(err)
	for _, orderID := range orderIDs {
		s.addOrder(orderID)
	}
	orderIDs, err = inbox.OrdersOf(s.r, id)
	s.fail(err)
	for _, orderID := range orderIDs {
		s.addOrder(orderID)
	}
	charges, err := rotation.ChargesOf(s.r, id)
	s.fail(err)
	for _, processed := range charges {
		s.subjects = appendNew(s.subjects, journal.Charge(processed.ChargeID))
		charge, err := inbox.GetCharge(s.r, processed.ChargeID)
		if s.fail(err); charge != nil && charge.OrderID != 0 {
			s.addOrder(charge.OrderID)
		}
	}
}

// ordersWithKits returns the orders of a person's kits, the newest first. An
// imported kit names no customer, and is known to be theirs by its Tasso patient.
func ordersWithKits(r schema.Reader, customerID int64) ([]int64, error) {
	return schema.Column[int64](r, `SELECT order_id FROM kits WHERE id IN (
			SELECT id FROM kits WHERE customer_id = ?1
			UNION SELECT k.id FROM patients p CROSS JOIN tasso_orders t ON t.patient_id = p.id CROSS JOIN kits k ON k.id = t.kit_id
			WHERE p.customer_id = ?1 AND k.customer_id IS NULL)
		ORDER BY order_id DESC`, customerID)
}

// addRotationStep borrows, from the subscriber's history, the step that each charge took and the swap that followed.
func (s *story) addRotationStep() {
	for _, charge := range s.charges {
		processed, err := rotation.GetProcessed(s.r, charge.ID)
		if s.fail(err); processed == nil {
			continue
		}
		history, err := journal.History(s.r, journal.Subscriber(processed.CustomerID))
		s.fail(err)
		var following bool
		for _, entry := range history {
			if entry.Event == journal.RotationAdvanced {
				following = strings.HasPrefix(entry.Text, fmt.Sprintf("charge %d ", charge.ID))
			}
			if following && (entry.Event == journal.RotationAdvanced || strings.HasPrefix(entry.Event, "recharge.")) {
				s.borrowed = append(s.borrowed, entry)
			}
		}
	}
}

func (s *story) tell() (told Explanation, err error) {
	told.Kits, err = viewAll(s.r, s.kits, viewKit)
	s.fail(err)
	told.Subscribers, err = subscribersByID(s.r, s.customers...)
	s.fail(err)
	var problems []journal.Problem
	for _, subject := range s.subjects {
		open, err := journal.ProblemsOf(s.r, subject)
		s.fail(err)
		problems = append(problems, open...)
	}
	told.Problems, told.Timeline, told.Next = viewProblems(problems), s.timeline(), s.next(told)
	return told, s.err
}

func (s *story) timeline() []Moment {
	moments := []Moment{}
	subjects := slices.Clone(s.subjects)
	deliveries, err := inbox.DeliveriesAbout(s.r, s.subjects...)
	s.fail(err)
	for _, d := range deliveries {
		text := fmt.Sprintf("%s %s, delivery %d", d.Sender, cmp.Or(d.Topic, "(no topic)"), d.ID)
		if d.Repeats > 0 {
			text += fmt.Sprintf(", received %d times", d.Repeats+1)
		}
		if d.Note != "" {
			text += ": " + d.Note
		}
		moments = append(moments, Moment{At: d.ReceivedAt, Subject: d.Subject, Event: "delivery", Text: text})
		subjects = append(subjects, journal.Delivery(d.ID))
	}
	history, err := journal.History(s.r, subjects...)
	s.fail(err)
	notifications, err := notificationMoments(s.r, subjects)
	s.fail(err)
	moments = slices.Concat(moments, history, s.borrowed, notifications)
	slices.SortStableFunc(moments, func(a, b Moment) int { return cmp.Compare(a.At, b.At) })
	return append([]Moment{}, moments...)
}

func (s *story) next(told Explanation) []string {
	next := []string{}
	paused, err := schema.Paused.At(s.r)
	if s.fail(err); paused != 0 {
		next = append(next, "This file is paused: nothing goes out until `onekit resume`.")
	}
	for _, k := range told.Kits {
		if len(told.Kits) == 1 || k.Status != tasso.ResultsReady && !k.State.Stopped() {
			next = append(next, "Kit "+k.Ref+": "+k.Next)
		}
	}
	for _, charge := range s.charges {
		if charge.ClaimAt != 0 && !slices.ContainsFunc(s.kits, func(k fulfillment.Kit) bool { return k.OrderID == charge.OrderID }) {
			next = append(next, fmt.Sprintf("Charge %d claims the kit at %s, unless Shopify's order comes first.", charge.ID, charge.ClaimAt))
		}
	}
	for _, person := range told.Subscribers {
		if person.NextPanel != "" && person.Recharge != Ended {
			next = append(next, fmt.Sprintf("The next charge of subscriber %d should ship %s (Recharge: %s).", person.ID, person.NextPanel, person.Recharge))
		}
	}
	return next
}

func whatNext(k fulfillment.Kit) string {
	switch {
	case k.Reason == fulfillment.AwaitingCharge || k.Reason == fulfillment.AwaitingOrder:
		return fmt.Sprintf("It goes on when the missing details come, or at %s without them.", k.DueAt)
	case k.State == fulfillment.Waiting:
		return fmt.Sprintf("onekit tries to send it from %s.", k.DueAt)
	case k.State == fulfillment.Sending:
		return "Tasso's answer is awaited. If none is recorded, the kit becomes unconfirmed."
	case k.State == fulfillment.Unconfirmed:
		return "onekit looks for it in Tasso's listing, and sends it again only if that proves it absent. A person may link or resend it."
	case k.State == fulfillment.Held:
		return journal.Kind(k.Reason).NextStep(k.Subject())
	case k.Reason == fulfillment.Erased:
		return "Nothing ships."
	case k.Reason.TakenBack():
		return fmt.Sprintf("Nothing ships, unless a person runs `onekit kits retry %s --despite %s`.", k.Ref(), k.Reason)
	case k.State.Stopped():
		return fmt.Sprintf("Nothing ships, unless a person runs `onekit kits retry %s`.", k.Ref())
	case k.Status == tasso.ResultsReady:
		return "Nothing: the results are ready."
	case fulfillment.Troubled(k.Status):
		return journal.KitTrouble.NextStep(k.Subject())
	default:
		return "onekit follows it at Tasso until the results are ready."
	}
}
