package maps

import "slices"

// hubSearch is the scratch memory of a query: for each hub, the start's best walk to it. A mark is a
// round, a cost and an entry, from the high bits down. Rounds count down, so that taking the least
// mark also drops stale ones.
type hubSearch struct {
	marks []uint64
	round uint64
	runs  []hubRun
}

const (
	hubEntryMask  = maxHubEntries - 1
	hubRoundShift = hubEntryBits + 31
	hubRounds     = 1 << (63 - hubRoundShift)
)

// A hubRun is the entries from first up to end, and the cost of the link that leads to them.
type hubRun struct{ first, end, cost int32 }

// runsOf lists the entries that best paths can go on by from some links. Most links have none, and
// nothing predicts which, so it takes no branch on that.
func (f *Finder) runsOf(h *hubLabels, links []link) []hubRun {
	f.hubs.runs = slices.Grow(f.hubs.runs[:0], 2*len(links))
	runs, n, entries := f.hubs.runs[:2*len(links)], 0, 0
	for _, l := range links {
		span, first := h.spans[l.to][l.sector], h.spans[l.to][anySector].first
		runs[n] = hubRun{span.first, span.first + int32(span.count), l.cost}
		n -= -int(span.count) >> 63
		runs[n] = hubRun{first, first + int32(span.wrapped), l.cost}
		n -= -int(span.wrapped) >> 63
		entries += int(span.count + span.wrapped)
	}
	f.effort += entries / 2
	return runs[:n]
}

// searchHubs is searchCorners for a graph with labels. Unless every is set, it leaves out of the
// route some corners that smoothing would drop.
func (f *Finder) searchHubs(c *cornerGraph, start, goal Cell, every bool) (cost int64, ok bool) {
	h, s := c.hubs, &f.hubs
	if s.round == 0 || len(s.marks) < len(c.nodes) {
		s.marks, s.round = slices.Grow(s.marks[:0], len(c.nodes))[:len(c.nodes)], hubRounds
		for i := range s.marks {
			s.marks[i] = hubRounds << hubRoundShift
		}
	}
	s.round--
	marks, costs, round := s.marks, h.costs, s.round<<hubRoundShift
	links := f.link(c, start)
	for _, l := range links {
		marks[l.to] = round + uint64(l.cost)<<hubEntryBits + uint64(l.to)
	}
	for _, run := range f.runsOf(h, links) {
		mark := round + uint64(run.cost)<<hubEntryBits + uint64(run.first)
		for _, l := range costs[run.first:run.end] {
			marks[l.hub] = min(marks[l.hub], mark+uint64(l.cost)<<hubEntryBits)
			mark++
		}
	}
	best := ^uint64(0) // a mark with the whole cost and the goal's entry
	links = f.link(c, goal)
	for _, l := range links {
		best = min(best, marks[l.to]&^hubEntryMask+uint64(l.cost)<<hubEntryBits+uint64(l.to))
	}
	for _, run := range f.runsOf(h, links) {
		mark := uint64(run.cost)<<hubEntryBits + uint64(run.first)
		for _, l := range costs[run.first:run.end] {
			best = min(best, marks[l.hub]&^hubEntryMask+mark+uint64(l.cost)<<hubEntryBits)
			mark++
		}
	}
	if f.effort > f.maxEffort {
		return 0, false
	}

	follow := func(entry int32) {
		for entry >= 0 {
			walk := &h.walks[entry]
			if at := (Cell{int(walk.x), int(walk.y)}); at != f.route[len(f.route)-1] {
				f.route = append(f.route, at)
			}
			if entry = walk.visible; every {
				entry = walk.next
			}
		}
	}
	f.route = append(f.route, goal)
	follow(int32(best & hubEntryMask))
	meeting := len(f.route) - 1
	f.route[meeting] = start // the start's walk ends at the hub too, and is then turned round
	follow(int32(marks[costs[best&hubEntryMask].hub] & hubEntryMask))
	slices.Reverse(f.route[meeting:])
	return int64(best >> hubEntryBits & (1<<31 - 1)), true
}
