package schema

import (
	"context"
	"database/sql"
	"strings"
	"sync"
)

// Reader runs queries: on the read pool, or inside a Tx, where it sees the transaction's own writes.
type Reader struct {
	ctx        context.Context
	statements *statements
	tx         *Tx // nil on the pool
}

// statements prepares each query once. The driver reuses a statement only while its *sql.Stmt is kept.
type statements struct {
	prepare func(context.Context, string) (*sql.Stmt, error)
	byQuery sync.Map
}

func (s *statements) get(ctx context.Context, query string) (*sql.Stmt, error) {
	if kept, ok := s.byQuery.Load(query); ok {
		return kept.(*sql.Stmt), nil
	}
	statement, err := s.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	if kept, raced := s.byQuery.LoadOrStore(query, statement); raced {
		return kept.(*sql.Stmt), statement.Close()
	}
	return statement, nil
}

func (s *statements) close() {
	for _, kept := range s.byQuery.Range {
		_ = kept.(*sql.Stmt).Close()
	}
}

// Each calls visit with every row in turn. fields says where a row's columns go.
func Each[T any](r Reader, fields func(*T) []any, visit func(T) error, query string, args ...any) (err error) {
	if r.tx != nil {
		if r.tx.err != nil {
			return r.tx.err
		}
		defer func() { r.tx.Fail(err) }()
	}
	statement, err := r.statements.get(r.ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(r.ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// All returns every row. It is never nil without an error, so it encodes as a JSON array.
func All[T any](r Reader, fields func(*T) []any, query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(r, fields, func(row T) error { all = append(all, row); return nil }, query, args...)
	return all, err
}

// One returns the row of a query that has at most one, or nil.
func One[T any](r Reader, fields func(*T) []any, query string, args ...any) (*T, error) {
	var found *T
	err := Each(r, fields, func(row T) error { found = &row; return nil }, query, args...)
	return found, err
}

// Column returns the only column of every row.
func Column[T any](r Reader, query string, args ...any) ([]T, error) {
	return All(r, func(value *T) []any { return []any{value} }, query, args...)
}

// Value returns the only column of the first row, or the zero value if there is no row.
func Value[T any](r Reader, query string, args ...any) (value T, err error) {
	values, err := Column[T](r, query, args...)
	if len(values) > 0 {
		value = values[0]
	}
	return value, err
}

// Placeholders returns one "?" for each name in a comma-separated list of columns.
func Placeholders(columns string) string {
	return "?" + strings.Repeat(", ?", strings.Count(columns, ","))
}
