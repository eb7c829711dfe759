package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/internal/catalog"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/server/backup"
	"onekit/server/doctor"
	"onekit/server/vendors"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func (s *terminal) read(path string) string {
	s.t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

func (s *terminal) write(path, text string) {
	s.t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func TestOneMessageNamesEveryBadSettingAndNoSecret(t *testing.T) {
	t.Parallel()
	s := newTerminal(t)
	s.env = map[string]string{
		"ONEKIT_ADMIN_TOKEN": "hush", "ONEKIT_LISTEN": "8080", "ONEKIT_ADMIN_LISTEN": "localhost", "ONEKIT_RETRY_BASE": "2", "ONEKIT_MATCH_WAIT": "-1m",
		"ONEKIT_SWEEP_EVERY": "0", "ONEKIT_START_AT": "2027-01-31", "ONEKIT_PUBLIC_URL": "http://hush@kits.example.com", "ONEKIT_LOG_FORMAT": "xml",
		"ONEKIT_BACKUP_EVERY": "daily", "ONEKIT_BACKUP_KEEP": "0", "ONEKIT_TLS_KEY": "hush.key", "ONEKIT_ALERT_URL": "hush", "ONEKIT_SMTP_URL": "hush",
		"SHOPIFY_SHOP": "shpat_hush", "SHOPIFY_CLIENT_SECRET": "hush", "SHOPIFY_ALLOW_TEST_ORDERS": "maybe", "RECHARGE_API_TOKEN": "hush",
		"RECHARGE_RATE": "NaN", "RECHARGE_API_URL": "ftp://hush@example.com", "TASSO_API_URL": "http://me:hush@example.com", "TASSO_SKU_MAP": "{",
		"TASSO_PROVIDER_NPI": "1234567893", "TASSO_RATE": "0", "TASSO_TIMEOUT": "soon", "TASSO_POLL_EVERY": "5", "TASSO_SETTLE": "1d",
	}
	database := filepath.Join(t.TempDir(), "onekit.db")
	for _, command := range []string{"serve", "doctor"} {
		message := s.fails(command, "--db", database)
		s.says(message, "SHOPIFY_WEBHOOK_SECRET", "TASSO_USERNAME", "TASSO_SECRET", "TASSO_PROJECT_ID", "onekit init")
		for name := range s.env {
			s.says(message, name)
		}
		if strings.Contains(message, "hush") {
			t.Errorf("%s quoted a secret:\n%s", command, message)
		}
	}
	if _, err := os.Stat(database); err == nil {
		t.Error("a database was made")
	}
}

func TestInitWritesTemplatesThatWorkAndOverwritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newTerminal(t)
	s.ok("init")
	settings, template := s.read(".env"), s.read("catalog.csv")
	if file, _ := os.Stat(".env"); file.Mode().Perm() != 0o600 {
		t.Errorf(".env has mode %v", file.Mode())
	}
	if report := s.fails("doctor"); strings.Contains(report, "ADMIN_TOKEN") || !strings.Contains(report, "the catalog is empty") {
		t.Errorf("the doctor should like the token, and miss the catalog's rows:\n%s", report)
	}
	help := s.ok("serve", "--help")
	for _, match := range regexp.MustCompile(`(?m)^#?([A-Z_]+)=`).FindAllStringSubmatch(settings, -1) {
		s.says(help, "$"+match[1])
	}

	// A spreadsheet splits the comments at their commas, pads each row, and may quote all or use semicolons.
	typed := template + "PERF-F,cfg-performance,performance,female,44012345678901\n"
	resave := func(quote, separator string) string {
		saved := "\uFEFF"
		for line := range strings.Lines(typed) {
			cells := append(strings.Split(strings.TrimSpace(line), ","), "", "", "", "")[:5]
			saved += quote + strings.Join(cells, quote+separator+quote) + quote + "\r\n"
		}
		return saved
	}
	want := []catalog.Item{{SKU: "PERF-F", Configuration: "cfg-performance", Panel: "performance", Sex: "female", Variant: 44012345678901}}
	for _, text := range []string{typed, resave("", ","), resave(`"`, ";"), resave("", "\t")} {
		if got, err := (catalog.Source{Path: s.file("saved.csv", text)}).Load(); err != nil || !slices.Equal(got.Items(), want) {
			t.Errorf("%q loads as %v, %v", text, got, err)
		}
	}

	s.write("catalog.csv", typed)
	s.says(s.ok("init"), "left alone")
	if s.read(".env") != settings || s.read("catalog.csv") != typed {
		t.Error("a second init changed a file")
	}
	t.Chdir(t.TempDir())
	if s.ok("init"); s.read(".env") == settings {
		t.Error("two runs gave one admin token")
	}
}

func TestDotenvComesAfterTheEnvironment(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newTerminal(t)
	s.write(".env", "\uFEFFONEKIT_DB=file.db\r\nTASSO_SKU_MAP='{\"A\":\"b\"}'\r\nONEKIT_STARTAT=hush\r\nEDITOR=vi\r\n")
	s.says(s.try("subscribers", "set", 1).stderr, "Started a new database, file.db")
	s.env["ONEKIT_DB"] = "environment.db"
	s.says(s.fails("status"), "environment.db")
	s.says(s.fails("status", "--db", "flag.db"), "flag.db")
	s.says(s.fails("doctor"), "no setting ONEKIT_STARTAT\n")

	s.write(".env", "TASSO_SECRET='hush\n")
	if message := s.fails("doctor"); strings.Contains(message, "hush") || !strings.Contains(message, ".env can't be read") {
		t.Errorf("a broken .env gave: %s", message)
	}
	s.ok("status", "--db", "file.db")
	s.ok("--help")
}

// healthy returns a set-up that passes every check.
func healthy(t *testing.T) fixture {
	d := newFixture(t, func(c *server.Config) { c.Backups = backup.Config{Every: 4 * time.Hour, Keep: 1} })
	d.env["ONEKIT_PUBLIC_URL"], d.env["ONEKIT_BACKUP_COMMAND"] = "https://kits.example.com", "true"
	d.ok("webhooks", "sync")
	d.NewSubscriber()
	d.Clock.Advance(4 * time.Hour)
	d.Run(server.Backup)
	return d
}

func TestDoctorPassesAHealthySetUpAndChangesNothing(t *testing.T) {
	t.Parallel()
	d := healthy(t)
	d.Tasso.SetRequiredFields("dateOfBirth", "assignedSex")
	d.Stop()
	before := d.fingerprint(d.Config.DB)
	var names []string
	for _, check := range asJSON[[]doctor.Check](d.terminal, "doctor") {
		if names = append(names, check.Name); check.Verdict != doctor.Passed && check.Name != "disk" { // the disk is the machine's own
			t.Errorf("%+v", check)
		}
	}
	if want := []string{"settings", "Tasso", "catalog", "patient fields", "Tasso listing", "Recharge", "Shopify", "webhooks", "disk", "products", "backups"}; !slices.Equal(names, want) {
		t.Errorf("the checks are %q, want %q", names, want)
	}
	if len(d.Tasso.Orders())+len(d.Tasso.Patients())+len(d.Recharge.Swaps()) > 0 || d.fingerprint(d.Config.DB) != before {
		t.Error("the doctor changed something")
	}
}

func TestDoctorNamesEachFaultAndItsFix(t *testing.T) {
	t.Parallel()
	set := func(pairs ...string) func(fixture) {
		return func(d fixture) {
			for pair := range slices.Chunk(pairs, 2) {
				d.env[pair[0]] = pair[1]
			}
		}
	}
	for _, c := range []struct {
		name    string
		verdict doctor.Verdict
		says    string
		spoil   func(fixture)
	}{
		{"Tasso", doctor.Failed, "TASSO_SECRET", set("TASSO_SECRET", "hush")},
		{"Tasso", doctor.Failed, "TASSO_PROVIDER_NPI", func(d fixture) { d.Tasso.SetDiagnostic(true) }},
		{"catalog", doctor.Failed, "no configuration cfg-typo", set("TASSO_SKU_MAP", `{"NEW":"cfg-typo"}`)},
		{"patient fields", doctor.Failed, "no date_of_birth for 2 subscribers", func(d fixture) {
			d.Tasso.SetRequiredFields("dateOfBirth")
			d.ok("subscribers", "import", d.file("s.csv", "customer id,sex\n1,F\n2,M\n"))
		}},
		{"Tasso listing", doctor.Failed, "GET /orders", func(d fixture) { d.Tasso.RefuseListing(http.StatusNotFound) }},
		{"Recharge", doctor.Failed, "RECHARGE_API_TOKEN", set("RECHARGE_API_TOKEN", "hush")},
		{"Recharge", doctor.Failed, "lack write_subscriptions", func(d fixture) { d.Recharge.SetScopes("read_orders", "read_subscriptions") }},
		{"Recharge", doctor.Warning, "don't rotate", set("RECHARGE_API_TOKEN", "", "RECHARGE_CLIENT_SECRET", "")},
		{"Shopify", doctor.Failed, "SHOPIFY_SHOP", set("SHOPIFY_ACCESS_TOKEN", "hush")},
		{"Shopify", doctor.Failed, "lack read_products", func(d fixture) { d.Shopify.SetScopes("write_orders", "read_customers") }},
		{"Shopify", doctor.Warning, "Admin API is off", set("SHOPIFY_SHOP", "", "SHOPIFY_ACCESS_TOKEN", "")},
		{"Shopify tracking", doctor.Failed, "fulfillment_orders", func(d fixture) { d.Shopify.SetScopes("read_orders", "read_customers", "read_products") }},
		{"Shopify holds", doctor.Failed, "lack read_merchant_managed_fulfillment_orders", func(d fixture) {
			d.env["SHOPIFY_SEND_TRACKING"] = "false"
			d.Shopify.SetScopes("read_orders", "read_customers", "read_products")
		}},
		{"patient fields", doctor.Warning, "no date_of_birth for 1 subscriber,", func(d fixture) { d.ok("subscribers", "import", d.file("s.csv", "customer id,sex\n1,F\n")) }},
		{"Shopify orders", doctor.Failed, "protected customer data", func(d fixture) {
			d.Shopify.FailNext(shopifysim.OpOrders, 1, remotesim.Fault{Status: http.StatusForbidden})
		}},
		{"Shopify signatures", doctor.Warning, "SHOPIFY_WEBHOOK_SECRET",
			set("SHOPIFY_ACCESS_TOKEN", "", "SHOPIFY_CLIENT_ID", shopifysim.ClientID, "SHOPIFY_CLIENT_SECRET", shopifysim.ClientSecret)},
		{"webhooks", doctor.Failed, "not registered: charge/paid", func(d fixture) { d.Recharge.DeleteWebhooks("charge/paid") }},
		{"webhooks", doctor.Failed, "not registered: orders/updated", func(d fixture) { d.Shopify.DeleteWebhooks("orders/updated") }},
		{"webhooks", doctor.Warning, "ONEKIT_PUBLIC_URL", set("ONEKIT_PUBLIC_URL", "")},
		{"disk", doctor.Failed, "Create the folder", func(d fixture) { d.env["ONEKIT_DB"] = filepath.Join(d.t.TempDir(), "missing", "onekit.db") }},
		{"disk", doctor.Failed, "room for two more copies", func(d fixture) {
			d.env["ONEKIT_DB"] = d.file("sparse.db", "")
			d.Must(os.Truncate(d.env["ONEKIT_DB"], 8<<40))
		}},
		{"database", doctor.Failed, "restore a backup", func(d fixture) { d.env["ONEKIT_DB"] = d.env["ONEKIT_CATALOG"] }},
		{"database", doctor.Failed, "belongs to Tasso project " + tassosim.ProjectID, set("TASSO_PROJECT_ID", "another")},
		{"backups", doctor.Failed, "onekit problems", func(d fixture) { d.Clock.Advance(aDay) }},
		{"backups", doctor.Warning, "turned off", set("ONEKIT_BACKUP_EVERY", "0")},
		{"backups", doctor.Warning, "stays on this machine", set("ONEKIT_BACKUP_COMMAND", "")},
	} {
		t.Run(c.name+" "+c.says, func(t *testing.T) {
			t.Parallel()
			d := healthy(t)
			c.spoil(d)
			checks := asJSON[[]doctor.Check](d.terminal, "doctor")
			if !slices.ContainsFunc(checks, func(check doctor.Check) bool {
				return check.Name == c.name && check.Verdict == c.verdict && check.Fix != "" && strings.Contains(check.Detail+check.Fix, c.says)
			}) || strings.Contains(fmt.Sprint(checks), "hush") {
				t.Errorf("the checks are %+v", checks)
			}
			d.WantOrders(0)
		})
	}
}

func TestWebhooksSyncAddsOursAndTouchesNoOthers(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	states := func(args ...any) map[vendors.RegistrationState]int {
		counts := make(map[vendors.RegistrationState]int)
		for _, hook := range asJSON[[]vendors.Registration](d.terminal, append([]any{"webhooks"}, args...)...) {
			counts[hook.State]++
		}
		return counts
	}
	registered := func() int { return len(d.Shopify.Webhooks()) + len(d.Recharge.Webhooks()) }
	d.says(d.fails("webhooks", "sync", "--public-url", "http://kits.example.com"), "https://")
	d.ok("webhooks", "sync", "--public-url", "https://previous.example.com")

	d.env["ONEKIT_PUBLIC_URL"] = "https://kits.example.com/"
	d.says(d.ok("webhooks"), "onekit webhooks sync")
	if got := states("list"); got[vendors.Missing] != 9 || got[vendors.NotOurs] != 9 || registered() != 9 {
		t.Errorf("the listing is %v, and the senders have %d", got, registered())
	}
	d.Shopify.SetDown(true)
	d.says(d.fails("webhooks", "sync"), "503", "created")
	d.Shopify.SetDown(false)
	if got := states("sync"); got[vendors.Created] != 4 || got[vendors.Registered] != 5 {
		t.Errorf("after Shopify came back, the sync gave %v", got)
	}
	if got := states("sync"); got[vendors.Registered] != 9 || registered() != 18 {
		t.Errorf("a repeat gave %v, and the senders have %d", got, registered())
	}
	if !slices.ContainsFunc(d.Recharge.Webhooks(), func(hook rechargesim.Webhook) bool {
		return hook.Address == "https://kits.example.com"+shopsim.RechargePath
	}) {
		t.Errorf("Recharge has %+v", d.Recharge.Webhooks())
	}
}

func TestEveryCommandHasExamplesThatItUnderstands(t *testing.T) {
	t.Parallel()
	s := newTerminal(t)
	page := s.read("../../docs/commands.md")
	listed := regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z-]+)?)  +[A-Z]`)
	flags, examples := regexp.MustCompile(`--[a-z0-9-]+`), regexp.MustCompile(`(?m)^    .*onekit .*$`)
	var checkHelp func(command string) int
	checkHelp = func(command string) (checked int) {
		var args []any
		for word := range strings.FieldsSeq(command + " --help") {
			args = append(args, word)
		}
		help := s.ok(args...)
		children := listed.FindAllStringSubmatch(help, -1)
		for _, child := range children {
			checked += checkHelp(child[1])
		}
		if len(children) > 0 {
			return checked
		}
		s.says(help, "Examples:")
		s.says(page, "`"+command)
		for _, example := range examples.FindAllString(help, -1) {
			for _, flag := range flags.FindAllString(example, -1) {
				s.says(strings.Replace(help, example, "", 1), flag)
			}
		}
		return 1
	}
	if checked := checkHelp(""); checked < 35 {
		t.Errorf("only %d commands were found in the help", checked)
	}
	if got := s.try("kits", "retyr"); got.code != 2 || !strings.Contains(got.stderr, "`onekit kits --help`") {
		t.Errorf("a misspelt command gave %+v", got)
	}
}
