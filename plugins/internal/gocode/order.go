package gocode

import "slices"

// maxLoopDepth bounds the work of finding loops within loops.
const maxLoopDepth = 32

// A region is the whole function or a loop in it. Its parts are in such an order that every jump within it goes
// forward, or back to the start of a loop around the jump.
type region struct {
	parts []part
	outer *region
	// entries are the blocks within it, but for its first, to which control may come from outside it.
	entries []*block
}

// A part is one block, or a loop that starts with that block.
type part struct {
	first *block
	loop  *region
}

// placement is where a block stands among the regions.
type placement struct {
	// region is the innermost around it, or nil if the block cannot be reached.
	region *region
	// entered is set if it is among any region's entries.
	entered bool
	// jumpsIn counts the jumps to it.
	jumpsIn int
	// These are for finding loops: when the search came to it, and the earliest block that it leads back to.
	seen, low int
	stacked   bool
}

// order arranges the blocks that can be reached.
func (g *graph) order() *region {
	whole := &region{}
	roots := []*block{g.blocks[0]}
	for _, b := range g.blocks {
		b.region = whole
		if b.recovers && b != g.blocks[0] {
			b.resumed = true
			roots = append(roots, b)
		}
	}
	whole.arrange(roots, nil, 0)
	// Nothing jumps to the first block, so it can go before all others.
	first := slices.Index(whole.parts, part{first: g.blocks[0]})
	whole.parts = slices.Insert(slices.Delete(whole.parts, first, first+1), 0, part{first: g.blocks[0]})
	for i, b := range g.blocks {
		if b.seen == 0 {
			b.region = nil
		} else if b.calls {
			g.blocks[i+1].resumed = true
		}
	}
	g.findEntries()
	return whole
}

// arrange finds a region's parts, by Tarjan's search for strongly connected components. It passes over jumps to start.
func (r *region) arrange(roots []*block, start *block, depth int) {
	expect(depth <= maxLoopDepth)
	var stack []*block
	var loops [][]*block
	clock := 0
	var visit func(b *block)
	visit = func(b *block) {
		clock++
		b.seen, b.low, b.stacked = clock, clock, true
		bottom := len(stack)
		stack = append(stack, b)
		for _, next := range b.next {
			if next.region != r || next == start {
				continue
			}
			if next.seen == 0 {
				visit(next)
			}
			if next.stacked {
				b.low = min(b.low, next.low)
			}
		}
		if b.low < b.seen {
			return
		}
		members := slices.Clone(stack[bottom:])
		stack = stack[:bottom]
		for _, member := range members {
			member.stacked = false
		}
		p := part{first: b}
		if len(members) > 1 || b != start && slices.Contains(b.next, b) {
			p.loop = &region{outer: r}
		}
		r.parts, loops = append(r.parts, p), append(loops, members)
	}
	for _, root := range roots {
		if root.seen == 0 {
			visit(root)
		}
	}
	for i, p := range r.parts {
		if p.loop == nil {
			continue
		}
		for _, member := range loops[i] {
			member.region, member.seen = p.loop, 0
		}
		p.loop.arrange([]*block{p.first}, p.first, depth+1)
	}
	slices.Reverse(r.parts)
}

func (r *region) holds(b *block) bool {
	for around := b.region; around != nil; around = around.outer {
		if around == r {
			return true
		}
	}
	return false
}

// findEntries notes where Go resumes, and where a jump goes into the middle of a loop.
func (g *graph) findEntries() {
	enter := func(from, to *block) {
		for r := to.region; r != nil && (from == nil || !r.holds(from)); r = r.outer {
			if r.parts[0].first != to && !slices.Contains(r.entries, to) {
				r.entries, to.entered = append(r.entries, to), true
			}
		}
	}
	for _, b := range g.blocks {
		if b.region == nil {
			continue
		}
		if b.resumed {
			enter(nil, b)
		}
		for _, next := range b.next {
			next.jumpsIn++
			enter(b, next)
		}
	}
}
