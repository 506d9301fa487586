package gocode

import "slices"

// Instructions that WASM does not have, which stand in a graph's blocks.
const (
	// opFrame pushes the frame pointer plus x.
	opFrame = 0xe0 + iota
	// opJump and opJumpIf go to block x.
	opJump
	opJumpIf
	// opUnwind and opUnwindIf leave the function, to be resumed later.
	opUnwind
	opUnwindIf
)

// maxFrameBytes keeps the frame pointer from wrapping round before the function has checked for room on its stack.
const maxFrameBytes = 8 << 10

// maxBlocks bounds the work on one function.
const maxBlocks = 1 << 13

// A graph is a function as basic blocks. Its frame pointer is where its calls push their return addresses.
type graph struct {
	*function
	module *Module
	blocks []*block
	// frameBytes is by how much the first block lowers the stack pointer.
	frameBytes int64
}

type block struct {
	// point is the first of its resume points.
	point int64
	code  []instruction
	// steps are the code once it has been rebased.
	steps []step
	// next lists the blocks that it jumps to.
	next []*block
	// resumed is set if Go may come back to the function here.
	resumed bool
	// recovers is set if it begins with a call, as does the one at which a panic that was recovered goes on.
	recovers bool
	// calls is set if it ends in a call that returns.
	calls bool
	// static is set if it accesses a static address.
	static bool
	placement
}

// movesSP reports code that starts by adding a constant to the stack pointer, or taking one from it.
func movesSP(code []instruction) bool {
	return len(code) >= 5 && code[0] == get(localSP) && code[1].op == opI32Const && (code[2].op == opI32Add || code[2].op == opI32Sub) &&
		code[3] == tee(localSP) && code[4].is(opGlobalSet, globalSP)
}

var reloadSP = []instruction{{opGlobalGet, globalSP}, set(localSP)}

// A lifter reads a function's state machine, whose shape is
//
//	block                  to unwind, if it has calls
//	  loop                 to jump, if it has jumps
//	    block ... block    one for each basic block
//	      br_table
//	    end  the first block's code  end  the second's ...
type lifter struct {
	*graph
	rest []instruction
	// jumps and unwinds say which of the two outer labels there are.
	jumps, unwinds bool
}

func (l *lifter) skip(code ...instruction) bool {
	found := len(l.rest) >= len(code) && slices.Equal(l.rest[:len(code)], code)
	if found {
		l.rest = l.rest[len(code):]
	}
	return found
}

func (l *lifter) skipBlocks() (n int) {
	for l.skip(instruction{op: opBlock}) {
		n++
	}
	return n
}

func (m *Module) lift(f *function) *graph {
	l := &lifter{graph: &graph{function: f, module: m}, rest: f.code}
	expect(l.skip(reloadSP...) && len(f.table) > 1 && f.table[0] == 0)
	for point, index := range f.table {
		if int(index) == len(l.blocks) {
			l.blocks = append(l.blocks, &block{point: int64(point)})
		}
		expect(int(index) == len(l.blocks)-1)
	}
	opened := l.skipBlocks()
	l.jumps = l.skip(instruction{op: opLoop})
	opened += l.skipBlocks()
	l.unwinds = opened == len(l.blocks)+1
	expect((l.unwinds || opened == len(l.blocks)) && len(l.blocks) > 1 && len(l.blocks) <= maxBlocks)
	expect(l.skip(get(localPoint), instruction{op: opBrTable}, instruction{op: opEnd}))
	l.frameBytes, m.lifted = l.findFrame(), m.lifted[:0]
	for i := range l.blocks[:len(l.blocks)-1] {
		l.readBlock(i)
	}
	// The last block, which holds nothing, is only there to end the one before.
	for l.skip(instruction{op: opNop}) {
	}
	l.blocks[len(l.blocks)-1].code = []instruction{{op: opUnreachable}}
	expect(!l.jumps || l.skip(instruction{op: opEnd}))
	expect(l.skip(instruction{op: opUnreachable}))
	expect(!l.unwinds || l.skip(instruction{op: opEnd}, i32(1)))
	expect(l.skip(instruction{op: opEnd}) && len(l.rest) == 0)
	return l.graph
}

// findFrame reads the size of the frame from the prologue: a check for room on the stack, if any, and then a subtraction.
func (l *lifter) findFrame() int64 {
	code := l.rest
	if check := slices.IndexFunc(code, func(in instruction) bool { return in.op == opIf }); check >= 2 && check < 8 &&
		code[0] == get(localSP) && code[1].op == opGlobalGet {
		code = code[slices.Index(code, instruction{op: opEnd})+1:]
	}
	// A function without a frame may start by pushing a return address, which it then stores.
	pushes := len(code) > 7 && code[5] == get(localSP) && code[6].op == opI64Const && code[6].x >= firstCodeAddress && code[7].is(opI64Store, 0)
	if !movesSP(code) || code[2].op != opI32Sub || pushes && code[1].x == returnBytes {
		return 0
	}
	expect(code[1].x >= 0 && code[1].x <= maxFrameBytes)
	return code[1].x
}

// firstCodeAddress is the lowest return address.
const firstCodeAddress = 0x1000 << 16

// A cursor is a lifter's place in one block.
type cursor struct {
	*lifter
	*block
	// start is where its code begins among all that has been lifted.
	index, start int
	// sp is how far the stack pointer is above the frame pointer. ifs holds what it was at each open if.
	sp  int64
	ifs []int64
	// ended is set where the code cannot be reached.
	ended bool
}

func (l *lifter) readBlock(index int) {
	c := &cursor{lifter: l, block: l.blocks[index], index: index, start: len(l.module.lifted), sp: returnBytes}
	if index == 0 {
		c.sp += l.frameBytes
	}
	for len(c.ifs) > 0 || !l.skip(instruction{op: opEnd}) {
		expect(len(l.rest) > 0)
		c.instruction()
	}
	c.jump(opJump, index+1)
	c.code = l.module.lifted[c.start:]
}

func (c *cursor) add(code ...instruction) {
	if !c.ended {
		c.module.lifted = append(c.module.lifted, code...)
	}
}

func (c *cursor) end(code ...instruction) {
	c.add(code...)
	c.ended = true
}

func (c *cursor) jump(op byte, to int) {
	if c.ended {
		return
	}
	expect(c.sp == returnBytes && to > 0)
	c.next = append(c.next, c.blocks[to])
	c.add(instruction{op, int64(to)})
	c.ended = op == opJump
}

// outerLabel is the depth of the label around the switch.
func (c *cursor) outerLabel() int64 { return int64(len(c.ifs) + len(c.blocks) - 1 - c.index) }

// target is the block that code starts by jumping to, from within so many further ifs.
func (c *cursor) target(code []instruction, ifs int64) (index int, jumps bool) {
	if !c.jumps || len(code) < 3 || code[0].op != opI32Const || code[1] != set(localPoint) || !code[2].is(opBr, c.outerLabel()+ifs) {
		return 0, false
	}
	expect(code[0].x >= 0 && code[0].x < int64(len(c.table)))
	return int(c.table[code[0].x]), true
}

func (c *cursor) instruction() {
	code, in := c.rest, c.rest[0]
	if in.op > opI32Const || in.accesses() {
		c.rest = code[1:]
		c.add(in)
		return
	}
	if to, jumps := c.target(code, 0); jumps {
		c.rest = code[3:]
		c.jump(opJump, to)
		return
	}
	if to, jumps := c.target(code[1:], 1); jumps && in.op == opIf && len(code) > 4 && code[4].op == opEnd {
		c.rest = code[5:]
		c.jump(opJumpIf, to)
		return
	}
	if movesSP(code) {
		c.rest = code[5:]
		c.moveSP(code[1].x, code[2].op)
		return
	}
	c.rest = code[1:]
	switch {
	case in.op == opNop:
	case in == get(localSP):
		c.add(instruction{opFrame, c.sp})
	case in.op == opCall, in.op == opCallIndirect:
		c.call(in)
	case in.op == opIf:
		expect(!c.ended)
		c.ifs = append(c.ifs, c.sp)
		c.add(in)
	case in.op == opEnd:
		before := c.ifs[len(c.ifs)-1]
		expect(c.ended || c.sp == before)
		c.sp, c.ifs, c.ended = before, c.ifs[:len(c.ifs)-1], false
		c.add(in)
	case in.op == opReturn, in.op == opUnreachable:
		c.end(in)
	default:
		expect(in.op > opCallIndirect && in != set(localSP) && in != tee(localSP))
		c.add(in)
	}
}

func (c *cursor) moveSP(by int64, op byte) {
	if op == opI32Sub {
		by = -by
	}
	c.recovers = c.recovers || len(c.module.lifted) == c.start && by == -returnBytes
	c.sp += by
	expect(c.sp >= 0 && c.sp <= 2*maxFrameBytes)
	c.add(instruction{opFrame, c.sp}, instruction{opGlobalSet, globalSP})
}

// call tells by what follows whether the callee pops a return address, as all do but the runtime's small helpers.
func (c *cursor) call(in instruction) {
	expect(c.skip(reloadSP...) && (in.op == opCallIndirect || in.x < int64(len(c.module.Functions))))
	c.add(in)
	unwindLabel := c.outerLabel()
	if c.jumps {
		unwindLabel++
	}
	switch {
	case c.unwinds && c.skip(instruction{opBrIf, unwindLabel}):
		c.sp += returnBytes
		if in.op == opCall && !c.module.Functions[in.x].returns() {
			c.end(instruction{op: opDrop}, instruction{op: opUnwind})
		}
		c.add(instruction{op: opUnwindIf})
		c.calls = len(c.ifs) == 0 && !c.ended
	case c.skip(instruction{op: opIf}, instruction{op: opUnreachable}, instruction{op: opEnd}):
		c.sp += returnBytes
		c.add(instruction{op: opIf}, instruction{op: opUnreachable}, instruction{op: opEnd})
	}
}
