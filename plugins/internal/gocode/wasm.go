package gocode

import "encoding/binary"

// The instructions that are named here. Go uses no others but those for arithmetic, loads and stores.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opFirstLoad    = 0x28
	opI64Load      = 0x29
	opI32Load8U    = 0x2d
	opFirstStore   = 0x36
	opI64Store     = 0x37
	opLastStore    = 0x3e
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32Eqz       = 0x45
	opI32Eq        = 0x46
	opI32Ne        = 0x47
	opI32LtU       = 0x49
	opI32GeU       = 0x4f
	opI64Eqz       = 0x50
	opI64Eq        = 0x51
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32Or        = 0x72
	opI64Add       = 0x7c
	opWrap         = 0xa7
	opExtend       = 0xad
	opLastNumeric  = 0xc4
	// opPrefixed is followed by the number of a conversion, or of one of these two.
	opPrefixed             = 0xfc
	memoryCopy, memoryFill = 10, 11

	typeI32    = 0x7f
	emptyBlock = 0x40
)

// accessBytes holds the width of each load and store.
var accessBytes = [...]int64{4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4}

// unary reports an arithmetic instruction with one operand.
func unary(op byte) bool {
	return op == 0x45 || op == 0x50 || op >= 0x67 && op <= 0x69 || op >= 0x79 && op <= 0x7b ||
		op >= 0x8b && op <= 0x91 || op >= 0x99 && op <= 0x9f || op >= opWrap
}

// An instruction has at most one immediate: an index, a constant's bits, or the offset of an access.
type instruction struct {
	op byte
	x  int64
}

func (in instruction) is(op byte, x int64) bool { return in == instruction{op, x} }

func (in instruction) accesses() bool { return in.op >= opFirstLoad && in.op <= opLastStore }

func i32(n int64) instruction     { return instruction{opI32Const, n} }
func get(local int64) instruction { return instruction{opLocalGet, local} }
func set(local int64) instruction { return instruction{opLocalSet, local} }
func tee(local int64) instruction { return instruction{opLocalTee, local} }

// maxLocals is several times as many as Go has registers.
const maxLocals = 256

// A function is a decoded body.
type function struct {
	declarations []declaration
	locals       int64 // with the parameter
	code         []instruction
	// table holds the labels of its one br_table, the default last.
	table []int64
}

type declaration struct {
	count int64
	typ   byte
}

// addLocals returns the index of the first.
func (f *function) addLocals(count int64, typ byte) int64 {
	f.declarations = append(f.declarations, declaration{count, typ})
	f.locals += count
	return f.locals - count
}

type reader struct {
	bytes []byte
	at    int
}

func (r *reader) take(n int) []byte {
	r.at += n
	expect(r.at <= len(r.bytes))
	return r.bytes[r.at-n : r.at]
}

func (r *reader) u8() byte { return r.take(1)[0] }

func (r *reader) u32() int64 {
	v, n := binary.Uvarint(r.bytes[r.at:])
	expect(n > 0 && v < 1<<32)
	r.at += n
	return int64(v)
}

func (r *reader) signed() (v int64) {
	for shift := 0; ; shift += 7 {
		expect(shift < 64)
		b := r.u8()
		v |= int64(b&0x7f) << shift
		if b < 0x80 {
			unused := max(64-shift-7, 0)
			return v << unused >> unused
		}
	}
}

func decode(body []byte, room []instruction) *function {
	r, f := &reader{bytes: body}, &function{locals: 1, code: room}
	for range r.u32() {
		f.addLocals(r.u32(), r.u8())
		expect(f.locals <= maxLocals)
	}
	for r.at < len(body) {
		op := r.u8()
		f.code = append(f.code, instruction{op, f.immediate(r, op)})
	}
	return f
}

func (f *function) immediate(r *reader, op byte) int64 {
	switch {
	case op >= opLocalGet && op <= opLocalTee:
		local := r.u32()
		expect(local < f.locals)
		return local
	case op == opBr, op == opBrIf, op == opCall, op == opGlobalGet, op == opGlobalSet:
		return r.u32()
	case op >= opFirstLoad && op <= opLastStore:
		r.u32() // the alignment, which is only a hint
		return r.u32()
	case op == opI32Const, op == opI64Const:
		return r.signed()
	case op == opF32Const:
		return int64(binary.LittleEndian.Uint32(r.take(4)))
	case op == opF64Const:
		return int64(binary.LittleEndian.Uint64(r.take(8)))
	case op == opBlock, op == opLoop, op == opIf:
		expect(r.u8() == emptyBlock)
	case op == opCallIndirect:
		expect(r.u32() == 0 && r.u8() == 0) // Go's own type, and its one table
	case op == opBrTable:
		expect(f.table == nil)
		for range r.u32() + 1 {
			f.table = append(f.table, r.u32())
		}
	case op == opPrefixed:
		which := r.u32()
		expect(which < 8 || which == memoryFill && r.u8() == 0 || which == memoryCopy && r.u8() == 0 && r.u8() == 0)
		return which
	default:
		expect(op <= opNop || op == opEnd || op == opReturn || op == opDrop || op == opSelect || op >= opFirstNumeric && op <= opLastNumeric)
	}
	return 0
}

type writer struct{ bytes []byte }

// begin starts a body with the function's locals.
func (f *function) begin() *writer {
	w := &writer{make([]byte, 0, 3*len(f.code))}
	w.u32(int64(len(f.declarations)))
	for _, d := range f.declarations {
		w.u32(d.count)
		w.bytes = append(w.bytes, d.typ)
	}
	return w
}

func (w *writer) u32(v int64) { w.bytes = binary.AppendUvarint(w.bytes, uint64(v)) }

func (w *writer) signed(v int64) {
	for ; v < -64 || v > 63; v >>= 7 {
		w.bytes = append(w.bytes, byte(v)|0x80)
	}
	w.bytes = append(w.bytes, byte(v)&0x7f)
}

func (w *writer) put(code ...instruction) {
	for _, in := range code {
		w.bytes = append(w.bytes, in.op)
		switch op := in.op; {
		case op == opBr, op == opBrIf, op == opCall, op >= opLocalGet && op <= opGlobalSet:
			w.u32(in.x)
		case in.accesses():
			w.u32(0)
			w.u32(in.x)
		case op == opI32Const, op == opI64Const:
			w.signed(in.x)
		case op == opF32Const:
			w.bytes = binary.LittleEndian.AppendUint32(w.bytes, uint32(in.x))
		case op == opF64Const:
			w.bytes = binary.LittleEndian.AppendUint64(w.bytes, uint64(in.x))
		case op == opBlock, op == opLoop, op == opIf:
			w.bytes = append(w.bytes, emptyBlock)
		case op == opCallIndirect:
			w.bytes = append(w.bytes, 0, 0)
		case in.is(opPrefixed, memoryCopy):
			w.bytes = append(w.bytes, memoryCopy, 0, 0)
		case in.is(opPrefixed, memoryFill):
			w.bytes = append(w.bytes, memoryFill, 0)
		case op == opPrefixed:
			w.u32(in.x)
		}
	}
}

// ops puts instructions that have no immediates.
func (w *writer) ops(ops ...byte) {
	for _, op := range ops {
		w.put(instruction{op: op})
	}
}

// branchTable takes the default label last.
func (w *writer) branchTable(labels []int64) {
	w.bytes = append(w.bytes, opBrTable)
	w.u32(int64(len(labels) - 1))
	for _, label := range labels {
		w.u32(label)
	}
}
