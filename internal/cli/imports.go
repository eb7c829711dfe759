package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"onekit/internal/catalog"
	"onekit/schema"
	"onekit/server/admin"
)

// ImportFlags are the argument and flags of an import.
type ImportFlags struct {
	File   string `arg:"" help:"A CSV file, or - for standard input."`
	DryRun bool   `help:"Check and count every row, and change nothing."`
	Signed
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
	if _, err := os.Stat(a.DB); f.DryRun && errors.Is(err, fs.ErrNotExist) {
		// A dry run leaves nothing behind, not even an empty database.
		scratch, err := os.MkdirTemp("", "onekit")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		a.DB = filepath.Join(scratch, "onekit.db")
	}
	return a.open(schema.ReadWrite, products, func(operator *admin.Admin) error {
		result, err := importFile(operator, a.ctx, a.operator(f.Signed), input, options)
		if err != nil {
			return err
		}
		return show(a, result, func(p *page, r admin.ImportResult) {
			p.line(fmt.Sprintf("%d added, %d updated, %d unchanged.", r.Added, r.Updated, r.Unchanged))
			if r.DryRun {
				p.line("That was a dry run: nothing was changed.")
			}
		})
	})
}
