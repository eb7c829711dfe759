// Package sheet reads CSV files as people and spreadsheets save them, and
// writes files that are safe to open in one. What is ambiguous is refused.
package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The most that Read takes.
const (
	MaxSize = 64 << 20 // bytes of text
	MaxLine = 64 << 10 // bytes
	MaxRows = 1_000_000
)

// Column is one that the caller wants. A heading matches in any letter case,
// spacing and punctuation. If a file has several, Name is preferred, and
// then the aliases in order.
type Column struct {
	Name     string
	Aliases  []string
	Required bool // the heading must be there; a cell may still be empty
}

// Table is the rows below the header, without the empty ones.
type Table struct {
	Rows  []Row
	names []string // of the wanted columns that the file has
	// unrounded marks the columns that hold a number with more digits than a spreadsheet keeps.
	unrounded map[string]bool
}

// Has reports whether the file has a column.
func (t *Table) Has(name string) bool { return slices.Contains(t.names, name) }

// Columns names the wanted columns that the file has.
func (t *Table) Columns() []string { return slices.Clone(t.names) }

// Row is one record.
type Row struct {
	Line  int // where it starts in the file, from 1
	table *Table
	cells []string // in the order of table.names
}

// Get returns a cell without its outer spaces, and without an apostrophe that
// only marks it as text. It is empty if the file has no such column.
func (r Row) Get(name string) string { return unescapeCell(r.Raw(name)) }

// ID is [ParseID] for a cell. A long id that ends in zeros is taken if it has
// the apostrophe that Get drops, or if another in its column has kept all of its digits.
func (r Row) ID(name string) (int64, error) { return r.IDParser(name)(r.Raw(name)) }

// IDParser returns what [Row.ID] reads a column with.
func (r Row) IDParser(name string) func(string) (int64, error) {
	if r.table.unrounded[name] {
		return ParseTypedID
	}
	return ParseID
}

// Raw returns a cell as the file has it.
func (r Row) Raw(name string) string {
	if i := slices.Index(r.table.names, name); i >= 0 {
		return r.cells[i]
	}
	return ""
}

// Read finds the header of a file separated by commas, semicolons or tabs, and
// returns the wanted columns. A short row ends in empty cells. If only some rows
// are bad, the others come with the error, which [Faults.Merge] takes.
func Read(r io.Reader, columns []Column) (*Table, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	head, err := findHeader(text, columns)
	if err != nil {
		return nil, err
	}

	table := &Table{names: head.names, unrounded: make(map[string]bool)}
	records := newReader(text[head.end:], head.separator)
	records.ReuseRecord = true
	linesAbove := strings.Count(text[:head.end], "\n")
	var faults Faults
	for count := 0; ; count++ {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if count == MaxRows {
			return nil, fmt.Errorf("the file has over %d rows; split it", MaxRows)
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			faults.Add(linesAbove+broken.StartLine, errors.New(`a quotation mark is out of place; wrap the whole cell in them and double those inside, as in "Al ""Doc"" Roe"`))
			continue
		} else if err != nil {
			return nil, err
		}
		for i, cell := range record {
			record[i] = trim(cell)
		}
		// Files that were joined repeat their header.
		if blank(record) || slices.Equal(record, head.cells) {
			continue
		}
		line, _ := records.FieldPos(0)
		row := Row{Line: linesAbove + line, table: table}
		if row.cells, err = head.pick(record); err == nil {
			table.Rows = append(table.Rows, row)
		}
		faults.Add(row.Line, err)
		for i, cell := range row.cells {
			if allDigits(cell) && len(strings.TrimLeft(cell, "0")) > spreadsheetDigits && !looksRounded(cell) {
				table.unrounded[head.names[i]] = true
			}
		}
	}
	return table, faults.Err()
}

// readText returns the file as UTF-8 whose lines end in \n.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("the file is over %d MiB; split it", MaxSize>>20)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf(`line %d: this is not UTF-8 text; save the file as "CSV UTF-8"`, number)
		}
		if len(line) > MaxLine {
			return "", fmt.Errorf("line %d: the line is over %d KiB; check that the file is CSV", number, MaxLine>>10)
		}
	}
	return text, nil
}

// newReader is strict about quotes, since an open one would swallow the rows below it.
func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t' // it would take an empty cell's tab too
	return reader
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}
