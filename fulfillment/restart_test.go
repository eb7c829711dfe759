package fulfillment_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server"
	"onekit/server/admin"
)

func withReferences(c *server.Config) { c.Vendors.Tasso.ReferenceAttribute = "shop_order" }

func TestOldCopyShipsNothingTwiceAfterAConfigurationChanged(t *testing.T) {
	t.Parallel()
	for name, attribute := range map[string]string{"linked by a person": "", "adopted by its reference": "shop_order"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, func(c *server.Config) { c.Vendors.Tasso.ReferenceAttribute = attribute })
			r.Tasso.SetAttributes("shop_order")
			kit := shopsim.OneOffKit()
			var customers []shopsim.Customer
			for range 8 {
				customers = append(customers, r.NewSubscriber())
			}
			restore := copyFile(r)
			var webhooks []shopsim.Webhook
			for _, customer := range customers {
				webhooks = append(webhooks, r.Sell(r.Buy(customer, kit)).Webhooks...)
			}
			r.Tasso.SetConfigurations("cfg-vitamin-d-2")
			r.SetCatalog([]string{kit.SKU}, fmt.Sprintf("%s,cfg-vitamin-d-2,,,%d", kit.SKU, kit.Variant))
			restore()
			r.Deliver(webhooks...)
			r.Live(2, time.Hour)
			r.WantOrders(8)
			for _, sale := range r.Sales() {
				if attribute == "" {
					r.WantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
					link(r, sale, r.Shipped(sale.Customer)[0].ID)
				}
			}
			r.WantAllShippedOnce()
			r.WantProblems()
		})
	}
}

func TestOldCopyFindsAKitThatIsListedBetweenTwoStarts(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	customer := r.NewSubscriber()
	restore := copyFile(r)
	r.Tasso.SetListLag(r.Config.Settle)
	sale := r.Sell(r.Checkout(customer, shopsim.Performance))
	r.Clock.Advance(20 * time.Minute)
	restore()
	r.Live(1, time.Minute)
	r.Clock.Advance(time.Hour)
	r.Restart()
	r.Live(2, r.Config.Settle)
	wantKits(r, sale, "held possible_duplicate")
	r.WantOrders(1)
}

func TestOldCopyLearnsWhomAKitWasAssignedTo(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, withReferences)
	r.Tasso.SetAttributes("shop_order")
	kit, partner := shopsim.OneOffKit(), r.NewSubscriber()
	sale := r.Sell(r.BuyWith(r.NewSubscriber(), []shopsim.Product{kit}, units(2)))
	restore := copyFile(r)
	r.Clock.Advance(r.Config.Settle)
	act(r, nth(sale, 2), &admin.AssignRequest{Customer: admin.PersonID(subscriber.Holder(partner.ID))})
	restore()
	r.Live(1, r.Config.Settle)
	act(r, nth(sale, 2), &admin.ReplaceRequest{})
	wantShipped(r, sale.Customer, kit)
	wantShipped(r, partner, kit, kit)
	r.WantAudit()
}

func TestKitPaidBeforeAStartIsHeldWhileTheListingIsRefused(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	resume := pause(r)
	vouchedFor, left := r.SellFirstKit(), r.SellFirstKit()
	r.Tasso.RefuseListing(http.StatusNotFound)
	r.Restart()
	resume()
	r.Live(2, r.Config.Settle)
	wantKits(r, left, "held cannot_check")
	r.WantProblems(journal.ListingRefused, journal.CannotCheck, journal.CannotCheck)
	wantRefused(r, rigtest.Ref(left), &admin.RetryRequest{}, "Tasso may have an order")
	r.WantOrders(0)

	r.WantShipped(r.SellFirstKit()) // paid since the start
	resend(r, rigtest.Ref(vouchedFor))
	r.WantShipped(vouchedFor)
	r.Tasso.RefuseListing(0)
	r.Live(1, time.Minute)
	r.WantAllShippedOnce()
	r.WantProblems()
}
