package realm

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
)

// recordTries is how often a recording gives way to a swap before it gives up.
const recordTries = 5

type startJournal = func(*scene.Scene, *scene.Snapshot) scene.Journal

// Record starts a journal of a scene, which gets fresh copies of its WASM modules for it.
func (r *Realm) Record(ctx context.Context, sc *scene.Scene, start startJournal) (err error) {
	s := r.site(sc.Name())
	if s == nil {
		return scene.ErrClosed
	}
	for range recordTries {
		err = s.record(ctx, start)
		if !errors.Is(err, scene.ErrSwapped) {
			break
		}
	}
	return err
}

// Without lists the modules that the settings keep out of a scene.
func (r *Realm) Without(sc *scene.Scene) []string {
	s, plan := r.site(sc.Name()), r.Plan()
	return slices.DeleteFunc(plan.NamedModules(), func(module string) bool { return s == nil || plan.Runs(module, s.layoutIn(plan)) })
}

func (s *site) record(ctx context.Context, start startJournal) (err error) {
	var versions []*plugins.Module
	s.mu.Lock()
	for _, hash := range slices.Sorted(maps.Keys(s.versions)) {
		if m := s.versions[hash]; m.Runtime == plugins.WASM {
			m.Retain()
			defer m.Release()
			versions = append(versions, m)
		}
	}
	s.mu.Unlock()

	var fresh module.Copies
	for _, m := range versions {
		c, err := s.startCopy(ctx, m)
		if err != nil {
			fresh.Close()
			return err
		}
		fresh = append(fresh, c)
	}
	var spare module.Copies
	s.realm.Scheduler.Ask(s.Scene, func() { spare, err = s.Record(fresh, start) })
	spare.Close()
	return err
}
