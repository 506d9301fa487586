package scene

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A switch migrates the store at once, and the players over as many ticks as that takes. A transaction that
// meets one whose turn has not come is undone, and runs again when they have been migrated out of turn.
type migrations struct {
	// pending is set while a player may be unmigrated.
	pending bool
	// met holds those whom the latest transaction has met.
	met []*resident
}

// migrationWork is how many reads and writes of migrations a tick takes on, in about 2 ms. A player counts for playerWork more.
const migrationWork, playerWork = 1000, 8

// behind says why a module's schema is not that of an entity's state, or nil.
func (s *Scene) behind(slot entity.Slot, name string) *txn.Refusal {
	switch r := s.residents.at(slot); {
	case r == nil:
		return nil
	case r.unmigrated && !r.gone:
		s.migrations.met = append(s.migrations.met, r)
		return txn.TryLater
	default:
		return r.behind[name]
	}
}

func (r *resident) fallBehind(name string, why *txn.Refusal) { put(&r.behind, name, why) }

// migrateEveryone follows a switch from the earlier modules.
func (s *Scene) migrateEveryone(earlier []*module.Binding) {
	same := slices.EqualFunc(earlier, s.modules.Bound, func(a, b *module.Binding) bool {
		return a.Name() == b.Name() && a.Manifest.Schema == b.Manifest.Schema && a.Quarantined == b.Quarantined
	})
	s.migrateAll(s.residents.scene)
	for _, r := range s.everyone()[1:] {
		if !same || r.behind != nil {
			r.unmigrated, s.migrations.pending = true, true
		}
	}
	if s.format1() {
		s.migrateSome(math.MaxInt)
	}
	s.migrateSome(migrationWork)
}

// migrateSome gives players their turns until that has taken so much work.
func (s *Scene) migrateSome(work int) {
	if !s.migrations.pending {
		return
	}
	for _, slot := range s.entities.Players() {
		switch r := s.residents.at(slot); {
		case !r.unmigrated:
		case work <= 0:
			return
		default:
			work -= s.migrateAll(r)
		}
	}
	s.migrations.pending = false
}

// catchUp migrates those whom a refused transaction has met, and reports whether it should now run again.
func (s *Scene) catchUp(refused *txn.Refusal) bool {
	if refused != txn.TryLater || len(s.migrations.met) == 0 {
		return false
	}
	met, undone := s.migrations.met, s.tx.Records
	s.migrations.met = nil
	for _, r := range met {
		if r.unmigrated && !r.gone {
			s.migrateAll(r)
		}
	}
	// A handler that meets one more player in each run would otherwise cost the square of their number.
	s.migrateSome(undone)
	return true
}

// withMigrations runs a transaction, and runs it again for as long as it meets players who are unmigrated.
func (s *Scene) withMigrations(run func() *txn.Refusal) *txn.Refusal {
	for {
		if refused := run(); !s.catchUp(refused) {
			return refused
		}
	}
}

// migrateAll brings a player's state, or the scene's, to the schema of every module here. It returns the work that this took.
func (s *Scene) migrateAll(r *resident) (work int) {
	r.behind, r.unmigrated = nil, false
	if r.fresh {
		r.fresh = false
		s.begin(r.slot, 0).Source.Reason = "first start"
		for _, name := range slices.Sorted(maps.Keys(s.modules.Schemas)) {
			s.host.Write(r.slot, saved.SchemaName, name, abi.IntValue(int64(s.modules.Schemas[name])))
		}
		s.end(applyIfDown)
	}
	for _, b := range s.modules.Bound {
		work += s.migrate(r, b)
	}
	return 1 + work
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
func (s *Scene) migrate(r *resident, b *module.Binding) (work int) {
	from, to := uint32(s.attrs.Value(r.slot, saved.SchemaName, b.Name()).Int()), b.Manifest.Schema
	if from == to || b.Quarantined {
		return 0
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
	refused, work := s.end(applyIfDown), t.Records+playerWork
	if refused == nil {
		// One who has just arrived is shown nothing of the old layout.
		if r.player != nil && s.views.Viewer(r.slot).Fresh && !s.format1() {
			s.attrs.Conceal()
			s.views.Await(r.slot, s.attrs.Wait())
		}
		return work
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
	return work
}
