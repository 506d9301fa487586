// Package entity owns who is in a scene, and gives each a slot. The other parts of a scene keep
// their data in arrays that are indexed by that slot.
package entity

import (
	"iter"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Slot stands for an entity until the end of the tick in which it is removed. Then it is used again.
type Slot uint32

// Two slots hold no entity, and have the ID 0.
const (
	Nobody Slot = iota
	Scene       // the scene itself, which has attributes too
	First
)

// A Ref is a slot that may be kept beyond a tick. The zero Ref is Nobody's.
type Ref struct {
	Slot Slot
	// Generation counts the entities that have had the slot.
	Generation uint32
}

// Stale is a Ref whose entity is gone.
var Stale = Ref{Nobody, 1}

// Info is what never changes about an entity.
type Info struct {
	Kind abi.EntityKind
	// Player and Realm are set for a player, and Realm only for one who is borrowed.
	Player            uint64
	Name, Type, Realm string
}

// head is the little that most work needs of an entity.
type head struct {
	id         uint64
	generation uint32
	kind       abi.EntityKind
	present    bool
}

type detail struct {
	Info
	rank int // in Table.players
}

// A Table is the entities of one scene.
type Table struct {
	heads   []head
	details Column[detail]
	byID    map[uint64]Slot
	// recent holds most slots at the low bits of their IDs, which is quicker to read than byID.
	recent        []Slot
	players       []Slot
	free, removed []Slot
	lastID        uint64
}

// NewTable makes a table without entities.
func NewTable() *Table {
	t := &Table{heads: []head{{present: true}, {present: true}}, byID: map[uint64]Slot{}, recent: make([]Slot, 16)}
	t.details.Reset(Scene)
	return t
}

// Add gives a new entity a slot, and an ID that the scene never uses again.
func (t *Table) Add(info Info) Slot {
	slot := Slot(len(t.heads))
	if n := len(t.free); n > 0 {
		slot, t.free = t.free[n-1], t.free[:n-1]
	} else {
		t.heads = append(t.heads, head{})
	}
	t.lastID++
	t.put(Ref{slot, t.heads[slot].generation + 1}, t.lastID, info)
	if info.Kind == abi.Player {
		t.addPlayer(slot)
	}
	return slot
}

func (t *Table) put(ref Ref, id uint64, info Info) {
	t.heads[ref.Slot] = head{id, ref.Generation, info.Kind, true}
	t.details.Reset(ref.Slot).Info = info
	t.byID[id] = ref.Slot
	if len(t.recent) < 2*len(t.byID) {
		t.recent = make([]Slot, 2*len(t.recent))
		for slot := range t.All() {
			*t.recentFor(t.heads[slot].id) = slot
		}
	}
	*t.recentFor(id) = ref.Slot
}

func (t *Table) recentFor(id uint64) *Slot { return &t.recent[id&uint64(len(t.recent)-1)] }

func (t *Table) addPlayer(slot Slot) {
	t.details.At(slot).rank = len(t.players)
	t.players = append(t.players, slot)
}

// Remove takes an entity out. Its slot can still be read until Reclaim.
func (t *Table) Remove(slot Slot) {
	h := &t.heads[slot]
	h.present = false
	delete(t.byID, h.id)
	t.removed = append(t.removed, slot)
	if h.kind == abi.Player {
		rank, last := t.details.At(slot).rank, t.players[len(t.players)-1]
		t.players[rank], t.details.At(last).rank = last, rank
		t.players = t.players[:len(t.players)-1]
	}
}

// Removed lists those that were removed since Reclaim.
func (t *Table) Removed() []Slot { return t.removed }

// Reclaim ends a tick, and frees the slots of the removed.
func (t *Table) Reclaim() {
	t.free = append(t.free, t.removed...)
	t.removed = t.removed[:0]
}

// Find returns the slot of an ID, Scene for 0, or Nobody.
func (t *Table) Find(id uint64) Slot {
	if id == 0 {
		return Scene
	}
	if slot := *t.recentFor(id); t.heads[slot].id == id && t.heads[slot].present {
		return slot
	}
	return t.byID[id]
}

// ID is the number by which modules and clients know an entity.
func (t *Table) ID(slot Slot) uint64 { return t.heads[slot].id }

// Kind is 0 for Nobody and the Scene.
func (t *Table) Kind(slot Slot) abi.EntityKind { return t.heads[slot].kind }

// Info describes an entity. The caller must not change it.
func (t *Table) Info(slot Slot) *Info { return &t.details.At(slot).Info }

// Present reports that a slot's entity has not been removed.
func (t *Table) Present(slot Slot) bool { return t.heads[slot].present }

// Ref makes a slot fit for keeping.
func (t *Table) Ref(slot Slot) Ref { return Ref{slot, t.heads[slot].generation} }

// Holds reports that a Ref's entity has not been removed.
func (t *Table) Holds(ref Ref) bool {
	h := &t.heads[ref.Slot]
	return h.present && h.generation == ref.Generation
}

// Len counts the entities.
func (t *Table) Len() int { return len(t.byID) }

// Slots is above every slot.
func (t *Table) Slots() int { return len(t.heads) }

// All visits the entities in the order of their slots.
func (t *Table) All() iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		for slot := First; int(slot) < len(t.heads); slot++ {
			if t.heads[slot].present && !yield(slot) {
				return
			}
		}
	}
}

// Players lists the players, until the next of them is added or removed.
func (t *Table) Players() []Slot { return t.players }

// SortPlayers orders the players by a key, and then by slot.
func (t *Table) SortPlayers(key func(Slot) uint32) {
	order := make([]uint64, len(t.players))
	for i, slot := range t.players {
		order[i] = uint64(key(slot))<<32 | uint64(slot)
	}
	slices.Sort(order)
	t.players = t.players[:0]
	for _, packed := range order {
		t.addPlayer(Slot(packed))
	}
}

// A Snapshot is a table between two ticks.
type Snapshot struct {
	// Slots starts at First. A free slot has the ID 0.
	Slots         []Occupant
	Players, Free []Slot
	LastID        uint64
}

// An Occupant is who has a slot.
type Occupant struct {
	ID         uint64
	Generation uint32
	Info
}

// Snapshot copies the table.
func (t *Table) Snapshot() Snapshot {
	s := Snapshot{Players: slices.Clone(t.players), Free: slices.Clone(t.free), LastID: t.lastID}
	for i, h := range t.heads[First:] {
		o := Occupant{Generation: h.generation}
		if h.present {
			o.ID, o.Info = h.id, *t.Info(First + Slot(i))
		}
		s.Slots = append(s.Slots, o)
	}
	return s
}

// Restore fills a new table.
func (t *Table) Restore(s Snapshot) {
	t.free, t.lastID = slices.Clone(s.Free), s.LastID
	for i, o := range s.Slots {
		t.heads = append(t.heads, head{generation: o.Generation})
		if o.ID != 0 {
			t.put(Ref{First + Slot(i), o.Generation}, o.ID, o.Info)
		}
	}
	for _, slot := range s.Players {
		t.addPlayer(slot)
	}
}
