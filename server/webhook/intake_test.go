package webhook_test

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
)

func wantAnswer(r *rigtest.Rig, webhook shopsim.Webhook, want int) {
	r.T.Helper()
	status, err := webhook.Post(r.T.Context(), r.URL)
	r.Must(err)
	r.WantCount("the answer to "+webhook.Path, status, want)
}

func TestIntakeStoresOnceAndCallsNoVendor(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	calls := func() int { return r.Tasso.Calls("") + r.Recharge.Calls("") + r.Shopify.Calls("") }
	before := calls()
	r.Post(sale.Webhooks[0], r.Repeat(sale.Webhooks[0]), r.SignShopify("products/update", []byte(`{"id":1}`)))
	r.WantCount("vendor calls before the answer", calls()-before, 0)

	r.Restart()
	if stored := r.Deliveries(); len(stored) != 1 || stored[0].Repeats != 1 {
		t.Fatalf("stored %+v, want one delivery with one repeat", stored)
	}
	r.Drain()
	r.Wait(time.Minute)
	r.WantAllShippedOnce()
}

func TestJoyRepeatIsRecognisedByItsKey(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
	joy := r.JoyPaid(sale.OrderID, "", 0)
	r.Deliver(joy, r.SignJoy("orders/paid", append(bytes.Clone(joy.Body), ' ')))
	r.WantCount("deliveries", len(r.Deliveries()), 1)
	r.WantAllShippedOnce()
}

func TestIntakeRefusesWhatIsNotSigned(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.JoySecrets = nil })
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	for _, good := range sale.Webhooks[:2] {
		wantAnswer(r, shopsim.Webhook{Path: good.Path, Header: good.Header, Body: append(bytes.Clone(good.Body), ' ')}, http.StatusUnauthorized)
		wantAnswer(r, shopsim.Webhook{Path: good.Path, Header: http.Header{}, Body: good.Body}, http.StatusUnauthorized)
	}
	wantAnswer(r, r.JoyPaid(sale.OrderID, "1", 1), http.StatusUnauthorized)
	r.WantProblems()

	for range 10 {
		wantAnswer(r, shopsim.Webhook{Path: shopsim.ShopifyPath, Header: http.Header{}}, http.StatusUnauthorized)
	}
	r.WantCount("deliveries stored", len(r.Deliveries()), 0)
	r.WantProblems(journal.BadSignatures)
	r.Sell(sale)
	r.WantProblems()
}

func TestIntakeRefusesABodyOverTheLimit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	wantAnswer(r, r.SignShopify("orders/paid", make([]byte, inbox.MaxBody+1)), http.StatusRequestEntityTooLarge)
	r.WantCount("deliveries stored", len(r.Deliveries()), 0)
}

func TestIntakeAsksForARetryWhenItCannotStore(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	allowWrites := r.RefuseWrites("INSERT ON delivery_bodies")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL+shopsim.ShopifyPath, bytes.NewReader(sale.Webhooks[0].Body))
	r.Must(err)
	request.Header = sale.Webhooks[0].Header
	response, err := http.DefaultClient.Do(request)
	r.Must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "" {
		t.Fatalf("answered %d with %v, want 503 with Retry-After", response.StatusCode, response.Header)
	}
	allowWrites()
	r.Sell(sale) // the retry must not count as a repeat
	r.WantAllShippedOnce()
}
