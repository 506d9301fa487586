package realm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

type instanceKey struct{ Template, Key string }

// owner is what the node that runs the instance holds, so that no other opens a second.
func (k instanceKey) owner() saved.OwnerID {
	return saved.OwnerID(fmt.Sprintf("i:%s:%x", k.Template, sha256.Sum256([]byte(k.Key))))
}

// An opening is an instance that modules can enter by its key.
type opening struct {
	name string // empty until it is open
	// waiting are the players to bring in then.
	waiting []uint64
}

// An instance is named "template#number", which no permanent scene can be, and which is never used again.
func isInstance(name string) bool { return strings.Contains(name, "#") }

// entering is a request to enter an instance, on its way to the node that runs it or is to open it.
type entering struct {
	request.EnterInstance
	Forwards int
}

// maxEnterings is how often such a request is passed on or tried again, as it is while a dead node holds the key.
const maxEnterings = 100

func (r *Realm) hearEntering(_ saved.NodeID, enter entering) {
	key, layout := instanceKey{enter.Template, enter.Key}, r.Plan().Layout(enter.Template)
	r.mu.Lock()
	o, known := r.instances[key]
	if !known && layout != nil && (enter.Forwards == 0 || r.Node.Me().State != node.Up) {
		if to := r.chooseNode(layout, len(enter.Players)); to != r.Node.Self() && r.forward(to, enter) {
			r.mu.Unlock()
			return
		}
	}
	if !known {
		o = &opening{}
		r.instances[key] = o
	}
	name := o.name
	for _, id := range enter.Players {
		if name == "" && !slices.Contains(o.waiting, id) {
			o.waiting = append(o.waiting, id)
		}
	}
	r.mu.Unlock()
	if name != "" {
		r.summon(enter.Players, name, nil)
	} else if !known {
		r.claim([]saved.OwnerID{key.owner()}, func(stamp uint64, err error) {
			r.Scheduler.Go(func() { r.openByKey(enter, o, stamp, err) })
		})
	}
}

func (r *Realm) forward(to saved.NodeID, enter entering) bool {
	enter.Forwards++
	return enter.Forwards < maxEnterings && node.Tell(r.Node, to, enter)
}

// openByKey follows the claim of an instance's key.
func (r *Realm) openByKey(enter entering, o *opening, stamp uint64, err error) {
	key := instanceKey{enter.Template, enter.Key}
	var s *site
	if err == nil {
		s, err = r.open(r.ctx, world.Instance{Template: key.Template, Params: enter.Params}, func(s *site, _ *scene.Config) { s.key, s.stamp = &key, stamp })
		if s == nil {
			r.release(key.owner())
		}
	}
	r.mu.Lock()
	enter.Players, o.waiting = o.waiting, nil
	if err == nil {
		o.name = s.name
	} else if r.instances[key] == o {
		delete(r.instances, key)
	}
	r.mu.Unlock()
	switch holder := heldBy(err); {
	case holder == saved.Nobody || enter.Forwards >= maxEnterings:
		r.summon(enter.Players, o.name, err)
	case holder == r.Node.Self() || !r.forward(holder, enter):
		enter.Forwards++
		r.later(func() { r.hearEntering(saved.Nobody, enter) }) // the instance is on its way here, or its node has just gone
	}
}

func (r *Realm) summon(players []uint64, instance string, failure error) {
	if failure == nil {
		r.Order(&scene.Summon{Instance: instance}, players...)
		return
	}
	r.Log.Warn("an instance cannot open", "error", failure)
	if _, private := errors.AsType[startError](failure); private && !r.Plan().World.ShowErrors {
		failure = errors.New("a module does not start")
	} else if r.Store.Down() != nil && r.Node.Shared() {
		failure = errors.New("the database does not answer")
	}
	reason := txn.Clip("the instance cannot open: "+failure.Error(), txn.MaxReasonBytes)
	r.Order(&scene.Refuse{ID: abi.EventSceneEnter, Reason: reason}, players...)
}

// A startError may hold the text of a module's error, which is not for players.
type startError struct{ error }

func (e startError) Unwrap() error { return e.error }

// OpenMatch opens a scene for borrowed players, whose posts go to st in place of this realm's store.
func (r *Realm) OpenMatch(ctx context.Context, template string, params []byte, st saved.Store) (*scene.Scene, error) {
	s, err := r.open(ctx, world.Instance{Template: template, Params: params, Mirror: true}, func(_ *site, cfg *scene.Config) { cfg.Store = st })
	if err != nil {
		return nil, err
	}
	return s.Scene, nil
}

// open opens an instance, whose site and Config complete may add to. After an error, it returns a site if that is closing.
func (r *Realm) open(ctx context.Context, i world.Instance, complete func(*site, *scene.Config)) (*site, error) {
	plan, began := r.Plan(), time.Now()
	if !slices.Contains(plan.World.Templates, i.Template) {
		return nil, fmt.Errorf("hotbay.toml has no template %q", i.Template)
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
	l := plan.Layout(i.Template)
	i.Linger, i.Lifetime = time.Duration(l.LingerSeconds)*time.Second, time.Duration(l.LifetimeSeconds)*time.Second
	s, cfg := r.blankSite(fmt.Sprintf("%s#%d", i.Template, id), l), scene.Config{Instance: &i}
	complete(s, &cfg)
	if !i.Mirror {
		_, err = r.Hold(ctx, instanceOwner(s.name)) // no other node can have a new name
	}
	if err == nil {
		r.install(s, scene.New(s.configure(cfg)))
	}
	r.mu.Lock()
	r.opened-- // it counts as open now, or not at all
	r.mu.Unlock()
	if err != nil {
		r.release(instanceOwner(s.name)) // it may have been granted
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		return s, startError{err}
	}
	r.Log.Debug("an instance has opened", "scene", s.name, "took", time.Since(began))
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

// unlist says that a scene is closing, which makes the key of an instance free for a new one.
func (r *Realm) unlist(s *site) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.key != nil && !s.unlisted {
		delete(r.instances, *s.key)
		r.release(s.key.owner())
	}
	s.unlisted = true
}
