package mesh

import (
	"cmp"
	"slices"
)

// makeRings gives each face its outline, which is counter-clockwise whichever way the face is wound. A face
// that has no area on the plan, or repeats another, gets none.
func (b *builder) makeRings() {
	b.weldRings()
	b.unfold()
	type identity struct {
		start   [3]ringCorner
		corners int
	}
	seen := make(map[identity]bool, len(b.rings))
	for i, ring := range b.rings {
		b.rings[i] = nil
		area := ringArea(ring)
		if area == 0 {
			continue
		}
		if area < 0 {
			reverseRing(ring)
		}
		least := slices.MinFunc(ring, func(a, b ringCorner) int { return cmp.Compare(a.at.key(), b.at.key()) })
		first := slices.Index(ring, least)
		id := identity{[3]ringCorner{least, ring[(first+1)%len(ring)], ring[(first+2)%len(ring)]}, len(ring)}
		if !seen[id] {
			seen[id], b.rings[i] = true, ring
		}
	}
}

// weldRings welds on the plan only, since the two sides of a tile's border need not agree on a height. It
// turns all rings round if most of them are clockwise.
func (b *builder) weldRings() {
	w := welder{near: int32(b.weld*b.scale) + 1, cells: map[vec][]vec{}}
	b.rings = make([][]ringCorner, len(b.faces))
	clockwise := 0
	for i, f := range b.faces {
		ring := make([]ringCorner, 0, len(f.points))
		for k, p := range f.points {
			c := ringCorner{w.weld(b.vec(p)), p.Y, f.exact>>k&1 != 0}
			if len(ring) > 0 && ring[len(ring)-1].at == c.at {
				ring = ring[:len(ring)-1]
			}
			ring = append(ring, c)
		}
		if len(ring) > 1 && ring[0].at == ring[len(ring)-1].at {
			ring = ring[:len(ring)-1]
		}
		if len(ring) >= 3 {
			b.rings[i] = ring
			clockwise += cmp.Compare(0, ringArea(ring))
		}
	}
	for _, ring := range b.rings {
		if clockwise > 0 && ring != nil {
			reverseRing(ring)
		}
	}
}

// unfold mends the slivers that Recast leaves with no area, or folded back over their neighbours. Its walkers
// cross them, so the neighbour at a sliver's longest edge takes over the sliver's other edges.
func (b *builder) unfold() {
	type edgeKey struct {
		from, to vec
		y        float64 // at from
	}
	type fold struct{ face, longest int }
	folds := map[edgeKey]fold{}
	for i, ring := range b.rings {
		if ring == nil || ringArea(ring) > 0 {
			continue
		}
		length := func(k int) float64 { return ring[(k+1)%len(ring)].at.minus(ring[k].at).length() }
		longest := 0
		for k := range ring {
			if length(k) > length(longest) {
				longest = k
			}
		}
		end := ring[(longest+1)%len(ring)]
		folds[edgeKey{end.at, ring[longest].at, end.y}] = fold{i, longest}
	}
	for i, ring := range b.rings {
		for k := 0; len(folds) > 0 && b.rings[i] != nil && k < len(ring) && len(ring) < MaxCorners; k++ {
			f, ok := folds[edgeKey{ring[k].at, ring[(k+1)%len(ring)].at, ring[k].y}]
			sliver := b.rings[f.face]
			if !ok || sliver == nil {
				continue
			}
			others := slices.Concat(sliver[f.longest+1:], sliver[:f.longest])
			merged := slices.Concat(ring[:k], others, ring[k+1:])
			// The back of a face that has two sides would cancel the front out.
			if ringArea(ring) <= 0 || slices.Contains(ring, others[1]) {
				continue
			}
			if ringArea(merged) > 0 && b.clipEars(slices.Clone(merged), func([3]ringCorner) {}) {
				ring, b.rings[i], b.rings[f.face] = merged, merged, nil
				k--
			}
		}
	}
	if b.format != FormatDetour { // in other files, what is left may only be wound the other way
		return
	}
	for _, f := range folds {
		if ring := b.rings[f.face]; len(ring) == 3 {
			b.rings[f.face] = b.strip(ring[f.longest], ring[(f.longest+1)%3], ring[(f.longest+2)%3])
		}
	}
}

// strip returns a thin ring that joins the two short edges of a folded triangle, from outside. They meet at middle.
func (b *builder) strip(from, to, middle ringCorner) []ringCorner {
	along := to.at.minus(from.at).xz()
	outward := xz{along.z, -along.x}.times(max(b.weld*b.scale, 2) / along.length())
	return []ringCorner{from, {middle.at.xz().plus(outward).round(), middle.y, true}, to, middle}
}

func (a vec) key() uint64 { return uint64(uint32(a.x))<<32 | uint64(uint32(a.z)) }

func ringArea(ring []ringCorner) (area float64) {
	for i := 2; i < len(ring); i++ {
		area += float64(side(ring[0].at, ring[i-1].at, ring[i].at))
	}
	return area / 2
}

func reverseRing(ring []ringCorner) {
	slices.Reverse(ring)
	first := ring[0].exact
	for i := range len(ring) - 1 {
		ring[i].exact = ring[i+1].exact
	}
	ring[len(ring)-1].exact = first
}

// A welder moves each point onto an earlier one that is near it.
type welder struct {
	near  int32
	cells map[vec][]vec
}

func (w *welder) weld(p vec) vec {
	cell := func(v int32) int32 { return (v + reach) / w.near / 8 }
	best, least := p, int64(w.near)*int64(w.near)
	for x := cell(p.x - w.near); x <= cell(p.x+w.near); x++ {
		for z := cell(p.z - w.near); z <= cell(p.z+w.near); z++ {
			for _, q := range w.cells[vec{x, z}] {
				if d := q.minus(p); d.dot(d) < least {
					best, least = q, d.dot(d)
				}
			}
		}
	}
	if least == int64(w.near)*int64(w.near) {
		home := vec{cell(p.x), cell(p.z)}
		w.cells[home] = append(w.cells[home], p)
	}
	return best
}
