package mesh

import (
	"math"
	"slices"
)

// islands are the parts of a mesh that hang together by edges and by links that lead both ways.
type islands struct {
	of    []int32   // by triangle; none for a blocked one
	exits [][]int32 // by island: those that one-way links lead to
}

func (g *ground) findIslands(blocked []bool) *islands {
	s := &islands{of: slices.Repeat([]int32{none}, len(g.triangles))}
	var stack []int32
	visit := func(t int32) {
		if s.of[t] == none && (blocked == nil || !blocked[t]) {
			s.of[t], stack = int32(len(s.exits)), append(stack, t)
		}
	}
	for first := range int32(len(g.triangles)) {
		visit(first)
		if len(stack) == 0 {
			continue
		}
		for len(stack) > 0 {
			t := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			for _, e := range g.edges[3*t : 3*t+3] {
				if e.twin != none {
					visit(e.twin / 3)
				}
			}
			for i := g.triangles[t].firstEnd; i != none; i = g.ends[i].next {
				if g.ends[i|1].leads {
					visit(g.ends[i^1].triangle)
				}
			}
		}
		s.exits = append(s.exits, nil)
	}
	for i := 0; i < len(g.ends); i += 2 {
		if from, to := s.of[g.ends[i].triangle], s.of[g.ends[i+1].triangle]; from != to && from != none && to != none {
			s.exits[from] = append(s.exits[from], to)
		}
	}
	for i, exits := range s.exits {
		slices.Sort(exits)
		s.exits[i] = slices.Compact(exits)
	}
	return s
}

// Islands counts the parts of the mesh that nothing joins but one-way links.
func (m *Mesh) Islands() int { return len(m.islands.exits) }

// Reachable reports whether there is a way from one position to another, past blocked polygons and over
// links. It looks at no polygon on the way, so it does not know what the Walker keeps off.
func (f *Finder) Reachable(m *Mesh, from, to Pos) bool {
	return m.has(from.Polygon) && m.has(to.Polygon) && f.joined(m.islands, m.spot(from).triangle, m.spot(to).triangle)
}

func (f *Finder) joined(s *islands, from, to int32) bool {
	start, goal := s.of[from], s.of[to]
	if start == none || goal == none || start == goal {
		return start == goal && start != none
	}
	f.met.reset(len(s.exits))
	f.items = append(f.items[:0], start)
	for i := 0; i < len(f.items); i++ {
		for _, island := range s.exits[f.items[i]] {
			f.Work++
			if island == goal {
				return true
			}
			if f.met.get(island) == none {
				f.met.set(island, 0)
				f.items = append(f.items, island)
			}
		}
	}
	return false
}

// Middle is the position nearest to the middle of the mesh's box that is a triangle's middle on its largest island.
func (m *Mesh) Middle() Pos {
	areas, largest := make([]float64, len(m.unblocked.exits)), int32(0)
	for t, island := range m.unblocked.of {
		areas[island] += float64(side(m.edges[3*t].at, m.edges[3*t+1].at, m.edges[3*t+2].at))
		if areas[island] > areas[largest] {
			largest = island
		}
	}
	centre, least := m.Min.plan().toward(m.Max.plan(), 0.5).times(m.scale), math.Inf(1)
	var best spot
	for t, island := range m.unblocked.of {
		at := m.edges[3*t].at.xz().plus(m.edges[3*t+1].at.xz()).plus(m.edges[3*t+2].at.xz()).times(1.0 / 3)
		if distance := at.minus(centre).length(); island == largest && distance < least {
			best, least = m.settle(at.round(), int32(t), 0), distance
		}
	}
	return m.pos(best)
}
