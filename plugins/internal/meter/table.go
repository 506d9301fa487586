package meter

// A Go guest's table lists all of its functions and never changes, yet each instance would hold its own, of 140 KiB.
// So its entries become the cases of one added function, the switchboard, which is called in place of call_indirect.

// goFunction is the signature of Go's functions, and switchboardType the encoding of that with the table's index added.
var goFunction = Signature{"\x7f", "\x7f"}

const switchboardType = "\x60\x02\x7f\x7f\x01\x7f"

// A fixedTable holds functions from an index on.
type fixedTable struct {
	offset    int64
	functions []uint32
}

// liftTable takes the table and its elements out of a Go guest, if they are as Go's linker writes them.
func (w *rewriter) liftTable() {
	const oneActiveSegment = "\x01\x00\x41"
	tables, elements := reader{w.sections[sectionTable]}, reader{w.sections[sectionElement]}
	if !w.BuiltByGo || !tables.more() || tables.count() != 1 || len(elements.rest) < 3 || string(elements.take(3)) != oneActiveSegment {
		return
	}
	table := &fixedTable{offset: elements.signed()}
	if elements.u8() != opEnd {
		return
	}
	for range elements.count() {
		table.functions = append(table.functions, elements.u32())
	}
	if len(table.functions) < maxNesting && !elements.more() {
		w.table, w.sections[sectionTable], w.sections[sectionElement] = table, nil, nil
	}
}

// switchboard is the added function's body. It does no work of its own that would need metering.
func (w *rewriter) switchboard() []byte {
	n := uint32(len(w.table.functions))
	body := []byte{0}
	for range n + 1 {
		body = append(body, opBlock, emptyBlock)
	}
	body = appendSigned(append(body, opLocalGet, 1, opI32Const), w.table.offset)
	body = appendU32(append(body, opI32Sub, opBrTable), n)
	for label := range n + 1 {
		body = appendU32(body, label)
	}
	for _, function := range w.table.functions {
		index := w.function(function)
		if w.types[w.functions[function]] == goFunction {
			body = append(appendU32(append(body, opEnd, opLocalGet, 0, opCall), index), opReturn)
		} else {
			body = append(body, opEnd, opUnreachable)
		}
	}
	return append(body, opEnd, opUnreachable, opEnd)
}
