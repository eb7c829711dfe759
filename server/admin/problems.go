package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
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
	// SnoozedUntil is when a problem that was resolved with its cause still standing comes back.
	SnoozedUntil schema.Time `json:"snoozed_until"`
	Label        Label       `json:"-"`
}

func viewProblem(r schema.Reader, p journal.Problem) (Problem, error) {
	label, err := labelOfSubject(r, p.Subject)
	return Problem{p.ID, p.Kind, p.Subject, withDetail(p.Cause, p.Private), p.NextStep(), p.Kind.Critical(), p.OpenedAt, p.SnoozedUntil, label}, err
}

// Label is how people know a kit, a charge or a subscriber. What is not known is empty.
type Label struct {
	OrderName  string
	CustomerID int64
	Person     string
}

func labelOfSubject(r schema.Reader, subject journal.Subject) (Label, error) {
	switch subject.Noun() {
	case "subscriber":
		return labelOf(r, 0, subject.ID())
	case "charge":
		charge, err := inbox.GetCharge(r, subject.ID())
		if charge == nil {
			return Label{}, err
		}
		return labelOf(r, charge.OrderID, charge.CustomerID)
	}
	k, err := kitOfSubject(r, subject)
	if k == nil {
		return Label{}, err
	}
	return labelOf(r, k.OrderID, k.CustomerID)
}

func labelOf(r schema.Reader, orderID, customerID int64) (Label, error) {
	label := Label{CustomerID: customerID}
	order, errOrder := inbox.GetOrder(r, orderID)
	if order != nil {
		label.OrderName, label.Person = order.Name, fullName(order.Contact.FirstName, order.Contact.LastName)
	}
	person, err := subscriber.Get(r, customerID)
	if person != nil {
		label.Person = cmp.Or(fullName(person.FirstName, person.LastName), label.Person, person.Email)
	}
	return label, cmp.Or(errOrder, err)
}

// kitOfSubject returns nil for a subject that is no kit.
func kitOfSubject(r schema.Reader, subject journal.Subject) (*fulfillment.Kit, error) {
	if ref, ok := fulfillment.ParseRef(subject.Name()); ok && subject.Noun() == "order" {
		return fulfillment.GetKit(r, ref)
	}
	return nil, nil
}

// ProblemPage is one page of open problems.
type ProblemPage struct {
	Problems []Problem `json:"problems"`
	Next     int64     `json:"next_cursor,string,omitempty"`
}

func checkKind(kind journal.Kind) error {
	if kind != "" && !slices.Contains(journal.Kinds(), kind) {
		return errorf(Invalid, "%q is no kind of problem<; `onekit status` shows the kinds that are open|>", kind)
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
	page.Problems, err = a.viewProblems(ctx, problems, err)
	return page, err
}

// OldestProblems returns the first few open problems of a kind.
func (a *Admin) OldestProblems(ctx context.Context, kind journal.Kind, limit int) ([]Problem, error) {
	problems, err := journal.OldestProblems(a.DB.Read(ctx), kind, limit)
	return a.viewProblems(ctx, problems, err)
}

// OpenProblems returns those of the named problems that are still open.
func (a *Admin) OpenProblems(ctx context.Context, ids []int64) ([]Problem, error) {
	problems, err := ProblemSelection{IDs: ids}.open(a.DB.Read(ctx))
	return a.viewProblems(ctx, problems, err)
}

func (a *Admin) viewProblems(ctx context.Context, problems []journal.Problem, errListing error) ([]Problem, error) {
	views, err := viewAll(a.DB.Read(ctx), problems, viewProblem)
	return views, cmp.Or(errListing, err)
}

// ProblemSelection names problems by id, or all of one kind.
type ProblemSelection struct {
	IDs  []int64      `arg:"" name:"id" optional:"" help:"The problems."`
	Kind journal.Kind `placeholder:"KIND" help:"All open problems of this kind."`
}

// Resolve closes problems by hand. It needs a note.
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
			said = append(said, fmt.Sprintf("Snoozed %s until %s, since the cause still stands. That ships and cancels nothing.",
				Count(snoozed, "problem"), tx.Now.Add(journal.SnoozeFor)))
		}
		return strings.Join(said, " "), nil
	})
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
			return nil, errorf(NotFound, "there is no problem %d<; `onekit problems` lists them|>", id)
		case p.ClosedAt == 0 && p.SnoozedUntil == 0:
			open = append(open, *p)
		}
	}
	return open, nil
}
