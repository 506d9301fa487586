// Package attr owns the attributes of a scene's entities: their values, how they are declared, how a
// transaction's writes are undone, which commit each value waits for, and what clients may be told.
package attr

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The limits of attributes. docs/limits.md says what happens past each.
const (
	MaxNameBytes  = 128
	MaxKeyBytes   = 512
	MaxValueBytes = 64 << 10
	// EntryBytes is what an entry counts for beside its key and value.
	EntryBytes = 32
)

// Check says what is wrong with an attribute that is to be written, if anything.
func Check(name, key string, v abi.Value) error {
	if len(key) > MaxKeyBytes || len(v.Data) > MaxValueBytes {
		return fmt.Errorf("a key takes at most %d bytes, and a value %d", MaxKeyBytes, MaxValueBytes)
	}
	if name == "" || len(name) > MaxNameBytes || name[0] == '$' && name != saved.AccountName || strings.IndexByte(name, 0) >= 0 {
		shown := strings.ToValidUTF8(name[:min(len(name), MaxNameBytes)], "\uFFFD")
		return fmt.Errorf("%q is no attribute name: it takes 1 to %d bytes, without NUL, and cannot start with $", shown, MaxNameBytes)
	}
	return nil
}

// An Entry is one value: a plain attribute, or one key of a map attribute. A deleted entry stays until its
// deletion is saved, because reading its absence must wait too. Only this package changes one that is in a Table.
type Entry struct {
	// Key is that of its row.
	Key   string
	Value abi.Value
	// Shown is what clients have been told. It trails Value while a commit is under way.
	Shown abi.Value `cbor:",omitzero"`
	// Stamp is the number of the batch that the value depends on.
	Stamp    uint64       `cbor:",omitempty"`
	Audience abi.Audience `cbor:",omitempty"`
	Keeping  abi.Keeping  `cbor:",omitempty"`
	// Orphan marks an Unsaved value that no module declares any more. It stays so until it is written.
	Orphan bool `cbor:",omitempty"`
	// Faults counts those of a timer's handler, in a row.
	Faults uint8 `cbor:",omitempty"`
	// Dirty is set while it differs from its row, and Stored if it has one.
	Dirty  bool `cbor:",omitempty"`
	Stored bool `cbor:",omitempty"`

	listed bool // among its entity's news
	told   bool // its entity's own client has been told that news already
	// copied is the number of the latest Copy that has it, or that was started before it came.
	copied uint32
}

// Names splits the entry's key into the attribute's name and the key within it.
func (e *Entry) Names() (name, key string) {
	name, key, _ = strings.Cut(e.Key, "\x00")
	return name, key
}

// Is reports whether the entry belongs to an attribute.
func (e *Entry) Is(name string) bool { return saved.Row{Key: e.Key}.Is(name) }

// showsGroup reports an entry by which a member is told of a group.
func (e *Entry) showsGroup() bool { return strings.HasPrefix(e.Key, protocol.GroupPrefix) }

// Deleted reports an entry without a value.
func (e *Entry) Deleted() bool { return e.Value.Kind == abi.None }

// Size is what the entry counts for against its entity's limit. Posts and groups have limits of their own.
func (e *Entry) Size() int {
	if e.Deleted() || e.Is(saved.PostName) || e.showsGroup() {
		return 0
	}
	return EntryBytes + len(e.Key) + len(e.Value.Data)
}

// Row is the entry as an owner's row.
func (e *Entry) Row(owner saved.OwnerID) saved.Row {
	name, key := e.Names()
	return saved.AttributeRow(owner, name, key, e.Value)
}

// FromRows makes entries of an owner's rows, which are stored unless the owner is never saved.
func FromRows(rows []saved.Row, stored bool) []Entry {
	entries := make([]Entry, 0, len(rows))
	for _, row := range rows {
		if row.Key != saved.PlaceKey {
			_, _, v := row.Attribute()
			entries = append(entries, Entry{Key: row.Key, Value: v, Stored: stored})
		}
	}
	return entries
}

// A set is all the entries of one entity.
type set struct {
	// plain holds the plain attributes that have numbers, by number. The tree holds them too.
	plain []*Entry
	owner saved.OwnerID // empty if it is never saved
	// account is the owner of a saved player's entries of saved.AccountName.
	account saved.OwnerID
	bytes   int
	stamp   uint64 // the highest of its entries
	tree    btree.Map[string, *Entry]
	dirty   []*Entry
	news    News
	// sum is the hash of all values.
	sum uint64
	// copied is set while a Copy lacks some of its entries.
	copied *copiedSet
}

// maxNumbers is how many declared names get a number. Any further ones are found by their text.
const maxNumbers = 128

// A Table is the attributes of all entities of one scene, and of the scene itself.
type Table struct {
	entities *entity.Table
	gate     *saved.Gate
	sets     entity.Column[set]

	declared map[string]abi.Attribute
	numbers  map[string]int
	key      []byte // scratch

	writes []Write
	wait   uint64

	held    []heldValue
	changed []entity.Slot

	// copies counts those that have been started, and copying is the latest while it is under way.
	copies  uint32
	copying *Copy
}

// NewTable makes a table to which the scene and its entities have yet to be added.
func NewTable(entities *entity.Table, gate *saved.Gate) *Table {
	return &Table{entities: entities, gate: gate}
}

// Separate gives each entry an allocation of its own, for Add.
func Separate(entries []Entry) []*Entry {
	separate := make([]*Entry, len(entries))
	for i, e := range entries {
		separate[i] = &e
	}
	return separate
}

// Add takes in an entity, and keeps its entries. They were loaded, or come from a scene which had
// committed up to the given batch of its own. Its owner is empty if it is never saved.
func (t *Table) Add(slot entity.Slot, owner saved.OwnerID, entries []*Entry, committed uint64) {
	t.fill(slot, owner, entries)
	for _, e := range entries {
		t.declare(e)
		e.Stamp = t.gate.Rebase(e.Stamp, committed)
		t.sets.At(slot).stamp = max(t.Stamp(slot), e.Stamp)
		t.showAfresh(slot, e)
		t.prune(slot, e)
	}
}

func (t *Table) fill(slot entity.Slot, owner saved.OwnerID, entries []*Entry) {
	t.sets.Reset(slot).owner = owner
	t.gate.Add(slot, owner != "")
	for _, e := range entries {
		t.Insert(slot, e)
	}
}

// Insert keeps an entry outside a transaction, in place of any of its key.
func (t *Table) Insert(slot entity.Slot, e *Entry) {
	s := t.sets.At(slot)
	e.copied = t.copies
	if old, replaced := s.tree.Set(e.Key, e); replaced {
		t.preserveLast(s, old)
		s.count(old, -1)
	}
	s.count(e, 1)
	t.index(s, e, e)
	if e.Dirty {
		s.dirty = append(s.dirty, e)
	}
}

// index puts an entry, or nil, under the number of e's name, if it has one.
func (t *Table) index(s *set, e, found *Entry) {
	name, key := e.Names()
	if n, ok := t.numbers[name]; ok && key == "" && e.Is(name) {
		s.plain = entity.Extend(s.plain, n)
		s.plain[n] = found
	}
}

// count adds an entry to its set's size and hash, or takes it off for a sign of -1.
func (s *set) count(e *Entry, sign int) {
	s.bytes += sign * e.Size()
	s.sum += uint64(sign) * e.hash()
}

// Export copies an entity's entries, for another scene to Add.
func (t *Table) Export(slot entity.Slot) []Entry {
	entries := make([]Entry, 0, t.sets.At(slot).tree.Len())
	for e := range t.Each(slot, "") {
		entries = append(entries, e.exported())
	}
	return entries
}

func (e Entry) exported() Entry {
	e.listed, e.told, e.copied = false, false, 0
	return e
}

// Free lets go of a removed entity's memory.
func (t *Table) Free(slot entity.Slot) {
	t.copySet(t.sets.At(slot), math.MaxInt)
	t.sets.Reset(slot)
}

// Owner is whose rows an entity's entries are saved as, or empty.
func (t *Table) Owner(slot entity.Slot) saved.OwnerID { return t.sets.At(slot).owner }

// SetAccount says whose rows a saved player's attributes of their account are.
func (t *Table) SetAccount(slot entity.Slot, account saved.OwnerID) {
	t.sets.At(slot).account = account
}

// OwnerOf is Owner for one entry.
func (t *Table) OwnerOf(slot entity.Slot, e *Entry) saved.OwnerID {
	s := t.sets.At(slot)
	if s.owner != "" && e.Is(saved.AccountName) {
		return s.account
	}
	return s.owner
}

// Bytes is the sum of the sizes of an entity's entries.
func (t *Table) Bytes(slot entity.Slot) int { return t.sets.At(slot).bytes }

// Find returns an entry, which may be deleted, or nil. Unlike Read, it makes no transaction wait.
func (t *Table) Find(slot entity.Slot, name, key string) *Entry {
	s := t.sets.At(slot)
	if key == "" {
		if n, ok := t.numbers[name]; ok && n < len(s.plain) {
			return s.plain[n]
		} else if ok {
			return nil
		}
	}
	e, _ := s.tree.Get(t.join(name, key))
	return e
}

// Value is that of the entry which Find gives.
func (t *Table) Value(slot entity.Slot, name, key string) abi.Value {
	if e := t.Find(slot, name, key); e != nil {
		return e.Value
	}
	return abi.Value{}
}

// Each visits in order the entries whose keys start with prefix, deleted ones too.
func (t *Table) Each(slot entity.Slot, prefix string) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		t.sets.At(slot).tree.Ascend(prefix, func(key string, e *Entry) bool {
			return strings.HasPrefix(key, prefix) && yield(e)
		})
	}
}

// prune forgets a deleted entry once nothing depends on it.
func (t *Table) prune(slot entity.Slot, e *Entry) {
	if !e.Deleted() || e.Shown.Kind != abi.None || e.Dirty || e.Stamp > t.gate.Committed() {
		return
	}
	if s := t.sets.At(slot); s.holds(e) {
		t.preserveLast(s, e)
		s.tree.Delete(e.Key)
		t.index(s, e, nil)
	}
}

func (s *set) holds(e *Entry) bool {
	current, _ := s.tree.Get(e.Key)
	return current == e
}

// Declared is what the modules have declared, by name.
func (t *Table) Declared() map[string]abi.Attribute { return t.declared }

// Declare takes the modules' declarations, and applies them to the entries that exist.
func (t *Table) Declare(declared map[string]abi.Attribute) {
	t.number(declared)
	for _, slot := range slices.AppendSeq([]entity.Slot{entity.Scene}, t.entities.All()) {
		s := t.sets.At(slot)
		clear(s.plain)
		for e := range s.declarable {
			t.preserve(s, e)
			t.index(s, e, e)
			audience, keeping := e.Audience, e.Keeping
			t.declare(e)
			if e.Keeping != keeping && !e.Stored && !e.Dirty && s.owner != "" {
				s.markDirty(e)
				t.gate.SaveSoon(slot, false)
			}
			if e.Audience != audience {
				t.retract(slot, e, audience)
			}
			if e.Audience != audience && !e.Deleted() {
				t.show(slot, e)
			}
		}
	}
}

// declarable visits the entries but for the engine's own, whose names start with $, and of which a store may have millions.
func (s *set) declarable(yield func(*Entry) bool) {
	more := true
	s.tree.Scan(func(key string, e *Entry) bool {
		if key >= "$" {
			return false
		}
		more = yield(e)
		return more
	})
	if more {
		s.tree.Ascend("%", func(_ string, e *Entry) bool { return yield(e) })
	}
}

func (t *Table) number(declared map[string]abi.Attribute) {
	t.declared, t.numbers = declared, map[string]int{}
	names := slices.Sorted(maps.Keys(declared))
	for n, name := range names[:min(len(names), maxNumbers)] {
		t.numbers[name] = n
	}
}

// declare gives an entry the audience and keeping that the modules have declared. The engine's own keep theirs.
func (t *Table) declare(e *Entry) {
	if e.showsGroup() {
		e.Audience, e.Keeping = abi.Owner, abi.Unsaved
	} else if name, _ := e.Names(); !strings.HasPrefix(name, "$") {
		d, declared := t.declared[name]
		e.Audience, e.Orphan = d.Audience, !declared && e.Keeping == abi.Unsaved
		if !e.Orphan {
			e.Keeping = d.Keeping
		}
	}
}
