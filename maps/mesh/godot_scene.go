package mesh

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

const maxSceneDepth = 32

// A godotReader is the state of reading a scene, with the scenes and resources that it names.
type godotReader struct {
	*loader
	files  map[string]*godotFile
	nodes  []*godotNode // parents first
	byPath map[string]*godotNode
	// The counts so far of what is limited.
	items, vertices, zonePoints int

	err error // the first mistake in the values of the node that is being read
}

// A godotNode has the values of the scene that made it, and over them those of each scene that instances that.
type godotNode struct {
	section
	path   string
	parent *godotNode
	world  transform
	// unplaced is set if the node hangs under one of a scene that cannot be read.
	unplaced bool
}

// addScene adds a scene's nodes, with its root at the path root.
func (r *godotReader) addScene(file *godotFile, root string, depth int) error {
	if depth > maxSceneDepth {
		return fmt.Errorf("scenes are instanced more than %d deep; see that %s does not hold itself", maxSceneDepth, file.path)
	}
	for _, s := range file.nodes {
		at := root
		if s.has("@parent") {
			at = path.Join(root, s.text("@parent"), s.text("@name"))
		}
		r.items += len(s.values) + 8 + len(at)/16
		if r.items > maxGodotItems {
			return errGodotTooLarge
		}
		n := r.nodeAt(at)
		if s.has("@instance") {
			if err := r.addInstance(s.values["@instance"], at, depth); err != nil {
				return err
			}
		}
		maps.Copy(n.values, s.values)
	}
	return nil
}

func (r *godotReader) nodeAt(at string) *godotNode {
	if n := r.byPath[at]; n != nil {
		return n
	}
	n := &godotNode{section: section{values: map[string]godotValue{}}, path: at, parent: r.byPath[path.Dir(at)]}
	if n.parent != nil {
		n.unplaced = n.parent.unplaced
	} else {
		n.unplaced = len(r.nodes) > 0
	}
	r.byPath[at], r.nodes = n, append(r.nodes, n)
	return n
}

func (r *godotReader) addInstance(reference godotValue, at string, depth int) error {
	s, err := reference.section()
	if err != nil {
		return err
	}
	switch name := s.text("@path"); strings.ToLower(path.Ext(name)) {
	case ".tscn", ".escn":
		file, err := r.file(s)
		if errors.Is(err, fs.ErrNotExist) {
			r.warn("%v; any regions, links and zones in it are left out", err)
			return nil
		}
		if err != nil {
			return err
		}
		return r.addScene(file, at, depth+1)
	case ".scn":
		r.warn("%s is a binary scene, so any regions, links and zones in it are left out; %s", name, godotAsText)
	}
	return nil // an imported model
}

var godotReference = regexp.MustCompile(`^(Ext|Sub)Resource\(\s*"?([^"\s)]*)"?\s*\)$`)

// section returns the one that a value such as SubResource("id") names.
func (v godotValue) section() (*section, error) {
	if match := godotReference.FindStringSubmatch(v.text); match != nil {
		if s := v.file.resources[strings.ToLower(match[1])+"_resource "+match[2]]; s != nil {
			return s, nil
		}
	}
	return nil, fmt.Errorf("%.60s is no resource of the file; save it again in Godot", v.text)
}

// resource returns the one that a value names, from another file if need be.
func (r *godotReader) resource(v godotValue) (*section, error) {
	s, err := v.section()
	if err != nil || !s.has("@path") {
		return s, err
	}
	file, err := r.file(s)
	if err != nil {
		return nil, err
	}
	if own := file.resources["resource "]; own != nil {
		return own, nil
	}
	return nil, fmt.Errorf("%s holds no resource; %s", file.path, godotAsText)
}

// file reads the one that an ext_resource names. The project's folder, res://, is the nearest one above
// the naming file in which the path exists.
func (r *godotReader) file(s *section) (*godotFile, error) {
	name := s.text("@path")
	key := s.file.path + "\x00" + name
	if file := r.files[key]; file != nil {
		return file, nil
	}
	relative, inProject := strings.CutPrefix(name, "res://")
	dir, _ := filepath.Abs(filepath.Dir(s.file.path))
	for {
		file, err := r.fileAt(filepath.Join(dir, filepath.FromSlash(relative)))
		if !errors.Is(err, fs.ErrNotExist) {
			r.files[key] = file
			return file, err
		}
		r.items += 16
		if !inProject || dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("%s: %w; keep the project's folders around the scene", name, fs.ErrNotExist)
		}
		dir = filepath.Dir(dir)
	}
}

func (r *godotReader) fileAt(path string) (*godotFile, error) {
	if file := r.files[path]; file != nil {
		return file, nil
	}
	data, err := r.read(path)
	if err == nil && (bytes.HasPrefix(data, []byte("RSRC")) || bytes.HasPrefix(data, []byte("RSCC"))) {
		err = refuse("a binary Godot resource", godotAsText)
	}
	if err == nil {
		r.files[path], err = r.parse(path, data)
	}
	if err != nil {
		// The cause stays, and a line in it does not pass for one of the file that names this one.
		if _, ok := errors.AsType[*textfile.Mistake](err); ok {
			return nil, errors.New(textfile.In(path, err).Error())
		}
		return nil, textfile.In(path, err)
	}
	return r.files[path], nil
}

// list returns a value's numbers, which must be as many as those that stand for a missing value.
func (r *godotReader) list(s *section, key string, otherwise ...float64) []float64 {
	if !s.has(key) {
		return otherwise
	}
	list, err := numbers(s.values[key].text, len(otherwise))
	if err == nil && len(list) == len(otherwise) {
		return list
	}
	if r.err == nil {
		r.err = fmt.Errorf("%s is %.60s; it must be %d numbers", key, s.values[key].text, len(otherwise))
	}
	return otherwise
}

func (r *godotReader) number(s *section, key string, otherwise float64) float64 {
	return r.list(s, key, otherwise)[0]
}

func (r *godotReader) point(s *section, key string, otherwise float64) Point {
	list := r.list(s, key, otherwise, otherwise, otherwise)
	return Point{list[0], list[1], list[2]}
}

// A transform is Godot's Transform3D: the rows of a matrix, and then the origin.
type transform [12]float64

var identity = transform{1, 0, 0, 0, 1, 0, 0, 0, 1}

func (t transform) apply(p Point) Point {
	row := func(i int) float64 {
		return float64(t[3*i]*p.X) + float64(t[3*i+1]*p.Y) + float64(t[3*i+2]*p.Z) + t[9+i]
	}
	return Point{row(0), row(1), row(2)}
}

// after returns the transform that does u, and then t.
func (t transform) after(u transform) (both transform) {
	for i := range 9 {
		for k := range 3 {
			both[i] += float64(t[i/3*3+k] * u[3*k+i%3])
		}
	}
	origin := t.apply(Point{u[9], u[10], u[11]})
	both[9], both[10], both[11] = origin.X, origin.Y, origin.Z
	return both
}

// place works out where a node is. The editor saves a transform, and scenes written by hand may give its parts.
func (r *godotReader) place(n *godotNode) {
	n.world = transform(r.list(&n.section, "transform", identity[:]...))
	if n.has("rotation") || n.has("rotation_degrees") || n.has("scale") {
		radians, degrees := r.point(&n.section, "rotation", 0), r.point(&n.section, "rotation_degrees", 0)
		sx, cx := math.Sincos(radians.X + degrees.X*math.Pi/180)
		sy, cy := math.Sincos(radians.Y + degrees.Y*math.Pi/180)
		sz, cz := math.Sincos(radians.Z + degrees.Z*math.Pi/180)
		scale := r.point(&n.section, "scale", 1)
		n.world = n.world.after(transform{cy, 0, sy, 0, 1, 0, -sy, 0, cy}).after(transform{1, 0, 0, 0, cx, -sx, 0, sx, cx}).
			after(transform{cz, -sz, 0, sz, cz, 0, 0, 0, 1}).after(transform{scale.X, 0, 0, 0, scale.Y, 0, 0, 0, scale.Z})
	}
	copy(n.world[9:], r.list(&n.section, "position", n.world[9:]...))
	if n.parent != nil && n.text("top_level") != "true" {
		n.world = n.parent.world.after(n.world)
	}
}
