package realm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A site is an open scene and all that is done for it off its tick. It is the
// scene's Realm, and a Target of the catalog.
type site struct {
	*scene.Scene
	realm  *Realm
	name   string
	mirror bool
	closed []func()
	// attached is closed once start is over; then detach is set if it succeeded.
	attached chan struct{}
	detach   func()
	// stamp is that of the claim by which this node holds it, and key is an instance's, if modules can enter it.
	stamp uint64
	key   *instanceKey
	// packed is set once it has stopped, to go on at another node.
	packed *scene.Packed
	// These two are under the realm's lock.
	unlisted bool
	move     *move

	mu    sync.Mutex
	seeds *rand.Rand
	// layout and world are those that the scene has been given last.
	layout *design.Layout
	world  *world.Info
	// versions holds, by hash, the modules that have a copy here. It is nil before the first switch and after the last tick.
	versions map[string]*plugins.Module
	// schemas holds the schema of each module that runs here, by name.
	schemas map[string]uint32
	// failures counts the faults and failed starts that no player caused, since the last switch.
	failures int
}

// blankSite has no scene, and can only start copies.
func (r *Realm) blankSite(name string, l *design.Layout) *site {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &site{realm: r, name: name, layout: l, attached: make(chan struct{}), seeds: rand.New(rand.NewPCG(r.seeds.Uint64(), 0))}
}

// configure completes the Config of the site's scene.
func (s *site) configure(cfg scene.Config) scene.Config {
	r, l := s.realm, s.layout
	s.world, s.mirror = r.Plan().World, cfg.Instance != nil && cfg.Instance.Mirror
	cfg.Name, cfg.Settings, cfg.Maps, cfg.World, cfg.Seed = s.name, l.Settings, l.Terrains, s.world, s.seeds.Uint64()
	cfg.Realm, cfg.Log, cfg.Ledger = s, r.Log, r.Ledger && !s.mirror
	if cfg.Store == nil {
		cfg.Store = r.Store
	}
	return cfg
}

// install gives a site its scene, and lists it.
func (r *Realm) install(s *site, sc *scene.Scene) {
	s.Scene = sc
	for _, o := range r.observing() {
		if o.Opening != nil {
			s.closed = append(s.closed, o.Opening(sc))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hold(s)
	if isInstance(s.name) {
		r.opened++
	}
	if r.closing {
		s.Shutdown()
	}
}

// owners lists what this node holds for the scene, beside its players.
func (s *site) owners() []saved.OwnerID { return ownersOfScene(s.name, s.key) }

func ownersOfScene(name string, key *instanceKey) []saved.OwnerID {
	switch {
	case key != nil:
		return []saved.OwnerID{key.owner(), instanceOwner(name)}
	case isInstance(name):
		return nil
	}
	return []saved.OwnerID{saved.SceneOwner(name)}
}

// start sets the scene ticking and gives it its modules.
func (s *site) start(ctx context.Context) (err error) {
	r := s.realm
	r.Scheduler.Run(r.ctx, s.Scene, s.retire)
	defer close(s.attached)
	s.detach, err = r.Catalog.Attach(ctx, s)
	if err != nil {
		s.Stop()
	}
	return err
}

// retire follows a scene's last tick.
func (s *site) retire() {
	r := s.realm
	if s.packed != nil && r.ctx.Err() == nil {
		r.ship(s)
		return
	}
	r.unlist(s)
	s.free()
	r.callOff(s, fmt.Errorf("scene %s has closed", s.name))
	r.mu.Lock()
	r.forget(s)
	r.closeScene(sceneClosed{s.name, s.stamp})
	if !s.mirror {
		node.TellAll(r.Node, sceneClosed{s.name, s.stamp})
	}
	if !isInstance(s.name) {
		r.release(s.owners()...)
	} else if !s.mirror {
		r.release(instanceOwner(s.name)) // unlist has freed its key
	}
	r.mu.Unlock()
	r.placeAwaiting()
}

// free lets go of all that the site has started.
func (s *site) free() {
	s.realm.retired.add(s.LastStats().Modules)
	s.Retire().Close()
	<-s.attached
	if s.detach != nil {
		s.detach()
	}
	s.hold(nil, nil)
	for _, closed := range s.closed {
		if closed != nil {
			closed()
		}
	}
}

// forget, under the lock, takes a site off this node's lists.
func (r *Realm) forget(s *site) {
	delete(r.sites, s.name)
	if isInstance(s.name) {
		r.opened--
	}
	if s.key != nil && !s.unlisted {
		delete(r.instances, *s.key)
	}
}

// tell gives the scene an order, also once it has moved.
func (s *site) tell(o any) {
	if s.mirror {
		s.Pass(o)
	} else {
		s.realm.tellScene(s.name, o)
	}
}

// NextID implements scene.Realm.
func (s *site) NextID() (uint64, bool) { return s.realm.Store.NextID() }

// Fault implements scene.Realm.
func (s *site) Fault(f module.Fault) {
	if !f.Blameless {
		s.report(f)
	}
	s.realm.Scheduler.Go(f.Copy.Close)
	s.realm.Scheduler.Go(func() { s.replace(f.Hash, f.Player == 0 && !f.Blameless) })
}

func (s *site) report(f module.Fault) {
	if p := s.realm.Player(f.Player); p != nil && f.Account == 0 {
		f.Account = p.Account
		p.Strike()
	}
	s.realm.Catalog.Report(catalog.FaultReport{
		Time: time.Now(), Module: f.Module, Hash: f.Hash, Scene: s.Name(), Message: f.Message,
		Player: f.Player, Account: f.Account, Own: f.Player == 0, Fault: f.Fault,
	})
}

const (
	firstBackOff = 100 * time.Millisecond
	maxBackOff   = 2 * time.Second
)

// replace starts copies of a version until one runs or the version is gone. A
// fault that a player caused earns no back-off, or players could slow a module down.
func (s *site) replace(hash string, own bool) {
	r := s.realm
	s.mu.Lock()
	m, wait := s.versions[hash], time.Duration(0)
	if m != nil {
		m.Retain()
		defer m.Release()
	}
	if own {
		wait = min(firstBackOff<<min(s.failures, 10), maxBackOff)
		s.failures++
	}
	s.mu.Unlock()
	if m == nil {
		return
	}
	r.Scheduler.Sleep(r.ctx, wait)
	c, err := s.startCopy(r.ctx, m)
	if err == nil {
		s.offer(c)
	} else if r.ctx.Err() == nil {
		fault := &plugins.Fault{Kind: "exit", Message: err.Error()}
		errors.As(err, &fault)
		r.Catalog.Report(catalog.FaultReport{Time: time.Now(), Module: m.Manifest.Name, Hash: hash, Scene: s.Name(), Own: true, Fault: fault})
		r.Scheduler.Retry(func() { s.replace(hash, true) })
	}
}

// offer gives the scene a new copy, unless a swap has changed its version's settings meanwhile.
func (s *site) offer(c *module.Copy) {
	unused := func() { s.realm.Scheduler.Go(c.Close) }
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.versions[c.Module.Hash] == c.Module {
		s.Replace(c.Module.Hash, c, unused)
	} else {
		unused()
	}
}

// layoutIn is the scene's in a plan, or its last if the plan has dropped it.
func (s *site) layoutIn(plan *design.Plan) *design.Layout {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(plan.Layout(s.name), s.layout)
}

func (s *site) startCopy(ctx context.Context, m *plugins.Module) (*module.Copy, error) {
	c := s.newCopy(m)
	if err := s.startCopies(ctx, module.Copies{c}); err != nil {
		return nil, err
	}
	return c, nil
}

// newCopy has yet to be started.
func (s *site) newCopy(m *plugins.Module) *module.Copy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &module.Copy{Repeatable: m.Runtime == plugins.WASM, Module: m, Seed: s.seeds.Uint64()}
}

// startCopies starts all, on every core, or none.
func (s *site) startCopies(ctx context.Context, copies module.Copies) error {
	failures := make([]error, len(copies))
	var starting errgroup.Group
	starting.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range copies {
		starting.Go(func() (err error) {
			m := c.Module
			c.Copy, err = m.Start(ctx, plugins.StartOptions{Role: abi.RoleScene, Scene: s.name, Seed: c.Seed})
			if err != nil {
				failures[i] = fmt.Errorf("%s %s does not start in scene %s: %w", m.Manifest.Name, m.Manifest.Version, s.name, err)
			}
			return err
		})
	}
	if starting.Wait() != nil {
		slices.DeleteFunc(slices.Clone(copies), func(c *module.Copy) bool { return c.Copy == nil }).Close()
	}
	return cmp.Or(failures...)
}

// hold keeps the versions that run here for their replacements, and lets the earlier ones go.
func (s *site) hold(versions map[string]*plugins.Module, schemas map[string]uint32) {
	for _, m := range versions {
		m.Retain()
	}
	s.mu.Lock()
	old := s.versions
	s.versions, s.schemas, s.failures = versions, schemas, 0
	s.mu.Unlock()
	for _, m := range old {
		m.Release()
	}
}
