package cli

import (
	"onekit/internal/catalog"
	"onekit/schema"
	"onekit/server/admin"
)

type catalogCommand struct {
	List   catalogList   `cmd:"" default:"withargs" help:"Show the catalog in force, and the products that it lacks."`
	Ignore catalogIgnore `cmd:"" help:"Mark products as no kits."`
}

type catalogList struct{ CatalogSettings }

func (c *catalogList) Run(a *app) error {
	products, errSource := c.source().Load() // it matters only before the first start
	work := func(service *admin.Admin) error {
		list, err := service.ListCatalog(a.ctx)
		if err != nil {
			return err
		}
		if list.LoadedAt == 0 && errSource != nil {
			return errSource
		}
		return show(a, list, printCatalog)
	}
	if a.noDatabase() && errSource == nil {
		return a.inScratch(products, work)
	}
	return a.open(schema.ReadOnly, products, work)
}

func printCatalog(p *page, list admin.CatalogList) {
	if list.LoadedAt == 0 {
		p.line("No service has stored a catalog in this database yet, so this is the one that it will load.")
	} else {
		p.line("In force since " + list.LoadedAt.String() + ".")
	}
	if list.Fault != "" {
		p.section("The catalog's file CAN'T BE USED, so this is the last good catalog:")
		p.paragraph(list.Fault)
	}
	p.section("KIT", "TASSO CONFIGURATION", "PANEL", "SEX", "VARIANT")
	for _, kit := range list.Kits {
		p.row(kit.SKU, kit.Configuration, kit.Panel, kit.Sex, admin.ID(kit.Variant).Text())
	}
	printOthers(p, "UNKNOWN", list.Unknown)
	if len(list.Unknown) > 0 {
		p.line("Add each kit to the catalog, which ships its orders. Mark the others with `onekit catalog ignore SKU`.")
	}
	printOthers(p, "NOT A KIT", list.Ignored)
}

func printOthers(p *page, heading string, others []catalog.Other) {
	if len(others) > 0 {
		p.section(heading, "TITLE", "ORDERS", "LAST SOLD", "MARKED AS NO KIT BY")
	}
	for _, other := range others {
		lastSold := ""
		if other.LastAt != 0 {
			lastSold = other.LastAt.String()
		}
		p.row(other.Name, other.Title, other.Orders, lastSold, other.IgnoredBy)
	}
}

type catalogIgnore struct {
	admin.IgnoreRequest
	OperatorFlags
	CatalogSettings
}

func (catalogIgnore) Help() string {
	return "Orders for them then open no problem. This works before the first start too. To undo it, give the product a row in the catalog."
}

func (c *catalogIgnore) Run(a *app) error {
	products, errSource := c.source().Load()
	work := func(service *admin.Admin) error {
		// With no catalog at all, a kit could be marked.
		if inForce, err := service.ListCatalog(a.ctx); err == nil && inForce.LoadedAt == 0 && errSource != nil {
			return errSource
		}
		return a.report(service.IgnoreProducts(a.ctx, a.operator(c.OperatorFlags), c.IgnoreRequest))
	}
	if errSource != nil || len(c.SKUs) == 0 {
		return a.change(products, work)
	}
	return a.create(products, work)
}
