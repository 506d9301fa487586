package journal

import (
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
)

// Every journal of every format depends on the results of this file's functions.

// hash stands for a world as it is now: every entity with its attributes and timers, the store, and the doors.
func hash(world world.Parts) uint64 {
	sum := world.Attributes.Hash(entity.Scene)
	for slot := range world.Entities.All() {
		sum += attr.Mix(traitsOf(world, slot).hash(), world.Attributes.Hash(slot))
	}
	for i, m := range world.Space.Maps() {
		for _, at := range m.Doors() {
			sum += mix(uint64(i), uint64(at.X), uint64(at.Y))
		}
	}
	return sum
}

func mix(hash uint64, numbers ...uint64) uint64 {
	for _, n := range numbers {
		hash = attr.Mix(hash, n)
	}
	return hash
}

// fold adds an effect to a hash of those before it.
func fold(hash uint64, e txn.Effect) uint64 {
	return mix(hash, uint64(e.Kind)<<16|uint64(e.ID), e.Player, xxhash.Sum64String(e.To), xxhash.Sum64(e.Payload))
}

// traits are what the world shows of an entity beside its attributes.
type traits struct {
	id, player       uint64
	name, typ, onMap string
	pos, goal        maps.Point
	speed, height    float64
	gait             space.Gait
	facing, mode     uint8
	// hidden is a hash of those who cannot see it.
	hidden      uint64
	girth, team uint16
	// state and target are a behaviour's.
	state  string
	target uint64
}

func traitsOf(world world.Parts, slot entity.Slot) traits {
	info, b := world.Entities.Info(slot), world.Space.Body(slot)
	t := traits{
		id: world.Entities.ID(slot), player: info.Player, name: info.Name, typ: info.Type, onMap: world.Space.MapName(slot),
		pos: b.Pos, speed: b.Pace(), gait: b.Gait, facing: uint8(b.Facing), mode: b.Mode, girth: b.Girth, team: b.Team,
		height: b.Height,
	}
	if b.HasGoal {
		t.goal = b.Goal.At.Point
	} else if len(b.Path) > 0 {
		t.goal = b.Path[len(b.Path)-1]
	}
	for viewer := range world.Views.HiddenFrom(slot) {
		t.hidden += mix(0, viewer)
	}
	if m := world.Minds.Mind(slot); m != nil {
		t.state, t.target = m.State, m.Target
	}
	return t
}

func (t traits) hash() uint64 {
	bits, text := math.Float64bits, xxhash.Sum64String
	if t.height != 0 {
		t.hidden = mix(t.hidden, bits(t.height))
	}
	return mix(t.id, uint64(t.girth)<<40|uint64(t.team)<<24|uint64(t.gait)<<16|uint64(t.facing)<<8|uint64(t.mode), t.player, t.hidden, t.target,
		bits(t.pos.X), bits(t.pos.Y), bits(t.goal.X), bits(t.goal.Y), bits(t.speed),
		text(t.name), text(t.typ), text(t.onMap), text(t.state))
}
