package schema

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// Time is a moment in Unix milliseconds. Zero means never, and is stored as NULL.
type Time int64

// At converts t. The zero time stays zero.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMilli())
}

// Time converts back, in UTC.
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).UTC()
}

// Add returns the moment d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

func (t Time) String() string {
	if t == 0 {
		return "never"
	}
	return t.Time().Format("2006-01-02 15:04:05Z")
}

// MarshalJSON writes RFC 3339, or null.
func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return t.Time().MarshalJSON()
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Time) UnmarshalJSON(data []byte) error {
	var moment time.Time
	err := moment.UnmarshalJSON(data)
	*t = At(moment)
	return err
}

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) { return Null((*int64)(&t)).Value() }

// Scan implements sql.Scanner.
func (t *Time) Scan(src any) error { return Null((*int64)(t)).Scan(src) }

// Nullable is a field whose zero value is stored as NULL.
type Nullable[T int64 | string] struct{ field *T }

// Null wraps a field, both as an argument and as a destination.
func Null[T int64 | string](field *T) Nullable[T] { return Nullable[T]{field} }

// Value implements driver.Valuer.
func (n Nullable[T]) Value() (driver.Value, error) {
	var zero T
	if *n.field == zero {
		return nil, nil
	}
	return *n.field, nil
}

// Scan implements sql.Scanner.
func (n Nullable[T]) Scan(src any) error {
	value, ok := src.(T)
	if !ok && src != nil {
		return fmt.Errorf("a column holds %T, not %T", src, value)
	}
	*n.field = value
	return nil
}

// Document is a field that is stored as JSON text.
type Document[T any] struct{ field *T }

// JSON wraps a field, both as an argument and as a destination.
func JSON[T any](field *T) Document[T] { return Document[T]{field} }

// Value implements driver.Valuer.
func (d Document[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(d.field)
	return string(text), err
}

// Scan implements sql.Scanner. NULL leaves the field as it is.
func (d Document[T]) Scan(src any) error {
	switch text := src.(type) {
	case nil:
		return nil
	case string:
		return json.Unmarshal([]byte(text), d.field)
	default:
		return fmt.Errorf("a JSON column holds %T", src)
	}
}
