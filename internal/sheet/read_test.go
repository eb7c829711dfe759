package sheet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"onekit/internal/sheet"
)

func read(text string) (*sheet.Table, error) {
	return sheet.Read(strings.NewReader(text), []sheet.Column{
		{Name: "customer_id", Aliases: []string{"id"}, Required: true}, {Name: "name"}, {Name: "born"},
	})
}

func mustRead(t *testing.T, text string) *sheet.Table {
	t.Helper()
	table, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("err = %v, want one with %q", err, part)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const clean = "customer_id,name\n1,Zoë\n2,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM":             "\uFEFF" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":      strings.ReplaceAll(clean, ",", ";"),
		"tabs":            "note\tcustomer_id\tname\n\t1\tZoë\n\t2\t",
		"sep line":        "sep=|\n" + strings.ReplaceAll(clean, ",", "|"),
		"titles":          "ID\n\"Our \"best\" people; all\n,\n" + clean,
		"empty rows":      "\ncustomer_id,name\n , \n1,Zoë\n\n2,\n,,,\n",
		"extra columns":   "\"two\nlines\",name,x,x,customer_id\n,Zoë,a,b,1\n\"c\nd\",,,,2\n",
		"headings":        " Customer ID ,NAME*\n1,Zoë\n2,\n",
		"alias":           "Id,name\n1,Zoë\n2,\n",
		"name over alias": "id,customer_id,name\n8,1,Zoë\n9,2,\n",
		"padding":         "customer_id, \"name\"\n 1\u00A0, \"Zoë\"\n\u200B2, \n",
		"apostrophes":     "customer_id,name\n'1,Zoë\n'2,\n",
		"ragged":          "customer_id,name\n1,Zoë,,\n2\n",
		"repeated column": "customer_id,name,Name\n1,,Zoë\n2,,\n",
		"joined":          "customer_id,name\n1,Zoë\n\uFEFFcustomer_id,name\n2,\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table := mustRead(t, text)
			var got []string
			for _, row := range table.Rows {
				got = append(got, row.Get("customer_id"), row.Get("name"), row.Get("born"))
			}
			if diff := cmp.Diff([]string{"1", "Zoë", "", "2", "", ""}, got); diff != "" || !table.Has("name") || table.Has("born") {
				t.Errorf("has name %t, has born %t, (-want +got):\n%s", table.Has("name"), table.Has("born"), diff)
			}
		})
	}
}

func TestRowsKeepTheirLineNumbers(t *testing.T) {
	t.Parallel()
	rows := mustRead(t, "Title\r\n\r\nid,name\r\n1,\"a\r\nb\"\r\n\r\n2,c").Rows
	if len(rows) != 2 || rows[0].Line != 4 || rows[1].Line != 7 {
		t.Errorf("rows = %+v, want lines 4 and 7", rows)
	}
}

func TestRefusalsNameLineAndCause(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{
		" \n":                           {"empty"},
		"1,Zoë\n":                       {"no header", "customer_id,name,born"},
		"Title\nname,born\nAl,\n":       {"line 2", "no column customer_id"},
		"id,name\n1,Al\n2,Zo\xEB\n":     {"line 3", "CSV UTF-8"},
		"\uFEFFid,name\n2,Zo\xEB\n":     {"line 2", "CSV UTF-8"},
		"i\x00d\x00":                    {"line 1", "CSV UTF-8"},
		"id,name\n1,Roe, Al\n2,a,b\n":   {"line 2: the row has 3 cells", "line 3: the row has 3 cells"},
		"id,name\n1,\"Al\n2,Bo\n3,Cy\n": {"line 2", "quotation mark"},
		"id,name,name\n1,Al,Bo\n":       {"line 2", "two columns are headed name"},
	} {
		_, err := read(text)
		wantError(t, err, want...)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	_, err := read(strings.Repeat("x", sheet.MaxSize+1))
	wantError(t, err, "over 64 MiB")
	_, err = read("id\n" + strings.Repeat(",", sheet.MaxLine+1))
	wantError(t, err, "line 2", "over 64 KiB")
	_, err = read("id\n" + strings.Repeat(",\n", sheet.MaxRows+1))
	wantError(t, err, "over 1000000 rows")
}

func TestFaultsComeInTheFilesOrder(t *testing.T) {
	t.Parallel()
	var faults sheet.Faults
	faults.Add(1, nil)
	if err := faults.Err(); err != nil {
		t.Fatal(err)
	}
	for _, line := range []int{10, 9} {
		faults.Add(line, fmt.Errorf("bad %d", line))
	}
	wantError(t, faults.Err(), "line 9: bad 9\nline 10: bad 10")
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"id,born\n1,3/14/1985", "sep=;\nid;name\n\"a", "\xFF\xFEi\x00d\x00", "id\tname\r'1\t\"\n\""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		table, err := read(text)
		if err != nil {
			return
		}
		last := 1
		for _, row := range table.Rows {
			if name := row.Get("name"); row.Line <= last || name != strings.TrimSpace(name) {
				t.Errorf("line %d after %d, with name %q", row.Line, last, name)
			}
			last = row.Line
		}
		if parse, err := table.Dates("born"); err == nil {
			for _, row := range table.Rows {
				date, _ := parse(row.Get("born"))
				if again, err := parse(date); again != date || err != nil {
					t.Errorf("%q reads as %q, and that as %q, %v", row.Get("born"), date, again, err)
				}
			}
		}
	})
}

func BenchmarkRead100000Rows(b *testing.B) {
	text := "id,email,name,born\n" + strings.Repeat("'7012345678901,zoe@example.com,\"Test, Zoë\",3/14/1985\n", 100_000)
	for b.Loop() {
		table, err := read(text)
		if err != nil {
			b.Fatal(err)
		}
		parse, err := table.Dates("born")
		if err != nil {
			b.Fatal(err)
		}
		for _, row := range table.Rows {
			_, idErr := row.ID("customer_id")
			if _, err := parse(row.Get("born")); err != nil || idErr != nil {
				b.Fatal(err, idErr)
			}
		}
	}
}
