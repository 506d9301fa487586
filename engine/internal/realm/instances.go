package realm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

type instanceKey struct{ template, key string }

// An opening is an instance that modules can enter by its key.
type opening struct {
	site *site // nil until it is open
	// waiting are the players to bring in then.
	waiting []uint64
}

// An instance is named "template#number", which no permanent scene can be, and which is never used again.
func isInstance(name string) bool { return strings.Contains(name, "#") }

func (r *Realm) enterInstance(enter request.EnterInstance) {
	key, params, players := instanceKey{enter.Template, enter.Key}, enter.Params, enter.Players
	r.mu.Lock()
	o, known := r.instances[key]
	if !known {
		o = &opening{}
		r.instances[key] = o
	}
	open := o.site
	for _, id := range players {
		if open == nil && !slices.Contains(o.waiting, id) {
			o.waiting = append(o.waiting, id)
		}
	}
	r.mu.Unlock()
	if open != nil {
		r.summon(players, open, nil)
	} else if !known {
		r.Scheduler.Go(func() {
			s, err := r.open(r.ctx, key.template, world.Instance{Params: params}, r.Store)
			r.mu.Lock()
			waiting := o.waiting
			o.site, o.waiting = s, nil
			if err != nil || s.unlisted {
				delete(r.instances, key)
			}
			r.mu.Unlock()
			r.summon(waiting, s, err)
		})
	}
}

func (r *Realm) summon(players []uint64, to *site, failure error) {
	if failure != nil {
		r.Log.Warn("an instance cannot open", "error", failure)
	}
	if _, private := errors.AsType[startError](failure); private && !r.Plan().World.ShowErrors {
		failure = errors.New("a module does not start")
	}
	for _, id := range players {
		if p := r.Player(id); p != nil && failure == nil {
			p.Summon(to.Name())
		} else if p != nil {
			p.Refuse(abi.EventSceneEnter, "the instance cannot open: "+failure.Error())
		}
	}
}

// A startError may hold the text of a module's error, which is not for players.
type startError struct{ error }

func (e startError) Unwrap() error { return e.error }

// OpenMatch opens a scene for borrowed players, whose posts go to st in place of this realm's store.
func (r *Realm) OpenMatch(ctx context.Context, template string, params []byte, st saved.Store) (*scene.Scene, error) {
	s, err := r.open(ctx, template, world.Instance{Params: params, Mirror: true}, st)
	if err != nil {
		return nil, err
	}
	return s.Scene, nil
}

func (r *Realm) open(ctx context.Context, template string, i world.Instance, st saved.Store) (*site, error) {
	plan := r.Plan()
	if !slices.Contains(plan.World.Templates, template) {
		return nil, fmt.Errorf("hotbay.toml has no template %q", template)
	}
	if r.Room != nil {
		opened, err := r.Room()
		if err != nil {
			return nil, err
		}
		defer opened()
	}
	id, err := r.reserve()
	if err != nil {
		return nil, err
	}
	l := plan.Layout(template)
	i.Template, i.Linger, i.Lifetime = template, time.Duration(l.LingerSeconds)*time.Second, time.Duration(l.LifetimeSeconds)*time.Second
	s := r.newSite(l, scene.Config{Name: fmt.Sprintf("%s#%d", template, id), Instance: &i, Store: st})
	if err := s.start(ctx); err != nil {
		return nil, startError{err}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.closing {
		s.Shutdown()
	}
	return s, nil
}

// reserve counts one more instance, and gives it a number.
func (r *Realm) reserve() (uint64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id, ok := r.Store.NextID()
	switch {
	case r.closing:
		return 0, errors.New("the server is stopping")
	case r.opened >= r.Plan().Realm.MaxInstances:
		return 0, fmt.Errorf("%d instances are open, which is the realm's max_instances", r.opened)
	case !ok:
		return 0, errors.New("no IDs can be reserved right now")
	}
	r.opened++
	return id, nil
}

// unlist makes the key of an instance that is closing free for a new one.
func (r *Realm) unlist(s *site) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.unlisted = true
	maps.DeleteFunc(r.instances, func(_ instanceKey, o *opening) bool { return o.site == s })
}

func (r *Realm) forget(s *site) {
	r.unlist(s)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sites, s.Name())
	if isInstance(s.Name()) {
		r.opened--
	}
}
