package cli_test

import (
	"fmt"
	"net/http"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func kitIncidents() map[journal.Kind]func(*incident) {
	return map[journal.Kind]func(*incident){
		journal.DuplicateKit: func(i *incident) {
			i.Tasso.SetListLag(2 * time.Hour)
			i.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Status: http.StatusBadGateway})
			sale := i.subscribed()
			i.Live(1, 31*time.Minute)
			i.ok("kits", "resend", sale.OrderID, "--yes")
			i.Drain()
			i.Live(1, 2*time.Hour)
			i.opened()
			i.Tasso.SetStatus(i.WantOrders(2)[0].ID, "cancelled")
			i.resolve()
		},
		journal.Unconfirmed: func(i *incident) {
			i.unconfirmed()
			i.opened()
			i.follow("kits resend {}", "--yes")
			i.WantOrders(1)
		},
		journal.PossibleDuplicate: func(i *incident) {
			sale := i.Checkout(i.NewSubscriber(), shopsim.Performance)
			theirs := i.shipByHand(sale)
			i.Sell(sale)
			i.opened()
			i.follow("kits link {}", theirs)
			i.WantOrders(1)
		},
		journal.CancelledAfterSend: func(i *incident) {
			i.Sell(i.CancelOrder(i.subscribed().OrderID))
			i.opened()
			i.resolve()
			i.tassoReports("cancelled")
		},
		journal.TassoRefused: func(i *incident) {
			i.Tasso.SetUnverifiable("1 Nowhere")
			i.subscribed(shipTo(func(a *shopifysim.Address) { a.Line1 = "1 Nowhere" }))
			i.opened()
			i.follow("kits address {}", provo()...)
			i.WantOrders(1)
		},
		journal.BadAddress: func(i *incident) {
			i.subscribed(abroad())
			i.opened()
			i.follow("kits address {}", provo()...)
			i.says(fmt.Sprint(i.WantOrders(1)[0].OrderedTo), "12 Canyon Rd", "UT")
		},
		journal.NoSubscriber: func(i *incident) {
			sale := i.Sell(i.Checkout(i.NewCustomer(), shopsim.Performance))
			i.Wait(31 * time.Minute)
			i.opened()
			i.says(i.ok("kits", "show", i.problem.Subject), sale.Customer.ID)
			i.follow("subscribers set", sale.Customer.ID, "--date-of-birth", "1985-03-24", "--sex", "female")
			i.WantOrders(1)
		},
		journal.NoCharge: func(i *incident) {
			sale := i.Sell(i.BuyWith(i.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()},
				shopsim.EditOrder(func(o *shopifysim.Order) { o.Address = shopifysim.Address{} })))
			i.Wait(31 * time.Minute)
			i.opened()
			i.follow("kits address {}", provo()...)
			i.WantProblems(journal.LikelyGift)
			i.ok("kits", "retry", sale.OrderID)
			i.Drain()
			i.WantOrders(1)
		},
		journal.LikelyGift: func(i *incident) {
			i.subscribed(shipTo(func(a *shopifysim.Address) { a.FirstName, a.LastName = "Other", "Person" }))
			i.opened()
			i.NewCustomer() // so that the next is a woman too
			friend := i.NewSubscriber()
			i.follow("kits assign {}", friend.ID)
			i.says(i.WantOrders(1)[0].SubjectID, friend.ID)
		},
		journal.CatalogConflict: func(i *incident) {
			i.SetCatalog([]string{"PERF-M", "VITD-KIT"}, "PERF-M,cfg-performance-male,performance,male,44100000000041", "VITD-KIT,cfg-vitamin-d,,,44100000000011")
			i.Sell(i.Buy(i.NewSubscriber(), shopsim.OneOffKit()))
			i.Wait(31 * time.Minute)
			i.opened()
			i.SetCatalog(nil)
			i.says(i.WantOrders(1)[0].Configuration, shopsim.OneOffKit().Configuration)
		},
		journal.ExtraKits: func(i *incident) {
			i.subscribed(shopsim.WithItem(shopsim.OneOffKit()), shopsim.WithItem(shopsim.OneOffKit()))
			i.opened()
			i.follow("kits extra {}")
			i.WantOrders(3)
		},
		journal.Exchange: func(i *incident) {
			sale := i.Sell(i.Buy(i.NewSubscriber(), shopsim.OneOffKit()))
			i.Wait(31 * time.Minute)
			i.Sell(i.Exchange(sale.OrderID, sale.KitLineID, shopsim.AddOnKit()))
			i.Live(2, 31*time.Minute)
			i.ok("problems", "resolve", "--kind", journal.CancelledAfterSend, "--note", "she keeps it")
			i.opened()
			i.follow("kits retry {}")
			i.WantOrders(2)
		},
		journal.RefundUnclear: func(i *incident) {
			sale := i.Checkout(i.NewSubscriber(), shopsim.Performance, shopsim.WithItem(shopsim.NonKit()))
			i.Deliver(append(sale.Webhooks, i.RefundMoney(sale.OrderID, 14900).Webhooks[0])...)
			i.opened()
			i.follow("kits retry {}")
			i.WantOrders(1)
		},
		journal.FoundLate: func(i *incident) {
			i.SetCatalog([]string{"VITD-KIT"})
			i.Sell(i.Buy(i.NewSubscriber(), shopsim.OneOffKit()))
			i.Live(1, 8*aDay)
			i.SetCatalog(nil)
			i.opened()
			i.follow("kits cancel {} --note", "refunded by cheque")
			i.WantOrders(0)
		},
		journal.LinkUndone: func(i *incident) {
			sale := i.unconfirmed()
			i.ok("kits", "link", sale.OrderID, "mistyped")
			i.Live(1, time.Minute)
			i.ok("problems", "resolve", "--kind", journal.Unconfirmed, "--note", "looking for it")
			i.opened()
			i.follow("kits resend {}", "--yes")
			i.WantOrders(1)
		},
		journal.CannotCheck: func(i *incident) {
			sale := i.Checkout(i.NewSubscriber(), shopsim.Performance)
			i.Clock.Advance(time.Minute)
			i.Tasso.RefuseListing(http.StatusMethodNotAllowed)
			i.Restart()
			i.Sell(sale)
			i.ok("problems", "resolve", "--kind", journal.ListingRefused, "--note", "asked Tasso")
			i.opened()
			i.follow("kits resend {}", "--yes")
			i.WantOrders(1)
		},
		journal.PartlyPaid: func(i *incident) {
			sale := i.subscribed()
			i.AddLine(sale.OrderID, shopsim.AddOnKit())
			i.Live(1, time.Minute)
			i.Live(1, 73*time.Hour)
			i.opened()
			i.Sell(i.PayBalance(sale.OrderID))
			i.WantOrders(2)
		},
		journal.TooManyKits: func(i *incident) {
			sale := i.Sell(i.BuyWith(i.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()},
				shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].Quantity = 201 })))
			i.Wait(31 * time.Minute)
			i.ok("problems", "resolve", "--kind", journal.ExtraKits, "--note", "asked her")
			i.opened()
			i.Sell(i.RefundUnits(sale.OrderID, sale.KitLineID, 200))
			i.WantOrders(1)
		},
		journal.OrderFailing: func(i *incident) {
			i.Sell(i.Buy(i.NewSubscriber(), shopsim.OneOffKit()))
			allow := i.RefuseWrites("UPDATE ON kits")
			i.Wait(31 * time.Minute)
			i.opened()
			allow()
			i.Wait(5 * time.Minute)
			i.WantOrders(1)
		},
		journal.NotOrdered: func(i *incident) {
			i.Tasso.FailNext(tassosim.OpPlaceOrder, 2, remotesim.Fault{Status: http.StatusForbidden})
			i.subscribed()
			i.Wait(61 * time.Minute)
			i.opened()
			i.follow("kits retry {}")
			i.Wait(time.Minute)
			i.WantOrders(1)
		},
		journal.KitTrouble:     func(i *incident) { i.replaceAfter("failed", time.Minute) },
		journal.NotShipped:     func(i *incident) { i.replaceAfter("pendingFulfillment", 6*aDay) },
		journal.StuckInTransit: func(i *incident) { i.replaceAfter("inTransitToPatient", 11*aDay) },
		journal.TassoOrderMissing: func(i *incident) {
			sale := i.Checkout(i.NewSubscriber(), shopsim.Performance)
			theirs := i.shipByHand(sale)
			i.ok("kits", "import", i.file("kits.csv", fmt.Sprintf("order id,tasso id\n%d,mistyped\n", sale.OrderID)))
			i.Sell(sale)
			i.Run(server.Poll)
			i.opened()
			i.follow("kits link {}", theirs)
			i.WantOrders(1)
		},
		journal.PaidAtCutover: func(i *incident) {
			placed := i.Clock.Now()
			i.Clock.Advance(time.Hour)
			i.Config.StartAt = placed.Add(time.Minute)
			i.Restart()
			i.subscribed(shopsim.EditOrder(func(o *shopifysim.Order) {
				o.CreatedAt, o.ProcessedAt, o.UpdatedAt = placed, placed, placed.Add(time.Hour)
			}))
			i.opened()
			i.follow("kits retry {}")
			i.Wait(31 * time.Minute) // it was paid before this start
			i.WantOrders(1)
		},
	}
}
