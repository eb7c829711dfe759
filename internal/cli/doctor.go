package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
)

type doctorCommand struct{ Settings }

func (doctorCommand) Help() string { return examples("onekit doctor", "onekit doctor --json") }

func (c *doctorCommand) Run(a *app, line *kong.Context) error {
	checks := []admin.Check{{Name: "settings", Verdict: admin.Passed, Detail: "complete"}}
	if config, err := c.config(a); err != nil {
		checks[0].Verdict, checks[0].Detail, checks[0].Fix = admin.Failed, "the rest can't be checked yet", err.Error()
	} else {
		checks = append(checks, examine(a, config)...)
	}
	if unknown := a.sources.unknown(line.Flags()); len(unknown) > 0 {
		checks = append(checks, admin.Check{Name: dotenvFile, Verdict: admin.Warning, Detail: "onekit has no setting " + strings.Join(unknown, ", "),
			Fix: "Correct the spelling: `onekit serve --help` lists the settings."})
	}
	err := show(a, checks, func(p *page, checks []admin.Check) {
		for _, check := range checks {
			p.row(check.Verdict, check.Name, check.Detail)
		}
		for _, check := range checks {
			if check.Fix != "" {
				p.section(check.Name + ":")
				p.paragraph(check.Fix)
			}
		}
	})
	if slices.ContainsFunc(checks, func(check admin.Check) bool { return check.Verdict == admin.Failed }) {
		return errors.Join(err, errors.New("not ready; fix what failed, and run `onekit doctor` again"))
	}
	return err
}

func examine(a *app, config server.Config) (checks []admin.Check) {
	doctor := admin.Doctor{
		Path: config.DB, Catalog: config.Catalog, Vendors: config.Vendors, PublicURL: config.PublicURL,
		ShopifySecrets: config.ShopifySecrets, BackupEvery: config.Backups.Every, BackupsKept: config.Backups.Keep,
		BackupsLeave: config.Backups.Command != "",
		NoTracking:   config.Notify.NoTracking,
	}
	if !a.noDatabase() {
		var err error
		if doctor.DB, err = schema.Open(a.ctx, config.DB, schema.Options{Now: a.Now}); err != nil {
			checks = append(checks, admin.Check{Name: "database", Verdict: admin.Failed, Detail: err.Error(), Fix: "Name the right file with --db, or restore a backup."})
		} else {
			defer doctor.DB.Close()
		}
	}
	return append(checks, doctor.Examine(a.ctx)...)
}
