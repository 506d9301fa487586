package plugins

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/google/pprof/profile"
)

func TestAProfileHasTheHotFunctionOnTopAndChangesNoFuel(t *testing.T) {
	m := newBench(t, Limits{}).open(source(WASM))
	// Each call is shorter than a slice of fuel, as most handlers are.
	work := func() (fuel uint64) {
		c := start(t, m, StartOptions{FuelOnly: true})
		for range 2000 {
			do(t, c, "shrub", "")
		}
		return c.Usage().Fuel
	}
	plain := work()

	var file bytes.Buffer
	ctx, end := context.WithCancel(t.Context())
	defer end()
	done := make(chan error, 1)
	go func() { done <- m.Profile(ctx, &file) }()
	eventually(t, "the profile begins", func() bool { return m.code.program.(*wasmProgram).recorder.Load() != nil })
	if err := m.Profile(ctx, io.Discard); !errors.Is(err, ErrProfiling) {
		t.Errorf("a second profile: %v", err)
	}
	if profiled := work(); profiled != plain {
		t.Errorf("it burnt %d with a profile and %d without", profiled, plain)
	}
	end()
	if err := <-done; err != nil {
		t.Fatal(err)
	}

	var hot uint64
	for _, s := range must(profile.Parse(&file)).Sample {
		in := func(name string) func(*profile.Location) bool {
			return func(l *profile.Location) bool { return l.Line[0].Function.Name == name }
		}
		if in("main.tree")(s.Location[0]) && slices.ContainsFunc(s.Location, in("main.(*module).do")) {
			hot += uint64(s.Value[0])
		}
	}
	if hot < plain/2 || hot > plain {
		t.Errorf("main.tree, under its caller, has %d of %d units of fuel", hot, plain)
	}
}

func TestAProfileOfAProcessIsRefused(t *testing.T) {
	wantError(t, newBench(t, Limits{}).open(source(Process)).Profile(t.Context(), io.Discard), "build a process as WASM")
}
