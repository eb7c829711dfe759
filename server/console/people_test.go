package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
)

// sellToRobin sells a subscription whose parcels are addressed to someone whom onekit does not know.
func sellToRobin(r *rigtest.Rig) shopsim.Sale {
	buyer := r.NewSubscriber()
	robin := buyer
	robin.FirstName = "Robin"
	return r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.ShipTo(robin)))
}

func TestAddingTheRecipientShipsTheKitUnderThem(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.PublicURL = "https://kits.example.com" })
	sale := sellToRobin(r)
	form := signedIn(t, r).get("/kits/"+rigtest.Ref(sale)).
		want(http.StatusOK, "On the parcelRobin Example", "Ada Example", "Performance Panel", "People on the account", "https://kits.example.com/details/").
		click("Assign").click("Add them to the account")
	form.submit("date_of_birth", "2999-01-01").want(http.StatusBadRequest, "not a past date")
	form.submit("date_of_birth", "1980-05-06", "sex", "female", "version", "old").want(http.StatusConflict, "since you looked")
	r.WantCount("people on the account", len(r.Kit(sale).Account), 1)

	form.doubleClick("date_of_birth", "1980-05-06", "sex", "female").click("Robin Example").want(http.StatusOK, "Also on the account", "Ada Example")
	r.Drain()
	if order := r.WantOrders(1)[0]; order.SubjectID != rigtest.SubjectID(sale.Customer)+"-2" || order.OrderedFor.FirstName != "Robin" {
		t.Errorf("the kit went to %+v", order.OrderedFor)
	}
}

func TestSomeoneOnAnotherAccountIsNamedBeforeTheKitIsTheirs(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := sellToRobin(r)
	r.NewCustomer() // so that the next is a woman
	friend := r.NewSubscriber()
	tab, path := signedIn(t, r), "/kits/"+rigtest.Ref(sale)+"/assign"
	tab.get(path+"?find=nobody@example.com").want(http.StatusOK, "No subscriber has the email").submit().want(http.StatusBadRequest)
	tab.get(fmt.Sprint(path, "?find=", friend.ID)).want(http.StatusOK, friend.LastName)
	tab.get(path+"?find="+friend.Email).want(http.StatusOK, friend.FirstName+" "+friend.LastName, "born "+friend.DateOfBirth).doubleClick("covers", "kit")
	r.Drain()
	r.WantCount("the friend's kits", len(r.Shipped(friend)), 1)
	r.WantKit(r.SellRenewal(sale), fulfillment.Held, fulfillment.LikelyGift)
}

func TestAForgottenNameIsAskedAboutAgain(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := sellToRobin(r)
	person := signedIn(t, r).get("/").click("It is the same person").want(http.StatusOK, "addressed to Robin Example. Go on only if that is Ada Example").
		submit().click("Ada Example").want(http.StatusOK, "Also goes by Robin Example")
	r.Drain()
	r.WantShipped(r.SellRenewal(sale))
	person.click("Forget").doubleClick()
	r.WantKit(r.SellRenewal(sale), fulfillment.Held, fulfillment.LikelyGift)

	person.click("Add a person").doubleClick("first_name", "Robin", "last_name", "Example").want(http.StatusOK, "Also on the account")
}

func TestAKitThatIsCoolingOffSaysWhenItGoesAndCanBeHeldOrSent(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t, func(c *server.Config) { c.SendAfter = 30 * time.Minute })
	held, sent, tab := r.SellFirstKit(), r.SellFirstKit(), signedIn(t, r)
	tab.get("/kits/"+rigtest.Ref(held)).want(http.StatusOK, "GoesMar 1, 2027, 09:30 UTC").click("Hold").doubleClick().want(http.StatusOK, "Ship anyway")
	tab.get("/kits/" + rigtest.Ref(sent)).click("Send now").doubleClick()
	r.Drain()
	r.WantShipped(sent)
	r.Wait(time.Hour)
	r.WantOrders(1)
}

func TestAReplacementsFormHasTheNewestAddress(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	lost := r.SellFirstKit()
	moved := lost.Customer.Address
	moved.Line1 = "9 New House Lane"
	r.Move(lost.SubscriptionID, moved)
	r.Wait(time.Hour)
	r.SellRenewal(lost)
	form := signedIn(t, r).get("/kits/" + rigtest.Ref(lost)).click("Replace the kit")
	if fields := form.fields(); fields.Get("line1") != moved.Line1 || fields.Has("first_name") || !fields.Has("company") {
		t.Errorf("the form has %v", fields)
	}
	form.doubleClick()
	r.Drain()
	if to := r.WantOrders(3)[2].OrderedTo; to.Line1 != moved.Line1 {
		t.Errorf("the replacement went to %+v", to)
	}
}

func TestANewPersonIsNotOfferedTheNameOfOneOnTheAccount(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Sell(r.Checkout(r.SellFirstKit().Customer, shopsim.Energy))
	if fields := signedIn(t, r).get("/").click("Add them").fields(); !fields.Has("first_name") || fields.Get("first_name") != "" {
		t.Errorf("for a second subscription the form has %v", fields)
	}
}
