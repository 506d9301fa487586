// Package motion holds the rules by which entities move, as far as a server and its clients must agree on them:
// where a course leads, how steering meets walls, and what a client's input will do. docs/motion.md states them.
package motion

import (
	"math"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Point is a position in cells, or a direction.
type Point = protocol.Point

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

// Aim picks the next heading of an entity that steers for wanted, and says how far it can go on that, up to reach.
// free gives the distance to a wall in a direction, up to a limit. An entity whose run is 0 is cornered.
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
}

// At follows the course to a tick, which may have a fraction. way is the zero Point if the course has no direction.
func (c *Course) At(tick float64, tickRate int) (at, way Point, moving bool) {
	left := max(0, tick-float64(c.Tick)) / float64(tickRate) * c.Speed
	if c.Steered {
		way = directions[c.Heading]
		return Along(c.From, way, left), way, true
	}
	at = c.From
	for _, p := range c.Path {
		length := Distance(at, p)
		if length > 0 {
			way = Between(at, p)
		}
		if left < length {
			return Along(at, way, left/length), way, true
		}
		at, left = p, left-length
	}
	return at, way, false
}
