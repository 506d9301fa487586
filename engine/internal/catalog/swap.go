package catalog

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotbay-engine/hotbay/plugins"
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

func (c *Catalog) change(ctx context.Context, by string, edit func(context.Context, *draft) error) (changes []Change, err error) {
	if by == byOperator {
		c.catchUp(ctx)
	}
	err = c.inTurn(ctx, func(ctx context.Context) error {
		changes, err = c.apply(ctx, by, edit)
		return err
	})
	return changes, err
}

// apply edits a draft and makes it real, or changes nothing. The caller has the turn.
func (c *Catalog) apply(ctx context.Context, by string, edit func(context.Context, *draft) error) ([]Change, error) {
	old := c.now.Load()
	d := &draft{c: c, by: by, snapshot: old.clone(), force: by == byFolder && c.opts.ForceFolder}
	if err := edit(ctx, d); err != nil {
		return nil, err
	}
	if maps.Equal(old.live, d.live) {
		if !reflect.DeepEqual(old.state, d.state) {
			if err := writeState(c.opts.Dir, d.state); err != nil {
				return nil, err
			}
		}
		c.now.Store(&d.snapshot)
	} else if err := c.swap(ctx, d); err != nil {
		return nil, err
	}
	c.announce(ctx, d)
	return d.changes, nil
}

// announce logs a draft's changes, and passes on those that no operator asked for.
func (c *Catalog) announce(ctx context.Context, d *draft) {
	changes := slices.DeleteFunc(slices.Clone(d.changes), func(c Change) bool { return c.Action == Unchanged })
	level := slog.LevelInfo
	if d.by == byFaults {
		level = slog.LevelError
	}
	for _, change := range changes {
		attrs := []any{"module", change.Name, "version", change.Version, "runtime", change.Runtime, "hash", short(change.Hash), "by", d.by}
		if len(change.Removed) > 0 {
			attrs = append(attrs, "removed", listOf(change.Removed))
		}
		c.log.Log(ctx, level, "module "+string(change.Action), attrs...)
	}
	if len(d.forced) > 0 {
		c.log.Warn("a swap was forced, and its schema breaks older clients, posts or saved values", "breaks", listBreaks(d.forced), "by", d.by)
	}
	if d.by != byOperator && len(changes) > 0 && c.opts.Audit != nil {
		c.opts.Audit(changes)
	}
}

func (s *snapshot) clone() snapshot {
	return snapshot{
		set: s.set, schemas: s.schemas,
		state: state{s.state.Format, maps.Clone(s.state.Modules), maps.Clone(s.state.Files), maps.Clone(s.state.Refused), s.state.Schema},
		live:  maps.Clone(s.live), debugged: maps.Clone(s.debugged), failed: maps.Clone(s.failed), refused: maps.Clone(s.refused),
	}
}

func (c *Catalog) swap(ctx context.Context, d *draft) error {
	if err := checkSet(d.live); err != nil {
		return err
	}
	if err := d.recordSchemas(); err != nil {
		return err
	}
	d.set = setOf(d.set.Generation+1, d.live)
	if err := c.gate.Acquire(ctx, maxAttaching); err != nil {
		return err
	}
	defer c.gate.Release(maxAttaching)

	pending, err := c.prepare(ctx, d.set)
	if err == nil {
		err = writeState(c.opts.Dir, d.state) // the point of no return
	}
	if err != nil {
		var aborts errgroup.Group
		aborts.SetLimit(maxPreparing)
		for _, p := range pending {
			aborts.Go(func() error { p.Abort(); return nil })
		}
		_ = aborts.Wait()
		return fmt.Errorf("the swap was cancelled, and nothing changed: %w", err)
	}
	c.now.Store(&d.snapshot)
	for _, change := range d.changes {
		if change.Action != Unchanged {
			c.faults.forgive(change.Name)
		}
	}
	// All at once, since each waits for its own next tick.
	var switches sync.WaitGroup
	for _, p := range pending {
		switches.Go(p.Switch)
		if c.opts.Stepped {
			switches.Wait()
		}
	}
	switches.Wait()
	return nil
}

// prepare returns what was prepared even when it fails, for the caller to abort.
func (c *Catalog) prepare(ctx context.Context, next *Set) ([]Pending, error) {
	c.targetsMu.Lock()
	targets := slices.Clone(c.targets)
	c.targetsMu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, prepareTimeout)
	defer cancel()
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxPreparing)
	if c.opts.Stepped {
		group.SetLimit(1)
	}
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

// open returns the module of a source, compiled once for as long as it is held.
func (c *Catalog) open(ctx context.Context, src plugins.Source) (*plugins.Module, error) {
	if m := c.holding(src.Hash()); m != nil {
		return m, nil
	}
	m, err := c.opts.Host.Open(ctx, src, c.opts.Settings)
	if err != nil {
		return nil, err
	}
	c.held[m] = struct{}{}
	return m, nil
}

func (c *Catalog) holding(hash string) *plugins.Module {
	for m := range c.held {
		if m.Hash == hash {
			return m
		}
	}
	return nil
}

// stored returns the source of a version, if this server may run it.
func (c *Catalog) stored(v version) (plugins.Source, error) {
	src, err := c.versions.get(v.Hash)
	if err == nil && v.File == "" && src.Runtime() != plugins.WASM && !c.opts.AllowProcessUpload {
		err = fmt.Errorf("it was uploaded, and %w", ErrNative)
	}
	return src, err
}

func (c *Catalog) openStored(ctx context.Context, v version) (*plugins.Module, error) {
	if m := c.holding(v.Hash); m != nil {
		return m, nil
	}
	src, err := c.stored(v)
	var m *plugins.Module
	if err == nil {
		m, err = c.open(ctx, src)
	}
	if err == nil && m.Manifest.Name != v.Name {
		err = fmt.Errorf("it now calls itself %s; load it again", m.Manifest.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("module %s %s: %w", v.Name, v.Version, err)
	}
	return m, nil
}

// trim frees the modules and the stored versions that nothing needs. The WASM
// version before the current one stays compiled, so that going back is quick.
func (c *Catalog) trim() {
	s := c.now.Load()
	compiled, stored := map[*plugins.Module]bool{}, map[string]bool{}
	for _, e := range s.live {
		compiled[e.Module], compiled[e.Down] = true, true
	}
	for _, r := range s.state.Modules {
		for _, v := range []*version{r.Current, r.Newest} {
			if v != nil {
				stored[v.Hash] = true
			}
		}
		for i, v := range r.Earlier {
			stored[v.Hash] = true
			if i == len(r.Earlier)-1 && v.Runtime == plugins.WASM {
				compiled[c.holding(v.Hash)] = true
			}
		}
	}
	for m := range c.held {
		if !compiled[m] {
			delete(c.held, m)
			m.Release()
		}
	}
	if err := c.versions.keep(stored); err != nil {
		c.log.Warn("cannot remove old module versions", "error", err)
	}
}

func short(hash string) string { return hash[:min(len(hash), 12)] }
