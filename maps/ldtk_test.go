package maps

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	ldtkDefs = `"defs": {"layers": [{"identifier": "Collisions", "intGridValuesGroups": [{"uid": 1, "identifier": "climbable"}],
		"intGridValues": [{"value": 3, "identifier": "stone"}, {"value": 1, "identifier": "dirt"},
			{"value": 2, "identifier": "ladder", "groupUid": 1}, {"value": 4, "identifier": null}]}]}`
	// The rules of this layer also draw grass on its empty cell.
	ldtkCollisions = `{"__identifier": "Collisions", "__type": "IntGrid", "__cWid": 4, "__cHei": 1, "__gridSize": 16,
		"intGridCsv": [1, 2, 3, 0], "autoLayerTiles": [{"px": [48, 0]}]}`
)

func ldtkLevelOf(layers ...string) string {
	return `{"identifier": "A", "pxWid": 64, "pxHei": 16, "layerInstances": [` + strings.Join(layers, ",") + `]}`
}

func ldtkProject(layers ...string) string {
	return `{` + ldtkDefs + `, "levels": [` + ldtkLevelOf(layers...) + `]}`
}

func TestTheTilesOfAnLDtkAutoLayerBlock(t *testing.T) {
	const layer = `{"__identifier": %q, "__type": "AutoLayer", "__gridSize": 16, "autoLayerTiles": [{"px": [16, 0]}, {"px": [50, -1]}]}`
	for name, want := range map[string]string{"Collision": ".#.#", "Walls": ".#.#", "Grass": "...."} {
		m := decodeText(t, ldtkProject(fmt.Sprintf(layer, name)), Options{CollisionLayers: []string{"walls"}})
		if picture(m.Grid) != want {
			t.Errorf("%s: got %s", name, picture(m.Grid))
		}
	}
}

func TestAnIntGridThatSaysItHasNoCollisionNeverBlocks(t *testing.T) {
	if m := decodeText(t, ldtkProject(strings.Replace(ldtkCollisions, "Collisions", "No_collisions", 1)), Options{}); picture(m.Grid) != "...." {
		t.Errorf("got %s", picture(m.Grid))
	}
}

func TestWalkableValuesDoNotBlockAndEachValueIsListed(t *testing.T) {
	for name, want := range map[string]string{
		"Ladder": "#.#.", "2": "#.#.", "climbable": "#.#.", "collisions.ladder": "#.#.", "Water.ladder": "###.", "lader": "###.",
	} {
		m := decodeText(t, ldtkProject(ldtkCollisions), Options{WalkableValues: []string{name}})
		if picture(m.Grid) != want || (len(m.Warnings) > 0) != (want == "###.") {
			t.Errorf("%s: got %s, with the warnings %q", name, picture(m.Grid), m.Warnings)
		}
	}

	dir := t.TempDir()
	level := filepath.Join(dir, "world", "A.ldtkl")
	if err := os.Mkdir(filepath.Dir(level), 0o755); err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{
		level:                            ldtkLevelOf(ldtkCollisions),
		filepath.Join(dir, "world.ldtk"): `{` + ldtkDefs + `, "levels": [{"identifier": "A", "externalRelPath": "world/A.ldtkl"}]}`,
	} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want := []GridValue{
		{"Collisions", 1, "dirt", "", 1, true}, {"Collisions", 2, "ladder", "climbable", 1, false},
		{"Collisions", 3, "stone", "", 1, true}, {"Collisions", 4, "", "", 0, true},
	}
	for _, path := range []string{level, filepath.Join(dir, "world.ldtk")} {
		if got := mustLoad(t, path, Options{WalkableValues: []string{"ladder"}}).Values; !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func TestALevelNameThatTwoWorldsShareIsRefused(t *testing.T) {
	world := `{"levels": [` + ldtkLevelOf(ldtkCollisions) + `]}`
	_, err := decodeFiles(map[string]string{"main": `{"worlds": [` + world + "," + world + `]}`}, Options{Level: "A"})
	if err == nil || !strings.Contains(err.Error(), `several levels are named "A"`) {
		t.Errorf("got %v", err)
	}
}
