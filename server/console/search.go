package console

import "onekit/server/admin"

type searchPage struct {
	admin.Matches
	Query string
	Rows  []kitRow
}

func (c *console) search(v *visit) (err error) {
	page := searchPage{Query: v.query("q")}
	if page.Matches, err = c.admin.Search(v.ctx, page.Query); err != nil {
		return err
	}
	if len(page.Kits) == 1 && len(page.Subscribers)+len(page.Others) == 0 {
		return v.redirect(kitPath(page.Kits[0].Ref))
	}
	if page.Rows, err = c.kitRows(v, page.Kits); err != nil {
		return err
	}
	return c.render(v, "search", "Search", page)
}

type explainPage struct {
	admin.Explanation
	Query  string
	Rows   []kitRow
	Groups []problemGroup
}

func (c *console) explain(v *visit) (err error) {
	page := explainPage{Query: v.query("q")}
	if page.Query == "" {
		return v.redirect("/search")
	}
	if page.Explanation, err = c.admin.Explain(v.ctx, page.Query); err != nil {
		return err
	}
	if page.Rows, err = c.kitRows(v, page.Kits[:min(len(page.Kits), admin.PageSize)]); err != nil {
		return err
	}
	if page.Groups, err = c.groupProblems(v, page.Problems); err != nil {
		return err
	}
	return c.render(v, "explain", "The whole story", page)
}
