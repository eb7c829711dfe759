package notifier_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

const (
	askedSubject = "One more step before we send your kit"
	publicURL    = "https://kits.example"
)

func newAskingRig(t *testing.T) notifyRig {
	t.Helper()
	r := newNotifyRig(t)
	r.Config.PublicURL = publicURL
	r.Restart()
	return r
}

func (h *hookReceiver) ofType(event string) []hookPost {
	return slices.DeleteFunc(h.accepted(), func(p hookPost) bool { return p.Type != event })
}

// answerFor says, on the page of the newest kit.held, that the kit is for someone else.
func (r notifyRig) answerFor(person shopsim.Customer) {
	r.T.Helper()
	held := r.app.ofType(journal.KitHeld)
	last := held[len(held)-1]
	form := url.Values{"question": {last.field("reason")}, "who": {"other"}, "first_name": {person.FirstName}, "last_name": {person.LastName},
		"date_of_birth": {person.DateOfBirth}, "sex": {person.Sex}}
	request, err := http.NewRequestWithContext(r.T.Context(), http.MethodPost, r.URL+strings.TrimPrefix(last.field("details_url"), publicURL), strings.NewReader(form.Encode()))
	r.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	r.Must(err)
	if r.Must(response.Body.Close()); response.StatusCode != http.StatusOK {
		r.T.Fatalf("the answer got %d", response.StatusCode)
	}
	r.Drain()
}

func TestBuyerIsAskedOnceAndHasTwoDaysBeforeAnyoneIsAlerted(t *testing.T) {
	t.Parallel()
	r := newAskingRig(t)
	sale := r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance))
	held := wantLen(t, "events", r.app.accepted(), 1)[0]
	account := fmt.Sprint(sale.Customer.ID)
	wantEqual(t, "the event", []string{held.Type, held.field("reason"), held.field("shopify_customer_id"), held.field("subscriber_id")}, journal.KitHeld, "no_subscriber", account, account)
	r.idle(47*time.Hour, time.Hour)
	asked := wantLen(t, "emails", r.mail.To(sale.Customer.Email), 1)[0]
	rigtest.WantContains(t, asked.Body, "Hello "+sale.Customer.FirstName, sale.OrderName, "who will use it", publicURL+"/details/", held.field("details_url"))
	rigtest.WantOmits(t, fmt.Sprint(asked), shopsim.Performance, sale.SKU, "blood")
	r.WantProblems(journal.NoSubscriber)
	wantLen(t, "alerts", r.slack.accepted(), 0)
	wantLen(t, "alert emails", r.mail.To(operatorEmail), 0)

	r.Wait(time.Hour)
	alert := wantLen(t, "alerts after two days", r.slack.accepted(), 1)[0]
	rigtest.WantContains(t, alert.Text, "no_subscriber")
	rigtest.WantOmits(t, fmt.Sprint(alert.Text, r.mail.To(operatorEmail), r.notifications(journal.CustomerEmail), r.notifications(journal.Events)), "/details/")
	wantEqual(t, "emails", r.mail.SubjectsTo(sale.Customer.Email), askedSubject)
	r.WantAudit()
}

func TestAlertIsNotPutOffForABuyerWhoIsNotEmailed(t *testing.T) {
	t.Parallel()
	r := newAskingRig(t)
	r.Config.Notify.EmailCustomers = false
	r.Restart()
	sale := r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance))
	r.Wait(r.Config.MatchWait)
	wantLen(t, "alerts", r.slack.accepted(), 1)
	rigtest.WantContains(t, r.app.ofType(journal.KitHeld)[0].field("details_url"), publicURL+"/details/")
	r.Wait(time.Hour)
	wantEqual(t, "emails", r.mail.SubjectsTo(sale.Customer.Email))
}

func TestBuyerIsNotAskedWhatTheAppSuppliesButIsAskedOfALaterHold(t *testing.T) {
	t.Parallel()
	r := newAskingRig(t)
	r.Config.SendAfter = 2 * time.Hour
	r.Restart()
	sale := r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance))
	r.idle(30*time.Second, 10*time.Second)
	r.Enrol(sale.Customer)
	r.idle(10*time.Minute, time.Minute)
	wantEqual(t, "emails", r.mail.SubjectsTo(sale.Customer.Email))
	wantLen(t, "alerts", r.slack.accepted(), 0)

	address := sale.Customer.Address
	address.ZIP = "972"
	r.Sell(r.ChangeAddress(sale.OrderID, address))
	r.idle(10*time.Minute, time.Minute)
	rigtest.WantContains(t, wantLen(t, "emails", r.mail.To(sale.Customer.Email), 1)[0].Body, "shipping address")
}

func TestOneEmailServesAllOfAnOrdersQuestions(t *testing.T) {
	t.Parallel()
	r := newAskingRig(t)
	buyer := r.NewCustomer()
	buyer.Address.ZIP = "972"
	r.Sell(r.Buy(buyer, shopsim.OneOffKit(), shopsim.AddOnKit()))
	r.Wait(r.Config.MatchWait)
	r.idle(10*time.Minute, time.Minute)
	r.answerFor(r.NewCustomer())
	r.idle(time.Hour, 10*time.Minute)
	r.WantProblems(journal.NoSubscriber, journal.BadAddress)
	wantEqual(t, "emails", r.mail.SubjectsTo(buyer.Email), askedSubject)
	wantLen(t, "alerts", r.slack.accepted(), 0)
}

func TestBuyerHearsOfAGiftsParcelButNotOfItsSample(t *testing.T) {
	t.Parallel()
	r := newAskingRig(t)
	buyer, _, friend := r.NewSubscriber(), r.NewCustomer(), r.NewCustomer()
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.ShipTo(friend)))
	r.answerFor(friend)
	r.idle(time.Hour, 10*time.Minute)
	for _, status := range []string{"inTransitToPatient", "atPatient"} {
		r.Tasso.SetStatus(r.WantOrders(1)[0].ID, status)
		r.Live(1, time.Hour)
	}
	r.Live(2, 10*rigtest.Day)
	wantEqual(t, "emails", r.mail.SubjectsTo(buyer.Email), orderedSubject, shippedSubject)
	rigtest.WantContains(t, r.mail.To(buyer.Email)[1].Body, "Hello "+buyer.FirstName, sale.OrderName)
	for _, event := range []string{journal.KitOrdered, journal.RotationAdvanced} {
		post := wantLen(t, event, r.app.ofType(event), 1)[0]
		wantEqual(t, event, []string{post.field("shopify_customer_id"), post.field("subscriber_id")}, fmt.Sprint(buyer.ID), fmt.Sprint(buyer.ID, "-2"))
	}
}
