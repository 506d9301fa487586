package mesh

import (
	"cmp"
	"math"
	"slices"
)

// A border is an edge of a face, or of one of its triangles.
type border struct {
	from, to    ringCorner
	face, index int32
}

// pair returns, for each border, the one that runs back along it at the nearest height, or none.
func (b *builder) pair(borders []border) ([]int32, error) {
	type entry struct {
		lo, hi uint64
		border int32
	}
	type match struct {
		gap  float64
		a, b int32
	}
	entries := make([]entry, len(borders))
	for i, e := range borders {
		from, to := e.from.at.key(), e.to.at.key()
		entries[i] = entry{min(from, to), max(from, to), int32(i)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.lo != b.lo {
			return cmp.Compare(a.lo, b.lo)
		}
		return cmp.Or(cmp.Compare(a.hi, b.hi), cmp.Compare(a.border, b.border))
	})
	twins := slices.Repeat([]int32{none}, len(borders))
	var matches []match
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].lo == entries[0].lo && entries[n].hi == entries[0].hi {
			n++
		}
		if n > 1<<10 || !b.spend(n*n) {
			return nil, errTangled
		}
		matches = matches[:0]
		for i, first := range entries[:n] {
			for _, second := range entries[:i] {
				p, q := borders[first.border], borders[second.border]
				start, end := math.Abs(p.from.y-q.to.y), math.Abs(p.to.y-q.from.y)
				same := max(start, end) <= b.weld
				if p.from.at == q.to.at && (same || !p.from.exact && !q.from.exact && b.steps(start, end)) {
					matches = append(matches, match{start + end, first.border, second.border})
				}
			}
		}
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.gap, b.gap) })
		for _, m := range matches {
			if twins[m.a] == none && twins[m.b] == none {
				twins[m.a], twins[m.b] = m.b, m.a
			}
		}
		entries = entries[n:]
	}
	return twins, nil
}

// steps reports whether one can step between two edges whose heights differ by so much at their ends.
func (d *draft) steps(start, end float64) bool {
	if d.oneEnd {
		return min(start, end) <= d.step
	}
	return max(start, end) <= d.step
}

// A splice is a corner that an edge of a ring gains.
type splice struct {
	face, index int32
	share       float64
	ringCorner
}

// stitch mends T-junctions. Where two edges run together for a stretch, both get corners at its ends, so
// that they pair up. Those corners can make new junctions with a third face, which a second round mends.
func (b *builder) stitch() error {
	for range 2 {
		loose, err := b.looseBorders()
		if err != nil {
			return err
		}
		leaves := make([]boxNode, len(loose))
		for i, e := range loose {
			leaves[i] = boxNode{boxOf(e.from.at, e.to.at), int32(i)}
		}
		tree := newBoxTree(leaves)
		var (
			splices []splice
			near    []int32
			steps   int
		)
		for i, e := range loose {
			near, steps = tree.find(boxOf(e.from.at, e.to.at).grown(max(b.weld, b.margin)*b.scale), near[:0])
			if !b.spend(steps) || len(splices) > 4*b.draft.corners {
				return errTangled
			}
			for _, j := range near {
				if int(j) < i {
					splices = b.overlap(e, loose[j], splices)
				}
			}
		}
		if len(splices) == 0 {
			break
		}
		b.splice(splices)
	}
	return nil
}

// looseBorders lists the edges of rings that have no twin, and may be stitched.
func (b *builder) looseBorders() (loose []border, err error) {
	borders := make([]border, 0, b.draft.corners)
	for i, ring := range b.rings {
		for k, c := range ring {
			if !c.exact {
				borders = append(borders, border{c, ring[(k+1)%len(ring)], int32(i), int32(k)})
			}
		}
	}
	twins, err := b.pair(borders)
	for i, twin := range twins {
		if twin == none {
			loose = append(loose, borders[i])
		}
	}
	return loose, err
}

// overlap appends the corners that two edges need if they run together.
func (b *builder) overlap(p, q border, splices []splice) []splice {
	along := p.to.at.minus(p.from.at)
	if p.face == q.face || along.dot(q.to.at.minus(q.from.at)) >= 0 {
		return splices
	}
	ends := [2]vec{p.from.at, p.to.at}
	if along.dot(q.to.at.minus(p.from.at)) > 0 {
		ends[0] = q.to.at
	}
	if along.dot(q.from.at.minus(p.to.at)) < 0 {
		ends[1] = q.from.at
	}
	gap := b.weld * b.scale
	if float64(along.dot(ends[1].minus(ends[0]))) <= gap*along.length() {
		return splices
	}
	if b.faces[p.face].region != b.faces[q.face].region {
		gap = max(gap, b.margin*b.scale)
	}
	var heights [2][2]float64
	all := splices
	for i, e := range [2]border{p, q} {
		for k, at := range ends {
			share, distance := project(e.from.at.xz(), e.to.at.xz(), at.xz())
			if distance > gap {
				return splices
			}
			heights[i][k] = mix(e.from.y, e.to.y, share)
			if at != e.from.at && at != e.to.at {
				all = append(all, splice{e.face, e.index, share, ringCorner{at: at, y: heights[i][k]}})
			}
		}
	}
	if !b.steps(math.Abs(heights[0][0]-heights[1][0]), math.Abs(heights[0][1]-heights[1][1])) {
		return splices
	}
	return all
}

func (b *builder) splice(splices []splice) {
	slices.SortFunc(splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.face, b.face), cmp.Compare(a.index, b.index),
			cmp.Compare(a.share, b.share), cmp.Compare(a.at.key(), b.at.key()))
	})
	for len(splices) > 0 {
		face := splices[0].face
		var ring []ringCorner
		for i, c := range b.rings[face] {
			ring = append(ring, c)
			for len(splices) > 0 && splices[0].face == face && int(splices[0].index) == i {
				if splices[0].at != ring[len(ring)-1].at {
					ring = append(ring, splices[0].ringCorner)
				}
				splices = splices[1:]
			}
		}
		b.rings[face] = ring
	}
}
