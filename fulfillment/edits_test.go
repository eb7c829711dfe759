package fulfillment_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/server/admin"
)

// payBalance pays for an edit, and delivers orders/paid.
func payBalance(r *rigtest.Rig, sale shopsim.Sale) {
	r.T.Helper()
	r.Clock.Advance(time.Second)
	r.Deliver(r.PayBalance(sale.OrderID).Webhooks[0])
}

// addPaidLine edits a product into an order, and has it paid for.
func addPaidLine(r *rigtest.Rig, sale shopsim.Sale, product shopsim.Product) {
	r.T.Helper()
	r.AddLine(sale.OrderID, product)
	payBalance(r, sale)
}

func TestEditedOrderShipsWhatItOwesInEveryOrderOfArrival(t *testing.T) {
	t.Parallel()
	type webhooks = []shopsim.Webhook
	kit, addOn := shopsim.OneOffKit(), shopsim.AddOnKit()
	paid := func(r *rigtest.Rig, sale shopsim.Sale) shopsim.Webhook { return r.PayBalance(sale.OrderID).Webhooks[0] }
	for name, c := range map[string]struct {
		bought shopsim.Product
		edit   func(*rigtest.Rig, shopsim.Sale) webhooks
	}{
		"a bottle gains a kit": {shopsim.NonKit(), func(r *rigtest.Rig, s shopsim.Sale) webhooks {
			r.AddLine(s.OrderID, kit)
			return webhooks{paid(r, s)}
		}},
		"a kit gains another test": {kit, func(r *rigtest.Rig, s shopsim.Sale) webhooks {
			r.AddLine(s.OrderID, addOn)
			return webhooks{paid(r, s)}
		}},
		"a kit is exchanged for a dearer one": {kit, func(r *rigtest.Rig, s shopsim.Sale) webhooks {
			return webhooks{r.Exchange(s.OrderID, s.KitLineID, shopsim.PanelProduct(shopsim.Energy, s.Customer.Sex)).Webhooks[0], paid(r, s)}
		}},
		"an order is refunded in full, and gains another test": {kit, func(r *rigtest.Rig, s shopsim.Sale) webhooks {
			refund := r.Refund(s.OrderID).Webhooks[0]
			r.AddLine(s.OrderID, addOn)
			return webhooks{refund, paid(r, s)}
		}},
		"an order is refunded in full, and gains the same test": {kit, func(r *rigtest.Rig, s shopsim.Sale) webhooks {
			refund := r.Refund(s.OrderID).Webhooks[0]
			r.Run(server.Sweep)
			r.AddLine(s.OrderID, kit)
			return webhooks{refund, paid(r, s)}
		}},
		"a line gains a unit, and loses one": {kit, func(r *rigtest.Rig, s shopsim.Sale) webhooks {
			r.AddUnits(s.OrderID, s.KitLineID, 1)
			return webhooks{paid(r, s), r.RefundUnits(s.OrderID, s.KitLineID, 1).Webhooks[0]}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
			resume := pause(r)
			play := func(arrivals ...int) {
				sale := r.Buy(r.NewSubscriber(), c.bought)
				all := slices.Concat(sale.Webhooks, c.edit(r, sale))
				for _, i := range arrivals {
					r.Deliver(all[i%len(all)]) // where there are only two, the first is repeated
				}
			}
			for _, arrivals := range rigtest.Permutations(0, 1, 2) {
				play(arrivals...)
			}
			resume()
			wantShippedAsOwed(r)

			resume = pause(r)
			play(0) // the sweep finds what is lost
			play(1, 0)
			r.Live(1, 15*time.Minute)
			resume()
			wantShippedAsOwed(r)
			r.WantProblems()
		})
	}
}

func TestAddedLineShipsOnlyOnceItIsPaid(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	sale, withdrawn := r.SellFirstKit(), r.SellFirstKit()
	r.AddLine(sale.OrderID, shopsim.AddOnKit())
	r.AddUnits(sale.OrderID, sale.KitLineID, 1)
	r.AddLine(withdrawn.OrderID, shopsim.AddOnKit())
	r.Live(2, time.Hour)
	wantKits(r, sale, "ordered")
	wantShippedAsOwed(r)

	order, _ := r.Shopify.Order(withdrawn.OrderID)
	r.RemoveLine(withdrawn.OrderID, order.Lines[1].ID)
	r.PayBalance(sale.OrderID) // its webhook is lost
	r.Live(1, time.Hour)
	wantKits(r, sale, "ordered", "held extra_kits", "ordered")
	wantShipped(r, sale.Customer, sale.Product, shopsim.AddOnKit())
	wantShipped(r, withdrawn.Customer, withdrawn.Product)
	r.WantProblems(journal.ExtraKits)
	r.WantNextPanel(sale, shopsim.Longevity, 1)
}

func TestWaitingPanelIsRefundedAndAnotherShips(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	resume := pause(r)
	sale := r.SellFirstKit(shopsim.WithItem(shopsim.NonKit()))
	r.Sell(r.Refund(sale.OrderID, sale.KitLineID))
	addPaidLine(r, sale, shopsim.PanelProduct(shopsim.Energy, sale.Customer.Sex))
	resume()
	wantKits(r, sale, "cancelled line_refunded", "ordered")
	wantShippedAsOwed(r)
	r.WantProblems(journal.PanelOwed)
}

func TestUnitAddedAfterASentKitWasTakenOffIsHeldAsAnExchange(t *testing.T) {
	t.Parallel()
	kit, addOn := shopsim.OneOffKit(), shopsim.AddOnKit()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	for name, c := range map[string]struct {
		added shopsim.Product
		edit  func(shopsim.Sale)
	}{
		"refunded, then added": {addOn, func(s shopsim.Sale) { r.Sell(r.Refund(s.OrderID)); addPaidLine(r, s, addOn) }},
		"the same test again":  {kit, func(s shopsim.Sale) { r.Sell(r.Refund(s.OrderID)); addPaidLine(r, s, kit) }},
		"its line is raised": {kit, func(s shopsim.Sale) {
			r.Sell(r.Refund(s.OrderID))
			r.Sell(r.AddUnits(s.OrderID, s.KitLineID, 1))
			payBalance(r, s)
		}},
		"the refund is lost": {addOn, func(s shopsim.Sale) { r.Refund(s.OrderID); addPaidLine(r, s, addOn) }},
		"found by the sweep": {addOn, func(s shopsim.Sale) { r.Exchange(s.OrderID, s.KitLineID, addOn); r.Live(1, time.Minute) }},
	} {
		t.Log(name)
		sale := sellProducts(r, kit)
		c.edit(sale)
		wantKits(r, sale, "ordered", "held exchange")
		wantShipped(r, sale.Customer, kit)
		r.WantProblems(journal.CancelledAfterSend, journal.Exchange)

		act(r, nth(sale, 2), &admin.RetryRequest{})
		wantShipped(r, sale.Customer, kit, c.added)
		r.Did(r.Admin.Resolve(t.Context(), rigtest.Tester, admin.ProblemSelection{Kind: journal.CancelledAfterSend}))
		r.WantProblems()
	}
}

func TestExchangeShipsOnceTassoHasCancelledTheFirstKit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := sellProducts(r, shopsim.OneOffKit())
	r.Exchange(sale.OrderID, sale.KitLineID, shopsim.AddOnKit())
	r.Live(1, time.Minute)
	r.Tasso.SetStatus(r.WantOrders(1)[0].ID, "cancelled")
	r.Live(1, time.Minute)
	wantShipped(r, sale.Customer, shopsim.OneOffKit(), shopsim.AddOnKit())
	r.WantProblems()
	r.WantAudit()
}

func TestUnitThatAnEditAddsToAnOldOrderIsNotLate(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	kit := shopsim.OneOffKit()
	gainsKit, gainsBoth, gainsUnit := sellProducts(r, shopsim.NonKit()), sellProducts(r, shopsim.NonKit()), sellProducts(r, kit)
	finishKits(r)
	r.Live(1, 20*rigtest.Day)

	addPaidLine(r, gainsKit, kit)
	r.AddUnits(gainsBoth.OrderID, gainsBoth.Lines[0].ID, 1)
	addPaidLine(r, gainsBoth, kit)
	r.AddUnits(gainsUnit.OrderID, gainsUnit.KitLineID, 1)
	payBalance(r, gainsUnit)
	act(r, nth(gainsUnit, 2), &admin.RetryRequest{}) // it is a further unit
	wantShippedAsOwed(r)
	r.WantProblems()
}

func TestWriteOffDoesNotCoverALineAddedAfterIt(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	sale := sellProducts(r, shopsim.NonKit())
	act(r, rigtest.Ref(sale), &admin.CancelRequest{})
	addPaidLine(r, sale, shopsim.OneOffKit())
	wantShippedAsOwed(r)
}

// editAtRandom makes one change that the order allows, and returns the webhooks that the service takes.
func editAtRandom(r *rigtest.Rig, random *rand.Rand, sale shopsim.Sale) []shopsim.Webhook {
	order, _ := r.Shopify.Order(sale.OrderID)
	line, products := order.Lines[random.IntN(len(order.Lines))], []shopsim.Product{sale.Product, shopsim.OneOffKit(), shopsim.AddOnKit(), shopsim.NonKit()}
	product := products[random.IntN(len(products))]
	var edit shopsim.Sale
	switch choice := random.IntN(10); {
	case order.Outstanding > 0 && choice < 7:
		edit = r.PayBalance(order.ID)
	case choice < 2 || line.Current() == 0:
		edit = r.AddLine(order.ID, product)
	case choice < 4:
		edit = r.AddUnits(order.ID, line.ID, 1)
	case choice < 6:
		edit = r.Exchange(order.ID, line.ID, product)
	case choice < 9:
		edit = r.RefundUnits(order.ID, line.ID, 1)
	default:
		edit = r.Refund(order.ID)
	}
	return slices.DeleteFunc(edit.Webhooks, func(w shopsim.Webhook) bool { return w.Topic() == "orders/updated" })
}

func TestBooksBalanceThroughAnyEdits(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, random := rigtest.NewCaughtUp(t), rand.New(rand.NewPCG(seed, 0))
			resume := pause(r)
			for range 4 {
				sale := r.Checkout(r.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.AddOnKit()))
				webhooks := sale.Webhooks[:2]
				for range 4 {
					webhooks = slices.Concat(webhooks, editAtRandom(r, random, sale))
				}
				if order, _ := r.Shopify.Order(sale.OrderID); order.Outstanding > 0 {
					r.PayBalance(order.ID)
				}
				for _, i := range random.Perm(len(webhooks)) {
					r.Deliver(webhooks[i])
					r.Wait(time.Duration(random.IntN(2)) * time.Hour)
					r.WantAudit()
				}
				r.Live(1, time.Minute)
			}
			resume()
			for _, problem := range r.Problems() {
				if problem.Kind == journal.ExtraKits {
					act(r, problem.Subject.Name(), &admin.RetryRequest{})
				}
			}
			wantShippedAsOwed(r)
		})
	}
}
