package mesh

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/maps"
)

const (
	// godotMargin is Godot's default edge connection margin.
	godotMargin = 0.25
	circleSides = 32
	// The collision nodes of a scene's zones may have so many points together.
	maxZonePoints = 1 << 22
)

func (l *loader) readGodot(path string, data []byte) error {
	l.format, l.margin = FormatGodot, godotMargin
	r := &godotReader{loader: l, files: map[string]*godotFile{}, byPath: map[string]*godotNode{}}
	file, err := r.parse(path, data)
	if err != nil {
		return err
	}
	if own := file.resources["resource "]; own != nil {
		return r.addPolygons(own, identity, plainGround)
	}
	if err := r.addScene(file, ".", 0); err != nil {
		return err
	}
	for _, n := range r.nodes {
		if !strings.HasSuffix(n.text("@type"), "3D") && n.has("@type") {
			n.world = identity // such a node hands no transform down
			continue
		}
		r.place(n)
		if !n.has("@type") { // it may be of any kind, with values of other shapes
			r.err = nil
		}
		if err := cmp.Or(r.addNode(n), r.err); err != nil {
			return fmt.Errorf("node %q: %w", n.label(), err)
		}
	}
	if len(l.faces) == 0 {
		return errors.New("the scene has no enabled NavigationRegion3D with polygons; bake one in the editor, and save")
	}
	return nil
}

func (n *godotNode) label() string {
	if n.path == "." {
		return n.text("@name")
	}
	return n.path
}

func (r *godotReader) addNode(n *godotNode) error {
	var add func(*godotNode) error
	switch kind := n.text("@type"); {
	case n.text("enabled") == "false" || n.text("disabled") == "true":
		return nil
	case kind == "NavigationRegion3D":
		add = r.addRegion
	case kind == "NavigationLink3D":
		add = r.addLinkNode
	case kind == "Marker3D":
		add = r.addMarker
	case strings.HasPrefix(kind, "Collision") && n.parent != nil && n.parent.text("@type") == "Area3D":
		add = r.addShape
	default:
		return nil
	}
	if n.unplaced {
		r.warn("%q is left out, because it is under a node of an imported or binary scene; move it out", n.label())
		return nil
	}
	return add(n)
}

func (r *godotReader) surface(n *godotNode) Surface {
	if r.number(&n.section, "enter_cost", 0) != 0 {
		r.warn("the enter cost of %q is ignored; use its travel cost", n.label())
	}
	return Surface{
		Area:  int(r.number(&n.section, "metadata/area", 0)),
		Flags: uint32(int64(r.number(&n.section, "navigation_layers", 1))),
		Cost:  max(r.number(&n.section, "travel_cost", 1), 1/MaxCost),
	}
}

func (r *godotReader) addRegion(n *godotNode) error {
	before := len(r.faces)
	if reference := n.values["navigation_mesh"]; reference.text != "" && reference.text != "null" {
		s, err := r.resource(reference)
		if err != nil {
			return err
		}
		if err := r.addPolygons(s, n.world, r.surface(n)); err != nil {
			return err
		}
	}
	if len(r.faces) == before {
		r.warn("the region %q has no polygons; bake it in the editor, and save", n.label())
	}
	return nil
}

func (r *godotReader) addPolygons(s *section, world transform, surface Surface) error {
	if kind := s.text("@type"); kind != "NavigationMesh" {
		return refuse(fmt.Sprintf("a Godot %.40s, not a NavigationMesh", cmp.Or(kind, "resource")),
			"bake a NavigationRegion3D, and save its mesh or its scene")
	}
	text := s.values["polygons"].text
	if len(r.faces)+strings.Count(text, ")") > MaxPolygons+1 {
		return errTooManyPolygons
	}
	vertices, err := numbers(s.values["vertices"].text, 3*MaxVertices)
	if err != nil {
		return fmt.Errorf("vertices: %w", err)
	}
	r.vertices += len(vertices)/3 + (len(text)+len(s.values["vertices"].text))/1024 // padding takes time too
	if r.vertices > MaxVertices {
		return errTooManyVertices
	}
	region := len(r.faces)
	_, text, _ = strings.Cut(text, "PackedInt32Array(")
	for polygon := range strings.SplitSeq(text, "PackedInt32Array(") {
		if polygon == "" {
			continue
		}
		polygon, _, _ = strings.Cut(polygon, ")")
		indexes, err := numbers(polygon, MaxCorners)
		if err != nil {
			return fmt.Errorf("polygon %d: %w", len(r.faces)-region, err)
		}
		f := face{surface: surface, region: region}
		for _, i := range indexes {
			if !(i >= 0 && i < float64(len(vertices)/3)) {
				return fmt.Errorf("a polygon names vertex %g, and there are %d; bake the mesh again", i, len(vertices)/3)
			}
			v := vertices[3*int(i):]
			f.points = append(f.points, world.apply(Point{v[0], v[1], v[2]}))
		}
		if err := r.addFace(f); err != nil {
			return err
		}
	}
	return nil
}

func (r *godotReader) addLinkNode(n *godotNode) error {
	link := Link{Name: n.text("@name"), BothWays: n.text("bidirectional") != "false", Surface: r.surface(n)}
	link.ID = int(r.number(&n.section, "metadata/id", 0))
	link.From.Point = n.world.apply(r.point(&n.section, "start_position", 0))
	link.To.Point = n.world.apply(r.point(&n.section, "end_position", 0))
	return r.addLink(draftLink{link, defaultLinkRadius, defaultLinkRadius})
}

// zoneOf names a zone after a node. Its metadata are the zone's properties.
func (r *godotReader) zoneOf(n *godotNode) Zone {
	z := Zone{Zone: maps.Zone{Name: n.text("@name"), Kind: strings.ToLower(n.text("metadata/kind"))}}
	for key := range n.values {
		if name, ok := strings.CutPrefix(key, "metadata/"); ok && !strings.HasPrefix(name, "_") {
			if z.Properties == nil {
				z.Properties = map[string]string{}
			}
			z.Properties[name] = n.text(key)
		}
	}
	r.zonePoints += len(n.values)
	id, _ := strconv.Atoi(z.Properties["id"])
	z.ID = cmp.Or(id, len(r.zones)+1)
	z.Script, _ = strconv.Atoi(z.Properties["script"])
	return z
}

func (r *godotReader) addMarker(n *godotNode) error {
	z := r.zoneOf(n)
	z.markerAt(n.world.apply(Point{}))
	return r.addZone(z)
}

// addShape makes a zone of one collision node of an Area3D.
func (r *godotReader) addShape(n *godotNode) error {
	z := r.zoneOf(n.parent)
	points, err := r.shapePoints(n)
	if err != nil {
		return err
	}
	r.zonePoints += len(points)
	if r.zonePoints > maxZonePoints {
		return errGodotTooLarge
	}
	for i, p := range points {
		points[i] = n.world.apply(p)
	}
	if err := checkPoints(points...); err != nil {
		return err
	}
	if len(points) > 0 {
		z.enclose(points)
	}
	if z.Width == 0 || z.Height == 0 {
		r.warn("the zone %q is left out; give it a box, sphere, cylinder, capsule, convex shape or polygon", n.label())
		return nil
	}
	// A polygon that lies level keeps its hollows.
	if n.has("polygon") && points[0].plan().minus(points[1].plan()).length() < 1e-3 {
		var outline []xz
		for pair := range slices.Chunk(points, 2) {
			outline = append(outline, xz{tidy(pair[0].X), tidy(pair[0].Z)})
		}
		z.Points = nil
		z.outline(outline)
	}
	return r.addZone(z)
}

// shapePoints returns points whose hull is a collision node's shape, or none for a shape that has no inside.
func (r *godotReader) shapePoints(n *godotNode) (points []Point, err error) {
	if n.has("polygon") {
		list, err := numbers(n.values["polygon"].text, maxZonePoints)
		half := r.number(&n.section, "depth", 1) / 2
		for i := 1; i < len(list); i += 2 {
			points = append(points, Point{list[i-1], list[i], -half}, Point{list[i-1], list[i], half})
		}
		return points, err
	}
	if !n.has("shape") || n.text("shape") == "null" {
		return nil, nil
	}
	s, err := r.resource(n.values["shape"])
	if err != nil {
		return nil, err
	}
	radius, half := r.number(s, "radius", 0.5), r.number(s, "height", 2)/2
	switch s.text("@type") {
	case "BoxShape3D":
		size := r.point(s, "size", 1)
		for i := range 8 {
			sign := func(bit int) float64 { return float64(i>>bit&1) - 0.5 }
			points = append(points, Point{sign(0) * size.X, sign(1) * size.Y, sign(2) * size.Z})
		}
	case "CylinderShape3D":
		points = circle(circle(nil, radius, -half), radius, half)
	case "SphereShape3D":
		points = capsule(radius, 0)
	case "CapsuleShape3D":
		points = capsule(radius, max(half-radius, 0))
	case "ConvexPolygonShape3D":
		list, err := numbers(s.values["points"].text, maxZonePoints)
		for i := 2; i < len(list); i += 3 {
			points = append(points, Point{list[i-2], list[i-1], list[i]})
		}
		return points, err
	}
	return points, nil
}

func circle(points []Point, radius, y float64) []Point {
	for i := range circleSides {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / circleSides)
		points = append(points, Point{radius * cos, y, radius * sin})
	}
	return points
}

// capsule returns points on two half spheres whose centres are at -half and half.
func capsule(radius, half float64) []Point {
	points := []Point{{Y: half + radius}, {Y: -half - radius}}
	for _, rise := range []float64{0, math.Sqrt2 / 2} {
		across, y := radius*math.Sqrt(1-rise*rise), half+radius*rise
		points = circle(circle(points, across, y), across, -y)
	}
	return points
}
