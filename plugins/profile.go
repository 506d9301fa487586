package plugins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/google/pprof/profile"

	"github.com/hotbay-engine/hotbay/plugins/internal/gostack"
	"github.com/hotbay-engine/hotbay/plugins/internal/meter"
)

const (
	// sampleFuel is the mean distance between two samples. It varies, so that no loop keeps in step with it.
	sampleFuel = 50_000
	// maxStacks and maxLocations bound a profile. What does not fit is counted under one name.
	maxStacks, maxLocations = 20_000, 20_000
)

// Why a profile cannot be taken.
var (
	ErrNotProfiled = errors.New("only a running WASM module can be profiled; build a process as WASM, or use runtime/pprof in it")
	ErrProfiling   = errors.New("a profile of it is being taken; wait for that to end")
)

// Profile samples all of the module's copies until ctx ends, and then writes in pprof's format
// where they have burnt their fuel. It changes neither what they burn nor what they do.
func (m *Module) Profile(ctx context.Context, w io.Writer) error {
	if m.Runtime != WASM || m.hold() != nil {
		return ErrNotProfiled
	}
	defer m.Release()
	program := m.code.program.(*wasmProgram)
	r := newRecorder(m, program)
	if !program.recorder.CompareAndSwap(nil, r) {
		return ErrProfiling
	}
	<-ctx.Done()
	program.recorder.Store(nil)
	return r.finish().Write(w)
}

// A recorder gathers the samples of a program's copies.
type recorder struct {
	// names are those of a guest that is not Go, by function index.
	names map[uint32]string

	mu        sync.Mutex
	profile   *profile.Profile // nil once it is finished
	samples   map[string]*profile.Sample
	locations map[gostack.Frame]*profile.Location
}

func newRecorder(m *Module, program *wasmProgram) *recorder {
	fuel := &profile.ValueType{Type: "fuel", Unit: "count"}
	return &recorder{
		names:   meter.FunctionNames(program.original.read()),
		samples: map[string]*profile.Sample{}, locations: map[gostack.Frame]*profile.Location{},
		profile: &profile.Profile{
			SampleType: []*profile.ValueType{fuel}, PeriodType: fuel, Period: sampleFuel, TimeNanos: time.Now().UnixNano(),
			Mapping: []*profile.Mapping{{ID: 1, File: m.Manifest.Name, BuildID: m.Hash, HasFunctions: true}},
		},
	}
}

func (r *recorder) add(stack []gostack.Frame, fuel int64) {
	key := fmt.Sprint(stack)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.profile == nil {
		return
	}
	if r.samples[key] == nil && (len(r.samples) >= maxStacks || len(r.locations) >= maxLocations) {
		key, stack = "", []gostack.Frame{{Function: "(other stacks)"}}
	}
	if r.samples[key] == nil {
		sample := &profile.Sample{Value: []int64{0}}
		for _, frame := range stack {
			sample.Location = append(sample.Location, r.location(frame))
		}
		r.samples[key] = sample
		r.profile.Sample = append(r.profile.Sample, sample)
	}
	r.samples[key].Value[0] += fuel
}

func (r *recorder) location(frame gostack.Frame) *profile.Location {
	if r.locations[frame] == nil {
		p, id := r.profile, uint64(len(r.locations)+1)
		function := &profile.Function{ID: id, Name: frame.Function, Filename: frame.File}
		r.locations[frame] = &profile.Location{ID: id, Mapping: p.Mapping[0], Line: []profile.Line{{Function: function, Line: int64(frame.Line)}}}
		p.Function = append(p.Function, function)
		p.Location = append(p.Location, r.locations[frame])
	}
	return r.locations[frame]
}

func (r *recorder) finish() *profile.Profile {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.profile
	r.profile, r.samples, r.locations = nil, nil, nil
	p.DurationNanos = time.Now().UnixNano() - p.TimeNanos
	return p
}

// A sampler ends a copy's slice of fuel where a sample is due. Its distances
// run on from call to call, so that calls shorter than a slice are sampled too.
type sampler struct {
	recorder *recorder // nil unless a profile is being taken
	// sampled and due are the last sample and the next, in fuel since the call began.
	sampled, due int64
}

// follow starts a call's sampling, or ends the copy's if r is nil.
func (c *wasmCopy) follow(r *recorder) {
	if r != c.recorder {
		c.sampler = sampler{recorder: r, due: rand.Int64N(sampleFuel)}
	}
	c.shortenSlice()
}

func (c *wasmCopy) shortenSlice() {
	if c.recorder != nil && c.fault == nil && c.due < c.granted {
		c.grant(max(c.due-c.burnt(), 0))
	}
}

// sample notes where the guest stands, if a sample is due.
func (c *wasmCopy) sample(function, point int) {
	if c.recorder == nil || c.burnt() <= c.due {
		return
	}
	stack := c.goFrames(function, point)
	if len(stack) == 0 {
		index := uint32(function) + c.program.imports
		name, named := c.recorder.names[index]
		if function == inHostCall {
			name = "(calls to the engine)"
		} else if !named {
			name = fmt.Sprint("function ", index)
		}
		stack = []gostack.Frame{{Function: clip([]byte(name), 256)}}
	}
	c.recorder.add(stack, c.burnt()-c.sampled)
	c.sampled = c.burnt()
	c.due = c.sampled + rand.Int64N(2*sampleFuel)
}
