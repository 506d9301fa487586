// Package realm owns what lies between scenes: which are open, where each player is, and the messages,
// posts and requests that pass among them, on this node and to the others. It knows the store and
// sessions only as interfaces, so that tests can run it in memory.
package realm

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/group"
	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Store is what a realm needs of its database. It tells the realm of each saved post through Deliver.
type Store interface {
	saved.Store
	// Load reads an owner's rows after every batch before it, and returns at once.
	// done is called in order with the commits' callbacks.
	Load(owner saved.OwnerID, done func([]saved.Row, error))
	NextID() (uint64, bool)
	// SetIndexes says which indexes to keep, and returns at once. The other two wait for their answers.
	SetIndexes(definitions []index.Definition)
	Query(ctx context.Context, d *index.Definition, q index.Query) (index.Page, error)
	ReadPlayers(ctx context.Context, ids []uint64, name string, found func(id uint64, name string, rows []saved.Row)) error
}

// Sharing is what a realm needs to be one of several nodes.
type Sharing struct {
	// Claim is the store's.
	Claim func(c saved.Claim, done func(saved.Holding, error))
	// Resume goes on with a session that another node has frozen. It calls join, and returns the frame that sends the client here.
	Resume func(who seat.Identity, from seat.Session, join func(seat.Link) seat.Player) ([]byte, error)
}

// Options are all that a realm is made from.
type Options struct {
	Store   Store
	Catalog *catalog.Catalog
	Log     *slog.Logger
	// Node may be nil for a realm of one server. One that is shared needs Sharing.
	Node *node.Node
	Sharing
	// Ledger is set if the store keeps one.
	Ledger bool
	// Room, if set, may refuse an instance for lack of memory. opened is called once it has opened or failed to.
	Room func() (opened func(), err error)
	// Scheduler follows the wall clock if it is nil. One that is given makes Seed count, which is otherwise random.
	Scheduler Scheduler
	Seed      uint64
	// Stub, if set, gives what answers a service in place of any module, or nil.
	Stub func(service string) Stub
}

// An Observer takes part in a realm from outside this package. Its functions may
// be nil. They are called from scenes' and the store's goroutines, and return at once.
type Observer struct {
	// Opening is told of each scene before its first tick, and may return a function for after its last.
	Opening func(s *scene.Scene) (closed func())
	// Expects reports a player who is coming back from a match, and so is let into an overloaded scene too.
	Expects func(player uint64) bool
	// Admit may refuse a player whose state has just been loaded.
	Admit func(p *scene.Player) error
	// Left is told of each player who has left, once their last save is with the store.
	Left func(p *scene.Player)
	// Present is told of each player who comes online or goes offline, on any node.
	Present func(who seat.Identity, online bool)
	// FileTicket and CancelTicket take sign-ups for matches.
	FileTicket   func(request.FileTicket)
	CancelTicket func(request.CancelTicket)
}

// A Realm is one game server's world. Its methods may be called from any goroutine.
type Realm struct {
	Options
	observers []Observer
	services  services
	indexes   indexes
	opener    opener
	retired   retired
	balancer  balancer
	// topics holds, by name, what reads again a part of the database that another node has changed.
	topics sync.Map
	groups group.Directory
	// ctx ends when the realm has been closed.
	ctx    context.Context
	cancel context.CancelFunc

	mu        sync.RWMutex
	closing   bool
	seeds     *rand.Rand
	sites     map[string]*site
	instances map[instanceKey]*opening
	mailings  []Mailing
	opened    int // instances that are open or opening
	roster
	atlas
	broadcasts
}

// New makes a realm whose scenes have yet to start.
func New(o Options) *Realm {
	r := &Realm{Options: o, sites: map[string]*site{}, instances: map[instanceKey]*opening{}, roster: newRoster(), atlas: newAtlas()}
	if o.Node == nil {
		r.Node = node.New(node.Options{})
	}
	if o.Scheduler == nil {
		r.Scheduler, r.Seed = &wallClock{}, rand.Uint64()
	}
	r.seeds = rand.New(rand.NewPCG(r.Seed, 0))
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.services.ctx, r.services.cancel = context.WithCancel(r.ctx)
	r.services.unheard.First, r.services.unheard.Interval = 10, 10*time.Second
	r.indexes.realm, r.indexes.failed.Interval = r, 10*time.Second
	r.opener.realm = r
	r.listen()
	return r
}

// Plan is the newest version of the game's settings and maps.
func (r *Realm) Plan() *design.Plan { return r.Catalog.Current().Plan }

// Observe adds an observer. It is not told of scenes that are open already.
func (r *Realm) Observe(o Observer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observers = append(r.observers, o)
}

func (r *Realm) observing() []Observer {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.observers
}

// Start opens the permanent scenes, unless this server holds none. After an error too, Close frees the realm.
func (r *Realm) Start(ctx context.Context, permanent bool) (err error) {
	r.services.detach, err = r.Catalog.Attach(ctx, &r.services)
	if err != nil || !permanent {
		return err
	}
	if r.indexes.detach, err = r.Catalog.Attach(ctx, &r.indexes); err != nil {
		return err
	}
	if err := r.reloadMailings(ctx); err != nil {
		return fmt.Errorf("the operators' posts cannot be loaded: %w", err)
	}
	if r.opener.detach, err = r.Catalog.Attach(ctx, &r.opener); err != nil {
		return err
	}
	r.Reread(orphansTopic)
	if r.Node.Shared() {
		return r.joinNodes(ctx)
	}
	return r.opener.openScenes(ctx, r.listedScenes()...)
}

// Rows waits for what the store holds of an owner.
func (r *Realm) Rows(ctx context.Context, owner saved.OwnerID) ([]saved.Row, error) {
	var rows []saved.Row
	loaded := make(chan error, 1)
	r.Store.Load(owner, func(got []saved.Row, err error) { rows = got; loaded <- err })
	r.Scheduler.AwaitStore()
	select {
	case err := <-loaded:
		return rows, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Scenes lists the open scenes by name.
func (r *Realm) Scenes() []*scene.Scene {
	var scenes []*scene.Scene
	for _, s := range r.allSites() {
		scenes = append(scenes, s.Scene)
	}
	return scenes
}

// Scene finds an open scene, or nil.
func (r *Realm) Scene(name string) *scene.Scene {
	if s := r.site(name); s != nil {
		return s.Scene
	}
	return nil
}

func (r *Realm) site(name string) *site {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.sites[name]
}

func (r *Realm) allSites() []*site {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.sites), func(a, b *site) int { return strings.Compare(a.Name(), b.Name()) })
}

// Close tells every player, hands all that is unsaved to the store, and stops the
// scenes. If ctx ends first, it stops them as they are and says so.
func (r *Realm) Close(ctx context.Context) error {
	r.mu.Lock()
	r.closing = true
	r.mu.Unlock()
	r.placeAwaiting()
	for _, p := range r.Players() {
		p.Evict(protocol.CloseShutdown, "the server is stopping")
	}
	err := r.await(ctx, func() bool { return len(r.accounts)+len(r.borrowed) == 0 })
	if err == nil {
		err = r.drainRequests(ctx)
	}
	if err == nil {
		for _, s := range r.allSites() {
			s.Shutdown()
		}
		err = r.await(ctx, func() bool { return len(r.sites)+len(r.arriving) == 0 })
	}
	r.cancel()
	r.Scheduler.Wait()
	r.dropExpected(time.Time{})
	r.services.close()
	for _, detach := range []func(){r.indexes.detach, r.opener.detach} {
		if detach != nil {
			detach()
		}
	}
	if err != nil {
		return fmt.Errorf("the scenes did not finish in time: %w", err)
	}
	return nil
}

// await returns when done, which is called under the lock, reports true.
func (r *Realm) await(ctx context.Context, done func() bool) error {
	for {
		r.mu.RLock()
		ok := done()
		r.mu.RUnlock()
		switch {
		case ok:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		}
		r.Scheduler.AwaitChange()
	}
}
