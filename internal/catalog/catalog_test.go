package catalog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"onekit/internal/catalog"
)

const file = `sku,tasso_configuration,panel,sex,variant
HEART-F,cfg-heart,heart,F,gid://shopify/ProductVariant/11
HEART,cfg-heart,Heart,,'12
THYROID,cfg-thyroid,thyroid,male,21
THYROID,cfg-thyroid,thyroid,female,21
SINGLE,cfg-single,,,
SINGLE,cfg-single,,,
`

func load(t *testing.T, text, skuMap string) (*catalog.Catalog, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "catalog.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return catalog.Source{Path: path, SKUMap: skuMap}.Load()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("err = %v, want one with %q", err, part)
		}
	}
}

// sku names what a look-up found.
func sku(item catalog.Item, ok bool) string {
	if !ok {
		return "none"
	}
	return item.SKU
}

func TestLookUps(t *testing.T) {
	t.Parallel()
	c, err := load(t, file, `{"EXTRA":"cfg-extra","heart":"cfg-heart"}`)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "items", c.Items(), []catalog.Item{
		{SKU: "HEART-F", Configuration: "cfg-heart", Panel: "heart", Sex: "female", Variant: 11},
		{SKU: "HEART", Configuration: "cfg-heart", Panel: "heart", Variant: 12},
		{SKU: "THYROID", Configuration: "cfg-thyroid", Panel: "thyroid", Sex: "male", Variant: 21},
		{SKU: "THYROID", Configuration: "cfg-thyroid", Panel: "thyroid", Sex: "female", Variant: 21},
		{SKU: "SINGLE", Configuration: "cfg-single"},
		{SKU: "EXTRA", Configuration: "cfg-extra"},
	})
	equal(t, "panels", c.Panels(), []string{"heart", "thyroid"})
	equal(t, "configurations", c.Configurations(), []string{"cfg-heart", "cfg-thyroid", "cfg-single", "cfg-extra"})
	equal(t, "SKU", sku(c.BySKU(" heart-f ")), "HEART-F")
	equal(t, "no SKU", sku(c.BySKU("")), "none")
	equal(t, "variant", sku(c.ByVariant(12)), "HEART")
	equal(t, "no variant", sku(c.ByVariant(0)), "none")
	equal(t, "own sex", sku(c.ForPanel("HEART", "female")), "HEART-F")
	equal(t, "anyone's", sku(c.ForPanel("heart", "male")), "HEART")
	equal(t, "sex needed", sku(c.ForPanel("thyroid", "")), "none")
	equal(t, "no panel", sku(c.ForPanel("", "")), "none")
	panel, _ := c.Panel(" THYROID")
	equal(t, "panel", panel, "thyroid")
}

func TestEveryBadRowIsReported(t *testing.T) {
	t.Parallel()
	_, err := load(t, file+`heart,cfg-other,heart,,12
HEART,cfg-heart,liver,,31
OTHER,cfg-heart,,,11
HEART-2,cfg-heart,heart,female,13
LIVER,cfg-liver,liver,,
LIVER,cfg-liver,a|b,,31
LIVER,cfg-liver,liver,x,31
LIVER,cfg-liver,liver,,4.4E+13
LIVER,cfg-liver,liver,,gid://shopify/Product/31
,cfg-liver,,,
LIVER,,,,
`, "")
	wantError(t, err,
		`line 8: SKU "heart" already has configuration`, `line 9: SKU "HEART" already has panel`, "line 10: variant 11 already",
		`line 11: panel "heart" already`, `line 12: panel "liver" has no variant`, `line 13: panel "a|b"`, `line 14: "x" is not a sex`,
		"line 15: variant: a spreadsheet", `line 16: variant: "gid://shopify/Product/31"`, "line 17: the SKU is empty",
		`line 18: SKU "LIVER" has no Tasso`)
}

func TestSKUMap(t *testing.T) {
	t.Parallel()
	c, err := catalog.Source{Optional: true, SKUMap: `{"KIT":"cfg"}`}.Load()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "items", c.Items(), []catalog.Item{{SKU: "KIT", Configuration: "cfg"}})
	for skuMap, want := range map[string]string{
		`{"single":"other"}`: "already has configuration", `{"A":"x","A":"y"}`: "already has configuration",
		`{"A":null}`: "no Tasso configuration", `{"A":1}`: "JSON object", `["A"]`: "JSON object", `{"A":"x"`: "JSON object", `null`: "JSON object",
	} {
		_, err := load(t, file, skuMap)
		wantError(t, err, "TASSO_SKU_MAP", want)
	}
}

func TestLoadNamesTheFile(t *testing.T) {
	t.Parallel()
	_, err := catalog.Source{Path: filepath.Join(t.TempDir(), "absent.csv")}.Load()
	wantError(t, err, "absent.csv")
	_, err = load(t, "sku\nKIT\n", "{")
	wantError(t, err, "catalog.csv", "no column tasso_configuration", "TASSO_SKU_MAP")
}

func TestNewChecksItems(t *testing.T) {
	t.Parallel()
	_, err := catalog.New([]catalog.Item{{SKU: "A", Configuration: "x"}, {SKU: "a", Configuration: "y"}})
	wantError(t, err, "item 2", "already has configuration")
}
