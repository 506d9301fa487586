package maps

import (
	"errors"
	"slices"
)

// The top bits of a tile ID flip the tile: first across its diagonal, and then left to right and top to bottom.
const (
	flipX        = 1 << 31
	flipY        = 1 << 30
	flipDiagonal = 1 << 29
)

// An outline is a polygon or a polyline. One with a single point is that point.
type outline struct {
	shape  Shape
	points []Point
}

// readOutline reads a collision shape of a tile, in the pixels of the tile's picture.
func (r *tiledReader) readOutline(e *element, file string, set *tileset, picture Point) (outline, error) {
	o, err := r.readGeometry(e, file)
	if err != nil {
		return outline{}, err
	}
	out := o.outline()
	if !r.spend(len(out.points), 0) {
		return outline{}, r.err
	}
	at := o.at
	project := func(p Point) Point { return p }
	if grid := set.isometricGrid; grid != (Point{}) {
		// The shapes lie on one isometric cell, at the bottom left of the picture.
		project = func(p Point) Point { return isometricToScreen(p, grid) }
		at = project(at).plus(Point{grid.X / 2, picture.Y - grid.Y})
	}
	for i, p := range out.points {
		out.points[i] = at.plus(rotate(project(p), o.rotation))
	}
	return out, nil
}

// isometricToScreen takes a distance on the ground, which Tiled measures in tile heights along both axes.
func isometricToScreen(p, tileSize Point) Point {
	return Point{(p.X - p.Y) * tileSize.X / tileSize.Y / 2, (p.X + p.Y) / 2}
}

// scale is how much Tiled enlarges a picture to draw it into a box.
func (set *tileset) scale(picture, box Point) Point {
	scale := Point{box.X / picture.X, box.Y / picture.Y}
	if set.keepsAspect {
		return Point{min(scale.X, scale.Y), min(scale.X, scale.Y)}
	}
	return scale
}

// drawnInto returns the function that takes a pixel of a picture to where Tiled draws it, measured
// from the top left of a box. The tileset's offset is left to the caller.
func (set *tileset) drawnInto(picture, box Point, gid uint32) func(Point) Point {
	scale, centre := set.scale(picture, box), Point{box.X / 2, box.Y / 2}
	if gid&flipDiagonal != 0 {
		centre = Point{box.Y / 2, box.Y - box.X/2} // the turned box keeps its bottom left corner
	}
	return func(p Point) Point {
		p = p.minus(Point{picture.X / 2, picture.Y / 2}).times(scale)
		if gid&flipDiagonal != 0 {
			p.X, p.Y = p.Y, p.X
		}
		if gid&flipX != 0 {
			p.X = -p.X
		}
		if gid&flipY != 0 {
			p.Y = -p.Y
		}
		return centre.plus(p)
	}
}

// sliver is how far, in cells, the side of a tile's shape may reach into a cell without blocking it.
// Shapes are drawn by hand, and one that is a pixel too large must not wall in its tile's neighbours.
const sliver = 0.1

// walls returns a tile's collision shapes in cells. place takes a pixel of its picture there.
func (t *tile) walls(place func(Point) Point) ([]Zone, error) {
	_, corner := bounds(placed(rectangle(Point{}, t.size.X, t.size.Y), place))
	zones := make([]Zone, len(t.outlines))
	for i, o := range t.outlines {
		z := Zone{Shape: o.shape, Points: placed(o.points, place)}
		lo, hi := bounds(z.Points)
		left, right := withoutSlivers(lo.X, hi.X, corner.X)
		top, bottom := withoutSlivers(lo.Y, hi.Y, corner.Y)
		for j, p := range z.Points {
			z.Points[j] = Point{min(max(p.X, left), right), min(max(p.Y, top), bottom)}
		}
		z.fit(z.Points)
		if z.validate() != nil {
			return nil, errors.New("a collision shape of its tile is far beyond any map")
		}
		zones[i] = z
	}
	return zones, nil
}

// withoutSlivers returns the range, along one axis, of the cells that a shape from lo to hi may block.
// A thin shape blocks the cell of its middle, which at the picture's far edge is the cell inside.
func withoutSlivers(lo, hi, edge float64) (from, to float64) {
	const inside = 2 * overlap
	if hi-lo <= 2*sliver {
		middle := (lo + hi) / 2
		if middle > edge-sliver && middle < edge+sliver {
			middle = min(middle, edge-inside)
		}
		cell := float64(floor(middle + overlap))
		return cell, cell + 1 - inside
	}
	return float64(floor(lo + sliver)), float64(lastBefore(hi-sliver)) + 1 - inside
}

// A run is the cells from x0 to x1, inclusive, of row y.
type run struct{ x0, x1, y int }

type footprintKey struct {
	gid   uint32
	shift Point
}

// footprint returns the cells that a tile's shapes block, if it is in cell (0,0) of a layer.
// shift is the part of the layer's offset that is less than a cell.
func (r *tiledReader) footprint(set *tileset, t *tile, gid uint32, shift Point) ([]run, error) {
	box := t.size
	if set.fitsGrid {
		box = r.tileSize
	}
	// A picture stands on the bottom left corner of its cell, or of the box around an isometric one.
	corner := Point{0, r.tileSize.Y - box.Y}.plus(set.offset.times(set.scale(t.size, box)))
	if r.isometric {
		corner.X -= r.tileSize.X / 2
	}
	drawn := set.drawnInto(t.size, box, gid)
	walls, err := t.walls(func(p Point) Point { return shift.plus(r.fromScreen(corner.plus(drawn(p)))) })
	if err != nil {
		return nil, err
	}
	var runs []run
	for _, z := range walls {
		more, err := r.canvas.runsOf(z)
		if err != nil {
			return nil, err
		}
		runs = append(runs, more...)
	}
	return runs, nil
}

// runsOf returns the cells that draw would block for a polygon or a polyline, on the canvas or not.
func (c *canvas) runsOf(z Zone) (runs []run, _ error) {
	lo, hi := Point{z.X, z.Y}.Cell(), Point{z.X + z.Width, z.Y + z.Height}.Cell()
	small, err := newCanvas(hi.X-lo.X+2, hi.Y-lo.Y+2)
	if err != nil {
		return nil, errTooManyShapes
	}
	small.steps = c.steps + len(small.blocked)
	z.Points = placed(z.Points, func(p Point) Point { return p.minus(Point{float64(lo.X), float64(lo.Y)}) })
	z.fit(z.Points)
	if err := small.draw(&z); err != nil {
		return nil, err
	}
	c.steps = small.steps
	y := lo.Y
	for row := range slices.Chunk(small.blocked, small.width) {
		for x, blocked := range row {
			if blocked && x > 0 && row[x-1] {
				runs[len(runs)-1].x1++
			} else if blocked {
				runs = append(runs, run{lo.X + x, lo.X + x, y})
			}
		}
		y++
	}
	return runs, nil
}

// stamp blocks a footprint at a cell. Its first few runs are free, since the limit on layers bounds those.
func (c *canvas) stamp(footprint []run, at Cell) error {
	const free = 4
	for _, run := range footprint {
		c.span(at.X+run.x0, at.X+run.x1, at.Y+run.y)
	}
	c.steps += max(len(footprint)-free, 0)
	if c.steps > maxShapeSteps {
		return errTooManyShapes
	}
	return nil
}

// drawTileObject blocks the cells under the collision shapes of an object's tile.
func (r *tiledReader) drawTileObject(o *tiledObject, layer tiledLayer) error {
	at, corner, drawn := r.position(o, layer), r.corner(o), o.set.drawnInto(o.picture, o.size, o.gid)
	walls, err := o.tile.walls(func(p Point) Point {
		return at.plus(r.fromScreen(rotate(corner.plus(drawn(p)), o.rotation)))
	})
	if err != nil {
		return err
	}
	for i := range walls {
		if err := r.canvas.draw(&walls[i]); err != nil {
			return err
		}
	}
	return nil
}
