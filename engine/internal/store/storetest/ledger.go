package storetest

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Entries reads a range of the ledger.
func Entries(ctx context.Context, s *store.Store, r ledger.Range) (all []ledger.Entry, err error) {
	err = s.ReadLedger(ctx, r, func(entries []ledger.Entry) bool {
		all = append(all, entries...)
		return true
	})
	return all, err
}

// Replay says where a whole ledger, run forwards from nothing or backwards from the rows, disagrees with itself or with them.
// It leaves out posts, places and the attributes that are named.
func Replay(entries []ledger.Entry, rows []saved.Row, except ...string) error {
	type place struct {
		owner saved.OwnerID
		key   string
	}
	except = append(except, saved.PostName, saved.PlaceName, saved.MailedName)
	follows := func(key string) bool { return !slices.ContainsFunc(except, saved.Row{Key: key}.Is) }
	entries = slices.DeleteFunc(slices.Clone(entries), func(e ledger.Entry) bool { return !e.ChangesRow() || !follows(e.Key) })
	values := map[place]abi.Value{}
	step := func(way string, e ledger.Entry, from, to abi.Value) error {
		at := place{e.Owner, e.Key}
		if values[at] != from {
			return fmt.Errorf("run %s, the ledger finds %v where it has %+v", way, values[at].Any(), e)
		}
		if values[at] = to; to.Kind == abi.None {
			delete(values, at)
		}
		return nil
	}
	for _, e := range entries {
		if err := step("forwards", e, e.Old, e.New); err != nil {
			return err
		}
	}
	forwards := maps.Clone(values)
	clear(values)
	for _, row := range rows {
		if at := (place{row.Owner, row.Key}); follows(row.Key) {
			if _, _, values[at] = row.Attribute(); values[at] != forwards[at] {
				return fmt.Errorf("%q is saved as %v, and the ledger ends at %v", at, values[at].Any(), forwards[at].Any())
			}
		}
	}
	for _, e := range slices.Backward(entries) {
		if err := step("backwards", e, e.New, e.Old); err != nil {
			return err
		}
	}
	if len(values) > 0 {
		return fmt.Errorf("run backwards, the ledger leaves %v", values)
	}
	return nil
}
