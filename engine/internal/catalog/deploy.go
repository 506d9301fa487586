package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A Deployment is a whole game.
type Deployment struct {
	Design  design.Parcel
	Sources []plugins.Source
	// Kept holds the hashes of further modules, which the sender knows to be running.
	Kept []string
	// Force is as in Terms. A DryRun prepares the swap, and then breaks it off.
	Force, DryRun bool
}

// Deployed is what a deployment has changed, or would.
type Deployed struct {
	Changes []Change
	// Fixed lists the keys that differ from the server's, and that only its own file can change.
	Fixed []string
	// Canaries names the modules whose canaries go on.
	Canaries []string
	Plan     *design.Plan
}

// Deploy makes a game the one that runs, as one swap. It unloads the modules that the game lacks.
func (c *Catalog) Deploy(ctx context.Context, game Deployment) (done Deployed, err error) {
	offered, err := c.Current().Plan.Unpack(game.Design)
	if err != nil {
		return done, err
	}
	changes, err := c.change(ctx, byOperator, func(ctx context.Context, d *draft) error {
		d.force, d.dry, d.deploys = game.Force, game.DryRun, true
		if err := d.redesign(ctx, offered); err != nil {
			return err
		}
		done.Plan = d.plan
		for i, src := range game.Sources {
			if err := d.deploy(ctx, src); err != nil {
				return &SourceError{i, err}
			}
		}
		err := d.keepOnly(game.Kept)
		done.Canaries = slices.DeleteFunc(slices.Sorted(maps.Keys(d.live)), func(name string) bool { return d.live[name].Canary == nil })
		return err
	})
	done.Changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Action == Unchanged })
	done.Fixed = offered.Origin.NeedsRestart(c.opts.Plan.Origin)
	return done, err
}

// deploy loads a source. Native code that the folder has brought is trusted, also with other data files.
func (d *draft) deploy(ctx context.Context, src plugins.Source) error {
	var file string
	if src.Runtime() == plugins.Process {
		code := plugins.Source{Code: src.Code}.Hash()
		for _, r := range d.state.Modules {
			if r.Current != nil && r.Current.Code == code {
				file = r.Current.File
			}
		}
	}
	if err := d.c.mayUpload(src); err != nil && file == "" {
		return err
	}
	m, err := d.c.open(ctx, d.plan, src)
	if err != nil {
		return err
	}
	return d.load(ctx, m, file)
}

// keepOnly unloads the modules that the draft has not loaded, but for those of some hashes.
func (d *draft) keepOnly(hashes []string) error {
	hashes = slices.Clone(hashes)
	for _, name := range slices.Sorted(maps.Keys(d.state.Modules)) {
		v := d.state.Modules[name].Current
		switch {
		case v == nil || slices.ContainsFunc(d.changes, func(c Change) bool { return c.Name == name }):
		case slices.Contains(hashes, v.Hash):
			hashes = slices.DeleteFunc(hashes, func(hash string) bool { return hash == v.Hash })
		default:
			if err := d.unload(name); err != nil {
				return err
			}
		}
	}
	if len(hashes) > 0 {
		return fmt.Errorf("%w: a module has been swapped while the game was being sent; deploy it again", ErrConflict)
	}
	return nil
}
