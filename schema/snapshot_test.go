package schema

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"modernc.org/sqlite"
)

// addRow is a migration whose effect rows shows.
const addRow = "INSERT INTO erased_subjects VALUES ('migrated');"

// oldBackup returns a backup that holds the row "a", alone in its folder.
func oldBackup(t *testing.T) string {
	t.Helper()
	db, path := mustOpen(t, tempPath(t), Serve), tempPath(t)
	must(t, db.Write(t.Context(), put("a")))
	must(t, Backup(t.Context(), db.Path(), path, BackupOptions{Now: 1}))
	return path
}

func mustOpenWith(t *testing.T, path string, mode Mode, migrations fs.FS) *DB {
	t.Helper()
	db, err := open(t.Context(), path, Options{Mode: mode}, migrations)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func wantEntries(t *testing.T, dir string, n int) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if must(t, err); len(entries) != n {
		t.Errorf("%s holds %v, want %d entries", dir, entries, n)
	}
}

func TestAnOlderFileIsReadFromAMigratedCopyThatLeavesNoTrace(t *testing.T) {
	path, temp := oldBackup(t), t.TempDir()
	t.Setenv("TMPDIR", temp)
	before := contents(t, path)
	must(t, errors.Join(os.Chmod(path, 0o400), os.Chmod(filepath.Dir(path), 0o500)))
	defer os.Chmod(filepath.Dir(path), 0o700) //nolint:errcheck // removing the folder reports a failure

	db := mustOpenWith(t, path, ReadOnly, withNextMigration(t, addRow))
	wantEntries(t, temp, 0) // while it is still open, so a kill leaves nothing
	wantRows(t, db, "a", "migrated")
	if err := db.Write(t.Context(), put("b")); !errors.Is(err, ErrReadOnly) || db.Path() != path {
		t.Errorf("a write to %s gives %v", db.Path(), err)
	}
	must(t, db.Close())
	if wantEntries(t, filepath.Dir(path), 1); !bytes.Equal(before, contents(t, path)) {
		t.Error("reading changed the file")
	}
}

// duringQuery is what the SQL function during_query() calls. Only tests that are not parallel set it.
var duringQuery func()

func init() {
	sqlite.MustRegisterScalarFunction("during_query", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		duringQuery()
		return int64(1), nil
	})
}

// endless runs until it is cancelled.
const endless = "WITH RECURSIVE n (i) AS (SELECT during_query() UNION ALL SELECT i FROM n) SELECT count(*) FROM n;"

func TestTheCopyIsPrivateAndRemovedWhenItsMigrationIsInterrupted(t *testing.T) {
	path, temp := oldBackup(t), t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var copies []string
	duringQuery = func() {
		defer cancel()
		copies, _ = filepath.Glob(filepath.Join(temp, "*", "*"))
		wantPrivate(t, copies...)
	}
	if _, err := open(ctx, path, Options{}, withNextMigration(t, addRow+"\n"+endless)); err == nil || len(copies) == 0 {
		t.Errorf("the interrupted open made %v and gives %v", copies, err)
	}
	wantEntries(t, temp, 0)
}

func TestTheCopyStaysReadableAfterCancelledQueries(t *testing.T) {
	db := mustOpenWith(t, oldBackup(t), ReadOnly, withNextMigration(t, addRow))
	for range readers + 1 {
		ctx, cancel := context.WithCancel(t.Context())
		duringQuery = cancel
		if _, err := Value[int](db.Read(ctx), endless); !errors.Is(err, context.Canceled) {
			t.Fatalf("a cancelled query gives %v", err)
		}
	}
	// Nested reads hold every connection at once.
	var nest func(depth int) error
	nest = func(depth int) error {
		if depth == 0 {
			return nil
		}
		return Each(db.Read(t.Context()), func(name *string) []any { return []any{name} },
			func(string) error { return nest(depth - 1) }, "SELECT subject FROM erased_subjects")
	}
	must(t, nest(readers))
	wantRows(t, db, "a", "migrated")
}

func TestTheCopyIsConsistentWhileAnOlderServiceWrites(t *testing.T) {
	t.Parallel()
	service, later := mustOpen(t, tempPath(t), Serve), withNextMigration(t, addRow)
	putPair := func(n int) error {
		return service.Write(t.Context(), func(tx *Tx) error {
			return errors.Join(put("a"+strconv.Itoa(n))(tx), put("z"+strconv.Itoa(n))(tx))
		})
	}
	var writing sync.WaitGroup
	defer writing.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	must(t, putPair(0))
	writing.Go(func() {
		for n := 1; ctx.Err() == nil; n++ {
			if err := putPair(n); err != nil {
				t.Error(err)
			}
		}
	})
	for range 5 {
		committed := len(rows(t, service))
		if got := len(rows(t, mustOpenWith(t, service.Path(), ReadOnly, later))) - 1; got < committed || got%2 != 0 {
			t.Errorf("the copy has %d of the service's rows, want whole pairs and at least %d", got, committed)
		}
	}
}

func TestABackupKeepsAnOlderSchemaUnlessItIsRedacted(t *testing.T) {
	t.Parallel()
	source, plain, redacted := oldBackup(t), tempPath(t), tempPath(t)
	before, later := contents(t, source), withNextMigration(t, "ALTER TABLE erased_subjects RENAME TO renamed;")
	must(t, backup(t.Context(), source, plain, BackupOptions{Now: 1}, later))
	wantRows(t, mustOpen(t, plain, ReadOnly), "a") // the older release still reads it

	redact := func(tx *Tx) error { tx.ExecOne("DELETE FROM renamed"); return nil }
	must(t, backup(t.Context(), source, redacted, BackupOptions{Now: 1, Redact: redact}, later))
	wantEntries(t, filepath.Dir(redacted), 1)
	if left, err := Value[int](mustOpenWith(t, redacted, ReadOnly, later).Read(t.Context()), "SELECT count(*) FROM renamed"); left != 0 || err != nil {
		t.Errorf("the redacted copy has %d rows: %v", left, err)
	}
	if !bytes.Equal(before, contents(t, source)) {
		t.Error("backing up changed the file")
	}
}

func TestAnOlderBackupIsMigratedBeforeItReplacesTheFile(t *testing.T) {
	t.Parallel()
	source, path, later := oldBackup(t), tempPath(t), withNextMigration(t, addRow)
	_, err := restore(t.Context(), source, path, 2, withNextMigration(t, "DROP TABLE absent;"))
	if wantError(t, err, "absent"); exists(path) {
		t.Error("a backup that could not be migrated was put in place")
	}

	_, err = restore(t.Context(), source, path, 2, later)
	must(t, err)
	wantEntries(t, filepath.Dir(path), 2) // the file and its lock
	db := mustOpenWith(t, path, Serve, later)
	wantRows(t, db, "a", "migrated")
	if paused, _ := Paused.At(db.Read(t.Context())); paused == 0 {
		t.Error("the restored file is not paused")
	}
	if again, _ := filepath.Glob(path + ".before-v*"); len(again) > 0 {
		t.Errorf("the restore wrote %v, which could replace the copy from an upgrade", again)
	}
}
