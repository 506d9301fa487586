// Package memstore is a realm's store in memory, which works only when it is pumped. Tests use it.
package memstore

import (
	"maps"
	"slices"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

// A Store implements realm.Store. Its zero value is empty and ready.
type Store struct {
	// OnPost is told of each post once it is saved.
	OnPost func(scene.Post)
	// Exists says whether a player does. If it is nil, every player does.
	Exists func(player uint64) bool

	pumping sync.Mutex
	mu      sync.Mutex
	rows    map[scene.OwnerID]map[string][]byte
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

// Commit implements scene.Store.
func (s *Store) Commit(b scene.Batch, done func()) {
	s.later(func() {
		posts := slices.Clone(b.Posts)
		for _, row := range b.Rows {
			s.put(row)
		}
		for i, post := range posts {
			if id, ok := post.To.Player(); ok && s.Exists != nil && !s.Exists(id) && !post.Returned {
				posts[i] = post.Return()
			}
			s.put(posts[i].Row())
		}
		for _, post := range posts {
			s.OnPost(post)
		}
		if done != nil {
			done()
		}
	})
}

func (s *Store) put(row scene.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == nil {
		s.rows = map[scene.OwnerID]map[string][]byte{}
	}
	if s.rows[row.Owner] == nil {
		s.rows[row.Owner] = map[string][]byte{}
	}
	if row.Value == nil {
		delete(s.rows[row.Owner], row.Key)
	} else {
		s.rows[row.Owner][row.Key] = slices.Clone(row.Value)
	}
}

// Load implements realm.Store.
func (s *Store) Load(owner scene.OwnerID, done func([]scene.Row, error)) {
	s.later(func() { done(s.Rows(owner), nil) })
}

// Rows returns what is saved of an owner, in key order.
func (s *Store) Rows(owner scene.OwnerID) (rows []scene.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(s.rows[owner])) {
		rows = append(rows, scene.Row{Owner: owner, Key: key, Value: s.rows[owner][key]})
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

// Down implements scene.Store.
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
