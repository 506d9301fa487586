package attr

import (
	"github.com/cespare/xxhash/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Snapshot is a table between two ticks, without its declarations.
type Snapshot struct {
	Sets []Set
	Held []Held
}

// A Set is the entries of one entity, or of the scene.
type Set struct {
	Slot  entity.Slot
	Owner saved.OwnerID
	// Entries are pointers, so that those of a large store need not lie in one allocation. See Copy.
	Entries []*Entry
	Stamp   uint64        `cbor:",omitempty"`
	Account saved.OwnerID `cbor:",omitempty"`
}

// Values copies the set's entries.
func (s Set) Values() []Entry {
	values := make([]Entry, len(s.Entries))
	for i, e := range s.Entries {
		values[i] = *e
	}
	return values
}

// Held is a value that is shown once the batch Wait is safe.
type Held struct {
	Wait  uint64
	Slot  entity.Slot
	Key   string
	Value abi.Value
}

// Snapshot copies the table all at once.
func (t *Table) Snapshot() Snapshot {
	c := t.StartCopy()
	t.FinishCopy()
	return c.Snapshot()
}

// Restore fills a new table, which keeps the snapshot's entries.
func (t *Table) Restore(s Snapshot, declared map[string]abi.Attribute) {
	t.number(declared)
	for _, set := range s.Sets {
		t.fill(set.Slot, set.Owner, set.Entries)
		t.sets.At(set.Slot).stamp = set.Stamp
		t.SetAccount(set.Slot, set.Account)
	}
	for _, h := range s.Held {
		e, _ := t.sets.At(h.Slot).tree.Get(h.Key)
		t.held = append(t.held, heldValue{h.Wait, t.entities.Ref(h.Slot), e, h.Value})
	}
}

// Hash stands for all of an entity's values. Journals depend on its results.
func (t *Table) Hash(slot entity.Slot) uint64 { return t.sets.At(slot).sum }

func (e *Entry) hash() uint64 {
	if e.Deleted() {
		return 0
	}
	return Mix(Mix(xxhash.Sum64String(e.Key)+uint64(e.Value.Kind), e.Value.Bits), xxhash.Sum64String(e.Value.Data))
}

// Mix folds a number into a hash, by the output function of SplitMix64. Journals depend on its results.
func Mix(hash, n uint64) uint64 {
	x := (hash ^ n) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
