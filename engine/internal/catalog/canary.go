package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A Trial says where a canary runs.
type Trial struct {
	// Scenes names scenes, instances, and templates, of whose new instances it takes Share percent.
	Scenes []string `json:"scenes"`
	Share  int      `json:"share"`
	// Open lists the instances that were open before it.
	Open []string `json:"open,omitempty"`
}

// A Canary is a version of a module that runs in some scenes only.
type Canary struct {
	Module *plugins.Module
	Trial
}

// trial is the record of a canary.
type trial struct {
	Version version `json:"version"`
	Trial
}

func (t *Trial) covers(scene string) bool {
	return slices.Contains(t.Scenes, scene) || slices.Contains(t.Scenes, world.Base(scene)) &&
		!slices.Contains(t.Open, scene) && xxhash.Sum64String(scene)%100 < uint64(t.Share)
}

// try makes m the canary of its module, in place of any other.
func (d *draft) try(m *plugins.Module, t Trial) error {
	name := m.Manifest.Name
	r, entry := d.state.Modules[name], d.live[name]
	if err := d.mayTry(m, t); err != nil {
		return fmt.Errorf("module %s cannot be a canary: %w", name, err)
	}
	v := versionOf(m, "")
	if err := d.c.archive.putModule(v, m.Source()); err != nil {
		return err
	}
	r.Canary, entry.Canary = &trial{v, t}, &Canary{m, t}
	d.live[name] = entry
	change := d.newChange(name, OnTrial, v)
	change.Scenes = t.Scenes
	d.enter(r, change)
	return nil
}

func (d *draft) mayTry(m *plugins.Module, t Trial) error {
	name := m.Manifest.Name
	entry, live := d.live[name]
	switch {
	case !live:
		return fmt.Errorf("no version of it runs; load it, and keep it to some scenes with `scenes` under [module.%s]", name)
	case entry.Quarantined || d.debugged[name]:
		return fmt.Errorf("the version to compare it with does not run; load it everywhere, or roll %s back first", name)
	case entry.Module.Hash == m.Hash:
		return fmt.Errorf("this version of %s runs everywhere already", name)
	case entry.Module.Manifest.Schema != m.Manifest.Schema:
		return fmt.Errorf("it migrates saved data from schema %d to %d, which the other scenes could not read; load it everywhere",
			entry.Module.Manifest.Schema, m.Manifest.Schema)
	case t.Share < 1 || t.Share > 100:
		return fmt.Errorf("its share is %d, and must be from 1 to 100 percent", t.Share)
	}
	for _, scene := range t.Scenes {
		switch l := d.plan.Layout(scene); {
		case l == nil || l.Name != scene && !d.plan.HasScene(scene) && !slices.Contains(t.Open, scene):
			return fmt.Errorf("there is no scene or template %.80q; see `hotbay scene list`", scene)
		case !d.plan.Runs(name, l):
			return fmt.Errorf("the settings keep it out of %s", scene)
		case t.Share < 100 && !slices.Contains(d.plan.World.Templates, scene):
			return fmt.Errorf("a share is one of a template's new instances, and %s is no template", scene)
		}
	}
	return nil
}

// Promote makes a module's canary the version that runs everywhere. It is an ErrConflict unless
// that has the label or the hash expected, if one is.
func (c *Catalog) Promote(ctx context.Context, name, expected string) (Change, error) {
	return only(c.change(ctx, byOperator, func(ctx context.Context, d *draft) error {
		r := d.state.Modules[name]
		if r.Canary == nil {
			return fmt.Errorf("%w: module %q has no canary; see `hotbay module list`", ErrUnknown, name)
		}
		v := r.Canary.Version
		if expected != "" && !v.is(expected) {
			return fmt.Errorf("%w: the canary of %s is now %s (%s), not %.64q", ErrConflict, name, v.Version, short(v.Hash), expected)
		}
		entry, err := d.c.entryOf(ctx, d.plan, r, v)
		if err != nil {
			return err
		}
		r.Earlier = pushed(r.Earlier, *r.Current, maxEarlier)
		d.put(name, r, Promoted, v, entry)
		return nil
	}))
}

// endTrial takes a module's canary away.
func (d *draft) endTrial(name string) {
	r, entry := d.state.Modules[name], d.live[name]
	if entry.Canary != nil {
		r.Rejected = pushed(r.Rejected, rejectionOf(r.Canary.Version, entry.Module), maxEarlier)
		entry.Canary = nil
		d.live[name] = entry
	}
	r.Canary = nil
	d.note(name, r, RolledBack, *r.Current)
}
