package maps

import "sync/atomic"

// A Grid says which cells can be walked on. Any number of goroutines may read, search and clone a
// grid at once, as long as none of them calls SetBlocked on it.
type Grid struct {
	width, height int
	corners       *cornerGraph // of the grid as it was made; nil if that was too intricate
	closed, freed int          // how many cells differ from then
	*terrain
}

// terrain is the part of a grid that SetBlocked changes. Clones share it until then.
type terrain struct {
	rows, cols plane // a set bit is a blocked cell
	regions    regions
	shared     atomic.Bool
}

// NewGrid asks blocked about each cell once, row by row, and builds the search tables.
// A nil blocked gives open ground.
func NewGrid(width, height int, blocked func(x, y int) bool) (*Grid, error) {
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	t := &terrain{rows: newPlane(width, height), cols: newPlane(height, width)}
	for y := range height {
		for x := range width {
			if blocked == nil || !blocked(x, y) {
				t.rows.flip(x, y)
				t.cols.flip(y, x)
			}
		}
	}
	t.regions = newRegions(&t.rows, height)
	g := &Grid{width: width, height: height, terrain: t}
	g.corners = newCornerGraph(g)
	return g, nil
}

// Width returns the number of columns.
func (g *Grid) Width() int { return g.width }

// Height returns the number of rows.
func (g *Grid) Height() int { return g.height }

func (g *Grid) inside(c Cell) bool { return uint(c.X) < uint(g.width) && uint(c.Y) < uint(g.height) }

// Walkable reports whether c is inside the grid and not blocked.
func (g *Grid) Walkable(c Cell) bool { return g.inside(c) && !g.rows.has(c.X, c.Y) }

// Connected reports, without a search, whether a and b are walkable and a path joins them.
func (g *Grid) Connected(a, b Cell) bool {
	return g.Walkable(a) && g.Walkable(b) && g.region(a) == g.region(b)
}

func (g *Grid) region(c Cell) int { return g.regions.of(&g.rows, c) }

// Clone returns an independent grid in constant time. The two share memory until either changes.
func (g *Grid) Clone() *Grid {
	g.shared.Store(true)
	clone := *g
	return &clone
}

// SetBlocked blocks or frees a cell, and ignores one outside the grid. It repairs only the
// neighbourhood of the cell. The first change, and the first after a Clone, also copies two bits for each cell.
func (g *Grid) SetBlocked(c Cell, blocked bool) {
	if !g.inside(c) || g.rows.has(c.X, c.Y) == blocked {
		return
	}
	if g.shared.Load() {
		g.terrain = &terrain{rows: g.rows.clone(), cols: g.cols.clone(), regions: g.regions.clone()}
	}
	g.rows.flip(c.X, c.Y)
	g.cols.flip(c.Y, c.X)
	g.regions.update(&g.rows, c)
	if g.corners == nil {
		return
	}
	switch wall := !g.corners.made.Walkable(c); {
	case wall && blocked:
		g.freed--
	case wall:
		g.freed++
	case blocked:
		g.closed++
	default:
		g.closed--
	}
}

// Nearest returns the walkable cell closest to c in a straight line, among those at most within
// columns and rows away. It returns c itself if that is walkable. c may be outside the grid.
func (g *Grid) Nearest(c Cell, within int) (Cell, bool) {
	var room [8]Cell
	found, _ := g.nearest(room[:0], c, within, anyRegion)
	if len(found) == 0 {
		return Cell{}, false
	}
	return found[0], true
}

const anyRegion = -1

// nearest fills found with all the equally closest walkable cells of a region, and counts the
// cells that it looked at.
func (g *Grid) nearest(found []Cell, c Cell, within, region int) (_ []Cell, looked int) {
	if c.X <= -far || c.X >= far || c.Y <= -far || c.Y >= far {
		return found, 0
	}
	best := int64(1) << 62
	first := max(0, -c.X, -c.Y, c.X-g.width+1, c.Y-g.height+1)
	last := min(max(within, 0), max(c.X, c.Y, g.width-1-c.X, g.height-1-c.Y))
	try := func(x, y int) {
		looked++
		d := int64(x-c.X)*int64(x-c.X) + int64(y-c.Y)*int64(y-c.Y)
		if d > best || g.rows.has(x, y) || region != anyRegion && g.region(Cell{x, y}) != region {
			return
		}
		if d < best {
			best, found = d, found[:0]
		}
		found = append(found, Cell{x, y})
	}
	for r := first; r <= last && int64(r)*int64(r) <= best; r++ {
		for _, side := range [2]int{-r, r} {
			if y := c.Y + side; y >= 0 && y < g.height {
				for x := max(c.X-r, 0); x <= min(c.X+r, g.width-1); x++ {
					try(x, y)
				}
			}
			if r == 0 {
				break
			}
			if x := c.X + side; x >= 0 && x < g.width {
				for y := max(c.Y-r+1, 0); y <= min(c.Y+r-1, g.height-1); y++ {
					try(x, y)
				}
			}
		}
	}
	return found, looked
}
