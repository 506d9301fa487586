package bench

import (
	"path/filepath"
	"testing"
)

func TestPathBenchmarkAgreesWithAStarOnGeneratedMaps(t *testing.T) {
	result, err := runPath(t.Context(), &env{Options: Options{Short: true}, root: filepath.Join(t.TempDir(), "checkout")})
	if err != nil || result["source"] != "generated" || len(result["maps"].([]pathFigures)) != len(pathTerrains) {
		t.Fatalf("got %v, %v", result, err)
	}
	for _, key := range []string{"speedup_geomean", "speedup_min", "ready_ms"} {
		if v, _ := result[key].(float64); !(v >= 0) || result[key] == nil {
			t.Errorf("%s is %v", key, result[key])
		}
	}
}
