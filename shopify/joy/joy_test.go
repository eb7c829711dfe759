package joy_test

import (
	"net/http"
	"testing"
	"time"

	"onekit/shopify/joy"
	"onekit/shopify/shopifysim"
)

func TestSimulatedDeliveryVerifiesAndParses(t *testing.T) {
	t.Parallel()
	at := time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)
	order := shopifysim.New(func() time.Time { return at }).Place(shopifysim.Order{Lines: []shopifysim.Line{{SKU: "KIT"}}})
	body := order.JoyBody("orders/paid", "c-1", 0)
	header, secrets := shopifysim.JoyHeader("orders/paid", body), []string{"old", shopifysim.JoySecret}
	if !joy.Verify(header, body, secrets) || joy.Verify(header, body[1:], secrets) || joy.Verify(header, body, nil) {
		t.Error("only the signed body under a known secret should pass")
	}
	event, err := joy.Parse("orders/paid", body)
	if err != nil || event.Order.ID != order.ID || !event.Order.Paid() || len(event.Order.Lines) != 1 ||
		event.ContractID != "c-1" || event.Cycle.Or(-1) != 0 || !event.At.Equal(at) || event.Key != header.Get("X-Idempotency-Key") {
		t.Errorf("got %+v, %v", event, err)
	}
	if event, _ = joy.Parse("orders/paid", order.JoyBody("orders/paid", "", 0)); event.ContractID != "" || event.Cycle.Present {
		t.Errorf("nulls gave %+v", event)
	}
	if event, err = joy.Parse("subscription_contracts/cancel", []byte(`{"id":5,"timestamp":1803902400000}`)); err != nil || event.Order.ID != 0 || !event.At.Equal(at) {
		t.Errorf("another topic gave %+v, %v", event, err)
	}
	if _, err = joy.Parse("orders/paid", body[1:]); err == nil {
		t.Error("broken JSON passed")
	}
}

func TestTheSignedKeyComesFirst(t *testing.T) {
	t.Parallel()
	header := http.Header{"X-Idempotency-Key": {"header"}}
	for body, want := range map[string]string{`{"idempotencyKey":"body"}`: "body", `{}`: "header", `{`: "header"} {
		if got := joy.Key(header, []byte(body)); got != want {
			t.Errorf("%s gave %q", body, got)
		}
	}
}

func TestWhereTheOrderIsNamed(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]int64{
		`{"id":5}`:                                         5,
		`{"id":99,"orderId":"5"}`:                          5,
		`{"order_id":"gid://shopify/Order/5"}`:             5,
		`{"admin_graphql_api_id":"gid://shopify/Order/5"}`: 5,
		`{"id":99,"order":{"id":5}}`:                       5,
		`{"data":{"id":99,"order":{"id":"5"}}}`:            5,
		`{"data":{"orderId":5},"order":null}`:              5,
		`{"id":5,"data":{"note":1}}`:                       5,

		`{"id":9007199254740992,"admin_graphql_api_id":"gid://shopify/Order/9007199254740993"}`: 1<<53 + 1,

		`{}`: 0,
		`{"id":"gid://shopify/SubscriptionContract/5"}`:                    0,
		`{"id":5,"admin_graphql_api_id":"gid://shopify/Customer/5"}`:       0,
		`{"id":99,"order":{"financial_status":"paid"}}`:                    0,
		`{"id":5,"idempotencyKey":"subscription_contracts/cancel-5-shop"}`: 0,
	} {
		if event, err := joy.Parse("orders/paid", []byte(body)); err != nil || event.Order.ID != want {
			t.Errorf("%s gave order %d, %v", body, event.Order.ID, err)
		}
	}
}

func FuzzUnsignedDelivery(f *testing.F) {
	f.Add("AAAA", []byte(`{"data":{"order":{"id":"gid://shopify/Order/\"5"}}}`))
	f.Fuzz(func(t *testing.T, signature string, body []byte) {
		if joy.Verify(http.Header{"X-Signature": {signature}}, body, []string{"secret"}) {
			t.Error("a made-up signature passed")
		}
		if event, _ := joy.Parse("orders/paid", body); event.Order.ID < 0 {
			t.Errorf("order %d", event.Order.ID)
		}
	})
}
