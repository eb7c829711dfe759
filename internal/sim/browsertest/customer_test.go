package browsertest

import (
	"fmt"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"onekit/internal/sim/mailsim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/notifier"
	"onekit/shopify/shopifysim"
)

func (b *browser) choose(label string) {
	b.t.Helper()
	b.do(chromedp.Click(b.field(label)))
}

// checkOnPhone inspects the page, and leaves it at a phone's width.
func (b *browser) checkOnPhone(name string) {
	b.t.Helper()
	b.inspect(name)
	b.do(chromedp.EmulateViewport(360, 740))
}

func (b *browser) describe(person shopsim.Customer) {
	b.t.Helper()
	born, _ := time.Parse(time.DateOnly, person.DateOfBirth)
	b.fill("First name", person.FirstName)
	b.fill("Last name", person.LastName)
	b.fill("Date of birth", born.Format("01022006"))
	b.choose(map[string]string{shopsim.Female: "Female", shopsim.Male: "Male"}[person.Sex])
}

func TestUnknownBuyerGoesFromTheEmailToAShippedKit(t *testing.T) {
	t.Parallel()
	mail, public := mailsim.Start(t), httptest.NewUnstartedServer(nil)
	defer public.Close()
	r := rigtest.New(t, func(c *server.Config) {
		c.PublicURL = "http://" + public.Listener.Addr().String()
		c.Notify = notifier.Config{SMTPURL: mail.URL, EmailFrom: "Simulated Labs <kits@shop.example>", EmailCustomers: true, AlertEmail: "operator@shop.example"}
	})
	public.Config.Handler = r.Server.Handler()
	public.Start()
	buyer, partner := r.NewCustomer(), r.NewCustomer()
	buyer.Address.ZIP = "972"
	sale := r.Sell(r.BuyWith(buyer, []shopsim.Product{shopsim.OneOffKit()}, shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].Quantity = 2 })))
	r.Wait(r.Config.MatchWait)
	r.Wait(5 * time.Minute)
	asked := mail.To(buyer.Email)
	if len(asked) != 1 {
		t.Fatalf("the buyer has %d emails", len(asked))
	}

	b := newBrowser(t)
	giveAddress := func() {
		b.see("Where should we send")
		b.fill("Street address", "7 Corrected Way")
		b.fill("City", "Provo")
		b.fill("State", "UT")
		b.fill("ZIP code", "84604")
		b.checkOnPhone("details-address")
		b.pressEnter()
	}
	b.open(regexp.MustCompile(`http://\S+`).FindString(asked[0].Body))
	b.see("Simulated Labs", sale.OrderName, "Who is this kit for?")
	b.checkOnPhone("details-who")
	b.choose("Me")
	b.click("Send my answer")
	b.see("Enter the first name")
	b.checkOnPhone("details-faults")
	b.describe(buyer)
	b.click("Send my answer")
	giveAddress()

	b.see("Who is the next kit for?")
	rigtest.WantOmits(t, b.text(), "First name")
	b.checkOnPhone("details-next")
	b.choose("Someone else")
	b.describe(partner)
	b.click("Send my answer")
	giveAddress()
	b.see("Thank you")
	b.checkOnPhone("details-thanks")

	r.Drain()
	for i, person := range []shopsim.Customer{buyer, partner} {
		order := r.WantOrders(2)[i]
		rigtest.WantContains(t, fmt.Sprint(order.OrderedFor), person.FirstName, person.LastName, person.DateOfBirth, "7 Corrected Way")
		r.Tasso.SetStatus(order.ID, "inTransitToPatient")
	}
	r.Live(1, time.Hour)
	rigtest.WantContains(t, fmt.Sprint(mail.SubjectsTo(buyer.Email)), "Your kit is on its way")
	if alerts := mail.SubjectsTo("operator@shop.example"); len(alerts) > 0 {
		t.Errorf("an operator was alerted: %v", alerts)
	}
}
