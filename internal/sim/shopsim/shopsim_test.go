package shopsim_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"onekit/internal/sim/shopsim"
	"onekit/recharge"
	"onekit/recharge/rechargesim"
	"onekit/shopify"
)

type world struct {
	*shopsim.Shop
	elapsed atomic.Int64
}

func (w *world) now() time.Time {
	return time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(w.elapsed.Load()))
}

func open(tb testing.TB) *world {
	w := new(world)
	w.Shop = shopsim.Start(w.now)
	tb.Cleanup(w.Close)
	return w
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
	w := open(t)
	customer := w.NewCustomer()
	checkout := w.Checkout(customer, shopsim.Performance)
	same(t, topics(checkout), "orders/paid charge/created charge/created")
	paid, queued := chargeIn(t, checkout.Webhooks[1]), chargeIn(t, checkout.Webhooks[2])
	same(t, paid.Paid() && paid.Checkout && paid.OrderID == checkout.OrderID && !queued.Paid() && queued.OrderID == 0, true)
	same(t, paid.Address.Province, "Oregon")

	config := recharge.Config{Token: w.Env()["RECHARGE_API_TOKEN"]}
	config.URL = w.Env()["RECHARGE_API_URL"]
	client := recharge.New(config)
	defer client.Close()
	next := shopsim.PanelProduct(shopsim.Longevity, customer.Sex)
	_, err := client.Swap(t.Context(), checkout.SubscriptionID, next.Variant)
	same(t, err, nil)

	renewal := w.Renew(checkout.SubscriptionID)
	same(t, topics(renewal), "orders/paid charge/paid charge/created")
	same(t, renewal.Product, next)
	same(t, renewal.ChargeID, queued.ID)
	order, _ := shopify.ParseOrder(renewal.Webhooks[0].Body)
	same(t, order.Lines[0].SKU, next.SKU)

	prepaid := w.Subscribe(customer, shopsim.Energy, shopsim.EditSubscription(func(s *rechargesim.Subscription) { s.Prepaid = true }))
	same(t, topics(w.Renew(prepaid)), "orders/paid")
}

func TestTheLedgerKnowsWhichKitsAreOwed(t *testing.T) {
	t.Parallel()
	w := open(t)
	sell := func() shopsim.Sale {
		return w.Checkout(w.NewCustomer(), shopsim.Energy, shopsim.WithItem(shopsim.NonKit()))
	}
	bottle, kit, whole := sell(), sell(), sell()
	same(t, chargeIn(t, w.Refund(bottle.OrderID, bottle.Lines[1].ID).Webhooks[1]).Status, "partially_refunded")
	same(t, topics(w.Refund(kit.OrderID, kit.KitLineID)), "refunds/create charge/refunded")
	same(t, chargeIn(t, w.Refund(whole.OrderID).Webhooks[1]).Refunded(), true)
	same(t, topics(w.CancelOrder(sell().OrderID)), "orders/cancelled")
	w.Buy(w.NewCustomer(), shopsim.NonKit())
	w.Buy(w.NewCustomer(), shopsim.NonKit(), shopsim.OneOffKit())
	var owed []bool
	for _, sale := range w.Sales() {
		owed = append(owed, sale.OwesKit())
	}
	same(t, owed, []bool{true, false, false, false, false, true})
}

func answering(t *testing.T, status int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSenderRetriesAsEachVendorDoes(t *testing.T) {
	t.Parallel()
	w := open(t)
	sale := w.Checkout(w.NewCustomer(), shopsim.Energy)
	joy := w.JoyPaid(sale.OrderID, "", 0)
	for _, c := range []struct {
		webhook       shopsim.Webhook
		status, tries int
		within        time.Duration
	}{
		{sale.Webhooks[0], http.StatusOK, 1, 0},
		{sale.Webhooks[0], http.StatusUnauthorized, 9, 4 * time.Hour},
		{sale.Webhooks[1], http.StatusServiceUnavailable, 20, 48 * time.Hour},
		{joy, http.StatusTooManyRequests, 3, 9 * time.Second},
		{joy, http.StatusUnauthorized, 1, 0},
	} {
		sender, url, began := w.NewSender(1, shopsim.Chaos{}), answering(t, c.status), w.now()
		sender.Send(c.webhook)
		for n, next := sender.Pending(); n > 0; n, next = sender.Pending() {
			w.elapsed.Add(int64(next.Sub(w.now())))
			sender.Flush(t.Context(), url)
		}
		same(t, sender.Stats().Tries, c.tries)
		if took := w.now().Sub(began); took > c.within || took < c.within*9/10 {
			t.Errorf("%s tried for %s", c.webhook.Path, took)
		}
	}
}

func TestTheSameSeedGivesTheSameRun(t *testing.T) {
	t.Parallel()
	run := func() ([]shopsim.Webhook, shopsim.SenderStats) {
		w := open(t)
		sender := w.NewSender(7, shopsim.Chaos{Drop: 0.3, Repeat: 0.3, Reorder: 0.5})
		var all []shopsim.Webhook
		for range 20 {
			all = append(all, w.Checkout(w.NewCustomer(), shopsim.Energy).Webhooks...)
		}
		sender.Send(all...)
		sender.Flush(t.Context(), answering(t, http.StatusOK))
		return all, sender.Stats()
	}
	webhooks, stats := run()
	again, statsAgain := run()
	same(t, cmp.Equal(webhooks, again) && stats == statsAgain, true)
	same(t, stats.Dropped > 0 && stats.Repeated > 0, true)
	same(t, stats.Delivered, len(webhooks)-stats.Dropped+stats.Repeated)
}

func BenchmarkCheckout(b *testing.B) {
	w := open(b)
	for b.Loop() {
		w.Checkout(w.NewCustomer(), shopsim.Energy)
	}
}
