package shopsim

import (
	"fmt"
	"strings"

	"onekit/recharge/rechargesim"
)

// The panels.
const (
	Performance = "performance"
	Longevity   = "longevity"
	Energy      = "energy"
)

// The sexes that a panel is made for.
const (
	Male   = "male"
	Female = "female"
)

// Product is a variant that the shop sells.
type Product struct {
	SKU           string
	Variant       int64
	Configuration string // Tasso's; empty if it is no kit
	Panel, Sex    string // empty if it is no panel
	Title         string
	Cents         int
}

// IsKit reports whether Tasso ships the product.
func (p Product) IsKit() bool { return p.Configuration != "" }

func (p Product) inRecharge() rechargesim.Product {
	return rechargesim.Product{Variant: p.Variant, SKU: p.SKU, Title: p.Title, Cents: p.Cents}
}

// Panels returns the panels in their usual order of rotation.
func Panels() []string { return []string{Performance, Longevity, Energy} }

// Catalog returns everything that the shop sells.
func Catalog() []Product {
	return []Product{
		{"PERF-M", 44_100_000_000_011, "cfg-performance-male", Performance, Male, "Performance Panel", 14900},
		{"PERF-F", 44_100_000_000_012, "cfg-performance-female", Performance, Female, "Performance Panel", 14900},
		{"LONG-M", 44_100_000_000_021, "cfg-longevity-male", Longevity, Male, "Longevity Panel", 14900},
		{"LONG-F", 44_100_000_000_022, "cfg-longevity-female", Longevity, Female, "Longevity Panel", 14900},
		{"ENER-M", 44_100_000_000_031, "cfg-energy-male", Energy, Male, "Energy Panel", 14900},
		{"ENER-F", 44_100_000_000_032, "cfg-energy-female", Energy, Female, "Energy Panel", 14900},
		OneOffKit(),
		AddOnKit(),
		NonKit(),
	}
}

// OneOffKit returns a kit that belongs to no rotation.
func OneOffKit() Product {
	return Product{SKU: "VITD-KIT", Variant: 44_100_000_000_041, Configuration: "cfg-vitamin-d", Title: "Vitamin D Test", Cents: 5900}
}

// AddOnKit returns another such kit. It costs the same, so that the two make an even exchange.
func AddOnKit() Product {
	return Product{SKU: "A1C-KIT", Variant: 44_100_000_000_042, Configuration: "cfg-hba1c", Title: "HbA1c Test", Cents: 5900}
}

// NonKit returns the product that the shop ships by itself.
func NonKit() Product {
	return Product{SKU: "BOTTLE", Variant: 44_100_000_000_051, Title: "Steel Water Bottle", Cents: 2400}
}

// PanelProduct returns the variant of a panel for a sex.
func PanelProduct(panel, sex string) Product {
	for _, product := range Catalog() {
		if product.Panel == panel && product.Sex == sex {
			return product
		}
	}
	panic(fmt.Sprintf("shopsim: there is no panel %q for %q", panel, sex))
}

// ProductOf returns the product with that variant or, for variant 0, that SKU. It is zero if there is none.
func ProductOf(variant int64, sku string) Product {
	for _, product := range Catalog() {
		if product.Variant == variant || variant == 0 && product.SKU == sku {
			return product
		}
	}
	return Product{}
}

// CatalogCSV returns the kits as the file that ONEKIT_CATALOG names.
func CatalogCSV() string {
	var csv strings.Builder
	csv.WriteString("sku,tasso_configuration,panel,sex,variant\n")
	for _, p := range Catalog() {
		if p.IsKit() {
			fmt.Fprintf(&csv, "%s,%s,%s,%s,%d\n", p.SKU, p.Configuration, p.Panel, p.Sex, p.Variant)
		}
	}
	return csv.String()
}
