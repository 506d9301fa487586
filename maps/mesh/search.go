package mesh

import (
	"math"
	"slices"
)

// search is A* over nodes and the windows that they see through, after Polyanya (Cui, Harabor and Grastien).
// It needs nothing prepared, so it serves for doors, for costs, and for meshes that have no labels. Between
// two costs it tries a few crossings on each edge, and straighten then moves the ones that it took.
type search struct {
	open   queue // of visits, and of windows by the complement of their index
	visits []visit
	// known holds the visit at each edge's start, the first of those on each edge, and that of each link's end.
	known table
}

type visit struct {
	stop
	corner
	cost    float64
	parent  int32
	linkEnd int32 // that it stands at, or none
	settled bool
}

const (
	startNode = iota
	goalNode
)

const (
	crossingSpacing = 2 // units of length
	maxCrossings    = 7
)

func (f *Finder) addVisit(s spot, c corner) int32 {
	f.visits = append(f.visits, visit{stop{s, none, none}, c, math.Inf(1), none, none, false})
	return int32(len(f.visits) - 1)
}

func (f *Finder) searchPath(start, goal spot) (cost float64, err error) {
	m := f.mesh
	f.searching, f.open, f.visits, f.windows = true, f.open[:0], f.visits[:0], f.windows[:0]
	f.known.reset(2*len(m.edges) + len(m.ends))
	f.aim(goal, true)
	f.addVisit(start, corner{kind: free})
	f.addVisit(goal, corner{kind: free})
	f.relax(startNode, none, 0)
	for len(f.open) > 0 {
		if f.Work > f.maxWork {
			return 0, ErrLimit
		}
		f.Work += 4 // the queue costs more than a triangle does
		switch item := f.open.pop().item; {
		case item < 0:
			f.advance(f.windows[^item])
		case item == goalNode:
			f.route = f.route[:0]
			for n := item; n != none; n = f.visits[n].parent {
				f.route = append(f.route, f.visits[n].stop)
			}
			slices.Reverse(f.route)
			return f.visits[goalNode].cost - f.straighten(f.visits[goalNode].cost), nil
		case !f.visits[item].settled:
			f.expand(item)
		}
	}
	return 0, ErrNoPath
}

func (f *Finder) expand(n int32) {
	f.visits[n].settled = true
	m, v := f.mesh, f.visits[n]
	if v.linkEnd != none && m.ends[v.linkEnd].leads {
		other := v.linkEnd ^ 1
		if cost, ok := f.linkCost(other); ok {
			to := f.endNode(other)
			if f.relax(to, n, v.cost+cost+float64(m.slack()*f.cheapest)) { // on a tie, walking wins
				f.visits[to].end = other
			}
		}
	}
	within := turn{}
	if v.parent != none {
		within = v.onward(f.visits[v.parent].at.minus(v.at))
	}
	f.look(v.spot, n, within)
}

// advance follows a window until it meets a wall or another cost, or a vertex splits it.
func (f *Finder) advance(w window) {
	edges := f.mesh.edges
	for in := edges[w.edge].twin; in != none; in = edges[w.edge].twin {
		f.Work++
		if f.cost(in/3) != w.cost {
			f.seeCrossings(&w, in)
			return
		}
		f.seeInside(&w, in/3)
		rightEdge, leftEdge := next(in), prev(in)
		apex := edges[leftEdge].at.minus(w.eye)
		toRight, toLeft := w.right.cross(apex), apex.cross(w.left)
		if toRight >= 0 && toLeft >= 0 {
			f.seeVertex(&w, leftEdge)
		}
		switch {
		case toRight <= 0:
			w.edge = leftEdge
		case toLeft <= 0:
			w.edge = rightEdge
		default:
			f.later(&window{w.eye, w.right, apex, rightEdge, w.from, w.cost})
			f.later(&window{w.eye, apex, w.left, leftEdge, w.from, w.cost})
			return
		}
	}
}

// linkCost is that of taking a link to one of its ends.
func (f *Finder) linkCost(to int32) (cost float64, ok bool) {
	ends := f.mesh.ends
	rate := f.costs[ends[to].surface]
	if rate == closed || f.cost(ends[to].triangle) == closed {
		return 0, false
	}
	return float64(rate * ends[to].at.minus(ends[to^1].at).length()), true
}

// reach offers a node the straight walk from a window's eye.
func (f *Finder) reach(n int32, w *window) {
	f.relax(n, w.from, f.visits[w.from].cost+float64(w.cost*f.visits[n].at.minus(w.eye).length()))
}

func (f *Finder) relax(n, parent int32, cost float64) (better bool) {
	v := &f.visits[n]
	if v.settled || cost >= v.cost {
		return false
	}
	v.cost, v.parent, v.end = cost, parent, none
	f.open.push(cost+float64(f.cheapest*f.goal.at.minus(v.at).length()), n)
	return true
}

// bound is the least that a path to the goal can cost if it passes through a window.
func (f *Finder) bound(w *window) float64 {
	edges := f.mesh.edges
	a := edges[w.edge].at.minus(w.eye)
	along := edges[next(w.edge)].at.minus(edges[w.edge].at)
	depth := float64(a.cross(along))
	goal := f.goal.at.minus(w.eye).xz()
	// A goal on the eye's side of the edge is as far from any point of the edge as its mirror image is.
	if before := float64(along.cross(f.goal.at.minus(edges[w.edge].at))); before > 0 {
		goal = goal.plus(xz{float64(along.z), -float64(along.x)}.times(2 * before / float64(along.dot(along))))
	}
	length := goal.length()
	if right, left := w.right.xz(), w.left.xz(); right.cross(goal) < 0 || goal.cross(left) < 0 {
		right = right.times(depth / float64(w.right.cross(along)))
		left = left.times(depth / float64(w.left.cross(along)))
		length = min(right.length()+goal.minus(right).length(), left.length()+goal.minus(left).length())
	}
	return f.visits[w.from].cost + float64(f.cheapest*length) + float64((w.cost-f.cheapest)*depth)/along.length()
}

func (f *Finder) vertexNode(e int32) int32 {
	n := f.known.get(e)
	if n == none {
		n = f.addVisit(spot{f.mesh.edges[e].at, e / 3}, f.cornerAt(e))
		for _, wedge := range f.touched {
			f.known.set(wedge, n)
		}
	}
	return n
}

func (f *Finder) endNode(end int32) int32 {
	key := int32(2*len(f.mesh.edges)) + end
	n := f.known.get(key)
	if n == none {
		n = f.addVisit(f.mesh.ends[end].spot, corner{kind: free})
		f.visits[n].linkEnd = end
		f.known.set(key, n)
	}
	return n
}

// seeCrossings reports the points at which a window may enter ground of another cost through the edge in.
func (f *Finder) seeCrossings(w *window, in int32) {
	m := f.mesh
	if f.cost(in/3) == closed {
		return
	}
	a, b := m.edges[in].at, m.edges[next(in)].at
	count := int32(min(b.minus(a).length()*m.unit/crossingSpacing, maxCrossings-1)) + 1
	key := int32(len(m.edges)) + in
	if f.known.get(key) == none {
		f.known.set(key, int32(len(f.visits)))
		for i := range count {
			n := f.addVisit(m.onEdge(in, float64(i+1)/float64(count+1)), corner{kind: free})
			f.visits[n].crossing = in
		}
	}
	f.Work += int(count)
	for i := range count {
		n := f.known.get(key) + i
		at := f.visits[n].at
		if !w.holds(at) {
			continue
		}
		// A crossing lies a step beyond the edge, and a line that grazes the edge gets there long before.
		beyond := float64(side(a, b, at))
		rate := mix(w.cost, f.cost(in/3), beyond/(beyond-float64(side(a, b, w.eye))))
		f.relax(n, w.from, f.visits[w.from].cost+float64(rate*at.minus(w.eye).length()))
	}
}

// onEdge returns the spot just inside a triangle at a share of one of its edges.
func (g *ground) onEdge(e int32, share float64) spot {
	return g.settleIn(g.edges[e].at.xz().toward(g.edges[next(e)].at.xz(), share).round(), e/3, 1)
}
