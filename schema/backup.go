package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// BackupOptions say how to make a copy.
type BackupOptions struct {
	Now Time
	// Redact, if set, removes what the copy must not hold. It is written for the
	// current schema, so a redacted copy is migrated first.
	Redact func(*Tx) error
}

// Backup copies the file at source, which may be in use, to target. The copy
// is checked and on disk before it gets its name, and a service started on it
// comes up paused. It replaces an earlier backup, and no other file. Unless it
// is redacted it keeps the source's schema, so the release that wrote that can restore it.
func Backup(ctx context.Context, source, target string, options BackupOptions) error {
	return backup(ctx, source, target, options, migrations())
}

func backup(ctx context.Context, source, target string, options BackupOptions, migrations fs.FS) error {
	if exists(target) && (sameFile(source, target) || !isBackup(ctx, target)) {
		return fmt.Errorf("%s exists and is not an earlier backup; choose another name", target)
	}
	if _, err := markOfFile(ctx, source, Copied); err != nil {
		return fmt.Errorf("reading %s: %w", source, err)
	}
	if options.Redact == nil {
		migrations = nil
	}
	draft, err := draftCopy(ctx, source, target, options, migrations)
	if err != nil {
		return err
	}
	return publish(draft, target)
}

// Restore puts a checked, migrated and paused copy of source at path. It returns
// the name under which it kept the file that was there, if there was one.
func Restore(ctx context.Context, source, path string, now Time) (kept string, err error) {
	return restore(ctx, source, path, now, migrations())
}

func restore(ctx context.Context, source, path string, now Time, migrations fs.FS) (kept string, err error) {
	if sameFile(source, path) {
		return "", fmt.Errorf("%s is the database itself", source)
	}
	held, err := lock(path)
	if err != nil {
		return "", err
	}
	defer held.Close()
	if redacted, err := markOfFile(ctx, source, Redacted); err != nil {
		return "", fmt.Errorf("reading %s: %w", source, err)
	} else if redacted {
		return "", fmt.Errorf("%s is redacted: it has no addresses to ship to", source)
	}
	path = resolve(path) // replace the file, not a link to it
	draft, err := draftCopy(ctx, source, path, BackupOptions{Now: now}, migrations)
	if err != nil {
		return "", err
	}
	replaced := path + ".replaced-" + now.Time().Format("20060102T150405.000Z")
	if exists(path) {
		// Link and don't rename: after a crash here, a service must not find the path empty and start a new database.
		if err := os.Link(path, replaced); err != nil {
			return "", errors.Join(err, os.Remove(draft))
		}
		kept = replaced
	}
	// SQLite would replay the old log into the new file.
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if err := os.Rename(path+suffix, replaced+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return kept, errors.Join(err, os.Remove(draft))
		}
	}
	return kept, publish(draft, path)
}

// DraftPattern matches the unfinished copies that a crash leaves in a folder.
const DraftPattern = ".onekit-draft-*"

// draftCopy writes a finished copy under a temporary name beside target. With nil migrations it keeps the source's schema.
func draftCopy(ctx context.Context, source, target string, options BackupOptions, migrations fs.FS) (string, error) {
	// VACUUM INTO accepts an empty file, and so keeps its mode of 0600.
	file, err := os.CreateTemp(filepath.Dir(target), DraftPattern)
	if err != nil {
		return "", err
	}
	draft := file.Name()
	err = file.Close()
	if err == nil {
		err = vacuumInto(ctx, source, draft)
	}
	if err == nil && migrations != nil {
		err = migrateCopy(ctx, draft, migrations)
	}
	if err == nil {
		err = finishDraft(ctx, draft, options)
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("copying %s: %w", source, err), os.Remove(draft))
	}
	return draft, nil
}

func vacuumInto(ctx context.Context, source, target string) error {
	pool, err := connectReadOnly(nil, source, readerParameters)
	if err != nil {
		return err
	}
	defer pool.Close()
	// An absolute name can't be mistaken for a file: URI.
	if target, err = filepath.Abs(target); err != nil {
		return err
	}
	_, err = pool.ExecContext(ctx, "VACUUM INTO ?", target)
	return err
}

func finishDraft(ctx context.Context, draft string, options BackupOptions) error {
	// No journal or sync is needed: a failed draft is deleted, and publish syncs a good one.
	// The integrity check looks each row up in each index, which is slow in a small cache.
	pool, err := connect(nil, dsn(draft, "mode=rw&_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=cache_size(-32768)"))
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	prepared := &statements{prepare: conn.PrepareContext}
	defer prepared.close()

	tx := newTx(prepared, options.Now)
	err = tx.transact(func() {
		Copied.Set(tx, tx.Now, "")
		Paused.Set(tx, tx.Now, "this file is a backup")
		if options.Redact != nil {
			Redacted.Set(tx, tx.Now, "")
			tx.Fail(options.Redact(tx))
		}
	})
	if err != nil {
		return err
	}
	if options.Redact != nil {
		// Rewriting the file removes the deleted data that remains in unused space.
		if _, err := conn.ExecContext(ctx, "VACUUM"); err != nil {
			return err
		}
	}
	faults, err := CheckIntegrity(Reader{ctx: ctx, statements: prepared})
	if err == nil && len(faults) > 0 {
		err = fmt.Errorf("the copy is damaged: %s", faults[0])
	}
	return err
}

// CheckIntegrity returns what SQLite finds wrong with the file's structure and constraints.
func CheckIntegrity(r Reader) ([]string, error) {
	return Column[string](r, "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'")
}

// publish syncs a draft, renames it to target, and syncs the folder.
func publish(draft, target string) error {
	err := syncPath(draft)
	if err == nil {
		err = os.Rename(draft, target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return syncPath(filepath.Dir(target))
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func isBackup(ctx context.Context, path string) bool {
	copied, err := markOfFile(ctx, path, Copied)
	return err == nil && copied && !inUse(path)
}

// markOfFile reports whether a onekit file, of this schema version or an older one, has the mark.
func markOfFile(ctx context.Context, path string, mark Mark) (bool, error) {
	pool, err := connectReadOnly(nil, path, readerParameters)
	if err != nil {
		return false, err
	}
	defer pool.Close()
	if have, _, err := versions(ctx, pool, migrations()); err != nil {
		return false, err
	} else if have == 0 {
		return false, errEmpty
	}
	err = pool.QueryRowContext(ctx, "SELECT 1 FROM marks WHERE name = ?", mark).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}
