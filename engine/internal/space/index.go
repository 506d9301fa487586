package space

import (
	"cmp"
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/maps"
)

// An index sorts the entities of a map into buckets. A bucket is as wide as the
// view's radius, so a view lies within nine of them.
type index struct {
	buckets    []bucket
	cols, rows int
	perCell    float32 // buckets to a cell
	left, top  float32 // where the first begins
}

type bucket struct {
	items []item
	// stirred is the last round in which anything changed here.
	stirred uint64
}

type item struct {
	x, y float32
	slot entity.Slot
}

// filing is where an entity's item is.
type filing struct {
	bucket, rank int32
	on           MapID
}

// On a vast mesh, buckets are widened until a row has at most maxBuckets.
const minBucket, maxBuckets = 8, 512

func newIndex(t *Terrain, viewRadius float64) index {
	side := int(math.Ceil(max(viewRadius, minBucket))) + 1 // the extra cell absorbs rounding
	side = max(side, max(t.Size.X, t.Size.Y)/maxBuckets)
	cols, rows := t.Size.X/side+2, t.Size.Y/side+2
	return index{make([]bucket, cols*rows), cols, rows, 1 / float32(side), float32(t.Low.X), float32(t.Low.Y)}
}

// file makes the index agree with an entity's body.
func (s *Space) file(slot entity.Slot, r *record) {
	it := item{float32(r.Pos.X), float32(r.Pos.Y), slot}
	var to filing
	if m := s.maps[r.Map]; m != nil && !r.Gone {
		to = filing{on: m.ID, bucket: int32(int((it.y-m.top)*m.perCell)*m.cols + int((it.x-m.left)*m.perCell))}
	}
	if from := r.filed; from.on != 0 {
		b := &s.maps[from.on].buckets[from.bucket]
		b.stirred = s.round
		if from.on == to.on && from.bucket == to.bucket {
			b.items[from.rank] = it
			return
		}
		last := b.items[len(b.items)-1]
		b.items[from.rank] = last
		b.items = b.items[:len(b.items)-1]
		s.bodies.At(last.slot).filed.rank = from.rank
	}
	if to.on != 0 {
		b := &s.maps[to.on].buckets[to.bucket]
		to.rank = int32(len(b.items))
		b.items, b.stirred = append(b.items, it), s.round
	}
	r.filed = to
}

// Bucket is the same number for entities that are close together.
func (s *Space) Bucket(slot entity.Slot) uint32 { return uint32(s.bodies.At(slot).filed.bucket) }

// Stir notes that something other than its position has changed about an entity.
func (s *Space) Stir(slot entity.Slot) {
	if f := s.bodies.At(slot).filed; f.on != 0 {
		s.maps[f.on].buckets[f.bucket].stirred = s.round
	}
}

// span is the range of buckets that a circle touches.
func (x *index) span(p maps.Point, radius float64) (x0, y0, x1, y1 int) {
	at := func(v float64, low float32, n int) int {
		return int(min(max((float32(v)-low)*x.perCell, 0), float32(n-1)))
	}
	const slack = 0.01 // for positions held as float32
	x0, x1 = at(p.X-radius-slack, x.left, x.cols), at(p.X+radius+slack, x.left, x.cols)
	return x0, at(p.Y-radius-slack, x.top, x.rows), x1, at(p.Y+radius+slack, x.top, x.rows)
}

// row is the buckets of one row of a span.
func (x *index) row(y, x0, x1 int) []bucket { return x.buckets[y*x.cols+x0 : y*x.cols+x1+1] }

// Crowd counts the buckets that a circle touches, and the entities in them.
func (m *Map) Crowd(p maps.Point, radius float64) (buckets, entities int) {
	x0, y0, x1, y1 := m.span(p, radius)
	for y := y0; y <= y1; y++ {
		for _, b := range m.row(y, x0, x1) {
			buckets++
			entities += len(b.items)
		}
	}
	return buckets, entities
}

// Stirred reports whether anything may have changed in a circle within the last so many calls of ClearNews.
func (s *Space) Stirred(m *Map, p maps.Point, radius float64, rounds uint64) bool {
	x0, y0, x1, y1 := m.span(p, radius)
	for y := y0; y <= y1; y++ {
		for _, b := range m.row(y, x0, x1) {
			if b.stirred+rounds > s.round {
				return true
			}
		}
	}
	return false
}

// A Neighbour is an entity and the square of its distance.
type Neighbour struct {
	Slot    entity.Slot
	Squared float32
}

// rank orders neighbours by distance, and then by slot. The bits of a square sort as it does.
func (a Neighbour) rank() uint64 { return uint64(math.Float32bits(a.Squared))<<32 | uint64(a.Slot) }

// Before reports whether a is nearer, or as near and in an earlier slot.
func (a Neighbour) Before(b Neighbour) bool { return a.rank() < b.rank() }

// Compare is Before for sorting.
func (a Neighbour) Compare(b Neighbour) int { return cmp.Compare(a.rank(), b.rank()) }

// Within lists the entities in a circle, in scratch memory that the next call overwrites.
func (s *Space) Within(m *Map, p maps.Point, radius float64) []Neighbour {
	s.near = s.Gather(s.near, m, p, radius)
	return s.near
}

// Gather is Within for one who brings the memory. It only reads the space.
func (s *Space) Gather(near []Neighbour, m *Map, p maps.Point, radius float64) []Neighbour {
	if cap(near) <= s.entities.Slots() {
		near = make([]Neighbour, 2*s.entities.Slots())
	}
	near, n := near[:cap(near)], 0
	px, py, limit := float32(p.X), float32(p.Y), float32(radius*radius)
	x0, y0, x1, y1 := m.span(p, radius)
	for y := y0; y <= y1; y++ {
		for _, b := range m.row(y, x0, x1) {
			for _, it := range b.items {
				squared := Squared(it.x-px, it.y-py)
				// Writing first and counting after compiles without a branch, which would often be mispredicted.
				near[n] = Neighbour{it.slot, squared}
				if math.Float32bits(squared) <= math.Float32bits(limit) {
					n++
				}
			}
		}
	}
	return near[:n]
}

// Squared is the square of a distance, as the index works it out.
func Squared(dx, dy float32) float32 { return float32(dx*dx) + float32(dy*dy) }

// A Sighting is a neighbour with its position.
type Sighting struct {
	Neighbour
	At Place
}

// AppendSightings is Within with the positions that the index holds, which on a grid spares a look at each body.
func (s *Space) AppendSightings(m *Map, list []Sighting, p maps.Point, radius float64) []Sighting {
	px, py, limit := float32(p.X), float32(p.Y), float32(radius*radius)
	x0, y0, x1, y1 := m.span(p, radius)
	for y := y0; y <= y1; y++ {
		for _, b := range m.row(y, x0, x1) {
			for _, it := range b.items {
				if squared := Squared(it.x-px, it.y-py); squared <= limit {
					at := Place{Point: maps.Point{X: float64(it.x), Y: float64(it.y)}}
					if m.Mesh != nil {
						at = s.Body(it.slot).Place()
					}
					list = append(list, Sighting{Neighbour{it.slot, squared}, at})
				}
			}
		}
	}
	return list
}

// Prefetch reads some of what a look at a circle will need. The caller must store the sum, or nothing is read.
func (m *Map) Prefetch(p maps.Point, radius float64) (sum uint64) {
	x0, y0, x1, y1 := m.span(p, radius)
	for _, i := range [...]int{y0*m.cols + x0, y0*m.cols + x1, y1*m.cols + x0, y1*m.cols + x1} {
		if items := m.buckets[i].items; len(items) > 0 {
			sum += uint64(items[0].slot + items[len(items)/2].slot + items[len(items)-1].slot)
		}
	}
	return sum
}

// Nearest reorders a list so that its first n are the nearest, and returns those.
// Their order decides which NPC is woken first, so a replay depends on it.
func Nearest(list []Neighbour, n int) []Neighbour {
	for low, high := 0, len(list)-1; low < high && n < len(list); {
		pivot, i, j := list[(low+high)/2], low, high
		for i <= j {
			for list[i].Before(pivot) {
				i++
			}
			for pivot.Before(list[j]) {
				j--
			}
			if i <= j {
				list[i], list[j] = list[j], list[i]
				i++
				j--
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
