package maps

import (
	"cmp"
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
}

const landmarks = 8

type cornerNode struct {
	x, y          int16
	first, degree int32 // its edges, in order of sector
	// distance is from each landmark of the node's region. By the triangle inequality it bounds
	// the distance between any two nodes from below, and far better than a straight line does.
	distance [landmarks]int32
}

type edge struct {
	to, cost int32
	onward   turns
}

// turns is a cyclic range of a node's edges: those by which a best path can go on.
type turns struct{ skip, count uint16 }

// A map beyond any of these gets no graph, which bounds its loading time and its memory.
const (
	maxCorners      = 1 << 17
	maxCornerEdges  = 1 << 21
	maxCornerScans  = 1 << 25
	maxLandmarkCost = 1 << 28
)

// directions run clockwise from east; odd ones are diagonal.
var directions = [8]Cell{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}

// newCornerGraph returns nil for a map that is too intricate.
func newCornerGraph(g *Grid) *cornerGraph {
	c := new(cornerGraph)
	if !c.findCorners(g) || !c.findEdges(g) || !c.placeLandmarks() {
		return nil
	}
	c.made = g.Clone()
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

// wall reports whether the cell at a bit of c.rows was blocked when the graph was made.
func (c *cornerGraph) wall(bit int) bool {
	return (c.rows.words[bit>>6]&^c.corner[bit>>6])>>(bit&63)&1 != 0
}

// scan appends an edge to each corner that is directly reachable from a cell, and counts its steps.
func (c *cornerGraph) scan(out []edge, from Cell) (_ []edge, steps int) {
	rowBit, colBit := c.rows.bit(from.X, from.Y), c.cols.bit(from.Y, from.X)
	rowStep, colStep := c.rows.stride<<6, c.cols.stride<<6
	var open [4]int // steps to the first wall or corner
	for i := range open {
		d := directions[2*i]
		if d.X != 0 {
			open[i] = c.rows.next(rowBit, d.X)
		} else {
			open[i] = c.cols.next(colBit, d.Y)
		}
		if n := c.nodeAt(rowBit + open[i]*(d.X+d.Y*rowStep)); n >= 0 {
			out = append(out, edge{to: n, cost: int32(open[i] * straightCost)})
		}
	}
	for i := 1; i < 8; i += 2 {
		dx, dy := directions[i].X, directions[i].Y
		across, down := open[1-dx], open[2-dy]
		// While the line before is open for two steps or more, the side cell is known to be free.
		for row, col, cost := rowBit, colBit, diagonalCost; (across > 1 || !c.wall(row+dx)) && (down > 1 || !c.wall(row+dy*rowStep)); cost += diagonalCost {
			row, col = row+dx+dy*rowStep, col+dy+dx*colStep
			steps++
			if c.rows.words[row>>6]>>(row&63)&1 != 0 {
				if n := c.nodeAt(row); n >= 0 {
					out = append(out, edge{to: n, cost: int32(cost)})
				}
				break
			}
			if across > 1 {
				if n := c.rows.next(row, dx); n < across {
					across = n
					if to := c.nodeAt(row + n*dx); to >= 0 {
						out = append(out, edge{to: to, cost: int32(cost + n*straightCost)})
					}
				}
			}
			if down > 1 {
				if n := c.cols.next(col, dy); n < down {
					down = n
					if to := c.nodeAt(row + n*dy*rowStep); to >= 0 {
						out = append(out, edge{to: to, cost: int32(cost + n*straightCost)})
					}
				}
			}
		}
	}
	return out, steps + len(open)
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

func (c *cornerGraph) findEdges(g *Grid) bool {
	scans := 0
	starts := make([][17]uint16, len(c.nodes)) // for each sector, the node's edges in earlier ones
	for i := range c.nodes {
		n := &c.nodes[i]
		n.first = int32(len(c.edges))
		var steps int
		c.edges, steps = c.scan(c.edges, n.cell())
		own := c.edges[n.first:]
		if scans += steps; scans > maxCornerScans || len(c.edges) > maxCornerEdges {
			return false
		}
		n.degree = int32(len(own))
		for j := range own {
			s := sector(n.cell(), c.nodes[own[j].to].cell())
			own[j].onward.skip = uint16(s) // until the ranges are known
			starts[i][s+1]++
		}
		slices.SortStableFunc(own, func(a, b edge) int { return cmp.Compare(a.onward.skip, b.onward.skip) })
		for s := range 16 {
			starts[i][s+1] += starts[i][s]
		}
	}
	c.edges = slices.Clone(c.edges)
	for i := range c.edges {
		e := &c.edges[i]
		lo, hi := onwardSectors(g, c.nodes[e.to].cell(), int(e.onward.skip))
		start := &starts[e.to]
		e.onward = turns{start[lo], start[hi+1] - start[lo]}
		if hi < lo {
			e.onward.count += start[16]
		}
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

// placeLandmarks gives each region landmarks of its own, each as far as can be from the others.
func (c *cornerGraph) placeLandmarks() bool {
	const unseen = math.MaxInt32
	var (
		open    queue
		members []int32 // of the current region
		cost    = slices.Repeat([]int32{unseen}, len(c.nodes))
		nearest = make([]int32, len(c.nodes)) // the distance to any landmark
		onward  = make([]turns, len(c.nodes))
	)
	flood := func(from int32) bool {
		for _, i := range members {
			cost[i] = unseen
		}
		members, cost[from], onward[from] = members[:0], 0, turns{0, uint16(c.nodes[from].degree)}
		for open.push(0, from); len(open) > 0; {
			reached, i := open.pop()
			if reached > maxLandmarkCost {
				return false
			}
			if int32(reached) != cost[i] {
				continue
			}
			members = append(members, i)
			for _, part := range c.leaving(i, onward[i]) {
				for _, e := range part {
					if next := cost[i] + e.cost; next < cost[e.to] {
						cost[e.to], onward[e.to] = next, e.onward
						open.push(int64(next), e.to)
					}
				}
			}
		}
		return true
	}
	for first := range c.nodes {
		if cost[first] != unseen {
			continue
		}
		members = members[:0]
		if !flood(int32(first)) {
			return false
		}
		landmark := members[len(members)-1]
		for k := range landmarks {
			if !flood(landmark) {
				return false
			}
			for _, i := range members {
				c.nodes[i].distance[k] = cost[i]
				if k == 0 || cost[i] < nearest[i] {
					nearest[i] = cost[i]
				}
				if nearest[i] > nearest[landmark] {
					landmark = i
				}
			}
		}
	}
	return true
}

// leaving returns a cyclic range of a node's edges, in two parts.
func (c *cornerGraph) leaving(node int32, t turns) [2][]edge {
	n := &c.nodes[node]
	own := c.edges[n.first : n.first+n.degree]
	end := int(t.skip) + int(t.count)
	return [2][]edge{own[t.skip:min(end, len(own))], own[:max(end-len(own), 0)]}
}
