package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("the error is %v, want one with %q", err, words)
	}
}

func tempPath(t *testing.T) string { return filepath.Join(t.TempDir(), "onekit.db") }

// mustOpen closes the file at the end of the test, unless the test has.
func mustOpen(t *testing.T, path string, mode Mode) *DB {
	t.Helper()
	db, err := Open(t.Context(), path, Options{Mode: mode})
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// put writes a row that rows lists. Any table would do, and this one has a single column.
func put(name string) func(*Tx) error {
	return func(tx *Tx) error { tx.Exec("INSERT INTO erased_subjects VALUES (?)", name); return nil }
}

func rows(t *testing.T, db *DB) []string {
	t.Helper()
	names, err := Column[string](db.Read(t.Context()), "SELECT subject FROM erased_subjects ORDER BY subject")
	must(t, err)
	return names
}

func wantRows(t *testing.T, db *DB, want ...string) {
	t.Helper()
	if got := rows(t, db); !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", db.Path(), got, want)
	}
}

func wantPrivate(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %o", path, info.Mode().Perm())
		}
	}
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// withNextMigration is the schema of a later release.
func withNextMigration(t *testing.T, statement string) fs.FS {
	t.Helper()
	names, err := fs.Glob(migrations(), "*.sql")
	must(t, err)
	later := fstest.MapFS{fmt.Sprintf("%05d_later.sql", len(names)+1): {Data: []byte("-- +goose Up\n" + statement)}}
	for _, name := range names {
		data, err := fs.ReadFile(migrations(), name)
		must(t, err)
		later[name] = &fstest.MapFile{Data: data}
	}
	return later
}

func TestPragmasReadBack(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, tempPath(t), Serve)
	check := func(tx *Tx) error {
		for pragma, want := range map[string]string{
			"journal_mode": "wal", "synchronous": "2", "fullfsync": "1", "foreign_keys": "1", "secure_delete": "1", "temp_store": "2", "busy_timeout": busyTimeout,
		} {
			if got, _ := Value[string](tx.Reader, "PRAGMA "+pragma); got != want {
				t.Errorf("%s is %s, want %s", pragma, got, want)
			}
		}
		return nil
	}
	must(t, db.Write(t.Context(), check))
	must(t, db.Scrub(t.Context())) // which changes two of them for a while
	must(t, db.Write(t.Context(), check))
}

func TestAnIgnoredPragmaIsAnError(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	must(t, createPrivate(path))
	pool, err := connect(nil, strings.Replace(writerDSN(path), "synchronous(FULL)", "synchronous(FUL)", 1))
	must(t, err)
	defer pool.Close()
	conn, err := pool.Conn(t.Context())
	must(t, err)
	defer conn.Close()
	wantError(t, configureWriter(t.Context(), conn), "synchronous")
}

func TestAPathWithURICharactersIsLiteralAndEveryFileIsPrivate(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a b#c%41")
	must(t, os.Mkdir(dir, 0o700))
	path, backup := filepath.Join(dir, "é?mode=memory&x='1'+.db"), filepath.Join(dir, "file:copy?.db")
	db := mustOpen(t, path, Serve)
	must(t, db.Write(t.Context(), put("a")))
	must(t, Backup(t.Context(), path, backup, BackupOptions{Now: 1}))

	wantRows(t, mustOpen(t, backup, ReadOnly), "a")
	wantPrivate(t, path, path+"-wal", path+"-shm", path+".lock", backup)
	if entries, _ := os.ReadDir(dir); len(entries) != 5 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAFilePutBackByHandIsMadePrivate(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	must(t, mustOpen(t, path, Serve).Close())
	must(t, os.Chmod(path, 0o644))
	must(t, mustOpen(t, path, Serve).Write(t.Context(), put("a")))
	wantPrivate(t, path, path+"-wal", path+"-shm")
}

func TestOneServicePerFile(t *testing.T) {
	t.Parallel()
	path, link := tempPath(t), tempPath(t)
	first := mustOpen(t, path, Serve)
	must(t, os.Symlink(path, link))
	for _, name := range []string{path, link} {
		if _, err := Open(t.Context(), name, Options{Mode: Serve}); !errors.Is(err, ErrRunning) {
			t.Errorf("a second service on %s gives %v", name, err)
		}
	}
	must(t, mustOpen(t, link, ReadWrite).Write(t.Context(), put("from a command")))
	wantRows(t, first, "from a command")
	must(t, first.Close())
	mustOpen(t, path, Serve)
}

func TestAForeignOrNewerFileIsRefusedAndUnchanged(t *testing.T) {
	t.Parallel()
	newer, foreign, text := tempPath(t), tempPath(t), tempPath(t)
	db, err := open(t.Context(), newer, Options{Mode: ReadWrite}, withNextMigration(t, "CREATE TABLE later (x);"))
	must(t, err)
	must(t, db.Close())
	pool, err := connect(nil, dsn(foreign, "mode=rwc"))
	must(t, err)
	_, err = pool.ExecContext(t.Context(), "CREATE TABLE recipes (x)")
	must(t, errors.Join(err, pool.Close()))
	must(t, os.WriteFile(text, bytes.Repeat([]byte("sku,panel\n"), 100), 0o600))

	for path, words := range map[string]string{newer: "newer than this onekit", foreign: "not a onekit database", text: "not a database"} {
		before := contents(t, path)
		for _, mode := range []Mode{ReadOnly, ReadWrite, Serve} {
			_, err := Open(t.Context(), path, Options{Mode: mode})
			wantError(t, err, words)
		}
		wantError(t, Backup(t.Context(), path, tempPath(t), BackupOptions{Now: 1}), words)
		_, err := Restore(t.Context(), path, tempPath(t), 1)
		wantError(t, err, words)
		if !bytes.Equal(before, contents(t, path)) {
			t.Errorf("the file that is %q was changed", words)
		}
	}
}

func TestAMigrationIsBackedUpFirstAndNeverRunsBesideAService(t *testing.T) {
	t.Parallel()
	path, later := tempPath(t), withNextMigration(t, "DELETE FROM erased_subjects;")
	old := mustOpen(t, path, Serve)
	must(t, old.Write(t.Context(), put("a")))
	if _, err := open(t.Context(), path, Options{Mode: ReadWrite}, later); !errors.Is(err, ErrRunning) {
		t.Errorf("a newer command beside an older service gives %v", err)
	}
	must(t, old.Close())

	_, err := open(t.Context(), path, Options{Mode: Serve}, withNextMigration(t, "DELETE FROM erased_subjects;\nDROP TABLE absent;"))
	wantError(t, err, "absent")
	untouched := mustOpen(t, path, ReadOnly)
	wantRows(t, untouched, "a")
	must(t, untouched.Close())

	db, err := open(t.Context(), path, Options{Mode: Serve}, later)
	must(t, err)
	defer db.Close()
	wantRows(t, db)
	backups, _ := filepath.Glob(path + ".before-v*")
	if len(backups) != 1 {
		t.Fatalf("the backups are %v", backups)
	}
	wantPrivate(t, backups[0])
	wantRows(t, mustOpen(t, backups[0], ReadOnly), "a")
}

func TestReadingLeavesNoTrace(t *testing.T) {
	t.Parallel()
	path, plain := tempPath(t), tempPath(t)
	_, err := Open(t.Context(), path, Options{})
	wantError(t, err, "no such file")
	must(t, createPrivate(path))
	_, err = Open(t.Context(), path, Options{})
	wantError(t, err, "empty")
	db := mustOpen(t, path, Serve)
	must(t, db.Write(t.Context(), put("a")))
	must(t, db.Close())
	must(t, os.WriteFile(plain, contents(t, path), 0o400))

	reader := mustOpen(t, plain, ReadOnly)
	wantRows(t, reader, "a")
	if err := reader.Write(t.Context(), put("b")); !errors.Is(err, ErrReadOnly) {
		t.Errorf("a write gives %v", err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(plain)); len(entries) != 1 || !bytes.Equal(contents(t, path), contents(t, plain)) {
		t.Errorf("reading changed the copy or its folder: %v", entries)
	}
}
