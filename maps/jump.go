package maps

// Jump point search (Harabor and Grastien) straight on the bit planes. It needs no table, so it
// is right whatever has been blocked or freed. Diagonal runs are followed at once and never queued,
// so each node is reached from its parent by a diagonal run and then a straight one.

// jumpSearch holds the nodes of one search in a hash table, so that its memory follows the size of
// the search and not that of the map.
type jumpSearch struct {
	nodes []jumpNode
	slots []int32 // an index into nodes, or 0; node 0 is the start, which nothing improves on
	shift uint
	goal  Cell
}

type jumpNode struct {
	cost   int64
	parent int32
	slot   int32
	x, y   int16
	dx, dy int8 // the direction of arrival
	closed bool
}

const (
	firstSlotBits = 10
	keptJumpNodes = 1 << 16 // scratch memory beyond this is dropped after a search
)

func (s *jumpSearch) reset(start, goal Cell) {
	if s.slots == nil {
		s.slots, s.shift = make([]int32, 1<<firstSlotBits), 32-firstSlotBits
	}
	for i := range s.nodes {
		s.slots[s.nodes[i].slot] = 0
	}
	s.nodes = append(s.nodes[:0], jumpNode{x: int16(start.X), y: int16(start.Y)})
	s.goal = goal
}

func (s *jumpSearch) release() {
	if len(s.nodes) > keptJumpNodes {
		*s = jumpSearch{}
	}
}

// slot returns where a cell's node is in the table, or belongs.
func (s *jumpSearch) slot(x, y int16) int32 {
	i := (uint32(y)<<16 | uint32(x)) * 0x9E3779B1 >> (s.shift & 31)
	for {
		if n := s.slots[i]; n == 0 || s.nodes[n].x == x && s.nodes[n].y == y {
			return int32(i)
		}
		i = (i + 1) & uint32(len(s.slots)-1)
	}
}

func (s *jumpSearch) grow() {
	s.slots, s.shift = make([]int32, 2*len(s.slots)), s.shift-1
	for i := 1; i < len(s.nodes); i++ {
		n := &s.nodes[i]
		n.slot = s.slot(n.x, n.y)
		s.slots[n.slot] = int32(i)
	}
}

func (f *Finder) searchJumps(g *Grid, start, goal Cell) (cost int64, ok bool) {
	s := &f.jumps
	s.reset(start, goal)
	f.open = f.open[:0]
	for _, d := range [2]int{1, -1} {
		f.jumpAcross(g, 0, 0, start.X, start.Y, d)
		f.jumpDown(g, 0, 0, start.X, start.Y, d)
		f.jumpDiagonally(g, 0, 0, start.X, start.Y, d, 1)
		f.jumpDiagonally(g, 0, 0, start.X, start.Y, d, -1)
	}
	for len(f.open) > 0 {
		_, i := f.open.pop()
		n := s.nodes[i]
		if n.closed {
			continue
		}
		x, y, dx, dy := int(n.x), int(n.y), int(n.dx), int(n.dy)
		if x == goal.X && y == goal.Y {
			f.traceJumps(i)
			return n.cost, true
		}
		if f.effort += stepsPerNode; f.effort > f.maxEffort {
			break
		}
		s.nodes[i].closed = true
		if dx != 0 {
			f.jumpAcross(g, i, n.cost, x, y, dx)
		} else {
			f.jumpDown(g, i, n.cost, x, y, dy)
		}
		for _, side := range [2]int{1, -1} {
			if dx != 0 && g.rows.has(x-dx, y+side) && !g.rows.has(x, y+side) {
				f.jumpDown(g, i, n.cost, x, y, side)
				f.jumpDiagonally(g, i, n.cost, x, y, dx, side)
			} else if dy != 0 && g.rows.has(x+side, y-dy) && !g.rows.has(x+side, y) {
				f.jumpAcross(g, i, n.cost, x, y, side)
				f.jumpDiagonally(g, i, n.cost, x, y, side, dy)
			}
		}
	}
	return 0, false
}

// jumpAcross scans a row, and reports whether its first step is free.
func (f *Finder) jumpAcross(g *Grid, parent int32, cost int64, x, y, dx int) bool {
	steps, wall := g.rows.jump(g.rows.bit(x, y), dx)
	f.effort += 1 + steps>>7
	if toGoal := (f.jumps.goal.X - x) * dx; y == f.jumps.goal.Y && toGoal > 0 && toGoal <= steps {
		steps, wall = toGoal, false
	}
	if !wall {
		f.reach(parent, cost+int64(steps)*straightCost, x+steps*dx, y, dx, 0)
	}
	return steps > 1 || !wall
}

// jumpDown scans a column, and reports whether its first step is free.
func (f *Finder) jumpDown(g *Grid, parent int32, cost int64, x, y, dy int) bool {
	steps, wall := g.cols.jump(g.cols.bit(y, x), dy)
	f.effort += 1 + steps>>7
	if toGoal := (f.jumps.goal.Y - y) * dy; x == f.jumps.goal.X && toGoal > 0 && toGoal <= steps {
		steps, wall = toGoal, false
	}
	if !wall {
		f.reach(parent, cost+int64(steps)*straightCost, x, y+steps*dy, 0, dy)
	}
	return steps > 1 || !wall
}

func (f *Finder) jumpDiagonally(g *Grid, parent int32, cost int64, x, y, dx, dy int) {
	across, down := !g.rows.has(x+dx, y), !g.rows.has(x, y+dy)
	for across && down && !g.rows.has(x+dx, y+dy) {
		x, y, cost = x+dx, y+dy, cost+diagonalCost
		if x == f.jumps.goal.X && y == f.jumps.goal.Y {
			f.reach(parent, cost, x, y, dx, dy)
			return
		}
		across = f.jumpAcross(g, parent, cost, x, y, dx)
		down = f.jumpDown(g, parent, cost, x, y, dy)
	}
}

func (f *Finder) reach(parent int32, cost int64, x, y, dx, dy int) {
	s := &f.jumps
	if 2*len(s.nodes) > len(s.slots) {
		s.grow()
	}
	slot := s.slot(int16(x), int16(y))
	node := jumpNode{cost: cost, parent: parent, slot: slot, x: int16(x), y: int16(y), dx: int8(dx), dy: int8(dy)}
	i := s.slots[slot]
	switch {
	case i == 0:
		i = int32(len(s.nodes))
		s.slots[slot], s.nodes = i, append(s.nodes, node)
	case cost < s.nodes[i].cost:
		s.nodes[i] = node
	default:
		return
	}
	f.open.push(cost+octile(x-s.goal.X, y-s.goal.Y), i)
}

func (f *Finder) traceJumps(i int32) {
	nodes := f.jumps.nodes
	at := Cell{int(nodes[i].x), int(nodes[i].y)}
	f.route = append(f.route, at)
	for i != 0 {
		i = nodes[i].parent
		parent := Cell{int(nodes[i].x), int(nodes[i].y)}
		if turn := bend(parent, at); turn != parent && turn != at {
			f.route = append(f.route, turn)
		}
		f.route, at = append(f.route, parent), parent
	}
}

// bend returns where the walk from a to b that takes its diagonal steps first turns straight.
func bend(a, b Cell) Cell {
	n := min(abs(b.X-a.X), abs(b.Y-a.Y))
	return Cell{a.X + n*sign(b.X-a.X), a.Y + n*sign(b.Y-a.Y)}
}
