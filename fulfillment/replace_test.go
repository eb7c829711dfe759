package fulfillment_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
)

// sellFailedKit sells a kit that then fails at Tasso, and returns its order's id too.
func sellFailedKit(r *rigtest.Rig) (shopsim.Sale, string) {
	r.T.Helper()
	sale := r.SellFirstKit()
	id := r.WantShipped(sale).ID
	r.Tasso.SetStatus(id, "failed")
	r.Live(1, time.Minute)
	return sale, id
}

func TestReplaceIsStaleOnceTassosPortalHasReplacedTheKit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellFailedKit(r)
	seen := admin.Seen{Version: r.Kit(sale).Version}
	r.Tasso.Replace(id)
	r.Live(1, time.Minute)
	wantRefused(r, rigtest.Ref(sale), &admin.ReplaceRequest{Seen: seen}, "has changed since you looked")
	wantKits(r, sale, "ordered")
	r.WantOrders(2)
	r.WantProblems()
}

func TestReplacementIsHeldIfTassosPortalMadeOneSinceTheLastPoll(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellFailedKit(r)
	inPortal := r.Tasso.Replace(id)
	act(r, rigtest.Ref(sale), &admin.ReplaceRequest{Seen: admin.Seen{Version: r.Kit(sale).Version}})
	wantKits(r, sale, "ordered", "held possible_duplicate")

	act(r, nth(sale, 2), &admin.LinkRequest{TassoOrder: inPortal})
	wantKits(r, sale, "ordered", "ordered")
	r.WantOrders(2)
	r.WantProblems()
}

func TestKitCanBeReplacedAfterItsReplacementWasCancelled(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	id := r.WantShipped(sale).ID
	resume := pause(r)
	act(r, rigtest.Ref(sale), &admin.ReplaceRequest{})
	act(r, nth(sale, 2), &admin.CancelRequest{})
	resume()
	r.Tasso.SetStatus(id, "rejected")
	r.Live(1, time.Minute)
	r.WantProblems(journal.KitTrouble)

	act(r, rigtest.Ref(sale), &admin.ReplaceRequest{})
	if result, err := r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.ReplaceRequest{}); err != nil || result.Changed {
		t.Errorf("a second click gave %+v, %v", result, err)
	}
	r.Live(1, time.Minute)
	wantKits(r, sale, "ordered", "ordered")
	if got := r.WantOrders(2)[1].Replaces; got != id {
		t.Errorf("the new order replaces %q, want %s", got, id)
	}
	r.WantProblems()
}

func TestCancelledReplacementStaysSoOnceThePortalHasMadeOne(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, id := sellFailedKit(r)
	resume := pause(r)
	act(r, rigtest.Ref(sale), &admin.ReplaceRequest{})
	act(r, nth(sale, 2), &admin.CancelRequest{})
	resume()
	r.Tasso.Replace(id)
	r.Live(1, time.Minute)
	wantRefused(r, nth(sale, 2), &admin.RetryRequest{}, "no longer its unit's order")
	r.WantOrders(2)
	r.WantProblems()
}

func TestReplacementFollowsItsUnitsRefund(t *testing.T) {
	t.Parallel()
	for name, reverse := range rigtest.Reversals() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			refundedFirst, _ := sellFailedKit(r)
			replacedFirst, _ := sellFailedKit(r)
			resume := pause(r)
			act(r, rigtest.Ref(replacedFirst), &admin.ReplaceRequest{})
			r.Deliver(reverse(r, refundedFirst), reverse(r, replacedFirst))
			resume()
			stopped := getKit(r, nth(replacedFirst, 2))
			if stopped.State != fulfillment.Cancelled {
				t.Errorf("the replacement is %s", stopped.State)
			}
			wantRefused(r, rigtest.Ref(refundedFirst), &admin.ReplaceRequest{}, "can't be replaced, because "+stopped.Reason.Text())
			wantKits(r, refundedFirst, "ordered")
			r.WantOrders(2)
		})
	}
}

func TestReplacementOfARetiredConfigurationTakesTheNewOneOnRetry(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	old, current := shopsim.OneOffKit(), shopsim.Product{Configuration: "cfg-vitamin-d-2"}
	sale := sellProducts(r, old)
	r.Tasso.SetConfigurations(current.Configuration)
	r.SetCatalog([]string{old.SKU}, fmt.Sprintf("%s,%s,,,%d", old.SKU, current.Configuration, old.Variant))
	act(r, rigtest.Ref(sale), &admin.ReplaceRequest{})
	wantKits(r, sale, "ordered", "held tasso_refused")
	act(r, nth(sale, 2), &admin.RetryRequest{})
	wantShipped(r, sale.Customer, old, current)
}

func TestImportedKitIsNeverReplacedByAnotherTest(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	importAddOn := func() shopsim.Sale {
		sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit(), shopsim.AddOnKit())
		sent := r.Tasso.AddOrder(addPatient(r, sale.Customer), shopsim.AddOnKit().Configuration)
		r.Tasso.SetStatus(sent, "failed")
		file := fmt.Sprintf("shopify_order_id,tasso_order_id\n%d,%s\n", sale.OrderID, sent)
		_, err := r.Admin.ImportKits(t.Context(), rigtest.Tester, strings.NewReader(file), admin.ImportOptions{})
		r.Must(err)
		return sale
	}
	orderFirst, tassoFirst := r.Sell(importAddOn()), importAddOn()
	r.Run(server.Poll)
	r.Sell(tassoFirst)
	wantRefused(r, rigtest.Ref(orderFirst), &admin.ReplaceRequest{}, "another of the order's tests")
	act(r, rigtest.Ref(tassoFirst), &admin.ReplaceRequest{})
	wantShipped(r, tassoFirst.Customer, shopsim.AddOnKit(), shopsim.AddOnKit())
	r.WantAudit()
}
