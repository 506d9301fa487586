package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/hotbay-engine/hotbay/maps/mesh"
)

var realMeshes = []string{
	"ironharvest/scene_mp_2p_01.obj", "detour/srv_xinshoucun_1.navmesh", "detour/all_tiles_navmesh.bin",
	"detour/mesh1.bin", "detour/dungeon_all_tiles_navmesh_32bit.bin", "detour/offmeshcons.bin",
}

// meshFiles lists a generated mesh, and then the real ones that are at hand.
func (e *env) meshFiles(polygons int) ([]string, error) {
	files := []string{filepath.Join(e.dir, "generated.obj")}
	for _, name := range realMeshes {
		path := e.shared("navmesh/" + name)
		if _, err := os.Stat(path); err == nil {
			files = append(files, path)
		}
	}
	return files, os.WriteFile(files[0], generatedMesh(polygons), 0o600)
}

// generatedMesh is a wood on rolling ground: uneven squares, of which one in five is a hole.
func generatedMesh(polygons int) (obj []byte) {
	random := rand.New(rand.NewPCG(1, 1))
	side := int(math.Ceil(math.Sqrt(float64(polygons) * 1.25)))
	for i := range (side + 1) * (side + 1) {
		x, z := 4*float64(i%(side+1))+random.Float64(), 4*float64(i/(side+1))+random.Float64()
		obj = fmt.Appendf(obj, "v %.3f %.3f %.3f\n", x, math.Sin(x/20)+math.Sin(z/30), z)
	}
	cells := random.Perm(side * side)[:polygons]
	slices.Sort(cells)
	for _, cell := range cells {
		v := cell/side*(side+1) + cell%side + 1
		obj = fmt.Appendf(obj, "f %d %d %d %d\n", v, v+side+1, v+side+2, v+1)
	}
	return obj
}

// meshQueries run between the middles of random triangles. Only one in twenty may have no path, since Detour
// would search a whole island for each of those.
func meshQueries(m *mesh.Mesh, count int) (queries []meshQuery) {
	var (
		finder    mesh.Finder
		random    = rand.New(rand.NewPCG(2, 2))
		triangles = slices.Collect(m.Triangles)
	)
	pick := func() mesh.Pos {
		t := triangles[random.IntN(len(triangles))]
		pos := mesh.Pos{Polygon: t.Polygon}
		for _, c := range t.Corners {
			pos.X, pos.Z = pos.X+c.X/3, pos.Z+c.Z/3
		}
		pos.Y = m.Height(pos)
		return pos
	}
	for len(queries) < count {
		if from, to := pick(), pick(); len(queries)%20 == 0 || finder.Reachable(m, from, to) {
			queries = append(queries, meshQuery{from.Point, to.Point})
		}
	}
	return queries
}
