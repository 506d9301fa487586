package maps

import "math"

// cornerSearch is the scratch memory of A* on a cornerGraph.
type cornerSearch struct {
	states []cornerState
	round  uint32
	links  []edge
	ties   []int32 // nodes whose estimate is the lowest there is; they skip the queue
	goal   cornerNode
}

type cornerState struct {
	round    uint32 // the rest is stale unless this is the current round
	cost     int32
	estimate int32 // of the cost that remains
	parent   int32
	onward   turns
	last     bool // the goal is directly reachable, so the estimate is exact
}

// estimate never exceeds the cost of the best walk from n to the goal.
func (n *cornerNode) estimate(goal *cornerNode) int32 {
	a, b := &n.distance, &goal.distance
	d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
	d4, d5, d6, d7 := a[4]-b[4], a[5]-b[5], a[6]-b[6], a[7]-b[7]
	return max(max(d0, d1, d2, d3), max(d4, d5, d6, d7), -min(min(d0, d1, d2, d3), min(d4, d5, d6, d7)),
		int32(octile(int(n.x-goal.x), int(n.y-goal.y))))
}

// link fills s.links with the edges that join a cell to the graph.
func (f *Finder) link(c *cornerGraph, at Cell) []edge {
	s := &f.corners
	if n := c.nodeAt(c.rows.bit(at.X, at.Y)); n >= 0 {
		s.links = append(s.links[:0], edge{to: n})
		return s.links
	}
	var steps int
	s.links, steps = c.scan(s.links[:0], at)
	f.effort += steps + len(s.links)
	return s.links
}

// searchCorners fills f.route for two cells that are connected, but not directly, in the grid that
// c was made from. It fails only at the limit.
func (f *Finder) searchCorners(c *cornerGraph, start, goal Cell) (cost int64, ok bool) {
	s := &f.corners
	if s.round++; len(s.states) < len(c.nodes) || s.round == 0 {
		s.states, s.round = make([]cornerState, len(c.nodes)), 1
	}
	states, round := s.states, s.round
	f.open, s.ties = f.open[:0], s.ties[:0]

	s.goal = cornerNode{x: int16(goal.X), y: int16(goal.Y)}
	for k := range s.goal.distance {
		s.goal.distance[k] = math.MaxInt32
	}
	for _, e := range f.link(c, goal) {
		states[e.to] = cornerState{round: round, cost: math.MaxInt32, estimate: e.cost, last: true}
		for k, d := range &c.nodes[e.to].distance {
			s.goal.distance[k] = min(s.goal.distance[k], d+e.cost)
		}
	}
	for _, e := range f.link(c, start) {
		n, state := &c.nodes[e.to], &states[e.to]
		if state.round != round {
			*state = cornerState{round: round, estimate: n.estimate(&s.goal)}
		}
		state.cost, state.parent, state.onward = e.cost, -1, turns{0, uint16(n.degree)}
		f.open.push(int64(e.cost+state.estimate), e.to)
	}

	var lowest int64
	for f.effort <= f.maxEffort && len(s.ties)+len(f.open) > 0 {
		var i int32
		if n := len(s.ties) - 1; n >= 0 {
			i, s.ties = s.ties[n], s.ties[:n]
		} else if lowest, i = f.open.pop(); lowest != int64(states[i].cost+states[i].estimate) {
			continue
		}
		here := states[i]
		if here.last {
			f.traceCorners(c, i, start, goal)
			return lowest, true
		}
		f.effort += stepsPerNode + int(here.onward.count)/2
		for _, part := range c.leaving(i, here.onward) {
			for _, e := range part {
				state, cost := &states[e.to], here.cost+e.cost
				if state.round != round {
					*state = cornerState{round: round, estimate: c.nodes[e.to].estimate(&s.goal)}
				} else if cost >= state.cost {
					continue
				}
				state.cost, state.parent, state.onward = cost, i, e.onward
				switch total := int64(cost + state.estimate); {
				case e.onward.count == 0 && !state.last: // a dead end
				case total == lowest:
					s.ties = append(s.ties, e.to)
				default:
					f.open.push(total, e.to)
				}
			}
		}
	}
	return 0, false
}

func (f *Finder) traceCorners(c *cornerGraph, i int32, start, goal Cell) {
	f.route = append(f.route, goal)
	for ; i >= 0; i = f.corners.states[i].parent {
		if at := c.nodes[i].cell(); at != start && at != goal {
			f.route = append(f.route, at)
		}
	}
	f.route = append(f.route, start)
}
