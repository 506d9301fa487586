package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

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
	begin(q *session) error
	// confirm says whether what was committed is where the next server will look.
	confirm() error
	// reset leaves no transaction open after an error.
	reset()
	// secure is the last chance to mend the files before they are closed.
	secure() error
	disconnect()

	header(q *session) (header, error)
	migration(from int) string
	// save takes at most one row for a key.
	save(q *session, rows []saved.Row) error
	// owner is an owner as a query's argument.
	owner(saved.OwnerID) any
}

// A database is a backend that this server has claimed. One goroutine uses it at a time.
type database struct {
	backend
	lock *folderLock
	// holder is this server's mark in the realm table, and commits how many it knows
	// to be there. Each commit checks both.
	holder  int64
	commits int64
	// postCounts is at least how many posts wait for a receiver. Consumed ones are not taken
	// off, so the rows are counted again when it reaches the limit, and not at every commit.
	postCounts map[saved.OwnerID]int
}

// openDatabase also returns the first counter of this run's IDs.
func openDatabase(ctx context.Context, o Options) (_ *database, first uint64, err error) {
	db := &database{holder: 1 + rand.Int64N(1<<62)}
	if o.Dir == "" && o.URL == "" {
		return nil, 0, errors.New("the store needs a data folder or a PostgreSQL URL")
	}
	if o.Dir != "" {
		if db.lock, err = lockFolder(ctx, o.Dir, o.LockWait); err != nil {
			return nil, 0, err
		}
	}
	if o.URL == "" {
		db.backend, err = newSQLite(ctx, db.lock, o)
	} else {
		db.backend, err = newPostgres(o, db.checkHolder)
	}
	if err != nil {
		db.lock.release()
		return nil, 0, err
	}
	err = db.transaction(ctx, func(q *session) (err error) {
		first, err = db.claim(q, o)
		return err
	})
	if err != nil {
		db.close()
		return nil, 0, fmt.Errorf("%s: %w", db, err)
	}
	return db, first, nil
}

// claim migrates the data, marks it as this server's and reserves the first IDs.
func (db *database) claim(q *session, o Options) (first uint64, err error) {
	h, err := db.header(q)
	if err != nil {
		return 0, err
	}
	if err := h.belongsTo(o.RealmID); err != nil {
		return 0, err
	}
	for from := h.format; from < len(migrations); from++ {
		if err := q.script(db.migration(from)); err != nil {
			return 0, fmt.Errorf("migrating to format %d: %w", from+1, err)
		}
	}
	if _, err := q.row(`SELECT commits, reserved FROM realm`, nil, &db.commits, &first); err != nil {
		return 0, err
	}
	now := time.Now()
	if first = max(first, idFloor(now)); first >= counterEnd {
		return 0, fmt.Errorf("the realm has no IDs left; check the clock, which says %s", now.Format(time.DateOnly))
	}
	_, err = q.exec(`UPDATE realm SET format = $1, id = $2, name = $3, holder = $4, reserved = $5`,
		len(migrations), o.RealmID, text(o.Realm, maxShortText), db.holder, int64(reservationFrom(first)))
	return first, err
}

func (db *database) read(ctx context.Context, f func(*session) error) error {
	q, release, err := db.connect(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err = f(q); err != nil {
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
			return ErrSuperseded
		}
		return f(q)
	})
	if err == nil {
		db.commits++
	}
	return err
}

func (db *database) checkHolder(q *session) error {
	held, err := q.row(`SELECT 1 FROM realm WHERE holder = $1 AND commits >= $2`, []any{db.holder, db.commits}, new(int))
	if err == nil && !held {
		return ErrSuperseded
	}
	return err
}

func (db *database) close() {
	db.disconnect()
	db.lock.release()
}

func (db *database) load(q *session, owner saved.OwnerID) (rows []saved.Row, err error) {
	var key, value []byte
	err = q.each(`SELECT key, value FROM state WHERE owner = $1 ORDER BY key`, []any{db.owner(owner)}, func() {
		if value == nil {
			value = []byte{}
		}
		rows = append(rows, saved.Row{Owner: owner, Key: string(key), Value: value})
	}, &key, &value)
	return rows, err
}
