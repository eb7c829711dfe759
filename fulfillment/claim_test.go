package fulfillment_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/shopify/shopifysim"
)

func TestChargeClaimsTheKitWhenItsOrderNeverComes(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Deliver(sale.Webhooks[1])
	r.Wait(r.Config.MatchWait - time.Second)
	r.WantOrders(0)
	r.Wait(time.Second)
	r.WantShipped(sale)
	r.Sell(sale)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestChargeThatCannotClaimBlocksNoOther(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin)
	bad, good := r.Checkout(r.NewSubscriber(), shopsim.Performance), r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Deliver(bad.Webhooks[1], good.Webhooks[1])
	allowWrites := r.RefuseWrites(fmt.Sprint("INSERT ON kits WHEN new.order_id = ", bad.OrderID))
	r.Wait(r.Config.MatchWait)
	r.WantShipped(good)
	r.WantProblems(journal.OrderFailing)
	allowWrites()
	r.Wait(r.Config.MatchWait)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestAFailedClaimIsNoProblemOnceTheOrderHasMadeIt(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoShopifyAdmin)
	sale := r.Checkout(r.NewCustomer(), shopsim.Performance)
	r.Deliver(sale.Webhooks[1])
	allowWrites := r.RefuseWrites("INSERT ON kits")
	r.Wait(r.Config.MatchWait)
	r.WantProblems(journal.OrderFailing)
	allowWrites()
	r.Deliver(sale.Webhooks[0])
	r.WantProblems()
}

func TestAChargeThatFailsToClaimAClaimedKitIsNoProblem(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Deliver(sale.Webhooks[1])
	r.Deliver(sale.Webhooks[0])
	r.Must(r.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error { tx.Exec("UPDATE orders SET lines = 'unreadable'"); return nil }))
	r.Wait(r.Config.MatchWait)
	r.WantOrders(1)
	r.WantProblems()
}

func TestOneSKUUnderTwoVariantsIsOneKit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.SellFirstKit(shopsim.EditOrder(func(order *shopifysim.Order) { order.Lines[0].Variant = 7 }))
	r.WantOrders(1)
	r.WantProblems()
}

func TestPaidBeforeTheCutOverIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	delivered, lost := r.Checkout(r.NewSubscriber(), shopsim.Performance), r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Clock.Advance(time.Minute)
	r.Config.StartAt = r.Clock.Now()
	r.Restart()
	r.Sell(delivered)
	r.Deliver(r.JoyPaid(delivered.OrderID, "1", 1))
	r.Live(3, time.Hour)
	r.WantKit(delivered, fulfillment.Skipped, fulfillment.BeforeStart)
	r.WantOrders(0)
	r.WantCount("swaps", len(r.Recharge.Swaps()), 0)

	r.WantShipped(r.SellRenewal(lost))
	r.WantProblems()
	r.WantAudit()
}
