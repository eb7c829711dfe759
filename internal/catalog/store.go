package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"sync/atomic"

	"onekit/schema"
)

const (
	// loaded is when the catalog in force was stored. Its note is a digest of the rows.
	loaded schema.Mark = "catalog_loaded"
	// fromFile is set while the catalog in force has come from a file, and not from TASSO_SKU_MAP alone.
	fromFile schema.Mark = "catalog_from_file"
)

// Cache gives the catalog in force, and reads its rows only when they have changed. Its zero value is ready to use.
type Cache struct{ last atomic.Pointer[cached] }

type cached struct {
	digest  string
	catalog *Catalog
}

// Get returns the catalog in force. It is empty until a service has started on the file.
func (c *Cache) Get(r schema.Reader) (*Catalog, error) {
	digest, err := loaded.Note(r)
	if last := c.last.Load(); err == nil && last != nil && last.digest == digest {
		return last.catalog, nil
	}
	items, errItems := schema.All(r, (*Item).fields, "SELECT sku, configuration, panel, sex, variant FROM catalog ORDER BY position")
	history, errHistory := schema.All(r, func(s *shipped) []any { return []any{&s.sku, &s.configuration} }, "SELECT sku_key, configuration FROM catalog_history")
	stored, errNew := New(items)
	if err := cmp.Or(err, errItems, errHistory, errNew); err != nil {
		return nil, err
	}
	stored.shipped = make(map[shipped]bool)
	for _, s := range history {
		stored.shipped[s] = true
	}
	// On the read pool the rows may be newer than the digest, so it is taken from them.
	c.last.Store(&cached{stored.digest(), stored})
	return stored, nil
}

func (item *Item) fields() []any {
	return []any{&item.SKU, &item.Configuration, &item.Panel, &item.Sex, &item.Variant}
}

func (c *Catalog) digest() string {
	if len(c.items) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", c.items)))
}

// Store puts a catalog in force, and reports whether it differs from the last.
func Store(tx *schema.Tx, c *Catalog, hasFile bool) (changed bool) {
	if hasFile {
		fromFile.Set(tx, tx.Now, "")
	}
	if last, _ := loaded.Note(tx.Reader); last == c.digest() {
		return false
	}
	tx.Exec("DELETE FROM catalog")
	for i, item := range c.items {
		tx.Exec("INSERT INTO catalog (sku, configuration, panel, sex, variant, position, sku_key) VALUES (?, ?, ?, ?, ?, ?, ?)", append(item.fields(), i, key(item.SKU))...)
		tx.Exec("INSERT INTO catalog_history VALUES (?, ?) ON CONFLICT DO NOTHING", key(item.SKU), item.Configuration)
	}
	// Were the mark to outlive the row, a catalog that lost the row again would drop the kit's orders silently.
	tx.Exec("UPDATE other_products SET ignored_by = '' WHERE name_key IN (SELECT sku_key FROM catalog UNION SELECT 'variant:' || variant FROM catalog)")
	loaded.Set(tx, tx.Now, c.digest())
	return true
}

// LoadedAt returns when the catalog in force was stored, or zero.
func LoadedAt(r schema.Reader) (schema.Time, error) { return loaded.At(r) }

// HasHadFile reports whether a catalog has ever come from a file, so that a missing one is a fault.
func HasHadFile(r schema.Reader) (bool, error) {
	at, err := fromFile.At(r)
	return at != 0, err
}
