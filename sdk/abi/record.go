// Package abi is the boundary between the engine and a module: flat
// little-endian records, the same for WASM and for processes. Module authors
// use package sdk instead; docs/abi.md describes the bytes.
//
// A record is a u32 body size, a u16 operation and the body's fields. A record
// grows by gaining fields at its end: a reader ignores fields that it does not
// know, and reads fields that are absent as zero.
package abi

import (
	"encoding/binary"
	"errors"
	"math"
)

// Version is the ABI that this package speaks. A WASM module states its own in
// the name of its entry point, hotbay_v1.
const Version = 1

const headerBytes = 6

// ErrCut reports a record or a field that ends before its stated size.
var ErrCut = errors.New("a record is cut short")

// A Writer appends records to a buffer. Its zero value is ready.
type Writer struct {
	buf  []byte
	body int // where the open record's body starts; 0 when none is open
}

// Reset empties the writer and keeps its memory.
func (w *Writer) Reset() { w.buf, w.body = w.buf[:0], 0 }

// Len is the number of bytes written.
func (w *Writer) Len() int { return len(w.buf) }

// Begin ends the open record and starts another.
func (w *Writer) Begin(op Op) *Writer {
	w.end()
	w.buf = append(w.buf, 0, 0, 0, 0, byte(op), byte(op>>8))
	w.body = len(w.buf)
	return w
}

// Done ends the open record and returns all that was written. The bytes are
// valid until the next Reset.
func (w *Writer) Done() []byte {
	w.end()
	return w.buf
}

func (w *Writer) end() {
	if w.body != 0 {
		binary.LittleEndian.PutUint32(w.buf[w.body-headerBytes:], uint32(len(w.buf)-w.body))
		w.body = 0
	}
}

// U8 appends a byte.
func (w *Writer) U8(v uint8) *Writer { w.buf = append(w.buf, v); return w }

// U16 appends a 16-bit number.
func (w *Writer) U16(v uint16) *Writer { w.buf = binary.LittleEndian.AppendUint16(w.buf, v); return w }

// U32 appends a 32-bit number.
func (w *Writer) U32(v uint32) *Writer { w.buf = binary.LittleEndian.AppendUint32(w.buf, v); return w }

// U64 appends a 64-bit number.
func (w *Writer) U64(v uint64) *Writer { w.buf = binary.LittleEndian.AppendUint64(w.buf, v); return w }

// I32 appends a signed 32-bit number.
func (w *Writer) I32(v int32) *Writer { return w.U32(uint32(v)) }

// I64 appends a signed 64-bit number.
func (w *Writer) I64(v int64) *Writer { return w.U64(uint64(v)) }

// F64 appends an IEEE 754 double.
func (w *Writer) F64(v float64) *Writer { return w.U64(math.Float64bits(v)) }

// Bool appends a byte, 1 or 0.
func (w *Writer) Bool(v bool) *Writer {
	if v {
		return w.U8(1)
	}
	return w.U8(0)
}

// Bytes appends a u32 length and the bytes.
func (w *Writer) Bytes(v []byte) *Writer {
	w.U32(uint32(len(v)))
	w.buf = append(w.buf, v...)
	return w
}

// Text appends a u32 length and the string's bytes.
func (w *Writer) Text(v string) *Writer {
	w.U32(uint32(len(v)))
	w.buf = append(w.buf, v...)
	return w
}

// Raw appends fields that are already encoded.
func (w *Writer) Raw(fields []byte) *Writer { w.buf = append(w.buf, fields...); return w }

// A Reader walks over records. After its first error it reads only zeros, so a
// caller checks Err once, before it acts on what it read.
type Reader struct {
	rest, body []byte
	op         Op
	err        error
}

// Records returns a reader that stands before the first record of data.
func Records(data []byte) Reader { return Reader{rest: data} }

// Fields returns a reader of bare fields, such as an engine event's payload.
func Fields(data []byte) Reader { return Reader{body: data} }

// Next moves to the next record and reports whether there is one.
func (r *Reader) Next() bool {
	r.body = nil
	if len(r.rest) == 0 || r.err != nil {
		return false
	}
	if len(r.rest) < headerBytes || uint64(binary.LittleEndian.Uint32(r.rest)) > uint64(len(r.rest)-headerBytes) {
		r.err = ErrCut
		return false
	}
	end := headerBytes + int(binary.LittleEndian.Uint32(r.rest))
	r.op = Op(binary.LittleEndian.Uint16(r.rest[4:]))
	r.body, r.rest = r.rest[headerBytes:end], r.rest[end:]
	return true
}

// Op is the current record's operation.
func (r *Reader) Op() Op { return r.op }

// Err is ErrCut once anything was cut short.
func (r *Reader) Err() error { return r.err }

// Rest is the unread part of the current record.
func (r *Reader) Rest() []byte { return r.body }

var zeros [8]byte

func (r *Reader) fixed(n int) []byte {
	if len(r.body) < n {
		if len(r.body) > 0 {
			r.err, r.body = ErrCut, nil
		}
		return zeros[:]
	}
	field := r.body
	r.body = r.body[n:]
	return field
}

// U8 reads a byte.
func (r *Reader) U8() uint8 { return r.fixed(1)[0] }

// U16 reads a 16-bit number.
func (r *Reader) U16() uint16 { return binary.LittleEndian.Uint16(r.fixed(2)) }

// U32 reads a 32-bit number.
func (r *Reader) U32() uint32 { return binary.LittleEndian.Uint32(r.fixed(4)) }

// U64 reads a 64-bit number.
func (r *Reader) U64() uint64 { return binary.LittleEndian.Uint64(r.fixed(8)) }

// I32 reads a signed 32-bit number.
func (r *Reader) I32() int32 { return int32(r.U32()) }

// I64 reads a signed 64-bit number.
func (r *Reader) I64() int64 { return int64(r.U64()) }

// F64 reads an IEEE 754 double.
func (r *Reader) F64() float64 { return math.Float64frombits(r.U64()) }

// Bool reads a byte as true unless it is 0.
func (r *Reader) Bool() bool { return r.U8() != 0 }

// Bytes reads a length and that many bytes. The result shares the reader's memory.
func (r *Reader) Bytes() []byte {
	n := r.U32()
	if uint64(n) > uint64(len(r.body)) {
		r.err, r.body = ErrCut, nil
		return nil
	}
	field := r.body[:n:n]
	r.body = r.body[n:]
	return field
}

// Text reads a length and that many bytes, as a new string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Count reads the u32 length of a list whose items take at least itemBytes
// each. It is safe to allocate that many.
func (r *Reader) Count(itemBytes int) int {
	n := r.U32()
	if uint64(n)*uint64(itemBytes) > uint64(len(r.body)) {
		r.err, r.body = ErrCut, nil
		return 0
	}
	return int(n)
}
