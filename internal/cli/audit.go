package cli

import (
	"errors"
	"fmt"

	"onekit/server/admin"
)

type auditCommand struct {
	Repair bool `help:"Queue the notifications that are owed and missing, in place of the report."`
	OperatorFlags
}

func (c auditCommand) Run(a *app) error {
	if c.Repair {
		return a.act(func(service *admin.Admin) (admin.Result, error) {
			return service.Repair(a.ctx, a.operator(c.OperatorFlags))
		})
	}
	var passed bool
	err := view(a, func(service *admin.Admin) (admin.Audit, error) {
		audit, err := service.Audit(a.ctx)
		passed = audit.Passed
		return audit, err
	}, printAudit)
	if err == nil && !passed {
		return errors.New("the audit found a breach; `onekit explain ID` tells an order's story")
	}
	return err
}

func printAudit(p *page, audit admin.Audit) {
	for _, finding := range audit.Findings {
		if finding.Breaches == 0 {
			p.row("ok", finding.Check)
			continue
		}
		p.row("BREACH", fmt.Sprintf("%s: %d found", finding.Check, finding.Breaches))
		for _, example := range finding.Examples {
			p.row(" ", "  "+example.Text)
		}
	}
	if audit.Uncounted > 0 {
		p.row("note", fmt.Sprintf("the units of %d orders were not counted, since the service has yet to look at them", audit.Uncounted))
	}
	if len(audit.Notifications) > 0 {
		p.section("CHANNEL", "QUEUED", "SENT", "UNSENT", "SKIPPED")
	}
	for _, tally := range audit.Notifications {
		p.row(tally.Channel, tally.Queued, tally.Sent, tally.Unsent, tally.Skipped)
	}
}
