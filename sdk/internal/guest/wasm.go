//go:build wasip1

package guest

import (
	"runtime/debug"
	"unsafe"
)

// maxStackBytes ends an endless recursion early, and with a trace.
const maxStackBytes = 1 << 20

// A Conn is a copy's line to the engine.
type Conn struct{ input, reply []byte }

var (
	conn    Conn
	handler Handler
)

func init() { debug.SetMaxStack(maxStackBytes) }

// Main returns at once: the engine calls a WASM module through its export.
func Main() {}

// Exchange hands records to the engine. The reply is valid until the next Exchange.
func (c *Conn) Exchange(records []byte) []byte {
	if len(records) == 0 {
		return nil
	}
	c.reply = transfer(records, c.reply)
	return c.reply
}

//go:wasmimport hotbay exchange
//go:noescape
func exchange(out *byte, outLen uint32, in *byte, inCap uint32) uint32

// transfer sends out, if there is any, and reads the pending input into in or a larger buffer.
func transfer(out, in []byte) []byte {
	n := int(exchange(unsafe.SliceData(out), uint32(len(out)), unsafe.SliceData(in), uint32(cap(in))))
	if n <= cap(in) {
		return in[:n]
	}
	in = resize(in, n)
	exchange(nil, 0, unsafe.SliceData(in), uint32(n))
	return in
}

// The linter does not know that an export is a use.
var _ = call

//go:wasmexport hotbay_v1
func call() {
	yield()
	conn.input = transfer(nil, conn.input)
	if handler == nil {
		if newCopy == nil {
			panic(unregistered)
		}
		sizeHeap(conn.input)
		handler = newCopy(&conn)
		defer noteKept()
	}
	if last := handler(conn.input); len(last) > 0 {
		exchange(unsafe.SliceData(last), uint32(len(last)), nil, 0)
	}
	if cap(conn.input)+cap(conn.reply) > keptBytes {
		conn.input, conn.reply = trim(conn.input), trim(conn.reply)
	}
}
