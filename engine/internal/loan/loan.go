// Package loan owns what goes out with a player who is lent to a mirror.
package loan

import (
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxLentBytes bounds the attributes that go out with one player, so that they fit one message between servers.
const maxLentBytes = 512 << 10

// A Selector names an attribute, or one key of a map attribute: "level", "bag" or "bag[potion]".
type Selector string

// Split is the attribute's name, and the key if there is one.
func (s Selector) Split() (name, key string) {
	if name, rest, ok := strings.Cut(string(s), "["); ok && strings.HasSuffix(rest, "]") {
		return name, strings.TrimSuffix(rest, "]")
	}
	return string(s), ""
}

func selects(list []Selector, e *attr.Entry) bool {
	name, key := e.Names()
	return slices.ContainsFunc(list, func(s Selector) bool {
		n, k := s.Split()
		return n == name && (k == "" || k == key)
	})
}

// Terms say what goes out with a player who is lent for an activity.
type Terms struct {
	Activity string `toml:"name"`
	// Attributes are copied.
	Attributes []Selector `toml:"attributes"`
	// Carry names counts that leave home with the player, to be used up on the mirror or brought back.
	Carry []Selector `toml:"carry"`
}

// Lent is what lending has made of a player's state.
type Lent struct {
	// Rows go out, and Carried are the counts among them that home no longer has.
	Rows, Carried []saved.Row
	// Undo, once committed, leaves the player as if they had never been lent.
	Undo []saved.Row
}

// A Lender follows one player out of the realm. Its methods return at once. Either
// Failed is called or Record and then Saved, and Gone too unless the player stayed.
type Lender interface {
	// Record returns what is committed together with the player's debits.
	Record(Lent) saved.Batch
	Saved()
	// Failed says why nothing was changed, and whether the player has left the server all the same.
	Failed(err error, left bool)
	// Gone says that the session has had its last output, and is the Lender's to close.
	Gone()
}

// Pack gathers what goes out, in the open transaction, and deletes from home what is carried or was made for the trip by OnLend.
func Pack(attrs *attr.Table, t *txn.Tx, player entity.Slot, terms Terms) (lent Lent) {
	made := map[*attr.Entry]bool{}
	for _, w := range slices.Backward(attrs.Writes()) {
		made[w.Entry] = w.OldValue.Kind == abi.None
	}
	var moved []*attr.Entry
	owner, size := attrs.Owner(player), 0
	for e := range attrs.Each(player, "") {
		listed := selects(terms.Carry, e)
		if e.Deleted() || !listed && !e.Is(saved.SchemaName) && !e.Is(saved.AccountName) && !selects(terms.Attributes, e) {
			continue
		}
		lent.Rows = append(lent.Rows, e.Row(owner))
		size += e.Size()
		carried := listed && e.Value.Kind == abi.Int && e.Value.Int() > 0 && e.Keeping != abi.Unsaved
		if carried {
			lent.Carried = append(lent.Carried, e.Row(owner))
		}
		if carried || made[e] {
			moved = append(moved, e)
		}
	}
	if size > maxLentBytes {
		t.Refuse(txn.Refusalf(0, "the attributes that go out pass %d KiB; list fewer for the activity", maxLentBytes>>10))
	}
	for _, e := range moved {
		attrs.Erase(player, e)
	}
	// A request to a service has gone out for good, so it must still end in a reply.
	lent.Undo = slices.DeleteFunc(attrs.UndoRows(player), func(r saved.Row) bool { return timer.IsReply(&attr.Entry{Key: r.Key}) })
	return lent
}

// Borrowable reports whether another server's row may be among those that a borrowed player is loaded from.
func Borrowable(r saved.Row) bool {
	name, key, v := r.Attribute()
	return strings.Contains(r.Key, "\x00") && (name == saved.SchemaName || attr.Check(name, key, v) == nil)
}
