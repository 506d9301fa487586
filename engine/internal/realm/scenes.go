package realm

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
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
	// awaiting holds those who are bound for a scene that is listed and not open yet. The realm's lock guards it.
	awaiting []scene.Travel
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
	if err := o.openScenes(ctx); err != nil && r.ctx.Err() == nil {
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

func (o *opener) openScenes(ctx context.Context) error {
	o.turn.Lock()
	defer o.turn.Unlock()
	r := o.realm
	// Every scene is there to take posts before any runs.
	var sites []*site
	var failed []error
	for _, listing := range r.Plan().World.Scenes {
		s, err := r.loadScene(ctx, listing.Name)
		if err != nil {
			failed = append(failed, fmt.Errorf("scene %s cannot be loaded: %w", listing.Name, err))
		} else if s != nil {
			sites = append(sites, s)
		}
	}
	errs := make([]error, len(sites))
	r.Scheduler.Each(len(sites), func(i int) { errs[i] = sites[i].start(ctx) })
	r.mu.Lock()
	awaiting := o.awaiting
	o.awaiting = nil
	r.mu.Unlock()
	for _, t := range awaiting {
		r.place(t.Player, t.Character)
	}
	return errors.Join(append(failed, errs...)...)
}

// loadScene makes a permanent scene of its saved rows, unless it is open or the server is stopping.
// The scene is listed before the store tells of any later post, so it gets each exactly once.
func (r *Realm) loadScene(ctx context.Context, name string) (*site, error) {
	r.mu.RLock()
	open, closing := r.sites[name], r.closing
	lingers := open != nil && open.unlisted
	r.mu.RUnlock()
	if lingers {
		return nil, errors.New("its earlier copy is still closing")
	} else if open != nil || closing {
		return nil, nil
	}
	var s *site
	loaded, layout := make(chan error, 1), r.Plan().Layout(name)
	r.Store.Load(saved.SceneOwner(name), func(rows []saved.Row, err error) {
		if err = errors.Join(err, ctx.Err()); err == nil {
			r.loadGroups(name, rows)
			s = r.newSite(layout, scene.Config{Name: name, Rows: rows, Store: r.Store})
		}
		loaded <- err
	})
	r.Scheduler.AwaitStore()
	err := <-loaded
	return s, err
}

// await has a traveller wait if their scene is about to open, and reports whether they do.
func (o *opener) await(t scene.Travel) bool {
	r, to := o.realm, t.Character.Place.At.Scene
	r.mu.Lock()
	defer r.mu.Unlock()
	opens := r.sites[to] == nil && r.Plan().HasScene(to) && !r.closing
	if opens {
		o.awaiting = append(o.awaiting, t)
	}
	return opens
}

// Stale lists the keys of a plan that the open scenes cannot take on.
func (r *Realm) Stale(plan *design.Plan) (keys []string) {
	for _, s := range r.allSites() {
		if l := plan.Layout(s.name); l != nil && time.Second/time.Duration(l.TickRate) != s.Period() {
			keys = append(keys, "scene."+s.name+".tick_rate")
		}
	}
	return keys
}
