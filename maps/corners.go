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
	made       *Grid
	rows, cols plane    // a set bit is a wall or a corner
	corner     []uint64 // laid out as rows
	before     []int32  // for each word of corner, the nodes in the words before it
	nodes      []cornerNode
	edges      []edge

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

// sector is known only of an edge that comes from scan, which has no turns yet.
func (e edge) sector() int { return int(e.onward.skip) }

// turns is a cyclic range of a node's edges or hubs: those by which a best path can go on.
type turns struct{ skip, count uint16 }

// A map beyond any of these gets no graph, which bounds its loading time and its memory.
const (
	maxCorners     = 1 << 17
	maxCornerEdges = 1 << 21
	maxCornerScans = 1 << 25
	maxGraphCost   = 1 << 28
)

// directions run clockwise from east; odd ones are diagonal.
var directions = [8]Cell{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}

// newCornerGraph returns nil for a map that is too intricate.
func newCornerGraph(g *Grid) *cornerGraph {
	c := &cornerGraph{made: g.Clone()}
	if !c.findCorners(g) || !c.findEdges(g) {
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
	c.rows, c.cols = g.rows.clone(), g.cols.clone()
	walls, stride := g.rows.words, g.rows.stride
	c.corner, c.before = make([]uint64, len(walls)), make([]int32, len(walls))
	left := func(w int) uint64 { return walls[w]<<1 | walls[max(w-1, 0)]>>63 }
	right := func(w int) uint64 { return walls[w]>>1 | walls[min(w+1, len(walls)-1)]<<63 }
	for w := stride; w < len(walls)-stride; w++ {
		for _, next := range [2]int{w - stride, w + stride} {
			c.corner[w] |= (left(next)&^left(w) | right(next)&^right(w)) &^ walls[next] &^ walls[w]
		}
		c.before[w] = int32(len(c.nodes))
		for rest := c.corner[w]; rest != 0; rest &= rest - 1 {
			x, y := w%stride<<6+bits.TrailingZeros64(rest)-1, w/stride-1
			c.nodes = append(c.nodes, cornerNode{x: int16(x), y: int16(y)})
			c.rows.flip(x, y)
			c.cols.flip(y, x)
		}
		if len(c.nodes) > maxCorners {
			return false
		}
	}
	return true
}

// nodeAt returns the node at a bit of c.rows, or -1.
func (c *cornerGraph) nodeAt(bit int) int32 {
	word := c.corner[bit>>6] << (63 - bit&63)
	if word>>63 == 0 {
		return -1
	}
	return c.before[bit>>6] + int32(bits.OnesCount64(word)) - 1
}

// scan appends an edge to each corner that is directly reachable from a cell, in order of sector,
// and counts its steps.
func (c *cornerGraph) scan(out []edge, from Cell) (_ []edge, steps int) {
	rowBit, colBit := c.rows.bit(from.X, from.Y), c.cols.bit(from.Y, from.X)
	rowStep, colStep := c.rows.stride<<6, c.cols.stride<<6
	// The steps to the first wall or corner: east, south, west and north.
	open := [4]int{c.rows.next(rowBit, 1), c.cols.next(colBit, 1), c.rows.next(rowBit, -1), c.cols.next(colBit, -1)}
	add := func(bit, cost, sector int) {
		if n := c.nodeAt(bit); n >= 0 {
			out = append(out, edge{n, int32(cost), turns{skip: uint16(sector)}})
		}
	}
	for i := 1; i < 8; i += 2 {
		d := directions[i]
		diagonal := d.X + d.Y*rowStep
		length, corner := c.diagonal(rowBit, d.X, d.Y*rowStep)
		// Each line off the diagonal counts only as far as every line before it was open.
		fan := func(side, sector int) {
			to := directions[side]
			p, bit, advance, step := &c.rows, rowBit, diagonal, to.X
			if to.X == 0 {
				p, bit, advance, step = &c.cols, colBit, d.Y+d.X*colStep, to.Y
			}
			for line, reach := 0, open[side/2]; reach > 1 && line < length; {
				var lines int
				if lines, reach = p.narrow(bit+line*advance, advance, length-line, step, reach); lines == 0 {
					break
				}
				line += lines
				add(rowBit+line*diagonal+reach*(to.X+to.Y*rowStep), line*diagonalCost+reach*straightCost, sector)
			}
		}
		before := directions[i-1]
		add(rowBit+open[i/2]*(before.X+before.Y*rowStep), open[i/2]*straightCost, 2*i-2)
		fan(i-1, 2*i-1)
		if corner {
			add(rowBit+(length+1)*diagonal, (length+1)*diagonalCost, 2*i)
		}
		fan((i+1)&7, 2*i+1)
		steps += 1 + length
	}
	return out, steps
}

// diagonal counts the plain cells that diagonal steps lead over from a bit of c.rows, and reports
// whether one more step is allowed and leads to a corner.
func (c *cornerGraph) diagonal(bit, across, down int) (length int, corner bool) {
	walls, stops := c.made.rows.words, c.rows.words
	for {
		a, b := bit+across, bit+down
		bit = a + down
		sides := walls[a>>6]>>(a&63) | walls[b>>6]>>(b&63)
		if (sides|stops[bit>>6]>>(bit&63))&1 != 0 {
			return length, (sides|walls[bit>>6]>>(bit&63))&1 == 0
		}
		length++
	}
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
	for i := range c.nodes {
		n := &c.nodes[i]
		n.first = int32(len(c.edges))
		var steps int
		c.edges, steps = c.scan(c.edges, n.cell())
		if scans += steps; scans > maxCornerScans || len(c.edges) > maxCornerEdges {
			return false
		}
		n.degree = int32(len(c.edges)) - n.first
		for _, e := range c.edges[n.first:] {
			starts[i][e.sector()+1]++
		}
		starts[i].sum()
	}
	c.edges = slices.Clone(c.edges)
	for i, e := range c.edges {
		c.edges[i].onward = starts[e.to].onward(g, c.nodes[e.to].cell(), e.sector())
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

// link returns the edges that join a cell to the graph. They last until the next call.
func (f *Finder) link(c *cornerGraph, at Cell) []edge {
	if n := c.nodeAt(c.rows.bit(at.X, at.Y)); n >= 0 {
		f.links = append(f.links[:0], edge{to: n})
		return f.links
	}
	var steps int
	f.links, steps = c.scan(f.links[:0], at)
	f.effort += steps + len(f.links)
	return f.links
}
