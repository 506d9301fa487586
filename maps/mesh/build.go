package mesh

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A builder turns a draft into a mesh.
type builder struct {
	*draft
	*ground
	rings        [][]ringCorner // the outline of each face
	surfaceIndex map[Surface]uint16
	effort       int // bounds the time that a tangled file can take
}

// A ringCorner is a corner of a polygon, with the edge from it to the next.
type ringCorner struct {
	at    vec
	y     float64
	exact bool
}

var errNoGround = errors.New("the mesh has no polygon that can be stood on; bake it, and export it with Y up")

func (d *draft) build() (*Mesh, error) {
	far := math.Inf(1)
	m := &Mesh{Format: d.format, Polygons: len(d.faces), Zones: d.zones, ground: &ground{source: d}}
	m.Min, m.Max = Point{far, far, far}, Point{-far, -far, -far}
	for _, f := range d.faces {
		for _, p := range f.points {
			m.Min, m.Max = m.Min.lower(p), m.Max.upper(p)
		}
	}
	if m.Min.X == far {
		return nil, errNoGround
	}
	farthest := max(-m.Min.X, -m.Min.Z, m.Max.X, m.Max.Z)
	m.lattice = newLattice(farthest)
	// Editors keep 24 bits of a coordinate, so far from zero the copies of a vertex drift further apart.
	d.weld = max(d.weld, farthest/(1<<21))

	b := &builder{draft: d, ground: m.ground, surfaceIndex: map[Surface]uint16{}}
	b.makeRings()
	for _, stage := range []func() error{b.stitch, b.cutTriangles, func() error { return b.placeLinks(m) }} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	m.Areas, m.Warnings = b.countAreas(), d.warnings
	m.unblocked = m.findIslands(nil)
	m.islands = m.unblocked
	m.hubs = newHubLabels(m)
	return m, nil
}

// spend reports whether the builder may go on after some more steps.
func (b *builder) spend(steps int) bool {
	b.effort += steps
	return b.effort < 1<<24+512*b.draft.corners
}

func (b *builder) indexOf(s Surface) (uint16, error) {
	i, ok := b.surfaceIndex[s]
	if ok {
		return i, nil
	}
	if len(b.surfaces) == MaxSurfaces {
		return 0, fmt.Errorf("the mesh has more than %d combinations of area, flags and cost; use fewer", MaxSurfaces)
	}
	i = uint16(len(b.surfaces))
	b.surfaceIndex[s], b.surfaces = i, append(b.surfaces, s)
	return i, nil
}

// cutTriangles fills in the polygons, their triangles, and the edges with their twins.
func (b *builder) cutTriangles() error {
	var (
		borders []border
		leaves  []boxNode
	)
	for i, ring := range b.rings {
		surface, err := b.indexOf(b.faces[i].surface)
		if err != nil {
			return err
		}
		first := int32(len(b.triangles))
		whole := b.clipEars(ring, func(ear [3]ringCorner) {
			bounds := boxOf(ear[0].at, ear[1].at).with(boxOf(ear[1].at, ear[2].at))
			leaves = append(leaves, boxNode{bounds, int32(len(b.triangles))})
			b.triangles = append(b.triangles, triangle{int32(i), none, surface})
			for k, c := range ear {
				b.edges, b.heights = append(b.edges, edge{c.at, none, none}), append(b.heights, c.y)
				borders = append(borders, border{c, ear[(k+1)%3], int32(i), int32(k)})
			}
		})
		if !b.spend(0) {
			return errTangled
		}
		if !whole {
			p := b.faces[i].points[0]
			b.warn("polygon %d, at (%.6g, %.6g, %.6g), crosses itself, so a part of it is left out", i, p.X, p.Y, p.Z)
		}
		b.polygons = append(b.polygons, polygon{first, int32(len(b.triangles)), b.faces[i].detail})
	}
	if len(b.triangles) == 0 {
		return errNoGround
	}
	twins, err := b.pair(borders)
	for e, twin := range twins {
		b.edges[e].twin = twin
	}
	b.boxes = newBoxTree(leaves)
	return err
}

// clipEars cuts a ring into triangles that each have an area, and reports whether they cover it.
// It uses the ring up.
func (b *builder) clipEars(ring []ringCorner, add func([3]ringCorner)) bool {
	for i, misses := 0, 0; len(ring) >= 3; i++ {
		if !b.spend(len(ring)) || misses == 2*len(ring) {
			return math.Abs(ringArea(ring)) <= float64(b.weld*b.scale)*b.scale // no more than a sliver is left
		}
		i %= len(ring)
		before := (i + len(ring) - 1) % len(ring)
		p, q, r := ring[before], ring[i], ring[(i+1)%len(ring)]
		// A T-junction's corner is only nearly on its edge. The first time round, no sliver is cut beside it.
		margin := int64(0)
		if misses < len(ring) {
			margin = int64(b.weld * b.scale * r.at.minus(p.at).length())
		}
		inEar := func(c ringCorner) bool {
			return c.at != p.at && c.at != q.at && c.at != r.at &&
				side(p.at, q.at, c.at) >= 0 && side(q.at, r.at, c.at) >= 0 && side(r.at, p.at, c.at) >= -margin
		}
		if side(p.at, q.at, r.at) <= margin || slices.ContainsFunc(ring, inEar) {
			misses++
			continue
		}
		r.exact = r.exact || len(ring) > 3 // the cut joins only its other side
		add([3]ringCorner{p, q, r})
		ring[before].exact = true
		ring, misses = slices.Delete(ring, i, i+1), 0
	}
	return true
}

// placeLinks puts the ends of each link on the ground, and leaves out those that are too far from it.
func (b *builder) placeLinks(m *Mesh) error {
	var f Finder
	for _, l := range b.links {
		from, okFrom := f.landing(m, l, l.From.Point)
		to, okTo := f.landing(m, l, l.To.Point)
		if f.Work > 1<<24+1024*len(b.links) {
			return errTangled
		}
		if !okFrom || !okTo {
			b.warn("the link from %.6g to %.6g is left out, because an end is more than %.3g from the ground; move it",
				l.From.Point, l.To.Point, l.radius)
			continue
		}
		surface, err := b.indexOf(l.Surface)
		if err != nil {
			return err
		}
		for i, s := range []spot{from, to} {
			t := &b.triangles[s.triangle]
			b.ends = append(b.ends, linkEnd{s, t.firstEnd, surface, i == 0 || l.BothWays})
			t.firstEnd = int32(len(b.ends) - 1)
		}
		l.From, l.To = m.pos(from), m.pos(to)
		m.Links = append(m.Links, l.Link)
	}
	return nil
}

// landing keeps clear of a triangle's outline, so that the end of a link belongs to one triangle only.
func (f *Finder) landing(m *Mesh, l draftLink, p Point) (spot, bool) {
	f.prepare(m)
	at, t := f.nearest(p, l.radius, l.climb)
	if t == none {
		return spot{}, false
	}
	return m.settle(m.vec(at), t, 1), true
}

func (b *builder) countAreas() (areas []Area) {
	var counts [MaxAreas]int
	for _, f := range b.faces {
		counts[f.surface.Area]++
	}
	for number, count := range counts {
		if count > 0 {
			areas = append(areas, Area{number, b.areaNames[number], count})
		}
	}
	return areas
}
