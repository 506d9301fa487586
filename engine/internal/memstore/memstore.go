// Package memstore is a realm's store in memory, which works only when it is pumped. Tests use it.
package memstore

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

var firstPostKey, lastPostKey = saved.Post{}.Row().Key, saved.Post{ID: math.MaxUint64}.Row().Key

// A Store implements realm.Store. Its zero value is empty and ready.
type Store struct {
	// OnPost is told of each post once it is saved.
	OnPost func(saved.Post)

	pumping sync.Mutex
	mu      sync.Mutex
	rows    map[saved.OwnerID]map[string][]byte
	posts   map[saved.OwnerID]saved.Backlog
	names   map[uint64]string // of those who exist
	queue   []func()
	held    bool
	down    error
	lastID  uint64
	// ledger is one block, with so many entries.
	ledger  []byte
	entries uint64
}

func (s *Store) later(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, f)
}

// Commit implements saved.Store.
func (s *Store) Commit(b saved.Batch, done func()) {
	s.later(func() {
		posts := slices.Clone(b.Posts)
		added := map[saved.OwnerID]saved.Backlog{}
		for i, post := range posts {
			if reason := s.refuses(post, added[post.To]); reason != "" {
				posts[i] = post.Return(reason)
			}
			backlog := added[posts[i].To]
			backlog.Add(posts[i])
			added[posts[i].To] = backlog
		}
		s.enter(b)
		for _, row := range b.Rows {
			s.put(row)
		}
		for _, post := range posts {
			s.put(post.Row())
		}
		for _, post := range posts {
			s.OnPost(post)
		}
		if done != nil {
			done()
		}
	})
}

func (s *Store) enter(b saved.Batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.Reason != "" {
		b.Ledger = ledger.Describe(b, func(owner saved.OwnerID, key string) []byte { return s.rows[owner][key] })
	}
	if len(b.Ledger) > 0 {
		s.ledger = ledger.Append(s.ledger, s.entries+1, b.Ledger)
		s.entries += uint64(ledger.Count(b.Ledger))
	}
}

// Ledger lists all entries, which are numbered from 1 and have no times.
func (s *Store) Ledger() []ledger.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, _ := ledger.Read(nil, s.ledger) // it has never left memory
	return entries
}

// refuses says why a post cannot go to its receiver, for whom its batch has some before it, or is empty.
func (s *Store) refuses(p saved.Post, before saved.Backlog) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id, isPlayer := p.To.Player(); isPlayer && s.names[id] == "" {
		return saved.NoSuchPlayer
	}
	if p.CanReturn() && s.posts[p.To].FullWith(before) {
		return saved.TooManyPosts
	}
	return ""
}

func (s *Store) put(row saved.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == nil {
		s.rows, s.posts = map[saved.OwnerID]map[string][]byte{}, map[saved.OwnerID]saved.Backlog{}
	}
	if s.rows[row.Owner] == nil {
		s.rows[row.Owner] = map[string][]byte{}
	}
	rows := s.rows[row.Owner]
	before, bytes := len(rows), len(row.Value)-len(rows[row.Key])
	if row.Value == nil {
		delete(rows, row.Key)
	} else {
		rows[row.Key] = slices.Clone(row.Value)
	}
	if firstPostKey <= row.Key && row.Key <= lastPostKey {
		n := s.posts[row.Owner]
		s.posts[row.Owner] = saved.Backlog{Posts: n.Posts + len(rows) - before, Bytes: n.Bytes + bytes}
	}
}

// Load implements realm.Store.
func (s *Store) Load(owner saved.OwnerID, done func([]saved.Row, error)) {
	s.later(func() { done(s.Rows(owner), nil) })
}

// Rows returns what is saved of an owner, in key order.
func (s *Store) Rows(owner saved.OwnerID) (rows []saved.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(s.rows[owner])) {
		rows = append(rows, saved.Row{Owner: owner, Key: key, Value: s.rows[owner][key]})
	}
	return rows
}

// NextID implements realm.Store.
func (s *Store) NextID() (uint64, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	return s.lastID, true
}

// Down implements saved.Store.
func (s *Store) Down() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.down
}

// Hold makes the store slow: it does nothing until Resume. With an error, it is down as well.
func (s *Store) Hold(down error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held, s.down = true, down
}

// Resume ends a Hold.
func (s *Store) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held, s.down = false, nil
}

// Crash forgets all that is not saved yet, and ends a Hold.
func (s *Store) Crash() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue, s.held, s.down = nil, false, nil
}

// Pump does all that has been asked, in order, unless the store is held.
func (s *Store) Pump() {
	s.pumping.Lock()
	defer s.pumping.Unlock()
	for {
		s.mu.Lock()
		if s.held || len(s.queue) == 0 {
			s.mu.Unlock()
			return
		}
		next := s.queue[0]
		s.queue = s.queue[1:]
		s.mu.Unlock()
		next()
	}
}
