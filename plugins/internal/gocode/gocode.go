// Package gocode rewrites the functions of a Go WASM guest into equal ones that compile faster, to less and quicker
// machine code.
//
// Go must be able to leave a function at any call and come back later, so its compiler emits a state machine: each
// basic block is a case of one switch on a resume point, and each jump goes round a loop through that switch. It also
// reloads its stack pointer after each call, so every access to a local variable has its own bounds check. This package
// gives a function real branches and loops, and one frame pointer whose bounds are checked once.
//
// The sandbox does not rest on it: the result is metered and validated like any guest's code. A function that does
// not have exactly the shape that Go gives it stays as it is.
package gocode

import "slices"

// Go's own variables.
const (
	globalSP = 0
	// localPoint is a function's one parameter: its resume point, which is 0 for a call.
	localPoint = 0
	localSP    = 1
	// returnBytes is the size of the return address that a call pushes.
	returnBytes = 8
)

// A Callee is what must be known of a function that is called.
type Callee struct {
	Name            string
	Params, Results int
}

// A Module is what must be known of the module around a function.
type Module struct {
	Functions []Callee
	// MemoryBytes is the size of linear memory at the start.
	MemoryBytes uint64

	// These lend their room to one function after another.
	decoded, lifted []instruction
	rebased         []step
}

// endings are the runtime's functions that never return to their caller. Go lets the code run on after a call of one.
var endings = []string{
	"runtime.morestack", "runtime.morestack_noctxt", "runtime.sigpanic", "runtime.gopanic", "runtime.throw", "runtime.fatal",
	"runtime.panicdivide", "runtime.panicshift", "runtime.panicwrap", "runtime.panicrangestate",
	"runtime.panicdottypeE", "runtime.panicdottypeI", "runtime.panicunsafeslicelen", "runtime.panicunsafeslicenilptr",
	"runtime.panicunsafestringlen", "runtime.panicunsafestringnilptr", "runtime.goPanicIndex", "runtime.goPanicIndexU",
	"runtime.goPanicSliceAlen", "runtime.goPanicSliceAlenU", "runtime.goPanicSliceAcap", "runtime.goPanicSliceAcapU",
	"runtime.goPanicSliceB", "runtime.goPanicSliceBU",
}

func (c Callee) returns() bool { return !slices.Contains(endings, c.Name) }

// unfit unwinds the work on a function that has another shape.
type unfit struct{}

func expect(fits bool) {
	if !fits {
		panic(unfit{})
	}
}

// A Function is one that has been streamlined.
type Function struct {
	Body []byte
	// Bases are the locals that most accesses count from. Whoever adds a branch keeps
	// them on the operand stack meanwhile, or the compiler checks their bounds again.
	Bases []uint32
}

// Streamline rewrites the body of a function that takes and gives one i32, as Go's do.
func (m *Module) Streamline(body []byte) (rewritten Function) {
	defer func() {
		if cause := recover(); cause == (unfit{}) {
			rewritten = Function{Body: body}
		} else if cause != nil {
			panic(cause)
		}
	}()
	f := decode(body, m.decoded[:0])
	m.decoded = f.code
	if f.switchesStacks() {
		return Function{Body: f.guarded()}
	}
	return m.lift(f).emit(len(body))
}

// switchesStacks reports a function that sets the stack pointer to what it has not counted from the old one.
func (f *function) switchesStacks() bool {
	for i, in := range f.code {
		if in.is(opGlobalSet, globalSP) && (i < 4 || !movesSP(f.code[i-4:])) {
			return true
		}
	}
	return false
}

// guarded is such a function with a check. A collection may move a goroutine's stack while it runs on another,
// and its callers' frame pointers would then be stale. So it unwinds them, and Go resumes each on the new stack.
func (f *function) guarded() []byte {
	expected := f.addLocals(1, typeI32)
	w := f.begin()
	w.put(instruction{op: opGlobalGet, x: globalSP}, i32(returnBytes), instruction{op: opI32Add}, set(expected))
	for _, in := range f.code {
		if in.op == opReturn {
			w.put(instruction{op: opGlobalGet, x: globalSP}, get(expected), instruction{op: opI32Ne}, instruction{op: opI32Or})
		}
		if in.op == opBrTable {
			w.branchTable(f.table)
		} else {
			w.put(in)
		}
	}
	return w.bytes
}
