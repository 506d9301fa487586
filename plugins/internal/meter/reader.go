package meter

import (
	"encoding/binary"
	"fmt"
	"math"
)

// A refusal unwinds the parser. It never leaves the package as a panic.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func damaged(what string) { refuse("the WASM file is damaged (%s); build it again", what) }

func unsupported(feature string) {
	refuse("uses %s, beyond WebAssembly 2.0; build it without that feature", feature)
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.error
	default:
		panic(cause)
	}
}

// A reader consumes WASM's binary encoding.
type reader struct{ rest []byte }

func (r *reader) more() bool { return len(r.rest) > 0 }

func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(len(r.rest)) {
		damaged("it ends too early")
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) u8() byte { return r.take(1)[0] }

// leb takes the bytes of a number that may fill at most limit of them.
func (r *reader) leb(limit int) []byte {
	for i, b := range r.rest[:min(limit, len(r.rest))] {
		if b < 0x80 {
			return r.take(uint32(i + 1))
		}
	}
	damaged("a number has no end")
	return nil
}

func (r *reader) u32() uint32 {
	if r.more() && r.rest[0] < 0x80 {
		return uint32(r.u8())
	}
	v, _ := binary.Uvarint(r.leb(5))
	if v > math.MaxUint32 {
		damaged("a number is too large")
	}
	return uint32(v)
}

// signed reads a number of up to 35 bits.
func (r *reader) signed() int64 {
	raw := r.leb(5)
	v, _ := binary.Uvarint(raw)
	unused := 64 - 7*len(raw)
	return int64(v) << unused >> unused
}

// count reads the length of a vector, which is then safe to allocate.
func (r *reader) count() uint32 {
	n := r.u32()
	if uint64(n) > uint64(len(r.rest)) {
		damaged("a list is longer than its section")
	}
	return n
}

func (r *reader) sized() []byte { return r.take(r.u32()) }

func (r *reader) valueType() byte {
	t := r.u8()
	if !isValueType(t) {
		unsupported(fmt.Sprintf("the value type 0x%02x", t))
	}
	return t
}

func isValueType(t byte) bool {
	return t >= 0x7b && t <= typeI32 || t == typeFunction || t == typeExternal
}

func appendU32(out []byte, v uint32) []byte { return binary.AppendUvarint(out, uint64(v)) }

func appendSigned(out []byte, v int64) []byte {
	for v < -64 || v > 63 {
		out = append(out, byte(v)|0x80)
		v >>= 7
	}
	return append(out, byte(v)&0x7f)
}

func appendSized[T string | []byte](out []byte, v T) []byte {
	return append(appendU32(out, uint32(len(v))), v...)
}

// FunctionNames returns the names that a module gives its functions, as far as they can be read.
func FunctionNames(wasm []byte) (names map[uint32]string) {
	names = map[uint32]string{}
	defer catch(new(error))
	file := reader{wasm}
	for file.take(uint32(len(header))); file.more(); {
		id, section := file.u8(), reader{file.sized()}
		if id != sectionCustom || string(section.sized()) != "name" {
			continue
		}
		for section.more() {
			if kind, list := section.u8(), (reader{section.sized()}); kind == 1 {
				for range list.count() {
					index := list.u32()
					names[index] = string(list.sized())
				}
			}
		}
	}
	return names
}
