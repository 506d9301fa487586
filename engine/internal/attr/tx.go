package attr

import (
	"iter"
	"slices"
	"strings"
	"unsafe"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Write is a change in the open transaction, with what undoes it.
type Write struct {
	Slot       entity.Slot
	Entry      *Entry
	OldValue   abi.Value
	OldKeeping abi.Keeping
	NewValue   abi.Value
}

// Durable reports whether it changes anything that must be saved before it is shown, if its entity is saved at all.
func (w *Write) Durable() bool {
	return w.Entry.Keeping == abi.Durable || w.OldKeeping == abi.Durable && w.OldValue.Kind != abi.None
}

// Begin opens a transaction. Its writes go straight to the entries, until Commit or Rollback.
func (t *Table) Begin() {
	t.writes, t.wait = slices.Delete(t.writes, 0, len(t.writes)), 0
}

// Wait is the batch that the output of the latest transaction must wait for.
func (t *Table) Wait() uint64 { return t.wait }

// Stamp is the last batch that any of an entity's values waits for.
func (t *Table) Stamp(slot entity.Slot) uint64 { return t.sets.At(slot).stamp }

// Writes lists those of the latest transaction, in order.
func (t *Table) Writes() []Write { return t.writes }

// join makes an entry's key in scratch memory, which the next call overwrites.
func (t *Table) join(name, key string) string {
	t.key = append(append(append(t.key[:0], name...), 0), key...)
	return unsafe.String(unsafe.SliceData(t.key), len(t.key))
}

// Read returns a value, and makes the transaction wait for whatever that value waits for.
func (t *Table) Read(slot entity.Slot, name, key string) abi.Value {
	e := t.Find(slot, name, key)
	if e == nil {
		return abi.Value{}
	}
	t.wait = max(t.wait, e.Stamp)
	return e.Value
}

// Scan reads the keys of a map attribute in a range, which has no end if below is empty.
// It visits the deleted ones too, since their absence may be unsaved.
func (t *Table) Scan(slot entity.Slot, name, from, below string) iter.Seq2[string, abi.Value] {
	return func(yield func(string, abi.Value) bool) {
		start := t.join(name, from)
		t.sets.At(slot).tree.Ascend(start, func(full string, e *Entry) bool {
			key, within := strings.CutPrefix(full, start[:len(name)+1])
			if !within || below != "" && key >= below {
				return false
			}
			t.wait = max(t.wait, e.Stamp)
			return yield(key, e.Value)
		})
	}
}

// Write changes a value, and keeps neither name nor key. It returns nil if there was nothing to delete.
func (t *Table) Write(slot entity.Slot, name, key string, v abi.Value) *Entry {
	e := t.Find(slot, name, key)
	if e == nil && v.Kind == abi.None {
		return nil
	}
	if e == nil {
		e = &Entry{Key: name + "\x00" + key}
		t.Insert(slot, e)
		t.declare(e)
	}
	t.preserve(t.sets.At(slot), e)
	t.wait = max(t.wait, e.Stamp)
	if e.Value != v || e.Orphan {
		t.writes = append(t.writes, Write{slot, e, e.Value, e.Keeping, v})
		t.sets.At(slot).assign(e, v)
	}
	if e.Orphan {
		e.Keeping = abi.Durable
	}
	return e
}

// Erase deletes an entry.
func (t *Table) Erase(slot entity.Slot, e *Entry) {
	name, key := e.Names()
	t.Write(slot, name, key, abi.Value{})
}

// Keep sets how one of the engine's own entries is saved, once the transaction has written it.
func (t *Table) Keep(e *Entry, keeping abi.Keeping) { e.Keeping = keeping }

// SetFaults sets an entry's count of faults, which no transaction undoes.
func (t *Table) SetFaults(slot entity.Slot, e *Entry, faults uint8) {
	t.preserve(t.sets.At(slot), e)
	e.Faults = faults
}

func (s *set) assign(e *Entry, v abi.Value) {
	s.count(e, -1)
	e.Value = v
	s.count(e, 1)
}

// Durable reports whether the transaction has changed anything that must be saved before it is shown.
func (t *Table) Durable() bool {
	return slices.ContainsFunc(t.writes, func(w Write) bool { return w.Durable() && t.Owner(w.Slot) != "" })
}

// Rollback undoes the transaction's writes.
func (t *Table) Rollback() {
	for _, w := range slices.Backward(t.writes) {
		t.sets.At(w.Slot).assign(w.Entry, w.OldValue)
		w.Entry.Keeping = w.OldKeeping
	}
	for _, w := range t.writes {
		t.prune(w.Slot, w.Entry)
	}
}

// UndoRows lists the rows that, once committed, undo what the transaction has written to an entity.
func (t *Table) UndoRows(slot entity.Slot) (rows []saved.Row) {
	undone := map[*Entry]bool{}
	for _, w := range t.writes {
		if w.Slot != slot || undone[w.Entry] {
			continue
		}
		undone[w.Entry] = true
		old := Entry{Key: w.Entry.Key}
		if w.OldKeeping != abi.Unsaved {
			old.Value = w.OldValue
		}
		rows = append(rows, old.Row(t.Owner(slot)))
	}
	return rows
}

// Commit keeps the transaction's writes. A durable one has them all saved with the next batch.
func (t *Table) Commit(durable bool) {
	if durable {
		t.wait = t.gate.Barrier()
	}
	for _, w := range t.writes {
		s, e := t.sets.At(w.Slot), w.Entry
		e.Stamp, e.Orphan = t.wait, false
		s.stamp = max(s.stamp, e.Stamp)
		if s.owner != "" && (e.Keeping != abi.Unsaved || e.Stored) {
			s.markDirty(e)
			t.gate.SaveSoon(w.Slot, durable)
		}
		t.show(w.Slot, e)
	}
}

// Conceal follows Commit. It withholds the values that the transaction has replaced, from clients that have yet to be told them.
func (t *Table) Conceal() {
	for _, w := range t.writes {
		if w.Entry.Stamp > t.gate.Committed() {
			w.Entry.Shown = abi.Value{}
		}
	}
}

func (s *set) markDirty(e *Entry) {
	if !e.Dirty {
		e.Dirty = true
		s.dirty = append(s.dirty, e)
	}
}

// Save puts the rows of an entity's unsaved changes into the gate's batch.
func (t *Table) Save(slot entity.Slot) {
	s := t.sets.At(slot)
	for _, e := range s.dirty {
		stays := !e.Deleted() && e.Keeping != abi.Unsaved
		if stays {
			t.gate.Put(t.OwnerOf(slot, e), e.Key, e.Value)
		} else if e.Stored {
			t.gate.Put(t.OwnerOf(slot, e), e.Key, abi.Value{})
		}
		t.preserve(s, e)
		e.Dirty, e.Stored = false, stays
		t.prune(slot, e)
	}
	s.dirty = slices.Delete(s.dirty, 0, len(s.dirty))
}
