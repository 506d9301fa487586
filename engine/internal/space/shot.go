package space

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
)

// Spared says whom a shot passes through: the entity of an ID, and a team unless that is 0.
type Spared struct {
	Owner uint64
	Team  uint16
}

// A Ray is a straight shot, along a unit vector.
type Ray struct {
	From  Place
	Way   maps.Point
	Range float64
	Spared
}

// A Hit is where a shot ends. Its Target is Nobody at a Wall, and at the end of its range.
type Hit struct {
	Target entity.Slot
	Wall   bool
	At     Place
}

// Along lists those on a map who may stand in a ray's way.
func (s *Space) Along(m *Map, list []Sighting, r Ray) []Sighting {
	run := m.Live.Cast(r.From, r.Way, r.Range)
	return s.AppendSightings(m, list, along(r.From.Point, r.Way, run/2), run/2+MaxRadius)
}

// Cast follows a ray over some ground, among some entities where they were sighted, and with the radii that they had.
func (s *Space) Cast(on ground.Ground, r Ray, among []Sighting, radiusOf func(entity.Slot) float64) Hit {
	run := on.Cast(r.From, r.Way, r.Range)
	first := contact{on: on, from: r.From, way: r.Way, run: run, share: 1}
	for _, other := range among {
		if radius := radiusOf(other.Slot); radius > 0 && !s.spares(other.Slot, r.Spared) {
			first.try(other.Slot, between(other.At.Point, r.From.Point), along(maps.Point{}, r.Way, run), radius, other.At.Height)
		}
	}
	return first.hit(run < r.Range)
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
	// The shot follows the ground from a place, along a unit vector, for a run.
	on   ground.Ground
	from Place
	way  maps.Point
	run  float64

	target entity.Slot
	share  float64
}

// try takes a body, given where the shot starts and how it moves, both as seen from that body's centre.
func (c *contact) try(slot entity.Slot, start, way maps.Point, radius, height float64) {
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
	sooner := share < c.share || share == c.share && (c.target == entity.Nobody || slot < c.target)
	if sooner && math.Abs(c.at(share).Height-height) <= ground.Headroom {
		c.target, c.share = slot, share
	}
}

func (c *contact) at(share float64) Place { return c.on.Along(c.from, c.way, float64(c.run*share)) }

func (c *contact) hit(wall bool) Hit {
	return Hit{c.target, wall && c.target == entity.Nobody, c.at(c.share)}
}
