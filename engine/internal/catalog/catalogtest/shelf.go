package catalogtest

import (
	"context"
	"maps"
	"sync"
)

// A Shelf keeps a catalog's files in memory. Its zero value is empty.
type Shelf struct {
	mu       sync.Mutex
	files    map[string][]byte
	revision uint64
	failure  error
	// lost says that a failure comes after the files are saved.
	lost bool
}

// File implements catalog.Shelf.
func (s *Shelf) File(_ context.Context, name string) ([]byte, error) { return s.Files()[name], nil }

// Revision implements catalog.Shelf.
func (s *Shelf) Revision(context.Context) (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision, nil
}

// SaveFiles implements catalog.Shelf.
func (s *Shelf) SaveFiles(_ context.Context, revision uint64, files map[string][]byte) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision != s.revision || s.failure != nil && !s.lost {
		return false, s.failure
	}
	s.revision++
	for name, data := range files {
		s.set(name, data)
	}
	return true, s.failure
}

func (s *Shelf) set(name string, data []byte) {
	if s.files == nil {
		s.files = map[string][]byte{}
	}
	s.files[name] = data
	if data == nil {
		delete(s.files, name)
	}
}

// Files is all that it holds.
func (s *Shelf) Files() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.files)
}

// Spoil replaces a file, or deletes it for nil.
func (s *Shelf) Spoil(name string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(name, data)
}

// Fail makes saves report an error, or none again. With saved, they go through all the same.
func (s *Shelf) Fail(err error, saved bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure, s.lost = err, saved
}
