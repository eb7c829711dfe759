package rigtest

import (
	"slices"
	"strings"
	"testing"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// WantProblems ends the test unless the open problems are of exactly these kinds, in any order.
func (r *Rig) WantProblems(want ...journal.Kind) {
	r.T.Helper()
	var got []journal.Kind
	problems := r.Problems()
	for _, problem := range problems {
		got = append(got, problem.Kind)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		r.T.Fatalf("open problems are %+v, want %v", problems, want)
	}
}

// WantOrders ends the test unless Tasso's ledger has so many orders, and returns them.
func (r *Rig) WantOrders(n int) []tassosim.Order {
	r.T.Helper()
	orders := r.Tasso.Orders()
	if len(orders) != n {
		r.T.Fatalf("Tasso has %d orders, want %d: %+v", len(orders), n, orders)
	}
	return orders
}

// WantKit ends the test unless a sale's kit has this state and reason, and returns the kit.
func (r *Rig) WantKit(sale shopsim.Sale, state fulfillment.State, reason fulfillment.Reason) admin.KitDetail {
	r.T.Helper()
	kit := r.Kit(sale)
	if kit.State != state || kit.Reason != reason {
		r.T.Fatalf("the kit is %s (%s), want %s (%s); its history: %+v", kit.State, kit.Reason, state, reason, kit.History)
	}
	return kit
}

// WantShipped ends the test unless a sale's kit is a Tasso order of what was paid for, for its buyer, and returns that.
func (r *Rig) WantShipped(sale shopsim.Sale) tassosim.Order {
	r.T.Helper()
	order := r.Tasso.Order(r.WantKit(sale, fulfillment.Ordered, "").TassoOrderID)
	if order.Configuration != sale.Configuration || order.SubjectID != SubjectID(sale.Customer) {
		r.T.Fatalf("order %d shipped %s to %s, want %s to %d", sale.OrderID, order.Configuration, order.SubjectID, sale.Configuration, sale.Customer.ID)
	}
	return order
}

// WantAllShippedOnce ends the test unless Tasso's ledger matches the shop's, and the file passes its audit.
func (r *Rig) WantAllShippedOnce() {
	r.T.Helper()
	owed := slices.DeleteFunc(r.Sales(), func(sale shopsim.Sale) bool { return !sale.OwesKit() })
	for _, sale := range owed {
		r.WantShipped(sale)
	}
	r.WantOrders(len(owed))
	r.WantAudit()
}

// WantSubscribedTo ends the test unless Recharge will next bill a sale's subscription for this panel.
func (r *Rig) WantSubscribedTo(sale shopsim.Sale, panel string) {
	r.T.Helper()
	subscription, _ := r.Recharge.Subscription(sale.SubscriptionID)
	if want := shopsim.PanelProduct(panel, sale.Customer.Sex); subscription.Variant != want.Variant {
		r.T.Fatalf("subscription %d holds %s, want %s", sale.SubscriptionID, subscription.SKU, want.SKU)
	}
}

// WantNextPanel ends the test unless both onekit and Recharge have this panel next.
func (r *Rig) WantNextPanel(sale shopsim.Sale, panel string, cycle int) {
	r.T.Helper()
	if got := r.Subscriber(sale.Customer); got.NextPanel != panel || got.Cycle != cycle {
		r.T.Fatalf("next is %s in cycle %d, want %s in cycle %d", got.NextPanel, got.Cycle, panel, cycle)
	}
	r.WantSubscribedTo(sale, panel)
}

// WantCount ends the test unless a count is as wanted.
func (r *Rig) WantCount(what string, got, want int) {
	r.T.Helper()
	if got != want {
		r.T.Fatalf("%s: %d, want %d", what, got, want)
	}
}

// WantAudit ends the test unless the file passes its audit.
func (r *Rig) WantAudit() {
	r.T.Helper()
	r.wantAudit(r.Admin)
}

// OpenAuditedCopy opens a copy of the file, which must pass its audit.
func (r *Rig) OpenAuditedCopy(path string) *admin.Admin {
	r.T.Helper()
	db, err := schema.Open(r.T.Context(), path, schema.Options{Now: r.Clock.Now})
	r.Must(err)
	r.T.Cleanup(func() { r.Must(db.Close()) })
	copied := admin.New(db)
	r.wantAudit(copied)
	return copied
}

func (r *Rig) wantAudit(file *admin.Admin) {
	r.T.Helper()
	if audit, err := file.Audit(r.T.Context()); err != nil || !audit.Passed {
		r.T.Fatalf("the audit failed: %+v, %v", audit.Findings, err)
	}
}

// WantContains fails the test unless the text has every part.
func WantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// WantOmits fails the test if the text has any of the parts, in any letter case.
func WantOmits(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(strings.ToLower(text), strings.ToLower(part)) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
