package cli_test

import (
	"fmt"
	"testing"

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
