package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/tasso/tassosim"
)

func sellUnknown(r *rigtest.Rig, sku string) {
	r.Sell(r.Buy(r.NewCustomer(), shopsim.Product{SKU: sku, Title: sku, Cents: 900}))
}

func TestResolveAllCoversOnlyTheProblemsShown(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	var last int64
	open := func(n int) {
		r.Write(func(tx *schema.Tx) {
			for range n {
				last++
				journal.Open(tx, journal.Problem{Kind: journal.DeliveryUnreadable, Subject: journal.Delivery(last)})
			}
		})
	}
	open(106)
	tab := signedIn(t, r)
	listed := tab.get("/problems?kind=delivery_unreadable")
	open(1)
	form := listed.click("Resolve all of these").want(http.StatusOK, "closes 106 problems for good", "And 6 more")
	open(1)
	form.doubleClick("note", "upgraded").want(http.StatusOK, "Resolved 106 problems")

	// A form that is reached with no list before it covers what it shows itself.
	form = tab.get("/problems/resolve?kind=delivery_unreadable")
	open(1)
	form.doubleClick("note", "upgraded").want(http.StatusOK, "Resolved 2 problems")
	r.WantProblems(journal.DeliveryUnreadable)
}

func TestRetryAllCoversOnlyTheKitsShown(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 2, remotesim.Fault{Status: http.StatusBadRequest})
	shown := r.SellFirstKit()
	listed := signedIn(t, r).get("/problems?kind=tasso_refused")
	r.SellFirstKit()
	listed.click("Retry all of these").want(http.StatusOK, shown.OrderName).submit().want(http.StatusOK, "Retried 1 kit")
	r.Drain()
	r.WantShipped(shown)
	r.WantProblems(journal.TassoRefused)
}

func TestIgnoreAllCoversOnlyTheProductsShown(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sellUnknown(r, "MUG & SAUCER")
	sellUnknown(r, "CAP")
	listed := signedIn(t, r).get("/catalog").want(http.StatusOK, "cfg-vitamin-d", "BOTTLE")
	sellUnknown(r, "NEW-KIT")
	after := listed.click("None of these is a kit").doubleClick().want(http.StatusOK, "Marked as no kit: CAP, MUG & SAUCER.", "Marked by console Tester")
	if open := r.Problems(); len(open) != 1 || !strings.HasSuffix(open[0].Cause, ": NEW-KIT") {
		t.Errorf("the open problems are %+v", open)
	}
	form := after.click("Mark a product as no kit")
	form.submit("sku", "VITD-KIT").want(http.StatusConflict, "is a kit")
	form.doubleClick("sku", "NOT-SOLD-YET")
	r.SetCatalog(nil, "BROKEN")
	after.get("/catalog").want(http.StatusOK, "last good catalog", `"BROKEN" has no Tasso configuration`)
}

func TestResendingTheUnlistedCoversOnlyTheKitsShown(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	tab := signedIn(t, r)
	tab.get("/kits/resend").want(http.StatusOK, "No kit is unlisted")
	sellUnconfirmed(r, remotesim.Fault{Status: 502})
	form := tab.get("/problems?kind=unconfirmed").click("Resend the unlisted").want(http.StatusOK, "Resend 1 unlisted kit")
	sellUnconfirmed(r, remotesim.Fault{Status: 502})
	form.doubleClick()
	r.Live(1, time.Hour)
	shown := r.Sales()[0]
	r.WantShipped(shown)
	r.WantOrders(1)
	tab.get("/kits/"+rigtest.Ref(shown)).want(http.StatusOK, "POST /orders, authorised by console Tester")
}

func TestASnoozeIsAnnouncedAndThenShownEverywhere(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := sellToBadAddress(r)
	form := signedIn(t, r).get("/").click("Resolve").want(http.StatusOK, "only snoozes 1 problem", "Snooze for 7 days")
	overview := form.doubleClick("note", "asked her").want(http.StatusOK, "1 snoozed problem", "Nothing else needs a person")
	for _, p := range []page{overview.click("See the snoozed"), form.get("/kits/" + rigtest.Ref(sale)), form.get("/explain?q=" + rigtest.Ref(sale))} {
		rigtest.WantOmits(t, p.want(http.StatusOK, "Snoozed until Mar 8", "Correct the address").html, "/problems/resolve?")
	}
	form.get("/problems").want(http.StatusOK, "No open problems").click("Snoozed 1")
}

func TestAnOrdersKitsAreToldApart(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := r.SellFirstKit(shopsim.WithItem(shopsim.OneOffKit()))
	signedIn(t, r).get("/kits/"+rigtest.Ref(sale)).want(http.StatusOK, "Performance Panel", "Vitamin D Test", "Kit 1 sending", "Kit 2 ordered").
		click(sale.OrderName+" · kit 2").want(http.StatusOK, "Vitamin D Test", "VITD-KIT")
}

func TestALinkThatIsBeingCheckedCanBeUndone(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sellUnconfirmed(r, remotesim.Fault{Status: 502})
	kit := signedIn(t, r).get("/").click("Link to a Tasso order").doubleClick("tasso_order", "typed")
	kit.get(kit.path).want(http.StatusOK, "counts once Tasso shows order typed").click("Unlink").doubleClick().want(http.StatusOK, journal.LinkUndone.Title())
}
