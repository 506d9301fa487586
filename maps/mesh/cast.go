package mesh

import (
	"math"
	"slices"
)

// A Hit is where a straight walk ends.
type Hit struct {
	Pos
	Stopped bool // by a wall, or by ground that is blocked or that the Walker keeps off
	// Normal is that wall's, of length 1, level, and pointing at the walker. It is zero if the walk could
	// not begin.
	Normal Point
}

// Cast walks straight from a position towards the X and Z of a point, up and down with the ground. It takes
// no link. The point's Y matters only where the line runs exactly between two floors, such as along the side
// of a ramp. Any part of a path's leg can be cast, although it grazes walls.
func (f *Finder) Cast(m *Mesh, from Pos, to Point) Hit {
	f.prepare(m)
	if !m.has(from.Polygon) || !from.within(2*MaxCoordinate) || !to.within(math.MaxFloat32) {
		return Hit{Pos: from, Stopped: true}
	}
	start := m.spot(from)
	if f.cost(start.triangle) == closed {
		return Hit{Pos: from, Stopped: true}
	}
	// A point beyond the lattice is drawn in along the line, and is then still beyond the mesh.
	target := to.plan().times(m.scale)
	if way := target.minus(start.at.xz()); max(math.Abs(target.x), math.Abs(target.z)) >= reach {
		room := func(at int32, way float64) float64 { return (math.Copysign(reach, way) - float64(at)) / way }
		target = start.at.xz().plus(way.times(min(room(start.at.x, way.x), room(start.at.z, way.z))))
	}
	end := f.trace(start, target.round(), to.Y)
	hit := Hit{Pos: m.pos(end.spot), Stopped: end.wall != none}
	if hit.Stopped {
		wall := m.edges[next(end.wall)].at.minus(m.edges[end.wall].at)
		hit.Normal = Point{float64(-wall.z) / wall.length(), 0, float64(wall.x) / wall.length()}
	} else {
		hit.X, hit.Z = to.X, to.Z
	}
	return hit
}

// A walk is how far a straight line has come.
type walk struct {
	spot
	cost    float64
	wall    int32 // the edge that stopped it, or none
	arrived bool
	grazed  bool
}

// maxForks bounds how often one trace tries both sides of a wall that has no thickness.
const maxForks = 8

// trace walks straight to a point. If it can do so on several floors, it takes the one that ends nearest to y.
func (f *Finder) trace(from spot, to vec, y float64) walk {
	forks := maxForks
	return f.traceOn(walk{spot: from, wall: none}, to, y, &forks)
}

func (f *Finder) traceOn(w walk, to vec, y float64, forks *int) walk {
	for w.at != to && w.wall == none && !w.arrived {
		way, other := f.waysOut(w.spot, to)
		if way == none {
			w = f.grazeAround(w, to)
			continue
		}
		if other != none && *forks > 0 {
			*forks--
			before := len(f.samples)
			a := f.traceOn(f.run(w, way, to), to, y, forks)
			afterA := len(f.samples)
			b := f.traceOn(f.run(w, other, to), to, y, forks)
			if f.miss(b, to, y) < f.miss(a, to, y) {
				f.samples = slices.Delete(f.samples, before, afterA)
				return b
			}
			f.samples = f.samples[:afterA]
			return a
		}
		w = f.run(w, way, to)
	}
	return w
}

func (f *Finder) miss(w walk, to vec, y float64) float64 {
	return float64(w.at.minus(to).length()*f.mesh.unit) + math.Abs(f.mesh.pos(w.spot).Y-y)
}

// waysOut returns a triangle through which a line leaves a spot, and another on a different floor. Of two
// that share the edge which the line runs along, it takes the cheaper.
func (f *Finder) waysOut(s spot, to vec) (way, other int32) {
	way, other = none, none
	edges := f.mesh.edges
	for _, touched := range f.around(s, true) {
		t, leads := touched/3, true
		for e := 3 * t; e < 3*t+3; e++ {
			a, b := edges[e].at, edges[next(e)].at
			if side(a, b, s.at) != 0 {
				continue
			}
			turn, twin := side(a, b, to), edges[e].twin
			yields := turn == 0 && twin != none && (f.cost(twin/3) < f.cost(t) || f.cost(twin/3) == f.cost(t) && twin < e)
			leads = leads && turn >= 0 && !yields
		}
		if leads {
			way, other = t, way
		}
	}
	return way, other
}

// run goes on through triangle t and its neighbours, until it arrives, is stopped, or meets a vertex.
func (f *Finder) run(w walk, t int32, to vec) walk {
	m, from := f.mesh, w.at
	line, paid, sampled := to.minus(from), 0.0, 0.0
	pay := func(share float64) {
		w.cost += float64(float64((share-paid)*line.length()) * f.cost(t))
		paid = share
	}
	for {
		f.Work++
		exit := m.exit(t, from, to)
		if f.sampling {
			sampled = f.sample(t, exit, from, to, sampled)
		}
		if exit == none {
			pay(1)
			w.spot = spot{to, t}
			return w
		}
		a, b := m.edges[exit].at, m.edges[next(exit)].at
		twin := f.across(exit, true)
		atA, atB := side(from, to, a) == 0, side(from, to, b) == 0
		if twin != none && !atA && !atB && f.cost(twin/3) == f.cost(t) {
			t = twin / 3
			continue
		}
		pay(float64(a.minus(from).cross(b.minus(a))) / float64(line.cross(b.minus(a))))
		switch {
		case atA:
			w.spot = spot{a, t}
		case atB:
			w.spot = spot{b, t}
		case twin != none:
			t = twin / 3
			continue
		default:
			w.spot = m.settle(from.xz().toward(to.xz(), paid).round(), t, 0)
			return f.graze(w, exit, from, to)
		}
		return w
	}
}

// exit returns the edge through which a line leaves a triangle, or none if it ends there.
func (g *ground) exit(t int32, from, to vec) int32 {
	for e := 3 * t; e < 3*t+3; e++ {
		a, b := g.edges[e].at, g.edges[next(e)].at
		if side(a, b, to) < 0 && side(from, to, a) <= 0 && side(from, to, b) >= 0 {
			return e
		}
	}
	return none
}

// graze lets a line go on that meets a wall only because its ends were rounded: it ends on the wall, or
// passes one of the wall's ends. Any other is stopped.
func (f *Finder) graze(w walk, wall int32, from, to vec) walk {
	m, t := f.mesh, wall/3
	a, b := m.edges[wall].at, m.edges[next(wall)].at
	moveTo := func(s spot) walk {
		w.cost += float64(s.at.minus(w.at).length() * f.cost(t))
		w.spot = s
		return w
	}
	if _, distance := project(a.xz(), b.xz(), to.xz()); distance <= m.slack() {
		w.arrived = true
		return moveTo(m.settle(to, t, 0))
	}
	if b.minus(to).length() < a.minus(to).length() {
		a, b = b, a
	}
	for _, end := range [2]vec{a, b} {
		_, distance := project(from.xz(), to.xz(), end.xz())
		// Only the first such move may lead no nearer, or two could undo each other for ever.
		if distance <= m.slack() && (!w.grazed || end.minus(to).length() < from.minus(to).length()) && end != from {
			w.grazed = true
			return moveTo(spot{end, t})
		}
	}
	w.wall = wall
	return w
}

// grazeAround is graze for a line that starts on a wall and points into it.
func (f *Finder) grazeAround(w walk, to vec) walk {
	edges, stopped := f.mesh.edges, w
	stopped.wall = 3 * w.triangle
	for _, touched := range f.around(w.spot, true) {
		for e := touched / 3 * 3; e < touched/3*3+3; e++ {
			a, b := edges[e].at, edges[next(e)].at
			if f.across(e, true) != none || side(a, b, w.at) != 0 || side(a, b, to) >= 0 {
				continue
			}
			stopped = f.graze(w, e, w.at, to)
			if stopped.wall == none {
				return stopped
			}
		}
	}
	return stopped
}

// follow walks a route past doors and over costs, and moves each stop into the triangle that it arrives in.
// It returns the cost, and whether nothing was in the way.
func (f *Finder) follow(route []stop) (cost float64, ok bool) {
	m := f.mesh
	for i := 1; i < len(route); i++ {
		from, to := route[i-1], &route[i]
		if to.end != none {
			jump, open := f.linkCost(to.end)
			if !open || from.triangle != m.ends[to.end^1].triangle {
				return 0, false
			}
			cost += jump
			continue
		}
		end := f.trace(from.spot, to.at, m.pos(to.spot).Y)
		if end.at != to.at {
			return 0, false
		}
		cost, to.spot = cost+end.cost, end.spot
	}
	return cost, true
}
