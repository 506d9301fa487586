package mesh

import (
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// loadFiles loads the first of some files, which are given as names and contents in turn.
func loadFiles(files ...string) (*Mesh, error) {
	l := &loader{open: func(path string, _ int) ([]byte, error) {
		for i := 0; i < len(files); i += 2 {
			if filepath.Base(path) == files[i] {
				return []byte(files[i+1]), nil
			}
		}
		return nil, fs.ErrNotExist
	}}
	return l.load(files[0])
}

func mustLoad(t testing.TB, files ...string) *Mesh {
	t.Helper()
	m, err := loadFiles(files...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func fixture(t testing.TB, name string) *Mesh {
	t.Helper()
	m, err := Load(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join("../../../shared/data/navmesh", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the outside test data is absent: %v", err)
	}
	return path
}

// objFace writes a face with vertices of its own, as Unity does.
func objFace(points ...Point) (text string) {
	face := "f"
	for i, p := range points {
		text += fmt.Sprintf("v %v %v %v\n", p.X, p.Y, p.Z)
		face += fmt.Sprint(" ", i-len(points))
	}
	return text + face + "\n"
}

func floor(x0, z0, x1, z1, y float64) string {
	return objFace(Point{x0, y, z0}, Point{x0, y, z1}, Point{x1, y, z1}, Point{x1, y, z0})
}

func at(t testing.TB, m *Mesh, p Point) Pos {
	t.Helper()
	pos, ok := new(Finder).Nearest(m, p)
	if !ok {
		t.Fatalf("%v is not on the mesh", p)
	}
	return pos
}

// unlabelled returns the mesh as it would be if it were too large for hub labels.
func unlabelled(m *Mesh) *Mesh {
	clone, g := m.Clone(), *m.ground
	g.hubs, clone.ground = nil, &g
	return clone
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }

// walkPath fails unless every leg of a path is a link or can be walked, on the floors that the path names.
// It walks each leg in several steps, as a scene does.
func walkPath(t *testing.T, m *Mesh, walker *Walker, path Path) {
	t.Helper()
	f := Finder{Walker: walker}
	for i := 1; i < len(path.Points); i++ {
		from, to := path.Points[i-1], path.Points[i]
		if l := to.Link; l != nil {
			joins := func(a, b Pos) bool {
				return a.plan().minus(from.plan()).length()+b.plan().minus(to.plan()).length() < 0.01
			}
			if !joins(l.From, l.To) && (!l.BothWays || !joins(l.To, l.From)) {
				t.Fatalf("leg %d of %v is not its link %v", i, path.Points, l)
			}
			continue
		}
		for _, steps := range []int{1, 3} {
			pos := from.Pos
			for step := 1; step <= steps; step++ {
				share := float64(step) / float64(steps)
				hit := f.Cast(m, pos, Point{mix(from.X, to.X, share), mix(from.Y, to.Y, share), mix(from.Z, to.Z, share)})
				if hit.Stopped {
					t.Fatalf("leg %d of %v leaves the mesh at %v, in step %d of %d", i, path.Points, hit, step, steps)
				}
				pos = hit.Pos
			}
			// The polygons around a vertex on a tile's border may differ by a step.
			if !near(pos.Y, to.Y, 1.9) {
				t.Fatalf("leg %d of %v ends on another floor, at %v", i, path.Points, pos)
			}
		}
	}
}

func randomPos(m *Mesh, random *rand.Rand) Pos {
	t := random.Int32N(int32(len(m.triangles)))
	c := m.corners(t)
	p := c[0].plan().toward(c[1].plan(), random.Float64()).toward(c[2].plan(), random.Float64())
	if random.IntN(8) == 0 {
		p = c[0].plan().toward(c[1].plan(), float64(random.IntN(2))/2)
	}
	return Pos{Point{p.x, m.height(t, p), p.z}, int(m.triangles[t].polygon)}
}

// checkRandomPaths holds the labels and the search against each other, and both against the ground.
func checkRandomPaths(t *testing.T, m *Mesh, count int) (found int) {
	t.Helper()
	var f Finder
	random, searched := rand.New(rand.NewPCG(1, 2)), unlabelled(m)
	for range count {
		from, to := randomPos(m, random), randomPos(m, random)
		var lengths []float64
		for _, m := range []*Mesh{m, searched} {
			path, err := f.Find(m, from, to)
			if (err == nil) != f.Reachable(m, from, to) {
				t.Fatalf("%v to %v: Reachable does not agree with %v", from, to, err)
			}
			walkPath(t, m, nil, path)
			lengths = append(lengths, path.Cost)
		}
		if !near(lengths[0], lengths[1], 1e-3) {
			t.Fatalf("%v to %v: labels and search give %v", from, to, lengths)
		}
		if lengths[0] > 0 {
			found++
		}
	}
	return found
}

// A cellWorld is a level floor of square cells, in which no two walls touch only at a corner.
type cellWorld [worldSide][worldSide]bool

const worldSide = 12

func (w *cellWorld) open(x, z int) bool {
	return x >= 0 && z >= 0 && x < worldSide && z < worldSide && w[x][z]
}

func randomWorld(random *rand.Rand) *cellWorld {
	w, walls := new(cellWorld), 0.05+0.2*random.Float64()
	for i := range worldSide * worldSide {
		w[i/worldSide][i%worldSide] = random.Float64() > walls
	}
	for changed := true; changed; {
		changed = false
		for i := range worldSide * worldSide {
			x, z := i/worldSide, i%worldSide
			if a, b := w.open(x, z), w.open(x+1, z); a != b && a == w.open(x+1, z+1) && b == w.open(x, z+1) {
				w[x][z], w[x+1][z], changed = false, false, true
			}
		}
	}
	return w
}

// obj lays strips of random lengths, which meet in T-junctions.
func (w *cellWorld) obj(random *rand.Rand, place func(x, z float64) Point) string {
	var text strings.Builder
	for x := range worldSide {
		for z := 0; z < worldSide; z++ {
			start := z
			for w.open(x, z) && w.open(x, z+1) && random.IntN(3) > 0 {
				z++
			}
			if x0, z0, x1, z1 := float64(x), float64(start), float64(x+1), float64(z+1); w.open(x, z) {
				text.WriteString(objFace(place(x0, z0), place(x0, z1), place(x1, z1), place(x1, z0)))
			}
		}
	}
	return text.String()
}

// sees reports whether a segment stays in the open cells, with their outlines.
func (w *cellWorld) sees(a, b xz) bool {
	cuts := []float64{0, 1}
	for line := range worldSide + 1 {
		for _, share := range []float64{(float64(line) - a.x) / (b.x - a.x), (float64(line) - a.z) / (b.z - a.z)} {
			if share > 0 && share < 1 {
				cuts = append(cuts, share)
			}
		}
	}
	slices.Sort(cuts)
	for i := 1; i < len(cuts); i++ {
		p, open := a.toward(b, (cuts[i-1]+cuts[i])/2), false
		for _, d := range []xz{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
			open = open || w.open(int(math.Floor(p.x+d.x*1e-9)), int(math.Floor(p.z+d.z*1e-9)))
		}
		if !open {
			return false
		}
	}
	return true
}

// shortest tries every way over the corners of walls.
func (w *cellWorld) shortest(from, to xz) float64 {
	points := []xz{from, to}
	for i := range worldSide * worldSide {
		x, z, open := i/worldSide, i%worldSide, 0
		for k := range 4 {
			if w.open(x-k/2, z-k%2) {
				open++
			}
		}
		if open == 3 {
			points = append(points, xz{float64(x), float64(z)})
		}
	}
	lengths := slices.Repeat([]float64{math.Inf(1)}, len(points))
	lengths[0] = 0
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for j, p := range points {
			i := queue[0]
			if length := lengths[i] + p.minus(points[i]).length(); length < lengths[j]-1e-9 && w.sees(points[i], p) {
				lengths[j], queue = length, append(queue, j)
			}
		}
	}
	return lengths[1]
}

// randomPoint is often on a cell's edge or corner.
func (w *cellWorld) randomPoint(random *rand.Rand) xz {
	for {
		if x, z := random.IntN(worldSide), random.IntN(worldSide); w.open(x, z) {
			return xz{float64(x) + float64(random.IntN(4))/4, float64(z) + float64(random.IntN(4))/4}
		}
	}
}
