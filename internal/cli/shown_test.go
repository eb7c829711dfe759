package cli_test

import (
	"testing"

	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
)

func TestResendingTheUnlistedListsThemAndAsksOnce(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.says(d.ok("kits", "resend", "--unlisted"), "No kit is unlisted")
	first, second := d.unconfirmed(), d.unconfirmed()
	d.says(d.fails("kits", "resend", "--unlisted"), first.OrderName, second.OrderName, "2 kits", "nothing was changed")
	d.Drain()
	d.WantOrders(0)
	d.stdin = "y\n"
	d.ok("kits", "resend", "--unlisted")
	d.Drain()
	d.WantAllShippedOnce()
	d.says(d.ok("kits", "show", first.OrderID), "POST /orders, authorised by pat")
}

func TestShowNamesEachTestAndTheVersionThatAnActionTakes(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	sale := d.subscribed(shopsim.WithItem(shopsim.OneOffKit()))
	seen := d.Kit(sale).Version
	d.says(d.ok("kits", "show", sale.OrderID), "Performance Panel", "OTHER KIT", "Vitamin D Test", seen)
	d.Tasso.SetStatus(d.Kit(sale).TassoOrderID, "failed")
	d.tassoReports("atLab")
	d.says(d.fails("kits", "replace", sale.OrderID, "--if-version", seen), "since you looked")
	d.ok("kits", "replace", sale.OrderID, "--if-version", d.Kit(sale).Version)
	d.says(d.ok("kits", "show", sale.OrderID), "Performance Panel, a replacement", "-3 replaces it")
}

func TestASnoozedProblemStaysInSight(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.says(d.ok("problems", "list", "--snoozed"), "No snoozed problems")
	sale := d.subscribed(abroad())
	id := d.Problems()[0].ID
	later := d.subscribed(abroad())
	d.says(d.ok("problems", "resolve", "--kind", "bad_address", "--up-to", id, "--note", "asked her"), "Snoozed 1 problem")
	d.WantProblems(journal.BadAddress)
	d.says(d.ok("problems", "resolve", id, "--note", "again"), "Already done", "is snoozed until")
	d.says(d.ok("status"), "1 snoozed problem")
	d.WantCount("snoozed in the JSON", asJSON[admin.Status](d.terminal, "status").Snoozed, 1)
	for _, shown := range []string{d.ok("problems", "--snoozed"), d.ok("kits", "show", sale.OrderID), d.ok("explain", sale.OrderID)} {
		d.says(shown, "snoozed until 2027-03-08")
		rigtest.WantOmits(t, shown, rigtest.Ref(later))
	}
}
