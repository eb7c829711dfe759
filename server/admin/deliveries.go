package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// DeliveryFilter selects deliveries. Its empty fields select all.
type DeliveryFilter struct {
	Sender inbox.Sender `placeholder:"SENDER" help:"shopify, recharge or joy."`
	Topic  string       `placeholder:"TOPIC" help:"Such as orders/paid, or sweep or lookup for what onekit fetched."`
	State  inbox.State  `placeholder:"STATE" help:"pending, done, ignored or unreadable."`
}

// DeliveryPage is one page of deliveries. With a filter, a short page may still have a next one.
type DeliveryPage struct {
	Deliveries []inbox.Delivery `json:"deliveries"`
	Next       int64            `json:"next_cursor,string,omitempty"`
}

// Deliveries returns a page, the newest first.
func (a *Admin) Deliveries(ctx context.Context, filter DeliveryFilter, cursor int64) (page DeliveryPage, err error) {
	if !slices.Contains([]inbox.Sender{"", inbox.Shopify, inbox.Recharge, inbox.Joy}, filter.Sender) {
		return page, errorf(Invalid, "the sender is shopify, recharge or joy, not %q", filter.Sender)
	}
	if !slices.Contains([]inbox.State{"", inbox.Pending, inbox.Done, inbox.Ignored, inbox.Unreadable}, filter.State) {
		return page, errorf(Invalid, "the state is pending, done, ignored or unreadable, not %q", filter.State)
	}
	page.Deliveries, page.Next, err = inbox.Deliveries(a.DB.Read(ctx),
		inbox.Filter{Sender: filter.Sender, Topic: filter.Topic, State: filter.State, Before: cursor, Limit: PageSize})
	return page, err
}

// Delivery is a delivery with its body.
type Delivery struct {
	inbox.Delivery
	Body *string `json:"body"` // nil once pruned or erased
}

func findDelivery(r schema.Reader, id int64) (Delivery, error) {
	stored, err := inbox.GetDelivery(r, id)
	if err != nil {
		return Delivery{}, err
	}
	if stored == nil {
		return Delivery{}, errorf(NotFound, "there is no delivery %d<; `onekit deliveries list` shows them|>", id)
	}
	body, err := stored.Body()
	if errors.Is(err, inbox.ErrNoBody) {
		return Delivery{Delivery: stored.Delivery}, nil
	}
	return Delivery{stored.Delivery, new(string(body))}, err
}

// Delivery returns one delivery.
func (a *Admin) Delivery(ctx context.Context, id int64) (Delivery, error) {
	return findDelivery(a.DB.Read(ctx), id)
}

// Replay dispatches a delivery again. That is always safe: the order id and the charge id guard their effects.
func (a *Admin) Replay(ctx context.Context, by Operator, id int64) (Result, error) {
	message := fmt.Sprintf("Delivery %d is due for dispatch.", id)
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		d, err := findDelivery(tx.Reader, id)
		switch {
		case err != nil:
			return "", err
		case d.Body == nil:
			return "", errorf(Conflict, "the body of delivery %d is no longer kept", id)
		case d.State == inbox.Pending && d.Attempts == 0:
			return message, errAlreadyDone
		}
		inbox.Replay(tx, id)
		journal.Record(tx, by.Did(journal.Delivery(id), "delivery.replayed", ""))
		return message, nil
	})
}
