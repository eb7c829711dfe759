package inbox_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"onekit/schema"
)

// file is a new database, with a clock that the test sets.
type file struct {
	t   *testing.T
	db  *schema.DB
	now schema.Time
}

func newFile(t *testing.T) *file {
	t.Helper()
	f := &file{t: t, now: schema.At(time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC))}
	f.db = must(schema.Open(t.Context(), filepath.Join(t.TempDir(), "onekit.db"),
		schema.Options{Mode: schema.Serve, Now: func() time.Time { return f.now.Time() }}))
	t.Cleanup(func() { _ = f.db.Close() })
	return f
}

func (f *file) read() schema.Reader { return f.db.Read(f.t.Context()) }

func (f *file) write(change func(*schema.Tx)) {
	f.t.Helper()
	if err := f.db.Write(f.t.Context(), func(tx *schema.Tx) error { change(tx); return nil }); err != nil {
		f.t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
