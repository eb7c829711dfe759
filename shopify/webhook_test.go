package shopify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"onekit/shopify"
	"onekit/shopify/shopifysim"
)

var start = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func kitOrder() shopifysim.Order {
	return shopifysim.Order{
		Customer: shopifysim.Customer{ID: 7, Email: "ada@example.com", FirstName: "Ada", LastName: "Example"},
		Address: shopifysim.Address{
			FirstName: "Ada", LastName: "Sample", Line1: "1 Example St", Line2: "Apt 2", City: "Austin",
			Province: "Texas", ProvinceCode: "TX", ZIP: "78704", Country: "United States", CountryCode: "US", Phone: "+12025550100",
		},
		Lines: []shopifysim.Line{{ID: 11, Variant: 21, SKU: "KIT", Title: "Panel", Quantity: 3, Removed: 1, Cents: 14900, Discount: 1490}},
	}
}

func placed(order shopifysim.Order) (*shopifysim.Sim, shopifysim.Order) {
	sim := shopifysim.New(func() time.Time { return start })
	return sim, sim.Place(order)
}

func TestVerify(t *testing.T) {
	t.Parallel()
	sim, order := placed(kitOrder())
	body, secrets := order.Body(), []string{"old", shopifysim.WebhookSecret}
	header := sim.Header("orders/paid", body)
	same(t, shopify.Verify(header, body, secrets), true)
	same(t, shopify.Verify(header, body[1:], secrets), false)
	same(t, shopify.Verify(header, body, secrets[:1]), false)
	same(t, shopify.Verify(header, body, nil), false)
	same(t, shopify.Verify(http.Header{}, body, secrets), false)
}

func FuzzVerify(f *testing.F) {
	f.Add("AAAA", []byte("{}"), "secret")
	f.Add("", []byte{}, "")
	f.Fuzz(func(t *testing.T, signature string, body []byte, secret string) {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		same(t, shopify.VerifySignature(base64.StdEncoding.EncodeToString(mac.Sum(nil)), body, []string{secret}), secret != "")
		claimed, err := base64.StdEncoding.DecodeString(signature)
		same(t, shopify.VerifySignature(signature, body, []string{secret}), secret != "" && err == nil && hmac.Equal(claimed, mac.Sum(nil)))
	})
}

func TestTagsAreSplitAndTrimmed(t *testing.T) {
	t.Parallel()
	for tags, want := range map[string][]string{`" hold ,, VIP buyer,"`: {"hold", "VIP buyer"}, `""`: nil, `null`: nil} {
		order, err := shopify.ParseOrder([]byte(`{"id":1,"tags":` + tags + `}`))
		same(t, err, nil)
		same(t, order.Tags, want)
	}
}

func TestParseOrder(t *testing.T) {
	t.Parallel()
	_, order := placed(kitOrder())
	got, err := shopify.ParseOrder(order.Body())
	same(t, err, nil)
	same(t, got, shopify.Order{
		ID: 1<<53 + 1, Name: "#1001", FinancialStatus: "paid", CreatedAt: start, ProcessedAt: start, UpdatedAt: start,
		CustomerID: 7, Email: "ada@example.com", FirstName: "Ada", LastName: "Example",
		Address: shopify.Address{
			FirstName: "Ada", LastName: "Sample", Line1: "1 Example St", Line2: "Apt 2", City: "Austin",
			Province: "TX", ZIP: "78704", Country: "US", Phone: "+12025550100",
		},
		Lines: []shopify.Line{{ID: 11, Variant: 21, SKU: "KIT", Title: "Panel", Quantity: 3, Current: 2, Cents: 13410}},
	})
}

func TestMistypedFieldsNeverFailAnOrder(t *testing.T) {
	t.Parallel()
	fields := []string{"name", "test", "financial_status", "created_at", "cancelled_at", "email", "customer", "shipping_address", "line_items", "refunds"}
	for _, field := range fields {
		for _, value := range []string{`null`, `""`, `1.5`, `true`, `[]`, `[null,3]`, `{}`, `{"id":{}}`} {
			order, err := shopify.ParseOrder([]byte(`{"` + field + `":` + value + `,"id":"5"}`))
			if err != nil || order.ID != 5 {
				t.Errorf("%s: %s gave id %d, %v", field, value, order.ID, err)
			}
		}
	}
	order, _ := shopify.ParseOrder([]byte(`{"id":5,"financial_status":"PARTIALLY_REFUNDED","shipping_address":{"province":"Ohio","zip":43004},
		"line_items":[{"sku":7},{"quantity":2.0},{"quantity":"2","current_quantity":0}]}`))
	same(t, order.Paid() && !order.Refunded(), true)
	same(t, order.Address, shopify.Address{Province: "Ohio", ZIP: "43004"})
	same(t, order.Lines, []shopify.Line{{SKU: "7", Quantity: 1, Current: 1}, {Quantity: 2, Current: 2}, {Quantity: 2}})
}

func TestBodyOfAnotherResourceIsRefused(t *testing.T) {
	t.Parallel()
	sim, order := placed(kitOrder())
	refund, _ := sim.Refund(order.ID)
	for body, want := range map[string]string{
		string(order.Body()):                                         "order",
		string(refund.Body()):                                        "refund",
		string(order.Customer.RedactBody()):                          "privacy",
		`{"id":7,"first_name":null,"email":"Ada"}`:                   "",
		`{"id":7,"admin_graphql_api_id":"gid://shopify/Customer/7"}`: "",
		`{"id":"gid://shopify/Customer/7"}`:                          "",
		`{"id":-1}`:                                                  "",
		`{"name":"Ada"}`:                                             "",
		`{"id":7,"name":Ada`:                                         "",
		`null`:                                                       "",
	} {
		_, asOrder := shopify.ParseOrder([]byte(body))
		_, asRefund := shopify.ParseRefund([]byte(body))
		_, asPrivacy := shopify.ParsePrivacyRequest([]byte(body))
		for kind, err := range map[string]error{"order": asOrder, "refund": asRefund, "privacy": asPrivacy} {
			if (err == nil) != (kind == want) || err != nil && strings.Contains(err.Error(), "Ada") {
				t.Errorf("%.60s as %s: %v", body, kind, err)
			}
		}
	}
}

func TestParseRefund(t *testing.T) {
	t.Parallel()
	sim, order := placed(kitOrder())
	refund, _ := sim.Refund(order.ID)
	got, _ := shopify.ParseRefund(refund.Body())
	same(t, got, shopify.Refund{
		ID: refund.ID, OrderID: order.ID, Cents: 2*13410 + 1676, // with tax, and without the shipping
		Lines: []shopify.RefundLine{{LineID: 11, Variant: 21, SKU: "KIT", Quantity: 2}},
	})
}

func TestParsePrivacyRequest(t *testing.T) {
	t.Parallel()
	ada := kitOrder().Customer
	for body, want := range map[string]shopify.PrivacyRequest{
		string(ada.RedactBody()):            {CustomerID: 7, Email: ada.Email, Redact: true},
		string(ada.DataRequestBody(3, 4)):   {CustomerID: 7, Email: ada.Email, DataRequest: true, OrderIDs: []int64{3, 4}},
		string(shopifysim.ShopRedactBody()): {},
	} {
		got, _ := shopify.ParsePrivacyRequest([]byte(body))
		want.ShopID = shopifysim.ShopID
		same(t, got, want)
	}
}

func BenchmarkVerifyAndParse(b *testing.B) {
	sim, order := placed(kitOrder())
	body, secrets := order.Body(), []string{shopifysim.WebhookSecret}
	header := sim.Header("orders/paid", body)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := shopify.ParseOrder(body); err != nil || !shopify.Verify(header, body, secrets) {
			b.Fatal("refused", err)
		}
	}
	b.ReportMetric(float64(len(body)), "body-bytes")
}
