package admin

import (
	"strings"
	"unicode"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/sheet"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/tasso"
)

// maxTyped is the most characters in a box of a details page.
const maxTyped = 100

// Fault tells a customer what to fix in one field. It depends only on what they typed.
type Fault struct{ Field, Fix string }

// Faults are all that is wrong with an answer, in the order of its page.
type Faults []Fault

func (Faults) Error() string { return "the answer is incomplete" }

// Fix returns what to fix in a field, or "".
func (f Faults) Fix(field string) string {
	for _, fault := range f {
		if fault.Field == field {
			return fault.Fix
		}
	}
	return ""
}

// read returns a field's text, tidied, and notes the fix if it is not valid.
func (f *Faults) read(field, typed, fix string, valid func(string) bool) string {
	text, err := plainText(typed)
	if err != nil || len([]rune(text)) > maxTyped {
		*f = append(*f, Fault{field, "Use up to 100 ordinary letters, digits and marks"})
	} else if !valid(text) {
		*f = append(*f, Fault{field, fix})
	}
	return text
}

// check returns the parts of an answer that were asked for.
func (a Answer) check(q Question, now schema.Time) (person subscriber.Subscriber, address inbox.Address, faults Faults) {
	hasLetter := func(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }
	if q.Who {
		faults.read("who", a.Who, "Choose who will give the sample", func(who string) bool { return who == "me" || who == "other" })
		if q.BuyerKnown && a.Who != "other" {
			return person, address, faults
		}
	}
	if q.Name {
		person.FirstName = faults.read("first_name", a.FirstName, "Enter the first name", hasLetter)
		person.LastName = faults.read("last_name", a.LastName, "Enter the last name", hasLetter)
	}
	if q.BirthDate {
		person.DateOfBirth = faults.read("date_of_birth", a.DateOfBirth, "Enter a date of birth in the past, with all four digits of the year",
			func(text string) bool { _, err := checkBirthDate(text, now); return err == nil })
	}
	if q.Sex {
		person.Sex, _ = sheet.ParseSex(a.Sex)
		faults.read("sex", person.Sex, "Choose female or male", hasLetter)
	}
	if q.Address {
		address = inbox.Address{
			Line1:    faults.read("line1", a.Address.Line1, "Enter the street address", hasLetter),
			Line2:    faults.read("line2", a.Address.Line2, "", func(string) bool { return true }),
			City:     faults.read("city", a.Address.City, "Enter the city", hasLetter),
			Province: faults.read("state", a.Address.Province, "Enter a US state, such as Oregon or OR", func(text string) bool { _, known := tasso.StateCode(text); return known }),
			ZIP: faults.read("zip", a.Address.ZIP, "Enter a ZIP code of 5 digits", func(zip string) bool {
				return fulfillment.CheckAddress(inbox.Address{Line1: "any", City: "any", Province: "OR", ZIP: zip}) == nil
			}),
		}
	}
	return person, address, faults
}
