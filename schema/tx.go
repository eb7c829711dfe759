package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrConflict means that a row was not in the state that a change expected.
var ErrConflict = errors.New("the row has changed")

// Tx is one unit of work on the writer. Like a bufio.Writer it remembers its
// first failure: later statements do nothing, and the whole unit rolls back
// with that error. So helpers that only write have no error to return.
type Tx struct {
	Reader
	// Now is the time of everything that the transaction writes.
	Now Time

	err   error
	marks map[Mark]markRow // those read so far
	// rolledBack is set once SQLite has rolled back more than a savepoint, as it may on a full disk.
	rolledBack bool
	// diskFailed is set once a statement has met a full disk or an I/O error, even if a savepoint contained the failure.
	diskFailed bool
}

func newTx(statements *statements, now Time) *Tx {
	tx := &Tx{Now: now, marks: make(map[Mark]markRow)}
	// Writes are never cancelled, because an interrupted one can succeed and still return an error.
	tx.Reader = Reader{ctx: context.Background(), statements: statements, tx: tx}
	return tx
}

// Fail makes the unit of work roll back with err, unless that is nil or it has failed already.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Exec runs a statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) int64 {
	return tx.exec(sql.Result.RowsAffected, query, args)
}

// Insert runs an INSERT and returns the new row's id.
func (tx *Tx) Insert(query string, args ...any) int64 {
	return tx.exec(sql.Result.LastInsertId, query, args)
}

// ExecOne runs a statement that must change exactly one row, or fails with ErrConflict.
func (tx *Tx) ExecOne(query string, args ...any) {
	if tx.Exec(query, args...) != 1 {
		tx.Fail(ErrConflict)
	}
}

func (tx *Tx) exec(number func(sql.Result) (int64, error), query string, args []any) int64 {
	if tx.err != nil {
		return 0
	}
	statement, err := tx.statements.get(tx.ctx, query)
	if err != nil {
		tx.err = err
		return 0
	}
	result, err := statement.ExecContext(tx.ctx, args...)
	if err != nil {
		tx.err = err
		return 0
	}
	n, err := number(result)
	tx.err = err
	return n
}

// Try runs work in a savepoint. If it fails or panics, only its own writes are undone.
func (tx *Tx) Try(work func(*Tx) error) error {
	if tx.Exec("SAVEPOINT work"); tx.err != nil {
		return tx.err
	}
	failure := tx.run(work)
	if tx.rolledBack {
		return failure
	}
	tx.err = nil
	if failure != nil {
		clear(tx.marks)
		tx.Exec("ROLLBACK TO work")
	}
	tx.Exec("RELEASE work")
	if tx.err != nil {
		tx.rolledBack, tx.err = true, errors.Join(failure, tx.err)
		return tx.err
	}
	return failure
}

// run returns the transaction's first failure, which may be work's.
func (tx *Tx) run(work func(*Tx) error) error {
	tx.Fail(Safely(func() error { return work(tx) }))
	if failure, ok := errors.AsType[*sqlite.Error](tx.err); ok {
		primary := failure.Code() & 0xff
		tx.diskFailed = tx.diskFailed || primary == sqlite3.SQLITE_FULL || primary == sqlite3.SQLITE_IOERR
	}
	return tx.err
}

// transact runs work between BEGIN IMMEDIATE and COMMIT.
func (tx *Tx) transact(work func()) error {
	if tx.Exec("BEGIN IMMEDIATE"); tx.err == nil {
		work()
	}
	tx.Exec("COMMIT")
	failure := tx.err
	// A ROLLBACK that fails would keep the lock and fail the next BEGIN, so it gets a
	// second try. Both fail harmlessly if SQLite has rolled back already.
	for tries := 0; tx.err != nil && tries < 2; tries++ {
		tx.err = nil
		tx.Exec("ROLLBACK")
	}
	return failure
}

// PanicError is a panic that was turned into an error.
type PanicError struct {
	Value string
	Stack []byte
}

func (e *PanicError) Error() string { return "panic: " + e.Value }

// LogValue puts the stack in the log.
func (e *PanicError) LogValue() slog.Value {
	return slog.GroupValue(slog.String("panic", e.Value), slog.String("stack", string(e.Stack)))
}

// Safely runs work, and returns a panic in it as a *PanicError.
func Safely(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: debug.Stack()}
		}
	}()
	return work()
}
