package bench

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
)

// aStar is the baseline of the path benchmark: A* with flat arrays that are reused and never
// cleared, a typed binary heap, the octile distance, and ties broken toward the larger g. Costs are
// integers, so that ties are real ties. It does not smooth its paths.
type aStar struct {
	stride int
	free   []bool // with a blocked border
	nodes  []aStarNode
	round  uint32
	open   []aStarEntry
	cells  []maps.Cell
}

type aStarNode struct {
	round  uint32
	g      uint32
	parent int32
}

// aStarEntry's key is f in the high half and the complement of g in the low half.
type aStarEntry struct {
	key  uint64
	x, y int32
}

const aStarStraight, aStarDiagonal = 5741, 8119

func newAStar(g *maps.Grid) *aStar {
	a := &aStar{stride: g.Width() + 2}
	a.free = make([]bool, a.stride*(g.Height()+2))
	a.nodes = make([]aStarNode, len(a.free))
	for i := range a.free {
		a.free[i] = g.Walkable(maps.Cell{X: i%a.stride - 1, Y: i/a.stride - 1})
	}
	return a
}

// find returns the length of the best walk, whose cells it leaves in a.cells.
func (a *aStar) find(from, to maps.Cell) (length float64, found bool) {
	a.round++
	a.open = a.open[:0]
	goalX, goalY, stride := int32(to.X+1), int32(to.Y+1), int32(a.stride)
	reach := func(x, y int32, g uint32, parent int32) {
		n := &a.nodes[y*stride+x]
		if n.round == a.round && n.g <= g {
			return
		}
		*n = aStarNode{a.round, g, parent}
		dx, dy := max(x-goalX, goalX-x), max(y-goalY, goalY-y)
		h := uint32(max(dx, dy)*aStarStraight + min(dx, dy)*(aStarDiagonal-aStarStraight))
		a.push(aStarEntry{uint64(g+h)<<32 | uint64(^g), x, y})
	}
	reach(int32(from.X+1), int32(from.Y+1), 0, -1)
	for len(a.open) > 0 {
		e := a.pop()
		i, g := e.y*stride+e.x, ^uint32(e.key)
		if g != a.nodes[i].g {
			continue
		}
		if e.x == goalX && e.y == goalY {
			return a.trace(i), true
		}
		west, east := a.free[i-1], a.free[i+1]
		if west {
			reach(e.x-1, e.y, g+aStarStraight, i)
		}
		if east {
			reach(e.x+1, e.y, g+aStarStraight, i)
		}
		for dy := int32(-1); dy <= 1; dy += 2 {
			j := i + dy*stride
			if !a.free[j] {
				continue
			}
			reach(e.x, e.y+dy, g+aStarStraight, i)
			if west && a.free[j-1] {
				reach(e.x-1, e.y+dy, g+aStarDiagonal, i)
			}
			if east && a.free[j+1] {
				reach(e.x+1, e.y+dy, g+aStarDiagonal, i)
			}
		}
	}
	return 0, false
}

func (a *aStar) trace(i int32) (length float64) {
	for a.cells = a.cells[:0]; i >= 0; i = a.nodes[i].parent {
		c := maps.Cell{X: int(i)%a.stride - 1, Y: int(i)/a.stride - 1}
		if n := len(a.cells); n > 0 && a.cells[n-1].X != c.X && a.cells[n-1].Y != c.Y {
			length += math.Sqrt2
		} else if n > 0 {
			length++
		}
		a.cells = append(a.cells, c)
	}
	slices.Reverse(a.cells)
	return length
}

func (a *aStar) push(e aStarEntry) {
	a.open = append(a.open, e)
	h, i := a.open, len(a.open)-1
	for i > 0 && h[(i-1)/2].key > e.key {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i] = e
}

func (a *aStar) pop() aStarEntry {
	h, n := a.open, len(a.open)-1
	top, last := h[0], h[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		var right int
		if h[child+1].key < h[child].key {
			right = 1
		}
		if child += right; h[child].key >= last.key {
			break
		}
		h[i], i = h[child], child
	}
	h[i], a.open = last, h[:n]
	return top
}
