package space

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/maps"
)

// A Snapshot is a space between two ticks.
type Snapshot struct {
	Bodies []Placed
	// Doors holds, for each map, the doors that differ from its terrain.
	Doors                [][]maps.Cell
	Walkers, Projectiles []entity.Ref
	Seekers              [2][]entity.Ref
	Debt                 int
	Random               []byte
	Widest               float64 `cbor:",omitempty"`
	HasBlockers          bool    `cbor:",omitempty"`
}

// Placed is one entity in a Snapshot.
type Placed struct {
	Slot entity.Slot
	Body
	// Rank orders it among its neighbours in the index.
	Rank int32
	// It is in these Zones of the map Zoned, and Cause is the player who last moved it.
	Zones  []int32
	Zoned  MapID
	Cause  uint64
	Flight *Flight `cbor:",omitempty"`
}

// Snapshot copies the space. It also drops the caches whose contents could tell the space from its copy.
func (s *Space) Snapshot() Snapshot {
	snap := Snapshot{Walkers: slices.Clone(s.walkers), Projectiles: slices.Clone(s.projectiles), Debt: s.debt}
	snap.Seekers = [2][]entity.Ref{slices.Clone(s.seekers[0]), slices.Clone(s.seekers[1])}
	snap.Widest, snap.HasBlockers = s.widest, s.hasBlockers
	snap.Random, _ = s.random.MarshalBinary() // it never fails
	for slot := range s.entities.All() {
		r, in := s.bodies.At(slot), s.zones.At(slot)
		snap.Bodies = append(snap.Bodies, Placed{slot, r.Body, r.filed.rank, slices.Clone(in.Zones), in.Zoned, in.Cause, *s.flightOf.At(slot)})
	}
	for _, m := range s.Maps() {
		snap.Doors = append(snap.Doors, m.Doors())
	}
	s.dropCaches()
	return snap
}

// Restore fills a new space.
func (s *Space) Restore(snap Snapshot) error {
	s.walkers, s.debt = slices.Clone(snap.Walkers), snap.Debt
	s.seekers = [2][]entity.Ref{slices.Clone(snap.Seekers[0]), slices.Clone(snap.Seekers[1])}
	s.widest, s.hasBlockers = snap.Widest, snap.HasBlockers
	byRank := func(a, b Placed) int { return cmp.Compare(a.Rank, b.Rank) }
	for _, p := range slices.SortedStableFunc(slices.Values(snap.Bodies), byRank) {
		if !(p.Speed <= MaxSpeed && p.PushSpeed <= MaxSpeed) {
			return errors.New("an entity is too fast")
		}
		s.file(p.Slot, s.add(p.Slot, p.Body))
		*s.zones.At(p.Slot) = zoning{slices.Clone(p.Zones), p.Zoned, p.Cause}
		*s.flightOf.At(p.Slot) = p.Flight
	}
	s.projectiles = slices.Clone(snap.Projectiles)
	for _, ref := range s.projectiles {
		if s.entities.Holds(ref) {
			s.bodies.At(ref.Slot).flying = true
		}
	}
	for _, ref := range s.walkers {
		if s.entities.Holds(ref) {
			s.bodies.At(ref.Slot).walking = true
		}
	}
	for _, ref := range slices.Concat(s.seekers[:]...) {
		if s.entities.Holds(ref) {
			s.bodies.At(ref.Slot).seeking = true
		}
	}
	for i, cells := range snap.Doors {
		for _, c := range cells {
			s.Maps()[i].doors[c] = true
		}
	}
	s.dropCaches()
	return s.random.UnmarshalBinary(snap.Random)
}

func (s *Space) dropCaches() {
	s.newFinders()
	for _, m := range s.Maps() {
		s.openLive(m)
		m.reopen()
		for i := range m.buckets {
			m.buckets[i].stirred = s.round
		}
	}
}

// reopen gives a fresh Live the map's doors. A grid takes them one by one, since its searches depend on their order.
func (m *Map) reopen() {
	if m.Mesh != nil {
		m.Live.Block(m.Doors(), true)
		return
	}
	for door := range slices.Chunk(m.Doors(), 1) {
		m.Live.Block(door, !m.wall(door[0]))
	}
}
