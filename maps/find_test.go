package maps

import (
	"container/heap"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// sharedData returns a folder of outside test files, and skips the test where they are absent.
func sharedData(t testing.TB, name string) string {
	dir := filepath.Join("..", "..", "shared", "data", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("%s is absent; the package's own fixtures cover the same ground", dir)
	}
	return dir
}

func mustLoad(t testing.TB, path string, o Options) *Map {
	t.Helper()
	m, err := Load(path, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// drawn makes a grid from rows in which # is blocked.
func drawn(rows ...string) *Grid {
	g, err := NewGrid(len(rows[0]), len(rows), func(x, y int) bool { return rows[y][x] == '#' })
	if err != nil {
		panic(err)
	}
	return g
}

// randomGrid mixes noise and long walls, in sizes on both sides of a word and a block.
func randomGrid(r *rand.Rand, maxSide int) *Grid {
	width, height := 1+r.IntN(maxSide), 1+r.IntN(maxSide)
	blocked := make([]bool, width*height)
	noise := []float64{0, 0.01, 0.05, 0.2, 0.35}[r.IntN(5)]
	for i := range blocked {
		blocked[i] = r.Float64() < noise
	}
	for range r.IntN(20) {
		x0, y0, w, h := r.IntN(width), r.IntN(height), 1+r.IntN(width), 1+r.IntN(3)
		if r.IntN(2) == 0 {
			w, h = 1+r.IntN(3), 1+r.IntN(height)
		}
		for y := y0; y < min(y0+h, height); y++ {
			for x := x0; x < min(x0+w, width); x++ {
				blocked[y*width+x] = true
			}
		}
	}
	g, _ := NewGrid(width, height, func(x, y int) bool { return blocked[y*width+x] })
	return g
}

var methods = []string{"hubs", "landmarks", "jumps"}

// withMethod makes a small new grid use the search that a larger one would get.
func withMethod(g *Grid, method string) *Grid {
	switch c := g.corners; {
	case method == "jumps":
		g.corners = nil
	case method == "landmarks" && c.hubs != nil:
		c.hubs = nil
		c.findEdges(g)
		c.landmarks = placeLandmarks(c)
	}
	return g
}

func randomCell(r *rand.Rand, g *Grid) Cell { return Cell{r.IntN(g.Width()), r.IntN(g.Height())} }

type visit struct {
	cell Cell
	cost float64
}

type visits []visit

func (v visits) Len() int           { return len(v) }
func (v visits) Less(i, j int) bool { return v[i].cost < v[j].cost }
func (v visits) Swap(i, j int)      { v[i], v[j] = v[j], v[i] }
func (v *visits) Push(x any)        { *v = append(*v, x.(visit)) }
func (v *visits) Pop() any {
	last := (*v)[len(*v)-1]
	*v = (*v)[:len(*v)-1]
	return last
}

// dijkstra returns the length of the best walk to each cell, row by row.
func dijkstra(g *Grid, from Cell) []float64 {
	best := make([]float64, g.Width()*g.Height())
	for i := range best {
		best[i] = math.Inf(1)
	}
	best[from.Y*g.Width()+from.X] = 0
	for open := (visits{{from, 0}}); len(open) > 0; {
		at := heap.Pop(&open).(visit)
		for d := range 9 {
			dx, dy := d%3-1, d/3-1
			to := Cell{at.cell.X + dx, at.cell.Y + dy}
			if !g.Walkable(to) || !g.Walkable(Cell{to.X, at.cell.Y}) || !g.Walkable(Cell{at.cell.X, to.Y}) {
				continue
			}
			if cost, i := at.cost+math.Sqrt(float64(dx*dx+dy*dy)), to.Y*g.Width()+to.X; cost < best[i]-1e-9 {
				best[i] = cost
				heap.Push(&open, visit{to, cost})
			}
		}
	}
	return best
}

// checkWalkable holds a path to its promises, by LineOfSight, which the search does not use.
func checkWalkable(t *testing.T, g *Grid, path Path, from, to Cell) {
	t.Helper()
	points := path.Points
	if points[0] != from || points[len(points)-1] != to {
		t.Fatalf("path %v does not lead from %v to %v", points, from, to)
	}
	var length float64
	for i := 1; i < len(points); i++ {
		a, b := points[i-1].Center(), points[i].Center()
		if a == b || !g.LineOfSight(a, b) {
			t.Fatalf("%v to %v: the leg from %v to %v is empty or touches a wall", from, to, a, b)
		}
		if i > 1 && g.LineOfSight(points[i-2].Center(), b) {
			t.Fatalf("%v to %v: point %v is not needed", from, to, a)
		}
		length += math.Hypot(a.X-b.X, a.Y-b.Y)
	}
	if math.Abs(length-path.Length) > 1e-6 || path.Length > path.GridLength {
		t.Fatalf("%v to %v: length %v, measured %v, on the grid %v", from, to, path.Length, length, path.GridLength)
	}
}

func TestSearchEqualsDijkstraWhileCellsAreBlockedAndFreed(t *testing.T) {
	var f Finder
	for seed := range uint64(180) {
		r := rand.New(rand.NewPCG(seed, 1))
		g := withMethod(randomGrid(r, []int{12, 40, 150}[seed%3]), methods[seed/3%3])
		for round := range 8 {
			if from := randomCell(r, g); g.Walkable(from) {
				want := dijkstra(g, from)
				for range 40 {
					to := randomCell(r, g)
					if !g.Walkable(to) {
						continue
					}
					path, err := f.Find(g, from, to)
					best := want[to.Y*g.Width()+to.X]
					if math.IsInf(best, 1) {
						if !errors.Is(err, ErrUnreachable) || path.Work != 1 {
							t.Fatalf("seed %d, round %d: %v to %v is unreachable, got %+v, %v", seed, round, from, to, path, err)
						}
						continue
					}
					if err != nil || math.Abs(path.GridLength-best) > 1e-6 {
						t.Fatalf("seed %d, round %d: %v to %v is %v, got %+v, %v", seed, round, from, to, best, path, err)
					}
					checkWalkable(t, g, path, from, to)
				}
			}
			// The first rounds change nothing, the next only block, and the rest also free.
			for range max(round-1, 0) {
				c, blocked, step := randomCell(r, g), round < 5 || r.IntN(2) == 0, r.IntN(2)
				for range 1 + r.IntN(2)*r.IntN(g.Width()) {
					g.SetBlocked(c, blocked)
					c = Cell{c.X + step, c.Y + 1 - step}
				}
			}
		}
	}
}

type scenario struct {
	from, to Cell
	length   float64
}

func scenarios(t testing.TB, file string) (all []scenario) {
	text, err := os.ReadFile(file + ".scen")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 9 {
			var s scenario
			if _, err := fmt.Sscan(strings.Join(fields[4:], " "), &s.from.X, &s.from.Y, &s.to.X, &s.to.Y, &s.length); err != nil {
				t.Fatal(err)
			}
			all = append(all, s)
		}
	}
	return all
}

func TestEveryMovingAIQueryHasItsListedLength(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(sharedData(t, "movingai"), "*.map"))
	var f Finder
	checked := 0
	for _, file := range files {
		g := mustLoad(t, file, Options{}).Grid
		for _, s := range scenarios(t, file) {
			if !g.Walkable(s.from) || !g.Walkable(s.to) {
				continue
			}
			checked++
			path, err := f.Find(g, s.from, s.to)
			if s.length == 0 && s.from != s.to {
				if !errors.Is(err, ErrUnreachable) {
					t.Fatalf("%s: %v has no path, got %v", file, s, err)
				}
				continue
			}
			if err != nil || math.Abs(path.GridLength-s.length) > 0.0051+1e-5*s.length {
				t.Fatalf("%s: %v: got %v, %v", file, s, path.GridLength, err)
			}
			checkWalkable(t, g, path, s.from, s.to)
		}
	}
	if checked == 0 {
		t.Fatal("no query was checked")
	}
	t.Logf("%d queries", checked)
}

func TestOpenGroundGivesTwoPoints(t *testing.T) {
	g, _ := NewGrid(300, 200, nil)
	path, err := new(Finder).Find(g, Cell{3, 190}, Cell{280, 7})
	if err != nil || !slices.Equal(path.Points, []Cell{{3, 190}, {280, 7}}) || math.Abs(path.GridLength-(94+183*math.Sqrt2)) > 1e-9 {
		t.Fatalf("got %+v, %v", path, err)
	}
}

func TestBlockedEndsMoveToTheNearestUsefulCell(t *testing.T) {
	g := drawn(
		"....#....###.",
		"....#....###.",
		".........###.",
	)
	for name, c := range map[string]struct {
		within               int
		from, to, start, end Cell
		err                  error
	}{
		"the shorter walk from the left":  {0, Cell{0, 0}, Cell{4, 0}, Cell{0, 0}, Cell{3, 0}, nil},
		"the shorter walk from the right": {0, Cell{8, 0}, Cell{4, 0}, Cell{8, 0}, Cell{5, 0}, nil},
		"reachable before nearer":         {0, Cell{0, 2}, Cell{11, 2}, Cell{0, 2}, Cell{8, 2}, nil},
		"out of range":                    {2, Cell{0, 2}, Cell{11, 2}, Cell{}, Cell{}, ErrUnreachable},
		"moving turned off":               {-1, Cell{0, 0}, Cell{4, 0}, Cell{}, Cell{}, ErrUnreachable},
		"a walkable target stays":         {0, Cell{0, 2}, Cell{12, 2}, Cell{}, Cell{}, ErrUnreachable},
		"a start steps toward the goal":   {0, Cell{10, 1}, Cell{12, 0}, Cell{12, 1}, Cell{12, 0}, nil},
		"a start jumps no wall":           {0, Cell{9, 1}, Cell{12, 0}, Cell{}, Cell{}, ErrUnreachable},
		"a target beside the map":         {0, Cell{3, 1}, Cell{-3, 1}, Cell{3, 1}, Cell{0, 1}, nil},
		"a target far away":               {math.MaxInt, Cell{3, 1}, Cell{math.MinInt, math.MaxInt}, Cell{}, Cell{}, ErrUnreachable},
	} {
		path, err := (&Finder{Range: c.within}).Find(g, c.from, c.to)
		if !errors.Is(err, c.err) || err == nil && (path.Points[0] != c.start || path.Points[len(path.Points)-1] != c.end) {
			t.Errorf("%s: got %v, %v", name, path.Points, err)
		}
	}
}

// noisyGrid has a path along its open top row and right column, but no direct one.
func noisyGrid(method string) (g *Grid, from, to Cell) {
	r := rand.New(rand.NewPCG(5, 5))
	g, _ = NewGrid(80, 80, func(x, y int) bool { return y > 0 && x < 79 && r.IntN(4) == 0 })
	return withMethod(g, method), Cell{0, 0}, Cell{79, 79}
}

func TestASearchStopsAtItsLimit(t *testing.T) {
	for _, method := range methods {
		g, from, to := noisyGrid(method)
		full, err := new(Finder).Find(g, from, to)
		if err != nil {
			t.Fatal(err)
		}
		g.SetBlocked(full.Points[1], true) // so that no method has the answer ready
		if path, err := (&Finder{Limit: 5}).Find(g, from, to); !errors.Is(err, ErrLimit) || path.Work < 5 || path.Work > 30 {
			t.Errorf("%s: got %+v, %v", method, path, err)
		}
	}
}

func TestAQueryAllocatesOnlyItsResult(t *testing.T) {
	for _, method := range methods {
		g, from, to := noisyGrid(method)
		var f Finder
		query := func() {
			if _, err := f.Find(g, from, to); err != nil {
				t.Fatal(err)
			}
		}
		query()
		if n := testing.AllocsPerRun(20, query); n != 1 {
			t.Errorf("%s: %v allocations", method, n)
		}
	}
}

func TestAnswersDoNotDependOnWhatAFinderDidBefore(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	var grids []*Grid
	for i := range 12 {
		grids = append(grids, withMethod(randomGrid(r, 70), methods[i%3]))
	}
	var used Finder
	for range 4 * hubRounds {
		g := grids[r.IntN(len(grids))]
		from, to := randomCell(r, g), randomCell(r, g)
		got, _ := used.Find(g, from, to)
		if want, _ := new(Finder).Find(g, from, to); !reflect.DeepEqual(got, want) {
			t.Fatalf("%v to %v: got %+v, want %+v", from, to, got, want)
		}
	}
}

func TestAWalkTooLongForTheTablesIsStillFound(t *testing.T) {
	const side = 400
	g, _ := NewGrid(side, side-1, func(x, y int) bool { return y%2 == 1 && x != (1-y/2%2)*(side-1) })
	path, err := new(Finder).Find(g, Cell{0, 0}, Cell{0, side - 2})
	if want := float64(side/2*(side-1) + side - 2); err != nil || path.GridLength != want || g.corners != nil {
		t.Fatalf("got %v, %v, want %v", path.GridLength, err, want)
	}
}
