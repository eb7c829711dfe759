package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"onekit/schema"
	"onekit/server"
	"onekit/server/doctor"
)

type doctorCommand struct{ Settings }

func (c *doctorCommand) Run(a *app, line *kong.Context) error {
	checks := []doctor.Check{{Name: "settings", Verdict: doctor.Passed, Detail: "complete"}}
	if config, err := c.config(a); err != nil {
		checks[0].Verdict, checks[0].Detail, checks[0].Fix = doctor.Failed, "the rest can't be checked yet", err.Error()
	} else {
		checks = append(checks, examine(a, config)...)
	}
	if unknown := a.sources.unknown(line.Flags()); len(unknown) > 0 {
		checks = append(checks, doctor.Check{Name: dotenvFile, Verdict: doctor.Warning, Detail: "onekit has no setting " + strings.Join(unknown, ", "),
			Fix: "Correct the spelling: `onekit serve --help` lists the settings."})
	}
	err := show(a, checks, func(p *page, checks []doctor.Check) {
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
	if slices.ContainsFunc(checks, func(check doctor.Check) bool { return check.Verdict == doctor.Failed }) {
		return errors.Join(err, errors.New("not ready; fix what failed, and run `onekit doctor` again"))
	}
	return err
}

func examine(a *app, config server.Config) (checks []doctor.Check) {
	checker := doctor.Doctor{
		Path: config.DB, Catalog: config.Catalog, Vendors: config.Vendors, PublicURL: config.PublicURL,
		ShopifySecrets: config.ShopifySecrets, Backups: config.Backups,
		NoTracking: config.Notify.NoTracking,
	}
	if !a.noDatabase() {
		var err error
		if checker.DB, err = schema.Open(a.ctx, config.DB, schema.Options{Now: a.Now}); err != nil {
			checks = append(checks, doctor.Check{Name: "database", Verdict: doctor.Failed, Detail: err.Error(), Fix: "Name the right file with --db, or restore a backup."})
		} else {
			defer checker.DB.Close()
		}
	}
	return append(checks, checker.Examine(a.ctx)...)
}
