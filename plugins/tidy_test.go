package plugins

import (
	"runtime"
	"testing"
	"time"
)

func TestACopyThatTidiesUpNeverCollectsWithinACall(t *testing.T) {
	m := newBench(t, Limits{}).open(source(WASM))
	dearest := func(tidies bool) (fuel uint64) {
		c, input := start(t, m, StartOptions{}), order("litter", "")
		for n := range 20_000 {
			before := c.Usage().Fuel
			if err := c.Call(epoch.Add(time.Duration(n)*time.Millisecond), input, deaf); err != nil {
				t.Fatal(err)
			}
			fuel = max(fuel, c.Usage().Fuel-before)
			if tidies && n%50 == 0 {
				Tidy(c)
			}
		}
		return fuel
	}
	if tidy, untidy := dearest(true), dearest(false); tidy > untidy/4 {
		t.Errorf("the dearest call burnt %d with tidying, and %d without", tidy, untidy)
	}
}

func TestAModuleKeepsItsCodeOffTheHeapAndGivesItBack(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	if runtime.GOOS == "windows" {
		t.Skip("the code stays on the heap there")
	}
	src, b := source(WASM), newBench(t, Limits{})
	before := heap()
	m := b.open(Source{Code: append([]byte(nil), src.Code...)})
	if kept := heap() - before; runtime.GOOS == "linux" && kept > len(src.Code)/2 {
		t.Errorf("%d bytes of code keep %d on the heap", len(src.Code), kept)
	}
	m.Release()
	if m.Source().Hash() != src.Hash() {
		t.Error("its source is not what it was opened from")
	}
}
