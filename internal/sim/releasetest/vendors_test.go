package releasetest

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

// ledgers is what the simulators held when the release's file was saved.
type ledgers struct {
	Patients      []tassosim.Patient         `json:"tasso_patients"`
	TassoOrders   []tassosim.Order           `json:"tasso_orders"`
	ShopifyOrders []shopifysim.Order         `json:"shopify_orders"`
	Subscriptions []rechargesim.Subscription `json:"recharge_subscriptions"`
	Charges       []rechargesim.Charge       `json:"recharge_charges"`
}

// restoreVendors fills the simulators. Their ids count up, so adding in the same order gives the same ids.
func (s *shop) restoreVendors() {
	s.T.Helper()
	var saved ledgers
	decoder := json.NewDecoder(bytes.NewReader(pinned(s.T, "vendors.json.gz")))
	decoder.DisallowUnknownFields() // a renamed field must not be dropped unnoticed
	s.Must(decoder.Decode(&saved))

	s.restoreTasso(saved)
	for _, order := range saved.ShopifyOrders {
		s.Shopify.Place(order)
	}
	for _, subscription := range saved.Subscriptions {
		s.Recharge.Subscribe(subscription)
	}
	// Billing a subscription is the only way to add its charges. Their values are then overwritten.
	for n, charge := range saved.Charges {
		if len(s.Recharge.Charges()) <= n {
			i := slices.IndexFunc(charge.Lines, func(line rechargesim.Line) bool { return line.SubscriptionID != 0 })
			s.Recharge.Pay(charge.Lines[i].SubscriptionID, s.Recharge.Draft(charge.Lines[i].SubscriptionID))
		}
	}
	for _, charge := range saved.Charges {
		s.Recharge.UpdateCharge(charge.ID, func(c *rechargesim.Charge) { *c = charge })
	}
	for _, subscription := range saved.Subscriptions {
		s.Recharge.UpdateSubscription(subscription.ID, func(sub *rechargesim.Subscription) {
			sub.NextChargeAt, sub.UpdatedAt = subscription.NextChargeAt, subscription.UpdatedAt
		})
	}
}

// restoreTasso replays each order's creation and last change in time order, because Tasso lists by time.
func (s *shop) restoreTasso(saved ledgers) {
	s.T.Helper()
	s.Tasso.SetUnverifiable(s.Unverifiable)
	for _, patient := range saved.Patients {
		s.Tasso.AddPatient(patient)
	}
	type step struct {
		at   time.Time
		play func()
	}
	var steps []step
	for _, order := range saved.TassoOrders {
		steps = append(steps, step{order.CreatedAt, func() {
			if order.Replaces != "" {
				s.Tasso.Replace(order.Replaces)
			} else {
				s.Tasso.AddOrder(order.PatientID, order.Configuration, order.Attributes...)
			}
		}}, step{order.ChangedAt, func() {
			s.Tasso.SetStatus(order.ID, order.Status)
			s.Tasso.SetTrackingNumber(order.ID, order.TrackingNumber)
			s.Tasso.SetListedAt(order.ID, order.ListedAt)
		}})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.at.Compare(b.at) })
	for _, step := range steps {
		s.setClock(step.at)
		step.play()
	}
	if !slices.EqualFunc(s.Tasso.Orders(), saved.TassoOrders, func(a, b tassosim.Order) bool {
		return a.ID == b.ID && a.SubjectID == b.SubjectID && a.Configuration == b.Configuration && a.Status == b.Status && a.ReplacedBy == b.ReplacedBy
	}) {
		s.T.Fatal("the replay did not rebuild Tasso's ledger")
	}
}
