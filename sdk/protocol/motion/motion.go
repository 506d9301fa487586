// Package motion holds the rules by which entities move, as far as a server and its clients must agree on them:
// where a course leads, how steering meets walls, and what a client's input will do. docs/motion.md states them.
package motion

import (
	"math"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Point is a position in cells, or a direction.
type Point = protocol.Point

// A Place is a point with its height.
type Place = protocol.Place

// A Ground is a map as far as motion needs it, with its doors as they are: Walls or Floors.
type Ground interface {
	// Cast is the distance from a place, along a unit vector, to the first wall, or limit if that is less.
	Cast(from Place, dir Point, limit float64) float64
	// Along is where a walk ends that Cast has found free.
	Along(from Place, dir Point, run float64) Place
	// Aim picks the next heading of one who steers for wanted, and says how far they can go on that, up to reach.
	// One whose run is 0 is cornered.
	Aim(from Place, wanted, heading protocol.Heading, reach float64) (next protocol.Heading, run float64)
	// Straight gives the point at which a move to a goal ends, and whether a straight walk leads there.
	Straight(from, goal Place) (Point, bool)
}

// In Along and Distance, the conversions keep every platform from fusing the operations.

// Along is p moved by dir times n.
func Along(p, dir Point, n float64) Point {
	return Point{X: p.X + float64(dir.X*n), Y: p.Y + float64(dir.Y*n)}
}

// Between is the way from a to b.
func Between(a, b Point) Point { return Point{X: b.X - a.X, Y: b.Y - a.Y} }

// Distance is that between two points.
func Distance(a, b Point) float64 {
	d := Between(a, b)
	return math.Sqrt(float64(d.X*d.X) + float64(d.Y*d.Y))
}

// towards is the unit vector from a to b, which is zero if they are the same, and their distance.
func towards(a, b Point) (dir Point, length float64) {
	way, length := Between(a, b), Distance(a, b)
	if length == 0 {
		return Point{}, 0
	}
	return Point{X: way.X / length, Y: way.Y / length}, length
}

// Direction is a heading's unit vector.
func Direction(h protocol.Heading) Point { return directions[h] }

var directions = func() (table [256]Point) {
	for h := range table {
		sin, cos := math.Sincos(protocol.Heading(h).Angle())
		// Rounding makes the axes exact and the table the same on every platform.
		table[h] = Point{X: math.Round(cos*1e12) / 1e12, Y: math.Round(sin*1e12) / 1e12}
	}
	return table
}()

const (
	// Clearance is how far before a wall a straight motion ends.
	Clearance = 1.0 / 8
	leastRun  = 1.0 / 64
	// A steering entity slides along a wall that it meets at more than this cosine, and
	// leaves the wall again when this many cells are free in the direction that it wants.
	slideCosine, slideUntil = 0.3, 0.5
)

// Aim is Ground.Aim on a grid. free gives the distance to a wall in a direction, up to a limit.
func Aim(free func(dir Point, limit float64) float64, wanted, heading protocol.Heading, reach float64) (next protocol.Heading, run float64) {
	need := leastRun
	if heading != wanted {
		need = slideUntil
	}
	// The two axes around the wanted direction, the nearer first.
	near := (wanted + 32) &^ 63
	far := near + 64
	if int8(wanted-near) < 0 {
		far = near - 64
	}
	for i, h := range [...]protocol.Heading{wanted, near, far} {
		if i > 0 && (h == wanted || directions[h-wanted].X < slideCosine) {
			continue
		}
		if run = free(directions[h], max(reach, slideUntil)+2*Clearance) - Clearance; run >= need {
			return h, min(run, reach)
		}
		need = leastRun
	}
	return heading, 0
}

// A Course is what a client is told of an entity's motion. It holds from its tick until the next one.
type Course struct {
	Tick  uint64
	From  Point
	Speed float64
	// A Steered course goes on towards Heading. Any other leads through Path, which is empty for one who stands.
	Steered bool
	Heading protocol.Heading
	Path    []Point
	// On a mesh it starts at Height. A Steered one rises by Slope for each unit of length, and Legs goes with Path.
	Height, Slope float64
	Legs          []protocol.Leg
}

// A Pose is where a course has led.
type Pose struct {
	Place
	// Way is the zero Point if the course has no direction.
	Way    Point
	Moving bool
	// Link is that of the leg under way.
	Link int
}

// LegLength is the length of a leg on the ground plan. That of a link also counts its rise, so that a ladder takes time.
func LegLength(from Place, to Point, leg protocol.Leg) float64 {
	length := Distance(from.Point, to)
	if leg.Link == 0 {
		return length
	}
	return Distance(Point{}, Point{X: length, Y: leg.Height - from.Height})
}

// Toward is the place at a share of a leg.
func Toward(from Place, to Point, leg protocol.Leg, share float64) Place {
	return Place{Point: Along(from.Point, Between(from.Point, to), share), Height: from.Height + float64((leg.Height-from.Height)*share)}
}

// At follows the course to a tick, which may have a fraction.
func (c *Course) At(tick float64, tickRate int) Pose {
	left := max(0, tick-float64(c.Tick)) / float64(tickRate) * c.Speed
	pose := Pose{Place: Place{Point: c.From, Height: c.Height}}
	if c.Steered {
		pose.Way, pose.Moving = directions[c.Heading], true
		pose.Point, pose.Height = Along(c.From, pose.Way, left), c.Height+float64(c.Slope*left)
		return pose
	}
	for i, p := range c.Path {
		var leg protocol.Leg
		if i < len(c.Legs) {
			leg = c.Legs[i]
		}
		if p != pose.Point {
			pose.Way = Between(pose.Point, p)
		}
		length := LegLength(pose.Place, p, leg)
		if left < length {
			return Pose{Toward(pose.Place, p, leg, left/length), pose.Way, true, leg.Link}
		}
		pose.Point, pose.Height, left = p, leg.Height, left-length
	}
	return pose
}
