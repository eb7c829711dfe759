package cli

import (
	"fmt"

	"onekit/server/admin"
)

type problemsCommand struct {
	List    problemsList    `cmd:"" default:"withargs" help:"List the open or the snoozed problems, oldest first."`
	Resolve problemsResolve `cmd:"" help:"Close problems, or snooze for 7 days those whose cause still stands."`
}

type problemsList struct {
	admin.ProblemFilter
	Paged
}

func (c *problemsList) Run(a *app) error {
	return view(a, func(service *admin.Admin) (admin.ProblemPage, error) {
		return service.Problems(a.ctx, c.ProblemFilter, c.Cursor)
	},
		func(p *page, found admin.ProblemPage) {
			if len(found.Problems) == 0 && c.Snoozed {
				p.line("No snoozed problems.")
			} else if len(found.Problems) == 0 {
				p.line("No open problems.")
			}
			printProblems(p, found.Problems)
			p.more(found.Next)
		})
}

// printProblems gives each a block, since a cause and a next step are too long for a table.
func printProblems(p *page, problems []admin.Problem) {
	for _, problem := range problems {
		heading := fmt.Sprintf("Problem %d: %s, %s, since %s", problem.ID, problem.Kind, problem.Subject, problem.OpenedAt)
		if problem.Critical {
			heading += ", CRITICAL"
		}
		if problem.SnoozedUntil != 0 {
			heading += ", snoozed until " + problem.SnoozedUntil.String()
		}
		p.section(heading)
		p.row("  cause", problem.Cause)
		p.row("  next", problem.NextStep)
	}
}

type problemsResolve struct {
	admin.ProblemSelection
	OperatorFlags
}

func (c *problemsResolve) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.Resolve(a.ctx, a.operator(c.OperatorFlags), c.ProblemSelection)
	})
}
