package scene

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/history"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Snapshot is all of a scene, between two ticks, on which anything in a later tick depends: the order of its
// lists too. It leaves out caches, counters, and output that is on its way, and shares nothing that changes.
type Snapshot struct {
	Config   Config
	TimeZone string
	Calendar []timer.Shift
	Tick     uint64
	NowMS    int64
	Life     Life
	// Down is the reason for refusing durable messages, or empty.
	Down string

	Entities   entity.Snapshot
	Gate       saved.Snapshot
	Attributes attr.Snapshot
	Space      space.Snapshot
	Views      view.Snapshot
	Minds      mind.Snapshot
	History    history.Snapshot

	Lineup module.Lineup
	// BrokenAt holds, by hash, the tick of each module's latest fault or start.
	BrokenAt  map[string]uint64
	Residents []Resident
	// In these lists, Nobody keeps the place of a player who has left.
	Stalled, Departing, PostsDue, PostsStuck []entity.Slot
	Poisoned                                 map[uint64]bool

	Timers                     []timer.Listed
	LastTimer                  uint64
	Events, Postponed, Waiting []Event
	Retry                      bool
	Inquiries                  []Inquiry
	LastQuestion               uint64
	// Outgoing holds the batch that each request to the realm waits for.
	Outgoing []uint64

	// copying is set until Complete has filled Attributes.
	copying *attr.Copy
}

// A Resident is a player, or the scene itself, in a Snapshot.
type Resident struct {
	Slot entity.Slot
	// Admit describes a player, but for their attributes.
	Admit *Admit
	// Behind holds, by module, why their schema is not its own. The reason is empty if the migration is to be tried again.
	Behind     map[string]string
	Fresh      bool
	Unmigrated bool `cbor:",omitempty"`
	Tried      map[string]bool
	Stranded   int
	Leaving    *Departure
}

// Snapshot copies the scene, on its goroutine.
func (s *Scene) Snapshot() *Snapshot {
	snap := s.startSnapshot()
	s.attrs.FinishCopy()
	return snap.Complete()
}

// Complete waits for the attributes of a snapshot that a journal was started with, which are copied over several ticks.
func (snap *Snapshot) Complete() *Snapshot {
	if snap.copying != nil {
		snap.Attributes, snap.copying = snap.copying.Snapshot(), nil
	}
	return snap
}

// driveCopy has the scene copy some more attributes after each tick, until it has all. One that closes copies the rest at once.
func (s *Scene) driveCopy() {
	var room []attr.Entry // most scenes are small, and need none
	for {
		if more, _ := ask(context.Background(), s, func() bool { return s.attrs.CopyMore(room) }); !more {
			return
		}
		room = attr.NewRoom()
	}
}

func (s *Scene) startSnapshot() *Snapshot {
	snap := &Snapshot{
		Config: s.cfg, TimeZone: s.cfg.World.TimeZone.String(), Calendar: s.calendar.Shifts, Tick: s.tick, NowMS: s.nowMS, Life: s.life,
		Entities: s.entities.Snapshot(), Gate: s.gate.Snapshot(), copying: s.attrs.StartCopy(),
		Space: s.space.Snapshot(), Views: s.views.Snapshot(), Minds: s.minds.Snapshot(), History: s.history.Snapshot(),
		Lineup: s.modules.Snapshot(), BrokenAt: map[string]uint64{},
		Stalled: slotsOf(s.residents.stalled), Departing: slotsOf(s.residents.departing),
		PostsDue: slotsOf(s.posts.due), PostsStuck: slotsOf(s.posts.stuck), Poisoned: maps.Clone(s.posts.poisoned),
		Timers: s.timers.Snapshot(), LastTimer: s.timers.Newest(), Retry: s.events.retry,
		Inquiries: s.inquiries.list(), LastQuestion: s.inquiries.last,
		Events: slices.Clone(s.events.queue), Postponed: slices.Clone(s.events.postponed), Waiting: slices.Clone(s.events.waiting),
	}
	if s.down != nil {
		snap.Down = s.down.Reason
	}
	for _, b := range s.modules.All {
		snap.BrokenAt[b.Hash] = b.BrokenAt
	}
	for _, r := range s.everyone() {
		snap.Residents = append(snap.Residents, r.snapshot())
	}
	for _, h := range s.outgoing {
		snap.Outgoing = append(snap.Outgoing, h.wait)
	}
	return snap
}

func slotsOf(list []*resident) []entity.Slot {
	slots := make([]entity.Slot, len(list))
	for i, r := range list {
		if !r.gone {
			slots[i] = r.slot
		}
	}
	return slots
}

func (r *resident) snapshot() Resident {
	snap := Resident{Slot: r.slot, Behind: map[string]string{}, Fresh: r.fresh, Unmigrated: r.unmigrated, Tried: maps.Clone(r.tried), Stranded: r.stranded}
	if r.player != nil {
		snap.Admit = admission(r.player, r.character)
		snap.Admit.Character.Strikes = maps.Clone(r.character.Strikes)
	}
	if r.leaving != nil {
		snap.Leaving = new(*r.leaving)
	}
	for name, why := range r.behind {
		snap.Behind[name] = why.Reason
		if why == txn.TryLater {
			snap.Behind[name] = ""
		}
	}
	return snap
}

// Replay makes a scene of a snapshot, which it takes over, and whose Config and copies the caller has completed.
// The scene gets all its input from the journal, and never finishes. A made-up snapshot may make it panic.
func Replay(snap *Snapshot, j Journal) (*Scene, error) {
	s, err := restore(snap)
	if err == nil {
		s.journal, s.replayed = j, true
	}
	return s, err
}

func restore(snap *Snapshot) (*Scene, error) {
	if err := snap.check(); err != nil {
		return nil, err
	}
	s := assemble(snap.Config)
	s.tick, s.nowMS, s.life, s.calendar.Shifts = snap.Tick, snap.NowMS, snap.Life, snap.Calendar
	if snap.Down != "" {
		s.down = &txn.Refusal{Code: protocol.RefusedStore, Reason: snap.Down}
	}
	s.modules.Bind(snap.Lineup, s.tick, s.cfg.Seed)
	for _, b := range s.modules.All {
		b.BrokenAt = snap.BrokenAt[b.Hash]
	}

	s.entities.Restore(snap.Entities)
	for slot := range s.entities.All() {
		s.views.Add(slot, nil)
	}
	for _, r := range snap.Residents {
		s.restoreResident(r)
	}
	s.attrs.Restore(snap.Attributes, snap.Lineup.Attributes)
	s.gate.Restore(snap.Gate)
	s.views.Restore(snap.Views)
	s.minds.Restore(snap.Minds)
	s.history.Restore(snap.History)

	s.residents.stalled = s.restoreList(snap.Stalled, func(r *resident) { r.stalled = true })
	s.residents.departing = s.restoreList(snap.Departing, func(r *resident) { r.departs = true })
	s.posts.due = s.restoreList(snap.PostsDue, func(r *resident) { r.posted = true })
	s.posts.stuck = s.restoreList(snap.PostsStuck, func(r *resident) { r.stuck = true })
	maps.Copy(s.posts.poisoned, snap.Poisoned)
	s.timers.Restore(snap.Timers, snap.LastTimer, s.attrs)
	s.events = events{queue: snap.Events, postponed: snap.Postponed, waiting: snap.Waiting, retry: snap.Retry}
	s.inquiries.last = snap.LastQuestion
	for _, q := range snap.Inquiries {
		s.inquiries.add(&q)
	}
	for _, wait := range snap.Outgoing {
		s.hold(wait, then(func() {}))
	}
	return s, s.space.Restore(snap.Space)
}

// check finds the numbers that would cost a replay all its memory, where others only make it panic.
func (snap *Snapshot) check() error {
	var last entity.Slot
	for _, set := range snap.Attributes.Sets {
		last = max(last, set.Slot)
	}
	for _, b := range snap.Space.Bodies {
		last = max(last, b.Slot)
	}
	for _, m := range snap.Minds.Minds {
		last = max(last, m.NPC.Slot)
	}
	for _, r := range snap.Residents {
		last = max(last, r.Slot)
	}
	cfg := snap.Config
	sane := cfg.TickRate > 0 && cfg.TickRate <= 1000 && cfg.ViewRadius > 0 && cfg.ViewRadius < 1e6
	if !sane || int(last) >= int(entity.First)+len(snap.Entities.Slots) {
		return errors.New("its settings or slots are out of range")
	}
	return nil
}

func (s *Scene) restoreResident(snap Resident) {
	r := s.residents.scene
	if snap.Admit != nil {
		r = s.seatPlayer(snap.Slot, snap.Admit.who(), snap.Admit.Character)
	}
	r.fresh, r.tried, r.stranded, r.leaving = snap.Fresh, snap.Tried, snap.Stranded, snap.Leaving
	r.unmigrated, s.migrations.pending = snap.Unmigrated, s.migrations.pending || snap.Unmigrated
	for name, reason := range snap.Behind {
		why := txn.TryLater
		if reason != "" {
			why = &txn.Refusal{Code: protocol.RefusedUnavailable, Reason: reason, Module: name}
		}
		r.fallBehind(name, why)
	}
}

func (s *Scene) restoreList(slots []entity.Slot, listed func(*resident)) (list []*resident) {
	for _, slot := range slots {
		r := cmp.Or(s.residents.at(slot), &resident{gone: true})
		listed(r)
		list = append(list, r)
	}
	return list
}
