package ingest_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
)

func writeCatalog(r *rigtest.Rig, text string) {
	r.Must(os.WriteFile(r.Config.Catalog.Path, []byte(text), 0o600))
}

func TestAddingAMissingRowShipsAndStepsOnce(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.SetCatalog([]string{"PERF-F"})
	sale := r.SellFirstKit()
	r.Live(1, time.Hour)
	r.WantProblems(journal.UnknownProduct)
	rigtest.WantContains(t, r.Problems()[0].Cause, "PERF-F")
	if result, err := r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(sale), &admin.RetryRequest{}); err != nil || result.Changed {
		t.Fatalf("without the row a retry gives %+v, %v", result, err)
	}
	r.Drain()
	r.WantOrders(0)
	r.WantAudit()

	r.SetCatalog(nil)
	r.Sell(sale)
	r.WantNextPanel(sale, shopsim.Longevity, 1)
	r.SellRenewal(sale)
	r.WantNextPanel(sale, shopsim.Energy, 1)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestUnknownProductBesideAKitIsAProblemUntilItIsKnown(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	addOn, mug := shopsim.AddOnKit(), shopsim.Product{SKU: "MUG", Variant: 7, Cents: 900}
	r.SetCatalog([]string{addOn.SKU})
	r.SellFirstKit(shopsim.WithItem(addOn), shopsim.WithItem(mug))
	r.WantOrders(1)
	r.WantProblems(journal.UnknownProduct)
	rigtest.WantContains(t, r.Problems()[0].Cause, addOn.SKU+", MUG")

	r.Stop()
	r.SetCatalog(nil)
	r.Start()
	r.Live(1, r.Config.Settle)
	if got := r.WantOrders(2)[1].Configuration; got != addOn.Configuration {
		t.Errorf("the second kit is %s", got)
	}
	rigtest.WantOmits(t, r.Problems()[0].Cause, addOn.SKU)
	r.Write(func(tx *schema.Tx) { catalog.Ignore(tx, rigtest.Tester, "mug") })
	r.SellFirstKit(shopsim.WithItem(mug))
	r.WantProblems()
	r.WantAudit()
}

func TestBadCatalogLeavesTheLastGoodOneInForce(t *testing.T) {
	t.Parallel()
	good := shopsim.CatalogCSV()
	cutShort, _, _ := strings.Cut(good, "cfg-energy")
	for cause, spoil := range map[string]func(*rigtest.Rig){
		"is missing":                 func(r *rigtest.Rig) { r.Must(os.Remove(r.Config.Catalog.Path)) },
		"already has":                func(r *rigtest.Rig) { writeCatalog(r, good+"PERF-F,another,,,\n") },
		"tasso_configuration":        func(r *rigtest.Rig) { writeCatalog(r, "sku\nPERF-F\n") },
		"has no Tasso configuration": func(r *rigtest.Rig) { writeCatalog(r, cutShort) },
		"no row for energy, which":   func(r *rigtest.Rig) { r.SetCatalog([]string{"ENER-F", "ENER-M"}) },
		"which rotations use":        func(r *rigtest.Rig) { writeCatalog(r, "sku,tasso_configuration\n") },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, func(c *server.Config) { c.Catalog.Optional, c.Catalog.SKUMap = true, `{"VITD-KIT":"cfg-vitamin-d"}` })
			r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
			for range 5 {
				r.SellFirstKit()
			}
			r.Stop()
			spoil(r)
			r.Start()
			r.WantProblems(journal.BadCatalog)
			r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
			r.Live(1, r.Config.Settle)
			r.WantAllShippedOnce()
			r.SetCatalog(nil)
			r.WantProblems()

			spoil(r) // while running
			r.Run(server.Catalog)
			r.WantProblems(journal.BadCatalog)
			rigtest.WantContains(t, r.Problems()[0].Cause, cause)
			r.WantNextPanel(r.SellFirstKit(), shopsim.Longevity, 1)
			r.WantAllShippedOnce()
			r.SetCatalog(nil)
			r.WantProblems()
		})
	}
}

func TestFirstStartNeedsAGoodCatalog(t *testing.T) {
	t.Parallel()
	r := rigtest.NewStopped(t)
	writeCatalog(r, "sku,tasso_configuration\n")
	if _, err := server.Open(t.Context(), r.Config); err == nil {
		t.Fatal("it started with no catalog")
	}
	r.SetCatalog(nil)
	r.Start()
	r.WantShipped(r.SellFirstKit())
}

func TestKitKeepsItsCopyOfTheCatalogsRow(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	kit, addOn, next := shopsim.OneOffKit(), shopsim.AddOnKit(), "cfg-vitamin-d-2"
	r.Tasso.SetConfigurations(kit.Configuration, addOn.Configuration, next)
	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	r.Sell(r.Buy(r.NewSubscriber(), kit, addOn))
	retried := r.Sell(r.Buy(r.NewSubscriber(), kit))

	r.SetCatalog([]string{kit.SKU, addOn.SKU}, fmt.Sprintf("%s,%s,,,%d", kit.SKU, next, kit.Variant))
	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(retried), &admin.RetryRequest{}))
	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Live(1, time.Minute)
	r.WantProblems()
	r.WantKit(r.Sell(r.Buy(r.NewSubscriber(), addOn)), fulfillment.Skipped, fulfillment.NoKitLine)
	r.WantProblems(journal.UnknownProduct)

	var got []string
	for _, order := range r.Tasso.Orders() {
		got = append(got, order.Configuration)
	}
	if want := []string{kit.Configuration, addOn.Configuration, next}; !slices.Equal(got, want) {
		t.Errorf("Tasso has %q, want %q", got, want)
	}
	r.WantAudit()
}
