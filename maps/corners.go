package maps

import (
	"math"
	"math/bits"
	"slices"
)

// A cornerGraph is a simple subgoal graph (Uras, Koenig and Hernández) of a grid as it was made.
// Its nodes are the cells diagonal to a wall's corner. An edge joins two of them if every shortest
// 8-way walk between them is free and meets no other. It is never changed, and clones share it.
type cornerGraph struct {
	made     *Grid
	corners  []cornerWord // laid out as the rows
	outlooks [4][]outlook
	nodes    []cornerNode
	edges    []edge

	// A graph has one of these.
	hubs      *hubLabels
	landmarks []landmarkCosts
}

type cornerNode struct {
	x, y          int16
	first, degree int32 // its edges, in order of sector
}

type edge struct {
	to, cost int32
	onward   turns
}

// turns is a cyclic range of a node's edges or hubs: those by which a best path can go on.
type turns struct{ skip, count uint16 }

// A map beyond any of these gets no graph, which bounds its loading time and its memory.
const (
	maxGraphCells  = 2048 * 2048
	maxGraphSide   = 8192 // a sightline has 14 bits
	maxCorners     = 1 << 17
	maxCornerEdges = 1 << 20
	maxCornerScans = 1 << 25
	maxGraphCost   = 1 << 28
)

// directions run clockwise from east; odd ones are diagonal.
var directions = [8]Cell{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}

// newCornerGraph returns nil for a map that is too intricate.
func newCornerGraph(g *Grid) *cornerGraph {
	c := new(cornerGraph)
	if g.width*g.height > maxGraphCells || max(g.width, g.height) > maxGraphSide || !c.findCorners(g) {
		return nil
	}
	c.made = g.Clone()
	if c.findOutlooks(); !c.findEdges(g) {
		return nil
	}
	if c.hubs = newHubLabels(c); c.hubs != nil {
		c.edges = nil
	} else if c.landmarks = placeLandmarks(c); c.landmarks == nil {
		return nil
	}
	return c
}

func (c *cornerGraph) findCorners(g *Grid) bool {
	p := &g.rows
	c.corners = make([]cornerWord, len(p.words))
	for w := p.stride; w < len(p.words)-p.stride; w++ {
		var corners uint64
		for _, next := range [2]int{w - p.stride, w + p.stride} {
			corners |= (p.before(next)&^p.before(w) | p.after(next)&^p.after(w)) &^ p.words[next] &^ p.words[w]
		}
		c.corners[w] = cornerWord{corners, int32(len(c.nodes))}
		for ; corners != 0; corners &= corners - 1 {
			x, y := w%p.stride<<6+bits.TrailingZeros64(corners)-1, w/p.stride-1
			c.nodes = append(c.nodes, cornerNode{x: int16(x), y: int16(y)})
		}
		if len(c.nodes) > maxCorners {
			return false
		}
	}
	return true
}

func (n *cornerNode) cell() Cell { return Cell{int(n.x), int(n.y)} }

// sector numbers the ways from a to b: 2i is exactly directions[i], and 2i+1 is between it and the next.
func sector(a, b Cell) int {
	dx, dy, s := b.X-a.X, b.Y-a.Y, 0
	if dy < 0 || dy == 0 && dx < 0 {
		dx, dy, s = -dx, -dy, 8
	}
	if dx <= 0 {
		dx, dy, s = dy, -dx, s+4
	}
	if dy == 0 {
		return s
	}
	return s + 2 + sign(dy-dx)
}

// sectorStarts says, for a list in order of sector, how many items come before each sector.
type sectorStarts [17]uint16

// sum turns the count of each sector, kept one place on, into starts.
func (s *sectorStarts) sum() {
	for i := range 16 {
		s[i+1] += s[i]
	}
}

func (s *sectorStarts) onward(g *Grid, at Cell, arrival int) turns {
	lo, hi := onwardSectors(g, at, arrival)
	t := turns{s[lo], s[hi+1] - s[lo]}
	if hi < lo {
		t.count += s[16]
	}
	return t
}

func (c *cornerGraph) findEdges(g *Grid) bool {
	scans, starts := 0, make([]sectorStarts, len(c.nodes))
	var links []link
	for i := range c.nodes {
		n := &c.nodes[i]
		var steps int
		links, steps = c.scan(links[:0], n.cell())
		if scans += steps; scans > maxCornerScans || len(c.edges) > maxCornerEdges {
			return false
		}
		slices.SortStableFunc(links, func(a, b link) int { return int(a.sector - b.sector) })
		n.first, n.degree = int32(len(c.edges)), int32(len(links))
		for _, l := range links {
			c.edges = append(c.edges, edge{l.to, l.cost, turns{skip: uint16(l.sector)}}) // until the turns are known
			starts[i][l.sector+1]++
		}
		starts[i].sum()
	}
	c.edges = slices.Clone(c.edges)
	for i, e := range c.edges {
		c.edges[i].onward = starts[e.to].onward(g, c.nodes[e.to].cell(), int(e.onward.skip))
	}
	return true
}

// onwardSectors returns the cyclic range of sectors by which a best path can leave a cell that it
// entered by the given sector. An edge may be walked in any order of its steps, so every pair of
// a step in and a step out must be taut: at most 45 degrees apart, or 90 around a wall's corner.
func onwardSectors(g *Grid, at Cell, arrival int) (lo, hi int) {
	widest := func(in, turn int) int {
		if inner := directions[(in+3*turn)&7]; in%2 == 0 && g.rows.has(at.X+inner.X, at.Y+inner.Y) {
			return in + 2*turn
		}
		return in + turn
	}
	a, b := arrival/2, (arrival+1)/2
	return 2 * max(widest(a, -1), widest(b, -1)) & 15, 2 * min(widest(a, 1), widest(b, 1)) & 15
}

// leaving returns a cyclic range of a node's edges, in two parts.
func (c *cornerGraph) leaving(node int32, t turns) [2][]edge {
	n := &c.nodes[node]
	own := c.edges[n.first : n.first+n.degree]
	end := int(t.skip) + int(t.count)
	return [2][]edge{own[t.skip:min(end, len(own))], own[:max(end-len(own), 0)]}
}

// A flood is Dijkstra's algorithm on a cornerGraph, for building its tables.
type flood struct {
	graph        *cornerGraph
	cost, parent []int32
	onward       []turns
	settled      []int32 // in order of cost
	open         queue
	overflowed   bool // some walk costs more than maxGraphCost
}

func newFlood(c *cornerGraph) *flood {
	n := len(c.nodes)
	return &flood{graph: c, cost: slices.Repeat([]int32{math.MaxInt32}, n), parent: make([]int32, n), onward: make([]turns, n)}
}

// from floods the region of a node, but not past a node that pass, if given, refuses. It reports
// whether the costs are usable.
func (f *flood) from(root int32, pass func(node int32) bool) bool {
	for _, i := range f.settled {
		f.cost[i] = math.MaxInt32
	}
	f.settled = f.settled[:0]
	f.cost[root], f.parent[root], f.onward[root] = 0, -1, turns{0, uint16(f.graph.nodes[root].degree)}
	for f.open.push(0, root); len(f.open) > 0; {
		cost, i := f.open.pop()
		if int32(cost) != f.cost[i] {
			continue
		}
		f.settled = append(f.settled, i)
		if f.overflowed = f.overflowed || cost > maxGraphCost; f.overflowed || pass != nil && !pass(i) {
			continue
		}
		for _, part := range f.graph.leaving(i, f.onward[i]) {
			for _, e := range part {
				if next := int32(cost) + e.cost; next < f.cost[e.to] {
					f.cost[e.to], f.parent[e.to], f.onward[e.to] = next, i, e.onward
					f.open.push(int64(next), e.to)
				}
			}
		}
	}
	return !f.overflowed
}
