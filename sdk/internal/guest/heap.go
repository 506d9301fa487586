//go:build wasip1

package guest

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// Go lets a heap reach 4 MiB times its GC percentage before it collects, and
	// WASM never gives memory back. A server has thousands of scene copies with
	// almost nothing live, so those collect early until they hold more.
	smallHeapPercent = 25
	smallHeapBytes   = 2 << 20

	callsPerYield     = 64
	callsPerHeapCheck = 64 * callsPerYield
)

var (
	calls     uint32
	smallHeap bool
)

// sizeHeap takes a copy's first input.
func sizeHeap(input []byte) {
	r := abi.Records(input)
	if !r.Next() || r.Op() != abi.OpSetup {
		return
	}
	switch abi.Role(r.U8()) {
	case abi.RoleScene:
		smallHeap = true
		debug.SetGCPercent(smallHeapPercent)
	case abi.RoleBehaviour:
		// A worker's copies fill their heaps at one rate. With one setting they would all
		// collect in the same moment, and every NPC would wait for all of them.
		debug.SetGCPercent(75 + rand.IntN(75))
	}
}

// tidy runs before each call. Nothing preempts a WASM goroutine, so without a
// yield finalizers, spent timers and other goroutines would pile up for ever.
func tidy() {
	if calls++; calls%callsPerYield != 0 {
		return
	}
	runtime.Gosched()
	if smallHeap && calls%callsPerHeapCheck == callsPerYield {
		var stats runtime.MemStats
		if runtime.ReadMemStats(&stats); stats.NextGC > smallHeapBytes {
			smallHeap = false
			debug.SetGCPercent(100)
		}
	}
}
