package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A backend is what SQLite and PostgreSQL do differently.
type backend interface {
	// String names the database for logs, without any secret.
	fmt.Stringer
	kind() string
	// connect returns the session, holding the lock, after mending what it can.
	// release ends that piece of work.
	connect(ctx context.Context) (q *session, release func(), err error)
	// dial opens a connection for reading. Unlike the rest, it may be called from any goroutine.
	dial(ctx context.Context) (*session, error)
	begin(q *session) error
	// confirm says whether what was committed is where the next server will look.
	confirm() error
	// reset leaves no transaction open after an error.
	reset()
	// secure is the last chance to mend the files before they are closed.
	secure() error
	disconnect()

	header(q *session) (header, error)
	// dialect is this back end's form of a script.
	dialect(script) string
	// save takes at most one row for a key.
	save(q *session, rows []saved.Row) error
	// owner is an owner as a query's argument.
	owner(saved.OwnerID) any
}

// A database is a backend that this server has claimed. One goroutine uses it at a time.
type database struct {
	backend
	lock    *datadir.Lock
	witness *datadir.Witness
	log     *slog.Logger
	// unwitnessed says that the witness could not be written, and that this was logged.
	unwitnessed bool
	// holder is this server's mark in the realm table, and commits how many it knows
	// to be there. Each commit checks both.
	holder   int64
	identity string
	commits  int64
	// postCounts is at least how many posts wait for a receiver. Consumed ones are not taken
	// off, so the rows are counted again when it reaches the limit, and not at every commit.
	postCounts map[saved.OwnerID]saved.Backlog
	// detoured holds the owners whose rows are saved aside. Readers ask only anyDetours.
	detoured   map[saved.OwnerID]bool
	anyDetours atomic.Bool
	indexer    indexer
	bookkeeper bookkeeper
	// node is nil unless several servers share the database.
	node *node
}

// openDatabase also returns the first counter of this run's IDs.
func openDatabase(ctx context.Context, o Options) (_ *database, first uint64, err error) {
	db := &database{holder: randomKey(), log: o.Logger, detoured: map[saved.OwnerID]bool{}}
	db.bookkeeper = bookkeeper{LedgerSettings: o.Ledger, now: o.Now, packer: ledger.NewPacker()}
	if o.Node != nil {
		db.node = &node{NodeOptions: *o.Node, key: db.holder}
		db.holder = sharedHolder
	}
	if o.Dir == "" && o.URL == "" {
		return nil, 0, errors.New("the store needs a data folder or a PostgreSQL URL")
	}
	if o.Dir != "" {
		if db.lock, err = datadir.TakeLock(ctx, o.Dir, o.LockWait); err != nil {
			return nil, 0, err
		}
	}
	if err := db.chooseBackend(ctx, o); err != nil {
		db.lock.Release()
		return nil, 0, err
	}
	if first, err = db.start(ctx, o); err != nil {
		db.close()
		return nil, 0, explain(db, err)
	}
	return db, first, nil
}

func randomKey() int64 { return 1 + rand.Int64N(1<<62) }

// explain names the database in an error, and adds the remedy for damage.
func explain(db fmt.Stringer, err error) error {
	if isDamage(err) {
		return fmt.Errorf("%s: %w; %s", db, err, damageRemedy)
	}
	return fmt.Errorf("%s: %w", db, err)
}

func (db *database) chooseBackend(ctx context.Context, o Options) (err error) {
	if o.Dir != "" && datadir.Exists(filepath.Join(o.Dir, datadir.RestoreMark)) {
		return fmt.Errorf("%s: %w", o.Dir, datadir.ErrHalfRestored)
	}
	if db.witness, err = datadir.ReadWitness(o.Dir); err != nil {
		return err
	}
	if o.URL == "" {
		db.backend, err = newSQLite(ctx, db.lock, db.witness, o)
		return err
	}
	if o.Dir != "" && datadir.HasContent(filepath.Join(o.Dir, datadir.Database)) {
		db.witness.HasRun = true
	}
	db.backend, err = newPostgres(o, db.key(), db.checkHolder)
	return err
}

func (db *database) start(ctx context.Context, o Options) (first uint64, err error) {
	var identity string
	err = db.transaction(ctx, func(q *session) (err error) {
		identity, first, err = db.claim(q, o)
		return err
	})
	if err != nil {
		return 0, err
	}
	db.identity = identity
	if db.witness.Accepted {
		db.log.Warn("going on with the database as it is, since hotbay accept-loss was run", "database", db.String())
	}
	db.witness.Sighting = datadir.Sighting{Database: text(db.String(), 200), Identity: identity}
	if err := db.witness.Record(db.commits, reservationFrom(first)); err != nil {
		return 0, err
	}
	// If these fail, the first commit tries again, and deals with damage.
	db.indexer.damaged = map[int64]bool{}
	unread := db.read(ctx, db.indexer.load)
	db.indexer.publish()
	db.indexer.stale = unread != nil
	db.bookkeeper.current = db.read(ctx, db.bookkeeper.load) == nil
	if db.node != nil {
		return first, db.begun(ctx, o.Dir)
	}
	return first, db.endDetours(ctx, reservationFrom(first))
}

// claim migrates the data, marks it as this server's and reserves the first IDs.
func (db *database) claim(q *session, o Options) (identity string, first uint64, err error) {
	if err := db.awaitJoiners(q); err != nil {
		return "", 0, err
	}
	h, err := db.header(q)
	if err != nil {
		return "", 0, err
	}
	company, err := db.company(q, h)
	if err != nil {
		return "", 0, err
	}
	if err := cmp.Or(h.belongsTo(o.RealmID), db.witness.Check(db.kind(), h.state())); err != nil {
		return "", 0, err
	}
	if company && h.realm != o.Realm {
		return "", 0, fmt.Errorf("the running nodes call the realm %q, and this node's realm.name is %q; "+
			"give it the same, or stop all nodes to rename the realm", h.realm, o.Realm)
	}
	for from := h.format; from < len(migrations); from++ {
		if err := q.script(db.dialect(migrations[from])); err != nil {
			return "", 0, fmt.Errorf("migrating to format %d: %w", from+1, err)
		}
	}
	if h.identity == "" {
		h.identity = fmt.Sprintf("%016x", randomKey())
		if err := q.script(fmt.Sprintf(db.dialect(sideTables), h.identity)); err != nil {
			return "", 0, err
		}
	}
	now, seen := time.Now(), db.witness.Sighting
	if company {
		seen.Identity = h.identity // no restore can have come between
	}
	first = firstCounter(h, seen, now)
	if first >= counterEnd {
		return "", 0, fmt.Errorf("the realm has no IDs left; check the clock, which says %s", now.Format(time.DateOnly))
	}
	// A claim counts as a commit, so that a database which has lost it is not taken for another server's.
	db.commits = h.commits + 1
	if err := db.enrol(q, o.Dir); err != nil {
		return "", 0, err
	}
	_, err = q.exec(`UPDATE realm SET format = $1, id = $2, name = $3, holder = $4, commits = $5, reserved = $6, given = $7`,
		len(migrations), o.RealmID, text(o.Realm, maxShortText), db.holder, db.commits, int64(reservationFrom(first)), int64(first))
	return h.identity, first, err
}

// connection is the writer's, once it is known to be good.
func (db *database) connection(ctx context.Context) (*session, error) {
	q, release, err := db.connect(ctx)
	if err == nil {
		release()
	}
	return q, err
}

func (db *database) read(ctx context.Context, f func(*session) error) error {
	q, release, err := db.connect(ctx)
	if err != nil {
		return err
	}
	defer release()
	err = f(q)
	if _, isPart := errors.AsType[*partError](err); isPart && q.script("ROLLBACK") == nil {
		return err // the connection is sound, and keeps its lock
	}
	if err != nil {
		db.reset()
	}
	return err
}

func (db *database) transaction(ctx context.Context, f func(*session) error) error {
	return db.read(ctx, func(q *session) error {
		if err := db.begin(q); err != nil {
			return err
		}
		if err := f(q); err != nil {
			return err
		}
		if err := q.script("COMMIT"); err != nil {
			return err
		}
		return db.confirm()
	})
}

// write is a fenced transaction, which also saves the reservation of IDs.
func (db *database) write(ctx context.Context, reserved uint64, f func(*session) error) error {
	err := db.transaction(ctx, func(q *session) error {
		held, err := q.exec(`UPDATE realm SET commits = $1, reserved = $2 WHERE holder = $3 AND commits >= $4`,
			db.commits+1, int64(reserved), db.holder, db.commits)
		if err != nil {
			return err
		}
		if !held {
			return cmp.Or(db.checkHolder(q), ErrSuperseded)
		}
		return f(q)
	})
	if err != nil {
		return err
	}
	db.commits++
	db.noteCommit(reserved)
	return nil
}

// noteCommit follows a commit that is safe, so a witness that cannot be written must not hold it up.
func (db *database) noteCommit(reserved uint64) {
	err := db.witness.Record(db.commits, reserved)
	if err != nil && !db.unwitnessed {
		db.log.Warn("the data folder cannot note what is saved, so a later loss may go unnoticed", "error", err)
	}
	db.unwitnessed = err != nil
}

func (db *database) checkHolder(q *session) error {
	var holder, commits int64
	if _, err := q.row(`SELECT holder, commits FROM realm`, nil, &holder, &commits); err != nil {
		return err
	}
	switch {
	case commits < db.commits:
		return fmt.Errorf("the database has lost its last %d commits, as after a restore or a failover to a standby that lagged: %w",
			db.commits-commits, ErrSuperseded)
	case holder != db.holder:
		return fmt.Errorf("another server has taken over the realm's database: %w", ErrSuperseded)
	}
	return nil
}

func (db *database) close() {
	db.disconnect()
	db.witness.Close()
	db.lock.Release()
}

// load may be called from any goroutine.
func (db *database) load(q *session, owner saved.OwnerID) (rows []saved.Row, err error) {
	var key, value []byte
	err = q.each(`SELECT key, value FROM state WHERE owner = $1 ORDER BY key`, []any{db.owner(owner)}, func() {
		if value == nil {
			value = []byte{}
		}
		rows = append(rows, saved.Row{Owner: owner, Key: string(key), Value: value})
	}, &key, &value)
	if err != nil || !db.anyDetours.Load() {
		return rows, err
	}
	aside, err := db.loadDetour(q, owner)
	return overlay(rows, aside), err
}
