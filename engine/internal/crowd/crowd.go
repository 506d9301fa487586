// Package crowd plans for a walker among others, once, when it sets off: a place that nobody else has taken,
// and a way and a time that keep it clear of theirs. Nobody is steered afterwards, so a course still costs no bytes.
//
// It keeps nothing. What the others have reserved is their courses.
package crowd

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
)

// A Member is an entity that takes up room, as it is now.
type Member struct {
	At     ground.Place
	Radius float64
	// One who Blocks cannot be walked through while they stand.
	Blocks bool
	// Way is empty for one who stands. Any other sets off on it after Wait seconds, at Speed.
	Way         ground.Route
	Wait, Speed float64
}

func (m *Member) stands() bool { return len(m.Way.Points) == 0 }

// claim is where a member will come to stand.
func (m *Member) claim() ground.Place {
	if m.stands() {
		return m.At
	}
	return m.Way.Place(len(m.Way.Points) - 1)
}

// A Planner plans for one member.
type Planner struct {
	Ground ground.Ground
	Walker *ground.Walker
	Self   Member
	// Others must hold all who are within Reach of what is planned.
	Others []Member
	// Steps grows by one for each pair of things that is compared.
	Steps int
}

const (
	// StepsPerNode is how many steps take as long as a node of a path's search.
	StepsPerNode = 16
	// stepsPerCast is what a look at the ground counts for.
	stepsPerCast = 3 * StepsPerNode

	// spacing is kept between places and between lanes, beyond the two radii. It absorbs the rounding of positions.
	spacing  = 1.0 / 8
	maxRings = 16
)

// pitch is the distance between neighbours of the member's own size.
func (p *Planner) pitch() float64 { return 2*p.Self.Radius + spacing }

// Reach is how far from a goal or a way a member of a radius may be put.
func Reach(radius float64) float64 { return maxRings * (2*radius + spacing) }

// reach walks straight to a point, and gives the place at which it arrives.
func (p *Planner) reach(from ground.Place, to maps.Point) (ground.Place, bool) {
	p.Steps += stepsPerCast
	to = maps.Point{X: math.Round(to.X/ground.Edge) * ground.Edge, Y: math.Round(to.Y/ground.Edge) * ground.Edge}
	inside := p.Ground.Inside(ground.Place{Point: to, Height: from.Height})
	if ground.Distance(inside.Point, to) > spacing {
		return from, false
	}
	return p.Ground.Reach(from, inside, p.Walker)
}

func (p *Planner) sees(from, to ground.Place) bool {
	p.Steps += stepsPerCast
	return ground.Sees(p.Ground, from, to, p.Walker)
}

func dot(a, b maps.Point) float64 { return float64(a.X*b.X) + float64(a.Y*b.Y) }

// unit is the direction from a to b, or that of +x if they are the same.
func unit(a, b maps.Point) maps.Point {
	length := ground.Distance(a, b)
	if length == 0 {
		return maps.Point{X: 1}
	}
	return ground.Along(maps.Point{}, ground.Between(a, b), 1/length)
}

func right(way maps.Point) maps.Point { return maps.Point{X: -way.Y, Y: way.X} }

// closest is the share of a move, which starts at an offset from something, at which it comes nearest to that, and how near.
func closest(offset, move maps.Point) (share, distance float64) {
	if pace := dot(move, move); pace > 0 {
		share = min(max(-dot(offset, move)/pace, 0), 1)
	}
	return share, ground.Distance(maps.Point{}, ground.Along(offset, move, share))
}

// Touches reports that a straight walk comes nearer to another's place than it was, and than a gap.
func Touches(from, to, other ground.Place, gap float64) bool {
	share, distance := closest(ground.Between(other.Point, from.Point), ground.Between(from.Point, to.Point))
	height := from.Height + float64((to.Height-from.Height)*share)
	return distance < gap-1.0/64 && share > 0 && math.Abs(height-other.Height) <= ground.Headroom
}
