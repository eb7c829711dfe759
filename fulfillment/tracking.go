package fulfillment

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"onekit/internal/catalog"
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
	atTasso, tassoErr := GetTassoOrder(r, n.Notice.TassoOrderID)
	order, orderErr := inbox.GetOrder(r, ref.OrderID)
	replaced, err := hasReplacementKit(r, n.Notice.TassoOrderID)
	if err := cmp.Or(kitErr, tassoErr, orderErr, err); err != nil {
		return s, err
	}
	if k == nil || atTasso == nil {
		return s, fmt.Errorf("kit %s or its Tasso order is not in the file", ref)
	}
	return notify.Shipment{
		OrderName: cmp.Or(order, &inbox.Order{}).Name, Latest: k.Milestone.Event(), AtHome: atTasso.Status == tasso.AtPatient,
		Gone:           replaced || dead(atTasso.Status) || atTasso.ReplacedBy != "" || atTasso.ID != k.TassoOrderID,
		TrackingNumber: atTasso.TrackingNumber, Carrier: atTasso.Carrier, TrackingURL: TrackingURL(atTasso.Carrier, atTasso.TrackingNumber),
	}, nil
}

// LineOf returns the line of the order that a sent kit is for, or nil if that is
// not known or was refunded. It also returns the kit and those that it replaces.
func (s *Service) LineOf(r schema.Reader, ref Ref) (*inbox.Line, []journal.Subject, error) {
	f, err := loadFacts(r, ref.OrderID)
	if err != nil {
		return nil, nil, err
	}
	k := &f.kits[ref.Number-1]
	line, known := f.lineOf(s.Catalog, k)
	if !known {
		return nil, nil, nil
	}
	var chain []journal.Subject
	replaces := k.TassoOrderID
	for _, k := range slices.Backward(f.kits) {
		if k.TassoOrderID == replaces && replaces != "" {
			chain, replaces = append(chain, k.Subject()), k.Replaces
		}
	}
	line.SKU = cmp.Or(line.SKU, line.item.SKU)
	return &line.Line, chain, nil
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
