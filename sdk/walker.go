package sdk

import (
	"maps"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Walker is a kind of walker, by which an entity's paths are found. It does not hold back steering or pushes, and changes no speed.
type Walker struct {
	// Costs multiply the length that is walked in an area, by the area's name, or by its number on a mesh.
	// A cost is from 0.001 to 1,000, or KeepOut. Names that the entity's map lacks are passed over.
	Costs map[string]float64
	// Width is how many cells of a grid it needs to pass, up to 16. A mesh is baked for one width.
	Width int
}

// KeepOut is the cost of an area that a walker's paths never enter.
const KeepOut = math.MaxFloat64

// SetWalker has the entity's later paths go by a kind of walker. A player's lasts until they leave the scene.
func (e Entity) SetWalker(w Walker) {
	out := e.begins(abi.OpSetWalker).U8(uint8(min(max(w.Width, 0), math.MaxUint8))).U32(uint32(len(w.Costs)))
	for _, area := range slices.Sorted(maps.Keys(w.Costs)) {
		out.Text(area).F64(w.Costs[area])
	}
}

// PathTo is Tx.Path from where the entity is, by its kind of walker.
func (e Entity) PathTo(to Point) []Point {
	info := e.Info()
	e.tx.between(abi.OpPath, info.Map, info.At, to).U64(e.id)
	return list(e.tx, readPlace)
}

// A Crowd says how an entity stands among the others that have one.
type Crowd struct {
	// Radius is the room that it takes up, at most 8 cells. With 0 it is in no crowd.
	Radius float64
	// Blocks stops others of the crowd who run into it while it stands. Any other is passed, or walked through if there is no room.
	Blocks bool
}

// SetCrowd makes the entity keep apart from the others that have a Crowd. Each of its paths then ends at the nearest free place,
// and takes a lane that is clear, for which an NPC may wait. A player's Crowd lasts until they leave the scene.
func (e Entity) SetCrowd(c Crowd) { e.begins(abi.OpSetCrowd).F64(c.Radius).Bool(c.Blocks) }
