package rotation

import (
	"slices"
	"strings"

	"onekit/internal/journal"
	"onekit/schema"
)

// openForLine opens a problem about one line of a charge. A couple's lines have one subject, so it adds to what stands there.
func openForLine(tx *schema.Tx, problem journal.Problem) {
	if open := openProblem(tx, problem.Subject, problem.Kind); open.Cause != "" && open.Cause != problem.Cause {
		if strings.Contains(open.Cause, problem.Cause) {
			return
		}
		problem.Cause, problem.Private = open.Cause+"; "+problem.Cause, strings.Trim(open.Private+"; "+problem.Private, "; ")
	}
	journal.Open(tx, problem)
}

// closeForLine closes the line's problem, unless it may stand for another line of the charge.
func (p *Processed) closeForLine(tx *schema.Tx, subject journal.Subject, kind journal.Kind) {
	lines, _ := OfCharge(tx.Reader, p.ChargeID)
	if !slices.ContainsFunc(lines, func(other Processed) bool {
		return other.SubscriptionID != p.SubscriptionID && (kind == journal.PanelOwed && other.kitStopped || kind == journal.WrongPanel && other.Outcome == WrongPanel)
	}) {
		journal.Close(tx, subject, kind)
	}
}

func openProblem(tx *schema.Tx, subject journal.Subject, kind journal.Kind) journal.Problem {
	open, _ := journal.ProblemsOf(tx.Reader, subject)
	if i := slices.IndexFunc(open, func(p journal.Problem) bool { return p.Kind == kind }); i >= 0 {
		return open[i]
	}
	return journal.Problem{}
}
