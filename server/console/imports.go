package console

import (
	"context"
	"fmt"
	"io"
	"strings"

	"onekit/server/admin"
)

func (c *console) importSubscribersForm(req *request) (form, error) {
	f := importForm(req, link{Text: "Subscribers", Path: "/subscribers"}, c.admin.ImportSubscribers)
	f.Title = "Import subscribers"
	f.Intro = "Takes Shopify's customer export, onekit's own, or any CSV file with a `shopify_customer_id` column. " +
		"An empty cell keeps its value. If any row is bad, nothing is imported."
	return f, nil
}

func (c *console) importKitsForm(req *request) (form, error) {
	f := importForm(req, link{Text: "Kits", Path: "/kits"}, c.admin.ImportKits)
	f.Title = "Import kits"
	f.Intro = "Kits that the previous system sent are followed, and never sent again. " +
		"The file needs the columns `shopify_order_id` and `tasso_order_id`. If any row is bad, nothing is imported."
	return f, nil
}

type importer func(context.Context, admin.Operator, io.Reader, admin.ImportOptions) (admin.ImportResult, error)

func importForm(req *request, back link, run importer) form {
	dryRun := func() bool { return req.posted("dry_run") != "" }
	return form{
		Submit: "Import", Upload: true, Back: back,
		run: func(by admin.Operator) (admin.Result, error) {
			file, _, err := req.http.FormFile("file")
			if err != nil {
				return admin.Result{}, admin.Invalidf("choose a CSV file")
			}
			defer file.Close()
			rows, err := run(req.ctx, by, file, admin.ImportOptions{DryRun: dryRun()})
			format := "Imported: %s added, %s updated, %s unchanged."
			if dryRun() {
				format = "The file is good, and nothing has changed yet: %s to add, %s to update, %s unchanged."
			}
			message := fmt.Sprintf(format, number(rows.Added), number(rows.Updated), number(rows.Unchanged))
			message += " Columns read: " + strings.Join(rows.Columns, ", ") + "."
			if rows.PlacesKept > 0 {
				message += " Rotations that stay at another panel than the file's: " + number(rows.PlacesKept) + "."
			}
			return admin.Result{Message: message}, err
		},
		after: func() string {
			if dryRun() {
				return req.http.URL.Path
			}
			return back.Path
		},
	}
}
