//go:build recast

package baketest

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestRecastAndHotbayAgreeOnWhatABakeConnects(t *testing.T) {
	program := filepath.Join(t.TempDir(), "bake")
	compile := exec.CommandContext(t.Context(), "c++", "-o", program, "testdata/bake.cpp", "-lRecast", "-lDetour")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v; .ci/recast installs the compiler and Recast\n%s", err, output)
	}
	EachLevel(t, func(t *testing.T, level Level) {
		for _, tiles := range []struct{ name, cells string }{{"solo", "0"}, {"tiles of 16", "16"}, {"tiles of 32", "32"}} {
			t.Run(tiles.name, func(t *testing.T) {
				file := filepath.Join(t.TempDir(), "level.bin")
				bake := exec.CommandContext(t.Context(), program, level.Path, tiles.cells, file)
				bake.Stderr = t.Output()
				survey, err := bake.Output()
				if err != nil {
					t.Fatal(err)
				}
				Agree(t, file, string(survey), level.Apart)
			})
		}
	})
}
