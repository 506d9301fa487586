package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

const meshBorder = 4 // pixels

var (
	meshLow  = color.RGBA{150, 178, 160, 255}
	meshLink = color.RGBA{147, 51, 234, 255}
)

// A meshCanvas shows a mesh from above, with X to the right and Z downward.
type meshCanvas struct {
	*image.RGBA
	mesh  *mesh.Mesh
	scale float64
	tops  []float32 // the height of what each pixel shows
}

// renderMesh returns the picture and its pixels for each unit of length.
func renderMesh(m *mesh.Mesh, query string, scale float64) (*image.RGBA, float64, error) {
	width, depth := m.Max.X-m.Min.X, m.Max.Z-m.Min.Z
	if scale == 0 {
		scale = 1200 / max(width, depth)
	}
	columns, rows := math.Ceil(width*scale)+2*meshBorder, math.Ceil(depth*scale)+2*meshBorder
	if scale < 0 || columns*rows > maxMapPixels {
		return nil, 0, fmt.Errorf("--scale is %v; it must be above 0, and give at most %d pixels", scale, maxMapPixels)
	}
	var path mesh.Path
	if query != "" {
		from, to, err := parseMeshQuery(query)
		if err == nil {
			path, err = findOnMesh(&mesh.Finder{Limit: math.MaxInt}, m, from, to)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("--path %s: %w", query, err)
		}
	}
	c := meshCanvas{image.NewRGBA(image.Rect(0, 0, int(columns), int(rows))), m, scale,
		slices.Repeat([]float32{-math.MaxFloat32}, int(columns*rows))}
	draw.Draw(c, c.Rect, image.NewUniform(mapWall), image.Point{}, draw.Src)
	for t := range m.Triangles {
		c.fill(t.Corners)
	}
	for t := range m.Triangles {
		for i, wall := range t.Walls {
			if wall {
				c.line(t.Corners[i], t.Corners[(i+1)%3], 0, mapWall)
			}
		}
	}
	c.zones()
	for _, l := range m.Links {
		c.line(l.From.Point, l.To.Point, 1, meshLink)
	}
	for i := 1; i < len(path.Points); i++ {
		c.line(path.Points[i-1].Point, path.Points[i].Point, 1, mapRoute)
	}
	if len(path.Points) > 0 {
		c.line(path.Points[0].Point, path.Points[0].Point, 3, mapStart)
	}
	return c.RGBA, scale, nil
}

func (c *meshCanvas) pixel(x, z float64) maps.Point {
	return maps.Point{X: (x-c.mesh.Min.X)*c.scale + meshBorder, Y: (z-c.mesh.Min.Z)*c.scale + meshBorder}
}

// fill draws a triangle where it is the highest ground, and lighter the higher it is.
func (c *meshCanvas) fill(corners [3]mesh.Point) {
	var p [3]maps.Point
	for i, corner := range corners {
		p[i] = c.pixel(corner.X, corner.Z)
	}
	for y := int(min(p[0].Y, p[1].Y, p[2].Y)); y <= int(max(p[0].Y, p[1].Y, p[2].Y)); y++ {
		var xs, heights []float64 // where the row's middle crosses the outline
		for i, a := range p {
			if b, row := p[(i+1)%3], float64(y)+0.5; (a.Y <= row) != (b.Y <= row) {
				share := (row - a.Y) / (b.Y - a.Y)
				xs = append(xs, a.X+share*(b.X-a.X))
				heights = append(heights, corners[i].Y+share*(corners[(i+1)%3].Y-corners[i].Y))
			}
		}
		if len(xs) < 2 {
			continue
		}
		for x := math.Round(min(xs[0], xs[1])); x < math.Round(max(xs[0], xs[1])); x++ {
			c.plot(int(x), y, heights[0]+(x+0.5-xs[0])/(xs[1]-xs[0])*(heights[1]-heights[0]))
		}
	}
}

func (c *meshCanvas) plot(x, y int, height float64) {
	if !image.Pt(x, y).In(c.Rect) || float32(height) < c.tops[y*c.Rect.Dx()+x] {
		return
	}
	c.tops[y*c.Rect.Dx()+x] = float32(height)
	below := min(max((c.mesh.Max.Y-height)/max(c.mesh.Max.Y-c.mesh.Min.Y, 1), 0), 1)
	shade := func(high, low uint8) uint8 { return uint8(float64(high) + below*(float64(low)-float64(high))) }
	c.SetRGBA(x, y, color.RGBA{shade(mapGround.R, meshLow.R), shade(mapGround.G, meshLow.G), shade(mapGround.B, meshLow.B), 255})
}

func (c *meshCanvas) line(from, to mesh.Point, radius int, ink color.RGBA) {
	a, b := c.pixel(from.X, from.Z), c.pixel(to.X, to.Z)
	steps := math.Ceil(math.Hypot(b.X-a.X, b.Y-a.Y)) + 1
	for i := 0.0; i <= steps; i++ {
		x, y := int(a.X+(b.X-a.X)*i/steps), int(a.Y+(b.Y-a.Y)*i/steps)
		for k := range (2*radius + 1) * (2*radius + 1) {
			c.SetRGBA(x-radius+k%(2*radius+1), y-radius+k/(2*radius+1), ink)
		}
	}
}

func (c *meshCanvas) zones() {
	tests := 0
	for _, z := range c.mesh.Zones {
		corner, points := c.pixel(z.X, z.Y), z.Points
		z.X, z.Y, z.Width, z.Height, z.Points = corner.X, corner.Y, z.Width*c.scale, z.Height*c.scale, nil
		for _, p := range points {
			z.Points = append(z.Points, c.pixel(p.X, p.Y))
		}
		renderZone(c.RGBA, &z.Zone, 1, &tests)
	}
}
