package fulfillment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/notify"
	"onekit/internal/remote"
	"onekit/schema"
	"onekit/shopify"
	"onekit/tasso"
)

const (
	// routeWithin is how long Shopify may lack an open fulfilment order before that counts as a failure.
	routeWithin = 24 * time.Hour

	alreadyFulfilled = notify.NotNeeded("Shopify has the number already, or the line is fulfilled")
)

// shipment is a kit, and the one of its Tasso orders that a notification is about.
type shipment struct {
	notify.Parcel
	kit   *Kit
	order *TassoOrder
}

func shipmentOf(r schema.Reader, n journal.Notification) (s shipment, err error) {
	ref, _ := ParseRef(n.Subject.Name())
	if s.kit, err = GetKit(r, ref); err != nil {
		return s, err
	}
	if s.order, err = GetTassoOrder(r, n.Notice.TassoOrderID); err != nil {
		return s, err
	}
	if s.kit == nil || s.order == nil {
		return s, fmt.Errorf("kit %s or its Tasso order is not in the file", n.Subject.Name())
	}
	replaced, err := hasReplacementKit(r, s.order.ID)
	if err != nil {
		return s, err
	}
	s.Parcel = notify.Parcel{
		Latest: s.kit.Milestone.Event(), AtHome: s.order.Status == tasso.AtPatient,
		Gone:           replaced || dead(s.order.Status) || s.order.ReplacedBy != "" || s.order.ID != s.kit.TassoOrderID,
		TrackingNumber: s.order.TrackingNumber, Carrier: s.order.Carrier,
	}
	order, err := inbox.GetOrder(r, ref.OrderID)
	if order != nil {
		s.OrderName = order.Name
	}
	return s, err
}

// ParcelOf returns how things stand with the Tasso order that a notification is about.
func ParcelOf(r schema.Reader, n journal.Notification) (notify.Parcel, error) {
	s, err := shipmentOf(r, n)
	return s.Parcel, err
}

// Track fulfils a shipped kit's line in Shopify, with its tracking number. It
// is safe to repeat, because Fulfil first looks for that number on the order.
func (s *Service) Track(ctx context.Context, shop *shopify.Client, n journal.Notification) error {
	tracking, err := s.tracking(s.DB.Read(ctx), n)
	if err != nil {
		return err
	}
	done, err := shop.Fulfil(ctx, tracking)
	switch {
	case errors.Is(err, shopify.ErrNoFulfilmentOrder) && s.DB.Now() < n.At.Add(routeWithin):
		return notify.NotYet("an open fulfilment order in Shopify")
	case errors.Is(err, shopify.ErrNoFulfilmentOrder):
		return &remote.Error{Vendor: "shopify", Op: "fulfil a line", Outcome: remote.Refused, Err: errors.New("after a day, no open fulfilment order has it")}
	case errors.Is(err, shopify.ErrNoOrder) && s.DB.Now() >= n.At.Add(routeWithin):
		return notify.NotNeeded("Shopify shows orders to apps for only 60 days")
	case err == nil && !done:
		return alreadyFulfilled
	default:
		return err
	}
}

// tracking returns what to tell Shopify, or the verdict that nothing should be told now.
func (s *Service) tracking(r schema.Reader, n journal.Notification) (none shopify.Tracking, err error) {
	shipped, err := shipmentOf(r, n)
	switch {
	case err != nil:
		return none, err
	case shipped.Gone:
		return none, notify.NotNeeded("the kit was cancelled, lost or replaced")
	case shipped.AwaitsNumber():
		return none, notify.NoTrackingNumber
	case shipped.TrackingNumber == "":
		return none, notify.NotNeeded("the kit arrived with no tracking number")
	}
	f, err := loadFacts(r, shipped.kit.OrderID)
	if err != nil {
		return none, err
	}
	line, known := f.lineOf(s.Catalog, shipped.kit)
	if !known {
		return none, notify.NotNeeded("the kit's line on the order is not known, or was refunded")
	}
	var subjects []journal.Subject
	for _, k := range f.kits {
		subjects = append(subjects, k.Subject())
	}
	told, err := journal.NotificationsOf(r, subjects...)
	if err != nil {
		return none, err
	}
	// A replacement must not use up a unit of the line that another kit is to fulfil.
	for _, id := range f.replacedOrders(shipped, told) {
		if slices.ContainsFunc(told, func(t journal.Notification) bool {
			return t.Channel == journal.Tracking && t.Notice.TassoOrderID == id && (t.Outcome == journal.Sent || t.Outcome == alreadyFulfilled.Error())
		}) {
			return none, notify.NotNeeded("the kit that it replaces has fulfilled the line")
		}
	}
	// Our email's own row decides who writes, so a change of settings in between can't make it both of us.
	ours := slices.ContainsFunc(told, func(t journal.Notification) bool {
		return t.Channel == journal.CustomerEmail && t.Event == n.Event && t.Notice.TassoOrderID == n.Notice.TassoOrderID && t.Outcome != journal.TurnedOff
	})
	return shopify.Tracking{
		OrderID: shipped.kit.OrderID, LineID: line.ID, Variant: line.Variant, SKU: cmp.Or(line.SKU, line.item.SKU),
		Carrier: shipped.Carrier, Number: shipped.TrackingNumber, NotifyCustomer: !ours && shipped.Latest == journal.KitShipped,
	}, nil
}

// replacedOrders returns the Tasso orders that came before the shipment for
// the same unit: its kit's earlier ones, and those of the kits that it replaces.
func (f *facts) replacedOrders(shipped shipment, told []journal.Notification) (ids []string) {
	replaces := shipped.kit.TassoOrderID
	for _, k := range slices.Backward(f.kits) {
		if k.TassoOrderID != replaces || replaces == "" {
			continue
		}
		replaces = k.Replaces
		for _, t := range told {
			if t.Subject == k.Subject() && t.Notice.TassoOrderID != shipped.order.ID {
				ids = append(ids, t.Notice.TassoOrderID)
			}
		}
	}
	return ids
}

// lineOf returns the line that a sent kit is for. An imported or linked kit
// may have no SKU, and then its line is known only if there is no other.
func (f *facts) lineOf(products *catalog.Catalog, k *Kit) (line kitLine, known bool) {
	lines := f.linesFor(products, k)
	at := slices.IndexFunc(lines, func(l kitLine) bool { return l.units() > 0 })
	if at < 0 || k.SKU == "" && len(lines) > 1 {
		return line, false
	}
	return lines[at], true
}
