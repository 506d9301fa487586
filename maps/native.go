package maps

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
)

// Hotbay's own form is nativeMagic, a version byte, and one zlib stream of:
//
//	name, id, width, height, origin x, origin y, cell size, properties
//	a bit for each cell, row by row, lowest bit first; 1 is blocked
//	the number of heights (0 or one for each cell), and each as a float32
//	the number of zones, and for each: id, name, kind, script, shape, x, y, width, height,
//	    the number of points, x and y of each, properties
//	only if there are areas: their number, the name and the cost of each, and a byte for each cell
//
// Integers are signed varints and other numbers little-endian float64. A string is its length and
// its bytes. Properties are their number and then each name and value, in order of name.
const nativeMagic = "\x89HBMAP\n"

// NativeVersion is the version of Hotbay's own form that MarshalBinary writes.
const NativeVersion = 1

// MarshalBinary returns the map in Hotbay's own compact form, which keeps everything but Format,
// Values and Warnings. Equal maps give equal bytes.
func (m *Map) MarshalBinary() ([]byte, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	var w nativeWriter
	g := m.Grid
	w.text(m.Name)
	w.ints(m.ID, g.width, g.height, m.Origin.X, m.Origin.Y)
	w.floats(m.CellSize)
	w.properties(m.Properties)
	cells := make([]byte, (g.width*g.height+7)/8)
	for y := range g.height {
		for x := range g.width {
			if i := y*g.width + x; g.rows.has(x, y) {
				cells[i/8] |= 1 << (i % 8)
			}
		}
	}
	w = append(w, cells...)
	w.ints(len(m.Heights))
	for _, h := range m.Heights {
		w = binary.LittleEndian.AppendUint32(w, math.Float32bits(h))
	}
	w.ints(len(m.Zones))
	for _, z := range m.Zones {
		w.ints(z.ID)
		w.text(z.Name)
		w.text(z.Kind)
		w.ints(z.Script, int(z.Shape))
		w.floats(z.X, z.Y, z.Width, z.Height)
		w.ints(len(z.Points))
		for _, p := range z.Points {
			w.floats(p.X, p.Y)
		}
		w.properties(z.Properties)
	}
	if len(m.Areas) > 0 {
		w.ints(len(m.Areas))
		for _, a := range m.Areas {
			w.text(a.Name)
			w.floats(a.Cost)
		}
		w = append(w, m.CellAreas...)
	}
	if len(w) > maxNativeBytes {
		return nil, errNativeTooLarge
	}
	return deflate(append([]byte(nativeMagic), NativeVersion), w), nil
}

// maxNativeBytes leaves as much room for zones as the largest map's heights take.
const maxNativeBytes = 8 * MaxCells

var errNativeTooLarge = fmt.Errorf("the map unpacks to more than the limit of %d MiB; split it", maxNativeBytes>>20)

// deflate appends data to out as a zlib stream.
func deflate(out, data []byte) []byte {
	buffer := bytes.NewBuffer(out)
	w := zlib.NewWriter(buffer)
	_, _ = w.Write(data) // a buffer takes every write
	_ = w.Close()
	return buffer.Bytes()
}

// UnmarshalBinary reads what MarshalBinary wrote. On an error, m is unchanged.
func (m *Map) UnmarshalBinary(data []byte) error {
	data, ok := bytes.CutPrefix(data, []byte(nativeMagic))
	if !ok || len(data) == 0 {
		return errors.New("this is not a Hotbay map, or it was cut short in its header")
	}
	if data[0] != NativeVersion {
		return fmt.Errorf("the map is in version %d of Hotbay's form, and this program reads version %d; upgrade it", data[0], NativeVersion)
	}
	packed := bytes.NewReader(data[1:])
	var body []byte
	z, err := zlib.NewReader(packed)
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(z, maxNativeBytes+1))
	}
	switch {
	case err != nil:
		return fmt.Errorf("byte %d: the map was cut short or is corrupt: %w", len(nativeMagic)+len(data)-packed.Len(), err)
	case len(body) > maxNativeBytes:
		return errNativeTooLarge
	case packed.Len() > 0:
		return fmt.Errorf("%d stray bytes follow the map; it is corrupt", packed.Len())
	}
	read, err := decodeNativeBody(body)
	if err == nil {
		*m = *read
	}
	return err
}

func decodeNativeBody(body []byte) (*Map, error) {
	r := nativeReader{rest: body}
	m := &Map{Name: r.text(), ID: r.int(), Format: FormatHotbay}
	width, height := r.int(), r.int()
	m.Origin, m.CellSize, m.Properties = Cell{r.int(), r.int()}, r.float(), r.properties()
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	cells := r.take((width*height + 7) / 8)
	if n := r.count(4); n > 0 {
		m.Heights = make([]float32, n)
		for i := range m.Heights {
			m.Heights[i] = math.Float32frombits(binary.LittleEndian.Uint32(r.take(4)))
		}
	}
	zones := r.count(1)
	if zones > MaxZones {
		return nil, errTooManyZones
	}
	for range zones {
		z := Zone{ID: r.int(), Name: r.text(), Kind: r.text(), Script: r.int(), Shape: Shape(r.int()),
			X: r.float(), Y: r.float(), Width: r.float(), Height: r.float()}
		for range r.count(16) {
			z.Points = append(z.Points, Point{r.float(), r.float()})
		}
		z.Properties = r.properties()
		m.Zones = append(m.Zones, z)
	}
	if len(r.rest) > 0 {
		for range r.count(9) {
			m.Areas = append(m.Areas, Area{r.text(), r.float()})
		}
		m.CellAreas = slices.Clone(r.take(width * height))
	}
	if r.failed || len(r.rest) > 0 {
		return nil, errors.New("the map's records do not fit its length; it is corrupt")
	}
	var err error
	m.Grid, err = NewGrid(width, height, func(x, y int) bool {
		i := y*width + x
		return cells[i/8]>>(i%8)&1 != 0
	})
	if err != nil {
		return nil, err
	}
	return m, m.validate()
}

type nativeWriter []byte

func (w *nativeWriter) ints(values ...int) {
	for _, v := range values {
		*w = binary.AppendVarint(*w, int64(v))
	}
}

func (w *nativeWriter) floats(values ...float64) {
	for _, v := range values {
		*w = binary.LittleEndian.AppendUint64(*w, math.Float64bits(v))
	}
}

func (w *nativeWriter) text(s string) {
	w.ints(len(s))
	*w = append(*w, s...)
}

func (w *nativeWriter) properties(p map[string]string) {
	w.ints(len(p))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		w.text(name)
		w.text(p[name])
	}
}

// A nativeReader gives zeros once it has failed, so that its user checks only at the end.
type nativeReader struct {
	rest   []byte
	failed bool
}

func (r *nativeReader) fail() { r.rest, r.failed = nil, true }

func (r *nativeReader) take(n int) []byte {
	if n > len(r.rest) {
		r.fail()
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *nativeReader) int() int {
	v, n := binary.Varint(r.rest)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return int(v)
}

// count reads the length of a list whose items take at least size bytes each.
func (r *nativeReader) count(size int) int {
	n := r.int()
	if n < 0 || n > len(r.rest)/size {
		r.fail()
		return 0
	}
	return n
}

func (r *nativeReader) float() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
}

func (r *nativeReader) text() string { return string(r.take(r.count(1))) }

func (r *nativeReader) properties() (p map[string]string) {
	for range r.count(2) {
		setProperty(&p, r.text(), r.text())
	}
	return p
}

func setProperty(p *map[string]string, name, value string) {
	if *p == nil {
		*p = map[string]string{}
	}
	(*p)[name] = value
}
