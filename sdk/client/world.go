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
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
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
	// Height is that of its feet on a mesh. While it takes one of the map's links, Link counts that from 1.
	Height float64
	Link   int
	// Radius is that of its body, or 0.
	Radius float64
	// Attrs holds the plain attributes by name, and Maps the map attributes by name and key.
	Attrs map[string]abi.Value
	Maps  map[string]map[string]abi.Value
}

// A World mirrors what the player sees, as it is to be drawn: the player is predicted, and others are
// a little behind, by as much as the link jitters. A message tells the server what was last read here, so
// that its handler can look back. A World's methods may be called from any goroutine.
type World struct {
	mu     sync.Mutex
	place  protocol.Reset
	slots  []*entity
	self   uint32
	cells  map[[2]int]bool
	clock  clock
	own    prediction
	ground *ground // of place.Map, once it has come
	// shown is what was last read, at the time shownAt.
	shown   protocol.Moment
	shownAt time.Duration

	plain        bool // nothing is predicted or delayed
	onCorrection func(cells float64)

	joined    bool // this session has had a reset
	frames    uint64
	view      protocol.ViewReader
	newcomers []newcomer
	spare     []*entity
}

type entity struct {
	Entity // as the latest records have it
	// courses holds the latest, and those before it that may still be drawn.
	courses     []course
	keepsFacing bool
	request     uint64 // for the next motion
	frame       uint64 // in which it entered
}

type course struct {
	motion.Course
	facing      float64
	keepsFacing bool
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
	return w.clock.newest(link.Now())
}

// Delay is how far behind that tick other entities are drawn.
func (w *World) Delay() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.plain {
		return 0
	}
	return w.clock.delay()
}

// Position is where the player is now. Unlike Self it copies nothing.
func (w *World) Position() (x, y float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	self := w.show(link.Now())
	return self.X, self.Y
}

// height is the player's, as the server last told of it.
func (w *World) height() float64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if self := w.slot(w.self); self != nil {
		return self.at(w.clock.newest(link.Now()), w.place.TickRate).Height
	}
	return 0
}

// Self is the player's own entity now.
func (w *World) Self() (Entity, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.show(link.Now()).clone(), w.slot(w.self) != nil
}

// Entity is the entity with an ID now, if it is in view.
func (w *World) Entity(id uint64) (Entity, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	self := w.show(link.Now())
	for _, e := range w.slots {
		if e != nil && e.ID == id {
			return w.drawn(e, self), true
		}
	}
	return Entity{}, false
}

// Entities are all in view now, the player too, in the order of their IDs.
func (w *World) Entities() []Entity {
	w.mu.Lock()
	defer w.mu.Unlock()
	self := w.show(link.Now())
	return w.each(func(e *entity) Entity { return w.drawn(e, self) })
}

// Nearest is the other entity that is nearest to the player now, of those within a distance that are wanted.
// It copies only that one, so wanted must neither keep nor change what it is shown, nor call the World.
func (w *World) Nearest(within float64, wanted func(Entity) bool) (nearest Entity, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	self := w.show(link.Now())
	for _, e := range w.slots {
		if e == nil || e.ID == self.ID {
			continue
		}
		now := e.at(w.shown.Seen, w.place.TickRate)
		if away := math.Hypot(now.X-self.X, now.Y-self.Y); away < within && wanted(now) {
			nearest, found, within = now, true, away
		}
	}
	return nearest.clone(), found
}

// EntitiesAt is all in view at a tick, by the server's courses alone. One whose courses are all newer is at the start of the first.
func (w *World) EntitiesAt(tick float64) []Entity {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.each(func(e *entity) Entity { return e.at(tick, w.place.TickRate).clone() })
}

func (w *World) each(copyOf func(*entity) Entity) (all []Entity) {
	for _, e := range w.slots {
		if e != nil {
			all = append(all, copyOf(e))
		}
	}
	slices.SortFunc(all, func(a, b Entity) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// show notes the moment that is being read, and returns the player in it.
func (w *World) show(now time.Duration) (self Entity) {
	e := w.slot(w.self)
	if e == nil {
		return self
	}
	tick := w.clock.newest(now)
	self = e.at(tick, w.place.TickRate)
	if !w.plain {
		tick, _ = w.clock.ticks(now)
	}
	if w.own.active() {
		walker := w.own.drawn(now)
		self.X, self.Y, self.Moving = walker.At.X, walker.At.Y, walker.Moving()
		self.Height, self.Link = walker.Height, walker.Link()
		if !e.keepsFacing {
			self.face(walker.Way)
		}
	}
	w.shown, w.shownAt = protocol.Moment{Seen: tick, At: motion.Point{X: self.X, Y: self.Y}}, now
	return self
}

// drawn copies an entity as it is in the moment that show has noted.
func (w *World) drawn(e *entity, self Entity) Entity {
	if e == w.slot(w.self) {
		return self.clone()
	}
	return e.at(w.shown.Seen, w.place.TickRate).clone()
}

// shownFor is how long what was last read counts as what the player sees.
const shownFor = 100 * time.Millisecond

// moment describes the frame of a number, and predicts its input if it has one.
func (w *World) moment(number uint64, in *motion.Input) protocol.Moment {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.place.Map == "" || !w.joined {
		return protocol.Moment{}
	}
	now := link.Now()
	if now-w.shownAt > shownFor || w.shown.Seen == 0 {
		w.show(now)
	}
	m := w.shown
	if in != nil {
		m.Due = w.own.add(now, number, *in)
	}
	return m
}

// Cell reports whether a module has changed a cell of the map, and whether it is then blocked.
// On a mesh, x is a polygon and y is 0.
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

func (e Entity) clone() Entity {
	e.Attrs, e.Maps = maps.Clone(e.Attrs), maps.Clone(e.Maps)
	for name, keys := range e.Maps {
		e.Maps[name] = maps.Clone(keys)
	}
	return e
}

func (e *Entity) face(way motion.Point) {
	if way != (motion.Point{}) {
		e.Facing = math.Mod(math.Atan2(way.Y, way.X)+2*math.Pi, 2*math.Pi)
	}
}

// at follows the entity's courses to a tick.
func (e *entity) at(tick float64, tickRate int) Entity {
	now, i := e.Entity, len(e.courses)-1
	if i < 0 {
		return now
	}
	for i > 0 && float64(e.courses[i].Tick) > tick {
		i--
	}
	c := &e.courses[i]
	pose := c.At(tick, tickRate)
	now.X, now.Y, now.Facing, now.Moving = pose.X, pose.Y, c.facing, pose.Moving
	now.Height, now.Link = pose.Height, pose.Link
	if !c.keepsFacing {
		now.face(pose.Way)
	}
	return now
}
