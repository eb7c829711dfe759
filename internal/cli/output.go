package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"onekit/schema"
)

// show prints a result as JSON, or as text.
func show[T any](a *app, result T, table func(*page, T)) error {
	if a.JSON {
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	p := newPage(a.Stdout)
	table(p, result)
	return p.Flush()
}

// page lines up the columns of neighbouring rows.
type page struct {
	*tabwriter.Writer
	started bool
}

func newPage(w io.Writer) *page { return &page{Writer: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// row prints cells, with a dash for an empty one.
func (p *page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cmp.Or(printable(fmt.Sprint(cell), ""), "-")
	}
	p.started = true
	fmt.Fprintln(p, strings.Join(texts, "\t"))
}

func (p *page) line(text string) { p.row(text) }

// field prints a labelled value, unless it is empty.
func (p *page) field(label, value string) {
	if value != "" {
		p.row(label, value)
	}
}

// section starts a new table under a row of headings.
func (p *page) section(headings ...any) {
	if p.started {
		fmt.Fprintln(p)
	}
	p.row(headings...)
}

// more says how to get the next page, if there is one.
func (p *page) more(cursor int64) {
	if cursor != 0 {
		p.section(fmt.Sprintf("There are more: add --cursor %d", cursor))
	}
}

// printable keeps a name or a vendor's message from steering the terminal, or breaking a table.
func printable(text, allowed string) string {
	return strings.Map(func(r rune) rune {
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(allowed, r) {
			return ' '
		}
		return r
	}, text)
}

func joinFilled(separator string, parts ...string) string {
	var filled []string
	for _, part := range parts {
		if part != "" {
			filled = append(filled, part)
		}
	}
	return strings.Join(filled, separator)
}

// ago says roughly how long before now a time is.
func ago(now, at schema.Time) string {
	switch age := now.Sub(at); {
	case at == 0:
		return "never"
	case age < 2*time.Minute:
		return fmt.Sprintf("%d s ago", max(int(age.Seconds()), 0))
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(age.Hours()))
	default:
		return fmt.Sprintf("%d days ago", int(age.Hours()/24))
	}
}

// Paged is the flag of a listing.
type Paged struct {
	Cursor int64 `placeholder:"N" help:"Where to go on from, as the last page said."`
}

// paragraph prints indented text that may have several lines.
func (p *page) paragraph(text string) {
	for line := range strings.Lines(text) {
		p.line("  " + strings.TrimSuffix(line, "\n"))
	}
}
