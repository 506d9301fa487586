package ledger

import (
	"errors"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// ErrGone says that the ledger does not have all of a range.
var ErrGone = errors.New("the ledger does not reach back so far")

// A Range is a part of the ledger to read.
type Range struct {
	// After and Before are numbers of entries, and Since and Until stamps. Each may be 0.
	After, Before, Since, Until uint64
	// Owners, if there are any, leaves out the transactions that touch none of them.
	Owners []saved.OwnerID
	// Newest reads backwards. Whole makes it ErrGone if the ledger may lack an entry of the range.
	Newest, Whole bool
	// Erased adds the entries that a deletion has erased.
	Erased bool
}

// Holds reports whether an entry is in the range, whoever its owner is.
func (r *Range) Holds(e *Entry) bool {
	return e.Number > r.After && (r.Before == 0 || e.Number < r.Before) && e.Stamp >= r.Since && (r.Until == 0 || e.Stamp <= r.Until)
}

// A Query chooses entries. What it leaves empty chooses all.
type Query struct {
	Range
	// Attribute is a name, or name/key. Version is a label, or the start of a hash.
	Attribute, Module, Version string
}

// Author is the one of an entry's modules that the query asks for.
func (q *Query) Author(e *Entry) (Author, bool) {
	for _, a := range [...]*Author{&e.By, &e.Caller} {
		sameVersion := q.Version == "" || a.Version == q.Version || len(q.Version) >= 6 && a.Hash != "" && sharePrefix(a.Hash, q.Version)
		if sameVersion && (q.Module == "" || a.Module == q.Module) {
			return *a, true
		}
	}
	return Author{}, false
}

func sharePrefix(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// Matches takes an entry that is within the range.
func (q *Query) Matches(e *Entry) bool {
	if len(q.Owners) > 0 && !slices.Contains(q.Owners, e.Owner) {
		return false
	}
	if q.Attribute != "" {
		if name, _ := e.Names(); name != q.Attribute && Path(e.Key) != q.Attribute {
			return false
		}
	}
	_, ok := q.Author(e)
	return ok
}

// Path is a row's key as operators write it: "gold", "bag/potion", or a key of a scene's store.
func Path(key string) string {
	key = strings.TrimSuffix(strings.TrimPrefix(key, saved.StoreName+"\x00"), "\x00")
	return strings.ReplaceAll(key, "\x00", "/")
}
