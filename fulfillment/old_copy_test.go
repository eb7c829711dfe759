package fulfillment_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

func TestOldCopyWithEveryWebhookRedelivered(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			references, enrolFirst := seed&1 != 0, seed&2 != 0
			r := rigtest.NewCaughtUp(t, func(c *server.Config) {
				if references {
					c.Vendors.Tasso.ReferenceAttribute = "shop_order"
				}
			})
			r.Tasso.SetAttributes("shop_order")
			existing, notYetAPatient := r.SellFirstKit(), r.NewSubscriber()
			halfDone := r.Checkout(r.NewSubscriber(), shopsim.Performance)
			r.Deliver(halfDone.Webhooks[0])
			restore := copyFile(r)

			newcomer := r.SellFirstKit()
			checkouts := []shopsim.Sale{existing, r.Sell(halfDone), r.Sell(r.Checkout(notYetAPatient, shopsim.Performance)), newcomer}
			var webhooks []shopsim.Webhook
			for _, checkout := range checkouts {
				webhooks = append(webhooks, checkout.Webhooks...)
			}
			for range 3 {
				finishKits(r)
				r.Clock.Advance(30 * rigtest.Day)
				for _, checkout := range checkouts {
					webhooks = append(webhooks, r.SellRenewal(checkout).Webhooks...)
				}
			}
			kits, swaps := len(r.Tasso.Orders()), len(r.Recharge.Swaps())

			if restore(); enrolFirst {
				r.Enrol(newcomer.Customer)
			}
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(webhooks)) {
				r.Deliver(r.Repeat(webhooks[i]))
			}
			r.Enrol(newcomer.Customer)
			r.Live(3, time.Hour)
			r.WantOrders(kits)
			r.WantCount("patients", len(r.Tasso.Patients()), len(checkouts))
			for _, swap := range r.Recharge.Swaps()[swaps:] {
				if swap.From != swap.To {
					t.Errorf("the old file changed a subscription that was right: %+v", swap)
				}
			}
			for _, sale := range r.Sales()[1:] {
				if references {
					r.WantShipped(sale)
				} else {
					r.WantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
				}
			}
			finishKits(r)
			for _, checkout := range checkouts {
				r.WantShipped(r.SellRenewal(checkout))
				r.WantSubscribedTo(checkout, shopsim.Energy)
			}
			r.WantAudit()
		})
	}
}

func TestOldCopyDoesNotShipToAnAddressItOnceSent(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	finishKits(r)
	restore := copyFile(r)
	r.Move(first.SubscriptionID, shopsim.Address{Line1: "9 New Street", City: "Reno", State: "NV", StateName: "Nevada", ZIP: "89501"})
	away := r.SellRenewal(first)
	finishKits(r)
	id := r.WantShipped(away).ID

	restore()
	r.Live(1, time.Hour)
	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(away), &admin.LinkRequest{TassoOrder: id}))
	r.Move(first.SubscriptionID, first.Customer.Address)
	if got := r.WantShipped(r.SellRenewal(first)).OrderedTo.Line1; got != first.Customer.Address.Line1 {
		t.Errorf("shipped to %s", got)
	}
	r.WantAllShippedOnce()
}

func TestOldCopyTrustsNoStoredAddressOnceAnyUnrecordedKitIsFound(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.SellFirstKit()
	finishKits(r)
	restore := copyFile(r)
	r.SellFirstKit()
	// The address changes for a kit that Tasso then refuses, so no order of this subscriber's shows it.
	elsewhere := first.Customer.Address
	elsewhere.Line1 = "2 Second Home Way"
	r.Move(first.SubscriptionID, elsewhere)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadRequest})
	r.Sell(r.Refund(r.SellRenewal(first).OrderID))
	restore()

	r.Live(1, time.Minute)
	r.Move(first.SubscriptionID, first.Customer.Address)
	if to := r.WantShipped(r.SellRenewal(first)).OrderedTo.Line1; to != first.Customer.Address.Line1 {
		t.Fatalf("the kit went to %q", to)
	}
}

func TestOldCopyKeepsThePlaceOfKitsRefundedAfterTheyShipped(t *testing.T) {
	t.Parallel()
	for _, arrivals := range rigtest.Permutations(0, 1, 2) {
		t.Run(fmt.Sprint(arrivals), func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			first := r.SellFirstKit()
			restore := copyFile(r)
			charges := []shopsim.Webhook{
				r.Sell(r.Refund(r.SellRenewal(first).OrderID)).Webhooks[1], r.Sell(r.Refund(r.SellRenewal(first).OrderID)).Webhooks[1], r.SellRenewal(first).Webhooks[1],
			}
			restore()
			for _, i := range arrivals {
				r.Deliver(charges[i])
			}
			r.Live(2, time.Hour)
			r.WantNextPanel(first, shopsim.Longevity, 2)
			r.WantOrders(4)
			r.WantProblems(journal.PanelOwed, journal.PanelOwed, journal.CancelledAfterSend, journal.CancelledAfterSend, journal.PossibleDuplicate)
			r.WantAudit()
		})
	}
}

func TestOldCopyShipsNothingTwiceWhenPatientsCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, refused := range map[string]map[string]int{
		"by id, 404":       {tassosim.OpPatient: http.StatusNotFound},
		"by id, 403":       {tassosim.OpPatient: http.StatusForbidden},
		"by id or by list": {tassosim.OpPatient: http.StatusNotFound, tassosim.OpListPatients: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			r.Tasso.Intercept(func(call remotesim.Call) remotesim.Fault { return remotesim.Fault{Status: refused[call.Op]} })
			r.SellFirstKit()
			restore := copyFile(r)
			r.Clock.Advance(time.Hour)
			lost := r.SellFirstKit()
			r.Clock.Advance(time.Hour)
			restore()
			r.Enrol(lost.Customer)
			r.Deliver(lost.Webhooks...)
			r.Wait(r.Config.Settle)

			r.WantKit(lost, fulfillment.Held, fulfillment.PossibleDuplicate)
			r.WantShipped(r.SellFirstKit())
			r.WantOrders(3)
		})
	}
}

func TestKitPaidBeforeAStartWaitsForASettledListing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.SetListLag(20 * time.Minute)
	sent, unsent := r.NewSubscriber(), r.NewSubscriber()
	restore := copyFile(r)
	shipped := r.Sell(r.Checkout(sent, shopsim.Performance))
	waiting := r.Checkout(unsent, shopsim.Performance)
	r.Clock.Advance(time.Second)
	restore()

	r.Live(1, time.Minute)
	r.WantKit(shipped, fulfillment.Waiting, fulfillment.AwaitingListing)
	r.WantKit(waiting, fulfillment.Waiting, fulfillment.AwaitingListing)
	r.WantShipped(r.SellFirstKit()) // paid since the start, so no other file can have sent it

	r.Live(6, 5*time.Minute)
	r.WantKit(shipped, fulfillment.Held, fulfillment.PossibleDuplicate)
	r.WantShipped(waiting)
	r.WantOrders(3)
}

func TestOldCopyReportsASecondKitThatIsFirstListedOnItsWay(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	customer := r.NewSubscriber()
	restore := copyFile(r)
	r.Tasso.SetListLag(2 * time.Hour)
	r.Sell(r.Checkout(customer, shopsim.Performance))
	restore()
	r.Live(2, r.Config.Settle/2) // Tasso breaks the one assumption, and lists later than that

	r.Clock.Advance(time.Hour)
	r.Tasso.SetStatus(r.WantOrders(2)[0].ID, "readyToShip")
	r.Live(1, 2*time.Hour)
	r.WantProblems(journal.DuplicateKit)
}

func TestOldCopyStillReportsAnOrdersFurtherKits(t *testing.T) {
	t.Parallel()
	for name, attribute := range map[string]string{"linked by a person": "", "adopted by its reference": "shop_order"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.Vendors.Tasso.ReferenceAttribute = attribute })
			r.Tasso.SetAttributes("shop_order")
			customer := r.NewSubscriber()
			restore := copyFile(r)
			sale := r.Sell(r.Checkout(customer, shopsim.Performance, shopsim.WithItem(shopsim.PanelProduct(shopsim.Performance, customer.Sex))))
			restore()
			r.Live(1, time.Minute)
			_, err := r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.LinkRequest{TassoOrder: r.WantOrders(1)[0].ID})
			r.Must(err)
			r.WantProblems(journal.ExtraKits)
		})
	}
}

func TestOldCopyReportsAKitOnItsWayForACancelledOrder(t *testing.T) {
	t.Parallel()
	for name, jobs := range map[string][]server.JobName{
		"the kit is listed first":      {server.Poll, server.Sweep},
		"the cancellation comes first": {server.Sweep, server.Poll},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			customer := r.NewSubscriber()
			restore := copyFile(r)
			sale := r.Sell(r.Checkout(customer, shopsim.Performance))
			r.CancelOrder(sale.OrderID)
			restore()
			for _, job := range jobs {
				r.Must(r.Server.RunJob(t.Context(), job))
			}
			r.Drain()
			r.WantKit(sale, fulfillment.Cancelled, fulfillment.OrderCancelled)
			r.WantProblems(journal.CancelledAfterSend)
			r.WantOrders(1)
		})
	}
}
