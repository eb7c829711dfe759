package console

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/server/admin"
)

type problemRow struct {
	admin.Problem
	Name    string
	Person  string
	Buttons []link
}

// problemGroup is some or all of the open problems of one kind.
type problemGroup struct {
	Kind journal.Kind
	Open int
	Rows []problemRow
	// Selectable gives each row a checkbox, for resolving several at once.
	Selectable bool
}

// More counts the problems that the rows leave out.
func (g problemGroup) More() int { return max(g.Open-len(g.Rows), 0) }

func problemRows(req *request, problems []admin.Problem) (rows []problemRow) {
	for _, p := range problems {
		resolve := url.Values{"id": {strconv.FormatInt(p.ID, 10)}, "back": {req.http.URL.RequestURI()}}
		row := problemRow{Problem: p, Name: subjectName(p.Subject), Person: p.Label.Person, Buttons: buttons(p.Kind.Info().Steps, p.Subject, p.Label.CustomerID)}
		if p.SnoozedUntil == 0 {
			row.Buttons = append(row.Buttons, link{Text: "Resolve", Path: "/problems/resolve?" + resolve.Encode()})
		}
		switch p.Subject.Noun() {
		case "order":
			row.Name = admin.Kit{Ref: p.Subject.Name(), OrderName: p.Label.OrderName}.Name()
		case "subscriber":
			row.Name, row.Person = cmp.Or(row.Person, row.Name), ""
		}
		rows = append(rows, row)
	}
	return rows
}

// groupProblems sorts problems by kind, the most urgent first.
func groupProblems(req *request, problems []admin.Problem) (groups []problemGroup) {
	for _, kind := range journal.Kinds() {
		if ofKind := slices.DeleteFunc(slices.Clone(problems), func(p admin.Problem) bool { return p.Kind != kind }); len(ofKind) > 0 {
			groups = append(groups, problemGroup{Kind: kind, Open: len(ofKind), Rows: problemRows(req, ofKind)})
		}
	}
	return groups
}

// oldestOfEach returns a few problems of each kind, so that a flood of one can't hide another.
func (c *console) oldestOfEach(req *request, kinds []journal.KindCount, limit int) (groups []problemGroup, err error) {
	for _, kind := range kinds {
		problems, err := c.admin.OldestProblems(req.ctx, kind.Kind, limit)
		if err != nil {
			return nil, err
		}
		if len(problems) > 0 { // they may all be snoozed
			groups = append(groups, problemGroup{Kind: kind.Kind, Open: kind.Open, Rows: problemRows(req, problems)})
		}
	}
	return groups, nil
}

type problemsPage struct {
	admin.ProblemFilter
	LastID    int64 // bounds the actions on all of a kind
	Retryable bool
	Filters   []filter
	Groups    []problemGroup
	Pager     pager
}

// Resendable reports whether the page is of the unconfirmed kits.
func (p problemsPage) Resendable() bool { return p.Kind == journal.Unconfirmed }

func (c *console) problems(req *request) error {
	const perKind = 10
	page := problemsPage{ProblemFilter: admin.ProblemFilter{Kind: journal.Kind(req.query("kind")), Snoozed: req.query("snoozed") == "true"}}
	// It is read first, so that it covers no problem which the page misses.
	lastID, errLast := c.admin.LastProblemID(req.ctx)
	status, err := c.admin.Status(req.ctx)
	if err := cmp.Or(errLast, err); err != nil {
		return err
	}
	page.LastID, page.Filters = lastID, problemFilters(status, page.ProblemFilter)
	if page.ProblemFilter == (admin.ProblemFilter{}) {
		page.Groups, err = c.oldestOfEach(req, status.Problems, perKind)
	} else {
		var listed admin.ProblemPage
		listed, err = c.admin.Problems(req.ctx, page.ProblemFilter, req.cursor())
		page.Groups, page.Pager = groupProblems(req, listed.Problems), req.pager(listed.Next)
		page.Retryable = slices.Contains(fulfillment.RetriedInBulk(), fulfillment.Reason(page.Kind))
	}
	if err != nil {
		return err
	}
	for i := range page.Groups {
		page.Groups[i].Selectable = !c.admin.DB.ReadOnly()
	}
	return c.render(req, "problems", "Problems", page)
}

func problemFilters(status admin.Status, current admin.ProblemFilter) (filters []filter) {
	for _, count := range status.Problems {
		if path := withQuery("/problems", "kind", string(count.Kind)); count.Open > 0 {
			filters = append(filters, filter{link: link{Text: count.Kind.Title(), Path: path}, Count: count.Open, Current: current == admin.ProblemFilter{Kind: count.Kind}})
		}
	}
	filters = withAll("/problems", current == admin.ProblemFilter{}, filters)
	if status.Snoozed > 0 || current.Snoozed {
		filters = append(filters, filter{link: link{Text: "Snoozed", Path: "/problems?snoozed=true"}, Count: status.Snoozed, Current: current.Snoozed})
	}
	return filters
}

func (c *console) runbook(req *request) error {
	return c.render(req, "runbook", "Runbook", journal.KindTable())
}
