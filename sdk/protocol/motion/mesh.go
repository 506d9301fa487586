package motion

import (
	"errors"
	"math"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// MeshData is the ground of a navigation mesh, as GET /maps/NAME gives it.
type MeshData struct {
	// Vertices holds x, y and the height of each.
	Vertices []float64 `json:"vertices"`
	// Triangles holds seven numbers for each: its vertices, which turn from +x towards +y, the triangle
	// beyond the edge from each vertex to the next, or -1, and its polygon.
	Triangles []int32 `json:"triangles"`
	// Details holds four numbers for each of the finer triangles that give a polygon's height: its vertices, and the polygon.
	Details []int32 `json:"details,omitempty"`
}

// A Mesh finds the triangle under a place. It never changes.
type Mesh struct {
	triangles []triangle
	details   map[int32][][3]Place
	// buckets divides the box from low on into side x side parts, and lists the triangles near each.
	buckets   [][]int32
	low, size Point
	side      int
}

type triangle struct {
	corners    [3]Place
	neighbours [3]int32
	polygon    int32
}

const (
	// A place counts as on a triangle within maxAside of it on the plan, and within maxRise of its height.
	maxAside, maxRise = 1.0 / 8, 1.0
	// A place that is within onEdge of an edge, or beyond it, is moved nudge towards the triangle's middle.
	onEdge, nudge = 1e-7, 1e-4
	maxBuckets    = 256
)

var errMesh = errors.New("the mesh names a vertex or a triangle that it lacks")

// NewMesh checks and prepares a mesh.
func NewMesh(d MeshData) (*Mesh, error) {
	count, whole := len(d.Triangles)/7, true
	corners := func(indexes []int32) (corners [3]Place) {
		for i, v := range indexes[:3] {
			whole = whole && v >= 0 && int(v) < len(d.Vertices)/3
			if whole {
				corners[i] = Place{Point: Point{X: d.Vertices[3*v], Y: d.Vertices[3*v+1]}, Height: d.Vertices[3*v+2]}
			}
		}
		return corners
	}
	m := &Mesh{details: map[int32][][3]Place{}}
	for t := d.Triangles; len(t) >= 7; t = t[7:] {
		m.triangles = append(m.triangles, triangle{corners(t), [3]int32(t[3:]), t[6]})
		whole = whole && int(max(t[3], t[4], t[5])) < count
	}
	for t := d.Details; len(t) >= 4; t = t[4:] {
		m.details[t[3]] = append(m.details[t[3]], corners(t))
	}
	if !whole || count == 0 {
		return nil, errMesh
	}
	m.fillBuckets()
	return m, nil
}

func (t *triangle) box() (low, high Point) {
	a, b, c := t.corners[0], t.corners[1], t.corners[2]
	low = Point{X: min(a.X, b.X, c.X) - maxAside, Y: min(a.Y, b.Y, c.Y) - maxAside}
	return low, Point{X: max(a.X, b.X, c.X) + maxAside, Y: max(a.Y, b.Y, c.Y) + maxAside}
}

func (m *Mesh) fillBuckets() {
	low, high := m.triangles[0].box()
	for i := range m.triangles {
		l, h := m.triangles[i].box()
		low, high = Point{X: min(low.X, l.X), Y: min(low.Y, l.Y)}, Point{X: max(high.X, h.X), Y: max(high.Y, h.Y)}
	}
	m.low, m.size, m.side = low, Between(low, high), min(int(math.Sqrt(float64(len(m.triangles)))), maxBuckets)
	m.buckets = make([][]int32, m.side*m.side)
	for i := range m.triangles {
		l, h := m.triangles[i].box()
		x0, y0 := m.bucket(l)
		x1, y1 := m.bucket(h)
		for y := y0; y <= y1; y++ {
			for x := x0; x <= x1; x++ {
				m.buckets[y*m.side+x] = append(m.buckets[y*m.side+x], int32(i))
			}
		}
	}
}

func (m *Mesh) bucket(p Point) (x, y int) {
	at := func(share float64) int {
		if !(share > 0) {
			return 0
		}
		return int(min(share*float64(m.side), float64(m.side-1)))
	}
	return at((p.X - m.low.X) / m.size.X), at((p.Y - m.low.Y) / m.size.Y)
}

func cross(a, b Point) float64 { return float64(a.X*b.Y) - float64(a.Y*b.X) }

// nearest is the point of a triangle that is nearest to p, kept off its edges.
func (t *triangle) nearest(p Point) Point {
	best, least := p, math.Inf(1)
	for i, corner := range t.corners {
		a := corner.Point
		dir, length := towards(a, t.corners[(i+1)%3].Point)
		if to := Between(a, p); cross(dir, to) < onEdge {
			q := Along(a, dir, min(max(float64(to.X*dir.X)+float64(to.Y*dir.Y), 0), length))
			if aside := Distance(p, q); aside < least {
				best, least = q, aside
			}
		}
	}
	if math.IsInf(least, 1) {
		return p
	}
	a, b, c := t.corners[0], t.corners[1], t.corners[2]
	inward, room := towards(best, Point{X: (a.X + b.X + c.X) / 3, Y: (a.Y + b.Y + c.Y) / 3})
	return Along(best, inward, min(nudge, room))
}

// height is that of a triangle's polygon at a point.
func (m *Mesh) height(t *triangle, p Point) float64 {
	height, _ := heightIn(&t.corners, p)
	deepest, details := math.Inf(-1), m.details[t.polygon]
	for i := 0; i < len(details) && deepest < 0; i++ {
		if h, depth := heightIn(&details[i], p); depth > deepest {
			height, deepest = h, depth
		}
	}
	return height
}

// heightIn is a triangle's height at p, and how deep p lies in it, which is negative outside.
func heightIn(t *[3]Place, p Point) (height, depth float64) {
	a, b, c := Between(p, t[0].Point), Between(p, t[1].Point), Between(p, t[2].Point)
	area := cross(b, c) + cross(c, a) + cross(a, b)
	if area == 0 {
		return t[0].Height, math.Inf(-1)
	}
	u, v, w := cross(b, c)/area, cross(c, a)/area, cross(a, b)/area
	depth = min(u, v, w)
	u, v, w = max(u, 0), max(v, 0), max(w, 0)
	return t[0].Height + (float64(v*(t[1].Height-t[0].Height))+float64(w*(t[2].Height-t[0].Height)))/(u+v+w), depth
}

// Floors is the Ground of a mesh. Blocked reports whether a door has closed a polygon.
type Floors struct {
	*Mesh
	Blocked func(polygon int) bool
}

// locate finds the open triangle that a place is on, or nil, and the point in it.
func (f Floors) locate(p Place) (found *triangle, at Point) {
	x, y := f.bucket(p.Point)
	least := math.Inf(1)
	for _, i := range f.buckets[y*f.side+x] {
		t := &f.triangles[i]
		if low, high := t.box(); p.X < low.X || p.X > high.X || p.Y < low.Y || p.Y > high.Y || f.Blocked(int(t.polygon)) {
			continue
		}
		q := t.nearest(p.Point)
		aside := Distance(p.Point, q)
		if aside > maxAside {
			continue
		}
		if rise := math.Abs(f.height(t, q) - p.Height); rise <= maxRise && aside+aside+rise < least {
			found, at, least = t, q, aside+aside+rise
		}
	}
	return found, at
}

// trace walks straight from a point of a triangle. It returns how far it gets, the triangle that it is then in,
// and the direction of the edge that has stopped it, which is zero if none has.
func (f Floors) trace(t *triangle, from, dir Point, limit float64) (run float64, last *triangle, wall Point) {
	for range f.triangles {
		exit, least := -1, limit
		for i, a := range t.corners {
			edge := Between(a.Point, t.corners[(i+1)%3].Point)
			outward := cross(dir, edge)
			if distance := cross(edge, Between(a.Point, from)) / outward; outward > 0 && distance < least {
				exit, least, wall = i, distance, edge
			}
		}
		run = max(run, least)
		if exit < 0 {
			break
		}
		next := t.neighbours[exit]
		if next < 0 || f.Blocked(int(f.triangles[next].polygon)) {
			return run, t, wall
		}
		t = &f.triangles[next]
	}
	return run, t, Point{}
}

// Cast implements Ground.
func (f Floors) Cast(from Place, dir Point, limit float64) (run float64) {
	if t, at := f.locate(from); t != nil {
		run, _, _ = f.trace(t, at, dir, limit)
	}
	return run
}

// Along implements Ground.
func (f Floors) Along(from Place, dir Point, run float64) Place {
	t, at := f.locate(from)
	if t == nil || run == 0 {
		return from
	}
	run, t, _ = f.trace(t, at, dir, run)
	at = Along(at, dir, run)
	return Place{Point: at, Height: f.height(t, at)}
}

// Aim implements Ground. It tries the wanted heading, then that along the wall which is in its way, and so once more.
func (f Floors) Aim(from Place, wanted, heading protocol.Heading, reach float64) (protocol.Heading, float64) {
	t, at := f.locate(from)
	need, try := leastRun, wanted
	if heading != wanted {
		need = slideUntil
	}
	for i := 0; i < 3 && t != nil && directions[try-wanted].X >= slideCosine; i++ {
		run, _, wall := f.trace(t, at, directions[try], max(reach, slideUntil)+2*Clearance)
		if run-Clearance >= need {
			return try, min(run-Clearance, reach)
		}
		need, try = leastRun, alongWall(wall, directions[wanted])
	}
	return heading, 0
}

// alongWall is the heading that follows a wall to the side that way leans to, and does not lead into it.
func alongWall(wall, way Point) protocol.Heading {
	const slack = 1e-6
	turn := math.Atan2(wall.Y, wall.X) * 128 / math.Pi
	if float64(wall.X*way.X)+float64(wall.Y*way.Y) >= 0 {
		return protocol.Heading(int(math.Ceil(turn - slack)))
	}
	return protocol.Heading(int(math.Floor(turn + 128 + slack)))
}

// Straight implements Ground.
func (f Floors) Straight(from, to Place) (Point, bool) {
	goal := Point{X: protocol.RoundedOnMesh(to.X), Y: protocol.RoundedOnMesh(to.Y)}
	dir, length := towards(from.Point, goal)
	return goal, f.Cast(from, dir, length) >= length && math.Abs(f.Along(from, dir, length).Height-to.Height) <= maxRise
}
