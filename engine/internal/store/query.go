package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// queryConnections is how many queries run at once. They have connections of their own, and
// never pass through the writer, so a slow one holds up no commit and no login.
const queryConnections = 3

var errIndexDamaged = errors.New("it is damaged, and is built again at the server's next start")

var beginSnapshot = script{sqlite: `BEGIN`, postgres: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`}

// snapshot runs f on one moment of the database, which has every commit that was done before the call.
func (s *Store) snapshot(ctx context.Context, f func(*session) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.queriesEnd, cancel)()
	var r *reader
	select {
	case r = <-s.queriers:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { s.queriers <- r }()
	r.commits = s.committed.Load()
	wasIdle := r.q != nil
	err := r.begin(ctx, s.db)
	if err != nil && wasIdle && ctx.Err() == nil {
		err = r.begin(ctx, s.db)
	}
	if err != nil {
		return err
	}
	err = f(r.q)
	if r.q.script("ROLLBACK") != nil {
		r.disconnect()
	}
	return err
}

func (r *reader) begin(ctx context.Context, db *database) (err error) {
	if r.q == nil {
		if r.q, err = db.dial(ctx); err != nil {
			return err
		}
	}
	r.q.ctx = ctx
	if err = r.q.script(db.dialect(beginSnapshot)); err == nil {
		err = r.probe(db)
	}
	if err != nil {
		r.disconnect()
	}
	return err
}

func (s *Store) closeQueriers() {
	s.endQueries()
	for range queryConnections {
		(<-s.queriers).disconnect()
	}
}

// Query answers from an index, which must be among those of SetIndexes.
func (s *Store) Query(ctx context.Context, d *index.Definition, query index.Query) (page index.Page, err error) {
	err = s.snapshot(ctx, func(q *session) error {
		var id int64
		state := index.Building
		_, err := q.row(`SELECT id, state FROM indexes WHERE definition = $1 AND state <> $2`, []any{d.String(), dropping}, &id, &state)
		switch {
		case err != nil:
		case state == index.Building:
			err = index.ErrBuilding
		case state == index.Damaged:
			err = errIndexDamaged
		default:
			page, err = d.Run(query, indexReader{q, keyPrefix(id)})
		}
		return err
	})
	return page, err
}

// An indexReader is an index.Reader.
type indexReader struct {
	q      *session
	prefix string
}

const selectEntries = `SELECT place, item, value, (SELECT name FROM players WHERE id = player) FROM index_entries WHERE `

func (r indexReader) Range(from, below string, reverse bool, limit int) ([]index.Entry, error) {
	if reverse {
		return r.entries(`place >= $1 AND place < $2 ORDER BY place DESC LIMIT $3`, from, below, limit)
	}
	return r.entries(`place >= $1 AND place < $2 ORDER BY place LIMIT $3`, from, below, limit)
}

func (r indexReader) Items(from string, limit int) ([]index.Entry, error) {
	return r.entries(`item >= $1 AND item < $2 ORDER BY item LIMIT $3`, from, index.End, limit)
}

func (r indexReader) entries(where, from, below string, limit int) (entries []index.Entry, err error) {
	var place, item, value []byte
	var name sql.NullString
	bytes := 0
	err = r.q.while(selectEntries+where, []any{[]byte(r.prefix + from), []byte(r.prefix + below), limit}, func() bool {
		n := len(r.prefix)
		entries = append(entries, index.Entry{Order: string(place[n:]), Item: string(item[n:]), Value: value, Name: name.String})
		bytes += len(value)
		return bytes <= index.MaxPageBytes
	}, &place, &item, &value, &name)
	return entries, err
}

func (r indexReader) Before(order string) (n int, err error) {
	start, place := []byte(r.prefix), []byte(r.prefix+order)
	first := start
	_, err = r.q.row(`SELECT first FROM index_spans WHERE first >= $1 AND first <= $2 ORDER BY first DESC LIMIT 1`, []any{start, place}, &first)
	if err != nil {
		return 0, err
	}
	_, err = r.q.row(`SELECT (SELECT coalesce(sum(entries), 0) FROM index_spans WHERE first >= $1 AND first < $2)
	+ (SELECT count(*) FROM index_entries WHERE place >= $2 AND place < $3)`, []any{start, first, place}, &n)
	return n, err
}

// ReadPlayers passes on the rows of those players who exist: of some IDs, and then of a name unless that is empty.
// As at a login, a name is that of a real player before it is a guest's.
func (s *Store) ReadPlayers(ctx context.Context, ids []uint64, name string, found func(id uint64, name string, rows []saved.Row)) error {
	return s.snapshot(ctx, func(q *session) error {
		read := func(where string, arg any) error {
			players, err := findPlayers(q, where, arg)
			if err != nil || len(players) == 0 {
				return err
			}
			rows, err := s.db.load(q, saved.PlayerOwner(players[0].ID))
			if err == nil {
				found(players[0].ID, players[0].Name, rows)
			}
			return err
		}
		for _, id := range ids {
			if err := read(`id = $1`, int64(id)); err != nil {
				return err
			}
		}
		if name == "" {
			return nil
		}
		return read(`name_key = $1 ORDER BY guest`, text(fold.Name(name), maxLongText))
	})
}
