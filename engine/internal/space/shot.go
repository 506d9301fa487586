package space

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/maps"
)

// Spared says whom a shot passes through: the entity of an ID, and a team unless that is 0.
type Spared struct {
	Owner uint64
	Team  uint16
}

// A Ray is a straight shot, along a unit vector.
type Ray struct {
	From, Way maps.Point
	Range     float64
	Spared
}

// A Hit is where a shot ends. Its Target is Nobody at a Wall, and at the end of its range.
type Hit struct {
	Target entity.Slot
	Wall   bool
	At     maps.Point
}

// Along lists those on a map who may stand in a ray's way.
func (m *Map) Along(list []Sighting, r Ray) []Sighting {
	run := m.Live.Cast(r.From, r.Way, r.Range)
	return m.AppendSightings(list, along(r.From, r.Way, run/2), run/2+MaxRadius)
}

// Cast follows a ray through a grid, among some entities where they were sighted, and with the radii that they had.
func (s *Space) Cast(grid *maps.Grid, r Ray, among []Sighting, radiusOf func(entity.Slot) float64) Hit {
	run := grid.Cast(r.From, r.Way, r.Range)
	first := contact{share: 1}
	for _, other := range among {
		if radius := radiusOf(other.Slot); radius > 0 && !s.spares(other.Slot, r.Spared) {
			first.try(other.Slot, between(other.At, r.From), along(maps.Point{}, r.Way, run), radius)
		}
	}
	return first.hit(r.From, r.Way, run, run < r.Range)
}

// Radius is that of an entity's body, or 0.
func (s *Space) Radius(slot entity.Slot) float64 { return s.Body(slot).Radius() }

// spares reports that a shot passes through an entity even if that has a body.
func (s *Space) spares(slot entity.Slot, spared Spared) bool {
	b := s.Body(slot)
	return b.Gait == Flying || spared.Team != 0 && b.Team == spared.Team || s.entities.ID(slot) == spared.Owner
}

// A contact is the first body that a shot has touched so far, and after what share of its way.
type contact struct {
	target entity.Slot
	share  float64
}

// try takes a body, given where the shot starts and how it moves, both as seen from that body's centre.
func (c *contact) try(slot entity.Slot, start, way maps.Point, radius float64) {
	dot := func(a, b maps.Point) float64 { return float64(a.X*b.X) + float64(a.Y*b.Y) }
	outside, closing, pace := dot(start, start)-float64(radius*radius), -dot(start, way), dot(way, way)
	share := 0.0
	if outside > 0 {
		room := float64(closing*closing) - float64(pace*outside)
		if closing <= 0 || room < 0 {
			return
		}
		share = (closing - math.Sqrt(room)) / pace
	}
	if share < c.share || share == c.share && (c.target == entity.Nobody || slot < c.target) {
		*c = contact{slot, share}
	}
}

func (c *contact) hit(from, way maps.Point, run float64, wall bool) Hit {
	return Hit{c.target, wall && c.target == entity.Nobody, along(from, way, float64(run*c.share))}
}
