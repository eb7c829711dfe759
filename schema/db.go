// Package schema opens the SQLite file, migrates it, runs its one writer and backs it up.
package schema

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Mode says what the opener may do.
type Mode int

const (
	// ReadOnly never writes to the file. One with an older schema is read from a
	// migrated temporary copy, which shows the file as it was at Open.
	ReadOnly Mode = iota
	// ReadWrite is for commands, which may run beside the service.
	ReadWrite
	// Serve holds the instance lock until Close.
	Serve
)

// ErrReadOnly is returned by a write to a file that was opened ReadOnly.
var ErrReadOnly = errors.New("the database is open read-only")

// Options say how to open a file.
type Options struct {
	Mode Mode
	Now  func() time.Time // time.Now if nil
	// Connector makes the connections for a DSN. It is SQLite's own if nil.
	Connector func(dsn string) (driver.Connector, error)
}

// DB is an open file.
type DB struct {
	path       string
	now        func() time.Time
	lock       *flock.Flock
	readPool   *sql.DB
	statements *statements
	writePool  *sql.DB
	writer     *writer
}

// Open opens the file at path. Unless it is ReadOnly, it creates and migrates it.
func Open(ctx context.Context, path string, options Options) (*DB, error) {
	return open(ctx, path, options, migrations())
}

func open(ctx context.Context, path string, options Options, migrations fs.FS) (*DB, error) {
	db := &DB{path: path, now: options.Now}
	if db.now == nil {
		db.now = time.Now
	}
	var err error
	if options.Mode != ReadOnly {
		err = db.openWriter(ctx, options, migrations)
	}
	if err == nil {
		err = db.openReaders(ctx, options, migrations)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return db, nil
}

func (db *DB) openWriter(ctx context.Context, options Options, migrations fs.FS) (err error) {
	if options.Mode == Serve {
		if db.lock, err = lock(db.path); err != nil {
			return err
		}
	}
	if err := createPrivate(db.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if db.writePool, err = connect(options.Connector, writerDSN(db.path)); err != nil {
		return err
	}
	db.writePool.SetMaxOpenConns(1)
	if err := db.migrate(ctx, migrations); err != nil {
		return err
	}
	if err := restrictMode(db.path); err != nil {
		return err
	}
	conn, err := db.writePool.Conn(ctx)
	if err != nil {
		return err
	}
	if err := configureWriter(ctx, conn); err != nil {
		return errors.Join(err, conn.Close())
	}
	db.writer = startWriter(conn, db.Now)
	return nil
}

func (db *DB) openReaders(ctx context.Context, options Options, migrations fs.FS) (err error) {
	if db.writer == nil {
		db.readPool, err = openReadOnly(ctx, db.path, options, migrations)
	} else {
		db.readPool, err = connect(options.Connector, dsn(db.path, readerParameters))
	}
	if err != nil {
		return err
	}
	db.readPool.SetMaxOpenConns(readers)
	db.readPool.SetMaxIdleConns(readers)
	db.statements = &statements{prepare: db.readPool.PrepareContext}
	return nil
}

// openReadOnly returns a pool on the file, or on a migrated copy if its schema is older.
func openReadOnly(ctx context.Context, path string, options Options, migrations fs.FS) (*sql.DB, error) {
	pool, err := connectReadOnly(options.Connector, path, commandParameters)
	if err != nil {
		return nil, err
	}
	have, want, err := versions(ctx, pool, migrations)
	if err == nil && have == want {
		return pool, nil
	}
	if err := errors.Join(err, pool.Close()); err != nil {
		return nil, err
	}
	if have == 0 {
		return nil, errEmpty
	}
	return openSnapshot(ctx, path, migrations)
}

// Close finishes the waiting writes, checkpoints the log and releases the lock.
func (db *DB) Close() error {
	var errs []error
	// Readers go first, so that the writer is the last connection and removes the log.
	if db.readPool != nil {
		db.statements.close()
		errs = append(errs, db.readPool.Close())
	}
	if db.writer != nil {
		errs = append(errs, db.writer.close())
	}
	if db.writePool != nil {
		errs = append(errs, db.writePool.Close())
	}
	if db.lock != nil {
		errs = append(errs, db.lock.Close())
	}
	return errors.Join(errs...)
}

// Path is where the file is.
func (db *DB) Path() string { return db.path }

// ReadOnly reports whether writes are refused.
func (db *DB) ReadOnly() bool { return db.writer == nil }

// Failing reports whether a write has failed for lack of space or an I/O error, and no WriteFirst has found space since.
func (db *DB) Failing() bool { return db.writer.failing.Load() }

// probeSpace writes and deletes a row larger than a typical webhook. A smaller
// write is no test, because it may still fit on a full disk.
func probeSpace(tx *Tx) error {
	const filler Mark = "filler"
	filler.Set(tx, tx.Now, strings.Repeat(" ", 64<<10))
	filler.Clear(tx)
	return nil
}

// Now reads the injected clock.
func (db *DB) Now() Time { return At(db.now()) }

// Read returns a Reader on the pool. It sees what has been committed.
func (db *DB) Read(ctx context.Context) Reader {
	return Reader{ctx: ctx, statements: db.statements}
}

// Write runs work on the writer and returns once it is on disk. An error rolls
// it back. work must not call the network, nor Write.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	if db.writer == nil {
		return ErrReadOnly
	}
	return db.writer.submit(ctx, &db.writer.normal, work)
}

// WriteFirst is Write for intake: it goes ahead of other work, and wakes no watcher.
func (db *DB) WriteFirst(ctx context.Context, work func(*Tx) error) error {
	if db.Failing() && db.writer.submit(ctx, &db.writer.intake, probeSpace) == nil {
		db.writer.failing.Store(false)
	}
	return db.writer.submit(ctx, &db.writer.intake, work)
}

// Watch returns a channel that is signalled after each commit of a Write in this process.
func (db *DB) Watch() chan struct{} {
	wake := make(chan struct{}, 1)
	db.writer.mu.Lock()
	defer db.writer.mu.Unlock()
	db.writer.watchers = append(db.writer.watchers, wake)
	return wake
}

// createPrivate makes an empty file that only its owner can read; SQLite gives
// the log the same mode. It never opens an existing file, because closing one
// would drop the locks that this process holds on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// restrictMode sets mode 0600 on a file that was put in place by hand.
func restrictMode(path string) error {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		// A permission error means that another user owns the file and shares it on purpose.
		if err := os.Chmod(resolve(path)+suffix, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
