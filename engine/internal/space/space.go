// Package space owns where a scene's entities are and how they move: its maps and their doors,
// positions and courses, the index of who is near whom, zones, and the search for paths.
package space

import (
	"math/rand/v2"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/crew"
	"github.com/hotbay-engine/hotbay/engine/internal/crowd"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Config is what a space is made from.
type Config struct {
	Terrains []*Terrain
	TickRate int
	// ViewRadius sizes the index, and Speed is what an entity starts with.
	ViewRadius, Speed float64
	// PathBudget is how much searching one tick may do, and PathRange how far a blocked goal may be moved.
	PathBudget, PathRange int
	Seed                  uint64
}

// An Observer is told what happens in a space. A cause is the player whose action set an NPC off, or 0.
// Only in Strode and Landed may it run transactions.
type Observer interface {
	// Appeared, Removed and Touched follow the end of a transaction.
	Appeared(slot entity.Slot)
	Removed(slot entity.Slot)
	Touched(slot entity.Slot, otherMap bool)
	// Strode follows each stride, of at most a cell, so that the first warp on a fast entity's way takes it.
	Strode(slot entity.Slot)
	Ended(slot entity.Slot, outcome abi.Outcome, cause uint64)
	// Crossed gives a zone's event and its payload, which never changes.
	Crossed(slot entity.Slot, event uint16, payload []byte, cause uint64)
	// Landed follows the removal of a projectile that has touched something. It may run transactions.
	Landed(slot entity.Slot, f *Flight, hit Hit)
	// NoPath refuses a client's frame.
	NoPath(slot entity.Slot, frame uint64, err error)
}

// A Space is the maps of one scene and all that stands on them.
type Space struct {
	cfg      Config
	entities *entity.Table
	observer Observer
	// maps starts with nil, for the MapID 0.
	maps   []*Map
	bodies entity.Column[record]
	zones  entity.Column[zoning]
	random rand.PCG

	walkers []entity.Ref
	flights
	// seekers holds those who wait for a path: players, then the rest.
	seekers [2][]entity.Ref
	finders [crew.Most]ground.Finder
	// ahead holds the paths that a crew has found for the first of those seekers.
	ahead [2][]found
	// debt is the searching done beyond earlier ticks' budgets.
	debt     int
	searches uint64

	// widest is the most room that anyone has taken up in the crowd, and hasBlockers is set once one of it has blocked.
	widest      float64
	hasBlockers bool

	// undo and doors are the open transaction's.
	undo  []change
	doors []doorChange

	// changed lists those with News, and placed those of them with NewPlace. round counts the calls of ClearNews.
	changed, placed []entity.Slot
	round           uint64

	members []crowd.Member // scratch
	near    []Neighbour    // scratch
	sink    float64        // takes what a prefetch has read
}

// A record is all that the space knows of an entity. What each tick needs comes first.
type record struct {
	filed filing
	kind  abi.EntityKind
	news  News
	// Each of these says that it is on one of the space's lists.
	walking, flying, seeking, touched bool
	Body
}

type change struct {
	slot   entity.Slot
	before Body
}

// News says what clients have yet to be told of a body.
type News uint8

// The kinds of news.
const (
	NewCourse News = 1 << iota
	NewGait        // its pace, mode, or the facing that it keeps
	NewFrame
	NewPlace // it has been put somewhere, or has appeared
	NewRadius
)

// New makes a space without entities.
func New(cfg Config, entities *entity.Table, observer Observer) *Space {
	s := &Space{cfg: cfg, entities: entities, observer: observer, maps: []*Map{nil}}
	s.cfg.Speed = HeldSpeed(cfg.Speed)
	s.starts = map[entity.Slot]start{}
	s.newFinders()
	s.random.Seed(cfg.Seed, 0)
	for i, t := range cfg.Terrains {
		s.maps = append(s.maps, s.newMap(MapID(i+1), t, cfg.ViewRadius))
	}
	s.bodies.Reset(entity.Scene)
	return s
}

// Maps lists the scene's maps.
func (s *Space) Maps() []*Map { return s.maps[1:] }

// Map finds a map by name; "" is the first. It returns nil if there is none.
func (s *Space) Map(name string) *Map {
	for _, m := range s.Maps() {
		if m.Name == name || name == "" {
			return m
		}
	}
	return nil
}

// MapOf is the map that an entity is on, or nil.
func (s *Space) MapOf(slot entity.Slot) *Map { return s.maps[s.Body(slot).Map] }

// MapName is the name of that map, or empty.
func (s *Space) MapName(slot entity.Slot) string {
	if m := s.MapOf(slot); m != nil {
		return m.Name
	}
	return ""
}

// Body is an entity's. The caller must not change it.
func (s *Space) Body(slot entity.Slot) *Body { return &s.bodies.At(slot).Body }

// Speed is the one that an entity starts with.
func (s *Space) Speed() float64 { return s.cfg.Speed }

func (s *Space) add(slot entity.Slot, b Body) *record {
	s.zones.Reset(slot)
	s.flightOf.Reset(slot)
	r := s.bodies.Reset(slot)
	r.kind, r.Body = s.entities.Kind(slot), b
	return r
}

// Enter brings a player in, outside a transaction, with the position, speed, facing and mode of a body. Without a map,
// they stand at the start of the first. They are in no zone until Rezone.
func (s *Space) Enter(slot entity.Slot, m *Map, b Body) {
	r := s.add(slot, b)
	var at Place
	if m != nil {
		r.Map, at = m.ID, s.landing(m, b.Place())
	} else if first := s.Map(""); first != nil {
		r.Map, at = first.ID, s.start(first)
	}
	r.Pos, r.Height = at.Point, at.Height
	s.addNews(slot, r, NewCourse|NewPlace)
	s.file(slot, r)
}

// Leave takes a player out, outside a transaction.
func (s *Space) Leave(slot entity.Slot) {
	r := s.bodies.At(slot)
	r.Gone = true
	s.file(slot, r)
}

// Spawn brings an entity in, in the open transaction, to be Put somewhere.
func (s *Space) Spawn(slot entity.Slot) {
	s.add(slot, Body{Gone: true, Speed: s.cfg.Speed})
	s.touch(slot).Gone = false
}

// Remove takes an entity out, in the open transaction.
func (s *Space) Remove(slot entity.Slot) {
	s.touch(slot)
	s.Leave(slot)
}

// Touch has the observer told that an entity was Touched, if the open transaction commits.
func (s *Space) Touch(slot entity.Slot) { s.touch(slot) }

// touch notes a body before the transaction first changes it.
func (s *Space) touch(slot entity.Slot) *record {
	r := s.bodies.At(slot)
	if !r.touched {
		r.touched = true
		s.undo = append(s.undo, change{slot, r.Body})
	}
	return r
}

// Rollback undoes the open transaction.
func (s *Space) Rollback() {
	for _, d := range slices.Backward(s.doors) {
		d.on.Live.Block(d.doors, !d.blocked)
	}
	for i := range s.undo {
		slot := s.undo[i].slot
		r := s.bodies.At(slot)
		r.Body, r.touched = s.undo[i].before, false
		s.file(slot, r)
		if r.Gone {
			s.observer.Removed(slot)
		}
	}
	s.undo, s.doors = s.undo[:0], s.doors[:0]
}

// Commit keeps the open transaction, which a player's action may have caused, and sets off all that follows from it.
func (s *Space) Commit(cause uint64) {
	for i := range s.undo {
		s.commit(s.undo[i].slot, &s.undo[i].before, cause)
	}
	for _, d := range s.doors {
		d.commit()
	}
	s.undo, s.doors = s.undo[:0], s.doors[:0]
}

func (s *Space) commit(slot entity.Slot, old *Body, cause uint64) {
	r := s.bodies.At(slot)
	r.touched = false
	if r.Gone {
		s.observer.Removed(slot)
		return
	}
	if old.Gone {
		s.observer.Appeared(slot)
	}
	placed := r.Placings != old.Placings
	if r.Room != 0 && r.Map != 0 && (placed || r.Ends != old.Ends || r.Room != old.Room) {
		s.stepAside(slot, r)
	}
	newGoal := r.HasGoal != old.HasGoal || r.Goal != old.Goal
	if r.kind != abi.Player && (placed || newGoal || r.Turns != old.Turns) {
		s.zones.At(slot).Cause = cause
	}
	s.moved(slot, r, old)
	if placed {
		s.Rezone(slot)
	}
	s.observer.Touched(slot, r.Map != old.Map)
}

// moved tells the lists, the views and the observer of a change of course.
func (s *Space) moved(slot entity.Slot, r *record, old *Body) {
	if r.Gait == Flying && !r.flying {
		r.flying = true
		s.projectiles = append(s.projectiles, s.entities.Ref(slot))
	}
	if r.walks() && !r.walking {
		r.walking = true
		s.walkers = append(s.walkers, s.entities.Ref(slot))
	}
	if r.HasGoal && !r.seeking {
		queue := &s.seekers[1]
		if r.kind == abi.Player {
			queue = &s.seekers[0]
		}
		r.seeking = true
		*queue = append(*queue, s.entities.Ref(slot))
	}
	turned := r.Facing != old.Facing
	if r.Turns != old.Turns || r.Placings != old.Placings || r.Gait == Standing && turned {
		s.addNews(slot, r, NewCourse)
	}
	if r.Pace() != old.Pace() || r.Mode != old.Mode || r.KeepsFacing != old.KeepsFacing || r.KeepsFacing && turned {
		s.addNews(slot, r, NewCourse|NewGait)
	}
	if r.Placings != old.Placings {
		s.addNews(slot, r, NewPlace)
	}
	if r.Girth != old.Girth {
		s.addNews(slot, r, NewRadius)
	}
	if r.Frame != old.Frame {
		s.addNews(slot, r, NewCourse|NewFrame)
	}
	if r.Ends != old.Ends {
		s.observer.Ended(slot, r.Outcome, s.zones.At(slot).Cause)
	}
}

func (s *Space) addNews(slot entity.Slot, r *record, news News) {
	if r.news == 0 {
		s.changed = append(s.changed, slot)
	}
	if news&^r.news&NewPlace != 0 {
		s.placed = append(s.placed, slot)
	}
	r.news |= news
}

// Changed lists the entities that have news.
func (s *Space) Changed() []entity.Slot { return s.changed }

// Placed lists those of them that have been put somewhere.
func (s *Space) Placed() []entity.Slot { return s.placed }

// News returns an entity's.
func (s *Space) News(slot entity.Slot) News { return s.bodies.At(slot).news }

// ClearNews says that clients have been told of every body and door.
func (s *Space) ClearNews() {
	for _, slot := range s.changed {
		s.bodies.At(slot).news = 0
	}
	for _, m := range s.Maps() {
		m.DoorNews, m.Flipped = m.DoorNews[:0], m.Flipped[:0]
	}
	s.changed, s.placed = s.changed[:0], s.placed[:0]
	s.round++
}
