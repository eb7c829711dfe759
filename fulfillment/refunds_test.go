package fulfillment_test

import (
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
)

func TestRefundOfSomeUnitsStopsTheUnsentFirst(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()}, units(3)))
	refund := r.Sell(r.RefundUnits(sale.OrderID, sale.KitLineID, 1))
	r.Deliver(r.Repeat(refund.Webhooks[0]))
	r.Live(1, time.Minute) // the order's copy shows the same refund
	wantKits(r, sale, "ordered", "held extra_kits", "cancelled line_refunded")

	r.RefundUnits(sale.OrderID, sale.KitLineID, 1) // its webhook is lost
	r.Live(1, time.Minute)
	wantKits(r, sale, "ordered", "cancelled line_refunded", "cancelled line_refunded")
	r.WantProblems()

	r.Sell(r.RefundUnits(sale.OrderID, sale.KitLineID, 1))
	r.Live(1, time.Minute)
	r.WantProblems(journal.CancelledAfterSend)
	r.WantOrders(1)
	r.WantAudit()
}

func TestRefundStaysWithTheUnitThatItStopped(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	kit, partner := shopsim.OneOffKit(), r.NewSubscriber()
	resume := pause(r)
	three := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{kit}, units(3)))
	act(r, nth(three, 3), &admin.AssignRequest{Customer: admin.PersonID(subscriber.Holder(partner.ID))})
	r.Sell(r.RefundUnits(three.OrderID, three.KitLineID, 1))

	two := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{kit}, units(2)))
	r.Sell(r.RefundUnits(two.OrderID, two.KitLineID, 1))
	act(r, nth(two, 1), &admin.CancelRequest{})
	resume()
	wantKits(r, three, "ordered", "cancelled line_refunded", "ordered")
	wantKits(r, two, "cancelled by_operator", "cancelled line_refunded")
	wantShipped(r, partner, kit)
	r.WantOrders(2)
	r.WantProblems()
}

func TestRefundWithNoLinesHoldsAKitThatItCouldBeFor(t *testing.T) {
	t.Parallel()
	price := shopsim.OneOffKit().Cents
	for name, c := range map[string]struct {
		refunds []int
		lost    bool
		want    string
	}{
		"the kit's price":         {[]int{price}, false, "held refund_unclear"},
		"found by the sweep":      {[]int{price}, true, "held refund_unclear"},
		"in two parts":            {[]int{price - 1, 1}, false, "held refund_unclear"},
		"a cent less":             {[]int{price - 1}, false, "ordered"},
		"all that the buyer paid": {[]int{10 * price}, true, "cancelled order_refunded"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
			resume := pause(r)
			sale := sellProducts(r, shopsim.OneOffKit(), shopsim.NonKit())
			for _, cents := range c.refunds {
				if refund := r.RefundMoney(sale.OrderID, cents); c.lost {
					r.Live(1, time.Minute)
				} else {
					r.Sell(refund)
				}
			}
			resume()
			if wantKits(r, sale, c.want); c.want != "ordered" {
				r.WantOrders(0)
			}
		})
	}
}

func TestRetryAnswersOnlyTheRefundsSoFar(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	resume := pause(r)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.AddOnKit()))
	r.Sell(r.RefundMoney(sale.OrderID, shopsim.AddOnKit().Cents)) // before the order itself
	r.Sell(sale)
	wantKits(r, sale, "waiting", "held refund_unclear")
	r.WantProblems(journal.RefundUnclear)

	act(r, nth(sale, 2), &admin.RetryRequest{})
	wantKits(r, sale, "waiting", "waiting")
	r.Sell(r.RefundMoney(sale.OrderID, shopsim.AddOnKit().Cents))
	resume()
	wantKits(r, sale, "ordered", "held refund_unclear")
	wantShipped(r, sale.Customer, sale.Product)
}

func TestRefundWithNoLinesAfterTheSendIsReportedAndHoldsAReplacement(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := sellProducts(r, shopsim.OneOffKit(), shopsim.NonKit())
	r.Sell(r.RefundMoney(sale.OrderID, shopsim.OneOffKit().Cents))
	r.WantProblems(journal.CancelledAfterSend)
	act(r, rigtest.Ref(sale), &admin.ReplaceRequest{})
	wantKits(r, sale, "ordered", "held refund_unclear")
}
