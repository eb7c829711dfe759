package notifier_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
	"onekit/server/notifier"
)

const (
	orderedSubject  = "Your kit is being prepared"
	shippedSubject  = "Your kit is on its way"
	reminderSubject = "Remember to send your kit back"
)

func TestSubscriberHearsOfOrderAndShippingAndIsRemindedOnce(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	slow, prompt := r.SellFirstKit(), r.SellFirstKit()
	for _, status := range []string{"inTransitToPatient", "atPatient"} {
		r.setStatus(slow, status)
		r.setStatus(prompt, status)
	}
	r.Live(1, 13*rigtest.Day)
	r.setStatus(prompt, "atLab")
	wantLen(t, "emails after 13 days", r.mail.To(slow.Customer.Email), 2)
	r.Live(4, 10*rigtest.Day)
	wantEqual(t, "emails", r.mail.SubjectsTo(slow.Customer.Email), orderedSubject, shippedSubject, reminderSubject)
	wantEqual(t, "emails to one who sent it back", r.mail.SubjectsTo(prompt.Customer.Email), orderedSubject, shippedSubject)

	mails, ids := r.mail.To(slow.Customer.Email), map[string]bool{}
	for _, got := range mails {
		ids[got.Header.Get("Message-ID")] = true
		rigtest.WantContains(t, got.Body, "Hello "+slow.Customer.FirstName+",", slow.OrderName)
		rigtest.WantContains(t, fmt.Sprint(got.Header), "text/plain", "kits@shop.example", "<msg_")
		rigtest.WantOmits(t, fmt.Sprint(got), shopsim.Performance, slow.SKU, "panel", "result", "blood")
	}
	if len(ids) != 3 {
		t.Errorf("3 emails have the ids %v", ids)
	}
	number := r.Shipped(slow.Customer)[0].TrackingNumber
	rigtest.WantContains(t, mails[1].Body, number+" (USPS)", fulfillment.TrackingURL("USPS", number))
}

func TestCustomerEmailIsOffUntilAskedFor(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t, withoutCustomerEmail)
	wantEqual(t, "emails", r.mail.SubjectsTo(r.SellFirstKit().Customer.Email))
}

func TestNoEmailForAStageThatIsPast(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t, func(c *notifier.Config) { c.AlertEmail = "" })
	r.mail.Refuse(func(to string) error { return &smtp.SMTPError{Code: 451, Message: to + " must wait"} })
	shipped, delivered, cancelled := r.SellFirstKit(), r.SellFirstKit(), r.SellFirstKit()
	r.idle(10*time.Minute, time.Minute)
	r.WantProblems(journal.NotificationFailing)
	recorded := fmt.Sprint(r.unsent(), r.Problems(), r.Log)
	rigtest.WantContains(t, recorded, "reply 451")
	rigtest.WantOmits(t, recorded, shipped.Customer.Email, delivered.Customer.Email, "must wait")

	r.setStatus(shipped, "inTransitToPatient")
	r.setStatus(delivered, "atPatient")
	r.setStatus(cancelled, "cancelled")
	r.mail.Refuse(nil)
	r.idle(time.Hour, 10*time.Minute)
	wantEqual(t, "emails about a shipped kit", r.mail.SubjectsTo(shipped.Customer.Email), shippedSubject)
	wantEqual(t, "emails about a delivered kit", r.mail.SubjectsTo(delivered.Customer.Email))
	wantEqual(t, "emails about a cancelled kit", r.mail.SubjectsTo(cancelled.Customer.Email))
	r.WantProblems(journal.KitTrouble)
}

func TestNoEmailWithoutSomeoneToGetIt(t *testing.T) {
	t.Parallel()
	r := newNotifyRig(t)
	erased, blank, unknown := r.SellFirstKit(), r.SellFirstKit(), r.SellFirstKit()
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	for _, sale := range []shopsim.Sale{erased, blank, unknown} {
		r.setStatus(sale, "inTransitToPatient")
	}
	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(erased.Customer.ID)))
	_, err := r.Admin.SetSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(blank.Customer.ID), admin.SubscriberChange{Email: new("")})
	r.Must(err)
	r.mail.Refuse(func(to string) error {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: to + " is unknown"}
	})
	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Drain()

	var outcomes []string
	for _, n := range r.notifications(journal.CustomerEmail)[3:] {
		outcomes = append(outcomes, n.Outcome)
	}
	wantEqual(t, "outcomes", outcomes, "not sent: there is no subscriber with an email", "not sent: there is no subscriber with an email",
		"not sent: the mail server knows no such mailbox")
}

func TestShopCanOverrideATemplateAndNamesStayText(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ordered.txt"), []byte("Subject: Thanks, {{.FirstName}}\r\n\r\nDěkujeme, {{.FirstName}}.\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newNotifyRig(t, func(c *notifier.Config) { c.EmailTemplates = dir })
	customer := r.NewCustomer()
	customer.FirstName = "D'Arcy <b> & {{.Carrier}}"
	sale := r.Sell(r.Checkout(r.Enrol(customer), shopsim.Performance))
	r.setStatus(sale, "inTransitToPatient")
	wantEqual(t, "emails", r.mail.SubjectsTo(customer.Email), "Thanks, "+customer.FirstName, shippedSubject)
	wantEqual(t, "the body", []string{r.mail.To(customer.Email)[0].Body}, "Děkujeme, "+customer.FirstName+".\r\n")
}
