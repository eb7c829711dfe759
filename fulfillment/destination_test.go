package fulfillment_test

import (
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

func TestTheAddressIsACorrectionElseTheOrders(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, coolOff)
	stale := shopsim.EditCharge(func(c *rechargesim.Charge) { c.Customer.Address.Line1 = "1 Stale Street" })
	plain, corrected := r.SellFirstKit(stale), r.SellFirstKit(stale)
	act(r, rigtest.Ref(corrected), correctTo(reno()))
	r.Sell(r.ChangeAddress(corrected.OrderID, plain.Customer.Address))
	r.Wait(time.Hour)
	if a, b := r.WantShipped(plain).OrderedTo.Line1, r.WantShipped(corrected).OrderedTo.Line1; a != plain.Customer.Address.Line1 || b != reno().Line1 {
		t.Errorf("the kits went to %s and %s", a, b)
	}
}

func TestABadZIPIsHeldInPlainWordsUntilShopifysAddressChanges(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit(withZIP("972055"))
	r.WantKit(sale, fulfillment.Held, fulfillment.BadAddress)
	_, problems := r.Request(http.MethodGet, "/api/problems", "")
	rigtest.WantContains(t, string(problems), "972055", "is not a ZIP code")
	r.WantCount("patients sent to Tasso", r.Tasso.Calls(tassosim.OpCreatePatient), 0)

	r.Sell(r.ChangeAddress(sale.OrderID, reno()))
	if got := r.WantShipped(sale).OrderedTo.Line1; got != reno().Line1 {
		t.Errorf("shipped to %s", got)
	}
	r.WantProblems()
}

func TestACompanyGoesOnTheSecondLine(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for line2, want := range map[string]string{"": "Example Inc", "Floor 3": "Example Inc, Floor 3"} {
		customer := r.NewSubscriber()
		customer.Address.Company, customer.Address.Line2 = "Example Inc", line2
		if got := r.WantShipped(r.Sell(r.Checkout(customer, shopsim.Performance))).OrderedTo.Line2; got != want {
			t.Errorf("the second line is %q, want %q", got, want)
		}
	}
}

func TestAReplacementGoesToThePersonsNewestAddress(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	lost := r.SellFirstKit()
	r.Tasso.SetStatus(r.WantShipped(lost).ID, "inTransitToPatient")
	r.Live(1, time.Hour)
	r.Move(lost.SubscriptionID, reno())
	r.Tasso.SetStatus(r.WantShipped(r.SellRenewal(lost)).ID, "inTransitToPatient")
	r.Live(1, time.Hour)
	sellKit(r, lost.Customer, shopsim.ShipTo(r.NewCustomer())) // a gift says nothing of where the buyer lives
	r.Wait(r.Config.MatchWait)

	act(r, rigtest.Ref(lost), &admin.ReplaceRequest{})
	if got, shown := r.WantOrders(3)[2].OrderedTo.Line1, getKit(r, nth(lost, 2)).Address.Line1; got != reno().Line1 || shown != got {
		t.Errorf("the replacement went to %s, and shows %s", got, shown)
	}
}

func TestAReplacementIgnoresTheAddressOfAStoppedOrder(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	first := sellKit(r, r.NewSubscriber())
	finishKits(r)
	resume, elsewhere := pause(r), first.Customer
	elsewhere.Address = reno()
	r.Wait(time.Hour)
	act(r, rigtest.Ref(sellKit(r, elsewhere)), &admin.CancelRequest{})
	resume()
	act(r, rigtest.Ref(first), &admin.ReplaceRequest{})
	if got := r.WantOrders(2)[1].OrderedFor.Address.ZIP; got != first.Customer.Address.ZIP {
		t.Errorf("the replacement went to %s", got)
	}
}
