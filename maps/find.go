package maps

import (
	"errors"
	"math"
	"slices"
)

// What a zero field of a Finder stands for.
const (
	DefaultRange = 4
	DefaultLimit = 1 << 16
)

var (
	// ErrUnreachable means that no path exists. It is known without a search.
	ErrUnreachable = errors.New("no path leads there")
	// ErrLimit means that a path exists, but the search gave up before it found it.
	ErrLimit = errors.New("the search reached its limit; ask for a nearer target or raise the limit")
)

// A Finder searches for paths. Its zero value is ready, and it works on any grid. It keeps scratch
// memory between searches, so reuse it, and from one goroutine at a time.
type Finder struct {
	// Range is how many columns and rows a blocked start or target may be moved. 0 means
	// DefaultRange, and a negative value that neither is moved.
	Range int
	// Limit is the most nodes that one Find may expand; a node with long scans over open ground
	// counts as several. 0 means DefaultLimit.
	Limit int

	effort, maxEffort int // in steps
	starts, goals     []Cell
	route, best       []Cell // from goal to start, each in sight of the next
	open              queue
	links             []link
	hubs              hubSearch
	corners           cornerSearch
	jumps             jumpSearch
	walkers           walkerSearch
}

// stepsPerNode is how many small steps (a scan of a line, an edge) cost as much as a node.
const stepsPerNode = 16

// A Path is a walk in straight lines between cell centres. No line touches a blocked cell.
type Path struct {
	Points     []Cell  // the turning points from start to goal; one point if they are the same
	GridLength float64 // of the best 8-way walk
	Length     float64 // along Points; never more than GridLength
	// Work is the cost of the call, in nodes expanded or their worth in other steps. It depends only
	// on the grid's history and the query, is at least 1, and is set with an error too.
	Work int
}

// Find returns the best 8-way path that cuts no corner, smoothed.
//
// A blocked target becomes the nearest cell within Range that can be reached, and among equally near
// ones that with the shortest walk. A blocked start becomes the nearest walkable cell. The error is
// ErrUnreachable or ErrLimit.
func (f *Finder) Find(g *Grid, from, to Cell) (Path, error) {
	limit := f.Limit
	if limit <= 0 {
		limit = DefaultLimit
	}
	f.effort, f.maxEffort = 0, min(limit, math.MaxInt/(2*stepsPerNode))*stepsPerNode
	var path Path
	cost, err := f.bestRoute(g, from, to)
	if err == nil {
		path = f.smooth(g, cost)
	}
	path.Work = f.effort/stepsPerNode + 1
	f.jumps.release()
	return path, err
}

// bestRoute leaves in f.best the shortest route between any stand-ins for from and to.
func (f *Finder) bestRoute(g *Grid, from, to Cell) (cost int64, err error) {
	shortest := int64(math.MaxInt64)
	f.starts = f.standIns(f.starts, g, from, anyRegion)
	for _, start := range f.starts {
		f.goals = f.standIns(f.goals, g, to, g.region(start))
		for _, goal := range f.goals {
			if octile(start.X-goal.X, start.Y-goal.Y) >= shortest {
				continue
			}
			cost, ok := f.search(g, start, goal)
			if !ok {
				return 0, ErrLimit
			}
			if cost < shortest {
				shortest, f.best, f.route = cost, f.route, f.best
			}
		}
	}
	if shortest == math.MaxInt64 {
		return 0, ErrUnreachable
	}
	return shortest, nil
}

func (f *Finder) standIns(cells []Cell, g *Grid, c Cell, region int) []Cell {
	if g.Walkable(c) {
		if region != anyRegion && g.region(c) != region {
			return cells[:0]
		}
		return append(cells[:0], c)
	}
	within := f.Range
	if within == 0 {
		within = DefaultRange
	}
	cells, looked := g.nearest(cells[:0], c, within, region)
	f.effort += looked / 2
	return cells
}

// search fills f.route for two connected cells. It fails only at the limit.
func (f *Finder) search(g *Grid, start, goal Cell) (cost int64, ok bool) {
	f.route = f.route[:0]
	if start == goal {
		f.route = append(f.route, start)
		return 0, true
	}
	if f.direct(g, start, goal) {
		f.route = append(f.route, goal)
		if turn := bend(start, goal); turn != start && turn != goal {
			f.route = append(f.route, turn)
		}
		f.route = append(f.route, start)
		return octile(start.X-goal.X, start.Y-goal.Y), true
	}
	// Blocking cells makes no walk shorter, so the best route on the grid as it was made is still
	// the best if it is still open. Freeing a wall can make any route obsolete.
	if g.corners != nil && g.freed == 0 && (g.closed == 0 || !f.direct(g.corners.made, start, goal)) {
		if g.corners.hubs != nil {
			cost, ok = f.searchHubs(g.corners, start, goal, g.closed > 0)
		} else {
			cost, ok = f.searchCorners(g.corners, start, goal)
		}
		if !ok || g.closed == 0 || f.stillOpen(g) {
			return cost, ok
		}
		f.route = f.route[:0]
	}
	return f.searchJumps(g, start, goal)
}

func (f *Finder) stillOpen(g *Grid) bool {
	for i := 1; i < len(f.route); i++ {
		if a, b := f.route[i-1], f.route[i]; !f.direct(g, a, b) || !f.sees(g, a, b) {
			return false
		}
	}
	return true
}

// direct reports whether the walk from a to b that takes its diagonal steps first is free.
func (f *Finder) direct(g *Grid, a, b Cell) bool {
	turn, dx, dy := bend(a, b), sign(b.X-a.X), sign(b.Y-a.Y)
	if g.rows.has(turn.X, turn.Y) || !f.sees(g, turn, b) {
		return false
	}
	for ; a != turn; a = (Cell{a.X + dx, a.Y + dy}) {
		if f.effort++; g.rows.has(a.X, a.Y) || g.rows.has(a.X+dx, a.Y) || g.rows.has(a.X, a.Y+dy) {
			return false
		}
	}
	return true
}

func (f *Finder) sees(g *Grid, a, b Cell) bool {
	visible, lines := g.sees(a, b)
	f.effort += 1 + lines/2
	return visible
}

// Costs are integers, so that equal walks compare equal. The ratio is a convergent of the square
// root of 2, which orders walks exactly unless their diagonal steps differ by thousands.
const (
	straightCost = 5741
	diagonalCost = 8119
)

func octile(dx, dy int) int64 {
	dx, dy = abs(dx), abs(dy)
	return int64(max(dx, dy)*straightCost + min(dx, dy)*(diagonalCost-straightCost))
}

// lengthOf recovers a walk's steps from its cost, as the two costs have no common factor. It takes
// each 5741 diagonal steps for 8119 straight ones, which differ by less than 1e-8 of their length.
func lengthOf(cost int64) float64 {
	const inverse = 3363 // of diagonalCost, modulo straightCost
	diagonal := cost % straightCost * inverse % straightCost
	return float64((cost-diagonal*diagonalCost)/straightCost) + float64(float64(diagonal)*math.Sqrt2)
}

// smooth turns f.best into a path in which no point can be left out.
func (f *Finder) smooth(g *Grid, cost int64) Path {
	route := f.best
	slices.Reverse(route)
	kept := route[:1]
	if last := len(route) - 1; last > 1 && f.sees(g, route[0], route[last]) {
		kept = append(kept, route[last])
	} else {
		for _, c := range route[1:] {
			for len(kept) > 1 && f.sees(g, c, kept[len(kept)-2]) {
				kept = kept[:len(kept)-1]
			}
			kept = append(kept, c)
		}
	}
	path := Path{Points: make([]Cell, len(kept)), GridLength: lengthOf(cost)}
	copy(path.Points, kept)
	for i := 1; i < len(kept); i++ {
		dx, dy := kept[i].X-kept[i-1].X, kept[i].Y-kept[i-1].Y
		path.Length += math.Sqrt(float64(dx*dx + dy*dy))
	}
	path.Length = min(path.Length, path.GridLength) // they can differ by rounding alone
	return path
}
