//go:build !postgres && unix

package backup_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

// crashed returns a data folder as a killed server leaves it, with "a" in the database and "b" only in its log.
func crashed(t *testing.T) store.Options {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	writeFiles(t, o.Dir, "modules/state.json")
	save(t, s, "a", "1")
	check(t, s.Close(t.Context()))
	s = storetest.Open(t, o)
	save(t, s, "b", "2")
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(o.Dir)))
	o.Dir = dir
	return o
}

func TestADataFolderRefusesADatabaseThatLacksItsSaves(t *testing.T) {
	remove := func(names ...string) func(dir string) error {
		return func(dir string) (err error) {
			for _, name := range names {
				err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
			}
			return err
		}
	}
	other := storetest.Options(t)
	s := storetest.Open(t, other)
	for range 10 {
		save(t, s, "z", "9")
	}
	check(t, s.Close(t.Context()))
	for name, c := range map[string]struct {
		damage func(dir string) error
		cause  string
		left   []string
	}{
		"deleted":              {remove("realm.db"), "missing or empty", nil},
		"deleted with its log": {remove("realm.db", "realm.db-wal", "realm.db-shm"), "missing or empty", nil},
		"deleted, never seen":  {remove("realm.db", "realm.db-wal", "realm.db-shm", "realm.seen"), "missing or empty", nil},
		"emptied":              {func(dir string) error { return os.Truncate(filepath.Join(dir, "realm.db"), 0) }, "missing or empty", nil},
		"log lost":             {remove("realm.db-wal", "realm.db-shm"), "lacks its last 2 commits", []string{"a", "1"}},
		"log lost, never seen": {remove("realm.db-wal", "realm.seen"), "realm.db-wal is gone", []string{"a", "1"}},
		"log cut": {func(dir string) error {
			log := filepath.Join(dir, "realm.db-wal")
			info, err := os.Stat(log)
			return errors.Join(err, os.Truncate(log, info.Size()-100))
		}, "lacks its last 1 commits", []string{"a", "1"}},
		"switched": {func(dir string) error {
			data, err := os.ReadFile(filepath.Join(other.Dir, "realm.db"))
			return errors.Join(err, remove("realm.db-wal", "realm.db-shm")(dir), os.WriteFile(filepath.Join(dir, "realm.db"), data, 0o600))
		}, "not the one", []string{"z", "9"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := crashed(t)
			file := backUp(t, o.Dir)
			good := unzip(t, file)
			check(t, c.damage(o.Dir))
			before := filesIn(t, o.Dir)
			for range 2 {
				_, err := store.Open(t.Context(), o)
				wantError(t, err, c.cause)
				wantError(t, err, "hotbay accept-loss --data "+o.Dir)
			}
			if _, err := backup.Write(t.Context(), backup.Realm{Dir: o.Dir}, file); err == nil || !maps.Equal(good, unzip(t, file)) {
				t.Errorf("the good backup was replaced: %v", err)
			}
			after := filesIn(t, o.Dir)
			if after["realm.db"] != before["realm.db"] || after["realm.db-wal"] != before["realm.db-wal"] {
				t.Error("the refused files were changed")
			}

			restored := o
			restored.Dir = t.TempDir()
			check(t, os.CopyFS(restored.Dir, os.DirFS(o.Dir)))
			_, _, err := backup.Restore(t.Context(), file, backup.Realm{Dir: restored.Dir}, true)
			check(t, err)
			wantContents(t, storetest.Open(t, restored), "a", "1", "b", "2")

			check(t, datadir.AcceptLoss(t.Context(), o.Dir))
			s := storetest.Open(t, o)
			wantContents(t, s, c.left...)
			check(t, errors.Join(s.Close(t.Context()), remove("realm.db")(o.Dir)))
			if _, err := store.Open(t.Context(), o); !errors.Is(err, datadir.ErrLoss) {
				t.Errorf("a second loss gave %v", err)
			}
		})
	}
}

func TestADamagedSightingIsNamed(t *testing.T) {
	o := crashed(t)
	check(t, os.Truncate(filepath.Join(o.Dir, "realm.seen"), 0))
	_, err := store.Open(t.Context(), o)
	wantError(t, err, "realm.seen is damaged")
	check(t, datadir.AcceptLoss(t.Context(), o.Dir))
	wantContents(t, storetest.Open(t, o), "a", "1", "b", "2")
	wantError(t, datadir.AcceptLoss(t.Context(), t.TempDir()), "no server has run")
}

func TestABackupOfAnEmptyRealmDoesNotReplaceTheGoodOne(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	empty := backUp(t, o.Dir)
	addPlayer(t, s, "ann")
	file := backUp(t, o.Dir)

	// One folder has been lost whole and has started afresh, and the other has gone back.
	fresh, earlier := storetest.Options(t), t.TempDir()
	addPlayer(t, storetest.Open(t, fresh), "bob")
	_, _, err := backup.Restore(t.Context(), empty, backup.Realm{Dir: earlier}, false)
	check(t, err)
	for _, dir := range []string{fresh.Dir, earlier} {
		_, err := backup.Write(t.Context(), backup.Realm{Dir: dir}, file)
		wantError(t, err, "choose another name")
	}
}
