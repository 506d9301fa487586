package main

import (
	"encoding/json"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const bridgeMesh = "../../maps/mesh/testdata/bridge.obj"

func TestMapInfoAndCheckDescribeAMesh(t *testing.T) {
	out, err := runMap("", "info", bridgeMesh, "--json")
	for _, want := range []string{
		`{"kind":"mesh","name":"bridge","format":"obj","polygons":8,"islands":1,"min":[-24,0,-14],"max":[24,4,18]`,
		`{"area":1,"name":"planks","polygons":5}`, `"from":[0,4,-12],"to":[0,0,-8],"one_way":true`,
		`"kind":"door","shape":"rectangle","min":[-2,3.5,14],"max":[2,6.5,18]`,
	} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("got %s, %v, want %s", out, err, want)
		}
	}
	for _, c := range [][3]string{
		{"info", bridgeMesh, `"Leap"`}, {"check", bridgeMesh, "nothing is wrong"},
	} {
		if out, err := runMap("", c[0], c[1]); err != nil || !strings.Contains(out, c[2]) {
			t.Errorf("%v: got %s, %v", c, out, err)
		}
	}
}

func TestMapPathAnswersOnAMesh(t *testing.T) {
	const queries = "0 4 -2 0 0 -5\n# off the mesh\n0,0,0,99,0,0\n0 0 0 0 4 0\n"
	out, err := runMap(queries, "path", bridgeMesh, "--json", "--cost", "Grass=2")
	lines := strings.Split(out, "\n")
	var down meshPathAnswer
	if err != nil || len(lines) != 4 || json.Unmarshal([]byte(lines[0]), &down) != nil {
		t.Fatalf("got %s, %v", out, err)
	}
	if down.Length != 17 || int(down.Cost) != 20 || len(down.Links) != 1 || down.Links[0] != (meshPathLink{2, 7, "Leap", 5}) ||
		lines[1] != `{"found":false,"length":0,"cost":0,"points":[],"reason":"the goal is not near any walkable ground"}` ||
		!strings.Contains(lines[2], `[-20,4,14],[-2,4,14],[0,4,0]]`) {
		t.Errorf("got %s", out)
	}
	out, err = runMap("0 4 -2 0 0 -5", "path", bridgeMesh)
	if want := "17.00 long: (0,4,-2) (0,4,-12) link 7 to (0,0,-8) (0,0,-5)\n"; err != nil || out != want {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestMapCommandsSayWhatDoesNotSuitAMesh(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache.bin")
	if err := os.WriteFile(cache, []byte("TEST\x01\x00\x00\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"tile cache":              {"info", cache},
		"line 1: \"1 2 3 4\" is ": {"path", bridgeMesh},
		`no area "lava"`:          {"path", bridgeMesh, "--cost", "lava=2"},
		"a cost above 0":          {"path", bridgeMesh, "--cost", "1=0"},
		`there is no area "1"`:    {"path", keepMap, "--cost", "1=2"},
		"--width is for grids":    {"path", bridgeMesh, "--width", "3"},
		"only grids":              {"convert", bridgeMesh, cache + ".tmx"},
		"--scale":                 {"render", bridgeMesh, "-o", cache + ".png", "--scale", "9999"},
	} {
		if _, err := runMap("1 2 3 4", args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}

func TestAFileOfUnknownKindIsToldTheFormatsOfGridsAndMeshes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "level")
	for _, content := range []string{"hello", "<html></html>", `{"asset": {}}`, "\x01\x00\x02"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := runMap("", "info", path)
		if err == nil || !strings.Contains(err.Error(), "Tiled, LDtk") || !strings.Contains(err.Error(), "Detour, Godot or OBJ") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestMapRenderDrawsAMeshFromAbove(t *testing.T) {
	name := filepath.Join(t.TempDir(), "a.png")
	if _, err := runMap("", "render", bridgeMesh, "-o", name, "--scale", "10", "--path", "5,0,5,15,0,5"); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	for at, want := range map[[2]int]color.RGBA{
		{0, 0}: mapGround, {-10, 0}: meshLow, {10, 15}: mapWall, {10, 5}: mapRoute, {0, -10}: meshLink,
	} {
		if got := picture.At(10*(at[0]+24)+meshBorder, 10*(at[1]+14)+meshBorder); color.RGBAModel.Convert(got) != want {
			t.Errorf("%v is %v, want %v", at, got, want)
		}
	}
}
