package maps

import (
	"container/heap"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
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
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		g := randomGrid(r, []int{12, 40, 150}[seed%3])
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
