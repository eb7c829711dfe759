package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"onekit/internal/journal"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/server/api"
	"onekit/shopify/shopifysim"
)

func TestAPIWantsTheTokenOnEveryRoute(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	handler, parameter := r.Server.Handler(), regexp.MustCompile(`:\w+`)
	for _, route := range api.Routes(nil) {
		for _, header := range []string{"", "Bearer ", "Bearer " + rig.AdminToken[1:], "Basic " + rig.AdminToken, rig.AdminToken} {
			request, reply := httptest.NewRequest(route.Method, parameter.ReplaceAllString(route.Path, "1"), nil), httptest.NewRecorder()
			request.Header.Set("Authorization", header)
			if handler.ServeHTTP(reply, request); reply.Code != http.StatusUnauthorized || !strings.Contains(reply.Body.String(), `"code":"unauthorized"`) {
				t.Errorf("%s %s with %q was answered %d: %s", route.Method, route.Path, header, reply.Code, reply.Body)
			}
		}
	}
}

func TestAPIPutKeepsWhatIsLeftOutAndNeverRewinds(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewCustomer()
	subscription := r.Subscribe(customer, shopsim.Energy)
	path := fmt.Sprint("/api/subscribers/", customer.ID)
	put := func(path, body string) admin.Subscriber {
		return rigtest.API[admin.Subscriber](r, http.MethodPut, path, body)
	}
	first := fmt.Sprintf(`{"email":"ada@example.com","phone":"+12025550100","sex":"female","date_of_birth":"1985-03-24",
		"rotation_order":["performance","longevity","energy"],"position":2,"cycle":4,"recharge_subscription_id":%d}`, subscription)
	if got := put(path, first); got.NextPanel != shopsim.Energy || got.Cycle != 4 || got.SubscriptionID != fmt.Sprint(subscription) {
		t.Fatalf("the new subscriber is %+v", got)
	}
	r.Sell(r.Renew(subscription))
	want := r.Subscriber(customer)
	if want.Position != 0 || want.Cycle != 5 {
		t.Fatalf("after a charge the subscriber is %+v", want)
	}
	_, own := r.Request(http.MethodGet, path, "")
	for _, body := range []string{first, `{}`, `{"email":null,"recharge_subscription_id":null}`, `{"next_panel":"energy"}`, string(own)} {
		if got := put(fmt.Sprint("/api/subscribers/gid://shopify/Customer/", customer.ID), body); !reflect.DeepEqual(got, want) {
			t.Errorf("%s made\n%+v of\n%+v", body, got, want)
		}
	}
	if got := put(path, `{"phone":"","rotation_order":["energy","performance"]}`); got.Phone != "" || got.Email == "" || got.NextPanel != shopsim.Performance {
		t.Errorf("after a new order of panels the subscriber is %+v", got)
	}
	put(path+"/next_panel", `{"panel":"energy"}`)
	r.Drain()
	if held, _ := r.Recharge.Subscription(subscription); held.Variant != shopsim.PanelProduct(shopsim.Energy, customer.Sex).Variant {
		t.Errorf("Recharge holds %s", held.SKU)
	}
	if got := put("/api/subscribers/5", `{"rotation_order":["performance","energy"],"next_panel":"energy"}`); got.Position != 1 {
		t.Errorf("a rotation made with next_panel is %+v", got)
	}
}

func TestAPIErrorsHaveACodeAndACause(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Energy))
	before := r.Subscriber(sale.Customer)
	person, order := fmt.Sprint("PUT /api/subscribers/", sale.Customer.ID), "POST /api/orders/"+rigtest.Ref(sale)
	for _, c := range []struct {
		call, body string
		status     int
		code       admin.Code
		message    string
	}{
		{"GET /api/nothing", "", 404, admin.NotFound, "no such route"},
		{"PATCH /api/problems", "", 405, "method_not_allowed", "method"},
		{"GET /api/subscribers/5", "", 404, admin.NotFound, "no subscriber 5"},
		{"GET /api/subscribers/ada", "", 400, admin.Invalid, "not a Shopify customer id"},
		{"GET /api/orders/5", "", 404, admin.NotFound, "no kit"},
		{"GET /api/problems?kind=x", "", 400, admin.Invalid, "no kind"},
		{"GET /api/problems?snoozed=yes", "", 400, admin.Invalid, "true or false"},
		{"POST /api/unlisted/resend", "", 400, admin.Invalid, "each kit and its version"},
		{"POST /api/retries", `{"sku":"PERF-F","up_to":"5"}`, 400, admin.Invalid, "needs a reason"},
		{order + "/replace", `{"version":"old"}`, 409, admin.Conflict, "since you looked"},
		{"GET /api/problems?cursor=x", "", 400, admin.Invalid, "cursor"},
		{person, `{"email":`, 400, admin.Invalid, "can't be read"},
		{person, `{}}`, 400, admin.Invalid, "more than one"},
		{person, `[]`, 400, admin.Invalid, "the body can't be a JSON array"},
		{person, `{"emial":"a@example.com"}`, 400, admin.Invalid, "emial"},
		{person, `{"position":"1"}`, 400, admin.Invalid, "^position can't be a JSON string"},
		{person, `{"first_name":"New","email":"x","sex":"x"}`, 400, admin.Invalid, "email: .*; sex: "},
		{person, `{"first_name":"New","rotation_order":["sleep"]}`, 400, admin.Invalid, "no panel"},
		{person, `{"rotation_order":[]}`, 400, admin.Invalid, "can't be emptied"},
		{person, `{"recharge_subscription_id":{"id":5}}`, 400, admin.Invalid, "not an id"},
		{person, `{"shopify_customer_id":"5","first_name":"New"}`, 400, admin.Invalid, "customer 5"},
		{person, `{"first_name":"` + strings.Repeat("x", 70_000) + `"}`, 413, "too_large", "64 KiB"},
		{person + "/next_panel", `{"panel":"sleep"}`, 400, admin.Invalid, "not in the subscriber's rotation"},
		{"PUT /api/subscribers/5", fmt.Sprintf(`{"rotation_order":["energy"],"recharge_subscription_id":"%d"}`, sale.SubscriptionID), 409, admin.Conflict, "another subscriber"},
		{order + "/cancel", "", 409, admin.Conflict, "already Tasso order"},
		{order + "/assign", `{"shopify_customer_id":"ada"}`, 400, admin.Invalid, "not a Shopify customer id"},
		{"POST /api/imports/subscribers", "customer id\nx\n", 400, admin.Invalid, "line 2"},
	} {
		method, path, _ := strings.Cut(c.call, " ")
		status, body := r.Request(method, path, c.body)
		var reply struct{ Error admin.Error }
		if err := json.Unmarshal(body, &reply); err != nil || status != c.status || reply.Error.Code != c.code || !regexp.MustCompile(c.message).MatchString(reply.Error.Message) {
			t.Errorf("%s %.60s was answered %d %s, want %d, %s and %q", c.call, c.body, status, body, c.status, c.code, c.message)
		}
	}
	if after := r.Subscriber(sale.Customer); !reflect.DeepEqual(after, before) {
		t.Errorf("a refused call made\n%+v of\n%+v", after, before)
	}
}

func TestAPIActionClickedManyTimesAtOnceHappensOnce(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Energy))
	handler, replies := r.Server.Handler(), make(chan string)
	const clicks = 10
	for range clicks {
		go func() {
			request, reply := httptest.NewRequest(http.MethodPost, "/api/orders/"+rigtest.Ref(sale)+"/replace", nil), httptest.NewRecorder()
			request.Header = http.Header{"Authorization": {"Bearer " + rig.AdminToken}, "Onekit-Operator": {"pat"}, "Onekit-Note": {"lost"}}
			handler.ServeHTTP(reply, request)
			replies <- reply.Body.String()
		}()
	}
	var all string
	for range clicks {
		all += <-replies
	}
	if strings.Count(all, `"changed":true`) != 1 || strings.Count(all, `"changed":false`) != clicks-1 {
		t.Errorf("the replies are\n%s", all)
	}
	r.Drain()
	r.WantOrders(2)
	if history := r.Kit(sale).History; !slices.ContainsFunc(history, func(m journal.Entry) bool { return m.Actor == "api pat" && m.Private == "lost" }) {
		t.Errorf("the history does not say who and why: %+v", history)
	}
}

func TestAPIOrdersAndProblemsKeepTheirFieldNames(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Energy, shopsim.EditOrder(func(o *shopifysim.Order) { o.Address.Country, o.Address.CountryCode = "Canada", "CA" })))
	for path, wants := range map[string][]string{
		"/api/orders/" + rigtest.Ref(sale): {`"state":"held"`, `"reason":"bad_address"`, `"tasso_order_id":""`, `"status":""`, `"tracking_number":""`, `"history":[{`},
		"/api/problems":                    {`{"problems":[{`, `"kind":"bad_address"`, `"subject":"order:` + rigtest.Ref(sale), `"cause":"the`, `"next_step":"Ask`},
		"/api/problems?kind=unconfirmed":   {`{"problems":[]}`},
	} {
		_, body := r.Request(http.MethodGet, path, "")
		for _, want := range wants {
			if !strings.Contains(string(body), want) {
				t.Errorf("%s lacks %s: %s", path, want, body)
			}
		}
	}
}
