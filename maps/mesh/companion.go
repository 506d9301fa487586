package mesh

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hotbay-engine/hotbay/internal/textfile"
	"github.com/hotbay-engine/hotbay/maps"
)

const (
	companionEnding   = ".toml"
	maxCompanionBytes = 16 << 20
	defaultLinkRadius = 1
)

// A companion is the file beside a mesh, with what the mesh's own format has no room for.
type companion struct {
	MirrorX bool `toml:"mirror_x"`
	Weld    *float64
	Step    *float64
	Zone    []companionZone
	Link    []companionLink
}

type companionZone struct {
	ID, Script   int
	Name, Kind   string
	Shape        string
	Center, Size []float64
	Points       [][]float64
	Properties   map[string]any
}

type companionLink struct {
	ID, Area     int
	Name         string
	From, To     []float64
	OneWay       bool `toml:"one_way"`
	Cost, Radius float64
}

func (l *loader) readCompanion(path string) error {
	data, err := l.read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(data) > maxCompanionBytes:
		return fmt.Errorf("the file is above the limit of %d MiB; split the mesh", maxCompanionBytes>>20)
	}
	c, err := decodeCompanion(data)
	if err != nil {
		return err
	}
	if c.MirrorX {
		if l.format == FormatGodot {
			return errors.New("mirror_x is for Detour and OBJ files, and Godot's have the editor's coordinates; take it out")
		}
		l.mirror()
	}
	l.weld, l.step = *cmp.Or(c.Weld, &l.weld), *cmp.Or(c.Step, &l.step)
	if !(l.weld >= 0 && l.weld <= 1 && l.step >= 0) {
		return fmt.Errorf("weld is %g and step is %g; give a weld from 0 to 1, and a step of 0 or more", l.weld, l.step)
	}
	for i, z := range c.Zone {
		if err := z.addTo(&l.draft); err != nil {
			return fmt.Errorf("zone %d %q: %w", i+1, z.Name, err)
		}
	}
	for i, link := range c.Link {
		if err := link.addTo(&l.draft); err != nil {
			return fmt.Errorf("link %d %q: %w", i+1, link.Name, err)
		}
	}
	return nil
}

func decodeCompanion(data []byte) (c companion, err error) {
	text, err := decodeText(data)
	if err != nil {
		return c, err
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, column := unknown.Errors[0].Position()
		cause := fmt.Errorf("%q is not a known key; docs/meshes.md lists them", strings.Join(unknown.Errors[0].Key(), "."))
		return c, &textfile.Mistake{Line: line, Column: column, Err: cause}
	}
	if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := mistake.Position()
		if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
			err = cmp.Or(textfile.Lookalike(lines[line-1][column-1:]), err)
		}
		return c, &textfile.Mistake{Line: line, Column: column, Err: err}
	}
	return c, err
}

// mirror undoes the change of hands that Unity's exporters of models make.
func (d *draft) mirror() {
	for _, f := range d.faces {
		for i := range f.points {
			f.points[i].X *= -1
		}
		for i := range 3 * len(f.detail) {
			f.detail[i/3][i%3].X *= -1
		}
	}
	for i := range d.links {
		d.links[i].From.X *= -1
		d.links[i].To.X *= -1
	}
}

func pointOf(key string, numbers []float64) (Point, error) {
	if len(numbers) != 3 {
		return Point{}, fmt.Errorf("%s has %d numbers; write %s = [X, Y, Z]", key, len(numbers), key)
	}
	p := Point{numbers[0], numbers[1], numbers[2]}
	return p, checkPoints(p)
}

func (c *companionLink) addTo(d *draft) error {
	from, errFrom := pointOf("from", c.From)
	to, errTo := pointOf("to", c.To)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return err
	}
	link := Link{c.ID, c.Name, Pos{Point: from}, Pos{Point: to}, !c.OneWay, Surface{c.Area, 1, cmp.Or(c.Cost, 1)}}
	radius := cmp.Or(c.Radius, defaultLinkRadius)
	return d.addLink(draftLink{link, radius, radius})
}

func (c *companionZone) addTo(d *draft) error {
	z := Zone{Zone: maps.Zone{ID: cmp.Or(c.ID, len(d.zones)+1), Name: c.Name, Kind: strings.ToLower(c.Kind), Script: c.Script}}
	if len(c.Properties) > 0 {
		z.Properties = map[string]string{}
	}
	for key, value := range c.Properties {
		z.Properties[key] = fmt.Sprint(value)
	}
	if err := c.shape(&z); err != nil {
		return err
	}
	if !(z.Width > 0 && z.Height > 0 && z.Top > z.Bottom) {
		return errors.New("it is flat; give it a width, a height and a depth")
	}
	return d.addZone(z)
}

func (c *companionZone) shape(z *Zone) error {
	shape := strings.ToLower(c.Shape)
	if !slices.Contains([]string{"", "box", "cylinder"}, shape) {
		return fmt.Errorf(`the shape is %q; write "box" or "cylinder", or give points`, c.Shape)
	}
	if c.Points != nil {
		return c.prism(z)
	}
	center, err := pointOf("center", c.Center)
	if err != nil {
		return err
	}
	if c.Size == nil {
		z.markerAt(center)
		return nil
	}
	size, err := pointOf("size", c.Size)
	z.X, z.Y, z.Width, z.Height = center.X-size.X/2, center.Z-size.Z/2, size.X, size.Z
	z.Bottom, z.Top = center.Y-size.Y/2, center.Y+size.Y/2
	if shape == "cylinder" {
		z.Shape = maps.ShapeEllipse
	}
	return err
}

// prism makes a zone of an outline, which reaches from below its lowest point to above its highest.
func (c *companionZone) prism(z *Zone) error {
	if len(c.Points) < 3 || c.Center != nil || c.Size != nil || c.Shape != "" {
		return errors.New("an outline needs three points or more, and no shape, center or size")
	}
	var plan []xz
	z.Bottom, z.Top = MaxCoordinate, -MaxCoordinate
	for _, numbers := range c.Points {
		p, err := pointOf("a point", numbers)
		if err != nil {
			return err
		}
		plan, z.Bottom, z.Top = append(plan, p.plan()), min(z.Bottom, p.Y), max(z.Top, p.Y)
	}
	z.Bottom, z.Top = z.Bottom-1, z.Top+1 // as around a marker
	z.outline(plan)
	return nil
}
