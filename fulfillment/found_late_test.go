package fulfillment_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
)

func TestUnitRevealedAfterSevenDaysIsHeld(t *testing.T) {
	t.Parallel()
	cutOver := func(delivered bool) func(*rigtest.Rig) (shopsim.Sale, func()) {
		return func(r *rigtest.Rig) (shopsim.Sale, func()) {
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
			r.Clock.Advance(time.Hour)
			r.Config.StartAt = r.Clock.Now()
			if r.Restart(); delivered {
				r.Sell(sale)
			}
			return sale, func() { r.Config.StartAt = sale.PaidAt; r.Restart() }
		}
	}
	for name, hide := range map[string]func(*rigtest.Rig) (sale shopsim.Sale, reveal func()){
		"the catalog gains its row": func(r *rigtest.Rig) (shopsim.Sale, func()) {
			r.SetCatalog([]string{"PERF-F"})
			return r.SellFirstKit(), func() { r.SetCatalog(nil) }
		},
		"the cut-over moves back past a stored order": cutOver(true),
		"the cut-over moves back past an unseen one":  cutOver(false),
		"test orders are allowed": func(r *rigtest.Rig) (shopsim.Sale, func()) {
			return r.SellFirstKit(shopsim.EditOrder(func(o *shopifysim.Order) { o.Test = true })), func() { r.Config.AllowTestOrders = true; r.Restart() }
		},
	} {
		for age, late := range map[time.Duration]bool{7*rigtest.Day - 3*time.Hour: false, 7*rigtest.Day + time.Minute: true} {
			t.Run(fmt.Sprintf("%s after %s", name, age), func(t *testing.T) {
				t.Parallel()
				r := rigtest.NewCaughtUp(t)
				sale, reveal := hide(r)
				r.Live(1, age)
				r.WantOrders(0)
				r.WantAudit()
				reveal()
				if r.Live(2, r.Config.Settle); late {
					wantKits(r, sale, "held found_late")
					r.WantOrders(0)
					r.WantProblems(journal.FoundLate)
					act(r, rigtest.Ref(sale), &admin.RetryRequest{})
				}
				wantShipped(r, sale.Customer, sale.Product)
				r.WantNextPanel(sale, shopsim.Longevity, 1)
				r.WantProblems()
				r.WantAudit()
			})
		}
	}
}
