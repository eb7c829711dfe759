package fulfillment_test

import (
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

// sellUnlisted sells a kit whose reply is lost, and whose order the listing hides for a day. It returns that order's id too.
func sellUnlisted(r *rigtest.Rig) (shopsim.Sale, string) {
	r.T.Helper()
	r.Tasso.SetListLag(rigtest.Day)
	loseReply(r)
	sale := r.SellFirstKit()
	r.Tasso.SetListLag(0)
	r.Wait(time.Minute)
	return sale, r.Shipped(sale.Customer)[0].ID
}

func link(r *rigtest.Rig, sale shopsim.Sale, tassoOrderID string) {
	r.T.Helper()
	act(r, rigtest.Ref(sale), &admin.LinkRequest{TassoOrder: tassoOrderID})
}

// wantAnnounced ends the test unless the history, which notifications are made from, has an event so many times.
func wantAnnounced(r *rigtest.Rig, sale shopsim.Sale, event string, want int) {
	r.T.Helper()
	got := 0
	for _, entry := range r.Kit(sale).History {
		if entry.Event == event {
			got++
		}
	}
	r.WantCount(event, got, want)
}

func TestLinkToAnotherCustomersUnlistedOrderIsUndone(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	mine, myOrder := sellUnlisted(r)
	theirs, theirOrder := sellUnlisted(r)
	link(r, mine, theirOrder)
	r.WantKit(mine, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	r.WantProblems(journal.LinkUndone)
	wantAnnounced(r, mine, journal.KitOrdered, 0)

	r.Live(1, time.Minute)
	r.WantShipped(theirs) // the fetch has shown their order
	wantRefused(r, rigtest.Ref(mine), &admin.LinkRequest{TassoOrder: theirOrder}, "already kit "+rigtest.Ref(theirs))
	link(r, mine, myOrder)
	r.Live(2, rigtest.Day)
	r.WantAllShippedOnce()
	r.WantProblems()
	wantAnnounced(r, mine, journal.KitOrdered, 1)
}

func TestLinkToAnOrderThatIsNotTheKitIsRefusedOrUndone(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct {
		otherPerson bool
		panel       string
		age         time.Duration
	}{
		"is for someone else":     {true, shopsim.Performance, 0},
		"is for another test":     {false, shopsim.Energy, time.Hour},
		"before the kit was paid": {false, shopsim.Performance, time.Hour},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			r.Tasso.SetListLag(rigtest.Day)
			customer := r.NewSubscriber()
			owner := customer
			if c.otherPerson {
				owner = r.NewSubscriber()
			}
			wrong := r.Tasso.AddOrder(addPatient(r, owner), shopsim.PanelProduct(c.panel, customer.Sex).Configuration)
			r.Tasso.SetStatus(wrong, "resultsReady")
			r.Clock.Advance(c.age)
			resume := pause(r)
			sale := r.Sell(r.Checkout(customer, shopsim.Performance))

			link(r, sale, wrong)
			resume()
			rigtest.WantContains(t, r.WantKit(sale, fulfillment.Held, fulfillment.LinkUndone).Why, cause)
			r.WantProblems(journal.LinkUndone)
			wantRefused(r, rigtest.Ref(sale), &admin.LinkRequest{TassoOrder: wrong}, cause) // the order is known now
			wantAnnounced(r, sale, journal.KitResultsReady, 0)
			r.WantOrders(1)

			resend(r, rigtest.Ref(sale))
			r.WantShipped(sale)
			r.WantOrders(2)
			r.WantProblems()
			r.WantAudit()
		})
	}
}

func TestLinkAnnouncesNothingUntilItIsChecked(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellUnlisted(r)
	r.Tasso.SetStatus(id, "inTransitToPatient")
	r.Tasso.FailNext(tassosim.OpOrder, 1, remotesim.Fault{Status: http.StatusInternalServerError})
	link(r, sale, id)
	kit := r.WantKit(sale, fulfillment.Unconfirmed, fulfillment.CheckingLink)
	wantRefused(r, kit.Ref, &admin.ResendRequest{Token: kit.Version}, "being checked")
	wantAnnounced(r, sale, journal.KitOrdered, 0)
	wantAnnounced(r, sale, journal.KitShipped, 0)
	r.WantAudit()

	r.Restart()
	r.Drain()
	r.WantAllShippedOnce()
	wantAnnounced(r, sale, journal.KitOrdered, 1)
	wantAnnounced(r, sale, journal.KitShipped, 1)
}

func TestLinkCanBeUndoneByHandAndMadeAgain(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellUnlisted(r)
	r.Tasso.FailNext(tassosim.OpOrder, 1, remotesim.Fault{Status: http.StatusInternalServerError})
	link(r, sale, id)
	act(r, rigtest.Ref(sale), &admin.UnlinkRequest{}) // while it is being checked
	r.WantProblems(journal.LinkUndone)

	r.Wait(time.Minute)
	link(r, sale, id)
	r.WantShipped(sale)
	act(r, rigtest.Ref(sale), &admin.UnlinkRequest{})
	r.Live(2, rigtest.Day) // the listing shows it, and it is not adopted
	wantKits(r, sale, "unconfirmed reply_lost")
	r.WantProblems(journal.LinkUndone, journal.Unconfirmed)

	link(r, sale, id)
	r.WantAllShippedOnce()
	r.WantProblems()
	wantRefused(r, rigtest.Ref(r.SellFirstKit()), &admin.UnlinkRequest{}, "no link to undo")
}

func TestUnlinkFreesTheOrdersThatTassosPortalReplaced(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellUnlisted(r)
	link(r, sale, id)
	replacement := r.Tasso.Replace(id)
	r.Live(1, time.Minute)
	act(r, rigtest.Ref(sale), &admin.UnlinkRequest{})
	link(r, sale, id)
	if got := r.WantShipped(sale).ID; got != replacement {
		t.Errorf("the kit follows %s, want %s", got, replacement)
	}
	r.WantAudit()
}

func TestMistypedIdDoesNotHideTheOrderThatLaterHasIt(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	mistyped, _ := sellUnlisted(r)
	link(r, mistyped, "order-000002")
	rigtest.WantContains(t, r.Problems()[0].Cause, "does not know order order-000002")

	r.Clock.Advance(time.Hour)
	loseReply(r)
	sale := r.SellFirstKit()
	r.Run(server.Poll)
	if id := r.WantShipped(sale).ID; id != "order-000002" {
		t.Errorf("the kit is order %s", id)
	}
}

func TestAKitInDoubtDoesNotTakeAnotherKitsReplacement(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	first := sellProducts(r, shopsim.OneOffKit())
	r.Tasso.SetStatus(r.WantOrders(1)[0].ID, "inTransitToPatient")
	r.Live(2, time.Hour)
	loseRequest(r)
	second := r.Sell(r.Buy(first.Customer, shopsim.OneOffKit()))
	r.Live(2, time.Hour)
	r.Tasso.Replace(r.WantOrders(1)[0].ID)
	r.Live(3, time.Hour)
	r.WantKit(second, fulfillment.Unconfirmed, fulfillment.ReplyLost)
	if got, want := r.Kit(first).TassoOrderID, r.WantOrders(2)[1].ID; got != want {
		t.Errorf("the first kit follows %s, want its replacement %s", got, want)
	}
}

func TestALinkedOrderOfAnotherTestSettlesNoUnit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	r.SetCatalog([]string{shopsim.OneOffKit().SKU})
	unknown, bottle := sellProducts(r, shopsim.OneOffKit()), sellProducts(r, shopsim.NonKit())
	for _, sale := range []shopsim.Sale{unknown, bottle} {
		id := r.Tasso.AddOrder(addPatient(r, sale.Customer), shopsim.AddOnKit().Configuration)
		r.Live(1, time.Minute)
		link(r, sale, id)
	}
	r.SetCatalog(nil)
	addPaidLine(r, bottle, shopsim.OneOffKit())
	finishKits(r)
	r.Live(3, time.Hour)
	if kit := getKit(r, nth(unknown, 2)); kit.Reason != fulfillment.FoundLate {
		t.Errorf("the unit that the catalog revealed is %s (%s), want it held for a person", kit.State, kit.Reason)
	}
	wantShipped(r, bottle.Customer, shopsim.AddOnKit(), shopsim.OneOffKit())
}

func TestAPanelThatWasOrderedByHandStillMovesTheRotation(t *testing.T) {
	t.Parallel()
	for _, rowFirst := range []bool{true, false} {
		r := rigtest.NewCaughtUp(t)
		r.SetCatalog([]string{"PERF-F"})
		sale := r.SellFirstKit()
		id := r.Tasso.AddOrder(addPatient(r, sale.Customer), sale.Configuration)
		if r.Live(1, 8*rigtest.Day); rowFirst {
			r.SetCatalog(nil)
		}
		link(r, sale, id)
		r.SetCatalog(nil)
		r.WantNextPanel(sale, shopsim.Longevity, 1)
		r.WantOrders(1)
	}
}
