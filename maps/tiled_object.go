package maps

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A tiledObject is an object with what its template and its tile give it. Its units are pixels.
type tiledObject struct {
	Zone     // Points are relative to at
	at, size Point
	rotation float64  // in degrees, clockwise about at
	set      *tileset // nil unless it is a tile object
	tile     *tile
}

func (r *tiledReader) resolve(own *element) (*tiledObject, error) {
	e, base, sets := own, new(element), r.tilesets
	var inherited map[string]string
	if name := own.attr("template"); name != "" {
		t, err := r.template(beside(r.path, name))
		if err != nil {
			return nil, own.errorf("%w", err)
		}
		if _, ok := own.lookup("gid"); !ok {
			sets = t.tilesets
		}
		base, inherited = t.object, t.properties
		e = &element{name: own.name, line: own.line, attrs: slices.Concat(own.attrs, base.attrs)} // the first of a name counts
	}
	o := &tiledObject{
		Zone: Zone{ID: r.int(own, "id"), Name: e.attr("name"), Kind: cmp.Or(classOf(own), classOf(base))},
		at:   Point{r.float(e, "x"), r.float(e, "y")}, size: Point{r.float(e, "width"), r.float(e, "height")},
		rotation: r.float(e, "rotation"),
	}
	if !r.readShape(o, own) {
		r.readShape(o, base)
	}
	if gid := uint32(int64(r.float(e, "gid"))) & tileIDMask; gid != 0 {
		var id int
		o.set, id = findTile(sets, gid)
		if o.tile = o.set.tiles[id]; o.tile != nil {
			o.Kind, o.Properties = cmp.Or(o.Kind, o.tile.kind), maps.Clone(o.tile.properties)
		}
		if o.size == (Point{}) {
			o.size = r.imageSize(o)
		}
	}
	o.Kind = strings.ToLower(o.Kind)
	for name, value := range inherited {
		setProperty(&o.Properties, name, value)
	}
	o.Properties = readProperties(o.Properties, own)
	// What an object takes from elsewhere is copied, so it counts against the limit again.
	if r.elements -= 1 + len(o.Properties) + len(o.Points) + len(base.attrs) + len(base.children); r.elements < 0 {
		return nil, own.errorf("%w", errTooManyElements)
	}
	return o, r.err
}

func (r *tiledReader) imageSize(o *tiledObject) Point {
	size := o.set.tileSize
	if o.tile != nil {
		size = cmp.Or(o.tile.size, size)
	}
	return Point{cmp.Or(size.X, r.tileSize.X), cmp.Or(size.Y, r.tileSize.Y)}
}

// readShape reports whether e names a shape. A capsule and a text count as their rectangles.
func (r *tiledReader) readShape(o *tiledObject, e *element) bool {
	for _, shape := range []Shape{ShapeEllipse, ShapePoint} {
		if truth(e.attr(shape.String())) || e.child(shape.String()) != nil {
			o.Shape = shape
			return true
		}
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

func rotate(p Point, degrees float64) Point {
	sin, cos := turn(degrees)
	return Point{float64(p.X*cos) - float64(p.Y*sin), float64(p.X*sin) + float64(p.Y*cos)}
}

func (p Point) plus(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

func (p Point) times(q Point) Point { return Point{float64(p.X * q.X), float64(p.Y * q.Y)} }

// zone returns the object in cells. place takes a point relative to the object there.
func (o *tiledObject) zone(place func(Point) Point) Zone {
	z := o.Zone
	placed := func(points []Point) []Point {
		out := make([]Point, len(points))
		for i, p := range points {
			out[i] = place(p)
		}
		return out
	}
	box := placed(rectangle(Point{}, o.size.X, o.size.Y))
	upright := box[0].Y == box[1].Y && box[1].X == box[2].X || box[0].X == box[1].X && box[1].Y == box[2].Y
	switch {
	case z.Shape == ShapePoint || z.Points == nil && o.size == (Point{}):
		z.Shape = ShapePoint
		z.fit(box[:1])
		return z
	case z.Points != nil:
		z.Points = placed(z.Points)
	case upright:
		z.fit(box)
		return z
	case o.size.X == 0 || o.size.Y == 0:
		z.Shape, z.Points = ShapePolyline, []Point{box[0], box[2]}
	case z.Shape == ShapeEllipse:
		z.Shape, z.Points = ShapePolygon, placed(ellipse(Point{}, o.size.X, o.size.Y))
	default:
		z.Shape, z.Points = ShapePolygon, box
	}
	z.fit(z.Points)
	return z
}

// placer returns the function that takes a point relative to an object to map coordinates.
func (r *tiledReader) placer(o *tiledObject, layer tiledLayer) func(Point) Point {
	unit := r.tileSize
	if r.isometric {
		unit.X = unit.Y // both axes are measured in tile heights
	}
	at := Point{o.at.X/unit.X - float64(r.m.Origin.X), o.at.Y/unit.Y - float64(r.m.Origin.Y)}.plus(r.fromScreen(layer.offset))
	return func(p Point) Point {
		switch {
		case o.set != nil && r.isometric:
			// The picture stands upright on a square of ground that is as wide as it is.
			side := o.size.X / r.tileSize.X
			foot := o.corner("bottom").plus(Point{o.size.X / 2, o.size.Y})
			return at.plus(r.fromScreen(foot)).plus(Point{p.X/o.size.X - 1, p.Y/o.size.Y - 1}.times(Point{side, side}))
		case o.set != nil:
			p = p.plus(o.corner("bottomleft"))
		case r.isometric && o.rotation == 0:
			return at.plus(Point{p.X / unit.X, p.Y / unit.Y})
		case r.isometric:
			p = Point{(p.X - p.Y) * r.tileSize.X / r.tileSize.Y / 2, (p.X + p.Y) / 2} // rotation is on the screen
		}
		return at.plus(r.fromScreen(rotate(p, o.rotation)))
	}
}

// corner returns the top left of a tile object's picture, relative to the object's position.
func (o *tiledObject) corner(usual string) Point {
	alignment := o.set.alignment
	if alignment == "" || alignment == "unspecified" {
		alignment = usual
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
	return o.size.times(Point{share("left", "right"), share("top", "bottom")}).plus(o.set.offset)
}

func (r *tiledReader) readObject(layer tiledLayer, e *element) error {
	o, err := r.resolve(e)
	if err != nil {
		return err
	}
	z := o.zone(r.placer(o, layer))
	switch err = z.validate(); {
	case err != nil:
	case layer.blocks:
		err = r.canvas.draw(&z)
	default:
		if o.tile.blocks() {
			r.solidObjects++
		}
		z.ID, z.Script = intProperty(z.Properties, z.ID, "zone_id"), scriptOf(z.Properties)
		if r.m.Zones = append(r.m.Zones, z); len(r.m.Zones) > MaxZones {
			err = errTooManyZones
		}
	}
	if err != nil {
		return e.errorf("%w", err)
	}
	return nil
}
