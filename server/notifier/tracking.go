package notifier

import (
	"context"
	"errors"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/notify"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/shopify"
)

// routeWithin is how long Shopify may lack an open fulfilment order before that counts as a failure.
const routeWithin = 24 * time.Hour

// tracker gives Shopify the tracking numbers.
type tracker struct {
	db   *schema.DB
	kits *fulfillment.Reconciler
	shop *shopify.Client
}

// send fulfils a shipped kit's line in Shopify, with its tracking number. It
// is safe to repeat, because Fulfil first looks for that number on the order.
func (t tracker) send(ctx context.Context, n journal.Notification) error {
	tracking, err := t.tracking(t.db.Read(ctx), n)
	if err != nil {
		return err
	}
	done, err := t.shop.Fulfil(ctx, tracking)
	switch {
	case errors.Is(err, shopify.ErrNoFulfilmentOrder) && t.db.Now() < n.At.Add(routeWithin):
		return notify.NotYet("an open fulfilment order in Shopify")
	case errors.Is(err, shopify.ErrNoFulfilmentOrder):
		return &remote.Error{Vendor: "shopify", Op: "fulfil a line", Outcome: remote.Refused, Err: errors.New("after a day, no open fulfilment order has it")}
	case errors.Is(err, shopify.ErrNoOrder) && t.db.Now() >= n.At.Add(routeWithin):
		return notify.NotNeeded("Shopify shows orders to apps for only 60 days")
	case err == nil && !done:
		return notify.AlreadyThere("Shopify has the number already, or the line is fulfilled")
	default:
		return err
	}
}

// tracking returns what to tell Shopify, or the reason for telling it nothing now.
func (t tracker) tracking(r schema.Reader, n journal.Notification) (none shopify.Tracking, err error) {
	shipment, err := fulfillment.ShipmentOf(r, n)
	switch {
	case err != nil:
		return none, err
	case shipment.Gone:
		return none, notify.NotNeeded("the kit was cancelled, lost or replaced")
	case shipment.AwaitsNumber():
		return none, notify.NoTrackingNumber
	case shipment.TrackingNumber == "":
		return none, notify.NotNeeded("the kit arrived with no tracking number")
	}
	ref, _ := fulfillment.ParseRef(n.Subject.Name())
	kit, err := t.kits.Inspect(r, t.db.Now(), ref)
	if err != nil {
		return none, err
	}
	line, sameUnit := kit.Line()
	if line == nil {
		return none, notify.NotNeeded("the kit's line on the order is not known, or was refunded")
	}
	others, err := journal.NotificationsOf(r, sameUnit...)
	if err != nil {
		return none, err
	}
	shopifyEmails := shipment.Latest == journal.KitShipped
	for _, other := range others {
		switch same := other.Notice.TassoOrderID == n.Notice.TassoOrderID; {
		case !same && other.Channel == journal.Tracking && (other.Result == journal.Sent || other.Result == journal.AlreadyThere):
			// Fulfilling again would use up a unit of the line that is another kit's.
			return none, notify.NotNeeded("the kit that it replaces has fulfilled the line")
		case same && other.Channel == journal.CustomerEmail && other.Event == n.Event && other.Result != journal.TurnedOff:
			// Our email's row decides, not the setting, so that a change of settings can't make both of us write.
			shopifyEmails = false
		}
	}
	return shopify.Tracking{
		OrderID: ref.OrderID, LineID: line.ID, Variant: line.Variant, SKU: line.SKU,
		Carrier: shipment.Carrier, Number: shipment.TrackingNumber, NotifyCustomer: shopifyEmails,
	}, nil
}
