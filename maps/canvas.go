package maps

import (
	"errors"
	"slices"
)

// A canvas collects the cells that a map's layers and shapes block.
type canvas struct {
	width, height int
	blocked       []bool
	steps         int // spent on shapes
}

const (
	// A shape must reach this far into a cell to block it: editors round their numbers.
	overlap = 1e-3
	// maxShapeSteps bounds the time that a map's collision shapes take to draw.
	maxShapeSteps = 1 << 26
)

var errTooManyShapes = errors.New("the collision shapes are too many and too large to draw; paint them as tiles")

func newCanvas(width, height int) (*canvas, error) {
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	return &canvas{width: width, height: height, blocked: make([]bool, width*height)}, nil
}

func (c *canvas) grid() (*Grid, error) {
	return NewGrid(c.width, c.height, func(x, y int) bool { return c.blocked[y*c.width+x] })
}

// span blocks the cells from x0 to x1, inclusive, as far as they are on the canvas.
func (c *canvas) span(x0, x1, y int) {
	if x0, x1 = max(x0, 0), min(x1, c.width-1); y >= 0 && y < c.height && x0 <= x1 {
		row := c.blocked[y*c.width+x0 : y*c.width+x1+1]
		for i := range row {
			row[i] = true
		}
		c.steps += len(row) / 16
	}
}

// draw blocks every cell that a shape overlaps. A line or point on a border blocks the cell to the
// right of it or below it.
func (c *canvas) draw(z *Zone) error {
	points := z.Points
	switch z.Shape {
	case ShapeEllipse:
		points = ellipse(Point{z.X, z.Y}, z.Width, z.Height)
	case ShapeRectangle, ShapePoint:
		points = rectangle(Point{z.X, z.Y}, z.Width, z.Height)
	}
	thin := z.Shape == ShapePolyline || min(z.Width, z.Height) <= 2*overlap
	top, bottom := max(floor(z.Y), 0), min(floor(z.Y+z.Height), c.height-1)
	c.steps += (max(bottom-top, 0) + 1) * len(points)
	if c.steps > maxShapeSteps {
		return errTooManyShapes
	}
	if max(z.Width, z.Height) <= 2*overlap {
		c.span(floor(z.X+overlap), floor(z.X+overlap), floor(z.Y+overlap))
		return nil
	}
	for i, p := range points {
		if next := points[(i+1)%len(points)]; p != next && (i+1 < len(points) || z.Shape != ShapePolyline) {
			c.edge(p, next, thin)
		}
	}
	var crossings []float64
	for y := top; y <= bottom && !thin; y++ {
		crossings = crossings[:0]
		for i, a := range points {
			if b, middle := points[(i+1)%len(points)], float64(y)+0.5; (a.Y <= middle) != (b.Y <= middle) {
				crossings = append(crossings, xAt(a, b, middle))
			}
		}
		slices.Sort(crossings)
		for i := 0; i+1 < len(crossings); i += 2 {
			c.span(floor(crossings[i]+0.5), floor(crossings[i+1]-0.5), y)
		}
	}
	return nil
}

func xAt(a, b Point, y float64) float64 { return a.X + (b.X-a.X)*(y-a.Y)/(b.Y-a.Y) }

// edge blocks the cells that a segment passes through, and if it is thin also those beside a border
// that it runs along.
func (c *canvas) edge(a, b Point, thin bool) {
	if a.Y > b.Y {
		a, b = b, a
	}
	through := func(from, to int) (int, int) {
		if thin {
			return from, max(from, to)
		}
		return from, to
	}
	top, bottom := through(floor(a.Y+overlap), lastBefore(b.Y-overlap))
	for y := max(top, 0); y <= min(bottom, c.height-1); y++ {
		x0, x1 := a.X, b.X
		if y > top {
			x0 = xAt(a, b, float64(y))
		}
		if y < bottom {
			x1 = xAt(a, b, float64(y+1))
		}
		left, right := through(floor(min(x0, x1)+overlap), lastBefore(max(x0, x1)-overlap))
		c.span(left, right, y)
	}
}
