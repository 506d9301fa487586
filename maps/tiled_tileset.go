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
	// fitsGrid is set if a tile layer scales the pictures to its cells, and keepsAspect if scaling never distorts them.
	fitsGrid, keepsAspect bool
	// isometricGrid is the size of the cell that collision shapes are drawn on, or zero if they are drawn on the picture.
	isometricGrid Point
	tiles         map[int]*tile
}

type placedTileset struct {
	firstID uint32
	*tileset
}

type tile struct {
	class, height string
	size          Point             // of its picture
	properties    map[string]string // without its class's
	outlines      []outline         // its collision shapes
	area          Area
	collides      bool // by a property
}

func (t *tile) blocks() bool { return t != nil && (t.collides || len(t.outlines) > 0) }

// findTile returns the tileset of a global ID, or an empty one, and the tile's ID in it.
func findTile(sets []placedTileset, gid uint32) (*tileset, int) {
	gid &= tileIDMask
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
			placed.tileset, err = r.readTileset(e, file)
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
	root, err := parseElements(data, &r.elements)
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
		r.external[path], err = r.readTileset(root, path)
	}
	if err != nil {
		return nil, fmt.Errorf("tileset %s: %w", path, err)
	}
	return r.external[path], nil
}

// readTileset reads one that is written in file.
func (r *tiledReader) readTileset(e *element, file string) (*tileset, error) {
	set := &tileset{
		tileSize: Point{r.float(e, "tilewidth"), r.float(e, "tileheight")},
		alignment: r.choice(e, "objectalignment", "unspecified", "topleft", "top", "topright",
			"left", "center", "right", "bottomleft", "bottom", "bottomright"),
		fitsGrid:    r.choice(e, "tilerendersize", "tile", "grid") == "grid",
		keepsAspect: r.choice(e, "fillmode", "stretch", "preserve-aspect-fit") == "preserve-aspect-fit",
		tiles:       map[int]*tile{},
	}
	if offset := e.child("tileoffset"); offset != nil {
		set.offset = Point{r.float(offset, "x"), r.float(offset, "y")}
	}
	if grid := e.child("grid"); grid != nil && r.choice(grid, "orientation", "orthogonal", "isometric") == "isometric" {
		set.isometricGrid = Point{r.float(grid, "width"), r.float(grid, "height")}.or(set.tileSize).or(r.tileSize)
	}
	add := func(id int, e *element) {
		if err := r.readTile(set, id, e, file); err != nil {
			r.fail(err)
		}
	}
	for _, child := range e.all("tile", "tiles", "tileproperties") {
		if _, ok := child.lookup("id"); ok {
			add(r.int(child, "id"), child)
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
	return set, r.err
}

// readTile adds what an element says of a tile. Old JSON has two elements for one tile.
func (r *tiledReader) readTile(set *tileset, id int, e *element, file string) error {
	t := set.tiles[id]
	if t == nil {
		t = &tile{size: set.tileSize.or(r.tileSize)}
		set.tiles[id] = t
	}
	// In a collection of images, each tile has a picture of its own, or a part of one.
	own := Point{r.float(e, "width"), r.float(e, "height")}.or(Point{r.float(e, "imagewidth"), r.float(e, "imageheight")})
	image := e.child("image")
	if image != nil {
		own = own.or(Point{r.float(image, "width"), r.float(image, "height")})
	}
	t.size = own.or(t.size)

	t.class = cmp.Or(classOf(e), t.class)
	t.properties = r.addProperties(t.properties, e)
	all := inherit(r.classProperties(t.class), t.properties)
	collides, _ := property(all, "collides")
	t.collides = truth(collides)
	t.height, _ = property(all, "height")
	area, err := areaIn(all)
	if err != nil {
		return e.errorf("tile %d: %w", id, err)
	}
	t.area = area

	for _, group := range e.all("objectgroup") {
		for _, object := range group.all("object", "objects") {
			if (image != nil || e.attr("image") != "") && (own.X == 0 || own.Y == 0) {
				return e.errorf("tile %d has collision shapes, but its picture has no size; save the tileset with Tiled", id)
			}
			shape, err := r.readOutline(object, file, set, t.size)
			if err != nil {
				return err
			}
			t.outlines = append(t.outlines, shape)
		}
	}
	return nil
}

// classOf reads what Tiled 1.9 calls class, and other versions type.
func classOf(e *element) string { return cmp.Or(e.attr("type"), e.attr("class")) }

// A template is an object that others take their defaults from.
type template struct {
	path         string
	root, object *element
	properties   map[string]string
	tilesets     []placedTileset // nil until tilesetsOf has read them
}

func (r *tiledReader) template(path string) (*template, error) {
	if t := r.templates[path]; t != nil {
		return t, nil
	}
	root, err := r.include(path, "template")
	t := &template{path: path, root: root}
	if err == nil {
		t.object = root.child("object")
		switch {
		case t.object == nil:
			err = root.errorf("it has no object")
		case t.object.attr("template") != "":
			err = t.object.errorf("a template cannot include itself or another, but this one includes %q", t.object.attr("template"))
		default:
			t.properties = r.addProperties(nil, t.object)
			err = checkShape(t.object)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("template %s: %w", path, err)
	}
	r.templates[path] = t
	return t, nil
}

// tilesetsOf reads a template's tilesets when they are first needed, since a tile's shape may come from a template.
func (r *tiledReader) tilesetsOf(t *template) (_ []placedTileset, err error) {
	if t.tilesets == nil {
		t.tilesets, err = r.readTilesets(t.root, t.path)
	}
	if err != nil {
		return nil, fmt.Errorf("template %s: %w", t.path, err)
	}
	return t.tilesets, nil
}
