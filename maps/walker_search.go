package maps

import (
	"cmp"
	"math"
	"slices"
)

// A Route is a Walker's path.
type Route struct {
	// Points are those after the start, of which there is at least one.
	Points []Point
	Cost   float64
	// Work is as for a Path.
	Work int
}

// walkerSearch is A* over a walker's anchors. It keeps them in pages, so that it takes memory only where it looks.
type walkerSearch struct {
	pages  []*page
	stride int   // pages in a row
	used   []int // indexes of pages
	spare  []*page
}

const pageSide = 32

type page [pageSide * pageSide]anchor

type anchor struct {
	// rate is 0 until it has been looked up, and cost counts once the anchor is reached.
	rate, cost       float64
	back             [2]int8 // the step to its parent
	reached, settled bool
}

func (s *walkerSearch) reset(g *Grid) {
	for _, i := range s.used {
		s.spare, s.pages[i] = append(s.spare, s.pages[i]), nil
	}
	s.used, s.stride = s.used[:0], g.width/pageSide+1
	if missing := s.stride*(g.height/pageSide+1) - len(s.pages); missing > 0 {
		s.pages = append(s.pages, make([]*page, missing)...)
	}
}

// at returns the anchor in a cell, or nil if the walker cannot stand there.
func (s *walkerSearch) at(g *Grid, w *Walker, c Cell) *anchor {
	if !g.inside(c) {
		return nil
	}
	i := c.Y/pageSide*s.stride + c.X/pageSide
	if s.pages[i] == nil {
		if len(s.spare) == 0 {
			s.spare = append(s.spare, new(page))
		}
		s.pages[i], s.spare, s.used = s.spare[len(s.spare)-1], s.spare[:len(s.spare)-1], append(s.used, i)
		*s.pages[i] = page{}
	}
	a := &s.pages[i][c.Y%pageSide*pageSide+c.X%pageSide]
	if a.rate == 0 {
		a.rate = w.rate(g, c.X, c.Y)
	}
	if math.IsInf(a.rate, 1) {
		return nil
	}
	return a
}

const (
	// startRange is how far a walker goes to leave a place where it should not stand.
	startRange = 64
	// haste is how much more than plain ground a second search takes the rest of the way to cost.
	haste = 2
)

// FindFor returns a Walker's cheapest 8-way path, smoothed where that costs no more. If half of the Limit does not
// find that, the other half goes to a hastier search, whose path may cost more.
//
// A goal where the walker cannot stand becomes the nearest within Range where it can. One that starts in such
// a place first walks straight to the nearest that it can see. The errors are those of Find.
func (f *Finder) FindFor(g *Grid, w *Walker, from, to Point) (Route, error) {
	f.effort = 0
	route, err := f.findFor(g, w, w.toAnchor(from), w.toAnchor(to))
	for i, p := range route.Points {
		route.Points[i] = w.fromAnchor(p)
	}
	route.Work = f.effort/stepsPerNode + 1
	return route, err
}

func (f *Finder) findFor(g *Grid, w *Walker, from, to Point) (Route, error) {
	centre := func(c Cell) Point { return w.fromAnchor(c.Center()) }
	start, ok := f.standIn(g, w, from, startRange, func(c Cell) bool { return c == from.Cell() || g.LineOfSight(w.fromAnchor(from), centre(c)) })
	if !ok {
		return Route{}, ErrUnreachable
	}
	goal, ok := f.standIn(g, w, to, max(cmp.Or(f.Range, DefaultRange), 0), func(c Cell) bool { return g.Connected(start, c) })
	if !ok {
		return Route{}, ErrUnreachable
	}
	way := to.minus(from)
	if cost := f.lineCost(g, w, from, to); cost <= w.cheapest*math.Sqrt(dot(way, way))*(1+1e-9) {
		return Route{Points: []Point{to}, Cost: cost}, nil
	}
	err := f.searchFor(g, w, start, goal, w.cheapest)
	if err == ErrLimit { //nolint:errorlint // it is never wrapped
		err = f.searchFor(g, w, start, goal, haste)
	}
	if err != nil {
		return Route{}, err
	}
	points := []Point{from}
	for _, c := range slices.Backward(f.route) {
		points = append(points, c.Center())
	}
	if goal == to.Cell() && finite(f.lineCost(g, w, goal.Center(), to)) {
		points = append(points, to)
	}
	return f.smoothFor(g, w, points), nil
}

func (f *Finder) lineCost(g *Grid, w *Walker, a, b Point) float64 {
	cost, steps := w.line(g, a, b)
	f.effort += 1 + steps*w.width
	return cost
}

// standIn finds the nearest anchor to p, among those at most within columns and rows away, that fits and that suits.
func (f *Finder) standIn(g *Grid, w *Walker, p Point, within int, suits func(Cell) bool) (best Cell, found bool) {
	middle, least := p.Cell(), math.Inf(1)
	for ring := 0; ring <= within && float64(ring*(ring-1)) < least; ring++ {
		for y := -ring; y <= ring; y++ {
			step := 2 * ring
			if abs(y) == ring {
				step = 1
			}
			for x := -ring; x <= ring; x += step {
				c := Cell{middle.X + x, middle.Y + y}
				off := c.Center().minus(p)
				f.effort++
				if dot(off, off) < least && finite(w.rate(g, c.X, c.Y)) && suits(c) {
					best, found, least = c, true, dot(off, off)
				}
			}
		}
		if found && ring == 0 {
			break
		}
	}
	return best, found
}

// searchFor fills f.route with the turns of a walk, from goal to start. It takes each cell of the rest of the way to cost guess.
func (f *Finder) searchFor(g *Grid, w *Walker, start, goal Cell, guess float64) error {
	s := &f.walkers
	s.reset(g)
	f.open = f.open[:0]
	offer := func(c Cell, a *anchor, cost float64) {
		a.cost, a.reached = cost, true
		rest := float64(guess * (float64(octile(c.X-goal.X, c.Y-goal.Y)) / straightCost))
		f.open.push(int64(min((cost+rest)*1024, 1<<38)), int32(c.Y*g.width+c.X))
	}
	offer(start, s.at(g, w, start), 0)
	for left := cmp.Or(max(f.Limit, 0), DefaultLimit) / 2; len(f.open) > 0; {
		_, node := f.open.pop()
		c := Cell{int(node) % g.width, int(node) / g.width}
		here := s.at(g, w, c)
		if c == goal {
			f.retrace(g, w, goal)
			return nil
		} else if here.settled {
			continue
		} else if left == 0 {
			return ErrLimit
		}
		here.settled, left, f.effort = true, left-1, f.effort+stepsPerNode
		for _, step := range [...][2]int8{{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}} {
			to, half := Cell{c.X + int(step[0]), c.Y + int(step[1])}, 0.5
			there := s.at(g, w, to)
			if there == nil || there.settled {
				continue
			}
			if step[0] != 0 && step[1] != 0 {
				half = math.Sqrt2 / 2
				if s.at(g, w, Cell{to.X, c.Y}) == nil || s.at(g, w, Cell{c.X, to.Y}) == nil {
					continue
				}
			}
			if cost := here.cost + float64(half*(here.rate+there.rate)); !there.reached || cost < there.cost {
				there.back = [2]int8{-step[0], -step[1]}
				offer(to, there, cost)
			}
		}
	}
	return ErrUnreachable
}

func (f *Finder) retrace(g *Grid, w *Walker, c Cell) {
	f.route = f.route[:0]
	for last := [2]int8{2, 2}; last != [2]int8{}; {
		back := f.walkers.at(g, w, c).back
		if back != last {
			f.route = append(f.route, c)
		}
		c, last = Cell{c.X + int(back[0]), c.Y + int(back[1])}, back
	}
}

// smoothFor leaves out each point whose way round costs no less than the straight line. The first is the start.
func (f *Finder) smoothFor(g *Grid, w *Walker, points []Point) Route {
	kept, costs := points[:1], []float64{0}
	for _, p := range points[1:] {
		cost := f.lineCost(g, w, kept[len(kept)-1], p)
		if len(kept) == 1 && !finite(cost) {
			cost = 0 // it leaves a place where it should not stand
		}
		for n := len(kept); n > 1; n-- {
			direct := f.lineCost(g, w, kept[n-2], p)
			if !(direct <= (costs[n-1]+cost)*(1+1e-9)) {
				break
			}
			kept, costs, cost = kept[:n-1], costs[:n-1], direct
		}
		kept, costs = append(kept, p), append(costs, cost)
	}
	route := Route{Points: kept[1:]}
	for _, cost := range costs {
		route.Cost += cost
	}
	return route
}
