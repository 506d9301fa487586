package realm

import (
	"context"
	"errors"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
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
	layout   *design.Layout
	world    *world.Info
	// retunes is set if a version goes on under other settings.
	retunes bool
}

func everyModule(*abi.Manifest) bool { return true }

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
	c, err := s.plan(ctx, next, running, everyModule)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// plan starts a copy of each wanted module that belongs here and is not running already.
func (s *site) plan(ctx context.Context, next *catalog.Set, running map[string]*plugins.Module, wanted func(*abi.Manifest) bool) (*change, error) {
	c := &change{site: s, versions: map[string]*plugins.Module{}, schemas: map[string]uint32{}}
	c.layout, c.world = s.layoutIn(next.Plan), next.Plan.World
	// A scene takes generation 0 to mean that it has no modules yet.
	c.lineup = module.Lineup{Generation: next.Generation + 1}
	bind := func(m *plugins.Module) module.Version {
		bound := module.Version{Manifest: &m.Manifest, Hash: m.Hash}
		c.versions[m.Hash] = m
		if running[m.Hash] != m {
			c.retunes = c.retunes || running[m.Hash] != nil
			bound.Copy = s.newCopy(m)
			c.started = append(c.started, bound.Copy)
		}
		return bound
	}
	for _, m := range next.Manifests() {
		c.lineup.Declare(m)
	}
	for _, e := range next.Modules {
		m := &e.In(s.name).Manifest
		if len(m.Subscriptions) == 0 && m.Schema == 0 && e.Down == nil || !next.Plan.Runs(m.Name, c.layout) || !wanted(m) {
			continue
		}
		homeOnly := !slices.ContainsFunc(m.Subscriptions, func(sub abi.Subscription) bool { return sub.OnMirror })
		if e.Quarantined || homeOnly && s.mirror {
			// It gets no copy, and stays in the lineup so that its messages are refused with the reason.
			c.lineup.Modules = append(c.lineup.Modules, module.Version{Manifest: m, Hash: e.Module.Hash, Quarantined: true})
			continue
		}
		bound := bind(e.In(s.name))
		if e.Down != nil {
			down := bind(e.Down)
			bound.Down = &down
		}
		c.lineup.Modules, c.schemas[m.Name] = append(c.lineup.Modules, bound), m.Schema
	}
	if err := s.startCopies(ctx, c.started); err != nil {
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
	if !s.Switch(scene.Switch{Lineup: c.lineup, Layout: c.lay(), Done: func(result scene.Switched) { done <- result }}) {
		c.Abort()
		return
	}
	s.realm.Scheduler.AwaitTick(s.Scene)
	result := <-done
	result.Retired.Close()
	s.realm.retired.add(result.Used)
}

// lay notes the site's next layout, and returns what the scene must be told of it, or nil.
func (c *change) lay() *scene.Layout {
	s := c.site
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.layout == c.layout && s.world == c.world {
		return nil
	}
	anew := c.retunes || !slices.Equal(s.layout.Terrains, c.layout.Terrains)
	s.layout, s.world = c.layout, c.world
	return &scene.Layout{Settings: c.layout.Settings, World: c.world, Maps: c.layout.Terrains, Anew: anew}
}

// Abort implements catalog.Pending.
func (c *change) Abort() { c.started.Close() }
