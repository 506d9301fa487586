package catalog

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Follow takes up what the shelf has and this catalog lacks: another node's change, or one of its own that was
// saved though its commit seemed to fail.
func (c *Catalog) Follow(ctx context.Context) error { return c.inTurn(ctx, c.follow) }

func (c *Catalog) follow(ctx context.Context) error {
	if c.opts.Shelf == nil {
		return nil
	}
	old := c.now.Load()
	revision, err := c.opts.Shelf.Revision(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	} else if revision == old.state.Revision {
		return nil
	}
	recorded, err := c.archive.record(ctx)
	if err != nil {
		return err
	}
	d, err := c.draftOf(ctx, recorded)
	if err != nil {
		return err
	}
	if recorded.Generation == old.state.Generation {
		c.now.Store(&d.snapshot)
		return nil
	}
	c.log.Info("taking up a swap from the database", "generation", recorded.Generation)
	return c.swap(ctx, d, func() error { return nil })
}

// draftOf opens what a record says, where that differs from what runs.
func (c *Catalog) draftOf(ctx context.Context, recorded state) (d *draft, err error) {
	old := c.now.Load()
	d = &draft{c: c, snapshot: old.clone()}
	d.state = recorded
	if d.plan, err = c.planOf(ctx, recorded, old.plan, nil); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(recorded.Modules)) {
		r := recorded.Modules[name]
		if d.plan == old.plan && reflect.DeepEqual(r, old.state.Modules[name]) {
			continue
		}
		delete(d.live, name)
		delete(d.debugged, name)
		delete(d.failed, name)
		if r.Current != nil {
			d.restore(ctx, name)
		}
	}
	d.orderSchemas()
	return d, ctx.Err()
}
