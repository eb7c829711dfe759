package sheet_test

import (
	"encoding/csv"
	"errors"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"onekit/internal/sheet"
)

func write(t *testing.T, id, name string) string {
	t.Helper()
	var file strings.Builder
	w := sheet.NewWriter(&file)
	if err := errors.Join(w.Write([]string{"id", "name"}), w.Write([]string{id, name}), w.Flush()); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func FuzzWrittenCellsAreSafeAndReadBack(f *testing.F) {
	for _, name := range []string{
		"", "Zoë", "+15555550100", "=1+1", "-Al", "@al", "＝1", "\t=1", "\x00=1", "'", "''", "'=1", "'7", "'t Hooft",
		"Roe, \"Al\"", "a;b\tc", "two\nlines", "x\ncustomer_id,name,born\ny", "820982911946154000", "\xFF",
	} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		name = name[:min(len(name), 1000)]
		file := write(t, "1", name)
		records, err := csv.NewReader(strings.NewReader(file)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if first, _ := utf8.DecodeRuneInString(records[1][1]); strings.ContainsRune("=+-@＝\t\r", first) {
			t.Errorf("%q would run", records[1][1])
		}
		rows := mustRead(t, file).Rows
		if len(rows) != 1 {
			t.Fatalf("%q has %d rows", file, len(rows))
		}
		plain := utf8.ValidString(name) && name == strings.TrimSpace(name) && !strings.ContainsAny(name, "\r\x00\u200B\uFEFF")
		if got := rows[0].Get("name"); plain && got != name {
			t.Errorf("wrote %q and read %q", name, got)
		}
	})
}

func TestWrittenIDsReadBackEvenIfTheyLookRounded(t *testing.T) {
	t.Parallel()
	for _, id := range []int64{7, 9007199254740993, 9007199254740990} {
		if got, err := mustRead(t, write(t, strconv.FormatInt(id, 10), "")).Rows[0].ID("customer_id"); got != id || err != nil {
			t.Errorf("wrote %d and read %d, %v", id, got, err)
		}
	}
}
