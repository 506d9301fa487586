package mesh

import "math"

// A profile gathers the heights along a walk.
type profile struct {
	sampling bool
	origin   xz
	samples  []sample
	bends    []Point
}

type sample struct{ distance, y float64 }

// detailSpacing is how far apart the heights are read on a polygon that has detail.
const detailSpacing = 0.5

// Profile returns the points after from, of which the last is to, between which a straight walk that Cast can make
// rises or falls evenly, to within a tolerance. A step is two points above each other. They are valid until the next Profile.
func (f *Finder) Profile(m *Mesh, from Pos, to Point, tolerance float64) []Point {
	f.bends = f.bends[:0]
	way := to.plan().minus(from.plan())
	length := way.length()
	if length > 0 {
		f.profile = profile{true, from.plan(), append(f.samples[:0], sample{0, from.Y}), f.bends}
		f.Cast(m, from, to)
		samples := append(f.samples, sample{length, to.Y})
		f.sampling, f.samples = false, samples[:0]
		simplify(samples, tolerance, func(s sample) {
			at := from.plan().plus(way.times(min(s.distance/length, 1)))
			f.bends = append(f.bends, Point{at.x, s.y, at.z})
		})
	}
	f.bends = append(f.bends, to)
	return f.bends
}

// sample notes the heights where a line crosses a triangle, which it has entered at a share of its length.
// It returns the share at which the line leaves.
func (f *Finder) sample(t, exit int32, from, to vec, entered float64) (left float64) {
	m, line := f.mesh, to.minus(from)
	left = 1
	if exit != none {
		a, b := m.edges[exit].at, m.edges[next(exit)].at
		left = max(float64(a.minus(from).cross(b.minus(a)))/float64(line.cross(b.minus(a))), entered)
	}
	pieces := 1
	if len(m.polygons[m.triangles[t].polygon].detail) > 1 {
		pieces += int((left - entered) * line.length() * m.unit / detailSpacing)
	}
	for i := range pieces + 1 {
		at := from.xz().toward(to.xz(), mix(entered, left, float64(i)/float64(pieces))).times(m.unit)
		f.samples = append(f.samples, sample{at.minus(f.origin).length(), m.height(t, at)})
	}
	f.Work += pieces
	return left
}

// simplify yields, in order, those between the first and the last sample that straight lines cannot do without.
func simplify(samples []sample, tolerance float64, keep func(sample)) {
	first, last := samples[0], samples[len(samples)-1]
	worst, most := 0, tolerance
	for i := 1; i < len(samples)-1 && last.distance > first.distance; i++ {
		expected := mix(first.y, last.y, (samples[i].distance-first.distance)/(last.distance-first.distance))
		if off := math.Abs(samples[i].y - expected); off > most {
			worst, most = i, off
		}
	}
	if worst > 0 {
		simplify(samples[:worst+1], tolerance, keep)
		keep(samples[worst])
		simplify(samples[worst:], tolerance, keep)
	}
}
