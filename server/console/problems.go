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
		row := problemRow{Problem: p, Name: subjectName(p.Subject), Person: p.Label.Person, Buttons: append(
			buttons(p.Kind.Info().Steps, p.Subject, p.Label.CustomerID), link{Text: "Resolve", Path: "/problems/resolve?" + resolve.Encode()})}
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
func (c *console) oldestOfEach(req *request, kinds []journal.KindCount, limit int) ([]problemGroup, error) {
	groups := make([]problemGroup, len(kinds))
	for i, kind := range kinds {
		problems, err := c.admin.OldestProblems(req.ctx, kind.Kind, limit)
		if err != nil {
			return nil, err
		}
		groups[i] = problemGroup{Kind: kind.Kind, Open: kind.Open, Rows: problemRows(req, problems)}
	}
	return groups, nil
}

type problemsPage struct {
	Kind      journal.Kind // empty for all
	Retryable bool
	Filters   []filter
	Groups    []problemGroup
	Pager     pager
}

func (c *console) problems(req *request) error {
	const perKind = 10
	status, err := c.admin.Status(req.ctx)
	if err != nil {
		return err
	}
	page := problemsPage{Kind: journal.Kind(req.query("kind"))}
	for _, open := range status.Problems {
		path := withQuery("/problems", "kind", string(open.Kind))
		page.Filters = append(page.Filters, filter{link: link{Text: open.Kind.Title(), Path: path}, Count: open.Open, Current: open.Kind == page.Kind})
	}
	page.Filters = withAll("/problems", page.Kind == "", page.Filters)
	if page.Kind == "" {
		page.Groups, err = c.oldestOfEach(req, status.Problems, perKind)
	} else {
		var listed admin.ProblemPage
		listed, err = c.admin.Problems(req.ctx, page.Kind, req.cursor())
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

func (c *console) resolveForm(req *request) (form, error) {
	which := admin.ProblemSelection{Kind: journal.Kind(req.query("kind"))}
	f := form{
		Title: "Resolve", Submit: "Resolve", NeedsNote: true, Back: link{Text: "Back", Path: localPath(req.query("back"), "/problems")},
		Intro: "Resolving takes a problem off the list and changes nothing else: a held kit stays held. Say what was done about it.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.Resolve(req.ctx, by, which) },
	}
	if which.Kind != "" {
		f.Title, f.Submit, f.Danger = "Resolve every “"+which.Kind.Title()+"”", "Resolve them all", true
		return f, nil
	}
	for _, text := range req.http.URL.Query()["id"] {
		id, _ := strconv.ParseInt(text, 10, 64) // 0 names no problem
		which.IDs = append(which.IDs, id)
	}
	if len(which.IDs) == 0 {
		return f, admin.Invalidf("tick the problems to resolve first")
	}
	open, err := c.admin.OpenProblems(req.ctx, which.IDs)
	f.Title, f.Problems = "Resolve "+admin.Count(len(which.IDs), "problem"), problemRows(req, open)
	return f, err
}

func (c *console) runbook(req *request) error {
	return c.render(req, "runbook", "Runbook", journal.KindTable())
}
