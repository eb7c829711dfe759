// Package catalog says which of the shop's products are kits, which Tasso
// configuration each ships, and which variant sells each panel.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"onekit/internal/sheet"
)

// Item is one product that ships a kit.
type Item struct {
	SKU           string
	Configuration string // Tasso's id for the kind of kit
	Panel         string // empty for a kit outside any rotation
	Sex           string // "male", "female", or empty for anyone
	Variant       int64  // Shopify's id, or 0; a panel needs one
}

// Catalog is a set of items that agree with each other. It never changes, so
// it is safe for concurrent use. SKUs and panel ids match in any letter case
// and outer spacing.
type Catalog struct {
	items     []Item
	bySKU     map[string]Item
	byVariant map[int64]Item
	byOffer   map[offer]Item
	panels    map[string]string // each id as first spelt
	forAnyone map[Item]bool     // by SKU alone, and by variant alone
	has       map[Item]bool
	shipped   map[shipped]bool // as the file remembers, earlier catalogs included
}

type (
	offer   struct{ panel, sex string }
	shipped struct{ sku, configuration string }
)

func key(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func empty() *Catalog {
	return &Catalog{
		bySKU: make(map[string]Item), byVariant: make(map[int64]Item), byOffer: make(map[offer]Item),
		panels: make(map[string]string), has: make(map[Item]bool), forAnyone: make(map[Item]bool),
	}
}

// New returns the catalog of items, or every fault in them.
func New(items []Item) (*Catalog, error) {
	c := empty()
	var faults []error
	for i, item := range items {
		if err := c.add(item); err != nil {
			faults = append(faults, fmt.Errorf("item %d: %w", i+1, err))
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return c, nil
}

func (c *Catalog) add(item Item) (err error) {
	item.SKU, item.Configuration, item.Panel = strings.TrimSpace(item.SKU), strings.TrimSpace(item.Configuration), strings.TrimSpace(item.Panel)
	if panel, ok := c.Panel(item.Panel); ok {
		item.Panel = panel
	}
	if item.Sex, err = sheet.ParseSex(item.Sex); err != nil {
		return err
	}
	if c.has[item] {
		return nil
	}
	if err := item.check(); err != nil {
		return err
	}
	if err := c.conflict(item); err != nil {
		return err
	}

	c.items, c.has[item] = append(c.items, item), true
	if first, ok := c.BySKU(item.SKU); ok && first.Sex != item.Sex {
		c.forAnyone[Item{SKU: key(item.SKU)}] = true
	}
	if first, ok := c.ByVariant(item.Variant); ok && first.Sex != item.Sex {
		c.forAnyone[Item{Variant: item.Variant}] = true
	}
	keepFirst(c.bySKU, key(item.SKU), item)
	if item.Variant != 0 {
		keepFirst(c.byVariant, item.Variant, item)
	}
	if item.Panel != "" {
		c.panels[key(item.Panel)] = item.Panel
		keepFirst(c.byOffer, offer{key(item.Panel), item.Sex}, item)
	}
	return nil
}

func keepFirst[K comparable](index map[K]Item, key K, item Item) {
	if _, taken := index[key]; !taken {
		index[key] = item
	}
}

func (item Item) check() error {
	switch {
	case item.SKU == "":
		return errors.New("the SKU is empty")
	case item.Configuration == "":
		return fmt.Errorf("SKU %q has no Tasso configuration", item.SKU)
	case item.Variant < 0:
		return fmt.Errorf("SKU %q has a negative variant", item.SKU)
	case strings.Contains(item.Panel, "|"):
		return fmt.Errorf(`panel %q holds "|", which separates the panels of a rotation; rename it`, item.Panel)
	case item.Panel != "" && item.Variant == 0:
		return fmt.Errorf("panel %q has no variant; give the id of the Shopify variant that sells it", item.Panel)
	}
	return nil
}

// conflict lets a SKU or a variant repeat, say for both sexes, as long as a
// look-up by it still has one answer.
func (c *Catalog) conflict(item Item) error {
	if other, ok := c.BySKU(item.SKU); ok && other.Configuration != item.Configuration {
		return fmt.Errorf("SKU %q already has configuration %q, not %q; keep one", item.SKU, other.Configuration, item.Configuration)
	} else if ok && other.Panel != item.Panel {
		return fmt.Errorf("SKU %q already has panel %q, not %q; keep one", item.SKU, other.Panel, item.Panel)
	}
	if other, ok := c.ByVariant(item.Variant); ok && key(other.SKU) != key(item.SKU) {
		return fmt.Errorf("variant %d already has SKU %q, not %q; keep one", item.Variant, other.SKU, item.SKU)
	}
	if other, ok := c.byOffer[offer{key(item.Panel), item.Sex}]; ok && other.Variant != item.Variant {
		return fmt.Errorf("panel %q already has variant %d for this sex; keep one, or give each its own sex", item.Panel, other.Variant)
	}
	return nil
}

// Items returns the items in the order given, without exact repeats.
func (c *Catalog) Items() []Item { return slices.Clone(c.items) }

// BySKU returns the first item with a SKU. Any others share its configuration and panel.
func (c *Catalog) BySKU(sku string) (Item, bool) {
	item, ok := c.bySKU[key(sku)]
	return item, ok
}

// ByVariant returns the first item with a variant. Any others differ only in sex.
func (c *Catalog) ByVariant(variant int64) (Item, bool) {
	item, ok := c.byVariant[variant]
	return item, ok
}

// Find returns the item of a line, or the zero Item. The variant comes first, since a SKU
// can be stale. If the two name different configurations, conflict says so.
func (c *Catalog) Find(sku string, variant int64) (item Item, conflict string) {
	bySKU, knownSKU := c.BySKU(sku)
	byVariant, knownVariant := c.ByVariant(variant)
	if knownSKU && knownVariant && bySKU.Configuration != byVariant.Configuration {
		conflict = fmt.Sprintf("SKU %s is %s, but variant %d is %s", sku, bySKU.Configuration, variant, byVariant.Configuration)
	}
	item = cmp.Or(byVariant, bySKU)
	// A SKU or a variant may have a row for each sex, and is then for anyone.
	if knownVariant && c.forAnyone[Item{Variant: variant}] || !knownVariant && c.forAnyone[Item{SKU: key(sku)}] {
		item.Sex = ""
	}
	return item, conflict
}

// HasShipped reports whether a SKU has ever had a configuration.
func (c *Catalog) HasShipped(sku, configuration string) bool {
	return c.shipped[shipped{key(sku), configuration}]
}

// ForPanel returns a panel's item for a sex, or else its item for anyone.
func (c *Catalog) ForPanel(panel, sex string) (Item, bool) {
	item, ok := c.byOffer[offer{key(panel), key(sex)}]
	if !ok {
		item, ok = c.byOffer[offer{key(panel), ""}]
	}
	return item, ok
}

// Panel returns a panel's id as the catalog spells it.
func (c *Catalog) Panel(text string) (canonicalID string, ok bool) {
	canonicalID, ok = c.panels[key(text)]
	return canonicalID, ok
}

// Panels returns each panel id once, in the order given.
func (c *Catalog) Panels() []string { return c.distinct(func(item Item) string { return item.Panel }) }

// Configurations returns each Tasso configuration once, in the order given.
func (c *Catalog) Configurations() []string {
	return c.distinct(func(item Item) string { return item.Configuration })
}

func (c *Catalog) distinct(field func(Item) string) []string {
	var values []string
	seen := map[string]bool{"": true}
	for _, item := range c.items {
		if value := field(item); !seen[value] {
			values, seen[value] = append(values, value), true
		}
	}
	return values
}
