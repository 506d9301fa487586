package scene

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// migrateEveryone follows a switch from the earlier modules.
func (s *Scene) migrateEveryone(earlier []*binding) {
	same := slices.EqualFunc(earlier, s.modules.bound, func(a, b *binding) bool {
		return a.name() == b.name() && a.Manifest.Schema == b.Manifest.Schema && a.Quarantined == b.Quarantined
	})
	s.migrateAll(s.root)
	for _, e := range s.players {
		if !same || e.behind != nil {
			s.migrateAll(e)
		}
	}
}

// migrateAll brings a player's state, or the scene's, to the schema of every module here.
func (s *Scene) migrateAll(e *entity) {
	if e.behind = nil; e.fresh {
		e.fresh = false
		s.open(e, 0)
		for _, module := range slices.Sorted(maps.Keys(s.modules.schemas)) {
			s.write(e, s.cellKey(schemaName, module), abi.IntValue(int64(s.modules.schemas[module])))
		}
		s.end(applyIfDown)
	}
	for _, b := range s.modules.bound {
		s.migrate(e, b)
	}
}

// resumeMigrations goes on with those that met a faulted copy.
func (s *Scene) resumeMigrations() {
	for _, e := range append([]*entity{s.root}, s.players...) {
		for _, b := range s.modules.bound {
			if e.behind[b.name()] == tryLater {
				delete(e.behind, b.name())
				s.migrate(e, b)
			}
		}
	}
}

// migrate takes all the steps in one transaction, so a failure leaves the state untouched.
func (s *Scene) migrate(e *entity, b *binding) {
	var from uint32
	if c, ok := e.state.cells.Get(s.cellKey(schemaName, b.name())); ok {
		from = uint32(c.value.Int())
	}
	to := b.Manifest.Schema
	if from == to || b.Quarantined {
		return
	}
	t := s.open(e, 0)
	t.migrating = true
	stepper, step := b, uint32(1)
	if from > to {
		stepper, step = b.down, ^uint32(0)
		if stepper == nil || stepper.Manifest.Schema < from || stepper.Manifest.DownTo > to {
			t.refuse(&refusal{reason: "no loaded version can migrate it down"})
		}
	}
	for at := from; at != to && t.err == nil; at += step {
		var w abi.Writer
		s.invoke(stepper, abi.OpMigrate, &message{subject: e, payload: w.U32(at).U32(at + step).Done()}, 0)
	}
	s.write(e, s.cellKey(schemaName, b.name()), abi.IntValue(int64(to)))
	r := s.end(applyIfDown)
	if r == nil {
		return
	}
	if r != tryLater {
		whose := "the store of scene " + s.cfg.Name
		if e.player != nil {
			whose = fmt.Sprintf("player %d (%s)", e.player.Player, e.name)
		}
		r = &refusal{code: protocol.RefusedUnavailable, reason: fmt.Sprintf("%s cannot migrate %s from schema %d to %d: %s", b.name(), whose, from, to, r.reason)}
		s.log.Error(r.reason)
	}
	if e.behind == nil {
		e.behind = map[string]*refusal{}
	}
	e.behind[b.name()] = r
}

// A Rehearsal is a copy of a scene's store and players, to try a migration on.
type Rehearsal struct {
	cfg     Config
	now     time.Time
	players []*Player
}

// Rehearsal copies the state that a migration would rewrite, leaving out whoever is already stuck.
func (s *Scene) Rehearsal(ctx context.Context) (*Rehearsal, error) {
	return ask(ctx, s, func() *Rehearsal {
		snap := &Rehearsal{cfg: s.cfg, now: s.now}
		snap.cfg.Rows = s.root.state.rows(math.MaxInt)
		for _, e := range s.players {
			if len(e.behind) == 0 {
				p := &Player{Identity: e.player.Identity, place: place{Spot: s.spotOf(e)}, arrived: true}
				p.state = loadState("", e.state.rows(math.MaxInt))
				snap.players = append(snap.players, p)
			}
		}
		return snap
	})
}

// Run migrates with copies that the caller then throws away, and returns the first failure.
func (snap *Rehearsal) Run(l Lineup) error {
	stage := &emptyRealm{}
	cfg := snap.cfg
	cfg.Store, cfg.Realm, cfg.Log = nobody{}, stage, slog.New(slog.DiscardHandler)
	s := New(cfg)
	s.root.fresh = false
	s.begin(snap.now)
	for _, p := range snap.players {
		s.admit(p)
	}
	s.switchTo(l)
	if stage.fault != nil {
		return fmt.Errorf("its migration faulted in a rehearsal on scene %s: %w\n%s", cfg.Name, stage.fault, stage.fault.Stack)
	}
	for _, e := range append([]*entity{s.root}, s.players...) {
		for _, r := range e.behind {
			return errors.New("a rehearsal failed: " + r.reason)
		}
	}
	return nil
}

// emptyRealm stands in for the realm in a rehearsal, and keeps nothing but a fault.
type emptyRealm struct {
	lastID uint64
	fault  *Fault
}

func (r *emptyRealm) NextID() (uint64, bool)  { r.lastID++; return r.lastID, true }
func (r *emptyRealm) Carry(*Scene, Errand)    {}
func (r *emptyRealm) Fault(_ *Scene, f Fault) { r.fault = &f }
