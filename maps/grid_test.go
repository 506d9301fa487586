package maps

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"
)

func TestClonesShareMemoryUntilTheyChangeAndNeverSeeEachOthersDoors(t *testing.T) {
	base, door := drawn("..#..", ".....", "..#.."), Cell{2, 1}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			g := base.Clone()
			if g.terrain != base.terrain {
				t.Error("a new clone has memory of its own")
			}
			g.SetBlocked(door, true)
			closed := g.Clone()
			g.SetBlocked(door, false)
			for grid, want := range map[*Grid]bool{base: true, closed: false, g: true} {
				if _, err := new(Finder).Find(grid, Cell{0, 0}, Cell{4, 0}); (err == nil) != want || grid.Walkable(door) != want {
					t.Errorf("the door should be open: %v; got %v", want, err)
				}
			}
			if g.closed != 0 || g.freed != 0 {
				t.Error("a grid that is as it was made does not use its tables")
			}
		})
	}
	group.Wait()
}

func TestRegionsFollowEverySingleChange(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	// Near the percolation threshold, many single cells join or part regions.
	g, _ := NewGrid(130, 70, func(int, int) bool { return r.IntN(100) < 40 })
	for step := range 400 {
		c := randomCell(r, g)
		if step%2 == 0 {
			c.X = 62 + r.IntN(2) // at the edge of a block
		}
		g.SetBlocked(c, g.Walkable(c))
		from := Cell{c.X + r.IntN(3) - 1, c.Y + r.IntN(3) - 1}
		if !g.Walkable(from) {
			continue
		}
		for i, length := range dijkstra(g, from) {
			if to := (Cell{i % 130, i / 130}); g.Connected(from, to) == math.IsInf(length, 1) {
				t.Fatalf("step %d: %v to %v is %v long, but Connected disagrees", step, from, to, length)
			}
		}
	}
}

func TestNearestEqualsLookingAtEveryCell(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	g, _ := NewGrid(30, 20, func(int, int) bool { return r.IntN(30) > 0 })
	for range 2000 {
		c, within, best := Cell{r.IntN(50) - 10, r.IntN(40) - 10}, r.IntN(12), math.MaxInt
		distance := func(o Cell) int { return (o.X-c.X)*(o.X-c.X) + (o.Y-c.Y)*(o.Y-c.Y) }
		for y := c.Y - within; y <= c.Y+within; y++ {
			for x := c.X - within; x <= c.X+within; x++ {
				if g.Walkable(Cell{x, y}) {
					best = min(best, distance(Cell{x, y}))
				}
			}
		}
		if got, ok := g.Nearest(c, within); ok != (best < math.MaxInt) || ok && (distance(got) != best || !g.Walkable(got)) {
			t.Fatalf("%v within %d: got %v, %v", c, within, got, ok)
		}
	}
}

// touchesWall tests a segment against every closed square. It is exact for multiples of 1/32.
func touchesWall(g *Grid, a, b Point) bool {
	for y := -1; y <= g.Height(); y++ {
		for x := -1; x <= g.Width(); x++ {
			fx, fy := float64(x), float64(y)
			if g.Walkable(Cell{x, y}) || max(a.X, b.X) < fx || min(a.X, b.X) > fx+1 || max(a.Y, b.Y) < fy || min(a.Y, b.Y) > fy+1 {
				continue
			}
			lo, hi := math.Inf(1), math.Inf(-1)
			for _, corner := range rectangle(Point{fx, fy}, 1, 1) {
				lo, hi = min(lo, side(a, b, corner)), max(hi, side(a, b, corner))
			}
			if lo <= 0 && hi >= 0 {
				return true
			}
		}
	}
	return false
}

func TestSightAndCastsStopAtTheFirstTouchOfAWall(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 60 {
		g, _ := NewGrid(9, 9, func(int, int) bool { return r.IntN(12) == 0 })
		for range 1000 {
			parts := []int{1, 2, 4, 32}[r.IntN(4)]
			point := func() Point {
				return Point{float64(r.IntN(9*parts+1)) / float64(parts), float64(r.IntN(9*parts+1)) / float64(parts)}
			}
			a, b := point(), point()
			want := !touchesWall(g, a, b)
			if g.LineOfSight(a, b) != want {
				t.Fatalf("%v to %v: want %v", a, b, want)
			}
			if from, to := a.Cell(), b.Cell(); g.Walkable(from) && g.Walkable(to) {
				if visible, _ := g.sees(from, to); visible == touchesWall(g, from.Center(), to.Center()) {
					t.Fatalf("%v to %v: sees gives %v", from, to, visible)
				}
			}
			length := math.Hypot(b.X-a.X, b.Y-a.Y)
			if length == 0 {
				continue
			}
			dir := Point{(b.X - a.X) / length, (b.Y - a.Y) / length}
			got := g.Cast(a, dir, length+1e-6)
			short := Point{a.X + dir.X*(got-1e-5), a.Y + dir.Y*(got-1e-5)}
			if (got == length+1e-6) != want || got > 0 && touchesWall(g, a, short) {
				t.Fatalf("%v to %v: the cast goes %v of %v", a, b, got, length)
			}
		}
	}
}

func TestWildPointsGetTameAnswers(t *testing.T) {
	g, inside := drawn("...", "..."), Point{0.5, 0.5}
	zones := []Zone{{Width: 2, Height: 2}, {Shape: ShapeEllipse, Width: 2, Height: 2}, {Shape: ShapePolygon, Width: 2, Height: 2}}
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e18, 1 << 32} {
		for _, p := range []Point{{v, 0.5}, {0.5, v}, {v, v}} {
			if g.Walkable(p.Cell()) || g.LineOfSight(inside, p) || g.LineOfSight(p, inside) || g.Cast(p, Point{1, 0}, 5) != 0 {
				t.Errorf("%v counts as on the map", p)
			}
			if d := g.Cast(inside, p, math.Inf(1)); !(d >= 0 && d <= 3) {
				t.Errorf("a cast along %v goes %v", p, d)
			}
			for _, z := range zones {
				if z.Contains(p) || z.Crosses(p, p) {
					t.Errorf("a %v contains %v", z.Shape, p)
				}
			}
		}
	}
	if d := g.Cast(inside, Point{1, 0}, math.Inf(1)); d != 2.5 {
		t.Errorf("the edge is %v away", d)
	}
}

func TestZonesContainWhatTheyShould(t *testing.T) {
	line := Zone{Shape: ShapePolyline, Points: []Point{{1, 1}, {5, 1}, {5, 4}}}
	notch := Zone{Shape: ShapePolygon, Points: []Point{{1, 1}, {5, 1}, {5, 5}, {3, 2}, {1, 5}}}
	line.fit(line.Points)
	notch.fit(notch.Points)
	r := rand.New(rand.NewPCG(4, 4))
	for _, c := range []struct {
		zone    Zone
		in, out []Point
	}{
		{Zone{X: 1, Y: 2, Width: 3, Height: 1}, []Point{{1, 2}, {3.99, 2.99}}, []Point{{4, 2.5}, {2, 3}, {0.99, 2}}},
		{Zone{Shape: ShapePoint, X: 2.3, Y: 2.9}, []Point{{2, 2}, {2.9, 2.1}}, []Point{{2.3, 3}, {1.9, 2.9}}},
		{Zone{X: 2, Y: 2}, []Point{{2.5, 2.5}}, []Point{{1.5, 1.5}, {3, 2}}},
		{Zone{Shape: ShapeEllipse, X: 1, Y: 1, Width: 4, Height: 2}, []Point{{3, 2}, {1.1, 2}}, []Point{{1.2, 1.2}, {3, 3.1}}},
		{notch, []Point{{3, 1.5}, {1.2, 4}}, []Point{{3, 3}, {0, 2}}},
		{line, []Point{{3, 1.4}, {5.4, 3}}, []Point{{3, 2.5}, {6, 1}}},
	} {
		z := &c.zone
		for i, p := range append(c.in, c.out...) {
			if z.Contains(p) != (i < len(c.in)) {
				t.Errorf("%+v: Contains(%v) is %v", *z, p, z.Contains(p))
			}
		}
		for range 1000 {
			a, b := Point{r.Float64() * 6, r.Float64() * 6}, Point{r.Float64() * 6, r.Float64() * 6}
			sampled := func(n float64) (inside bool) {
				for s := 0.0; s <= n && !inside; s++ {
					inside = z.Contains(Point{a.X + (b.X-a.X)*s/n, a.Y + (b.Y-a.Y)*s/n})
				}
				return inside
			}
			if got := z.Crosses(a, b); got != sampled(200) && got != sampled(1e5) {
				t.Fatalf("%+v: Crosses(%v, %v) is %v", *z, a, b, got)
			}
		}
	}
	square := Zone{X: 1, Y: 1, Width: 1, Height: 1}
	if !square.Crosses(Point{0, 2}, Point{2, 0}) || square.Crosses(Point{1, 3}, Point{3, 1}) || square.Crosses(Point{2, 0}, Point{2, 3}) {
		t.Error("Crosses does not keep a rectangle half-open")
	}
}
