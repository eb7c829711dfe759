package sheet_test

import (
	"fmt"
	"strings"
	"testing"

	"onekit/internal/sheet"
)

func TestParseID(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{
		" 7 ": 7, "'7": 7, "7.0": 7, "7,00": 7, "gid://shopify/Customer/7": 7, "7,012,345": 7012345, "7 012 345.00": 7012345,
		"9007199254740993": 9007199254740993, "700000000000000": 700000000000000,
		"'820982911946154000": 820982911946154000, "gid://shopify/Order/820982911946154000": 820982911946154000,
	} {
		if got, err := sheet.ParseID(text); got != want || err != nil {
			t.Errorf("ParseID(%q) = %d, %v", text, got, err)
		}
	}
	for cause, texts := range map[string][]string{
		"empty":     {"", "'"},
		"shortened": {"8.2E+17", "8,2e17", "'7.01235E+12"},
		"rounded":   {"820982911946154000", "9007199254740990", "820,982,911,946,154,000"},
		"not an id": {"0", "-7", "+7", "7.5", "7.000", "#1001", "gid://shopify/Customer/", "9223372036854775808"},
	} {
		for _, text := range texts {
			_, err := sheet.ParseID(text)
			wantError(t, err, cause)
		}
	}
}

func FuzzParseID(f *testing.F) {
	for _, text := range []string{"7", "'7", "8.2E+17", "1,234,567.0", "gid://shopify/Order/07"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := sheet.ParseID(text)
		digits := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
		if err == nil && (id <= 0 || strings.Trim(digits, "0") != strings.Trim(fmt.Sprint(id), "0")) {
			t.Errorf("ParseID(%q) = %d", text, id)
		}
	})
}

func TestParseSex(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"": "", "F": "female", "Female": "female", "m": "male", "MALE": "male"} {
		if got, err := sheet.ParseSex(" " + text); got != want || err != nil {
			t.Errorf("ParseSex(%q) = %q, %v", text, got, err)
		}
	}
	_, err := sheet.ParseSex("1")
	wantError(t, err, "male or female")
}

// readDates parses a column, given and returned with | between its cells.
func readDates(t *testing.T, cells string) (string, error) {
	t.Helper()
	table := mustRead(t, "id;born\n1;"+strings.ReplaceAll(cells, "|", "\n1;"))
	parse, err := table.Dates("born")
	if err != nil {
		return "", err
	}
	dates := make([]string, len(table.Rows))
	for i, row := range table.Rows {
		if dates[i], err = parse(row.Get("born")); err != nil {
			return "", err
		}
	}
	return strings.Join(dates, "|"), nil
}

func TestUnambiguousDatesAreRead(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"1985-03-04", "1985/3/4", "19850304", "1985-03-04T23:30:00-08:00", "1985-03-04 00:00",
		"4 Mar 1985", "04-MAR-1985", "March 4, 1985", "Mar. 4th 1985", "Monday, March 4, 1985",
	} {
		if got, err := readDates(t, text); got != "1985-03-04" || err != nil {
			t.Errorf("%q reads as %q, %v", text, got, err)
		}
	}
}

func TestColumnDecidesDayAndMonth(t *testing.T) {
	t.Parallel()
	for cells, want := range map[string]string{
		"3/4/1985||11/23/1990 12:00 AM":    "1985-03-04||1990-11-23",
		"03.04.1985|23.11.1990|1971-01-02": "1985-04-03|1990-11-23|1971-01-02",
		"4/4/1985":                         "1985-04-04",
	} {
		if got, err := readDates(t, cells); got != want || err != nil {
			t.Errorf("%q reads as %q, %v", cells, got, err)
		}
	}
}

func TestAmbiguousDatesAreRefused(t *testing.T) {
	t.Parallel()
	for cells, want := range map[string][]string{
		"1990-11-23|3/4/1985":   {"line 3", `"3/4/1985"`, "day or the month"},
		"3/4/1985|31/2/1990":    {"line 2", "day or the month"},
		"23/11/1990|11/23/1990": {"line 2", "line 3", "month first"},
		"3/14/85|4-Mar-85":      {"line 2", "line 3", "two-digit year"},
		"31110":                 {"count of days"},
		"1985-02-30":            {"not a date"},
		"03041985":              {"not a date"},
		"1985":                  {"not a date"},
	} {
		_, err := readDates(t, cells)
		wantError(t, err, append(want, "YYYY-MM-DD")...)
	}
}
