package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"onekit/internal/catalog"
	"onekit/server/admin"
)

// ImportFlags are the argument and flags of an import.
type ImportFlags struct {
	File   string `arg:"" help:"A CSV file, or - for standard input."`
	DryRun bool   `help:"Check and count every row, and change nothing."`
	OperatorFlags
}

type importer func(*admin.Admin, context.Context, admin.Operator, io.Reader, admin.ImportOptions) (admin.ImportResult, error)

func (f ImportFlags) run(a *app, products *catalog.Catalog, importFile importer) error {
	input := a.Stdin
	if f.File != "-" {
		file, err := os.Open(f.File)
		if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	options := admin.ImportOptions{DryRun: f.DryRun}
	if isTerminal(a.Stderr) {
		options.Progress = func(done, total int) {
			if fmt.Fprintf(a.Stderr, "\r%d of %d rows", done, total); done == total {
				fmt.Fprint(a.Stderr, "\r\x1b[K")
			}
		}
	}
	work := func(service *admin.Admin) error {
		result, err := importFile(service, a.ctx, a.operator(f.OperatorFlags), input, options)
		if err != nil {
			return err
		}
		return show(a, result, printImport)
	}
	if !f.DryRun || !a.noDatabase() {
		return a.create(products, work)
	}
	return a.inScratch(products, work)
}

func printImport(p *page, r admin.ImportResult) {
	p.line("Columns read: " + strings.Join(r.Columns, ", ") + ".")
	p.line(fmt.Sprintf("%d added, %d updated, %d unchanged.", r.Added, r.Updated, r.Unchanged))
	if r.PlacesKept > 0 {
		p.line(fmt.Sprintf("Rotations that stay at another panel than the file's: %d. Only `onekit subscribers set-next` moves one.", r.PlacesKept))
	}
	if r.DryRun {
		p.line("That was a dry run: nothing was changed.")
	}
}
