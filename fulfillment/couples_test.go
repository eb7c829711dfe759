package fulfillment_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server"
	"onekit/server/admin"
)

func TestAGiftSubscriptionIsAskedAboutOnce(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]func(r *rigtest.Rig, sale shopsim.Sale, him shopsim.Customer) subscriber.ID{
		"added to the account": func(r *rigtest.Rig, sale shopsim.Sale, him shopsim.Customer) subscriber.ID {
			return addPerson(r, sale.Customer, him)
		},
		"assigned to another account": func(r *rigtest.Rig, sale shopsim.Sale, him shopsim.Customer) subscriber.ID {
			assign(r, rigtest.Ref(sale), holder(r.Enrol(him)))
			return holder(him)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			her, him := r.NewSubscriber(), r.NewCustomer()
			sale := r.Sell(r.Checkout(her, shopsim.Performance, shopsim.ShipTo(him)))
			r.WantKit(sale, fulfillment.Held, fulfillment.LikelyGift)
			his := answer(r, sale, him)
			for range 3 {
				r.SellRenewal(sale)
			}
			wantKitsOf(r, his, him, panelsOf(him, 4)...)
			r.WantOrders(4)
			if got := r.Subscriber(her); got.NextPanel != shopsim.Performance || got.SubscriptionID != "" {
				t.Errorf("the buyer's rotation is now %+v", got)
			}
			r.WantProblems()
			r.WantAudit()
		})
	}
}

func TestACouplesSeparateChargesMakeTwoPatientsAndTwoRotations(t *testing.T) {
	t.Parallel()
	for _, hisFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("his first: ", hisFirst), func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			her, him := r.NewSubscriber(), r.NewCustomer()
			his := addPerson(r, her, him)
			hers, forHim := r.Checkout(her, shopsim.Performance), r.Checkout(her, shopsim.Performance, shopsim.For(him))
			sales, reason := []shopsim.Sale{hers, forHim}, fulfillment.SecondSubscription
			if hisFirst {
				sales, reason = []shopsim.Sale{forHim, hers}, fulfillment.WrongSex
			}
			r.Sell(sales[0])
			r.Sell(sales[1])
			if r.WantKit(forHim, fulfillment.Held, reason); !hisFirst {
				wantUnwaivable(r, forHim, reason)
			}
			r.WantOrders(1)

			assign(r, rigtest.Ref(forHim), his)
			for range 3 {
				for _, sale := range sales {
					r.Deliver(r.Repeat(r.SellRenewal(sale).Webhooks[1]))
				}
				r.Run(server.Sweep)
			}
			wantKitsOf(r, holder(her), her, panelsOf(her, 4)...)
			wantKitsOf(r, his, him, panelsOf(him, 4)...)
			r.WantCount("patients", len(r.Tasso.Patients()), 2)
			r.WantProblems()
			r.WantAudit()
		})
	}
}

func TestACouplesSharedChargeStepsEachRotationOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sex         string
		chargeFirst bool
		held        string
	}{
		"a man, order first":    {shopsim.Male, false, "held second_subscription"},
		"a man, charge first":   {shopsim.Male, true, "held second_subscription"},
		"a woman, order first":  {shopsim.Female, false, "held extra_kits"},
		"a woman, charge first": {shopsim.Female, true, "held extra_kits"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			sell := func(sale shopsim.Sale) shopsim.Sale {
				if c.chargeFirst {
					r.Deliver(sale.Webhooks[1])
				}
				r.Deliver(sale.Webhooks[0])
				return r.Sell(sale)
			}
			her, partner := r.NewSubscriber(), r.NewCustomer()
			partner.Sex = c.sex
			sale := sell(r.CheckoutTogether(her, partner, shopsim.Performance))
			wantKits(r, sale, "ordered", c.held)

			id := addPerson(r, her, partner)
			assign(r, nth(sale, 2), id)
			for i := range 3 {
				r.Clock.Advance(rigtest.Day)
				wantKits(r, sell(r.RenewTogether(sale.SubscriptionIDs[i%2], sale.SubscriptionIDs[1-i%2])), "ordered", "ordered")
				finishKits(r)
			}
			wantKitsOf(r, holder(her), her, panelsOf(her, 4)...)
			wantKitsOf(r, id, partner, panelsOf(partner, 4)...)
			r.WantProblems()
		})
	}
}

func TestAKitThatIsGivenToSomeoneElseTakesItsStepWithIt(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, coolOff)
	her, sister := r.NewSubscriber(), r.NewCustomer()
	sister.Sex = shopsim.Female
	sale := r.Sell(r.Checkout(her, shopsim.Performance, shopsim.For(sister)))
	id := addPerson(r, her, sister)
	assign(r, rigtest.Ref(sale), id)
	r.SellRenewal(sale)
	r.Wait(time.Hour)
	wantKitsOf(r, id, sister, panelsOf(sister, 2)...)
	if got := r.Subscriber(her); got.NextPanel != shopsim.Performance || got.SubscriptionID != "" {
		t.Errorf("the buyer's rotation is now %+v", got)
	}
	r.WantProblems()
	r.WantAudit()
}

func TestAKitThatIsAssignedByItselfLeavesTheSubscriptionWhereItWas(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first, friend := r.SellFirstKit(), r.NewCustomer()
	friend.Sex, friend.Address = shopsim.Female, first.Customer.Address
	gift := r.SellRenewal(first, shopsim.ShipTo(r.Enrol(friend)))
	act(r, rigtest.Ref(gift), &admin.AssignRequest{Customer: admin.PersonID(holder(friend)), ThisKitOnly: true})
	r.SellRenewal(first)
	panels := panelsOf(friend, 3)
	wantKitsOf(r, holder(friend), friend, panels[1])
	wantKitsOf(r, holder(first.Customer), first.Customer, panels[0], panels[2])
	r.WantProblems()
}

func TestATiedSubscriptionIsAskedAboutAgainWhenItsParcelHasANewName(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	her, him := r.NewSubscriber(), r.NewCustomer()
	sale := r.Sell(r.Checkout(her, shopsim.Performance, shopsim.For(him)))
	assign(r, rigtest.Ref(sale), addPerson(r, her, him))
	r.WantKit(r.SellRenewal(sale, addressedTo("Some", "Other")), fulfillment.Held, fulfillment.LikelyGift)
	r.WantOrders(1)
}

func TestASecondSubscriptionShipsOnceTheFirstIsCancelled(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	second := r.Sell(r.Checkout(first.Customer, shopsim.Energy))
	r.WantProblems(journal.SecondSubscription)
	r.Deliver(r.CancelSubscription(first.SubscriptionID))
	r.WantAllShippedOnce()
	r.WantNextPanel(second, shopsim.Performance, 2)
	r.WantProblems()
}

func TestANicknameDoesNotAnswerWhoseASecondSubscriptionIs(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	her := r.SellFirstKit().Customer
	second := r.Sell(r.Checkout(her, shopsim.Energy, addressedTo("Addie", her.LastName)))
	retry(r, second)
	r.WantKit(second, fulfillment.Held, fulfillment.SecondSubscription)
	assign(r, rigtest.Ref(second), holder(her))
	r.WantAllShippedOnce()
}

func TestAPersonAddedWithTheirOwnPanelsTakesTheirFirstChargeOnThose(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	her, him := r.NewSubscriber(), r.NewCustomer()
	r.Sell(r.Checkout(her, shopsim.Energy, shopsim.ShipTo(him)))
	his, change := holder(her)+"-2", rig.Enrolment(him)
	change.RotationOrder = []string{shopsim.Energy, shopsim.Longevity, shopsim.Performance}
	r.Did(r.Admin.SetSubscriber(t.Context(), rigtest.Tester, his, change))
	r.Drain()
	if got, err := r.Admin.Subscriber(t.Context(), his); err != nil || got.NextPanel != shopsim.Longevity || got.Cycle != 1 {
		t.Errorf("his rotation is %+v: %v", got, err)
	}
}

func TestLookingAgainShowsWhatMadeAnActionStale(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	her, him := r.NewSubscriber(), r.NewCustomer()
	his := addPerson(r, her, him)
	forHim := r.Sell(r.Checkout(her, shopsim.Performance, shopsim.For(him)))
	r.Sell(r.Checkout(her, shopsim.Performance)) // which makes his a second subscription
	assignAsSeen := func() error {
		request := &admin.AssignRequest{Seen: admin.Seen{Version: r.Kit(forHim).Version}, Customer: admin.PersonID(his)}
		_, err := r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(forHim), request)
		return err
	}
	if assignAsSeen() != nil {
		r.Must(assignAsSeen())
	}
	r.Drain()
	wantKitsOf(r, his, him, panelsOf(him, 1)...)
}

func TestOneLineOfASharedChargeDoesNotCloseTheOthersProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	pause(r)
	sale := r.Sell(r.CheckoutTogether(r.NewSubscriber(), r.NewCustomer(), shopsim.Performance))
	r.Sell(r.CancelOrder(sale.OrderID))
	r.WantProblems(journal.PanelOwed) // hers had moved her rotation, and his was undecided
}

func TestAnOldFileDoesNotGiveTheBuyerASubscriptionWhoseKitWentToAnother(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.Vendors.Tasso.ReferenceAttribute = "order" })
	r.Tasso.SetAttributes("order")
	her, him := r.NewSubscriber(), r.NewCustomer()
	r.Sell(r.Checkout(her, shopsim.Performance, shopsim.ShipTo(him)))
	restore := copyFile(r)
	his := addPerson(r, her, him)
	r.Live(2, time.Hour)
	wantKitsOf(r, his, him, panelsOf(him, 1)...)
	restore()
	r.Live(3, time.Hour)
	r.WantOrders(1)
	if got := r.Subscriber(her); got.NextPanel != shopsim.Performance || got.SubscriptionID != "" {
		t.Errorf("the buyer's rotation is now %+v", got)
	}
}

func TestABuyerWhoIsAddedLateDoesNotTakeAChargeWhoseOrderHasNotCome(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	her, him := r.NewCustomer(), r.NewCustomer()
	r.Deliver(r.Checkout(her, shopsim.Performance, shopsim.For(him)).Webhooks[1:]...)
	if got := r.Subscriber(r.Enrol(her)); got.SubscriptionID != "" {
		t.Errorf("the buyer's rotation is now %+v", got)
	}
}
