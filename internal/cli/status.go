package cli

import (
	"cmp"
	"fmt"

	"onekit/internal/inbox"
	"onekit/server/admin"
)

type statusCommand struct{}

func (statusCommand) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.Status, error) { return service.Status(a.ctx) }, printStatus)
}

func printStatus(p *page, s admin.Status) {
	if s.PausedAt != 0 {
		p.line(fmt.Sprintf("PAUSED %s: %s. `onekit resume` ends that.", ago(s.Now, s.PausedAt), s.PausedWhy))
	} else {
		p.line("Not paused.")
	}

	if len(s.Problems) == 0 {
		p.section("No open problems.")
	} else {
		p.section("PROBLEMS", "OPEN", "SNOOZED", "MEANING")
	}
	for _, count := range s.Problems {
		p.row(count.Kind, count.Open, count.Snoozed, count.Kind.Title())
	}
	if s.Snoozed > 0 {
		p.line(admin.Count(s.Snoozed, "snoozed problem") + " will come back: see `onekit problems list --snoozed`.")
	}

	p.section("WAITING", "COUNT", "OLDEST")
	waiting := func(name string, backlog inbox.Backlog) {
		if backlog.Count == 0 {
			p.row(name, 0, "")
		} else {
			p.row(name, backlog.Count, ago(s.Now, backlog.Oldest))
		}
	}
	waiting("deliveries", s.Undispatched)
	waiting("kits", s.UnsentKits)
	waiting("swaps", s.SwapsDue)
	waiting("notifications", s.Unnotified)

	if len(s.Stages) > 0 {
		p.section("KITS", "COUNT")
	}
	for _, stage := range s.Stages {
		p.row(joinFilled(": ", string(stage.State), string(stage.Status)), stage.Kits)
	}
	if len(s.Vendors) > 0 {
		p.section("VENDOR", "SINCE", "HEALTH")
	}
	for _, vendor := range s.Vendors {
		p.row(vendor.Name, ago(s.Now, vendor.Since), cmp.Or(vendor.Error, "answering"))
	}
	printOthers(p, "NOT IN THE CATALOG", s.OtherProducts)

	p.section("JOB", "LAST SUCCESS")
	p.row("Tasso poll", ago(s.Now, s.LastPoll))
	p.row("charge sweep", ago(s.Now, s.LastChargeSweep))
	p.row("order sweep", ago(s.Now, s.LastOrderSweep))
	p.row("desync sweep", ago(s.Now, s.LastDesyncSweep))
	p.row("backup", ago(s.Now, s.LastBackup))
}
