package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// lineOf is the place in the guest that ends with the comment mark, as a trace gives it.
func lineOf(mark string) string {
	lines := strings.Split(string(must(os.ReadFile(deeds+"/main.go"))), "\n")
	return fmt.Sprintf("deeds/main.go:%d", 1+slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "// "+mark) }))
}

func TestABadModuleLosesOnlyItsOwnCopy(t *testing.T) {
	const anywhere = "deeds/main.go:"
	cases := []struct{ deed, wasm, process, message, place string }{
		{"panic", "panic", "panic", "on purpose", lineOf("panic")},
		{"nil", "panic", "panic", "nil pointer", lineOf("nil")},
		{"aside", "panic", "panic", "aside", lineOf("aside")},
		{"loop", "fuel", "timeout", "without end", lineOf("loop")},
		{"spin", "fuel", "timeout", "without end", "main.(*module).misbehave"},
		{"busy", "fuel", "timeout", "without end", "main.(*module).misbehave"},
		{"tree", "fuel", "timeout", "without end", lineOf("tree")},
		{"queries", "fuel", "timeout", "without end", anywhere},
		{"block", "panic", "timeout", "", lineOf("block")},
		{"recurse", "memory", "memory", "stack overflow", lineOf("recurse")},
		{"hog", "memory", "memory", "memory", lineOf("hog")},
		{"wild", "pointer", "panic", "", lineOf("wild")},
		{"pointer", "pointer", "panic", "", "main.(*module).misbehave"},
		{"sends", "flood", "flood", "records_mib", lineOf("sends")},
		{"prints", "flood", "flood", "output_kib", anywhere},
		{"exit", "exit", "exit", "status 3", lineOf("exit")},
	}
	eachRuntime(t, func(t *testing.T, runtime string) {
		m := newBench(t, Limits{MemoryMiB: 32, ProcessMemoryMiB: 64}).open(source(runtime))
		healthy := start(t, m, StartOptions{})
		for _, c := range cases {
			t.Run(c.deed, func(t *testing.T) {
				kind, limits := c.wasm, Limits{}
				if runtime == Process {
					if kind = c.process; kind == "timeout" {
						limits.CallTimeoutMS = 300
					}
				}
				// On a slow machine, the limit on processor time would come before the fault that is meant.
				bad := start(t, m, StartOptions{Limits: &limits, FuelOnly: kind != "fuel"})
				if bad, ok := bad.(*socketCopy); ok {
					bad.patience = ms(patientMS)
				}
				_, err := try(bad, c.deed, "")
				if kindOf(err) != kind {
					t.Fatalf("got %v, want a fault of kind %s\n%s", err, kind, stackOf(err))
				}
				wantError(t, err, c.message)
				// A process that exits, or is killed for its output, leaves no trace.
				if silent := runtime == Process && (c.deed == "exit" || c.deed == "prints"); !silent && !strings.Contains(stackOf(err), c.place) {
					t.Errorf("the stack lacks %s:\n%s", c.place, stackOf(err))
				}
				if _, again := try(bad, "echo", ""); !errors.Is(again, err) {
					t.Errorf("the next call gave %v", again)
				}
				if got := do(t, healthy, "echo", "well"); got != "well" {
					t.Errorf("the healthy copy said %q", got)
				}
			})
		}
		if got := do(t, start(t, m, StartOptions{}), "count", ""); got != "1" {
			t.Errorf("a replacement counted %s", got)
		}
	})
}

func TestABadSetUpRefusesTheModule(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		b := newBench(t, Limits{SetupFuel: 30_000_000})
		m := b.open(source(runtime))
		for deed, want := range map[string]string{"refuse": "refused to start: no, thanks", "panic": "on purpose", "exit": "status 3", "ask": "record 100 during set-up"} {
			_, err := b.Open(t.Context(), source(runtime), setting(deed))
			wantError(t, err, "module guest", want)
		}

		c := must(m.launch(t.Context(), StartOptions{}))
		defer c.Close()
		if c, ok := c.(*socketCopy); ok {
			c.limits.SetupTimeoutMS = 100
		}
		_, err := m.ask(t.Context(), c, (&Module{Settings: []byte("loop")}).setupInput(StartOptions{}))
		if want := map[string]string{WASM: "fuel", Process: "timeout"}[runtime]; kindOf(err) != want {
			t.Errorf("a hang in set-up gave %v", err)
		}
	})
}

func TestAHungSetUpEndsWithItsContext(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		b := newBench(t, Limits{SetupFuel: maxFuel})
		ctx, cancel := context.WithCancel(t.Context())
		_, err := b.Open(ctx, source(runtime), func(string) []byte {
			time.AfterFunc(20*time.Millisecond, cancel)
			return []byte("loop")
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnEndlessLoopLetsTheHostCollectOnOneCore(t *testing.T) {
	eachRuntime(t, func(t *testing.T, kind string) {
		// The loop has no limit, so only the collection's end can end it.
		c := start(t, newBench(t, Limits{Fuel: maxFuel}).open(source(kind)), StartOptions{})
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		runtime.GC()
		var collected atomic.Bool
		var collector sync.WaitGroup
		collector.Go(func() {
			time.Sleep(10 * time.Millisecond)
			runtime.GC()
			collected.Store(true)
			c.Close()
		})
		if _, err := try(c, "spin", ""); kindOf(err) != "closed" || !collected.Load() {
			t.Errorf("got %v; collected: %v", err, collected.Load())
		}
		collector.Wait()
	})
}

func TestFuelStopsALoopWhileTheHostCollectsOnOneCore(t *testing.T) {
	c := start(t, newBench(t, Limits{}).open(source(WASM)), StartOptions{})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var collector sync.WaitGroup
	collector.Go(runtime.GC)
	before := c.Usage().Fuel
	_, err := try(c, "loop", "")
	collector.Wait()
	if burnt := c.Usage().Fuel - before; kindOf(err) != "fuel" || burnt > DefaultLimits().Fuel+graceSlices*graceFuel*2 {
		t.Errorf("got %v after %d fuel", err, burnt)
	}
}

func TestDearQueriesCannotOutlastTheCallsTime(t *testing.T) {
	c := start(t, newBench(t, Limits{}).open(source(WASM)), StartOptions{})
	queries := 0
	err := c.Call(epoch, order("queries", ""), exchangeFunc(func([]byte) ([]byte, error) {
		queries++
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for began := threadTime(); threadTime()-began < time.Millisecond; {
			runtime.KeepAlive(began)
		}
		return nil, nil
	}))
	if wantError(t, err, "fuel: it computed for more than 200ms"); queries > 250 {
		t.Errorf("%d queries of a millisecond each were answered", queries)
	}
}
