package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
	"unicode/utf8"
)

// A session is one connection, with its prepared statements. Unlike a pool it
// never reconnects unseen, which would drop a lock or open another file.
type session struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	// ctx bounds the statements of the work in hand.
	ctx context.Context
}

// newSession takes over pool.
func newSession(ctx context.Context, pool *sql.DB) (*session, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		_ = pool.Close()
		return nil, err
	}
	return &session{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}, ctx: ctx}, nil
}

func (q *session) close() {
	for _, statement := range q.statements {
		_ = statement.Close()
	}
	_ = q.conn.Close()
	_ = q.pool.Close()
}

// script runs statements that take no arguments.
func (q *session) script(text string) error {
	_, err := q.conn.ExecContext(q.ctx, text)
	return err
}

func (q *session) prepare(query string) (*sql.Stmt, error) {
	if statement := q.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := q.conn.PrepareContext(q.ctx, query)
	if err == nil {
		q.statements[query] = statement
	}
	return statement, err
}

// exec reports whether the statement changed a row.
func (q *session) exec(query string, args ...any) (bool, error) {
	statement, err := q.prepare(query)
	if err != nil {
		return false, err
	}
	result, err := statement.ExecContext(q.ctx, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// each scans every row into fields, and then calls next.
func (q *session) each(query string, args []any, next func(), fields ...any) error {
	return q.while(query, args, func() bool {
		next()
		return true
	}, fields...)
}

// while is each, but stops once next reports false.
func (q *session) while(query string, args []any, next func() bool, fields ...any) error {
	statement, err := q.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(q.ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil || !next() {
			return err
		}
	}
	return rows.Err()
}

// row scans the query's only row, if it has one.
func (q *session) row(query string, args []any, fields ...any) (found bool, err error) {
	err = q.each(query, args, func() { found = true }, fields...)
	return found, err
}

// text makes s fit a column: PostgreSQL takes neither NUL nor broken UTF-8.
func text(s string, maxBytes int) string {
	s = strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
	if len(s) <= maxBytes {
		return s
	}
	for !utf8.RuneStart(s[maxBytes]) {
		maxBytes--
	}
	return s[:maxBytes]
}

// Times are saved as Unix milliseconds, and the zero time as 0.
func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

type millis struct{ to *time.Time }

func (m millis) Scan(column any) error {
	var n sql.NullInt64
	err := n.Scan(column)
	*m.to = time.Time{}
	if n.Int64 != 0 {
		*m.to = time.UnixMilli(n.Int64).UTC()
	}
	return err
}
