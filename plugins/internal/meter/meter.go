// Package meter rewrites a WebAssembly 2.0 module so that it pays for its work.
//
// The result counts fuel down in an added global, and calls an added import
// whenever that is below zero. The guest can name neither. Its initial memory
// is lifted out, for copies to share, and its custom sections are dropped.
// The functions of a Go guest first pass through package gocode.
package meter

import (
	"bytes"
	"slices"
	"strings"
)

// Names that the rewriter adds. A module's own may not start with Namespace.
const (
	Namespace = "hotbay:meter"
	// RefuelImport, from Namespace, takes the index of the running function
	// among those that the module defines and, for Go, its resume point or -1.
	// It must refill the fuel or stop the guest.
	RefuelImport = "refuel"
	// FuelExport is the mutable i64 that holds the fuel.
	FuelExport = Namespace + ".fuel"
	// StartExport is the module's start function, if it has one. The host must call it.
	StartExport = Namespace + ".start"
	// StackExport is the stack pointer of a module built by Go.
	StackExport = Namespace + ".sp"
)

// PageBytes is the size of a page of linear memory.
const PageBytes = 1 << 16

// Limits on a module's shape, which bound what the compiler and each copy allocate.
const (
	maxTables        = 8
	maxTableEntries  = 1 << 18
	maxElements      = 1 << 20 // of all segments
	maxGlobals       = 4096
	maxLocals        = 50_000   // of one function
	maxAllLocals     = 16 << 20 // of all functions
	maxFunctionBytes = 8 << 20
	maxNesting       = 1 << 16
	maxSignature     = 1000 // parameters, or results
)

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

const (
	kindFunction = 0
	kindMemory   = 2
	kindGlobal   = 3

	typeI32      = 0x7f
	typeI64      = 0x7e
	typeFunction = 0x70
	typeExternal = 0x6f

	addedGlobals = 2 // the fuel and a scratch i32
)

// A Module is a metered module.
type Module struct {
	Code []byte
	// Image is what linear memory must start with before any code runs.
	Image []byte
	// MemoryBytes is the size of linear memory at the start.
	MemoryBytes uint64
	// Imports and Exports are the guest's own functions. The functions that it
	// defines follow its imports and the added one.
	Imports, Exports []Function
	ExportsMemory    bool // under the name "memory"
	BuiltByGo        bool
}

// A Function is an import or an export.
type Function struct {
	Module, Name string
	Signature
}

// A Signature holds value types, a byte each, as WASM encodes them.
type Signature struct{ Params, Results string }

type rewriter struct {
	Module
	original   []byte
	sections   [sectionTag][]byte // nil where absent
	types      []Signature
	functions  []uint32 // the type of each, imports first
	globals    uint32   // the guest's own; the added ones follow, then the references
	references []uint32
	locals     uint64
	table      *fixedTable // nil unless it has been lifted
}

// Rewrite meters a module, or says why it cannot. It refuses one that starts
// with more than maxMemoryBytes. Type checking is left to the compiler.
func Rewrite(wasm []byte, maxMemoryBytes uint64) (_ *Module, err error) {
	defer catch(&err)
	w := rewriter{original: wasm}
	w.split(wasm)
	w.liftTable()
	w.rewrite(sectionType, w.typeSection)
	w.rewrite(sectionImport, w.importSection)
	w.rewrite(sectionFunction, w.functionSection)
	w.rewrite(sectionTable, tableSection)
	w.rewrite(sectionMemory, w.memorySection)
	if w.MemoryBytes > maxMemoryBytes {
		refuse("starts with %d MiB of memory and the limit is %d MiB; shrink its data or raise memory_mib", (w.MemoryBytes+1<<20-1)>>20, maxMemoryBytes>>20)
	}
	if globals := (reader{w.sections[sectionGlobal]}); globals.more() {
		w.globals = globals.count()
	}
	w.BuiltByGo = w.BuiltByGo && w.globals > 0
	w.rewrite(sectionCode, w.codeSection)
	w.rewrite(sectionGlobal, w.globalSection)
	w.rewrite(sectionExport, w.exportSection)
	w.rewrite(sectionElement, w.elementSection)
	w.rewrite(sectionData, w.dataSection)
	if count := (reader{w.sections[sectionDataCount]}); count.rest != nil {
		if count.u32(); count.more() {
			damaged("a section is longer than its content")
		}
	}
	w.sections[sectionStart] = nil

	w.Code = []byte(header)
	for _, id := range sectionOrder {
		if body := w.sections[id]; body != nil {
			w.Code = appendSized(append(w.Code, id), body)
		}
	}
	module := w.Module
	return &module, nil
}

func (w *rewriter) split(wasm []byte) {
	if !bytes.HasPrefix(wasm, []byte(header)) {
		refuse("not a WebAssembly core module of version 1; build it as one, not as a component")
	}
	last := -1
	for file := (reader{wasm[len(header):]}); file.more(); {
		id, body := file.u8(), file.sized()
		switch place := slices.Index(sectionOrder, id); {
		case id == sectionCustom:
			custom := reader{body}
			name := string(custom.sized())
			w.BuiltByGo = w.BuiltByGo || name == "go:buildid" || name == "producers" && bytes.Contains(body, []byte("Go cmd/compile"))
		case id == sectionTag:
			unsupported("exceptions")
		case place <= last:
			damaged("a section is unknown or out of order")
		default:
			last, w.sections[id] = place, body
		}
	}
}

// rewrite replaces a section, which is a list of n items, by what f makes of it.
func (w *rewriter) rewrite(id byte, f func(r *reader, n uint32) []byte) {
	r := &reader{w.sections[id]}
	if r.rest == nil {
		r.rest = []byte{0}
	}
	w.sections[id] = f(r, r.count())
	if r.more() {
		damaged("a section is longer than its content")
	}
}

func (w *rewriter) typeSection(r *reader, n uint32) []byte {
	out := append(appendU32(nil, n+2), r.rest...)
	valueTypes := func() string {
		list := r.sized()
		if len(list) > maxSignature {
			refuse("a function has more than %d parameters or results", maxSignature)
		}
		for each := (reader{list}); each.more(); {
			each.valueType()
		}
		return string(list)
	}
	for range n {
		if r.u8() != 0x60 {
			unsupported("garbage-collected types")
		}
		w.types = append(w.types, Signature{valueTypes(), valueTypes()})
	}
	return append(append(out, 0x60, 2, typeI32, typeI32, 0), switchboardType...)
}

func (w *rewriter) typeIndex(index uint32) uint32 {
	if uint64(index) >= uint64(len(w.types)) {
		refuse("names type %d, which it does not have", index)
	}
	return index
}

// function maps a guest's function index past the added import.
func (w *rewriter) function(index uint32) uint32 {
	if uint64(index) >= uint64(len(w.functions)) {
		refuse("names function %d, which it does not have", index)
	}
	if index >= uint32(len(w.Imports)) {
		return index + 1
	}
	return index
}

func (w *rewriter) global(index uint32) uint32 {
	if index >= w.globals {
		refuse("names global %d, which it does not have", index)
	}
	return index
}

func (w *rewriter) importSection(r *reader, n uint32) []byte {
	out := append(appendU32(nil, n+1), r.rest...)
	for range n {
		module, name := string(r.sized()), string(r.sized())
		if r.u8() != kindFunction || strings.HasPrefix(module, Namespace) {
			refuse("imports %q, which this server does not provide; a module defines its own memory, tables and globals", module+"."+name)
		}
		index := w.typeIndex(r.u32())
		w.functions = append(w.functions, index)
		w.Imports = append(w.Imports, Function{module, name, w.types[index]})
	}
	out = append(appendSized(appendSized(out, Namespace), RefuelImport), kindFunction)
	return appendU32(out, uint32(len(w.types)))
}

func (w *rewriter) functionSection(r *reader, n uint32) []byte {
	types := r.rest
	for range n {
		w.functions = append(w.functions, w.typeIndex(r.u32()))
	}
	if w.table != nil {
		return appendU32(append(appendU32(nil, n+1), types...), uint32(len(w.types)+1))
	}
	return append(appendU32(nil, n), types...)
}

func limits(r *reader) (least, most uint32) {
	switch r.u8() {
	case 0:
		return r.u32(), 1<<32 - 1
	case 1:
		return r.u32(), r.u32()
	case 2, 3:
		unsupported("threads")
	default:
		unsupported("64-bit addresses")
	}
	return 0, 0
}

// tableSection gives every table a maximum, since tables live on the host's heap.
func tableSection(r *reader, n uint32) []byte {
	out := appendU32(nil, n)
	for range n {
		element := r.valueType()
		least, most := limits(r)
		if n > maxTables || least > maxTableEntries {
			refuse("has more than %d tables, or one of more than %d entries", maxTables, maxTableEntries)
		}
		out = appendU32(appendU32(append(out, element, 1), least), min(most, maxTableEntries))
	}
	return out
}

func (w *rewriter) memorySection(r *reader, n uint32) []byte {
	out := append(appendU32(nil, n), r.rest...)
	if n > 1 {
		unsupported("several memories")
	}
	for range n {
		pages, _ := limits(r)
		w.MemoryBytes = uint64(pages) * PageBytes
	}
	return out
}

// constant copies a constant expression. With no imported globals, it is one instruction.
func (w *rewriter) constant(out []byte, r *reader) []byte {
	start := r.rest
	switch op := r.u8(); op {
	case opI32Const:
		r.leb(5)
	case opI64Const:
		r.leb(10)
	case opF32Const:
		r.take(4)
	case opF64Const:
		r.take(8)
	case opRefNull:
		r.valueType()
	case opRefFunc:
		out, start = appendU32(append(out, op), w.function(r.u32())), nil
	case opVector:
		if r.take(17)[0] != vectorConst {
			unsupported("extended constant expressions")
		}
	default:
		unsupported("extended constant expressions")
	}
	if start != nil {
		out = append(out, start[:len(start)-len(r.rest)]...)
	}
	if r.u8() != opEnd {
		unsupported("extended constant expressions")
	}
	return append(out, opEnd)
}

func (w *rewriter) globalSection(r *reader, n uint32) []byte {
	total := n + addedGlobals + uint32(len(w.references))
	if total > maxGlobals {
		refuse("has more than %d globals and function references", maxGlobals)
	}
	out := appendU32(nil, total)
	for range n {
		out = w.constant(append(out, r.valueType(), r.u8()), r)
	}
	out = append(out, typeI64, 1, opI64Const, 0, opEnd, typeI32, 1, opI32Const, 0, opEnd)
	for _, function := range w.references {
		out = append(appendU32(append(out, typeFunction, 0, opRefFunc), function), opEnd)
	}
	return out
}

// reference is an added global that refers to a function. Code reads that in
// place of running ref.func, for which wazero allocates on the host every time.
func (w *rewriter) reference(function uint32) uint32 {
	i := slices.Index(w.references, function)
	if i < 0 {
		if i = len(w.references); i > maxGlobals {
			refuse("has more than %d function references", maxGlobals)
		}
		w.references = append(w.references, function)
	}
	return w.globals + addedGlobals + uint32(i)
}

func (w *rewriter) exportSection(r *reader, n uint32) []byte {
	var out []byte
	var total uint32
	add := func(name string, kind byte, index uint32) {
		out = appendU32(append(appendSized(out, name), kind), index)
		total++
	}
	for range n {
		name, kind, index := string(r.sized()), r.u8(), r.u32()
		switch {
		case strings.HasPrefix(name, Namespace):
			refuse("exports %q, a name that the server keeps for itself; rename it", name)
		case kind == kindFunction:
			add(name, kind, w.function(index))
			w.Exports = append(w.Exports, Function{Name: name, Signature: w.types[w.functions[index]]})
		case kind == kindGlobal:
			add(name, kind, w.global(index))
		default:
			add(name, kind, index)
			w.ExportsMemory = w.ExportsMemory || kind == kindMemory && name == "memory"
		}
	}
	add(FuelExport, kindGlobal, w.globals)
	if w.BuiltByGo {
		add(StackExport, kindGlobal, 0)
	}
	if start := (reader{w.sections[sectionStart]}); start.rest != nil {
		index := start.u32()
		add(StartExport, kindFunction, w.function(index))
		if w.types[w.functions[index]] != (Signature{}) || start.more() {
			damaged("its start function has parameters or results")
		}
	}
	return append(appendU32(nil, total), out...)
}

func (w *rewriter) elementSection(r *reader, n uint32) []byte {
	const inactive, explicit, expressions = 1, 2, 4
	out, total := appendU32(nil, n), n
	for range n {
		flags := r.u32()
		if flags > inactive|explicit|expressions {
			damaged("an element segment is of an unknown kind")
		}
		out = appendU32(out, flags)
		if flags&inactive == 0 {
			if flags&explicit != 0 {
				out = appendU32(out, r.u32())
			}
			out = w.constant(out, r)
		}
		if typed := flags&(inactive|explicit) != 0; typed && flags&expressions != 0 {
			out = append(out, r.valueType())
		} else if typed {
			out = append(out, r.u8())
		}
		items := r.count()
		if total += items; total > maxElements {
			refuse("has more than %d table elements", maxElements)
		}
		out = appendU32(out, items)
		for range items {
			if flags&expressions != 0 {
				out = w.constant(out, r)
			} else {
				out = appendU32(out, w.function(r.u32()))
			}
		}
	}
	return out
}

// dataSection moves active segments to the image. Where code can name segments,
// each leaves an empty one behind, which is what it becomes once it is applied.
func (w *rewriter) dataSection(r *reader, n uint32) []byte {
	const passive = 1
	out := appendU32(nil, n)
	for range n {
		flags := r.u32()
		if flags == passive {
			out = appendSized(append(out, passive), r.sized())
			continue
		}
		if flags > 2 || flags == 2 && r.u32() != 0 {
			unsupported("several memories")
		}
		op, offset, end := r.u8(), uint64(uint32(r.signed())), r.u8()
		if op != opI32Const || end != opEnd {
			unsupported("extended constant expressions")
		}
		data := r.sized()
		top := offset + uint64(len(data))
		if top > w.MemoryBytes {
			damaged("its data lies outside its memory")
		}
		if missing := int(top) - len(w.Image); missing > 0 {
			w.Image = append(w.Image, make([]byte, missing)...)
		}
		copy(w.Image[offset:], data)
		out = append(out, passive, 0)
	}
	if w.sections[sectionDataCount] == nil {
		return nil
	}
	return out
}
