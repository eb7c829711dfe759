package cli

import (
	"errors"
	"fmt"

	"onekit/server/admin"
)

type auditCommand struct{}

func (auditCommand) Help() string { return examples("onekit audit", "onekit audit --db copy.db") }

func (auditCommand) Run(a *app) error {
	var passed bool
	err := view(a, func(operator *admin.Admin) (admin.Audit, error) {
		audit, err := operator.Audit(a.ctx)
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
			p.row(" ", "  "+example)
		}
	}
}
