//go:build postgres

package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNodesLoseNothingThroughDrainsAndFaults(t *testing.T) {
	result, err := Run(t.Context(), "nodes", Options{Short: true, Progress: t.Output()})
	if t.Log(result); err != nil {
		t.Fatal(err)
	}
	deeds := result["acknowledged_by_kind"].(map[string]int)
	if result["faults"] != 6 || deeds["trade"] == 0 || deeds["letter"] == 0 || deeds["bid"] == 0 || deeds["travel"] <= 40 {
		t.Error("the run proves nothing")
	}
}

func TestNodesAreSeenToRunASceneTwiceWithoutTheEpochCheck(t *testing.T) {
	const check = "if err == nil && !listed {"
	path, _ := filepath.Abs("../../../engine/internal/store/nodes.go")
	source, err := os.ReadFile(path)
	if err != nil || strings.Count(string(source), check) != 1 {
		t.Fatalf("the epoch check is not where it was: %v", err)
	}
	flawed, overlay := filepath.Join(t.TempDir(), "flawed.go"), filepath.Join(t.TempDir(), "overlay.json")
	replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: flawed}})
	for name, text := range map[string]string{flawed: strings.Replace(string(source), check, "if false && !listed {", 1), overlay: string(replace)} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay)
	result, err := Run(t.Context(), "nodes", Options{Short: true, Progress: t.Output()})
	if t.Log(result, err); err == nil || result["two_owners"] == int64(0) && result["lost"] == int64(0) {
		t.Error("the benchmark has seen no harm")
	}
}
