package meter

import (
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins/internal/gocode"
)

// Fuel is paid once in each function before it branches or calls, at the head
// of each loop, and wherever a path has run for longestRun unpaid instructions.
// Those that only name a local or a constant do not count, since they compile to nothing of their own.
const (
	longestRun   = 128
	longRunCost  = 8
	callLength   = 2  // a call counts as this many instructions
	builtinCost  = 16 // of an instruction that leaves native code
	bytesShift   = 6  // bulk memory costs 1 for each 64 bytes
	entriesShift = 1  // bulk tables cost 1 for each 2 entries
	// A bulk instruction of a constant length up to smallBulk counts as so many instructions.
	smallBulk, smallBulkLength = 256, 8
	localsPerFuel              = 64
)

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
	opTypedSelect  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28
	opFirstStore   = 0x36
	opLastAccess   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI64LessThan  = 0x53
	opI32Sub       = 0x6b
	opI32ShiftDown = 0x76
	opI64Add       = 0x7c
	opI64Sub       = 0x7d
	opI64FromU32   = 0xad
	opLastNumeric  = 0xc4
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opBulk         = 0xfc
	opVector       = 0xfd
	opAtomic       = 0xfe

	emptyBlock  = 0x40
	vectorConst = 12
)

// A body is one function while it is rewritten. Indices are written anew in
// their shortest form, so that the compiler cannot split the bytes into other
// instructions than the ones that were metered.
type body struct {
	*rewriter
	reader
	out       []byte
	index     uint32   // among the functions that the module defines
	resumable bool     // a Go function, whose first local is its resume point
	owed      int64    // what entering costs, until it is paid
	run       int      // the most unpaid instructions on any path to here
	labels    []int    // the same for the branches to each open block's end
	bases     []uint32 // see gocode.Function
	between   bool     // the last instruction ended a statement
	small     bool     // the last instruction pushed a constant of at most smallBulk
}

func (w *rewriter) codeSection(r *reader, n uint32) []byte {
	defined := w.functions[len(w.Imports):]
	if int(n) != len(defined) {
		damaged("its functions and their code differ in number")
	}
	total := n
	if w.table != nil {
		total++
	}
	out := appendU32(make([]byte, 0, len(r.rest)*5/4), total)
	guest := w.goModule()
	var b body
	for i := range n {
		b = body{rewriter: w, reader: reader{r.sized()}, out: b.out[:0], labels: append(b.labels[:0], 0), index: i}
		b.resumable = w.BuiltByGo && w.types[defined[i]] == goFunction
		if len(b.rest) > maxFunctionBytes {
			refuse("function %d is larger than %d MiB; split it", i, maxFunctionBytes>>20)
		}
		if b.resumable {
			streamlined := guest.Streamline(b.rest)
			b.rest, b.bases = streamlined.Body, streamlined.Bases
		}
		b.declarations()
		if b.bases != nil {
			b.pay(b.owed, false, false) // it branches at once, and no value is live yet
		}
		for len(b.labels) > 0 {
			b.instruction()
		}
		if b.more() {
			damaged("a function goes on after its end")
		}
		out = appendSized(out, b.out)
	}
	if w.table != nil {
		out = appendSized(out, w.switchboard())
	}
	return out
}

// goModule describes a Go guest for the streamlining of its functions.
func (w *rewriter) goModule() *gocode.Module {
	if !w.BuiltByGo {
		return nil
	}
	m, names := &gocode.Module{MemoryBytes: w.MemoryBytes}, FunctionNames(w.original)
	for i, typ := range w.functions {
		signature := w.types[typ]
		m.Functions = append(m.Functions, gocode.Callee{Name: names[uint32(i)], Params: len(signature.Params), Results: len(signature.Results)})
	}
	return m
}

func (b *body) declarations() {
	var locals uint64
	for range b.copyU32() {
		locals += uint64(b.copyU32())
		b.emit(b.valueType())
	}
	if b.locals += locals; locals > maxLocals || b.locals > maxAllLocals {
		refuse("function %d has too many local variables; split it", b.index)
	}
	b.owed = 1 + int64(locals/localsPerFuel)
}

func (b *body) emit(code ...byte) { b.out = append(b.out, code...) }

func (b *body) emitIndexed(op byte, index uint32) { b.out = appendU32(append(b.out, op), index) }

func (b *body) copyU32() uint32 {
	v := b.u32()
	b.out = appendU32(b.out, v)
	return v
}

// pay takes cost from the fuel, and with it the i64 on the stack if variable.
// Only at a loop's head is a Go function's resume point up to date.
func (b *body) pay(cost int64, variable, loopHead bool) {
	fuel := b.globals
	b.emitIndexed(opGlobalGet, fuel)
	if variable {
		b.emit(opI64Add)
	}
	b.out = appendSigned(append(b.out, opI64Const), cost)
	b.emit(opI64Sub)
	b.emitIndexed(opGlobalSet, fuel)
	for _, base := range b.bases {
		b.emitIndexed(opLocalGet, base)
	}
	b.emitIndexed(opGlobalGet, fuel)
	b.emit(opI64Const, 0, opI64LessThan, opIf, emptyBlock, opI32Const)
	b.out = appendSigned(b.out, int64(b.index))
	if loopHead && b.resumable {
		b.emit(opLocalGet, 0)
	} else {
		b.emit(opI32Const, 0x7f)
	}
	b.emitIndexed(opCall, uint32(len(b.Imports)))
	b.emit(opElse, opEnd) // without an else, the compiler forgets the bounds that it has checked
	for _, base := range slices.Backward(b.bases) {
		b.emitIndexed(opLocalSet, base)
	}
	b.owed, b.run = 0, 0
}

// payForLength charges for the i32 on top of the stack, before the work is done.
func (b *body) payForLength(shift byte) {
	scratch := b.globals + 1
	b.emitIndexed(opGlobalSet, scratch)
	b.emit(opI64Const, 0)
	b.emitIndexed(opGlobalGet, scratch)
	b.emit(opI32Const, shift, opI32ShiftDown, opI64FromU32, opI64Sub)
	b.pay(b.owed+longRunCost, true, false)
	b.emitIndexed(opGlobalGet, scratch)
}

func (b *body) instruction() {
	op, afterSmall := b.u8(), b.small
	b.small = false
	// Paying a little early between two statements keeps the call out of an expression.
	// Before a fork, it saves paying again on each of its paths.
	early := b.between && op != opEnd && op != opElse || op == opIf || op == opBrIf || op == opBrTable
	if b.run >= longestRun || early && b.run >= longestRun*3/4 {
		b.pay(b.owed+longRunCost, false, false)
	}
	b.between = op == opLocalSet || op == opBrIf || op >= opFirstStore && op <= opLastAccess
	if op <= opCallIndirect && op != opNop {
		b.control(op)
		return
	}
	if names := op >= opLocalGet && op <= opLocalTee || op == opI32Const || op == opI64Const; !names {
		b.run++
	}
	switch {
	case op == opNop, op == opDrop, op == opSelect, op == opRefIsNull, op >= opFirstNumeric && op <= opLastNumeric:
		b.emit(op)
	case op >= opLocalGet && op <= opLocalTee, op == opTableGet, op == opTableSet:
		b.emitIndexed(op, b.u32())
	case op == opGlobalGet, op == opGlobalSet:
		b.emitIndexed(op, b.global(b.u32()))
	case op >= opFirstAccess && op <= opLastAccess:
		b.emit(op)
		b.address()
	case op == opI32Const:
		value := b.signed()
		b.out = appendSigned(append(b.out, op), value)
		b.small = value >= 0 && value <= smallBulk
	case op == opI64Const:
		b.out = append(append(b.out, op), b.leb(10)...)
	case op == opF32Const:
		b.out = append(append(b.out, op), b.take(4)...)
	case op == opF64Const:
		b.out = append(append(b.out, op), b.take(8)...)
	case op == opMemorySize, op == opMemoryGrow:
		if op == opMemoryGrow {
			b.pay(b.owed+builtinCost, false, false)
		}
		b.emit(op)
		b.memory()
	case op == opTypedSelect:
		if b.u32() != 1 {
			damaged("a select has not exactly one type")
		}
		b.emit(op, 1, b.valueType())
	case op == opRefNull:
		b.emit(op, b.valueType())
	case op == opRefFunc:
		b.emitIndexed(opGlobalGet, b.reference(b.function(b.u32())))
	case op == opBulk:
		b.bulk(afterSmall)
	case op == opVector:
		b.vector()
	default:
		unknown(op)
	}
}

func unknown(op byte) {
	switch op {
	case 0x06, 0x07, 0x08, 0x09, 0x0a, 0x18, 0x19, 0x1f:
		unsupported("exceptions")
	case 0x12, 0x13:
		unsupported("tail calls")
	case opAtomic:
		unsupported("threads")
	}
	unsupported(fmt.Sprintf("the instruction 0x%02x", op))
}

func (b *body) control(op byte) {
	if b.owed > 0 && op != opBlock && op != opLoop {
		b.pay(b.owed, false, false)
	}
	b.emit(op)
	switch top := len(b.labels) - 1; op {
	case opBlock:
		b.open(0)
	case opLoop:
		b.open(0)
		b.pay(max(b.owed, 1), false, true)
	case opIf:
		b.run++
		b.open(b.run)
	case opElse:
		// The label holds at least the run at the if, where this arm starts.
		b.run, b.labels[top] = b.labels[top], max(b.labels[top], b.run)
	case opEnd:
		b.run, b.labels = max(b.run, b.labels[top]), b.labels[:top]
	case opBrIf:
		b.run++
		b.branch()
	case opBr:
		b.run++
		b.branch()
		b.run = 0
	case opBrTable:
		b.run++
		for range b.copyU32() {
			b.branch()
		}
		b.branch()
		b.run = 0
	case opReturn, opUnreachable:
		b.run = 0
	case opCall:
		b.out = appendU32(b.out, b.function(b.u32()))
		b.run += callLength
	case opCallIndirect:
		if typ, table := b.typeIndex(b.u32()), b.u32(); b.table == nil {
			b.out = appendU32(appendU32(b.out, typ), table)
		} else {
			b.out = appendU32(append(b.out[:len(b.out)-1], opCall), uint32(len(b.functions)+1))
		}
		b.run += callLength
	default:
		unknown(op)
	}
}

func (b *body) open(run int) {
	if len(b.labels) > maxNesting {
		refuse("function %d nests more than %d blocks; split it", b.index, maxNesting)
	}
	b.labels = append(b.labels, run)
	blockType := b.signed()
	if short := byte(blockType) & 0x7f; blockType >= 0 {
		b.typeIndex(uint32(min(blockType, 1<<32-1)))
	} else if blockType < -64 || short != emptyBlock && !isValueType(short) {
		unsupported("typed references")
	}
	b.out = appendSigned(b.out, blockType)
}

func (b *body) branch() {
	depth := b.copyU32()
	if uint64(depth) >= uint64(len(b.labels)) {
		damaged("a branch has no target")
	}
	label := &b.labels[len(b.labels)-1-int(depth)]
	*label = max(*label, b.run)
}

func (b *body) memory() {
	if b.copyU32() != 0 {
		unsupported("several memories")
	}
}

func (b *body) address() {
	if alignment := b.copyU32(); alignment > 4 {
		unsupported("several memories, or an alignment above 16 bytes")
	}
	b.copyU32()
}

func (b *body) bulk(smallLength bool) {
	const memoryInit, dataDrop, memoryCopy, memoryFill = 8, 9, 10, 11
	const tableInit, elemDrop, tableCopy, tableGrow, tableSize, tableFill = 12, 13, 14, 15, 16, 17
	op := b.u32()
	switch op {
	case memoryInit, memoryCopy, memoryFill:
		if smallLength {
			b.run += smallBulkLength
		} else {
			b.payForLength(bytesShift)
		}
	case tableGrow:
		b.pay(b.owed+builtinCost, false, false)
		b.payForLength(entriesShift)
	case tableInit, tableCopy, tableFill:
		b.payForLength(entriesShift)
	}
	b.emitIndexed(opBulk, op)
	switch op {
	case memoryInit:
		b.copyU32()
		b.memory()
	case memoryCopy:
		b.memory()
		b.memory()
	case memoryFill:
		b.memory()
	case tableInit, tableCopy:
		b.copyU32()
		b.copyU32()
	case dataDrop, elemDrop, tableGrow, tableSize, tableFill:
		b.copyU32()
	default:
		if op > tableFill {
			unsupported(fmt.Sprintf("the instruction 0xfc %d", op))
		}
	}
}

func (b *body) vector() {
	op := b.u32()
	b.emitIndexed(opVector, op)
	switch {
	case op < vectorConst, op == 92, op == 93: // loads and the store
		b.address()
	case op <= 13: // a constant or a shuffle
		b.emit(b.take(16)...)
	case op >= 21 && op <= 34: // one lane
		b.emit(b.u8())
	case op >= 84 && op <= 91: // one lane, from or to memory
		b.address()
		b.emit(b.u8())
	case op > 255:
		unsupported("relaxed SIMD")
	}
}
