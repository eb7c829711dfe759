package fulfillment_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
)

func blockStates(states ...string) func(*server.Config) {
	return func(c *server.Config) { c.BlockedStates = states }
}

func coolOff(c *server.Config) { c.SendAfter = 30 * time.Minute }

func tagged(tags ...string) shopsim.Option {
	return shopsim.EditOrder(func(o *shopifysim.Order) { o.Tags = tags })
}

func TestADecisionWaivesOnlyTheCheckThatItAnswers(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, blockStates("NV"), coolOff)
	child := r.NewCustomer()
	child.DateOfBirth = "2020-01-01"
	product := shopsim.PanelProduct(shopsim.Energy, shopsim.Male)
	sale := r.Sell(r.BuyWith(r.Enrol(child), []shopsim.Product{product}, tagged("hold"), addressedTo("Addie", child.LastName), withZIP("1")))
	for _, reason := range []fulfillment.Reason{fulfillment.OnHold, fulfillment.LikelyGift, fulfillment.WrongSex, fulfillment.UnderAge} {
		r.WantKit(sale, fulfillment.Held, reason)
		retry(r, sale)
	}
	wantUnwaivable(r, sale, fulfillment.BadAddress)
	act(r, rigtest.Ref(sale), correctTo(reno()))
	r.WantKit(sale, fulfillment.Held, fulfillment.BlockedState)
	retry(r, sale)
	r.WantKit(sale, fulfillment.Waiting, fulfillment.CoolingOff)
	r.WantOrders(0)
	retry(r, sale)
	wantKitsOf(r, holder(child), child, product)
	r.WantProblems()
}

func TestAWaiverDoesNotPassToAnotherPerson(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, coolOff)
	teenager, child := r.NewCustomer(), r.NewCustomer()
	teenager.DateOfBirth, child.DateOfBirth = "2009-06-01", "2020-01-01"
	id := addPerson(r, r.Enrol(teenager), child)
	assigned, renamed := sellKit(r, teenager), sellKit(r, teenager)
	retry(r, assigned)
	retry(r, renamed)

	assign(r, rigtest.Ref(assigned), id)
	readdress(r, renamed, child)
	r.Wait(time.Hour)
	r.WantKit(assigned, fulfillment.Held, fulfillment.UnderAge)
	r.WantKit(renamed, fulfillment.Held, fulfillment.UnderAge)
	r.WantOrders(0)
}

func TestConfirmingOneNameDoesNotCoverALaterOne(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, coolOff)
	customer := r.NewSubscriber()
	sale, nameless := sellKit(r, customer, addressedTo("Addie", customer.LastName)), sellKit(r, customer, addressedTo("-", "-"))
	retry(r, sale)
	retry(r, nameless)
	readdress(r, sale, r.NewCustomer())
	r.Wait(time.Hour)
	r.WantKit(sale, fulfillment.Held, fulfillment.LikelyGift)
	r.WantShipped(nameless)
	r.WantOrders(1)
}

func TestAWaiverOfOneBlockedStateDoesNotCoverAnother(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, blockStates("OR", "NV"), coolOff)
	sale := sellKit(r, r.NewSubscriber())
	r.WantProblems(journal.BlockedState)
	retry(r, sale)
	r.Sell(r.ChangeAddress(sale.OrderID, reno()))
	r.Wait(time.Hour)
	r.WantKit(sale, fulfillment.Held, fulfillment.BlockedState)
	r.WantOrders(0)

	r.Sell(r.ChangeAddress(sale.OrderID, r.NewCustomer().Address))
	if got := r.WantShipped(sale).OrderedTo.State; got != "TX" {
		t.Errorf("shipped to %s", got)
	}
}

func TestAPersonIsOfAgeOnTheirBirthday(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	for born, want := range map[string]string{"2020-01-01": "held under_age", "2009-03-02": "held under_age", "2009-03-01": "ordered"} {
		customer := r.NewCustomer()
		customer.DateOfBirth = born
		wantKits(r, sellKit(r, r.Enrol(customer)), want)
	}
	r.WantOrders(1)
}

func TestAHoldTagHoldsAKitUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin)
	r.WantShipped(r.SellFirstKit(tagged("vip", "household")))
	sale := r.SellFirstKit(tagged("vip", "Hold"))
	r.WantProblems(journal.OnHold)
	r.WantOrders(1)
	r.Sell(r.SetTags(sale.OrderID, "vip"))
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestAKitCoolsOffAfterItsPayment(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, coolOff)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	cancelled := r.SellFirstKit()
	r.Clock.Advance(10 * time.Minute) // a late webhook does not lengthen the wait
	r.Deliver(sale.Webhooks...)
	r.Deliver(r.CancelOrder(cancelled.OrderID).Webhooks...)
	r.Wait(20*time.Minute - 2*time.Second)
	r.WantKit(sale, fulfillment.Waiting, fulfillment.CoolingOff)
	r.WantOrders(0)
	r.Wait(time.Second)
	r.WantAllShippedOnce()
}

func TestALongCoolingOffIsNotLate(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.SendAfter = 3 * time.Hour })
	r.SellFirstKit()
	r.Live(2, time.Hour)
	r.WantProblems()
	r.Live(1, time.Hour)
	r.WantAllShippedOnce()
}

func TestAnOperatorsHoldLastsUntilARetry(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, coolOff)
	sale := r.SellFirstKit()
	act(r, rigtest.Ref(sale), &admin.HoldRequest{})
	act(r, rigtest.Ref(sale), correctTo(reno()))
	r.Restart()
	r.Live(2, time.Hour)
	r.WantProblems(journal.OnHold)
	r.WantOrders(0)
	retry(r, sale)
	r.WantAllShippedOnce()
	wantRefused(r, rigtest.Ref(sale), &admin.HoldRequest{}, "already Tasso order")
}
