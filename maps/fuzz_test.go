package maps

import (
	"bytes"
	"compress/zlib"
	"io"
	"testing"
)

// fuzzLoad holds that any file is refused, or gives a map that can be searched and survives
// Hotbay's own form. Every file that it names has the content other.
func fuzzLoad(f *testing.F, other string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), []byte(other))
	}
	chest := []byte(fixture(f, "chest.tx"))
	f.Fuzz(func(t *testing.T, data, other []byte) {
		l := &loader{path: "main", Options: Options{Level: "Cave"}, open: func(path string, _ int) ([]byte, error) {
			if path == "chest.tx" {
				return chest, nil
			}
			return other, nil
		}}
		if m, err := l.decode(data); err == nil {
			checkSound(t, m)
		}
	})
}

func checkSound(t *testing.T, m *Map) {
	if m.Grid.Width()*m.Grid.Height() > 1<<16 {
		return // too slow to fuzz
	}
	m.Check()
	if path, err := new(Finder).Find(m.Grid, Cell{}, Cell{m.Grid.Width(), m.Grid.Height()}); err == nil {
		checkWalkable(t, m.Grid, path, path.Points[0], path.Points[len(path.Points)-1])
	}
	var back Map
	data, err := m.MarshalBinary()
	if err == nil {
		err = back.UnmarshalBinary(data)
	}
	if err != nil || content(&back) != content(m) || back.Origin != m.Origin {
		t.Fatalf("the map does not survive its binary form: %v", err)
	}
}

func FuzzTiledXML(f *testing.F) {
	fuzzLoad(f, fixture(f, "props.tsx"), append(encodedLayers(), fixture(f, "keep.tmx"), infiniteTMX,
		field(treeTileset, tileAt25("", 1|flipDiagonal), objects("", `gid="1" rotation="30"`)))...)
}

func FuzzTiledJSON(f *testing.F) { fuzzLoad(f, fixture(f, "props.tsx"), fixture(f, "keep.tmj")) }

func FuzzLDtk(f *testing.F) {
	fuzzLoad(f, fixture(f, "cave.ldtkl"), fixture(f, "world.ldtk"), fixture(f, "cave.ldtkl"),
		string(bytes.Replace([]byte(fixture(f, "world.ldtk")), []byte("Field"), []byte("Cave"), 1)))
}

func FuzzMovingAI(f *testing.F) { fuzzLoad(f, "", fixture(f, "yard.map")) }

func FuzzClassic(f *testing.F) {
	fuzzLoad(f, "", classicFile("\xc9\xbd", 8, []byte{1, 0, 1, 1, 1, 1}, 7, 3, 2, 1, 1, 5, 0, 0, 2, 2))
}

// FuzzNative changes the records inside the compression, whose checksum would stop most inputs.
func FuzzNative(f *testing.F) {
	data, _ := mustLoad(f, "testdata/keep.tmx", Options{}).MarshalBinary()
	z, _ := zlib.NewReader(bytes.NewReader(data[len(nativeMagic)+1:]))
	body, _ := io.ReadAll(z)
	f.Add(body)
	f.Fuzz(func(t *testing.T, body []byte) {
		if m, err := decodeNativeBody(body); err == nil {
			checkSound(t, m)
		}
	})
}
