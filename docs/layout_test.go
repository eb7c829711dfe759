package docs_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers is the import order of architecture.md. A package may import only those on later lines.
var layers = [][]string{
	{"."},
	{"internal/cli"},
	{"internal/sim/demo", "internal/sim/rigtest"},
	{"internal/sim/rig"},
	{"server"},
	{"server/api", "server/console"},
	{"server/admin", "server/doctor"},
	{"server/ingest"},
	{"server/privacy", "server/notifier", "server/backup", "server/vendors", "server/webhook", "server/listen"},
	{"fulfillment", "rotation"},
	{"fulfillment/tassosync"},
	{"internal/notify"},
	{"internal/inbox", "internal/subscriber", "internal/catalog"},
	{"internal/journal"},
	{"internal/sim/shopsim", "shopify/joy"},
	{"tasso", "recharge", "shopify", "tasso/tassosim", "recharge/rechargesim", "shopify/shopifysim"},
	{"schema"},
	{"internal/remote", "internal/remote/remotesim", "internal/loose", "internal/sheet", "docs"},
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) })
}

func TestImportsRunDownTheLayers(t *testing.T) {
	t.Parallel()
	root := os.DirFS("..")
	var checked int
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if _, notModule := fs.Stat(root, path.Join(name, "go.mod")); name != "." && (notModule == nil || name == ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := path.Dir(name)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			to, ours := strings.CutPrefix(imported, "onekit/")
			if !ours {
				continue
			}
			checked++
			if layerOf(from) < 0 || layerOf(to) <= layerOf(from) {
				t.Errorf("%s imports %s, which is not on a later line of the layers", name, to)
			}
			if to == "schema" && layerOf(from) > layerOf("internal/journal") {
				t.Errorf("%s is a vendor's package, and must hold no SQL", name)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
