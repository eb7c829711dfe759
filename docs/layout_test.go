package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"onekit/schema"
)

// layers is the import order of architecture.md. A package may import only those on later lines.
var layers = [][]string{
	{"."},
	{"internal/cli"},
	{"internal/sim/demo", "internal/sim/rigtest"},
	{"internal/sim/rig"},
	{"server"},
	{"server/api", "server/console", "server/details"},
	{"server/admin", "server/doctor"},
	{"server/ingest"},
	{"server/privacy", "server/notifier", "server/backup", "server/vendors", "server/webhook", "server/listen"},
	{"fulfillment", "rotation"},
	{"fulfillment/tassosync"},
	{"internal/notify"},
	{"internal/inbox", "internal/subscriber", "internal/catalog"},
	{"internal/journal", "internal/sim/dbtest"},
	{"internal/sim/shopsim", "internal/sim/mailsim", "shopify/joy"},
	{"tasso", "recharge", "shopify", "tasso/tassosim", "recharge/rechargesim", "shopify/shopifysim"},
	{"schema"},
	{"internal/remote", "internal/remote/remotesim", "internal/loose", "internal/sheet", "docs"},
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) })
}

// codeFiles parses the main module's Go files, apart from tests, and returns them by path.
func codeFiles(t *testing.T) map[string]*ast.File {
	t.Helper()
	root, files := os.DirFS(".."), make(map[string]*ast.File)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if _, notModule := fs.Stat(root, path.Join(name, "go.mod")); name != "." && (notModule == nil || name == ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		if err == nil && path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			files[name], err = parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("parsed %d files: %v", len(files), err)
	}
	return files
}

func TestImportsRunDownTheLayers(t *testing.T) {
	t.Parallel()
	var checked int
	for name, file := range codeFiles(t) {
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
	}
	if checked == 0 {
		t.Fatal("no import was checked")
	}
}

func TestServerHasAtMostTenCodeFiles(t *testing.T) {
	t.Parallel()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(codeFiles(t))), func(name string) bool { return path.Dir(name) != "server" })
	if len(names) == 0 || len(names) > 10 {
		t.Errorf("server holds only wiring, in at most ten files, but has %d: %v", len(names), names)
	}
}

// owners maps each table to the one package that may name it in SQL.
var owners = map[string]string{
	"marks":             "schema",
	"goose_db_version":  "schema",
	"deliveries":        "internal/inbox",
	"delivery_bodies":   "internal/inbox",
	"orders":            "internal/inbox",
	"charges":           "internal/inbox",
	"reversals":         "internal/inbox",
	"erased_subjects":   "internal/inbox",
	"subscribers":       "internal/subscriber",
	"subscriptions":     "internal/subscriber",
	"erasures":          "internal/subscriber",
	"catalog":           "internal/catalog",
	"catalog_history":   "internal/catalog",
	"other_products":    "internal/catalog",
	"other_lines":       "internal/catalog",
	"history":           "internal/journal",
	"problems":          "internal/journal",
	"channels":          "internal/journal",
	"notifications":     "internal/journal",
	"kits":              "fulfillment",
	"kit_stages":        "fulfillment",
	"kit_days":          "fulfillment",
	"sends":             "fulfillment",
	"details_links":     "fulfillment",
	"runs":              "fulfillment",
	"order_timers":      "fulfillment",
	"patients":          "fulfillment/tassosync",
	"patient_attempts":  "fulfillment/tassosync",
	"tasso_orders":      "fulfillment/tassosync",
	"rotations":         "rotation",
	"processed_charges": "rotation",
}

// readsAcrossTables matches the files that may read any table. They too write only their own.
var readsAcrossTables = regexp.MustCompile(`^server/admin/(audit|search|report)[^/]*\.go$`)

// tableClause matches an upper-case SQL keyword, and the table or list of tables after it.
var tableClause = regexp.MustCompile(`\b(DELETE\s+FROM|FROM|JOIN|INTO|UPDATE(?:\s+OR\s+[A-Z]+)?|TABLE)\s+((?:\w+(?:\s+AS)?(?:\s+[a-z]\w*)?,\s*)*\w+)`)

// tablesNamed returns the names that stand in a table's place in some SQL, and whether each is written.
func tablesNamed(text string) map[string]bool {
	written := make(map[string]bool)
	for _, clause := range tableClause.FindAllStringSubmatch(text, -1) {
		for item := range strings.SplitSeq(clause[2], ",") {
			table := strings.Fields(item)[0]
			written[table] = written[table] || clause[1] != "FROM" && clause[1] != "JOIN"
		}
	}
	return written
}

// stringsOf returns a file's string literals in order, so that SQL which is joined from pieces reads as one text.
func stringsOf(file *ast.File) string {
	var literals []string
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value)
			literals = append(literals, text)
		}
	}
	return strings.Join(literals, " ")
}

// inSchema returns the names of a new file's tables or views.
func inSchema(t *testing.T, kind string) []string {
	t.Helper()
	db, err := schema.Open(t.Context(), filepath.Join(t.TempDir(), "onekit.db"), schema.Options{Mode: schema.Serve})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	names, err := schema.Column[string](db.Read(t.Context()), "SELECT name FROM sqlite_schema WHERE type = ? AND name NOT GLOB 'sqlite_*'", kind)
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestEveryTableHasAnOwner(t *testing.T) {
	t.Parallel()
	if diff := cmp.Diff(slices.Sorted(slices.Values(inSchema(t, "table"))), slices.Sorted(maps.Keys(owners))); diff != "" {
		t.Errorf("the tables (-in the schema +in owners):\n%s", diff)
	}
}

func TestOnlyItsOwnerNamesATable(t *testing.T) {
	t.Parallel()
	files, views := codeFiles(t), inSchema(t, "view")
	var own int
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, "internal/sim/") {
			continue
		}
		for table, written := range tablesNamed(stringsOf(files[name])) {
			switch owner, isTable := owners[table]; {
			case owner == path.Dir(name):
				own++
			case isTable && written:
				t.Errorf("%s writes %s, which belongs to %s", name, table, owner)
			case readsAcrossTables.MatchString(name):
			case isTable:
				t.Errorf("%s reads %s, which belongs to %s", name, table, owner)
			case slices.Contains(views, table):
				t.Errorf("%s reads across tables, through the view %s", name, table)
			}
		}
	}
	if own < len(owners) {
		t.Errorf("only %d uses of a table by its owner were found", own)
	}
}

func TestTablesAreFoundInEachKindOfClause(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]map[string]bool{
		"SELECT 1 FROM kits k CROSS JOIN\n\torders o":           {"kits": false, "orders": false},
		"SELECT 1 FROM kits k, orders AS o, charges WHERE true": {"kits": false, "orders": false, "charges": false},
		"DELETE FROM kits WHERE id IN (SELECT id FROM orders)":  {"kits": true, "orders": false},
		"REPLACE INTO kits SELECT * FROM kits":                  {"kits": true},
		"UPDATE OR IGNORE kits SET state = ''":                  {"kits": true},
		"one kit is missing from orders":                        {},
	} {
		if got := tablesNamed(text); !maps.Equal(got, want) {
			t.Errorf("%q names %v, want %v", text, got, want)
		}
	}
}
