package schema

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
)

const (
	readers     = 4
	busyTimeout = "10000" // milliseconds to wait for another process's write
)

func dsn(path, parameters string) string {
	return "file:" + url.PathEscape(path) + "?_pragma=busy_timeout(" + busyTimeout + ")&" + parameters
}

func writerDSN(path string) string {
	return dsn(path, "mode=rw&_txlock=immediate&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)"+
		"&_pragma=secure_delete(1)&_pragma=temp_store(MEMORY)&_pragma=cache_size(-8192)")
}

// configureWriter turns on write-ahead logging, once the file is known to be ours. It reads
// back the settings that durability depends on, because SQLite ignores a misspelt one.
func configureWriter(ctx context.Context, conn *sql.Conn) error {
	for _, setting := range []struct{ pragma, want string }{
		{"journal_mode = WAL", "wal"},
		{"synchronous", "2"},
		{"foreign_keys", "1"},
		{"secure_delete", "1"},
	} {
		var got string
		if err := conn.QueryRowContext(ctx, "PRAGMA "+setting.pragma).Scan(&got); err != nil {
			return err
		}
		if got != setting.want {
			return fmt.Errorf("PRAGMA %s gives %s, not %s", setting.pragma, got, setting.want)
		}
	}
	return nil
}

func connect(connector func(string) (driver.Connector, error), dsn string) (*sql.DB, error) {
	if connector == nil {
		connector = sqlite.NewConnector
	}
	made, err := connector(dsn)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(made), nil
}

const (
	readerParameters = "mode=ro&_pragma=cache_size(-1024)"
	// A command is short-lived, so it can use a larger cache than the service. An audit needs it.
	commandParameters = "mode=ro&_pragma=cache_size(-65536)"
)

// connectReadOnly is for a process that has no writer on the file.
func connectReadOnly(connector func(string) (driver.Connector, error), path, parameters string) (*sql.DB, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file; name it with --db or ONEKIT_DB")
	}
	// immutable=1 reads a file without creating side files, so it works in a read-only folder.
	// It is safe only if nobody writes to the file: a copy with no log or lock beside it,
	// or a stopped service's file in a folder where SQLite could not create a log.
	if !inUse(path) || !exists(resolve(path)+"-wal") && unix.Access(filepath.Dir(resolve(path)), unix.W_OK) != nil {
		parameters += "&immutable=1"
	}
	return connect(connector, dsn(path, parameters))
}

// inUse reports whether the file has been served, or has a writer's log beside it.
func inUse(path string) bool { return exists(lockPath(path)) || exists(resolve(path)+"-wal") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
