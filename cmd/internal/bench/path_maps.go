package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/hotbay-engine/hotbay/maps"
)

// The kinds of map, which have different targets.
const (
	pathGame  = "game" // cities too
	pathNoise = "noise"
	pathOther = "other" // rooms and mazes
)

type pathQuery struct{ from, to maps.Cell }

type pathMap struct {
	name, kind string
	grid       *maps.Grid
	queries    []pathQuery
}

// movingAIMaps loads each map of a folder with n evenly spaced queries of those that have a path.
func movingAIMaps(dir string, n int) ([]pathMap, error) {
	entries, err := os.ReadDir(dir)
	if os.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var all []pathMap
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".map.scen")
		if !ok {
			continue
		}
		m, err := maps.Load(filepath.Join(dir, name+".map"), maps.Options{})
		if err != nil {
			return nil, err
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		var usable []pathQuery
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			if len(fields) != 9 {
				continue
			}
			var q pathQuery
			if _, err := fmt.Sscan(strings.Join(fields[4:8], " "), &q.from.X, &q.from.Y, &q.to.X, &q.to.Y); err != nil {
				return nil, fmt.Errorf("%s: %q: %w", entry.Name(), line, err)
			}
			if m.Grid.Connected(q.from, q.to) {
				usable = append(usable, q)
			}
		}
		if len(usable) == 0 {
			return nil, fmt.Errorf("%s has no query with a path", entry.Name())
		}
		p := pathMap{name: name, kind: pathGame, grid: m.Grid}
		if strings.HasPrefix(name, "random") {
			p.kind = pathNoise
		} else if strings.HasPrefix(name, "maze") || strings.Contains(name, "room") {
			p.kind = pathOther
		}
		for i := range n {
			p.queries = append(p.queries, usable[i*len(usable)/n])
		}
		all = append(all, p)
	}
	return all, nil
}

// A pathTerrain draws a square map of any size.
type pathTerrain struct {
	name, kind string
	draw       func(r *rand.Rand, side int, fill func(x, y, width, height int, blocked bool))
}

var pathTerrains = []pathTerrain{
	{"caves", pathGame, func(r *rand.Rand, side int, fill func(int, int, int, int, bool)) {
		fill(0, 0, side, side, true)
		for x, y, steps := side/2, side/2, side*side/250; steps > 0; steps-- {
			dx, dy := r.IntN(3)-1, r.IntN(3)-1
			for range 5 + r.IntN(15) {
				x, y = (x+dx+side)%side, (y+dy+side)%side
				fill(x, y, 6+r.IntN(3), 6+r.IntN(3), false)
			}
		}
	}},
	{"town", pathGame, func(r *rand.Rand, side int, fill func(int, int, int, int, bool)) {
		for range side * side / 900 {
			fill(r.IntN(side), r.IntN(side), 4+r.IntN(30), 4+r.IntN(30), true)
		}
	}},
	{"rooms", pathOther, func(r *rand.Rand, side int, fill func(int, int, int, int, bool)) {
		for y := 0; y < side; y += 16 {
			for x := 0; x < side; x += 16 {
				fill(x, y, 16, 1, true)
				fill(x, y, 1, 16, true)
				fill(x+1+r.IntN(15), y, 1, 1, r.IntN(5) == 0)
				fill(x, y+1+r.IntN(15), 1, 1, r.IntN(5) == 0)
			}
		}
	}},
	{"noise", pathNoise, func(r *rand.Rand, side int, fill func(int, int, int, int, bool)) {
		for i := range side * side {
			fill(i%side, i/side, 1, 1, r.IntN(4) == 0)
		}
	}},
}

func (t pathTerrain) cells(side int) func(x, y int) bool {
	cells := make([]bool, side*side)
	t.draw(rand.New(rand.NewPCG(1, uint64(side))), side, func(x0, y0, width, height int, blocked bool) {
		for y := y0; y < min(y0+height, side); y++ {
			for x := x0; x < min(x0+width, side); x++ {
				cells[y*side+x] = blocked
			}
		}
	})
	return func(x, y int) bool { return cells[y*side+x] }
}

// generatedMaps draws each terrain, with n random queries that have a path.
func generatedMaps(side, n int) ([]pathMap, error) {
	var all []pathMap
	r := rand.New(rand.NewPCG(2, 3))
	for _, t := range pathTerrains {
		grid, err := maps.NewGrid(side, side, t.cells(side))
		if err != nil {
			return nil, err
		}
		p := pathMap{name: t.name, kind: t.kind, grid: grid}
		for len(p.queries) < n {
			q := pathQuery{maps.Cell{X: r.IntN(side), Y: r.IntN(side)}, maps.Cell{X: r.IntN(side), Y: r.IntN(side)}}
			if grid.Connected(q.from, q.to) {
				p.queries = append(p.queries, q)
			}
		}
		all = append(all, p)
	}
	return all, nil
}
