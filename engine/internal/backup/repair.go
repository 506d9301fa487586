package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// Repair copies all that can be read of the SQLite database in dir into a new one, and moves the old
// files to the folder aside. It names what may have lost rows. No server may be using dir.
func Repair(ctx context.Context, dir string) (affected []string, aside string, err error) {
	path := filepath.Join(dir, datadir.Database)
	if !datadir.HasContent(path) {
		return nil, "", fmt.Errorf("%s is missing or empty, so there is nothing to repair; check the folder, or give --data", path)
	}
	lock, err := datadir.TakeLock(ctx, dir, time.Second)
	if err != nil {
		return nil, "", err
	}
	defer lock.Release()
	partial := filepath.Join(dir, datadir.Rescue+".partial")
	defer os.Remove(partial)
	if affected, err = salvage(ctx, path, partial); err != nil {
		return nil, "", fmt.Errorf("%s cannot be repaired: %w; nothing was changed, so restore a backup", path, err)
	}
	if err := os.Rename(partial, filepath.Join(dir, datadir.Rescue)); err != nil {
		return nil, "", err
	}
	aside, err = datadir.PlaceRescue(dir)
	return affected, aside, err
}

// A salvager copies rows from a damaged database to a new one.
type salvager struct {
	from, to *store.Conn
	affected []string
}

func salvage(ctx context.Context, damaged, path string) (affected []string, err error) {
	var s salvager
	if s.from, err = store.OpenUntouched(ctx, damaged); err != nil {
		return nil, err
	}
	defer s.from.Close()
	// Without its header, a database would pass for that of an empty realm.
	if _, err := s.from.Header(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, err
	}
	if s.to, err = store.OpenFile(ctx, path, "mode=rw&_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)"); err != nil {
		return nil, err
	}
	err = s.copyAll()
	s.to.Close()
	if err != nil {
		return nil, err
	}
	if _, _, err := inspect(ctx, path); err != nil {
		return nil, err
	}
	return s.affected, datadir.SyncFile(path)
}

func (s *salvager) copyAll() error {
	var kind, name, definition string
	var schema, tables []string
	err := s.from.Each(`SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY rowid`, nil, func() {
		schema = append(schema, definition)
		if kind == "table" && name != "state" && !strings.HasPrefix(name, "index") { // indexes are built again
			tables = append(tables, name)
		}
	}, &kind, &name, &definition)
	if err != nil {
		return err
	}
	if err := s.to.Script("BEGIN;" + strings.Join(schema, ";")); err != nil {
		return err
	}
	for _, table := range tables {
		order := []string{"rowid"}
		if table == "detour" {
			order = []string{"owner", "key"}
		}
		if err := s.copyRange("the table "+table, table, order, "true"); err != nil {
			return err
		}
	}
	if err := s.copyState(); err != nil {
		return err
	}
	if len(s.affected) > 0 && slices.Contains(tables, "ledger_start") {
		// The ledger no longer explains the rows.
		if err := s.to.Script(store.InterruptLedger); err != nil {
			return err
		}
	}
	return s.to.Script("COMMIT")
}

// copyState starts afresh at each player, so that damage in several places costs nothing between them.
func (s *salvager) copyState() error {
	var id uint64
	var name string
	players := map[saved.OwnerID]string{}
	err := s.to.Each(`SELECT id, name FROM players`, nil, func() { players[saved.PlayerOwner(id)] = fmt.Sprintf("player %q (%d)", name, id) }, &id, &name)
	if err != nil {
		return err
	}
	order := []string{"owner", "key"}
	owners := slices.Sorted(maps.Keys(players))
	for _, owner := range owners {
		if err := s.copyRange(players[owner], "state", order, "owner = $1", string(owner)); err != nil {
			return err
		}
	}
	// Players' owners share a prefix, so all others lie before the first or after the last.
	var first, last string
	if len(owners) > 0 {
		first, last = string(owners[0]), string(owners[len(owners)-1])
	}
	const others = "the scenes' stores, or the realm's own rows"
	return errors.Join(s.copyRange(others, "state", order, "owner < $1", first), s.copyRange(others, "state", order, "owner > $1", last))
}

// copyRange copies rows from the front, and if it meets damage, from the back as far as that.
func (s *salvager) copyRange(what, table string, order []string, where string, args ...any) error {
	table = `"` + strings.ReplaceAll(table, `"`, `""`) + `"`
	query := "SELECT * FROM " + table + " WHERE " + where + " ORDER BY "
	err := s.copyRows(table, query+strings.Join(order, ", "), args)
	if !store.IsDamage(err) {
		return err
	}
	if !slices.Contains(s.affected, what) {
		s.affected = append(s.affected, what)
	}
	if err := s.copyRows(table, query+strings.Join(order, " DESC, ")+" DESC", args); !store.IsDamage(err) {
		return err
	}
	return nil
}

func (s *salvager) copyRows(table, query string, args []any) error {
	rows, err := s.from.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	insert := "INSERT OR IGNORE INTO " + table + " VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")"
	values, fields := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		fields[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		for i, value := range values {
			if blob, isBlob := value.([]byte); isBlob && blob == nil {
				values[i] = []byte{} // the driver would write it as NULL
			}
		}
		if _, err := s.to.Exec(insert, values...); err != nil {
			return err
		}
	}
	return rows.Err()
}
