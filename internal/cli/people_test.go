package cli_test

import (
	"fmt"
	"testing"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

func TestAKitGoesToAPersonWhoIsAddedToTheAccount(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	buyer := d.NewSubscriber()
	addressee, second := buyer, fmt.Sprint(buyer.ID, "-2")
	addressee.FirstName = "Rob"
	sale := d.Sell(d.Checkout(buyer, shopsim.Performance, shopsim.ShipTo(addressee)))

	add := []any{"subscribers", "add-person", buyer.ID, "--first-name", "Robert", "--last-name", "Example", "--date-of-birth", "1980-05-06", "--sex", "male"}
	d.says(d.ok(add...), "subscriber "+second)
	d.says(d.ok(append(add, "--json")...), `"changed": false`, `"id": "`+second)
	d.says(d.ok("kits", "show", sale.OrderID), "Ada Example, female, born "+buyer.DateOfBirth, "On the parcel", "Rob Example", "ON THE ACCOUNT", "Robert Example")
	d.says(d.ok("kits", "assign", sale.OrderID, second, "--this-kit-only"), "for the other sex")
	d.says(d.ok("kits", "show", sale.OrderID), "Their variant", "PERF-M")
	d.says(d.ok("kits", "hold", sale.OrderID), "on hold")
	d.ok("kits", "switch", sale.OrderID)
	d.ok("kits", "address", sale.OrderID, "--company", "Acme", "--line1", "1 Mill Rd", "--city", "Provo", "--state", "UT", "--zip", "84604")
	d.Drain()
	d.WantOrders(0)
	d.ok("kits", "retry", sale.OrderID)
	d.Drain()
	order := d.WantOrders(1)[0]
	if his := shopsim.PanelProduct(shopsim.Performance, shopsim.Male); order.SubjectID != rigtest.SubjectID(buyer)+"-2" || order.Configuration != his.Configuration || order.OrderedTo.Line2 != "Acme" {
		t.Errorf("Tasso has %+v", order)
	}
	d.says(d.ok("subscribers", "show", second), "ALSO ON THE ACCOUNT", "Ada Example", "switched to male")
	d.says(d.fails("subscribers", "forget-name", second, "Robert Example"), "other names")
}

func personIncidents() map[journal.Kind]func(*incident) {
	return map[journal.Kind]func(*incident){
		journal.SecondSubscription: func(i *incident) {
			buyer := i.subscribed().Customer
			i.Sell(i.Checkout(buyer, shopsim.Energy))
			i.opened()
			i.ok("subscribers", "add-person", buyer.ID, "--first-name", "Robin", "--last-name", "Partner", "--date-of-birth", "1980-05-06", "--sex", "female", "--rotation", "energy,longevity")
			i.follow("kits assign {}", fmt.Sprint(buyer.ID, "-2"))
			i.says(i.WantOrders(2)[1].SubjectID, "-2")
		},
		journal.DetailsMissing: func(i *incident) {
			buyer := i.NewSubscriber()
			i.ok("subscribers", "set", buyer.ID, "--date-of-birth", "")
			i.Sell(i.Checkout(buyer, shopsim.Energy))
			i.opened()
			i.follow("subscribers set", buyer.ID, "--date-of-birth", buyer.DateOfBirth)
			i.WantOrders(1)
		},
		journal.WrongSex: func(i *incident) {
			buyer := i.NewSubscriber()
			buyer.Sex = shopsim.Male
			i.Sell(i.Checkout(buyer, shopsim.Performance))
			i.opened()
			i.follow("kits switch {}")
			i.says(i.WantOrders(1)[0].Configuration, "female")
		},
		journal.UnderAge: func(i *incident) {
			i.Config.MinAge = 18
			i.Restart()
			buyer := i.NewSubscriber()
			i.ok("subscribers", "set", buyer.ID, "--date-of-birth", "2020-03-24")
			i.Sell(i.Checkout(buyer, shopsim.Performance))
			i.opened()
			i.follow("subscribers set", buyer.ID, "--date-of-birth", "2002-03-24")
			i.WantOrders(1)
		},
		journal.BlockedState: func(i *incident) {
			i.Config.BlockedStates = []string{"OR"}
			i.Restart()
			i.subscribed()
			i.opened()
			i.follow("kits address {}", provo()...)
			i.WantOrders(1)
		},
		journal.OnHold: func(i *incident) {
			sale := i.Checkout(i.NewSubscriber(), shopsim.Performance)
			i.HoldFulfilment(sale.OrderID)
			i.Sell(sale)
			i.opened()
			i.follow("kits retry {}")
			i.WantOrders(1)
		},
		journal.IdentityChanged: func(i *incident) {
			first := i.subscribed()
			i.ok("subscribers", "set", first.Customer.ID, "--first-name", "Adah", "--date-of-birth", "1985-03-14")
			i.ok("kits", "retry", i.SellRenewal(first).OrderID) // the parcel's name is still hers
			i.Drain()
			i.opened()
			i.follow("kits retry {}")
			i.says(i.WantOrders(2)[1].OrderedFor.FirstName, "Adah")
		},
	}
}
