package store

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// dropping is the state of an index that nobody wants any more, and whose entries are being deleted.
const dropping = "dropping"

// choreRows is how many rows one commit adds to an index that is being built, or deletes from one that is dropped.
const choreRows = 500

// A keptIndex is a row of the table indexes, with its spans.
type keptIndex struct {
	index.Definition
	id          int64
	text, state string
	// A build has got as far as the row of nextOwner and nextKey.
	nextOwner, nextKey []byte
	spans              []span
	// outdated says that another node may have changed the spans.
	outdated bool
}

// keyPrefix starts an index's orders, items and spans in the tables that all indexes share.
func keyPrefix(id int64) string { return string(binary.BigEndian.AppendUint32(nil, uint32(id))) }

func (k *keptIndex) key(text string) []byte { return []byte(keyPrefix(k.id) + text) }

// An indexer keeps the indexes in the commits that change their rows. But for its
// atomic fields, it belongs to whoever has the writer's connection.
type indexer struct {
	// wanted holds the definitions by their text. Until it is set, the indexes stay as they were saved.
	wanted   atomic.Pointer[map[string]index.Definition]
	statuses atomic.Pointer[map[string]index.Status]

	// kept is as the database has it, unless it is stale after a commit that has failed.
	kept  []*keptIndex
	stale bool
	// behind says that other nodes have committed since, and follows that one of them chooses the indexes.
	behind, follows bool
	// damaged holds the IDs of those that have met damage in this run.
	damaged map[int64]bool
	// Until restUntil, a commit that saves rows does no chore, so that chores take at most half of the writer's time.
	restUntil time.Time
}

// SetIndexes says which indexes to keep, and returns at once. New ones are built in the background, and all others are dropped.
func (s *Store) SetIndexes(definitions []index.Definition) {
	wanted := map[string]index.Definition{}
	for _, d := range definitions {
		wanted[d.String()] = d
	}
	s.db.indexer.wanted.Store(&wanted)
	s.nudge()
}

// IndexStatus says how far an index has got.
func (s *Store) IndexStatus(d *index.Definition) index.Status {
	if status, known := (*s.db.indexer.statuses.Load())[d.String()]; known {
		return status
	}
	return index.Status{State: index.Building}
}

func (x *indexer) load(q *session) error {
	if err := x.list(q); err != nil {
		return err
	}
	return x.eachKept(func(k *keptIndex) error { return k.loadSpans(q) })
}

// list reads the table indexes, and leaves each one's spans to be read when they are needed.
func (x *indexer) list(q *session) error {
	k, known := keptIndex{outdated: true}, x.kept
	var unreadable error
	x.kept, x.behind = nil, false
	err := q.each(`SELECT id, definition, state, next_owner, next_key FROM indexes ORDER BY id`, nil, func() {
		var err error
		if i := slices.IndexFunc(known, func(old *keptIndex) bool { return old.text == k.text }); i >= 0 {
			k.Definition, k.spans = known[i].Definition, known[i].spans
		} else {
			k.spans = nil
			k.Definition, err = index.Parse(k.text)
		}
		x.kept, unreadable = append(x.kept, new(k)), errors.Join(unreadable, err)
	}, &k.id, &k.text, &k.state, &k.nextOwner, &k.nextKey)
	return errors.Join(err, unreadable)
}

// chosen is nil unless this server says which indexes there are.
func (x *indexer) chosen() *map[string]index.Definition {
	if x.follows {
		return nil
	}
	return x.wanted.Load()
}

// eachKept calls f for the indexes that are built or being built, and blames damage on the one that has met it.
func (x *indexer) eachKept(f func(*keptIndex) error) error {
	for _, k := range x.kept {
		if k.state != index.Building && k.state != index.Ready || x.damaged[k.id] {
			continue
		}
		if err := f(k); err != nil {
			return k.blame(err)
		}
	}
	return nil
}

func (k *keptIndex) blame(err error) error {
	if isDamage(err) {
		return &partError{error: err, index: k.id}
	}
	return err
}

// publish follows a commit that has gone through.
func (x *indexer) publish() {
	statuses := map[string]index.Status{}
	for _, k := range x.kept {
		status := index.Status{State: k.state}
		for _, s := range k.spans {
			status.Entries += s.entries
		}
		if k.state != dropping {
			statuses[k.text] = status
		}
	}
	x.stale = false
	x.statuses.Store(&statuses)
}

// next is the state that an index should be put in. One that was damaged in an earlier run is built afresh.
func (x *indexer) next(k *keptIndex, wanted *map[string]index.Definition) string {
	switch {
	case x.damaged[k.id]:
		return index.Damaged
	case k.state == index.Damaged || wanted != nil && (*wanted)[k.text].Fields == nil:
		return dropping
	}
	return k.state
}

// missing lists the wanted definitions that have no index.
func (x *indexer) missing(wanted *map[string]index.Definition) []string {
	if wanted == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(*wanted)), func(text string) bool {
		return slices.ContainsFunc(x.kept, func(k *keptIndex) bool { return k.text == text && k.state != dropping })
	})
}

func hasChore(k *keptIndex) bool { return k.state == index.Building || k.state == dropping }

// owesCommit reports that there is work on the indexes even if no row changes.
func (x *indexer) owesCommit() bool {
	wanted := x.chosen()
	return len(x.missing(wanted)) > 0 ||
		!x.follows && slices.ContainsFunc(x.kept, func(k *keptIndex) bool { return hasChore(k) || x.next(k, wanted) != k.state })
}

// keepIndexes is the indexes' part of a commit, which has saved these rows.
func (db *database) keepIndexes(q *session, rows []saved.Row) error {
	x := &db.indexer
	wasStale := x.stale
	x.stale, x.follows = true, !db.node.leads()
	var err error
	if wasStale {
		err = x.load(q)
	} else if x.behind {
		err = x.list(q)
	}
	if err != nil {
		return err
	}
	if err := x.follow(q); err != nil {
		return err
	}
	if err := x.eachKept(func(k *keptIndex) error { return db.enter(q, k, rows) }); err != nil {
		return err
	}
	i, began := slices.IndexFunc(x.kept, hasChore), time.Now()
	if i < 0 || x.follows || len(rows) > 0 && began.Before(x.restUntil) {
		return nil
	}
	defer func() { x.restUntil = time.Now().Add(time.Since(began)) }()
	k := x.kept[i]
	if k.state == dropping {
		return k.blame(x.drop(q, k))
	}
	return k.blame(db.build(q, k))
}

// follow makes the table of indexes agree with what is wanted.
func (x *indexer) follow(q *session) error {
	wanted, lastID := x.chosen(), int64(0)
	for _, k := range x.kept {
		lastID = k.id
		if next := x.next(k, wanted); next != k.state {
			if err := k.save(q, next); err != nil {
				return err
			}
		}
	}
	for _, text := range x.missing(wanted) {
		lastID++
		k := &keptIndex{Definition: (*wanted)[text], id: lastID, text: text, nextKey: []byte{}, spans: []span{{}}}
		first, _ := k.Owners()
		k.nextOwner, x.kept = []byte(first), append(x.kept, k)
		if err := k.save(q, index.Building); err != nil {
			return err
		}
	}
	return nil
}

func (k *keptIndex) save(q *session, state string) error {
	k.state = state
	_, err := q.exec(`
INSERT INTO indexes (id, definition, state, next_owner, next_key) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (id) DO UPDATE SET state = excluded.state, next_owner = excluded.next_owner, next_key = excluded.next_key`,
		k.id, k.text, k.state, append([]byte{}, k.nextOwner...), append([]byte{}, k.nextKey...))
	return err
}

var nextRows = script{
	sqlite:   `SELECT owner, key, key, value FROM state WHERE (owner, key) > ($1, $2) AND owner < $3 ORDER BY owner, key LIMIT $4`,
	postgres: `SELECT owner, key_hash, key, value FROM state WHERE (owner, key_hash) > ($1, $2) AND owner < $3 ORDER BY owner, key_hash LIMIT $4`,
}

// build enters the next rows. Those that change meanwhile are entered by their own commits.
func (db *database) build(q *session, k *keptIndex) error {
	var rows []saved.Row
	var key, value []byte
	_, end := k.Owners()
	args := []any{db.owner(saved.OwnerID(k.nextOwner)), append([]byte{}, k.nextKey...), db.owner(end), choreRows}
	err := q.each(db.dialect(nextRows), args, func() {
		rows = append(rows, saved.Row{Owner: saved.OwnerID(k.nextOwner), Key: string(key), Value: value})
	}, &k.nextOwner, &k.nextKey, &key, &value)
	if err == nil {
		err = db.enter(q, k, rows)
	}
	if err != nil {
		return err
	}
	if len(rows) == choreRows {
		return k.save(q, index.Building)
	}
	for owner := range db.detoured {
		if rows, err = db.loadDetour(q, owner); err == nil {
			err = db.enter(q, k, rows)
		}
		if err != nil {
			return err
		}
	}
	return k.save(q, index.Ready)
}

func (x *indexer) drop(q *session, k *keptIndex) error {
	from, below := k.key(""), k.key(index.End)
	more, err := q.exec(`DELETE FROM index_entries WHERE place IN (
	SELECT place FROM index_entries WHERE place >= $1 AND place < $2 ORDER BY place LIMIT $3)`, from, below, choreRows)
	if more || err != nil {
		return err
	}
	if _, err := q.exec(`DELETE FROM index_spans WHERE first >= $1 AND first < $2`, from, below); err != nil {
		return err
	}
	x.kept = slices.DeleteFunc(x.kept, func(other *keptIndex) bool { return other == k })
	_, err = q.exec(`DELETE FROM indexes WHERE id = $1`, k.id)
	return err
}
