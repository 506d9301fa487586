package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A damaged page fails every write that touches it, also those of its neighbours, and a batch cannot
// be skipped. So the rows of an owner whose write meets damage are saved in the table detour from
// then on, and laid over their rows in state when they are loaded.

var errMiscounted = errors.New("an index has fewer entries than it has counted")

// isDamage reports whether err is about a part of the database that cannot be read.
func isDamage(err error) bool {
	if errors.Is(err, errMiscounted) {
		return true
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code == "XX001" || e.Code == "XX002" // data_corrupted, index_corrupted
	}
	const corrupt, notADatabase, readError, corruptFileSystem = 11, 26, 266, 8458 // SQLite's result codes
	var e interface{ Code() int }
	if !errors.As(err, &e) {
		return false
	}
	return e.Code()&0xff == corrupt || slices.Contains([]int{notADatabase, readError, corruptFileSystem}, e.Code())
}

// A partError is a commit's failure that may go away if one part of it is left out or sent another way.
type partError struct {
	error
	// It has a request, or else it names what met damage: the ledger, an index or an owner's rows.
	request *request
	ledger  bool
	index   int64
	owner   saved.OwnerID
}

func (e *partError) Unwrap() error { return e.error }

// blame names the owner in an error that is about damage.
func blame(owner saved.OwnerID, err error) error {
	if isDamage(err) {
		return &partError{error: err, owner: owner}
	}
	return err
}

func (db *database) detour(owner saved.OwnerID) {
	db.detoured[owner] = true
	db.anyDetours.Store(true)
}

// saveRows takes at most one row for a key.
func (db *database) saveRows(q *session, rows []saved.Row) error {
	for _, r := range rows {
		if !db.detoured[r.Owner] {
			continue
		}
		_, err := q.exec(`
INSERT INTO detour (owner, key, value, deleted) VALUES ($1, $2, $3, $4)
ON CONFLICT (owner, key) DO UPDATE SET value = excluded.value, deleted = excluded.deleted`,
			db.owner(r.Owner), []byte(r.Key), r.Value, r.Value == nil)
		if err != nil {
			return err
		}
	}
	if len(db.detoured) > 0 {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r saved.Row) bool { return db.detoured[r.Owner] })
	}
	return db.save(q, rows)
}

func (db *database) loadDetour(q *session, owner saved.OwnerID) (rows []saved.Row, err error) {
	var key, value []byte
	var deleted bool
	err = q.each(`SELECT key, value, deleted FROM detour WHERE owner = $1`, []any{db.owner(owner)}, func() {
		r := saved.Row{Owner: owner, Key: string(key)}
		if !deleted {
			r.Value = append([]byte{}, value...)
		}
		rows = append(rows, r)
	}, &key, &value, &deleted)
	return rows, err
}

// overlay applies later writes to one owner's rows, and keeps them in key order.
func overlay(rows, later []saved.Row) []saved.Row {
	if len(later) == 0 {
		return rows
	}
	latest := map[string]saved.Row{}
	for _, r := range slices.Concat(rows, later) {
		latest[r.Key] = r
	}
	rows = nil
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		if latest[key].Value != nil {
			rows = append(rows, latest[key])
		}
	}
	return rows
}

// endDetours moves back the rows of each owner whose part of the database has been repaired.
func (db *database) endDetours(ctx context.Context, reserved uint64) error {
	var owner []byte
	var owners []saved.OwnerID
	err := db.read(ctx, func(q *session) error {
		return q.each(`SELECT DISTINCT owner FROM detour`, nil, func() { owners = append(owners, saved.OwnerID(owner)) }, &owner)
	})
	if err != nil {
		return err
	}
	for _, owner := range owners {
		err := db.write(ctx, reserved, func(q *session) error { return db.moveBack(q, owner) })
		if isDamage(err) {
			db.detour(owner)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (db *database) moveBack(q *session, owner saved.OwnerID) error {
	rows, err := db.loadDetour(q, owner)
	if err != nil {
		return err
	}
	if _, err := q.exec(`DELETE FROM detour WHERE owner = $1`, db.owner(owner)); err != nil {
		return err
	}
	return db.save(q, rows)
}

// damageRemedy follows the database's own words about damage.
const damageRemedy = "stop the server, and restore a backup or, with SQLite, run `hotbay repair`"

// noteFailure reports something that failed by itself, while the rest of the store works.
func (s *Store) noteFailure(what string, owner saved.OwnerID, err error) {
	s.log.Error(what, "database", s.db.String(), "owner", string(owner), "cause", err)
	s.count(func(st *Stats) {
		st.Failures++
		if isDamage(err) {
			st.Damage = err.Error()
		}
	})
}
