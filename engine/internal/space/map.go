package space

import (
	"cmp"
	stdmaps "maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/crew"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A MapID numbers a scene's maps from 1, and is 0 for none.
type MapID uint16

// A Map is one terrain in one scene, with its doors and an index of who is where.
type Map struct {
	*Terrain
	ID MapID
	// Live is the terrain with the doors as they are now.
	Live ground.Ground
	// hands holds Live for each hand of a crew, the first of which is Live itself.
	hands [crew.Most]ground.Ground
	// DoorNews holds the view records of the doors that have changed since ClearNews.
	DoorNews []byte
	// Flipped holds those doors, once for each change.
	Flipped []ground.Door
	// doors holds those that differ from the terrain, and shut those that were blocked since ClearDoors.
	doors map[ground.Door]bool
	shut  []ground.Door
	index
}

func (s *Space) newMap(id MapID, t *Terrain, viewRadius float64) *Map {
	m := &Map{Terrain: t, ID: id, doors: map[ground.Door]bool{}, index: newIndex(t, viewRadius)}
	s.openLive(m)
	return m
}

func (s *Space) openLive(m *Map) {
	m.Live = m.open(&s.finders[0])
	m.hands[0] = m.Live
	for hand := 1; hand < crew.Most; hand++ {
		m.hands[hand] = m.Live.With(&s.finders[hand])
	}
}

// Doors lists those that differ from the terrain, row by row.
func (m *Map) Doors() []ground.Door {
	return slices.SortedFunc(stdmaps.Keys(m.doors), func(a, b ground.Door) int { return cmp.Or(a.Y-b.Y, a.X-b.X) })
}

// OnMesh reports a map that is a mesh. m may be nil.
func (m *Map) OnMesh() bool { return m != nil && m.Mesh != nil }

// WriteHeight ends a record for modules with a height, which only those about a mesh have. m may be nil.
func (m *Map) WriteHeight(w *abi.Writer, height float64) {
	if m.OnMesh() {
		w.F64(height)
	}
}

// Level reports that two places are on one floor.
func (m *Map) Level(a, b Place) bool { return m.LevelBy(0, a, b) }

// LevelBy is Level for a hand of a crew.
func (m *Map) LevelBy(hand int, a, b Place) bool {
	return m.Mesh == nil || ground.Level(m.hands[hand], a, b)
}

// Flip blocks those of some doors that are open, and opens the others. It returns the work.
func Flip(g ground.Ground, doors []ground.Door) (work int) {
	var open, blocked []ground.Door
	for _, d := range doors {
		if g.Blocked(d) {
			blocked = append(blocked, d)
		} else {
			open = append(open, d)
		}
	}
	return g.Block(open, true) + g.Block(blocked, false)
}

// landing is where someone who is put at p comes to stand. The zero place is the map's start.
func (s *Space) landing(m *Map, p Place) Place {
	if m.Mesh == nil {
		p.Height = 0
	}
	if p == (Place{}) {
		return s.start(m)
	}
	return m.footing(p)
}

// footing is the nearest place to stand on.
func (m *Map) footing(p Place) Place {
	// On a mesh, the floor straight below may be further than the one that was meant.
	if inside := m.Live.Inside(p); m.Mesh != nil {
		p.Point = inside.Point
	} else if p = inside; m.Live.Walkable(p) {
		return p
	}
	if near, ok := m.Live.Nearest(p, MaxRange); ok {
		return near
	}
	return m.middle
}

// start is a random place in one of the map's start zones, or else the middle of the map.
func (s *Space) start(m *Map) Place {
	p := m.middle
	if n := uint64(len(m.starts)); n > 0 {
		zone := m.starts[s.random.Uint64()%n]
		z := &m.Zones[zone]
		share := func() float64 { return float64(s.random.Uint64()>>11) / (1 << 53) }
		for range 16 {
			p = m.Live.Inside(Place{Point: maps.Point{X: z.X + share()*z.Width, Y: z.Y + share()*z.Height}, Height: m.zoneHeight(zone)})
			if m.Mesh == nil {
				p.Point = p.Cell().Center()
			}
			if m.InZone(int32(zone), p) && m.Live.Walkable(p) {
				break
			}
		}
	}
	return m.footing(p)
}

type doorChange struct {
	on      *Map
	doors   []ground.Door
	blocked bool
}

// SetBlocked changes doors of a map in the open transaction, and returns the work in nodes.
func (s *Space) SetBlocked(m *Map, blocked bool, doors ...ground.Door) (work int) {
	doors = slices.DeleteFunc(slices.Clone(doors), func(d ground.Door) bool { return m.Live.Blocked(d) == blocked })
	if len(doors) == 0 {
		return 0
	}
	s.doors = append(s.doors, doorChange{m, doors, blocked})
	return m.Live.Block(doors, blocked)
}

func (change doorChange) commit() {
	m := change.on
	for _, d := range change.doors {
		if change.blocked != m.wall(d) {
			m.doors[d] = true
		} else {
			delete(m.doors, d)
		}
		m.DoorNews = protocol.AppendCell(m.DoorNews, d.X, d.Y, change.blocked)
	}
	m.Flipped = append(m.Flipped, change.doors...)
	if change.blocked {
		m.shut = append(m.shut, change.doors...)
	}
}

// HasShutDoors reports that the map needs ClearDoors.
func (m *Map) HasShutDoors() bool { return len(m.shut) > 0 }

// ClearDoors, in the open transaction, reroutes those whose way a shut door cuts, and moves whoever stands in one.
func (s *Space) ClearDoors(m *Map) {
	for _, ref := range s.walkers {
		if b := s.Body(ref.Slot); s.entities.Holds(ref) && b.Map == m.ID && !m.clear(b) {
			s.reroute(ref.Slot)
		}
	}
	for _, d := range m.shut {
		centre, radius := d.Center(), 1.0
		if m.Mesh != nil {
			centre, radius = m.Mesh.Around(d)
		}
		for _, near := range slices.Clone(s.Within(m, centre, radius)) {
			if r := s.bodies.At(near.Slot); r.kind != abi.Object && !r.onLink() && !m.Live.Walkable(r.Place()) {
				s.touch(near.Slot).put(m.footing(r.Place()))
				s.file(near.Slot, r)
			}
		}
	}
	m.shut = m.shut[:0]
}

func (s *Space) reroute(slot entity.Slot) {
	r := s.touch(slot)
	if r.Gait == Pushed {
		r.conclude(abi.Failed)
		return
	}
	goal := r.Goal
	if !r.HasGoal {
		goal = Goal{At: r.route().Place(len(r.Path) - 1)}
	}
	s.alight(slot, r)
	r.turn(Standing, ground.Route{})
	r.HasGoal, r.Goal = true, goal
}

// clear reports that no door cuts a body's path.
func (m *Map) clear(b *Body) bool {
	from, route := b.Place(), b.route()
	for i := range route.Points {
		to := route.Place(i)
		if route.Linked(i) && !m.Live.Walkable(to) || !route.Linked(i) && !ground.Sees(m.Live, from, to, nil) {
			return false
		}
		from = to
	}
	return true
}
