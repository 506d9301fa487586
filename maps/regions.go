package maps

import (
	"math/bits"
	"slices"
)

// regions tells which cells can reach each other. With no corner cutting, that is 4-way
// connectivity. It has two levels so that a door is cheap: blocks of 64 x 64 cells label their own
// areas, and a union of the areas that touch across block edges gives the regions. A change
// relabels one block, and repeats the union only if the bridges between blocks changed.
type regions struct {
	across int // blocks in a row
	blocks []block
	first  []int32 // for each block, where its edge areas start in region
	region []int32
}

// A block's slices are never written to once built, so that copies can share them.
type block struct {
	// areas has, for each line, the index of its first run of free cells in this same slice, and
	// then for each run its area. Areas that touch the block's edge come first.
	areas       []uint16
	edgeAreas   int
	east, south []bridge
}

// A bridge joins an area of a block to an area of the next block.
type bridge struct{ here, there uint16 }

const (
	blockSide = 64
	maxRuns   = blockSide * blockSide / 2
)

func newRegions(p *plane, height int) regions {
	r := regions{across: p.stride}
	r.blocks = make([]block, r.across*((height+blockSide-1)/blockSide))
	for b := range r.blocks {
		r.label(p, b)
	}
	for b := range r.blocks {
		r.bridge(p, b)
	}
	r.unite()
	return r
}

func (r *regions) clone() regions {
	return regions{r.across, slices.Clone(r.blocks), slices.Clone(r.first), slices.Clone(r.region)}
}

// of returns the region of a free cell.
func (r *regions) of(p *plane, c Cell) int {
	word, bit := (c.X+1)>>6, (c.X+1)&63
	b := c.Y>>6*r.across + word
	area := int(r.blocks[b].area(^p.words[(c.Y+1)*p.stride+word], c.Y&63, bit))
	if area < r.blocks[b].edgeAreas {
		return int(r.region[int(r.first[b])+area])
	}
	return len(r.region) + b*maxRuns + area
}

func (b *block) area(free uint64, line, bit int) uint16 {
	return b.areas[int(b.areas[line])+runAt(free, bit)]
}

func runStarts(free uint64) uint64 { return free &^ (free << 1) }

// runAt returns which run of set bits holds the given bit.
func runAt(free uint64, bit int) int { return bits.OnesCount64(runStarts(free)<<(63-bit&63)) - 1 }

// free returns the free cells of one line of block b.
func (r *regions) free(p *plane, b, line int) uint64 {
	if w := (b/r.across*blockSide+line+1)*p.stride + b%r.across; w < len(p.words) {
		return ^p.words[w]
	}
	return 0
}

func (r *regions) label(p *plane, b int) {
	var (
		lines  [blockSide]uint64
		first  [blockSide]int
		parent [maxRuns]int32
		name   [maxRuns]uint16 // of a root: its area plus one
		runs   int
	)
	for y := range lines {
		lines[y], first[y] = r.free(p, b, y), runs
		for range bits.OnesCount64(runStarts(lines[y])) {
			parent[runs] = int32(runs)
			runs++
		}
		if y == 0 {
			continue
		}
		for touch := runStarts(lines[y] & lines[y-1]); touch != 0; touch &= touch - 1 {
			x := bits.TrailingZeros64(touch)
			join(parent[:], int32(first[y]+runAt(lines[y], x)), int32(first[y-1]+runAt(lines[y-1], x)))
		}
	}
	var count uint16
	areaOf := func(run int) uint16 {
		top := root(parent[:], int32(run))
		if name[top] == 0 {
			count++
			name[top] = count
		}
		return name[top] - 1
	}
	areas := make([]uint16, blockSide+runs)
	for y, free := range lines {
		areas[y] = uint16(blockSide + first[y])
		edge := free & (1 | 1<<63)
		if y == 0 || y == blockSide-1 {
			edge = runStarts(free)
		}
		for ; edge != 0; edge &= edge - 1 {
			areaOf(first[y] + runAt(free, bits.TrailingZeros64(edge)))
		}
	}
	r.blocks[b].edgeAreas = int(count)
	for run := range runs {
		areas[blockSide+run] = areaOf(run)
	}
	r.blocks[b].areas = areas
}

// bridge finds block b's bridges to the east and south, and reports whether they changed.
func (r *regions) bridge(p *plane, b int) bool {
	var room [2][blockSide]bridge
	here, east, south := &r.blocks[b], room[0][:0], room[1][:0]
	if next := b + 1; next%r.across != 0 {
		for y := range blockSide {
			if left, right := r.free(p, b, y), r.free(p, next, y); left>>63&right != 0 {
				east = addBridge(east, bridge{here.area(left, y, 63), r.blocks[next].area(right, y, 0)})
			}
		}
	}
	if next := b + r.across; next < len(r.blocks) {
		above, below := r.free(p, b, blockSide-1), r.free(p, next, 0)
		for touch := runStarts(above & below); touch != 0; touch &= touch - 1 {
			x := bits.TrailingZeros64(touch)
			south = addBridge(south, bridge{here.area(above, blockSide-1, x), r.blocks[next].area(below, 0, x)})
		}
	}
	if slices.Equal(east, here.east) && slices.Equal(south, here.south) {
		return false
	}
	here.east, here.south = append([]bridge(nil), east...), append([]bridge(nil), south...)
	return true
}

func addBridge(bridges []bridge, l bridge) []bridge {
	if slices.Contains(bridges, l) {
		return bridges
	}
	return append(bridges, l)
}

func (r *regions) unite() {
	r.first, r.region = r.first[:0], r.region[:0]
	for b := range r.blocks {
		r.first = append(r.first, int32(len(r.region)))
		for range r.blocks[b].edgeAreas {
			r.region = append(r.region, int32(len(r.region)))
		}
	}
	for b := range r.blocks {
		for _, l := range r.blocks[b].east {
			join(r.region, r.first[b]+int32(l.here), r.first[b+1]+int32(l.there))
		}
		for _, l := range r.blocks[b].south {
			join(r.region, r.first[b]+int32(l.here), r.first[b+r.across]+int32(l.there))
		}
	}
	for i, parent := range r.region {
		r.region[i] = r.region[parent] // a parent comes before its children, so it is final already
	}
}

// update repairs the labels after cell c has changed in p.
func (r *regions) update(p *plane, c Cell) {
	b := c.Y>>6*r.across + (c.X+1)>>6
	before := r.blocks[b].edgeAreas
	r.label(p, b)
	changed := r.bridge(p, b) || r.blocks[b].edgeAreas != before
	if b%r.across > 0 && r.bridge(p, b-1) {
		changed = true
	}
	if b >= r.across && r.bridge(p, b-r.across) {
		changed = true
	}
	if changed {
		r.unite()
	}
}

func root(parent []int32, i int32) int32 {
	for parent[i] != i {
		parent[i] = parent[parent[i]]
		i = parent[i]
	}
	return i
}

func join(parent []int32, a, b int32) {
	a, b = root(parent, a), root(parent, b)
	parent[max(a, b)] = min(a, b)
}
