package space

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// An Area is a shape on a map, and a circle around it.
type Area struct {
	centre   maps.Point
	radius   float64
	contains func(Place) bool
}

// Area makes one of the five numbers that docs/abi.md gives for each shape. A circle and a cone lie on the floor
// that is nearest to a height. It reports false for an unknown shape or zone.
func (m *Map) Area(shape abi.Shape, n [5]float64, height float64) (Area, bool) {
	centre := maps.Point{X: n[0], Y: n[1]}
	floor := m.Live.Inside(Place{Point: centre, Height: height})
	inCircle := func(p Place) bool { return math.Hypot(p.X-n[0], p.Y-n[1]) <= n[2] && m.Level(floor, p) }
	switch {
	case shape == abi.Circle:
		return Area{centre, max(n[2], 0), inCircle}, true
	case shape == abi.Cone:
		return Area{centre, max(n[2], 0), func(p Place) bool {
			off := math.Remainder(math.Atan2(p.Y-n[1], p.X-n[0])-n[3], 2*math.Pi)
			return (math.Abs(off) <= n[4]/2 || p.Point == centre) && inCircle(p)
		}}, true
	case shape == abi.Rectangle:
		return around(n[0], n[1], n[2], n[3], func(p Place) bool {
			return p.X >= n[0] && p.X < n[0]+n[2] && p.Y >= n[1] && p.Y < n[1]+n[3]
		}), true
	case shape == abi.InZone && n[0] >= 0 && int(n[0]) < len(m.Zones):
		z := &m.Zones[int(n[0])]
		return around(z.X, z.Y, z.Width, z.Height, func(p Place) bool { return m.InZone(int32(n[0]), p) }), true
	}
	return Area{}, false
}

func around(x, y, w, h float64, contains func(Place) bool) Area {
	return Area{maps.Point{X: x + w/2, Y: y + h/2}, math.Hypot(w, h)/2 + 2, contains}
}

// Find lists the entities of some kinds in an area, nearest first, in the memory of Within. It also says how much work that was.
func (s *Space) Find(m *Map, a Area, kinds abi.EntityKind, limit int) (found []Neighbour, work int) {
	found = s.Within(m, a.centre, a.radius+0.01)
	buckets, _ := m.Crowd(a.centre, a.radius)
	work = 4*len(found) + buckets
	found = slices.DeleteFunc(found, func(other Neighbour) bool {
		r := s.bodies.At(other.Slot)
		return r.kind&kinds == 0 || !a.contains(r.Place())
	})
	found = Nearest(found, limit)
	slices.SortFunc(found, Neighbour.Compare)
	return found, work
}

// FindAmong is Find for entities where they were sighted.
func (s *Space) FindAmong(list []Sighting, a Area, kinds abi.EntityKind, limit int) (found []Neighbour) {
	for _, other := range list {
		if s.bodies.At(other.Slot).kind&kinds != 0 && a.contains(other.At) {
			found = append(found, Neighbour{other.Slot, Squared(float32(other.At.X-a.centre.X), float32(other.At.Y-a.centre.Y))})
		}
	}
	slices.SortFunc(found, Neighbour.Compare)
	return found[:min(len(found), limit)]
}
