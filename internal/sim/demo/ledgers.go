package demo

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"onekit/internal/sim/shopsim"
	"onekit/tasso/tassosim"
)

var errBroken = errors.New("a promise was broken; the table above says which")

// checkLedgers counts what the story left in the simulators' ledgers. It reads nothing from onekit.
func checkLedgers(shop *shopsim.Shop, out io.Writer) error {
	sales, kits, panels := shop.Sales(), shop.Tasso.Orders(), shopsim.Panels()
	var units, theirs, charges, inTurn, steps int
	unmatched, paid := slices.Clone(kits), make(map[int64]int) // paid counts each subscription's charges
	for _, sale := range sales {
		for _, unit := range sale.Units() {
			units++
			if i := slices.IndexFunc(unmatched, func(kit tassosim.Order) bool {
				patient, person := kit.OrderedFor, unit.Person
				return kit.Configuration == unit.Product.Configuration &&
					patient.FirstName == person.FirstName && patient.LastName == person.LastName && patient.DateOfBirth == person.DateOfBirth
			}); i >= 0 {
				unmatched = slices.Delete(unmatched, i, i+1)
				if theirs++; unit.Product.Panel == panels[paid[unit.SubscriptionID]%len(panels)] {
					inTurn++
				}
			}
			if unit.Product.Panel != "" {
				charges++
				paid[unit.SubscriptionID]++
			}
		}
	}
	for _, swap := range shop.Recharge.Swaps() {
		if swap.From != swap.To {
			steps++
		}
	}

	fmt.Fprint(out, "\nCounted from the simulators' own ledgers:\n\n")
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\tPROMISE\tOWED\tDONE\tVERDICT")
	var verdict error
	row := func(promise, owed, done string, kept bool) {
		word := "kept"
		if !kept {
			word, verdict = "BROKEN", errBroken
		}
		fmt.Fprintf(table, "\t%s\t%s\t%s\t%s\n", promise, owed, done, word)
	}
	row("One kit per paid test", fmt.Sprint(units, " tests"), fmt.Sprint(len(kits), " kits"), len(kits) == units)
	row("Each under its own person", fmt.Sprint(units, " samples"), fmt.Sprint(theirs, " theirs"), theirs == units)
	row("One step per payment", fmt.Sprint(charges, " payments"), fmt.Sprint(steps, " swaps"), steps == charges)
	row("Every panel in its turn", fmt.Sprint(charges, " panels"), fmt.Sprint(inTurn, " in turn"), inTurn == charges)
	due, held := panels[paid[sales[0].SubscriptionID]%len(panels)], subscribedPanel(shop, sales[0].SubscriptionID)
	row("The right panel is next", due, held, held == due)
	if err := table.Flush(); err != nil || verdict != nil {
		return errors.Join(err, verdict)
	}
	_, err := fmt.Fprint(out, "\nEvery promise was kept. To see the console on a shop with months of history, add --live.\n")
	return err
}

// subscribedPanel is what Recharge would bill next.
func subscribedPanel(shop *shopsim.Shop, subscriptionID int64) string {
	subscription, _ := shop.Recharge.Subscription(subscriptionID)
	return shopsim.ProductOf(subscription.Variant, "").Panel
}
