package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// headerLines is how far down the header is looked for.
const headerLines = 100

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;|\t])"?\n`)

// header is one line, read as the headings of the wanted columns.
type header struct {
	separator rune
	end       int // the offset of the line below
	cells     []string
	names     []string // the wanted columns that it has
	indexes   [][]int  // where each of names is; a heading may repeat
	missing   []string // the required columns that it lacks
}

// findHeader takes the first line that names the required columns. One that
// names a single column may be a title, so a later line can still replace it.
func findHeader(text string, columns []Column) (header, error) {
	separators := ",;\t"
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		separators = match[1]
	}
	best := matchHeader(nil, columns)
	start, number := 0, 0
	for line := range strings.Lines(text) {
		if number++; number > headerLines {
			break
		}
		for _, separator := range separators {
			// A quoted heading may go on to the next line.
			reader := newReader(text[start:min(start+2*MaxLine, len(text))], separator)
			cells, err := reader.Read()
			if err != nil {
				continue
			}
			if next := matchHeader(cells, columns); next.betterThan(best) {
				best = next
				best.separator, best.end = separator, start+int(reader.InputOffset())
			}
		}
		if len(best.missing) == 0 && len(best.names) > 1 {
			break
		}
		start += len(line)
	}

	switch {
	case trim(text) == "":
		return best, errors.New("the file is empty")
	case len(best.names) == 0:
		var names []string
		for _, column := range columns {
			names = append(names, column.Name)
		}
		return best, fmt.Errorf("the file has no header; start it with a line that names its columns, out of: %s", strings.Join(names, ","))
	case len(best.missing) > 0:
		return best, fmt.Errorf("line %d: the header has no column %s; add it, or rename the one that holds it",
			strings.Count(text[:best.end-1], "\n")+1, strings.Join(best.missing, " and no column "))
	}
	return best, nil
}

func (h header) betterThan(other header) bool {
	if len(h.missing) != len(other.missing) {
		return len(h.missing) < len(other.missing)
	}
	return len(h.names) > len(other.names)
}

func matchHeader(cells []string, columns []Column) header {
	head := header{cells: cells}
	indexesOf := make(map[string][]int)
	for i, cell := range cells {
		cells[i] = trim(cell)
		key := headingKey(cell)
		indexesOf[key] = append(indexesOf[key], i)
	}
	for _, column := range columns {
		headings := append([]string{column.Name}, column.Aliases...)
		if i := slices.IndexFunc(headings, func(h string) bool { return indexesOf[headingKey(h)] != nil }); i >= 0 {
			head.names = append(head.names, column.Name)
			head.indexes = append(head.indexes, indexesOf[headingKey(headings[i])])
		} else if column.Required {
			head.missing = append(head.missing, column.Name)
		}
	}
	return head
}

func headingKey(heading string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, heading)
}

// pick returns the wanted cells of a record.
func (h header) pick(record []string) ([]string, error) {
	if len(record) > len(h.cells) && !blank(record[len(h.cells):]) {
		return nil, fmt.Errorf("the row has %d cells and the header %d; put quotation marks around a value that holds %q",
			len(record), len(h.cells), h.separator)
	}
	cells := make([]string, len(h.names))
	for i, indexes := range h.indexes {
		for _, index := range indexes {
			if index >= len(record) || record[index] == "" {
				continue
			}
			if cells[i] != "" && cells[i] != record[index] {
				return nil, fmt.Errorf("two columns are headed %s, and they differ; remove one", h.names[i])
			}
			cells[i] = record[index]
		}
	}
	return cells, nil
}
