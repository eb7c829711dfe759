package shopify_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/remote"
	"onekit/internal/remote/remotesim"
	"onekit/shopify"
	"onekit/shopify/shopifysim"
)

type store struct {
	*shopifysim.Sim
	client  *shopify.Client
	url     string
	elapsed atomic.Int64
}

func (s *store) now() time.Time          { return start.Add(time.Duration(s.elapsed.Load())) }
func (s *store) advance(d time.Duration) { s.elapsed.Add(int64(d)) }

func openStore(t *testing.T, secret string) *store {
	t.Parallel()
	s := new(store)
	s.Sim = shopifysim.New(s.now)
	server := httptest.NewServer(s.Sim)
	t.Cleanup(server.Close)
	s.url = server.URL
	config := shopify.Config{Options: remote.Options{URL: s.url, Now: s.now}, ClientID: shopifysim.ClientID, ClientSecret: secret}
	if secret == "" {
		config.AccessToken = shopifysim.AccessToken
	}
	s.client = shopify.New(config)
	t.Cleanup(s.client.Close)
	return s
}

func (s *store) list(t *testing.T, since time.Time) (orders []shopify.Order, err error) {
	for page, err := range s.client.Orders(t.Context(), since) {
		if err != nil {
			return nil, err
		}
		for _, body := range page {
			order, err := shopify.ParseOrder(body)
			same(t, err, nil)
			orders = append(orders, order)
		}
	}
	return orders, nil
}

func TestOrdersArePagedInOrderOfUpdate(t *testing.T) {
	s := openStore(t, "")
	first := s.Place(kitOrder())
	s.Place(kitOrder()) // too old to be listed
	s.advance(time.Hour)
	for range 120 {
		s.Place(kitOrder())
	}
	s.Place(shopifysim.Order{Lines: make([]shopifysim.Line, 130)})
	s.advance(time.Hour)
	s.Cancel(first.ID)

	orders, err := s.list(t, start.Add(time.Hour))
	same(t, err, nil)
	same(t, len(orders), 122)
	same(t, s.Calls(shopifysim.OpOrders), 4)
	same(t, len(orders[120].Lines), 130)
	same(t, orders[121], shopify.Order{
		ID: first.ID, Name: "#1001", FinancialStatus: "paid", CustomerID: 7,
		CreatedAt: start, ProcessedAt: start, UpdatedAt: s.now(), CancelledAt: s.now(),
		Lines: []shopify.Line{{ID: 11, Variant: 21, SKU: "KIT", Title: "Panel", Quantity: 3, Current: 2, Cents: 13410}},
	})
}

func TestThrottling(t *testing.T) {
	s := openStore(t, "")
	s.Place(kitOrder())
	for _, c := range []struct {
		times int
		wait  time.Duration
		want  remote.Outcome
	}{{3, 0, remote.OK}, {4, 0, remote.TryAgain}, {1, time.Hour, remote.TryAgain}} {
		s.ThrottleNext(c.times, c.wait)
		_, err := s.list(t, start)
		same(t, remote.OutcomeOf(err), c.want)
	}
	same(t, s.Throttled(), 8)
}

func TestEachScopeIsNeededAndDenialIsAnError(t *testing.T) {
	s := openStore(t, "")
	s.Place(kitOrder())
	for i, missing := range shopify.OrderScopes() {
		s.SetScopes(append(shopify.OrderScopes()[:i], shopify.OrderScopes()[i+1:]...)...)
		_, err := s.list(t, start)
		same(t, remote.OutcomeOf(err), remote.TryAgain)
		same(t, strings.Contains(remote.Explain(err), missing), true)
	}
}

func TestMalformedReplyIsNeverAnEmptyListing(t *testing.T) {
	s := openStore(t, "")
	for _, body := range []string{
		`{}`, `<html>`, `{"data":{"orders":null}}`, `{"data":{"orders":{"nodes":[{}]}}}`,
		`{"data":{"orders":{"nodes":[],"pageInfo":{"hasNextPage":true}}}}`,
	} {
		s.FailNext(shopifysim.OpOrders, 1, remotesim.Fault{Body: body})
		_, err := s.list(t, start)
		same(t, remote.OutcomeOf(err), remote.Unknown)
	}
}

func TestTokenIsReusedAndRenewed(t *testing.T) {
	s := openStore(t, shopifysim.ClientSecret)
	use := func(tokens, calls int) {
		t.Helper()
		scopes, err := s.client.Scopes(t.Context())
		same(t, err, nil)
		same(t, scopes, append(shopify.OrderScopes(), shopify.FulfilScope))
		same(t, [2]int{s.Calls(shopifysim.OpToken), s.Calls(shopifysim.OpScopes)}, [2]int{tokens, calls})
	}
	use(1, 1)
	s.advance(23 * time.Hour)
	use(1, 2)
	s.advance(time.Hour)
	use(2, 3)
	s.RevokeTokens()
	use(3, 5)
}

func TestWrongCredentialsSendNothing(t *testing.T) {
	s := openStore(t, "wrong")
	_, err := s.client.Scopes(t.Context())
	same(t, remote.OutcomeOf(err), remote.TryAgain)
	same(t, s.Calls(shopifysim.OpScopes), 0)
}

func TestWebhooks(t *testing.T) {
	s := openStore(t, "")
	const address = "https://kits.example.com/webhooks/shopify"
	for range 2 {
		same(t, s.client.CreateWebhook(t.Context(), shopify.TopicOrdersPaid, address), nil)
	}
	same(t, remote.OutcomeOf(s.client.CreateWebhook(t.Context(), shopify.TopicOrdersPaid, "http://kits.example.com")), remote.Refused)
	same(t, s.client.CreateWebhook(t.Context(), shopify.TopicOrdersUpdated, address), nil)
	got, _ := s.client.Webhooks(t.Context())
	same(t, got, []shopify.Webhook{
		{ID: "gid://shopify/WebhookSubscription/1", Topic: "orders/paid", Address: address},
		{ID: "gid://shopify/WebhookSubscription/2", Topic: "orders/updated", Address: address},
	})
}

func TestFulfilShipsOneUnitOnceAfterALostReply(t *testing.T) {
	s := openStore(t, "")
	order := kitOrder()
	order.Lines = append(make([]shopifysim.Line, 12), order.Lines...) // the kit is on the second page
	tracking := shopify.Tracking{OrderID: s.Place(order).ID, LineID: 11, Carrier: "USPS", Number: "9400", NotifyCustomer: true}

	s.FailNext(shopifysim.OpFulfil, 1, remotesim.Fault{After: true, Reset: true})
	_, err := s.client.Fulfil(t.Context(), tracking)
	same(t, remote.OutcomeOf(err), remote.Unknown)
	done, err := s.client.Fulfil(t.Context(), tracking)
	same(t, !done && err == nil, true)
	same(t, s.Fulfilments(), []shopifysim.Fulfilment{{
		OrderID: tracking.OrderID, Lines: []shopifysim.FulfilledLine{{LineID: 11, Quantity: 1}},
		Carrier: "USPS", Number: "9400", NotifyCustomer: true, At: start,
	}})

	done, err = s.client.Fulfil(t.Context(), shopify.Tracking{OrderID: tracking.OrderID, Variant: 21, Number: "9401"})
	same(t, done && err == nil, true)
	done, err = s.client.Fulfil(t.Context(), shopify.Tracking{OrderID: tracking.OrderID, SKU: "KIT", Number: "9402"})
	same(t, !done && err == nil, true) // no unit remains
	same(t, len(s.Fulfilments()), 2)
}

func TestFulfilWaitsForAnOpenFulfilmentOrder(t *testing.T) {
	s := openStore(t, "")
	s.SetRoutingDelay(time.Minute)
	tracking := shopify.Tracking{OrderID: s.Place(kitOrder()).ID, SKU: "KIT", Number: "9400"}
	for _, hold := range []string{"ON_HOLD", "SCHEDULED", ""} {
		_, err := s.client.Fulfil(t.Context(), tracking)
		same(t, errors.Is(err, shopify.ErrNoFulfilmentOrder), true)
		s.advance(time.Minute)
		s.Update(tracking.OrderID, func(o *shopifysim.Order) { o.FulfilmentHold = hold })
	}
	done, err := s.client.Fulfil(t.Context(), tracking)
	same(t, done && err == nil, true)

	for _, bad := range []shopify.Tracking{{OrderID: 1, Number: "9400"}, {OrderID: tracking.OrderID, SKU: "KIT"}} {
		_, err = s.client.Fulfil(t.Context(), bad)
		same(t, remote.OutcomeOf(err), remote.Refused)
	}
}

// The other tests prove that the client's queries are harmless only if the simulator refuses harmful ones.
func TestSimulatorRefusesWhatShopifyWould(t *testing.T) {
	s := openStore(t, "")
	s.Place(shopifysim.Order{ID: 1, Customer: kitOrder().Customer})
	caller := remote.New("shopify", remote.Options{URL: s.url + "/admin/api/" + shopify.APIVersion + "/graphql.json"})
	defer caller.Close()
	for query, code := range map[string]string{
		`{order(id: \"gid://shopify/Order/1\") {customer {email}}}`:       "ACCESS_DENIED",
		`{order(id: \"gid://shopify/Order/1\") {nonsense}}`:               "undefinedField",
		`{orders(first: 250) {nodes {lineItems(first: 9) {nodes {id}}}}}`: "MAX_COST_EXCEEDED",
	} {
		same(t, caller.Do(t.Context(), remote.Request{
			Method: http.MethodPost,
			Header: http.Header{"X-Shopify-Access-Token": {shopifysim.AccessToken}},
			Body:   []byte(`{"query":"` + query + `"}`),
			Read: func(reply remote.Reply) error {
				same(t, strings.Contains(string(reply.Body), code), true)
				return nil
			},
		}), nil)
	}
}
