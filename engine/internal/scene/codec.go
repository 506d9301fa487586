package scene

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
)

var errMalformed = errors.New("it is malformed")

// A codec writes a scene's part of a journal, or reads it. One function describes each
// thing for both directions, so the two cannot drift apart. Writing changes nothing.
//
// A whole number or a boolean is an unsigned varint and a float is 8 little-endian bytes.
// Text, bytes, lists and maps are a count and then their items. What these functions
// describe is a stored format: a change needs a new format number in package journal.
type codec struct {
	buf []byte
	// reader is set when reading, and writer when writing.
	reader *Replay
	writer *recorder
	// err is the first failure. After it, all that is read is zero.
	err error
	// depth is how far within one another the things being coded are.
	depth int

	// Things that a snapshot refers to more than once.
	entities table[entity]
	minds    table[mind]
	senses   table[senses]
}

func (c *codec) reading() bool { return c.reader != nil }

func (c *codec) fail(err error) {
	if c.err == nil && err != nil {
		c.err, c.buf = err, nil
	}
}

// expect fails the reading unless ok, which it returns.
func (c *codec) expect(ok bool) bool {
	if !ok {
		c.fail(errMalformed)
	}
	return ok
}

// number writes n and returns it, or returns the one that it reads.
func (c *codec) number(n uint64) uint64 {
	if !c.reading() {
		c.buf = binary.AppendUvarint(c.buf, n)
		return n
	}
	n, size := binary.Uvarint(c.buf)
	if !c.expect(size > 0) {
		return 0
	}
	c.buf = c.buf[size:]
	return n
}

func (c *codec) flag(on bool) bool {
	if on {
		return c.number(1) != 0
	}
	return c.number(0) != 0
}

// count is number for the length of something whose items take a byte at least.
func (c *codec) count(n int) int {
	got := c.number(uint64(n))
	if !c.expect(!c.reading() || got <= uint64(len(c.buf))) {
		return 0
	}
	return int(got)
}

// bytes shares what it reads with the codec's input.
func (c *codec) bytes(b []byte) []byte {
	n := c.count(len(b))
	if !c.reading() {
		c.buf = append(c.buf, b...)
		return b
	}
	b, c.buf = c.buf[:n:n], c.buf[n:]
	return b
}

// all codes what each argument points to: a number, a boolean, a string or a slice of those.
func (c *codec) all(pointers ...any) {
	for _, p := range pointers {
		if c.reading() {
			c.read(reflect.ValueOf(p).Elem())
			continue
		}
		// A scene stands still for its snapshot, so the commonest types do without reflection.
		switch p := p.(type) {
		case *bool:
			c.flag(*p)
		case *uint64:
			c.number(*p)
		case *string:
			c.count(len(*p))
			c.buf = append(c.buf, *p...)
		default:
			c.write(reflect.ValueOf(p).Elem())
		}
	}
}

func (c *codec) write(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		c.flag(v.Bool())
	case v.CanInt():
		c.number(uint64(v.Int()))
	case v.CanUint():
		c.number(v.Uint())
	case v.CanFloat():
		c.buf = binary.LittleEndian.AppendUint64(c.buf, math.Float64bits(v.Float()))
	case kind == reflect.String:
		c.count(v.Len())
		c.buf = append(c.buf, v.String()...)
	case v.Type() == reflect.TypeFor[[]byte]():
		c.bytes(v.Bytes())
	default:
		for i := range c.count(v.Len()) {
			c.write(v.Index(i))
		}
	}
}

func (c *codec) read(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(c.flag(false))
	case v.CanInt():
		v.SetInt(int64(c.number(0)))
	case v.CanUint():
		v.SetUint(c.number(0))
	case v.CanFloat():
		if c.expect(len(c.buf) >= 8) {
			v.SetFloat(math.Float64frombits(binary.LittleEndian.Uint64(c.buf)))
			c.buf = c.buf[8:]
		}
	case kind == reflect.String:
		v.SetString(string(c.bytes(nil)))
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes(c.bytes(nil))
	default:
		v.SetZero()
		for i, n := 0, c.count(0); i < n && c.err == nil; i++ {
			v.Grow(1)
			v.SetLen(i + 1)
			c.read(v.Index(i))
		}
	}
}

// done returns the first failure, and takes input that is left over for one.
func (c *codec) done(what string) error {
	if c.expect(len(c.buf) == 0); c.err != nil {
		return fmt.Errorf("%s cannot be used: %w", what, c.err)
	}
	return nil
}

func codeList[T any](c *codec, list *[]T, item func(*T)) {
	n := c.count(len(*list))
	for i := 0; i < n && c.err == nil; i++ {
		if c.reading() {
			var zero T
			*list = append((*list)[:i], zero)
		}
		c.nest(func() { item(&(*list)[i]) })
	}
}

// nest keeps a made-up journal from exhausting the stack.
func (c *codec) nest(code func()) {
	const deepest = 16
	if c.depth++; c.expect(c.depth < deepest) {
		code()
	}
	c.depth--
}

// codeMap leaves an empty map as it finds it.
func codeMap[K cmp.Ordered, V any](c *codec, m *map[K]V, value func(*V)) {
	if !c.reading() && len(*m) == 0 {
		c.count(0)
		return
	}
	keys := slices.Sorted(maps.Keys(*m))
	if c.all(&keys); c.reading() && len(keys) > 0 {
		*m = make(map[K]V, len(keys))
	}
	for _, key := range keys {
		v := (*m)[key]
		if value(&v); c.reading() {
			(*m)[key] = v
		}
	}
}

// codeOptional codes a pointer that may be nil, and that nothing else shares.
func codeOptional[T any](c *codec, p **T, fields func(*T)) {
	if !c.flag(*p != nil) {
		return
	}
	if c.reading() {
		*p = new(T)
	}
	fields(*p)
}

// A table numbers things from 1, in the order of their first mention.
type table[T any] struct {
	numbers map[*T]uint64
	items   []*T
}

// codeShared codes a pointer as its number, or 0 for nil. The fields follow the first mention.
func codeShared[T any](c *codec, t *table[T], p **T, fields func(*T)) {
	if c.reading() {
		switch n, known := c.number(0), uint64(len(t.items)); {
		case n == 0 || !c.expect(n <= known+1):
		case n <= known:
			*p = t.items[n-1]
		default:
			*p = new(T)
			t.items = append(t.items, *p)
			c.nest(func() { fields(*p) })
		}
		return
	}
	if n, known := t.numbers[*p]; known || *p == nil {
		c.number(n)
		return
	}
	if t.numbers == nil {
		t.numbers = map[*T]uint64{}
	}
	t.numbers[*p] = c.number(uint64(len(t.numbers) + 1))
	fields(*p)
}

// codeChoice codes a pointer as its place in a list, from 1, or 0 for nil.
func codeChoice[T any](c *codec, among []*T, p **T) {
	if n := c.number(uint64(slices.Index(among, *p) + 1)); c.reading() && n > 0 && c.expect(n <= uint64(len(among))) {
		*p = among[n-1]
	}
}
