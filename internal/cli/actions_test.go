package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func TestEachActionIsSafeToRepeatAndSigned(t *testing.T) {
	t.Parallel()
	// Each sets its scene, and returns a command and the subject whose history must show it.
	for name, c := range map[string]struct {
		scene func(fixture) (command []any, subject any)
		kits  int
	}{
		"retry": {func(d fixture) ([]any, any) {
			sale := d.subscribed(shopsim.EditOrder(func(o *shopifysim.Order) { o.Test = true }))
			return []any{"kits", "retry", sale.OrderName}, sale.OrderID
		}, 1},
		"retry by SKU": {func(d fixture) ([]any, any) {
			d.Tasso.FailNext(tassosim.OpPlaceOrder, 2, remotesim.Fault{Status: http.StatusBadRequest})
			d.subscribed()
			sale := d.Sell(d.Checkout(d.NewSubscriber(), shopsim.Energy))
			return []any{"kits", "retry", "--sku", strings.ToLower(sale.SKU)}, sale.OrderID
		}, 1},
		"unlink": {func(d fixture) ([]any, any) {
			sale := d.unconfirmed()
			d.ok("kits", "link", sale.OrderID, "mistyped")
			return []any{"kits", "unlink", sale.OrderID}, sale.OrderID
		}, 0},
		"resend the unlisted": {func(d fixture) ([]any, any) {
			d.unconfirmed()
			return []any{"kits", "resend", "--unlisted", "--yes"}, d.unconfirmed().OrderID
		}, 2},
		"write off": {func(d fixture) ([]any, any) {
			sale := d.subscribed()
			d.tassoReports("returned")
			return []any{"kits", "cancel", sale.OrderID}, sale.OrderID
		}, 1},
		"ignore": {func(d fixture) ([]any, any) {
			d.Sell(d.Buy(d.NewCustomer(), mug()))
			return []any{"catalog", "ignore", "--all"}, "service:catalog"
		}, 0},
		"retry by reason": {func(d fixture) ([]any, any) {
			first, second := d.NewSubscriber(), d.NewSubscriber()
			d.Tasso.SetUnverifiable(first.Address.Line1, second.Address.Line1)
			d.Sell(d.Checkout(first, shopsim.Energy))
			sale := d.Sell(d.Checkout(second, shopsim.Energy))
			d.Tasso.SetUnverifiable()
			return []any{"kits", "retry", "--reason", "tasso_refused"}, sale.OrderID
		}, 2},
		"link": {func(d fixture) ([]any, any) {
			sale := d.unconfirmed()
			return []any{"kits", "link", sale.OrderID, d.Tasso.AddOrder(d.Tasso.Patients()[0].ID, sale.Configuration)}, sale.OrderID
		}, 1},
		"resend": {func(d fixture) ([]any, any) {
			sale := d.unconfirmed()
			return []any{"kits", "resend", sale.OrderID, "--yes"}, sale.OrderID
		}, 1},
		"cancel": {func(d fixture) ([]any, any) {
			sale := d.subscribed(abroad())
			return []any{"kits", "cancel", sale.OrderID}, sale.OrderID
		}, 0},
		"address": {func(d fixture) ([]any, any) {
			sale := d.subscribed(abroad())
			return append([]any{"kits", "address", sale.OrderID}, provo()...), sale.OrderID
		}, 1},
		"assign": {func(d fixture) ([]any, any) {
			sale := d.Sell(d.Checkout(d.NewCustomer(), shopsim.Energy))
			d.NewCustomer() // so that the next is a woman too
			return []any{"kits", "assign", sale.OrderID, fmt.Sprint("gid://shopify/Customer/", d.NewSubscriber().ID)}, sale.OrderID
		}, 1},
		"replace": {func(d fixture) ([]any, any) {
			sale := d.subscribed()
			d.tassoReports("returned")
			return append([]any{"kits", "replace", sale.OrderID}, provo()...), sale.OrderID
		}, 2},
		"extra": {func(d fixture) ([]any, any) {
			sale := d.subscribed(shopsim.WithItem(shopsim.OneOffKit()), shopsim.WithItem(shopsim.OneOffKit()))
			return []any{"kits", "extra", fmt.Sprint(sale.OrderID, "-3")}, sale.OrderID
		}, 3},
		"add a subscriber": {func(d fixture) ([]any, any) {
			buyer := d.Sell(d.Checkout(d.NewCustomer(), shopsim.Energy)).Customer
			return []any{"subscribers", "set", buyer.ID, "--sex", "F", "--date-of-birth", "1985-03-24", "--rotation", "Energy, longevity"}, buyer.ID
		}, 1},
		"change a subscriber": {func(d fixture) ([]any, any) {
			return []any{"subscribers", "set", d.NewSubscriber().ID, "--email", "new@example.com"}, "NEW@example.com"
		}, 0},
		"reorder": {func(d fixture) ([]any, any) {
			buyer := d.subscribed().Customer
			return []any{"subscribers", "set", buyer.ID, "--rotation", "energy,performance"}, buyer.ID
		}, 1},
		"set-next": {func(d fixture) ([]any, any) {
			buyer := d.subscribed().Customer
			return []any{"subscribers", "set-next", buyer.ID, "ENERGY"}, buyer.ID
		}, 1},
		"erase": {func(d fixture) ([]any, any) {
			buyer := d.subscribed().Customer
			return []any{"subscribers", "erase", buyer.ID, "--yes"}, buyer.ID
		}, 1},
		"resolve in bulk": {func(d fixture) ([]any, any) {
			d.subscribed(abroad())
			return []any{"problems", "resolve", "--kind", "bad_address"}, d.subscribed(abroad()).OrderID
		}, 0},
		"pause": {func(fixture) ([]any, any) { return []any{"pause"}, "service:onekit" }, 0},
		"resume": {func(d fixture) ([]any, any) {
			d.ok("pause")
			d.subscribed()
			return []any{"resume"}, "service:onekit"
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newFixture(t)
			command, subject := c.scene(d)
			command = append(command, "--note", "they rang")
			signed := func() (rows int) {
				for _, entry := range asJSON[admin.Explanation](d.terminal, "explain", subject).Timeline {
					if entry.Actor == "pat" && entry.Private == "they rang" {
						rows++
					}
				}
				return rows
			}
			if first := asJSON[admin.Result](d.terminal, command...); !first.Changed {
				t.Fatalf("the first run changed nothing: %s", first.Message)
			}
			rows := signed()
			for range 2 { // before the service has acted on it, and after
				if again := asJSON[admin.Result](d.terminal, command...); again.Changed {
					t.Errorf("a repeat changed something: %s", again.Message)
				}
				d.Drain()
			}
			if after := signed(); rows == 0 || after != rows {
				t.Errorf("the history had %d signed rows after one run and %d after three", rows, after)
			}
			d.WantOrders(c.kits)
			d.WantAudit()
		})
	}
}

func TestResendShowsTheCandidatesAndAsks(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sale := d.Checkout(d.NewSubscriber(), shopsim.Performance)
	theirs := d.shipByHand(sale)
	d.Tasso.SetStatus(theirs, "pendingFulfillment")
	d.Sell(sale)
	for _, d.stdin = range []string{"", "\n", "no\n"} {
		d.says(d.fails("kits", "resend", sale.OrderName), theirs, "second kit", "nothing was changed")
		d.Drain()
		d.WantOrders(1)
	}
	d.stdin = "y\n"
	d.ok("kits", "resend", sale.OrderName)
	d.Drain()
	d.WantOrders(2)
}

func TestAKitLinkedToAnOrderThatDoesNotExistCanStillShip(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sale := d.unconfirmed()
	d.ok("kits", "link", sale.OrderID, "mistaken")
	d.Live(1, time.Minute)
	d.says(d.ok("problems"), "link_undone", "does not know order mistaken", fmt.Sprint("onekit kits resend ", sale.OrderID))
	d.ok("kits", "resend", sale.OrderID, "--yes")
	d.Live(2, aDay)
	d.WantOrders(1)
	d.WantProblems()
}

func TestARefusedActionNamesTheWayForward(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sent, held := d.subscribed(), d.subscribed(abroad())
	theirs := d.lastKit().ID
	unconfirmed := d.unconfirmed()
	for _, c := range []struct {
		command []any
		want    string
	}{
		{[]any{"kits", "cancel", sent.OrderID}, "onekit kits replace"},
		{[]any{"kits", "cancel", unconfirmed.OrderID}, "add --note"},
		{[]any{"kits", "unlink", sent.OrderID}, "no link to undo"},
		{[]any{"kits", "resend"}, "name a kit, or give --unlisted"},
		{[]any{"kits", "resend", unconfirmed.OrderID, "--unlisted"}, "name either a kit"},
		{[]any{"kits", "resend", "--unlisted", "--if-version", "x"}, "needs a kit"},
		{[]any{"kits", "resend", unconfirmed.OrderID, "--yes", "--if-version", "old"}, "since you looked"},
		{[]any{"catalog", "ignore", "perf-f"}, "take its row out of the catalog"},
		{[]any{"kits", "retry", unconfirmed.OrderID}, "onekit kits resend"},
		{[]any{"kits", "resend", held.OrderID}, "onekit kits retry"},
		{[]any{"kits", "retry"}, "name a kit, a reason or a SKU"},
		{[]any{"kits", "retry", "--reason", "order_cancelled"}, "only for these reasons"},
		{[]any{"kits", "retry", "77"}, "onekit search"},
		{[]any{"kits", "retry", strings.TrimPrefix(held.OrderName, "#")}, "write '" + held.OrderName + "'"},
		{[]any{"kits", "link", held.OrderID, theirs}, fmt.Sprint("already kit ", sent.OrderID)},
		{[]any{"kits", "replace", held.OrderID}, "no Tasso order to replace"},
		{[]any{"kits", "extra", sent.OrderID}, "no further kit"},
		{[]any{"kits", "address", held.OrderID, "--city", "Provo"}, "no street, state, ZIP code"},
		{[]any{"kits", "assign", held.OrderID, 5}, "onekit subscribers set 5"},
		{[]any{"kits", "--stage", "lost"}, "AT_LAB"},
		{[]any{"subscribers", "show", 5}, "onekit subscribers set 5"},
		{[]any{"subscribers", "set", 5, "--position", 1}, "need a rotation_order"},
		{[]any{"subscribers", "set", 5, "--rotation", "sleep"}, "performance, longevity, energy"},
		{[]any{"subscribers", "set-next", sent.Customer.ID, "sleep"}, "performance, longevity, energy"},
		{[]any{"problems", "resolve", 1}, "needs a note"},
		{[]any{"problems", "resolve", 1, 999, "--note", "x"}, "onekit problems"},
		{[]any{"deliveries", "replay", 999}, "onekit deliveries list"},
		{[]any{"explain", "#9"}, "onekit deliveries list"},
		{[]any{"resume", "--db", d.Config.DB + ".mistyped"}, "--db or ONEKIT_DB"},
	} {
		d.says(d.fails(c.command...), c.want)
	}
	d.Drain()
	d.WantOrders(1)
	d.WantProblems("bad_address", "unconfirmed")

	d.says(d.ok("subscribers", "set", sent.Customer.ID, "--position", 0), "next panel is longevity", "set-next")
	d.says(d.ok("problems", "resolve", "--kind", "bad_address", "--note", "x"), "ships nothing", "Snoozed 1 problem")
}

func TestCommandsWorkWhileTheServiceIsStopped(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sale := d.subscribed(abroad())
	d.Stop()
	d.ok(append([]any{"kits", "address", sale.OrderName}, provo()...)...)
	d.ok("subscribers", "set-next", sale.Customer.ID, shopsim.Energy)
	if status := asJSON[admin.Status](d.terminal, "status"); status.UnsentKits.Count != 1 || status.SwapsDue.Count != 1 {
		t.Errorf("status is %+v, want one kit and one swap waiting", status)
	}
	d.Start()
	d.Wait(31 * time.Minute) // the kit was paid before this start
	d.WantOrders(1)
	d.wantPanel(sale, shopsim.Energy)
}

func TestReplayingEveryDeliveryShipsNothingMore(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.says(d.ok("deliveries"), "No deliveries")
	sale := d.subscribed()
	orders := asJSON[admin.DeliveryPage](d.terminal, "deliveries", "--sender", "shopify", "--state", "done").Deliveries
	if len(orders) != 1 || *asJSON[admin.Delivery](d.terminal, "deliveries", "show", orders[0].ID).Body != string(sale.Webhooks[0].Body) {
		t.Fatalf("Shopify's deliveries are %+v, want the one body as it was sent", orders)
	}
	for _, delivery := range asJSON[admin.DeliveryPage](d.terminal, "deliveries").Deliveries {
		d.says(d.ok("deliveries", "replay", delivery.ID, "--by", "sam"), "due for dispatch")
		d.says(d.ok("deliveries", "replay", delivery.ID), "Already done")
	}
	d.Drain()
	d.WantOrders(1)
	d.wantPanel(sale, shopsim.Longevity)
	d.says(d.ok("explain", sale.OrderName), "delivery.replayed", "(by sam)")
}

func TestListingsPageAndNamesStayText(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sale := d.subscribed(abroad(), shipTo(func(a *shopifysim.Address) { a.City = "Red\x1b[31m\tTown\u202e" }))
	if shown := d.ok("kits", "show", sale.OrderID); strings.ContainsAny(shown, "\x1b\t\u202e") || !strings.Contains(shown, "Red") {
		t.Errorf("a customer's text reached the terminal as it was: %q", shown)
	}
	if kits := asJSON[admin.KitPage](d.terminal, "kits", "--stage", "HELD").Kits; len(kits) != 1 || kits[0].Reason != fulfillment.BadAddress {
		t.Errorf("the held kits are %+v", kits)
	}
	d.stdin = "customer id\n"
	for id := range admin.PageSize {
		d.stdin += fmt.Sprintln(id + 1)
	}
	d.ok("subscribers", "import", "-")
	d.says(d.ok("subscribers"), "--cursor 100")
	rest := asJSON[admin.SubscriberPage](d.terminal, "subscribers", "--cursor", 100)
	all := asJSON[[]admin.Subscriber](d.terminal, "subscribers", "export")
	if len(all) != 101 || !slices.EqualFunc(rest.Subscribers, all[100:], func(a, b admin.Subscriber) bool { return a.ID == b.ID }) || rest.Next != 0 {
		t.Errorf("the export has %d subscribers, and the second page is %+v", len(all), rest)
	}
}
