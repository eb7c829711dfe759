// Package doctor checks a set-up before it is trusted with orders.
package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"

	"onekit/internal/catalog"
	"onekit/internal/remote"
	"onekit/internal/subscriber"
	"onekit/recharge"
	"onekit/rotation"
	"onekit/schema"
	"onekit/server/backup"
	"onekit/server/vendors"
	"onekit/shopify"
	"onekit/tasso"
)

// Verdict is how a check went.
type Verdict string

// The verdicts. A warning does not keep kits from shipping.
const (
	Passed  Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "FAILED"
)

// Check is one thing that the doctor looked at.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitempty"`
}

// Doctor checks a set-up by reading alone: it orders nothing and writes nothing.
type Doctor struct {
	Path           string
	DB             *schema.DB // nil before the first start
	Catalog        catalog.Source
	Vendors        vendors.Config
	PublicURL      string
	ShopifySecrets []string
	Backups        backup.Config
	NoTracking     bool

	products *catalog.Catalog
	checks   []Check
}

// Examine runs every check that the settings allow.
func (d *Doctor) Examine(ctx context.Context) []Check {
	if !d.loadCatalog(ctx) {
		return d.checks
	}
	clients := d.Vendors.Connect(nil)
	defer clients.Close()
	d.tasso(ctx, clients.Tasso)
	if clients.Recharge != nil {
		d.scopes(ctx, "Recharge", clients.Recharge.Scopes, recharge.NeededScopes(), "Check RECHARGE_API_TOKEN, and give it those scopes in Recharge's API tokens page.")
	} else if len(d.products.Panels()) > 0 {
		d.add("Recharge", Warning, "off, so panels don't rotate", "Set RECHARGE_API_TOKEN and RECHARGE_CLIENT_SECRET.")
	}
	d.shopify(ctx, clients.Shopify)
	d.webhooks(ctx, clients)
	d.disk()
	if d.DB != nil {
		d.account(ctx)
		d.unknownProducts(ctx)
		d.backups(ctx)
	}
	return d.checks
}

func (d *Doctor) add(name string, verdict Verdict, detail, fix string) {
	d.checks = append(d.checks, Check{name, verdict, detail, fix})
}

// failed adds a failed check if there is an error, and reports whether there was.
func (d *Doctor) failed(name string, err error, fix string) bool {
	if err != nil {
		d.add(name, Failed, remote.Explain(err), fix)
	}
	return err != nil
}

func (d *Doctor) tasso(ctx context.Context, client *tasso.Client) {
	project, err := client.Project(ctx)
	if d.failed("Tasso", err, "Check TASSO_API_URL, TASSO_USERNAME, TASSO_SECRET and TASSO_PROJECT_ID. The sandbox has credentials of its own.") {
		return
	}
	if project.Purpose == "diagnosticTesting" && d.Vendors.Tasso.Provider.NPI == "" {
		d.add("Tasso", Failed, "a diagnostic project needs an ordering provider", "Set TASSO_PROVIDER_NPI, _FIRST_NAME and _LAST_NAME.")
	} else {
		d.add("Tasso", Passed, "signed in, and the project exists", "")
	}

	var offered []string
	for _, configuration := range project.Configurations {
		offered = append(offered, configuration.ID)
	}
	if missing := lacking(d.products.Configurations(), offered); len(missing) > 0 {
		d.add("catalog", Failed, "the Tasso project has no configuration "+strings.Join(missing, ", "),
			"Correct tasso_configuration in the catalog. The project has: "+strings.Join(offered, ", ")+".")
	} else {
		d.add("catalog", Passed, fmt.Sprintf("%s, %s; Tasso has every configuration", english.Plural(len(d.products.Items()), "product", ""), english.Plural(len(d.products.Panels()), "panel", "")), "")
	}
	d.patientFields(ctx, project.RequiredFields)

	for _, err := range client.Orders(ctx, time.Now().Add(-time.Hour)) {
		if !d.failed("Tasso listing", err, "Ask Tasso to allow GET /orders. Without it, a lost reply needs a person, and so does each kit that was paid before a start.") {
			d.add("Tasso listing", Passed, "orders can be listed", "")
		}
		break
	}
}

func lacking(needed, present []string) []string {
	return slices.DeleteFunc(slices.Clone(needed), func(item string) bool { return slices.Contains(present, item) })
}

// patientFields counts the subscribers whose patient Tasso would refuse. Names and addresses come with each order.
func (d *Doctor) patientFields(ctx context.Context, required []string) {
	const name, fix = "patient fields", "Run `onekit subscribers export`, fill in those columns, and import the file again."
	detail := "the project requires none"
	if len(required) > 0 {
		detail = "the project requires " + strings.Join(required, ", ")
	}
	var gaps subscriber.Gaps
	var sexlessInRotation int
	if d.DB != nil {
		var err error
		if gaps, err = subscriber.CountGaps(d.DB.Read(ctx)); err == nil {
			sexlessInRotation, err = rotation.CountAmong(d.DB.Read(ctx), gaps.NoSex)
		}
		if d.failed(name, err, "Run `onekit audit`.") {
			return
		}
	}
	needs := func(word string) bool {
		return slices.ContainsFunc(required, func(field string) bool { return strings.Contains(strings.ToLower(field), word) })
	}
	sexed := slices.ContainsFunc(d.products.Panels(), func(panel string) bool { _, anyone := d.products.ForPanel(panel, ""); return !anyone })
	var lacks []string
	for _, field := range []struct {
		column  string
		needed  bool
		lacking int
	}{
		{"date_of_birth", needs("birth"), gaps.DateOfBirth},
		{"sex", needs("sex"), len(gaps.NoSex)},
		{"sex", sexed && !needs("sex"), sexlessInRotation},
		{"email", needs("email") || needs("contact"), gaps.Email},
		{"phone", needs("phone"), gaps.Phone},
	} {
		if field.needed && field.lacking > 0 {
			lacks = append(lacks, fmt.Sprintf("no %s for %s", field.column, english.Plural(field.lacking, "subscriber", "")))
		}
	}
	switch {
	case len(lacks) > 0:
		d.add(name, Failed, detail+"; "+strings.Join(lacks, ", "), fix)
	case gaps.DateOfBirth > 0:
		d.add(name, Warning, fmt.Sprintf("no date_of_birth for %s, whose kits will be held", english.Plural(gaps.DateOfBirth, "subscriber", "")), fix)
	default:
		d.add(name, Passed, detail+"; no subscriber lacks one", "")
	}
}

func (d *Doctor) scopes(ctx context.Context, name string, list func(context.Context) ([]string, error), needed []string, fix string) (granted []string, ok bool) {
	granted, err := list(ctx)
	if d.failed(name, err, fix) {
		return nil, false
	}
	for _, scope := range granted {
		if resource, writes := strings.CutPrefix(scope, "write_"); writes && name == "Shopify" {
			granted = append(granted, "read_"+resource) // there, writing implies reading
		}
	}
	if missing := lacking(needed, granted); len(missing) > 0 {
		d.add(name, Failed, "the credentials lack "+strings.Join(missing, ", "), fix)
		return granted, false
	}
	d.add(name, Passed, "signed in, with "+strings.Join(needed, ", "), "")
	return granted, true
}

func (d *Doctor) shopify(ctx context.Context, client *shopify.Client) {
	if client == nil {
		d.add("Shopify", Warning, "the Admin API is off, so a lost order with no Recharge charge can't be found, no order is checked before its kit goes, and tracking doesn't reach Shopify",
			"Set SHOPIFY_SHOP, with SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET or with SHOPIFY_ACCESS_TOKEN.")
		return
	}
	granted, ok := d.scopes(ctx, "Shopify", client.Scopes, shopify.OrderScopes(), "Check SHOPIFY_SHOP and its credentials, and give the app those scopes.")
	if !ok {
		return
	}
	if !d.NoTracking && !slices.Contains(granted, shopify.FulfilScope) {
		d.add("Shopify tracking", Failed, "the credentials lack "+shopify.FulfilScope, "Give the app that scope, or set SHOPIFY_SEND_TRACKING=false.")
	}
	if missing := lacking(shopify.LookScopes(), granted); len(missing) > 0 {
		d.add("Shopify holds", Failed, "the credentials lack "+strings.Join(missing, ", ")+", so a kit ships although its fulfilment is on hold or scheduled",
			"Give the app that scope.")
	}
	for _, err := range client.Orders(ctx, time.Now().Add(-time.Hour)) {
		d.failed("Shopify orders", err, "Switch on protected customer data, level 1, for the app in Shopify's Dev Dashboard.")
		break
	}
	if secret := d.Vendors.Shopify.ClientSecret; secret != "" && !slices.Contains(d.ShopifySecrets, secret) {
		d.add("Shopify signatures", Warning, "webhooks that the app registers would be refused", "Add the app's client secret to SHOPIFY_WEBHOOK_SECRET.")
	}
}

func (d *Doctor) webhooks(ctx context.Context, clients vendors.Clients) {
	const name = "webhooks"
	if d.PublicURL == "" || clients.Shopify == nil && clients.Recharge == nil {
		d.add(name, Warning, "registrations can't be checked or put back", "Set ONEKIT_PUBLIC_URL and the senders' API credentials, then run `onekit webhooks sync`.")
		return
	}
	registrations, err := clients.Webhooks(ctx, d.PublicURL, false)
	if d.failed(name, err, "Fix the sender's credentials first.") {
		return
	}
	var missing []string
	for _, hook := range registrations {
		if hook.State == vendors.Missing {
			missing = append(missing, hook.Topic)
		}
	}
	if len(missing) > 0 {
		d.add(name, Failed, "not registered: "+strings.Join(missing, ", "), "Start the service, then run `onekit webhooks sync`.")
	} else {
		d.add(name, Passed, "all are registered", "")
	}
}

func (d *Doctor) disk() {
	const name, spare = "disk", 1 << 30
	var volume syscall.Statfs_t
	if d.failed(name, syscall.Statfs(filepath.Dir(d.Path), &volume), "Create the folder of ONEKIT_DB.") {
		return
	}
	free, needed := int64(volume.Bavail)*int64(uint32(volume.Bsize)), int64(spare)
	var backups int64
	if file, err := os.Stat(d.Path); err == nil {
		needed, backups = needed+2*file.Size(), int64(d.Backups.Keep)*file.Size()
	}
	if detail := fmt.Sprintf("%.1f GiB free", float64(free)/(1<<30)); free < needed {
		d.add(name, Failed, detail, fmt.Sprintf("Keep %.1f GiB free: 1 GiB, and room for two more copies of the database.", float64(needed)/(1<<30)))
	} else if d.Backups.Every > 0 && free < needed+backups {
		d.add(name, Warning, detail, "The scheduled backups may fill it. Add space, lower ONEKIT_BACKUP_KEEP, or put ONEKIT_BACKUP_DIR on another disk.")
	} else {
		d.add(name, Passed, detail, "")
	}
}

func (d *Doctor) account(ctx context.Context) {
	d.failed("database", d.Vendors.CheckAccount(d.DB.Read(ctx)), "Correct TASSO_API_URL and TASSO_PROJECT_ID, or use another ONEKIT_DB.")
}

func (d *Doctor) backups(ctx context.Context) {
	const name = "backups"
	last, err := schema.LastBackup.At(d.DB.Read(ctx))
	switch {
	case d.failed(name, err, "Run `onekit audit`."):
	case d.Backups.Every == 0:
		d.add(name, Warning, "turned off", "Set ONEKIT_BACKUP_EVERY, or run `onekit backup FILE` from cron.")
	case last == 0:
		d.add(name, Warning, "the service has taken none yet", fmt.Sprintf("The service takes the first %s after its first start. Until then, take one with `onekit backup FILE`.", d.Backups.Every))
	case d.DB.Now().Sub(last) > d.Backups.StaleAfter():
		d.add(name, Failed, "the last is from "+last.String(), "See `onekit problems`, and check that the service is running.")
	case d.Backups.Command == "":
		d.add(name, Warning, "the last is from "+last.String()+", and stays on this machine", "Set ONEKIT_BACKUP_COMMAND, so that backups outlive the disk.")
	default:
		d.add(name, Passed, "the last is from "+last.String(), "")
	}
}
