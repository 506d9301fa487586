package plugins

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// sliceFuel is handed out at a time. Between slices the guest is back in Go,
	// where the scheduler and the garbage collector can interrupt it.
	sliceFuel         = 20_000
	exchangesPerSlice = 16
	hostCallFuel      = 50
	bytesPerFuel      = 16
	// zoneFuel is given for each byte of a list of zones that is longer than shortZoneList.
	zoneFuel, shortZoneList = 64, 16 << 10
	// timePerFuel backs fuel up where a unit is dear: cache misses, or the engine's work on queries.
	timePerFuel = 10 * time.Nanosecond
	minCallTime = 200 * time.Millisecond
	// A Go guest that is out of fuel runs on for some short slices, until it
	// reaches a place where its stack can be read and shows its author's code.
	graceSlices = 400
	graceFuel   = 101
)

// A tank meters one call.
type tank struct {
	gauge           api.MutableGlobal // what is left of the slice; the guest counts it down
	budget, granted int64
	grace           int
	stopwatch       stopwatch
	// listed holds the maps for whose zones the budget has been raised.
	listed []string
}

func (t *tank) fill(budget int64) {
	t.budget, t.granted = budget, min(budget, sliceFuel)
	t.gauge.Set(uint64(t.granted))
	t.listed = nil
}

// payForZones raises the budget by what it takes to read a map's zones, whose number is not the module's choice.
// It does so once for each map, so that a loop which asks for them still runs out.
func (t *tank) payForZones(records, reply []byte) {
	if len(reply) <= shortZoneList {
		return
	}
	var last abi.Op
	var mapName []byte
	for r := abi.Records(records); r.Next(); {
		last = r.Op()
		if last == abi.OpZones {
			mapName = r.Bytes()
		}
	}
	if last == abi.OpZones && !slices.Contains(t.listed, string(mapName)) {
		t.listed = append(t.listed, string(mapName))
		t.budget += zoneFuel * int64(len(reply))
	}
}

func (t *tank) burnt() int64 { return t.granted - int64(t.gauge.Get()) }

func (t *tank) grant(fuel int64) {
	t.granted = t.burnt() + fuel
	t.gauge.Set(uint64(fuel))
}

// charge takes fuel for a host function's work. It does not return to a guest that has faulted.
func (c *wasmCopy) charge(fuel int) {
	left := int64(c.gauge.Get()) - int64(fuel)
	c.gauge.Set(uint64(left))
	if left < 0 {
		c.sample(inHostCall, 0)
		c.nextSlice()
	}
	if c.fault != nil {
		c.stop(c.fault)
	}
}

// nextSlice grants more fuel or notes a fault.
func (c *wasmCopy) nextSlice() {
	allowed := max(time.Duration(c.budget)*timePerFuel, minCallTime)
	switch left := c.budget - c.burnt(); {
	case c.fault != nil:
	case c.state.Load()&closed != 0:
		c.stop(closedFault())
	case left < 0:
		c.fault = &Fault{Kind: "fuel", Message: fmt.Sprintf("it burnt all %d units of fuel in one call; look for a loop without end, or raise the limit", c.budget)}
	case !c.fuelOnly && c.stopwatch.read() > allowed:
		c.fault = &Fault{Kind: "fuel", Message: fmt.Sprintf("it computed for more than %v in one call; look for a loop without end, or raise its fuel", allowed)}
	default:
		c.grant(min(left, sliceFuel))
		c.shortenSlice()
	}
}

// refuel is the import that metered code calls when its slice is used up.
func (c *wasmCopy) refuel(stack []uint64) {
	function, point := int(uint32(stack[0])), int(int32(stack[1]))
	c.sample(function, point)
	if c.nextSlice(); c.fault == nil {
		return
	}
	trace, telling := c.goStack(function, point)
	if trace != "" {
		c.fault.Stack = trace
	}
	// A large debt is for a bulk operation, which must not run.
	if c.grace++; telling && point != unknownPoint || !c.isGo() || c.grace > graceSlices || int64(c.gauge.Get()) < -sliceFuel {
		panic(errStopped)
	}
	c.grant(graceFuel)
}

// A stopwatch tells the processor time since its first reading, so that waiting for a core on a busy machine
// is not held against a guest. It leaves out the longest gap between two readings, since a virtual
// machine that is paused may count the pause as the work of the thread that was running.
type stopwatch struct {
	started               bool
	origin, last, longest time.Duration
}

func (s *stopwatch) read() time.Duration {
	if !s.started {
		runtime.LockOSThread()
		now := threadTime()
		*s = stopwatch{started: true, origin: now, last: now}
		return 0
	}
	return s.at(threadTime())
}

func (s *stopwatch) at(now time.Duration) time.Duration {
	s.longest = max(s.longest, now-s.last)
	s.last = now
	return now - s.origin - s.longest
}

func (s *stopwatch) stop() {
	if s.started {
		s.started = false
		runtime.UnlockOSThread()
	}
}
