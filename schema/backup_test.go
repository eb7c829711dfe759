package schema

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestABackupReplacesOnlyAnEarlierBackup(t *testing.T) {
	t.Parallel()
	db, backup, notes := mustOpen(t, tempPath(t), Serve), tempPath(t), tempPath(t)
	options := BackupOptions{Now: 1}
	must(t, Backup(t.Context(), db.Path(), backup, options))
	must(t, db.Write(t.Context(), put("a")))
	must(t, Backup(t.Context(), db.Path(), backup, options))
	must(t, os.WriteFile(notes, []byte("notes"), 0o600))
	restored := tempPath(t)
	_, err := Restore(t.Context(), backup, restored, 1)
	must(t, err)
	for _, target := range []string{db.Path(), notes, restored} {
		wantError(t, Backup(t.Context(), db.Path(), target, options), "not an earlier backup")
	}

	options.Redact = func(*Tx) error { return errors.New("cut short") }
	wantError(t, Backup(t.Context(), db.Path(), backup, options), "cut short")
	if entries, _ := os.ReadDir(filepath.Dir(backup)); len(entries) != 1 {
		t.Errorf("a failed backup left %v", entries)
	}
	wantRows(t, mustOpen(t, backup, ReadOnly), "a")
}

func TestACommandOnABackupReadsItsOwnWrites(t *testing.T) {
	t.Parallel()
	backup := tempPath(t)
	must(t, Backup(t.Context(), mustOpen(t, tempPath(t), Serve).Path(), backup, BackupOptions{Now: 1}))
	db := mustOpen(t, backup, ReadWrite)
	must(t, db.Write(t.Context(), put("a")))
	wantRows(t, db, "a")
}

func TestRestoreKeepsTheOldFileWithItsLog(t *testing.T) {
	t.Parallel()
	db, backup, crashed := mustOpen(t, tempPath(t), Serve), tempPath(t), tempPath(t)
	must(t, db.Write(t.Context(), put("before")))
	must(t, Backup(t.Context(), db.Path(), backup, BackupOptions{Now: 1}))
	if _, err := Restore(t.Context(), backup, db.Path(), 2); !errors.Is(err, ErrRunning) {
		t.Errorf("a restore under a running service gives %v", err)
	}
	// An open read keeps the next write in the log, and a copy made by the writer is what a crash would leave.
	must(t, Each(db.Read(t.Context()), func(name *string) []any { return []any{name} }, func(string) error {
		must(t, db.Write(t.Context(), put("only in the log")))
		return db.Write(t.Context(), func(*Tx) (failures error) {
			for _, suffix := range []string{"", "-wal", "-shm"} {
				data, err := os.ReadFile(db.Path() + suffix)
				failures = errors.Join(failures, err, os.WriteFile(crashed+suffix, data, 0o600))
			}
			return failures
		})
	}, "SELECT subject FROM erased_subjects"))

	kept, err := Restore(t.Context(), backup, crashed, 2)
	must(t, err)
	wantPrivate(t, crashed, kept, kept+"-wal", kept+"-shm")
	restored := mustOpen(t, crashed, Serve)
	wantRows(t, restored, "before")
	wantRows(t, mustOpen(t, kept, ReadOnly), "before", "only in the log")
	if paused, _ := Paused.At(restored.Read(t.Context())); paused == 0 {
		t.Error("the restored file is not paused")
	}
}

func TestRestoreRefusesWhatCouldNotBeServed(t *testing.T) {
	t.Parallel()
	db, redacted, damaged, empty := mustOpen(t, tempPath(t), ReadWrite), tempPath(t), tempPath(t), tempPath(t)
	must(t, db.Write(t.Context(), put("a")))
	must(t, db.Close())
	must(t, Backup(t.Context(), db.Path(), redacted, BackupOptions{Now: 1, Redact: func(*Tx) error { return nil }}))
	before := contents(t, db.Path())
	must(t, os.WriteFile(damaged, before[:len(before)/2], 0o600))
	must(t, createPrivate(empty))
	for backup, words := range map[string]string{redacted: "redacted", damaged: "malformed", empty: "empty", db.Path(): "itself", tempPath(t): "no such file"} {
		_, err := Restore(t.Context(), backup, db.Path(), 2)
		wantError(t, err, words)
	}
	if !bytes.Equal(before, contents(t, db.Path())) {
		t.Error("a refused restore changed the file")
	}
}

func TestScrubRemovesTheCopiesThatSecureDeleteLeaves(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, tempPath(t), Serve)
	random := rand.New(rand.NewPCG(1, 1))
	must(t, db.Write(t.Context(), func(tx *Tx) error {
		for range 12_000 { // rows that grow and shrink, as orders and kits do
			n := random.IntN(4000)
			Mark(fmt.Sprintf("%04d", n)).Set(tx, 1, []string{"SECRET", "public"}[n%2]+strings.Repeat(".", random.IntN(300)))
		}
		return nil
	}))
	must(t, db.Write(t.Context(), func(tx *Tx) error {
		tx.Exec("DELETE FROM marks WHERE note GLOB 'SECRET*'")
		WantScrub(tx)
		return nil
	}))
	must(t, db.Close())
	stale := func(suffix string) int {
		return bytes.Count(contents(t, db.Path()+suffix), []byte("SECRET"))
	}
	t.Logf("secure_delete left %d copies", stale(""))
	if stale("") == 0 {
		t.Fatal("secure_delete left no copy, so this test shows nothing")
	}

	db = mustOpen(t, db.Path(), Serve)
	if wanted, _ := ScrubWanted(db.Read(t.Context())); wanted == 0 {
		t.Error("a restart forgot that a scrub is wanted")
	}
	must(t, db.Scrub(t.Context()))
	if wanted, _ := ScrubWanted(db.Read(t.Context())); wanted != 0 || stale("")+stale("-wal") != 0 {
		t.Errorf("after the scrub %d copies are left, and another is wanted since %s", stale("")+stale("-wal"), wanted)
	}
}
