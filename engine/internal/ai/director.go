package ai

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A Remote is an AI server that has joined.
type Remote interface {
	Name() string
	// Maps are those that it serves; nil is all.
	Maps() []string
	// Offers are the modules that it can run now. Call Director.Review when they change.
	Offers() []Offer
	// Want says which of the realm's modules it should have, and returns at once.
	// settled is closed when it offers or has refused each, or has left.
	Want(modules []*plugins.Module) (settled <-chan struct{})
	// Open makes a worker there, and returns at once.
	Open(hash string, s *scene.Scene) RemoteWorker
}

// A RemoteWorker is a worker on an AI server.
type RemoteWorker interface {
	mind.Worker
	Close()
}

// An Offer is a version of a module that an AI server can run.
type Offer struct {
	Module string `json:"module"`
	// Hash is the Key of the realm's module.
	Hash       string   `json:"hash"`
	Behaviours []string `json:"behaviours"`
	// Own is set for one that it has loaded by itself.
	Own bool `json:"own,omitempty"`
}

// remotePatience is how long a swap waits for AI servers. Until a slower one has the new version, the realm runs it.
const remotePatience = 20 * time.Second

// A Director keeps every scene of a realm told of who drives its NPCs. It is a Target of the catalog.
type Director struct {
	pool    *Pool
	catalog *catalog.Catalog
	detach  func()

	mu sync.Mutex
	// set is what the realm has loaded. modules are those of it that can run behaviours, and coming those of a swap under way.
	set             *catalog.Set
	modules, coming []*plugins.Module
	// known holds the names of all modules that the realm has had.
	known   map[string]bool
	remotes []Remote
	stages  []*stage
}

// A stage is a scene and its workers.
type stage struct {
	scene *scene.Scene
	posts map[post]*mind.Driver
	order []mind.Driver
	// hired counts its drivers so far.
	hired uint64
}

// A post is a version of a module in a place. remote is nil for this server.
type post struct {
	remote Remote
	hash   string
}

// Direct starts a director. With stepped, workers think only in Step.
func Direct(ctx context.Context, c *catalog.Catalog, s Settings, stepped bool) (d *Director, err error) {
	d = &Director{pool: NewPool(s), catalog: c, known: map[string]bool{}}
	d.pool.stepped = stepped
	d.detach, err = c.Attach(ctx, d)
	return d, err
}

// Seed chooses the random numbers of a stepped director's copies.
func (d *Director) Seed(seed uint64) { d.pool.seed.Store(rand.NewPCG(seed, 0).Uint64()) }

// Close frees the workers, after the realm has closed and the remotes have left.
func (d *Director) Close() {
	d.detach()
	(&change{d: d, set: &catalog.Set{}}).Switch()
	d.pool.Close()
}

// Opening is the function of a realm.Observer.
func (d *Director) Opening(s *scene.Scene) (closed func()) {
	st := &stage{scene: s}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stages = append(d.stages, st)
	d.cast(st)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stages = slices.DeleteFunc(d.stages, func(other *stage) bool { return other == st })
		dismiss(st.posts)
	}
}

func dismiss(posts map[post]*mind.Driver) {
	for driver := range maps.Values(posts) {
		driver.Worker.(RemoteWorker).Close()
	}
}

// cast gives a scene its drivers: the AI servers in the order of their joining, and then this server.
func (d *Director) cast(st *stage) {
	old, before := st.posts, st.order
	st.posts, st.order = map[post]*mind.Driver{}, nil
	add := func(p post, hire func() *mind.Driver) {
		if st.posts[p] != nil {
			return
		}
		driver := old[p]
		delete(old, p)
		if driver == nil {
			driver = hire()
			st.hired++
			driver.ID = st.hired
		}
		st.posts[p], st.order = driver, append(st.order, *driver)
	}
	for _, r := range d.remotes {
		for _, o := range r.Offers() {
			if d.accepts(o, st.scene.Name()) {
				add(post{r, o.Hash}, func() *mind.Driver {
					return &mind.Driver{Worker: r.Open(o.Hash, st.scene), Module: o.Module, Where: "ai:" + r.Name(), Behaviours: o.Behaviours, Maps: r.Maps()}
				})
			}
		}
	}
	for _, m := range d.modules {
		if e, _ := d.set.Find(m.Manifest.Name); e.In(st.scene.Name()) != m {
			continue
		}
		add(post{nil, m.Key}, func() *mind.Driver {
			w := d.pool.Open(Job{Module: m, Scene: st.scene.Name(), Intend: st.scene.Intend, Report: d.catalog.Report})
			return &mind.Driver{Worker: w, Module: m.Manifest.Name, Where: m.Runtime, Behaviours: Behaviours(m)}
		})
	}
	if old == nil || !slices.EqualFunc(before, st.order, func(a, b mind.Driver) bool { return a.ID == b.ID }) {
		st.scene.Drive(st.order, time.Duration(d.pool.settings.DormantAfterMS)*time.Millisecond)
	}
	dismiss(old)
}

// accepts holds an AI server to the realm's version of any module that the realm has, or has unloaded.
func (d *Director) accepts(o Offer, scene string) bool {
	if e, loaded := d.set.Find(o.Module); loaded {
		return e.In(scene).Key == o.Hash && !e.Quarantined
	}
	return o.Own && !d.known[o.Module]
}

// Join gives an AI server its NPCs, as it comes to offer their behaviours.
func (d *Director) Join(r Remote) {
	d.update(func() {
		d.remotes = append(d.remotes, r)
		r.Want(slices.Concat(d.modules, d.coming))
	})
}

// Leave takes an AI server's NPCs back.
func (d *Director) Leave(r Remote) {
	d.update(func() { d.remotes = slices.DeleteFunc(d.remotes, func(other Remote) bool { return other == r }) })
}

// Review looks at the AI servers' offers again.
func (d *Director) Review() { d.update(func() {}) }

func (d *Director) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	for _, st := range d.stages {
		d.cast(st)
	}
}

// Step returns when a stepped director's workers have answered all that they were given, in an order that never varies.
func (d *Director) Step() {
	var workers []*Worker
	d.mu.Lock()
	for _, st := range d.stages {
		for _, driver := range st.order {
			if w, local := driver.Worker.(*Worker); local {
				workers = append(workers, w)
			}
		}
	}
	d.mu.Unlock()
	slices.SortStableFunc(workers, func(a, b *Worker) int { return cmp.Compare(a.Scene, b.Scene) })
	for _, w := range workers {
		w.step()
	}
}

type change struct {
	d       *Director
	set     *catalog.Set
	modules []*plugins.Module
}

// Prepare implements catalog.Target. An AI server that fails to take a module does not cancel the swap.
func (d *Director) Prepare(ctx context.Context, next *catalog.Set) (catalog.Pending, error) {
	c := &change{d: d, set: next}
	for _, e := range next.Modules {
		for _, m := range e.Versions() {
			if !e.Quarantined && len(Behaviours(m)) > 0 {
				m.Retain()
				c.modules = append(c.modules, m)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, remotePatience)
	defer cancel()
	for _, settled := range d.expect(c.modules) {
		select {
		case <-settled:
		case <-ctx.Done():
		}
	}
	return c, nil
}

func (d *Director) expect(coming []*plugins.Module) (settled []<-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.coming = coming
	for _, r := range d.remotes {
		settled = append(settled, r.Want(slices.Concat(d.modules, coming)))
	}
	return settled
}

// Switch implements catalog.Pending. Scenes drop the old versions' intents from their next tick on.
func (c *change) Switch() {
	d := c.d
	d.update(func() {
		d.set, d.modules, c.modules = c.set, c.modules, d.modules
		for _, e := range c.set.Modules {
			d.known[e.Module.Manifest.Name] = true
		}
	})
	c.Abort()
}

// Abort implements catalog.Pending.
func (c *change) Abort() {
	c.d.expect(nil)
	for _, m := range c.modules {
		m.Release()
	}
}
