package cli

import (
	"strings"

	"onekit/server/admin"
)

type explainCommand struct {
	What string `arg:"" help:"An order's id or name, a charge id, a Tasso order id, a customer id, an email, or a problem's subject."`
}

func (explainCommand) Help() string {
	return examples("onekit explain '#1042'", "onekit explain someone@example.com --db copy.db", "onekit explain service:onekit")
}

func (c *explainCommand) Run(a *app) error {
	return view(a, func(operator *admin.Admin) (admin.Explanation, error) { return operator.Explain(a.ctx, c.What) },
		func(p *page, told admin.Explanation) {
			printSubscribers(p, told.Subscribers)
			printKits(p, told.Kits)
			printTimeline(p, told.Timeline)
			printProblems(p, told.Problems)
			if len(told.Next) > 0 {
				p.section("NEXT")
			}
			for _, next := range told.Next {
				p.line(next)
			}
		})
}

func printTimeline(p *page, moments []admin.Moment) {
	p.section("TIME", "SUBJECT", "EVENT", "WHAT")
	for _, m := range moments {
		what := joinFilled(": ", m.Text, m.Private)
		if m.Actor != "" {
			what = joinFilled(" ", what, "(by "+m.Actor+")")
		}
		p.row(m.At, m.Subject, m.Event, what)
	}
}

type searchCommand struct {
	Words []string `arg:"" help:"An email, a name, an order's name or id, a charge id, a Tasso order id or a tracking number."`
}

func (searchCommand) Help() string { return examples("onekit search lopez", "onekit search '#1042'") }

func (c *searchCommand) Run(a *app) error {
	return view(a, func(operator *admin.Admin) (admin.Matches, error) {
		return operator.Search(a.ctx, strings.Join(c.Words, " "))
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
