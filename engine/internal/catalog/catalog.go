// Package catalog owns which versions of the modules, the settings and the maps are
// loaded, and the protocol that swaps them: prepare every target aside, record the
// change durably, then switch. A failure before the record changes nothing.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Errors that callers tell apart. Any other error of a change is a refusal with its reason.
var (
	ErrUnknown = errors.New("not found")
	ErrNative  = errors.New("native code runs outside the sandbox, so it is refused unless the server is started with --allow-process-upload")
	ErrClosed  = errors.New("the server is stopping")
	// ErrUnrecorded is for a change that can be made once the database answers again.
	ErrUnrecorded = errors.New("the database does not take the record of what is loaded")
	// ErrConflict is for a change that would do more or else than it says. Asked for explicitly, it can be made.
	ErrConflict = errors.New("nothing was changed")
)

// A Set is the modules that are loaded at one time. It never changes. Its modules
// stay usable until every target has switched to a later set; whoever needs one
// for longer retains it.
type Set struct {
	Generation uint64
	Modules    []Entry // by name
	Plan       *design.Plan
}

// Find returns the entry of the named module.
func (s *Set) Find(name string) (Entry, bool) {
	i, ok := slices.BinarySearchFunc(s.Modules, name, func(e Entry, name string) int {
		return strings.Compare(e.Module.Manifest.Name, name)
	})
	if !ok {
		return Entry{}, false
	}
	return s.Modules[i], true
}

// An Entry is one loaded module.
type Entry struct {
	Module *plugins.Module
	// A Quarantined module keeps its subscriptions, so that its messages are refused. No copy of it runs.
	// One that failed at the start is quarantined too, and its Module is only a placeholder.
	Quarantined bool
	// Down is nil, or the version with a newer schema that this one replaced. It
	// migrates the data of players who were away when that happened.
	Down *plugins.Module
	// Canary is nil, or the version that runs in place of Module in some scenes.
	Canary *Canary
}

// In is the version that runs in a scene.
func (e Entry) In(scene string) *plugins.Module {
	if e.Canary != nil && e.Canary.covers(scene) {
		return e.Canary.Module
	}
	return e.Module
}

// Versions lists those that run anywhere.
func (e Entry) Versions() []*plugins.Module {
	if e.Canary == nil {
		return []*plugins.Module{e.Module}
	}
	return []*plugins.Module{e.Module, e.Canary.Module}
}

// A Target runs modules: a scene, an AI worker, the match service.
type Target interface {
	// Prepare starts copies and rehearses migrations aside. An error cancels the swap.
	// The context covers the preparation, not the life of the copies.
	Prepare(ctx context.Context, next *Set) (Pending, error)
}

// A Pending is a prepared target. Exactly one of its methods is called, once.
type Pending interface {
	// Switch returns when the target runs the new set. It cannot fail.
	Switch()
	// Abort frees what was prepared.
	Abort()
}

// A Follower is a Target with more to do once every target has switched, such as attaching others.
type Follower interface {
	Swapped(ctx context.Context)
}

// A Host is what a catalog needs of a plugins.Host.
type Host interface {
	Limits(own plugins.Limits) (plugins.Limits, error)
	OpenUnder(ctx context.Context, own plugins.Limits, src plugins.Source, settings func(string) []byte) (*plugins.Module, error)
	Attach(ctx context.Context, address string, files map[string][]byte, settings func(string) []byte) (*plugins.Module, error)
	Placeholder(manifest abi.Manifest, hash, runtime string) *plugins.Module
}

// Options configure a Catalog.
type Options struct {
	Host Host
	// Folder is the game's modules folder; "" is none.
	Folder string
	// Plan is what the game's folder says at the start; nil is that of an empty file. Replan, if set, reads it again.
	// With an error it may return a plan too, of which only Origin.Files counts.
	Plan   *design.Plan
	Replan func() (*design.Plan, error)
	// Shelf keeps the record and the versions, and Dir the fault reports. Without them, nothing is kept.
	Shelf Shelf
	Dir   string
	// Peers, if set, are the other nodes that share the Shelf, and Node is this one's name. Joining says that some of
	// them are running. What the folder holds at the start then changes nothing.
	Peers              Peers
	Node               string
	Joining            bool
	AllowProcessUpload bool
	Logger             *slog.Logger
	// ForceFolder lets the folder's files break the schema, with a warning, as a game in the making needs.
	ForceFolder bool
	// Audit, if set, is told of the changes that no operator asked for. The next change waits for it.
	Audit func([]Change)
	// MaxParallel, unless 0, is how many targets take a step of a swap at once. They begin it in the order that they attached.
	MaxParallel int
}

// maxAttaching is how many targets may attach or detach at once.
const maxAttaching = 1 << 20

// A Catalog is safe for use by any number of goroutines.
type Catalog struct {
	opts Options
	log  *slog.Logger
	life context.Context
	stop context.CancelFunc
	jobs sync.WaitGroup

	now    atomic.Pointer[snapshot]
	faults *faults

	// turn puts changes in order, and guards the fields below it. It is held while compiling.
	turn    *semaphore.Weighted
	archive *archive
	held    map[*plugins.Module]struct{}
	// examined holds the stamp that each file of the folder had when it was last read.
	examined map[string]string
	// seen holds each document as it was in this server's own folder when that last took effect.
	seen    design.Documents
	lastRun lastRun
	// owesPeers is set from a swap until the other nodes have been told.
	owesPeers atomic.Bool
	phase     phase
	watching  atomic.Bool
	// planFiles are those whose change may change the plan.
	planFiles atomic.Pointer[[]string]
	// retrials counts the plans that have come from elsewhere while the folder's was refused. Each gives that a new chance.
	retrials atomic.Uint64

	// gate is held whole from a swap's first Prepare to its last Switch, and in part by Attach.
	gate      *semaphore.Weighted
	targetsMu sync.Mutex
	targets   []*Target
}

// A snapshot is all that the catalog knows at one time. It never changes once published.
type snapshot struct {
	set   *Set
	state state
	plan  *design.Plan
	// pending lists the keys of the settings' file that wait for a restart.
	pending []string
	live    map[string]Entry
	// debugged names the modules whose entry is a process under a debugger, which the record leaves out.
	debugged map[string]bool
	// failed holds why a recorded module could not be opened at the start.
	failed map[string]string
	// refused holds the files of the folder whose present content is not loaded.
	refused map[string]refusal
	schemas schema.Set
}

// Open restores what was loaded when the server last ran, and then applies what
// has changed in the folder. A module that cannot run is logged, and is in the set as a
// quarantined one if its manifest is known. If it is not, Missing says so.
// Whoever runs the modules must then call Judge, or Step now and then.
func Open(ctx context.Context, o Options) (*Catalog, error) {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	var err error
	if o.Plan == nil {
		if o.Plan, err = design.Parse("[[scene]]\nname = 'main'", ""); err != nil {
			return nil, err
		}
	}
	c := &Catalog{
		opts: o, log: o.Logger,
		turn: semaphore.NewWeighted(1), gate: semaphore.NewWeighted(maxAttaching),
		held: map[*plugins.Module]struct{}{}, examined: map[string]string{}, seen: design.Documents{},
	}
	c.archive = newArchive(o.Shelf)
	c.planFiles.Store(&o.Plan.Origin.Files)
	recorded, err := c.archive.open(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	if c.faults, err = openFaults(o.Dir, c.log); err != nil {
		return nil, err
	}
	c.life, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	err = c.start(ctx, recorded)
	for errors.Is(err, errOvertaken) { // by a node that has started at the same time
		if recorded, err = c.archive.record(ctx); err == nil {
			err = c.start(ctx, recorded)
		}
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		c.Close()
		return nil, err
	}
	c.jobs.Go(func() { c.faults.write(c.life) })
	return c, nil
}

func (s *snapshot) newSet() *Set {
	set := &Set{Generation: s.state.Generation, Plan: s.plan}
	for _, name := range slices.Sorted(maps.Keys(s.live)) {
		set.Modules = append(set.Modules, s.live[name])
	}
	return set
}

// Current returns the newest recorded set. Targets may still be switching to it.
func (c *Catalog) Current() *Set { return c.now.Load().set }

// Attach prepares the target for the current set and switches it, and then takes it
// through every swap. Once detach has returned, the target is called no more.
// Both wait for a swap that is under way, so the target must go on answering
// until then: call neither from a goroutine that its Prepare or Switch waits for.
func (c *Catalog) Attach(ctx context.Context, t Target) (detach func(), err error) {
	if err := c.gate.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.gate.Release(1)
	if c.life.Err() != nil {
		return nil, ErrClosed
	}
	pending, err := t.Prepare(ctx, c.Current())
	if err != nil {
		return nil, fmt.Errorf("starting modules: %w", err)
	}
	pending.Switch()
	c.targetsMu.Lock()
	c.targets = append(c.targets, &t)
	c.targetsMu.Unlock()
	return func() {
		_ = c.gate.Acquire(context.Background(), 1) // fails only when its context ends
		defer c.gate.Release(1)
		c.targetsMu.Lock()
		c.targets = slices.DeleteFunc(c.targets, func(other *Target) bool { return other == &t })
		c.targetsMu.Unlock()
	}, nil
}

// Close cancels a swap that is not yet recorded, waits for one that is, and
// releases the modules. It leaves the host open.
func (c *Catalog) Close() {
	c.stop()
	c.jobs.Wait()
	_ = c.turn.Acquire(context.Background(), 1)
	defer c.turn.Release(1)
	_ = c.gate.Acquire(context.Background(), maxAttaching)
	defer c.gate.Release(maxAttaching)
	for m := range c.held {
		m.Release()
	}
	clear(c.held)
}
