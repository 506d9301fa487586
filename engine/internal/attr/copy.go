package attr

import (
	"math"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
)

// A Copy is a snapshot that is taken a little at a time, while the scene goes on. It is of the moment at which it
// was started, since an entry that is about to change is copied first.
type Copy struct {
	snapshot Snapshot
	// sets goes with the snapshot's. Those before next are complete.
	sets []copiedSet
	next int
	done chan struct{}
	// room is cut into chunks while it lasts.
	room []Entry
}

// A copiedSet gathers one entity's entries in chunks, where they stay. One allocation for a large store, on whichever
// goroutine, would take the heap past the collector's goal at a stroke, and every scene would then have to help it catch up.
type copiedSet struct {
	chunks [][]Entry
	count  int
	// from is the key at which the pass over them goes on.
	from string
}

const (
	chunkEntries = 1024
	// entriesAtOnce is how many CopyMore takes, in about a millisecond.
	entriesAtOnce = 8192
)

// StartCopy starts one of the table between two ticks, after finishing any that is under way.
func (t *Table) StartCopy() *Copy {
	t.FinishCopy()
	slots := slices.AppendSeq([]entity.Slot{entity.Scene}, t.entities.All())
	c := &Copy{snapshot: Snapshot{Sets: make([]Set, len(slots))}, sets: make([]copiedSet, len(slots)), done: make(chan struct{})}
	for i, slot := range slots {
		s := t.sets.At(slot)
		c.snapshot.Sets[i], s.copied = Set{Slot: slot, Owner: s.owner, Stamp: s.stamp, Account: s.account}, &c.sets[i]
	}
	for _, h := range t.held {
		if t.entities.Holds(h.entity) && t.sets.At(h.entity.Slot).holds(h.entry) {
			c.snapshot.Held = append(c.snapshot.Held, Held{h.wait, h.entity.Slot, h.entry.Key, h.value})
		}
	}
	t.copying = c
	t.copies++
	t.CopyMore(nil)
	return c
}

// NewRoom is the memory for one call of CopyMore. It is best made on another goroutine than the scene's,
// since during a collection whoever allocates must first help with that, for up to tens of milliseconds.
func NewRoom() []Entry {
	room := make([]Entry, entriesAtOnce)
	clear(room) // the first write to fresh pages costs more than the copying
	return room
}

// CopyMore goes on with the copy that is under way, and reports whether there is still more to do. room may be nil.
func (t *Table) CopyMore(room []Entry) bool {
	c := t.copying
	if c == nil {
		return false
	}
	c.room = room
	for left := entriesAtOnce; c.next < len(c.sets); c.next++ {
		if left = t.copySet(t.sets.At(c.snapshot.Sets[c.next].Slot), left); left == 0 {
			return true
		}
	}
	t.copying = nil
	close(c.done)
	return false
}

// FinishCopy does all that is left of the copy under way.
func (t *Table) FinishCopy() {
	for t.CopyMore(nil) {
	}
}

// copySet looks at up to so many of a set's entries, and returns by how many it has fallen short of that.
func (t *Table) copySet(s *set, most int) (left int) {
	if s.copied == nil {
		return most
	}
	left = most
	s.tree.Ascend(s.copied.from, func(key string, e *Entry) bool {
		t.preserve(s, e)
		s.copied.from = key
		left--
		return left > 0
	})
	if left > 0 {
		s.copied = nil
	}
	return left
}

// preserve must come before any change to an entry that a snapshot shows.
func (t *Table) preserve(s *set, e *Entry) {
	if s.copied == nil || e.copied >= t.copies {
		return
	}
	e.copied = t.copies
	chunks := s.copied.chunks
	if n := len(chunks); n == 0 || len(chunks[n-1]) == cap(chunks[n-1]) {
		chunks = append(chunks, t.copying.newChunk(min(s.tree.Len(), chunkEntries)))
	}
	chunks[len(chunks)-1] = append(chunks[len(chunks)-1], e.exported())
	s.copied.chunks = chunks
	s.copied.count++
}

func (c *Copy) newChunk(size int) (chunk []Entry) {
	if len(c.room) < size {
		return make([]Entry, 0, size)
	}
	chunk, c.room = c.room[:0:size], c.room[size:]
	return chunk
}

// preserveLast is preserve for an entry that leaves its set. Lists may still hold it, but no later copy is to.
func (t *Table) preserveLast(s *set, e *Entry) {
	t.preserve(s, e)
	e.copied = math.MaxUint32
}

// Snapshot waits until the copy is complete. Any one goroutine may call it, once.
func (c *Copy) Snapshot() Snapshot {
	<-c.done
	for i, copied := range c.sets {
		entries := make([]*Entry, 0, copied.count)
		for _, chunk := range copied.chunks {
			for j := range chunk {
				entries = append(entries, &chunk[j])
			}
		}
		slices.SortFunc(entries, func(a, b *Entry) int { return strings.Compare(a.Key, b.Key) })
		c.snapshot.Sets[i].Entries, c.sets[i].chunks = entries, nil
	}
	return c.snapshot
}
