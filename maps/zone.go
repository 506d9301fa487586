package maps

import (
	"errors"
	"fmt"
	"math"
)

// Shape is the outline of a zone.
type Shape uint8

// The shapes of zones. A rotated rectangle or ellipse is a polygon.
const (
	ShapeRectangle Shape = iota // the bounding box, without its right and bottom edges
	ShapeEllipse                // the ellipse that fills the bounding box
	ShapePolygon                // the inside of Points, by the even-odd rule
	ShapePoint                  // the cell that holds (X, Y)
	ShapePolyline               // all within half a cell of the line through Points
)

var shapeNames = [...]string{"rectangle", "ellipse", "polygon", "point", "polyline"}

// String returns the shape's name in lower case, such as "rectangle".
func (s Shape) String() string {
	if int(s) < len(shapeNames) {
		return shapeNames[s]
	}
	return fmt.Sprintf("shape %d", s)
}

// A Zone is a hot area of a map. One with no width or height covers the cells that it lies in.
type Zone struct {
	ID                  int    // as in the file, where it may repeat
	Name, Kind          string // Kind is in lower case
	Script              int
	Shape               Shape
	X, Y, Width, Height float64 // the bounding box, in cells
	Points              []Point // of a polygon or polyline, in map coordinates
	Properties          map[string]string
}

func (z *Zone) validate() error {
	if int(z.Shape) >= len(shapeNames) {
		return fmt.Errorf("%v is not known", z.Shape)
	}
	near := func(v float64) bool { return math.Abs(v) < 1<<32 }
	ok := near(z.X) && near(z.Y) && near(z.Width) && near(z.Height)
	for _, p := range z.Points {
		ok = ok && near(p.X) && near(p.Y)
	}
	if !ok {
		return errors.New("its position or size is not a number, or is far beyond any map")
	}
	if z.Width < 0 || z.Height < 0 {
		return fmt.Errorf("its size is %v x %v; it cannot be negative", z.Width, z.Height)
	}
	return nil
}

// outline returns the shape to test, and a box around it.
func (z *Zone) outline() (shape Shape, lo, hi Point) {
	shape, lo, hi = z.Shape, Point{z.X, z.Y}, Point{z.X + z.Width, z.Y + z.Height}
	if shape == ShapePolyline {
		return shape, Point{lo.X - 0.5, lo.Y - 0.5}, Point{hi.X + 0.5, hi.Y + 0.5}
	}
	if z.Shape == ShapePoint || z.Width == 0 {
		shape, lo.X, hi.X = ShapeRectangle, math.Floor(z.X), math.Floor(z.X)+1
	}
	if z.Shape == ShapePoint || z.Height == 0 {
		shape, lo.Y, hi.Y = ShapeRectangle, math.Floor(z.Y), math.Floor(z.Y)+1
	}
	return shape, lo, hi
}

// Contains reports whether p is inside the zone.
func (z *Zone) Contains(p Point) bool {
	shape, lo, hi := z.outline()
	if !(p.X >= lo.X && p.X <= hi.X && p.Y >= lo.Y && p.Y <= hi.Y) {
		return false
	}
	switch shape {
	case ShapeEllipse:
		u := z.toUnitCircle(p)
		return dot(u, u) <= 1
	case ShapePolygon:
		return inPolygon(z.Points, p)
	case ShapePolyline:
		return nearLine(z.Points, p, p)
	}
	return p.X < hi.X && p.Y < hi.Y
}

// Crosses reports whether some point of the segment from a to b is inside the zone.
func (z *Zone) Crosses(a, b Point) bool {
	shape, lo, hi := z.outline()
	if max(a.X, b.X) < lo.X || min(a.X, b.X) > hi.X || max(a.Y, b.Y) < lo.Y || min(a.Y, b.Y) > hi.Y {
		return false
	}
	if z.Contains(a) || z.Contains(b) {
		return true
	}
	if a == b || !finite(a.X-b.X) || !finite(a.Y-b.Y) {
		return false
	}
	switch shape {
	case ShapeEllipse:
		return distanceSquared(Point{}, z.toUnitCircle(a), z.toUnitCircle(b)) <= 1
	case ShapePolygon:
		for i, p := range z.Points {
			if segmentsMeet(a, b, p, z.Points[(i+1)%len(z.Points)]) {
				return true
			}
		}
		return false
	case ShapePolyline:
		return nearLine(z.Points, a, b)
	}
	if min(a.X, b.X) >= hi.X || min(a.Y, b.Y) >= hi.Y {
		return false
	}
	if a.X == b.X || a.Y == b.Y {
		return true
	}
	// The line passes between two corners, or touches the only one that belongs to the rectangle.
	s0, s1, s2, s3 := side(a, b, lo), side(a, b, hi), side(a, b, Point{lo.X, hi.Y}), side(a, b, Point{hi.X, lo.Y})
	return s0 == 0 || min(s0, s1, s2, s3) < 0 && max(s0, s1, s2, s3) > 0
}

func (z *Zone) toUnitCircle(p Point) Point {
	return Point{(p.X-z.X)/(z.Width/2) - 1, (p.Y-z.Y)/(z.Height/2) - 1}
}

func (p Point) minus(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

func dot(a, b Point) float64 { return float64(a.X*b.X) + float64(a.Y*b.Y) }

// side is positive on one side of the line from a to b, negative on the other, and zero on it.
func side(a, b, p Point) float64 {
	return float64((b.X-a.X)*(p.Y-a.Y)) - float64((b.Y-a.Y)*(p.X-a.X))
}

func inPolygon(points []Point, p Point) bool {
	inside := false
	for i, a := range points {
		b := points[(i+1)%len(points)]
		if a.Y > b.Y {
			a, b = b, a
		}
		if a.Y <= p.Y && p.Y < b.Y && side(a, b, p) > 0 {
			inside = !inside
		}
	}
	return inside
}

func segmentsMeet(a, b, c, d Point) bool {
	straddles := func(s, t float64) bool { return min(s, t) <= 0 && max(s, t) >= 0 }
	return max(a.X, b.X) >= min(c.X, d.X) && max(c.X, d.X) >= min(a.X, b.X) &&
		max(a.Y, b.Y) >= min(c.Y, d.Y) && max(c.Y, d.Y) >= min(a.Y, b.Y) &&
		straddles(side(a, b, c), side(a, b, d)) && straddles(side(c, d, a), side(c, d, b))
}

// distanceSquared measures from p to the segment from a to b.
func distanceSquared(p, a, b Point) float64 {
	along, to := b.minus(a), p.minus(a)
	if length := dot(along, along); length > 0 {
		t := min(max(dot(to, along)/length, 0), 1)
		to = Point{to.X - float64(t*along.X), to.Y - float64(t*along.Y)}
	}
	return dot(to, to)
}

// nearLine reports whether the segment from a to b comes within half a cell of a polyline.
func nearLine(points []Point, a, b Point) bool {
	for i, p := range points {
		q := points[max(i-1, 0)]
		if min(distanceSquared(a, p, q), distanceSquared(b, p, q), distanceSquared(p, a, b)) <= 0.25 || segmentsMeet(a, b, p, q) {
			return true
		}
	}
	return false
}

// cells returns the whole cells around the zone, from lo up to but without hi.
func (z *Zone) cells() (lo, hi Cell) {
	_, a, b := z.outline()
	return a.Cell(), Cell{lastBefore(b.X) + 1, lastBefore(b.Y) + 1}
}

// fit sets the bounding box to that of some points.
func (z *Zone) fit(points []Point) {
	lo, hi := bounds(points)
	z.X, z.Y, z.Width, z.Height = lo.X, lo.Y, hi.X-lo.X, hi.Y-lo.Y
}

func bounds(points []Point) (lo, hi Point) {
	lo, hi = points[0], points[0]
	for _, p := range points {
		lo, hi = Point{min(lo.X, p.X), min(lo.Y, p.Y)}, Point{max(hi.X, p.X), max(hi.Y, p.Y)}
	}
	return lo, hi
}
