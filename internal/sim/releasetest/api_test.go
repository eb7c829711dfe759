package releasetest

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

const address = `{"first_name": "Sam", "last_name": "Sample", "line1": "12 Example Road", "line2": "Apt 1", "city": "Provo", "state": "UT", "zip": "84604", "country": "US", "phone": "+12025550100"}`

// calls use every route, query parameter and request field of the release, and those of api.md as they stand there.
// Each is a method, a path and a body. See expand for the braces.
var calls = []string{
	`PUT /api/subscribers/7012345678901 {"email": "someone@example.com", "first_name": "Sam", "last_name": "Sample",
		"date_of_birth": "1990-04-12", "sex": "female", "rotation_order": ["performance", "longevity", "energy"]}`,
	`PUT /api/subscribers/7012345678901/next_panel {"panel": "energy"}`,
	"GET /api/orders/{replaced}",
	"GET /api/problems",

	"POST /api/pause",
	"GET /api/status",
	"POST /api/resume",
	"GET /api/trends",
	"GET /api/search?q={ordered}",
	"GET /api/explain?q={extra_open}",
	"GET /api/audit",
	"POST /api/audit/repair",

	`PUT /api/subscribers/7012345678903 {"id": "7012345678903", "shopify_customer_id": "gid://shopify/Customer/7012345678903",
		"phone": "+12025550100", "sex": "male", "rotation_order": ["performance", "longevity"], "next_panel": "longevity", "position": 1, "cycle": 2,
		"recharge_subscription_id": "410999999", "tasso_patient_id": "", "recharge": "", "renews_on": ""}`,
	"POST /api/imports/subscribers?dry_run=true " + subscribersCSV,
	"POST /api/imports/subscribers " + manySubscribers(),
	"GET /api/subscribers",
	"GET /api/subscribers?cursor={ordered.customer}",
	"GET /api/subscribers/{cycle_two.customer}",
	"GET /api/subscribers/{second_subscription.customer}/detail",
	"GET /api/exports/subscribers",
	"DELETE /api/subscribers/{cycle_two_cancelled.customer}",

	"POST /api/imports/kits?dry_run=true " + kitsCSV,
	"POST /api/imports/kits " + manyKits(),
	"GET /api/orders",
	"GET /api/orders?stage=held&cursor=80",
	"GET /api/orders/{replaced}-2",
	"GET /api/orders/{possible_duplicate}",
	`POST /api/orders/{possible_duplicate}/link {"tasso_order_id": "{possible_duplicate.candidate}"}`,
	`POST /api/orders/{unconfirmed_not_at_tasso}/resend {"resend_token": "RESEND_TOKEN"}`,
	`POST /api/orders/{order_refunded}/retry {"despite": "order_refunded"}`,
	"POST /api/orders/{no_charge}/cancel",
	"POST /api/orders/{bad_address}/address " + address,
	`POST /api/orders/{likely_gift}/assign {"shopify_customer_id": "{unpaid.customer}"}`,
	`POST /api/orders/{kit_trouble}/replace {"address": ` + address + `}`,
	`POST /api/orders/{extra_open}/extra {"unit": 2}`,
	`POST /api/retries {"reason": "no_kit_line", "sku": "BOTTLE"}`,

	"GET /api/problems?kind=extra_kits&cursor=1",
	`POST /api/problems/resolve {"ids": ["{problem}"]}`,
	`POST /api/problems/resolve {"kind": "wrong_panel"}`,

	"GET /api/deliveries",
	"GET /api/deliveries?sender=shopify&topic=orders/paid&state=done&cursor=100",
	"GET /api/deliveries/100",
	"POST /api/deliveries/100/replay",

	"GET /api/notifications",
	"GET /api/notifications?channel=events&unsent=true&cursor=1000",
	"POST /api/notifications/1/resend",
	"POST /api/notifications/{unsent}/drop",
}

// manySubscribers and manyKits fill a page, so that the listings have a next_cursor.
func manySubscribers() string {
	return rows("shopify_customer_id,email", "70123456%05d,someone%[1]d@example.com")
}
func manyKits() string { return rows("shopify_order_id,tasso_order_id", "55012345%05d,imported-%[1]d") }

func rows(header, format string) string {
	lines := []string{header}
	for n := 1; n <= 100; n++ {
		lines = append(lines, fmt.Sprintf(format, n))
	}
	return strings.Join(lines, "\n")
}

// call makes a request with the headers that the release described.
func (s *shop) call(token, method, target, body string) (status int, reply []byte) {
	s.T.Helper()
	request, err := http.NewRequestWithContext(s.T.Context(), method, s.URL+target, strings.NewReader(body))
	s.Must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Onekit-Operator": {"support-desk"}, "Onekit-Note": {"a test"}}
	response, err := http.DefaultClient.Do(request)
	s.Must(err)
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	s.Must(err)
	return response.StatusCode, reply
}

func TestTheReleasedAPIStillAnswers(t *testing.T) {
	t.Parallel()
	s, api := newShop(t), decode[*openAPI](t, pinned(t, "openapi.json.gz"))
	api.t, api.seen = t, make(map[string]bool)
	s.Start()
	s.Drain()
	token := decode[struct {
		Token string `json:"resend_token"`
	}](t, s.get("/api/orders/"+s.Cases["unconfirmed_not_at_tasso"].Order)).Token

	used := make(map[string]bool) // operations, and their query parameters
	for call := range strings.SplitSeq(s.expand(strings.Join(calls, "\x00")), "\x00") {
		method, rest, _ := strings.Cut(strings.ReplaceAll(call, "RESEND_TOKEN", token), " ")
		target, body, _ := strings.Cut(rest, " ")
		parsed, err := url.Parse(target)
		must(t, err)
		route := api.route(parsed.Path)
		name, described := method+" "+route, api.Paths[route][strings.ToLower(method)]
		used[name] = true
		for parameter := range parsed.Query() {
			used[name+"?"+parameter] = true
		}
		if schema := described.RequestBody.schema(); schema != nil {
			api.check(name+": request", *schema, []byte(body), false)
		}
		if status, reply := s.call(s.Config.AdminToken, method, target, body); status != http.StatusOK {
			t.Errorf("%s %s was answered %d: %s", method, target, status, reply)
		} else if schema := described.Responses["200"].schema(); schema != nil {
			api.check(name+": reply", *schema, reply, true)
		} else if header, _, _ := strings.Cut(subscribersCSV, "\n"); !strings.Contains(string(reply), header) {
			t.Errorf("%s lacks the released columns: %.200s", name, reply)
		}
	}
	s.wantReleasedErrors(api)
	s.Drain() // the skipped SKUs are counted again as the upgrade reconciles each order
	api.check("GET /api/status: reply", *api.Paths["/api/status"]["get"].Responses["200"].schema(), s.get("/api/status"), true)

	for route, operations := range api.Paths {
		for method, described := range operations {
			name := strings.ToUpper(method) + " " + route
			if !used[name] {
				t.Errorf("no call is %s", name)
			}
			for _, parameter := range described.Parameters {
				if parameter.In == "query" && !used[name+"?"+parameter.Name] {
					t.Errorf("no call of %s has %s", name, parameter.Name)
				}
			}
		}
	}
	api.seen["ProblemPage.next_cursor"] = true // the file has less than a page of problems
	for name, schema := range api.Components.Schemas {
		for field := range schema.Properties {
			if !api.seen[name+"."+field] {
				t.Errorf("no request or reply had %s.%s", name, field)
			}
		}
	}
}

// wantReleasedErrors checks the statuses and codes that api.md lists for a refused call.
func (s *shop) wantReleasedErrors(api *openAPI) {
	s.T.Helper()
	token, ordered := s.Config.AdminToken, "/api/orders/"+s.Cases["ordered"].Order
	for _, want := range []struct {
		status                            int
		code, token, method, target, body string
	}{
		{400, "invalid", token, "PUT", "/api/subscribers/1", `{"emial": ""}`},
		{401, "unauthorized", "wrong", "GET", ordered, ""},
		{404, "not_found", token, "GET", "/api/orders/1", ""},
		{405, "method_not_allowed", token, "DELETE", ordered, ""},
		{409, "conflict", token, "POST", ordered + "/cancel", ""},
		{413, "too_large", token, "PUT", "/api/subscribers/1", `{"email": "` + strings.Repeat("x", 64<<10) + `"}`},
	} {
		status, reply := s.call(want.token, want.method, want.target, want.body)
		api.check(want.code, jsonSchema{Ref: "ErrorReply"}, reply, true)
		if code := decode[struct{ Error struct{ Code string } }](s.T, reply).Error.Code; status != want.status || code != want.code {
			s.T.Errorf("%s %s was answered %d %s, want %d %s", want.method, want.target, status, code, want.status, want.code)
		}
	}
}
