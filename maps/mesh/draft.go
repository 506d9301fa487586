package mesh

import (
	"errors"
	"fmt"
)

// A draft is a mesh as a reader finds it: loose polygons, which know nothing of their neighbours.
type draft struct {
	format    Format
	faces     []face
	corners   int
	links     []draftLink
	zones     []Zone
	areaNames [MaxAreas]string
	warnings  []string

	weld   float64 // vertices that are nearer than this on the plan are one
	step   float64 // edges that run together are joined if their heights differ by no more
	oneEnd bool    // it is enough that they do so at one end
	margin float64 // the gap that is closed between the edges of different regions
}

type face struct {
	points  []Point // none for a polygon that counts, but is not walked on
	detail  [][3]Point
	surface Surface
	region  int
	// exact has a bit for each of the first edges that joins only an edge with the very same ends.
	exact uint8
}

type draftLink struct {
	Link
	radius, climb float64 // how far from its ends the ground may be, on the plan and in height
}

const (
	defaultWeld = 0.005
	defaultStep = 0.5
	maxWarnings = 100
)

var (
	errTooManyPolygons = fmt.Errorf("the mesh has more than %d polygons; split it, or bake it with larger cells", MaxPolygons)
	errTooManyVertices = fmt.Errorf("the mesh has more than %d vertices; split it, or bake it with larger cells", MaxVertices)
	errTangled         = errors.New("too many of the mesh's polygons lie on top of each other; bake it again")
)

func checkPoints(points ...Point) error {
	for _, p := range points {
		if !p.within(MaxCoordinate) {
			return fmt.Errorf("the point (%g, %g, %g) is not within %d of zero; move or scale the level",
				p.X, p.Y, p.Z, MaxCoordinate)
		}
	}
	return nil
}

func (s Surface) check() error {
	if s.Area < 0 || s.Area >= MaxAreas {
		return fmt.Errorf("the area is %d; give one from 0 to %d", s.Area, MaxAreas-1)
	}
	if !(s.Cost >= 1/MaxCost && s.Cost <= MaxCost) {
		return fmt.Errorf("the cost is %g; give one from %g to %g", s.Cost, 1/MaxCost, MaxCost)
	}
	return nil
}

func (d *draft) addFace(f face) error {
	d.corners += len(f.points)
	switch {
	case len(d.faces) == MaxPolygons:
		return errTooManyPolygons
	case d.corners > MaxVertices:
		return errTooManyVertices
	case len(f.points) < 3 || len(f.points) > MaxCorners:
		return fmt.Errorf("a polygon has %d corners; it needs from 3 to %d, so triangulate the mesh", len(f.points), MaxCorners)
	}
	d.faces = append(d.faces, f)
	if err := f.surface.check(); err != nil {
		return err
	}
	return checkPoints(f.points...)
}

func (d *draft) addLink(l draftLink) error {
	if len(d.links) == MaxLinks {
		return fmt.Errorf("the mesh has more than %d links; split it", MaxLinks)
	}
	d.links = append(d.links, l)
	if err := l.check(); err != nil {
		return err
	}
	return checkPoints(l.From.Point, l.To.Point)
}

func (d *draft) addZone(z Zone) error {
	if len(d.zones) == MaxZones {
		return fmt.Errorf("the mesh has more than %d zones; split it", MaxZones)
	}
	d.zones = append(d.zones, z)
	return checkPoints(Point{z.X, z.Bottom, z.Y}, Point{z.X + z.Width, z.Top, z.Y + z.Height})
}

func (d *draft) warn(format string, args ...any) {
	switch {
	case len(d.warnings) < maxWarnings:
		d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
	case len(d.warnings) == maxWarnings:
		d.warnings = append(d.warnings, "there are more warnings; mend these to see them")
	}
}
