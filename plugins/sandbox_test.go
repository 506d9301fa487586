package plugins

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/hotbay-engine/hotbay/plugins/internal/meter"
	"github.com/hotbay-engine/hotbay/plugins/internal/wasmtest"
)

func TestAWASMGuestIsSandboxed(t *testing.T) {
	m := newBench(t, Limits{}).open(source(WASM))

	t.Run("it has no files, environment or arguments", func(t *testing.T) {
		if got := do(t, start(t, m, StartOptions{}), "snoop", guestPath(WASM)); got != "true true 0 0" {
			t.Errorf("got %s", got)
		}
	})
	t.Run("its clock stands at the call's time, and sleep takes none", func(t *testing.T) {
		if got, want := do(t, start(t, m, StartOptions{}), "clock", ""), fmt.Sprint(epoch.UnixMilli(), " 1h0m0s"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	t.Run("its seed decides its results and fuel", func(t *testing.T) {
		play := func(seed uint64) (history []string) {
			c := start(t, m, StartOptions{Seed: seed})
			for range 3 {
				for range 1500 {
					do(t, c, "litter", "")
					Tidy(c)
				}
				history = append(history, do(t, c, "chance", ""), fmt.Sprint(c.Usage()))
			}
			return history
		}
		if first, same, other := play(1), play(1), play(2); !slices.Equal(first, same) || first[0] == other[0] {
			t.Errorf("seed 1 gave\n%v\nthen\n%v\nand seed 2\n%v", first, same, other)
		}
	})
	t.Run("its memory levels off, whether or not time passes", func(t *testing.T) {
		for _, step := range []time.Duration{0, 50 * time.Millisecond} {
			for _, deed := range []string{"litter", "leftovers"} {
				c, input, now := start(t, m, StartOptions{}), order(deed, ""), epoch
				for range 40_000 {
					if now = now.Add(step); c.Call(now, input, deaf) != nil {
						t.Fatal(c.Call(now, input, deaf))
					}
					Tidy(c)
				}
				if used := c.Usage().MemoryBytes; used > 8<<20 {
					t.Errorf("%s, %v apart: %d KiB", deed, step, used>>10)
				}
			}
		}
	})
	t.Run("a copy can be given more memory than its host gives", func(t *testing.T) {
		m := newBench(t, Limits{MemoryMiB: 8}).open(source(WASM))
		if _, err := try(start(t, m, StartOptions{Limits: &Limits{Fuel: 1e9}}), "keep", "8000"); kindOf(err) != "memory" {
			t.Errorf("got %v", err)
		}
		do(t, start(t, m, StartOptions{Limits: &Limits{Fuel: 1e9, MemoryMiB: 64}}), "keep", "8000")
	})
}

func TestAllOfWASIHasItsStandardSignature(t *testing.T) {
	r := wazero.NewRuntime(t.Context())
	defer r.Close(t.Context())
	for name, standard := range must(wasi_snapshot_preview1.NewBuilder(r).Compile(t.Context())).ExportedFunctions() {
		f, ok := hostFunction(meter.Function{Module: wasi_snapshot_preview1.ModuleName, Name: name})
		if !ok || !slices.Equal(valueTypes(f.Params), standard.ParamTypes()) || !slices.Equal(valueTypes(f.Results), standard.ResultTypes()) {
			t.Errorf("%s is missing or differs", name)
		}
	}
}

func TestWASICallsAreCheckedAndPaidFor(t *testing.T) {
	b := newBench(t, Limits{SetupFuel: 10_000})
	for _, c := range []struct {
		name string
		args []int32
		want string
	}{
		{"random_get", []int32{0, 100_000}, "fuel"},
		{"random_get", []int32{-4, 8}, "pointer"},
		{"poll_oneoff", []int32{0, 0, 2000, 0}, "fuel"},
		{"poll_oneoff", []int32{0, 0, -1, 0}, "pointer"},
		{"fd_write", []int32{1, 1000, 10_000, 0}, "fuel"},
		{"fd_write", []int32{1, 0, -1, 0}, "pointer"},
		{"fd_fdstat_get", []int32{1, 131_070}, "pointer"},
	} {
		_, err := b.Open(t.Context(), tiny(func(m *wasmtest.Module) {
			m.Types[1] = "\x60" + wasmtest.Sized(signature(wasi[c.name].params, "").Params) + "\x01\x7f"
			m.Imports[0] = wasmtest.Sized(wasi_snapshot_preview1.ModuleName) + wasmtest.Sized(c.name) + "\x00\x01"
			m.Bodies[0] = "\x00"
			for _, arg := range c.args {
				m.Bodies[0] += i32(arg)
			}
			m.Bodies[0] += "\x10\x00\x1a\x0b"
		}), nil)
		if kindOf(err) != c.want {
			t.Errorf("%s%v: got %v, want %s", c.name, c.args, err, c.want)
		}
	}
}
