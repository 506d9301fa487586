package catalog

import (
	"bytes"
	"context"
	"fmt"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

// open returns the module of a source under a plan's settings, compiled once for as long as it is held.
func (c *Catalog) open(ctx context.Context, plan *design.Plan, src plugins.Source) (*plugins.Module, error) {
	if m := c.holding(plan, src.Hash()); m != nil {
		return m, nil
	}
	m, err := c.opts.Host.OpenUnder(ctx, plan.Limits, src, plan.ModuleSettings)
	if err != nil {
		return nil, err
	}
	c.held[m] = struct{}{}
	return m, nil
}

func (c *Catalog) holding(plan *design.Plan, hash string) *plugins.Module {
	for m := range c.held {
		if m.Hash == hash && c.fits(m, plan) {
			return m
		}
	}
	return nil
}

// fits reports whether a module was opened under the settings and limits that a plan has for it.
func (c *Catalog) fits(m *plugins.Module, plan *design.Plan) bool {
	limits, err := c.opts.Host.Limits(plan.Limits)
	return err == nil && m.Limits == limits && bytes.Equal(m.Settings, plan.ModuleSettings(m.Manifest.Name))
}

// stored returns the source of a version, if this server may run it.
func (c *Catalog) stored(ctx context.Context, v version) (plugins.Source, error) {
	for m := range c.held {
		if m.Hash == v.Hash {
			return m.Source(), nil
		}
	}
	src, err := c.archive.module(ctx, v)
	if err == nil && v.File == "" && src.Runtime() != plugins.WASM && !c.opts.AllowProcessUpload {
		err = fmt.Errorf("it was uploaded, and %w", ErrNative)
	}
	return src, err
}

func (c *Catalog) openStored(ctx context.Context, plan *design.Plan, v version) (*plugins.Module, error) {
	if m := c.holding(plan, v.Hash); m != nil {
		return m, nil
	}
	src, err := c.stored(ctx, v)
	var m *plugins.Module
	if err == nil {
		m, err = c.open(ctx, plan, src)
	}
	if err == nil && m.Manifest.Name != v.Name {
		err = fmt.Errorf("it now calls itself %s; load it again", m.Manifest.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("module %s %s: %w", v.Name, v.Version, err)
	}
	return m, nil
}

// revive opens all that a module's record says is running.
func (c *Catalog) revive(ctx context.Context, plan *design.Plan, r record) (Entry, error) {
	entry, err := c.entryOf(ctx, plan, r, *r.Current)
	entry.Quarantined = r.Quarantined
	if err == nil && r.Canary != nil {
		entry.Canary = &Canary{Trial: r.Canary.Trial}
		entry.Canary.Module, err = c.openStored(ctx, plan, r.Canary.Version)
	}
	return entry, err
}

// trim frees the modules that nothing needs. The WASM version before the current one stays compiled, so that going back is quick.
func (c *Catalog) trim() {
	s := c.now.Load()
	needed := map[*plugins.Module]bool{}
	for _, e := range s.live {
		needed[e.Down] = true
		for _, m := range e.Versions() {
			needed[m] = true
		}
	}
	for _, r := range s.state.Modules {
		if last := len(r.Earlier) - 1; last >= 0 && r.Earlier[last].Runtime == plugins.WASM {
			needed[c.holding(s.plan, r.Earlier[last].Hash)] = true
		}
	}
	for m := range c.held {
		if !needed[m] {
			delete(c.held, m)
			m.Release()
		}
	}
	c.archive.forget(s.state)
}
