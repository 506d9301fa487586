package spacetest

import (
	"path/filepath"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

// Bridge is a field at the height 0, from -20 to 20 by -10 to 10. A ramp at its west end leads to a deck that crosses it
// at the height 4, from x = -2 to 2, past the zone Toll. A link leads down from (0, -12) to (0, -8).
// The test's folder must be that of a package in engine/internal.
func Bridge(t testing.TB) *space.Terrain {
	return Mesh(t, filepath.FromSlash("../../../maps/mesh/testdata/bridge.obj"))
}

// Mesh loads a navigation mesh.
func Mesh(t testing.TB, path string) *space.Terrain {
	m, err := mesh.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	terrain, err := space.NewMeshTerrain(m)
	if err != nil {
		t.Fatal(err)
	}
	return terrain
}
