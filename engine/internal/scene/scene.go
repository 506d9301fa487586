// Package scene owns one scene: its maps, its entities and their state, the
// transactions that change them, and the gate that holds output until it is saved.
//
// One goroutine calls Step. Other goroutines reach a scene only through its inbox
// and its players' queues, so nothing here takes a lock but those two.
package scene

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Settings are what hotbay.toml may say of any scene.
type Settings struct {
	TickRate    int     `toml:"tick_rate" json:"tick_rate"`
	ViewRadius  float64 `toml:"view_radius" json:"view_radius"`
	MaxInView   int     `toml:"max_in_view" json:"max_in_view"`
	Speed       float64 `toml:"speed" json:"speed"`
	MaxEntities int     `toml:"max_entities" json:"max_entities"`
	// PathBudget is how much searching one tick may do, in nodes.
	PathBudget int `toml:"path_budget" json:"path_budget"`
	// PathRange is how far a blocked destination may be moved, in cells.
	PathRange int `toml:"path_range" json:"path_range"`
}

// DefaultSettings are those of a scene that says nothing.
func DefaultSettings() Settings {
	return Settings{TickRate: 20, ViewRadius: 20, MaxInView: 100, Speed: 5, MaxEntities: 100_000, PathBudget: 20_000, PathRange: 4}
}

// Config is all that a scene is made from.
type Config struct {
	Name string
	Settings
	Maps  []*Terrain
	World *World
	Seed  uint64
	// Rows are a permanent scene's saved state.
	Rows []Row
	// Instance is nil for a permanent scene.
	Instance *Instance

	Store Store
	Realm Realm
	Log   *slog.Logger
}

// World is what every scene knows of its realm. It never changes.
type World struct {
	Realm    string
	TimeZone *time.Location
	// Scenes are the permanent ones, in the order of hotbay.toml. New players start in the first.
	Scenes    []Listing
	Templates []string
}

// A Listing is a permanent scene's name and maps.
type Listing struct {
	Name string
	Maps []string
}

// Instance is what sets an instance apart from a permanent scene.
type Instance struct {
	Template string
	Params   []byte
	// Mirror marks a match on a mirror, whose players are borrowed and never saved.
	Mirror bool
	// It closes when it has been empty for Linger, or open for Lifetime.
	Linger, Lifetime time.Duration
}

// Realm is what lies around a scene. Its methods are called on the scene's goroutine and return at once.
type Realm interface {
	// NextID returns an ID that is unique across realms, unless none is reserved.
	NextID() (uint64, bool)
	// Carry takes over something that leaves the scene.
	Carry(from *Scene, e Errand)
	// Fault reports a faulted copy, which the realm closes and replaces.
	Fault(from *Scene, f Fault)
}

// A Scene is one goroutine's part of the world.
type Scene struct {
	cfg   Config
	log   *slog.Logger
	inbox inbox

	tick      uint64
	now       time.Time
	nowMS     int64
	utcOffset int32
	calendar  calendar
	random    rand.PCG
	// deadline is when a live tick stops taking players' input. It is zero when the clock is stepped.
	deadline time.Time

	root     *entity // the scene itself: its store and timers
	entities map[uint64]*entity
	slots    []*entity
	free     []uint32 // slots to use again
	freed    []*entity
	lastID   uint64
	players  []*entity
	byPlayer map[uint64]*entity
	spaces   []*space

	modules modules
	tx      tx
	events  events
	timers  timers
	posts   posts
	motion  motions
	views   views
	gate    gate
	minds   minds
	life    lifetime

	stalled, departing []*entity
	key                []byte // scratch for a cell's key
	call, reply        abi.Writer
	fields             abi.Writer // scratch for an event's payload
	finder             maps.Finder
	logGate            logGate

	stats Stats
	// strain is a moving average of the share of its period that a tick takes, in thousandths.
	strain atomic.Int32
	trace  func(Trace)
	// tape is set while the scene is recorded or replayed.
	tape tape
}

// New makes a scene with no modules and no players.
func New(cfg Config) *Scene {
	s := &Scene{
		cfg: cfg, log: cfg.Log.With("scene", cfg.Name),
		entities: map[uint64]*entity{}, byPlayer: map[uint64]*entity{},
		finder: maps.Finder{Range: cmp.Or(cfg.PathRange, -1), Limit: max(2*cfg.PathBudget, minSearchLimit)},
	}
	s.cfg.Speed = heldSpeed(cfg.Speed)
	s.random.Seed(cfg.Seed, 0)
	s.modules.routes = map[uint16]*route{}
	for _, t := range cfg.Maps {
		s.spaces = append(s.spaces, newSpace(t, cfg.ViewRadius))
	}
	owner := SceneOwner(cfg.Name)
	if cfg.Instance != nil {
		owner = ""
	}
	s.root = &entity{state: loadState(owner, cfg.Rows), fresh: len(cfg.Rows) == 0}
	s.adopt(s.root, 0)
	return s
}

// Name is the scene's name, which is unique in its realm.
func (s *Scene) Name() string { return s.cfg.Name }

// Period is the time between two ticks.
func (s *Scene) Period() time.Duration { return time.Second / time.Duration(s.cfg.TickRate) }

// Strain is the share of its time that the scene has lately spent in ticks. Any goroutine may ask.
func (s *Scene) Strain() float64 { return float64(s.strain.Load()) / 1000 }

// maxLag is how far a scene catches up after a stall. Beyond it, that time is skipped.
const maxLag = 250 * time.Millisecond

// Run ticks on the server's clock until the scene has finished or ctx ends.
func (s *Scene) Run(ctx context.Context) {
	next := time.Now()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for !s.Finished() {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		now := time.Now()
		s.deadline = now.Add(s.Period() * 4 / 5)
		s.Step(now)
		next = next.Add(s.Period())
		if time.Since(next) > maxLag {
			next = time.Now()
		}
		timer.Reset(time.Until(next))
	}
}

// Step runs one tick at the given time.
func (s *Scene) Step(now time.Time) {
	started := time.Now()
	s.begin(now)
	s.checkLeases(now)
	s.takeInbox()
	s.resume()
	s.advance()
	s.takePlayers()
	s.fireTimers()
	s.consumePosts()
	s.raise(event{id: abi.EventTick})
	s.settle()
	s.age()
	s.search()
	s.save()
	s.release()
	s.replicate()
	s.think()
	s.deliver()
	s.reclaim()
	if s.tape != nil {
		s.tape.end()
	}
	s.Answer()
	s.measure(time.Since(started))
}

// conditions are what a tick finds when it begins.
type conditions struct {
	// unixNS is the wall clock alone, which is all that a journal can give back to modules.
	unixNS    int64
	utcOffset int32
	// down says why the store is down, or is empty.
	down string
	thin bool
}

func (s *Scene) begin(now time.Time) {
	_, offset := now.In(s.cfg.World.TimeZone).Zone()
	c := conditions{unixNS: now.UnixNano(), utcOffset: int32(offset), thin: s.views.thin}
	if err := s.cfg.Store.Down(); err != nil {
		c.down = brief(err)
	}
	if s.tape != nil {
		c = s.tape.begin(c)
	}
	s.tick++
	s.now, s.utcOffset, s.views.thin = time.Unix(0, c.unixNS), c.utcOffset, c.thin
	s.nowMS = s.now.UnixMilli()
	s.watchStore(c.down)
}

// late reports that the tick has used its time.
func (s *Scene) late() bool {
	late := !s.deadline.IsZero() && time.Until(s.deadline) < 0
	if s.tape != nil {
		return s.tape.late(late)
	}
	return late
}

// Mirror reports whether the scene is a match on a mirror.
func (s *Scene) Mirror() bool { return s.cfg.Instance != nil && s.cfg.Instance.Mirror }

// ticks is a time as a number of ticks.
func (s *Scene) ticks(d time.Duration) uint64 { return uint64(d / s.Period()) }
