package ground

import (
	"math"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// A Mesh is a navigation mesh with what scenes need beside it. It never changes, and they share it.
type Mesh struct {
	*mesh.Mesh
	// floors is what clients have of it. Scenes steer on the same, so that predictions come true.
	floors *motion.Mesh
	links  map[*mesh.Link]int
}

// NewMesh prepares a mesh for scenes.
func NewMesh(m *mesh.Mesh) (*Mesh, error) {
	prepared := &Mesh{Mesh: m, links: map[*mesh.Link]int{}}
	for i := range m.Links {
		prepared.links[&m.Links[i]] = i + 1
	}
	var err error
	prepared.floors, err = motion.NewMesh(prepared.Data())
	return prepared, err
}

// Data is the ground as clients are given it.
func (m *Mesh) Data() (d motion.MeshData) {
	numbers := map[mesh.Point]int32{}
	vertices := func(list []int32, corners [3]mesh.Point) []int32 {
		for _, p := range corners {
			n, known := numbers[p]
			if !known {
				n = int32(len(numbers))
				numbers[p], d.Vertices = n, append(d.Vertices, p.X, p.Z, p.Y)
			}
			list = append(list, n)
		}
		return list
	}
	for t := range m.Triangles {
		beyond := t.Neighbours
		d.Triangles = append(vertices(d.Triangles, t.Corners), int32(beyond[0]), int32(beyond[1]), int32(beyond[2]), int32(t.Polygon))
	}
	for polygon := range m.Polygons {
		for _, corners := range m.Detail(polygon) {
			d.Details = append(vertices(d.Details, corners), int32(polygon))
		}
	}
	return d
}

// Around is a circle on the plan around a door.
func (m *Mesh) Around(d Door) (centre maps.Point, radius float64) {
	low, high := m.Bounds(d.X)
	a, b := PlaceOf(low).Point, PlaceOf(high).Point
	return Along(a, Between(a, b), 0.5), Distance(a, b)/2 + footing
}

// OnMesh is a place in the coordinates of a mesh's file.
func (p Place) OnMesh() mesh.Point { return mesh.Point{X: p.X, Y: p.Height, Z: p.Y} }

// PlaceOf is the reverse of OnMesh.
func PlaceOf(p mesh.Point) Place { return Place{maps.Point{X: p.X, Y: p.Z}, p.Y} }

const (
	// A place is on the ground within footing of it on the plan, and within footStep in height.
	footing, footStep = 1.0 / 16, 0.75
	anyHeight         = 4 * mesh.MaxCoordinate
	// trianglesPerNode is how many a search visits in the time of a grid's node.
	trianglesPerNode = 8
)

type meshGround struct {
	*Mesh
	live   *mesh.Mesh
	steer  motion.Floors
	finder *Finder
	// walker is the last that was asked about, and made is that on this mesh.
	walker *Walker
	made   *mesh.Walker
}

// OnMesh opens a mesh for one scene.
func OnMesh(m *Mesh, f *Finder) Ground { return m.open(m.Mesh, f) }

func (m *Mesh) open(doors *mesh.Mesh, f *Finder) Ground {
	live := doors.Clone()
	return &meshGround{Mesh: m, live: live, steer: motion.Floors{Mesh: m.floors, Blocked: live.Blocked}, finder: f}
}

func (g *meshGround) Clone() Ground       { return g.open(g.live, g.finder) }
func (g *meshGround) Blocked(d Door) bool { return g.live.Blocked(d.X) }

func (g *meshGround) With(f *Finder) Ground {
	return &meshGround{Mesh: g.Mesh, live: g.live, steer: g.steer, finder: f}
}

func (g *meshGround) Block(doors []Door, blocked bool) (work int) {
	polygons := make([]int, len(doors))
	for i, d := range doors {
		polygons[i] = d.X
	}
	return g.live.Block(blocked, polygons...) / (4 * trianglesPerNode)
}

// using sets the scene's finder up for a query.
func (g *meshGround) using(within, climb float64, w *Walker) *mesh.Finder {
	f := &g.finder.mesh
	f.Walker = nil
	if w != nil {
		if w != g.walker {
			g.walker, g.made = w, w.onMesh(g.live)
		}
		f.Walker = g.made
	}
	f.Range, f.Climb, f.Limit, f.Work = max(within, footing), climb, g.finder.limit*trianglesPerNode, 0
	return f
}

// stand finds the polygon that a place is on.
func (g *meshGround) stand(p Place) (mesh.Pos, bool) {
	return g.using(footing, footStep, nil).Nearest(g.live, p.OnMesh())
}

func (g *meshGround) Inside(p Place) Place {
	fit := func(v, low, high float64) float64 { return min(max(v, low), high) }
	p.X, p.Y = fit(p.X, g.Min.X, g.Max.X), fit(p.Y, g.Min.Z, g.Max.Z)
	p.Height = fit(p.Height, -mesh.MaxCoordinate, mesh.MaxCoordinate)
	if pos, ok := g.using(footing, anyHeight, nil).Nearest(g.Mesh.Mesh, p.OnMesh()); ok {
		return PlaceOf(pos.Point)
	}
	return p
}

func (g *meshGround) Nearest(p Place, within int) (Place, bool) {
	pos, ok := g.using(float64(within), anyHeight, nil).Nearest(g.live, p.OnMesh())
	return PlaceOf(pos.Point), ok
}

func (g *meshGround) Walkable(p Place) bool {
	_, ok := g.stand(p)
	return ok
}

func (g *meshGround) Reach(from, to Place, w *Walker) (Place, bool) {
	start, ok := g.stand(from)
	if !ok {
		return from, false
	}
	hit := g.using(footing, footStep, w).Cast(g.live, start, to.OnMesh())
	return PlaceOf(hit.Point), !hit.Stopped
}

func (g *meshGround) Cast(from Place, way maps.Point, limit float64) float64 {
	return g.steer.Cast(from.Wire(), motion.Point(way), limit)
}

func (g *meshGround) Along(from Place, way maps.Point, run float64) Place {
	return FromWire(g.steer.Along(from.Wire(), motion.Point(way), run))
}

func (g *meshGround) Aim(from Place, wanted, heading protocol.Heading, reach float64) (protocol.Heading, float64) {
	return g.steer.Aim(from.Wire(), wanted, heading, reach)
}

func (r *Route) add(p mesh.Point, link int) {
	r.Points, r.Legs = append(r.Points, PlaceOf(p).Point), append(r.Legs, protocol.Leg{Height: p.Y, Link: link})
}

func (g *meshGround) Path(from, goal Place, w *Walker) (route Route, work int, err error) {
	start, standing := g.stand(from)
	f := g.using(float64(g.finder.goalRange), anyHeight, w)
	if !standing {
		start = mesh.Pos{Point: from.OnMesh(), Polygon: -1}
	}
	// A goal that has no polygon is moved to the nearest.
	goal.Height = min(max(goal.Height, g.Min.Y), g.Max.Y)
	found, err := f.Find(g.live, start, mesh.Pos{Point: goal.OnMesh(), Polygon: -1})
	for i, p := range found.Points {
		if i > 0 || len(found.Points) == 1 || Distance(PlaceOf(p.Point).Point, from.Point) > footing {
			route.add(p.Point, g.links[p.Link])
		}
	}
	// One who stands where they keep out is led to the nearest other ground, which must not be behind a wall.
	if w != nil && standing && err == nil && !Sees(g, from, PlaceOf(found.Points[0].Point), nil) {
		route, err = Route{}, mesh.ErrStart
	}
	return route, leastWork + found.Work/trianglesPerNode, err
}

func (g *meshGround) Drape(from Place, route Route) (draped Route, work int) {
	for i := range route.Points {
		to := route.Place(i)
		start, standing := g.stand(from)
		if route.Linked(i) || !standing {
			draped.add(to.OnMesh(), route.Legs[i].Link)
		} else {
			for _, p := range g.finder.mesh.Profile(g.live, start, to.OnMesh(), HeightTolerance) {
				draped.add(p, 0)
			}
		}
		from, work = to, work+g.finder.mesh.Work
	}
	return draped, work / trianglesPerNode
}

// Slope is the rise of the ground for each unit of length, just ahead of a place. A step is no slope.
func Slope(g Ground, at Place, way maps.Point) float64 {
	const probe = 1.0 / 32
	near, far := g.Along(at, way, probe).Height, g.Along(at, way, 2*probe).Height
	rise := near - at.Height
	if math.Abs(far-near) < math.Abs(rise) {
		rise = far - near
	}
	return protocol.RoundedSlope(rise / probe)
}
