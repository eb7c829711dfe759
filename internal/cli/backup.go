package cli

import (
	"fmt"
	"time"

	"onekit/schema"
	"onekit/server/admin"
	"onekit/server/privacy"
)

type backupCommand struct {
	File   string `arg:"" help:"Where to write the copy. It may replace an earlier backup, and no other file."`
	Redact bool   `help:"Leave out all personal data. Such a copy can be explained and audited, but not served."`
}

func (c *backupCommand) Run(a *app) error {
	options := schema.BackupOptions{Now: schema.At(time.Now())}
	if c.Redact {
		options.Redact = privacy.Redact
	}
	return a.report(admin.Result{Changed: true, Message: fmt.Sprintf("%s is written and checked.", c.File)}, schema.Backup(a.ctx, a.DB, c.File, options))
}

type restoreCommand struct {
	File string `arg:"" help:"The backup."`
}

func (c *restoreCommand) Run(a *app) error {
	kept, err := schema.Restore(a.ctx, c.File, a.DB, schema.At(time.Now()))
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s is restored, and paused. Start the service, read `onekit status`, then run `onekit resume`.", a.DB)
	if kept != "" {
		message += fmt.Sprintf(" The file that was there is now %s.", kept)
	}
	return a.report(admin.Result{Changed: true, Message: message}, nil)
}
