package plugins

import (
	"bytes"
	"io"
	"log/slog"
	"maps"
	"slices"
	"testing"
)

func FuzzASystemCallReturnsAnErrnoOrIsTheGuestsFault(f *testing.F) {
	names := slices.Sorted(maps.Keys(wasi))
	memory := make([]byte, 128)
	memory[0], memory[4] = 8, 5
	for i := range names {
		f.Add(uint8(i), uint32(1), uint32(0), uint32(1), uint32(64), memory)
	}
	m := newBench(f, Limits{}).open(versioned(1))
	f.Fuzz(func(t *testing.T, call uint8, a0, a1, a2, a3 uint32, memory []byte) {
		c, name := start(t, m, StartOptions{}).(*wasmCopy), names[int(call)%len(names)]
		c.console.log = newModuleLog(slog.New(slog.DiscardHandler), DefaultLimits())
		copy(c.memory.bytes, memory)
		c.fill(1 << 20)
		before := c.monotonic
		defer func() {
			if cause := recover(); cause != nil && (cause != any(errStopped) || c.fault == nil) {
				panic(cause)
			}
			if c.stopwatch.stop(); c.monotonic < before {
				t.Errorf("%s turned the clock back", name)
			}
		}()
		args := [9]uint64{uint64(a0), uint64(a1), uint64(a2), uint64(a3)}
		if e := wasi[name].call(c, args[:]); !slices.Contains([]errno{success, badFile, invalid, unsupported}, e) {
			t.Errorf("%s returned %d", name, e)
		}
	})
}

func FuzzAHandshakeIsFoundAmongWhateverAModulePrints(f *testing.F) {
	f.Add([]byte("starting\nno line end, at step 5"), uint16(1), []byte("later"))
	f.Add([]byte("x"), uint16(4090), []byte("1|2|tcp|second\n"))
	f.Fuzz(func(t *testing.T, before []byte, repeats uint16, after []byte) {
		const handshake = "1|1|unix|socket|grpc|\n"
		if len(before)*int(repeats) > 1<<16 || bytes.Contains(before, []byte("|")) {
			return
		}
		printed := slices.Concat(bytes.Repeat(before, int(repeats)), []byte(handshake), after)
		c := &child{console: console{log: newModuleLog(slog.New(slog.DiscardHandler), DefaultLimits())}}
		r, w := io.Pipe()
		rest := make(chan io.Reader)
		go func() { rest <- c.findHandshake(bytes.NewReader(printed), w) }()
		announced, _ := io.ReadAll(r)
		if left, _ := io.ReadAll(<-rest); string(announced) != handshake || c.abi.Load() != 1 || !bytes.Equal(left, after) {
			t.Errorf("it announced %.100q and left %.100q", announced, left)
		}
	})
}
