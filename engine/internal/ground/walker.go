package ground

import (
	"math"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

// A Walker is a kind of walker: what each area costs it, and how much room its paths need. It never changes.
type Walker struct {
	// Costs multiply the length that is walked in an area, by the area's name or a mesh's number for it.
	// One above maps.MaxCost keeps the walker out.
	Costs map[string]float64 `cbor:",omitempty"`
	// Width is in cells, and counts on a grid.
	Width int `cbor:",omitempty"`
}

// plain is the Walker that nil stands for.
var plain = new(Walker)

// onMesh gives the walker's costs by the numbers of a mesh's areas.
func (w *Walker) onMesh(m *mesh.Mesh) *mesh.Walker {
	made := new(mesh.Walker)
	for name, cost := range w.Costs {
		if cost > maps.MaxCost {
			cost = math.Inf(1)
		}
		if number, err := strconv.Atoi(name); err == nil && number >= 0 && number < mesh.MaxAreas {
			made.Costs[number] = max(made.Costs[number], cost)
		}
		for _, a := range m.Areas {
			if a.Name != "" && strings.EqualFold(a.Name, name) {
				made.Costs[a.Number] = max(made.Costs[a.Number], cost)
			}
		}
	}
	return made
}
