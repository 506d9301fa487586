package maps

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// Format names a kind of map file.
type Format string

// The formats that Load reads.
const (
	FormatTiledXML  Format = "tmx"
	FormatTiledJSON Format = "tmj"
	FormatLDtk      Format = "ldtk"
	FormatMovingAI  Format = "movingai"
	FormatClassic   Format = "classic"
	FormatHotbay    Format = "hotbay"
)

// Options say how to read a map. The zero value suits most files.
type Options struct {
	// CollisionLayers names layers that block, in any letter case, besides those whose name
	// contains "collision".
	CollisionLayers []string
	// WalkableValues names the values of LDtk's IntGrid layers that do not block. A name is a value's
	// identifier, its group's or its number, in any letter case. "Layer.name" holds for one layer only.
	WalkableValues []string
	// Level is the LDtk level to read; the first by default. A path may end in "#Level" instead.
	Level string
	// NameSize is the size in bytes of a classic map's name field. It is needed only when the
	// file fits more than one size.
	NameSize int
	// NameEncoding is that of a classic map's name, such as "utf-8" or "big5". It is GB18030 by
	// default, which reads GBK and ASCII too.
	NameEncoding string
	// CellSize replaces the map's own cell size, if it is not zero.
	CellSize float64
	// OnRead, if set, is told of each file before it is read, so that a caller can watch them all.
	OnRead func(path string)
}

// Load reads a map, whose format it recognises by content, and the files that it names. An error
// gives the file, the place in it and the cause.
func Load(path string, o Options) (*Map, error) {
	if i := strings.LastIndexByte(path, '#'); i >= 0 {
		if _, err := os.Stat(path); err != nil {
			if _, err := os.Stat(path[:i]); err == nil {
				path, o.Level = path[:i], path[i+1:]
			}
		}
	}
	l := &loader{Options: o, path: path, open: readRegular, findProjects: projectsAround}
	data, err := l.read(path)
	var m *Map
	if err == nil {
		m, err = l.decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// A loader is the state of one Load.
type loader struct {
	Options
	path string
	open func(path string, limit int) ([]byte, error)
	// findProjects returns the paths of the Tiled projects that a map belongs to. It may be nil.
	findProjects func(path string) []string
	bytesRead    int
	layers       []string // the names met so far
}

var errTooLarge = fmt.Errorf("the map and the files that it names are above the limit of %d MiB; split the map, or compress its layers", MaxFileBytes>>20)

func (l *loader) read(path string) ([]byte, error) {
	if l.OnRead != nil {
		l.OnRead(path)
	}
	data, err := l.open(path, MaxFileBytes-l.bytesRead)
	l.bytesRead += len(data)
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err // callers name the file
	}
	return data, err
}

func readRegular(path string, limit int) ([]byte, error) {
	// Opening a pipe would wait for its writer, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("this is a folder, a pipe or a device; name a regular file")
	}
	if info.Size() > int64(limit) {
		return nil, errTooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

func (l *loader) decode(data []byte) (*Map, error) {
	m, err := l.decodeByContent(data)
	if err != nil {
		return nil, err
	}
	if m.Name == "" && m.Format != FormatHotbay {
		m.Name = strings.TrimSuffix(filepath.Base(l.path), filepath.Ext(l.path))
	}
	if l.CellSize != 0 {
		m.CellSize = l.CellSize
	}
	if err := m.validate(); err != nil || m.Format == FormatHotbay {
		return m, err
	}
	return m, m.paintZones()
}

func (l *loader) decodeByContent(data []byte) (*Map, error) {
	if bytes.HasPrefix(data, []byte(nativeMagic)) {
		m := new(Map)
		return m, m.UnmarshalBinary(data)
	}
	// A classic map has no signature and its name may begin like any text, but its size must add up.
	if len(classicLayouts(data, l.NameSize)) > 0 {
		return decodeClassic(data, l.Options)
	}
	text, _ := textfile.Decode(data) // each reader says what is wrong with the text
	start := bytes.TrimSpace(text)
	switch first := strings.ToLower(string(start[:min(len(start), 4)])); {
	case len(start) == 0:
		return nil, errors.New("the file is empty; save the map again")
	case start[0] == '<':
		return l.decodeTiled(data, FormatTiledXML)
	case start[0] == '{':
		return l.decodeJSON(data)
	case bytes.HasPrefix(data, []byte("\x89PNG")):
		return nil, errors.New("this is a picture, not a map; name the file that the map editor saved")
	case bytes.IndexByte(text[:min(len(text), maxNameSize)], 0) >= 0:
		return decodeClassic(data, l.Options)
	case first == "type" || first == "heig" || first == "widt":
		return decodeMovingAI(text)
	}
	return nil, fmt.Errorf("the file begins with %.24q, which is %w", start[:min(len(start), 100)], ErrUnknownFormat)
}

// ErrUnknownFormat is wrapped by the error for a file that is in none of the formats that Load reads.
var ErrUnknownFormat = errors.New("no Tiled, LDtk, Moving AI, classic or Hotbay map")

// beside returns the path of a file that another names, perhaps in the manner of Windows.
func beside(file, name string) string {
	if name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(file), name)
}

// property looks a name up in any letter case.
func property(properties map[string]string, name string) (value string, ok bool) {
	if value, ok = properties[name]; ok {
		return value, true
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if strings.EqualFold(key, name) {
			return properties[key], true
		}
	}
	return "", false
}

// intProperty returns the first of the named properties that is a whole number, or else otherwise.
func intProperty(properties map[string]string, otherwise int, names ...string) int {
	for _, name := range names {
		value, _ := property(properties, name)
		if n, err := strconv.Atoi(strings.TrimSpace(value)); err == nil {
			return n
		}
	}
	return otherwise
}

func scriptOf(properties map[string]string) int {
	return intProperty(properties, 0, "script", "script_id", "scriptid")
}
