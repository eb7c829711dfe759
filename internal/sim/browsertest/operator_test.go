package browsertest

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

func signIn(t *testing.T, r *rigtest.Rig) *browser {
	t.Helper()
	b := newBrowser(t)
	b.open(r.URL)
	b.fill("Your name", "Tester")
	b.fill("Admin token", "a guess")
	b.click("Sign in")
	b.see("That is not the admin token.")
	b.fill("Admin token", r.Config.AdminToken)
	b.pressEnter()
	b.see("Overview")
	return b
}

func TestFindAHeldKitByEmailAndCorrectItsAddress(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	customer := r.NewSubscriber()
	customer.Address.ZIP = "972"
	sale := r.Sell(r.Checkout(customer, shopsim.Performance))
	r.WantOrders(0)

	b := signIn(t, r)
	b.see(journal.BadAddress.Title())
	b.fill("Search", customer.Email)
	b.pressEnter()
	b.click(sale.OrderName)
	b.see("Held")
	b.click("Correct the address")
	b.fill("Street", "7 Corrected Way")
	b.fill("Why", "she wrote in")
	b.click("Save the address")
	b.see(`"972" is not a ZIP code`)
	b.fill("ZIP code", "97209")
	b.click("Save the address")

	r.Drain()
	order := r.WantOrders(1)[0]
	if order.OrderedTo.Line1 != "7 Corrected Way" || order.OrderedTo.ZIP != "97209" {
		t.Errorf("the kit went to %+v", order.OrderedTo)
	}
	r.Tasso.SetStatus(order.ID, "inTransitToPatient")
	r.Run(server.Poll)
	b.load(chromedp.Reload())
	b.see("In transit to patient", r.Tasso.Order(order.ID).TrackingNumber, "console Tester", "she wrote in")
	r.WantProblems()
}

func TestLinkAnUnconfirmedKit(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reset: true})
	sale := r.Sell(r.Checkout(r.NewSubscriber(), shopsim.Performance))
	order := r.WantOrders(1)[0]
	r.Tasso.SetStatus(order.ID, "inTransitToPatient") // onekit won't adopt one that has shipped
	r.Live(1, time.Hour)

	b := signIn(t, r)
	b.see(journal.Unconfirmed.Title())
	b.click("Link to a Tasso order")
	b.see(order.ID)
	b.click("This is the kit")
	b.click("Link the order")
	b.see("is Tasso order " + order.ID)

	r.Live(2, time.Hour)
	r.WantOrders(1)
	r.WantProblems()
	if kit := r.Kit(sale); kit.TassoOrderID != order.ID {
		t.Errorf("the kit is Tasso order %q, want %s", kit.TassoOrderID, order.ID)
	}
}

func TestResolveTheTickedProblems(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	var sales []shopsim.Sale
	for range 3 {
		sales = append(sales, r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance)))
	}
	r.Wait(time.Hour)

	b := signIn(t, r)
	b.open(r.URL + "/problems")
	b.do(chromedp.Click(b.field("Select "+sales[0].OrderName)), chromedp.Click(b.field("Select "+sales[2].OrderName)))
	b.click("Resolve the ticked problems")
	b.fill("What was done", "refunded")
	b.pressEnter()
	b.see("Snoozed 2 problems")
	if open := r.Problems(); len(open) != 1 || open[0].Subject != journal.Order(sales[1].OrderID) {
		t.Errorf("still open: %+v", open)
	}
	b.click("Snoozed 2")
	b.see(sales[0].OrderName, "Snoozed until")
	b.inspect("snoozed")
}

func TestMarkTheUnknownProductsAsNoKits(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Sell(r.Buy(r.NewCustomer(), shopsim.Product{SKU: "MUG & SAUCER", Title: "Stone Mug", Cents: 900}, shopsim.Product{SKU: "CAP+", Title: "Cap", Cents: 900}))
	r.SetCatalog(nil, "BROKEN")

	b := signIn(t, r)
	b.click("See the catalog")
	b.see("Stone Mug", "last good catalog")
	b.inspect("unknown-products")
	b.click("None of these is a kit")
	b.click("Mark as no kit")
	b.see("Marked as no kit: CAP+, MUG & SAUCER.")
	r.WantProblems(journal.BadCatalog)
}

func TestTheKeyboardSkipsToTheContent(t *testing.T) {
	t.Parallel()
	b := signIn(t, rigtest.New(t))
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	if focused := run(b, chromedp.Evaluate[string]("document.activeElement.tagName")); focused != "MAIN" {
		t.Errorf("Tab and Enter lead to %s", focused)
	}
}

func TestAddTheRecipientOfAGiftAndSendTheirVariant(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.PublicURL = "https://kits.example.com" })
	buyer, recipient := r.NewSubscriber(), r.NewCustomer()
	recipient.Sex = shopsim.Female // the buyer picks the variant for her own sex by mistake
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.ShipTo(recipient)))

	b := signIn(t, r)
	b.click(sale.OrderName)
	b.see("On the parcel", "Ben Sample", "People on the account")
	b.inspect("gift")
	b.click("Assign")
	b.fill("Someone on another account", buyer.Email)
	b.pressEnter()
	b.inspect("gift-assign")
	b.click("Add them to the account")
	b.inspect("gift-add")
	run(b, chromedp.Evaluate[string](`date_of_birth.value = "1980-05-06"; sex.value = "male"`)) // their widgets vary by locale
	b.click("Add them and assign the kit")
	b.see(journal.WrongSex.Title())
	b.inspect("gift-wrong-sex")
	b.click("Send their variant")
	b.click("Send PERF-M")
	b.click("Ben Sample")
	b.inspect("second-person")

	r.Drain()
	if order := r.WantOrders(1)[0]; order.SubjectID != rigtest.SubjectID(buyer)+"-2" || order.OrderedFor.FirstName != "Ben" {
		t.Errorf("the kit went to %+v", order.OrderedFor)
	}
}
