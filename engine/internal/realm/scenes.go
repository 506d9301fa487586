package realm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

const (
	// closingTime is how long a swap waits for a scene that it has removed.
	closingTime = 30 * time.Second
	reopenEvery = time.Second
)

// opener keeps those permanent scenes open that the plan lists. It is a Follower of the catalog.
type opener struct {
	realm  *Realm
	detach func()
	// turn is held while scenes are opened or closed.
	turn sync.Mutex
	// soon holds the scenes that openSoon is opening, and failure why it last could not.
	soon    sync.Map
	failure atomic.Pointer[error]
}

// Prepare starts the modules of each new scene once, so that one which refuses it cancels the swap.
func (o *opener) Prepare(ctx context.Context, next *catalog.Set) (catalog.Pending, error) {
	for _, listing := range next.Plan.World.Scenes {
		if !o.realm.Plan().HasScene(listing.Name) {
			trial := o.realm.blankSite(listing.Name, next.Plan.Layout(listing.Name))
			c, err := trial.plan(ctx, next, nil, everyModule)
			if err != nil {
				return nil, err
			}
			c.Abort()
		}
	}
	return o, nil
}

func (*opener) Switch() {}
func (*opener) Abort()  {}

// Swapped opens the new scenes before it closes any, since the players of those may have to go there.
func (o *opener) Swapped(ctx context.Context) {
	r := o.realm
	r.retired.keep(r.Catalog.Current())
	if r.Node.Shared() {
		r.Tend()
	} else if err := o.openScenes(ctx, r.listedScenes()...); err != nil && r.ctx.Err() == nil {
		r.Log.Error("a new scene cannot open yet", "error", err)
		r.Scheduler.Retry(func() {
			r.Scheduler.Sleep(r.ctx, reopenEvery)
			o.Swapped(r.ctx)
		})
	}
	o.turn.Lock()
	defer o.turn.Unlock()
	ctx, cancel := context.WithTimeout(ctx, closingTime)
	defer cancel()
	for _, s := range r.allSites() {
		if !isInstance(s.name) && !r.Plan().HasScene(s.name) {
			s.Stop()
			_ = r.await(ctx, func() bool { return r.sites[s.name] != s }) // it closes when it can
		}
	}
}

func (r *Realm) listedScenes() (names []string) {
	for _, l := range r.Plan().World.Scenes {
		names = append(names, l.Name)
	}
	return names
}

// openScene asks a node to open a permanent scene or a layer.
type openScene struct{ Name string }

// openSoon returns at once. Whoever needs the scene asks again if it fails.
func (r *Realm) openSoon(name string) {
	o := &r.opener
	if _, busy := o.soon.LoadOrStore(name, true); busy {
		return
	}
	r.Scheduler.Go(func() {
		err := o.openScenes(r.ctx, name)
		if err == nil {
			o.soon.Delete(name)
			return
		}
		if _, refused := errors.AsType[startError](err); refused {
			o.failure.Store(&err)
			r.Log.Error("a scene cannot open", "scene", name, "error", err)
		}
		r.later(func() {
			o.soon.Delete(name)
			r.placeAwaiting()
		})
	})
}

// openLayer, under the lock, has some node open a layer.
func (r *Realm) openLayer(l *design.Layout, name string) {
	if to := r.chooseNode(l, l.LayerPlayers); to == r.Node.Self() {
		r.openSoon(name)
	} else {
		node.Tell(r.Node, to, openScene{name})
	}
}

func (o *opener) openScenes(ctx context.Context, names ...string) error {
	o.turn.Lock()
	defer o.turn.Unlock()
	r := o.realm
	// Every scene is there to take posts before any runs.
	var sites []*site
	var failed []error
	for _, name := range names {
		s, err := r.loadScene(ctx, name)
		if err != nil {
			failed = append(failed, fmt.Errorf("scene %s cannot be loaded: %w", name, err))
		} else if s != nil {
			sites = append(sites, s)
		}
	}
	errs := make([]error, len(sites))
	r.Scheduler.Each(len(sites), func(i int) {
		if err := sites[i].start(ctx); err != nil {
			errs[i] = startError{err}
		}
	})
	if len(sites) > 0 {
		r.placeAwaiting()
	}
	return errors.Join(append(failed, errs...)...)
}

// loadScene makes a permanent scene or a layer of its saved rows, unless it is open or the server is stopping.
// The scene is listed before the store tells of any later post, so it gets each exactly once.
func (r *Realm) loadScene(ctx context.Context, name string) (s *site, err error) {
	r.mu.RLock()
	open, needless, plan := r.sites[name], r.closing || r.arriving[name], r.Plan()
	lingers := open != nil && open.unlisted
	r.mu.RUnlock()
	if lingers {
		return nil, errors.New("its earlier copy is still closing")
	} else if open != nil || needless || !plan.HasScene(name) {
		return nil, nil
	}
	loaded, owner := make(chan error, 1), saved.SceneOwner(name)
	r.claim([]saved.OwnerID{owner}, func(stamp uint64, err error) {
		if err != nil {
			loaded <- err
			return
		}
		r.Store.Load(owner, func(rows []saved.Row, err error) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				r.release(owner)
			} else {
				s = r.sceneOf(plan.Layout(name), name, stamp, rows)
			}
			loaded <- err
		})
	})
	r.Scheduler.AwaitStore()
	err = <-loaded
	return s, err
}

func (r *Realm) sceneOf(l *design.Layout, name string, stamp uint64, rows []saved.Row) *site {
	s, cfg := r.blankSite(name, l), scene.Config{Rows: rows}
	if name != l.Name {
		cfg.Linger = layerLinger
	}
	s.stamp = stamp
	r.loadGroups(name, rows)
	r.install(s, scene.New(s.configure(cfg)))
	return s
}

// periodsWanted asks a node for its periods.
type periodsWanted struct{}

// periods holds the length of a tick in each of this node's scenes.
func (r *Realm) periods() map[string]time.Duration {
	periods := map[string]time.Duration{}
	for _, s := range r.allSites() {
		periods[s.name] = s.Period()
	}
	return periods
}

// Stale lists the keys of a plan that the open scenes cannot take on: those of this node, and of some others.
func (r *Realm) Stale(ctx context.Context, plan *design.Plan, others ...node.Member) (keys []string) {
	periods := r.periods()
	for _, m := range others {
		theirs, _ := node.Call[map[string]time.Duration](ctx, r.Node, m.ID, periodsWanted{}) // its own status says it too
		maps.Copy(periods, theirs)
	}
	for _, name := range slices.Sorted(maps.Keys(periods)) {
		if l := plan.Layout(name); l != nil && time.Second/time.Duration(l.TickRate) != periods[name] {
			keys = append(keys, "scene."+name+".tick_rate")
		}
	}
	return keys
}
