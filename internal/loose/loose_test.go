package loose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"onekit/internal/loose"
)

type document struct {
	Text     loose.Text
	Int      loose.Int
	Optional loose.OptionalInt
	Bool     loose.Bool
	Time     loose.Time
	List     []struct{ ID loose.Int }
	Last     string
}

// everyField gives each field of a document the same JSON value.
func everyField(value string) []byte {
	return []byte(strings.ReplaceAll(`{"Text":@,"Int":@,"Optional":@,"Bool":@,"Time":@,"List":@,"Last":"read"}`, "@", value))
}

func TestAnyValueFitsAnyField(t *testing.T) {
	t.Parallel()
	present := func(n int64) loose.OptionalInt { return loose.OptionalInt{Value: n, Present: true} }
	for value, want := range map[string]document{
		`null`:                        {},
		`{"a":1}`:                     {},
		`[]`:                          {},
		`""`:                          {},
		`true`:                        {Bool: true},
		`"true"`:                      {Text: "true", Bool: true},
		`0`:                           {Text: "0", Optional: present(0)},
		`1`:                           {Text: "1", Int: 1, Optional: present(1), Bool: true},
		`64.00`:                       {Text: "64.00", Int: 64, Optional: present(64)},
		`" 64 "`:                      {Text: "64", Int: 64, Optional: present(64)},
		`64.5`:                        {Text: "64.5"},
		`8.2e17`:                      {Text: "8.2e17"},
		`9223372036854775808`:         {Text: "9223372036854775808"},
		`"2026-03-04T05:06:07-02:00"`: {Text: "2026-03-04T05:06:07-02:00", Time: loose.Time{Time: time.Date(2026, 3, 4, 7, 6, 7, 0, time.UTC)}},
	} {
		var got document
		err := loose.Decode(everyField(value), &got)
		if err != nil || got.Last != "read" || got.Text != want.Text || got.Int != want.Int || got.Optional != want.Optional ||
			got.Bool != want.Bool || !got.Time.Equal(want.Time.Time) || len(got.List) != 0 {
			t.Errorf("%s: got %+v, %v; want %+v", value, got, err, want)
		}
	}
}

func TestOnlyAnAbsentValueFallsBack(t *testing.T) {
	t.Parallel()
	if absent, zero := (loose.OptionalInt{}).Or(7), (loose.OptionalInt{Present: true}).Or(7); absent != 7 || zero != 0 {
		t.Errorf("absent gives %d and zero gives %d", absent, zero)
	}
}

func TestBrokenDocumentFailsWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for _, body := range []string{``, `null`, `["Q"]`, `"Q"`, `{"Text":Q}`, `{"Text":"Q"`, `{} Q`} {
		if err := loose.Decode([]byte(body), new(document)); err == nil || strings.Contains(err.Error(), "Q") {
			t.Errorf("%s: err = %v", body, err)
		}
	}
}

func FuzzIDsKeepEveryDigit(f *testing.F) {
	for _, id := range []int64{0, -1, 1 << 53, 1<<53 + 1, 1<<63 - 1} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id int64) {
		for _, form := range []string{`%d`, `%d.0`, `"%d"`, `"gid://shopify/Order/%d"`, `"gid:\/\/shopify\/Order\/%d"`} {
			var got document
			if err := loose.Decode(everyField(fmt.Sprintf(form, id)), &got); err != nil || int64(got.Int) != id {
				t.Errorf("%d as %s: got %d, %v", id, form, got.Int, err)
			}
		}
	})
}

func FuzzIDsAreNeverInvented(f *testing.F) {
	for _, value := range []string{`12`, `1e3`, `"gid://"`, `"-"`, `[[`, `1.5`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		var got document
		err := loose.Decode([]byte(`{"Int":`+value+`}`), &got)
		digits := strings.TrimPrefix(fmt.Sprint(got.Int), "-")
		if err == nil && got.Int != 0 && !strings.Contains(value, `\u`) && !strings.Contains(value, digits) {
			t.Errorf("%s was read as %d", value, got.Int)
		}
	})
}
