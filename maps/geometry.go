package maps

import (
	"cmp"
	"math"
	"slices"
)

const ellipseSides = 64

func rectangle(at Point, width, height float64) []Point {
	return []Point{at, {at.X + width, at.Y}, {at.X + width, at.Y + height}, {at.X, at.Y + height}}
}

func ellipse(at Point, width, height float64) []Point {
	points := make([]Point, ellipseSides)
	for i := range points {
		sin, cos := turn(float64(i) * 360 / ellipseSides)
		points[i] = Point{at.X + float64(width/2*(1+cos)), at.Y + float64(height/2*(1+sin))}
	}
	return points
}

// turn returns a sine and cosine, rounded so that right angles are exact and machines agree.
func turn(degrees float64) (sin, cos float64) {
	sin, cos = math.Sincos(math.Mod(degrees, 360) * math.Pi / 180)
	return math.Round(sin*(1<<32)) / (1 << 32), math.Round(cos*(1<<32)) / (1 << 32)
}

// capsule returns the outline of a box at (0,0) whose shorter sides are half circles.
func capsule(width, height float64) []Point {
	const quarter = ellipseSides / 4
	r := min(width, height) / 2
	var points []Point
	for i, centre := range []Point{{width - r, height - r}, {r, height - r}, {r, r}, {width - r, r}} {
		for step := range quarter + 1 {
			sin, cos := turn(float64(i*quarter+step) * 360 / ellipseSides)
			points = append(points, centre.plus(Point{cos, sin}.times(Point{r, r})))
		}
	}
	return slices.Compact(points)
}

func rotate(p Point, degrees float64) Point {
	sin, cos := turn(degrees)
	return Point{float64(p.X*cos) - float64(p.Y*sin), float64(p.X*sin) + float64(p.Y*cos)}
}

func (p Point) plus(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

func (p Point) times(q Point) Point { return Point{float64(p.X * q.X), float64(p.Y * q.Y)} }

// or fills in the parts of a size that are zero.
func (p Point) or(q Point) Point { return Point{cmp.Or(p.X, q.X), cmp.Or(p.Y, q.Y)} }

func placed(points []Point, place func(Point) Point) []Point {
	out := make([]Point, len(points))
	for i, p := range points {
		out[i] = place(p)
	}
	return out
}
