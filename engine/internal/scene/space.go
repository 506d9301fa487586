package scene

import (
	"cmp"
	stdmaps "maps"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
)

// A space is one map in one scene: its doors, and an index of who is where.
type space struct {
	*Terrain
	grid *maps.Grid
	// doors holds the cells that differ from the map, and doorNews this tick's records of them.
	doors    map[maps.Cell]bool
	doorNews []byte
	// shut holds the cells that were blocked since the last search.
	shut []maps.Cell

	// A bucket is as wide as the view's radius, so a view lies within nine of them.
	buckets    []bucket
	cols, rows int
	perCell    float32 // buckets to a cell
}

type bucket struct {
	items []item
	// stirred is the last round of views for which anything changed here.
	stirred uint64
}

type item struct {
	x, y float32
	slot uint32
}

// filing is where an entity's item is.
type filing struct {
	space         *space
	bucket, index int32
}

const minBucket = 8

func newSpace(t *Terrain, viewRadius float64) *space {
	side := int(math.Ceil(max(viewRadius, minBucket))) + 1 // the extra cell absorbs rounding
	sp := &space{Terrain: t, grid: t.Grid.Clone(), doors: map[maps.Cell]bool{}, perCell: 1 / float32(side)}
	sp.cols, sp.rows = t.Grid.Width()/side+2, t.Grid.Height()/side+2
	sp.buckets = make([]bucket, sp.cols*sp.rows)
	return sp
}

// doorCells lists the cells that differ from the map, row by row.
func (sp *space) doorCells() []maps.Cell {
	return slices.SortedFunc(stdmaps.Keys(sp.doors), func(a, b maps.Cell) int { return cmp.Or(a.Y-b.Y, a.X-b.X) })
}

// space finds one of the scene's maps by name; "" is its first. It returns nil if there is none.
func (s *Scene) space(name string) *space {
	for _, sp := range s.spaces {
		if sp.Name == name || name == "" {
			return sp
		}
	}
	return nil
}

// file makes the index agree with an entity's body.
func (s *Scene) file(e *entity) {
	f, it := &e.filed, item{float32(e.pos.X), float32(e.pos.Y), e.slot}
	var to filing
	if sp := e.space; sp != nil && !e.gone {
		to = filing{space: sp, bucket: int32(int(it.y*sp.perCell)*sp.cols + int(it.x*sp.perCell))}
	}
	if f.space != nil {
		b := &f.space.buckets[f.bucket]
		b.stirred = s.views.round
		if f.space == to.space && f.bucket == to.bucket {
			b.items[f.index] = it
			return
		}
		last := b.items[len(b.items)-1]
		b.items[f.index], s.slots[last.slot].filed.index = last, f.index
		b.items = b.items[:len(b.items)-1]
	}
	if *f = to; to.space != nil {
		b := &to.space.buckets[to.bucket]
		f.index, b.items, b.stirred = int32(len(b.items)), append(b.items, it), s.views.round
	}
}

// span is the range of buckets that a circle touches.
func (sp *space) span(p maps.Point, radius float64) (x0, y0, x1, y1 int) {
	at := func(v float64, n int) int { return int(min(max(float32(v)*sp.perCell, 0), float32(n-1))) }
	const slack = 0.01 // for positions held as float32
	return at(p.X-radius-slack, sp.cols), at(p.Y-radius-slack, sp.rows), at(p.X+radius+slack, sp.cols), at(p.Y+radius+slack, sp.rows)
}

// A neighbour is an entity and the square of its distance.
type neighbour struct {
	slot    uint32
	squared float32
}

func (a neighbour) before(b neighbour) bool {
	return a.squared < b.squared || a.squared == b.squared && a.slot < b.slot
}

// within lists the entities in a circle, in scratch memory that the next call overwrites.
func (s *Scene) within(sp *space, p maps.Point, radius float64) []neighbour {
	if len(s.views.near) <= len(s.slots) {
		s.views.near = make([]neighbour, 2*len(s.slots)+1)
	}
	near, n := s.views.near, 0
	x, y, limit := float32(p.X), float32(p.Y), float32(radius*radius)
	x0, y0, x1, y1 := sp.span(p, radius)
	for row := y0; row <= y1; row++ {
		for i := row*sp.cols + x0; i <= row*sp.cols+x1; i++ {
			for _, it := range sp.buckets[i].items {
				dx, dy := it.x-x, it.y-y
				squared := float32(dx*dx) + float32(dy*dy)
				// Writing first and counting after compiles without a branch, which would often be mispredicted.
				near[n] = neighbour{it.slot, squared}
				if math.Float32bits(squared) <= math.Float32bits(limit) {
					n++
				}
			}
		}
	}
	return near[:n]
}

// stirredNear reports whether anything has changed in a circle since the last round of views.
func (s *Scene) stirredNear(sp *space, p maps.Point, radius float64) bool {
	x0, y0, x1, y1 := sp.span(p, radius)
	for row := y0; row <= y1; row++ {
		for i := row*sp.cols + x0; i <= row*sp.cols+x1; i++ {
			if sp.buckets[i].stirred == s.views.round {
				return true
			}
		}
	}
	return false
}

// nearest reorders a list so that its first n are the nearest, and returns those.
func nearest(list []neighbour, n int) []neighbour {
	for low, high := 0, len(list)-1; low < high && n < len(list); {
		pivot, i, j := list[(low+high)/2], low, high
		for i <= j {
			for list[i].before(pivot) {
				i++
			}
			for pivot.before(list[j]) {
				j--
			}
			if i <= j {
				list[i], list[j], i, j = list[j], list[i], i+1, j-1
			}
		}
		switch {
		case n <= j:
			high = j
		case n >= i:
			low = i
		default:
			return list[:n]
		}
	}
	return list[:min(n, len(list))]
}

// edge keeps positions off the borders of cells, where they would touch two.
const edge = 1.0 / 16

// inside is p moved onto the map and off any cell's border.
func (sp *space) inside(p maps.Point) maps.Point {
	fit := func(v float64, size int) float64 {
		v = min(max(v, 0), float64(size)-edge)
		cell := math.Floor(v)
		return cell + min(max(v-cell, edge), 1-edge)
	}
	return maps.Point{X: fit(p.X, sp.grid.Width()), Y: fit(p.Y, sp.grid.Height())}
}

// landing is where someone who is put at p comes to stand. The zero point is the map's start.
func (s *Scene) landing(sp *space, p maps.Point) maps.Point {
	if p == (maps.Point{}) {
		return s.start(sp)
	}
	if p = sp.inside(p); sp.grid.Walkable(p.Cell()) {
		return p
	}
	if c, ok := sp.grid.Nearest(p.Cell(), maxRange); ok {
		return c.Center()
	}
	return sp.middle.Center()
}

// start is a random cell of one of the map's start zones, or else the middle of the map.
func (s *Scene) start(sp *space) maps.Point {
	p := sp.middle.Center()
	if n := uint64(len(sp.starts)); n > 0 {
		z := &sp.Zones[sp.starts[s.random.Uint64()%n]]
		share := func() float64 { return float64(s.random.Uint64()>>11) / (1 << 53) }
		for range 16 {
			p = sp.inside(maps.Point{X: z.X + share()*z.Width, Y: z.Y + share()*z.Height}).Cell().Center()
			if z.Contains(p) && sp.grid.Walkable(p.Cell()) {
				break
			}
		}
	}
	return s.landing(sp, p)
}
