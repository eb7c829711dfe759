package schema

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
)

// openSnapshot returns a read pool on a migrated copy of a file that has an older schema.
//
// The copy holds personal data, so it is deleted as soon as every connection has it open.
// The system frees it when they close, even if the process is killed or its pipe breaks.
func openSnapshot(ctx context.Context, source string, migrations fs.FS) (*sql.DB, error) {
	dir, err := os.MkdirTemp("", "onekit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "snapshot.db")
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if err := vacuumInto(ctx, source, path); err != nil {
		return nil, fmt.Errorf("copying it to %s: %w", os.TempDir(), err)
	}
	if err := migrateCopy(ctx, path, migrations); err != nil {
		return nil, err
	}

	connector, err := sqlite.NewConnector(dsn(path, commandParameters+"&immutable=1"))
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(permanentConnector{connector})
	pool.SetMaxIdleConns(readers)
	for range readers {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return nil, errors.Join(err, pool.Close())
		}
		defer conn.Close() // back to the pool, once all are open
	}
	return pool, nil
}

// permanentConnector makes connections that the pool never discards. The driver has the
// pool replace one whose query was cancelled, but a deleted file can't be opened again.
type permanentConnector struct{ driver.Connector }

func (c permanentConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	// Embedding only driver.Conn hides IsValid and ResetSession.
	return struct{ driver.Conn }{conn}, nil
}
