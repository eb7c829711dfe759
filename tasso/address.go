package tasso

import (
	"regexp"
	"strings"
	"unicode"

	"onekit/internal/loose"
)

// Address is a place in the US. State is a code, as [StateCode] gives.
type Address struct{ Line1, Line2, City, State, ZIP string }

var zipPlusFour = regexp.MustCompile(`^(\d{5})[ -]*\d{4}$`)

// Normalized returns the address as it is sent: trimmed, and with a ZIP+4 cut to five digits.
func (a Address) Normalized() Address {
	return Address{
		Line1: strings.TrimSpace(a.Line1),
		Line2: strings.TrimSpace(a.Line2),
		City:  strings.TrimSpace(a.City),
		State: strings.TrimSpace(a.State),
		ZIP:   zipPlusFour.ReplaceAllString(strings.TrimSpace(a.ZIP), "$1"),
	}
}

type wireAddress struct {
	Line1   string     `json:"address1"`
	Line2   string     `json:"address2,omitzero"` // Tasso refuses an empty one
	City    string     `json:"city"`
	State   string     `json:"district1"`
	ZIP     loose.Text `json:"postalCode"`
	Country string     `json:"country"`
}

func (a Address) wire() wireAddress {
	return wireAddress{Line1: a.Line1, Line2: a.Line2, City: a.City, State: a.State, ZIP: loose.Text(a.ZIP), Country: "US"}
}

func (w wireAddress) address() Address {
	return Address{Line1: w.Line1, Line2: w.Line2, City: w.City, State: w.State, ZIP: string(w.ZIP)}
}

// StateCode returns the postal code of a state, DC, a territory or a military
// region, given its name or code in any letter case and spacing.
func StateCode(nameOrCode string) (string, bool) {
	key := matchKey(nameOrCode)
	if code, ok := stateCodes[key]; ok {
		return code, true
	}
	for _, code := range stateCodes {
		if code == key {
			return code, true
		}
	}
	return "", false
}

// USCountry reports whether mail to a country is US mail. Shops give the
// territories either as states or as countries of their own.
func USCountry(nameOrCode string) bool {
	switch matchKey(nameOrCode) {
	case "US", "USA", "UNITEDSTATES", "UNITEDSTATESOFAMERICA":
		return true
	}
	switch code, _ := StateCode(nameOrCode); code {
	case "AS", "GU", "MP", "PR", "VI":
		return true
	}
	return false
}

// matchKey returns text in upper case, without spaces and punctuation.
func matchKey(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, text)
}
