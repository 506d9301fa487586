package scene

import (
	"context"
	"errors"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Journal stands at every place where something reaches a scene that the scene's own state does not decide.
// A recorder notes the live value and gives it back; a replay gives back the one that was noted.
// Its methods are called on the scene's goroutine, return at once, and keep none of their arguments.
type Journal interface {
	Begin(live Conditions) Conditions
	// Confirmed is how far the store has got.
	Confirmed(live uint64) uint64
	// Lapsed is whether a borrowed player's lease is over.
	Lapsed(player uint64, live bool) bool
	Inbox(live []seat.Input) []seat.Input
	// Woken lists the players who have input, and Queue is what one of them has, last as they leave.
	Woken(live []uint64) []uint64
	Queue(player uint64, last bool, live []seat.Input) []seat.Input
	Late(live bool) bool
	Backlogged(live bool) bool
	// NewID is 0 if none can be had.
	NewID(live uint64) uint64
	// Call makes a call into a module, or stands in for it.
	Call(c Call) error
	Effect(e txn.Effect)
	// End follows a tick or a step, and reports whether the journal goes on. Close ends it, without the tick under way.
	End(step bool) bool
	Close(reason string)
}

// Conditions are what a tick or a step finds when it begins.
type Conditions struct {
	// UnixNS is the wall clock alone, which is all that a journal can give back to modules.
	UnixNS    int64
	UTCOffset int32
	// Down says why the store is down, or is empty.
	Down string `cbor:",omitempty"`
	Thin bool   `cbor:",omitempty"`
}

// A Call is one into a module's copy. Its Hash and Seed tell it from the tick's others.
type Call struct {
	Hash       string
	Seed       uint64
	Repeatable bool
	// Question is what the copy is asked.
	Question txn.Effect
	// Run makes the call. What the copy sends must reach Scene.
	Run   func(plugins.Exchanger) error
	Scene plugins.Exchanger
}

func (s *Scene) journalCall(b *module.Binding, m *txn.Message, seed uint64) error {
	return s.journal.Call(Call{
		Hash: b.Hash, Seed: seed, Repeatable: b.Copy.Repeatable, Scene: s.host,
		Question: txn.Effect{Kind: txn.EffectCall, Player: s.residents.playerID(m.Subject), To: b.Name(), ID: m.ID, Payload: m.Payload},
		Run:      func(x plugins.Exchanger) error { return s.callCopy(b, x) },
	})
}

// journalRequests tells of what a committed transaction sends to other scenes.
func (s *Scene) journalRequests() {
	for _, p := range s.tx.Posts {
		s.journal.Effect(txn.Effect{Kind: txn.EffectPost, To: string(p.To), ID: p.Message, Payload: p.Payload})
	}
	for _, e := range s.tx.Effects {
		s.journal.Effect(e)
	}
}

func (s *Scene) endJournal(reason string) {
	if s.journal != nil {
		s.journal.Close(reason)
		s.journal = nil
	}
}

// Parts returns the scene's, for its goroutine.
func (s *Scene) Parts() world.Parts {
	return world.Parts{Entities: s.entities, Attributes: s.attrs, Space: s.space, Views: s.views, Minds: s.minds, History: s.history}
}

// Slot finds a player who is here, or returns Nobody. It is for the scene's goroutine.
func (s *Scene) Slot(player uint64) entity.Slot {
	if r := s.residents.byPlayer[player]; r != nil {
		return r.slot
	}
	return entity.Nobody
}

// ErrSwapped reports that a scene's modules changed while fresh copies were being started for it.
var ErrSwapped = errors.New("the scene's modules have just changed")

// Record has start make a journal of a snapshot after the next tick, in place of any earlier one. What a WASM copy has
// in its memory decides the order of its maps and the fuel that it burns, so each gives way to one of fresh, which holds
// copies that have had no call. Record returns once the snapshot can be completed, with the copies that the caller must close.
func (s *Scene) Record(fresh module.Copies, start func(*Scene, *Snapshot) Journal) (spare module.Copies, err error) {
	spare = slices.Clone(fresh)
	refused, err := ask(context.Background(), s, func() error {
		if s.life.finished {
			return ErrClosed
		}
		successors := map[*module.Binding]int{}
		for _, b := range s.modules.All {
			if b.Copy == nil || !b.Copy.Repeatable {
				continue
			}
			successors[b] = slices.IndexFunc(fresh, func(c *module.Copy) bool { return c.Module.Hash == b.Hash })
			if successors[b] < 0 {
				return ErrSwapped
			}
		}
		for b, i := range successors {
			spare[i] = b.SwapCopy(spare[i])
		}
		s.calendar = timer.NewCalendar(s.now.In(s.cfg.World.TimeZone))
		s.journal = start(s, s.startSnapshot())
		return nil
	})
	s.driveCopy()
	return spare, errors.Join(err, refused)
}

// Reload brings a restored scene in line with modules that are not those of its snapshot.
type Reload struct {
	Migrate bool
	// Start names the modules that get their start event.
	Start []string
}

func (o *Reload) obey(s *Scene, _ *resident) {
	s.attrs.Declare(s.attrs.Declared())
	if o.Migrate {
		s.migrateEveryone(nil)
	}
	for _, name := range o.Start {
		s.raise(Event{ID: abi.EventStart, Module: name})
	}
}
