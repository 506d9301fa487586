// Package mesh holds navigation meshes, the files that they come in, and the queries on them.
//
// [Load] reads Detour tile sets, Godot's text resources and scenes, and OBJ files. A [Finder] gives nearest
// points, casts and paths. Coordinates are the file's own, with Y up. Lengths are measured on the ground
// plan, which is X and Z.
package mesh

import (
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
)

// The limits of one mesh. A file beyond any of them is refused.
const (
	MaxFileBytes  = maps.MaxFileBytes // a mesh together with the files that it names
	MaxPolygons   = 1 << 19
	MaxVertices   = 1 << 22 // in the file, and also the corners of all polygons together
	MaxCorners    = 255     // of one polygon
	MaxLinks      = 1 << 16
	MaxZones      = maps.MaxZones
	MaxAreas      = 64
	MaxSurfaces   = 1024    // different values of Surface
	MaxCoordinate = 1 << 20 // on either side of zero
	MaxCost       = 1e6     // and its inverse is the least
)

// A Point is a place in the file's coordinates. Y is up.
type Point struct{ X, Y, Z float64 }

// A Pos is a point on a mesh. Its polygon tells a bridge from the road under it.
type Pos struct {
	Point
	Polygon int // counts the file's ground polygons from 0
}

// A Surface is what a polygon or a link is like to walk on.
type Surface struct {
	Area  int     // below MaxAreas
	Flags uint32  // Detour's flags, or Godot's navigation layers; 1 in other formats
	Cost  float64 // of a unit of length: Godot's travel cost, and 1 in other formats
}

var plainGround = Surface{Flags: 1, Cost: 1}

// A Link is a way between two points that is not walked, such as a jump or a ladder.
type Link struct {
	ID       int // Detour's user ID, or the one that the designer gave
	Name     string
	From, To Pos
	BothWays bool
	Surface
}

// An Area is a kind of ground that walkers can have their own cost for.
type Area struct {
	Number   int
	Name     string // an OBJ file's material
	Polygons int
}

// A Mesh is ground that can be walked on, with what its designer put on it. Do not change its fields.
// Any number of goroutines may query it, each with a Finder of its own, as long as none calls Block.
type Mesh struct {
	Name     string
	Format   Format
	Polygons int   // the file's ground polygons, without links
	Min, Max Point // the box around the ground
	Areas    []Area
	Links    []Link
	Zones    []Zone
	// Warnings name what the reader passed over that the designer may have meant.
	Warnings []string

	*ground
	blocked []bool // by triangle; nil while nothing is blocked
	islands *islands
}

// ground is the part of a mesh that never changes, and that clones share. Each polygon is cut into
// triangles, which run counter-clockwise. Triangle t has the edges 3t, 3t+1 and 3t+2.
type ground struct {
	lattice
	edges     []edge
	heights   []float64 // of each edge's start
	triangles []triangle
	polygons  []polygon
	surfaces  []Surface
	boxes     boxTree // of the triangles
	ends      []linkEnd
	nodes     []node
	hubs      *hubLabels // nil if they would take too long to make
	unblocked *islands
	source    *draft // for MarshalBinary
}

// An edge also stands for the corner of its triangle at which it starts.
type edge struct {
	at   vec
	twin int32 // the same edge of the neighbour, or none
	node int32 // at its start, or none
}

type triangle struct {
	polygon  int32
	firstEnd int32 // of the links that end here, or none
	surface  uint16
}

type polygon struct {
	first, end int32      // its triangles
	detail     [][3]Point // finer triangles that give its height, if the file has them
}

// A linkEnd with the index 2i is the start of link i, and 2i+1 is its end.
type linkEnd struct {
	spot
	next    int32 // in the same triangle, or none
	surface uint16
	leads   bool // the link can be taken from here
}

// A spot is a point of the lattice in a triangle, or on its outline.
type spot struct {
	at       vec
	triangle int32
}

const none = -1

func next(e int32) int32 {
	if uint32(e)%3 == 2 {
		return e - 2
	}
	return e + 1
}

func prev(e int32) int32 {
	if uint32(e)%3 == 0 {
		return e + 2
	}
	return e - 1
}

// Clone returns a mesh whose polygons can be blocked without affecting m. It copies nothing of the ground.
func (m *Mesh) Clone() *Mesh {
	clone := *m
	return &clone
}

// Block closes polygons, as a door does, or opens them again. It passes over numbers that are no polygon's.
// A call that changes anything visits every triangle once, and returns that work in the units of Finder.Work.
func (m *Mesh) Block(blocked bool, polygons ...int) (work int) {
	polygons = slices.DeleteFunc(slices.Clone(polygons), func(p int) bool { return !m.has(p) || m.Blocked(p) == blocked })
	if len(polygons) == 0 {
		return 0
	}
	flags := make([]bool, len(m.triangles)) // clones may share the old ones
	copy(flags, m.blocked)
	for _, p := range polygons {
		for t := m.polygons[p].first; t < m.polygons[p].end; t++ {
			flags[t] = blocked
		}
	}
	if slices.Contains(flags, true) {
		m.blocked, m.islands = flags, m.findIslands(flags)
	} else {
		m.blocked, m.islands = nil, m.unblocked
	}
	return len(m.triangles)
}

// Blocked reports whether Block has closed a polygon.
func (m *Mesh) Blocked(polygon int) bool {
	return m.blocked != nil && m.has(polygon) && m.blocked[m.polygons[polygon].first]
}

// has reports whether a polygon exists and covers any ground.
func (g *ground) has(polygon int) bool {
	return polygon >= 0 && polygon < len(g.polygons) && g.polygons[polygon].first < g.polygons[polygon].end
}

// Surface returns what a polygon is like, or the zero value if it covers no ground.
func (m *Mesh) Surface(polygon int) Surface {
	if !m.has(polygon) {
		return Surface{}
	}
	return m.surfaces[m.triangles[m.polygons[polygon].first].surface]
}

// A Triangle is a piece of a polygon. Its corners turn from X towards Z.
type Triangle struct {
	Polygon int
	Corners [3]Point
	Walls   [3]bool // whether the ground ends at the edge from each corner to the next
	// Neighbours are the triangles beyond those edges, counted from 0 in the order of Triangles, or -1.
	Neighbours [3]int
}

// Triangles yields all of the ground.
func (m *Mesh) Triangles(yield func(Triangle) bool) {
	for t := range int32(len(m.triangles)) {
		piece := Triangle{Polygon: int(m.triangles[t].polygon), Corners: m.corners(t)}
		for i := range int32(3) {
			twin := m.edges[3*t+i].twin
			piece.Walls[i], piece.Neighbours[i] = twin == none, none
			if twin != none {
				piece.Neighbours[i] = int(twin / 3)
			}
		}
		if !yield(piece) {
			return
		}
	}
}

// Bounds returns the box around a polygon.
func (m *Mesh) Bounds(polygon int) (low, high Point) {
	if !m.has(polygon) {
		return low, high
	}
	p := m.polygons[polygon]
	low = m.corners(p.first)[0]
	high = low
	for t := p.first; t < p.end; t++ {
		for _, corner := range m.corners(t) {
			low, high = low.lower(corner), high.upper(corner)
		}
	}
	return low, high
}

// Detail returns the finer triangles that give a polygon's height, if its file has any. Do not change them.
func (m *Mesh) Detail(polygon int) [][3]Point {
	if !m.has(polygon) {
		return nil
	}
	return m.polygons[polygon].detail
}

func (g *ground) corners(t int32) (corners [3]Point) {
	for i := range int32(3) {
		corners[i] = g.point(g.edges[3*t+i].at, g.heights[3*t+i])
	}
	return corners
}
