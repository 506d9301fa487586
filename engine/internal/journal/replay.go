package journal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Options say how to replay.
type Options struct {
	// Modules are builds to try in place of the recorded ones of their names.
	Modules []Build
	// Cache is a folder for compiled modules; a temporary one by default.
	Cache string
	// Engine names this build, as a Header does.
	Engine string
	// Log takes what the scene and its modules log. It may be nil.
	Log *slog.Logger
}

// A Build is a built module, under the name that errors are to give it.
type Build struct {
	Name   string
	Source plugins.Source
}

// A run is one replay of a journal. It runs the recorded modules, whose every tick must match its hash.
// With builds to try, it runs those beside them, and compares the two worlds until they part.
type run struct {
	Options
	Report
	header   Header
	library  *library
	terrains []*scene.Terrain
	patches  []*scene.Patch
	// recorded is nil before the snapshot and after a divergence, and patched without builds to try.
	recorded, patched *scene.Replay
	firstTime         time.Time
}

// Replay runs a journal again. The report covers the ticks before an error too.
func Replay(ctx context.Context, journal io.Reader, o Options) (Report, error) {
	buffered := bufio.NewReader(journal)
	h, err := readHeader(buffered)
	if err != nil {
		return Report{}, err
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	r := &run{Options: o, header: h, Report: Report{Realm: h.Realm, Scene: h.Scene, Started: h.Started, Modules: []Tried{}, Faults: []Fault{}}}
	h.Limits.CacheMiB = 0
	host, err := plugins.NewHost(plugins.HostOptions{Dir: o.Cache, Limits: h.Limits, Logger: o.Log})
	if err != nil {
		return r.Report, err
	}
	defer host.Close()
	r.library = newLibrary(ctx, host)
	records, err := newReader(buffered)
	if err != nil {
		return r.Report, err
	}
	defer records.stream.Close()

	for ended := false; !ended && err == nil; err = cmp.Or(err, ctx.Err()) {
		var k kind
		var body []byte
		if k, body, err = records.next(); err == nil {
			ended, err = k == endRecord, r.take(k, body)
		}
	}
	return r.Report, r.finish(err)
}

func (r *run) current() *scene.Replay { return cmp.Or(r.patched, r.recorded) }

func (r *run) finish(err error) error {
	if r.current() == nil {
		return fmt.Errorf("it has no snapshot to start from: %w", cmp.Or(err, errors.New(r.End)))
	}
	if r.Cut = errors.Is(err, errCut); r.Cut {
		err = nil
	}
	r.Hash, r.Identical = fmt.Sprintf("%016x", r.current().Hash()), err == nil && r.Divergence == nil
	for i, p := range r.patches {
		r.Report.Modules[i].Added, r.Report.Modules[i].Calls = !p.Replaced, p.Calls
	}
	if err != nil {
		return fmt.Errorf("after %d good ticks: %w", r.Ticks, err)
	}
	return nil
}

func (r *run) take(k kind, body []byte) error {
	switch begun := r.current() != nil; {
	case k == mapRecord && !begun:
		var m maps.Map
		if err := m.UnmarshalBinary(body); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		t, err := scene.NewTerrain(&m)
		r.terrains = append(r.terrains, t)
		return err
	case k == codeRecord:
		c, err := readCode(body)
		if err == nil {
			r.library.add(c)
		}
		return err
	case k == snapshotRecord && !begun:
		return r.restore(body)
	case k == tickRecord && begun:
		return r.tick(body)
	case k == endRecord:
		r.End = string(body)
		return nil
	}
	return errDamaged
}

func (r *run) restore(snapshot []byte) error {
	for _, b := range r.Options.Modules {
		if err := r.openPatch(b); err != nil {
			return fmt.Errorf("%s: %w", b.Name, err)
		}
	}
	o := scene.ReplayOptions{Maps: r.terrains, Start: r.library.start, Log: r.Log}
	var patched *scene.Replay
	if len(r.patches) > 0 {
		var err error
		o.Patches = r.patches
		if patched, err = scene.NewReplay(snapshot, o); err != nil {
			return err
		}
		o.Patches, o.Log = nil, slog.New(slog.DiscardHandler)
	}
	recorded, err := scene.NewReplay(snapshot, o)
	if err == nil {
		r.recorded, r.patched = recorded, patched
	}
	return err
}

func (r *run) openPatch(b Build) error {
	m, err := r.library.host.Open(r.library.ctx, b.Source, func(name string) []byte { return r.library.settings[name] })
	if err != nil {
		return err
	}
	manifest := &m.Manifest
	switch {
	case len(manifest.Subscriptions) == 0 && manifest.Schema == 0:
		return fmt.Errorf("module %s has no handlers, and a replay runs nothing else: what behaviours, match rules and services did is part of the recording", manifest.Name)
	case slices.ContainsFunc(r.Report.Modules, func(t Tried) bool { return t.Name == manifest.Name }):
		return fmt.Errorf("module %s is given twice", manifest.Name)
	}
	r.patches = append(r.patches, &scene.Patch{Manifest: manifest, Start: func(scene string, seed uint64) (plugins.Copy, error) {
		return r.library.startCopy(m, scene, seed)
	}})
	r.Report.Modules = append(r.Report.Modules, Tried{
		Name: manifest.Name, Version: manifest.Version,
		Behaviours: slices.ContainsFunc(manifest.Provides, func(p abi.Provision) bool { return p.Role == abi.RoleBehaviour }),
	})
	return nil
}

func (r *run) tick(take []byte) error {
	if r.recorded != nil {
		if same, err := r.recorded.Step(take); err != nil {
			return err
		} else if !same {
			return r.mismatch()
		}
	}
	if r.patched != nil {
		if _, err := r.patched.Step(take); err != nil {
			return err
		}
	}
	if r.patched != nil && r.recorded != nil {
		if list := r.patched.Differences(r.recorded, maxDifferences); len(list) > 0 {
			r.Divergence, r.recorded = &Divergence{r.patched.Tick(), r.patched.Now().UTC(), list}, nil
		}
	}
	if r.Ticks == 0 {
		r.firstTime = r.current().Now()
	}
	r.addTick(r.current(), r.firstTime)
	return nil
}

func (r *run) mismatch() error {
	remedy := "that is a bug in Hotbay, which the journal will show to its makers"
	if r.header.Engine != r.Engine {
		remedy = fmt.Sprintf("it was recorded by Hotbay %s and this is %s, so replay it with the one that recorded it", r.header.Engine, r.Engine)
	}
	return fmt.Errorf("tick %d does not come out as recorded, with the recorded modules; %s", r.recorded.Tick(), remedy)
}
