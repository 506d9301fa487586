package space

import (
	"cmp"
	stdmaps "maps"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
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
	// Live is the terrain's grid with the doors as they are now.
	Live *maps.Grid
	// DoorNews holds the view records of the cells that have changed since ClearNews.
	DoorNews []byte
	// Flipped holds those cells, once for each change.
	Flipped []maps.Cell
	// doors holds the cells that differ from the terrain, and shut those that were blocked since ClearDoors.
	doors map[maps.Cell]bool
	shut  []maps.Cell
	index
}

func newMap(id MapID, t *Terrain, viewRadius float64) *Map {
	return &Map{Terrain: t, ID: id, Live: t.Grid.Clone(), doors: map[maps.Cell]bool{}, index: newIndex(t.Grid, viewRadius)}
}

// Doors lists the cells that differ from the terrain, row by row.
func (m *Map) Doors() []maps.Cell {
	return slices.SortedFunc(stdmaps.Keys(m.doors), func(a, b maps.Cell) int { return cmp.Or(a.Y-b.Y, a.X-b.X) })
}

// Edge keeps positions off the borders of cells, where they would touch two.
const Edge = 1.0 / 16

// Inside is p moved onto the map and off any cell's border.
func (m *Map) Inside(p maps.Point) maps.Point {
	fit := func(v float64, size int) float64 {
		v = min(max(v, 0), float64(size)-Edge)
		cell := math.Floor(v)
		return cell + min(max(v-cell, Edge), 1-Edge)
	}
	return maps.Point{X: fit(p.X, m.Live.Width()), Y: fit(p.Y, m.Live.Height())}
}

// landing is where someone who is put at p comes to stand. The zero point is the map's start.
func (s *Space) landing(m *Map, p maps.Point) maps.Point {
	if p == (maps.Point{}) {
		return s.start(m)
	}
	p = m.Inside(p)
	if m.Live.Walkable(p.Cell()) {
		return p
	}
	if c, ok := m.Live.Nearest(p.Cell(), MaxRange); ok {
		return c.Center()
	}
	return m.middle.Center()
}

// start is a random cell of one of the map's start zones, or else the middle of the map.
func (s *Space) start(m *Map) maps.Point {
	p := m.middle.Center()
	if n := uint64(len(m.starts)); n > 0 {
		z := &m.Zones[m.starts[s.random.Uint64()%n]]
		share := func() float64 { return float64(s.random.Uint64()>>11) / (1 << 53) }
		for range 16 {
			p = m.Inside(maps.Point{X: z.X + share()*z.Width, Y: z.Y + share()*z.Height}).Cell().Center()
			if z.Contains(p) && m.Live.Walkable(p.Cell()) {
				break
			}
		}
	}
	return s.landing(m, p)
}

type doorChange struct {
	on      *Map
	cell    maps.Cell
	blocked bool
}

// SetBlocked changes a cell of a map in the open transaction.
func (s *Space) SetBlocked(m *Map, c maps.Cell, blocked bool) {
	if m.Live.Walkable(c) == blocked {
		m.Live.SetBlocked(c, blocked)
		s.doors = append(s.doors, doorChange{m, c, blocked})
	}
}

func (d doorChange) commit() {
	m := d.on
	if d.blocked == m.Grid.Walkable(d.cell) {
		m.doors[d.cell] = true
	} else {
		delete(m.doors, d.cell)
	}
	m.DoorNews = protocol.AppendCell(m.DoorNews, d.cell.X, d.cell.Y, d.blocked)
	m.Flipped = append(m.Flipped, d.cell)
	if d.blocked {
		m.shut = append(m.shut, d.cell)
	}
}

// HasShutDoors reports that the map needs ClearDoors.
func (m *Map) HasShutDoors() bool { return len(m.shut) > 0 }

// ClearDoors, in the open transaction, reroutes those whose way a blocked cell cuts, and moves whoever stands in one.
func (s *Space) ClearDoors(m *Map) {
	for _, ref := range s.walkers {
		if b := s.Body(ref.Slot); s.entities.Holds(ref) && b.Map == m.ID && !m.clear(b.Pos, b.Path) {
			s.reroute(ref.Slot)
		}
	}
	for _, c := range m.shut {
		for _, near := range slices.Clone(s.Within(m, c.Center(), 1)) {
			if r := s.bodies.At(near.Slot); r.kind != abi.Object && !m.Live.Walkable(r.Pos.Cell()) {
				s.touch(near.Slot)
				r.Pos = s.landing(m, r.Pos)
				r.Placings++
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
		goal = Goal{At: r.Path[len(r.Path)-1]}
	}
	r.turn(Standing, nil)
	r.HasGoal, r.Goal = true, goal
}

func (m *Map) clear(from maps.Point, path []maps.Point) bool {
	for _, p := range path {
		if !m.Live.LineOfSight(from, p) {
			return false
		}
		from = p
	}
	return true
}
