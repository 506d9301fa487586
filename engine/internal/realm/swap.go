package realm

import (
	"context"
	"errors"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A change is a scene's next lineup, with the copies that were started for it.
type change struct {
	site     *site
	lineup   module.Lineup
	versions map[string]*plugins.Module
	schemas  map[string]uint32
	started  module.Copies
}

// Prepare implements catalog.Target.
func (s *site) Prepare(ctx context.Context, next *catalog.Set) (catalog.Pending, error) {
	s.mu.Lock()
	running, schemas := s.versions, s.schemas
	s.mu.Unlock()
	if running != nil {
		migrates := func(m *abi.Manifest) bool { return m.Schema != schemas[m.Name] }
		if err := s.rehearse(ctx, next, migrates); err != nil {
			return nil, err
		}
	}
	c, err := s.plan(ctx, next, running, func(*abi.Manifest) bool { return true })
	if err != nil {
		return nil, err
	}
	return c, nil
}

// plan starts a copy of each wanted module that belongs here and is not running already.
func (s *site) plan(ctx context.Context, next *catalog.Set, running map[string]*plugins.Module, wanted func(*abi.Manifest) bool) (*change, error) {
	c := &change{site: s, versions: map[string]*plugins.Module{}, schemas: map[string]uint32{}}
	// A scene takes generation 0 to mean that it has no modules yet.
	c.lineup = module.Lineup{Generation: next.Generation + 1}
	var err error
	bind := func(m *plugins.Module) module.Version {
		bound := module.Version{Manifest: &m.Manifest, Hash: m.Hash}
		c.versions[m.Hash] = m
		if running[m.Hash] == nil && err == nil {
			bound.Copy, err = s.startCopy(ctx, m)
		}
		if bound.Copy != nil {
			c.started = append(c.started, bound.Copy)
		}
		return bound
	}
	for _, e := range next.Modules {
		m := &e.Module.Manifest
		c.lineup.Declare(m)
		if len(m.Subscriptions) == 0 && m.Schema == 0 && e.Down == nil || !s.realm.Plan.runs(m.Name, s.layout) || !wanted(m) {
			continue
		}
		homeOnly := !slices.ContainsFunc(m.Subscriptions, func(sub abi.Subscription) bool { return sub.OnMirror })
		if e.Quarantined || homeOnly && s.Mirror() {
			// It gets no copy, and stays in the lineup so that its messages are refused with the reason.
			c.lineup.Modules = append(c.lineup.Modules, module.Version{Manifest: m, Hash: e.Module.Hash, Quarantined: true})
			continue
		}
		bound := bind(e.Module)
		if e.Down != nil {
			down := bind(e.Down)
			bound.Down = &down
		}
		c.lineup.Modules, c.schemas[m.Name] = append(c.lineup.Modules, bound), m.Schema
	}
	if err != nil {
		c.Abort()
		return nil, err
	}
	return c, nil
}

// rehearse runs the migrations that a swap would, on a snapshot, with copies of their own.
func (s *site) rehearse(ctx context.Context, next *catalog.Set, migrates func(*abi.Manifest) bool) error {
	c, err := s.plan(ctx, next, nil, migrates)
	if err != nil || len(c.started) == 0 {
		return err
	}
	defer c.Abort()
	var rehearsal *scene.Rehearsal
	s.realm.Scheduler.Ask(s.Scene, func() { rehearsal, err = s.Rehearsal(ctx) })
	if errors.Is(err, scene.ErrClosed) {
		return nil
	} else if err != nil {
		return err
	}
	return rehearsal.Run(c.lineup)
}

// Switch implements catalog.Pending.
func (c *change) Switch() {
	s := c.site
	// A new copy may fault in its first tick, and then its version must be at hand.
	s.hold(c.versions, c.schemas)
	done := make(chan scene.Switched, 1)
	if !s.Switch(c.lineup, func(result scene.Switched) { done <- result }) {
		c.Abort()
		return
	}
	s.realm.Scheduler.AwaitTick(s.Scene)
	(<-done).Retired.Close()
}

// Abort implements catalog.Pending.
func (c *change) Abort() { c.started.Close() }
