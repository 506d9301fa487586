package maps

import "math"

// landmarkCosts are those of a node's best walks to the landmarks of its region. By the triangle
// inequality they bound the cost between any two nodes from below, far better than a straight line.
type landmarkCosts [8]int32

// placeLandmarks gives each region landmarks of its own, each as far as can be from the others.
// It returns nil if walks are too long.
func placeLandmarks(c *cornerGraph) []landmarkCosts {
	flood, costs := newFlood(c), make([]landmarkCosts, len(c.nodes))
	nearest, placed := make([]int32, len(c.nodes)), make([]bool, len(c.nodes))
	for first := range c.nodes {
		if placed[first] {
			continue
		}
		flood.from(int32(first), nil)
		landmark := flood.settled[len(flood.settled)-1]
		for k := range costs[first] {
			if !flood.from(landmark, nil) {
				return nil
			}
			for _, i := range flood.settled {
				costs[i][k], placed[i] = flood.cost[i], true
				if k == 0 || flood.cost[i] < nearest[i] {
					nearest[i] = flood.cost[i]
				}
				if nearest[i] > nearest[landmark] {
					landmark = i
				}
			}
		}
	}
	return costs
}

// cornerSearch is the scratch memory of A* on a cornerGraph.
type cornerSearch struct {
	states    []cornerState
	round     uint32
	ties      []int32 // nodes whose estimate is the lowest there is; they skip the queue
	goal      Cell
	goalCosts landmarkCosts
}

type cornerState struct {
	round    uint32 // the rest is stale unless this is the current round
	cost     int32
	estimate int32 // of the cost that remains
	parent   int32
	onward   turns
	last     bool // the goal is directly reachable, so the estimate is exact
}

// estimate never exceeds the cost of the best walk from a node to the goal.
func (s *cornerSearch) estimate(c *cornerGraph, node int32) int32 {
	n, a, b := &c.nodes[node], &c.landmarks[node], &s.goalCosts
	most := int32(octile(int(n.x)-s.goal.X, int(n.y)-s.goal.Y))
	for k := range a {
		most = max(most, a[k]-b[k], b[k]-a[k])
	}
	return most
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

	s.goal = goal
	for k := range s.goalCosts {
		s.goalCosts[k] = math.MaxInt32
	}
	for _, e := range f.link(c, goal) {
		states[e.to] = cornerState{round: round, cost: math.MaxInt32, estimate: e.cost, last: true}
		for k, d := range &c.landmarks[e.to] {
			s.goalCosts[k] = min(s.goalCosts[k], d+e.cost)
		}
	}
	for _, e := range f.link(c, start) {
		n, state := &c.nodes[e.to], &states[e.to]
		if state.round != round {
			*state = cornerState{round: round, estimate: s.estimate(c, e.to)}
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
					*state = cornerState{round: round, estimate: s.estimate(c, e.to)}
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
