package server_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
)

func TestJoyAndShopifyShipOneKit(t *testing.T) {
	t.Parallel()
	for name, deliver := range map[string]func(s scenario, joy, shopify shopsim.Webhook){
		"Joy alone":     func(s scenario, joy, _ shopsim.Webhook) { s.Deliver(joy) },
		"Joy first":     func(s scenario, joy, shopify shopsim.Webhook) { s.Deliver(joy); s.Deliver(shopify) },
		"Shopify first": func(s scenario, joy, shopify shopsim.Webhook) { s.Deliver(shopify); s.Deliver(joy) },
		"at once": func(s scenario, joy, shopify shopsim.Webhook) {
			postAtOnce(s.Rig, slices.Repeat([]shopsim.Webhook{joy, shopify}, 10))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			for range 2 { // with a Recharge account, and then without
				sale := s.Buy(s.NewSubscriber(), shopsim.OneOffKit())
				deliver(s, s.JoyPaid(sale.OrderID, "contract-77", 4), sale.Webhooks[0])
				s.wantAllShippedOnce()
				if got := s.wantShipped(sale).OrderedTo.Line1; got != sale.Customer.Address.Line1 {
					t.Errorf("shipped to %s", got)
				}
				if _, kit := s.Request(http.MethodGet, "/api/orders/"+rigtest.Ref(sale), ""); strings.Count(string(kit), "contract-77, cycle 4") != 1 {
					t.Errorf("the kit's history should name the contract once: %s", kit)
				}
				noRechargeAccount(&s.Config)
				s.Restart()
			}
			s.WantProblems()
		})
	}
}

func TestJoyRepeatIsToldByItsKey(t *testing.T) {
	s := newScenario(t, noRechargeAccount)
	sale := s.Buy(s.NewSubscriber(), shopsim.OneOffKit())
	joy := s.JoyPaid(sale.OrderID, "", 0)
	s.Deliver(joy, s.SignJoy("orders/paid", append(bytes.Clone(joy.Body), ' ')))
	s.wantCount("deliveries", len(s.deliveries()), 1)
	s.wantAllShippedOnce()
}

func TestJoysOtherEventsOnlyGoIntoTheHistory(t *testing.T) {
	s := newScenario(t, noRechargeAccount)
	sale := s.Buy(s.NewSubscriber(), shopsim.OneOffKit())
	order, _ := s.Shopify.Order(sale.OrderID)
	created := order.JoyBody("orders/create", "contract-77", 1)
	s.Deliver(s.SignJoy("orders/create", created), s.SignJoy("orders/paid", created), s.SignJoy("orders/paid", []byte(`{"cycleIndex":null}`)))
	s.WantOrders(0)
	s.WantProblems()
	s.Sell(sale)
	if history := s.Kit(sale).History; !slices.ContainsFunc(history, func(m admin.Moment) bool { return m.Event == "joy.event" }) {
		t.Errorf("the history lacks Joy's event: %+v", history)
	}
}
