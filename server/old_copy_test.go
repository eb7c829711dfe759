package server_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
)

// copyFile takes a plain copy of the database, and returns what puts it back.
func (s scenario) copyFile() (putBack func()) {
	s.T.Helper()
	s.Stop()
	old, err := os.ReadFile(s.Config.DB)
	s.Must(err)
	s.Start()
	return func() {
		s.Stop()
		s.Must(os.WriteFile(s.Config.DB, old, 0o600))
		s.Start()
	}
}

func TestOldCopyWithEveryWebhookRedelivered(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			references, enrolFirst := seed&1 != 0, seed&2 != 0
			s := newScenario(t, func(c *server.Config) {
				if references {
					c.Vendors.Tasso.ReferenceAttribute = "shop_order"
				}
			})
			s.Tasso.SetAttributes("shop_order")
			veteran, notYetAPatient := s.checkout(), s.NewSubscriber()
			halfDone := s.Checkout(s.NewSubscriber(), shopsim.Performance)
			s.Deliver(halfDone.Webhooks[0])
			putBack := s.copyFile()

			latecomer := s.checkout()
			checkouts := []shopsim.Sale{veteran, s.Sell(halfDone), s.Sell(s.Checkout(notYetAPatient, shopsim.Performance)), latecomer}
			var webhooks []shopsim.Webhook
			for _, checkout := range checkouts {
				webhooks = append(webhooks, checkout.Webhooks...)
			}
			for range 3 {
				s.finishKits()
				s.Clock.Advance(30 * oneDay)
				for _, checkout := range checkouts {
					webhooks = append(webhooks, s.renew(checkout).Webhooks...)
				}
			}
			kits, swaps := len(s.Tasso.Orders()), len(s.Recharge.Swaps())

			if putBack(); enrolFirst {
				s.Enrol(latecomer.Customer)
			}
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(webhooks)) {
				s.Deliver(s.Repeat(webhooks[i]))
			}
			s.Enrol(latecomer.Customer)
			s.Live(3, time.Hour)
			s.WantOrders(kits)
			s.wantCount("patients", len(s.Tasso.Patients()), len(checkouts))
			for _, swap := range s.Recharge.Swaps()[swaps:] {
				if swap.From != swap.To {
					t.Errorf("the old file changed a subscription that was right: %+v", swap)
				}
			}
			for _, sale := range s.Sales()[1:] {
				if references {
					s.wantShipped(sale)
				} else {
					s.wantKit(sale, fulfillment.Held, fulfillment.PossibleDuplicate)
				}
			}
			s.finishKits()
			for _, checkout := range checkouts {
				s.wantShipped(s.renew(checkout))
				s.wantHolds(checkout, shopsim.Energy)
			}
			s.WantAudit()
		})
	}
}

func TestOldCopyDoesNotShipToAnAddressItOnceSent(t *testing.T) {
	s := newScenario(t)
	first := s.checkout()
	s.finishKits()
	putBack := s.copyFile()
	s.Move(first.SubscriptionID, shopsim.Address{Line1: "9 New Street", City: "Reno", State: "NV", StateName: "Nevada", ZIP: "89501"})
	away := s.renew(first)
	s.finishKits()
	id := s.wantShipped(away).ID

	putBack()
	s.Live(1, time.Hour)
	s.Did(s.Admin.Link(t.Context(), rigtest.Tester, rigtest.Ref(away), id))
	s.Move(first.SubscriptionID, first.Customer.Address)
	if got := s.wantShipped(s.renew(first)).OrderedTo.Line1; got != first.Customer.Address.Line1 {
		t.Errorf("shipped to %s", got)
	}
	s.wantAllShippedOnce()
}

func TestOldCopyKeepsThePlaceOfKitsRefundedAfterTheyShipped(t *testing.T) {
	t.Parallel()
	for _, arrivals := range everyOrderOf(0, 1, 2) {
		t.Run(fmt.Sprint(arrivals), func(t *testing.T) {
			s := newScenario(t)
			first := s.checkout()
			putBack := s.copyFile()
			charges := []shopsim.Webhook{
				s.Sell(s.Refund(s.renew(first).OrderID)).Webhooks[1], s.Sell(s.Refund(s.renew(first).OrderID)).Webhooks[1], s.renew(first).Webhooks[1],
			}
			putBack()
			for _, i := range arrivals {
				s.Deliver(charges[i])
			}
			s.Live(2, time.Hour)
			s.wantNext(first, shopsim.Longevity, 2)
			s.WantOrders(4)
			s.WantProblems(journal.PanelOwed, journal.PanelOwed, journal.CancelledAfterSend, journal.CancelledAfterSend, journal.PossibleDuplicate)
			s.WantAudit()
		})
	}
}
