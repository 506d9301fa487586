package maps

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// A classic map is little-endian:
//
//	name     NUL-terminated, in a field whose size is a multiple of 4 and differs between writers
//	int32    map ID, width, height, zone count
//	int32    for each zone: zone ID, script ID, x, y, width, height
//	byte     for each cell, row by row: 1 walkable, 0 blocked
const (
	classicHeaderBytes = 16
	classicZoneBytes   = 24
	classicCellSize    = 20
	defaultNameSize    = 128
	maxNameSize        = 4096
)

// A classicLayout is the header as it reads with one size of name field.
type classicLayout struct{ nameSize, id, width, height, zones int }

func int32At(data []byte, at int) int { return int(int32(binary.LittleEndian.Uint32(data[at:]))) }

func (c classicLayout) cellsAt() int64 {
	return int64(c.nameSize) + classicHeaderBytes + int64(c.zones)*classicZoneBytes
}

func (c classicLayout) size() int64 { return c.cellsAt() + int64(c.width)*int64(c.height) }

// classicHeaders returns each reading of the header that has a name and no negative number.
func classicHeaders(data []byte, nameSize int) (all []classicLayout) {
	end := bytes.IndexByte(data[:min(len(data), maxNameSize)], 0)
	for n := end/4*4 + 4; end >= 0 && n <= maxNameSize && n+classicHeaderBytes <= len(data); n += 4 {
		c := classicLayout{n, int32At(data, n), int32At(data, n+4), int32At(data, n+8), int32At(data, n+12)}
		if (nameSize == 0 || n == nameSize) && c.width > 0 && c.height > 0 && c.zones >= 0 {
			all = append(all, c)
		}
	}
	return all
}

// classicLayouts returns the readings that account for every byte of the file.
func classicLayouts(data []byte, nameSize int) []classicLayout {
	return slices.DeleteFunc(classicHeaders(data, nameSize), func(c classicLayout) bool { return c.size() != int64(len(data)) })
}

func (c classicLayout) checkCells(data []byte) error {
	for i, b := range data[c.cellsAt():] {
		if b > 1 {
			return fmt.Errorf("byte %d: cell (%d,%d) is %d, not 1 (walkable) or 0 (blocked); the map is corrupt",
				c.cellsAt()+int64(i), i%c.width, i/c.width, b)
		}
	}
	return nil
}

func (c classicLayout) zone(data []byte, i int) Zone {
	field := func(n int) int { return int32At(data, c.nameSize+classicHeaderBytes+i*classicZoneBytes+4*n) }
	return Zone{ID: field(0), Script: field(1), X: float64(field(2)), Y: float64(field(3)), Width: float64(field(4)), Height: float64(field(5))}
}

// hasSoundZones reports whether the file has a zone, and all that it has lie within the map.
func (c classicLayout) hasSoundZones(data []byte) bool {
	present := min(c.zones, (len(data)-c.nameSize-classicHeaderBytes)/classicZoneBytes)
	for i := range present {
		z := c.zone(data, i)
		if min(z.X, z.Y, z.Width-1, z.Height-1) < 0 || z.X+z.Width > float64(c.width) || z.Y+z.Height > float64(c.height) {
			return false
		}
	}
	return present > 0 && c.zones <= MaxZones && checkSize(c.width, c.height) == nil
}

func checkNameSize(n int) error {
	if n < 0 || n%4 != 0 || n > maxNameSize {
		return fmt.Errorf("the name size is %d; it must be a multiple of 4, up to %d", n, maxNameSize)
	}
	return nil
}

func decodeClassic(data []byte, o Options) (*Map, error) {
	nameSize := o.NameSize
	if err := checkNameSize(nameSize); err != nil {
		return nil, err
	}
	fits := classicLayouts(data, nameSize)
	if len(fits) == 0 {
		return nil, classicMisfit(data, nameSize)
	}
	var sound []classicLayout
	var sizes []string
	var err error
	for _, c := range fits {
		if fault := errors.Join(checkSize(c.width, c.height), c.checkCells(data)); fault != nil {
			err = fault
			continue
		}
		sound, sizes = append(sound, c), append(sizes, fmt.Sprintf("%d bytes (%d x %d cells)", c.nameSize, c.width, c.height))
	}
	if len(sound) == 0 {
		return nil, err
	}
	if len(sound) > 1 {
		return nil, fmt.Errorf("the classic map's name field may be %s; say which with --name-size", strings.Join(sizes, " or "))
	}
	c := sound[0]
	if c.zones > MaxZones {
		return nil, errTooManyZones
	}
	// A file that is cut at just the wrong byte fits a "header" that is really part of a zone.
	for _, earlier := range classicHeaders(data, nameSize) {
		if earlier.nameSize < c.nameSize && earlier.size() > int64(len(data)) && earlier.hasSoundZones(data) {
			return nil, fmt.Errorf("%w (if it is whole, give --name-size %d)", earlier.misfit(data), c.nameSize)
		}
	}
	m := &Map{ID: c.id, CellSize: classicCellSize, Format: FormatClassic, nameSize: c.nameSize}
	if err := m.decodeName(data[:bytes.IndexByte(data, 0)], o); err != nil {
		return nil, err
	}
	for i := range c.zones {
		m.Zones = append(m.Zones, c.zone(data, i))
	}
	cells := data[c.cellsAt():]
	m.Grid, err = NewGrid(c.width, c.height, func(x, y int) bool { return cells[y*c.width+x] == 0 })
	return m, err
}

// classicMisfit explains a file that no size of name field accounts for, by its likeliest header.
func classicMisfit(data []byte, nameSize int) error {
	if others := classicLayouts(data, 0); len(others) > 0 {
		return fmt.Errorf("the classic map does not fit a name field of %d bytes, but fits one of %d; leave out --name-size", nameSize, others[0].nameSize)
	}
	// A map ID before the real header often makes a header too, but with the height as zone count.
	headers := slices.DeleteFunc(classicHeaders(data, nameSize), func(c classicLayout) bool {
		return c.zones > MaxZones || max(c.width, c.height) >= 1<<24
	})
	if len(headers) == 0 {
		return fmt.Errorf("this binary file is %w, or it was cut short in its header", ErrUnknownFormat)
	}
	c := headers[0]
	if len(headers) > 1 && headers[1].nameSize == c.nameSize+4 && headers[1].zones < c.zones {
		c = headers[1]
	}
	return c.misfit(data)
}

func (c classicLayout) misfit(data []byte) error {
	if err := checkSize(c.width, c.height); err != nil {
		return fmt.Errorf("byte %d, read as a classic map: %w", c.nameSize+4, err)
	}
	return fmt.Errorf("byte %d: as a classic map with a name field of %d bytes, %d x %d cells and %d zones, the file needs %d bytes, but has %d; it was cut short or is corrupt",
		min(int64(len(data)), c.size()), c.nameSize, c.width, c.height, c.zones, c.size(), len(data))
}

func (o Options) nameEncoding() (encoding.Encoding, error) {
	e, err := htmlindex.Get(cmp.Or(o.NameEncoding, "gb18030"))
	if err != nil {
		return nil, fmt.Errorf("the name encoding %.40q is not known; use one such as gbk, big5 or utf-8", o.NameEncoding)
	}
	return e, nil
}

func (m *Map) decodeName(raw []byte, o Options) error {
	e, err := o.nameEncoding()
	if err != nil {
		return err
	}
	m.Name, err = e.NewDecoder().String(string(raw))
	if o.NameEncoding == "" && m.Name != string(raw) && utf8.Valid(raw) {
		const format = "the name is read as GBK, %q, but could be UTF-8, %q; give the name encoding (--name-encoding)"
		m.Warnings = append(m.Warnings, fmt.Sprintf(format, m.Name, raw))
	}
	return err
}

func encodeClassic(m *Map, o Options) ([]byte, error) {
	nameSize := o.NameSize
	if err := checkNameSize(nameSize); err != nil {
		return nil, err
	}
	e, err := o.nameEncoding()
	if err != nil {
		return nil, err
	}
	name, err := e.NewEncoder().Bytes([]byte(m.Name))
	if err != nil {
		return nil, fmt.Errorf("the name %q cannot be written in %s; choose another name encoding", m.Name, o.NameEncoding)
	}
	if nameSize == 0 {
		nameSize = m.nameSize
	}
	if nameSize == 0 {
		nameSize = defaultNameSize
	}
	if len(name) >= nameSize || bytes.IndexByte(name, 0) >= 0 {
		return nil, fmt.Errorf("the name %q does not fit a NUL-terminated field of %d bytes; ask for a larger one (--out-name-size)", m.Name, nameSize)
	}
	out := append(name, make([]byte, nameSize-len(name))...)
	numbers := []int{m.ID, m.Grid.width, m.Grid.height, len(m.Zones)}
	for i := range m.Zones {
		z := &m.Zones[i]
		lo, hi := z.cells()
		if z.Shape == ShapeRectangle && z.X == float64(lo.X) && z.Y == float64(lo.Y) {
			hi = Cell{lo.X + int(math.Ceil(z.Width)), lo.Y + int(math.Ceil(z.Height))} // a size of zero stays zero
		}
		numbers = append(numbers, z.ID, z.Script, lo.X, lo.Y, hi.X-lo.X, hi.Y-lo.Y)
	}
	for _, n := range numbers {
		if n != int(int32(n)) {
			return nil, fmt.Errorf("the number %d does not fit the classic format's 32 bits; use a smaller ID", n)
		}
		out = binary.LittleEndian.AppendUint32(out, uint32(n))
	}
	for y := range m.Grid.height {
		out = m.Grid.appendRow(out, y, 1, 0)
	}
	return out, nil
}
