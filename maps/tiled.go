package maps

import (
	"fmt"
	"math"
	"strings"
)

// tiledReader is the state of reading one Tiled map.
type tiledReader struct {
	*loader
	numbers
	m            *Map
	canvas       *canvas
	tileSize     Point // in pixels
	isometric    bool
	infinite     bool
	tilesets     []placedTileset // in order of first ID
	external     map[string]*tileset
	templates    map[string]*template
	unpacker     unpacker
	elements     int  // how many more there may be
	layerSum     int  // cells in all tile layers
	collision    bool // something can block
	solidObjects int  // tile objects that look solid, outside collision layers
}

// A tiledLayer is a tile or object layer, with what it inherits from its groups.
type tiledLayer struct {
	*element
	blocks bool
	offset Point // in pixels on the screen
	chunks []chunk
}

func (l *loader) decodeTiled(text []byte, format Format) (*Map, error) {
	r := &tiledReader{loader: l, elements: maxElements, external: map[string]*tileset{}, templates: map[string]*template{}}
	defer r.unpacker.close()
	root, err := parseElements(text, &r.elements)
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
		r.m.Warnings = append(r.m.Warnings, `nothing blocks: no layer has "collision" in its name, and no tile in a tile layer has collision shapes or a true "collides" property`)
	}
	if r.solidObjects > 0 {
		r.m.Warnings = append(r.m.Warnings, fmt.Sprintf("%d objects show a tile that collides, but are zones and block nothing; move them to a collision layer if they should", r.solidObjects))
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
		return fmt.Errorf("this file holds a %.40q, which is %s", kind, noKnownFormat)
	}
	switch orientation := root.word("orientation"); orientation {
	case "orthogonal", "":
	case "isometric":
		r.isometric = true
	default:
		return root.errorf("the orientation is %.40q, which has no square grid; use an orthogonal or isometric map", orientation)
	}
	r.tileSize = Point{r.float(root, "tilewidth"), r.float(root, "tileheight")}
	r.infinite = truth(root.attr("infinite"))
	if r.err == nil && (r.tileSize.X <= 0 || r.tileSize.Y <= 0) {
		return root.errorf("tilewidth and tileheight are %v and %v; both must be given and positive", r.tileSize.X, r.tileSize.Y)
	}
	r.m = &Map{Format: format, CellSize: r.tileSize.X, Properties: readProperties(nil, root)}
	r.m.Name, _ = property(r.m.Properties, "map_name")
	r.m.ID = intProperty(r.m.Properties, 0, "map_id")
	return r.err
}

// flatten lists the layers in a group, at any depth and hidden or not.
func (r *tiledReader) flatten(layers []tiledLayer, group tiledLayer) (_ []tiledLayer, err error) {
	for _, e := range group.all("layer", "objectgroup", "group", "layers") {
		layer := tiledLayer{element: e, blocks: r.blocks(e.attr("name")) || group.blocks,
			offset: Point{group.offset.X + r.float(e, "offsetx"), group.offset.Y + r.float(e, "offsety")}}
		r.collision = r.collision || layer.blocks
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
		default:
			err = e.errorf("the layer's type is %.40q, not tilelayer, objectgroup, imagelayer or group", kind)
		}
		if err != nil {
			return nil, err
		}
	}
	return layers, r.err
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

func (r *tiledReader) readTiles(layer tiledLayer) error {
	c, heights := r.canvas, len(layer.chunks) > 0 && isHeightLayer(layer.attr("name"))
	if heights && r.m.Heights == nil {
		r.m.Heights = make([]float32, len(c.blocked))
	}
	var (
		last   uint32
		blocks bool
		height float32
	)
	return r.eachTile(layer, func(x, y int, gid uint32) {
		if gid != last {
			set, id := findTile(r.tilesets, gid)
			t := set.tiles[id]
			last, blocks, height = gid, layer.blocks || t.blocks(), float32(id)
			if r.collision = r.collision || blocks; heights && t != nil && t.height != "" {
				height = float32(r.parse(layer.element, "a tile's height", t.height))
			}
		}
		if x, y = x-r.m.Origin.X, y-r.m.Origin.Y; x < 0 || y < 0 || x >= c.width || y >= c.height {
			return
		}
		if blocks {
			c.blocked[y*c.width+x] = true
		}
		if heights {
			r.m.Heights[y*c.width+x] = height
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

// readProperties adds an element's custom properties. A class's members are named "name.member".
func readProperties(into map[string]string, e *element) map[string]string {
	var members func(prefix string, class *element)
	members = func(prefix string, class *element) {
		for _, a := range class.attrs {
			setProperty(&into, prefix+a.name, a.value)
		}
		for _, child := range class.children {
			members(prefix+child.name+".", child)
		}
	}
	var list func(prefix string, owner *element)
	list = func(prefix string, owner *element) {
		for _, p := range owner.all("properties") {
			_, named := p.lookup("name")
			value, plain := p.lookup("value")
			switch class := p.child("value"); {
			case named && plain:
				setProperty(&into, p.attr("name"), value)
			case named && class != nil:
				members(p.attr("name")+".", class)
			case p.child("property") == nil:
				members("", p) // JSON from before Tiled 1.2
			}
			for _, item := range p.all("property") {
				name := prefix + item.attr("name")
				if value, ok := item.lookup("value"); ok {
					setProperty(&into, name, value)
				} else if item.child("properties") != nil {
					list(name+".", item)
				} else if !strings.EqualFold(item.attr("type"), "class") {
					setProperty(&into, name, string(item.text))
				}
			}
		}
	}
	list("", e)
	return into
}
