// Package catalogtest makes WASM modules that only state a manifest, and so compile at once.
package catalogtest

import (
	"encoding/binary"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Source returns a module that answers OpIdentify with its name, and every other call with the manifest.
func Source(m abi.Manifest) plugins.Source {
	var identity, manifest abi.Writer
	identity.Begin(abi.OpModule).Text(m.Name).Text(m.Version)
	m.Write(&manifest)
	first, second := identity.Done(), manifest.Done()

	const input = 1 << 15 // where a call is read to, and the room that it has
	sized := func(parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return append(binary.AppendUvarint(nil, uint64(len(body))), body...)
	}
	section := func(id byte, parts ...[]byte) []byte { return append([]byte{id}, sized(parts...)...) }
	i32 := func(n int) []byte { return []byte{0x41, byte(n) | 0x80, byte(n>>7) | 0x80, byte(n >> 14)} }
	exchange := func(out, outLen, in, inCap int) []byte {
		return slices.Concat(i32(out), i32(outLen), i32(in), i32(inCap), []byte{0x10, 0, 0x1a}) // call 0, drop
	}
	return plugins.Source{Code: slices.Concat(
		[]byte("\x00asm\x01\x00\x00\x00"),
		section(1, []byte{2, 0x60, 4, 0x7f, 0x7f, 0x7f, 0x7f, 1, 0x7f, 0x60, 0, 0}), // types
		section(2, []byte{1}, sized([]byte("hotbay")), sized([]byte("exchange")), []byte{0, 0}),
		section(3, []byte{1, 1}),    // one function
		section(5, []byte{1, 0, 1}), // one page of memory
		section(7, []byte{2}, sized([]byte("memory")), []byte{2, 0}, sized([]byte("hotbay_v1")), []byte{0, 1}),
		section(10, []byte{1}, sized(
			[]byte{0}, exchange(0, 0, input, input),
			i32(input), []byte{0x2f, 0, 4}, i32(int(abi.OpIdentify)), []byte{0x46, 0x04, 0x40}, // if the operation equals
			exchange(0, len(first), 0, 0), []byte{0x05}, // else
			exchange(len(first), len(second), 0, 0), []byte{0x0b, 0x0b},
		)),
		section(11, []byte{1, 0}, i32(0), []byte{0x0b}, sized(first, second)),
	)}
}
