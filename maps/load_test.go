package maps

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// picture draws a grid as its rows, with # for blocked cells.
func picture(g *Grid) string {
	var rows []string
	for y := range g.Height() {
		rows = append(rows, string(g.appendRow(nil, y, '.', '#')))
	}
	return strings.Join(rows, " ")
}

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// decodeFiles loads the file "main" of a folder in memory.
func decodeFiles(files map[string]string, o Options) (*Map, error) {
	l := &loader{Options: o, path: "main", open: func(path string, _ int) ([]byte, error) {
		if data, ok := files[path]; ok {
			return []byte(data), nil
		}
		return nil, fs.ErrNotExist
	}}
	return l.decode([]byte(files["main"]))
}

func decodeText(t *testing.T, text string, o Options) *Map {
	t.Helper()
	m, err := decodeFiles(map[string]string{"main": text}, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// content is what a lossless format keeps.
func content(m *Map) string {
	return fmt.Sprintf("%q %d %v %v %v %v %+v", m.Name, m.ID, picture(m.Grid), m.CellSize, m.Heights, m.Properties, m.Zones)
}

func classicFile(name string, nameSize int, cells []byte, numbers ...int32) string {
	field := bytes.Repeat([]byte{0xCD}, nameSize)
	copy(field, name+"\x00")
	field, _ = binary.Append(field, binary.LittleEndian, numbers)
	return string(field) + string(cells)
}

func usualClassic(name string, nameSize int) string {
	cells := bytes.Repeat([]byte{1}, 256*256)
	cells[2*256+2] = 0
	return classicFile(name, nameSize, cells, 9, 256, 256, 2, 1, 100, 10, 10, 10, 10, 1, 200, 50, 50, 10, 10)
}

func TestAClassicMapLoadsWhateverItsNameField(t *testing.T) {
	want := []Zone{{ID: 1, Script: 100, X: 10, Y: 10, Width: 10, Height: 10}, {ID: 1, Script: 200, X: 50, Y: 50, Width: 10, Height: 10}}
	for raw, name := range map[string]string{"<map>": "<map>", "type": "type", "\xd0\xc2\xca\xd6\xb4\xe5": "新手村", "\xc9\xbd": "山"} {
		for _, size := range []int{12, 32, 260} {
			m := decodeText(t, usualClassic(raw, size), Options{})
			if m.Name != name || m.ID != 9 || m.CellSize != 20 || !reflect.DeepEqual(m.Zones, want) ||
				m.Grid.Walkable(Cell{2, 2}) || strings.Count(picture(m.Grid), ".") != 256*256-1 {
				t.Fatalf("%q in %d bytes: got %q, ID %d, zones %+v", raw, size, m.Name, m.ID, m.Zones)
			}
			written, err := m.Encode(FormatClassic, Options{})
			if err != nil || string(written[size:]) != usualClassic(raw, size)[size:] || decodeText(t, string(written), Options{}).Name != name {
				t.Fatalf("%q in %d bytes is not written as it was read: %v", raw, size, err)
			}
		}
	}
}

func TestAClassicNameInAnotherEncodingNeedsItsOption(t *testing.T) {
	file, utf8 := usualClassic("город", 32), Options{NameEncoding: "UTF-8"}
	if m := decodeText(t, file, Options{}); len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], `could be UTF-8, "город"`) {
		t.Errorf("got the warnings %q", m.Warnings)
	}
	m := decodeText(t, file, utf8)
	written, err := m.Encode(FormatClassic, utf8)
	if m.Name != "город" || len(m.Warnings) > 0 || err != nil || !bytes.HasPrefix(written, []byte("город\x00")) {
		t.Errorf("got %q with the warnings %q, written as %.12q, %v", m.Name, m.Warnings, written, err)
	}
	m.Name = "마을"
	if written, err = m.Encode(FormatClassic, Options{}); err != nil || decodeText(t, string(written), Options{}).Name != m.Name {
		t.Errorf("a name that GBK lacks is written as %.12q, %v", written, err)
	}
}

func TestAnAmbiguousClassicMapAsksForItsNameSize(t *testing.T) {
	// The end of the only zone also reads as a header.
	file := classicFile("a", 4, []byte{1, 0, 1, 1}, 7, 2, 2, 1, 0, 0, 5, 4, 1, 0)
	if _, err := decodeFiles(map[string]string{"main": file}, Options{}); err == nil || !strings.Contains(err.Error(), "--name-size") {
		t.Fatalf("got %v", err)
	}
	for size, want := range map[int]string{4: ".# ..", 28: ".#.."} {
		if got := picture(decodeText(t, file, Options{NameSize: size}).Grid); got != want {
			t.Errorf("with %d bytes: got %s", size, got)
		}
	}
}

func TestLDtkLevelsLoadByName(t *testing.T) {
	m := mustLoad(t, "testdata/world.ldtk", Options{})
	zone := Zone{ID: 1, Name: "Spawn", Kind: "spawn", Script: 4, X: 1, Y: 1, Width: 1, Height: 1,
		Properties: map[string]string{"iid": "a1", "script": "4", "loot": `["a","b"]`}}
	if m.Name != "Field" || picture(m.Grid) != "#..# ...#" || !reflect.DeepEqual(m.Zones, []Zone{zone}) ||
		m.Properties["music"] != "field.ogg" || !slices.Equal(m.Heights, []float32{0, 0, 3, 3, 0, 0, 3, 3}) || m.HeightAt(Point{2.5, 1.5}) != 3 {
		t.Errorf("got %s", content(m))
	}
	if got := picture(mustLoad(t, "testdata/world.ldtk", Options{CollisionLayers: []string{"WATER"}}).Grid); got != "#..# #..#" {
		t.Errorf("with water: got %s", got)
	}
	for path, level := range map[string]string{"world.ldtk#Cave": "", "world.ldtk": "cave", "cave.ldtkl": ""} {
		if m := mustLoad(t, "testdata/"+path, Options{Level: level}); m.Name != "Cave" || picture(m.Grid) != ".#." {
			t.Errorf("%s: got %s", path, content(m))
		}
	}
}

func TestLineEndsMarksAndPathsChangeNothing(t *testing.T) {
	if got := picture(mustLoad(t, "testdata/yard.map", Options{}).Grid); got != "..##. ..##. ....." {
		t.Fatalf("got %s", got)
	}
	for change, apply := range map[string]func(string) string{
		"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":  func(s string) string { return "\uFEFF" + s },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(s, "UTF-8", "UTF-16", 1))
			return s
		},
	} {
		dir := filepath.Join(t.TempDir(), "我的 地图 #1")
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		for i, name := range []string{"props.tsx", "chest.tx", "keep.tmx", "keep.tmj", "world.ldtk", "yard.map"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(apply(fixture(t, name))), 0o644); err != nil {
				t.Fatal(err)
			}
			if i >= 2 && content(mustLoad(t, filepath.Join(dir, name), Options{})) != content(mustLoad(t, "testdata/"+name, Options{})) {
				t.Errorf("%s changes %s", change, name)
			}
		}
	}
}

func TestWrittenMapsReadBackTheSame(t *testing.T) {
	route := decodeText(t, tmx(`<objectgroup><object id="3" x="8" y="8"><polyline points="0,0 16,-8"/></object></objectgroup>`), Options{})
	for _, m := range []*Map{mustLoad(t, "testdata/keep.tmx", Options{}), route} {
		m.Properties = map[string]string{"map_name": m.Name, "note": "<a & \"b\">\n"}
		for _, format := range []Format{FormatHotbay, FormatTiledXML, FormatTiledJSON, FormatClassic, FormatMovingAI} {
			data, err := m.Encode(format, Options{})
			if err != nil {
				t.Fatal(err)
			}
			back, lossy := decodeText(t, string(data), Options{}), format == FormatClassic || format == FormatMovingAI
			if back.Format != format || picture(back.Grid) != picture(m.Grid) || !lossy && content(back) != content(m) {
				t.Errorf("%s:\n got %s\nwant %s", format, content(back), content(m))
			}
		}
	}
	for _, format := range []Format{FormatTiledXML, FormatTiledJSON} {
		want, _ := decodeText(t, usualClassic("town", 128), Options{}).Encode(FormatClassic, Options{})
		tiled, _ := decodeText(t, string(want), Options{}).Encode(format, Options{})
		if got, err := decodeText(t, string(tiled), Options{}).Encode(FormatClassic, Options{}); err != nil || !bytes.Equal(got, want) {
			t.Errorf("a classic map changes by way of %s: %v", format, err)
		}
	}
}

func TestEveryCutFileIsRefused(t *testing.T) {
	m := mustLoad(t, "testdata/keep.tmx", Options{})
	for _, format := range []Format{FormatHotbay, FormatTiledXML, FormatTiledJSON, FormatClassic, FormatMovingAI} {
		data, _ := m.Encode(format, Options{})
		for n := range len(bytes.TrimSuffix(data, []byte("\n"))) {
			if _, err := decodeFiles(map[string]string{"main": string(data[:n])}, Options{}); err == nil {
				t.Fatalf("%s loads from %d of %d bytes", format, n, len(data))
			}
		}
	}
}

func TestBadFilesAreRefusedWithFilePlaceAndCause(t *testing.T) {
	layer := func(data string) string { return tmx(`<layer name="floor" width="4" height="3">` + data + `</layer>`) }
	bomb := make([]byte, 8<<20)
	for _, c := range []struct{ main, other, want string }{
		{"", "", "empty"},
		{"hello", "", `begins with "hello"`},
		{"{\"layers\": [],\n\"name\": \"\xb1\xa6\"}", "", "line 2, column 10: the text is not UTF-8"},
		{tmx("<group name=\"caf\xe9\"/>"), "", "line 2: the text is not UTF-8"},
		{tmx(`<tileset firstgid="1" source="other"/>`), "{\"name\": \"caf\xe9\"}", "other: line 1, column 14: the text is not UTF-8"},
		{`{"layers": [], “width”: 1}`, "", "the curly quote “"},
		{`{"layers": [], "width": 80, "width": 8}`, "", `the key "width" is also on line 1`},
		{strings.Replace(tmx(""), "orthogonal", "oblique", 1), "", `orientation is "oblique"`},
		{tmx(`<objectgroup><object name="a"><star/></object></objectgroup>`), "", `object "a": the shape "star" is not known`},
		{`{"width":1,"height":1,"tilewidth":1,"tileheight":1,"layers":[{"type":"objectgroup","objects":[{"star":true}]}]}`, "", `shape "star"`},
		{tmx(`<objectgroup><object template="other"/></objectgroup>`), `<template><object><star/></object></template>`, `shape "star"`},
		{tmx(treeWith(trunk, `<object><star/></object>`)), "", `shape "star"`},
		{tmx(treeWith(` width="48" height="64"`, "")), "", "its picture has no size"},
		{tmx(`<tileset fillmode="tile"/>`), "", `fillmode is "tile", which is not known`},
		{field(treeWith(`width="16" height="16"`, `width="9e8" height="9e8"`), tileAt25("", 1)), "", "too many and too large"},
		{strings.Replace(fixture(t, "cave.ldtkl"), "IntGrid", "Mesh", 1), "", `its type is "Mesh"`},
		{"<html></html>", "", `holds a "html"`},
		{fixture(t, "props.tsx"), "", "a Tiled tileset, not a map"},
		{"<map>\n<layer>\n</map>", "", "line 3: element <layer> closed by </map>"},
		{"{\"layers\":\n [,]}", "", "line 2, column 3: invalid character"},
		{strings.Replace(tmx(""), "orthogonal", "Staggered", 1), "", `orientation is "staggered"`},
		{strings.Replace(tmx(""), `width="4"`, `width="99999"`, 1), "", "99999 x 3 cells, above the limit"},
		{strings.Replace(tmx(""), `width="4"`, `width="4.5"`, 1), "", "line 1: width is 4.5"},
		{tmx(strings.Repeat("<group>", 200)), "", "nested more than 100 deep"},
		{tmx(strings.Repeat(`<layer width="4096" height="4096"/>`, 17)), "", "cells together"},
		{layer(`<data encoding="csv">1,2,3</data>`), "", `line 2, layer "floor": the data holds 3 of the 12 tiles`},
		{layer(`<data encoding="csv">1,2,3,4,5,x6</data>`), "", `cell (1,1) is "x6"`},
		{layer(`<data encoding="base64" compression="lzma">AAAA</data>`), "", `compression "lzma"`},
		{layer(`<data encoding="base64" compression="gzip">AAAA</data>`), "", "gzip data was cut short"},
		{layer(packed("gzip", bomb)), "", "more than the 12 tiles"},
		{layer(packed("zlib", bomb)), "", "more than the 12 tiles"},
		{layer(packed("zstd", bomb)), "", "more than the 12 tiles"},
		{tmx(`<objectgroup><object name="door" x="NaN"/></objectgroup>`), "", `object "door": x is "NaN"`},
		{tmx(`<tileset firstgid="1" source="gone.tsx"/>`), "", "gone.tsx: "},
		{tmx(`<tileset firstgid="1" source="main"/>`), "", "includes itself"},
		{tmx(`<tileset firstgid="1" source="."/>`), "", "name a regular file"},
		{tmx(`<tileset firstgid="1" source="other"/>`), `<tileset source="other"/>`, "other: line 1: a tileset file cannot include itself"},
		{tmx(`<objectgroup><object template="other"/></objectgroup>`), `<template><object template="other"/></template>`, "a template cannot include itself"},
		{`<!DOCTYPE map [<!ENTITY x SYSTEM "other">]>` + layer(`<data encoding="csv">&x;</data>`), "1,1,1,1,1,1,1,1,1,1,1,1", "entity &x;"},
		{`{"levels": [{"identifier": "A", "externalRelPath": "main"}]}`, "", "cannot be the project itself"},
		{strings.Replace(fixture(t, "cave.ldtkl"), "0,1,0", "0,1", 1), "", `level "Cave": layer "Rock": intGridCsv has 2 values`},
		{`{"levels": [{"layerInstances": [{}, 0, 0]}]}`, "", "item 1: item 2: it cannot be a JSON number"},
		{`{"levels": [{"pxWid": "wide"}]}`, "", "item 1: PxWid cannot be a JSON string"},
		{"type octile\nheight 2\nwidth 2\nmap\n..\n.?\n", "", "line 6, column 2: '?' is no terrain"},
		{"type octile\nheight 9000\nwidth 9000\nmap\n", "", "above the limit"},
		{usualClassic("town", 32)[:5000], "", "256 x 256 cells and 2 zones, the file needs 65632 bytes, but has 5000"},
		{usualClassic("town", 32)[:56+16+240+100], "", "needs 65632 bytes, but has 412; it was cut short or is corrupt (if it is whole"},
		{classicFile("a", 8, []byte{1, 7}, 1, 2, 1, 0), "", "byte 25: cell (1,0) is 7"},
		{classicFile("a", 8, nil, 1, 50000, 50000, 0), "", "above the limit"},
		{nativeMagic + "\x09", "", "version 9"},
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{"main": c.main, "other": c.other} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		path := filepath.Join(dir, "main")
		if _, err := Load(path, Options{}); err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func TestCheckNamesZonesThatNobodyCanEnter(t *testing.T) {
	m := &Map{Grid: drawn("...#.", "...#."), Zones: []Zone{
		{Name: "fine", X: 2.2, Y: 0.2, Width: 0.1, Height: 0.1}, {Name: "wall", X: 3, Width: 1, Height: 2},
		{Name: "island", Shape: ShapePoint, X: 4.5, Y: 1.5}, {Name: "lost", X: 5, Width: 2, Height: 2}}}
	want := []string{`zone 0 "wall" at (3,0) covers no walkable cell`,
		`zone 0 "island" at (4.5,1.5) cannot be reached from the largest open area`, `zone 0 "lost" at (5,0) is outside the map`}
	if got := m.Check(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
