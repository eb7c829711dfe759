package server_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/privacy"
	"onekit/tasso/tassosim"
)

// plant is in each of a marked customer's names, addresses and emails.
const plant = "zqmark"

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
	for _, mark := range append(further, plant, "2025550987", "1931-07-19") {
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

// wantErased gives the scrub its turn, and then searches all that is stored.
func wantErased(r *rigtest.Rig, further ...string) {
	r.T.Helper()
	r.Clock.Advance(time.Hour)
	r.Run(server.Scrub)
	wantUnmarked(r, "the file", everythingStored(r), further...)
	r.WantAudit()
}

// chargeOf2021 is a charge as Recharge's 2021-01 API sends it, with no Shopify customer id.
func chargeOf2021(r *rigtest.Rig, c shopsim.Customer, id, orderID int64, status string, at time.Time) shopsim.Webhook {
	kit := shopsim.PanelProduct(shopsim.Performance, c.Sex)
	return r.SignRecharge("charge/created", fmt.Appendf(nil, `{"charge":{"id":%d,"email":%q,"shopify_order_id":"%d","status":%q,"processed_at":%q,"updated_at":%q,
		"shipping_address":{"first_name":%q,"last_name":%q,"address1":%q,"city":%q,"province":"Oregon","zip":"97205","country":"US"},
		"line_items":[{"subscription_id":77,"shopify_variant_id":"%d","sku":%q,"quantity":1}]}}`,
		id, c.Email, orderID, status, at.Format(time.RFC3339), r.Clock.Now().Format(time.RFC3339), c.FirstName, c.LastName, c.Address.Line1, c.Address.City, kit.Variant, kit.SKU))
}

// leaveTraces puts a person into every place that can hold one. One kit ships. It returns all the webhooks, and the kit's tracking number.
func leaveTraces(r *rigtest.Rig, c shopsim.Customer) (all []shopsim.Webhook, tracking string) {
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

func TestLogsMetricsAlertsAndARedactedCopyHoldNothingPersonal(t *testing.T) {
	t.Parallel()
	var alerts rigtest.Log
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&alerts, r.Body) }))
	defer hook.Close()
	r := rigtest.New(t, func(c *server.Config) { c.Notify.AlertURL = hook.URL + "/hook-secret" })
	customer := markedCustomer(r)
	_, tracking := leaveTraces(r, customer)
	stranger := r.Sell(r.Checkout(markedCustomer(r), shopsim.Energy))
	quote := func(remotesim.Call) remotesim.Fault {
		return remotesim.Fault{Status: 500, Body: fmt.Sprintf(`{"message":%[1]q,"errors":%[1]q}`, customer.Email)}
	}
	r.Tasso.Intercept(quote)
	r.Recharge.Intercept(quote)
	r.Shopify.Intercept(quote)
	r.Enrol(stranger.Customer)
	r.Live(8, time.Hour)

	_, metrics := r.Request(http.MethodGet, "/metrics", "")
	if !strings.Contains(alerts.String(), "tasso") || !strings.Contains(r.Log.String(), "HTTP 500") || !bytes.Contains(metrics, []byte("vendor_calls")) {
		t.Fatalf("too little was said for a search to show anything; the alerts are %s", &alerts)
	}
	redacted := filepath.Join(t.TempDir(), "redacted.db")
	r.Must(schema.Backup(t.Context(), r.Config.DB, redacted, schema.BackupOptions{Now: r.Admin.DB.Now(), Redact: privacy.Redact}))
	raw, err := os.ReadFile(redacted)
	r.Must(err)
	secrets := []string{tracking, r.Config.AdminToken, "hook-secret"}
	for name, value := range r.Env() {
		if strings.HasSuffix(name, "_SECRET") || strings.HasSuffix(name, "_TOKEN") {
			secrets = append(secrets, value)
		}
	}
	for where, text := range map[string]string{"the log": r.Log.String(), "/metrics": string(metrics), "an alert": alerts.String(), "the redacted copy": string(raw)} {
		wantUnmarked(r, where, []byte(text), secrets...)
	}
	wantUnmarked(r, "an alert", []byte(alerts.String()), shopsim.Panels()...)

	copied := auditedCopy(r, redacted)
	if story, err := copied.Explain(t.Context(), rigtest.Ref(stranger)); err != nil || len(story.Timeline) == 0 {
		t.Errorf("the redacted copy explains %+v, %v", story, err)
	}
	if bodies, _ := schema.Value[int](copied.DB.Read(t.Context()), "SELECT count(*) FROM delivery_bodies"); bodies != 0 {
		t.Errorf("the redacted copy has %d bodies", bodies)
	}
	config := r.Config
	config.DB = redacted
	if _, err := server.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "redacted") {
		t.Errorf("serving the redacted copy gives %v", err)
	}
}

func TestErasureLeavesNoTraceAndNothingBringsThePersonBack(t *testing.T) {
	t.Parallel()
	for name, erase := range map[string]func(*rigtest.Rig, shopsim.Customer){
		"by command": func(r *rigtest.Rig, c shopsim.Customer) {
			r.Did(r.Admin.EraseSubscriber(r.T.Context(), rigtest.Tester, c.ID))
			wantUnmarked(r, "the file, straight after the command,", everythingStored(r))
		},
		"by webhook": func(r *rigtest.Rig, c shopsim.Customer) { r.Deliver(r.RedactCustomer(c)); r.Restart() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.New(t)
			customer, bystander := markedCustomer(r), r.NewSubscriber()
			theirs := r.Sell(r.Checkout(bystander, shopsim.Performance))
			webhooks, tracking := leaveTraces(r, customer)
			unheardOf := r.Buy(customer, shopsim.OneOffKit())
			r.Clock.Advance(time.Second)
			erase(r, customer)
			wantErased(r, tracking)

			// The first six are two sales. A space makes each a new delivery.
			r.Deliver(append(webhooks, unheardOf.Webhooks...)...)
			for _, w := range webhooks[:6] {
				if body := append(bytes.Clone(w.Body), ' '); w.Path == shopsim.ShopifyPath {
					r.Deliver(r.SignShopify(w.Topic(), body))
				} else {
					r.Deliver(r.SignRecharge(w.Topic(), body))
				}
			}
			r.Deliver(r.SignJoy("subscription_contracts/update", fmt.Appendf(nil, `{"idempotencyKey":"k2","subscriptionContractId":"55","email":%q}`, customer.Email)))
			r.Tasso.SetStatus(r.Shipped(customer)[0].ID, "atPatient")
			r.Live(2, time.Hour)
			if status, _ := r.Request(http.MethodPut, fmt.Sprint("/api/subscribers/", customer.ID), `{"first_name":"Zqmarkfirst"}`); status != http.StatusConflict {
				t.Errorf("adding them again is answered %d", status)
			}
			wantErased(r, tracking)
			r.WantOrders(2)

			if !bytes.Contains(everythingStored(r), theirs.Webhooks[0].Body) || r.Subscriber(bystander).Email != bystander.Email {
				t.Error("someone else was erased too")
			}
			r.Sell(r.Buy(customer, shopsim.OneOffKit()))
			r.Enrol(customer)
			r.Run(server.Scrub)
			r.Wait(time.Hour)
			if got := r.WantOrders(3)[2]; got.OrderedTo.Line1 != customer.Address.Line1 {
				t.Errorf("their new order went to %+v", got.OrderedTo)
			}
		})
	}
}

func TestErasureReachesWhatStillWaitsForDispatch(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.Enrol(markedCustomer(r))
	r.Post(r.Checkout(customer, shopsim.Performance).Webhooks...)
	r.Post(r.SignShopify("orders/paid", fmt.Appendf(nil, `{"email":%q`, customer.Email)),
		chargeOf2021(r, customer, 501, 0, "QUEUED", r.Clock.Now()), chargeOf2021(r, customer, 502, 602, "SUCCESS", r.Clock.Now()))
	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, customer.ID))
	r.Drain()
	wantErased(r)
	r.Live(2, time.Hour)
	wantErased(r)
	r.WantOrders(0)
}

func TestErasureReachesGuestsAndChargesWithNoCustomerID(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	guest, paidAt := markedCustomer(r), r.Clock.Now()
	guest.ID = 0
	namesake := r.NewCustomer()
	namesake.Email = "jo" + guest.Email
	theirs := chargeOf2021(r, namesake, 599, 0, "QUEUED", paidAt)
	listed, unlisted, late := r.Sell(r.Buy(guest, shopsim.OneOffKit())), r.Sell(r.Buy(guest, shopsim.OneOffKit())), r.Buy(guest, shopsim.OneOffKit())
	r.Deliver(theirs, chargeOf2021(r, guest, 501, 601, "SUCCESS", paidAt), r.RequestData(guest, listed.OrderID))
	r.Wait(time.Hour)
	r.Deliver(r.RedactCustomer(guest, listed.OrderID, late.OrderID))
	if r.Run(server.Scrub); !bytes.Contains(everythingStored(r), theirs.Body) {
		t.Error("a body with a longer email was dropped")
	}

	r.Deliver(r.RedactCustomer(namesake), late.Webhooks[0], r.CancelOrder(unlisted.OrderID).Webhooks[0],
		chargeOf2021(r, guest, 501, 601, "SUCCESS", paidAt), chargeOf2021(r, guest, 502, listed.OrderID, "SUCCESS", paidAt))
	r.Live(1, time.Hour)
	wantErased(r)
	for _, sale := range []shopsim.Sale{listed, unlisted, late} {
		if kit := r.Kit(sale); kit.State != fulfillment.Skipped {
			t.Errorf("the kit of order %d is %s", sale.OrderID, kit.State)
		}
	}
	r.WantOrders(0)
}

func TestErasureLeavesNoStaleCopyInAWornFile(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	const orders, erased = 3000, 10
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error {
		for i := range 3 * orders { // three copies of each, of changing size, in no order
			n := int64(i*1237%orders + 1)
			name := []string{plant, "kept"}[min(n%(2*erased)/erased, 1)] + strings.Repeat(".", i*i%307)
			inbox.SaveOrder(tx, inbox.Order{ID: n, CustomerID: 100 + n%(2*erased), Contact: inbox.Contact{FirstName: name}})
		}
		return nil
	}))
	for id := range int64(erased) {
		r.Post(r.RedactCustomer(shopsim.Customer{ID: 100 + id}))
	}
	r.Drain()
	r.Run(server.Scrub) // too soon after a webhook
	r.Restart()
	if !bytes.Contains(everythingStored(r), []byte(plant)) {
		t.Fatal("the erasure left no stale copy, so this test shows nothing")
	}
	wantErased(r)
}

func TestScrubsAreRareAndNeverPutOffForGood(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	step := func(wait time.Duration, webhook bool, want int) {
		t.Helper()
		if r.Clock.Advance(wait); webhook {
			r.Deliver(r.RedactCustomer(r.NewCustomer()))
		}
		if r.Run(server.Scrub); strings.Count(r.Log.String(), "scrubbed") != want {
			t.Fatalf("want %d scrubs by now", want)
		}
	}
	step(0, false, 0)
	step(0, true, 0)
	step(time.Minute, false, 1)
	step(time.Minute, true, 1)
	step(time.Minute, false, 1)
	step(23*time.Hour, true, 1)
	step(time.Hour, true, 2)
	step(2*time.Hour, false, 2)
}

func TestOtherPrivacyRequestsOpenProblemsAndEraseNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewSubscriber()
	sale, request := r.Sell(r.Checkout(customer, shopsim.Performance)), r.RequestData(customer)
	r.Deliver(request, r.RedactShop(), r.RequestData(shopsim.Customer{Email: "a@example.com"}), r.RequestData(shopsim.Customer{Email: "b@example.com"}))
	for _, problem := range r.Problems() {
		if !strings.Contains(problem.NextStep, "`onekit ") {
			t.Errorf("%s names no command", problem.Kind)
		}
	}
	r.Deliver(r.SignShopify("customers/redact", request.Body), r.SignShopify("customers/redact", sale.Webhooks[0].Body))
	r.WantProblems(journal.DataRequest, journal.DataRequest, journal.DataRequest, journal.ShopRedact, journal.DeliveryUnreadable, journal.DeliveryUnreadable)
	if got := r.Subscriber(customer).Email; got != customer.Email {
		t.Errorf("the email is now %q", got)
	}
}

func TestOldBodiesArePrunedInBatchesAndStillGuardAgainstRepeats(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	bodies := func() int {
		n, err := schema.Value[int](r.Admin.DB.Read(t.Context()), "SELECT count(*) FROM delivery_bodies")
		r.Must(err)
		return n
	}
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error {
		for i := range 700 {
			inbox.Append(tx, inbox.Encode(inbox.Recharge, "", "", fmt.Appendf(nil, `{"n":%d}`, i)))
		}
		return nil
	}))
	r.Drain()
	r.Post(r.SignRecharge("", []byte(`{"still":"pending"}`)))
	r.Clock.Advance(90 * 24 * time.Hour)
	r.Must(r.Server.RunJob(t.Context(), server.Upkeep))
	if r.Post(r.SignRecharge("", []byte(`{"new":true}`))); bodies() != 705 {
		t.Fatalf("on the 90th day %d bodies are left, want 705", bodies())
	}
	r.Clock.Advance(time.Second)
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error { inbox.Prune(tx, tx.Now, 0); return nil }))
	if bodies() != 505 {
		t.Errorf("one batch left %d bodies, want 505", bodies())
	}
	r.Must(r.Server.RunJob(t.Context(), server.Upkeep))
	if r.Post(sale.Webhooks[0]); bodies() != 2 {
		t.Errorf("%d bodies are left, want the pending and the new one", bodies())
	}
	r.Deliver(r.SignShopify("orders/paid", append(bytes.Clone(sale.Webhooks[0].Body), ' ')))
	r.WantOrders(1)
}

func TestAFileServesOneTassoAccount(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Stop()
	for _, other := range []struct{ url, project string }{{url: r.RechargeURL}, {project: "production"}} {
		config := r.Config
		account := &config.Vendors.Tasso
		account.URL, account.ProjectID = cmp.Or(other.url, account.URL), cmp.Or(other.project, account.ProjectID)
		if _, err := server.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "belongs to Tasso project "+tassosim.ProjectID) {
			t.Errorf("with %+v the start gives %v", other, err)
		}
	}
	r.Config.Vendors.Tasso.URL += "/"
	r.Start()
}
