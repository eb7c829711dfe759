package recharge_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"onekit/recharge"
	"onekit/recharge/rechargesim"
)

const timestamped, plain = "X-Recharge-Webhook-Signature", "X-Recharge-Hmac-Sha256"

var start = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func TestVerify(t *testing.T) {
	t.Parallel()
	body, secrets := []byte(`{"charge":{"id":1}}`), []string{"old", rechargesim.ClientSecret}
	both := rechargesim.Header("", body, start)
	for _, name := range []string{timestamped, plain} {
		header := http.Header{name: both[name]}
		same(t, recharge.Verify(header, body, secrets, start.Add(48*time.Hour)), true)
		same(t, recharge.Verify(header, body[1:], secrets, start), false)
		same(t, recharge.Verify(header, body, secrets[:1], start), false)
		same(t, recharge.Verify(header, body, nil, start), false)
	}
	same(t, recharge.Verify(both, body, secrets, start.Add(49*time.Hour)), false)
	same(t, recharge.Verify(both, body, secrets, start.Add(-49*time.Hour)), false)

	// SHA-256 of "abc": the secret, then the body.
	known := http.Header{plain: {"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}
	same(t, recharge.Verify(known, []byte("bc"), []string{"a"}, start), true)
	same(t, recharge.Verify(known, []byte("abc"), []string{""}, start), false)
}

func FuzzVerify(f *testing.F) {
	f.Add("t=1803902400,v1=00,v1", "zz", []byte("{}"))
	f.Add("", "", []byte{})
	f.Fuzz(func(t *testing.T, first, second string, body []byte) {
		same(t, recharge.Verify(http.Header{timestamped: {first}, plain: {second}}, body, []string{"secret"}, start), false)
		same(t, recharge.Verify(rechargesim.Header("", body, start), body, []string{rechargesim.ClientSecret}, start), true)
	})
}

func TestParseThe202101Form(t *testing.T) {
	t.Parallel()
	event, err := recharge.ParseEvent([]byte(`{"charge":{"id":64.0,"email":"ada@example.com","shopify_order_id":"9007199254740993",
		"type":"CHECKOUT","status":"SUCCESS","processed_at":"2027-03-01T07:00:00","updated_at":"2027-07-01T08:00:00.5",
		"shipping_address":{"province":"Texas","country":"United States"},
		"line_items":[{"subscription_id":3,"shopify_variant_id":"4","sku":null},{"subscription_id":5,"type":"ONETIME","quantity":2}]}}`))
	same(t, err, nil)
	same(t, event.Charge, &recharge.Charge{
		ID: 64, OrderID: 1<<53 + 1, Email: "ada@example.com", Status: "success", Checkout: true,
		ProcessedAt: start, UpdatedAt: start.AddDate(0, 4, 0).Add(time.Second / 2),
		Address: recharge.Address{Province: "Texas", Country: "United States"},
		Lines:   []recharge.Line{{SubscriptionID: 3, Variant: 4, Quantity: 1}, {Quantity: 2}},
	})
	event, _ = recharge.ParseEvent([]byte(`{"subscription":{"id":3,"status":"ACTIVE","shopify_variant_id":4,"next_charge_scheduled_at":"2027-04-01T00:00:00"}}`))
	same(t, event.Subscription, &recharge.Subscription{ID: 3, Variant: 4, Status: "active", NextChargeOn: "2027-04-01"})
}

func TestOnlyBrokenJSONOrAMissingIDFails(t *testing.T) {
	t.Parallel()
	for _, field := range []string{"customer", "external_order_id", "status", "processed_at", "shipping_address", "line_items"} {
		for _, value := range []string{`null`, `""`, `1.5`, `true`, `[]`, `[null,3]`, `{}`, `{"ecommerce":[]}`} {
			event, err := recharge.ParseEvent([]byte(`{"charge":{"` + field + `":` + value + `,"id":5}}`))
			if err != nil || event.Charge.ID != 5 {
				t.Errorf("%s: %s gave %v", field, value, err)
			}
		}
	}
	// The last is a body whose plain hash has been extended.
	for _, body := range []string{`{"charge":{}}`, `{"subscription":{"id":null}}`, `[]`, "{\"charge\":{\"id\":1}}\x80\x00{\"charge\":{\"id\":2}}"} {
		if _, err := recharge.ParseEvent([]byte(body)); err == nil {
			t.Errorf("%q passed", body)
		}
	}
	event, err := recharge.ParseEvent([]byte(`{"customer":{"id":1}}`))
	same(t, err == nil && event == recharge.Event{}, true)
}
