package gocode

// The compiler checks an access against the memory's size, unless it has checked the same base with an offset as high.
// So accesses are given common bases, and a probe with the highest offset goes before them.

// More instructions that WASM does not have.
const (
	// opPointer pushes the address that the register x holds, or from firstSlot on, the frame at that offset.
	opPointer = 0xf0 + iota
	// opZero pushes the base of static addresses.
	opZero
)

const firstSlot = maxLocals

// A step is an instruction of a block that has been rebased.
type step struct {
	instruction
	// reach is, for an opPointer, where the access through it ends.
	reach int32
	// inFrame is set for an access to the frame.
	inFrame bool
}

// spoils reports that the step may change what an opPointer pushes.
func (s step) spoils(pointer int64) bool {
	switch slot := pointer - firstSlot; {
	case slot < 0:
		return (s.op == opLocalSet || s.op == opLocalTee) && s.x == pointer
	case s.op >= opFirstStore && s.op <= opLastStore:
		return !s.inFrame || s.x > slot-8 && s.x < slot+8
	}
	return s.op == opCall || s.op == opCallIndirect || s.op == opPrefixed
}

// A rebaser rewrites the accesses of a function's blocks.
type rebaser struct {
	module *Module
	// out holds the steps of all blocks, and start is where those of the latest begin.
	out   []step
	start int
	// operands holds, for each on the stack, where in out it is pushed.
	operands []int
	// frameReach and staticReach are where the furthest access from each of the two bases ends.
	frameReach, staticReach int64
}

func (r *rebaser) rebase(b *block) {
	r.start, r.operands = len(r.out), r.operands[:0]
	for _, in := range b.code {
		if in.accesses() {
			r.access(b, in)
		} else {
			r.take(in)
		}
	}
	b.steps = r.out[r.start:]
}

func (r *rebaser) take(in instruction) {
	if !r.fold(in) {
		pops, pushes := r.arity(in)
		r.put(in, pops, pushes)
	}
}

// pop returns where the deepest of them is pushed.
func (r *rebaser) pop(n int) (deepest int) {
	expect(len(r.operands) >= n)
	if n > 0 {
		deepest = r.operands[len(r.operands)-n]
	}
	r.operands = r.operands[:len(r.operands)-n]
	return deepest
}

func (r *rebaser) put(in instruction, pops, pushes int) {
	r.pop(pops)
	for range pushes {
		r.operands = append(r.operands, len(r.out))
	}
	r.out = append(r.out, step{instruction: in})
}

// last is the block's instruction so far from the end, or a nop.
func (r *rebaser) last(n int) instruction {
	if n > len(r.out)-r.start {
		return instruction{op: opNop}
	}
	return r.out[len(r.out)-n].instruction
}

// replace puts one instruction in place of the last n, which have left so many operands.
func (r *rebaser) replace(n, operands int, in instruction) {
	r.out = r.out[:len(r.out)-n]
	r.put(in, operands, 1)
}

// dropExtend takes back the widening of the latest operand.
func (r *rebaser) dropExtend() {
	r.pop(1)
	r.out = r.out[:len(r.out)-1]
	r.operands = append(r.operands, len(r.out)-1)
}

// opposites holds, for each comparison of integers, the one that gives the other answer.
var opposites = [256]byte{
	0x46: 0x47, 0x47: 0x46, 0x48: 0x4e, 0x4e: 0x48, 0x49: 0x4f, 0x4f: 0x49, 0x4a: 0x4c, 0x4c: 0x4a, 0x4b: 0x4d, 0x4d: 0x4b,
	0x51: 0x52, 0x52: 0x51, 0x53: 0x59, 0x59: 0x53, 0x54: 0x5a, 0x5a: 0x54, 0x55: 0x57, 0x57: 0x55, 0x56: 0x58, 0x58: 0x56,
}

// fold simplifies addresses and conditions, which Go works out in 64 bits. It reports whether it has taken the instruction.
func (r *rebaser) fold(in instruction) bool {
	if in.op == opWrap {
		return r.foldWrap()
	}
	if in.op != opI64Eqz && in.op != opI32Eqz && in.op != opI64Add && in.op != opGlobalSet {
		return false
	}
	switch a, b, c := r.last(3), r.last(2), r.last(1); {
	case in.op == opI64Eqz && c.op == opExtend:
		r.dropExtend()
		r.take(instruction{op: opI32Eqz})
	case in.op == opI64Eqz:
		r.put(instruction{op: opI64Const}, 0, 1)
		r.put(instruction{op: opI64Eq}, 2, 1)
	case in.op == opI32Eqz && opposites[c.op] != 0:
		r.replace(1, 1, instruction{op: opposites[c.op]})
	case in.op == opI64Add && a.op == opFrame && b.op == opExtend && c.op == opI64Const && c.x >= 0 && c.x <= maxFrameBytes:
		r.replace(3, 2, instruction{opFrame, a.x + c.x})
		r.put(b, 1, 1)
	case in.op == opGlobalSet && a.op == opFrame && b == in && c.op == opFrame: // the first is overwritten unread
		r.replace(3, 1, c)
		r.put(in, 1, 0)
	default:
		return false
	}
	return true
}

func (r *rebaser) foldWrap() bool {
	switch c := r.last(1); {
	case c.op == opExtend:
		r.dropExtend()
	case c.op == opI64Const:
		r.replace(1, 1, i32(int64(int32(c.x))))
	case c.op == opLocalGet && c.x > localSP:
		r.replace(1, 1, instruction{opPointer, c.x})
	case c.op == opLocalTee && c.x > localSP:
		r.out[len(r.out)-1].instruction = set(c.x)
		r.put(instruction{opPointer, c.x}, 1, 1)
	case c.op == opI64Load && r.out[len(r.out)-1].inFrame && r.last(2).is(opFrame, 0):
		r.replace(2, 1, instruction{opPointer, firstSlot + c.x})
	default:
		return false
	}
	return true
}

func (r *rebaser) access(b *block, in instruction) {
	pops, pushes := 1, 1
	if in.op >= opFirstStore {
		pops, pushes = 2, 0
	}
	base, end := &r.out[r.pop(pops)], in.x+accessBytes[in.op-opFirstLoad]
	inFrame := base.op == opFrame && base.x+end <= 4*maxFrameBytes
	switch {
	case inFrame:
		r.frameReach = max(r.frameReach, base.x+end)
		in.x, base.x = in.x+base.x, 0
	case base.op == opI32Const && base.x >= 0 && base.x+end <= int64(r.module.MemoryBytes):
		r.staticReach, b.static = max(r.staticReach, base.x+end), true
		in.x, base.instruction = in.x+base.x, instruction{op: opZero}
	case base.op == opPointer && end <= maxFrameBytes:
		base.reach = int32(end)
	}
	r.put(in, 0, pushes)
	r.out[len(r.out)-1].inFrame = inFrame
}

func (r *rebaser) arity(in instruction) (pops, pushes int) {
	switch op := in.op; {
	case op == opFrame, op == opLocalGet, op == opGlobalGet, op >= opI32Const && op <= opF64Const:
		return 0, 1
	case op == opLocalSet, op == opGlobalSet, op == opDrop, op == opIf, op == opJumpIf, op == opUnwindIf, op == opReturn:
		return 1, 0
	case op == opCall:
		return r.module.Functions[in.x].Params, r.module.Functions[in.x].Results
	case op == opCallIndirect:
		return 2, 1
	case op == opSelect:
		return 3, 1
	case op == opPrefixed && in.x >= memoryCopy:
		return 3, 0
	case op == opPrefixed, op == opLocalTee, op <= opLastNumeric && unary(op):
		return 1, 1
	case op >= opFirstNumeric && op <= opLastNumeric:
		return 2, 1
	}
	return 0, 0
}

// furthest is where the furthest access ends that is sure to follow through the pointer with which the steps start.
func furthest(steps []step) (reach int32) {
	const horizon = 256
	pointer := steps[0].instruction
	for _, s := range steps[:min(horizon, len(steps))] {
		if branches := s.op <= opCallIndirect || s.op >= opJump && s.op <= opUnwindIf; branches || s.spoils(pointer.x) {
			break
		}
		if s.instruction == pointer {
			reach = max(reach, s.reach)
		}
	}
	return reach
}
