package memstore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// SetIndexes implements realm.Store. It keeps nothing, since each query sorts the rows afresh.
func (s *Store) SetIndexes([]index.Definition) {}

// Query implements realm.Store.
func (s *Store) Query(_ context.Context, d *index.Definition, q index.Query) (index.Page, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down != nil {
		return index.Page{}, s.down
	}
	var all sorted
	for owner, rows := range s.rows {
		for key, value := range rows {
			if e, _ := d.Entry(saved.Row{Owner: owner, Key: key, Value: value}); e.Order != "" {
				player, _ := e.Whose()
				e.Name = s.names[player]
				all = append(all, e)
			}
		}
	}
	slices.SortFunc(all, func(a, b index.Entry) int { return strings.Compare(a.Order, b.Order) })
	return d.Run(q, all)
}

// sorted is an index.Reader.
type sorted []index.Entry

func (all sorted) Before(order string) (int, error) {
	n, _ := slices.BinarySearchFunc(all, order, func(e index.Entry, order string) int { return strings.Compare(e.Order, order) })
	return n, nil
}

func (all sorted) Range(from, below string, reverse bool, limit int) ([]index.Entry, error) {
	part := slices.DeleteFunc(slices.Clone(all), func(e index.Entry) bool { return e.Order < from || e.Order >= below })
	if reverse {
		slices.Reverse(part)
	}
	return part.first(limit), nil
}

func (all sorted) Items(from string, limit int) ([]index.Entry, error) {
	part := slices.DeleteFunc(slices.Clone(all), func(e index.Entry) bool { return e.Item < from })
	slices.SortFunc(part, func(a, b index.Entry) int { return cmp.Compare(a.Item, b.Item) })
	return part.first(limit), nil
}

func (all sorted) first(limit int) []index.Entry {
	n := 0
	for bytes := 0; n < min(len(all), limit) && bytes <= index.MaxPageBytes; n++ {
		bytes += len(all[n].Value)
	}
	return all[:n]
}

// Enter notes that a player exists.
func (s *Store) Enter(player uint64, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[uint64]string{}
	}
	s.names[player] = name
}

// ReadPlayers implements realm.Store.
func (s *Store) ReadPlayers(_ context.Context, ids []uint64, name string, found func(id uint64, name string, rows []saved.Row)) error {
	s.mu.Lock()
	names, down := map[uint64]string{}, s.down
	for id, known := range s.names {
		names[id] = known
		if name != "" && fold.Name(known) == fold.Name(name) {
			ids = append(slices.Clip(ids), id)
		}
	}
	s.mu.Unlock()
	for _, id := range ids {
		if name, exists := names[id]; exists && down == nil {
			found(id, name, s.Rows(saved.PlayerOwner(id)))
		}
	}
	return down
}
