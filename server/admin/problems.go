package admin

import (
	"context"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/schema"
)

// Problem is something that needs a person.
type Problem struct {
	ID       int64           `json:"id,string"`
	Kind     journal.Kind    `json:"kind"`
	Subject  journal.Subject `json:"subject"`
	Cause    string          `json:"cause"`
	NextStep string          `json:"next_step"`
	Critical bool            `json:"critical"`
	OpenedAt schema.Time     `json:"opened_at"`
}

func viewProblems(problems []journal.Problem) []Problem {
	views := make([]Problem, len(problems))
	for i, p := range problems {
		views[i] = Problem{p.ID, p.Kind, p.Subject, withDetail(p.Cause, p.Private), p.NextStep(), p.Kind.Critical(), p.OpenedAt}
	}
	return views
}

// ProblemPage is one page of open problems.
type ProblemPage struct {
	Problems []Problem `json:"problems"`
	Next     int64     `json:"next_cursor,string,omitempty"`
}

func checkKind(kind journal.Kind) error {
	if kind != "" && !slices.Contains(journal.Kinds(), kind) {
		return errorf(Invalid, "%q is no kind of problem; `onekit status` shows the kinds that are open", kind)
	}
	return nil
}

// Problems returns a page of the open problems, oldest first. kind may be empty.
func (a *Admin) Problems(ctx context.Context, kind journal.Kind, cursor int64) (page ProblemPage, err error) {
	if err := checkKind(kind); err != nil {
		return page, err
	}
	problems, err := journal.Problems(a.DB.Read(ctx), journal.ProblemFilter{Kind: kind, After: cursor, Limit: PageSize})
	if len(problems) == PageSize {
		page.Next = problems[PageSize-1].ID
	}
	page.Problems = viewProblems(problems)
	return page, err
}

// ProblemSelection names problems by id, or all of one kind.
type ProblemSelection struct {
	IDs  []int64
	Kind journal.Kind
}

// Resolve closes problems on a person's word, which must come with a note.
func (a *Admin) Resolve(ctx context.Context, by Operator, which ProblemSelection) (Result, error) {
	switch {
	case strings.TrimSpace(by.Note) == "":
		return Result{}, errorf(Invalid, "resolving a problem needs a note that says what was done")
	case (len(which.IDs) == 0) == (which.Kind == ""):
		return Result{}, errorf(Invalid, "name the problems either by id or by kind")
	}
	if err := checkKind(which.Kind); err != nil {
		return Result{}, err
	}
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		problems, err := which.open(tx.Reader)
		if err != nil {
			return "", err
		}
		if len(problems) == 0 {
			return "None of those problems is open.", errAlreadyDone
		}
		var stuck int
		for _, p := range problems {
			journal.Resolve(tx, p, by)
			if stillStopsKit(tx, p) {
				stuck++
			}
		}
		message := "Resolved " + count(len(problems), "problem") + "."
		if stuck > 0 {
			message += " That ships nothing: `onekit status` still counts " + count(stuck, "kit") + " as held or unconfirmed."
		}
		return message, nil
	})
}

func stillStopsKit(tx *schema.Tx, p journal.Problem) bool {
	ref, ok := fulfillment.ParseRef(p.Subject.Name())
	if !ok || p.Subject.Noun() != "order" {
		return false
	}
	k, _ := fulfillment.GetKit(tx.Reader, ref)
	return k != nil && (k.State == fulfillment.Held || k.State == fulfillment.Unconfirmed)
}

func (s ProblemSelection) open(r schema.Reader) (open []journal.Problem, err error) {
	if s.Kind != "" {
		return journal.Problems(r, journal.ProblemFilter{Kind: s.Kind})
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(s.IDs))) {
		p, err := journal.GetProblem(r, id)
		switch {
		case err != nil:
			return nil, err
		case p == nil:
			return nil, errorf(NotFound, "there is no problem %d; `onekit problems` lists them", id)
		case p.ClosedAt == 0:
			open = append(open, *p)
		}
	}
	return open, nil
}
