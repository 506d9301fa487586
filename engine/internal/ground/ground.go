// Package ground is what a scene asks of its terrain, with a grid and a navigation mesh behind it.
//
// A point's X and Y lie on the ground plan. On a mesh they are the editor's X and Z, and the height picks the floor.
package ground

import (
	"cmp"
	"math"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// A Place is a point with its height, which is 0 on a grid.
type Place struct {
	maps.Point
	Height float64 `cbor:",omitempty"`
}

// Wire is the place as the protocol has it.
func (p Place) Wire() protocol.Place {
	return protocol.Place{Point: protocol.Point(p.Point), Height: p.Height}
}

// FromWire is the reverse of Wire.
func FromWire(p protocol.Place) Place { return Place{maps.Point(p.Point), p.Height} }

// A Door is what can be blocked: a cell of a grid, or the polygon X of a mesh.
type Door = maps.Cell

// A Route is the points of a way after its start. On a mesh it has a leg for each.
type Route struct {
	Points []maps.Point
	Legs   []protocol.Leg
}

// Place is one of the route's points, with its height.
func (r Route) Place(i int) Place {
	if r.Legs == nil {
		return Place{Point: r.Points[i]}
	}
	return Place{r.Points[i], r.Legs[i].Height}
}

// Linked reports that a link leads to one of the route's points.
func (r Route) Linked(i int) bool { return i < len(r.Legs) && r.Legs[i].Link != 0 }

// A Ground is one scene's copy of a terrain, with doors of its own. Work is in nodes of a grid's search.
// A nil Walker is one cell wide, and goes by the map's own costs.
type Ground interface {
	// Clone returns a copy whose doors change by themselves.
	Clone() Ground
	// With returns the same ground, doors and all, for another goroutine to search while none blocks a door.
	With(f *Finder) Ground
	Blocked(d Door) bool
	Block(doors []Door, blocked bool) (work int)

	// Inside moves a place into the map's bounds. On a mesh it also takes the height of the nearest floor
	// that is straight above or below. The methods after Nearest need a place that has its floor's height.
	Inside(p Place) Place
	// Nearest finds the nearest place to stand on, at most so far away on the plan.
	Nearest(p Place, within int) (Place, bool)
	Walkable(p Place) bool
	// Reach walks straight to the point of to, and returns that with the height at which it arrives.
	// A Walker is also stopped where it does not fit, or keeps out.
	Reach(from, to Place, w *Walker) (Place, bool)
	// Cast, Along and Aim are those of motion.Ground.
	Cast(from Place, way maps.Point, limit float64) float64
	Along(from Place, way maps.Point, run float64) Place
	Aim(from Place, wanted, heading protocol.Heading, reach float64) (next protocol.Heading, run float64)

	// Path finds the corners of the cheapest way. The goal is reached exactly if it is walkable.
	Path(from, goal Place, w *Walker) (route Route, work int, err error)
	// Drape adds points to a route until the height changes evenly along each leg.
	Drape(from Place, route Route) (draped Route, work int)
}

const (
	// Headroom is the difference in height within which two places count as on one floor, whatever lies between them.
	Headroom = 1.5
	// HeightTolerance is how far a course may be from the ground's height before it is told anew.
	HeightTolerance = 1.0 / 32
	// leastWork is what any search counts for, so that a budget also bounds their number.
	leastWork = 2
)

// Sees reports that a straight walk leads from one place to another, and arrives on its floor.
func Sees(g Ground, from, to Place, w *Walker) bool {
	end, ok := g.Reach(from, to, w)
	return ok && math.Abs(end.Height-to.Height) <= 1
}

// Level reports that two places are on one floor: they are about as high, or a slope leads straight between them.
func Level(g Ground, a, b Place) bool {
	return math.Abs(a.Height-b.Height) <= Headroom || Sees(g, a, b, nil)
}

// A Finder holds the memory of one scene's searches, on all of its grounds.
type Finder struct {
	grid maps.Finder
	mesh mesh.Finder
	// goalRange is how far a goal may be moved, and limit the most work of one search.
	goalRange, limit int
}

// NewFinder makes a finder that moves a blocked goal by at most goalRange, and gives up after limit.
func NewFinder(goalRange, limit int) Finder {
	return Finder{grid: maps.Finder{Range: cmp.Or(goalRange, -1), Limit: limit}, goalRange: goalRange, limit: limit}
}

// Distance is that between two points.
func Distance(a, b maps.Point) float64 { return motion.Distance(motion.Point(a), motion.Point(b)) }

// Along is p moved by dir times n.
func Along(p, dir maps.Point, n float64) maps.Point {
	return maps.Point(motion.Along(motion.Point(p), motion.Point(dir), n))
}

// Between is the way from a to b.
func Between(a, b maps.Point) maps.Point { return maps.Point{X: b.X - a.X, Y: b.Y - a.Y} }
