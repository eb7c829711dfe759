package subscriber_test

import (
	"strings"
	"testing"

	"onekit/internal/subscriber"
)

// name reads "first box|last box".
func name(boxes string) subscriber.Name {
	first, last, _ := strings.Cut(boxes, "|")
	return subscriber.Name{First: first, Last: last}
}

func TestANameMatchesOnItsFirstGivenNameAndFamilyName(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		why, record, parcel string
		want                bool
	}{
		{"case and spaces", "Ada|Example", " ADA |example ", true},
		{"two people", "Ada|Example", "Ada & Ben|Example", false},
		{"two people, in words", "Ada|Example", "Ada AND Ben|Example", false},
		{"accents", "Béatrice|Fictión", "Beatrice|Fiction", true},
		{"combining accents", "Béatrice|Fictión", "Be\u0301atrice|Fictio\u0301n", true},
		{"stroked letters", "Søren|Łęcki", "Soren|Lecki", true},
		{"sharp s", "Ben|Groß", "BEN|GROSS", true},
		{"dotless i", "Işıl|Yılmaz", "ISIL|YILMAZ", true},
		{"stacked accents", "Đức|Nguyễn", "Duc|Nguyen", true},
		{"apostrophes", "Dara|O'Mock", "Dara|O’Mock", true},
		{"no apostrophe", "Dara|O'Mock", "Dara|OMock", true},
		{"a space for an apostrophe", "Dara|O'Mock", "Dara|O Mock", true},
		{"a space for a hyphen", "Jean-Luc|Stand-In", "Jean Luc|Stand In", true},
		{"all in the last box", "Ada|Example", "|Ada Example", true},
		{"all in the first box", "Ada|van der Demo", "Ada van der Demo|", true},
		{"the record in one box", "|Ada Example", "Ada|Example", true},
		{"another split", "Eli|van der Demo", "Eli van|der Demo", true},
		{"a middle name", "Ada|Example", "Ada Grace|Example", true},
		{"an initial", "Ada Grace|Example", "Ada G.|Example", true},
		{"no middle name", "Mary Jo|Sample", "Mary|Sample", true},
		{"a joined double name", "Mary Jo|Sample", "Maryjo|Sample", true},
		{"Cyrillic", "Дмитрий|Примеров", "ДМИТРИЙ|примеров", true},
		{"Greek", "Νίκος|Δείγμας", "ΝΙΚΟΣ|ΔΕΙΓΜΑΣ", true},
		{"Arabic", "فرح|مثال", "|فرح مثال", true},
		{"Chinese, family name first", "明|李", "|李明", true},

		{"only the family name", "Ada|Example", "Ben|Example", false},
		{"only the given name", "Ada|Example", "Ada|Sample", false},
		{"a nickname", "Benjamin|Example", "Ben|Example", false},
		{"a longer name", "Eli|Example", "Elise|Example", false},
		{"only an initial", "Ada|Example", "A.|Example", false},
		{"only the middle name", "Ada Grace|Example", "Grace|Example", false},
		{"another double name", "Jean-Luc|Example", "Jean-Paul|Example", false},
		{"half a double name", "Jean-Luc|Example", "Jean|Example", false},
		{"half a family name", "Ada|Stand-In", "Ada|In", false},
		{"a son", "Ben|Example", "Ben|Example Jr.", false},
		{"a son, in the first box", "Ben|Example", "Ben Jr|Example", false},
		{"a father", "Ben Jr.|Example", "Ben|Example", false},
		{"a sister", "Mary Ann|Sample", "Mary Beth|Sample", false},
		{"for someone else", "Ada|Example", "Ada for Ben|Example", false},
		{"the boxes swapped", "Ada|Example", "Example|Ada", false},
		{"one word", "Ada|Example", "|Example", false},
		{"only punctuation", "Ada|Example", "-|.", false},
		{"no names", "|", "|", false},
		{"another Cyrillic name", "Дмитрий|Примеров", "Иван|Примеров", false},
		{"another Chinese name", "明|李", "华|李", false},
		{"another Devanagari vowel", "राम|शर्मा", "रमा|शर्मा", false},
		{"another script", "Дмитрий|Примеров", "Dmitri|Primerov", false},
	} {
		if got := name(c.record).Matches(name(c.parcel)); got != c.want {
			t.Errorf("%s: %q matches %q is %t", c.why, c.record, c.parcel, got)
		}
	}
}

func TestANameInOneBoxIsSplitBeforeItsLastWord(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{"|Mary Jo Sample": "Mary Jo|Sample", "Ada Example|": "Ada|Example", "Eli|van der Demo": "Eli|van der Demo", "|Ada": "|Ada"} {
		if got := name(given).Tidy(); got != name(want) {
			t.Errorf("%q became %+v, want %q", given, got, want)
		}
	}
}
