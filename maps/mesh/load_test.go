package mesh

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hotbay-engine/hotbay/maps"
)

func readFixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func godotFiles(t testing.TB) []string {
	return []string{"keep.tscn", readFixture(t, "godot/levels/keep.tscn"),
		"yard.tscn", readFixture(t, "godot/parts/yard.tscn"), "yard.tres", readFixture(t, "godot/parts/yard.tres")}
}

func TestAGodotSceneGivesItsRegionsLinksAndZonesInWorldCoordinates(t *testing.T) {
	if m := fixture(t, "godot/parts/yard.tres"); m.Format != FormatGodot || m.Polygons != 2 || m.Islands() != 1 {
		t.Errorf("the resource gave %+v", m)
	}
	m := fixture(t, "godot/levels/keep.tscn")
	if m.Name != "keep" || m.Polygons != 5 || m.Islands() != 2 || len(m.Warnings) > 0 || len(m.Zones) != 4 ||
		m.Surface(2) != (Surface{9, 6, 2}) || m.Surface(0) != plainGround {
		t.Fatalf("got %+v", m)
	}
	// The way leads down a link, and over a gap that is within Godot's margin.
	tower, east := at(t, m, Point{-99, 6, 2}), at(t, m, Point{-88, 0, 2})
	var f Finder
	path, err := f.Find(m, tower, east)
	if err != nil || !near(path.Length, 11, 0.001) || !near(path.Cost, 12.9, 0.11) || f.Reachable(m, east, tower) ||
		path.Points[2].Link == nil || path.Points[2].Link.Name != "Drop" {
		t.Errorf("got %v, %v", path, err)
	}
	gate := Zone{maps.Zone{ID: 1, Name: "Gate", Kind: "warp", X: -100, Y: 1, Width: 4, Height: 2,
		Properties: map[string]string{"kind": "Warp", "dest_map": "town"}}, -0.5, 2.5}
	if !reflect.DeepEqual(m.Zones[0], gate) || m.Zones[1].Script != 12 {
		t.Errorf("got %+v", m.Zones)
	}
	for p, want := range map[Point]string{
		{-97, 0, 2}: "Gate", {-97, 6, 2}: "", {-99, 6, 1}: "Well", {-98.2, 6, 1.8}: "",
		{-99.5, 0, 3.5}: "Moat", {-97, 0, 3.5}: "", {-95, 0, 1}: "Start",
	} {
		got := ""
		for _, z := range m.Zones {
			if z.Contains(p) {
				got += z.Name
			}
		}
		if got != want {
			t.Errorf("%v is in %q, want %q", p, got, want)
		}
	}
}

func TestACompanionAddsZonesAndUndoesUnitysMirror(t *testing.T) {
	m := mustLoad(t, "a.obj", floor(1, 0, 5, 5, 0), "a.obj.toml", `mirror_x = true
zone = [{name = "pit", shape = "cylinder", center = [-3, 0, 3], size = [2, 1, 2], properties = {depth = 3}},
	{id = 9, points = [[-5, 0, 0], [-1, 0, 0], [-5, 2, 4]]}]`)
	if m.Min.X != -5 || m.Max.X != -1 || m.Zones[0].Properties["depth"] != "3" || m.Zones[1].ID != 9 {
		t.Fatalf("got %+v", m)
	}
	for p, want := range map[Point][2]bool{
		{-3.5, 0, 2.4}: {true, true}, {-3.9, 0, 2.1}: {false, true}, {-3.5, 2, 2.4}: {false, true}, {-3, 0, 3}: {true, false},
	} {
		if got := [2]bool{m.Zones[0].Contains(p), m.Zones[1].Contains(p)}; got != want {
			t.Errorf("%v: got %v", p, got)
		}
	}
}

func TestLooseFacesAreJoinedWhereOneCouldWalk(t *testing.T) {
	left := floor(0, 0, 4, 4, 0)
	riser := objFace(Point{4, 0, 0}, Point{4, 0, 4}, Point{4, 0.3, 4}, Point{4, 0.3, 0})
	tile := func(faces ...[]Point) func() (*Mesh, error) {
		d := draft{format: FormatDetour, weld: defaultWeld}
		for _, points := range faces {
			d.faces = append(d.faces, face{points: points, surface: plainGround, exact: 0xff})
		}
		return d.build
	}
	obj := func(text, companion string) func() (*Mesh, error) {
		return func() (*Mesh, error) { return loadFiles("a.obj", text, "a.obj.toml", companion) }
	}
	a, b, c, d := Point{0, 0, 0}, Point{10, 0, 0}, Point{5, 0, 5}, Point{5, 0, -5}
	sliver := func(middle Point) func() (*Mesh, error) {
		return tile([]Point{a, b, c}, []Point{b, a, middle}, []Point{middle, a, d}, []Point{b, middle, d})
	}
	for name, c := range map[string]struct {
		load    func() (*Mesh, error)
		islands int
	}{
		"repeated vertices":      {obj(left+floor(4.002, 0.001, 8, 3.999, 0.001), ""), 1},
		"a T-junction":           {obj(left+floor(4, 1, 8, 2, 0)+floor(4, 3, 8, 9, 0.2), ""), 1},
		"opposite windings":      {obj(left+floor(8, 0, 4, 4, 0), ""), 1},
		"two sides":              {obj(left+floor(4, 0, 0, 4, 0), ""), 1},
		"a stair":                {obj(left+riser+floor(4, 0, 8, 4, 0.3), ""), 1},
		"a stair above the step": {obj(left+floor(4, 0, 8, 4, 0.3), "step = 0.1"), 2},
		"a ledge":                {obj(left+floor(4, 0, 8, 4, 1), ""), 2},
		"a crack":                {obj(left+floor(4.03, 0, 8, 4, 0), ""), 2},
		"a crack that is welded": {obj(left+floor(4.03, 0, 8, 4, 0), "weld = 0.05"), 1},
		"corners that touch":     {obj(left+floor(4, 4, 8, 8, 0), ""), 2},
		"a sliver with no area":  {sliver(Point{4, 0, 0}), 1},
		"a fold along a wall":    {tile([]Point{b, a, {4, 0, 0.3}}, []Point{{4, 0, 0.3}, a, d}, []Point{b, {4, 0, 0.3}, {9, 0, -5}}), 1},
		"a folded sliver":        {sliver(Point{4, 0, 0.3}), 1},
	} {
		m, err := c.load()
		if err != nil || m.Islands() != c.islands {
			t.Fatalf("%s: got %v, %v", name, m, err)
		}
		checkRandomPaths(t, m, 50)
	}
}

func TestAHollowFaceIsWalkedRound(t *testing.T) {
	m := mustLoad(t, "a.obj", "v 0 0 0\nv 4 0 0\nv 4 0 1\nv 1 0 1\nv 1 0 4\nv 0 0 4\nvn 0 1 0\nf 1//1 2/1/1 3 \\\n 4 5 6 # an L\n")
	path, err := new(Finder).Find(m, at(t, m, Point{4, 0, 1}), at(t, m, Point{1, 0, 4}))
	if err != nil || path.Length != 6 || m.Polygons != 1 {
		t.Errorf("got %v, %v", path, err)
	}
}

func TestALevelsGeometryIsWarnedOf(t *testing.T) {
	m := mustLoad(t, "a.obj", floor(0, 0, 4, 4, 0)+floor(4, 0, 0, 4, 3))
	if len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], "bake") {
		t.Errorf("got %v", m.Warnings)
	}
}

func TestTextFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	obj := []string{"a.obj", readFixture(t, "bridge.obj"), "a.obj.toml", readFixture(t, "bridge.obj.toml")}
	for _, files := range [][]string{obj, godotFiles(t)} {
		want := mustLoad(t, files...)
		for name, save := range map[string]func(string) string{
			"CRLF and a mark": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
			"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
			"UTF-16":          func(s string) string { s, _ = utf16.String(s); return s },
			"loose spaces":    func(s string) string { return "\n\t" + strings.TrimSpace(strings.ReplaceAll(s, "\n", " \n ")) },
		} {
			saved := slices.Clone(files)
			for i := 1; i < len(saved); i += 2 {
				saved[i] = save(saved[i])
			}
			if got, err := loadFiles(saved...); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %+v, %v", files[0], name, got, err)
			}
		}
	}
}

func TestBadFilesAreRefusedByNameWithTheWayOut(t *testing.T) {
	set, square := testTileSet(setLayouts[0]), floor(0, 0, 1, 1, 0)
	patched := func(offset int, with string) string { return set[:offset] + with + set[offset+len(with):] }
	const (
		resource = "[gd_resource type=\"NavigationMesh\" format=3]\n[resource]\n"
		region   = "[gd_scene format=3]\n[ext_resource path=\"res://%s\" id=\"1\"]\n" +
			"[node name=\"A\" type=\"NavigationRegion3D\"]\nnavigation_mesh = ExtResource(\"1\")\n"
		circular = "[gd_scene format=3]\n[ext_resource path=\"res://a.tscn\" id=\"1\"]\n[node name=\"A\" instance=ExtResource(\"1\")]"
	)
	for want, files := range map[string][]string{
		"a: the file is empty":                        {"a", ""},
		"is no Detour, Godot or OBJ mesh":             {"a", "hello"},
		"tile cache, which holds no finished":         {"a", "TEST\x01\x00\x00\x00"},
		"big-endian":                                  {"a", "MSET\x00\x00\x00\x01"},
		"an Unreal package":                           {"a", "\xc1\x83\x2a\x9e\xf8"},
		"or this is Unreal's variant":                 {"a", patched(48+24, "\x02")},
		"tile 1: this is Unreal's variant":            {"a", patched(48+6, "\x01")},
		"tile 1: it has version 6":                    {"a", patched(48+4, "\x06")},
		"tile 1: it names a vertex":                   {"a", patched(48+100+48+4, "\x09")},
		"tile 4 of 4: the file ends":                  {"a", set[:len(set)-1]},
		"more than 524288 polygons":                   {"a", patched(48+24, "\xff\xff\xff")},
		"more than 524288 tiles":                      {"a", patched(8, "\xff\xff\xff")},
		"a Unity asset or scene; export":              {"a", "%YAML 1.1\n--- !u!238\nNavMeshData:"},
		"this is a Unity asset":                       {"a", "\x00\x00\x00\x00\x00\x162022.3.1f1\x00"},
		"a glTF model":                                {"a", "glTF\x02"},
		"a: this is a binary Godot resource; in":      {"a", "RSRC\x00"},
		"m.res: this is a binary Godot resource":      {"a", fmt.Sprintf(region, "m.res"), "m.res", "RSCC"},
		`node "A": res://m.tres: file does not exist`: {"a", fmt.Sprintf(region, "m.tres")},
		"m.tres:3: a string or bracket":               {"a", fmt.Sprintf(region, "m.tres"), "m.tres", resource + "vertices = X(1"},
		"does not hold itself":                        {"a.tscn", circular},
		"Godot 3":                                     {"a", "[gd_scene format=2]"},
		"no enabled NavigationRegion3D":               {"a", "[gd_scene format=3]\n[node name=\"A\" type=\"Node2D\"]"},
		"NavigationPolygon, not a NavigationMesh":     {"a", "[gd_resource type=\"NavigationPolygon\"]\n[resource]"},
		"names vertex 0, and there are 0":             {"a", resource + "polygons = [PackedInt32Array(0, 1, 2)]"},
		"has more than 524288 polygons; split":        {"a", resource + "polygons = [" + strings.Repeat("A(),", 2*MaxPolygons) + "]"},
		"a: the mesh has no polygon":                  {"a", resource},
		"export it with Y up":                         {"a", objFace(Point{}, Point{X: 1}, Point{Y: 1})},
		`a:2: "0,5" has a comma`:                      {"a", "v 0 0 0\nv 0,5 0 0"},
		"a:1: the point (NaN":                         {"a", "v nan 0 0"},
		"is not within 1048576 of zero":               {"a", "v 0 0 2e6"},
		`a:2: the face names vertex "2"`:              {"a", "v 0 0 0\nf 1 2 3"},
		"more than 255 corners":                       {"a", "v 0 0 0\nf" + strings.Repeat(" 1", 1000)},
		"more than 64 materials":                      {"a", square + repeated(64, "usemtl m%d\nf 1 2 3\n")},
		"lie on top of each other":                    {"a", square + repeated(3000, "v 1 %d 1\nf 1 2 -1\n")},
		`a.toml:2: "zone.size_x" is not a known key`:  {"a", square, "a.toml", "[[zone]]\nsize_x = 1"},
		"a.toml:2: the line holds the curly quote":    {"a", square, "a.toml", "[[zone]]\nname = “a”"},
		`zone 1 "a": center has 2 numbers`:            {"a", square, "a.toml", "[[zone]]\nname = 'a'\ncenter = [1, 2]"},
		`zone 1 "": it is flat`:                       {"a", square, "a.toml", "[[zone]]\ncenter = [1, 2, 3]\nsize = [1, 0, 1]"},
		`link 1 "": the area is 64`:                   {"a", square, "a.toml", "link = [{from = [0, 0, 0], to = [1, 0, 1], area = 64}]"},
	} {
		if _, err := loadFiles(files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func repeated(count int, format string) (text string) {
	for i := range count {
		text += fmt.Sprintf(format, i)
	}
	return text
}

func TestAFilePastTheLimitIsRecognisedAndRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.obj")
	if err := os.WriteFile(path, []byte("v 0 0 0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "256 MiB") || !Recognize(path) {
		t.Errorf("got %v", err)
	}
	if Recognize("../testdata/keep.tmx") || Recognize("../testdata/yard.map") || Recognize("testdata") {
		t.Error("something else passes for a mesh")
	}
}

// useMesh runs every query on whatever a reader made of its input.
func useMesh(t *testing.T, files ...string) {
	m, err := loadFiles(files...)
	if err != nil {
		return
	}
	var f Finder
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 12 {
		from, to := randomPos(m, random), randomPos(m, random)
		if path, err := f.Find(m, from, to); err == nil && !(path.Length >= 0 && path.Cost >= -1e-3) {
			t.Fatalf("got %v", path)
		}
		if hit := f.Cast(m, from, to.Point); !hit.within(2 * MaxCoordinate) {
			t.Fatalf("got %v", hit)
		}
		f.Nearest(m, to.Point)
		m.Block(i%4 == 3, to.Polygon)
	}
	for i := range m.Zones {
		m.PolygonsIn(&m.Zones[i])
	}
}

func FuzzDetour(f *testing.F) {
	for _, layout := range setLayouts {
		f.Add(testTileSet(layout))
	}
	f.Fuzz(func(t *testing.T, data string) { useMesh(t, "a", data) })
}

func FuzzGodot(f *testing.F) {
	files := godotFiles(f)
	f.Add(files[1], files[3], files[5])
	f.Add(files[5], "", "")
	f.Fuzz(func(t *testing.T, scene, part, resource string) {
		useMesh(t, "keep.tscn", scene, "yard.tscn", part, "yard.tres", resource)
	})
}

func FuzzOBJ(f *testing.F) {
	f.Add(readFixture(f, "bridge.obj"), readFixture(f, "bridge.obj.toml"))
	f.Fuzz(func(t *testing.T, obj, companion string) { useMesh(t, "a", obj, "a.toml", companion) })
}

// FuzzPolygons gets past the readers, to polygons that overlap, touch and cross in every way.
func FuzzPolygons(f *testing.F) {
	f.Add([]byte{0, 0x00, 0x04, 0x44, 0x40, 1, 0x14, 0x18, 0x34, 0x34, 6, 0x40, 0x42, 0x82, 0x80})
	f.Fuzz(func(t *testing.T, data []byte) {
		var obj strings.Builder
		for quad := range slices.Chunk(data[:min(len(data), 200)], 5) {
			var points []Point
			for _, b := range quad[1:] {
				points = append(points, Point{float64(b>>4) / 3, float64(quad[0]&3) / 4, float64(b&15) / 3})
			}
			fmt.Fprintf(&obj, "v 0 0 0\nusemtl m%d\n%s", quad[0]>>2&1, objFace(points...))
		}
		useMesh(t, "a", obj.String(), "a.toml", "link = [{from = [0, 0, 0], to = [1, 0, 1], one_way = true, cost = 2}]")
	})
}
