// Package wasmtest assembles small WASM modules, valid or not, for tests.
package wasmtest

import (
	"encoding/binary"
	"strings"
)

// A Module lists each section's encoded items. Function i has type 0 and is
// Bodies[i], which starts with its locals and ends with its end.
type Module struct {
	Types, Imports, Tables, Memories, Globals, Exports, Elements, Bodies, Data []string
	Start                                                                      string
}

// Number encodes an index, a count or a size.
func Number(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

// Sized encodes a name or another string of bytes.
func Sized(s string) string { return Number(len(s)) + s }

// Const encodes i32.const.
func Const(v int32) string {
	out := []byte{0x41}
	for ; v < -64 || v > 63; v >>= 7 {
		out = append(out, byte(v)|0x80)
	}
	return string(append(out, byte(v)&0x7f))
}

// Bytes is the module's file.
func (m Module) Bytes() []byte {
	file := "\x00asm\x01\x00\x00\x00"
	list := func(id string, items []string) {
		if len(items) > 0 {
			file += id + Sized(Number(len(items))+strings.Join(items, ""))
		}
	}
	var functions, code []string
	for _, body := range m.Bodies {
		functions, code = append(functions, "\x00"), append(code, Sized(body))
	}
	list("\x01", m.Types)
	list("\x02", m.Imports)
	list("\x03", functions)
	list("\x04", m.Tables)
	list("\x05", m.Memories)
	list("\x06", m.Globals)
	list("\x07", m.Exports)
	if m.Start != "" {
		file += "\x08" + Sized(m.Start)
	}
	list("\x09", m.Elements)
	if len(m.Data) > 0 {
		file += "\x0c" + Sized(Number(len(m.Data)))
	}
	list("\x0a", code)
	list("\x0b", m.Data)
	return []byte(file)
}
