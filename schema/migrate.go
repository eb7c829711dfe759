package schema

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// applicationID is set by the first migration, and identifies a file as onekit's.
const applicationID = 0x6f6e6b74

var errEmpty = errors.New("it is empty")

//go:embed migrations/*.sql
var embedded embed.FS

func migrations() fs.FS {
	folder, _ := fs.Sub(embedded, "migrations") // fails only for a malformed name
	return folder
}

// versions returns the file's schema version and the newest that we know. It
// asks SQLite itself: goose's status calls may write, and accept a newer schema.
func versions(ctx context.Context, pool *sql.DB, migrations fs.FS) (have, want int, err error) {
	files, err := fs.Glob(migrations, "*.sql")
	if err != nil {
		return 0, 0, err
	}
	want = len(files)

	var application, tables int
	err = pool.QueryRowContext(ctx, `SELECT application_id,
		(SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('goose_db_version', 'sqlite_sequence'))
		FROM pragma_application_id`).Scan(&application, &tables)
	if err != nil || tables == 0 {
		return 0, want, err
	}
	if application != applicationID {
		return 0, want, errors.New("it is not a onekit database")
	}
	if err := pool.QueryRowContext(ctx, "SELECT max(version_id) FROM goose_db_version").Scan(&have); err != nil {
		return 0, want, err
	}
	if have > want {
		return have, want, fmt.Errorf("its schema is version %d, newer than this onekit's %d; upgrade onekit", have, want)
	}
	return have, want, nil
}

func (db *DB) migrate(ctx context.Context, migrations fs.FS) error {
	have, want, err := versions(ctx, db.writePool, migrations)
	if err != nil || have == want {
		return err
	}
	// goose takes no lock on SQLite, and an older service must not have its schema changed under it.
	if db.lock == nil {
		held, err := lock(db.path)
		if err != nil {
			return fmt.Errorf("it needs a migration: %w", err)
		}
		defer held.Close()
	}
	if have > 0 {
		before := fmt.Sprintf("%s.before-v%d", db.path, want)
		if err := backup(ctx, db.path, before, BackupOptions{Now: db.Now()}, migrations); err != nil {
			return fmt.Errorf("backing up before the migration: %w", err)
		}
	}
	return applyMigrations(ctx, db.writePool, migrations)
}

// migrateCopy migrates a file that nothing else has open, so it takes no lock and no backup.
func migrateCopy(ctx context.Context, path string, migrations fs.FS) error {
	pool, err := connect(nil, writerDSN(path))
	if err != nil {
		return err
	}
	pool.SetMaxOpenConns(1)
	if err = applyMigrations(ctx, pool, migrations); err != nil {
		err = fmt.Errorf("migrating the copy: %w", err)
	}
	return errors.Join(err, pool.Close())
}

func applyMigrations(ctx context.Context, pool *sql.DB, migrations fs.FS) error {
	// The provider is not closed, since that would close the pool.
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, migrations, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
