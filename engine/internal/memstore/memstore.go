// Package memstore is a realm's store in memory, which works only when it is pumped. Tests use it.
package memstore

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// maxWaitingPosts is how many posts may wait for one receiver before more go back, as in a server's store.
const maxWaitingPosts = 10_000

var firstPostKey, lastPostKey = saved.Post{}.Row().Key, saved.Post{ID: math.MaxUint64}.Row().Key

// A Store implements realm.Store. Its zero value is empty and ready.
type Store struct {
	// OnPost is told of each post once it is saved.
	OnPost func(saved.Post)
	// Exists says whether a player does. If it is nil, every player does.
	Exists func(player uint64) bool

	pumping sync.Mutex
	mu      sync.Mutex
	rows    map[saved.OwnerID]map[string][]byte
	posts   map[saved.OwnerID]int // how many of an owner's rows are posts
	queue   []func()
	held    bool
	down    error
	lastID  uint64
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
		added := map[saved.OwnerID]int{}
		for i, post := range posts {
			if !s.takes(post, added[post.To]) {
				posts[i] = post.Return()
			}
			added[posts[i].To]++
		}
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

// takes reports whether a post goes to its receiver, for whom its batch has so many before it.
func (s *Store) takes(p saved.Post, before int) bool {
	if id, isPlayer := p.To.Player(); isPlayer && s.Exists != nil && !s.Exists(id) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return p.Returned || p.From == "" || p.From == p.To || s.posts[p.To]+before < maxWaitingPosts
}

func (s *Store) put(row saved.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == nil {
		s.rows, s.posts = map[saved.OwnerID]map[string][]byte{}, map[saved.OwnerID]int{}
	}
	if s.rows[row.Owner] == nil {
		s.rows[row.Owner] = map[string][]byte{}
	}
	rows := s.rows[row.Owner]
	before := len(rows)
	if row.Value == nil {
		delete(rows, row.Key)
	} else {
		rows[row.Key] = slices.Clone(row.Value)
	}
	if firstPostKey <= row.Key && row.Key <= lastPostKey {
		s.posts[row.Owner] += len(rows) - before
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
