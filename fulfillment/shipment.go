package fulfillment

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"onekit/fulfillment/tassosync"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/notify"
	"onekit/schema"
	"onekit/tasso"
)

// ShipmentOf returns how things stand with the Tasso order that a notification is about.
func ShipmentOf(r schema.Reader, n journal.Notification) (s notify.Shipment, err error) {
	ref, _ := ParseRef(n.Subject.Name())
	k, kitErr := GetKit(r, ref)
	atTasso, tassoErr := tassosync.Get(r, n.Notice.TassoOrderID)
	order, orderErr := inbox.GetOrder(r, ref.OrderID)
	replaced, err := schema.Value[bool](r, "SELECT 1 FROM kits WHERE replaces = ? AND state <> 'cancelled'", n.Notice.TassoOrderID)
	if err := cmp.Or(kitErr, tassoErr, orderErr, err); err != nil {
		return s, err
	}
	if k == nil || atTasso == nil {
		return s, fmt.Errorf("kit %s or its Tasso order is not in the file", ref)
	}
	order = cmp.Or(order, &inbox.Order{})
	return notify.Shipment{
		BuyerID: order.CustomerID, Buyer: notify.Recipient{FirstName: order.Contact.FirstName, Email: order.Contact.Email},
		OrderName: order.Name, Latest: k.Milestone.Event(), AtHome: atTasso.Status == tasso.AtPatient,
		Gone:           replaced || atTasso.Status.Dead() || atTasso.ReplacedBy != "" || atTasso.ID != k.TassoOrderID,
		TrackingNumber: atTasso.TrackingNumber, Carrier: atTasso.Carrier, TrackingURL: TrackingURL(atTasso.Carrier, atTasso.TrackingNumber),
	}, nil
}

// TrackingURL returns the carrier's page for a parcel, or "" if the carrier is not known.
func TrackingURL(carrier, number string) string {
	page := map[string]string{
		"usps":  "https://tools.usps.com/go/TrackConfirmAction?tLabels=",
		"ups":   "https://www.ups.com/track?tracknum=",
		"fedex": "https://www.fedex.com/fedextrack/?trknbr=",
	}[strings.ToLower(carrier)]
	if page == "" || number == "" {
		return ""
	}
	return page + url.QueryEscape(number)
}
