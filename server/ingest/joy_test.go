package ingest_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

func TestJoyAndShopifyShipOneKit(t *testing.T) {
	t.Parallel()
	for name, deliver := range map[string]func(r *rigtest.Rig, joy, shopify shopsim.Webhook){
		"Joy alone":     func(r *rigtest.Rig, joy, _ shopsim.Webhook) { r.Deliver(joy) },
		"Joy first":     func(r *rigtest.Rig, joy, shopify shopsim.Webhook) { r.Deliver(joy); r.Deliver(shopify) },
		"Shopify first": func(r *rigtest.Rig, joy, shopify shopsim.Webhook) { r.Deliver(shopify); r.Deliver(joy) },
		"at once": func(r *rigtest.Rig, joy, shopify shopsim.Webhook) {
			r.DeliverAtOnce(slices.Repeat([]shopsim.Webhook{joy, shopify}, 10))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			for range 2 { // with a Recharge account, and then without
				sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
				deliver(r, r.JoyPaid(sale.OrderID, "contract-77", 4), sale.Webhooks[0])
				r.WantAllShippedOnce()
				if got := r.WantShipped(sale).OrderedTo.Line1; got != sale.Customer.Address.Line1 {
					t.Errorf("shipped to %s", got)
				}
				if _, kit := r.Request(http.MethodGet, "/api/orders/"+rigtest.Ref(sale), ""); strings.Count(string(kit), "contract-77, cycle 4") != 1 {
					t.Errorf("the kit's history should name the contract once: %s", kit)
				}
				rigtest.NoRecharge(&r.Config)
				r.Restart()
			}
			r.WantProblems()
		})
	}
}

func TestJoysOtherEventsOnlyGoIntoTheHistory(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
	order, _ := r.Shopify.Order(sale.OrderID)
	created := order.JoyBody("orders/create", "contract-77", 1)
	r.Deliver(r.SignJoy("orders/create", created), r.SignJoy("orders/paid", created), r.SignJoy("orders/paid", []byte(`{"cycleIndex":null}`)))
	r.WantOrders(0)
	r.WantProblems()
	r.Sell(sale)
	if history := r.Kit(sale).History; !slices.ContainsFunc(history, func(m journal.Entry) bool { return m.Event == "joy.event" }) {
		t.Errorf("the history lacks Joy's event: %+v", history)
	}
}

func TestJoysCopyOfAnOrderKeepsItsTags(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, rigtest.NoShopifyAdmin)
	sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
	untagged := r.JoyPaid(sale.OrderID, "55", 1)
	r.Deliver(r.SetTags(sale.OrderID, "hold").Webhooks...)
	r.Deliver(untagged)
	r.WantKit(sale, fulfillment.Held, fulfillment.OnHold)
	r.WantOrders(0)
}
