package cli

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"strings"
)

//go:embed env.template
var envTemplate string

// catalogTemplate has no sample rows, since a forgotten one would be taken for a product.
// The reader passes over the lines above the header.
const catalogTemplate = `# One row for each product that ships a kit. Add yours below the header.
# sku is Shopify's. tasso_configuration is the id that Tasso has for the kit.
# A panel's row also names the panel and its Shopify variant. An empty sex serves anyone.
# For example: PERF-F | cfg-performance | performance | female | gid://shopify/ProductVariant/44012345678901
sku,tasso_configuration,panel,sex,variant
`

type initCommand struct{}

type initialFile struct {
	Name    string `json:"name"`
	Written bool   `json:"written"` // false if it was there already
}

func (initCommand) Run(a *app) error {
	var files []initialFile
	for _, file := range [][2]string{{dotenvFile, strings.Replace(envTemplate, "{admin token}", rand.Text()+rand.Text(), 1)}, {catalogFile, catalogTemplate}} {
		err := writeNew(file[0], file[1])
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		files = append(files, initialFile{file[0], err == nil})
	}
	return show(a, files, func(p *page, files []initialFile) {
		for _, file := range files {
			if file.Written {
				p.row(file.Name, "written")
			} else {
				p.row(file.Name, "already there, and left alone")
			}
		}
		p.section("Fill them in, then run `onekit doctor`.")
	})
}

func writeNew(name, text string) error {
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
