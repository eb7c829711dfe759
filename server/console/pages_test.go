package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/console"
	"onekit/tasso/tassosim"
)

const markup = `<img src=x>'"`

// troubledShop has markup in a name, an address and a vendor's words, and a problem of every kind.
func troubledShop(t *testing.T) *rigtest.Rig {
	t.Helper()
	r := rigtest.New(t)
	customer := r.NewCustomer()
	customer.FirstName, customer.Address.Line1 = markup, markup
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadRequest, Body: fmt.Sprintf(`{"message":%q}`, markup)})
	sale := r.Sell(r.Checkout(r.Enrol(customer), shopsim.Performance))

	sellUnknown(r, markup)
	sellUnknown(r, "MUG")

	subjects := map[journal.Kind]journal.Subject{
		journal.DeliveryFailing: journal.Delivery(1), journal.DeliveryUnreadable: journal.Delivery(2), journal.VendorDown: journal.Vendor("tasso"),
		journal.WrongPanel: journal.Charge(sale.ChargeID), journal.DataRequest: journal.Subscriber(customer.ID), journal.StillPaused: journal.Service,
		journal.BadCatalog: catalog.Subject,
	}
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error {
		for _, kind := range journal.Kinds() {
			problem := journal.Problem{Kind: kind, Subject: journal.Order(sale.OrderID), Cause: "a test", Private: markup}
			if subject, other := subjects[kind]; other {
				problem.Subject = subject
			}
			journal.Open(tx, problem)
		}
		return nil
	}))
	return r
}

// crawl visits every page that links lead to, and one for each sort of query.
func crawl(tab *tab, visit func(page)) {
	tab.t.Helper()
	values := regexp.MustCompile(`=[^&]*`)
	seen := map[string]bool{}
	for queue := []string{"/", "/search?q=" + url.QueryEscape(markup)}; len(queue) > 0; queue = queue[1:] {
		if sort := values.ReplaceAllString(queue[0], ""); !seen[sort] {
			seen[sort] = true
			page := tab.get(queue[0]).want(http.StatusOK)
			if strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
				visit(page)
				queue = append(queue, page.links()...)
			} else if !strings.HasPrefix(page.header.Get("Content-Disposition"), "attachment") {
				tab.t.Errorf("%s is neither a page nor a download", page.path)
			}
		}
	}
}

func TestEveryLinkWorksAndTextStaysText(t *testing.T) {
	t.Parallel()
	var showingMarkup int
	crawl(signedIn(t, troubledShop(t)), func(p page) {
		if strings.Contains(p.html, "<img src=x") || strings.Contains(p.html, "ZgotmplZ") {
			t.Errorf("%s has text that became markup", p.path)
		}
		if strings.Contains(textOf(p.html), markup) {
			showingMarkup++
		}
		if !strings.HasPrefix(p.header.Get("Content-Security-Policy"), "default-src 'none'") || p.header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s has the headers %v", p.path, p.header)
		}
	})
	if showingMarkup < 15 {
		t.Errorf("only %d pages showed the text at all", showingMarkup)
	}
}

func TestNoPageShowsAShellCommand(t *testing.T) {
	t.Parallel()
	r := troubledShop(t)
	sent, refunded := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance)), sellToBadAddress(r)
	r.Deliver(r.Refund(refunded.OrderID).Webhooks...)
	r.Deliver(r.RequestData(shopsim.Customer{Email: "guest@example.com"}))
	held := sellToBadAddress(r)
	sellUnconfirmed(r, remotesim.Fault{Status: http.StatusBadGateway})

	tab := signedIn(t, r)
	command := regexp.MustCompile("(<code>|`)onekit |\\s--[a-z]|%!")
	check := func(p page) {
		if found := command.FindString(p.html); found != "" {
			t.Errorf("%s shows %q: %s", p.path, found, textOf(p.html))
		}
	}
	check(tab.get("/service/pause").submit().want(http.StatusOK, "until someone resumes"))
	check(tab.get("/problems/resolve?kind=bad_address").submit("note", "x").want(http.StatusOK, "ships nothing"))
	crawl(tab, check)
	for _, path := range []string{"/kits/1", "/subscribers/1", "/deliveries/999", "/deliveries?topic=none", "/explain?q=1", "/problems?kind=x", "/problems/resolve?id=999"} {
		check(tab.get(path))
	}
	check(tab.get("/notifications/999/drop").submit().want(http.StatusNotFound))
	check(tab.get("/explain?q="+rigtest.Ref(refunded)).want(http.StatusOK, "unless someone retries it"))
	check(tab.get("/kits/"+rigtest.Ref(held)+"/assign").submit("subscriber", "5").want(http.StatusConflict, "no subscriber 5"))
	check(tab.get("/kits/"+rigtest.Ref(refunded)+"/retry").submit("despite", "").want(http.StatusConflict, "refunded"))
	check(tab.get("/kits/"+rigtest.Ref(sent)+"/cancel").submit().want(http.StatusConflict, "or replace it"))
	kits, err := r.Admin.Kits(t.Context(), "", 0)
	r.Must(err)
	for _, kit := range kits.Kits {
		for _, action := range admin.KitActions {
			check(tab.get("/kits/" + kit.Ref + "/" + action.Name).submit())
		}
	}
}

func TestEveryKindHasAButtonAndARunbookEntry(t *testing.T) {
	t.Parallel()
	tab := signedIn(t, troubledShop(t))
	runbook := tab.get("/runbook")
	for _, kind := range journal.Kinds() {
		listed := tab.get("/problems?kind="+string(kind)).want(http.StatusOK, kind.Title(), "A test")
		listed.click("Resolve").want(http.StatusOK, "Resolve 1 problem")
		if !strings.Contains(listed.html, `href="/runbook#`+string(kind)) || !strings.Contains(runbook.html, fmt.Sprintf("id=%q", kind)) {
			t.Errorf("%s has no link to its entry, or no entry", kind)
		}
	}
}

func TestACopyOffersAndTakesNoAction(t *testing.T) {
	t.Parallel()
	r := troubledShop(t)
	r.Stop()
	db, err := schema.Open(t.Context(), r.Config.DB, schema.Options{Mode: schema.ReadOnly})
	r.Must(err)
	t.Cleanup(func() { r.Must(db.Close()) })
	copied := httptest.NewServer(console.New(console.Config{Admin: admin.New(db), Token: "token", Log: r.Config.Log}))
	t.Cleanup(copied.Close)

	tab := newTab(t, copied.URL)
	tab.get(console.SignInURL("", "token"))
	// A link to an action would be answered 403, which ends the crawl.
	crawl(tab, func(p page) { p.want(http.StatusOK, "Read-only") })
	tab.request(http.MethodPost, "/service/pause", "").want(http.StatusForbidden, "can change nothing")
}

func TestSearchFindsAKitByAnyName(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	order := r.WantOrders(1)[0]
	r.Tasso.SetStatus(order.ID, "inTransitToPatient")
	r.Run(server.Poll)
	tracking := r.Tasso.Order(order.ID).TrackingNumber

	tab := signedIn(t, r)
	for _, text := range []string{sale.OrderName, rigtest.Ref(sale), fmt.Sprint(sale.ChargeID), order.ID, tracking} {
		tab.get("/search?q="+url.QueryEscape(text)).want(http.StatusOK, "Timeline", tracking)
	}
	for _, text := range []string{sale.Customer.Email, sale.Customer.LastName} {
		tab.get("/search?q="+url.QueryEscape(text)).want(http.StatusOK, "Recharge agrees").click(sale.OrderName).want(http.StatusOK, tracking)
	}
	tab.get("/explain?q=order:"+rigtest.Ref(sale)).want(http.StatusOK, "What happens next", "Kit shipped")
	tab.get("/search?q=nobody").want(http.StatusOK, "Nothing found")
}

func TestBadAddressesGetAPageThatSaysWhy(t *testing.T) {
	t.Parallel()
	tab := signedIn(t, rigtest.New(t))
	for _, path := range []string{"/nowhere", "/kits/1", "/kits/x/retry", "/subscribers/x", "/subscribers/1/edit", "/deliveries/1", "/explain?q=1"} {
		tab.get(path).want(http.StatusNotFound, "Go to the overview")
	}
	for _, path := range []string{"/kits?stage=x", "/problems?kind=x", "/deliveries?sender=x", "/notifications?channel=x"} {
		tab.get(path).want(http.StatusBadRequest, `"x"`)
	}
}

func TestAFloodOfProblemsIsPaged(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error {
		for id := range int64(1050) {
			journal.Open(tx, journal.Problem{Kind: journal.DeliveryUnreadable, Subject: journal.Delivery(id + 1)})
		}
		journal.Open(tx, journal.Problem{Kind: journal.BackupStale, Subject: journal.Service})
		return nil
	}))
	overview := signedIn(t, r).get("/").want(http.StatusOK, journal.BackupStale.Title())
	first := overview.click("See all 1,050")
	second := first.click("Next page").want(http.StatusOK, "Delivery 101 ", "First page")
	for i, p := range []page{overview, first, second} {
		if got, want := strings.Count(p.html, ">Replay<"), []int{3, admin.PageSize, admin.PageSize}[i]; got != want {
			t.Errorf("%s has %d rows, want %d", p.path, got, want)
		}
	}
}
