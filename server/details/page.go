package details

import (
	"net/url"

	"onekit/fulfillment"
	"onekit/server/admin"
)

// page is a question, or a message in place of one.
type page struct {
	status            int
	Shop, Title, Text string
	Done              bool
	Next              string // the token of the question that follows

	Question *admin.Question
	Typed    url.Values
	Faults   admin.Faults
}

func message(status int, title, text string) page {
	return page{status: status, Title: title, Text: text}
}

func title(q *admin.Question) string {
	switch {
	case q.Address && q.Further:
		return "Where should we send the next kit?"
	case q.Address:
		return "Where should we send your kit?"
	case q.Reason == fulfillment.DetailsMissing:
		return "A little more for the lab"
	case q.Further:
		return "Who is the next kit for?"
	default:
		return "Who is this kit for?"
	}
}

// field is one input, with what was typed in it and what to fix.
type field struct{ Name, Label, Autocomplete, Value, Fix string }

// Field is called by the template.
func (p page) Field(name, label, autocomplete string) field {
	return field{name, label, autocomplete, p.Typed.Get(name), p.Faults.Fix(name)}
}
