package rotation_test

import (
	"strings"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

// changeInPortal changes a subscription in Recharge's portal.
func changeInPortal(r *rigtest.Rig, subscriptionID int64, product shopsim.Product) {
	r.Recharge.UpdateSubscription(subscriptionID, func(subscription *rechargesim.Subscription) {
		subscription.Variant, subscription.SKU = product.Variant, product.SKU
	})
}

func TestFirstChargeOrACheckoutSetsThePosition(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.Sell(r.Renew(r.Subscribe(r.NewSubscriber(), shopsim.Longevity)))
	r.WantNextPanel(first, shopsim.Energy, 1)

	r.Deliver(r.CancelSubscription(first.SubscriptionID))
	r.Clock.Advance(time.Hour)
	again := r.Sell(r.Checkout(first.Customer, shopsim.Performance))
	r.WantNextPanel(again, shopsim.Longevity, 1)
	r.WantProblems()
	r.WantAudit()
}

func TestChargeForAnotherPanelLeavesTheOneOwed(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	changeInPortal(r, sale.SubscriptionID, sale.Product)
	r.WantShipped(r.SellRenewal(sale))
	r.WantNextPanel(sale, shopsim.Longevity, 1)
	r.WantProblems(journal.WrongPanel)
	r.SellRenewal(sale)
	r.WantNextPanel(sale, shopsim.Energy, 1)
	r.WantAudit()
}

func TestChargeWithNoPanelLineMovesNothing(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	bottles := r.Subscribe(sale.Customer, shopsim.Energy)
	changeInPortal(r, bottles, shopsim.NonKit())
	r.Sell(r.Renew(bottles))
	r.WantNextPanel(sale, shopsim.Longevity, 1)
	r.WantProblems()

	changeInPortal(r, sale.SubscriptionID, shopsim.NonKit())
	r.SellRenewal(sale)
	r.WantCount("swaps", len(r.Recharge.Swaps()), 1)
	r.WantProblems(journal.NoPanelLine)
}

func TestNewestWaitingChargeAppliesOnceWhenTheRotationIsCreated(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	first := r.Sell(r.Checkout(r.NewCustomer(), shopsim.Performance))
	changeInPortal(r, first.SubscriptionID, shopsim.PanelProduct(shopsim.Longevity, first.Customer.Sex))
	second := r.SellRenewal(first)
	r.UpdateSubscriber(first.Customer, `{"sex":"female"}`)
	r.Drain()
	r.WantCount("swaps", len(r.Recharge.Swaps()), 0)
	for range 2 {
		r.Enrol(first.Customer)
		r.Deliver(r.SignRecharge("", first.Webhooks[1].Body), r.SignRecharge("", second.Webhooks[1].Body))
		r.WantNextPanel(first, shopsim.Energy, 1)
	}
	r.WantAllShippedOnce()
}

func TestChargeIsMatchedByEmailInAnyCase(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	byEmail := shopsim.EditCharge(func(c *rechargesim.Charge) {
		c.Customer.ShopifyID, c.Customer.Email = 0, strings.ToUpper(c.Customer.Email)
	})
	guest := shopsim.EditOrder(func(o *shopifysim.Order) { o.Customer = shopifysim.Customer{} })
	sale := r.SellFirstKit(byEmail, guest)
	r.WantNextPanel(sale, shopsim.Longevity, 1)

	sameEmail := r.NewCustomer()
	sameEmail.Email = sale.Customer.Email
	r.Enrol(sameEmail)
	r.SellRenewal(sale, byEmail) // the subscription is known to be theirs by now
	r.WantNextPanel(sale, shopsim.Energy, 1)

	r.Sell(r.Checkout(sameEmail, shopsim.Performance, byEmail, guest))
	r.WantNextPanel(sale, shopsim.Energy, 1)
	if got := r.Subscriber(sameEmail).NextPanel; got != shopsim.Performance {
		t.Errorf("a charge that could be either's moved a rotation to %s", got)
	}
	r.WantProblems(journal.AmbiguousEmail)
}

func TestLateChargeIsPutInItsPlace(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for _, together := range []bool{false, true} {
		for _, arrivals := range rigtest.Permutations(0, 1, 2) {
			first := r.SellFirstKit()
			var charges []shopsim.Webhook
			for _, panel := range []string{shopsim.Longevity, shopsim.Energy, shopsim.Performance} {
				r.Clock.Advance(time.Second)
				changeInPortal(r, first.SubscriptionID, shopsim.PanelProduct(panel, first.Customer.Sex))
				charges = append(charges, r.Renew(first.SubscriptionID).Webhooks[1])
			}
			for _, i := range arrivals {
				if r.Post(charges[i]); !together {
					r.Drain()
				}
			}
			r.Drain()
			r.WantNextPanel(first, shopsim.Longevity, 2)
			r.WantProblems()
		}
	}
	r.WantAudit()
}

func TestChargeIsRolledBackWhenItsStepFails(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	allowWrites := r.RefuseWrites("UPDATE ON rotations")
	r.Sell(sale)
	r.WantNextPanel(sale, shopsim.Performance, 1)
	allowWrites()
	r.Wait(time.Minute)
	r.WantNextPanel(sale, shopsim.Longevity, 1)
	r.WantAllShippedOnce()
}

func TestAChargeCountsItsKitsPanelThoughTheCatalogHasLostTheRow(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
	r.Deliver(sale.Webhooks[0])
	r.SetCatalog([]string{sale.SKU})
	r.Deliver(sale.Webhooks[1])
	r.WantShipped(sale)
	r.WantNextPanel(sale, shopsim.Longevity, 1)
}
