package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"
)

// Peers are a realm's other nodes.
type Peers interface {
	// Rehearse has each call its catalog's Rehearse, and returns the first error. Follow has each call Follow, and waits a while.
	Rehearse(ctx context.Context, p Proposal) error
	Follow(ctx context.Context)
	Any() bool
}

// A Proposal is the record that a swap would write, with the files that the shelf lacks of it.
type Proposal struct {
	Record []byte
	Files  map[string][]byte
}

// rehearsalWait is how long a proposal waits for this node's own change, which may in turn be waiting for its sender.
const rehearsalWait = 10 * time.Second

// propose has the other nodes prepare a draft, and break that off.
func (c *Catalog) propose(ctx context.Context, d *draft) error {
	if c.opts.Peers == nil || d.by == byPeer || d.by == byFaults || !c.opts.Peers.Any() {
		return nil
	}
	had, needed := c.now.Load().state.files(), d.state.files()
	p := Proposal{Files: maps.Clone(c.archive.loose)}
	maps.DeleteFunc(p.Files, func(name string, _ []byte) bool { return had[name] || !needed[name] })
	d.state.Format = StateFormat
	var err error
	if p.Record, err = json.Marshal(d.state); err != nil {
		return err
	}
	return c.opts.Peers.Rehearse(ctx, p)
}

// Rehearse says why this node's scenes could not take another node's swap, or nil. It changes nothing.
func (c *Catalog) Rehearse(ctx context.Context, p Proposal) error {
	proposed, err := parseState(p.Record)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	busy := time.AfterFunc(rehearsalWait, cancel)
	err = c.inTurn(ctx, func(ctx context.Context) error {
		busy.Stop()
		maps.Copy(c.archive.loose, p.Files)
		failed := c.now.Load().failed
		d, err := c.draftOf(ctx, proposed)
		if err != nil {
			return err
		}
		for name, why := range d.failed {
			if _, before := failed[name]; !before {
				return errors.New(why)
			}
		}
		d.dry = true
		return c.swap(ctx, d, nil)
	})
	if errors.Is(err, context.Canceled) {
		return errors.New("another change is under way there; try again")
	}
	return err
}

// Revision is that of the record that this catalog runs.
func (c *Catalog) Revision() uint64 { return c.now.Load().state.Revision }

// had reports whether a module's or a document's history has a hash, which may be a short one.
func (s state) had(hash string) bool {
	for _, records := range []map[string]record{s.Modules, s.Documents} {
		for _, r := range records {
			if slices.ContainsFunc(r.History, func(c Change) bool { return short(c.Hash) == short(hash) }) {
				return true
			}
		}
	}
	return false
}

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
	d = &draft{c: c, by: byPeer, snapshot: old.clone()}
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
