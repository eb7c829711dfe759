package doctor

import (
	"context"
	"strings"

	"onekit/internal/catalog"
	"onekit/server/ingest"
)

// loadCatalog finds the catalog that the service would use, and reports whether there is one.
func (d *Doctor) loadCatalog(ctx context.Context) bool {
	contents, err := d.Catalog.Read()
	switch {
	case err != nil:
	case d.DB == nil:
		d.products, err = contents.Parse()
	default:
		d.products, err = ingest.CheckCatalog(d.DB.Read(ctx), contents)
	}
	if err != nil && d.DB != nil {
		if inForce, _ := new(catalog.Cache).Get(d.DB.Read(ctx)); inForce != nil && len(inForce.Items()) > 0 {
			d.products = inForce
			return d.failed("catalog file", err, "Correct it. Until then the last good catalog stays in force, and the other checks use that one.")
		}
	}
	return !d.failed("catalog", err, "Correct the catalog. The service can't start without one.")
}

func (d *Doctor) unknownProducts(ctx context.Context) {
	const name, named = "products", 10
	others, err := catalog.Others(d.DB.Read(ctx))
	if d.failed(name, err, "Run `onekit audit`.") {
		return
	}
	var unknown []string
	for _, other := range others {
		if other.IgnoredBy == "" && !d.products.Has(other.Name) {
			unknown = append(unknown, other.Name)
		}
	}
	if len(unknown) > named {
		unknown = append(unknown[:named], "and more")
	}
	if len(unknown) > 0 {
		d.add(name, Warning, "sold, and not in the catalog: "+strings.Join(unknown, ", "),
			"`onekit catalog list` shows them. Add each kit to the catalog, and mark the others with `onekit catalog ignore SKU`.")
	} else {
		d.add(name, Passed, "each that was sold is a kit, or is marked as none", "")
	}
}
