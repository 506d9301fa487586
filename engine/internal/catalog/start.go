package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A phase says when the folder is read, which decides whether the game may go on without a file that is refused.
type phase int

const (
	serving phase = iota
	restarting
	firstStart
)

func (c *Catalog) start(ctx context.Context, recorded state) error {
	c.phase, c.lastRun = restarting, c.lastRunIn(recorded)
	if len(recorded.Modules) == 0 && len(recorded.Refused) == 0 {
		c.phase = firstStart
	}
	defer func() { c.phase = serving }()
	// No module runs yet that could refuse what the folder has changed of the plan.
	d := &draft{c: c, by: byFolder, snapshot: snapshot{
		state: recorded.clone(), plan: c.opts.Plan,
		live: map[string]Entry{}, debugged: map[string]bool{}, failed: map[string]string{}, refused: map[string]refusal{},
	}}
	if before := recorded.Documents[design.SettingsName].Current; before != nil {
		d.plan = c.recordedSettings(ctx, *before)
	}
	d.offerAtStart(ctx, c.opts.Plan)
	var err error
	if d.plan, err = c.planOf(ctx, d.state, c.opts.Plan, nil); err != nil {
		return fmt.Errorf("the settings and maps that were last loaded: %w", err)
	}
	files, unlisted := listFolder(c.opts.Folder)
	c.warm(ctx, &d.snapshot, files)
	for _, name := range slices.Sorted(maps.Keys(d.state.Modules)) {
		if d.state.Modules[name].Current != nil {
			d.restore(ctx, name)
		}
	}
	d.noteManifests()
	d.orderSchemas()
	if recorded.Revision > 0 && len(d.changes) > 0 {
		d.state.Generation++
	}
	d.set = d.newSet()
	c.now.Store(&d.snapshot)
	if !reflect.DeepEqual(recorded, d.state) {
		if err := c.archive.save(ctx, recorded, &d.state); err != nil {
			return err
		}
	}
	maps.Copy(c.seen, d.seen)
	d.changes = slices.DeleteFunc(d.changes, func(c Change) bool { return c.Action == Loaded })
	c.announce(ctx, d)
	if unlisted != nil {
		c.log.Error("cannot read the modules folder", "error", unlisted)
	} else {
		c.applyFolder(ctx, files)
	}
	c.warnOfIgnored()
	return nil
}

// recordedSettings is a plan of which only the settings' document counts, for telling what has changed since.
func (c *Catalog) recordedSettings(ctx context.Context, v version) *design.Plan {
	doc, _ := c.archive.document(ctx, v) // without it, every key counts as changed
	return &design.Plan{Documents: design.Documents{design.SettingsName: doc}}
}

// warm opens what the start will need on every core, which no scene needs yet.
// Whatever fails here fails again in its turn, and is reported then.
func (c *Catalog) warm(ctx context.Context, s *snapshot, files map[string]moduleFile) {
	recorded, sources := s.state, map[string]plugins.Source{}
	for _, r := range recorded.Modules {
		if r.Current == nil {
			continue
		}
		if src, err := c.stored(ctx, *r.Current); err == nil {
			sources[r.Current.Hash] = src
		}
	}
	for name, f := range files {
		if src, err := f.read(); err == nil {
			if hash := src.Hash(); hash != recorded.Files[name].Hash && !c.passesOver(recorded, name, hash) &&
				c.holding(s.plan, hash) == nil {
				sources[hash] = src
			}
		}
	}
	var mu sync.Mutex
	var opens errgroup.Group
	opens.SetLimit(runtime.GOMAXPROCS(0))
	for _, src := range sources {
		opens.Go(func() error {
			m, err := c.opts.Host.OpenUnder(ctx, s.plan.Limits, src, s.plan.ModuleSettings)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				c.held[m] = struct{}{}
			}
			return err
		})
	}
	_ = opens.Wait()
}

// restore makes a recorded module live or, if it cannot run, lets its last manifest refuse for it.
func (d *draft) restore(ctx context.Context, name string) {
	c, r := d.c, d.state.Modules[name]
	entry, err := c.revive(ctx, d.plan, r)
	if err == nil {
		err = d.add(name, entry)
	}
	if err == nil {
		if r.Quarantined {
			c.log.Warn("module is in quarantine; load it again or roll it back", "module", name)
		}
		return
	}
	d.failed[name] = d.locate(err).Error()
	c.log.Error("module cannot start, so its messages are refused", "module", name, "error", d.failed[name])
	if manifest := decodeManifest(r.Manifest); manifest.Name == name {
		placeholder := c.opts.Host.Placeholder(manifest, r.Current.Hash, r.Current.Runtime)
		_ = d.add(name, Entry{Module: placeholder, Quarantined: true}) // one that does not fit is missing
	}
}

// add makes an entry live, unless it cannot run with the others.
func (s *snapshot) add(name string, entry Entry) error {
	s.live[name] = entry
	err := checkSet(s.live)
	if err != nil {
		delete(s.live, name)
	}
	return err
}

// noteManifests records the manifests as they are now, since they can follow the settings.
func (s *snapshot) noteManifests() {
	for name, e := range s.live {
		r := s.state.Modules[name]
		r.Manifest = encodeManifest(e.Module.Manifest)
		s.state.Modules[name] = r
	}
}

func encodeManifest(m abi.Manifest) []byte {
	var w abi.Writer
	m.Write(&w)
	return w.Done()
}

// decodeManifest returns the zero manifest for records that are missing or damaged.
func decodeManifest(records []byte) (m abi.Manifest) {
	r := abi.Records(records)
	for r.Next() {
		m.Read(&r)
	}
	if r.Err() != nil {
		return abi.Manifest{}
	}
	return m
}

// noteRefused records a refused file whose module has no version to fall back on. A game does without one that
// came while it ran, also after a restart, and without a stray file that is no module. Any other is required.
func (s *snapshot) noteRefused(file, module string, when phase) {
	for _, name := range []string{module, s.state.Files[file].Module} {
		if s.state.Modules[name].Current != nil {
			return
		}
	}
	before := s.state.Refused[file]
	isNew := module != "" && module != before.Module
	required := before.Required || when == firstStart || when == restarting && isNew
	s.state.Refused[file] = refusedFile{module, required}
}

// Missing is an error while a module that the game was started with has failed and its manifest is not known.
// Nothing can then stand in for its vetoes, so nobody may play.
func (c *Catalog) Missing() error {
	s := c.now.Load()
	var missing []error
	for _, name := range slices.Sorted(maps.Keys(s.failed)) {
		if _, live := s.live[name]; !live {
			missing = append(missing, fmt.Errorf("no player is let in until module %s starts; mend it, or unload it", name))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.state.Refused)) {
		if s.state.Refused[file].Required {
			missing = append(missing, fmt.Errorf("no player is let in until %s starts; mend it, or delete it", file))
		}
	}
	return errors.Join(missing...)
}

// amend changes a part of the snapshot that is not run. The caller has the turn.
func (c *Catalog) amend(f func(*snapshot)) {
	old := c.now.Load()
	s := old.clone()
	f(&s)
	if !reflect.DeepEqual(old.state, s.state) {
		if err := c.archive.save(c.life, old.state, &s.state); err != nil {
			c.log.Warn("the record of modules is out of date until the next swap", "error", err)
			s.state.Revision = old.state.Revision
		}
	}
	c.now.Store(&s)
}
