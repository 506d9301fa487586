package mesh

import "math"

// A lattice maps the ground plan to whole numbers, so that every test of which side of a line a point is on
// is exact, and the same on every machine. Its step is a power of two: 0.03 mm in a world that reaches 16 km
// from zero, and less in a smaller one.
//
// Products of floats in this package are wrapped in float64(), which keeps compilers from fusing them with a sum.
type lattice struct {
	scale float64 // steps in a unit of length
	unit  float64 // the length of a step
}

const (
	groundBits = 29
	// reach bounds the points that queries use. Differences then fit 32 bits, and their products 64.
	reach = 1 << (groundBits + 1)
)

func newLattice(farthest float64) lattice {
	_, bits := math.Frexp(max(farthest, 1))
	return lattice{math.Ldexp(1, groundBits-bits), math.Ldexp(1, bits-groundBits)}
}

func (l lattice) vec(p Point) vec { return xz{p.X, p.Z}.times(l.scale).round() }

func (l lattice) point(v vec, y float64) Point {
	return Point{float64(float64(v.x) * l.unit), y, float64(float64(v.z) * l.unit)}
}

// A vec is a point or a direction on the lattice. Left and counter-clockwise mean from x towards z.
type vec struct{ x, z int32 }

func (a vec) minus(b vec) vec   { return vec{a.x - b.x, a.z - b.z} }
func (a vec) back() vec         { return vec{-a.x, -a.z} }
func (a vec) dot(b vec) int64   { return int64(a.x)*int64(b.x) + int64(a.z)*int64(b.z) }
func (a vec) cross(b vec) int64 { return int64(a.x)*int64(b.z) - int64(a.z)*int64(b.x) }
func (a vec) length() float64   { return math.Sqrt(float64(a.dot(a))) }
func (a vec) xz() xz            { return xz{float64(a.x), float64(a.z)} }

// side is positive if p is on the left of the line from a to b.
func side(a, b, p vec) int64 { return b.minus(a).cross(p.minus(a)) }

// An xz is a point or a direction on the plan that need not be on the lattice.
type xz struct{ x, z float64 }

func (a xz) plus(b xz) xz              { return xz{a.x + b.x, a.z + b.z} }
func (a xz) minus(b xz) xz             { return xz{a.x - b.x, a.z - b.z} }
func (a xz) times(k float64) xz        { return xz{float64(a.x * k), float64(a.z * k)} }
func (a xz) dot(b xz) float64          { return float64(a.x*b.x) + float64(a.z*b.z) }
func (a xz) cross(b xz) float64        { return float64(a.x*b.z) - float64(a.z*b.x) }
func (a xz) length() float64           { return math.Sqrt(a.dot(a)) }
func (a xz) toward(b xz, t float64) xz { return a.plus(b.minus(a).times(t)) }

func (a xz) round() vec {
	whole := func(v float64) int32 {
		if math.Abs(v) < reach {
			return int32(math.Floor(v + 0.5))
		}
		return int32(math.Copysign(reach, v))
	}
	return vec{whole(a.x), whole(a.z)}
}

// project returns how far from a to b, as a share, the segment comes nearest to p, and how near.
func project(a, b, p xz) (share, distance float64) {
	if ab := b.minus(a); ab != (xz{}) {
		share = min(max(p.minus(a).dot(ab)/ab.dot(ab), 0), 1)
	}
	return share, a.toward(b, share).minus(p).length()
}

func (p Point) plan() xz { return xz{p.X, p.Z} }

func (p Point) lower(q Point) Point { return Point{min(p.X, q.X), min(p.Y, q.Y), min(p.Z, q.Z)} }
func (p Point) upper(q Point) Point { return Point{max(p.X, q.X), max(p.Y, q.Y), max(p.Z, q.Z)} }

// within reports whether no coordinate is beyond limit, or is not a number.
func (p Point) within(limit float64) bool {
	return math.Abs(p.X) <= limit && math.Abs(p.Y) <= limit && math.Abs(p.Z) <= limit
}

func mix(a, b, share float64) float64 { return a + float64((b-a)*share) }
