package maps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// An ldtkFile is a project, or a level in a file of its own.
type ldtkFile struct {
	JSONVersion string
	Defs        ldtkDefinitions
	Levels      ldtkList[ldtkLevel]
	Worlds      ldtkList[struct{ Levels ldtkList[ldtkLevel] }]
	ldtkLevel
}

type ldtkLevel struct {
	Identifier, IID, ExternalRelPath string
	UID, PxWid, PxHei                int
	FieldInstances                   ldtkList[ldtkField]
	LayerInstances                   ldtkList[ldtkLayer]
}

type ldtkLayer struct {
	Name            string `json:"__identifier"`
	Type            string `json:"__type"`
	Width           int    `json:"__cWid"`
	Height          int    `json:"__cHei"`
	GridSize        int    `json:"__gridSize"`
	OffsetX         int    `json:"__pxTotalOffsetX"`
	OffsetY         int    `json:"__pxTotalOffsetY"`
	IntGridCSV      []int32
	GridTiles       ldtkList[ldtkTile]
	AutoLayerTiles  ldtkList[ldtkTile]
	EntityInstances ldtkList[ldtkEntity]
}

type ldtkTile struct{ Px [2]float64 }

type ldtkEntity struct {
	Name           string     `json:"__identifier"`
	Pivot          [2]float64 `json:"__pivot"`
	IID            string
	Px             [2]float64
	Width, Height  float64
	FieldInstances ldtkList[ldtkField]
}

type ldtkField struct {
	Name  string          `json:"__identifier"`
	Value json.RawMessage `json:"__value"`
}

// An ldtkList is an array of objects. Decoding into a plain slice would go on past a wrong item, and
// make a large struct of every two bytes.
type ldtkList[T any] []T

const maxLDtkListBytes = 32 << 20

func (l *ldtkList[T]) UnmarshalJSON(data []byte) error {
	d := json.NewDecoder(bytes.NewReader(data))
	if token, _ := d.Token(); token == nil {
		return nil
	} else if token != json.Delim('[') {
		return fmt.Errorf("%.40q stands where a list belongs; the file is corrupt", data)
	}
	for *l = (ldtkList[T]{}); d.More(); {
		var item *T
		err := d.Decode(&item)
		if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
			return fmt.Errorf("item %d: %s cannot be a JSON %s; the file is corrupt", len(*l)+1, cmp.Or(wrong.Field, "it"), wrong.Value)
		} else if err != nil {
			return fmt.Errorf("item %d: %w", len(*l)+1, err)
		}
		if item == nil || len(*l)*int(reflect.TypeFor[T]().Size()) > maxLDtkListBytes {
			return fmt.Errorf("item %d is null, or its list is too long; the file is corrupt", len(*l)+1)
		}
		*l = append(*l, *item)
	}
	return nil
}

// maxLDtkObjects bounds the memory that a file of empty JSON objects can take.
const maxLDtkObjects = 1 << 21

func parseLDtk(data []byte) (*ldtkFile, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if bytes.Count(text, []byte("{")) > maxLDtkObjects {
		return nil, fmt.Errorf("there are more than %d JSON objects; split the map, or save levels to separate files", maxLDtkObjects)
	}
	file := new(ldtkFile)
	return file, decodeJSON(text, file)
}

// decodeJSON tells LDtk from Tiled.
func (l *loader) decodeJSON(data []byte) (*Map, error) {
	file, err := parseLDtk(data)
	if err != nil {
		return nil, err
	}
	if file.JSONVersion == "" && file.Levels == nil && file.Worlds == nil && file.LayerInstances == nil {
		return l.decodeTiled(data, FormatTiledJSON)
	}
	levels := file.Levels
	for _, world := range file.Worlds {
		levels = append(levels, world.Levels...)
	}
	if file.LayerInstances != nil {
		levels, file.Defs = []ldtkLevel{file.ldtkLevel}, l.definitionsAbove()
	}
	if len(levels) == 0 {
		return nil, errors.New("the LDtk project has no level; add one")
	}
	var names []string
	for _, level := range levels {
		names = append(names, level.Identifier)
	}
	meant := func(level ldtkLevel) bool {
		return l.Level == "" || strings.EqualFold(level.Identifier, l.Level) || level.IID == l.Level
	}
	chosen := slices.IndexFunc(levels, meant)
	if chosen < 0 {
		return nil, fmt.Errorf("no level is named %q; there are %.500s", l.Level, strings.Join(names, ", "))
	}
	if l.Level != "" && slices.ContainsFunc(levels[chosen+1:], meant) {
		return nil, fmt.Errorf("several levels are named %q; rename one, or name it by its IID, which for the first is %s",
			l.Level, levels[chosen].IID)
	}
	m, err := l.readLevel(levels[chosen], file.Defs)
	if err != nil {
		return nil, fmt.Errorf("level %q: %w", names[chosen], err)
	}
	if l.Level == "" && len(levels) > 1 {
		m.Warnings = append(m.Warnings, fmt.Sprintf("this is the first of %d levels; add #LEVEL to the path for another of %.500s", len(levels), strings.Join(names, ", ")))
	}
	return m, nil
}

func (l *loader) externalLevel(path string) (ldtkLevel, error) {
	data, err := l.read(path)
	if err != nil {
		return ldtkLevel{}, fmt.Errorf("%w; put the file there, or save the project without separate level files", err)
	}
	file, err := parseLDtk(data)
	if err != nil {
		return ldtkLevel{}, err
	}
	if file.LayerInstances == nil {
		return ldtkLevel{}, errors.New("it has no layers of its own; a level file cannot be the project itself or include another")
	}
	return file.ldtkLevel, nil
}

func (l *loader) readLevel(level ldtkLevel, defs ldtkDefinitions) (_ *Map, err error) {
	if level.LayerInstances == nil && level.ExternalRelPath != "" {
		path := beside(l.path, level.ExternalRelPath)
		if level, err = l.externalLevel(path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	layers := level.LayerInstances
	if len(layers) == 0 {
		return nil, errors.New("it has no layers; add an IntGrid layer")
	}
	m := &Map{Name: level.Identifier, ID: level.UID, Format: FormatLDtk, Properties: ldtkProperties(level.FieldInstances)}
	blocks, names := make([]bool, len(layers)), make([]solidity, len(layers))
	for i, layer := range layers {
		if err := layer.check(); err != nil {
			return nil, fmt.Errorf("layer %q: %w", layer.Name, err)
		}
		names[i] = l.solidityOf(layer.Name)
		blocks[i] = names[i] == solid
	}
	if !slices.Contains(blocks, true) {
		for i, layer := range layers {
			blocks[i] = layer.Type == "IntGrid" && !isHeightLayer(layer.Name) && !isAreaLayer(layer.Name) && names[i] != passable
		}
		m.Warnings = append(m.Warnings, `no layer has "collision" in its name, so every IntGrid layer blocks`)
	}
	m.Warnings = append(m.Warnings, l.missingLayers()...)

	// A cell is as small as those of the finest layer that blocks.
	size := 0
	for i, layer := range layers {
		if blocks[i] && (size == 0 || layer.GridSize < size) {
			size = layer.GridSize
		}
	}
	size = cmp.Or(size, layers[0].GridSize)
	m.CellSize = float64(size)
	c, err := newCanvas((level.PxWid+size-1)/size, (level.PxHei+size-1)/size)
	if err != nil {
		return nil, err
	}
	for i, layer := range layers {
		var values []GridValue
		if layer.Type == "IntGrid" && (blocks[i] || !isHeightLayer(layer.Name)) {
			values, err = l.values(&layer, defs, blocks[i])
		}
		if err == nil {
			err = layer.read(m, c, blocks[i], values)
		}
		if err != nil {
			return nil, fmt.Errorf("layer %q: %w", layer.Name, err)
		}
		m.Values = append(m.Values, values...)
	}
	m.Warnings = append(m.Warnings, l.missingValues(m.Values)...)
	m.Grid, err = c.grid()
	return m, err
}

func (layer *ldtkLayer) check() error {
	if layer.GridSize <= 0 {
		return fmt.Errorf("its grid size is %d; it must be positive", layer.GridSize)
	}
	if !slices.Contains([]string{"IntGrid", "Entities", "Tiles", "AutoLayer"}, layer.Type) {
		return fmt.Errorf("its type is %.40q, not IntGrid, Entities, Tiles or AutoLayer", layer.Type)
	}
	if layer.Type != "IntGrid" {
		return nil
	}
	if err := checkSize(layer.Width, layer.Height); err != nil {
		return err
	}
	if len(layer.IntGridCSV) != layer.Width*layer.Height {
		return fmt.Errorf("intGridCsv has %d values for %d x %d cells; it is corrupt, or needs saving by LDtk 1.0 or later",
			len(layer.IntGridCSV), layer.Width, layer.Height)
	}
	return nil
}

func (layer *ldtkLayer) read(m *Map, c *canvas, blocks bool, values []GridValue) error {
	grid := float64(layer.GridSize)
	box := func(x, y, width, height float64) Zone {
		return Zone{X: (x + float64(layer.OffsetX)) / m.CellSize, Y: (y + float64(layer.OffsetY)) / m.CellSize,
			Width: width / m.CellSize, Height: height / m.CellSize}
	}
	heights := layer.Type == "IntGrid" && isHeightLayer(layer.Name)
	if heights && m.Heights == nil {
		m.Heights = make([]float32, len(c.blocked))
	}
	areas, err := layer.areas(m, len(c.blocked), values)
	// A tile takes the cells whose centres it covers, so that an offset layer does not grow.
	cover := func(x, y float64, value int32, blocks bool) error {
		z := box(x, y, grid, grid)
		left, right := max(floor(z.X+0.5), 0), min(floor(z.X+z.Width+0.5), c.width)
		for y := max(floor(z.Y+0.5), 0); y < min(floor(z.Y+z.Height+0.5), c.height); y++ {
			for x := left; x < right && heights; x++ {
				m.Heights[y*c.width+x] = float32(value)
			}
			for x := left; x < right && areas[value] != 0; x++ {
				m.CellAreas[y*c.width+x] = areas[value]
			}
			if blocks {
				c.span(left, right-1, y)
			}
			c.steps += 1 + max(right-left, 0)/16
			if c.steps > maxShapeSteps {
				return errTooManyShapes
			}
		}
		return nil
	}
	walls := map[int32]bool{}
	for _, v := range values {
		walls[int32(v.Value)] = v.Blocks
	}
	for i, value := range layer.IntGridCSV {
		if value != 0 && layer.Type == "IntGrid" && (blocks || heights || areas != nil) && err == nil {
			err = cover(float64(i%layer.Width*layer.GridSize), float64(i/layer.Width*layer.GridSize), value, walls[value])
		}
	}
	tiles := layer.GridTiles
	if layer.Type == "AutoLayer" { // the rules of an IntGrid layer only decorate its values
		tiles = layer.AutoLayerTiles
	}
	for _, t := range tiles {
		if blocks && err == nil {
			err = cover(t.Px[0], t.Px[1], 0, true)
		}
	}
	if err != nil {
		return err
	}
	for _, e := range layer.EntityInstances {
		z := box(e.Px[0]-float64(e.Pivot[0]*e.Width), e.Px[1]-float64(e.Pivot[1]*e.Height), e.Width, e.Height)
		if err = z.validate(); err == nil && blocks {
			err = c.draw(&z)
		}
		if err != nil {
			return fmt.Errorf("entity %q: %w", e.Name, err)
		}
		if blocks {
			continue
		}
		if z.Properties = ldtkProperties(e.FieldInstances); e.IID != "" {
			setProperty(&z.Properties, "iid", e.IID)
		}
		name, _ := property(z.Properties, "name")
		z.ID, z.Script = intProperty(z.Properties, len(m.Zones)+1, "zone_id"), scriptOf(z.Properties)
		z.Name, z.Kind = cmp.Or(name, e.Name), strings.ToLower(e.Name)
		if err := m.addZone(z); err != nil {
			return err
		}
	}
	return nil
}

// ldtkProperties gives a string as it is, and any other value but null as JSON.
func ldtkProperties(fields []ldtkField) (properties map[string]string) {
	for _, field := range fields {
		var value any
		if json.Unmarshal(field.Value, &value) != nil || value == nil {
			continue
		}
		text, ok := value.(string)
		if !ok {
			var compact bytes.Buffer
			_ = json.Compact(&compact, field.Value) // it has just been parsed
			text = compact.String()
		}
		setProperty(&properties, field.Name, text)
	}
	return properties
}
