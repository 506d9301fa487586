package motion

import "math"

// Walls is a map as a client knows it. It reports whether a cell is blocked, as all outside the map are.
type Walls func(x, y int) bool

// Cast is the distance from a point, along a unit vector, to the first touch of a blocked cell, or limit if that is less.
func (blocked Walls) Cast(from, dir Point, limit float64) float64 {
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
