package store

import (
	"context"
	"database/sql"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
)

// InterruptLedger is the statement that says that the ledger no longer explains the rows.
const InterruptLedger = `DELETE FROM ledger_start; INSERT INTO ledger_start VALUES (-1)`

// DamageRemedy follows the database's own words about damage.
const DamageRemedy = damageRemedy

// IsDamage reports whether err is about a part of the database that cannot be read.
func IsDamage(err error) bool { return isDamage(err) }

// A Conn is one connection to a database that it neither claims nor migrates, for backups and repairs,
// or one that Read or Write lends.
// Its methods are those of a session.
type Conn struct {
	q *session
	// postgres is set by OpenPostgres.
	postgres *postgres
}

// OpenFile opens an SQLite file with the driver's parameters.
func OpenFile(ctx context.Context, path, parameters string) (*Conn, error) {
	q, err := openSQLite(ctx, path, parameters)
	return &Conn{q: q}, err
}

// OpenUntouched opens an SQLite file to read it, and leaves no side files.
func OpenUntouched(ctx context.Context, path string) (*Conn, error) {
	q, err := openUntouched(ctx, path)
	return &Conn{q: q}, err
}

// A Header is what a database says of itself. It is zero in an empty one.
type Header struct {
	datadir.State
	Realm    string
	RealmID  int
	Reserved uint64
}

func (h header) state() datadir.State {
	return datadir.State{Format: h.format, Identity: h.identity, Commits: h.commits}
}

// Header refuses a newer format.
func (c *Conn) Header() (Header, error) {
	read := (*sqlite)(nil).header
	if c.postgres != nil {
		read = c.postgres.header
	}
	h, err := read(c.q)
	return Header{State: h.state(), Realm: h.realm, RealmID: h.realmID, Reserved: h.reserved}, err
}

// CopyFile writes one consistent state of an SQLite database to path.
func (c *Conn) CopyFile(path string) error { return copyDatabase(c.q, path) }

// Script runs statements that take no arguments.
func (c *Conn) Script(text string) error { return c.q.script(text) }

// Exec reports whether the statement changed a row.
func (c *Conn) Exec(query string, args ...any) (bool, error) { return c.q.exec(query, args...) }

// Row scans the query's only row, if it has one.
func (c *Conn) Row(query string, args []any, fields ...any) (bool, error) {
	return c.q.row(query, args, fields...)
}

// Each scans every row into fields, and then calls next.
func (c *Conn) Each(query string, args []any, next func(), fields ...any) error {
	return c.q.each(query, args, next, fields...)
}

// Query is for rows whose columns the caller does not know.
func (c *Conn) Query(query string, args ...any) (*sql.Rows, error) {
	return c.q.conn.QueryContext(c.q.ctx, query, args...)
}

// Close undoes a transaction that is still open.
func (c *Conn) Close() { c.q.close() }
