package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"onekit/internal/journal"
	"onekit/schema"
)

// Product is something that an order paid for, and that the catalog lacks.
type Product struct {
	SKU     string
	Variant int64
	Title   string
	PaidAt  schema.Time
}

// customItem is the name of every line that has neither a SKU nor a variant, such as a tip.
const customItem = "custom-item"

// Name is what an operator calls the product: its SKU if it has one.
func (p Product) Name() string {
	switch {
	case p.SKU != "":
		return strings.TrimSpace(p.SKU)
	case p.Variant != 0:
		return fmt.Sprint("variant:", p.Variant)
	default:
		return customItem
	}
}

// Has reports whether the product of that Name is a kit.
func (c *Catalog) Has(name string) bool {
	_, has := c.BySKU(name)
	return has || slices.ContainsFunc(c.items, func(item Item) bool { return item.Variant != 0 && Product{Variant: item.Variant}.Name() == key(name) })
}

// Other is a product that is sold and is not in the catalog.
type Other struct {
	Name   string      `json:"sku"`
	Title  string      `json:"title"`
	Orders int         `json:"orders"`
	LastAt schema.Time `json:"last_at"`
	// IgnoredBy has said that it is no kit. Until someone does, it is unknown.
	IgnoredBy string `json:"ignored_by"`
}

// Others returns them all, the unknown ones first, and then the latest sold.
func Others(r schema.Reader) ([]Other, error) {
	return schema.All(r, func(o *Other) []any { return []any{&o.Name, &o.Title, &o.Orders, &o.LastAt, &o.IgnoredBy} },
		"SELECT name, title, orders, last_at, ignored_by FROM other_products WHERE orders > 0 OR ignored_by <> '' ORDER BY ignored_by <> '', last_at DESC, name")
}

type otherLine struct {
	key     string
	variant int64
}

// SetOtherProducts records which products an order has that the catalog lacks, so that a new row can find the order again.
func SetOtherProducts(tx *schema.Tx, orderID int64, products []Product) {
	stale, _ := schema.All(tx.Reader, func(l *otherLine) []any { return []any{&l.key, &l.variant} }, "SELECT name_key, variant FROM other_lines WHERE order_id = ?", orderID)
	unknownChanged := false
	// check notes a product that has just gained its first order, or lost its last.
	check := func(nameKey string, orders int) {
		unknown, _ := schema.Value[bool](tx.Reader, "SELECT ignored_by = '' AND orders = ? FROM other_products WHERE name_key = ?", orders, nameKey)
		unknownChanged = unknownChanged || unknown
	}
	for _, p := range products {
		line := otherLine{key(p.Name()), p.Variant}
		stale = slices.DeleteFunc(stale, func(l otherLine) bool { return l == line })
		if tx.Exec("INSERT INTO other_lines VALUES (?, ?, ?) ON CONFLICT DO NOTHING", orderID, line.key, line.variant) == 0 {
			continue
		}
		tx.Exec(`INSERT INTO other_products (name_key, name, title, last_at, orders) VALUES (?, ?, ?, ?, 1)
			ON CONFLICT DO UPDATE SET orders = orders + 1, title = coalesce(nullif(?3, ''), title), last_at = max(coalesce(last_at, 0), ?4)`, line.key, p.Name(), p.Title, cmp.Or(p.PaidAt, tx.Now))
		check(line.key, 1)
	}
	for _, line := range stale {
		tx.Exec("DELETE FROM other_lines WHERE order_id = ? AND name_key = ? AND variant = ?", orderID, line.key, line.variant)
		tx.Exec("UPDATE other_products SET orders = orders - 1 WHERE name_key = ?", line.key)
		check(line.key, 0)
	}
	if unknownChanged {
		syncUnknown(tx)
	}
}

// OrdersNowKnown returns the orders with a product that the catalog lacked, and now has.
func OrdersNowKnown(r schema.Reader) ([]int64, error) {
	return schema.Column[int64](r, `SELECT order_id FROM catalog CROSS JOIN other_lines ON name_key = sku_key
		UNION SELECT order_id FROM catalog c CROSS JOIN other_lines l ON l.variant = c.variant WHERE c.variant <> 0`)
}

// Ignore marks a product as no kit, whether or not it has been sold yet, and reports whether that is news.
func Ignore(tx *schema.Tx, by journal.Operator, name string) bool {
	changed := tx.Exec(`INSERT INTO other_products (name_key, name, ignored_by) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET ignored_by = excluded.ignored_by WHERE ignored_by = ''`, key(name), strings.TrimSpace(name), by.Name) > 0
	if changed {
		journal.Record(tx, by.Did(Subject, "catalog.ignored", name+" is no kit"))
		syncUnknown(tx)
	}
	return changed
}

// Subject names the catalog in the journal.
const Subject journal.Subject = "service:catalog"

// syncUnknown keeps one problem open for all the unknown products.
func syncUnknown(tx *schema.Tx) {
	const named = 20
	names, _ := schema.Column[string](tx.Reader, "SELECT name FROM other_products INDEXED BY other_products_unknown WHERE ignored_by = '' AND orders > 0 ORDER BY name_key")
	cause := "orders have paid for products that the catalog lacks: " + strings.Join(names[:min(len(names), named)], ", ")
	if len(names) > named {
		cause += fmt.Sprintf(", and %d more", len(names)-named)
	}
	// A new product ends a snooze.
	instance := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(names, "\n"))))
	journal.Set(tx, len(names) > 0, journal.Problem{Kind: journal.UnknownProduct, Subject: Subject, Instance: instance, Cause: cause})
}
