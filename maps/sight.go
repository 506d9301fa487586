package maps

import "math"

// Products in this package are wrapped in float64(), which stops the compiler from fusing them
// with a sum: results must be the same on every architecture, because scenes are replayed.

// LineOfSight reports whether the segment from a to b stays inside the grid and touches no blocked
// cell, not even at a corner. It is exact for coordinates that are multiples of 1/1024; for others,
// passing a corner within rounding error counts as touching it.
func (g *Grid) LineOfSight(a, b Point) bool {
	if !g.standing(a) || !g.standing(b) {
		return false
	}
	if b.X < a.X {
		a, b = b, a // the answer must not depend on who looks
	}
	if a.X == b.X || a.Y == b.Y {
		return g.boxClear(a.X, min(a.Y, b.Y), b.X, max(a.Y, b.Y))
	}
	x, lastX := floor(a.X), lastBefore(b.X)
	y, lastY, stepY, ahead := floor(a.Y), lastBefore(b.Y), 1, 1
	if b.Y < a.Y {
		y, lastY, stepY, ahead = lastBefore(a.Y), floor(b.Y), -1, 0
	}
	dx, dy := b.X-a.X, math.Abs(b.Y-a.Y)
	for x != lastX && y != lastY {
		toColumn := float64((float64(x+1) - a.X) * dy)
		toRow := float64(math.Abs(float64(y+ahead)-a.Y) * dx)
		switch {
		case math.Abs(toColumn-toRow) <= float64(1e-15*(toColumn+toRow)):
			if g.rows.has(x+1, y) || g.rows.has(x, y+stepY) {
				return false
			}
			x, y = x+1, y+stepY
		case toColumn < toRow:
			x++
		default:
			y += stepY
		}
		if g.rows.has(x, y) {
			return false
		}
	}
	if y == lastY {
		return g.rows.clear(g.rows.bit(x, y), g.rows.bit(lastX, y))
	}
	return g.cols.clear(g.cols.bit(min(y, lastY), x), g.cols.bit(max(y, lastY), x))
}

// lastBefore is floor, except that a value on a border belongs to the cell before it.
func lastBefore(v float64) int { return -floor(-v) - 1 }

// standing reports whether p touches only walkable cells.
func (g *Grid) standing(p Point) bool { return g.inside(p.Cell()) && g.boxClear(p.X, p.Y, p.X, p.Y) }

// boxClear reports whether a closed box whose corners are inside the grid touches no blocked cell.
func (g *Grid) boxClear(x0, y0, x1, y1 float64) bool {
	for y, last := lastBefore(y0), floor(y1); y <= last; y++ {
		if !g.rows.clear(g.rows.bit(lastBefore(x0), y), g.rows.bit(floor(x1), y)) {
			return false
		}
	}
	return true
}

// Cast returns the distance from a point, along the unit vector dir, to the first touch of a
// blocked cell or the grid's edge, or max if that is less. It returns 0 if from touches one already,
// or if dir is zero or not finite. Passing within 1e-9 cells of a corner counts as touching it.
func (g *Grid) Cast(from, dir Point, max float64) float64 {
	if !(max > 0) || !finite(dir.X) || !finite(dir.Y) || dir == (Point{}) || !g.standing(from) {
		return 0
	}
	h, v := newRay(from.X, dir.X), newRay(from.Y, dir.Y)
	for {
		t := min(h.next, v.next)
		if t >= max {
			return max
		}
		// Both rays advance at a corner, and the cells on both sides of it are touched.
		corner := math.Abs(h.next-v.next) <= 1e-9
		across, down := corner || h.next < v.next, corner || v.next < h.next
		if across && (g.rows.has(h.cell+h.step, v.cell) || g.rows.has(h.cell+h.step, v.cell-v.beside)) ||
			down && (g.rows.has(h.cell, v.cell+v.step) || g.rows.has(h.cell-h.beside, v.cell+v.step)) ||
			corner && g.rows.has(h.cell+h.step, v.cell+v.step) {
			return t
		}
		if across {
			h.advance()
		}
		if down {
			v.advance()
		}
	}
}

// A ray is one axis of a cast.
type ray struct {
	from, dir  float64
	cell, step int
	beside     int     // 1 if the ray runs along a border, and so touches the cell before too
	next       float64 // the distance at which it leaves cell
}

func newRay(from, dir float64) ray {
	r := ray{from: from, dir: dir, cell: floor(from), next: math.Inf(1)}
	switch {
	case dir > 0:
		r.step, r.next = 1, (float64(r.cell+1)-from)/dir
	case dir < 0:
		r.cell = lastBefore(from)
		r.step, r.next = -1, (float64(r.cell)-from)/dir
	default:
		r.beside = r.cell - lastBefore(from)
	}
	return r
}

func (r *ray) advance() {
	r.cell += r.step
	r.next = (float64(r.cell+(r.step+1)/2) - r.from) / r.dir
}

// sees is LineOfSight between the centres of two walkable cells, in integers. It tests a span of
// cells for each line that the segment crosses, starting at a, and returns how many it tested.
func (g *Grid) sees(a, b Cell) (visible bool, lines int) {
	p := &g.rows
	if abs(b.X-a.X) < abs(b.Y-a.Y) {
		p, a, b = &g.cols, Cell{a.Y, a.X}, Cell{b.Y, b.X}
	}
	end := p.bit(b.X, b.Y)
	count, down := b.Y-a.Y, int64(p.stride)<<6
	if count < 0 {
		count, down = -count, -down
	}
	if count == 0 {
		start := p.bit(a.X, a.Y)
		return p.clear(min(start, end), max(start, end)), 1
	}
	// Positions are bit indexes with 32 more bits of fraction. The truncated slope drifts by less
	// than slack over a whole map, and a crossing that is not on a border misses it by more.
	const slack = 1 << 15
	slope := int64(b.X-a.X) << 32 / int64(count)
	start, width := p.bit(a.X, a.Y), max(slope, -slope)
	// lo and hi are the ends of a whole line's span. The first and last lines have half of one.
	lo := int64(start)<<32 + 1<<31 - width/2 - slack
	hi, advance := lo+width+2*slack, slope+down<<32
	if slope > 0 && !p.clear(start, int(hi>>32)) || slope < 0 && !p.clear(int(lo>>32), start) {
		return false, 1
	}
	for line := 1; line < count; line++ {
		if lo, hi = lo+advance, hi+advance; !p.clear(int(lo>>32), int(hi>>32)) {
			return false, line + 1
		}
	}
	if slope > 0 {
		return p.clear(int((lo+advance)>>32), end), count + 1
	}
	return p.clear(end, int((hi+advance)>>32)), count + 1
}

func abs(v int) int { return max(v, -v) }

func sign(v int) int { return min(max(v, -1), 1) }
