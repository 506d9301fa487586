package mesh

import (
	"math"
	"slices"
)

// maxSurveyWork is where a search, which heads for the goal, gets quicker than looking all round on open ground.
const maxSurveyWork = 1 << 13

// hubQuery is the scratch memory of lookUp.
type hubQuery struct {
	// toHub holds the complement of the bits of the start's distance to each hub. Distances are not negative,
	// so the greatest value is the least distance, and zero is a hub that is not reached.
	toHub     []uint32
	fromStart []arc
	chain     []int32
}

// lookUp sets the route to the shortest on the bare mesh, and reports whether it found one.
func (f *Finder) lookUp(start, goal spot) bool {
	m, maxWork := f.mesh, f.maxWork
	f.maxWork = min(maxWork, f.Work+maxSurveyWork)
	defer func() { f.maxWork = maxWork }()
	f.route = append(f.route[:0], stop{start, none, none})
	f.aim(goal, false)
	f.seen = f.seen[:0]
	f.survey(start, turn{})
	if !f.sawGoal {
		f.fromStart, f.seen = append(f.fromStart[:0], f.seen...), f.seen[:0]
		f.goalBits = 0
		f.survey(goal, turn{})
		if f.Work > f.maxWork || !f.meet() {
			return false
		}
		for i, n := range f.chain {
			s := stop{m.nodes[n].spot, none, none}
			if i > 0 && m.nodes[n].jumps && f.chain[i-1] == n^1 {
				s.end = n
			}
			f.route = append(f.route, s)
		}
	}
	f.route = append(f.route, stop{goal, none, none})
	return true
}

// meet finds the best hub between the nodes that the start sees and those that the goal sees, and lists the
// nodes of the route through it in chain.
func (f *Finder) meet() bool {
	h := f.mesh.hubs
	f.toHub = slices.Grow(f.toHub[:0], len(h.in))[:len(h.in)]
	clear(f.toHub)
	toHub, entries := f.toHub, 0
	for _, a := range f.fromStart {
		entries += len(h.out[a.to])
		before := float32(a.length)
		for _, l := range h.out[a.to] {
			toHub[l.hub] = max(toHub[l.hub], ^math.Float32bits(before+l.length))
		}
	}
	least, hub, first, last := unreached, uint16(0), int32(none), int32(none)
	for _, a := range f.seen {
		entries += len(h.in[a.to])
		after := float32(a.length)
		for _, l := range h.in[a.to] {
			// A hub that is not reached gives NaN, which fails the test.
			if length := math.Float32frombits(^toHub[l.hub]) + l.length + after; length < least {
				least, hub, last = length, l.hub, a.to
			}
		}
	}
	f.Work += entries / 8
	if last == none {
		return false
	}
	for _, a := range f.fromStart {
		if l := h.out.find(a.to, hub); l.hub == hub && ^math.Float32bits(float32(a.length)+l.length) == toHub[hub] {
			first = a.to
			break
		}
	}
	f.chain = h.out.walk(first, hub, f.chain[:0])
	middle := len(f.chain) - 1
	f.chain = h.in.walk(last, hub, f.chain[:middle])
	slices.Reverse(f.chain[middle:])
	return true
}

// walk appends the nodes from n to one of its hubs.
func (l labels) walk(n int32, hub uint16, chain []int32) []int32 {
	for n != atHub {
		chain = append(chain, n)
		n = int32(l.find(n, hub).next)
	}
	return chain
}

// find returns a node's entry for a hub, or another of its entries if it has none for that.
func (l labels) find(n int32, hub uint16) label {
	entries, first := l[n], 0
	for size := len(entries); size > 1; size -= size / 2 {
		// The difference's sign takes the place of a branch that nothing could predict.
		first += size / 2 &^ ((int(hub) - int(entries[first+size/2].hub)) >> 31)
	}
	return entries[first]
}
