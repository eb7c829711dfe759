package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"onekit/internal/journal"
	"onekit/schema"
)

// ProblemSelection names problems by id, or all of one kind.
type ProblemSelection struct {
	IDs  []int64      `arg:"" name:"id" optional:"" help:"The problems."`
	Kind journal.Kind `placeholder:"KIND" help:"All open problems of this kind."`
	UpTo *int64       `placeholder:"ID" help:"The highest id that you saw. Problems that have opened since are left alone."`
}

// LastProblemID is what UpTo takes to cover the problems that are open now, and no later one.
func (a *Admin) LastProblemID(ctx context.Context) (int64, error) {
	return journal.LastProblemID(a.DB.Read(ctx))
}

// Selected is what resolving a selection would do.
type Selected struct {
	First             []Problem // a page at most
	ToClose, ToSnooze int
}

// Select returns the open problems of a selection.
func (a *Admin) Select(ctx context.Context, which ProblemSelection) (selected Selected, err error) {
	problems, _, err := which.load(a.DB.Read(ctx))
	for _, p := range problems {
		if p.Kind.Info().Event {
			selected.ToClose++
		} else {
			selected.ToSnooze++
		}
	}
	selected.First, err = a.viewProblems(ctx, problems[:min(len(problems), PageSize)], err)
	return selected, err
}

// Resolve closes problems that tell of an event, and snoozes the others. It needs a note.
func (a *Admin) Resolve(ctx context.Context, by Operator, which ProblemSelection) (Result, error) {
	switch {
	case strings.TrimSpace(by.Note) == "":
		return Result{}, errorf(Invalid, "resolving a problem needs a note that says what was done")
	case (len(which.IDs) == 0) == (which.Kind == ""):
		return Result{}, errorf(Invalid, "name the problems either by id or by kind")
	}
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		problems, snoozedBefore, err := which.load(tx.Reader)
		switch {
		case err != nil:
			return "", err
		case len(problems) == 0 && len(snoozedBefore) == 1:
			return fmt.Sprintf("Problem %d is snoozed until %s.", snoozedBefore[0].ID, snoozedBefore[0].SnoozedUntil), errAlreadyDone
		case len(problems) == 0:
			return "Each of those problems is closed or snoozed.", errAlreadyDone
		}
		var snoozed int
		for _, p := range problems {
			if journal.Resolve(tx, p, by) {
				snoozed++
			}
		}
		var said []string
		if closed := len(problems) - snoozed; closed > 0 {
			said = append(said, "Resolved "+Count(closed, "problem")+".")
		}
		if snoozed > 0 {
			said = append(said, fmt.Sprintf("Snoozed %s until %s, since the cause still stands. That ships nothing, and cancels nothing.",
				Count(snoozed, "problem"), tx.Now.Add(journal.SnoozeFor)))
		}
		return strings.Join(said, " "), nil
	})
}

// load returns the selected problems that are open, and of those named by id, the snoozed ones.
func (s ProblemSelection) load(r schema.Reader) (open, snoozed []journal.Problem, err error) {
	if s.Kind != "" {
		open, err = journal.Problems(r, journal.ProblemFilter{Kind: s.Kind})
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(s.IDs))) {
		p, err := journal.GetProblem(r, id)
		switch {
		case err != nil:
			return nil, nil, err
		case p == nil:
			return nil, nil, errorf(NotFound, "there is no problem %d<; `onekit problems` lists them|>", id)
		case p.SnoozedUntil != 0:
			snoozed = append(snoozed, *p)
		case p.ClosedAt == 0:
			open = append(open, *p)
		}
	}
	open = slices.DeleteFunc(open, func(p journal.Problem) bool { return s.UpTo != nil && p.ID > *s.UpTo })
	return open, snoozed, cmp.Or(checkKind(s.Kind), err)
}
