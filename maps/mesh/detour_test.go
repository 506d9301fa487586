package mesh

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"
)

func littleEndian(data []byte, values ...any) []byte {
	for _, v := range values {
		data, _ = binary.Append(data, binary.LittleEndian, v)
	}
	return data
}

// testTile is one square of area 3, whose detail mesh has a hump of 1 in the middle, and perhaps a link.
func testTile(linkBytes int, x, z0, z1, y float32, flags uint16, links ...tileConnection) []byte {
	n := uint32(len(links))
	header := tileHeader{Version: tileVersion, Polygons: 1 + n, Vertices: 4, Links: 3, Details: 1, DetailVertices: 1,
		DetailTriangles: 4, Boxes: 1, Connections: n, FirstConnection: 1, Climb: 0.4}
	header.Magic = binary.LittleEndian.Uint32([]byte(tileMagic))
	polygons := []tilePolygon{{0, [6]uint16{0, 1, 2, 3}, [6]uint16{0x8004, 0, 0x8000}, flags, 4, 3}}
	for range links {
		polygons = append(polygons, tilePolygon{Flags: 8, Corners: 2, AreaAndType: 1<<6 | 5})
	}
	return littleEndian(nil, header, []tileVertex{{x, y, z0}, {x, y, z1}, {x + 10, y, z1}, {x + 10, y, z0}}, polygons,
		make([]byte, 3*linkBytes), tileDetail{Vertices: 1, Triangles: 4}, tileVertex{x + 5, y + 1, (z0 + z1) / 2},
		[][4]uint8{{0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}}, make([]byte, 16), links)
}

// testTileSet has two tiles that meet with a step, one too high to step onto, with a jump down, and one with no flags.
func testTileSet(layout setLayout) string {
	linkBytes := 8 + layout.sizeAt
	jump := tileConnection{From: tileVertex{21, 3.2, 5}, To: tileVertex{19, 0.7, 5}, Radius: 0.6, Polygon: 1, UserID: 42}
	data := littleEndian([]byte(layout.magic), uint32(1), uint32(4), make([]byte, 28))
	for _, tile := range [][]byte{
		testTile(linkBytes, 0, 0, 10, 0, 1), testTile(linkBytes, 10, 4, 6, 0.5, 3),
		testTile(linkBytes, 20, 0, 10, 3, 1, jump), testTile(linkBytes, -10, 0, 10, 0, 0),
	} {
		data = littleEndian(data, make([]byte, layout.sizeAt), uint32(len(tile)), make([]byte, layout.tileStart-layout.sizeAt-4), tile)
	}
	return string(data)
}

func TestEveryDetourLayoutGivesTheSameMesh(t *testing.T) {
	for _, layout := range setLayouts {
		m := mustLoad(t, "a.bin", testTileSet(layout))
		if m.Format != FormatDetour || m.Polygons != 4 || len(m.Warnings) != 1 || m.Min.X != 0 || m.Surface(1) != (Surface{3, 3, 1}) {
			t.Fatalf("%v: got %+v", layout, m)
		}
		low, high := at(t, m, Point{5, 0, 5}), at(t, m, Point{25, 3, 5})
		var f Finder
		path, err := f.Find(m, high, low)
		if err != nil || len(path.Points) != 4 || !near(path.Length, 20, 1e-6) || low.Y != 1 || f.Reachable(m, low, high) {
			t.Fatalf("%v: got %v, %v", layout, path, err)
		}
		if l := path.Points[2].Link; l == nil || l.ID != 42 || l.Surface != (Surface{5, 8, 1}) {
			t.Errorf("%v: the link is %v", layout, l)
		}
		for _, walker := range []Walker{{Avoid: 2}, {Need: 3}, {Costs: [MaxAreas]float64{5: math.Inf(1)}}} {
			if path, err := (&Finder{Walker: &walker}).Find(m, high, low); err == nil {
				t.Errorf("%v: a walker that is kept out found %v", layout, path)
			}
		}
	}
	if m := mustLoad(t, "a.bin", string(testTile(12, 0, 0, 1, 0, 0))); m.Polygons != 1 || m.Islands() != 1 {
		t.Errorf("a bare tile with no flags gave %+v", m)
	}
}

func TestRealDetourFilesGiveTheirPolygonsAndPathsThatStayOnThem(t *testing.T) {
	for name, polygons := range map[string]int{
		"all_tiles_navmesh.bin": 271, "dungeon_all_tiles_navmesh.bin": 143, "dungeon_all_tiles_navmesh_32bit.bin": 143,
		"mesh1.bin": 185, "offmeshcons.bin": 120, "srv_xinshoucun_1.navmesh": 7380,
	} {
		t.Run(name, func(t *testing.T) {
			m, err := Load(shared(t, "detour/"+name))
			if err != nil {
				t.Fatal(err)
			}
			if m.Polygons != polygons || m.hubs == nil || len(m.Warnings) > 0 || len(m.Links) > 0 != (polygons == 120) {
				t.Errorf("got %d polygons, %d links, labels %v, %v", m.Polygons, len(m.Links), m.hubs != nil, m.Warnings)
			}
			if found := checkRandomPaths(t, m, 400); found < 40 {
				t.Errorf("only %d paths were found", found)
			}
		})
	}
	_, err := Load(shared(t, "detour/dungeon_all_tiles_tilecache.bin"))
	if err == nil || !strings.Contains(err.Error(), "tile cache") {
		t.Errorf("the tile cache gave %v", err)
	}
}
