package space

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	gridmaps "github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Terrain is a map with what scenes need to know of it. It never changes, and scenes share it.
type Terrain struct {
	*gridmaps.Map
	// Version changes whenever the map does. It is empty in a replay.
	Version string
	// zoneTiles lists, for each square of zoneTile cells, the zones that may reach into it.
	zoneTiles [][]int32
	zoneCols  int
	// zoneFields holds each zone as an event carries it, after a byte for "placed" that is 0, then 1.
	zoneFields [][2][]byte
	starts     []int // zones of the kind "start"
	middle     gridmaps.Cell
}

const zoneTile = 16

// NewTerrain prepares a map for scenes.
func NewTerrain(m *gridmaps.Map) (*Terrain, error) {
	w, h := m.Grid.Width(), m.Grid.Height()
	if max(w, h) > protocol.MaxMapSide {
		return nil, fmt.Errorf("it is %d x %d cells, and a scene takes at most %d a side; split it", w, h, protocol.MaxMapSide)
	}
	t := &Terrain{Map: m, zoneCols: w/zoneTile + 1}
	middle, ok := middleOfLargestRegion(m.Grid)
	if !ok {
		return nil, errors.New("it has no walkable cell")
	}
	t.middle = middle
	t.zoneTiles = make([][]int32, t.zoneCols*(h/zoneTile+1))
	for i := range m.Zones {
		z := &m.Zones[i]
		if z.Kind == "start" {
			t.starts = append(t.starts, i)
		}
		t.zoneFields = append(t.zoneFields, [2][]byte{t.encodeZone(i, false), t.encodeZone(i, true)})
		// A stride is at most one cell, so a margin of two lets its end alone pick the tile.
		tile := func(v float64, limit int) int { return int(min(max(v, 0), float64(limit))) / zoneTile }
		for y := tile(z.Y-2, h); y <= tile(z.Y+z.Height+3, h); y++ {
			for x := tile(z.X-2, w); x <= tile(z.X+z.Width+3, w); x++ {
				t.zoneTiles[y*t.zoneCols+x] = append(t.zoneTiles[y*t.zoneCols+x], int32(i))
			}
		}
	}
	return t, nil
}

// UnmarshalTerrain reads what a terrain's MarshalBinary has written.
func UnmarshalTerrain(data []byte) (*Terrain, error) {
	var m gridmaps.Map
	if err := m.UnmarshalBinary(data); err != nil {
		return nil, err
	}
	return NewTerrain(&m)
}

func (t *Terrain) encodeZone(i int, placed bool) []byte {
	var w abi.Writer
	z := &t.Zones[i]
	w.Bool(placed).Text(t.Name).U32(uint32(i)).I32(int32(z.ID)).I32(int32(z.Script)).Text(z.Name).Text(z.Kind).
		F64(z.X).F64(z.Y).F64(z.Width).F64(z.Height).U32(uint32(len(z.Properties)))
	for _, key := range slices.Sorted(maps.Keys(z.Properties)) {
		w.Text(key).Text(z.Properties[key])
	}
	return w.Done()
}

// ZoneFields is a zone as the answer to a module's query carries it.
func (t *Terrain) ZoneFields(zone int) []byte { return t.zoneFields[zone][byWalking][1:] }

// HeightAt is that of the ground in a cell.
func (t *Terrain) HeightAt(c gridmaps.Cell) float64 {
	if t.Heights == nil {
		return 0
	}
	return float64(t.Heights[c.Y*t.Grid.Width()+c.X])
}

// ZonesNear lists, in order, the zones that may contain a point of the map or lie within a cell of it.
func (t *Terrain) ZonesNear(p gridmaps.Point) []int32 {
	return t.zoneTiles[int(p.Y)/zoneTile*t.zoneCols+int(p.X)/zoneTile]
}

// middleOfLargestRegion is where players start on a map without a start zone: as
// near to its centre as can be without being shut into a pocket.
func middleOfLargestRegion(g *gridmaps.Grid) (best gridmaps.Cell, found bool) {
	w, h := g.Width(), g.Height()
	seen, bestSize := make([]bool, w*h), 0
	var stack []int32
	for first := range seen {
		size, nearest, least := 0, gridmaps.Cell{}, math.MaxInt
		visit := func(x, y int) {
			if c := (gridmaps.Cell{X: x, Y: y}); g.Walkable(c) && !seen[y*w+x] {
				seen[y*w+x] = true
				stack = append(stack, int32(y*w+x))
				size++
				if d := (x-w/2)*(x-w/2) + (y-h/2)*(y-h/2); d < least {
					nearest, least = c, d
				}
			}
		}
		visit(first%w, first/w)
		for len(stack) > 0 {
			x, y := int(stack[len(stack)-1])%w, int(stack[len(stack)-1])/w
			stack = stack[:len(stack)-1]
			visit(x-1, y)
			visit(x+1, y)
			visit(x, y-1)
			visit(x, y+1)
		}
		if size > bestSize {
			best, bestSize = nearest, size
		}
	}
	return best, bestSize > 0
}
