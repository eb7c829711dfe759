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

// checkLedgers counts what one subscriber's story left in the simulators' ledgers. It reads nothing from onekit.
func checkLedgers(shop *shopsim.Shop, out io.Writer) error {
	sales, kits, panels := shop.Sales(), shop.Tasso.Orders(), shopsim.Panels()
	var units, charges, inTurn, steps int
	for _, sale := range sales {
		for _, line := range sale.Lines {
			if shopsim.ProductOf(line.Variant, line.SKU).IsKit() {
				units += line.Current()
			}
		}
	}
	for _, charge := range shop.Recharge.Charges() {
		if charge.Status == "success" {
			charges++
		}
	}
	isAddOn := func(kit tassosim.Order) bool { return kit.Configuration == shopsim.OneOffKit().Configuration }
	for i, kit := range slices.DeleteFunc(slices.Clone(kits), isAddOn) {
		if kit.Configuration == shopsim.PanelProduct(panels[i%len(panels)], sales[0].Customer.Sex).Configuration {
			inTurn++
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
	row("One step per charge", fmt.Sprint(charges, " charges"), fmt.Sprint(steps, " swaps"), steps == charges)
	row("Every panel in its turn", fmt.Sprint(len(sales), " panels"), fmt.Sprint(inTurn, " in turn"), inTurn == len(sales))
	due, held := panels[charges%len(panels)], subscribedPanel(shop, sales[0].SubscriptionID)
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
