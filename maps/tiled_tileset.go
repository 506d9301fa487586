package maps

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// A tileset holds what matters of the tiles that have anything to say. Several maps or templates
// may share one, so its first ID is not part of it.
type tileset struct {
	tileSize  Point
	offset    Point
	alignment string
	tiles     map[int]*tile
}

type placedTileset struct {
	firstID uint32
	*tileset
}

type tile struct {
	kind, height string
	size         Point // of its own image, if it has one
	properties   map[string]string
	solid        bool // it has collision shapes or a true "collides" property
}

func (t *tile) blocks() bool { return t != nil && t.solid }

// findTile returns the tileset of a global ID, or an empty one, and the tile's ID in it.
func findTile(sets []placedTileset, gid uint32) (*tileset, int) {
	i := sort.Search(len(sets), func(i int) bool { return sets[i].firstID > gid })
	if i == 0 {
		return new(tileset), int(gid) - 1
	}
	return sets[i-1].tileset, int(gid - sets[i-1].firstID)
}

// readTilesets reads those of a map or template that is written in file.
func (r *tiledReader) readTilesets(owner *element, file string) (sets []placedTileset, err error) {
	for _, e := range owner.all("tileset", "tilesets") {
		placed := placedTileset{firstID: uint32(max(r.int(e, "firstgid"), 1))}
		source := e.attr("source")
		switch {
		case source == "":
			placed.tileset, err = readTileset(e)
		case strings.HasPrefix(source, ":/"), strings.HasPrefix(source, "qrc:"):
			placed.tileset = new(tileset) // built into Tiled, for automapping
		default:
			if placed.tileset, err = r.externalTileset(beside(file, source)); err != nil {
				err = e.errorf("%w", err)
			}
		}
		if err != nil {
			return nil, err
		}
		sets = append(sets, placed)
	}
	slices.SortStableFunc(sets, func(a, b placedTileset) int { return cmp.Compare(a.firstID, b.firstID) })
	return sets, r.err
}

// include reads a tileset or template file.
func (r *tiledReader) include(path, kind string) (*element, error) {
	if path == filepath.Clean(r.path) {
		return nil, fmt.Errorf("the map includes itself; name a %s file", kind)
	}
	data, err := r.read(path)
	if err != nil {
		return nil, fmt.Errorf("%w; put the file there, or embed the %s in the map", err, kind)
	}
	root, err := parseElements(plainText(data), &r.elements)
	if err == nil && kindOf(root) != kind {
		return nil, fmt.Errorf("the file holds a %.40q, not a %s", kindOf(root), kind)
	}
	return root, err
}

func (r *tiledReader) externalTileset(path string) (*tileset, error) {
	if set := r.external[path]; set != nil {
		return set, nil
	}
	root, err := r.include(path, "tileset")
	if err == nil && root.attr("source") != "" {
		err = root.errorf("a tileset file cannot include itself or another, but this one includes %q", root.attr("source"))
	}
	if err == nil {
		r.external[path], err = readTileset(root)
	}
	if err != nil {
		return nil, fmt.Errorf("tileset %s: %w", path, err)
	}
	return r.external[path], nil
}

func readTileset(e *element) (*tileset, error) {
	var n numbers
	set := &tileset{alignment: e.word("objectalignment"), tiles: map[int]*tile{},
		tileSize: Point{n.float(e, "tilewidth"), n.float(e, "tileheight")}}
	if offset := e.child("tileoffset"); offset != nil {
		set.offset = Point{n.float(offset, "x"), n.float(offset, "y")}
	}
	add := func(id int, e *element) {
		t := set.tiles[id]
		if t == nil {
			t = &tile{kind: classOf(e), size: Point{n.float(e, "imagewidth"), n.float(e, "imageheight")}}
			set.tiles[id] = t
		}
		if image := e.child("image"); image != nil {
			t.size = Point{n.float(image, "width"), n.float(image, "height")}
		}
		if part := (Point{n.float(e, "width"), n.float(e, "height")}); part != (Point{}) {
			t.size = part
		}
		if group := e.child("objectgroup"); group != nil && len(group.all("object", "objects")) > 0 {
			t.solid = true
		}
		t.properties = readProperties(t.properties, e)
		collides, _ := property(t.properties, "collides")
		t.height, _ = property(t.properties, "height")
		t.solid = t.solid || truth(collides)
	}
	for _, child := range e.all("tile", "tiles", "tileproperties") {
		if _, ok := child.lookup("id"); ok {
			add(n.int(child, "id"), child)
			continue
		}
		// JSON from before Tiled 1.2 keys its tiles, and apart from them their properties, by ID.
		for _, keyed := range child.children {
			id, err := strconv.Atoi(keyed.name)
			if err != nil {
				continue
			}
			if strings.EqualFold(child.name, "tileproperties") {
				keyed = &element{children: []*element{{name: "properties", attrs: keyed.attrs}}}
			}
			add(id, keyed)
		}
	}
	return set, n.err
}

// classOf reads what Tiled 1.9 calls class, and other versions type.
func classOf(e *element) string { return cmp.Or(e.attr("type"), e.attr("class")) }

// A template is an object that others take their defaults from.
type template struct {
	object     *element
	properties map[string]string
	tilesets   []placedTileset
}

func (r *tiledReader) template(path string) (*template, error) {
	if t := r.templates[path]; t != nil {
		return t, nil
	}
	t := new(template)
	root, err := r.include(path, "template")
	if err == nil {
		switch t.object = root.child("object"); {
		case t.object == nil:
			err = root.errorf("it has no object")
		case t.object.attr("template") != "":
			err = t.object.errorf("a template cannot include itself or another, but this one includes %q", t.object.attr("template"))
		default:
			t.properties = readProperties(nil, t.object)
			t.tilesets, err = r.readTilesets(root, path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("template %s: %w", path, err)
	}
	r.templates[path] = t
	return t, nil
}
