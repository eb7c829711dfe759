package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"onekit/internal/sheet"
)

// Source says where the catalog comes from.
type Source struct {
	Path     string
	Optional bool   // the file need not exist
	SKUMap   string // TASSO_SKU_MAP: a JSON object whose SKUs are added
}

// Contents is a Source as it was at one moment.
type Contents struct {
	Source
	Text    string
	HasFile bool
}

// Read reads the file.
func (s Source) Read() (Contents, error) {
	text, err := os.ReadFile(s.Path)
	if err != nil && (!s.Optional || !errors.Is(err, fs.ErrNotExist)) {
		return Contents{}, fmt.Errorf("catalog: %w", err)
	}
	return Contents{s, string(text), err == nil}, nil
}

// Load reads and parses the source.
func (s Source) Load() (*Catalog, error) {
	contents, err := s.Read()
	if err != nil {
		return nil, err
	}
	return contents.Parse()
}

// Parse returns the catalog, or an error that names every fault. It refuses an empty one, which is never meant.
func (from Contents) Parse() (*Catalog, error) {
	c := empty()
	var errFile error
	if from.HasFile {
		if err := c.addRows(strings.NewReader(from.Text)); err != nil {
			errFile = fmt.Errorf("catalog %s:\n%w", from.Path, err)
		}
	}
	if err := errors.Join(errFile, c.addSKUMap(from.SKUMap)); err != nil {
		return nil, err
	}
	if len(c.items) == 0 {
		return nil, errors.New("the catalog is empty: fill in catalog.csv, or set ONEKIT_CATALOG or TASSO_SKU_MAP")
	}
	return c, nil
}

func (c *Catalog) addRows(r io.Reader) error {
	table, err := sheet.Read(r, []sheet.Column{
		{Name: "sku", Aliases: []string{"variant sku"}, Required: true},
		{Name: "tasso_configuration", Aliases: []string{"tasso configuration id", "configuration", "configuration id"}, Required: true},
		{Name: "panel", Aliases: []string{"panel id"}},
		{Name: "sex", Aliases: []string{"gender"}},
		{Name: "variant", Aliases: []string{"variant id", "shopify variant", "shopify variant id"}},
	})
	var faults sheet.Faults
	if err := faults.Merge(err); err != nil {
		return err
	}
	for _, row := range table.Rows {
		variant, err := readVariant(row)
		if err == nil {
			err = c.add(Item{
				SKU: row.Get("sku"), Configuration: row.Get("tasso_configuration"),
				Panel: row.Get("panel"), Sex: row.Get("sex"), Variant: variant,
			})
		}
		faults.Add(row.Line, err)
	}
	return faults.Err()
}

func readVariant(row sheet.Row) (int64, error) {
	text := row.Get("variant")
	if text == "" {
		return 0, nil
	}
	// A product's id is the likely slip, and Recharge would refuse it only at the first swap.
	if lower := key(text); strings.Contains(lower, "gid://") && !strings.Contains(lower, "/productvariant/") {
		return 0, fmt.Errorf("variant: %q is not a gid://shopify/ProductVariant/… id", text)
	}
	variant, err := row.ID("variant")
	if err != nil {
		return 0, fmt.Errorf("variant: %w", err)
	}
	return variant, nil
}

func (c *Catalog) addSKUMap(text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	items, ok := parseSKUMap(text)
	if !ok {
		return errors.New(`TASSO_SKU_MAP is not a JSON object of strings, such as {"KIT-1":"configuration-id"}`)
	}
	var faults []error
	for _, item := range items {
		if known, ok := c.BySKU(item.SKU); ok && known.Configuration == strings.TrimSpace(item.Configuration) {
			continue
		}
		if err := c.add(item); err != nil {
			faults = append(faults, fmt.Errorf("TASSO_SKU_MAP: %w", err))
		}
	}
	return errors.Join(faults...)
}

// parseSKUMap goes token by token, because a map would hide a repeated SKU.
func parseSKUMap(text string) (items []Item, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid([]byte(text)) {
		return nil, false
	}
	for decoder.More() {
		token, _ := decoder.Token()
		sku, _ := token.(string) // the key of a valid object
		item := Item{SKU: sku}
		if decoder.Decode(&item.Configuration) != nil {
			return nil, false
		}
		items = append(items, item)
	}
	return items, true
}
