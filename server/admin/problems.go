package admin

import (
	"cmp"
	"context"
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
	CustomerID subscriber.ID
	Person     string
	Test       string // set only for the subject of a kit

	lines []inbox.Line
}

// titleOf returns the name of the product that a kit is for.
func (l Label) titleOf(k fulfillment.Kit) string {
	for _, line := range l.lines {
		if line.ID != 0 && line.ID == k.Unit.LineID || k.Unit.LineID == 0 && k.SKU != "" && strings.EqualFold(line.SKU, k.SKU) {
			return line.Title
		}
	}
	return ""
}

func labelOfSubject(r schema.Reader, subject journal.Subject) (Label, error) {
	switch subject.Noun() {
	case "subscriber":
		return labelOf(r, 0, subscriber.ID(subject.Name()))
	case "charge":
		charge, err := inbox.GetCharge(r, subject.ID())
		if charge == nil {
			return Label{}, err
		}
		return labelOf(r, charge.OrderID, subscriber.Holder(charge.CustomerID))
	}
	k, err := kitOfSubject(r, subject)
	if k == nil {
		return Label{}, err
	}
	label, err := labelOf(r, k.OrderID, k.Person)
	label.Test = cmp.Or(label.titleOf(*k), k.SKU)
	return label, err
}

func labelOf(r schema.Reader, orderID int64, customerID subscriber.ID) (Label, error) {
	label := Label{CustomerID: customerID}
	order, errOrder := inbox.GetOrder(r, orderID)
	if order != nil {
		label.OrderName, label.Person = order.Name, fullName(order.Contact.FirstName, order.Contact.LastName)
		label.lines = order.Lines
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

// ProblemFilter selects problems. Its zero value selects all that are open and not snoozed.
type ProblemFilter struct {
	Kind    journal.Kind `placeholder:"KIND" help:"Only this kind."`
	Snoozed bool         `help:"The snoozed ones, in place of the open ones."`
}

// Problems returns a page, oldest first.
func (a *Admin) Problems(ctx context.Context, filter ProblemFilter, cursor int64) (page ProblemPage, err error) {
	if err := checkKind(filter.Kind); err != nil {
		return page, err
	}
	problems, err := journal.Problems(a.DB.Read(ctx), journal.ProblemFilter{Kind: filter.Kind, Snoozed: filter.Snoozed, After: cursor, Limit: PageSize})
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

func (a *Admin) viewProblems(ctx context.Context, problems []journal.Problem, errListing error) ([]Problem, error) {
	views, err := viewAll(a.DB.Read(ctx), problems, viewProblem)
	return views, cmp.Or(errListing, err)
}
