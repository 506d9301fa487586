package mesh

import (
	"cmp"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
)

// A Zone is a hot area of a mesh: an outline on the ground plan, between two heights. The outline's X and Y
// are the mesh's X and Z.
type Zone struct {
	maps.Zone
	Bottom, Top float64
}

// Contains reports whether p is inside the zone.
func (z *Zone) Contains(p Point) bool {
	return p.Y >= z.Bottom && p.Y <= z.Top && z.Zone.Contains(maps.Point{X: p.X, Y: p.Z})
}

// outline sets the zone to a polygon, which becomes a rectangle if it is one.
func (z *Zone) outline(points []xz) {
	lo, hi := points[0], points[0]
	for _, p := range points {
		lo, hi = xz{min(lo.x, p.x), min(lo.z, p.z)}, xz{max(hi.x, p.x), max(hi.z, p.z)}
	}
	z.Shape, z.X, z.Y, z.Width, z.Height = maps.ShapeRectangle, lo.x, lo.z, hi.x-lo.x, hi.z-lo.z
	slanted := len(points) != 4
	for i, p := range points {
		q := points[(i+1)%len(points)]
		slanted = slanted || p.x != q.x && p.z != q.z
	}
	if slanted {
		z.Shape = maps.ShapePolygon
		for _, p := range points {
			z.Points = append(z.Points, maps.Point{X: p.x, Y: p.z})
		}
	}
}

// enclose sets the zone to the upright prism around some points.
func (z *Zone) enclose(points []Point) {
	z.Bottom, z.Top = math.Inf(1), math.Inf(-1)
	var plan []xz
	for _, p := range points {
		z.Bottom, z.Top = min(z.Bottom, tidy(p.Y)), max(z.Top, tidy(p.Y))
		plan = append(plan, xz{tidy(p.X), tidy(p.Z)})
	}
	z.outline(convexHull(plan))
}

// tidy rounds off what an editor's rotation by a right angle leaves behind.
func tidy(v float64) float64 { return math.Round(v*1e4) / 1e4 }

func convexHull(points []xz) (hull []xz) {
	slices.SortFunc(points, func(a, b xz) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.z, b.z)) })
	if len(points) < 3 {
		return points
	}
	for range 2 {
		start := len(hull)
		for _, p := range points {
			for n := len(hull); n >= start+2 && hull[n-1].minus(hull[n-2]).cross(p.minus(hull[n-2])) <= 0; n-- {
				hull = hull[:n-1]
			}
			hull = append(hull, p)
		}
		hull = hull[:len(hull)-1]
		slices.Reverse(points)
	}
	return hull
}

// markerAt sets the zone to the space that a walker takes up at a point.
func (z *Zone) markerAt(p Point) {
	z.Shape, z.X, z.Y, z.Width, z.Height = maps.ShapeRectangle, p.X-0.5, p.Z-0.5, 1, 1
	z.Bottom, z.Top = p.Y-1, p.Y+1
}

// PolygonsIn lists, in order, the polygons whose middle a zone contains. They are what a door there blocks.
func (m *Mesh) PolygonsIn(z *Zone) (polygons []int) {
	lo, hi := Point{X: z.X, Z: z.Y}, Point{X: z.X + z.Width, Z: z.Y + z.Height}
	triangles, _ := m.boxes.find(boxOf(m.vec(lo), m.vec(hi)), nil)
	for _, t := range triangles {
		polygons = append(polygons, int(m.triangles[t].polygon))
	}
	slices.Sort(polygons)
	return slices.DeleteFunc(slices.Compact(polygons), func(p int) bool { return !z.Contains(m.middle(p)) })
}

// middle is a polygon's centre of gravity.
func (g *ground) middle(polygon int) Point {
	var (
		sum   xz
		total float64
	)
	for t := g.polygons[polygon].first; t < g.polygons[polygon].end; t++ {
		a, b, c := g.edges[3*t].at, g.edges[3*t+1].at, g.edges[3*t+2].at
		area := float64(side(a, b, c))
		sum, total = sum.plus(a.xz().plus(b.xz()).plus(c.xz()).times(area/3)), total+area
	}
	return g.pos(g.spot(Pos{g.point(sum.times(1/total).round(), 0), polygon})).Point
}
