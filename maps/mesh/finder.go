package mesh

import (
	"errors"
	"math"
)

// The values of a Finder's settings that are left at zero.
const (
	DefaultRange = 4
	DefaultLimit = 1 << 22
)

// The reasons why Find gives no path.
var (
	ErrStart  = errors.New("the start is not near any walkable ground")
	ErrGoal   = errors.New("the goal is not near any walkable ground")
	ErrNoPath = errors.New("no way leads from the start to the goal")
	ErrLimit  = errors.New("the search reached its limit before it found a path")
)

// A Walker is a kind of walker: what each area costs it, and where it does not go.
type Walker struct {
	// Costs multiply the length walked in each area. Zero stands for 1, and a cost that is negative or above
	// MaxCost, such as infinity, keeps the walker out.
	Costs [MaxAreas]float64
	// A polygon or link is used only if it has one of the flags in Need, and none of those in Avoid.
	// A Need of zero asks for nothing.
	Need, Avoid uint32
}

// closed is the cost of what cannot be walked on.
const closed = math.MaxFloat64

func (w *Walker) cost(s Surface) float64 {
	if w == nil {
		return s.Cost
	}
	cost := w.Costs[s.Area]
	switch {
	case !(cost >= 0 && cost <= MaxCost), s.Flags&w.Avoid != 0, w.Need != 0 && s.Flags&w.Need == 0:
		return closed
	case cost == 0:
		return s.Cost
	}
	return max(cost, 1/MaxCost) * s.Cost
}

// A Finder answers queries on any mesh, for one goroutine. The zero value is ready for use. It keeps its
// memory between queries, and allocates nothing once that has grown. An answer and its work depend only on
// the mesh, the settings and the query.
type Finder struct {
	Walker *Walker // nil goes everywhere, at the mesh's own costs
	Range  float64 // how far Nearest looks; negative for only the point itself
	Climb  float64 // how far it looks up and down, if that is not Range
	Limit  int     // the most work that one Find may do
	// Work grows with every query, by about one for each triangle that it visits. The caller may reset it.
	Work int

	mesh     *Mesh
	costs    []float64 // by surface
	cheapest float64
	even     bool // everything is open, at the same cost
	maxWork  int

	items  []int32
	met    table
	route  []stop
	points []Waypoint
	profile
	sight
	hubQuery
	search
}

// A Path is a way over a mesh, in straight legs.
type Path struct {
	// Points run from the start to the goal. They are valid until the Finder's next Find.
	Points []Waypoint
	Length float64 // on the ground plan, with links
	Cost   float64 // the sum of each stretch's length times its cost
	Work   int     // what the query added to Finder.Work, also when it failed
}

// A Waypoint is where a path turns.
type Waypoint struct {
	Pos
	Link *Link // the link that leads here from the point before, or nil if that leg is walked
}

// A stop is a waypoint in the making.
type stop struct {
	spot
	end      int32 // the end of the link by which it is reached, or none
	crossing int32 // the edge between two costs that it lies on, or none
}

func (f *Finder) prepare(m *Mesh) {
	f.mesh, f.costs, f.cheapest, f.even = m, f.costs[:0], closed, m.blocked == nil
	for _, s := range m.surfaces {
		cost := f.Walker.cost(s)
		f.costs = append(f.costs, cost)
		f.cheapest, f.even = min(f.cheapest, cost), f.even && cost == f.costs[0]
	}
	f.maxWork = math.MaxInt
}

func (f *Finder) cost(t int32) float64 {
	if f.mesh.blocked != nil && f.mesh.blocked[t] {
		return closed
	}
	return f.costs[f.mesh.triangles[t].surface]
}

// Find returns the cheapest path between two positions, as Nearest or an earlier query gave them. Where
// costs are even it is the shortest at any angle, and where they differ it is close to the cheapest.
// An end that the Walker cannot stand on, such as one in a closed door, is first moved as by Nearest.
func (f *Finder) Find(m *Mesh, from, to Pos) (Path, error) {
	before := f.Work
	path, err := f.find(m, from, to)
	path.Work = f.Work - before
	return path, err
}

func (f *Finder) find(m *Mesh, from, to Pos) (Path, error) {
	f.prepare(m)
	from, start, ok := f.stand(from)
	if !ok {
		return Path{}, ErrStart
	}
	to, goal, ok := f.stand(to)
	if !ok {
		return Path{}, ErrGoal
	}
	if !f.joined(m.islands, start.triangle, goal.triangle) {
		return Path{}, ErrNoPath
	}
	limit := f.Limit
	if limit <= 0 {
		limit = DefaultLimit
	}
	f.maxWork = f.Work + min(limit, math.MaxInt-f.Work)

	cost, ok := f.shortest(start, goal)
	if !ok {
		var err error
		cost, err = f.searchPath(start, goal)
		if err != nil {
			return Path{}, err
		}
	}
	return f.finish(from, to, cost), nil
}

// stand returns the position itself if the Walker may stand there, and otherwise the nearest where it may.
func (f *Finder) stand(p Pos) (Pos, spot, bool) {
	m := f.mesh
	if m.has(p.Polygon) && p.within(2*MaxCoordinate) {
		s := m.spot(p)
		if f.cost(s.triangle) != closed && s.at.minus(m.vec(p.Point)).length() <= m.slack() {
			return p, s, true
		}
	}
	p, ok := f.Nearest(m, p.Point)
	if !ok {
		return p, spot{}, false
	}
	return p, m.spot(p), true
}

// shortest looks up the shortest route on the bare mesh. It is the answer unless it meets a blocked polygon,
// or ground that costs more than the cheapest.
func (f *Finder) shortest(start, goal spot) (cost float64, ok bool) {
	if f.mesh.hubs == nil || !f.lookUp(start, goal) {
		return 0, false
	}
	for i := 1; i < len(f.route); i++ {
		cost += float64(f.route[i].at.minus(f.route[i-1].at).length() * f.cheapest)
	}
	if f.even {
		return cost, true
	}
	f.aim(goal, true)
	walked, ok := f.follow(f.route)
	last := f.route[len(f.route)-1].triangle
	return cost, ok && walked <= cost*(1+1e-9) && f.holdsGoal(last)
}

// finish turns the route into a path, without the stops that it passes straight through.
func (f *Finder) finish(from, to Pos, cost float64) Path {
	m, last := f.mesh, len(f.route)-1
	path := Path{Points: append(f.points[:0], Waypoint{Pos: from}), Cost: cost * m.unit}
	kept := f.route[0].at
	for i := 1; i <= last; i++ {
		s, point := f.route[i], Waypoint{Pos: to}
		if i < last && s.end == none && f.route[i+1].end == none {
			in, out := s.at.minus(kept), f.route[i+1].at.minus(s.at)
			_, aside := project(kept.xz(), f.route[i+1].at.xz(), s.at.xz())
			// Beside another cost, even a step of the lattice can decide which of the two is walked on.
			if in.cross(out) == 0 && in.dot(out) >= 0 || f.even && aside <= 2 {
				continue
			}
		}
		if i < last {
			point.Pos = m.pos(s.spot)
		}
		if s.end != none {
			point.Link = &m.Links[s.end/2]
		}
		before := &path.Points[len(path.Points)-1]
		// A link's end is kept a step off any outline, which makes no leg worth walking.
		besideLink := before.Link != nil || i < last && f.route[i+1].end != none
		if s.end == none && besideLink && s.at.minus(kept).length() <= m.slack() {
			if i == last {
				before.Pos = to
			}
			continue
		}
		path.Length += point.plan().minus(before.plan()).length()
		path.Points, kept = append(path.Points, point), s.at
	}
	f.points = path.Points
	return path
}
