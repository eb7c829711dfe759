package shopsim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"onekit/internal/sim/shopsim"
	"onekit/recharge"
	"onekit/recharge/rechargesim"
	"onekit/shopify"
)

func open(tb testing.TB) *shopsim.Shop {
	shop := shopsim.Start(func() time.Time { return time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC) })
	tb.Cleanup(shop.Close)
	return shop
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func topics(sale shopsim.Sale) string {
	var topics []string
	for _, webhook := range sale.Webhooks {
		topics = append(topics, webhook.Topic())
	}
	return strings.Join(topics, " ")
}

func chargeIn(t *testing.T, webhook shopsim.Webhook) *recharge.Charge {
	t.Helper()
	event, err := recharge.ParseEvent(webhook.Body)
	same(t, err, nil)
	return event.Charge
}

func TestARenewalBillsWhatTheSubscriptionHolds(t *testing.T) {
	t.Parallel()
	shop := open(t)
	customer := shop.NewCustomer()
	checkout := shop.Checkout(customer, shopsim.Performance)
	same(t, topics(checkout), "orders/paid charge/created charge/created")
	paid, queued := chargeIn(t, checkout.Webhooks[1]), chargeIn(t, checkout.Webhooks[2])
	same(t, paid.Paid() && paid.Checkout && paid.OrderID == checkout.OrderID && !queued.Paid() && queued.OrderID == 0, true)
	same(t, paid.Address.Province, "Oregon")

	config := recharge.Config{Token: shop.Env()["RECHARGE_API_TOKEN"]}
	config.URL = shop.Env()["RECHARGE_API_URL"]
	client := recharge.New(config)
	defer client.Close()
	next := shopsim.PanelProduct(shopsim.Longevity, customer.Sex)
	_, err := client.Swap(t.Context(), checkout.SubscriptionID, next.Variant)
	same(t, err, nil)

	renewal := shop.Renew(checkout.SubscriptionID)
	same(t, topics(renewal), "orders/paid charge/paid charge/created")
	same(t, renewal.Product, next)
	same(t, renewal.ChargeID, queued.ID)
	order, _ := shopify.ParseOrder(renewal.Webhooks[0].Body)
	same(t, order.Lines[0].SKU, next.SKU)

	prepaid := shop.Subscribe(customer, shopsim.Energy, shopsim.EditSubscription(func(s *rechargesim.Subscription) { s.Prepaid = true }))
	same(t, topics(shop.Renew(prepaid)), "orders/paid")
}

func TestTheLedgerKnowsWhichKitsAreOwed(t *testing.T) {
	t.Parallel()
	shop := open(t)
	sell := func() shopsim.Sale {
		return shop.Checkout(shop.NewCustomer(), shopsim.Energy, shopsim.WithItem(shopsim.NonKit()))
	}
	bottle, kit, whole := sell(), sell(), sell()
	same(t, chargeIn(t, shop.Refund(bottle.OrderID, bottle.Lines[1].ID).Webhooks[1]).Status, "partially_refunded")
	same(t, topics(shop.Refund(kit.OrderID, kit.KitLineID)), "refunds/create charge/refunded")
	same(t, chargeIn(t, shop.Refund(whole.OrderID).Webhooks[1]).Refunded(), true)
	same(t, topics(shop.CancelOrder(sell().OrderID)), "orders/cancelled")
	shop.Buy(shop.NewCustomer(), shopsim.NonKit())
	shop.Buy(shop.NewCustomer(), shopsim.NonKit(), shopsim.OneOffKit())
	var owed []bool
	for _, sale := range shop.Sales() {
		owed = append(owed, sale.OwesKit())
	}
	same(t, owed, []bool{true, false, false, false, false, true})
}

func TestTheSameActionsGiveTheSameWebhooks(t *testing.T) {
	t.Parallel()
	run := func() (all []shopsim.Webhook) {
		shop := open(t)
		for range 20 {
			all = append(all, shop.Checkout(shop.NewCustomer(), shopsim.Energy).Webhooks...)
		}
		return all
	}
	same(t, run(), run())
}

func BenchmarkCheckout(b *testing.B) {
	shop := open(b)
	for b.Loop() {
		shop.Checkout(shop.NewCustomer(), shopsim.Energy)
	}
}
