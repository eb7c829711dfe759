package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

func sellToBadAddress(r *rigtest.Rig) shopsim.Sale {
	customer := r.NewSubscriber()
	customer.Address.ZIP = "972"
	return r.Sell(r.Checkout(customer, shopsim.Performance))
}

func sellAsGift(r *rigtest.Rig) {
	customer := r.NewSubscriber()
	customer.FirstName, customer.LastName = "Robin", "Giftee"
	r.Sell(r.Checkout(customer, shopsim.Performance))
}

func sellUnconfirmed(r *rigtest.Rig, fault remotesim.Fault) {
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, fault)
	r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	for _, order := range r.Tasso.Orders() {
		r.Tasso.SetStatus(order.ID, "inTransitToPatient") // onekit won't adopt one that has shipped
	}
	r.Live(1, time.Hour)
}

func TestTheOverviewsButtonsClearProblems(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		kind   journal.Kind
		cause  func(*rigtest.Rig)
		clicks []string
		typed  []string
		kits   int // at Tasso afterwards
	}{
		{journal.BadAddress, func(r *rigtest.Rig) { sellToBadAddress(r) }, []string{"Correct the address"}, []string{"zip", "97205"}, 1},
		{journal.NoCharge, func(r *rigtest.Rig) {
			customer := r.NewSubscriber()
			customer.Address.City = ""
			r.Sell(r.Buy(customer, shopsim.OneOffKit()))
			r.Live(1, time.Hour)
		}, []string{"Cancel the kit"}, []string{"note", "refunded by cheque"}, 0},
		{journal.LikelyGift, sellAsGift, []string{"It is the same person"}, nil, 1},
		{journal.LikelyGift, sellAsGift, []string{"Assign"}, []string{"subscriber", "7200000000001"}, 1},
		{journal.WrongSex, func(r *rigtest.Rig) {
			customer := r.NewSubscriber()
			customer.Sex = shopsim.Male
			r.Sell(r.Checkout(customer, shopsim.Performance))
		}, []string{"Send their variant"}, nil, 1},
		{journal.NoSubscriber, func(r *rigtest.Rig) {
			r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance))
			r.Wait(time.Hour)
		}, []string{"Add the subscriber"}, []string{"sex", "female", "date_of_birth", "1985-03-24", "rotation", "Performance, Energy"}, 1},
		{journal.Unconfirmed, func(r *rigtest.Rig) { sellUnconfirmed(r, remotesim.Fault{Status: 502}) }, []string{"Send again"}, nil, 1},
		{journal.Unconfirmed, func(r *rigtest.Rig) { sellUnconfirmed(r, remotesim.Fault{Status: 502, After: true}) },
			[]string{"Link to a Tasso order", "This is the kit"}, nil, 1},
		{journal.KitTrouble, func(r *rigtest.Rig) {
			r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
			r.Tasso.SetStatus(r.WantOrders(1)[0].ID, "rejected")
			r.Live(1, time.Minute)
		}, []string{"Replace the kit"}, nil, 2},
		{journal.ExtraKits, func(r *rigtest.Rig) {
			r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.OneOffKit()), shopsim.WithItem(shopsim.OneOffKit())))
		}, []string{"Send to the same person"}, nil, 3},
		{journal.RefundUnclear, func(r *rigtest.Rig) {
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit()))
			r.Deliver(append(sale.Webhooks, r.RefundMoney(sale.OrderID, 14900).Webhooks[0])...)
		}, []string{"Ship anyway"}, nil, 1},
		{journal.NotShipped, func(r *rigtest.Rig) { r.SellFirstKit(); r.Live(1, 6*rigtest.Day) }, []string{"Write off"}, []string{"note", "she has moved abroad"}, 1},
		{journal.UnknownProduct, func(r *rigtest.Rig) { sellUnknown(r, markup) }, []string{"See the catalog", "Not a kit"}, nil, 0},
		{journal.Unconfirmed, func(r *rigtest.Rig) { sellUnconfirmed(r, remotesim.Fault{Status: 502}) }, []string{"Kits", "Resend the unlisted"}, nil, 1},
		{journal.PanelOwed, func(r *rigtest.Rig) { r.Deliver(r.CancelOrder(sellToBadAddress(r).OrderID).Webhooks...) },
			[]string{"Set the next panel"}, []string{"panel", shopsim.Performance}, 0},
		{journal.StillPaused, func(r *rigtest.Rig) {
			r.Did(r.Admin.Pause(r.T.Context(), rigtest.Tester))
			r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
			r.Wait(2 * time.Hour)
		}, []string{"Resume"}, nil, 1},
		{journal.DataRequest, func(r *rigtest.Rig) { r.Deliver(r.RequestData(r.NewSubscriber())) }, []string{"Resolve"}, []string{"note", "sent"}, 0},
	} {
		t.Run(test.clicks[0], func(t *testing.T) {
			t.Parallel()
			r := rigtest.New(t)
			test.cause(r)
			page := signedIn(t, r).get("/").want(http.StatusOK, test.kind.Title())
			for _, words := range test.clicks {
				page = page.click(words)
			}
			page.doubleClick(test.typed...)
			r.Live(2, time.Minute)
			r.WantProblems()
			r.WantOrders(test.kits)
		})
	}
}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := sellToBadAddress(r)
	form := signedIn(t, r).get("/").click("Correct the address")
	form.submit("zip", "97205", "note", strings.Repeat("x", 1001)).want(http.StatusBadRequest, "over 1000 characters")
	form.submit("zip", strings.Repeat("9", 70_000)).want(http.StatusBadRequest, "over 64 KiB")

	refused := form.submit("line1", `7 "Quoted" Way`, "note", "she wrote in").want(http.StatusBadRequest, "is not a ZIP code")
	saved := refused.submit("zip", "97205").want(http.StatusOK, "is waiting", "console Tester", "she wrote in")
	if saved.path != "/kits/"+rigtest.Ref(sale) || strings.Contains(saved.get(saved.path).html, `role="status"`) {
		t.Errorf("saving led to %s, or its message was shown twice", saved.path)
	}
	if r.Drain(); r.WantOrders(1)[0].OrderedTo.Line1 != `7 "Quoted" Way` {
		t.Errorf("the kit went to %+v", r.Tasso.Orders()[0].OrderedTo)
	}
}

func TestAStalePageCannotResend(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Tasso.SetListLag(2 * time.Hour)
	sellUnconfirmed(r, remotesim.Fault{Status: 502, After: true})
	form := signedIn(t, r).get("/").click("Send again").want(http.StatusOK, "onekit has seen none")
	r.Live(2, time.Hour)
	form.submit().want(http.StatusConflict, "since you looked", r.WantOrders(1)[0].ID)
	r.Drain()
	r.WantOrders(1)
}

func TestAStalePageCannotOverruleAColleague(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadRequest})
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	form := signedIn(t, r).get("/").click("Retry")
	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.CancelRequest{}))
	form.submit().want(http.StatusConflict, "since you looked")
	r.Drain()
	r.WantOrders(0)
}

func TestAStalePageCannotOverruleARefund(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadRequest})
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	form := signedIn(t, r).get("/").click("Retry")
	r.Deliver(r.Refund(sale.OrderID).Webhooks...)
	warned := form.submit().want(http.StatusConflict, "since you looked", "refunded")
	r.Drain()
	r.WantOrders(0)
	warned.doubleClick()
	r.Drain()
	r.WantOrders(1)
}

func TestProblemsAreResolvedAndRetriedTogether(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 2, remotesim.Fault{Status: http.StatusBadRequest})
	for range 2 {
		r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	}
	for range 3 {
		sellToBadAddress(r)
	}
	tab := signedIn(t, r)
	tab.get("/problems?kind=tasso_refused").click("Retry all of these").submit().want(http.StatusOK, "Retried 2 kits")
	r.Drain()
	r.WantOrders(2)

	open := r.Problems()
	tab.get("/problems/resolve").want(http.StatusBadRequest, "Tick the problems")
	ticked := tab.get(fmt.Sprintf("/problems/resolve?id=%d&id=%d", open[0].ID, open[1].ID))
	ticked.submit().want(http.StatusBadRequest, "needs a note")
	ticked.doubleClick("note", "refunded").want(http.StatusOK, "Snoozed 2 problems")
	tab.get("/problems?kind=bad_address").click("Resolve all of these").doubleClick("note", "refunded").want(http.StatusOK, "Snoozed 1 problem")
	r.WantProblems()
}

func TestEditingChangesOnlyWhatWasEdited(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewSubscriber()
	form := signedIn(t, r).get(fmt.Sprint("/subscribers/", customer.ID)).click("Edit")
	r.Sell(r.Checkout(customer, shopsim.Performance)) // gives them a subscription and a patient, which the form has not seen
	want := r.Subscriber(customer)
	form.submit("email", "nonsense").want(http.StatusBadRequest, "not an email").doubleClick("email", "new@example.com")
	if got := r.Subscriber(customer); got.Email != "new@example.com" || got.SubscriptionID != want.SubscriptionID || got.PatientID != want.PatientID {
		t.Errorf("got %+v, from %+v", got, want)
	}
}

func TestAddingDoesNotWriteOverASubscriber(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewSubscriber()
	form := signedIn(t, r).get("/subscribers/new")
	form.submit("customer", "8.2E+17").want(http.StatusBadRequest)
	form.submit("customer", fmt.Sprint(customer.ID), "email", "other@example.com").want(http.StatusConflict, "already a subscriber")
	if got := r.Subscriber(customer).Email; got != customer.Email {
		t.Errorf("their email is now %s", got)
	}
}

func TestErasingNeedsTheID(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance)).Customer
	page := signedIn(t, r).get(fmt.Sprint("/subscribers/", customer.ID))
	form := page.click("Erase")
	form.submit("confirm", "yes").want(http.StatusBadRequest, "nothing was erased")
	page.click("Download their data").want(http.StatusOK, customer.Email, customer.Address.Line1)
	if after := form.doubleClick("confirm", fmt.Sprint(customer.ID)); strings.Contains(after.html, customer.Email) {
		t.Errorf("the page still has their email: %s", textOf(after.html))
	}
}

func TestImportsAndExport(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	tab := signedIn(t, r)
	form := tab.get("/subscribers").click("Import")
	const file = "Customer ID,Email,Panels\n7,seven@example.com,energy|longevity\n"
	form.submit().want(http.StatusBadRequest, "Choose a CSV file")
	form.upload(file+"8,nonsense,\n", "").want(http.StatusBadRequest, "line 3")
	form.upload(file, "1").want(http.StatusOK, "1 to add")
	tab.get("/subscribers").want(http.StatusOK, "No subscribers here")
	exported := form.upload(file, "").want(http.StatusOK, "1 added", "seven@example.com").click("Export")
	form.upload(exported.html, "").want(http.StatusOK, "0 added, 0 updated, 1 unchanged")

	tab.get("/kits").click("Import").upload("order id,tasso id\n1042,order-old\n", "").want(http.StatusOK, "1 added").
		click("Order 1042").want(http.StatusOK, "order-old")
}

func TestReplayAndPause(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	tab := signedIn(t, r)
	listed := tab.get("/deliveries?sender=shopify&state=done")
	if strings.Contains(listed.html, "charge/created") {
		t.Error("the filter let Recharge's through")
	}
	listed.click("orders/paid").want(http.StatusOK, "line_items").click("Replay").doubleClick()
	r.Drain()
	r.WantOrders(1)

	tab.get("/service").click("Pause").doubleClick().want(http.StatusOK, "nothing goes out")
	r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	r.WantOrders(1)
	tab.get("/service").click("Run the audit").want(http.StatusOK, "Passed")
	tab.get("/service/repair").submit().want(http.StatusOK, "No notification is missing")
}

func TestNotificationsAreDroppedAndResent(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	var received atomic.Int32
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		received.Add(1)
	}))
	t.Cleanup(chat.Close)
	r := rigtest.New(t, func(config *server.Config) { config.Notify.AlertURL = chat.URL })
	sellToBadAddress(r)
	r.Wait(time.Minute)
	dropped := signedIn(t, r).get("/notifications?show=unsent").want(http.StatusOK, "Failing").click("Drop").doubleClick()
	up.Store(true)
	dropped.want(http.StatusOK, "Not sent").click("Send again").doubleClick()
	r.Wait(time.Hour)
	unsent, err := r.Admin.Notifications(t.Context(), admin.NotificationFilter{Unsent: true}, 0)
	if r.Must(err); received.Load() != 1 || len(unsent.Notifications) > 0 {
		t.Errorf("the chat got %d messages, and %+v still wait", received.Load(), unsent.Notifications)
	}
}
