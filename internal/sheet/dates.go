package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const useISO = "write it as YYYY-MM-DD"

var (
	timeOfDay = regexp.MustCompile(`[T\p{Zs},]+\d\d?:\d\d.*$`)
	ordinal   = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th)$`)
)

// Dates returns the parser for one column, which gives YYYY-MM-DD, or "" for an
// empty cell. 03/04/1985 is read as the column's other dates show. If they
// don't, or disagree, or a year has two digits, the column is refused. The
// parser that comes with that error gives "" for the ambiguous dates, so that
// a caller can go on to find the file's other faults.
func (t *Table) Dates(name string) (parse func(string) (string, error), err error) {
	var faults Faults
	var dayFirst, monthFirst, either *Row // the first row that is valid only day first, only month first, or both ways
	for i := range t.Rows {
		row := &t.Rows[i]
		date := parseDate(row.Get(name))
		switch {
		case date.shortYear:
			faults.Add(row.Line, fmt.Errorf("%s %q has a two-digit year; %s", name, row.Get(name), useISO))
		case date.dayFirst == date.monthFirst: // valid in neither order, or the same in both
		case date.monthFirst == "":
			dayFirst = cmp.Or(dayFirst, row)
		case date.dayFirst == "":
			monthFirst = cmp.Or(monthFirst, row)
		default:
			either = cmp.Or(either, row)
		}
	}
	if dayFirst != nil && monthFirst != nil {
		faults.Add(dayFirst.Line, fmt.Errorf("%s %q has the day first, but %q on line %d has the month first; write the column as YYYY-MM-DD",
			name, dayFirst.Get(name), monthFirst.Get(name), monthFirst.Line))
	} else if dayFirst == nil && monthFirst == nil && either != nil {
		faults.Add(either.Line, fmt.Errorf("%s %q could have the day or the month first, and no other row shows which; write the column as YYYY-MM-DD",
			name, either.Get(name)))
	}
	refused := faults.Err()

	return func(text string) (string, error) {
		date := parseDate(text)
		switch {
		case trim(text) == "", date.shortYear, refused != nil && date.dayFirst != date.monthFirst:
			return "", nil
		case dayFirst != nil && date.dayFirst != "":
			return date.dayFirst, nil
		case date.monthFirst != "" && (monthFirst != nil || date.monthFirst == date.dayFirst):
			return date.monthFirst, nil
		case allDigits(text) && len(text) == 5:
			return "", fmt.Errorf("%q looks like a spreadsheet's count of days; format the column as a date, YYYY-MM-DD", text)
		}
		return "", fmt.Errorf("%q is not a date; %s", text, useISO)
	}, refused
}

// parsedDate is a cell as YYYY-MM-DD under each order, or "" where that gives no
// date. The two are equal when the order doesn't matter.
type parsedDate struct {
	dayFirst, monthFirst string
	shortYear            bool
}

func parseDate(text string) parsedDate {
	if strings.Contains(text, ":") {
		text = timeOfDay.ReplaceAllString(text, "")
	}
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(parts) == 1 && len(parts[0]) == len("YYYYMMDD") {
		parts = []string{parts[0][:4], parts[0][4:6], parts[0][6:]}
	}
	if len(parts) == 4 && strings.HasSuffix(parts[0], "day") { // as in Monday, March 4, 1985
		parts = parts[1:]
	}
	if len(parts) != 3 {
		return parsedDate{}
	}
	a, b, c := parts[0], parts[1], parts[2]
	switch {
	case len(a) == 4 && allDigits(a):
		date := isoDate(a, b, c)
		return parsedDate{dayFirst: date, monthFirst: date}
	case len(c) == 2 && allDigits(c):
		return parsedDate{shortYear: true}
	case allDigits(a) && allDigits(b):
		return parsedDate{dayFirst: isoDate(c, b, a), monthFirst: isoDate(c, a, b)}
	case namedMonth(b) != 0:
		a, b = b, a
	}
	date := isoDate(c, a, b)
	return parsedDate{dayFirst: date, monthFirst: date}
}

// isoDate returns "" for a day that is not in the calendar, or is before 1900.
func isoDate(year, month, day string) string {
	y, _ := strconv.Atoi(year)
	m, err := strconv.Atoi(month)
	if err != nil {
		m = namedMonth(month)
	}
	d, err := strconv.Atoi(day)
	if err != nil {
		d, _ = strconv.Atoi(ordinal.ReplaceAllString(day, "$1"))
	}
	date := time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	if y < 1900 || y > 9999 || date.Year() != y || int(date.Month()) != m || date.Day() != d {
		return ""
	}
	return date.Format(time.DateOnly)
}

// namedMonth returns the number of an English month, cut to three letters or more, or 0.
func namedMonth(text string) int {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); len(text) >= 3 && len(text) <= len(name) && strings.EqualFold(name[:len(text)], text) {
			return int(month)
		}
	}
	return 0
}
