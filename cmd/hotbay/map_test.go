package main

import (
	"bytes"
	"encoding/json"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const keepMap = "../../maps/testdata/keep.tmx"

func runMap(input string, args ...string) (string, error) {
	var out bytes.Buffer
	root := rootCommand()
	root.SetIn(strings.NewReader(input))
	root.SetOut(&out)
	root.SetErr(new(bytes.Buffer))
	root.SetArgs(append([]string{"map"}, args...))
	err := root.Execute()
	return out.String(), err
}

func TestMapInfoIsTheSameAfterConversion(t *testing.T) {
	for name, zones := range map[string]int{"a.tmx": 6, "a.TMJ": 6, "a.hbmap": 6, "a.bin": 6, "a.map": 0} {
		file := filepath.Join(t.TempDir(), name)
		if _, err := runMap("", "convert", keepMap, file); err != nil {
			t.Fatal(err)
		}
		out, err := runMap("", "info", file, "--json")
		var info struct {
			Width, Height, Blocked int
			Zones                  []struct{ ID, X, Y, Width, Height float64 }
		}
		if err != nil || json.Unmarshal([]byte(out), &info) != nil || info.Width != 8 || info.Height != 6 || info.Blocked != 10 ||
			info.Zones == nil || len(info.Zones) != zones || zones > 0 && (info.Zones[0].ID != 4 || info.Zones[0].X != 6 || info.Zones[0].Width != 2) {
			t.Errorf("%s: got %s, %v", name, out, err)
		}
	}
}

func TestMapInfoListsWhatEachLDtkValueDoes(t *testing.T) {
	out, err := runMap("", "info", filepath.Join(filepath.Dir(keepMap), "world.ldtk"), "--walkable-value", "Collisions.2")
	const want = `"Collisions" 1 "" "" 2 blocks "Collisions" 2 "" "" 1 walkable "Water" 1 "" "" 1 walkable`
	if err != nil || !strings.HasSuffix(strings.Join(strings.Fields(out), " "), want) {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestMapPathReadsWhatPowerShellWrites(t *testing.T) {
	if out, err := runMap("\xff\xfe3\x00 \x000\x00 \x005\x00 \x000\x00\r\x00\n\x00", "path", keepMap); !strings.HasPrefix(out, "8.00 cells") {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestMapConvertNamesOnlyWhatIsReallyLost(t *testing.T) {
	from := keepMap
	for i, name := range []string{"a.bin", "b.tmx", "c.bin"} {
		to := filepath.Join(t.TempDir(), name)
		if out, err := runMap("", "convert", from, to, "--json"); err != nil || strings.Contains(out, `"lost":[]`) != (i > 0) {
			t.Errorf("%s: got %s, %v", name, out, err)
		}
		from = to
	}
}

func TestMapConvertNeverOverwritesItsSource(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.map")
	if _, err := runMap("", "convert", keepMap, file); err != nil {
		t.Fatal(err)
	}
	if _, err := runMap("", "convert", file, file, "--to", "classic"); err == nil {
		t.Error("the source was replaced")
	}
}

func TestMapPathAnswersEachLineAndNamesABadOne(t *testing.T) {
	out, err := runMap("\uFEFF3 0 5 0\r\n\n0 3 99 99\n1 2 three 4\n", "path", keepMap, "--json")
	want := `{"found":true,"grid_length":8,"length":8,"points":[[3,0],[3,3],[5,3],[5,0]]}
{"found":false,"grid_length":0,"length":0,"points":[],"reason":"no path leads there"}
`
	if out != want || err == nil || !strings.Contains(err.Error(), "line 4") {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestMapRenderDrawsWallsZonesAndThePath(t *testing.T) {
	file := filepath.Join(t.TempDir(), "keep.png")
	if _, err := runMap("", "render", keepMap, "-o", file, "--scale", "10", "--path", "3,0,5,0"); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file)
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	at := func(x, y int) color.Color { return color.RGBAModel.Convert(picture.At(x*10+5, y*10+5)) }
	if at(4, 1) != mapWall || at(3, 1) != mapRoute || at(6, 3) != mapGround || at(7, 5) == mapGround {
		t.Errorf("wall %v, path %v, ground %v, zone %v", at(4, 1), at(3, 1), at(6, 3), at(7, 5))
	}
}

func TestMapCheckFailsOnErrorsAndOnlyStrictlyOnWarnings(t *testing.T) {
	if out, err := runMap("", "check", keepMap, "--strict"); err != nil {
		t.Errorf("got %s, %v", out, err)
	}
	if out, err := runMap("", "check", keepMap, "--collision-layer", "ground"); err != nil || !strings.Contains(out, "every cell is blocked") {
		t.Errorf("got %s, %v", out, err)
	}
	for _, args := range [][]string{{keepMap, "--collision-layer", "ground", "--strict"}, {"../../maps/testdata/props.tsx"}} {
		if out, err := runMap("", append([]string{"check", "--json"}, args...)...); err == nil || !strings.Contains(out, `"ok":false`) {
			t.Errorf("%v: got %s, %v", args, out, err)
		}
	}
}
