package console

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"onekit/docs"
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

func (g problemGroup) Advice() string { return advice(g.Kind) }

// More counts the problems that the rows leave out.
func (g problemGroup) More() int { return max(g.Open-len(g.Rows), 0) }

func (c *console) problemRows(v *visit, problems []admin.Problem) ([]problemRow, error) {
	rows := make([]problemRow, len(problems))
	for i, p := range problems {
		label, err := c.admin.Label(v.ctx, p.Subject)
		if err != nil {
			return nil, err
		}
		resolve := url.Values{"id": {strconv.FormatInt(p.ID, 10)}, "back": {v.request.URL.RequestURI()}}
		rows[i] = problemRow{Problem: p, Name: subjectName(p.Subject), Person: label.Person, Buttons: append(
			buttons(remedies[p.Kind].steps, p.Subject, label.CustomerID), link{Text: "Resolve", Path: "/problems/resolve?" + resolve.Encode()})}
		switch p.Subject.Noun() {
		case "order":
			rows[i].Name = kitName(p.Subject.Name(), label.OrderName)
		case "subscriber":
			rows[i].Name, rows[i].Person = cmp.Or(label.Person, rows[i].Name), ""
		}
	}
	return rows, nil
}

// groupProblems sorts problems by kind, the most urgent first.
func (c *console) groupProblems(v *visit, problems []admin.Problem) (groups []problemGroup, err error) {
	rows, err := c.problemRows(v, problems)
	for _, kind := range journal.Kinds() {
		if ofKind := slices.DeleteFunc(slices.Clone(rows), func(row problemRow) bool { return row.Kind != kind }); len(ofKind) > 0 {
			groups = append(groups, problemGroup{Kind: kind, Open: len(ofKind), Rows: ofKind})
		}
	}
	return groups, err
}

// oldestOfEach returns a few problems of each kind, so that a flood of one can't hide another.
func (c *console) oldestOfEach(v *visit, kinds []journal.KindCount, limit int) ([]problemGroup, error) {
	groups := make([]problemGroup, len(kinds))
	for i, kind := range kinds {
		problems, err := c.admin.OldestProblems(v.ctx, kind.Kind, limit)
		if err != nil {
			return nil, err
		}
		groups[i] = problemGroup{Kind: kind.Kind, Open: kind.Open}
		if groups[i].Rows, err = c.problemRows(v, problems); err != nil {
			return nil, err
		}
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

func (c *console) problems(v *visit) error {
	const perKind = 10
	status, err := c.admin.Status(v.ctx)
	if err != nil {
		return err
	}
	page := problemsPage{Kind: journal.Kind(v.query("kind"))}
	for _, open := range status.Problems {
		path := withQuery("/problems", "kind", string(open.Kind))
		page.Filters = append(page.Filters, filter{link: link{Text: open.Kind.Title(), Path: path}, Count: open.Open, Current: open.Kind == page.Kind})
	}
	page.Filters = withAll("/problems", page.Kind == "", page.Filters)
	if page.Kind == "" {
		page.Groups, err = c.oldestOfEach(v, status.Problems, perKind)
	} else {
		err = c.listKind(v, &page)
	}
	if err != nil {
		return err
	}
	for i := range page.Groups {
		page.Groups[i].Selectable = !c.admin.DB.ReadOnly()
	}
	return c.render(v, "problems", "Problems", page)
}

func (c *console) listKind(v *visit, page *problemsPage) error {
	listed, err := c.admin.Problems(v.ctx, page.Kind, v.cursor())
	if err != nil {
		return err
	}
	page.Pager, page.Retryable = v.pager(listed.Next), slices.Contains(fulfillment.RetriedInBulk(), fulfillment.Reason(page.Kind))
	page.Groups, err = c.groupProblems(v, listed.Problems)
	return err
}

func (c *console) resolveForm(v *visit) (form, error) {
	which := admin.ProblemSelection{Kind: journal.Kind(v.query("kind"))}
	f := form{
		Title: "Resolve", Submit: "Resolve", NeedsNote: true, Back: link{Text: "Back", Path: localPath(v.query("back"), "/problems")},
		Intro: "Resolving takes a problem off the list and changes nothing else: a held kit stays held. Say what was done about it.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.Resolve(v.ctx, by, which) },
	}
	if which.Kind != "" {
		f.Title, f.Submit, f.Danger = "Resolve every “"+which.Kind.Title()+"”", "Resolve them all", true
		return f, nil
	}
	for _, text := range v.request.URL.Query()["id"] {
		id, _ := strconv.ParseInt(text, 10, 64) // 0 names no problem
		which.IDs = append(which.IDs, id)
	}
	if len(which.IDs) == 0 {
		return f, admin.Invalidf("tick the problems to resolve first")
	}
	open, err := c.admin.OpenProblems(v.ctx, which.IDs)
	if err != nil {
		return f, err
	}
	f.Title = "Resolve " + count(len(which.IDs), "problem")
	f.Problems, err = c.problemRows(v, open)
	return f, err
}

type runbookEntry struct {
	Kind       journal.Kind
	Paragraphs []string
}

func (c *console) runbook(v *visit) error {
	var entries []runbookEntry
	for _, entry := range docs.Runbook() {
		entries = append(entries, runbookEntry{journal.Kind(entry.Kind), strings.Split(entry.Body, "\n\n")})
	}
	return c.render(v, "runbook", "Runbook", entries)
}
