package maps

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// tmx wraps layers in a map of 4 x 3 cells of 16 pixels.
func tmx(body string) string {
	return `<map orientation="orthogonal" width="4" height="3" tilewidth="16" tileheight="16">` + "\n" + body + `</map>`
}

func compressed(compression string, data []byte) string {
	switch compression {
	case "zlib":
		data = deflate(nil, data)
	case "gzip":
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(data)
		_ = w.Close()
		data = out.Bytes()
	case "zstd":
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
		data = w.EncodeAll(data, nil)
	}
	return base64.StdEncoding.EncodeToString(data)
}

func packed(compression string, data []byte) string {
	return fmt.Sprintf("<data encoding=\"base64\" compression=%q>\n  %s\n </data>", compression, compressed(compression, data))
}

func TestATiledMapReadsTheSameFromXMLAndJSON(t *testing.T) {
	want := &Map{Name: "keep", CellSize: 16, Properties: map[string]string{"music": "keep.ogg"},
		Grid:    drawn("....#..#", ".##.#..#", "....#...", "........", "........", "###....."),
		Heights: append([]float32{0, 0, 1, 2.5}, make([]float32, 44)...),
		Zones: []Zone{
			{ID: 4, Name: "城门", Kind: "portal", Script: 7, X: 6, Y: 4, Width: 2, Height: 2,
				Properties: map[string]string{"script": "7", "text": "two\nlines", "to.map": "cave"}},
			{ID: 5, Name: "pond", Kind: "water", Shape: ShapeEllipse, Y: 2, Width: 3, Height: 2},
			{ID: 6, Name: "start", Kind: "spawn", Shape: ShapePoint, X: 0.5, Y: 0.5},
			{ID: 7, Name: "yard", Shape: ShapePolygon, X: 3, Y: 3, Width: 2, Height: 2, Points: []Point{{3, 3}, {5, 3}, {3, 5}}},
			{ID: 8, Name: "chest", Kind: "chest", X: 5, Width: 1, Height: 1, Properties: map[string]string{"collides": "false", "gold": "50", "locked": "true"}},
			{ID: 9, Name: "turned", X: 5, Y: 1, Width: 1, Height: 2},
		}}
	for _, name := range []string{"keep.tmx", "keep.tmj"} {
		if got := mustLoad(t, "testdata/"+name, Options{}); content(got) != content(want) {
			t.Errorf("%s:\n got %s\nwant %s", name, content(got), content(want))
		}
	}
}

func encodedLayers() (all []string) {
	ids := []uint32{1, 0, 0, 0xA0000002, 0, 0, 0, 0, 0, 0x10000003, 0x80000000, 0}
	raw, _ := binary.Append(nil, binary.LittleEndian, ids)
	list, tiles := strings.Trim(strings.ReplaceAll(fmt.Sprint(ids), " ", ","), "[]"), ""
	for _, id := range ids {
		tiles += strings.Replace(fmt.Sprintf("\n <tile gid=\"%d\"/>", id), ` gid="0"`, "", 1)
	}
	inXML := func(data string) string {
		return tmx(`<layer name="collision" width="4" height="3">` + data + `</layer>`)
	}
	inJSON := func(data string) string {
		return `{"width":4,"height":3,"tilewidth":16,"tileheight":16,"layers":[{` + data + `,"type":"tilelayer","name":"collision","width":4,"height":3}]}`
	}
	all = []string{inXML("<data>" + tiles + "</data>"), inXML(`<data encoding="csv">` + list + "</data>"), inJSON(`"data":[` + list + "]")}
	all = append(all, strings.ToUpper(all[0]), strings.ToUpper(all[1]), strings.ToUpper(all[2]))
	for _, compression := range []string{"", "gzip", "zlib", "zstd"} {
		data := strings.ReplaceAll(compressed(compression, raw), "/", `\/`)
		all = append(all, inXML(packed(compression, raw)), inJSON(`"data":"`+data+`","encoding":"base64","compression":"`+compression+`"`))
	}
	return append(all, `<?xml version="1.0"?><!DOCTYPE map SYSTEM "map.dtd">`+all[0])
}

func TestEveryLayerEncodingGivesTheSameCells(t *testing.T) {
	for _, text := range encodedLayers() {
		if got := picture(decodeText(t, text, Options{}).Grid); got != "#..# .... .#.." {
			t.Errorf("got %s from %s", got, text)
		}
	}
}

const infiniteTMX = `<map infinite="1" width="50" height="50" tilewidth="10" tileheight="10">
<layer name="Walls"><data encoding="csv">
<chunk x="-2" y="-2" width="2" height="2">0,0,1,0</chunk><chunk x="0" y="0" width="2" height="2">1,0,0,0</chunk></data></layer>
<layer name="unused" width="50" height="50"><data encoding="csv"/></layer>
<objectgroup><object x="-10" y="0" width="10" height="10"/></objectgroup></map>`

func TestAnInfiniteMapIsCroppedToItsTiles(t *testing.T) {
	m := decodeText(t, infiniteTMX, Options{CollisionLayers: []string{"walls", "lava"}})
	if picture(m.Grid) != "#.. ..#" || m.Origin != (Cell{-2, -1}) || m.Zones[0].X != 1 || m.Zones[0].Y != 1 {
		t.Errorf("got %s at %v", content(m), m.Origin)
	}
	if len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], `"lava"`) {
		t.Errorf("got the warnings %q", m.Warnings)
	}
}

func TestCollisionShapesBlockTheCellsThatTheyOverlap(t *testing.T) {
	for object, want := range map[string]string{
		`x="15.999" y="16" width="16.002" height="16">`:          ".... .#.. ....",
		`x="-99" y="-99" width="120" height="110">`:              "##.. .... ....",
		`x="40" y="40"><point/>`:                                 ".... .... ..#.",
		`x="32" y="0" width="0" height="32">`:                    "..#. ..#. ....",
		`x="0" y="0"><polygon points="0,0 48,0 0,48"/>`:          "###. ##.. #...",
		`x="0" y="0"><polyline points="0,0 48,48"/>`:             "#... .#.. ..#.",
		`x="8" y="8"><polyline points="0,32 0,0 48,0"/>`:         "#### #... #...",
		`x="14" y="14" width="20" height="20"><ellipse/>`:        ".#.. ###. .#..",
		`x="32" y="16" width="32" height="16" rotation="180">`:   "##.. .... ....",
		`x="16" y="32" width="16" height="32" gid="2147483649">`: ".#.. .#.. ....",
	} {
		m := decodeText(t, tmx(`<group name="Collision"><objectgroup><object `+object+`</object></objectgroup></group>`), Options{})
		if got := picture(m.Grid); got != want || len(m.Zones) > 0 {
			t.Errorf("%s: got %s, want %s", object, got, want)
		}
	}
}

func TestRotatedAndIsometricObjectsLieWhereTheEditorShowsThem(t *testing.T) {
	z := decodeText(t, tmx(`<objectgroup><object x="32" y="0" width="32" height="16" rotation="45"/></objectgroup>`), Options{}).Zones[0]
	if !z.Contains(Point{2.7, 1.7}) || z.Contains(Point{3, 0.5}) {
		t.Errorf("got %+v", z)
	}
	m := decodeText(t, `<map orientation="isometric" width="9" height="9" tilewidth="64" tileheight="32"><objectgroup>
		<object x="64" y="32" width="96" height="32"/><object x="64" y="96" width="64" height="128" gid="1"/>
		<object x="128" y="128" width="64" height="32" rotation="180"/></objectgroup></map>`, Options{})
	if want := []Zone{{X: 2, Y: 1, Width: 3, Height: 1}, {X: 1, Y: 2, Width: 1, Height: 1}, {X: 2, Y: 3, Width: 2, Height: 1}}; !reflect.DeepEqual(m.Zones, want) {
		t.Errorf("got %+v", m.Zones)
	}
}

func TestJSONFromOldTiledLoads(t *testing.T) {
	m := decodeText(t, `{"width":3,"height":1,"tilewidth":8,"tileheight":8,"properties":{"music":"a"},
		"tilesets":[{"firstgid":1,"tileproperties":{"1":{"collides":true}},"tiles":{"2":{"objectgroup":{"objects":[{}]}}}}],
		"layers":[{"type":"tilelayer","width":3,"height":1,"data":[1,2,3]}]}`, Options{})
	if picture(m.Grid) != ".##" || m.Properties["music"] != "a" {
		t.Errorf("got %s", content(m))
	}
}

func table(t *testing.T, path string) (rows []map[string]string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatal(path, err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// counts reads "a=1;b=2".
func counts(list string) map[string]int {
	all := map[string]int{}
	for item := range strings.SplitSeq(list, ";") {
		if name, count, ok := strings.Cut(item, "="); ok {
			n, _ := strconv.Atoi(count)
			all[strings.TrimPrefix(strings.ToLower(name), "(none)")] += n
		}
	}
	return all
}

func kinds(m *Map) map[string]int {
	all := map[string]int{}
	for _, z := range m.Zones {
		all[z.Kind]++
	}
	return all
}

// tileSums returns the count and the sum of the tile IDs in all of a map's layers.
func tileSums(t *testing.T, path string) (count, sum int) {
	text, _ := os.ReadFile(path)
	r := &tiledReader{loader: new(loader), elements: maxElements}
	defer r.unpacker.close()
	root, err := parseElements(text, &r.elements)
	if err != nil || r.readHeader(root, FormatTiledXML) != nil {
		t.Fatal(path, err)
	}
	layers, _ := r.flatten(nil, tiledLayer{element: root})
	for _, layer := range layers {
		if err := r.eachTile(layer, func(_, _ int, gid uint32) { count, sum = count+1, sum+int(gid&tileIDMask) }); err != nil {
			t.Fatal(err)
		}
	}
	return count, sum
}

func TestRealMapsAgreeWithAnIndependentReading(t *testing.T) {
	dir := sharedData(t, "tiled")
	for _, row := range table(t, filepath.Join(dir, "EXPECTED.tsv")) {
		number := func(name string) int { n, _ := strconv.Atoi(row[name]); return n }
		path := filepath.Join(dir, row["file"])
		if !slices.Contains([]string{"orthogonal", "isometric"}, row["orientation"]) {
			if _, err := Load(path, Options{}); err == nil || !strings.Contains(err.Error(), strconv.Quote(row["orientation"])) {
				t.Errorf("%s: got %v", path, err)
			}
			continue
		}
		m := mustLoad(t, path, Options{})
		extent := fmt.Sprintf("0,0,%d,%d", number("width")-1, number("height")-1)
		if row["infinite"] == "1" {
			extent = row["cell_bounds"]
		}
		if got := fmt.Sprintf("%d,%d,%d,%d", m.Origin.X, m.Origin.Y, m.Origin.X+m.Grid.Width()-1, m.Origin.Y+m.Grid.Height()-1); got != extent {
			t.Errorf("%s: the extent is %s, want %s", path, got, extent)
		}
		if count, sum := tileSums(t, path); count != number("nonzero_cells") || sum != number("gid_sum") {
			t.Errorf("%s: %d tiles sum to %d", path, count, sum)
		}
		blocked, want := strings.Count(picture(m.Grid), "#"), number("collision_nonzero")+number("cells_with_tile_shapes")
		if strings.HasPrefix(row["file"], "dottiled/") {
			want += 12 // under ten crates that are tile objects, two of them across a border
		}
		for _, n := range counts(row["other_collision_tile_layers"]) {
			want += n
		}
		if shapes := number("collision_objects"); shapes == 0 && blocked != want || shapes > 0 && blocked <= want {
			t.Errorf("%s: %d cells are blocked, and %d by tiles", path, blocked, want)
		}
		wantKinds := counts(row["objects_by_type"])
		maps.DeleteFunc(wantKinds, func(kind string, _ int) bool { return strings.HasPrefix(kind, "collision") })
		if !maps.Equal(kinds(m), wantKinds) || len(m.Zones) != number("objects")-number("collision_objects") {
			t.Errorf("%s: the zones are %v, want %v", path, kinds(m), wantKinds)
		}
	}
	for _, row := range table(t, filepath.Join(dir, "EXPECTED_LDTK.tsv")) {
		m := mustLoad(t, filepath.Join(dir, row["file"]), Options{Level: row["level"]})
		got := fmt.Sprint(m.Grid.Width(), m.Grid.Height(), m.CellSize, strings.Count(picture(m.Grid), "#"), kinds(m))
		if want := fmt.Sprintf("%s %s %s %s %v", row["cells_w"], row["cells_h"], row["grid_px"], row["nonzero"], counts(row["level_entities"])); got != want {
			t.Errorf("%s: got %s, want %s", row["level"], got, want)
		}
	}
}
