package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
)

func mug() shopsim.Product {
	return shopsim.Product{SKU: "MUG", Variant: 7, Title: "Stone Mug", Cents: 900}
}

func TestProductsAreMarkedBeforeTheFirstStart(t *testing.T) {
	t.Parallel()
	d := fixture{rigtest.NewStopped(t), newTerminal(t)}
	d.env["ONEKIT_DB"], d.env["ONEKIT_CATALOG"] = d.Config.DB, filepath.Join(t.TempDir(), "missing.csv")
	d.fails("catalog", "ignore", "MUG")
	d.env["ONEKIT_CATALOG"] = d.Config.Catalog.Path
	d.says(d.ok("catalog"), "No service has stored a catalog", "cfg-vitamin-d")
	if _, err := os.Stat(d.Config.DB); err == nil {
		t.Fatal("looking, or failing, made a database")
	}
	d.says(d.fails("catalog", "ignore", "MUG", "VITD-KIT"), "VITD-KIT is a kit")
	d.says(d.ok("catalog", "ignore", "MUG", "CAP"), "MUG (which no order has had yet), CAP")
	d.says(d.ok("catalog", "list"), "NOT A KIT", "MUG", "pat")

	d.Start()
	d.Sell(d.Buy(d.NewCustomer(), mug()))
	d.WantProblems()
	delete(d.env, "ONEKIT_CATALOG") // from now on the database has it
	d.says(d.ok("catalog", "list"), "In force since", "cfg-vitamin-d", "Stone Mug")
	d.says(d.fails("catalog", "ignore", "VITD-KIT"), "is a kit")
}

func TestDoctorWarnsOfUnknownProductsAndGoesOnPastABadCatalog(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.Sell(d.Buy(d.NewCustomer(), mug()))
	d.says(d.ok("status"), "NOT IN THE CATALOG", "Stone Mug")
	d.says(d.ok("doctor"), "sold, and not in the catalog: MUG", "onekit catalog ignore")
	d.ok("catalog", "ignore", "MUG")
	d.env["ONEKIT_CATALOG"] = d.file("catalog.csv", shopsim.CatalogCSV()+"BROKEN\n")
	d.says(d.fails("doctor"), `"BROKEN" has no Tasso configuration`, "last good catalog", "each that was sold is a kit, or is marked")
}
