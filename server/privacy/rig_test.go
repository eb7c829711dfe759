package privacy_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// marker is in each of a marked customer's names, addresses and emails.
const marker = "zqmark"

func markedCustomer(r *rigtest.Rig) shopsim.Customer {
	c := r.NewCustomer()
	c.FirstName, c.LastName, c.Email = "Zqmarkfirst", "Zqmarklast", fmt.Sprintf("Zqmark%d@example.com", c.ID%1000)
	c.Phone, c.DateOfBirth = "+12025550987", "1931-07-19"
	c.Address.Line1, c.Address.City = "1 Zqmark Street", "Zqmarkville"
	return c
}

func wantUnmarked(r *rigtest.Rig, where string, text []byte, further ...string) {
	r.T.Helper()
	text = bytes.ToLower(text)
	for _, mark := range append(further, marker, "2025550987", "1931-07-19") {
		if i := bytes.Index(text, []byte(strings.ToLower(mark))); i >= 0 && mark != "" {
			r.T.Errorf("%s holds %s: %q", where, mark, text[max(i-80, 0):min(i+80, len(text))])
		}
	}
}

// everythingStored returns the raw bytes of the file and its log, and every body, decompressed.
func everythingStored(r *rigtest.Rig) (stored []byte) {
	r.T.Helper()
	reader := r.Admin.DB.Read(r.T.Context())
	ids, err := schema.Column[int64](reader, "SELECT id FROM delivery_bodies")
	r.Must(err)
	for _, id := range ids {
		delivery, err := r.Admin.Delivery(r.T.Context(), id)
		r.Must(err)
		stored = append(stored, *delivery.Body...)
	}
	for _, suffix := range []string{"", "-wal"} {
		raw, err := os.ReadFile(r.Config.DB + suffix)
		r.Must(err)
		stored = append(stored, raw...)
	}
	return stored
}

// chargeOf2021 is a charge as Recharge's 2021-01 API sends it, with no Shopify customer id.
func chargeOf2021(r *rigtest.Rig, c shopsim.Customer, id, orderID int64, status string, at time.Time) shopsim.Webhook {
	kit := shopsim.PanelProduct(shopsim.Performance, c.Sex)
	return r.SignRecharge("charge/created", fmt.Appendf(nil, `{"charge":{"id":%d,"email":%q,"shopify_order_id":"%d","status":%q,"processed_at":%q,"updated_at":%q,
		"shipping_address":{"first_name":%q,"last_name":%q,"address1":%q,"city":%q,"province":"Oregon","zip":"97205","country":"US"},
		"line_items":[{"subscription_id":77,"shopify_variant_id":"%d","sku":%q,"quantity":1}]}}`,
		id, c.Email, orderID, status, at.Format(time.RFC3339), r.Clock.Now().Format(time.RFC3339), c.FirstName, c.LastName, c.Address.Line1, c.Address.City, kit.Variant, kit.SKU))
}

// storeEverywhere puts a person into every place that can hold one. One kit ships. It returns all the webhooks, and the kit's tracking number.
func storeEverywhere(r *rigtest.Rig, c shopsim.Customer) (all []shopsim.Webhook, tracking string) {
	r.T.Helper()
	first := r.Sell(r.Checkout(r.Enrol(c), shopsim.Performance))
	kit := r.Shipped(c)[0].ID
	r.Tasso.SetStatus(kit, "inTransitToPatient")
	r.Run(server.Poll)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: 400, Body: fmt.Sprintf(`{"message":"%s can't have this"}`, c.LastName)})
	refused := r.Sell(r.Renew(first.SubscriptionID))
	r.Did(r.Admin.Resolve(r.T.Context(), admin.Operator{Name: "tester", Note: "rang " + c.FirstName}, admin.ProblemSelection{Kind: r.Problems()[0].Kind}))
	all = append(slices.Concat(first.Webhooks, refused.Webhooks),
		r.RequestData(c, first.OrderID),
		r.SignShopify("orders/paid", fmt.Appendf(nil, `{"id":%q,"email":%q`, c.FirstName, c.Email)),
		r.SignShopify("orders/paid", fmt.Appendf(nil, `{"id":%q,"email":%q}`, c.FirstName, c.Email)),
		r.SignJoy("subscription_contracts/update", fmt.Appendf(nil, `{"idempotencyKey":"k1","subscriptionContractId":"55","email":%q}`, c.Email)),
		chargeOf2021(r, c, 501, 0, "QUEUED", r.Clock.Now()),
	)
	r.Deliver(all...)
	if tracking = r.Tasso.Order(kit).TrackingNumber; !bytes.Contains(everythingStored(r), []byte(tracking)) || tracking == "" {
		r.T.Fatal("no tracking number is stored")
	}
	return all, tracking
}
