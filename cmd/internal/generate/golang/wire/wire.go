//lint:file-ignore U1000 Generated code uses these.

// Package wire is copied beside generated Go code, under that package's name.
package wire

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Protobuf's wire types.
const (
	wireVarint = iota
	wireFixed64
	wireBytes
	wireGroup
	wireGroupEnd
	wireFixed32
)

// wireMaxDepth bounds how deeply a payload nests.
const wireMaxDepth = 100

// A wireWriter appends fields.
type wireWriter struct {
	b []byte
	// open holds where each block that has not ended starts.
	open []int
}

func (w *wireWriter) Tag(number, kind uint64) *wireWriter {
	w.Uint64(number<<3 | kind)
	return w
}

// Begin starts a message, a packed list or an entry of a map.
func (w *wireWriter) Begin(number uint64) *wireWriter {
	w.Tag(number, wireBytes)
	w.open = append(w.open, len(w.b))
	return w
}

// End puts the length in front of the block.
func (w *wireWriter) End() {
	start, end := w.open[len(w.open)-1], len(w.b)
	w.open = w.open[:len(w.open)-1]
	w.Uint64(uint64(end - start))
	var length [10]byte
	size := copy(length[:], w.b[end:])
	copy(w.b[start+size:], w.b[start:end])
	copy(w.b[start:], length[:size])
}

func (w *wireWriter) Uint64(v uint64) {
	for ; v >= 0x80; v >>= 7 {
		w.b = append(w.b, byte(v)|0x80)
	}
	w.b = append(w.b, byte(v))
}

func (w *wireWriter) Fixed32(v uint32) {
	w.b = append(w.b, byte(v), byte(v>>8), byte(v>>16), byte(v>>24))
}

func (w *wireWriter) Fixed64(v uint64) {
	w.Fixed32(uint32(v))
	w.Fixed32(uint32(v >> 32))
}

func (w *wireWriter) Uint32(v uint32)  { w.Uint64(uint64(v)) }
func (w *wireWriter) Int64(v int64)    { w.Uint64(uint64(v)) }
func (w *wireWriter) Int32(v int32)    { w.Uint64(uint64(v)) }
func (w *wireWriter) Sint64(v int64)   { w.Uint64(uint64(v<<1 ^ v>>63)) }
func (w *wireWriter) Sint32(v int32)   { w.Sint64(int64(v)) }
func (w *wireWriter) Sfixed32(v int32) { w.Fixed32(uint32(v)) }
func (w *wireWriter) Sfixed64(v int64) { w.Fixed64(uint64(v)) }
func (w *wireWriter) Float(v float32)  { w.Fixed32(math.Float32bits(v)) }
func (w *wireWriter) Double(v float64) { w.Fixed64(math.Float64bits(v)) }

func (w *wireWriter) Bool(v bool) {
	if v {
		w.Uint64(1)
	} else {
		w.Uint64(0)
	}
}

func (w *wireWriter) Bytes(v []byte) {
	w.Uint64(uint64(len(v)))
	w.b = append(w.b, v...)
}

// String replaces what is not UTF-8, which no decoder would take.
func (w *wireWriter) String(v string) { w.LaxString(strings.ToValidUTF8(v, "\uFFFD")) }

func (w *wireWriter) LaxString(v string) {
	w.Uint64(uint64(len(v)))
	w.b = append(w.b, v...)
}

// wireIsZero tells 0 from -0, which is sent.
func wireIsZero(v float64) bool { return math.Float64bits(v) == 0 }

// wireKeys sorts a map's keys, so that equal values have equal bytes.
func wireKeys[K cmp.Ordered, V any](m map[K]V) []K {
	keys := make([]K, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func wireBoolKeys[V any](m map[bool]V) (keys []bool) {
	for _, key := range []bool{false, true} {
		if _, ok := m[key]; ok {
			keys = append(keys, key)
		}
	}
	return keys
}

func wirePointer[T any](v T) *T { return &v }

func wireOrEmpty[T any](m *T) *T {
	if m == nil {
		return new(T)
	}
	return m
}

// A wireReader takes fields. After its first error it gives zeros, and every loop ends.
type wireReader struct {
	// b is the rest of the innermost block, and outer the rest of each block around it.
	b     []byte
	outer [][]byte
	tag   uint64
	err   error
}

func (r *wireReader) Fail(cause string) {
	if r.err == nil {
		r.err = errors.New(cause)
	}
	r.b, r.outer = nil, nil
}

// Enter goes into a message, a packed list or an entry of a map.
func (r *wireReader) Enter() *wireReader {
	block := r.take(r.Uint64())
	if len(r.outer) >= wireMaxDepth {
		r.Fail("it is nested too deeply")
	} else if r.err == nil {
		r.b, r.outer = block, append(r.outer, r.b)
	}
	return r
}

// More reports whether the block has more. If not, it leaves the block.
func (r *wireReader) More() bool {
	if len(r.b) > 0 {
		return true
	}
	if last := len(r.outer) - 1; last >= 0 {
		r.b, r.outer = r.outer[last], r.outer[:last]
	}
	return false
}

// Next is More, and reads the next field's tag.
func (r *wireReader) Next() bool { return r.More() && r.readTag() }

func (r *wireReader) readTag() bool {
	r.tag = r.Uint64()
	if r.tag < 1<<3 || r.tag > math.MaxUint32 {
		r.Fail("a field's number is out of range")
	}
	return r.err == nil
}

// Skip passes over a field that the schema lacks.
func (r *wireReader) Skip() { r.skip(len(r.outer)) }

func (r *wireReader) skip(depth int) {
	switch r.tag & 7 {
	case wireVarint:
		r.Uint64()
	case wireFixed64:
		r.take(8)
	case wireBytes:
		r.take(r.Uint64())
	case wireFixed32:
		r.take(4)
	case wireGroup:
		if depth >= wireMaxDepth {
			r.Fail("it is nested too deeply")
		}
		for end := r.tag + 1; r.readTag() && r.tag != end; {
			r.skip(depth + 1)
		}
	default:
		r.Fail("it is not protobuf")
	}
}

func (r *wireReader) take(n uint64) []byte {
	if n > uint64(len(r.b)) {
		r.Fail("it ends inside a field")
		return nil
	}
	taken := r.b[:n]
	r.b = r.b[n:]
	return taken
}

func (r *wireReader) Uint64() (v uint64) {
	for i, b := range r.b {
		if i == 9 && b > 1 {
			r.Fail("a number is too long")
			return 0
		}
		v |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			r.b = r.b[i+1:]
			return v
		}
	}
	r.Fail("it ends inside a field")
	return 0
}

func (r *wireReader) fixed(size uint64) (v uint64) {
	for i, b := range r.take(size) {
		v |= uint64(b) << (8 * i)
	}
	return v
}

func (r *wireReader) Bool() bool        { return r.Uint64() != 0 }
func (r *wireReader) Uint32() uint32    { return uint32(r.Uint64()) }
func (r *wireReader) Int64() int64      { return int64(r.Uint64()) }
func (r *wireReader) Int32() int32      { return int32(r.Uint64()) }
func (r *wireReader) Sint64() int64     { return wireUnzigzag(r.Uint64()) }
func (r *wireReader) Sint32() int32     { return int32(wireUnzigzag(uint64(r.Uint32()))) }
func (r *wireReader) Fixed32() uint32   { return uint32(r.fixed(4)) }
func (r *wireReader) Fixed64() uint64   { return r.fixed(8) }
func (r *wireReader) Sfixed32() int32   { return int32(r.fixed(4)) }
func (r *wireReader) Sfixed64() int64   { return int64(r.fixed(8)) }
func (r *wireReader) Float() float32    { return math.Float32frombits(r.Fixed32()) }
func (r *wireReader) Double() float64   { return math.Float64frombits(r.Fixed64()) }
func (r *wireReader) Bytes() []byte     { return append([]byte{}, r.take(r.Uint64())...) }
func (r *wireReader) LaxString() string { return string(r.take(r.Uint64())) }

func (r *wireReader) String() string {
	v := r.LaxString()
	if !utf8.ValidString(v) {
		r.Fail("a string is not UTF-8")
	}
	return v
}

func wireUnzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }
