package admin

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"onekit/fulfillment/tassosync"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

// Subscriber is a person and their rotation.
type Subscriber struct {
	ID             subscriber.ID `json:"id"`
	GID            string        `json:"shopify_customer_id"`
	Email          string        `json:"email"`
	FirstName      string        `json:"first_name"`
	LastName       string        `json:"last_name"`
	Phone          string        `json:"phone"`
	DateOfBirth    string        `json:"date_of_birth"`
	Sex            string        `json:"sex"`
	RotationOrder  []string      `json:"rotation_order"` // empty if they have no rotation
	Position       int           `json:"position"`
	Cycle          int           `json:"cycle"`
	NextPanel      string        `json:"next_panel"`
	SubscriptionID string        `json:"recharge_subscription_id"`
	PatientID      string        `json:"tasso_patient_id"`
	// Recharge says whether the subscription holds the next panel.
	Recharge Agreement `json:"recharge"`
	RenewsOn string    `json:"renews_on"`
}

// Name is what to call the subscriber: their name, else their email, else their id.
func (s Subscriber) Name() string {
	return cmp.Or(fullName(s.FirstName, s.LastName), s.Email, "Customer "+string(s.ID))
}

// Particulars tell the subscriber from another of the same name.
func (s Subscriber) Particulars() string {
	born := "no birth date"
	if s.DateOfBirth != "" {
		born = "born " + s.DateOfBirth
	}
	return strings.TrimPrefix(s.Sex+", "+born, ", ")
}

func fullName(first, last string) string { return strings.TrimSpace(first + " " + last) }

// Agreement is how a subscription compares with its rotation.
type Agreement string

// The agreements.
const (
	NotCompared Agreement = "unknown"
	Agrees      Agreement = "agrees"
	SwapDue     Agreement = "swap_due"
	SwapFailing Agreement = "swap_failing"
	Disagrees   Agreement = "disagrees"
	Ended       Agreement = "cancelled"
)

func viewSubscriber(r schema.Reader, person subscriber.Subscriber) (view Subscriber, err error) {
	view = Subscriber{
		ID: person.ID, GID: person.ID.GID(), Email: person.Email, FirstName: person.FirstName, LastName: person.LastName,
		Phone: person.Phone, DateOfBirth: person.DateOfBirth, Sex: person.Sex, RotationOrder: []string{}, Recharge: NotCompared,
	}
	patient, err := tassosync.PatientOf(r, person.ID)
	if view.PatientID = patient.ID; err != nil {
		return view, err
	}
	current, err := rotation.Get(r, person.ID)
	if current == nil {
		return view, err
	}
	view.RotationOrder, view.Position, view.Cycle, view.NextPanel = current.Panels, current.Position, current.Cycle, current.NextPanel()
	view.SubscriptionID, view.RenewsOn = ID(current.SubscriptionID).Text(), current.RenewsOn
	view.Recharge = agreement(current)
	return view, nil
}

// agreement needs no catalog, so that it can be read from a copy: the sweep
// marks a swap as due, or opens a problem, for whatever differs.
func agreement(current *rotation.Rotation) Agreement {
	switch {
	case current.Cancelled:
		return Ended
	case current.SwapAt != 0 && current.SwapAttempts > 0:
		return SwapFailing
	case current.SwapAt != 0:
		return SwapDue
	case current.SeenAt == 0:
		return NotCompared
	case current.UnknownVariant:
		return Disagrees
	default:
		return Agrees
	}
}

func findSubscriber(r schema.Reader, id subscriber.ID) (*subscriber.Subscriber, error) {
	person, err := subscriber.Get(r, id)
	if person == nil && err == nil {
		err = errorf(NotFound, "there is no subscriber %[1]s; add them <with `onekit subscribers set %[1]s`|first>", id)
	}
	return person, err
}

// SubscribersKnownAs returns the person with an id, or all who have an email.
func (a *Admin) SubscribersKnownAs(ctx context.Context, text string) ([]Subscriber, error) {
	if id, err := ParsePersonID(text); err == nil {
		return subscribersByID(a.DB.Read(ctx), id)
	}
	people, err := subscriber.WithEmail(a.DB.Read(ctx), text)
	if err != nil {
		return nil, err
	}
	return viewAll(a.DB.Read(ctx), people, viewSubscriber)
}

// Subscriber returns one subscriber.
func (a *Admin) Subscriber(ctx context.Context, id subscriber.ID) (Subscriber, error) {
	person, err := findSubscriber(a.DB.Read(ctx), id)
	if err != nil {
		return Subscriber{}, err
	}
	return viewSubscriber(a.DB.Read(ctx), *person)
}

// SubscriberPage is one page of subscribers.
type SubscriberPage struct {
	Subscribers []Subscriber `json:"subscribers"`
	Next        int64        `json:"next_cursor,string,omitempty"`
}

// Subscribers returns a page in order of id. cursor is 0, or the last page's Next.
func (a *Admin) Subscribers(ctx context.Context, cursor int64) (page SubscriberPage, err error) {
	people, err := subscriber.After(a.DB.Read(ctx), cursor, PageSize)
	if err != nil {
		return page, err
	}
	if len(people) >= PageSize {
		page.Next = people[len(people)-1].ID.Account()
	}
	page.Subscribers, err = viewAll(a.DB.Read(ctx), people, viewSubscriber)
	return page, err
}

// AllSubscribers yields every subscriber in order of id, reading a page at a time.
func (a *Admin) AllSubscribers(ctx context.Context) iter.Seq2[Subscriber, error] {
	return func(yield func(Subscriber, error) bool) {
		for cursor := int64(0); ; {
			page, err := a.Subscribers(ctx, cursor)
			if err != nil {
				yield(Subscriber{}, err)
				return
			}
			for _, person := range page.Subscribers {
				if !yield(person, nil) {
					return
				}
			}
			if cursor = page.Next; cursor == 0 {
				return
			}
		}
	}
}

func viewAll[Row, View any](r schema.Reader, rows []Row, view func(schema.Reader, Row) (View, error)) ([]View, error) {
	views := make([]View, len(rows))
	for i, row := range rows {
		var err error
		if views[i], err = view(r, row); err != nil {
			return nil, err
		}
	}
	return views, nil
}
