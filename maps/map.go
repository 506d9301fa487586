// Package maps holds grid maps, their hot zones, the files that they come in, and pathfinding.
//
// [Load] reads Tiled, LDtk, Moving AI, classic binary and Hotbay's own files. A [Finder] gives
// optimal, smoothed 8-way paths on a [Grid], whose cells may be blocked and freed between
// searches. Coordinates are in cells, with (0, 0) at the top left and y growing downward.
package maps

import (
	"fmt"
	"math"
)

// The limits of one map. A file beyond any of them is refused.
const (
	MaxSide      = 16384       // cells in a row or a column
	MaxCells     = 4096 * 4096 // width times height
	MaxZones     = 1 << 16
	MaxFileBytes = 256 << 20 // a map together with the files that it names
)

// A Cell is one square of a grid.
type Cell struct{ X, Y int }

// Center returns the middle of the cell.
func (c Cell) Center() Point { return Point{float64(c.X) + 0.5, float64(c.Y) + 0.5} }

// A Point is a position in cells. A cell's centre is at +0.5.
type Point struct{ X, Y float64 }

// Cell returns the cell that holds p. For a point that is NaN or very far away, it returns a cell
// that is outside every grid.
func (p Point) Cell() Cell { return Cell{floor(p.X), floor(p.Y)} }

// far is beyond every grid, yet small enough that sums of a few such values fit 32 bits.
const far = 1 << 28

func floor(v float64) int {
	switch {
	case v >= far:
		return far
	case v > -far:
		return int(math.Floor(v))
	}
	return -far
}

// A Map is a grid with what its designer put on it.
type Map struct {
	Name       string
	ID         int // the classic format's map ID
	Grid       *Grid
	Zones      []Zone
	CellSize   float64   // a cell's width in world units or pixels
	Heights    []float32 // nil, or one for each cell, row by row
	Properties map[string]string
	// CellAreas is nil, or has for each cell, row by row, 0 for plain ground or one of Areas, counted from 1.
	CellAreas []uint8
	Areas     []Area

	// Origin is the editor's name for cell (0, 0). It is other than zero only for an infinite
	// Tiled map, which is cropped to its tiles.
	Origin Cell
	// Format is what the map was read from.
	Format Format
	// Values are those of an LDtk level's IntGrid layers, apart from heights.
	Values []GridValue
	// Warnings name what the reader passed over that the designer may have meant.
	Warnings []string

	nameSize int // of the classic file that it was read from
}

// HeightAt returns the height of the cell that holds p: 0 outside the map, or if it has no heights.
func (m *Map) HeightAt(p Point) float64 {
	c := p.Cell()
	if m.Heights == nil || !m.Grid.inside(c) {
		return 0
	}
	return float64(m.Heights[c.Y*m.Grid.Width()+c.X])
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 {
		return fmt.Errorf("the map is %d x %d cells; it needs at least one cell", width, height)
	}
	if width > MaxSide || height > MaxSide || width*height > MaxCells {
		return fmt.Errorf("the map is %d x %d cells, above the limit of %d cells (4096 x 4096) and %d a side; split it",
			width, height, MaxCells, MaxSide)
	}
	return nil
}

// validate checks what every reader promises and every writer relies on.
func (m *Map) validate() error {
	if m.Grid == nil {
		return fmt.Errorf("map %q has no grid", m.Name)
	}
	if cells := m.Grid.Width() * m.Grid.Height(); m.Heights != nil && len(m.Heights) != cells {
		return fmt.Errorf("there are %d heights for %d cells; give one for each cell", len(m.Heights), cells)
	}
	for i, h := range m.Heights {
		if !finite(float64(h)) {
			return fmt.Errorf("the height of cell (%d,%d) is %v; it must be a finite number", i%m.Grid.Width(), i/m.Grid.Width(), h)
		}
	}
	if !finite(m.CellSize) || m.CellSize < 0 {
		return fmt.Errorf("the cell size is %v; it must be a positive number", m.CellSize)
	}
	if len(m.Zones) > MaxZones {
		return errTooManyZones
	}
	if err := m.validateAreas(); err != nil {
		return err
	}
	for i := range m.Zones {
		if err := m.Zones[i].validate(); err != nil {
			return fmt.Errorf("zone %d %q: %w", m.Zones[i].ID, m.Zones[i].Name, err)
		}
	}
	return nil
}

func (m *Map) addZone(z Zone) error {
	if len(m.Zones) == MaxZones {
		return errTooManyZones
	}
	m.Zones = append(m.Zones, z)
	return nil
}

var errTooManyZones = fmt.Errorf("the map has more than %d zones; split it", MaxZones)

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
