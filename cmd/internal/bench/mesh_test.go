package bench

import (
	"testing"

	"github.com/hotbay-engine/hotbay/maps/mesh"
)

func TestMeshBenchmarkCountsLongerAndMissingPaths(t *testing.T) {
	e := &env{root: t.TempDir(), dir: t.TempDir()}
	files, err := e.meshFiles(400)
	if err != nil {
		t.Fatal(err)
	}
	f, err := e.measureMesh(t.Context(), "", files[0], 20, 1)
	if err != nil || f.Polygons != 400 || !(f.FindUS > 0 && f.ReadyMS > 0) {
		t.Fatalf("got %+v, %v", f, err)
	}
	m, err := mesh.Load(files[0])
	if err != nil {
		t.Fatal(err)
	}
	q := meshQueries(m, 2)[1]
	path, err := findOnMesh(new(mesh.Finder), m, q)
	nowhere := meshQuery{q.from, mesh.Point{X: -100}}
	f.compare(m, []detourAnswer{{q, 2 * path.Length}, {q, path.Length - 0.01}, {nowhere, 1}, {q, -1}, {nowhere, -1}})
	if err != nil || f.Longer != 2 || f.OnlyOurs != 1 || f.LengthRatio != 0.5 {
		t.Errorf("got %+v, %v", f, err)
	}
}
