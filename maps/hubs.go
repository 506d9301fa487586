package maps

import "slices"

// hubLabels answer queries on a cornerGraph with no search (pruned landmark labelling, by Akiba,
// Iwata and Yoshida). Each node lists a few hubs with its best walk to each, such that any two nodes
// share a hub that lies on a best walk between them.
type hubLabels struct {
	spans [][anySector + 1]hubSpan // for each node and sector of arrival, the entries that a best path can use
	costs []hubCost                // first each node's entry for itself, then the others by node and sector
	walks []hubWalk                // of the same entries
}

// A hubSpan is a run of entries. One that is cyclic in its node's entries goes on in a second run.
type hubSpan struct {
	first          int32
	count, wrapped uint16
}

type hubCost struct{ hub, cost int32 }

// A hubWalk leads on to the hub by way of other nodes' entries for it. At the hub both are -1.
type hubWalk struct {
	x, y    int16
	next    int32 // the next corner
	visible int32 // a later one that is in sight, which saves most of the smoothing
}

// A graph beyond any of these is searched instead, which bounds its loading time and its memory.
const (
	maxHubNodes   = 1 << 13
	hubEntryBits  = 19
	maxHubEntries = 1 << hubEntryBits
	maxHubSteps   = 1 << 25
	sampleTrees   = 16
)

// newHubLabels returns nil for a graph that is too large.
func newHubLabels(c *cornerGraph) *hubLabels {
	if len(c.nodes) > maxHubNodes {
		return nil
	}
	type entry struct{ node, next, visible, sector int32 }
	var (
		flood   = newFlood(c)
		labels  = make([][]hubCost, len(c.nodes))
		owned   = make([][]int32, len(c.nodes)) // indexes into entries, beside labels
		entries []entry
		latest  = make([]int32, len(c.nodes)) // each node's entry for the current hub
		toHub   = slices.Repeat([]int32{2 * maxGraphCost}, len(c.nodes))
		steps   int
	)
	for _, hub := range hubOrder(flood) {
		for _, l := range labels[hub] {
			toHub[l.hub] = l.cost
		}
		ok := flood.from(hub, func(i int32) bool {
			steps += len(labels[i]) + stepsPerNode + int(flood.onward[i].count)
			for _, l := range labels[i] {
				if toHub[l.hub]+l.cost <= flood.cost[i] && i != hub {
					return false // an earlier hub serves this node and all behind it
				}
			}
			e, at := entry{i, -1, -1, -1}, c.nodes[i].cell()
			if i != hub {
				e.next, e.sector = latest[flood.parent[i]], int32(sector(at, c.nodes[flood.parent[i]].cell()))
				for e.visible = e.next; entries[e.visible].visible >= 0; e.visible = entries[e.visible].visible {
					visible, lines := c.made.sees(c.nodes[entries[entries[e.visible].visible].node].cell(), at)
					if steps += 2 * lines; !visible {
						break
					}
				}
			}
			latest[i], entries = int32(len(entries)), append(entries, e)
			labels[i], owned[i] = append(labels[i], hubCost{hub, flood.cost[i]}), append(owned[i], latest[i])
			return true
		})
		if !ok || steps > maxHubSteps || len(entries) > maxHubEntries {
			return nil
		}
		for _, l := range labels[hub] {
			toHub[l.hub] = 2 * maxGraphCost
		}
	}

	h := &hubLabels{make([][anySector + 1]hubSpan, len(c.nodes)), make([]hubCost, len(entries)), make([]hubWalk, len(entries))}
	moved, first := make([]int32, len(entries)), int32(len(c.nodes))
	for i, own := range owned {
		var starts sectorStarts
		for _, e := range own {
			if s := entries[e].sector; s >= 0 {
				starts[s+1]++
			}
		}
		starts.sum()
		all := starts[16]
		for arrival := range anySector {
			t := starts.onward(c.made, c.nodes[i].cell(), arrival)
			count := min(t.count, all-t.skip)
			h.spans[i][arrival] = hubSpan{first + int32(t.skip), count, t.count - count}
		}
		h.spans[i][anySector] = hubSpan{first, all, 0}
		for j, e := range own {
			moved[e] = int32(i)
			if s := entries[e].sector; s >= 0 {
				moved[e] = first + int32(starts[s])
				starts[s]++
			}
			h.costs[moved[e]] = labels[i][j]
		}
		first += int32(all)
	}
	for i, e := range entries {
		walk := hubWalk{c.nodes[e.node].x, c.nodes[e.node].y, -1, -1}
		if e.next >= 0 {
			walk.next, walk.visible = moved[e.next], moved[e.visible]
		}
		h.walks[moved[i]] = walk
	}
	return h
}

// hubOrder ranks the nodes so that labels come out short. It samples trees of best walks, and each
// time takes the node that lies on most of their stretches that no earlier node lies on.
func hubOrder(flood *flood) (order []int32) {
	// depth and size count nodes up and down the tree, as far as a ranked node. Both include this one.
	type branch struct{ parent, child, sibling, depth, size int32 }
	n := len(flood.cost)
	trees, score := make([][]branch, sampleTrees), make([]int64, n)
	for t := range trees {
		tree := make([]branch, n)
		trees[t] = tree
		for k := range n { // each region gets a root
			root := int32((k + (2*t+1)*n/(2*sampleTrees)) % n)
			if tree[root].depth != 0 {
				continue
			}
			flood.from(root, nil)
			for _, i := range flood.settled {
				tree[i] = branch{flood.parent[i], -1, -1, 1, 1}
				if p := flood.parent[i]; p >= 0 {
					tree[i].depth, tree[i].sibling, tree[p].child = tree[p].depth+1, tree[p].child, i
				}
			}
			for _, i := range slices.Backward(flood.settled) {
				if p := tree[i].parent; p >= 0 {
					tree[p].size += tree[i].size
				}
				score[i] += int64(tree[i].depth) * int64(tree[i].size)
			}
			if flood.overflowed {
				return []int32{root} // which newHubLabels finds out too
			}
		}
	}
	const top = sampleTrees * maxHubNodes * maxHubNodes
	var open queue
	for i := range score {
		open.push(top-score[i], int32(i))
	}
	var stack []int32
	for len(open) > 0 {
		key, hub := open.pop()
		if key != top-score[hub] { // scores only fall
			open.push(top-score[hub], hub)
			continue
		}
		order = append(order, hub)
		for _, tree := range trees {
			cut := tree[hub]
			tree[hub].size = 0
			for i := cut.parent; i >= 0 && tree[i].size > 0; i = tree[i].parent {
				tree[i].size -= cut.size
				score[i] -= int64(tree[i].depth) * int64(cut.size)
			}
			for stack = append(stack, cut.child); len(stack) > 0; {
				i := stack[len(stack)-1]
				for stack = stack[:len(stack)-1]; i >= 0; i = tree[i].sibling {
					if tree[i].size > 0 {
						tree[i].depth -= cut.depth
						score[i] -= int64(cut.depth) * int64(tree[i].size)
						stack = append(stack, tree[i].child)
					}
				}
			}
		}
	}
	return order
}
