package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
)

const (
	// maxPreparing is how many targets prepare or abort at once.
	maxPreparing = 8
	// prepareTimeout bounds the preparation of all the targets for one swap.
	prepareTimeout = 2 * time.Minute
)

// inTurn runs f when every earlier change has ended. Its context also ends with the catalog.
func (c *Catalog) inTurn(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	err := c.turn.Acquire(ctx, 1)
	if err == nil {
		defer c.tellPeers(ctx)
		defer c.turn.Release(1)
		if err = c.life.Err(); err == nil {
			defer c.trim()
			err = f(ctx)
		}
	}
	if err != nil && c.life.Err() != nil {
		return ErrClosed
	}
	return err
}

// tellPeers comes after the turn, since another node may be waiting for that in one of its own.
func (c *Catalog) tellPeers(ctx context.Context) {
	if c.owesPeers.Swap(false) && c.opts.Peers != nil {
		c.opts.Peers.Follow(ctx)
	}
}

func (c *Catalog) change(ctx context.Context, by string, edit func(context.Context, *draft) error) (changes []Change, err error) {
	if by == byOperator {
		c.CatchUp(ctx)
	}
	err = c.inTurn(ctx, func(ctx context.Context) error {
		changes, err = c.apply(ctx, by, edit)
		return err
	})
	return changes, err
}

// overtakings is how often a change is made again on top of another server's.
const overtakings = 5

// apply edits a draft and makes it real, or changes nothing. The caller has the turn.
func (c *Catalog) apply(ctx context.Context, by string, edit func(context.Context, *draft) error) (changes []Change, err error) {
	for range overtakings {
		if err := c.follow(ctx); err != nil {
			return nil, err
		}
		d := &draft{c: c, by: by, snapshot: c.now.Load().clone(), force: by == byFolder && c.opts.ForceFolder}
		d.operator, _ = ctx.Value(operatorKey{}).(string)
		if err = edit(ctx, d); err == nil {
			err = d.refit(ctx)
		}
		if err == nil {
			err = c.commit(ctx, d)
		}
		if err == nil {
			maps.Copy(c.seen, d.seen)
			c.announce(ctx, d)
			return d.changes, nil
		} else if !errors.Is(err, errOvertaken) {
			return nil, d.locate(err)
		}
	}
	return nil, err
}

// commit makes a draft the catalog's snapshot.
func (c *Catalog) commit(ctx context.Context, d *draft) error {
	old := c.now.Load()
	record := func() error { return c.archive.save(ctx, old.state, &d.state) }
	switch {
	case !maps.Equal(old.live, d.live) || old.plan != d.plan:
		if err := cmp.Or(checkSet(d.live), d.recordSchemas()); err != nil {
			return err
		}
		d.state.Generation++
		if err := c.propose(ctx, d); err != nil {
			return fmt.Errorf("the swap was cancelled, and nothing changed: %w", err)
		}
		c.owesPeers.Store(!d.dry)
		return c.swap(ctx, d, record)
	case d.dry:
		return nil
	case !reflect.DeepEqual(old.state, d.state) || c.archive.mends():
		if err := record(); err != nil {
			return err
		}
	}
	c.now.Store(&d.snapshot)
	return nil
}

// announce logs a draft's changes, and passes on those that no operator asked for.
func (c *Catalog) announce(ctx context.Context, d *draft) {
	changes := slices.DeleteFunc(slices.Clone(d.changes), func(c Change) bool { return c.Action == Unchanged || d.dry })
	level := slog.LevelInfo
	if d.by == byFaults {
		level = slog.LevelError
	}
	for _, change := range changes {
		if design.IsDocument(change.Name) {
			c.log.Log(ctx, level, change.String(), "by", d.by)
			continue
		}
		attrs := []any{"module", change.Name, "version", change.Version, "runtime", change.Runtime, "hash", short(change.Hash), "by", d.by}
		if len(change.Removed) > 0 {
			attrs = append(attrs, "removed", listOf(change.Removed))
		}
		c.log.Log(ctx, level, "module "+string(change.Action), attrs...)
	}
	if len(d.forced) > 0 && !d.dry {
		c.log.Warn("a swap was forced, and its schema breaks older clients, posts or saved values", "breaks", listBreaks(d.forced), "by", d.by)
	}
	if d.by != byOperator && len(changes) > 0 && c.opts.Audit != nil {
		c.opts.Audit(changes)
	}
}

func (s *snapshot) clone() snapshot {
	return snapshot{
		set: s.set, schemas: s.schemas, plan: s.plan, pending: s.pending, state: s.state.clone(),
		live: maps.Clone(s.live), debugged: maps.Clone(s.debugged), failed: maps.Clone(s.failed), refused: maps.Clone(s.refused),
	}
}

// swap takes every target to a draft. record is the point of no return.
func (c *Catalog) swap(ctx context.Context, d *draft, record func() error) error {
	before := c.now.Load().plan
	if err := c.switchAll(ctx, d, record); err != nil || d.dry {
		return err
	}
	if _, refused := d.refused[design.SettingsName]; refused && d.plan != before {
		c.retrials.Add(1)
	}
	for _, t := range c.attached() {
		if f, follows := (*t).(Follower); follows {
			f.Swapped(context.WithoutCancel(ctx))
		}
	}
	return nil
}

func (c *Catalog) attached() []*Target {
	c.targetsMu.Lock()
	defer c.targetsMu.Unlock()
	return slices.Clone(c.targets)
}

func (c *Catalog) switchAll(ctx context.Context, d *draft, record func() error) error {
	d.set = d.newSet()
	if err := c.gate.Acquire(ctx, maxAttaching); err != nil {
		return err
	}
	defer c.gate.Release(maxAttaching)

	pending, err := c.prepare(ctx, d.set)
	if err == nil && !d.dry {
		err = record()
	}
	if err != nil || d.dry {
		var aborts errgroup.Group
		aborts.SetLimit(cmp.Or(c.opts.MaxParallel, maxPreparing))
		for _, p := range pending {
			aborts.Go(func() error { p.Abort(); return nil })
		}
		_ = aborts.Wait()
	}
	if err != nil {
		return fmt.Errorf("the swap was cancelled, and nothing changed: %w", err)
	} else if d.dry {
		return nil
	}
	c.faults.forgive(c.now.Swap(&d.snapshot).live, d.live)
	// All at once, since each waits for its own next tick.
	var switches errgroup.Group
	switches.SetLimit(cmp.Or(c.opts.MaxParallel, len(pending)))
	for _, p := range pending {
		switches.Go(func() error { p.Switch(); return nil })
	}
	_ = switches.Wait()
	return nil
}

// prepare returns what was prepared even when it fails, for the caller to abort.
func (c *Catalog) prepare(ctx context.Context, next *Set) ([]Pending, error) {
	targets := c.attached()
	ctx, cancel := context.WithTimeout(ctx, prepareTimeout)
	defer cancel()
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(c.opts.MaxParallel, maxPreparing))
	pending := make([]Pending, len(targets))
	for i, t := range targets {
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			p, err := (*t).Prepare(groupCtx, next)
			if err == nil {
				pending[i] = p
			}
			return err
		})
	}
	err := group.Wait()
	if err == nil {
		err = ctx.Err()
	}
	return slices.DeleteFunc(pending, func(p Pending) bool { return p == nil }), err
}

func short(hash string) string { return hash[:min(len(hash), 12)] }
