package sheet

import (
	"encoding/csv"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// formulaStarts make a spreadsheet run a cell. Some take the full-width forms too.
const formulaStarts = "=+-@＝＋－＠"

// Writer writes CSV in which no cell runs as a formula. [Read] gives back what
// was written, less outer spaces and NULs, and with \n for every line break.
type Writer struct{ csv *csv.Writer }

// NewWriter returns a Writer. Call Flush at the end.
func NewWriter(w io.Writer) *Writer { return &Writer{csv: csv.NewWriter(w)} }

// Write adds a row.
func (w *Writer) Write(cells []string) error {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escapeCell(trim(strings.ReplaceAll(strings.ToValidUTF8(cell, "\uFFFD"), "\x00", "")))
	}
	return w.csv.Write(escaped)
}

// Flush writes what is buffered, and reports any earlier failure.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// escapeCell puts an apostrophe, a spreadsheet's sign for text, before a cell that
// would otherwise run, or be read back as something else.
func escapeCell(cell string) string {
	if startsWithAny(cell, formulaStarts) || unescapeCell(cell) != cell || looksRounded(cell) {
		return "'" + cell
	}
	return cell
}

// unescapeCell undoes escapeCell, and drops the apostrophe that Shopify puts before ids and phone numbers. Before a
// letter an apostrophe is part of a name, as in 't Hooft.
func unescapeCell(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && startsWithAny(rest, formulaStarts+"'(0123456789") {
		return rest
	}
	return cell
}

func startsWithAny(text, runes string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return strings.ContainsRune(runes, first)
}

// trim drops outer spaces, with the no-break and zero-width ones that pasting brings.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' })
}
