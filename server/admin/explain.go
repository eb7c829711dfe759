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
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/privacy"
	"onekit/tasso"
)

// Explanation is all that is known of an order or a person.
type Explanation struct {
	Subscribers []Subscriber `json:"subscribers"`
	Kits        []Kit        `json:"kits"`
	// Timeline has the deliveries, decisions, vendor calls and operators' actions, oldest first.
	Timeline []journal.Entry   `json:"timeline"`
	Problems []Problem         `json:"problems"`
	Next     []journal.Message `json:"next"` // what happens next
}

// Explain takes an order's id or name, a charge, a Tasso order, a customer, an email, or the subject of a problem.
func (a *Admin) Explain(ctx context.Context, text string) (Explanation, error) {
	records := privacy.NewRecords(a.DB.Read(ctx))
	found, err := identify(records.Reader, text)
	records.Fail(err)
	for _, id := range found.orders {
		records.AddOrder(id)
	}
	for _, id := range found.charges {
		records.Add(journal.Charge(id))
	}
	var steps []journal.Entry
	if len(found.customers) == 0 {
		steps = rotationSteps(records)
	}
	for _, id := range found.customers {
		records.AddCustomer(id)
	}
	for _, k := range records.Kits {
		records.Customers = appendNew(records.Customers, k.Person) // listed, without their other orders
	}
	if len(records.Subjects) == 0 { // it may be a subject such as vendor:tasso
		subject := journal.Subject(strings.TrimSpace(text))
		history, err := journal.History(records.Reader, subject)
		if records.Fail(err); len(history) == 0 {
			records.Fail(errorf(NotFound, "nothing is known of %q<; `onekit deliveries list` shows what has arrived|>", text))
		}
		records.Add(subject)
	}
	return a.explain(records, steps)
}

// SubscriberDetail is all about one person.
type SubscriberDetail struct {
	Subscriber
	// OtherNames are names on parcels that were said to be theirs.
	OtherNames []string `json:"other_names"`
	// OtherPeople share their account.
	OtherPeople []Subscriber    `json:"other_people"`
	Kits        []Kit           `json:"kits"` // the newest first
	Problems    []Problem       `json:"problems"`
	History     []journal.Entry `json:"history"`
	// Contacts are the names and addresses on their orders and charges, for a request for their data.
	Contacts []inbox.Contact `json:"contacts"`
}

// SubscriberDetail returns all about one person. A buyer who is no subscriber has only an id.
func (a *Admin) SubscriberDetail(ctx context.Context, id subscriber.ID) (SubscriberDetail, error) {
	records := privacy.NewRecords(a.DB.Read(ctx))
	records.AddCustomer(id)
	if id.Number() > 1 { // only the holder paid for the rest of an order
		records.Kits = slices.DeleteFunc(records.Kits, func(k fulfillment.Kit) bool { return k.Person != id })
	}
	account, err := subscriber.OnAccount(records.Reader, id.Account())
	records.Fail(err)
	names := []string{}
	if at := slices.IndexFunc(account, func(s subscriber.Subscriber) bool { return s.ID == id }); at >= 0 {
		for _, name := range account[at].OtherNames {
			names = append(names, name.String())
		}
		account = slices.Delete(account, at, at+1)
	}
	others, err := viewAll(records.Reader, account, viewSubscriber)
	records.Fail(err)
	all, err := a.explain(records, nil)
	if err != nil {
		return SubscriberDetail{}, err
	}
	detail := SubscriberDetail{OtherNames: names, OtherPeople: others, Kits: all.Kits, Problems: all.Problems, History: all.Timeline, Contacts: []inbox.Contact{}}
	for _, contact := range records.Contacts {
		if contact.Owner == "" || contact.Owner == id { // a gift ties them to someone else's order
			detail.Contacts = appendNew(detail.Contacts, contact.Contact)
		}
	}
	if detail.Subscriber, err = a.Subscriber(ctx, id); err != nil && len(all.Subscribers) == 0 && len(all.Timeline) > 0 {
		detail.Subscriber, err = Subscriber{ID: id, RotationOrder: []string{}, Recharge: NotCompared}, nil
	}
	return detail, err
}

// rotationSteps returns, from the subscriber's history, the step that each charge took and the swap that followed.
func rotationSteps(records *privacy.Records) (steps []journal.Entry) {
	for _, charge := range records.Charges {
		lines, err := rotation.OfCharge(records.Reader, charge.ID)
		records.Fail(err)
		for _, line := range lines {
			history, err := journal.History(records.Reader, line.Person.Subject())
			records.Fail(err)
			var latest int64
			for _, entry := range history {
				if entry.Event == journal.RotationAdvanced {
					latest = entry.ChargeID
				}
				if latest == charge.ID && (entry.Event == journal.RotationAdvanced || strings.HasPrefix(entry.Event, "recharge.")) {
					steps = appendNew(steps, entry)
				}
			}
		}
	}
	return steps
}

// explain describes the records. further are entries of other subjects that belong in the timeline.
func (a *Admin) explain(records *privacy.Records, further []journal.Entry) (all Explanation, err error) {
	all.Kits, err = viewAll(records.Reader, records.Kits, a.viewKit)
	records.Fail(err)
	all.Subscribers, err = subscribersByID(records.Reader, records.Customers...)
	records.Fail(err)
	var problems []journal.Problem
	for _, subject := range records.Subjects {
		open, err := journal.ProblemsOf(records.Reader, subject)
		records.Fail(err)
		problems = append(problems, open...)
	}
	all.Problems, err = viewAll(records.Reader, problems, viewProblem)
	records.Fail(err)
	all.Timeline, all.Next = timeline(records, further), outlook(records, all)
	return all, records.Err
}

func timeline(records *privacy.Records, further []journal.Entry) []journal.Entry {
	entries, subjects := []journal.Entry{}, slices.Clone(records.Subjects)
	deliveries, err := inbox.DeliveriesAbout(records.Reader, records.Subjects...)
	records.Fail(err)
	for _, d := range deliveries {
		text := fmt.Sprintf("%s %s, delivery %d", d.Sender, cmp.Or(d.Topic, "(no topic)"), d.ID)
		if d.Repeats > 0 {
			text += fmt.Sprintf(", received %d times", d.Repeats+1)
		}
		if d.Note != "" {
			text += ": " + d.Note
		}
		entries = append(entries, journal.Entry{At: d.ReceivedAt, Subject: d.Subject, Event: "delivery", Text: text})
		subjects = append(subjects, journal.Delivery(d.ID))
	}
	history, err := journal.History(records.Reader, subjects...)
	records.Fail(err)
	notifications, err := notificationEntries(records.Reader, subjects)
	records.Fail(err)
	entries = append(entries, slices.Concat(history, further, notifications)...)
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.At, b.At) })
	return entries
}

func outlook(records *privacy.Records, all Explanation) []journal.Message {
	next := []journal.Message{}
	paused, err := schema.Paused.At(records.Reader)
	if records.Fail(err); paused != 0 {
		next = append(next, journal.Messagef("This file is paused: nothing goes out until <`onekit resume`|someone resumes>."))
	}
	for _, k := range all.Kits {
		if len(all.Kits) == 1 || k.Status != tasso.ResultsReady && !k.State.Stopped() {
			next = append(next, journal.Messagef("Kit %[1]s: <%[2]s|%[3]s>", k.Ref, k.Next.Text, k.Next.Page))
		}
	}
	for _, charge := range records.Charges {
		if charge.ClaimAt != 0 && !slices.ContainsFunc(records.Kits, func(k fulfillment.Kit) bool { return k.OrderID == charge.OrderID }) {
			next = append(next, journal.Messagef("Charge %d claims the kit at %s, unless Shopify's order comes first.", charge.ID, charge.ClaimAt))
		}
	}
	for _, person := range all.Subscribers {
		if person.NextPanel != "" && person.Recharge != Ended {
			next = append(next, journal.Messagef("The next charge of subscriber %s should ship %s (Recharge: %s).", person.ID, person.NextPanel, person.Recharge))
		}
	}
	return next
}
