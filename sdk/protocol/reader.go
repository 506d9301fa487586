package protocol

import (
	"encoding/binary"
	"math"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A reader yields zeros after its first error.
type reader struct {
	b   []byte
	err error
}

func (r *reader) fail() { r.b, r.err = nil, ErrMalformed }

func (r *reader) fixed(n int) []byte {
	if len(r.b) < n {
		r.fail()
		return make([]byte, n)
	}
	b := r.b[:n]
	r.b = r.b[n:]
	return b
}

func (r *reader) u8() byte { return r.fixed(1)[0] }

func (r *reader) f32() float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(r.fixed(4))))
}

func (r *reader) f64() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(r.fixed(8))) }

func (r *reader) uvarint() uint64 {
	v, n := binary.Uvarint(r.b)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.b = r.b[n:]
	return v
}

func (r *reader) varint() int64 {
	v := r.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

func (r *reader) count() int {
	v := r.uvarint()
	if v > math.MaxInt32 {
		r.fail()
		return 0
	}
	return int(v)
}

func (r *reader) bytes() []byte {
	n := r.count()
	if n > len(r.b) {
		r.fail()
		return nil
	}
	return r.fixed(n)
}

func (r *reader) text() string { return string(r.bytes()) }

func (r *reader) value() abi.Value {
	switch kind := abi.Kind(r.u8()); kind {
	case abi.None:
	case abi.Int:
		return abi.IntValue(r.varint())
	case abi.Float:
		return abi.Value{Kind: kind, Bits: binary.LittleEndian.Uint64(r.fixed(8))}
	case abi.String, abi.Bytes:
		return abi.Value{Kind: kind, Data: r.text()}
	default:
		r.fail()
	}
	return abi.Value{}
}
