package maps

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A GridValue is one of the values that a designer can paint into an IntGrid layer of an LDtk level.
type GridValue struct {
	Layer string
	Value int
	// Name and Group are empty if the project gives none.
	Name, Group string
	// Cells is how many of the layer's cells have the value.
	Cells  int
	Blocks bool
}

// ldtkDefinitions are the part of a project that names the values of its IntGrid layers.
type ldtkDefinitions struct {
	Layers ldtkList[struct {
		Identifier    string
		IntGridValues ldtkList[struct {
			Identifier      string
			Value, GroupUID int
		}]
		IntGridValuesGroups ldtkList[struct {
			Identifier string
			UID        int
		}]
	}]
}

// definitionsAbove reads those of the project that a level's own file belongs to, if it can be found.
// LDtk keeps such files in a folder that is named as the project is.
func (l *loader) definitionsAbove() ldtkDefinitions {
	path, err := filepath.Abs(l.path)
	if err != nil {
		return ldtkDefinitions{}
	}
	data, err := l.read(filepath.Dir(path) + ".ldtk")
	if err != nil {
		return ldtkDefinitions{}
	}
	project, err := parseLDtk(data)
	if err != nil {
		return ldtkDefinitions{}
	}
	return project.Defs
}

// values lists those that are defined for a layer or used in it, in order.
func (l *loader) values(layer *ldtkLayer, defs ldtkDefinitions, blocks bool) ([]GridValue, error) {
	const maxValues = 1 << 16
	all := map[int]GridValue{}
	for _, def := range defs.Layers {
		if def.Identifier != layer.Name {
			continue
		}
		groups := map[int]string{}
		for _, group := range def.IntGridValuesGroups {
			groups[group.UID] = group.Identifier
		}
		for _, v := range def.IntGridValues {
			all[v.Value] = GridValue{Name: v.Identifier, Group: groups[v.GroupUID]}
		}
	}
	for _, number := range layer.IntGridCSV {
		if number != 0 && len(all) <= maxValues {
			v := all[int(number)]
			v.Cells++
			all[int(number)] = v
		}
	}
	if len(all) > maxValues {
		return nil, fmt.Errorf("it has more than %d different values; the file is corrupt", maxValues)
	}
	var values []GridValue
	for _, number := range slices.Sorted(maps.Keys(all)) {
		v := all[number]
		v.Layer, v.Value = layer.Name, number
		v.Blocks = blocks && !slices.ContainsFunc(l.WalkableValues, v.isCalled)
		values = append(values, v)
	}
	return values, nil
}

func isAreaLayer(name string) bool { return strings.EqualFold(name, "areas") }

// areas gives the map an area for each value that a layer of areas uses, and returns their numbers by value.
func (layer *ldtkLayer) areas(m *Map, cells int, values []GridValue) (numbers map[int32]uint8, err error) {
	if !isAreaLayer(layer.Name) {
		return nil, nil
	}
	numbers = map[int32]uint8{}
	for _, v := range values {
		if v.Cells > 0 && err == nil {
			numbers[int32(v.Value)], err = m.addArea(Area{cmp.Or(v.Name, strconv.Itoa(v.Value)), 1}, cells)
		}
	}
	return numbers, err
}

// isCalled reports whether a name from Options.WalkableValues means this value.
func (v GridValue) isCalled(name string) bool {
	number := strconv.Itoa(v.Value)
	for _, own := range []string{number, cmp.Or(v.Name, number), cmp.Or(v.Group, number)} {
		if containsFold([]string{own, v.Layer + "." + own}, name) {
			return true
		}
	}
	return false
}

// missingValues warns of each walkable value that was named and that the level's layers do not have.
func (l *loader) missingValues(values []GridValue) (warnings []string) {
	for _, name := range l.WalkableValues {
		if !slices.ContainsFunc(values, func(v GridValue) bool { return v.isCalled(name) }) {
			warnings = append(warnings, fmt.Sprintf("no IntGrid value is named %q, which was given as walkable", name))
		}
	}
	return warnings
}
