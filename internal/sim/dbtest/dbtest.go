// Package dbtest gives a test a new database, without the cost of running the migrations again.
package dbtest

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"onekit/schema"
)

// Tests keep little and allocate much, so by default the collector would take a tenth of their time.
func init() { debug.SetGCPercent(400) }

// migrated returns the contents of a file that has been migrated and never used.
var migrated = sync.OnceValue(func() []byte {
	dir := Must(os.MkdirTemp("", "onekit-dbtest"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "onekit.db")
	if err := Must(schema.Open(context.Background(), path, schema.Options{Mode: schema.ReadWrite})).Close(); err != nil {
		panic(err)
	}
	return Must(os.ReadFile(path))
})

// Create writes a migrated, empty database at path.
func Create(t testing.TB, path string) {
	t.Helper()
	if err := os.WriteFile(path, migrated(), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Open opens a new database until the test ends. A nil clock is the real one.
func Open(t testing.TB, now func() time.Time) *schema.DB {
	t.Helper()
	path := filepath.Join(t.TempDir(), "onekit.db")
	Create(t, path)
	db, err := schema.Open(t.Context(), path, schema.Options{Mode: schema.Serve, Now: now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// File is a new database, with a clock that the test sets.
type File struct {
	T   testing.TB
	DB  *schema.DB
	Now schema.Time
}

// New opens a File until the test ends.
func New(t testing.TB) *File {
	t.Helper()
	f := &File{T: t, Now: schema.At(time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC))}
	f.DB = Open(t, func() time.Time { return f.Now.Time() })
	return f
}

// Read returns a reader of what has been committed.
func (f *File) Read() schema.Reader { return f.DB.Read(f.T.Context()) }

// Write commits a change, or ends the test.
func (f *File) Write(change func(*schema.Tx)) {
	f.T.Helper()
	if err := f.DB.Write(f.T.Context(), func(tx *schema.Tx) error { change(tx); return nil }); err != nil {
		f.T.Fatal(err)
	}
}

// Must returns a call's value, and panics if the call failed.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// WantEqual ends the test unless got is want. An empty slice or map equals a nil one.
func WantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
