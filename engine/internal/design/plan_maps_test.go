package design

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/maps"
)

func TestTheMapsFolderGivesItsMapsAsTheSettingsSayAndNothingElse(t *testing.T) {
	const level = `{"levels": [{"pxWid": 2, "pxHei": 1, "layerInstances": [
		{"__identifier": "Collisions", "__type": "IntGrid", "__cWid": 2, "__cHei": 1, "__gridSize": 1, "intGridCsv": [1, 2]}]}]}`
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "Maps"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"field.LDTK": level, "._field.map": "\x00\x05\x16\x07", "~$field.tmx": ""} {
		if err := os.WriteFile(filepath.Join(dir, "Maps", name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := DefaultSettings()
	f, err := config.Parse("hotbay.toml", []byte("maps.walkable_values = ['2']"), &s, true)
	if err != nil {
		t.Fatal(err)
	}
	p := NewPlan(s, f, dir)
	if f.Err() != nil || len(p.Terrains) != 1 {
		t.Fatalf("got %d maps, %v", len(p.Terrains), f.Err())
	}
	if grid := p.Terrains["field"].Grid; grid.Walkable(maps.Cell{}) || !grid.Walkable(maps.Cell{X: 1}) {
		t.Error("the wrong value is walkable")
	}
}
