// Package backup takes the scheduled backups, and runs the command that copies them off the machine.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"onekit/internal/journal"
	"onekit/schema"
)

const commandTimeout = 30 * time.Minute

// Config says how the service backs itself up.
type Config struct {
	Every   time.Duration // 0 takes none
	Dir     string        // "backups" beside the database if empty
	Keep    int
	Command string // run by sh with the new file as $1, to copy it off the machine
}

// CheckEvery is short, so that a restart doesn't put off the next backup and a failed one is soon tried again.
func (c Config) CheckEvery() time.Duration {
	return min(cmp.Or(c.Every, time.Hour), 5*time.Minute)
}

// StaleAfter is the age at which a backup is a problem: two have been missed.
func (c Config) StaleAfter() time.Duration { return 2*c.Every + time.Hour }

// Service takes the backups of one file.
type Service struct {
	Config
	DB        *schema.DB
	Log       *slog.Logger
	StartedAt schema.Time
}

const subject journal.Subject = "job:scheduled-backup"

// age is the time since the last good backup, or since the file's first start.
func (s *Service) age(ctx context.Context) (time.Duration, error) {
	last, err := schema.LastBackup.At(s.DB.Read(ctx))
	if last == 0 && err == nil {
		last, err = schema.FirstStart.At(s.DB.Read(ctx))
	}
	return s.DB.Now().Sub(last), err
}

// localBackup names the newest scheduled backup. It becomes schema.LastBackup once it has been copied off.
const localBackup schema.Mark = "local_backup"

// Run takes a backup if one is due, and copies it off the machine.
func (s *Service) Run(ctx context.Context) error {
	if age, err := s.age(ctx); s.Every == 0 || age < s.Every || err != nil {
		return err
	}
	takenAt, path, failure := s.freshBackup(ctx)
	if failure == nil {
		failure = runCommand(ctx, s.Command, path)
	}
	if failure != nil && ctx.Err() == nil {
		s.Log.Error("the backup failed", "error", failure)
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		if failure != nil {
			journal.Open(tx, journal.Problem{Kind: journal.BackupFailed, Subject: subject, Cause: "the scheduled backup failed", Private: failure.Error()})
			return nil
		}
		schema.LastBackup.Set(tx, takenAt, path)
		journal.Close(tx, subject, journal.BackupFailed, journal.BackupStale)
		return nil
	})
}

// freshBackup takes a backup unless a recent one only waits to be copied off,
// so that the retries of a failing command don't push the older backups out.
func (s *Service) freshBackup(ctx context.Context) (takenAt schema.Time, path string, err error) {
	config, now := s.Config, s.DB.Now()
	if takenAt, err = localBackup.At(s.DB.Read(ctx)); err != nil {
		return 0, "", err
	}
	if now.Sub(takenAt) < config.Every {
		path, err = localBackup.Note(s.DB.Read(ctx))
		return takenAt, path, err
	}
	dir := cmp.Or(config.Dir, filepath.Join(filepath.Dir(s.DB.Path()), "backups"))
	prefix := strings.TrimSuffix(filepath.Base(s.DB.Path()), ".db") + "-"
	path = filepath.Join(dir, prefix+now.Time().Format(backupTime)+".db")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, "", err
	}
	// Pruning follows a failure too, since the drafts that a crash left may be what fills the disk.
	err = schema.Backup(ctx, s.DB.Path(), path, schema.BackupOptions{Now: now})
	if err = errors.Join(err, pruneBackups(dir, prefix, config.Keep)); err != nil {
		return 0, "", err
	}
	return now, path, s.DB.Write(ctx, func(tx *schema.Tx) error { localBackup.Set(tx, now, path); return nil })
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

func runCommand(ctx context.Context, command, path string) error {
	if command == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	// The path is an argument and never part of the script. Output is dropped, since it may hold the command's secrets.
	if err := exec.CommandContext(ctx, "sh", "-c", command, "onekit-backup", path).Run(); err != nil {
		return fmt.Errorf("ONEKIT_BACKUP_COMMAND: %w; run it by hand with %s as $1 to see why", err, path)
	}
	return nil
}

// CheckAge notices a backup that hangs or never runs.
func (s *Service) CheckAge(ctx context.Context) error {
	age, err := s.age(ctx)
	// Just after a long stop the backup is old, and Run is about to take one.
	if err != nil || s.Every == 0 || min(age, s.DB.Now().Sub(s.StartedAt)) <= s.StaleAfter() {
		return err
	}
	return s.DB.Write(ctx, func(tx *schema.Tx) error {
		journal.Open(tx, journal.Problem{Kind: journal.BackupStale, Subject: subject, Cause: fmt.Sprintf("no backup has succeeded for %s", age.Round(time.Hour))})
		return nil
	})
}
