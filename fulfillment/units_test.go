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
	"onekit/internal/subscriber"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
)

func TestAddOnListedBeforeThePanelShipsWithIt(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin)
	addOnFirst := shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0], o.Lines[1] = o.Lines[1], o.Lines[0] })
	for _, arrivals := range rigtest.Permutations(0, 1) {
		for _, gap := range []time.Duration{0, time.Hour} { // after the longer, the first to come has claimed the kits
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.AddOnKit()), addOnFirst)
			for _, i := range arrivals {
				r.Deliver(sale.Webhooks[i])
				r.Wait(gap)
			}
			wantKits(r, sale, "ordered", "ordered")
			if sku := r.Kit(sale).SKU; !strings.HasPrefix(sku, "PERF") {
				t.Errorf("the order's id names the kit of %s, and not the subscription's", sku)
			}
			r.WantNextPanel(sale, shopsim.Longevity, 1)
		}
	}
	wantShippedAsOwed(r)
	r.WantProblems()
}

func TestFurtherUnitOfOneTestWaitsForAPerson(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	kit, partner := shopsim.OneOffKit(), r.NewSubscriber()
	sale := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{kit, shopsim.AddOnKit()}, units(4)))
	wantKits(r, sale, "ordered", "held extra_kits", "held extra_kits", "held extra_kits", "ordered")
	r.WantProblems(journal.ExtraKits, journal.ExtraKits, journal.ExtraKits)

	act(r, nth(sale, 2), &admin.AssignRequest{Customer: admin.PersonID(subscriber.Holder(partner.ID))})
	act(r, nth(sale, 3), &admin.ExtraRequest{})
	act(r, nth(sale, 4), &admin.CancelRequest{})
	r.Sell(sale)
	r.Live(1, time.Hour)
	wantKits(r, sale, "ordered", "ordered", "ordered", "cancelled by_operator", "ordered")
	wantShipped(r, sale.Customer, kit, kit, shopsim.AddOnKit())
	wantShipped(r, partner, kit)
	r.WantProblems()
}

func TestUnitsBeyondTheLimitAreUnderAProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()}, units(203)))
	tooMany := func() []admin.Problem {
		page, err := r.Admin.Problems(t.Context(), admin.ProblemFilter{Kind: journal.TooManyKits}, 0)
		r.Must(err)
		return page.Problems
	}
	kits, err := fulfillment.KitsOfOrder(r.Admin.DB.Read(t.Context()), sale.OrderID)
	r.Must(err)
	r.WantCount("kits", len(kits), 200)
	r.WantCount("problems of too many kits", len(tooMany()), 1)
	rigtest.WantContains(t, tooMany()[0].Cause, "3 more")
	r.WantAudit()

	r.Sell(r.RefundUnits(sale.OrderID, sale.KitLineID, 202))
	r.WantProblems()
	wantShippedAsOwed(r)
}

func TestFurtherUnitsOfAnImportedOrderAreThePreviousSystems(t *testing.T) {
	t.Parallel()
	for name, orderFirst := range map[string]bool{"the import comes first": false, "the order comes first": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewStopped(t, rigtest.NoRecharge)
			sale := r.Buy(r.NewCustomer(), shopsim.OneOffKit(), shopsim.AddOnKit(), shopsim.NonKit())
			sent := r.Tasso.AddOrder(addPatient(r, sale.Customer), sale.Configuration)
			r.Clock.Advance(rigtest.Day)
			r.Start()
			r.Enrol(sale.Customer)
			if orderFirst {
				r.Sell(r.CancelOrder(sale.OrderID))
			}
			file := fmt.Sprintf("shopify_order_id,tasso_order_id\n%d,%s\n", sale.OrderID, sent)
			_, err := r.Admin.ImportKits(t.Context(), rigtest.Tester, strings.NewReader(file), admin.ImportOptions{})
			r.Must(err)
			r.Refund(sale.OrderID, sale.Lines[2].ID) // so that the sweep lists it
			r.Live(2, time.Hour)
			wantKits(r, sale, "ordered", "skipped before_start")
			r.WantOrders(1)
		})
	}
}
