package details_test

import (
	"fmt"
	"html"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/shopify/shopifysim"
)

func TestUnknownBuyerBecomesASubscriber(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer := r.NewCustomer()
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance))
	form := r.open(sale, 1, fulfillment.NoSubscriber)
	r.wantFields(form, "who", "first_name", "last_name", "date_of_birth", "sex")
	r.finish(form, details("me", buyer))
	r.wantFor(r.WantShipped(sale), buyer, "", buyer)
	rigtest.WantContains(t, fmt.Sprint(r.Kit(sale).History, r.account(buyer)), "the customer", buyer.Email)
	r.WantShipped(r.SellRenewal(sale))
	r.WantProblems()
	r.WantAudit()
}

func TestUnknownBuyersGiftGoesUnderItsRecipientWithNoOtherHold(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, friend := r.NewCustomer(), r.NewCustomer()
	sale := r.gift(buyer, friend)
	r.finish(r.open(sale, 1, fulfillment.NoSubscriber), details("other", friend))
	r.wantFor(r.WantOrders(1)[0], buyer, "-2", friend)
	if history := fmt.Sprint(r.Kit(sale).History); strings.Count(history, journal.KitHeld) != 1 {
		t.Errorf("want one hold in %s", history)
	}
}

func TestGiftSubscriptionIsAskedOnceAndRotatesForItsPerson(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, friend := r.NewSubscriber(), r.NewCustomer()
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.ShipTo(friend)))
	form := r.open(sale, 1, fulfillment.LikelyGift)
	rigtest.WantOmits(t, html.UnescapeString(form.body), buyer.FirstName, buyer.DateOfBirth, buyer.Email, friend.FirstName, friend.Address.Line1, sale.SKU, shopsim.Performance)
	r.finish(form, details("other", friend))
	r.SellRenewal(sale)
	renewed := r.WantOrders(2)[1]
	r.wantFor(renewed, buyer, "-2", friend)
	if want := shopsim.PanelProduct(shopsim.Longevity, friend.Sex).Configuration; renewed.Configuration != want {
		t.Errorf("the renewal is %s, want %s", renewed.Configuration, want)
	}
	r.WantProblems()
}

func TestAnswerNeitherChangesNorRevealsTheRecord(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, friend := r.NewSubscriber(), r.NewCustomer()
	neighbour := r.NewCustomer()
	answer := func(fields string) string {
		return r.finish(r.open(r.gift(buyer, neighbour), 1, fulfillment.LikelyGift), fields).body
	}
	first := answer(details("other", friend))
	before := r.account(buyer)

	again, namesake := friend, friend
	again.FirstName, again.Sex, namesake.DateOfBirth = strings.ToUpper(friend.FirstName), shopsim.Female, "1999-09-09"
	replies := []string{answer(details("me", friend)), answer(details("other", again)), answer(details("other", buyer))}
	if after := r.account(buyer); !reflect.DeepEqual(before, after) {
		t.Errorf("the account went from %v to %v", before, after)
	}
	for _, reply := range append(replies, answer(details("other", namesake))) {
		if reply != first {
			t.Errorf("the reply depends on the record:\n%s", reply)
		}
	}
	orders := r.WantOrders(5)
	r.wantFor(orders[1], buyer, "", buyer)
	r.wantFor(orders[2], buyer, "-2", friend)
	r.wantFor(orders[3], buyer, "", buyer)
	r.wantFor(orders[4], buyer, "-3", namesake)
}

func TestOnlyTheMissingDetailIsAskedAndTaken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer := r.NewSubscriber()
	r.UpdateSubscriber(buyer, `{"date_of_birth":""}`)
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance))
	form := r.open(sale, 1, fulfillment.DetailsMissing)
	r.wantFields(form, "date_of_birth")
	typed := r.NewCustomer()
	typed.DateOfBirth = buyer.DateOfBirth
	r.finish(form, details("other", typed)+"&"+goodAddress)
	r.wantFor(r.WantShipped(sale), buyer, "", buyer)
	rigtest.WantOmits(t, fmt.Sprint(r.WantOrders(1)), "Provo")
}

func TestHalfANameIsCompletedOnlyByAnAnswerThatFitsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, suffix := range []string{"", "-2"} {
		buyer, person := r.NewSubscriber(), r.NewCustomer()
		r.UpdateSubscriber(buyer, `{"first_name":"","last_name":"Halfname","date_of_birth":"","sex":""}`)
		if suffix == "" {
			person.LastName = "Halfname"
		}
		form := r.submit(r.open(r.gift(buyer, r.NewCustomer()), 1, fulfillment.LikelyGift), "who=me")
		r.wantFields(form, "first_name", "last_name", "date_of_birth", "sex")
		r.finish(form, details("", person))
		orders := r.Tasso.Orders()
		r.wantFor(orders[len(orders)-1], buyer, suffix, person)
	}
}

func TestEachAnswerLeadsToTheNextQuestion(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, friend := r.NewSubscriber(), r.NewCustomer()
	r.UpdateSubscriber(buyer, `{"date_of_birth":""}`)
	friend.Address.ZIP = "972055"
	who := r.open(r.gift(buyer, friend), 1, fulfillment.LikelyGift)
	born := r.want(r.submit(who, "who=me"), http.StatusOK, "Date of birth")
	if repeated := r.submit(who, "who=me"); repeated.url != born.url {
		t.Errorf("a second tap led to %s, and the first to %s", repeated.url, born.url)
	}
	r.want(r.get(who.url), http.StatusGone, "Continue")
	where := r.submit(born, "date_of_birth="+buyer.DateOfBirth)
	r.wantFields(where, "line1", "line2", "city", "state", "zip")
	r.finish(where, goodAddress)
	order := r.WantOrders(1)[0]
	r.wantFor(order, buyer, "", buyer)
	rigtest.WantContains(t, fmt.Sprint(order.OrderedTo), "7 Corrected Way", "UT", "84604")
}

func TestEachFurtherUnitIsAskedAbout(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, partner := r.NewCustomer(), r.NewCustomer()
	sale := r.buy(buyer, shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].Quantity = 3 }))
	r.open(sale, 2, fulfillment.ExtraKits)
	second := r.want(r.submit(r.open(sale, 1, fulfillment.NoSubscriber), details("me", buyer)), http.StatusOK, "Who is the next kit for?")
	third := r.submit(second, details("other", partner))
	r.Drain()
	r.WantOrders(2)
	r.finish(third, "who=me")
	r.WantOrders(3)
	if own := r.Shipped(buyer); len(own) != 2 {
		t.Errorf("the buyer has %d kits, want 2", len(own))
	}
	r.WantProblems()
}

func TestAnswerWaivesNoOtherHold(t *testing.T) {
	t.Parallel()
	for reason, change := range map[fulfillment.Reason]func(*shopsim.Customer){
		fulfillment.UnderAge: func(c *shopsim.Customer) { c.DateOfBirth = "2020-01-01" },
		fulfillment.WrongSex: func(c *shopsim.Customer) { c.Sex = shopsim.Male },
	} {
		r := newRig(t)
		buyer := r.NewCustomer()
		sale := r.Sell(r.Checkout(buyer, shopsim.Performance))
		change(&buyer)
		r.finish(r.open(sale, 1, fulfillment.NoSubscriber), details("me", buyer))
		r.WantKit(sale, fulfillment.Held, reason)
		r.WantOrders(0)
	}
}

func TestAnswerToAQuestionThatHasChangedIsNotTaken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer := r.NewCustomer()
	buyer.Address.ZIP = "972"
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance))
	form := r.open(sale, 1, fulfillment.NoSubscriber)
	r.Enrol(buyer)
	r.want(r.submit(form, details("other", r.NewCustomer())+"&"+goodAddress), http.StatusConflict, "nothing was saved", "Street address")
	r.WantKit(sale, fulfillment.Held, fulfillment.BadAddress)
}

func TestBadInputIsKeptAndExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer := r.NewCustomer()
	buyer.Address.ZIP = "972"
	form := r.open(r.Sell(r.Checkout(buyer, shopsim.Performance)), 1, fulfillment.NoSubscriber)
	r.want(r.submit(form, "last_name="+strings.Repeat("a", 101)), http.StatusUnprocessableEntity, "Choose who", "Enter the first name", "up to 100", "Choose female or male")
	refused := r.want(r.submit(form, "who=me&first_name=%22%3E%3Cb%3EAda&last_name=Example&date_of_birth=2999-01-01&sex=female"), http.StatusUnprocessableEntity,
		"date of birth in the past", `value=""><b>Ada"`, `value="me" checked`, `value="female" checked`)
	rigtest.WantOmits(t, refused.body, "<b>", "Enter the first name")
	if people := r.account(buyer); len(people) != 0 {
		t.Errorf("bad input added %v", people)
	}
	where := r.submit(refused, details("me", buyer))
	r.want(r.submit(where, "line1=7+Way&state=Ontario&zip=972055"), http.StatusUnprocessableEntity, `value="7 Way"`, "Enter the city", "Enter a US state", "5 digits")
	r.finish(where, goodAddress)
	r.WantOrders(1)
}
