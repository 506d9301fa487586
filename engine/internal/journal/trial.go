package journal

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A trial is a build that is tried on a journal.
type trial struct {
	scene.Patch
	// wasm is set if the journal has the code of a module of its name, and lacksFiles if only that one has data files.
	wasm, lacksFiles bool
}

// openTrials reads through the journal first, since the module that a build stands in for, with its settings, may come late in it.
func (r *run) openTrials(records *reader) error {
	settings, files := map[string][]byte{}, map[string]int{}
	// The replay itself will meet whatever ends this.
	for k, body, err := records.next(); err == nil && k != endRecord && r.modules.ctx.Err() == nil; k, body, err = records.next() {
		if k == codeRecord {
			if c, err := readCode(body); err == nil {
				settings[c.name], files[c.name] = slices.Clone(c.settings), len(c.source.Files)
			}
		}
	}
	for _, b := range r.Options.Modules {
		m, err := r.modules.host.Open(r.modules.ctx, b.Source, func(name string) []byte { return settings[name] })
		if err != nil {
			return fmt.Errorf("%s: %w", b.Name, err)
		}
		name := m.Manifest.Name
		switch {
		case len(m.Manifest.Subscriptions) == 0 && m.Manifest.Schema == 0:
			return fmt.Errorf("%s: module %s has no handlers, and a replay runs nothing else: what behaviours, match rules and services did is part of the recording", b.Name, name)
		case slices.ContainsFunc(r.trials, func(t *trial) bool { return t.Manifest.Name == name }):
			return fmt.Errorf("%s: module %s is given twice", b.Name, name)
		}
		t := &trial{wasm: settings[name] != nil, lacksFiles: files[name] > 0 && len(b.Source.Files) == 0}
		t.Manifest, t.Adds = &m.Manifest, !t.wasm && !slices.Contains(r.header.Without, name)
		t.Start = func(scene string, seed uint64) (plugins.Copy, error) { return r.modules.startCopy(m, scene, seed) }
		r.trials = append(r.trials, t)
	}
	return nil
}

// tryStarts runs the first tick on two worlds of their own, in which the builds and the versions that they
// replace have just been swapped in. A recording has no start event there, and every real swap has one.
func (r *run) tryStarts(take []byte) error {
	snapshot := r.snapshot
	r.snapshot = nil
	o := scene.ReplayOptions{Maps: r.terrains, Start: r.modules.start, Log: slog.New(slog.DiscardHandler)}
	var patches []*scene.Patch
	repeatable := true
	for _, t := range r.trials {
		starts := func(sub abi.Subscription) bool { return sub.ID == abi.EventStart }
		if t.Replaced != nil && slices.ContainsFunc(slices.Concat(t.Manifest.Subscriptions, t.Replaced.Subscriptions), starts) {
			o.Restart, repeatable = append(o.Restart, t.Manifest.Name), repeatable && t.wasm
		}
		patches = append(patches, &scene.Patch{Manifest: t.Manifest, Start: t.Start, Adds: t.Adds})
	}
	if len(o.Restart) == 0 {
		return nil
	}
	var worlds [2]*scene.Replay
	for i := range worlds {
		world, err := scene.NewReplay(snapshot, o)
		if err == nil {
			_, err = world.Step(take)
		}
		if err != nil {
			return err
		}
		worlds[i], o.Patches = world, patches
	}
	faults := slices.DeleteFunc(worlds[1].Faults(), func(f scene.ReplayedFault) bool { return f.Message != abi.EventStart })
	if r.addFaults(worlds[1].Tick(), faults); repeatable {
		r.AtStart = append(r.AtStart, worlds[1].Differences(worlds[0], maxDifferences)...)
	}
	return nil
}

func (t *trial) report(h Header) Tried {
	m := t.Manifest
	tried := Tried{Name: m.Name, Version: m.Version, Place: "added", Changes: []string{}, Calls: t.Calls}
	tried.Behaviours = slices.ContainsFunc(m.Provides, func(p abi.Provision) bool { return p.Role == abi.RoleBehaviour })
	if slices.Contains(h.Without, m.Name) {
		tried.Place = "excluded"
	} else if !t.Adds || t.Replaced != nil {
		tried.Place = "replaced"
	}
	if t.lacksFiles {
		tried.Changes = append(tried.Changes, "it has no data files, and the recorded version has some")
	}
	if t.Replaced == nil {
		return tried
	}
	for _, a := range slices.Concat(t.Replaced.Attributes, m.Attributes) {
		change := fmt.Sprintf("attribute %s was %s, and is %s", a.Name, declared(t.Replaced, a.Name), declared(m, a.Name))
		if declared(t.Replaced, a.Name) != declared(m, a.Name) && !slices.Contains(tried.Changes, change) {
			tried.Changes = append(tried.Changes, change)
		}
	}
	for _, sub := range m.Subscriptions {
		if id := sub.ID; senders(t.Replaced, id) == abi.FromModules && sub.Senders&abi.FromClients != 0 {
			tried.Changes = append(tried.Changes, fmt.Sprintf("message %d was for modules alone, and now clients may send it", id))
		}
	}
	return tried
}

func declared(m *abi.Manifest, name string) string {
	var a abi.Attribute // as one that nobody declares
	if i := slices.IndexFunc(m.Attributes, func(a abi.Attribute) bool { return a.Name == name }); i >= 0 {
		a = m.Attributes[i]
	}
	return map[abi.Audience]string{abi.Server: "the server's", abi.Owner: "its owner's", abi.Public: "public"}[a.Audience] + " and " +
		map[abi.Keeping]string{abi.Durable: "durable", abi.Lazy: "lazy", abi.Unsaved: "unsaved"}[a.Keeping]
}

func senders(m *abi.Manifest, id uint16) (all abi.Senders) {
	for _, sub := range m.Subscriptions {
		if sub.ID == id && id >= abi.FirstMessage {
			all |= sub.Senders
		}
	}
	return all
}
