package simulation

import (
	"context"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

var errDisk = errors.New("simulated disk failure")

// disk wraps SQLite's connector so that any prepared statement can be made to
// fail. The service prepares all of its statements, COMMIT too.
type disk struct {
	driver.Connector
	faults *faults
}

func (f *faults) connector(dsn string) (driver.Connector, error) {
	base, err := sqlite.NewConnector(dsn)
	return disk{base, f}, err
}

func (d disk) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := d.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return diskConn{conn.(sqliteConn), d.faults}, nil
}

// sqliteConn is all that the driver asks a wrapper to pass on.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type diskConn struct {
	sqliteConn
	faults *faults
}

func (c diskConn) Unwrap() driver.Conn { return c.sqliteConn }

func (c diskConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	statement, err := c.sqliteConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return diskStmt{statement.(sqliteStmt), query, c.faults}, nil
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type diskStmt struct {
	sqliteStmt
	query  string
	faults *faults
}

func (s diskStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	fault := s.faults.at(point{write, s.query})
	if !fault.fails {
		return s.sqliteStmt.ExecContext(ctx, args)
	}
	if fault.after {
		_, _ = s.sqliteStmt.ExecContext(ctx, args)
	}
	return nil, errDisk
}

func (s diskStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	if s.faults.at(point{read, s.query}).fails {
		return nil, errDisk
	}
	return s.sqliteStmt.QueryContext(ctx, args)
}
