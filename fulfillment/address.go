package fulfillment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/tasso"
)

func missingParts(a inbox.Address) (missing []string) {
	for _, part := range [][2]string{{"street", a.Line1}, {"city", a.City}, {"state", state(a)}, {"ZIP code", a.ZIP}} {
		if part[1] == "" {
			missing = append(missing, part[0])
		}
	}
	return missing
}

// state is the province, or for a territory that was entered as a country of its own, that.
func state(a inbox.Address) string {
	if _, territory := tasso.StateCode(a.Country); territory && tasso.USCountry(a.Country) {
		return a.Country
	}
	return a.Province
}

// CheckAddress says why Tasso can't ship to an address, or returns nil.
func CheckAddress(a inbox.Address) error {
	_, err := tassoAddress(a)
	return err
}

// tassoAddress converts an address, or says why Tasso can't ship to it.
func tassoAddress(a inbox.Address) (tasso.Address, error) {
	if a.Country != "" && !tasso.USCountry(a.Country) {
		return tasso.Address{}, fmt.Errorf("the country is %s, not the US", a.Country)
	}
	if missing := missingParts(a); len(missing) > 0 {
		return tasso.Address{}, fmt.Errorf("the address has no %s", strings.Join(missing, ", "))
	}
	code, known := tasso.StateCode(state(a))
	if !known {
		return tasso.Address{}, fmt.Errorf("%q is not a US state or territory", a.Province)
	}
	if len(a.ZIP) < 5 || strings.Trim(a.ZIP[:5], "0123456789") != "" {
		return tasso.Address{}, fmt.Errorf("%q is not a ZIP code", a.ZIP)
	}
	return tasso.Address{Line1: a.Line1, Line2: a.Line2, City: a.City, State: code, ZIP: a.ZIP}.Normalized(), nil
}

// likelyGift reports whether the recipient shares neither name with a subscriber who has both on record.
func likelyGift(recipient inbox.Address, person *subscriber.Subscriber) bool {
	if person.FirstName == "" || person.LastName == "" || recipient.FirstName+recipient.LastName == "" {
		return false
	}
	// A checkout with one name box puts the whole name in either field.
	return !shareWord(cmp.Or(recipient.FirstName, recipient.LastName), person.FirstName) &&
		!shareWord(cmp.Or(recipient.LastName, recipient.FirstName), person.LastName)
}

// shareWord compares names word by word, so that Lopez matches Lopez-Reyes.
func shareWord(a, b string) bool {
	words := func(name string) []string {
		return strings.FieldsFunc(subscriber.Key(name), func(r rune) bool { return r == '-' || unicode.IsSpace(r) })
	}
	others := words(b)
	return slices.ContainsFunc(words(a), func(word string) bool { return slices.Contains(others, word) })
}
