package plugins

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/hotbay-engine/hotbay/plugins/internal/gostack"
	"github.com/hotbay-engine/hotbay/plugins/internal/meter"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The bits of a wasmCopy's state. Whoever leaves it closed and not running
// frees it, so memory is never unmapped under running code.
const (
	running = 1 << iota
	closed
)

// errStopped unwinds a guest whose fault has been noted.
var errStopped = errors.New("stopped")

// wasmCopy is a running wasmProgram. It is also the context of its own
// calls, which is how a host function finds it without a lookup.
type wasmCopy struct {
	context.Context
	env
	program *wasmProgram
	module  api.Module
	entry   api.Function
	memory  linearMemory
	console console
	random  *rand.ChaCha8
	symbols *gostack.Table // found at the first fault or sample
	tank
	sampler
	state               atomic.Int32
	fuelUsed, footprint atomic.Uint64
	fault               *Fault
	initialized         bool
	// untidy is the fuel since the copy last tidied up, if it tidies. tidied is closed when it has.
	tidies      bool
	untidy      uint64
	tidied      chan struct{}
	collectedAt time.Time

	// The wall clock stands at now. The monotonic one also runs on when the guest sleeps.
	monotonic int64

	// Of the call under way.
	x             Exchanger
	pending       []byte
	sent, printed uint64
	exchanges     int
	exchanging    bool
}

func (p *wasmProgram) start(_ context.Context, e env) (startingCopy, error) {
	if p.memoryBytes > mib(e.limits.MemoryMiB) {
		return nil, fmt.Errorf("it starts with more than its %d MiB of memory; raise memory_mib", e.limits.MemoryMiB)
	}
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], e.seed)
	c := &wasmCopy{
		Context: context.Background(), env: e, program: p,
		console: console{log: e.log, scene: e.scene}, random: rand.NewChaCha8(seed), monotonic: int64(time.Second), tidies: p.tidies,
	}
	c.memory.large = e.role == abi.RoleBehaviour || e.role == abi.RoleRule
	if err := c.memory.reserve(p.image, p.memoryBytes, mib(e.limits.MemoryMiB)); err != nil {
		return nil, fmt.Errorf("cannot reserve memory for a copy: %w", err)
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return &c.memory })
	module, err := p.runtime.InstantiateModule(experimental.WithMemoryAllocator(c.Context, allocator),
		p.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(c.random))
	if err != nil {
		c.memory.release()
		return nil, fmt.Errorf("it cannot be instantiated: %w", err)
	}
	c.module, c.entry = module, module.ExportedFunction(entryExport)
	c.gauge = module.ExportedGlobal(meter.FuelExport).(api.MutableGlobal)
	p.snapshots.count(1)
	return c, nil
}

func (c *wasmCopy) setUp(input []byte, x Exchanger) error {
	if !c.initialized {
		c.initialized = true
		for _, name := range []string{meter.StartExport, initExport} {
			if err := c.count(c.run(name, c.limits.SetupFuel, c.now, nil, x)); err != nil {
				return err
			}
		}
	}
	return c.count(c.run(entryExport, c.limits.SetupFuel, c.now, input, x))
}

func (c *wasmCopy) Call(now time.Time, input []byte, x Exchanger) error {
	c.awaitTidy()
	burnt, err := c.run("", c.limits.Fuel, now, input, x)
	c.untidy += burnt
	return c.count(burnt, err)
}

func (c *wasmCopy) count(burnt uint64, err error) error {
	c.fuelUsed.Add(burnt)
	return err
}

// run calls an export if the guest has it, or with no name the entry point. It returns the fuel that this has burnt.
func (c *wasmCopy) run(export string, fuel uint64, now time.Time, input []byte, x Exchanger) (uint64, error) {
	if !c.state.CompareAndSwap(0, running) {
		return 0, closedFault()
	}
	defer c.leave()
	if c.fault != nil {
		return 0, c.fault
	}
	f := c.entry
	if export != "" {
		if f = c.module.ExportedFunction(export); f == nil {
			return 0, nil
		}
	}
	if now != c.now {
		if !c.now.IsZero() {
			c.advance(now.Sub(c.now))
		}
		c.now = now
	}
	c.x, c.pending, c.sent, c.printed, c.exchanges, c.memory.refused = x, input, 0, 0, 0, false
	c.fill(int64(fuel))
	c.follow(c.program.recorder.Load())
	err := f.CallWithStack(c, nil)
	burnt := c.burnt()
	c.sampled, c.due = c.sampled-burnt, c.due-burnt
	if size := uint64(len(c.memory.bytes)); size != c.footprint.Load() {
		c.footprint.Store(size)
	}
	switch {
	case c.exchanging:
		c.exchanging, c.fault = false, closedFault()
		panic(err) // wazero caught the Exchanger's panic, which is no fault of the module's
	case err != nil || c.fault != nil:
		c.fault = c.diagnose(err)
		return uint64(burnt), c.fault
	case c.printed > 0:
		c.console.settle()
	}
	return uint64(burnt), nil
}

func (c *wasmCopy) leave() {
	c.x, c.pending = nil, nil
	c.stopwatch.stop()
	if c.state.Add(-running) == closed {
		c.free()
	}
}

func (c *wasmCopy) Usage() Usage {
	return Usage{Fuel: c.fuelUsed.Load(), MemoryBytes: c.footprint.Load()}
}

// Close during a call stops that call, which then frees the copy.
func (c *wasmCopy) Close() {
	if c.state.Or(closed) == 0 {
		c.free()
	}
}

func (c *wasmCopy) free() {
	_ = c.module.Close(context.Background())
	c.memory.release()
	c.program.snapshots.count(-1)
	c.program, c.module, c.entry, c.gauge = nil, nil, nil, nil
	c.freed(c)
}

// stop ends the call from within a host function. An earlier fault stands.
func (c *wasmCopy) stop(f *Fault) {
	if c.fault == nil {
		c.fault = f
	}
	if c.fault.Stack == "" {
		c.fault.Stack, _ = c.goStack(inHostCall, 0)
	}
	panic(errStopped)
}

// view is a part of the guest's memory, valid until the guest runs again.
func (c *wasmCopy) view(pointer, size uint64) []byte {
	pointer = uint64(uint32(pointer))
	if size == 0 {
		return nil
	}
	if pointer+size > uint64(len(c.memory.bytes)) {
		c.stop(&Fault{Kind: "pointer", Message: fmt.Sprintf("it passed %d bytes at address %#x, outside its memory", size, pointer)})
	}
	return c.memory.bytes[pointer : pointer+size : pointer+size]
}

func (c *wasmCopy) exchange(stack []uint64) {
	out, in := c.view(stack[0], uint64(uint32(stack[1]))), c.view(stack[2], uint64(uint32(stack[3])))
	c.charge(hostCallFuel + len(out)/bytesPerFuel)
	if len(out) > 0 {
		// What the engine does for a record can cost any time, so the stopwatch is read often.
		if c.exchanges++; c.exchanges%exchangesPerSlice == 0 {
			c.nextSlice()
			c.charge(0)
		}
		if c.sent += uint64(len(out)); c.sent > mib(c.limits.RecordsMiB) {
			c.stop(recordsFault(c.limits))
		}
		c.exchanging = true
		reply, err := c.x.Exchange(out)
		c.exchanging, c.pending = false, reply
		if err != nil {
			c.stop(refusalFault(err))
		}
		c.payForZones(out, reply)
	}
	if len(c.pending) <= len(in) && len(c.pending) > 0 {
		c.charge(copy(in, c.pending) / bytesPerFuel)
	}
	stack[0] = uint64(len(c.pending))
}

// diagnose completes the fault of a call that wazero ended with err.
func (c *wasmCopy) diagnose(err error) *Fault {
	var report string
	if err != nil {
		report = err.Error()
	}
	cause, trace, _ := strings.Cut(strings.TrimPrefix(report, "wasm error: "), "\n")
	frames, f := tracedFunctions(trace), c.fault
	if f == nil {
		f = &Fault{Kind: "trap", Message: cause}
		switch cause {
		case "stack overflow":
			f.Kind, f.Message = "memory", stackOverflow
		case "out of bounds memory access":
			f.Kind, f.Message = "pointer", "it used an address outside its memory"
		}
		if len(frames) > 0 {
			f.Stack, _ = c.goStack(int(frames[0])-int(c.program.imports)-1, unknownPoint)
		}
	}
	if f.Stack == "" {
		f.Stack = c.program.nameFrames(frames)
	}
	if f = c.console.explain(f); c.memory.refused && f.Kind != "closed" {
		f.Kind, f.Message = "memory", fmt.Sprintf("it needed more than its %d MiB of memory; hold less, or raise memory_mib", c.limits.MemoryMiB)
	}
	return f
}
