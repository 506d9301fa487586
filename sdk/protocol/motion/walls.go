package motion

import (
	"math"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Walls is a grid as a client knows it. It reports whether a cell is blocked, as all outside the map are.
type Walls func(x, y int) bool

// Cast is the distance from a point, along a unit vector, to the first touch of a blocked cell, or limit if that is less.
func (blocked Walls) Cast(place Place, dir Point, limit float64) float64 {
	from := place.Point
	// A cell is a closed square, so a point on a border touches the cells on both sides.
	touches := func(p Point) bool {
		const touch = 1e-9
		x0, x1 := int(math.Floor(p.X-touch)), int(math.Floor(p.X+touch))
		y0, y1 := int(math.Floor(p.Y-touch)), int(math.Floor(p.Y+touch))
		return blocked(x0, y0) || blocked(x1, y0) || blocked(x0, y1) || blocked(x1, y1)
	}
	// border is the distance at which one axis meets its nth border.
	border := func(from, dir, n float64) float64 {
		switch {
		case dir > 0:
			return (math.Floor(from) + n - from) / dir
		case dir < 0:
			return (math.Ceil(from) - n - from) / dir
		}
		return math.Inf(1)
	}
	columns, rows := 1.0, 1.0
	for t := 0.0; t < limit; {
		if touches(Along(from, dir, t)) {
			return t
		}
		across, down := border(from.X, dir.X, columns), border(from.Y, dir.Y, rows)
		if t = min(across, down); t == across {
			columns++
		} else {
			rows++
		}
	}
	return limit
}

// Along implements Ground.
func (Walls) Along(from Place, dir Point, run float64) Place {
	return Place{Point: Along(from.Point, dir, run)}
}

// Aim implements Ground.
func (blocked Walls) Aim(from Place, wanted, heading protocol.Heading, reach float64) (protocol.Heading, float64) {
	return Aim(func(dir Point, limit float64) float64 { return blocked.Cast(from, dir, limit) }, wanted, heading, reach)
}

// Straight implements Ground.
func (blocked Walls) Straight(from, to Place) (Point, bool) {
	const edge = 1.0 / 16
	offBorders := func(v float64) float64 { return max(v, math.Floor(v)+edge) }
	goal := protocol.Rounded(to.Point)
	goal = Point{X: offBorders(goal.X), Y: offBorders(goal.Y)}
	dir, length := towards(from.Point, goal)
	return goal, blocked.Cast(from, dir, length) >= length
}
