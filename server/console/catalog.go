package console

import (
	"net/url"
	"slices"

	"onekit/internal/catalog"
	"onekit/server/admin"
)

type catalogPage struct {
	admin.CatalogList
	More int // unknown products that are left out
}

func (c *console) catalog(req *request) error {
	list, err := c.admin.ListCatalog(req.ctx)
	if err != nil {
		return err
	}
	page := catalogPage{list, max(len(list.Unknown)-admin.PageSize, 0)}
	page.Unknown = list.Unknown[:len(list.Unknown)-page.More]
	return c.render(req, "catalog", "Catalog", page)
}

// IgnoreAll is the form for the unknown products that the page shows, and no others.
func (p catalogPage) IgnoreAll() string {
	query := url.Values{}
	for _, product := range p.Unknown {
		query.Add("sku", product.Name)
	}
	return "/catalog/ignore?" + query.Encode()
}

func (c *console) ignoreForm(req *request) (form, error) {
	skus := req.http.URL.Query()["sku"]
	f := form{
		Title: "Mark " + admin.Count(len(skus), "product") + " as no kit", Submit: "Mark as no kit", Back: link{Text: "Catalog", Path: "/catalog"},
		Intro: "onekit ships nothing for such a product, and opens no problem. To undo this, give the product a row in the catalog.",
	}
	if len(skus) == 0 {
		f.Title, f.Fields = "Mark a product as no kit", []field{{Kind: textField, Name: "sku", Label: "SKU", Required: true, Hint: "It need not have been sold yet."}}
	}
	list, err := c.admin.ListCatalog(req.ctx)
	for _, sku := range skus {
		row := covered{Name: sku}
		if i := slices.IndexFunc(list.Unknown, func(other catalog.Other) bool { return other.Name == sku }); i >= 0 {
			row.Detail = list.Unknown[i].Title
		}
		f.Covers = append(f.Covers, row)
	}
	f.run = func(by admin.Operator) (admin.Result, error) {
		if len(skus) == 0 {
			skus = []string{req.posted("sku")}
		}
		return c.admin.IgnoreProducts(req.ctx, by, admin.IgnoreRequest{SKUs: skus})
	}
	return f, err
}
