package mesh

// A box is a rectangle on the lattice, with its outline.
type box struct{ lo, hi vec }

func (b box) with(c box) box {
	return box{vec{min(b.lo.x, c.lo.x), min(b.lo.z, c.lo.z)}, vec{max(b.hi.x, c.hi.x), max(b.hi.z, c.hi.z)}}
}

func boxOf(a, b vec) box { return box{a, a}.with(box{b, b}) }

func (b box) grown(by float64) box {
	return box{b.lo.xz().minus(xz{by, by}).round(), b.hi.xz().plus(xz{by, by}).round()}
}

// A boxTree finds the boxes that touch a given one. Each branch is followed by all that is under it.
type boxTree []boxNode

type boxNode struct {
	box
	item int32 // or, for a branch, minus the number of nodes that it takes up
}

func newBoxTree(leaves []boxNode) boxTree {
	tree := make(boxTree, 0, 2*len(leaves))
	if len(leaves) > 0 {
		tree.add(leaves)
	}
	return tree
}

func (t *boxTree) add(leaves []boxNode) {
	if len(leaves) == 1 {
		*t = append(*t, leaves[0])
		return
	}
	middle := func(b box) vec { return vec{b.lo.x/2 + b.hi.x/2, b.lo.z/2 + b.hi.z/2} }
	all, middles := leaves[0].box, boxOf(middle(leaves[0].box), middle(leaves[0].box))
	for _, leaf := range leaves {
		at := middle(leaf.box)
		all, middles = all.with(leaf.box), middles.with(box{at, at})
	}
	size, cut, low := middles.hi.minus(middles.lo), middle(middles), 0
	for i, leaf := range leaves {
		if at := middle(leaf.box); size.x >= size.z && at.x < cut.x || size.x < size.z && at.z < cut.z {
			leaves[i], leaves[low] = leaves[low], leaf
			low++
		}
	}
	if low == 0 || low == len(leaves) {
		low = len(leaves) / 2
	}
	*t = append(*t, boxNode{all, int32(1 - 2*len(leaves))})
	t.add(leaves[:low])
	t.add(leaves[low:])
}

// find appends the items whose boxes touch b, and returns the number of nodes that it looked at.
func (t boxTree) find(b box, items []int32) (_ []int32, steps int) {
	for i := 0; i < len(t); steps++ {
		n := &t[i]
		apart := (int64(b.hi.x)-int64(n.lo.x))|(int64(n.hi.x)-int64(b.lo.x))|
			(int64(b.hi.z)-int64(n.lo.z))|(int64(n.hi.z)-int64(b.lo.z)) < 0
		if apart {
			i += max(int(-n.item), 1)
			continue
		}
		if n.item >= 0 {
			items = append(items, n.item)
		}
		i++
	}
	return items, steps
}
