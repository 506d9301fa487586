package scene

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// behind says why a module's schema is not that of an entity's state, or nil.
func (s *Scene) behind(slot entity.Slot, name string) *txn.Refusal {
	if r := s.residents.at(slot); r != nil && r.behind != nil {
		return r.behind[name]
	}
	return nil
}

func (r *resident) fallBehind(name string, why *txn.Refusal) { put(&r.behind, name, why) }

// migrateEveryone follows a switch from the earlier modules.
func (s *Scene) migrateEveryone(earlier []*module.Binding) {
	same := slices.EqualFunc(earlier, s.modules.Bound, func(a, b *module.Binding) bool {
		return a.Name() == b.Name() && a.Manifest.Schema == b.Manifest.Schema && a.Quarantined == b.Quarantined
	})
	for _, r := range s.everyone() {
		if !same || r.behind != nil || r.player == nil {
			s.migrateAll(r)
		}
	}
}

// migrateAll brings a player's state, or the scene's, to the schema of every module here.
func (s *Scene) migrateAll(r *resident) {
	r.behind = nil
	if r.fresh {
		r.fresh = false
		s.begin(r.slot, 0).Source.Reason = "first start"
		for _, name := range slices.Sorted(maps.Keys(s.modules.Schemas)) {
			s.host.Write(r.slot, saved.SchemaName, name, abi.IntValue(int64(s.modules.Schemas[name])))
		}
		s.end(applyIfDown)
	}
	for _, b := range s.modules.Bound {
		s.migrate(r, b)
	}
}

// resumeMigrations goes on with those that met a faulted copy.
func (s *Scene) resumeMigrations() {
	for _, r := range s.everyone() {
		for _, b := range s.modules.Bound {
			if r.behind[b.Name()] == txn.TryLater {
				delete(r.behind, b.Name())
				s.migrate(r, b)
			}
		}
	}
}

// migrate takes all the steps in one transaction, so a failure leaves the state untouched.
func (s *Scene) migrate(r *resident, b *module.Binding) {
	from, to := uint32(s.attrs.Value(r.slot, saved.SchemaName, b.Name()).Int()), b.Manifest.Schema
	if from == to || b.Quarantined {
		return
	}
	t := s.begin(r.slot, 0)
	t.Migrating, t.Source.Reason = true, ledger.Migration
	stepper, step := b, uint32(1)
	if from > to {
		stepper, step = b.Downgrade, ^uint32(0)
		if stepper == nil || stepper.Manifest.Schema < from || stepper.Manifest.DownTo > to {
			t.Refuse(&txn.Refusal{Reason: "no loaded version can migrate it down"})
		}
	}
	for at := from; at != to && t.Err == nil; at += step {
		var w abi.Writer
		s.invoke(stepper, abi.OpMigrate, &txn.Message{Subject: r.slot, Payload: w.U32(at).U32(at + step).Done()}, 0)
	}
	s.host.Write(r.slot, saved.SchemaName, b.Name(), abi.IntValue(int64(to)))
	refused := s.end(applyIfDown)
	if refused == nil {
		// One who has just arrived is shown nothing of the old layout.
		if r.player != nil && s.views.Viewer(r.slot).Fresh && !s.format1() {
			s.attrs.Conceal()
			s.views.Await(r.slot, s.attrs.Wait())
		}
		return
	}
	if refused != txn.TryLater {
		whose := "the store of scene " + s.cfg.Name
		if r.player != nil {
			whose = fmt.Sprintf("player %d (%s)", r.id, r.player.Name)
		}
		refused = txn.Refusalf(protocol.RefusedUnavailable, "%s cannot migrate %s from schema %d to %d: %s",
			b.Name(), whose, from, to, refused.Reason)
		refused.Module = b.Name()
		s.log.Error(refused.Reason)
	}
	r.fallBehind(b.Name(), refused)
}

// A Rehearsal is a copy of a scene's store and players, to try a migration on.
type Rehearsal struct {
	cfg     Config
	now     time.Time
	store   []attr.Entry
	players []*Admit

	// The rehearsal is the realm of its scene, and keeps nothing but a fault.
	Nowhere
	lastID uint64
	fault  *module.Fault
}

// Rehearsal copies the state that a migration would rewrite, leaving out whoever is already stuck.
func (s *Scene) Rehearsal(ctx context.Context) (*Rehearsal, error) {
	return ask(ctx, s, func() *Rehearsal {
		rehearsal := &Rehearsal{cfg: s.cfg, now: s.now, store: s.attrs.Export(entity.Scene)}
		for _, r := range s.everyone()[1:] {
			if len(r.behind) == 0 {
				c := Character{Attributes: s.attrs.Export(r.slot), Place: saved.Place{At: s.spotOf(r.slot)}, Arrived: true}
				rehearsal.players = append(rehearsal.players, &Admit{Identity: r.player.Identity, Character: c})
			}
		}
		return rehearsal
	})
}

// Run migrates with copies that the caller then throws away, and returns the first failure.
func (h *Rehearsal) Run(l module.Lineup) error {
	cfg := h.cfg
	cfg.Store, cfg.Realm, cfg.Log = Nowhere{}, h, slog.New(slog.DiscardHandler)
	s := assemble(cfg)
	s.open(h.store)
	s.residents.scene.fresh = false
	s.tick++
	s.takeConditions(h.now)
	for _, p := range h.players {
		s.admit(p.who(), p.Character)
	}
	s.switchTo(l)
	if h.fault != nil {
		return fmt.Errorf("its migration faulted in a rehearsal on scene %s: %w\n%s", cfg.Name, h.fault, h.fault.Stack)
	}
	for _, r := range s.everyone() {
		for _, why := range r.behind {
			return errors.New("a rehearsal failed: " + why.Reason)
		}
	}
	return nil
}

// NextID implements Realm.
func (h *Rehearsal) NextID() (uint64, bool) {
	h.lastID++
	return h.lastID, true
}

// Fault implements Realm.
func (h *Rehearsal) Fault(f module.Fault) { h.fault = &f }
