package maps

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The limits of areas.
const (
	MaxAreas = 255
	MaxCost  = 1000 // and its inverse is the least
)

// An Area is a kind of ground, such as a road or a swamp.
type Area struct {
	// Name is what walkers know it by, and may be empty. Cost is that of one cell's length, where plain ground has 1.
	Name string
	Cost float64
}

// areaIn reads the properties of a tile or a zone. It returns the zero Area if they speak of none.
func areaIn(properties map[string]string) (Area, error) {
	name, named := property(properties, "path_area")
	text, priced := property(properties, "path_cost")
	if !priced {
		if named {
			return Area{name, 1}, nil
		}
		return Area{}, nil
	}
	cost, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !costFits(cost) {
		return Area{}, fmt.Errorf("path_cost is %.40q; give a number from %v to %v", text, 1.0/MaxCost, MaxCost)
	}
	return Area{name, cost}, nil
}

func costFits(cost float64) bool { return cost >= 1.0/MaxCost && cost <= MaxCost }

// addArea returns an area's number, which is 0 for the zero Area.
func (m *Map) addArea(a Area, cells int) (uint8, error) {
	if a == (Area{}) {
		return 0, nil
	}
	if !slices.Contains(m.Areas, a) {
		if len(m.Areas) == MaxAreas {
			return 0, fmt.Errorf("the map has more than %d combinations of path_area and path_cost; use fewer", MaxAreas)
		}
		m.Areas = append(m.Areas, a)
	}
	if m.CellAreas == nil {
		m.CellAreas = make([]uint8, cells)
	}
	return uint8(slices.Index(m.Areas, a) + 1), nil
}

// paintZones gives each cell whose centre is in a zone with an area that area, over any of a tile.
func (m *Map) paintZones() error {
	g, steps := m.Grid, 0
	for i := range m.Zones {
		z := &m.Zones[i]
		area, err := areaIn(z.Properties)
		var number uint8
		if err == nil {
			number, err = m.addArea(area, g.width*g.height)
		}
		if err != nil {
			return fmt.Errorf("zone %d %q: %w", z.ID, z.Name, err)
		}
		lo, hi := z.cells()
		for y := max(lo.Y, 0); number != 0 && y < min(hi.Y, g.height); y++ {
			for x := max(lo.X, 0); x < min(hi.X, g.width); x++ {
				steps += 1 + len(z.Points)
				if steps > maxShapeSteps {
					return errors.New("the zones with a path_area or a path_cost are too many and too large; paint them as tiles")
				}
				if z.Contains(Cell{x, y}.Center()) {
					m.CellAreas[y*g.width+x] = number
				}
			}
		}
	}
	return nil
}

func (m *Map) validateAreas() error {
	if m.CellAreas == nil && len(m.Areas) == 0 {
		return nil
	}
	if len(m.CellAreas) != m.Grid.width*m.Grid.height || len(m.Areas) > MaxAreas || int(slices.Max(m.CellAreas)) > len(m.Areas) {
		return fmt.Errorf("the map's %d areas do not fit its cells; give each cell 0 or the number of one", len(m.Areas))
	}
	for _, a := range m.Areas {
		if !costFits(a.Cost) {
			return fmt.Errorf("the area %q costs %v; give from %v to %v", a.Name, a.Cost, 1.0/MaxCost, MaxCost)
		}
	}
	return nil
}
