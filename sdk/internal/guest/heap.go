//go:build wasip1

package guest

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Go collects by itself once a heap has doubled, or reached 4 MiB, in whichever call that happens. A copy forestalls
// it when the engine lets it tidy up. WASM never gives memory back and a server has thousands of quiet copies, so
// those collect early. The few busy ones gather more garbage, and so spend less of their time on it.
const (
	quietGarbage, busyGarbage = 128 << 10, 2 << 20
	quietTime                 = 2 * time.Second

	callsPerYield = 64
)

var (
	role  abi.Role
	calls uint32
	// kept is what the heap held after the set-up or the latest collection, which was at keptAt.
	kept   uint64
	keptAt time.Time
	stats  runtime.MemStats
)

// sizeHeap takes a copy's first input.
func sizeHeap(input []byte) {
	r := abi.Records(input)
	if r.Next() && r.Op() == abi.OpSetup {
		role = abi.Role(r.U8())
	}
	if role == abi.RoleBehaviour {
		// A worker's copies fill their heaps at one rate. With one setting they would all
		// collect in the same moment, and every NPC would wait for all of them.
		debug.SetGCPercent(75 + rand.IntN(75))
	}
}

// noteKept follows the set-up and each collection.
func noteKept() {
	runtime.ReadMemStats(&stats)
	kept, keptAt = stats.HeapAlloc, time.Now()
}

// yield runs before each call. Nothing preempts a WASM goroutine, so without it
// finalizers, spent timers and other goroutines would pile up for ever.
func yield() {
	calls++
	if calls%callsPerYield == 0 {
		runtime.Gosched()
	}
}

// The linter does not know that an export is a use.
var _ = tidy

//go:wasmexport hotbay_tidy
func tidy() {
	runtime.ReadMemStats(&stats)
	if role == abi.RoleBehaviour && stats.HeapAlloc > 2*busyGarbage {
		return // a worker is off the tick anyway, and a large one is best left to its own pace
	}
	allowed := uint64(busyGarbage)
	if time.Since(keptAt) >= quietTime {
		allowed = quietGarbage
	}
	if stats.HeapAlloc >= kept+max(allowed, kept/2) {
		runtime.GC()
		noteKept()
	}
}
