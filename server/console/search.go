package console

import "onekit/server/admin"

type searchPage struct {
	admin.Matches
	Query string
}

func (c *console) search(req *request) (err error) {
	page := searchPage{Query: req.query("q")}
	if page.Matches, err = c.admin.Search(req.ctx, page.Query); err != nil {
		return err
	}
	if len(page.Kits) == 1 && len(page.Subscribers)+len(page.Others) == 0 {
		return req.redirect(kitPath(page.Kits[0].Ref))
	}
	return c.render(req, "search", "Search", page)
}

type explainPage struct {
	admin.Explanation
	Query  string
	Groups []problemGroup
}

func (c *console) explain(req *request) (err error) {
	page := explainPage{Query: req.query("q")}
	if page.Query == "" {
		return req.redirect("/search")
	}
	if page.Explanation, err = c.admin.Explain(req.ctx, page.Query); err != nil {
		return err
	}
	page.Kits, page.Groups = page.Kits[:min(len(page.Kits), admin.PageSize)], groupProblems(req, page.Problems)
	return c.render(req, "explain", "The whole story", page)
}
