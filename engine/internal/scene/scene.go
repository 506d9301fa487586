// Package scene owns one scene's ticks, and its steps between them: it takes input, runs it through
// the modules as transactions, and fires timers and posts.
// The data that those change belongs to its parts, which docs/architecture.md lists.
//
// One goroutine calls Tick and Step. Other goroutines reach a scene only through its inbox and its players' seats.
package scene

import (
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/history"
	"github.com/hotbay-engine/hotbay/engine/internal/host"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Scene is one goroutine's part of the world.
type Scene struct {
	cfg   Config
	log   *slog.Logger
	inbox inbox
	// period and maps repeat what cfg says, for other goroutines.
	period time.Duration
	maps   atomic.Pointer[[]*space.Terrain]
	// journal is set while the scene is recorded or replayed.
	journal  Journal
	replayed bool

	tick uint64
	// underWay is set once a step has begun the tick, and stepping during a step.
	underWay, stepping bool
	now                time.Time
	nowMS              int64
	utcOffset          int32
	calendar           timer.Calendar
	// deadline is when a live tick or step stops taking players' input. It is zero when the clock is stepped.
	deadline time.Time
	// down is the refusal of durable messages while the store is down, else nil.
	down *txn.Refusal

	entities *entity.Table
	gate     *saved.Gate
	attrs    *attr.Table
	space    *space.Space
	views    *view.Views
	minds    *mind.Minds
	history  *history.History

	residents  residents
	inquiries  inquiries
	migrations migrations
	modules    module.Set
	host       *host.Host
	tx         txn.Tx
	events     events
	timers     *timer.Schedule
	posts      posts
	outgoing   []heldRequest
	life       Life
	packing    packing

	call     abi.Writer
	entries  ledger.Writer
	fields   abi.Writer // scratch for an event's payload
	frame    []byte     // scratch for a frame to clients
	logLimit logLimit

	stats inspect.Stats
	// strain is a moving average of the share of its period that a tick and its steps take, in thousandths.
	strain, population atomic.Int32
	// inSteps is the time that this tick's steps have taken, and longestStep that of the longest. A busy scene has none.
	inSteps, longestStep time.Duration
	busy                 bool
	// chained is set from a long chain's notice or post until the next tick. See follow.
	chained bool
	trace   func(inspect.Trace)
}

// New makes a scene with no modules and no players.
func New(cfg Config) *Scene {
	s := assemble(cfg)
	s.open(attr.Separate(attr.FromRows(cfg.Rows, cfg.Instance == nil)))
	return s
}

// assemble joins the parts of an empty scene.
func assemble(cfg Config) *Scene {
	s := &Scene{cfg: cfg, log: cfg.Log.With("scene", cfg.Name), entities: entity.NewTable()}
	s.cfg.Rows, s.period = nil, time.Second/time.Duration(cfg.TickRate)
	s.maps.Store(&cfg.Maps)
	s.gate = saved.NewGate(cfg.Store, s.entities, cfg.TickRate)
	s.inbox.prompt = make(chan struct{}, 1)
	s.gate.OnSafe = s.inbox.nudge
	s.attrs = attr.NewTable(s.entities, s.gate)
	s.space = space.New(cfg.space(), s.entities, (*observer)(s))
	s.views = view.New(view.Config{
		Scene: cfg.Name, TickRate: cfg.TickRate, Radius: cfg.ViewRadius, MaxInView: cfg.MaxInView,
		Entities: s.entities, Space: s.space, Attributes: s.attrs, Gate: s.gate,
		Watched: func(slot entity.Slot) { s.minds.Watched(slot) },
	})
	s.minds = mind.New(mind.Config{
		TickRate: cfg.TickRate, PathRange: cfg.PathRange, Seed: cfg.Seed,
		Entities: s.entities, Space: s.space, Attributes: s.attrs, Views: s.views, World: (*actor)(s),
	})
	s.history = history.New(history.Config{
		TickRate: cfg.TickRate, Limit: cfg.lookBack(), Entities: s.entities, Space: s.space,
	})
	s.residents = newResidents()
	s.host = &host.Host{
		Name: cfg.Name, Settings: cfg.Settings, World: cfg.World, Instance: cfg.Instance, Parts: s.Parts(), Tx: &s.tx, Scene: (*hosted)(s),
	}
	s.timers = timer.NewSchedule()
	s.posts.poisoned = map[uint64]bool{}
	return s
}

// open gives the scene its own store and timers.
func (s *Scene) open(entries []*attr.Entry) {
	var owner saved.OwnerID
	if s.cfg.Instance == nil {
		owner = saved.SceneOwner(s.cfg.Name)
	}
	s.residents.scene.fresh = len(entries) == 0
	s.adopt(s.residents.scene, owner, entries, math.MaxUint64)
}

// Name is the scene's name, which is unique in its realm.
func (s *Scene) Name() string { return s.cfg.Name }

// Mirror reports whether the scene is a match on a mirror.
func (s *Scene) Mirror() bool { return s.cfg.Instance != nil && s.cfg.Instance.Mirror }

// Period is the time between two ticks.
func (s *Scene) Period() time.Duration { return s.period }

// ticks is a time as a number of ticks.
func (s *Scene) ticks(d time.Duration) uint64 { return uint64(d / s.Period()) }
