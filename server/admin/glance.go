package admin

import (
	"cmp"
	"context"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Glance is the part of Status that is cheap enough for every page.
type Glance struct {
	PausedAt     schema.Time
	OpenProblems int
}

// Glance says whether the service is paused, and how many problems are open.
func (a *Admin) Glance(ctx context.Context) (glance Glance, err error) {
	r := a.DB.Read(ctx)
	if glance.PausedAt, err = schema.Paused.At(r); err != nil {
		return glance, err
	}
	glance.OpenProblems, err = schema.Value[int](r, "SELECT count(*) FROM problems WHERE closed_at IS NULL")
	return glance, err
}

// OldestProblems returns the first few open problems of a kind, without reading those of other kinds.
func (a *Admin) OldestProblems(ctx context.Context, kind journal.Kind, limit int) ([]Problem, error) {
	ids, err := schema.Column[int64](a.DB.Read(ctx),
		"SELECT id FROM problems INDEXED BY problems_open WHERE kind = ? AND closed_at IS NULL ORDER BY id LIMIT ?", kind, limit)
	if err != nil {
		return nil, err
	}
	return a.OpenProblems(ctx, ids)
}

// OpenProblems returns those of the named problems that are still open.
func (a *Admin) OpenProblems(ctx context.Context, ids []int64) ([]Problem, error) {
	open, err := ProblemSelection{IDs: ids}.open(a.DB.Read(ctx))
	return viewProblems(open), err
}

// Label is how people know a subject. What is not known is empty.
type Label struct {
	OrderName  string
	CustomerID int64
	Person     string
}

// Label returns the order and the person behind a kit, a charge or a subscriber.
func (a *Admin) Label(ctx context.Context, subject journal.Subject) (label Label, err error) {
	r := a.DB.Read(ctx)
	var orderID int64
	switch subject.Noun() {
	case "subscriber":
		label.CustomerID = subject.ID()
	case "charge":
		charge, err := inbox.GetCharge(r, subject.ID())
		if charge == nil {
			return label, err
		}
		orderID, label.CustomerID = charge.OrderID, charge.CustomerID
	case "order":
		ref, _ := fulfillment.ParseRef(subject.Name())
		k, err := fulfillment.GetKit(r, ref)
		if k == nil {
			return label, err
		}
		orderID, label.CustomerID = k.OrderID, k.CustomerID
	default:
		return label, nil
	}
	order, err := inbox.GetOrder(r, orderID)
	if err != nil {
		return label, err
	}
	if order != nil {
		label.OrderName, label.Person = order.Name, fullName(order.Contact.FirstName, order.Contact.LastName)
	}
	person, err := subscriber.Get(r, label.CustomerID)
	if person != nil {
		label.Person = cmp.Or(fullName(person.FirstName, person.LastName), label.Person, person.Email)
	}
	return label, err
}

// Name is what to call the subscriber: their name, else their email, else their id.
func (s Subscriber) Name() string {
	return cmp.Or(fullName(s.FirstName, s.LastName), s.Email, "Customer "+idText(s.ID))
}

func fullName(first, last string) string { return strings.TrimSpace(first + " " + last) }

// SubscriberWithEmail returns the id of the one subscriber who has an email.
func (a *Admin) SubscriberWithEmail(ctx context.Context, email string) (int64, error) {
	people, err := subscriber.WithEmail(a.DB.Read(ctx), email)
	switch {
	case err != nil:
		return 0, err
	case len(people) == 0:
		return 0, errorf(NotFound, "no subscriber has the email %q", email)
	case len(people) > 1:
		return 0, errorf(Conflict, "%d subscribers have that email; give a customer id", len(people))
	}
	return people[0].ID, nil
}
