package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// What is in this file copies a realm from one back end to the other. It learns the tables from the
// migrations and the columns from the databases, so a new one of either needs nothing here.

// runtimeTables say who is running the realm, which a copy does not keep.
var runtimeTables = []string{"nodes", "holders"}

var createsTable = regexp.MustCompile(`CREATE TABLE (\w+)`)

// OpenPostgres connects to the database of a URL. With exclusive, it keeps servers out, and fails if one is running.
func OpenPostgres(ctx context.Context, url string, exclusive bool) (*Conn, error) {
	o := Options{Settings: Settings{url}, LockWait: time.Second, Logger: slog.New(slog.DiscardHandler)}
	if err := o.Check(); err != nil {
		return nil, fmt.Errorf("store.%w", err)
	}
	b, err := newPostgres(o, randomKey(), nil)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	setUp := b.applySettings
	if exclusive {
		setUp = b.takeLock
	}
	q, err := b.open(bounded, setUp)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b, err)
	}
	q.ctx = ctx
	// Unlike a server, this reads whole tables, and may be busy with a file between two statements.
	err = q.script(`RESET enable_seqscan; SELECT set_config(name, '0', false) FROM pg_settings
WHERE name IN ('statement_timeout', 'idle_session_timeout', 'idle_in_transaction_session_timeout')`)
	if err != nil {
		q.close()
		return nil, fmt.Errorf("%s: %w", b, err)
	}
	return &Conn{q, b}, nil
}

// Name describes a PostgreSQL database, without any secret.
func (c *Conn) Name() string { return c.postgres.String() }

func (c *Conn) dialect(s script) string {
	if c.postgres != nil {
		return s.postgres
	}
	return s.sqlite
}

// BeginSnapshot makes all further reads see one moment.
func (c *Conn) BeginSnapshot() error { return c.Script(c.dialect(beginSnapshot)) }

// schemaOf is the SQL that makes a database like that of a header.
func (c *Conn) schemaOf(h Header) (sql string) {
	for _, step := range migrations[:h.Format] {
		sql += c.dialect(step)
	}
	if h.Identity != "" {
		sql += fmt.Sprintf(c.dialect(sideTables), "")
	}
	return sql
}

// Tables lists those of a realm with a header. Each comes after those that it refers to.
func (c *Conn) Tables(h Header) (tables []string) {
	for _, match := range createsTable.FindAllStringSubmatch(c.schemaOf(h), -1) {
		tables = append(tables, match[1])
	}
	return tables
}

// SetAside moves the realm of a PostgreSQL schema, if it has one, to a new schema and returns the name of that.
func (c *Conn) SetAside() (schema string, err error) {
	h, err := c.Header()
	if h.Format == 0 || err != nil {
		return "", err
	}
	schema = fmt.Sprintf("before_restore_%s_%04x", time.Now().UTC().Format("20060102_150405"), uint16(randomKey()))
	sql := "CREATE SCHEMA " + schema
	for _, table := range c.Tables(h) {
		sql += fmt.Sprintf("; ALTER TABLE IF EXISTS %s SET SCHEMA %s", table, schema)
	}
	if err := c.Script(sql); err != nil {
		return "", fmt.Errorf("moving the realm that is there to a new schema: %w; grant CREATE on the database, or restore into an empty schema", err)
	}
	return schema, nil
}

// CopyRealm makes a realm's tables as from has them, and copies their rows. The caller has begun a transaction on each.
func (c *Conn) CopyRealm(from *Conn) error {
	h, err := from.Header()
	if err != nil {
		return err
	}
	if err := c.Script(c.schemaOf(h)); err != nil {
		return err
	}
	for _, table := range c.Tables(h) {
		if slices.Contains(runtimeTables, table) {
			continue
		}
		if err := c.copyTable(from, table); err != nil {
			return fmt.Errorf("copying the table %s: %w", table, err)
		}
	}
	return nil
}

// A column has its type's name as its database declares it.
type column struct{ name, kind string }

func (c *Conn) columns(table string) (columns []column, err error) {
	var each column
	err = c.Each(c.dialect(script{
		sqlite: `SELECT name, lower(type) FROM pragma_table_info($1) ORDER BY cid`,
		postgres: `SELECT attname::text, atttypid::regtype::text FROM pg_attribute
WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
	}), []any{table}, func() { columns = append(columns, each) }, &each.name, &each.kind)
	return columns, err
}

// fit converts what the other back end has given.
func (col column) fit(value any) any {
	switch v := value.(type) {
	case []byte:
		if col.name == "key_hash" {
			sum := sha256.Sum256(v)
			return sum[:]
		} else if col.kind == "text" {
			return string(v)
		}
		return append([]byte{}, v...) // nil would be written as NULL
	case string:
		if col.kind == "bytea" || col.kind == "blob" {
			return append([]byte{}, v...)
		}
	case int64:
		if col.kind == "boolean" {
			return v != 0
		}
	}
	return value
}

func (c *Conn) copyTable(from *Conn, table string) error {
	columns, err := c.columns(table)
	if err != nil {
		return err
	}
	// A migration may have given it a row.
	if err := c.Script("DELETE FROM " + table); err != nil {
		return err
	}
	var names, sources []string
	values, fields := make([]any, len(columns)), make([]any, len(columns))
	for i, col := range columns {
		// Only PostgreSQL has key_hash, which fit works out.
		names, sources = append(names, col.name), append(sources, strings.Replace(col.name, "key_hash", "key", 1))
		fields[i] = &values[i]
	}
	rows, err := from.Query("SELECT " + strings.Join(sources, ", ") + " FROM " + table)
	if err != nil {
		return err
	}
	defer rows.Close()
	return c.insertAll(table, names, func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		if err := rows.Scan(fields...); err != nil {
			return nil, err
		}
		for i, col := range columns {
			values[i] = col.fit(values[i])
		}
		return values, nil
	})
}

// insertAll takes rows until next gives nil.
func (c *Conn) insertAll(table string, columns []string, next func() ([]any, error)) error {
	if c.postgres != nil {
		return c.q.conn.Raw(func(driver any) error {
			_, err := driver.(*stdlib.Conn).Conn().CopyFrom(c.q.ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(next))
			return err
		})
	}
	insert := "INSERT INTO " + table + " VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")"
	for {
		values, err := next()
		if values == nil || err != nil {
			return err
		}
		if _, err := c.Exec(insert, values...); err != nil {
			return err
		}
	}
}
