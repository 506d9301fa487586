package mesh

import (
	"cmp"
	"math"
)

// sideways is how much more a step aside counts than one up or down. A point above a slope of up to 63
// degrees therefore lands straight below itself.
const sideways = 2

// Nearest returns the position nearest to p that the Walker may stand on, within Range on the plan and in
// height. A distance on the plan counts twice as much as one in height.
func (f *Finder) Nearest(m *Mesh, p Point) (Pos, bool) {
	f.prepare(m)
	within := f.Range
	if within == 0 {
		within = DefaultRange
	}
	at, t := f.nearest(p, max(within, 0), max(cmp.Or(f.Climb, within), 0))
	if t == none {
		return Pos{}, false
	}
	return Pos{at, int(m.triangles[t].polygon)}, true
}

func (f *Finder) nearest(p Point, radius, climb float64) (best Point, triangle int32) {
	m := f.mesh
	triangle = none
	if !p.within(2 * MaxCoordinate) {
		return best, none
	}
	at, least := m.vec(p), math.Inf(1)
	radius, climb = min(radius, 4*MaxCoordinate)+m.slack()*m.unit, climb+m.slack()*m.unit
	// The first round takes only what is straight above and below, which is nearly always the answer.
	for searched := 0.0; ; searched = min(max(4*searched, 1), least/sideways, radius) {
		var steps int
		f.items, steps = m.boxes.find(box{at, at}.grown(searched*m.scale), f.items[:0])
		f.Work += steps/4 + len(f.items)
		for _, t := range f.items {
			q, aside := p, 0.0
			if !m.holds(t, at, 0) {
				if searched == 0 {
					continue
				}
				edge, distance := m.closest(t, p.plan().times(m.scale))
				edge = edge.times(m.unit)
				q, aside = Point{edge.x, 0, edge.z}, float64(distance*m.unit)
			}
			if !(aside <= radius) || sideways*aside >= least || f.cost(t) == closed {
				continue
			}
			q.Y = m.height(t, q.plan())
			if rise := math.Abs(q.Y - p.Y); rise <= climb && sideways*aside+rise < least {
				best, triangle, least = q, t, sideways*aside+rise
			}
		}
		if !(searched < radius) || least/sideways <= searched+m.slack()*m.unit {
			return best, triangle
		}
	}
}

// slack is how many steps of the lattice a point may be off by and still count as being there.
func (l lattice) slack() float64 { return max(8, l.scale/(1<<14)) }

// holds reports whether a triangle holds a point. With a margin of 1, its outline does not count.
func (g *ground) holds(t int32, p vec, margin int64) bool {
	e := g.edges[3*t : 3*t+3]
	return min(side(e[0].at, e[1].at, p), side(e[1].at, e[2].at, p), side(e[2].at, e[0].at, p)) >= margin
}

// closest returns the point of a triangle's outline that is nearest to p, and its distance.
func (g *ground) closest(t int32, p xz) (best xz, least float64) {
	least = math.Inf(1)
	for e := 3 * t; e < 3*t+3; e++ {
		a, b := g.edges[e].at.xz(), g.edges[next(e)].at.xz()
		if share, distance := project(a, b, p); distance < least {
			best, least = a.toward(b, share), distance
		}
	}
	return best, least
}

// settle is settleIn, but leaves a triangle that is too thin for the lattice for another of its polygon.
func (g *ground) settle(p vec, t int32, margin int64) spot {
	best := g.settleIn(p, t, margin)
	if best.at.minus(p).length() <= 2 {
		return best
	}
	polygon := &g.polygons[g.triangles[t].polygon]
	for other := polygon.first; other < polygon.end; other++ {
		if s := g.settleIn(p, other, margin); s.at.minus(p).length() < best.at.minus(p).length() {
			best = s
		}
	}
	return best
}

// settleIn returns a spot that a triangle holds, as near to p as the lattice allows.
func (g *ground) settleIn(p vec, t int32, margin int64) spot {
	if g.holds(t, p, margin) {
		return spot{p, t}
	}
	e := g.edges[3*t : 3*t+3]
	from, _ := g.closest(t, p.xz())
	for _, nudge := range [...]xz{{}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
		if at := from.plus(nudge).round(); g.holds(t, at, margin) {
			return spot{at, t}
		}
	}
	middle := e[0].at.xz().plus(e[1].at.xz()).plus(e[2].at.xz()).times(1.0 / 3)
	for share := 1 / (middle.minus(from).length() + 1); share <= 1; share *= 2 {
		if at := from.toward(middle, share).round(); g.holds(t, at, margin) {
			return spot{at, t}
		}
	}
	corner := e[0].at // the triangle is thinner than the lattice
	for _, other := range e[1:] {
		if other.at.minus(p).length() < corner.minus(p).length() {
			corner = other.at
		}
	}
	return spot{corner, t}
}

// spot finds a position's place in its polygon, which must exist.
func (g *ground) spot(p Pos) spot {
	at, polygon := g.vec(p.Point), g.polygons[p.Polygon]
	for t := polygon.first; t < polygon.end; t++ {
		if g.holds(t, at, 0) {
			return spot{at, t}
		}
	}
	return g.settle(at, polygon.first, 0)
}

func (g *ground) pos(s spot) Pos {
	p := g.point(s.at, 0)
	p.Y = g.height(s.triangle, p.plan())
	return Pos{p, int(g.triangles[s.triangle].polygon)}
}

// Height returns the height of p's polygon at p's X and Z, or at the polygon's nearest point if they lie
// outside it. It returns p.Y if there is no such polygon.
func (m *Mesh) Height(p Pos) float64 {
	if !m.has(p.Polygon) {
		return p.Y
	}
	return m.pos(m.spot(p)).Y
}

func (g *ground) height(t int32, p xz) float64 {
	best, deepest := 0.0, math.Inf(-1)
	detail := g.polygons[g.triangles[t].polygon].detail
	for i := range detail {
		y, depth := heightIn(&detail[i], p)
		if depth >= 0 {
			return y
		}
		if depth > deepest {
			best, deepest = y, depth
		}
	}
	if math.IsInf(deepest, -1) {
		corners := g.corners(t)
		best, _ = heightIn(&corners, p)
	}
	return best
}

// heightIn returns a triangle's height at p, and how deep p lies in it, which is negative outside.
func heightIn(t *[3]Point, p xz) (y, depth float64) {
	a, b, c := t[0].plan().minus(p), t[1].plan().minus(p), t[2].plan().minus(p)
	u, v, w := b.cross(c), c.cross(a), a.cross(b)
	area := u + v + w
	if area == 0 {
		return t[0].Y, math.Inf(-1)
	}
	if area < 0 {
		u, v, w, area = -u, -v, -w, -area
	}
	depth = min(u, v, w) / area
	u, v, w = max(u, 0), max(v, 0), max(w, 0)
	return t[0].Y + (float64(v*(t[1].Y-t[0].Y))+float64(w*(t[2].Y-t[0].Y)))/(u+v+w), depth
}
