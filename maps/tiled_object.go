package maps

import (
	"cmp"
	"slices"
	"strings"
)

// A tiledObject is an object with what its template and its tile give it. Its units are pixels.
type tiledObject struct {
	Zone      // Points are relative to at
	at, size  Point
	rotation  float64   // in degrees, clockwise about at
	template  *template // empty if it has none
	gid       uint32    // with its flips
	set       *tileset  // nil unless it is a tile object
	tile      *tile     // nil if the tileset says nothing of it
	picture   Point     // the size of the tile's
	unblocked bool      // it, its template or their class has a false "collides" property
}

// readGeometry reads the place and shape of an object that is written in file.
func (r *tiledReader) readGeometry(own *element, file string) (*tiledObject, error) {
	t := &template{object: new(element)}
	if name := own.attr("template"); name != "" {
		var err error
		if t, err = r.template(beside(file, name)); err != nil {
			return nil, own.errorf("%w", err)
		}
	}
	// Of two attributes of one name, the first counts.
	e := &element{name: own.name, line: own.line, attrs: slices.Concat(own.attrs, t.object.attrs)}
	o := &tiledObject{
		Zone:     Zone{ID: r.int(own, "id"), Name: e.attr("name"), Kind: cmp.Or(classOf(own), classOf(t.object))},
		at:       Point{r.float(e, "x"), r.float(e, "y")},
		size:     Point{r.float(e, "width"), r.float(e, "height")},
		rotation: r.float(e, "rotation"),
		template: t,
		gid:      uint32(int64(r.float(e, "gid"))),
	}
	if err := checkShape(own); err != nil {
		return nil, err
	}
	if !r.readShape(o, own) {
		r.readShape(o, t.object)
	}
	// What an object takes from its template is copied, so it counts against the limit again.
	r.spend(1+len(o.Points)+len(t.object.attrs)+len(t.object.children), 0)
	return o, r.err
}

// resolve reads an object of the map. Its properties are its class's, then its tile's, its template's and its own.
func (r *tiledReader) resolve(own *element) (*tiledObject, error) {
	o, err := r.readGeometry(own, r.path)
	if err != nil {
		return nil, err
	}
	if o.gid&tileIDMask != 0 {
		if err := r.findPicture(o, own); err != nil {
			return nil, own.errorf("%w", err)
		}
	}
	stated := r.addProperties(inherit(nil, o.template.properties), own)
	collides, has := property(inherit(r.classProperties(o.Kind), stated), "collides")
	o.unblocked = has && !truth(collides)
	var ofTile map[string]string
	if o.tile != nil {
		o.Kind, ofTile = cmp.Or(o.Kind, o.tile.class), o.tile.properties
	}
	o.Properties = inherit(inherit(r.classProperties(o.Kind), ofTile), stated)
	o.Kind = strings.ToLower(o.Kind)
	r.spend(len(ofTile)+len(o.template.properties), 0)
	return o, r.err
}

func (r *tiledReader) findPicture(o *tiledObject, own *element) (err error) {
	sets := r.tilesets
	if _, ok := own.lookup("gid"); !ok {
		if sets, err = r.tilesetsOf(o.template); err != nil {
			return err
		}
	}
	set, id := findTile(sets, o.gid)
	o.set, o.tile, o.picture = set, set.tiles[id], set.tileSize.or(r.tileSize)
	if o.tile != nil {
		o.picture = o.tile.size
	}
	o.size = o.size.or(o.picture)
	return nil
}

var (
	shapes      = []string{"ellipse", "capsule", "point", "polygon", "polyline", "text"}
	objectParts = slices.Concat(shapes, []string{"properties", "propertytypes", "name", "type", "class", "visible", "locked"})
)

// checkShape refuses a shape that a later Tiled has added, which would otherwise pass for a rectangle.
// XML marks a shape by an element, and JSON by an object or by true.
func checkShape(object *element) error {
	var marks []string
	for _, child := range object.children {
		marks = append(marks, child.name)
	}
	for _, a := range object.attrs {
		if a.value == "true" {
			marks = append(marks, a.name)
		}
	}
	for _, mark := range marks {
		if !containsFold(objectParts, mark) {
			return object.errorf("the shape %.40q is not known; use a rectangle, %s", mark, strings.Join(shapes, ", "))
		}
	}
	return nil
}

// readShape reports whether e names a shape. A text counts as its rectangle.
func (r *tiledReader) readShape(o *tiledObject, e *element) bool {
	marked := func(shape string) bool { return truth(e.attr(shape)) || e.child(shape) != nil }
	switch {
	case marked("ellipse"):
		o.Shape = ShapeEllipse
		return true
	case marked("point"):
		o.Shape = ShapePoint
		return true
	case marked("capsule"):
		if o.size.X > 0 && o.size.Y > 0 {
			o.Shape, o.Points = ShapePolygon, capsule(o.size.X, o.size.Y)
		}
		return true
	}
	for _, shape := range []Shape{ShapePolygon, ShapePolyline} {
		for _, part := range e.all(shape.String()) {
			list, inXML := part.lookup("points")
			if !inXML {
				o.Points = append(o.Points, Point{r.float(part, "x"), r.float(part, "y")})
			}
			for pair := range strings.FieldsSeq(list) {
				if len(o.Points) > r.elements {
					break
				}
				x, y, _ := strings.Cut(pair, ",")
				o.Points = append(o.Points, Point{r.parse(part, "a point's x", x), r.parse(part, "a point's y", y)})
			}
		}
		if len(o.Points) > 0 {
			o.Shape = shape
			return true
		}
	}
	return false
}

// outline returns the object's shape, relative to its position and not yet rotated.
func (o *tiledObject) outline() outline {
	switch {
	case o.Points != nil:
		return outline{o.Shape, o.Points}
	case o.Shape == ShapePoint || o.size == (Point{}):
		return outline{ShapePolyline, []Point{{}}}
	case o.size.X == 0 || o.size.Y == 0:
		return outline{ShapePolyline, []Point{{}, o.size}}
	case o.Shape == ShapeEllipse:
		return outline{ShapePolygon, ellipse(Point{}, o.size.X, o.size.Y)}
	}
	return outline{ShapePolygon, rectangle(Point{}, o.size.X, o.size.Y)}
}

// zone returns the object in cells. place takes a point relative to the object there.
func (o *tiledObject) zone(place func(Point) Point) Zone {
	z := o.Zone
	box := placed(rectangle(Point{}, o.size.X, o.size.Y), place)
	upright := box[0].Y == box[1].Y && box[1].X == box[2].X || box[0].X == box[1].X && box[1].Y == box[2].Y
	switch {
	case z.Shape == ShapePoint || z.Points == nil && o.size == (Point{}):
		z.Shape = ShapePoint
		z.fit(box[:1])
	case z.Points == nil && upright:
		z.fit(box)
	default:
		out := o.outline()
		z.Shape, z.Points = out.shape, placed(out.points, place)
		z.fit(z.Points)
	}
	return z
}

// position returns where an object is, in map coordinates.
func (r *tiledReader) position(o *tiledObject, layer tiledLayer) Point {
	origin := Point{float64(r.m.Origin.X), float64(r.m.Origin.Y)}
	return r.fromGround(o.at).minus(origin).plus(r.fromScreen(layer.offset))
}

// fromGround turns a distance in an object's own pixels into one in cells.
func (r *tiledReader) fromGround(p Point) Point {
	if r.isometric {
		return Point{p.X / r.tileSize.Y, p.Y / r.tileSize.Y}
	}
	return r.fromScreen(p)
}

// placer returns the function that takes a point relative to an object to map coordinates.
func (r *tiledReader) placer(o *tiledObject, layer tiledLayer) func(Point) Point {
	at := r.position(o, layer)
	return func(p Point) Point {
		switch {
		case o.set != nil && r.isometric:
			// The picture stands upright on a square of ground that is as wide as it is.
			side := o.size.X / r.tileSize.X
			foot := r.corner(o).plus(Point{o.size.X / 2, o.size.Y})
			return at.plus(r.fromScreen(foot)).plus(Point{p.X/o.size.X - 1, p.Y/o.size.Y - 1}.times(Point{side, side}))
		case o.set != nil:
			p = p.plus(r.corner(o))
		case r.isometric && o.rotation == 0:
			return at.plus(r.fromGround(p))
		case r.isometric:
			p = isometricToScreen(p, r.tileSize) // rotation is on the screen
		}
		return at.plus(r.fromScreen(rotate(p, o.rotation)))
	}
}

// corner returns the top left of a tile object's box, relative to the object's position.
func (r *tiledReader) corner(o *tiledObject) Point {
	alignment := o.set.alignment
	if alignment == "" || alignment == "unspecified" {
		alignment = "bottomleft"
		if r.isometric {
			alignment = "bottom"
		}
	}
	share := func(start, end string) float64 {
		switch {
		case strings.Contains(alignment, start):
			return 0
		case strings.Contains(alignment, end):
			return -1
		}
		return -0.5
	}
	offset := o.set.offset.times(o.set.scale(o.picture, o.size))
	return o.size.times(Point{share("left", "right"), share("top", "bottom")}).plus(offset)
}

func (r *tiledReader) readObject(layer tiledLayer, e *element) error {
	o, err := r.resolve(e)
	if err != nil {
		return err
	}
	z := o.zone(r.placer(o, layer))
	err = z.validate()
	if err == nil {
		err = r.blockUnder(o, &z, layer)
	}
	if err == nil && layer.solidity != solid {
		z.ID, z.Script = intProperty(z.Properties, z.ID, "zone_id"), scriptOf(z.Properties)
		err = r.m.addZone(z)
	}
	if err != nil {
		return e.errorf("%w", err)
	}
	return nil
}

// blockUnder blocks the cells that an object blocks, if any. z is its place on the map.
func (r *tiledReader) blockUnder(o *tiledObject, z *Zone, layer tiledLayer) error {
	collides, _ := property(o.Properties, "collides")
	byTile := o.set != nil && !o.unblocked && (o.tile.blocks() || truth(collides))
	if layer.solidity == passable || layer.solidity == unstated && !byTile {
		return nil
	}
	r.collision = true
	if o.tile != nil && len(o.tile.outlines) > 0 {
		return r.drawTileObject(o, layer)
	}
	return r.canvas.draw(z)
}
