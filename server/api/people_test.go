package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
)

const partner = `{"first_name":"Robin","last_name":"Partner","date_of_birth":"1980-05-06","sex":"female"}`

func addPerson(r *rigtest.Rig, holder shopsim.Customer, body string) admin.Subscriber {
	return rigtest.API[admin.Subscriber](r, http.MethodPost, fmt.Sprintf("/api/subscribers/%d/people", holder.ID), body)
}

func actOn(r *rigtest.Rig, sale shopsim.Sale, action, body string) admin.Result {
	return rigtest.API[admin.Result](r, http.MethodPost, "/api/orders/"+rigtest.Ref(sale)+"/"+action, body)
}

func addressedTo(customer shopsim.Customer, first, last string) shopsim.Option {
	customer.FirstName, customer.LastName = first, last
	return shopsim.ShipTo(customer)
}

func TestAPersonIsAddedOnceUnderTheNextNumber(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	holder := r.NewSubscriber()
	for _, c := range []struct{ body, suffix string }{{partner, "-2"}, {partner, "-2"}, {strings.Replace(partner, "1980", "2001", 1), "-3"}} {
		if got := addPerson(r, holder, c.body); string(got.ID) != fmt.Sprint(holder.ID, c.suffix) {
			t.Errorf("%s became %s, want %s", c.body, got.ID, c.suffix)
		}
	}
	for _, c := range []struct {
		account int64
		body    string
		status  int
	}{
		{holder.ID, `{"first_name":"Robin"}`, http.StatusBadRequest},
		{holder.ID, `{"first_name":"Robin","last_name":"Partner"}`, http.StatusConflict},
		{holder.ID + 1, partner, http.StatusNotFound},
	} {
		if status, reply := r.Request(http.MethodPost, fmt.Sprintf("/api/subscribers/%d/people", c.account), c.body); status != c.status {
			t.Errorf("%s was answered %d: %s", c.body, status, reply)
		}
	}
	detail := rigtest.API[admin.SubscriberDetail](r, http.MethodGet, fmt.Sprintf("/api/subscribers/gid://shopify/Customer/%d-2/detail", holder.ID), "")
	if detail.FirstName != "Robin" || len(detail.OtherPeople) != 2 || detail.OtherPeople[0].FirstName != holder.FirstName {
		t.Errorf("the second person is %+v", detail)
	}
}

func TestSearchAndExplainTellThePeopleOfAnAccountApart(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	holder := r.NewSubscriber()
	second := addPerson(r, holder, partner)
	r.Sell(r.Checkout(holder, shopsim.Energy))
	theirs := r.Sell(r.Checkout(holder, shopsim.Energy, addressedTo(holder, "Robin", "Partner")))
	for _, name := range []string{string(second.ID), second.GID, "subscriber:" + string(second.ID)} {
		told := rigtest.API[admin.Explanation](r, http.MethodGet, "/api/explain?q="+name, "")
		if len(told.Subscribers) != 1 || told.Subscribers[0].ID != second.ID || len(told.Kits) != 1 || told.Kits[0].OrderID != theirs.OrderID {
			t.Errorf("%s is explained as %+v with %+v", name, told.Subscribers, told.Kits)
		}
	}
	if found := rigtest.API[admin.Matches](r, http.MethodGet, "/api/search?q="+holder.Email, ""); len(found.Subscribers) != 2 || len(found.Kits) != 2 {
		t.Errorf("the account's email finds %+v", found)
	}
}

func TestAnExportOfSeveralPeopleImportsBackUnchanged(t *testing.T) {
	t.Parallel()
	r, fresh := rigtest.New(t), rigtest.New(t)
	holder := r.NewSubscriber()
	addPerson(r, holder, strings.Replace(partner, "{", `{"rotation_order":["energy","longevity"],"position":1,`, 1))
	_, exported := r.Request(http.MethodGet, "/api/exports/subscribers", "")
	rigtest.WantContains(t, string(exported), fmt.Sprintf("\ngid://shopify/Customer/%d-2,", holder.ID))
	r.WantCount("unchanged rows", rigtest.API[admin.ImportResult](r, http.MethodPost, "/api/imports/subscribers", string(exported)).Unchanged, 2)
	r.WantCount("added rows", rigtest.API[admin.ImportResult](fresh, http.MethodPost, "/api/imports/subscribers", string(exported)).Added, 2)
	if _, again := fresh.Request(http.MethodGet, "/api/exports/subscribers", ""); string(again) != string(exported) {
		t.Errorf("a new file exports\n%s of\n%s", again, exported)
	}
}

func TestAnImportRefusesAPersonsIDThatBecameADate(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	for cell, good := range map[string]bool{
		"77-2": true, "'77-3": true, "Feb-77": false, "1977-02": false, "1977-02-01": false, "1977-12-12": false, "2/1/1977": false, "77-1": false,
	} {
		if status, reply := r.Request(http.MethodPost, "/api/imports/subscribers", "shopify_customer_id,first_name\n"+cell+",Robin\n"); (status == http.StatusOK) != good {
			t.Errorf("%s was answered %d: %s", cell, status, reply)
		}
	}
}

func TestAssigningTiesTheSubscriptionUnlessDeclined(t *testing.T) {
	t.Parallel()
	for declined, renewalKits := range map[bool]int{false: 2, true: 1} {
		r := rigtest.New(t, func(c *server.Config) { c.PublicURL = "https://kits.example.com" })
		holder := r.NewSubscriber()
		second := addPerson(r, holder, partner)
		sale := r.Sell(r.Checkout(holder, shopsim.Energy, addressedTo(holder, "Bobbie", "Partner")))
		_, shown := r.Request(http.MethodGet, "/api/orders/"+rigtest.Ref(sale), "")
		rigtest.WantContains(t, string(shown), `"reason":"likely_gift"`, `"parcel_name":"Bobbie Partner"`, `"person":"Ada Example"`, `"panel":"energy"`,
			`"details_url":"https://kits.example.com/details/`, `"id":"`+string(second.ID))

		actOn(r, sale, "assign", fmt.Sprintf(`{"shopify_customer_id":%q,"this_kit_only":%t}`, second.ID, declined))
		r.Drain()
		r.SellRenewal(sale)
		for _, order := range r.WantOrders(renewalKits) {
			if order.SubjectID != "shopify-"+string(second.ID) {
				t.Errorf("a kit went under %s", order.SubjectID)
			}
		}
	}
}

func TestARetryWhoseCauseStandsChangesNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewSubscriber()
	customer.Address.ZIP = "972055"
	sale := r.Sell(r.Checkout(customer, shopsim.Energy))
	before := r.WantKit(sale, fulfillment.Held, fulfillment.BadAddress)
	one, all := actOn(r, sale, "retry", ""), rigtest.API[admin.Result](r, http.MethodPost, "/api/retries", `{"reason":"bad_address"}`)
	if one.Changed || all.Changed || !strings.Contains(one.Message, "is held") {
		t.Errorf("the retries gave %+v and %+v", one, all)
	}
	r.WantCount("history entries", len(r.Kit(sale).History), len(before.History))
}

func TestAnAddressTakesACompanyAndIgnoresAName(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.SendAfter = time.Hour })
	customer := r.NewSubscriber()
	sale := r.Sell(r.Checkout(customer, shopsim.Energy))
	actOn(r, sale, "address", `{"first_name":"Front","last_name":"Desk","company":"Acme","line1":"1 Mill Rd","city":"Provo","state":"UT","zip":"84604"}`)
	actOn(r, sale, "retry", "")
	r.Drain()
	if order := r.WantShipped(sale); order.OrderedTo.Line2 != "Acme" || order.OrderedFor.FirstName != customer.FirstName {
		t.Errorf("the kit went to %+v at %+v", order.OrderedFor, order.OrderedTo)
	}
	r.UpdateSubscriber(customer, `{"last_name":"Renamed","phone":"+12025550199"}`)
	if shown := r.Kit(sale).Address; shown.LastName != customer.LastName || shown.Phone != r.WantShipped(sale).OrderedFor.Phone {
		t.Errorf("the kit shows %+v, which Tasso never got", shown)
	}
}
