package recharge_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/remote"
	"onekit/internal/remote/remotesim"
	"onekit/recharge"
	"onekit/recharge/rechargesim"
)

type store struct {
	*rechargesim.Sim
	client            *recharge.Client
	elapsed, observed atomic.Int64
}

func (s *store) now() time.Time          { return start.Add(time.Duration(s.elapsed.Load())) }
func (s *store) advance(d time.Duration) { s.elapsed.Add(int64(d)) }

func openStore(t *testing.T, rate float64) *store {
	t.Parallel()
	s := new(store)
	s.Sim = rechargesim.New(s.now)
	s.AddProducts(rechargesim.Product{Variant: 2, SKU: "TWO"})
	server := httptest.NewServer(s.Sim)
	t.Cleanup(server.Close)
	observe := func(string, *remote.Error) { s.observed.Add(1) }
	s.client = recharge.New(recharge.Config{Options: remote.Options{URL: server.URL, Now: s.now, Rate: rate, Observe: observe}, Token: rechargesim.Token})
	t.Cleanup(s.client.Close)
	return s
}

func (s *store) subscribe(subscription rechargesim.Subscription) int64 {
	subscription.Product = rechargesim.Product{Variant: 1, SKU: "ONE"}
	subscription.Customer = rechargesim.Customer{ShopifyID: 7, Email: "ada@example.com", Address: rechargesim.Address{Line1: "1 Example St", Province: "Texas", Country: "US"}}
	return s.Subscribe(subscription).ID
}

func (s *store) bill(subscriptionID, orderID int64) rechargesim.Charge {
	draft := s.Draft(subscriptionID)
	draft.OrderID = orderID
	paid, _ := s.Pay(subscriptionID, draft)
	return paid
}

func (s *store) orderIDs(t *testing.T, filter recharge.ChargeFilter) (ids []int64) {
	t.Helper()
	for page, err := range remote.Pages(func(cursor string) ([]recharge.Charge, string, error) {
		return s.client.ChargePage(t.Context(), filter, cursor)
	}) {
		same(t, err, nil)
		for _, charge := range page {
			ids = append(ids, charge.OrderID)
		}
	}
	return ids
}

func TestChargesArePagedInOrderOfUpdate(t *testing.T) {
	s := openStore(t, 0)
	id := s.subscribe(rechargesim.Subscription{})
	first := s.bill(id, 1)
	s.bill(id, 2) // too old to be listed
	s.advance(time.Hour)
	var want []int64
	for order := range int64(300) {
		want = append(want, s.bill(id, 10+order).OrderID)
	}
	s.advance(time.Hour)
	s.UpdateCharge(first.ID, func(c *rechargesim.Charge) { c.Status = "refunded" })
	same(t, s.orderIDs(t, recharge.ChargeFilter{UpdatedSince: start.Add(time.Hour)}), append(want, 1))
	same(t, s.Calls(rechargesim.OpListCharges), 2)

	s.advance(91 * 24 * time.Hour)
	same(t, s.orderIDs(t, recharge.ChargeFilter{}), nil)
}

func TestLookUpByOrder(t *testing.T) {
	s := openStore(t, 0)
	id := s.subscribe(rechargesim.Subscription{})
	s.SetListingLag(time.Minute)
	paid, filter := s.bill(id, 1<<53+1), recharge.ChargeFilter{OrderID: 1<<53 + 1}
	s.bill(id, 1<<53)
	same(t, s.orderIDs(t, filter), nil)
	s.advance(time.Minute)
	charges, _, _ := s.client.ChargePage(t.Context(), filter, "")
	same(t, charges, []recharge.Charge{{
		ID: paid.ID, OrderID: paid.OrderID, CustomerID: 7, Email: "ada@example.com", Status: "success", ProcessedAt: start, UpdatedAt: start,
		Address: recharge.Address{Line1: "1 Example St", Province: "Texas", Country: "US"},
		Lines:   []recharge.Line{{SubscriptionID: id, Variant: 1, SKU: "ONE", Quantity: 1}}, Body: paid.Body(),
	}})

	s.FailNext(rechargesim.OpListCharges, 1, remotesim.Fault{Body: `{"charges":[{"id":1,"external_order_id":{"ecommerce":"2"}}]}`})
	same(t, s.orderIDs(t, filter), nil)
}

func TestSwap(t *testing.T) {
	s := openStore(t, 0)
	id := s.subscribe(rechargesim.Subscription{BusyUntil: start.Add(3 * time.Second)})
	_, err := s.client.Swap(t.Context(), id, 2)
	same(t, remote.OutcomeOf(err) == remote.TryAgain && remote.StatusOf(err) == http.StatusConflict, true)
	s.advance(3 * time.Second)
	got, _ := s.client.Swap(t.Context(), id, 2)
	same(t, got, recharge.Subscription{ID: id, Variant: 2, SKU: "TWO", Status: "active", NextChargeOn: "2027-03-31", UpdatedAt: s.now()})
	same(t, s.Swaps(), []rechargesim.Swap{{SubscriptionID: id, From: 1, To: 2, At: s.now()}})
	same(t, s.bill(id, 1).Lines[0].Variant, 2)

	got, _ = s.client.Swap(t.Context(), s.subscribe(rechargesim.Subscription{SKUOverride: true}), 2)
	same(t, got.SKU, "ONE")
	_, err = s.client.Swap(t.Context(), s.subscribe(rechargesim.Subscription{Prepaid: true}), 2)
	same(t, remote.OutcomeOf(err) == remote.Refused && strings.Contains(remote.Explain(err), "prepaid"), true)
}

func TestSubscriptions(t *testing.T) {
	s := openStore(t, 0)
	ids := []int64{404}
	for range recharge.PageSize - 1 {
		ids = append(ids, s.subscribe(rechargesim.Subscription{Status: "cancelled"}))
	}
	got, _ := s.client.Subscriptions(t.Context(), ids)
	same(t, len(got), recharge.PageSize-1)
	same(t, got[0].Active() || got[0].NextChargeOn != "", false)
	_, tooMany := s.client.Subscriptions(t.Context(), append(ids, 1))
	_, none := s.client.Subscriptions(t.Context(), nil)
	same(t, tooMany != nil && none == nil && s.Calls("") == 1, true)
}

func TestMalformedReplyIsNeverASuccess(t *testing.T) {
	s := openStore(t, 0)
	for _, body := range []string{`{}`, `<html>`, `{"charges":[`, `{"charges":0,"subscriptions":"x"}`, `{"charges":[null],"subscriptions":[{}]}`} {
		s.Intercept(func(remotesim.Call) remotesim.Fault { return remotesim.Fault{Body: body} })
		errs := make([]error, 6)
		_, _, errs[0] = s.client.ChargePage(t.Context(), recharge.ChargeFilter{}, "")
		_, errs[1] = s.client.Subscriptions(t.Context(), []int64{1})
		_, errs[2] = s.client.Swap(t.Context(), 1, 2)
		_, errs[3] = s.client.Webhooks(t.Context())
		_, errs[4] = s.client.Scopes(t.Context())
		errs[5] = s.client.CreateWebhook(t.Context(), recharge.TopicChargePaid, "https://kits.example.com")
		for _, err := range errs {
			same(t, remote.OutcomeOf(err), remote.Unknown)
		}
	}
}

func TestErrorCarriesRechargesMessage(t *testing.T) {
	s := openStore(t, 0)
	for body, want := range map[string]string{
		`{"error":"no"}`: "no", `{"errors":null,"warning":"no"}`: "no", `{"errors":{"b":["x","y"],"a":"z"}}`: "a: z; b: x; y", `Bad Request`: "Bad Request",
	} {
		s.FailNext(rechargesim.OpSwap, 1, remotesim.Fault{Status: http.StatusBadRequest, Body: body})
		_, err := s.client.Swap(t.Context(), 1, 2)
		same(t, remote.Explain(err), "recharge: swap a variant: HTTP 400: "+want)
	}
}

func TestNoCallFollowsA429ForTwoSeconds(t *testing.T) {
	s := openStore(t, 0)
	s.LimitRate(true)
	var err error
	for range 50 {
		_, err = s.client.Scopes(t.Context())
	}
	same(t, remote.OutcomeOf(err) == remote.TryAgain && errors.Is(err, recharge.ErrRateLimited), true)
	same(t, [3]int{s.Calls(""), int(s.observed.Load()), s.RateLimited()}, [3]int{41, 41, 1})
	s.advance(2 * time.Second)
	scopes, _ := s.client.Scopes(t.Context())
	same(t, scopes, recharge.NeededScopes())
}

func TestANearlyFullBucketSlowsTheCalls(t *testing.T) {
	s := openStore(t, 10_000)
	s.LimitRate(true)
	for range 33 {
		_, err := s.client.Scopes(t.Context())
		same(t, err, nil)
	}
	// A call whose turn lies beyond its deadline fails at once, so nothing here waits for long.
	for range 8 {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, _ = s.client.Scopes(ctx)
		cancel()
	}
	same(t, s.RateLimited(), 0)
}

func TestWebhooks(t *testing.T) {
	s := openStore(t, 0)
	const address = "https://kits.example.com/webhooks/recharge"
	for range 2 {
		same(t, s.client.CreateWebhook(t.Context(), recharge.TopicChargePaid, address), nil)
	}
	same(t, remote.OutcomeOf(s.client.CreateWebhook(t.Context(), recharge.TopicChargeCompleted, address)), remote.Refused)
	got, _ := s.client.Webhooks(t.Context())
	same(t, got, []recharge.Webhook{{ID: "1", Topic: "charge/paid", Address: address}})
}
