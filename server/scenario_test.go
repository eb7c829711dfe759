package server_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

const oneDay = 24 * time.Hour

// scenario is a rig whose first poll and sweep are behind it, so that a test sees only its own calls.
type scenario struct{ *rigtest.Rig }

func newScenario(t *testing.T, options ...func(*server.Config)) scenario {
	t.Helper()
	t.Parallel()
	s := scenario{rigtest.New(t, options...)}
	s.Run(server.Poll, server.Sweep)
	return s
}

func noRechargeAccount(c *server.Config) { c.Vendors.Recharge, c.RechargeSecrets = nil, nil }

func noShopifyAdmin(c *server.Config) { c.Vendors.Shopify = nil }

// checkout sells a new subscriber their first panel.
func (s scenario) checkout(options ...shopsim.Option) shopsim.Sale {
	s.T.Helper()
	return s.Sell(s.Checkout(s.NewSubscriber(), shopsim.Performance, options...))
}

// renew sells a subscription's next panel an hour later.
func (s scenario) renew(earlier shopsim.Sale, options ...shopsim.Option) shopsim.Sale {
	s.T.Helper()
	s.Clock.Advance(time.Hour)
	return s.Sell(s.Renew(earlier.SubscriptionID, options...))
}

// finishKits brings every order at Tasso to its end, and polls.
func (s scenario) finishKits() {
	s.T.Helper()
	for _, order := range s.Tasso.Orders() {
		if order.Status != "resultsReady" {
			s.Tasso.SetStatus(order.ID, "resultsReady")
		}
	}
	s.Run(server.Poll)
}

// loseReply lets Tasso take the next order, and breaks the connection before it answers.
func (s scenario) loseReply() {
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reset: true})
}

// loseRequest breaks the connection of the next order before Tasso has taken it.
func (s scenario) loseRequest() {
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Reset: true})
}

func (s scenario) update(customer shopsim.Customer, body string) {
	s.T.Helper()
	rigtest.API[admin.Subscriber](s.Rig, http.MethodPut, fmt.Sprint("/api/subscribers/", customer.ID), body)
}

// refuseWrites makes some writes fail, as a trigger's clause names them, until mend is called.
func (s scenario) refuseWrites(clause string) (mend func()) {
	s.T.Helper()
	run := func(statement string) {
		db, err := sql.Open("sqlite", "file:"+s.Config.DB+"?_pragma=busy_timeout(10000)")
		s.Must(err)
		defer db.Close()
		_, err = db.ExecContext(s.T.Context(), statement)
		s.Must(err)
	}
	run("CREATE TRIGGER refusal BEFORE " + clause + " BEGIN SELECT RAISE(ABORT, 'refused by the test'); END")
	return func() { run("DROP TRIGGER refusal") }
}

func (s scenario) wantKit(sale shopsim.Sale, state fulfillment.State, reason fulfillment.Reason) admin.KitDetail {
	s.T.Helper()
	kit := s.Kit(sale)
	if kit.State != state || kit.Reason != reason {
		s.T.Fatalf("the kit is %s (%s), want %s (%s); its history: %+v", kit.State, kit.Reason, state, reason, kit.History)
	}
	return kit
}

// wantShipped checks that the sale's kit is a Tasso order of what was paid for, for its buyer, and returns that.
func (s scenario) wantShipped(sale shopsim.Sale) tassosim.Order {
	s.T.Helper()
	order := s.Tasso.Order(s.wantKit(sale, fulfillment.Ordered, "").TassoOrderID)
	if order.Configuration != sale.Configuration || order.SubjectID != fmt.Sprint("shopify-", sale.Customer.ID) {
		s.T.Fatalf("order %d shipped %s to %s, want %s to %d", sale.OrderID, order.Configuration, order.SubjectID, sale.Configuration, sale.Customer.ID)
	}
	return order
}

// wantAllShippedOnce checks Tasso's ledger against the shop's.
func (s scenario) wantAllShippedOnce() {
	s.T.Helper()
	owed := slices.DeleteFunc(s.Sales(), func(sale shopsim.Sale) bool { return !sale.OwesKit() })
	for _, sale := range owed {
		s.wantShipped(sale)
	}
	s.WantOrders(len(owed))
	s.WantAudit()
}

// wantHolds checks the variant that Recharge will bill next.
func (s scenario) wantHolds(sale shopsim.Sale, panel string) {
	s.T.Helper()
	subscription, _ := s.Recharge.Subscription(sale.SubscriptionID)
	if want := shopsim.PanelProduct(panel, sale.Customer.Sex); subscription.Variant != want.Variant {
		s.T.Fatalf("subscription %d holds %s, want %s", sale.SubscriptionID, subscription.SKU, want.SKU)
	}
}

// wantNext checks that onekit and Recharge agree on the next panel.
func (s scenario) wantNext(sale shopsim.Sale, panel string, cycle int) {
	s.T.Helper()
	if got := s.Subscriber(sale.Customer); got.NextPanel != panel || got.Cycle != cycle {
		s.T.Fatalf("next is %s in cycle %d, want %s in cycle %d", got.NextPanel, got.Cycle, panel, cycle)
	}
	s.wantHolds(sale, panel)
}

func (s scenario) wantCount(what string, got, want int) {
	s.T.Helper()
	if got != want {
		s.T.Fatalf("%s: %d, want %d", what, got, want)
	}
}

// setField replaces the JSON value at a path of keys, or removes it if value is empty. An array stands for its first item.
func (s scenario) setField(body []byte, value string, path ...string) []byte {
	s.T.Helper()
	if len(path) == 0 {
		return []byte(value)
	}
	var items []json.RawMessage
	if json.Unmarshal(body, &items) == nil {
		items[0] = s.setField(items[0], value, path...)
		edited, err := json.Marshal(items)
		s.Must(err)
		return edited
	}
	var fields map[string]json.RawMessage
	s.Must(json.Unmarshal(body, &fields))
	if _, exists := fields[path[0]]; !exists {
		s.T.Fatalf("the body has no %s", path[0])
	}
	if fields[path[0]] = s.setField(fields[path[0]], value, path[1:]...); len(fields[path[0]]) == 0 {
		delete(fields, path[0])
	}
	edited, err := json.Marshal(fields)
	s.Must(err)
	return edited
}

// everyOrderOf returns each permutation of the items.
func everyOrderOf[T any](items ...T) [][]T {
	if len(items) <= 1 {
		return [][]T{items}
	}
	var all [][]T
	for i, first := range items {
		for _, rest := range everyOrderOf(slices.Delete(slices.Clone(items), i, i+1)...) {
			all = append(all, append([]T{first}, rest...))
		}
	}
	return all
}
