package ground

import (
	"cmp"
	"errors"
	"math"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// Edge keeps positions off the borders of cells, where they would touch two.
const Edge = 1.0 / 16

// blockWork is what changing a cell counts for: the search tables around it are repaired.
const blockWork = 40

type gridGround struct {
	*maps.Grid
	source *maps.Map
	finder *Finder
	// walker is the last that was asked about, and made is that on this map.
	walker *Walker
	made   *maps.Walker
}

// OnGrid opens a grid map for one scene.
func OnGrid(m *maps.Map, f *Finder) Ground {
	return &gridGround{Grid: m.Grid.Clone(), source: m, finder: f}
}

func (g *gridGround) Clone() Ground {
	clone := *g
	clone.Grid = g.Grid.Clone()
	return &clone
}

func (g *gridGround) With(f *Finder) Ground {
	return &gridGround{Grid: g.Grid, source: g.source, finder: f}
}

func (g *gridGround) Blocked(d Door) bool { return !g.Grid.Walkable(d) }

func (g *gridGround) Block(doors []Door, blocked bool) (work int) {
	for _, d := range doors {
		g.SetBlocked(d, blocked)
	}
	return len(doors) * blockWork
}

func (g *gridGround) Inside(p Place) Place {
	fit := func(v float64, size int) float64 {
		v = min(max(v, 0), float64(size)-Edge)
		cell := math.Floor(v)
		return cell + min(max(v-cell, Edge), 1-Edge)
	}
	return Place{Point: maps.Point{X: fit(p.X, g.Width()), Y: fit(p.Y, g.Height())}}
}

func (g *gridGround) Nearest(p Place, within int) (Place, bool) {
	c, ok := g.Grid.Nearest(p.Cell(), within)
	return Place{Point: c.Center()}, ok
}

func (g *gridGround) Walkable(p Place) bool { return g.Grid.Walkable(p.Cell()) }

func (g *gridGround) Reach(from, to Place, w *Walker) (Place, bool) {
	if w != nil && g.use(w) != nil {
		return Place{Point: to.Point}, !math.IsInf(g.made.Cost(g.Grid, from.Point, to.Point), 1)
	}
	return Place{Point: to.Point}, g.LineOfSight(from.Point, to.Point)
}

// use returns a walker on this map, or nil if its paths are the plain ones.
func (g *gridGround) use(w *Walker) *maps.Walker {
	if w != g.walker {
		g.walker, g.made = w, g.source.Walker(w.Width, w.Costs)
	}
	return g.made
}

func (g *gridGround) Cast(from Place, way maps.Point, limit float64) float64 {
	return g.Grid.Cast(from.Point, way, limit)
}

func (g *gridGround) Along(from Place, way maps.Point, run float64) Place {
	return Place{Point: Along(from.Point, way, run)}
}

func (g *gridGround) Aim(from Place, wanted, heading protocol.Heading, reach float64) (protocol.Heading, float64) {
	free := func(dir motion.Point, limit float64) float64 { return g.Grid.Cast(from.Point, maps.Point(dir), limit) }
	return motion.Aim(free, wanted, heading, reach)
}

func (g *gridGround) Drape(_ Place, route Route) (Route, int) { return route, 0 }

func (g *gridGround) Path(start, end Place, w *Walker) (Route, int, error) {
	// A goal that the wire carries exactly leaves clients with only the start's rounding.
	from, goal := start.Point, g.Inside(end).Point
	goal = maps.Point{X: math.Round(goal.X/Edge) * Edge, Y: math.Round(goal.Y/Edge) * Edge}
	walker := g.use(cmp.Or(w, plain))
	if walker == nil {
		return g.plainPath(from, goal)
	}
	found, err := g.finder.grid.FindFor(g.Grid, walker, from, goal)
	if !errors.Is(err, maps.ErrLimit) {
		return Route{Points: found.Points}, leastWork + found.Work, err
	}
	// The shortest path is found much sooner, and is better than none.
	route, work, _ := g.plainPath(from, goal)
	for _, p := range route.Points {
		if math.IsInf(walker.Cost(g.Grid, from, p), 1) {
			return Route{}, found.Work + work, err
		}
		from = p
	}
	if len(route.Points) > 0 {
		err = nil
	}
	return route, found.Work + work, err
}

func (g *gridGround) plainPath(from, goal maps.Point) (Route, int, error) {
	if g.LineOfSight(from, goal) {
		return Route{Points: []maps.Point{goal}}, leastWork, nil
	}
	found, err := g.finder.grid.Find(g.Grid, from.Cell(), goal.Cell())
	if err != nil {
		return Route{}, leastWork + found.Work, err
	}
	// The search runs between the centres of cells. Each end leaves its centre out where it can.
	path := make([]maps.Point, 0, len(found.Points)+1)
	for _, c := range found.Points {
		path = append(path, c.Center())
	}
	if last := len(path) - 1; found.Points[last] == goal.Cell() && path[last] != goal {
		if last > 0 && g.LineOfSight(path[last-1], goal) {
			path = path[:last]
		}
		path = append(path, goal)
	}
	if len(path) > 1 && g.LineOfSight(from, path[1]) {
		path = path[1:]
	}
	return Route{Points: path}, leastWork + found.Work, nil
}
