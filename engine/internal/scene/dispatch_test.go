package scene

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A laggard is a puppet whose every call takes a tenth of a second, and burns so much fuel.
type laggard struct {
	puppet
	fuel, calls uint64
}

func (l *laggard) Call(now time.Time, input []byte, x plugins.Exchanger) error {
	l.calls++
	time.Sleep(100 * time.Millisecond)
	return l.puppet.Call(now, input, x)
}

func (l *laggard) Usage() plugins.Usage { return plugins.Usage{Fuel: l.fuel * (1 + l.calls)} }

func TestAChainOfCallsFaultsForItsOwnWorkAndNotForAStalledMachine(t *testing.T) {
	for name, c := range map[string]struct {
		fuel     uint64
		refusals int
	}{"WASM that waits for a core": {1000, 0}, "WASM that computes": {15_000_000, 1}, "a slow process": {0, 1}} {
		synctest.Test(t, func(t *testing.T) {
			st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
			player := st.join()
			st.step()
			st.modules.Bound[0].Copy = &module.Copy{Copy: &laggard{fuel: c.fuel}}
			st.deadline = time.Now().Add(time.Hour) // as on the server's clock
			var w abi.Writer
			for range freeCalls + 1 {
				w.Begin(abi.OpSend).U8(uint8(abi.Call)).U64(0).Text("").U16(300).Bytes(nil)
			}
			player.command(&w)
			st.step()
			if player.refusals != c.refusals {
				t.Errorf("%s was refused %d times", name, player.refusals)
			}
		})
	}
}
