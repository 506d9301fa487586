package maps

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// cheapestWalk relaxes every step until nothing changes.
func cheapestWalk(g *Grid, w *Walker, from, to Cell) float64 {
	costs := map[Cell]float64{from: 0}
	for queue := []Cell{from}; len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		for i := range 9 {
			next := Cell{c.X + i%3 - 1, c.Y + i/3 - 1}
			if !finite(w.rate(g, next.X, next.Y) + w.rate(g, next.X, c.Y) + w.rate(g, c.X, next.Y)) {
				continue
			}
			cost := costs[c] + math.Hypot(float64(i%3-1), float64(i/3-1))*(w.rate(g, c.X, c.Y)+w.rate(g, next.X, next.Y))/2
			if known, reached := costs[next]; !reached || cost < known-1e-9 {
				costs[next], queue = cost, append(queue, next)
			}
		}
	}
	if cost, reached := costs[to]; reached {
		return cost
	}
	return math.Inf(1)
}

func TestAWalkersPathIsTheCheapestAndLeavesItRoom(t *testing.T) {
	const side = 36
	random, found := rand.New(rand.NewPCG(4, 5)), 0
	f := Finder{Range: -1}
	for round := range 300 {
		width := 1 + round%3
		g, _ := NewGrid(side, side, func(int, int) bool { return random.IntN(5*width*width) == 0 })
		m := &Map{Grid: g, Areas: []Area{{"road", 0.5}, {"Swamp", 2}, {"lava", 1}}}
		for range side * side {
			m.CellAreas = append(m.CellAreas, uint8(random.IntN(10)/3))
		}
		w := m.Walker(width, map[string]float64{"swamp": 3, "lava": math.Inf(1)})
		a, b := Cell{random.IntN(side), random.IntN(side)}, Cell{random.IntN(side), random.IntN(side)}
		if !finite(w.rate(g, a.X, a.Y)) {
			continue
		}
		at, want := w.fromAnchor(a.Center()), cheapestWalk(g, w, a, b)
		route, err := f.FindFor(g, w, at, w.fromAnchor(b.Center()))
		if !finite(want) != errors.Is(err, ErrUnreachable) || route.Cost > want+0.01 {
			t.Fatalf("round %d: got %v and %v, want a cost of %v", round, route, err, want)
		}
		for _, p := range route.Points {
			for i := range width * width {
				shift := func(p Point) Point { return w.toAnchor(p).plus(Point{float64(i % width), float64(i / width)}) }
				if !g.LineOfSight(shift(at), shift(p)) || !finite(w.Cost(g, at, p)) {
					t.Fatalf("round %d: a walker %d wide does not pass from %v to %v", round, width, at, p)
				}
			}
			at = p
			found++
		}
	}
	if found < 500 {
		t.Errorf("only %d legs were checked", found)
	}
}

func TestAWideWalkerLeavesAWallAndASearchPastItsLimitHurries(t *testing.T) {
	g, _ := NewGrid(400, 400, func(x, y int) bool { return x == 9 && y != 5 && y < 20 })
	m := &Map{Grid: g, Areas: []Area{{"road", 0.1}}, CellAreas: make([]uint8, 400*400)}
	f := Finder{Limit: 8000}
	route, err := f.FindFor(g, m.Walker(3, nil), Point{8.5, 5.5}, Point{390, 390})
	if err != nil || route.Points[0] != (Point{7.5, 5.5}) || route.Points[1].Y < 20 || route.Work > 9000 {
		t.Errorf("got %v and %v", route, err)
	}
	if w := m.Walker(1, map[string]float64{"road": 10}); w != nil {
		t.Errorf("a walker with even costs is %+v", w)
	}
}

func TestAreasComeFromTilesAndZonesAndAreWrittenAgain(t *testing.T) {
	const tmx = `<map orientation="orthogonal" width="4" height="1" tilewidth="8" tileheight="8">
<tileset firstgid="1"><tile id="0"><properties><property name="path_cost" value="0.5"/></properties></tile>
<tile id="1"><properties><property name="path_area" value="swamp"/></properties></tile></tileset>
<layer name="ground" width="4" height="1"><data encoding="csv">1,2,3,1</data></layer>
<objectgroup><object id="1" x="24" y="0" width="8" height="8"><properties>
<property name="path_area" value="fire"/><property name="path_cost" value="9"/></properties></object></objectgroup></map>`
	const ldtk = `{"defs":{"layers":[{"identifier":"Areas","intGridValues":[{"value":2,"identifier":"swamp"}]}]},
"levels":[{"identifier":"L","pxWid":16,"pxHei":8,"layerInstances":[
{"__identifier":"Areas","__type":"IntGrid","__gridSize":8,"__cWid":2,"__cHei":1,"intGridCsv":[0,2]}]}]}`
	load := func(name, text string) (*Map, error) {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return Load(path, Options{})
	}
	m, err := load("a.tmx", tmx)
	for _, format := range []Format{FormatTiledXML, FormatTiledJSON, FormatHotbay, FormatHotbay} {
		if err != nil || !reflect.DeepEqual(m.Areas, []Area{{"", 0.5}, {"swamp", 1}, {"fire", 9}}) || string(m.CellAreas) != "\x01\x02\x00\x03" {
			t.Fatalf("before %s: got %+v and %v", format, m, err)
		}
		data, _ := m.Encode(format, Options{})
		m, err = load("b", string(data))
	}
	if m, err = load("a.ldtk", ldtk); err != nil || m.Areas[0].Name != "swamp" || string(m.CellAreas) != "\x00\x01" || !m.Grid.Walkable(Cell{1, 0}) {
		t.Errorf("got %+v and %v", m, err)
	}
	for _, cost := range []string{`"0.5"`, `"9"`} {
		if _, err := load("a.tmx", strings.Replace(tmx, cost, `"free"`, 1)); err == nil || !strings.Contains(err.Error(), `path_cost is "free"`) {
			t.Errorf("got %v", err)
		}
	}
}
