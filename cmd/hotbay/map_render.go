package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

const (
	maxMapPixels = 1 << 26
	// maxMapZoneTests bounds the work of filling zones. Those beyond it get only their bounding box.
	maxMapZoneTests = 1 << 28
)

var (
	mapGround = color.RGBA{244, 241, 232, 255}
	mapWall   = color.RGBA{52, 56, 66, 255}
	mapRoute  = color.RGBA{220, 38, 38, 255}
	mapStart  = color.RGBA{22, 163, 74, 255}
	// Zones of one kind share a colour.
	mapZoneColours = []color.RGBA{{37, 99, 235, 255}, {217, 119, 6, 255}, {147, 51, 234, 255}, {8, 145, 178, 255}, {219, 39, 119, 255}, {101, 163, 13, 255}}
)

func mapRenderCommand(o *maps.Options) *cobra.Command {
	var (
		output, query string
		scale         int
	)
	cmd := &cobra.Command{
		Use:     "render FILE -o PNG",
		Short:   "Draw a map's walls and zones, and a path",
		Example: "  hotbay map render maps/town.tmx -o town.png --path 2,3,40,25",
		Args:    needArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" {
				return errors.New("no picture is named; give -o FILE.png")
			}
			m, navigation, err := mesh.LoadAny(args[0], *o)
			if err != nil {
				return err
			}
			var (
				picture *image.RGBA
				pixels  float64
				unit    = "a cell"
			)
			if navigation != nil {
				warnOfMesh(cmd, args[0], navigation)
				unit = "a unit"
				picture, pixels, err = renderMesh(navigation, query, float64(scale))
			} else {
				picture, pixels, err = renderGrid(m, query, scale)
			}
			if err != nil {
				return err
			}
			width, height := picture.Rect.Dx(), picture.Rect.Dy()
			var file bytes.Buffer
			if err := png.Encode(&file, picture); err != nil {
				return err
			}
			if err := writeMapOutput(args[0], output, file.Bytes()); err != nil {
				return fmt.Errorf("%s: %w", output, err)
			}
			if asJSON(cmd) {
				return printJSON(cmd, map[string]any{"file": output, "width": width, "height": height, "scale": pixels})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s (%d x %d pixels, %.4g %s)\n", output, width, height, pixels, unit)
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the PNG `file` to write")
	cmd.Flags().StringVar(&query, "path", "", "draw the path between two cells, as `SX,SY,GX,GY`; for a mesh, SX,SY,SZ,GX,GY,GZ")
	cmd.Flags().IntVar(&scale, "scale", 0, "pixels for each cell, or unit of a mesh (default about 1,200 pixels in all)")
	return cmd
}

// renderGrid returns the picture and its pixels for each cell.
func renderGrid(m *maps.Map, query string, scale int) (*image.RGBA, float64, error) {
	width, height := m.Grid.Width(), m.Grid.Height()
	if scale == 0 {
		scale = min(max(1200/max(width, height), 1), 32)
	}
	if most := int(math.Sqrt(float64(maxMapPixels / (width * height)))); scale < 1 || scale > most {
		return nil, 0, fmt.Errorf("--scale is %d; for this map it must be from 1 to %d", scale, most)
	}
	var path maps.Path
	if query != "" {
		from, to, err := parseMapQuery(query)
		if err == nil {
			path, err = (&maps.Finder{Limit: math.MaxInt}).Find(m.Grid, from, to)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("--path %s: %w", query, err)
		}
	}
	return renderMap(m, path.Points, scale), float64(scale), nil
}

func renderMap(m *maps.Map, path []maps.Cell, scale int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, m.Grid.Width()*scale, m.Grid.Height()*scale))
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			if m.Grid.Walkable(maps.Cell{X: x / scale, Y: y / scale}) {
				picture.SetRGBA(x, y, mapGround)
			} else {
				picture.SetRGBA(x, y, mapWall)
			}
		}
	}
	tests := 0
	for i := range m.Zones {
		renderZone(picture, &m.Zones[i], float64(scale), &tests)
	}
	dot := func(x, y float64, radius int, c color.RGBA) {
		at := image.Pt(int((x+0.5)*float64(scale)), int((y+0.5)*float64(scale)))
		draw.Draw(picture, image.Rect(-radius, -radius, radius+1, radius+1).Add(at), image.NewUniform(c), image.Point{}, draw.Src)
	}
	for i := 1; i < len(path); i++ {
		dx, dy := float64(path[i].X-path[i-1].X), float64(path[i].Y-path[i-1].Y)
		for t, step := 0.0, 1/(math.Hypot(dx, dy)*float64(scale)); t < 1; t += step {
			dot(float64(path[i-1].X)+t*dx, float64(path[i-1].Y)+t*dy, scale/10, mapRoute)
		}
		dot(float64(path[i].X), float64(path[i].Y), 1+scale/5, mapRoute)
	}
	if len(path) > 0 {
		dot(float64(path[0].X), float64(path[0].Y), 2+scale/4, mapStart)
	}
	return picture
}

// renderZone tints the pixels that a zone contains, and paints those at its edge in full.
func renderZone(picture *image.RGBA, z *maps.Zone, scale float64, tests *int) {
	kind := fnv.New32a()
	kind.Write([]byte(z.Kind))
	tint := mapZoneColours[kind.Sum32()%uint32(len(mapZoneColours))]
	lo := maps.Point{X: (z.X - 1) * scale, Y: (z.Y - 1) * scale}.Cell()
	hi := maps.Point{X: (z.X + z.Width + 1) * scale, Y: (z.Y + z.Height + 1) * scale}.Cell()
	box := image.Rect(lo.X, lo.Y, hi.X, hi.Y).Intersect(picture.Rect)
	if *tests += box.Dx() * box.Dy() * (1 + len(z.Points)); *tests > maxMapZoneTests {
		for x := box.Min.X; x < box.Max.X; x++ {
			picture.SetRGBA(x, box.Min.Y, tint)
			picture.SetRGBA(x, box.Max.Y-1, tint)
		}
		for y := box.Min.Y; y < box.Max.Y; y++ {
			picture.SetRGBA(box.Min.X, y, tint)
			picture.SetRGBA(box.Max.X-1, y, tint)
		}
		return
	}
	inside := func(x, y int) bool {
		return z.Contains(maps.Point{X: (float64(x) + 0.5) / scale, Y: (float64(y) + 0.5) / scale})
	}
	mix := func(under, over uint8) uint8 { return uint8((3*int(under) + int(over)) / 4) }
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			if !inside(x, y) {
				continue
			}
			c := tint
			if under := picture.RGBAAt(x, y); inside(x-1, y) && inside(x+1, y) && inside(x, y-1) && inside(x, y+1) {
				c = color.RGBA{mix(under.R, tint.R), mix(under.G, tint.G), mix(under.B, tint.B), 255}
			}
			picture.SetRGBA(x, y, c)
		}
	}
}
