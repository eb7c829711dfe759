package fulfillment_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/shopify/shopifysim"
)

func TestTheLastLookFindsAChangeWhoseWebhookNeverCame(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, coolOff)
	cancelled, refunded, removed, exchanged, held := sellKit(r, r.NewSubscriber()), sellKit(r, r.NewSubscriber()),
		sellKit(r, r.NewSubscriber()), sellKit(r, r.NewSubscriber()), sellKit(r, r.NewSubscriber())
	r.CancelOrder(cancelled.OrderID)
	r.Refund(refunded.OrderID)
	r.RemoveLine(removed.OrderID, removed.KitLineID)
	r.Exchange(exchanged.OrderID, exchanged.KitLineID, shopsim.AddOnKit())
	r.SetTags(held.OrderID, "hold")
	r.Wait(time.Hour)
	wantKits(r, cancelled, "cancelled order_cancelled")
	wantKits(r, refunded, "cancelled order_refunded")
	wantKits(r, removed, "skipped line_removed")
	wantKits(r, held, "held on_hold")
	wantShipped(r, exchanged.Customer, shopsim.AddOnKit())
	r.WantOrders(1)
}

func TestShopifysHoldOrAHighRiskHoldsAKitUntilItIsLifted(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, coolOff)
	held, risky := r.SellFirstKit(), r.SellFirstKit()
	r.Sell(r.HoldFulfilment(held.OrderID))
	r.SetHighRisk(risky.OrderID, true)
	r.Live(2, time.Hour)
	r.WantProblems(journal.OnHold, journal.OnHold)
	r.WantOrders(0)

	r.Sell(r.ReleaseFulfilment(held.OrderID))
	r.SetHighRisk(risky.OrderID, false)
	r.Live(1, r.Config.SweepEvery)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestOverrulingOneOfShopifysHoldsLeavesALaterOneInForce(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit(tagged("hold"))
	r.SetHighRisk(sale.OrderID, true)
	retry(r, sale)
	r.WantKit(sale, fulfillment.Held, fulfillment.OnHold)
	r.WantOrders(0)
	retry(r, sale)
	r.WantAllShippedOnce()
}

func TestEachScheduledUnitWaitsUntilShopifyOpensIt(t *testing.T) {
	t.Parallel()
	r, kit := rigtest.NewCaughtUp(t, rigtest.NoRecharge), shopsim.OneOffKit()
	sale := r.BuyWith(r.NewSubscriber(), []shopsim.Product{kit}, units(2))
	r.ScheduleLine(sale.OrderID, sale.KitLineID, r.Clock.Now().Add(2*rigtest.Day), r.Clock.Now().Add(4*rigtest.Day))
	r.Sell(sale)
	r.Live(1, rigtest.Day)
	wantKits(r, sale, "waiting scheduled", "waiting scheduled")
	r.WantProblems()
	r.Live(1, rigtest.Day)
	wantKits(r, sale, "ordered", "waiting scheduled")
	wantShipped(r, sale.Customer, kit)
	r.Live(2, rigtest.Day)
	wantShipped(r, sale.Customer, kit, kit)
	r.WantProblems()
}

func TestAScheduledKitThatIsNotOpenedOnItsDateIsLate(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
	r.ScheduleLine(sale.OrderID, sale.KitLineID, r.Clock.Now().Add(rigtest.Day))
	r.Sell(sale)
	rigtest.NoShopifyAdmin(&r.Config)
	r.Restart()
	r.Live(2, rigtest.Day)
	r.WantProblems(journal.NotOrdered)
	retry(r, sale)
	r.WantAllShippedOnce()
}

func TestAHeldKitIsLookedAtAgainWhenItIsReleased(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
	r.SetHighRisk(sale.OrderID, true)
	r.Sell(sale)
	r.CancelOrder(sale.OrderID)
	r.Wait(5 * time.Minute)
	retry(r, sale)
	wantKits(r, sale, "cancelled order_cancelled")
	r.WantOrders(0)
}

func TestKitsWaitWhileShopifyIsDown(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Shopify.SetDown(true)
	first, cancelled := r.SellFirstKit(), r.SellFirstKit()
	r.CancelOrder(cancelled.OrderID)
	r.Live(12, 10*time.Minute)
	r.WantKit(first, fulfillment.Waiting, fulfillment.ShopifyUnavailable)
	r.WantOrders(0)
	r.WantProblems(journal.VendorDown)
	r.Shopify.SetDown(false)
	r.Wait(time.Hour)
	r.WantAllShippedOnce()
}

func TestOneLookCoversManyOrders(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, coolOff)
	for range 8 {
		sellKit(r, r.NewSubscriber())
	}
	r.Wait(time.Hour)
	r.WantAllShippedOnce()
	r.WantCount("looks", r.Shopify.Calls(shopifysim.OpLook), 1)
}

func TestAKitThatTassoTurnedAwayIsLookedAtAgain(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.SetDown(true)
	sale := r.SellFirstKit()
	r.CancelOrder(sale.OrderID)
	r.Tasso.SetDown(false)
	r.Wait(10 * time.Minute)
	wantKits(r, sale, "cancelled order_cancelled")
	r.WantOrders(0)
}
