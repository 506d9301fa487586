package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/pgurl"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	// postgresTimeout ends an attempt on a connection that has gone silent.
	postgresTimeout = 30 * time.Second
	// postgresChunkBytes keeps one statement well under the protocol's 1 GB.
	postgresChunkBytes = 16 << 20

	// These free the lock of a machine that has died, within 25 s. Keep-alives stop while data is
	// unacknowledged, and behind a pooler only the idle limits, which older versions lack, can tell.
	postgresTimeouts = `
SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
	('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'), ('tcp_user_timeout', '25000'),
	('idle_session_timeout', '25000'), ('idle_in_transaction_session_timeout', '25000')
) AS wanted (name, value) USING (name)`
	// Every statement here has an index to follow. A table that has just grown has no statistics yet, and
	// without these the planner would read and sort all of it for a page.
	postgresPlans = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off`
	// A commit that does not wait for the disk would break the promise to players.
	postgresDurable = `
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`
	// The lock is for one schema, so realms can share a database. Its first key spells "Hotb".
	postgresLock = `
SELECT pg_try_advisory_lock(1215263842, oid::integer) FROM pg_namespace WHERE nspname = current_schema()`
	postgresSharedLock = `
SELECT pg_try_advisory_lock_shared(1215263842, oid::integer) FROM pg_namespace WHERE nspname = current_schema()`
	// A node that hangs in its turn holds up all others. PostgreSQL ends its connection if that is idle, and a
	// node that has given up waiting ends it if it has stopped in the middle of a statement.
	postgresTurnLimits = `SET idle_in_transaction_session_timeout = 1500; SET lock_timeout = 3000`
	postgresEndStuck   = `
SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_locks USING (pid)
WHERE locktype = 'advisory' AND classid = 1215263842 AND objid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
	AND datname = current_database() AND wait_event_type = 'Client' AND xact_start < now() - interval '3 s' AND pid <> pg_backend_pid()`
	// The writer's connection also holds a lock whose key is this server's mark. Unlike a process
	// ID, that does not stay with a backend which a pooler lends to another client.
	postgresEndPrevious = `
SELECT pg_terminate_backend(pid) FROM pg_locks
WHERE locktype = 'advisory' AND objsubid = 1 AND ((classid::bigint << 32) | objid::bigint) = $1 AND pid <> pg_backend_pid()`
)

type postgres struct {
	config   *pgx.ConnConfig
	settings []pgurl.Setting
	lockWait time.Duration
	log      *slog.Logger
	holder   int64
	// shared is set for one of several nodes.
	shared bool
	// checkHolder tells whether the data still has this server's mark.
	checkHolder func(*session) error
	q           *session
	// hasLocked says that an earlier connection held the lock.
	hasLocked bool
}

func newPostgres(o Options, holder int64, checkHolder func(*session) error) (*postgres, error) {
	config, settings, err := pgurl.Parse(o.URL)
	if err != nil {
		return nil, err
	}
	return &postgres{
		config: config, settings: settings, lockWait: o.LockWait, log: o.Logger, holder: holder,
		shared: o.Node != nil, checkHolder: checkHolder,
	}, nil
}

func (b *postgres) String() string { return pgurl.Describe(b.config) }

func (b *postgres) kind() string { return "postgres" }

func (b *postgres) connect(ctx context.Context) (*session, func(), error) {
	release := func() {}
	// Only the first piece of work has no time limit: it holds the migrations.
	if b.hasLocked {
		ctx, release = context.WithTimeout(ctx, postgresTimeout)
	}
	if b.q == nil {
		q, err := b.open(ctx, b.takeLock)
		if err != nil {
			release()
			return nil, nil, err
		}
		b.q = q
	}
	b.q.ctx = ctx
	return b.q, release, nil
}

func (b *postgres) dial(ctx context.Context) (*session, error) {
	bounded, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	q, err := b.open(bounded, b.applySettings)
	if err == nil {
		q.ctx = ctx
	}
	return q, err
}

func (b *postgres) open(ctx context.Context, setUp func(*session) error) (*session, error) {
	q, err := newSession(ctx, stdlib.OpenDB(*b.config))
	if err != nil {
		return nil, err
	}
	if err := setUp(q); err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

// applySettings uses statements, because a pooler refuses or drops the settings of a start-up packet.
func (b *postgres) applySettings(q *session) error {
	if err := q.script(postgresPlans); err != nil {
		return err
	}
	for _, s := range b.settings {
		if _, err := q.exec(`SELECT set_config($1, $2, false)`, s.Name, s.Value); err != nil {
			return fmt.Errorf("applying the settings in store.url: %w", err)
		}
	}
	return nil
}

// takeLock succeeds only once the previous connection has ended, so a commit still
// on its way there cannot land after a later one.
func (b *postgres) takeLock(q *session) error {
	if err := q.script(postgresTimeouts); err != nil {
		return err
	}
	if err := b.applySettings(q); err != nil {
		return err
	}
	if err := q.script(postgresDurable); err != nil {
		return err
	}
	// PostgreSQL may not have noticed that this store's previous connection is dead.
	if _, err := q.exec(postgresEndPrevious, b.holder); err != nil {
		return err
	}
	if _, err := q.exec(`SELECT pg_advisory_lock($1)`, b.holder); err != nil {
		return err
	}
	lock := postgresLock
	if b.shared {
		lock = postgresSharedLock
	}
	if b.shared && b.hasLocked {
		if err := q.script(postgresEndStuck + ";" + postgresTurnLimits); err != nil {
			return err
		}
	}
	err := datadir.WhileInUse(q.ctx, b.lockWait, func() error {
		var locked bool
		found, err := q.row(lock, nil, &locked)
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
	if errors.Is(err, ErrInUse) && b.hasLocked {
		// A successor's mark is final, whereas the lock may only be slow to come free.
		err = cmp.Or(b.checkHolder(q), err)
	}
	b.hasLocked = b.hasLocked || err == nil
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

// header refuses to start a realm in an encoding that may not hold every name. Text is never
// converted, so a realm that is there already goes on, without the names that PostgreSQL refuses.
func (b *postgres) header(q *session) (header, error) {
	h, err := readHeader(q, `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1`)
	if err != nil {
		return h, err
	}
	var encoding string
	if _, err := q.row(`SHOW server_encoding`, nil, &encoding); err != nil || encoding == "UTF8" || encoding == "SQL_ASCII" {
		return h, err
	}
	if h.format == 0 {
		return h, fmt.Errorf("its encoding is %s, which cannot hold every name; make one with `createdb -E UTF8 -T template0`", encoding)
	}
	b.log.Warn("the database's encoding is not UTF8, so some names may be refused", "database", b.String(), "encoding", encoding)
	return h, nil
}

func (b *postgres) dialect(s script) string { return s.postgres }

// save writes many rows a statement, so an error about damage does not say whose they were. The
// transaction is lost by then, and halves of the rows are tried in others, which are never committed.
func (b *postgres) save(q *session, rows []saved.Row) error {
	damage := b.write(q, rows)
	if !isDamage(damage) {
		return damage
	}
	for len(rows) > 1 {
		if err := q.script("ROLLBACK; BEGIN"); err != nil {
			return err
		}
		half := len(rows) / 2
		if isDamage(b.write(q, rows[:half])) {
			rows = rows[:half]
		} else {
			rows = rows[half:]
		}
	}
	return blame(rows[0].Owner, damage)
}

func (b *postgres) write(q *session, rows []saved.Row) error {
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
