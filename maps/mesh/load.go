package mesh

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
	"github.com/hotbay-engine/hotbay/maps"
)

// Format names a kind of mesh file.
type Format string

// The formats that Load reads.
const (
	FormatDetour Format = "detour"
	FormatGodot  Format = "godot"
	FormatOBJ    Format = "obj"
)

// Load reads a mesh, whose format it recognises by content, with the files that it names and its companion,
// which is the file's name with ".toml" added. An error gives the file, the place in it and the cause.
func Load(path string) (*Mesh, error) { return (&loader{open: readRegular}).load(path) }

// LoadAny reads a file as a grid, as maps.Load does, or else as a mesh, and returns the one that it is.
// Of the options, only OnRead applies to a mesh.
func LoadAny(path string, o maps.Options) (*maps.Map, *Mesh, error) {
	grid, err := maps.Load(path, o) // first, since a classic map's name may begin like anything
	switch {
	case err != nil && Recognize(path):
		open := func(path string, limit int) ([]byte, error) {
			if o.OnRead != nil {
				o.OnRead(path)
			}
			return readRegular(path, limit)
		}
		m, err := (&loader{open: open}).load(path)
		return nil, m, err
	case errors.Is(err, maps.ErrUnknownFormat):
		return nil, nil, fmt.Errorf("%w; it is also %s", err, noKnownFormat)
	}
	return grid, nil, err
}

const noKnownFormat = "no Detour, Godot or OBJ mesh"

// Recognize reports whether a file begins like a mesh, even one that Load refuses by name.
func Recognize(path string) bool {
	head, err := readRegular(path, headBytes)
	return (err == nil || errors.Is(err, errTooLarge)) && readerFor(head) != nil
}

// A loader is the state of one Load.
type loader struct {
	draft
	open      func(path string, limit int) ([]byte, error)
	bytesRead int
}

func (l *loader) load(path string) (*Mesh, error) {
	l.weld, l.step = defaultWeld, defaultStep
	if err := l.readMesh(path); err != nil {
		return nil, textfile.In(path, err)
	}
	if err := l.readCompanion(path + companionEnding); err != nil {
		return nil, textfile.In(path+companionEnding, err)
	}
	m, err := l.build()
	if err != nil {
		return nil, textfile.In(path, err)
	}
	m.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return m, nil
}

func (l *loader) readMesh(path string) error {
	data, err := l.read(path)
	if err != nil {
		return err
	}
	if len(data) == 0 {
		return errors.New("the file is empty; save the mesh again")
	}
	read := readerFor(data[:min(len(data), headBytes)])
	if read == nil {
		return fmt.Errorf("the file begins with %q, which is %s", data[:min(len(data), 24)], noKnownFormat)
	}
	return read(l, path, data)
}

var errTooLarge = fmt.Errorf("the mesh and the files that it names are above the limit of %d MiB; split the mesh",
	MaxFileBytes>>20)

func (l *loader) read(path string) ([]byte, error) {
	data, err := l.open(path, MaxFileBytes-l.bytesRead)
	l.bytesRead += len(data)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // callers name the file
	}
	return data, err
}

// decodeText is textfile.Decode, with every kind of line end made a line feed.
func decodeText(data []byte) ([]byte, error) {
	text, err := textfile.Decode(data)
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), err
}

// headBytes are enough to recognise a file by.
const headBytes = 64 << 10

// readRegular returns a file, or for one above the limit its head and errTooLarge.
func readRegular(path string, limit int) ([]byte, error) {
	// Opening a pipe would wait for its writer, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("this is a folder, a pipe or a device; name a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > int64(limit) {
		head, _ := io.ReadAll(io.LimitReader(file, headBytes))
		return head, errTooLarge
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// unityVersion is in the header of a binary Unity asset.
var unityVersion = regexp.MustCompile(`\d{4}\.\d+\.\d+[abfp]\d`)

type reader func(l *loader, path string, data []byte) error

const (
	bakeFirst    = "bake a navigation mesh from it with Recast, Godot or Unity"
	unrealWayOut = "export the level's geometry as OBJ, and bake it with Recast or Godot"
	godotAsText  = "in Godot, save it as .tres or .tscn"
	unityWayOut  = "export it as OBJ with the editor script in docs/meshes.md"
	detourWayOut = "save it as RecastDemo does, in little-endian order"
)

// refused are the files that users may take for a mesh, by their first bytes.
var refused = []struct{ magic, is, wayOut string }{
	{"TEST", "a Detour tile cache, which holds no finished polygons", "build its tiles, and save the navigation mesh"},
	{"TSET", "a Detour tile cache, which holds no finished polygons", "build its tiles, and save the navigation mesh"},
	{"MSET", "a big-endian Detour tile set, as recast4j writes by default", detourWayOut},
	{"DNAV", "a big-endian Detour tile", detourWayOut},
	{"PAMM", "one tile of a MaNGOS or TrinityCore movement map", "gather the tiles into a Detour tile set"},
	{"RSRC", "a binary Godot resource", godotAsText},
	{"RSCC", "a compressed binary Godot resource", godotAsText},
	{"\xc1\x83\x2a\x9e", "an Unreal package, whose variant of Detour has another layout", unrealWayOut},
	{"UnityFS", "a Unity asset bundle", unityWayOut},
	{"glTF", "a glTF model", bakeFirst + ", or export it as OBJ if it is one"},
	{"Kaydara FBX", "an FBX model", bakeFirst + ", or export it as OBJ if it is one"},
}

func refuse(is, wayOut string) error { return fmt.Errorf("this is %s; %s", is, wayOut) }

// readerFor returns nil for a file that is no mesh at all.
func readerFor(head []byte) reader {
	refusal := func(is, wayOut string) reader {
		return func(*loader, string, []byte) error { return refuse(is, wayOut) }
	}
	for _, r := range refused {
		if bytes.HasPrefix(head, []byte(r.magic)) {
			return refusal(r.is, r.wayOut)
		}
	}
	if isDetour(head) {
		return (*loader).readDetour
	}
	text, _ := decodeText(head) // each reader says what is wrong with the text
	text = bytes.TrimSpace(text)
	switch {
	case godotHead.Match(text):
		return (*loader).readGodot
	case isOBJ(text):
		return (*loader).readOBJ
	case bytes.HasPrefix(text, []byte("%YAML")),
		bytes.HasPrefix(head, []byte{0, 0}) && unityVersion.Match(head[:min(len(head), 80)]):
		return refusal("a Unity asset or scene", unityWayOut)
	}
	return nil
}
