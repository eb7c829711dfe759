// Package loose decodes vendors' JSON, whose fields drift between types. A
// value of the wrong type reads as absent, and never fails the document.
package loose

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Decode reads a JSON object into a struct. Only broken JSON, or a document
// that is not an object, is an error, and the error quotes none of it.
func Decode[T any](data []byte, into *T) error {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return errors.New("the body is not a JSON object")
	}
	return unmarshal(data, into)
}

func unmarshal[T any](data []byte, into *T) error {
	// Unmarshal skips a field of the wrong type, finishes the rest, and then reports it.
	err := json.Unmarshal(data, into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return errors.New("the body is not valid JSON")
	}
	return nil
}

// Text is a string, or a number as it was written, without outer spaces.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	*t = Text(scalar(data))
	return nil
}

// Int is a whole number written as 64, 64.0, "64" or a gid that ends in 64. It
// never passes through a float, since ids go beyond 2^53.
type Int int64

// UnmarshalJSON implements json.Unmarshaler.
func (n *Int) UnmarshalJSON(data []byte) error {
	value, _ := Text(scalar(data)).Int()
	*n = Int(value)
	return nil
}

// OptionalInt is an Int whose absence differs from 0.
type OptionalInt struct {
	Value   int64
	Present bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *OptionalInt) UnmarshalJSON(data []byte) error {
	n.Value, n.Present = Text(scalar(data)).Int()
	return nil
}

// Or returns the value, or fallback if there was none.
func (n OptionalInt) Or(fallback int64) int64 {
	if n.Present {
		return n.Value
	}
	return fallback
}

// List is an array whose absence differs from having no items. null is how some servers write an empty one.
type List[T any] struct {
	Items   []T
	Present bool
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	l.Present = data[0] == '[' || string(data) == "null"
	return unmarshal(data, &l.Items)
}

// Bool is true for true, "true" and 1.
type Bool bool

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bool) UnmarshalJSON(data []byte) error {
	value, _ := strconv.ParseBool(strings.Trim(string(data), `"`))
	*b = Bool(value)
	return nil
}

// Time is an RFC 3339 time, or the zero time.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	t.Time, _ = time.Parse(time.RFC3339, scalar(data))
	return nil
}

func scalar(data []byte) string {
	switch first := data[0]; {
	case first == '"' && bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data):
		return strings.TrimSpace(string(data[1 : len(data)-1]))
	case first == '"':
		var text string
		_ = json.Unmarshal(data, &text) // the outer decoder has checked the syntax
		return strings.TrimSpace(text)
	case first == '-' || first >= '0' && first <= '9':
		return string(data)
	default:
		return ""
	}
}

// Int reads the text as an Int would be read.
func (t Text) Int() (int64, bool) {
	text := string(t)
	if strings.HasPrefix(text, "gid://") {
		text = text[strings.LastIndexByte(text, '/')+1:]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	value, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || strings.Trim(fraction, "0") != "" {
		return 0, false
	}
	return value, true
}
