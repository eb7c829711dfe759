package details_test

import (
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	simrig "onekit/internal/sim/rig"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server"
	"onekit/server/admin"
)

func (r rig) addPartner(buyer, partner shopsim.Customer) subscriber.ID {
	id, change := subscriber.Holder(buyer.ID)+"-2", simrig.Enrolment(partner)
	change.RotationOrder = nil
	r.Did(r.Admin.SetSubscriber(r.T.Context(), rigtest.Tester, id, change))
	r.Drain()
	return id
}

func (r rig) assign(sale shopsim.Sale, id subscriber.ID) {
	r.Did(r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.AssignRequest{Customer: admin.PersonID(id)}))
	r.Drain()
}

func (r rig) erase(id subscriber.ID) {
	r.Did(r.Admin.EraseSubscriber(r.T.Context(), rigtest.Tester, id))
	r.Run(server.Scrub)
}

func newCoolingRig(t *testing.T) rig {
	t.Helper()
	return rig{rigtest.NewCaughtUp(t, func(c *server.Config) {
		c.PublicURL, c.Notify.EmailFrom, c.SendAfter = publicURL, "Simulated Labs <kits@shop.example>", 30*time.Minute
	})}
}

func TestAnErasedPersonsSubscriptionDoesNotPassToTheBuyer(t *testing.T) {
	t.Parallel()
	r := newCoolingRig(t)
	buyer, sister := r.NewSubscriber(), r.NewCustomer()
	sister.Sex = buyer.Sex
	id := r.addPartner(buyer, sister)
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.For(sister)))
	r.assign(sale, id)
	r.Wait(time.Hour)
	r.erase(id)
	renewal := r.SellRenewal(sale)
	r.Live(2, time.Hour)
	r.WantKit(renewal, fulfillment.Held, fulfillment.NoSubscriber)
	r.WantOrders(1)
	if got := r.Subscriber(buyer); got.SubscriptionID != "" || got.Position != 0 {
		t.Errorf("the buyer's rotation has taken the subscription: %+v", got)
	}
}

func TestAnErasedPersonsAddressIsErasedAgainWhenShopifySendsItBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, partner := r.NewSubscriber(), r.NewCustomer()
	id := r.addPartner(buyer, partner)
	sale := r.buy(buyer, shopsim.ShipTo(partner))
	r.erase(id)
	r.Wait(time.Hour)
	r.Sell(r.Touch(sale.OrderID))
	r.Wait(time.Hour)
	r.Run(server.Scrub, server.Scrub)
	order, err := inbox.GetOrder(r.Admin.DB.Read(t.Context()), sale.OrderID)
	if r.Must(err); order.Contact.Address != (inbox.Address{LastName: "[erased]"}) {
		t.Errorf("the order still has %+v", order.Contact.Address)
	}
}

func TestASecondSubscriptionIsHeldForSomeoneWithNoRotation(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer := r.NewCustomer()
	first := r.Sell(r.Checkout(buyer, shopsim.Performance))
	r.finish(r.open(first, 1, fulfillment.NoSubscriber), details("me", buyer))
	second := r.Sell(r.Checkout(buyer, shopsim.Performance))
	r.WantKit(second, fulfillment.Held, fulfillment.SecondSubscription)

	r.Deliver(r.CancelSubscription(first.SubscriptionID))
	r.WantKit(second, fulfillment.Ordered, "")
}

func TestAPersonWithNoNameDoesNotTakeTheBuyers(t *testing.T) {
	t.Parallel()
	r := newCoolingRig(t)
	buyer, partner := r.NewSubscriber(), r.NewCustomer()
	partner.FirstName, partner.LastName = "", ""
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance))
	r.assign(sale, r.addPartner(buyer, partner))
	r.Wait(time.Hour)
	r.WantKit(sale, fulfillment.Held, fulfillment.DetailsMissing)
}

func TestAPageAboutOnePersonCannotFillInAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, partner := r.NewCustomer(), r.NewCustomer()
	buyer.DateOfBirth, partner.DateOfBirth = "", ""
	id := r.addPartner(r.Enrol(buyer), partner)
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance))
	stale := r.open(sale, 1, fulfillment.DetailsMissing)
	r.assign(sale, id)
	r.submit(stale, "date_of_birth=1980-02-03")
	r.Drain()
	r.WantOrders(0)
	rigtest.WantOmits(t, r.open(sale, 1, fulfillment.DetailsMissing).body, "it is addressed to")
}

func TestThePageAboutATiedRenewalDoesNotAskAboutTheAddressee(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, partner := r.NewSubscriber(), r.NewCustomer()
	partner.DateOfBirth = ""
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.For(partner)))
	r.assign(sale, r.addPartner(buyer, partner))
	rigtest.WantContains(t, r.open(r.SellRenewal(sale), 1, fulfillment.DetailsMissing).body, "the person who will give the sample")
}

func TestAParcelThatIsReaddressedAfterTheAnswerIsAskedAboutAgain(t *testing.T) {
	t.Parallel()
	r := newCoolingRig(t)
	buyer, recipient, third := r.NewSubscriber(), r.NewCustomer(), r.NewCustomer()
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.ShipTo(recipient)))
	r.finish(r.open(sale, 1, fulfillment.LikelyGift), details("other", recipient))
	r.Wait(time.Minute)
	order, _ := r.Shopify.Order(sale.OrderID)
	order.Address.FirstName, order.Address.LastName = third.FirstName, third.LastName
	r.Deliver(r.SignShopify("orders/updated", r.Shopify.ChangeAddress(order.ID, order.Address).Body()))
	r.Wait(time.Hour)
	r.WantKit(sale, fulfillment.Held, fulfillment.LikelyGift)
}

func TestAGiftThatIsAnsweredBeforeItsBuyerIsAddedStillRotates(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	buyer, recipient := r.NewCustomer(), r.NewCustomer()
	sale := r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.ShipTo(recipient)))
	r.finish(r.open(sale, 1, fulfillment.NoSubscriber), details("other", recipient))
	r.Enrol(buyer)
	got, err := r.Admin.Subscriber(t.Context(), subscriber.Holder(buyer.ID)+"-2")
	if r.Must(err); got.NextPanel != shopsim.Longevity {
		t.Errorf("the recipient's next panel is %q, want the second", got.NextPanel)
	}
}

func TestThePageNamesTheProductOnlyAmongDifferentTests(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, products := range [][]shopsim.Product{{shopsim.OneOffKit()}, {shopsim.OneOffKit(), shopsim.AddOnKit()}} {
		sale := r.Sell(r.Buy(r.NewCustomer(), products...))
		r.Wait(time.Hour)
		if named := strings.Contains(r.open(sale, 1, fulfillment.NoSubscriber).body, r.Kit(sale).Title); named != (len(products) > 1) {
			t.Errorf("with %d tests, the page names the product: %t", len(products), named)
		}
	}
}
