package scene

import (
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// hash stands for the world as it is now: every entity with its attributes and timers, the store, and the doors.
// Journals depend on its results.
func (s *Scene) hash() uint64 {
	hash := s.root.state.hash()
	for _, e := range s.slots {
		if e != nil {
			hash += mix(e.traits().hash(), e.state.hash())
		}
	}
	for i, sp := range s.spaces {
		for at := range sp.doors {
			hash += mix(mix(uint64(i), uint64(at.X)), uint64(at.Y))
		}
	}
	return hash
}

// hash takes a pass over all values the first time, and none after that.
func (st *state) hash() uint64 {
	if !st.summed {
		st.sum, st.summed = 0, true
		st.cells.Scan(func(_ string, c *cell) bool { st.sum += c.hash(); return true })
	}
	return st.sum
}

func (c *cell) hash() uint64 {
	if c == nil || c.value.Kind == abi.None {
		return 0
	}
	return mix(mix(xxhash.Sum64String(c.key)+uint64(c.value.Kind), c.value.Bits), xxhash.Sum64String(c.value.Data))
}

// traits are what the world shows of an entity beside its attributes.
type traits struct {
	id, player       uint64
	name, typ, onMap string
	pos, goal        maps.Point
	speed            float64
	gait             gait
	facing, mode     uint8
	// hidden is a hash of those who cannot see it.
	hidden uint64
	// state and target are a behaviour's.
	state  string
	target uint64
}

func (e *entity) traits() traits {
	t := traits{id: e.id, player: e.playerID(), name: e.name, typ: e.typ, pos: e.pos, speed: e.pace(), gait: e.gait, facing: uint8(e.facing), mode: e.mode}
	if e.space != nil {
		t.onMap = e.space.Name
	}
	if e.wish.set {
		t.goal = e.wish.goal
	} else if len(e.path) > 0 {
		t.goal = e.path[len(e.path)-1]
	}
	for viewer := range e.hiddenFrom {
		t.hidden += mix(0, viewer)
	}
	if e.mind != nil {
		t.state, t.target = e.mind.state, e.mind.target
	}
	return t
}

func (t traits) hash() uint64 {
	hash := mix(t.id, uint64(t.gait)<<16|uint64(t.facing)<<8|uint64(t.mode))
	for _, n := range [...]uint64{t.player, t.hidden, t.target} {
		hash = mix(hash, n)
	}
	for _, n := range [...]float64{t.pos.X, t.pos.Y, t.goal.X, t.goal.Y, t.speed} {
		hash = mix(hash, math.Float64bits(n))
	}
	for _, text := range [...]string{t.name, t.typ, t.onMap, t.state} {
		hash = mix(hash, xxhash.Sum64String(text))
	}
	return hash
}
