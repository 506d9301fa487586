package journal

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A trial is a build that is tried on a journal.
type trial struct {
	patch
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
		case slices.ContainsFunc(r.trials, func(t *trial) bool { return t.manifest.Name == name }):
			return fmt.Errorf("%s: module %s is given twice", b.Name, name)
		}
		t := &trial{wasm: settings[name] != nil, lacksFiles: files[name] > 0 && len(b.Source.Files) == 0}
		t.manifest, t.adds = &m.Manifest, !t.wasm && !slices.Contains(r.header.Without, name)
		t.start = func(scene string, seed uint64) (plugins.Copy, error) { return r.modules.startCopy(m, scene, seed) }
		r.trials = append(r.trials, t)
	}
	return nil
}

// tryStarts runs the first tick on two worlds of their own, in which the builds and the versions that they
// replace have just been swapped in. A recording has no start event there, and every real swap has one.
func (r *run) tryStarts(coded []byte) error {
	snapshot := r.snapshot
	r.snapshot = nil
	o := replayOptions{maps: r.terrains, pieces: r.pieces, start: r.modules.start, log: slog.New(slog.DiscardHandler)}
	var patches []*patch
	repeatable := true
	for _, t := range r.trials {
		starts := func(sub abi.Subscription) bool { return sub.ID == abi.EventStart }
		if t.replaced != nil && slices.ContainsFunc(slices.Concat(t.manifest.Subscriptions, t.replaced.Subscriptions), starts) {
			o.restart, repeatable = append(o.restart, t.manifest.Name), repeatable && t.wasm
		}
		patches = append(patches, &patch{manifest: t.manifest, start: t.start, adds: t.adds})
	}
	if len(o.restart) == 0 {
		return nil
	}
	var worlds [2]*replayer
	for i := range worlds {
		world, err := newReplayer(snapshot, o)
		if err == nil {
			_, err = world.step(coded)
		}
		if err != nil {
			return err
		}
		worlds[i], o.patches = world, patches
	}
	faults := slices.DeleteFunc(worlds[1].faults, func(f replayedFault) bool { return f.Message != abi.EventStart })
	r.addFaults(worlds[1].number, faults)
	if repeatable {
		r.AtStart = append(r.AtStart, worlds[1].differences(worlds[0], maxDifferences)...)
	}
	return nil
}

func (t *trial) report(h Header) Tried {
	m := t.manifest
	tried := Tried{Name: m.Name, Version: m.Version, Place: "added", Changes: []string{}, Calls: t.calls}
	tried.Behaviours = slices.ContainsFunc(m.Provides, func(p abi.Provision) bool { return p.Role == abi.RoleBehaviour })
	if slices.Contains(h.Without, m.Name) {
		tried.Place = "excluded"
	} else if !t.adds || t.replaced != nil {
		tried.Place = "replaced"
	}
	if t.lacksFiles {
		tried.Changes = append(tried.Changes, "it has no data files, and the recorded version has some")
	}
	if t.replaced == nil {
		return tried
	}
	for _, a := range slices.Concat(t.replaced.Attributes, m.Attributes) {
		change := fmt.Sprintf("attribute %s was %s, and is %s", a.Name, declared(t.replaced, a.Name), declared(m, a.Name))
		if declared(t.replaced, a.Name) != declared(m, a.Name) && !slices.Contains(tried.Changes, change) {
			tried.Changes = append(tried.Changes, change)
		}
	}
	for _, sub := range m.Subscriptions {
		if id := sub.ID; senders(t.replaced, id) == abi.FromModules && sub.Senders&abi.FromClients != 0 {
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
