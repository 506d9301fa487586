package maps

import (
	"cmp"
	"fmt"
	"math"
)

// tiledReader is the state of reading one Tiled map.
type tiledReader struct {
	*loader
	numbers
	m          *Map
	canvas     *canvas
	tileSize   Point // in pixels
	isometric  bool
	infinite   bool
	tilesets   []placedTileset // in order of first ID
	external   map[string]*tileset
	templates  map[string]*template
	classes    map[string]*class // nil until a class is asked for
	footprints map[footprintKey][]run
	unpacker   unpacker
	elements   int  // how many more there may be
	layerSum   int  // cells in all tile layers
	collision  bool // something can block
}

// A tiledLayer is a tile or object layer, with what it inherits from its groups.
type tiledLayer struct {
	*element
	solidity solidity
	offset   Point // in pixels on the screen
	chunks   []chunk
}

func (l *loader) decodeTiled(data []byte, format Format) (*Map, error) {
	r := &tiledReader{loader: l, elements: maxElements, external: map[string]*tileset{}, templates: map[string]*template{},
		footprints: map[footprintKey][]run{}}
	defer r.unpacker.close()
	root, err := parseElements(data, &r.elements)
	if err != nil {
		return nil, err
	}
	if err := r.readHeader(root, format); err != nil {
		return nil, err
	}
	if r.tilesets, err = r.readTilesets(root, l.path); err != nil {
		return nil, err
	}
	layers, err := r.flatten(nil, tiledLayer{element: root})
	if err != nil {
		return nil, err
	}
	if err := r.makeCanvas(root, layers); err != nil {
		return nil, err
	}
	for _, layer := range layers {
		if err := r.readTiles(layer); err != nil {
			return nil, err
		}
		for _, object := range layer.all("object", "objects") {
			if err := r.readObject(layer, object); err != nil {
				return nil, err
			}
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	if !r.collision {
		r.m.Warnings = append(r.m.Warnings, `nothing blocks: no layer has "collision" in its name, and no tile on the map has collision shapes or a true "collides" property`)
	}
	r.m.Warnings = append(r.m.Warnings, l.missingLayers()...)
	r.m.Grid, err = r.canvas.grid()
	return r.m, err
}

// kindOf returns "map", "tileset", "template" or something else for a file's outermost element.
func kindOf(root *element) string {
	if root.name != "" {
		return root.name
	}
	if kind := root.word("type"); kind != "" {
		return kind
	}
	if _, ok := root.lookup("orientation"); ok || root.child("layers") != nil {
		return "map"
	}
	if _, ok := root.lookup("tilewidth"); ok {
		return "tileset"
	}
	return "JSON object"
}

func (r *tiledReader) readHeader(root *element, format Format) error {
	switch kind := kindOf(root); kind {
	case "map":
	case "tileset", "template":
		return fmt.Errorf("this is a Tiled %s, not a map; name the map that uses it", kind)
	default:
		return fmt.Errorf("this file holds a %.40q, which is %w", kind, ErrUnknownFormat)
	}
	switch orientation := root.word("orientation"); orientation {
	case "orthogonal", "":
	case "isometric":
		r.isometric = true
	default:
		return root.errorf("the orientation is %.40q, which Hotbay does not read; use an orthogonal or isometric map", orientation)
	}
	r.tileSize = Point{r.float(root, "tilewidth"), r.float(root, "tileheight")}
	r.infinite = truth(root.attr("infinite"))
	if r.err == nil && (r.tileSize.X <= 0 || r.tileSize.Y <= 0) {
		return root.errorf("tilewidth and tileheight are %v and %v; both must be given and positive", r.tileSize.X, r.tileSize.Y)
	}
	r.m = &Map{Format: format, CellSize: r.tileSize.X}
	r.m.Properties = r.addProperties(r.classProperties(root.attr("class")), root)
	r.m.Name, _ = property(r.m.Properties, "map_name")
	r.m.ID = intProperty(r.m.Properties, 0, "map_id")
	return r.err
}

// flatten lists the layers in a group, at any depth and hidden or not.
func (r *tiledReader) flatten(layers []tiledLayer, group tiledLayer) (_ []tiledLayer, err error) {
	for _, e := range group.children {
		if !containsFold([]string{"layer", "objectgroup", "imagelayer", "group", "layers"}, e.name) {
			r.passOver(e)
			continue
		}
		layer := tiledLayer{element: e, solidity: cmp.Or(r.solidityOf(e.attr("name")), group.solidity),
			offset: group.offset.plus(Point{r.float(e, "offsetx"), r.float(e, "offsety")})}
		r.collision = r.collision || layer.solidity == solid
		kind := e.name
		if kind == "layers" {
			kind = e.word("type")
		}
		switch kind {
		case "group":
			layers, err = r.flatten(layers, layer)
		case "layer", "tilelayer":
			layer.chunks, err = r.chunksOf(layer)
			layers = append(layers, layer)
		case "objectgroup":
			layers = append(layers, layer)
		case "imagelayer":
			if layer.solidity == solid {
				r.warn(e.errorf("an image layer blocks nothing, since pictures are never opened; paint the walls as tiles"))
			}
		default:
			err = e.errorf("the layer's type is %.40q, not tilelayer, objectgroup, imagelayer or group", kind)
		}
		if err != nil {
			return nil, err
		}
	}
	return layers, r.err
}

// passOver warns of a part of a map or a group that is no layer, unless it is known to hold no walls or zones.
func (r *tiledReader) passOver(e *element) {
	if !containsFold([]string{"properties", "propertytypes", "tileset", "tilesets", "editorsettings"}, e.name) {
		r.warn(e.errorf("the element %.40q is not known, and is left out", e.name))
	}
}

func (r *tiledReader) warn(err error) {
	const most = 20
	if len(r.m.Warnings) < most {
		r.m.Warnings = append(r.m.Warnings, err.Error())
	}
}

// makeCanvas sizes the map. An infinite one is as large as its tiles reach.
func (r *tiledReader) makeCanvas(root *element, layers []tiledLayer) (err error) {
	width, height := r.int(root, "width"), r.int(root, "height")
	if r.infinite {
		lo, hi := Cell{math.MaxInt, math.MaxInt}, Cell{math.MinInt, math.MinInt}
		for _, layer := range layers {
			if err := r.eachTile(layer, func(x, y int, _ uint32) {
				lo, hi = Cell{min(lo.X, x), min(lo.Y, y)}, Cell{max(hi.X, x), max(hi.Y, y)}
			}); err != nil {
				return err
			}
		}
		if lo.X <= hi.X {
			r.m.Origin, width, height = lo, hi.X-lo.X+1, hi.Y-lo.Y+1
		}
	}
	if r.err != nil {
		return r.err
	}
	if r.canvas, err = newCanvas(width, height); err != nil {
		return root.errorf("%w", err)
	}
	return nil
}

// A tileEffect is what a tile does in one layer.
type tileEffect struct {
	blocks []run // relative to its cell
	height float32
	area   uint8
}

var ownCell = []run{{}}

func (r *tiledReader) effectOf(gid uint32, layer tiledLayer, heights bool) (effect tileEffect) {
	set, id := findTile(r.tilesets, gid)
	t := set.tiles[id]
	effect.height = float32(id)
	if heights && t != nil && t.height != "" {
		effect.height = float32(r.parse(layer.element, "a tile's height", t.height))
	}
	if t != nil {
		var err error
		if effect.area, err = r.m.addArea(t.area, len(r.canvas.blocked)); err != nil {
			r.fail(layer.errorf("%w", err))
		}
	}
	if layer.solidity == passable || layer.solidity == unstated && !t.blocks() {
		return effect
	}
	r.collision, effect.blocks = true, ownCell
	if t == nil || len(t.outlines) == 0 {
		return effect
	}
	_, shift := r.shiftOf(layer)
	key := footprintKey{gid, shift}
	if _, known := r.footprints[key]; !known {
		footprint, err := r.footprint(set, t, gid, shift)
		if err != nil {
			r.fail(layer.errorf("tile %d: %w", gid&tileIDMask, err))
		}
		r.footprints[key] = footprint
	}
	effect.blocks = r.footprints[key]
	return effect
}

func (r *tiledReader) readTiles(layer tiledLayer) error {
	c, heights := r.canvas, len(layer.chunks) > 0 && isHeightLayer(layer.attr("name"))
	if heights && r.m.Heights == nil {
		r.m.Heights = make([]float32, len(c.blocked))
	}
	var (
		last   uint32
		effect tileEffect
	)
	return r.eachTile(layer, func(x, y int, gid uint32) {
		if r.err != nil {
			return
		}
		if gid != last {
			last, effect = gid, r.effectOf(gid, layer, heights)
		}
		x, y = x-r.m.Origin.X, y-r.m.Origin.Y
		if err := c.stamp(effect.blocks, Cell{x, y}); err != nil {
			r.fail(layer.errorf("%w", err))
		}
		if x < 0 || y < 0 || x >= c.width || y >= c.height {
			return
		}
		if heights {
			r.m.Heights[y*c.width+x] = effect.height
		}
		if effect.area != 0 {
			r.m.CellAreas[y*c.width+x] = effect.area
		}
	})
}

// fromScreen turns a distance in pixels on the screen into one in cells.
func (r *tiledReader) fromScreen(p Point) Point {
	x, y := p.X/r.tileSize.X, p.Y/r.tileSize.Y
	if r.isometric {
		return Point{y + x, y - x}
	}
	return Point{x, y}
}
