package ingest_test

import (
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
)

func coolOff(c *server.Config) { c.SendAfter = 30 * time.Minute }

func TestAnUpdateThatChangesNothingKeepsNoBody(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale := r.SellFirstKit()
	bodies := func() int {
		n, err := schema.Value[int](r.Admin.DB.Read(t.Context()), "SELECT count(*) FROM delivery_bodies")
		r.Must(err)
		return n
	}
	before := bodies()
	r.Sell(r.Touch(sale.OrderID))
	r.WantCount("further bodies", bodies()-before, 0)
	if got := r.Deliveries()[0]; got.Topic != "orders/updated" || got.State != inbox.Ignored {
		t.Errorf("the delivery is %+v", got)
	}
	r.Sell(r.ChangeAddress(sale.OrderID, r.NewCustomer().Address))
	r.WantCount("further bodies after an edit", bodies()-before, 1)
	r.WantAllShippedOnce()
}

func TestTheNewestUpdateWinsInEveryOrderOfArrival(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]func(*server.Config){"with the Admin API": coolOff, "without": rigtest.NoShopifyAdmin} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, coolOff, option)
			for _, arrivals := range rigtest.Permutations(0, 1, 2) {
				// The last edit undoes the others, so it changes nothing unless one of them has arrived.
				sale := r.Buy(r.NewSubscriber(), shopsim.OneOffKit())
				r.Clock.Advance(time.Second)
				r.SetTags(sale.OrderID, "hold")
				wrong := r.ChangeAddress(sale.OrderID, r.NewCustomer().Address)
				r.Clock.Advance(time.Second)
				r.SetTags(sale.OrderID)
				copies := []shopsim.Sale{sale, wrong, r.ChangeAddress(sale.OrderID, sale.Customer.Address)}
				for _, i := range arrivals {
					r.Sell(copies[i])
				}
				r.Wait(time.Hour)
				if got := r.WantShipped(sale).OrderedTo.Line1; got != sale.Customer.Address.Line1 {
					t.Errorf("after %v it shipped to %s", arrivals, got)
				}
			}
		})
	}
}

func TestAnAddressEditCountsThoughASweepSawTheOrderSince(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, coolOff)
	sale, address := r.SellFirstKit(), r.NewCustomer().Address
	moved := r.ChangeAddress(sale.OrderID, address)
	r.Clock.Advance(time.Minute)
	r.SetTags(sale.OrderID, "vip")
	r.Run(server.Sweep) // its copy is newer, and has no address
	r.Sell(moved)
	r.Wait(time.Hour)
	if got := r.WantShipped(sale).OrderedTo.Line1; got != address.Line1 {
		t.Errorf("shipped to %s", got)
	}
}

func TestAnEvenExchangeIsKnownFromItsUpdate(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge, rigtest.NoShopifyAdmin, coolOff)
	sale := r.Sell(r.Buy(r.NewSubscriber(), shopsim.OneOffKit()))
	r.Sell(r.Exchange(sale.OrderID, sale.KitLineID, shopsim.AddOnKit()))
	r.Wait(time.Hour)
	r.WantKit(sale, fulfillment.Cancelled, fulfillment.LineRefunded)
	if got := r.WantOrders(1)[0].Configuration; got != shopsim.AddOnKit().Configuration {
		t.Errorf("shipped %s", got)
	}
	r.WantProblems()
}
