package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
	"onekit/server/admin"
)

const (
	carryTimeout = 30 * time.Minute
	// keepBodies is how long a delivery's body is kept.
	keepBodies = 90 * 24 * time.Hour
)

// BackupConfig says how the service backs itself up.
type BackupConfig struct {
	Every   time.Duration // 0 takes none
	Dir     string        // "backups" beside the database if empty
	Keep    int
	Command string // run by sh with the new file as $1, to carry it off the machine
}

// checkEvery is short, so that a restart doesn't put off the next backup and a failed one is soon tried again.
func (c BackupConfig) checkEvery() time.Duration {
	return min(cmp.Or(c.Every, time.Hour), 5*time.Minute)
}

const backupSubject journal.Subject = "job:scheduled-backup"

// backupAge is the time since the last good backup, or since the file's first start.
func (s *Server) backupAge(ctx context.Context) (time.Duration, error) {
	last, err := schema.LastBackup.At(s.db.Read(ctx))
	if last == 0 && err == nil {
		last, err = firstStart.At(s.db.Read(ctx))
	}
	return s.db.Now().Sub(last), err
}

// localBackup names the newest scheduled backup. It becomes schema.LastBackup once it has been carried off.
const localBackup schema.Mark = "local_backup"

// backUp takes a backup if one is due, and carries it off.
func (s *Server) backUp(ctx context.Context) error {
	if age, err := s.backupAge(ctx); s.config.Backups.Every == 0 || age < s.config.Backups.Every || err != nil {
		return err
	}
	takenAt, path, failure := s.freshBackup(ctx)
	if failure == nil {
		failure = carryOff(ctx, s.config.Backups.Command, path)
	}
	if failure != nil && ctx.Err() == nil {
		s.log.Error("the backup failed", "error", failure)
	}
	return s.db.Write(ctx, func(tx *schema.Tx) error {
		if failure != nil {
			journal.Open(tx, journal.Problem{Kind: journal.BackupFailed, Subject: backupSubject, Cause: "the scheduled backup failed", Private: failure.Error()})
			return nil
		}
		schema.LastBackup.Set(tx, takenAt, path)
		journal.Close(tx, backupSubject, journal.BackupFailed, journal.BackupStale)
		return nil
	})
}

// freshBackup takes a backup unless a recent one only waits to be carried off,
// so that the retries of a failing command don't push the older backups out.
func (s *Server) freshBackup(ctx context.Context) (takenAt schema.Time, path string, err error) {
	config, now := s.config.Backups, s.db.Now()
	if takenAt, err = localBackup.At(s.db.Read(ctx)); err != nil {
		return 0, "", err
	}
	if now.Sub(takenAt) < config.Every {
		path, err = localBackup.Note(s.db.Read(ctx))
		return takenAt, path, err
	}
	dir := cmp.Or(config.Dir, filepath.Join(filepath.Dir(s.config.DB), "backups"))
	prefix := strings.TrimSuffix(filepath.Base(s.config.DB), ".db") + "-"
	path = filepath.Join(dir, prefix+now.Time().Format(backupTime)+".db")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, "", err
	}
	// Pruning follows a failure too, since the drafts that a crash left may be what fills the disk.
	err = schema.Backup(ctx, s.config.DB, path, schema.BackupOptions{Now: now})
	if err = errors.Join(err, pruneBackups(dir, prefix, config.Keep)); err != nil {
		return 0, "", err
	}
	return now, path, s.db.Write(ctx, func(tx *schema.Tx) error { localBackup.Set(tx, now, path); return nil })
}

const backupTime = "20060102T150405Z"

// pruneBackups keeps the newest backups, and removes no file that the service did not name.
func pruneBackups(dir, prefix string, keep int) error {
	entries, err := os.ReadDir(dir)
	errs := []error{err}
	for _, entry := range slices.Backward(entries) {
		if _, err := time.Parse(backupTime+".db", strings.TrimPrefix(entry.Name(), prefix)); err == nil && strings.HasPrefix(entry.Name(), prefix) {
			if keep--; keep >= 0 {
				continue
			}
		} else if draft, _ := filepath.Match(schema.DraftPattern, entry.Name()); !draft || !abandoned(entry) {
			continue
		}
		errs = append(errs, os.Remove(filepath.Join(dir, entry.Name())))
	}
	return errors.Join(errs...)
}

// abandoned reports whether a draft is too old to be one that a command is still writing.
func abandoned(draft os.DirEntry) bool {
	info, err := draft.Info()
	return err == nil && time.Since(info.ModTime()) > time.Hour
}

func carryOff(ctx context.Context, command, path string) error {
	if command == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, carryTimeout)
	defer cancel()
	// The path is an argument and never part of the script. Output is dropped, since it may hold the command's secrets.
	if err := exec.CommandContext(ctx, "sh", "-c", command, "onekit-backup", path).Run(); err != nil {
		return fmt.Errorf("ONEKIT_BACKUP_COMMAND: %w; run it by hand with %s as $1 to see why", err, path)
	}
	return nil
}

// upkeep prunes old bodies, and notices a backup that hangs or never runs.
func (s *Server) upkeep(ctx context.Context) error {
	age, err := s.backupAge(ctx)
	if err != nil {
		return err
	}
	// Just after a long stop the backup is old, and the backup job is about to mend that.
	every := s.config.Backups.Every
	stale := every > 0 && min(age, s.db.Now().Sub(s.startedAt)) > admin.BackupStaleAfter(every)
	for after := int64(0); ; stale = false {
		err := s.db.Write(ctx, func(tx *schema.Tx) error {
			if stale {
				journal.Open(tx, journal.Problem{Kind: journal.BackupStale, Subject: backupSubject, Cause: fmt.Sprintf("no backup has succeeded for %s", age.Round(time.Hour))})
			}
			after = inbox.Prune(tx, tx.Now.Add(-keepBodies), after)
			return nil
		})
		if err != nil || after == 0 {
			return err
		}
		s.intake.giveWay(ctx)
	}
}
