package mesh

import (
	"math"
	"slices"
)

// hubLabels give the shortest route between any two nodes with no search (pruned landmark labelling, by
// Akiba, Iwata and Yoshida). Each node lists a few hubs, such that any two share one on their shortest route.
type hubLabels struct {
	out, in labels // the ways to hubs, and from them; the same unless a link leads one way
}

// labels are the entries of each node.
type labels [][]label

// A label is kept small, since memory bounds the speed of both loading and queries. Its 24 bits of length
// can prefer a route that is longer by a millionth.
type label struct {
	hub    uint16 // by rank, and in that order
	next   uint16 // the neighbour towards the hub, or atHub
	length float32
}

const atHub = math.MaxUint16

var unreached = float32(math.Inf(1))

// A mesh beyond any of these is searched instead, which bounds the time and memory that loading takes.
const (
	maxHubNodes  = atHub
	maxHubLabels = 1 << 23
	// A polygon may take so many steps, each of one or two nanoseconds. A small mesh gets those of fewestPolygons.
	stepsPerPolygon = 30_000
	fewestPolygons  = 10_000
	maxHubSteps     = 1 << 30
	stepsPerWork    = 16
	sampleTrees     = 32
)

// newHubLabels also finds the mesh's nodes. It returns nil for a mesh that is too large or too open.
func newHubLabels(m *Mesh) *hubLabels {
	budget := int(min(stepsPerPolygon*int64(max(m.Polygons, fewestPolygons)), maxHubSteps))
	var f Finder
	f.prepare(m)
	f.maxWork = budget / stepsPerWork
	f.findNodes()
	if len(m.nodes) > maxHubNodes {
		return nil
	}
	walks := f.findWalks()
	if walks == nil {
		return nil
	}
	forward, backward := m.addLinks(walks)
	l := labeller{flood: newFlood(len(m.nodes)), viaHub: new([atHub + 1]float32)}
	for i := range m.nodes {
		l.viaHub[i] = unreached
	}
	h := &hubLabels{in: make(labels, len(m.nodes))}
	h.out = h.in
	if backward != nil {
		h.out = make(labels, len(m.nodes))
	}
	for rank, hub := range hubOrder(forward, l.flood) {
		l.spread(forward, hub, uint16(rank), h.out[hub], h.in)
		if backward != nil {
			l.spread(backward, hub, uint16(rank), h.in[hub], h.out)
		}
		l.retire(hub) // it serves every route through it
		if l.steps > budget-stepsPerWork*f.Work || l.entries > maxHubLabels {
			return nil
		}
	}
	h.in.pack()
	if backward != nil {
		h.out.pack()
	}
	return h
}

// pack moves the entries together, and gives back the room that they grew into.
func (l labels) pack() {
	all := slices.Concat(l...)
	for i, own := range l {
		l[i], all = all[:len(own)], all[len(own):]
	}
}

type labeller struct {
	*flood
	viaHub  *[atHub + 1]float32 // between the current hub and each earlier one
	entries int
}

// spread gives an entry for a hub to each node that no earlier hub serves as well.
func (l *labeller) spread(g graph, hub int32, rank uint16, own []label, to labels) {
	for _, entry := range own {
		l.viaHub[entry.hub] = entry.length
	}
	l.from(g, hub, func(n int32) bool {
		length := float32(l.lengths[n] * (1 + 1.0/(1<<22))) // a tie must not hang on rounding
		entries, viaHub := to[n], l.viaHub
		for i := len(entries) - 1; i >= 0; i-- { // the latest hubs are the nearest
			if viaHub[entries[i].hub]+entries[i].length <= length && n != hub {
				l.steps += len(entries) - i
				return false
			}
		}
		l.steps += len(to[n])
		l.entries++
		to[n] = append(to[n], label{rank, uint16(l.parents[n]), float32(l.lengths[n])})
		return true
	})
	for _, entry := range own {
		l.viaHub[entry.hub] = unreached
	}
}

// A branch is a node's place in a tree of shortest routes. Its size counts the nodes under it, and its depth
// those above it, as far as a node that is ranked. Both count the node itself.
type branch struct{ parent, child, sibling, depth, size int32 }

// hubOrder ranks the nodes so that labels come out short: each time, it takes the node that lies on the most
// routes of some sample trees that no earlier node lies on.
func hubOrder(g graph, f *flood) (order []int32) {
	trees, scores := make([][]branch, sampleTrees), make([]int64, len(g))
	for i := range trees {
		trees[i] = sampleTree(g, f, (2*i+1)*len(g)/(2*sampleTrees))
		for n, b := range trees[i] {
			scores[n] += int64(b.depth) * int64(b.size)
		}
	}
	var (
		open  queue
		below []int32
	)
	for n, score := range scores {
		scores[n] = score + 4*int64(len(g[n])) // ranks the nodes that the samples say little about
		open.push(-float64(scores[n]), int32(n))
	}
	for len(open) > 0 {
		top := open.pop()
		if now := -float64(scores[top.item]); now != top.cost { // scores only fall
			open.push(now, top.item)
			continue
		}
		order = append(order, top.item)
		for _, tree := range trees {
			cut := tree[top.item]
			tree[top.item].size = 0
			for n := cut.parent; n != none && tree[n].size > 0; n = tree[n].parent {
				tree[n].size -= cut.size
				scores[n] -= int64(tree[n].depth) * int64(cut.size)
			}
			below = append(below[:0], top.item)
			for i := 0; i < len(below); i++ {
				for n := tree[below[i]].child; n != none; n = tree[n].sibling {
					if tree[n].size > 0 {
						tree[n].depth -= cut.depth
						scores[n] -= int64(cut.depth) * int64(tree[n].size)
						below = append(below, n)
					}
				}
			}
		}
	}
	return order
}

// sampleTree grows a tree from the node first, and further ones until every node is in one.
func sampleTree(g graph, f *flood, first int) []branch {
	tree := make([]branch, len(g))
	var grown []int32
	for k := range g {
		f.from(g, int32((first+k)%len(g)), func(n int32) bool {
			if tree[n].depth != 0 {
				return false
			}
			tree[n], grown = branch{f.parents[n], none, none, 1, 1}, append(grown, n)
			if p := f.parents[n]; p != none {
				tree[n].depth, tree[n].sibling, tree[p].child = tree[p].depth+1, tree[p].child, n
			}
			return true
		})
	}
	for _, n := range slices.Backward(grown) {
		if p := tree[n].parent; p != none {
			tree[p].size += tree[n].size
		}
	}
	return tree
}
