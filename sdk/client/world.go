package client

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// An Entity is a copy of one entity at one moment.
type Entity struct {
	ID   uint64
	Kind abi.EntityKind
	// Player is a player's ID, and Realm its home if it is on a mirror.
	Player            uint64
	Name, Type, Realm string
	// X and Y are in cells, Facing in radians from +x towards +y, and Speed in cells a second.
	X, Y, Facing, Speed float64
	Moving              bool
	Mode                uint8
	// Attrs holds the plain attributes by name, and Maps the map attributes by name and key.
	Attrs map[string]abi.Value
	Maps  map[string]map[string]abi.Value
}

// A World mirrors what the player sees. Its methods may be called from any goroutine.
type World struct {
	mu    sync.Mutex
	place protocol.Reset
	slots []*entity
	self  uint32
	cells map[[2]int]bool
	// origin is the local time of tick 0, going by the frames that came soonest.
	origin time.Duration
	latest uint64

	joined    bool // this session has had a reset
	frames    uint64
	view      protocol.ViewReader
	newcomers []newcomer
}

type entity struct {
	Entity      // as at tick
	tick        uint64
	keepsFacing bool
	steered     bool
	heading     float64
	path        []protocol.Point
	request     uint64 // for the next motion
	frame       uint64 // in which it entered
}

// Place is the scene and map that the player is in. It is zero before Joined.
func (w *World) Place() protocol.Reset {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.place
}

// Tick estimates the scene's tick now, with its fraction.
func (w *World) Tick() float64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tick()
}

func (w *World) tick() float64 {
	return max(float64(w.latest), (link.Now()-w.origin).Seconds()*float64(w.place.TickRate))
}

// Position is where the player is now. Unlike Self it copies nothing.
func (w *World) Position() (x, y float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e := w.slot(w.self); e != nil {
		now := e.at(w.tick(), w.place.TickRate)
		return now.X, now.Y
	}
	return 0, 0
}

// Self is the player's own entity now.
func (w *World) Self() (Entity, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e := w.slot(w.self); e != nil {
		return w.snapshot(e, w.tick()), true
	}
	return Entity{}, false
}

// Entity is the entity with an ID now, if it is in view.
func (w *World) Entity(id uint64) (Entity, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.slots {
		if e != nil && e.ID == id {
			return w.snapshot(e, w.tick()), true
		}
	}
	return Entity{}, false
}

// Entities are all in view now, the player too, in the order of their IDs.
func (w *World) Entities() []Entity { return w.EntitiesAt(w.Tick()) }

// EntitiesAt is Entities at a tick. One whose course is newer is at that course's start.
func (w *World) EntitiesAt(tick float64) []Entity {
	w.mu.Lock()
	defer w.mu.Unlock()
	var all []Entity
	for _, e := range w.slots {
		if e != nil {
			all = append(all, w.snapshot(e, tick))
		}
	}
	slices.SortFunc(all, func(a, b Entity) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// Cell reports whether a module has changed a cell of the map, and whether it is then blocked.
func (w *World) Cell(x, y int) (blocked, changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	blocked, changed = w.cells[[2]int{x, y}]
	return blocked, changed
}

func (w *World) slot(slot uint32) *entity {
	if int(slot) < len(w.slots) {
		return w.slots[slot]
	}
	return nil
}

func (w *World) snapshot(e *entity, tick float64) Entity {
	now := e.at(tick, w.place.TickRate)
	now.Attrs, now.Maps = maps.Clone(now.Attrs), maps.Clone(now.Maps)
	for name, keys := range now.Maps {
		now.Maps[name] = maps.Clone(keys)
	}
	return now
}

// at follows the entity's course to a tick.
func (e *entity) at(tick float64, tickRate int) Entity {
	now := e.Entity
	if !e.Moving {
		return now
	}
	left, way := max(0, tick-float64(e.tick))/float64(tickRate)*e.Speed, e.Facing
	if e.steered {
		way = e.heading
		now.X, now.Y = now.X+left*math.Cos(way), now.Y+left*math.Sin(way)
	} else {
		now.Moving = false
		for _, p := range e.path {
			dx, dy := p.X-now.X, p.Y-now.Y
			length := math.Hypot(dx, dy)
			if length > 0 {
				way = math.Atan2(dy, dx)
			}
			if left < length {
				now.X, now.Y, now.Moving = now.X+dx*left/length, now.Y+dy*left/length, true
				break
			}
			now.X, now.Y, left = p.X, p.Y, left-length
		}
	}
	if !e.keepsFacing {
		now.Facing = math.Mod(way+2*math.Pi, 2*math.Pi)
	}
	return now
}
