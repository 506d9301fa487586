package mesh

import "slices"

// A shortest path is straight except at corners, where it bends round a wall. This file finds what can be
// seen from a spot, by following cones of directions from triangle to triangle. Sight runs along the ground,
// so it never passes from a bridge to the road under it.

// sight is the state of looking around.
type sight struct {
	// searching makes sight stop at what is blocked or costs something else, and report to the search.
	// Otherwise it sees the bare mesh, and lists the mesh's nodes in seen.
	searching     bool
	windows       []window
	touched       []int32 // the result of around
	seen          []arc
	goal          spot
	goalTriangles []int32
	goalBits      uint64 // has a bit for each of them, by its number modulo 64; zero for no goal
	sawGoal       bool
}

// A window is the directions from right to left in which an eye sees through an edge. It always has a width.
type window struct {
	eye, right, left vec
	edge             int32
	from             int32   // the search's node at the eye
	cost             float64 // of the ground between the eye and the edge
}

func (w *window) holds(p vec) bool {
	d := p.minus(w.eye)
	return w.right.cross(d) >= 0 && d.cross(w.left) >= 0
}

// clip keeps the part of a window that is on the left of a direction, and reports whether there is one.
func (w *window) clip(direction vec) bool {
	right, left := direction.cross(w.right), direction.cross(w.left)
	if right < 0 {
		w.right = direction
	}
	if left < 0 {
		w.left = direction.back()
	}
	return right > 0 || left > 0
}

// A corner says how a path may turn at a point.
type corner struct {
	kind cornerKind
	// The ground round a bend reaches counter-clockwise from the wall first to the wall last.
	first, last vec
}

type cornerKind uint8

const (
	flat cornerKind = iota // no shortest path turns here
	bend                   // the ground spans more than half a circle, and less than a whole one
	free                   // a path may turn any way: at a link, between costs, or round the tip of a thin wall
)

// tangent reports whether a path that turns at the corner can have a leg that leaves it in a direction.
func (c *corner) tangent(d vec) bool {
	return c.kind == free || c.kind == bend && min(c.first.cross(d), d.cross(c.last)) <= 0
}

// A turn is the directions that are on the left of both of its own. The zero value holds them all.
type turn [2]vec

// onward returns where a shortest path may go on from the corner, if back points to where it came from. That
// is between straight ahead and the wall that it bends round. Where those two coincide, a turn with no width
// would see nothing, so it is wider.
func (c *corner) onward(back vec) turn {
	switch toLast := back.cross(c.last); {
	case c.kind != bend:
		return turn{}
	case toLast < 0:
		return turn{c.first.back(), back.back()}
	case toLast == 0 && back.dot(c.last) < 0:
		return turn{c.first.back()}
	case c.first.cross(back) < 0:
		return turn{c.last, back}
	}
	return turn{c.last}
}

// across returns an edge's twin, or none if it has none or, with heed, if that is closed.
func (f *Finder) across(e int32, heed bool) int32 {
	twin := f.mesh.edges[e].twin
	if twin != none && heed && f.cost(twin/3) == closed {
		return none
	}
	return twin
}

// fan lists in touched the edges that leave the start of e, counter-clockwise from wall to wall, and reports
// whether they go all the way round instead.
func (f *Finder) fan(e int32, heed bool) (round bool) {
	first := e
	for twin := f.across(first, heed); twin != none && !round; twin = f.across(first, heed) {
		first = next(twin)
		round = first == e
	}
	f.touched = append(f.touched[:0], first)
	for e := f.across(prev(first), heed); e != none && e != first; e = f.across(prev(e), heed) {
		f.touched = append(f.touched, e)
	}
	f.Work += len(f.touched)
	return round
}

// around lists in touched one edge of each triangle that a spot lies in or on.
func (f *Finder) around(s spot, heed bool) []int32 {
	edges := f.mesh.edges
	f.touched = append(f.touched[:0], 3*s.triangle)
	for e := 3 * s.triangle; e < 3*s.triangle+3; e++ {
		if edges[e].at == s.at {
			f.fan(e, heed)
			break
		}
		if side(edges[e].at, edges[next(e)].at, s.at) == 0 && f.across(e, heed) != none {
			f.touched = append(f.touched, edges[e].twin)
		}
	}
	return f.touched
}

// cornerAt describes the start of an edge, and leaves its fan in touched.
func (f *Finder) cornerAt(e int32) (c corner) {
	edges, round := f.mesh.edges, f.fan(e, f.searching)
	c.first = edges[next(f.touched[0])].at.minus(edges[e].at)
	for _, wedge := range f.touched {
		c.last = edges[prev(wedge)].at.minus(edges[e].at)
		pastHalf := c.first.cross(c.last) < 0
		switch {
		case f.searching && f.cost(wedge/3) != f.cost(e/3), !round && c.kind == bend && !pastHalf:
			return corner{kind: free}
		case !round && pastHalf:
			c.kind = bend
		}
	}
	return c
}

// aim sets the goal that sight looks out for.
func (f *Finder) aim(goal spot, heed bool) {
	f.goal, f.sawGoal = goal, false
	f.goalTriangles, f.goalBits = f.goalTriangles[:0], 0
	for _, e := range f.around(goal, heed) {
		f.goalTriangles, f.goalBits = append(f.goalTriangles, e/3), f.goalBits|1<<(e/3&63)
	}
}

func (f *Finder) mayHoldGoal(t int32) bool { return f.goalBits>>(t&63)&1 != 0 }

func (f *Finder) holdsGoal(t int32) bool {
	return f.mayHoldGoal(t) && slices.Contains(f.goalTriangles, t)
}

// look reports what the triangles at a spot hold, and opens windows through their far edges. It looks only
// in the directions of a turn.
func (f *Finder) look(s spot, from int32, within turn) {
	edges := f.mesh.edges
	f.items = append(f.items[:0], f.around(s, f.searching)...) // seeing a corner overwrites touched
	for _, touched := range f.items {
		f.Work++
		t := touched / 3
		all := window{eye: s.at, from: from, cost: f.cost(t)}
		f.seeInside(&all, t)
		for e := 3 * t; e < 3*t+3; e++ {
			w := all
			w.edge, w.right, w.left = e, edges[e].at.minus(s.at), edges[next(e)].at.minus(s.at)
			open := w.right.cross(w.left) > 0
			for _, direction := range within {
				open = open && (direction == vec{} || w.clip(direction))
			}
			if !open {
				continue
			}
			for _, end := range [2]int32{e, next(e)} {
				if w.holds(edges[end].at) {
					f.seeVertex(&w, end)
				}
			}
			f.later(&w)
		}
	}
}

// later keeps a window for advance or sweep.
func (f *Finder) later(w *window) {
	if f.mesh.edges[w.edge].twin == none {
		return
	}
	f.windows = append(f.windows, *w)
	if f.searching {
		f.open.push(f.bound(w), ^int32(len(f.windows)-1))
	}
}

// seeInside reports the goal and the ends of links, where a triangle has them in the window.
func (f *Finder) seeInside(w *window, t int32) {
	m := f.mesh
	if f.holdsGoal(t) && w.holds(f.goal.at) {
		f.sawGoal = true
		if f.searching {
			f.reach(goalNode, w)
		}
	}
	for i := m.triangles[t].firstEnd; i != none; i = m.ends[i].next {
		f.Work++
		switch {
		case !w.holds(m.ends[i].at):
		case f.searching:
			f.reach(f.endNode(i), w)
		default:
			f.seen = append(f.seen, arc{i, m.ends[i].at.minus(w.eye).length()})
		}
	}
}

// seeVertex reports the start of an edge, if a path from the eye could turn there.
func (f *Finder) seeVertex(w *window, e int32) {
	edge := &f.mesh.edges[e]
	back := w.eye.minus(edge.at)
	switch {
	case f.searching:
		if n := f.vertexNode(e); f.visits[n].tangent(back) {
			f.reach(n, w)
		}
	case edge.node != none && f.mesh.nodes[edge.node].tangent(back):
		f.seen = append(f.seen, arc{edge.node, back.length()})
	}
}

// survey adds to seen the nodes in sight of a spot on the bare mesh. It stops once it sees the goal.
func (f *Finder) survey(s spot, within turn) {
	f.searching, f.windows = false, f.windows[:0]
	f.look(s, none, within)
	// Looking towards the goal first often makes the rest needless.
	first := slices.IndexFunc(f.windows, func(w window) bool { return f.goalBits != 0 && w.holds(f.goal.at) })
	if first > 0 {
		f.windows[0], f.windows[first] = f.windows[first], f.windows[0]
	}
	for _, w := range f.windows {
		f.sweep(s.at, f.mesh.edges[w.edge].twin, w.right, w.left)
	}
}

// sweep follows a window, which enters a triangle through the edge in, as far as it sees. It is advance for
// the bare mesh, where most of a query's time goes, so it keeps the window out of memory.
func (f *Finder) sweep(eye vec, in int32, right, left vec) {
	m := f.mesh
	for ; in != none && !f.sawGoal && f.Work <= f.maxWork; f.Work++ {
		t := int32(uint32(in) / 3)
		if f.mayHoldGoal(t) || len(m.ends) > 0 && m.triangles[t].firstEnd != none {
			f.seeInside(&window{eye: eye, right: right, left: left}, t)
		}
		corner := uint32(in-3*t) * 2
		// The shifts look up the next and the previous edge, with no branch.
		rightEdge, leftEdge := &m.edges[3*t+0b00_10_01>>corner&3], &m.edges[3*t+0b01_00_10>>corner&3]
		apex := leftEdge.at.minus(eye)
		toRight, toLeft := right.cross(apex), apex.cross(left)
		if n := leftEdge.node; toRight|toLeft|int64(n) >= 0 && m.nodes[n].tangent(apex.back()) {
			f.seen = append(f.seen, arc{n, apex.length()})
		}
		switch {
		case toRight <= 0:
			in = leftEdge.twin
		case toLeft <= 0:
			in = rightEdge.twin
		case rightEdge.twin == none:
			in, right = leftEdge.twin, apex
		case leftEdge.twin == none:
			in, left = rightEdge.twin, apex
		case apex.cross(f.goal.at.minus(eye)) > 0:
			f.sweep(eye, leftEdge.twin, apex, left)
			in, left = rightEdge.twin, apex
		default:
			f.sweep(eye, rightEdge.twin, right, apex)
			in, right = leftEdge.twin, apex
		}
	}
}
