package space

import (
	"errors"
	"fmt"
	stdmaps "maps"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Place is a point with its height.
type Place = ground.Place

// Terrain is a map with what scenes need to know of it. It never changes, and scenes share it.
type Terrain struct {
	// A mesh's Map has only its name, and the outlines of its zones.
	*maps.Map
	// Version changes whenever the map does. It is empty in a replay.
	Version string
	// Mesh is nil for a grid.
	Mesh *ground.Mesh
	// Low is the corner of the box around the ground, on the plan, and Size that box's, both in whole cells.
	Low, Size maps.Cell

	// zoneTiles lists, for each square of zoneTile cells, the zones that may reach into it.
	zoneTiles          [][]int32
	zoneTile, zoneCols int
	// zoneFields holds each zone as an event carries it, after a byte for "placed" that is 0, then 1.
	zoneFields [][2][]byte
	starts     []int // zones of the kind "start"
	middle     Place
}

const minZoneTile, maxZoneCols = 16, 256

// NewTerrain prepares a grid map for scenes.
func NewTerrain(m *maps.Map) (*Terrain, error) {
	w, h := m.Grid.Width(), m.Grid.Height()
	if max(w, h) > protocol.MaxMapSide {
		return nil, fmt.Errorf("it is %d x %d cells, and a scene takes at most %d a side; split it", w, h, protocol.MaxMapSide)
	}
	middle, ok := middleOfLargestRegion(m.Grid)
	if !ok {
		return nil, errors.New("it has no walkable cell")
	}
	t := &Terrain{Map: m, Size: maps.Cell{X: w, Y: h}, middle: Place{Point: middle.Center()}}
	t.listZones()
	return t, nil
}

// NewMeshTerrain prepares a navigation mesh for scenes.
func NewMeshTerrain(m *mesh.Mesh) (*Terrain, error) {
	prepared, err := ground.NewMesh(m)
	if err != nil {
		return nil, err
	}
	t := &Terrain{Map: &maps.Map{Name: m.Name, Warnings: m.Warnings}, Mesh: prepared, middle: ground.PlaceOf(m.Middle().Point)}
	high := ground.PlaceOf(m.Max).Cell()
	t.Low = ground.PlaceOf(m.Min).Cell()
	t.Size = maps.Cell{X: high.X + 1 - t.Low.X, Y: high.Y + 1 - t.Low.Y}
	for _, z := range m.Zones {
		t.Zones = append(t.Zones, z.Zone)
	}
	t.listZones()
	return t, nil
}

// MarshalBinary returns the grid or the mesh in a form that needs no other file.
func (t *Terrain) MarshalBinary() ([]byte, error) {
	if t.Mesh != nil {
		return t.Mesh.MarshalBinary()
	}
	return t.Map.MarshalBinary()
}

// UnmarshalTerrain reads what a terrain's MarshalBinary has written.
func UnmarshalTerrain(data []byte) (*Terrain, error) {
	if mesh.IsMarshalled(data) {
		m, err := mesh.Unmarshal(data)
		if err != nil {
			return nil, err
		}
		return NewMeshTerrain(m)
	}
	var m maps.Map
	if err := m.UnmarshalBinary(data); err != nil {
		return nil, err
	}
	return NewTerrain(&m)
}

func (t *Terrain) open(f *ground.Finder) ground.Ground {
	if t.Mesh != nil {
		return ground.OnMesh(t.Mesh, f)
	}
	return ground.OnGrid(t.Map, f)
}

// wall reports a door that is blocked in the map's file.
func (t *Terrain) wall(d ground.Door) bool { return t.Mesh == nil && !t.Grid.Walkable(d) }

// Walls has a bit for each cell of a grid, row by row and lowest first, which is set if that is blocked. It is nil for a mesh.
func (t *Terrain) Walls() []byte {
	if t.Mesh != nil {
		return nil
	}
	w, h := t.Size.X, t.Size.Y
	bits := make([]byte, (w*h+7)/8)
	for i := range w * h {
		if t.wall(maps.Cell{X: i % w, Y: i / w}) {
			bits[i/8] |= 1 << (i % 8)
		}
	}
	return bits
}

func (t *Terrain) listZones() {
	t.zoneTile = max(minZoneTile, max(t.Size.X, t.Size.Y)/maxZoneCols)
	t.zoneCols = t.Size.X/t.zoneTile + 1
	t.zoneTiles = make([][]int32, t.zoneCols*(t.Size.Y/t.zoneTile+1))
	for i := range t.Zones {
		z := &t.Zones[i]
		if z.Kind == "start" {
			t.starts = append(t.starts, i)
		}
		t.zoneFields = append(t.zoneFields, [2][]byte{t.encodeZone(i, false), t.encodeZone(i, true)})
		// A stride is at most one cell, so a margin of two lets its end alone pick the tile.
		x0, y0 := t.tileOf(maps.Point{X: z.X - 2, Y: z.Y - 2})
		x1, y1 := t.tileOf(maps.Point{X: z.X + z.Width + 3, Y: z.Y + z.Height + 3})
		for y := y0; y <= y1; y++ {
			for x := x0; x <= x1; x++ {
				t.zoneTiles[y*t.zoneCols+x] = append(t.zoneTiles[y*t.zoneCols+x], int32(i))
			}
		}
	}
}

func (t *Terrain) tileOf(p maps.Point) (x, y int) {
	tile := func(v float64, low, size int) int { return min(max(int(v-float64(low)), 0), size) / t.zoneTile }
	return tile(p.X, t.Low.X, t.Size.X), tile(p.Y, t.Low.Y, t.Size.Y)
}

func (t *Terrain) encodeZone(i int, placed bool) []byte {
	var w abi.Writer
	z := &t.Zones[i]
	w.Bool(placed).Text(t.Name).U32(uint32(i)).I32(int32(z.ID)).I32(int32(z.Script)).Text(z.Name).Text(z.Kind).
		F64(z.X).F64(z.Y).F64(z.Width).F64(z.Height).U32(uint32(len(z.Properties)))
	for _, key := range slices.Sorted(stdmaps.Keys(z.Properties)) {
		w.Text(key).Text(z.Properties[key])
	}
	if t.Mesh != nil {
		w.F64(t.Mesh.Zones[i].Bottom).F64(t.Mesh.Zones[i].Top)
	}
	return w.Done()
}

// ZoneFields is a zone as the answer to a module's query carries it.
func (t *Terrain) ZoneFields(zone int) []byte { return t.zoneFields[zone][byWalking][1:] }

// HeightOf is that of the ground at a place that has its floor's. A grid's heights are only for drawing.
func (t *Terrain) HeightOf(p Place) float64 {
	if t.Mesh != nil {
		return p.Height
	}
	return t.HeightAt(p.Point)
}

// ZonesNear lists, in order, the zones that may contain a point of the map or lie within a cell of it.
func (t *Terrain) ZonesNear(p maps.Point) []int32 {
	x, y := t.tileOf(p)
	return t.zoneTiles[y*t.zoneCols+x]
}

// InZone reports whether a zone contains a place.
func (t *Terrain) InZone(zone int32, p Place) bool {
	return t.Zones[zone].Contains(p.Point) && t.spans(zone, p.Height, p.Height)
}

// crosses reports whether a stride passes through a zone.
func (t *Terrain) crosses(zone int32, from, to Place) bool {
	return t.Zones[zone].Crosses(from.Point, to.Point) && t.spans(zone, min(from.Height, to.Height), max(from.Height, to.Height))
}

// zoneSlack lets a zone that a designer has stood on the floor hold those on a mesh that is baked a little below it.
const zoneSlack = 0.25

// spans reports whether a zone reaches into a range of heights.
func (t *Terrain) spans(zone int32, low, high float64) bool {
	return t.Mesh == nil || high >= t.Mesh.Zones[zone].Bottom-zoneSlack && low <= t.Mesh.Zones[zone].Top
}

// zoneHeight is halfway up a zone.
func (t *Terrain) zoneHeight(zone int) float64 {
	if t.Mesh == nil {
		return 0
	}
	return (t.Mesh.Zones[zone].Bottom + t.Mesh.Zones[zone].Top) / 2
}

// DoorsIn lists the cells or the polygons whose middle a zone contains, and says how many it has looked at.
func (t *Terrain) DoorsIn(zone int) (doors []ground.Door, work int) {
	if t.Mesh != nil {
		for _, polygon := range t.Mesh.PolygonsIn(&t.Mesh.Zones[zone]) {
			doors = append(doors, ground.Door{X: polygon})
		}
		return doors, len(doors)
	}
	z := &t.Zones[zone]
	low, high := maps.Point{X: z.X - 1, Y: z.Y - 1}.Cell(), maps.Point{X: z.X + z.Width + 1, Y: z.Y + z.Height + 1}.Cell()
	for y := max(low.Y, 0); y <= min(high.Y, t.Size.Y-1); y++ {
		for x := max(low.X, 0); x <= min(high.X, t.Size.X-1); x++ {
			work++
			if c := (maps.Cell{X: x, Y: y}); z.Contains(c.Center()) {
				doors = append(doors, c)
			}
		}
	}
	return doors, work
}

// middleOfLargestRegion is where players start on a map without a start zone: as
// near to its centre as can be without being shut into a pocket.
func middleOfLargestRegion(g *maps.Grid) (best maps.Cell, found bool) {
	w, h := g.Width(), g.Height()
	seen, bestSize := make([]bool, w*h), 0
	var stack []int32
	for first := range seen {
		size, nearest, least := 0, maps.Cell{}, math.MaxInt
		visit := func(x, y int) {
			if c := (maps.Cell{X: x, Y: y}); g.Walkable(c) && !seen[y*w+x] {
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

// ShortVersion is the version as clients are told it.
func (t *Terrain) ShortVersion() string { return t.Version[:min(len(t.Version), 12)] }
