package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	// postgresTimeout ends an attempt on a connection that has gone silent.
	postgresTimeout        = 30 * time.Second
	postgresConnectTimeout = 5 * time.Second
	// postgresChunkBytes keeps one statement well under the protocol's 1 GB.
	postgresChunkBytes = 16 << 20

	// The keep-alives free the lock of a machine that lost power. A commit that
	// does not wait for the disk would break the promise to players.
	postgresSetUp = `
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`
	// The lock is for one schema, so realms can share a database. Its first key spells "Hotb".
	postgresLock = `
SELECT pg_try_advisory_lock(1215263842, oid::integer) FROM pg_namespace WHERE nspname = current_schema()`
)

type postgres struct {
	config   *pgx.ConnConfig
	lockWait time.Duration
	// checkHolder tells whether the data still has this server's mark.
	checkHolder func(*session) error
	q           *session
	// pid and started name the server process of the last connection that held the lock.
	pid     int64
	started time.Time
}

// parseURL drops the parsers' own messages, which may quote the password.
func parseURL(address string) (*pgx.ConnConfig, error) {
	if u, err := url.Parse(address); err == nil {
		// With a bare / ? or # in it, part of a password would pass for the port or the database.
		stray := u.EscapedPath() + u.Fragment
		if u.Path == "" && u.Port() != "" {
			stray += u.RawQuery
		}
		if config, err := pgx.ParseConfig(address); err == nil && !strings.Contains(stray, "@") && !hasStrayAt(address) {
			return config, nil
		}
	}
	return nil, errors.New("url: not a usable PostgreSQL URL; write postgres://USER:PASSWORD@HOST:PORT/DATABASE with special characters percent-encoded, and check its parameters and the files that they name")
}

// hasStrayAt cuts a URL as pgx does, and reports an @ that would leave the end of a password in the host or the database.
func hasStrayAt(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	authority, rest, _ := strings.Cut(rest, "/")
	database, _, _ := strings.Cut(rest, "?")
	return strings.Count(authority, "@") > 1 || strings.Contains(database, "@")
}

func newPostgres(o Options, checkHolder func(*session) error) (*postgres, error) {
	config, err := parseURL(o.URL)
	if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = postgresConnectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "hotbay"
	}
	return &postgres{config: config, lockWait: o.LockWait, checkHolder: checkHolder}, nil
}

func (b *postgres) String() string {
	return fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(b.config.Host, strconv.Itoa(int(b.config.Port))), b.config.Database)
}

func (b *postgres) kind() string { return "postgres" }

func (b *postgres) connect(ctx context.Context) (*session, func(), error) {
	release := func() {}
	// Only the first piece of work has no time limit: it holds the migrations.
	if b.pid != 0 {
		ctx, release = context.WithTimeout(ctx, postgresTimeout)
	}
	if b.q == nil {
		q, err := newSession(ctx, stdlib.OpenDB(*b.config))
		if err == nil {
			if err = b.takeLock(q); err != nil {
				q.close()
			}
		}
		if err != nil {
			release()
			return nil, nil, err
		}
		b.q = q
	}
	b.q.ctx = ctx
	return b.q, release, nil
}

// takeLock succeeds only once the previous connection has ended, so a commit still
// on its way there cannot land after a later one.
func (b *postgres) takeLock(q *session) error {
	if err := q.script(postgresSetUp); err != nil {
		return err
	}
	if b.pid != 0 {
		// PostgreSQL may not have noticed that this store's previous connection is dead.
		_, err := q.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND backend_start = $2`, b.pid, b.started)
		if err != nil {
			return err
		}
	}
	err := whileInUse(q.ctx, b.lockWait, func() error {
		var locked bool
		found, err := q.row(postgresLock, nil, &locked)
		switch {
		case err != nil:
			return err
		case !found:
			return errors.New("the schema in search_path does not exist; create it")
		case !locked:
			return ErrInUse
		}
		return nil
	})
	if errors.Is(err, ErrInUse) && b.pid != 0 {
		// A successor's mark is final, whereas the lock may only be slow to come free.
		err = cmp.Or(b.checkHolder(q), err)
	}
	if err != nil {
		return err
	}
	_, err = q.row(`SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()`, nil, &b.pid, &b.started)
	return err
}

func (b *postgres) begin(q *session) error { return q.script("BEGIN") }
func (b *postgres) confirm() error         { return nil }
func (b *postgres) secure() error          { return nil }

// reset starts afresh, since an error may leave the connection in any state. Another
// server may take the lock meanwhile, which the fence in each commit then finds.
func (b *postgres) reset() { b.disconnect() }

func (b *postgres) disconnect() {
	if b.q != nil {
		b.q.close()
		b.q = nil
	}
}

func (b *postgres) header(q *session) (header, error) {
	return readHeader(q, `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'realm'`)
}

func (b *postgres) migration(from int) string { return migrations[from].postgres }

func (b *postgres) save(q *session, rows []saved.Row) error {
	for len(rows) > 0 {
		var owners, keys, values [][]byte
		for size := 0; len(rows) > 0 && size < postgresChunkBytes; rows = rows[1:] {
			r := rows[0]
			owners, keys, values = append(owners, []byte(r.Owner)), append(keys, []byte(r.Key)), append(values, r.Value)
			size += len(r.Owner) + len(r.Key) + len(r.Value)
		}
		_, err := q.exec(`
WITH change AS (
	SELECT owner, sha256(key) AS key_hash, key, value FROM unnest($1::bytea[], $2::bytea[], $3::bytea[]) AS u (owner, key, value)
), deleted AS (
	DELETE FROM state USING change WHERE change.value IS NULL AND state.owner = change.owner AND state.key_hash = change.key_hash
)
INSERT INTO state SELECT * FROM change WHERE value IS NOT NULL
ON CONFLICT (owner, key_hash) DO UPDATE SET value = excluded.value`, owners, keys, values)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *postgres) owner(o saved.OwnerID) any { return []byte(o) }
