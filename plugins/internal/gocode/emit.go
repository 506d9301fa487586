package gocode

import (
	"cmp"
	"slices"
)

// maxGrowth bounds the output for a made-up function, as a multiple of the input.
const maxGrowth = 4

// maxPointers is how many addresses a block keeps at hand.
const maxPointers = 8

// An emitter writes a graph as WASM. It has no use for br_table, after which the compiler forgets the bounds that it has checked.
type emitter struct {
	*graph
	rebaser
	*writer
	limit int
	// These are the added locals. From pointers on, each holds an address that is in use.
	frame, zero, pointers int64

	// depth counts the open labels. ahead holds the depth of that which ends before a part, and behind that of a loop.
	depth, unwind int64
	ahead         map[part]int64
	behind        map[*region]int64
}

func (g *graph) emit(inputBytes int) Function {
	whole := g.order()
	e := &emitter{
		graph: g, rebaser: rebaser{module: g.module, out: g.module.rebased[:0]}, limit: maxGrowth*inputBytes + 256,
		ahead: map[part]int64{}, behind: map[*region]int64{},
	}
	for _, b := range g.blocks {
		if b.region != nil {
			e.rebase(b)
		}
	}
	g.module.rebased = e.out
	e.frame = g.addLocals(2+maxPointers, typeI32)
	e.zero, e.pointers = e.frame+1, e.frame+2
	e.writer = g.begin()

	// A function that is resumed after its first block has its frame already.
	e.writer.put(instruction{opGlobalGet, globalSP})
	if g.frameBytes > 0 && len(whole.entries) > 0 {
		e.writer.put(i32(returnBytes), i32(returnBytes+g.frameBytes), get(localPoint), i32(g.blocks[1].point))
		e.ops(opI32GeU, opSelect)
	} else {
		e.writer.put(i32(returnBytes + g.frameBytes))
	}
	e.writer.put(instruction{op: opI32Sub}, set(e.frame))
	e.probe(e.frame, e.frameReach)
	e.probe(e.zero, e.staticReach)
	e.unwind = e.open(opBlock)
	e.region(whole)
	e.close()
	e.writer.put(i32(1), instruction{op: opEnd})
	return Function{e.bytes, []uint32{uint32(e.frame), uint32(e.zero)}}
}

// probe reads the last byte that will be accessed from a base, and the compiler keeps only its check.
func (e *emitter) probe(base, reach int64) {
	if reach > 0 {
		e.writer.put(get(base), instruction{opI32Load8U, reach - 1}, instruction{op: opDrop})
	}
}

func (e *emitter) open(op byte) (depth int64) {
	e.ops(op)
	e.depth++
	return e.depth
}

func (e *emitter) close() {
	e.ops(opEnd)
	e.depth--
}

// openMeeting opens a label at whose end paths meet. The compiler would take the bases for new values there, and
// check them again, so they wait on the operand stack until closeMeeting.
func (e *emitter) openMeeting(op byte) (depth int64) {
	e.writer.put(get(e.frame), get(e.zero))
	return e.open(op)
}

func (e *emitter) closeMeeting() {
	e.close()
	e.writer.put(set(e.zero), set(e.frame))
}

// region writes the parts one after another, each behind the end of a label.
func (e *emitter) region(r *region) {
	labelled := func(i int) bool {
		b := r.parts[i].first
		return i > 0 && (r.parts[i].loop != nil || b.entered || b.jumpsIn > 1 || !fallsInto(r.parts[i-1], b, e.blocks))
	}
	for i := len(r.parts) - 1; i > 0; i-- {
		if labelled(i) {
			e.ahead[r.parts[i]] = e.openMeeting(opBlock)
		}
	}
	if len(r.entries) > 0 {
		e.dispatch(r)
	}
	for i, p := range r.parts {
		if labelled(i) {
			e.closeMeeting()
		}
		if p.loop == nil {
			e.block(p.first, i+1 < len(r.parts) && !labelled(i+1))
			continue
		}
		e.behind[p.loop] = e.open(opLoop)
		e.probe(e.frame, e.frameReach)
		if slices.ContainsFunc(e.blocks, func(b *block) bool { return b.static && p.loop.holds(b) }) {
			e.probe(e.zero, e.staticReach)
		}
		e.region(p.loop)
		e.close()
	}
	expect(len(e.bytes) <= e.limit)
}

// fallsInto reports that a part is one block, which ends by jumping to another.
func fallsInto(p part, to *block, blocks []*block) bool {
	last := p.first.code[len(p.first.code)-1]
	return p.loop == nil && last.op == opJump && blocks[last.x] == to
}

// partOf finds which of a region's parts holds a block that is within the region.
func (r *region) partOf(b *block) part {
	p := part{first: b}
	for inner := b.region; inner != r; inner = inner.outer {
		p = part{inner.parts[0].first, inner}
	}
	return p
}

// dispatch sends control from the start of a region towards the entry that the resume point names.
func (e *emitter) dispatch(r *region) {
	first := r.parts[0].first
	e.open(opBlock)
	if r.outer == nil {
		e.branchIf(opI32LtU, e.blocks[1].point, e.depth)
	} else {
		e.branchIf(opI32Eq, first.point, e.depth)
	}
	// The first comparison that holds is that of the entry in which the point lies.
	entries := slices.SortedFunc(slices.Values(r.entries), func(a, b *block) int { return cmp.Compare(b.point, a.point) })
	for i, b := range entries {
		switch p := r.partOf(b); {
		case i == len(entries)-1:
			e.writer.put(instruction{opBr, e.depth - e.ahead[p]})
		case p != r.partOf(entries[i+1]):
			e.branchIf(opI32GeU, b.point, e.ahead[p])
		}
	}
	e.close()
}

// branchIf compares the resume point with another.
func (e *emitter) branchIf(compare byte, point, label int64) {
	e.writer.put(get(localPoint), i32(point), instruction{op: compare}, instruction{opBrIf, e.depth - label})
}

// block writes one. If it falls through, its last jump is left out.
func (e *emitter) block(b *block, fallsThrough bool) {
	code := b.steps
	if fallsThrough {
		code = code[:len(code)-1]
	}
	var known pointers
	w := e.writer
	for at, in := range code {
		known.follow(in)
		switch in.op {
		case opFrame:
			w.put(get(e.frame))
			if in.x != 0 {
				w.put(i32(in.x), instruction{op: opI32Add})
			}
		case opZero:
			w.put(get(e.zero))
		case opPointer:
			e.pointer(code[at:], &known)
		case opIf:
			e.open(opIf)
		case opEnd:
			e.ops(opElse) // without which the compiler forgets its checks
			e.close()
			e.writer.put(get(e.frame), set(e.frame), get(e.zero), set(e.zero))
			known = pointers{}
		case opUnwind:
			w.put(instruction{opBr, e.depth - e.unwind})
		case opUnwindIf:
			w.put(instruction{opBrIf, e.depth - e.unwind})
		case opJump:
			e.jump(opBr, b, e.blocks[in.x])
		case opJumpIf:
			e.jump(opBrIf, b, e.blocks[in.x])
		default:
			w.put(in.instruction)
		}
	}
}

// pointers says what is in each of the locals for addresses.
type pointers struct {
	// of holds the x of an opPointer, or 0.
	of [maxPointers]int64
	// next is the local to be used next.
	next int
}

func (known *pointers) follow(s step) {
	if s.op > opLastStore && s.op != opPrefixed || s.op == opLocalGet {
		return
	}
	for i, pointer := range known.of {
		if pointer != 0 && s.spoils(pointer) {
			known.of[i] = 0
		}
	}
}

// pointer writes the opPointer with which the steps start.
func (e *emitter) pointer(steps []step, known *pointers) {
	x, w := steps[0].x, e.writer
	i := slices.Index(known.of[:], x)
	if i >= 0 {
		w.put(get(e.pointers + int64(i)))
		return
	}
	i, known.next = known.next, (known.next+1)%maxPointers
	known.of[i] = x
	if x < firstSlot {
		w.put(get(x), instruction{op: opWrap})
	} else {
		w.put(get(e.frame), instruction{opFirstLoad, x - firstSlot})
	}
	w.put(tee(e.pointers + int64(i)))
	if reach := furthest(steps); reach > steps[0].reach {
		e.probe(e.pointers+int64(i), int64(reach))
	}
}

func (e *emitter) jump(op byte, from, to *block) {
	common := to.region
	for !common.holds(from) {
		common = common.outer
	}
	p := common.partOf(to)
	label, loop := e.ahead[p], p.loop
	if p == common.parts[0] {
		label, loop = e.behind[common], common
	}
	if loop != nil {
		// The loop's dispatch needs the point, and so does the meter, which tells it to whoever reads the guest's stack.
		e.writer.put(i32(to.point), set(localPoint))
	}
	e.writer.put(instruction{op, e.depth - label})
}
