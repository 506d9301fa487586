package scene

import (
	"cmp"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// noteTurn tells the ledger that a module is about to be called, by so many others.
func (s *Scene) noteTurn(b *module.Binding, m *txn.Message, depth int) {
	t := &s.tx
	turn := txn.Turn{By: ledger.Author{Module: b.Name(), Version: b.Manifest.Version, Hash: b.Hash}}
	if n := len(t.Turns); n == 0 {
		t.Source.Message = m.ID
	} else if turn.FirstWrite = len(s.attrs.Writes()); depth > 0 {
		turn.Caller = cmp.Or(t.Turns[n-1].Caller, t.Turns[n-1].By)
	}
	t.Turns = append(t.Turns, turn)
}

// enter puts a durable transaction that has just been committed into the ledger.
// A migration's lazy writes are entered too, since a restore to before it must undo them.
func (s *Scene) enter() {
	t, w := &s.tx, &s.entries
	t.Source.Cause = t.Cause
	w.Reset()
	w.Begin(t.Source)
	turns, entered := t.Turns, false
	for i, write := range s.attrs.Writes() {
		for ; len(turns) > 0 && turns[0].FirstWrite <= i; turns = turns[1:] {
			if len(turns) == 1 || turns[1].FirstWrite > i {
				w.Authors(turns[0].By, turns[0].Caller)
			}
		}
		old, now := savedValue(write.OldValue, write.OldKeeping), savedValue(write.NewValue, write.Entry.Keeping)
		if owner := s.attrs.OwnerOf(write.Slot, write.Entry); owner != "" && (write.Durable() || t.Migrating) && old != now {
			w.Change(owner, write.Entry.Key, old, now)
			entered = true
		}
	}
	for _, ev := range t.Events {
		s.enterAside(ev.Module, s.attrs.Owner(cmp.Or(ev.About, entity.Scene)), ledger.EventName+"\x00"+ev.Name, ev.Value)
	}
	for _, p := range t.Posts {
		_, _, v := p.Row().Attribute()
		s.enterAside(p.Module, p.From, ledger.SentName+"\x00"+string(p.To), v)
	}
	if entered || len(t.Events)+len(t.Posts) > 0 {
		s.gate.Enter(w.Done())
	}
}

func savedValue(v abi.Value, keeping abi.Keeping) abi.Value {
	if keeping == abi.Unsaved {
		return abi.Value{}
	}
	return v
}

// enterAside enters something that a module has done, and that changes no row.
func (s *Scene) enterAside(module string, owner saved.OwnerID, key string, v abi.Value) {
	if i := slices.IndexFunc(s.tx.Turns, func(turn txn.Turn) bool { return turn.By.Module == module }); i >= 0 {
		s.entries.Authors(s.tx.Turns[i].By, s.tx.Turns[i].Caller)
	}
	s.entries.Change(cmp.Or(owner, saved.SceneOwner(s.cfg.Name)), key, abi.Value{}, v)
}
