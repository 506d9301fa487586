// Package history owns a scene's recent past as its clients were told it: the courses of
// its entities and the changes of its doors. From those it works out what a client had on its screen.
package history

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// Config is what a history is made from. It only reads the other parts.
type Config struct {
	TickRate int
	// Limit is how far it reaches back.
	Limit    time.Duration
	Entities *entity.Table
	Space    *space.Space
}

// A History is that of one scene.
type History struct {
	Config
	// tick is the last that clients have been told of.
	tick   uint64
	trails []Trail // by slot
	flips  []Flip
	path   []motion.Point // scratch
}

// A Trail is an entity's latest course, after those before it that may still be looked back to.
type Trail struct {
	Entity  entity.Ref
	Courses []Course
}

// A Course is a body as it was at the end of a tick. Clients are told its points rounded.
type Course struct {
	Tick    uint64
	Map     space.MapID
	Steered bool
	Heading protocol.Heading
	From    maps.Point
	Speed   float64
	Path    []maps.Point
	Radius  float64
	// These are for a mesh.
	Height, Slope float64        `cbor:",omitempty"`
	Legs          []protocol.Leg `cbor:",omitempty"`
}

// A Flip is a door that was blocked or freed in a tick.
type Flip struct {
	Tick uint64
	Map  space.MapID
	Cell maps.Cell
}

// New makes a history of nothing.
func New(cfg Config) *History { return &History{Config: cfg} }

func (h *History) ticks(d time.Duration) float64 { return d.Seconds() * float64(h.TickRate) }

// Note takes the space's news of a tick, as clients are about to.
func (h *History) Note(tick uint64) {
	h.tick = tick
	if h.Limit == 0 {
		return
	}
	oldest := float64(tick) - h.ticks(h.Limit)
	for _, slot := range h.Space.Changed() {
		if h.Space.News(slot)&(space.NewCourse|space.NewRadius) != 0 && h.Entities.Present(slot) {
			h.extend(slot, oldest)
		}
	}
	h.flips = slices.DeleteFunc(h.flips, func(f Flip) bool { return float64(f.Tick) < oldest })
	for _, m := range h.Space.Maps() {
		for _, cell := range m.Flipped {
			h.flips = append(h.flips, Flip{tick, m.ID, cell})
		}
	}
}

func (h *History) extend(slot entity.Slot, oldest float64) {
	h.trails = entity.Extend(h.trails, slot)
	trail, b := &h.trails[slot], h.Space.Body(slot)
	if ref := h.Entities.Ref(slot); trail.Entity != ref {
		*trail = Trail{ref, trail.Courses[:0]}
	}
	over := 0
	for over+1 < len(trail.Courses) && float64(trail.Courses[over+1].Tick) <= oldest {
		over++
	}
	latest := Course{h.tick, b.Map, b.Gait == space.Steering, b.Heading, b.Pos, b.Pace(), b.Path, b.Radius(), b.Height, 0, nil}
	if h.Space.MapOf(slot).OnMesh() {
		latest.Slope, latest.Legs = b.Slope, b.Legs
	}
	if b.AtRest() {
		latest.Path, latest.Legs = nil, nil
	}
	trail.Courses = append(slices.Delete(trail.Courses, 0, over), latest)
}

// Restart forgets the past, whose courses would lead elsewhere at a new tick rate. Each trail starts from its body as it is.
func (h *History) Restart() {
	h.flips = nil
	for slot := range h.Entities.All() {
		if len(h.courses(slot)) > 0 {
			h.trails[slot].Courses = nil
			h.extend(slot, 0)
		}
	}
}

// A Snapshot is a history between two ticks.
type Snapshot struct {
	Tick   uint64
	Trails []Trail
	Flips  []Flip
}

// Snapshot copies the history.
func (h *History) Snapshot() Snapshot {
	s := Snapshot{Tick: h.tick, Flips: slices.Clone(h.flips)}
	for slot := range h.Entities.All() {
		if courses := h.courses(slot); len(courses) > 0 {
			s.Trails = append(s.Trails, Trail{h.Entities.Ref(slot), slices.Clone(courses)})
		}
	}
	return s
}

// Restore fills a new history from a snapshot, which it takes over.
func (h *History) Restore(s Snapshot) {
	h.tick, h.flips, h.trails = s.Tick, s.Flips, make([]Trail, h.Entities.Slots())
	for _, trail := range s.Trails {
		h.trails[trail.Entity.Slot] = trail
	}
}

func (h *History) courses(slot entity.Slot) []Course {
	if int(slot) < len(h.trails) && h.trails[slot].Entity == h.Entities.Ref(slot) {
		return h.trails[slot].Courses
	}
	return nil
}

// Renumber takes the new IDs of the space's maps, by their old ones.
func (h *History) Renumber(ids []space.MapID) {
	for _, trail := range h.trails {
		for i := range trail.Courses {
			trail.Courses[i].Map = ids[trail.Courses[i].Map]
		}
	}
	h.flips = h.flips[:0]
}
