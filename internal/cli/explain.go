package cli

import (
	"strings"

	"onekit/internal/journal"
	"onekit/server/admin"
)

type explainCommand struct {
	What string `arg:"" help:"An order's id or name, a charge id, a Tasso order id, a customer id, an email, or a problem's subject."`
}

func (c *explainCommand) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.Explanation, error) { return service.Explain(a.ctx, c.What) },
		func(p *page, found admin.Explanation) {
			printSubscribers(p, found.Subscribers)
			printKits(p, found.Kits)
			printTimeline(p, found.Timeline)
			printProblems(p, found.Problems)
			if len(found.Next) > 0 {
				p.section("NEXT")
			}
			for _, next := range found.Next {
				p.line(next.Text)
			}
		})
}

func printTimeline(p *page, entries []journal.Entry) {
	p.section("TIME", "SUBJECT", "EVENT", "WHAT")
	for _, entry := range entries {
		what := joinFilled(": ", entry.Text, entry.Private)
		if entry.Actor != "" {
			what = joinFilled(" ", what, "(by "+entry.Actor+")")
		}
		p.row(entry.At, entry.Subject, entry.Event, what)
	}
}

type searchCommand struct {
	Words []string `arg:"" help:"An email, a name, an order's name or id, a charge id, a Tasso order id or a tracking number."`
}

func (c *searchCommand) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.Matches, error) {
		return service.Search(a.ctx, strings.Join(c.Words, " "))
	},
		func(p *page, found admin.Matches) {
			printSubscribers(p, found.Subscribers)
			printKits(p, found.Kits)
			for _, id := range found.Others {
				p.section(id + " has no kit: `onekit explain " + id + "` says why.")
			}
			if !p.started {
				p.line("Nothing matches.")
			}
		})
}
