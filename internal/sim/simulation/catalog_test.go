package simulation

import (
	"os"
	"slices"
	"strings"

	"onekit/internal/sim/shopsim"
	"onekit/server"
)

// revised ends the other Tasso configuration that each test has.
const revised = "-revised"

// testOf names the test that a configuration ships.
func testOf(configuration string) string { return strings.TrimSuffix(configuration, revised) }

func kitProducts() []shopsim.Product {
	return slices.DeleteFunc(shopsim.Catalog(), func(p shopsim.Product) bool { return !p.IsKit() })
}

func allConfigurations() (ids []string) {
	for _, product := range kitProducts() {
		ids = append(ids, product.Configuration, product.Configuration+revised)
	}
	return ids
}

// catalogFile is the state of the file that ONEKIT_CATALOG names.
type catalogFile struct {
	revised map[string]bool // by configuration
	fault   string          // what is wrong with it, if anything
	changed bool            // since the service last read it
}

// changeCatalog changes a SKU's configuration, or spoils the file until someone repairs it.
func (h *harness) changeCatalog() {
	product := pick(h.rng, pick(h.rng, kitProducts()...), pick(h.rng, kitProducts()...), shopsim.OneOffKit())
	switch n := h.rng.IntN(6); {
	case n < 2:
		h.catalog.revised[product.Configuration] = !h.catalog.revised[product.Configuration]
		h.writeCatalog("", func(rows []string) []string { return rows })
		h.record("catalog: configurations changed", product.SKU)
	case n < 4:
		h.writeCatalog("rows missing", func(rows []string) []string {
			return slices.DeleteFunc(rows, func(row string) bool { return strings.HasPrefix(row, product.SKU+",") })
		})
	case n == 4:
		h.writeCatalog("bad files", func(rows []string) []string { return append(rows, "NEW-KIT,,,,not a variant\n") })
	default:
		h.writeCatalog("missing files", func(rows []string) []string { return rows })
		h.must(os.Remove(h.config.Catalog.Path))
	}
}

func (h *harness) repairCatalog() {
	if h.catalog.fault != "" {
		h.record("catalog: repairs")
		h.writeCatalog("", func(rows []string) []string { return rows })
	}
}

func (h *harness) writeCatalog(fault string, edit func(rows []string) []string) {
	text := shopsim.CatalogCSV()
	for _, product := range kitProducts() {
		if h.catalog.revised[product.Configuration] {
			text = strings.Replace(text, product.Configuration+",", product.Configuration+revised+",", 1)
		}
	}
	text = strings.Join(edit(slices.Collect(strings.Lines(text))), "")
	h.must(os.WriteFile(h.config.Catalog.Path, []byte(text), 0o600))
	if h.catalog.fault, h.catalog.changed = fault, true; fault != "" {
		h.record("catalog: "+fault, strings.Fields(text))
	}
}

// reloadCatalog runs the catalog's job only after a change, because the job then waits in real time.
func (h *harness) reloadCatalog() {
	if h.catalog.changed {
		err := h.server.RunJob(h.ctx, server.Catalog)
		h.catalog.changed = err != nil
		h.afterPass(err)
	}
}
