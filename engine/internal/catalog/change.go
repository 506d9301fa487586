package catalog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/plugins"
)

// An Action is what was done to a module or a document.
type Action string

// The actions.
const (
	Loaded      Action = "loaded"
	Replaced    Action = "replaced"
	Unchanged   Action = "unchanged"
	Unloaded    Action = "unloaded"
	RolledBack  Action = "rolled back"
	Quarantined Action = "quarantined"
	Resumed     Action = "resumed" // left quarantine, by a load of the same bytes
	Attached    Action = "attached"
	OnTrial     Action = "on trial" // as a canary
	Promoted    Action = "promoted"
)

// A Change is one thing that happened to a module or a document: a command's result, and a line of its history.
type Change struct {
	Time    time.Time `json:"time"`
	Name    string    `json:"name"`
	Action  Action    `json:"action"`
	Version string    `json:"version"`
	Runtime string    `json:"runtime"`
	Hash    string    `json:"hash"`
	Schema  uint32    `json:"schema"`
	// By is "operator", "folder" or "faults".
	By string `json:"by"`
	// Operator is the name of the one who has asked for it.
	Operator string `json:"operator,omitempty"`
	// Removed lists the data files that the version before had, and this one lacks. A history leaves them out.
	Removed []string `json:"removed,omitempty"`
	// Keys lists those of the settings that have changed, and Scenes where a canary runs.
	Keys   []string `json:"keys,omitempty"`
	Scenes []string `json:"scenes,omitempty"`
}

func (c Change) onProbation() bool {
	return (c.Action == Replaced || c.Action == Promoted) && time.Since(c.Time) <= probation
}

// String describes the change in a line.
func (c Change) String() string {
	line := fmt.Sprintf("%s %s %s (%.12s)", c.Action, c.Name, c.Version, c.Hash)
	switch {
	case len(c.Keys) > 0:
		return fmt.Sprintf("%s %s (%.12s): %s", c.Action, c.Name, c.Hash, listOf(c.Keys))
	case design.IsDocument(c.Name):
		return fmt.Sprintf("%s %s (%.12s)", c.Action, c.Name, c.Hash)
	case len(c.Removed) > 0:
		line += " without " + listOf(c.Removed)
	case len(c.Scenes) > 0:
		line += " in " + listOf(c.Scenes)
	}
	return line
}

const (
	byOperator = "operator"
	byFolder   = "folder"
	byFaults   = "faults"
	// byPeer is in no history: the node that has made the change has written that.
	byPeer = "peer"
)

type operatorKey struct{}

// AskedBy has the history name an operator for the changes that are made with the context.
func AskedBy(ctx context.Context, operator string) context.Context {
	return context.WithValue(ctx, operatorKey{}, operator)
}

// Unload pulls a module out. Its saved data and its versions stay.
func (c *Catalog) Unload(ctx context.Context, name string) (Change, error) {
	return only(c.change(ctx, byOperator, func(_ context.Context, d *draft) error { return d.unload(name) }))
}

// Debug swaps in the process that waits, under a debugger, at a loopback address.
// It is never stored: a rollback, a restart or its own faults bring back what ran before.
func (c *Catalog) Debug(ctx context.Context, address string) (Change, error) {
	return only(c.change(ctx, byOperator, func(ctx context.Context, d *draft) error {
		m, err := c.attach(ctx, address)
		if err != nil {
			return err
		}
		c.held[m] = struct{}{}
		return d.debug(m)
	}))
}

// attach gives the process the data files of the version that it stands in for. Which
// that is shows only when its settings are asked for, so a first try is broken off there.
func (c *Catalog) attach(ctx context.Context, address string) (*plugins.Module, error) {
	first, breakOff := context.WithCancel(ctx)
	defer breakOff()
	var files map[string][]byte
	settings := c.now.Load().plan.ModuleSettings
	m, err := c.opts.Host.Attach(first, address, nil, func(name string) []byte {
		if old, live := c.now.Load().live[name]; live && len(old.Module.Files) > 0 {
			files = old.Module.Files
			breakOff()
		}
		return settings(name)
	})
	if files == nil {
		return m, err
	} else if err == nil {
		m.Release()
	}
	return c.opts.Host.Attach(ctx, address, files, settings)
}

func only(changes []Change, err error) (Change, error) {
	if err != nil {
		return Change{}, err
	}
	return changes[0], nil
}

// A draft is a private copy of the snapshot that a change edits.
type draft struct {
	snapshot
	c  *Catalog
	by string
	// operator is the one who has asked for it, if any.
	operator string
	changes  []Change
	// force lets schemas break, and forced is what they have broken.
	force  bool
	forced []schema.Break
	// dry is set if the draft is only tried, and deploys if it is a whole game.
	dry, deploys bool
	// origin, if set, knows the lines of the settings that the draft has been offered.
	origin *design.Origin
	// seen is what it adds to the catalog's.
	seen design.Documents
}

func (d *draft) newChange(name string, action Action, v version) Change {
	return Change{
		Time: time.Now().UTC(), Name: name, Action: action, Version: v.Version, Runtime: v.Runtime, Hash: v.Hash, Schema: v.Schema,
		By: d.by, Operator: d.operator,
	}
}

// enter stores an edited record, with a line for its history.
func (d *draft) enter(r record, change Change) {
	d.changes = append(d.changes, change)
	if change.Action != Unchanged {
		change.Keys = change.Keys[:min(len(change.Keys), maxKeys)]
		r.History = pushed(r.History, change, maxHistory)
	}
	d.state.records(change.Name)[change.Name] = r
}

// note is enter for a module, whose earlier troubles are then over.
func (d *draft) note(name string, r record, action Action, v version) {
	d.enter(r, d.newChange(name, action, v))
	if action != Unchanged {
		delete(d.failed, name)
	}
	maps.DeleteFunc(d.state.Refused, func(_ string, f refusedFile) bool { return f.Module == name })
	if d.by != byOperator {
		return
	}
	// A file that was refused earlier must not overrule this command when it is tried again.
	for file, why := range d.refused {
		if why.module == name {
			d.state.Files[file] = seenFile{why.hash, name}
			delete(d.refused, file)
		}
	}
}

// load makes m the current version of its module. The file is "" for an upload.
func (d *draft) load(ctx context.Context, m *plugins.Module, file string) error {
	name := m.Manifest.Name
	if slices.ContainsFunc(d.changes, func(c Change) bool { return c.Name == name && c.Action != Unloaded }) {
		return fmt.Errorf("module %s is given twice; keep one of the two", name)
	}
	r, v := d.state.Modules[name], versionOf(m, file)
	if d.by == byFolder && r.rejects(m) {
		return fmt.Errorf("module %s %s was rolled back, so its file does not bring it back; give the mended module another version "+
			"in sdk.Register, or load this one with `hotbay module load`", name, v.Version)
	}
	old, running := d.live[name]
	action := Loaded
	switch {
	case r.Current == nil || r.Current.Hash != v.Hash:
		if running {
			action = Replaced
		}
		if r.Current != nil {
			r.Earlier = pushed(r.Earlier, *r.Current, maxEarlier)
		} else if last := len(r.Earlier) - 1; last >= 0 && r.Earlier[last].Hash == v.Hash {
			// What was unloaded is back, and a rollback must not return to this same version.
			r.Earlier = r.Earlier[:last]
		}
	case !running:
	case d.debugged[name]:
		action = Replaced
	case old.Quarantined:
		action = Resumed
	default:
		action = Unchanged
	}
	if action == Unchanged || action == Resumed {
		v.File = cmp.Or(file, r.Current.File)
	}
	entry, err := d.c.entryOf(ctx, d.plan, r, v)
	if err != nil {
		return err
	}
	if err := d.c.archive.putModule(v, m.Source()); err != nil {
		return err
	}
	d.put(name, r, action, v, entry)
	return nil
}

func (d *draft) put(name string, r record, action Action, v version, entry Entry) {
	removed := absent(d.dataFiles(name), entry.Module.Files)
	if action == Unchanged {
		entry = d.live[name] // with its canary
	} else {
		r.Canary = nil
	}
	r.Current, r.Quarantined, r.Manifest = &v, false, encodeManifest(entry.Module.Manifest)
	r.Rejected = slices.DeleteFunc(slices.Clone(r.Rejected), func(x rejection) bool { return x.covers(entry.Module) })
	if entry.Down == nil {
		r.Newest = &v
	}
	d.live[name] = entry
	delete(d.debugged, name)
	d.note(name, r, action, v)
	d.changes[len(d.changes)-1].Removed = removed
}

func (d *draft) unload(name string) error {
	r := d.state.Modules[name]
	var v version
	switch {
	case r.Current != nil:
		v = *r.Current
		r.Earlier = pushed(r.Earlier, v, maxEarlier)
	case d.debugged[name]:
		v = versionOf(d.live[name].Module, "")
	default:
		return fmt.Errorf("%w: module %q is not loaded; see `hotbay module list`", ErrUnknown, name)
	}
	r.Current, r.Quarantined, r.Manifest, r.Canary = nil, false, nil, nil
	delete(d.live, name)
	delete(d.debugged, name)
	d.note(name, r, Unloaded, v)
	return nil
}

func unknown(name string) error {
	return fmt.Errorf("%w: %q was never loaded; see `hotbay history`", ErrUnknown, name)
}

func (d *draft) quarantine(name string) {
	r, entry := d.state.Modules[name], d.live[name]
	r.Quarantined, entry.Quarantined = true, true
	r.Canary, entry.Canary = nil, nil
	d.live[name] = entry
	d.note(name, r, Quarantined, versionOf(entry.Module, ""))
}

// debug keeps the schema as it is, since no stored version could read what a
// debugged process had migrated.
func (d *draft) debug(m *plugins.Module) error {
	name := m.Manifest.Name
	r := d.state.Modules[name]
	var schema uint32
	if old, running := d.live[name]; running {
		schema = old.Module.Manifest.Schema
	} else if r.Newest != nil {
		schema = r.Newest.Schema
	}
	if m.Manifest.Schema != schema {
		return fmt.Errorf("module %s: the debugged process has schema %d and the server's data has schema %d; load a build of it first, then attach",
			name, m.Manifest.Schema, schema)
	}
	d.live[name] = Entry{Module: m, Down: d.live[name].Down}
	d.debugged[name], r.Canary = true, nil
	d.note(name, r, Attached, versionOf(m, ""))
	return nil
}

// entryOf opens version v of a recorded module, with the newer version that migrates data down to it.
func (c *Catalog) entryOf(ctx context.Context, plan *design.Plan, r record, v version) (entry Entry, err error) {
	newer := r.Newest != nil && r.Newest.Schema > v.Schema
	if newer && r.Newest.DownTo > v.Schema {
		return Entry{}, fmt.Errorf("module %s %s (%.12s) has schema %d, but %s (%.12s) has saved data as schema %d and %s; "+
			"load a version with schema %d that can migrate down to %d, and then load this one's file",
			v.Name, v.Version, v.Hash, v.Schema, r.Newest.Version, r.Newest.Hash, r.Newest.Schema, reach(*r.Newest), r.Newest.Schema, v.Schema)
	}
	if entry.Module, err = c.openStored(ctx, plan, v); err == nil && newer {
		entry.Down, err = c.openStored(ctx, plan, *r.Newest)
	}
	return entry, err
}

func reach(v version) string {
	if v.DownTo >= v.Schema {
		return "cannot migrate down"
	}
	return fmt.Sprintf("can migrate down only to %d", v.DownTo)
}
