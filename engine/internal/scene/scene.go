// Package scene owns one scene's tick: it takes input, runs it through the modules as transactions, and fires
// timers and posts. The data that those change belongs to its parts, which docs/architecture.md lists.
//
// One goroutine calls Step. Other goroutines reach a scene only through its inbox and its players' seats.
package scene

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/host"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Scene is one goroutine's part of the world.
type Scene struct {
	cfg   Config
	log   *slog.Logger
	inbox inbox
	// journal is set while the scene is recorded or replayed.
	journal  Journal
	replayed bool

	tick      uint64
	now       time.Time
	nowMS     int64
	utcOffset int32
	calendar  timer.Calendar
	// deadline is when a live tick stops taking players' input. It is zero when the clock is stepped.
	deadline time.Time
	// down is the refusal of durable messages while the store is down, else nil.
	down *txn.Refusal

	entities *entity.Table
	gate     *saved.Gate
	attrs    *attr.Table
	space    *space.Space
	views    *view.Views
	minds    *mind.Minds

	residents residents
	modules   module.Set
	host      *host.Host
	tx        txn.Tx
	events    events
	timers    *timer.Schedule
	posts     posts
	outgoing  []heldRequest
	life      Life

	call     abi.Writer
	fields   abi.Writer // scratch for an event's payload
	frame    []byte     // scratch for a frame to clients
	logLimit logLimit

	stats inspect.Stats
	// strain is a moving average of the share of its period that a tick takes, in thousandths.
	strain atomic.Int32
	trace  func(inspect.Trace)
}

// New makes a scene with no modules and no players.
func New(cfg Config) *Scene {
	s := assemble(cfg)
	s.open(attr.FromRows(cfg.Rows, cfg.Instance == nil))
	return s
}

// assemble joins the parts of an empty scene.
func assemble(cfg Config) *Scene {
	s := &Scene{cfg: cfg, log: cfg.Log.With("scene", cfg.Name), entities: entity.NewTable()}
	s.cfg.Rows = nil
	s.gate = saved.NewGate(cfg.Store, s.entities, cfg.TickRate)
	s.attrs = attr.NewTable(s.entities, s.gate)
	s.space = space.New(space.Config{
		Terrains: cfg.Maps, TickRate: cfg.TickRate, ViewRadius: cfg.ViewRadius, Speed: cfg.Speed,
		PathBudget: cfg.PathBudget, PathRange: cfg.PathRange, Seed: cfg.Seed,
	}, s.entities, (*observer)(s))
	s.views = view.New(view.Config{
		Scene: cfg.Name, TickRate: cfg.TickRate, Radius: cfg.ViewRadius, MaxInView: cfg.MaxInView,
		Entities: s.entities, Space: s.space, Attributes: s.attrs, Gate: s.gate,
		Watched: func(slot entity.Slot) { s.minds.Watched(slot) },
	})
	s.minds = mind.New(mind.Config{
		TickRate: cfg.TickRate, PathRange: cfg.PathRange, Seed: cfg.Seed,
		Entities: s.entities, Space: s.space, Attributes: s.attrs, Views: s.views, World: (*actor)(s),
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
func (s *Scene) open(entries []attr.Entry) {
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
func (s *Scene) Period() time.Duration { return time.Second / time.Duration(s.cfg.TickRate) }

// ticks is a time as a number of ticks.
func (s *Scene) ticks(d time.Duration) uint64 { return uint64(d / s.Period()) }

// maxLag is how far a scene catches up after a stall. Beyond it, that time is skipped.
const maxLag = 250 * time.Millisecond

// Run ticks on the server's clock until the scene has finished or ctx ends.
func (s *Scene) Run(ctx context.Context) {
	next := time.Now()
	wake := time.NewTimer(0)
	defer wake.Stop()
	for !s.Finished() {
		select {
		case <-ctx.Done():
			return
		case <-wake.C:
		}
		now := time.Now()
		s.deadline = now.Add(s.Period() * 4 / 5)
		s.Step(now)
		next = next.Add(s.Period())
		if time.Since(next) > maxLag {
			next = time.Now()
		}
		wake.Reset(time.Until(next))
	}
}

// Step runs one tick at the given time.
func (s *Scene) Step(now time.Time) {
	started := time.Now()
	s.beginTick(now)
	s.checkLeases(now)
	s.takeInbox()
	s.resume()
	s.space.Advance()
	s.takePlayers()
	s.fireTimers()
	s.consumePosts()
	s.raise(Event{ID: abi.EventTick})
	s.settle()
	s.age()
	s.searchPaths()
	s.save()
	s.followStore()
	s.views.Send(s.tick, s.nowMS)
	s.think()
	s.deliver()
	s.endTick()
	s.Answer()
	s.measure(time.Since(started))
}

func (s *Scene) beginTick(now time.Time) {
	_, offset := now.In(s.cfg.World.TimeZone).Zone()
	c := Conditions{UnixNS: now.UnixNano(), UTCOffset: int32(offset), Thin: s.views.Thin()}
	if err := s.cfg.Store.Down(); err != nil {
		c.Down = brief(err)
	}
	if s.journal != nil {
		c = s.journal.Begin(c)
	}
	s.tick++
	s.now, s.utcOffset = time.Unix(0, c.UnixNS), c.UTCOffset
	backMS := s.nowMS - s.now.UnixMilli()
	s.nowMS = s.now.UnixMilli()
	s.views.SetThin(c.Thin)
	s.minds.Begin(s.tick, s.nowMS)
	s.gate.Begin(s.tick, c.Down != "")
	switch {
	case c.Down != "" && s.down == nil:
		s.down = &txn.Refusal{Code: protocol.RefusedStore, Reason: "nothing can be saved right now: " + c.Down}
	case c.Down == "" && s.down != nil:
		s.down, s.events.retry = nil, true
	}
	s.followStore()
	if backMS > 0 {
		s.followClock(backMS+s.Period().Milliseconds(), slices.AppendSeq([]entity.Slot{entity.Scene}, s.entities.All())...)
	}
}

// brief is why the store is down, in words that are fit for players: the error itself may name hosts and paths.
func brief(err error) string {
	switch text := strings.ToLower(err.Error()); {
	case strings.Contains(text, "disk is full") || strings.Contains(text, "no space left"):
		return "the server's disk is full"
	case strings.Contains(text, "locked"):
		return "the database is locked"
	}
	return "the database does not answer"
}

// late reports that the tick has used its time.
func (s *Scene) late() bool {
	late := !s.deadline.IsZero() && time.Until(s.deadline) < 0
	if s.journal != nil {
		return s.journal.Late(late)
	}
	return late
}

// save hands this tick's batch to the store.
func (s *Scene) save() {
	sent := s.gate.Save(func(slot entity.Slot) {
		s.attrs.Save(slot)
		r := s.residents.at(slot)
		if r.player == nil {
			return
		}
		if !r.gone {
			r.character.Place.At = s.spotOf(slot)
		}
		s.gate.PutPlace(s.attrs.Owner(slot), &r.character.Place)
	})
	if sent {
		s.stats.Batches++
	}
}

// followStore shows the values that the store has made safe.
func (s *Scene) followStore() {
	confirmed := s.gate.Confirmed()
	if s.journal != nil {
		confirmed = s.journal.Confirmed(confirmed)
	}
	if s.gate.Follow(confirmed) {
		s.attrs.Release()
	}
}

func (s *Scene) endTick() {
	for _, slot := range s.entities.Removed() {
		s.attrs.Free(slot)
		s.residents.put(slot, nil)
	}
	s.entities.Reclaim()
	if s.journal != nil && !s.journal.End() {
		s.journal = nil
		s.attrs.StopHashing()
	}
}
