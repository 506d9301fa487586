package maps

import (
	"fmt"
	"slices"
)

// maxCheckedCells bounds the cells that Check looks at for all zones together.
const maxCheckedCells = 8 * MaxCells

// Check returns the map's Warnings, and then what else looks like a designer's slip: no walkable
// ground, or a zone that is outside the map, wholly blocked, or cut off from the largest open area.
func (m *Map) Check() []string {
	g, problems := m.Grid, slices.Clone(m.Warnings)
	sizes, largest := map[int]int{}, anyRegion
	for y := range g.height {
		for x := 0; x < g.width; x++ {
			if !g.rows.has(x, y) {
				run, region := g.rows.next(g.rows.bit(x, y), 1), g.region(Cell{x, y})
				if sizes[region] += run; sizes[region] > sizes[largest] {
					largest = region
				}
				x += run
			}
		}
	}
	if largest == anyRegion {
		return append(problems, "every cell is blocked; see whether a ground layer counts as a collision layer")
	}
	budget := maxCheckedCells
	for i := range m.Zones {
		z := &m.Zones[i]
		lo, hi := z.cells()
		lo, hi = Cell{max(lo.X, 0), max(lo.Y, 0)}, Cell{min(hi.X, g.width), min(hi.Y, g.height)}
		problem := "is outside the map"
		if lo.X < hi.X && lo.Y < hi.Y {
			problem = "covers no walkable cell"
		}
		for y := lo.Y; y < hi.Y && problem != ""; y++ {
			for x := lo.X; x < hi.X && problem != ""; x++ {
				if budget -= 1 + len(z.Points); budget < 0 {
					return append(problems, fmt.Sprintf("the last %d zones were not checked: there are too many large ones", len(m.Zones)-i))
				}
				if g.rows.has(x, y) || !z.overlaps(Cell{x, y}) {
					continue
				}
				problem = "cannot be reached from the largest open area"
				if g.region(Cell{x, y}) == largest {
					problem = ""
				}
			}
		}
		if problem != "" {
			problems = append(problems, fmt.Sprintf("zone %d %q at (%.6g,%.6g) %s", z.ID, z.Name, z.X, z.Y, problem))
		}
	}
	return problems
}

// overlaps reports whether the zone reaches into a cell.
func (z *Zone) overlaps(c Cell) bool {
	corners := rectangle(Point{float64(c.X) + overlap, float64(c.Y) + overlap}, 1-2*overlap, 1-2*overlap)
	for i, p := range corners {
		if z.Crosses(p, corners[(i+1)%4]) {
			return true
		}
	}
	lo, hi := z.cells()
	return lo == c && hi == Cell{c.X + 1, c.Y + 1}
}
