package mesh

import (
	"cmp"
	"math"
	"slices"
)

// A node is a place where a shortest path on the bare mesh can turn. The ends of links come first, under
// their own numbers, and the corners of walls follow.
type node struct {
	spot
	corner
	jumps bool // it is the end of a link that beats walking straight to the other end
}

// An arc is a straight walk or a link.
type arc struct {
	to     int32
	length float64
}

// A graph lists the arcs from each node.
type graph [][]arc

const maxArcs = 1 << 23

// findNodes fills in the mesh's nodes, and marks the edges that start at them.
func (f *Finder) findNodes() {
	m := f.mesh
	for _, end := range m.ends {
		m.nodes = append(m.nodes, node{spot: end.spot, corner: corner{kind: free}})
	}
	for e := range int32(len(m.edges)) {
		if m.edges[e].twin != none { // each fan that has walls begins with one
			continue
		}
		c := f.cornerAt(e)
		if c.kind == flat {
			continue
		}
		for _, wedge := range f.touched {
			m.edges[wedge].node = int32(len(m.nodes))
		}
		m.nodes = append(m.nodes, node{spot: spot{m.edges[e].at, e / 3}, corner: c})
	}
}

// findWalks joins the nodes that see each other. It returns nil if that takes more work than is allowed.
func (f *Finder) findWalks() graph {
	m := f.mesh
	walks, arcs := make(graph, len(m.nodes)), 0
	for i, n := range m.nodes {
		f.seen = f.seen[:0]
		if n.kind == bend {
			f.survey(n.spot, turn{n.first.back()})
			f.survey(n.spot, turn{n.last})
		} else {
			f.survey(n.spot, turn{})
		}
		arcs += len(f.seen)
		if f.Work > f.maxWork || arcs > maxArcs {
			return nil
		}
		// A line that grazes a wall may be seen from one of its ends only.
		for _, a := range f.seen {
			if int(a.to) != i {
				walks[i], walks[a.to] = append(walks[i], a), append(walks[a.to], arc{int32(i), a.length})
			}
		}
	}
	for i, own := range walks {
		slices.SortFunc(own, func(a, b arc) int { return cmp.Compare(a.to, b.to) })
		walks[i] = slices.Compact(own)
	}
	return walks
}

// addLinks returns the graph with the mesh's links, and the same with every arc turned round. That is nil
// if it would be no different.
func (g *ground) addLinks(walks graph) (forward, backward graph) {
	forward, backward = walks, slices.Clone(walks)
	oneWay := false
	for i := range int32(len(g.ends)) {
		other := i ^ 1
		g.nodes[i].jumps = !slices.ContainsFunc(walks[i], func(a arc) bool { return a.to == other })
		if g.nodes[i].jumps && g.ends[i].leads {
			length := g.ends[i].at.minus(g.ends[other].at).length() + g.slack() // on a tie, walking wins
			forward[i] = append(slices.Clip(forward[i]), arc{other, length})
			backward[other] = append(slices.Clip(backward[other]), arc{i, length})
			oneWay = oneWay || !g.ends[other].leads
		}
	}
	if !oneWay {
		return forward, nil
	}
	return forward, backward
}

// A flood is Dijkstra's search on a graph.
type flood struct {
	lengths []float64
	parents []int32
	settled []int32
	open    queue
	steps   int
}

func newFlood(nodes int) *flood {
	return &flood{lengths: slices.Repeat([]float64{math.Inf(1)}, nodes), parents: make([]int32, nodes)}
}

// from visits nodes in the order of their distance from root, and goes on from those that visit accepts.
func (f *flood) from(g graph, root int32, visit func(node int32) bool) {
	f.settled, f.lengths[root], f.parents[root] = f.settled[:0], 0, none
	f.open.push(0, root)
	for len(f.open) > 0 {
		top := f.open.pop()
		f.steps += 32
		if top.cost > f.lengths[top.item] {
			continue
		}
		f.settled = append(f.settled, top.item)
		if !visit(top.item) {
			continue
		}
		f.steps += len(g[top.item])
		for _, a := range g[top.item] {
			if length := top.cost + a.length; length < f.lengths[a.to] {
				f.lengths[a.to], f.parents[a.to] = length, top.item
				f.open.push(length, a.to)
			}
		}
	}
	for _, n := range f.settled {
		f.lengths[n] = math.Inf(1)
	}
}

// retire keeps later floods from reaching a node.
func (f *flood) retire(n int32) { f.lengths[n] = -1 }
