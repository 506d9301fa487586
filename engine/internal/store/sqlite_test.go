//go:build !postgres && unix

package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

// afterPowerCut opens a copy of what the data folder holds at this moment.
func afterPowerCut(t *testing.T, o store.Options) *store.Store {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"realm.db", "realm.db-wal"} {
		data, err := os.ReadFile(filepath.Join(o.Dir, name))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	o.Dir, o.AroundCommit = dir, nil
	return storetest.Open(t, o)
}

func TestLostFilesAreWrittenOutAgainBeforeABatchIsDone(t *testing.T) {
	remove := func(name string) func(string) error {
		return func(dir string) error { return os.Remove(filepath.Join(dir, name)) }
	}
	for name, damage := range map[string]func(dir string) error{
		"database": remove("realm.db"), "log": remove("realm.db-wal"), "index": remove("realm.db-shm"),
		"folder": func(dir string) error { return os.Rename(dir, dir+".moved") },
		"replaced": func(dir string) error {
			stranger := filepath.Join(dir, "stranger")
			return errors.Join(os.WriteFile(stranger, []byte("not ours"), 0o600), os.Rename(stranger, filepath.Join(dir, "realm.db")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := storetest.Options(t)
			s := storetest.Open(t, o)
			save(t, s, "checkpointed", "1")
			s = reopen(t, s, o)
			save(t, s, "logged", "2")
			check(t, damage(o.Dir))
			save(t, s, "after", "3")
			if s.Stats().Failures == 0 {
				t.Error("the loss was not reported")
			}
			wantContents(t, afterPowerCut(t, o), "checkpointed", "1", "logged", "2", "after", "3")
			if kept, _ := filepath.Glob(filepath.Join(o.Dir, "displaced-*", "realm.db")); name == "replaced" && len(kept) != 1 {
				t.Error("the file that was put there is gone")
			}
			o.LockWait = time.Millisecond
			if _, err := store.Open(t.Context(), o); !errors.Is(err, store.ErrInUse) {
				t.Errorf("a second server got %v", err)
			}
		})
	}
}

func TestAFileRemovedDuringACommitIsNoticedBeforeDone(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	check(t, s.WriteWith(t.Context(), func() error { return nil }))
	err := s.WriteWith(t.Context(), func() error { return os.Remove(filepath.Join(o.Dir, "realm.db")) })
	wantError(t, err, "removed or replaced")
}

func TestALostFileIsWrittenOutWhenIdleAndAtClose(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	save(t, s, "a", "1")
	path := filepath.Join(o.Dir, "realm.db")
	check(t, os.Remove(path))
	waitFor(t, "the file is back", func() bool { _, err := os.Stat(path); return err == nil && s.Down() == nil })
	check(t, os.Remove(path))
	wantContents(t, reopen(t, s, o), "a", "1")
}

func TestTheStoreWaitsForAFolderThatCannotBeMadeAgain(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	save(t, s, "a", "1")
	check(t, os.Rename(o.Dir, o.Dir+".moved"))
	check(t, os.Symlink(o.Dir+".unmounted", o.Dir))
	done := commit(s, set("b", "2"))
	waitFor(t, "it has tried thrice", func() bool { return s.Stats().Failures >= 3 })
	if done() || s.Down() == nil {
		t.Fatal("the batch was done")
	}
	check(t, os.Rename(o.Dir+".moved", o.Dir+".unmounted"))
	waitFor(t, "the batch is done", done)
	wantContents(t, afterPowerCut(t, o), "a", "1", "b", "2")
}

func TestAFullDatabaseSavesNoPartOfABatchAndRecovers(t *testing.T) {
	o := storetest.Options(t)
	var s *store.Store
	var freed atomic.Bool
	o.AroundCommit = func(commit func() error) error {
		limit := "PRAGMA max_page_count = 40"
		if freed.Load() {
			limit = "PRAGMA max_page_count = 100000"
		}
		return errors.Join(s.Script(limit), commit())
	}
	s = storetest.Open(t, o)
	save(t, s, "gold", "100")
	sword := strings.Repeat("x", 1<<20)
	purchase := set("gold", "0")
	purchase.Rows = append(purchase.Rows, set("sword", sword).Rows...)
	done := commit(s, purchase)
	waitFor(t, "it has tried twice", func() bool { return s.Stats().Failures >= 2 })
	wantError(t, s.Down(), "full")
	if wantContents(t, afterPowerCut(t, o), "gold", "100"); done() {
		t.Fatal("the batch was done")
	}
	freed.Store(true)
	waitFor(t, "the batch is done", done)
	wantContents(t, reopen(t, s, o), "gold", "0", "sword", sword)
}

func TestANewerFormatInACrashedLogIsRefusedUntouched(t *testing.T) {
	o := storetest.Options(t)
	check(t, storetest.Open(t, o).Close(t.Context()))
	execute(t, outsider(t, o), "UPDATE realm SET format = 99")
	crashed := t.TempDir()
	check(t, os.CopyFS(crashed, os.DirFS(o.Dir)))
	o.Dir = crashed
	before := filesIn(t, crashed)
	_, err := store.Open(t.Context(), o)
	after := filesIn(t, crashed)
	if !errors.Is(err, store.ErrNewerFormat) || after["realm.db"] != before["realm.db"] || after["realm.db-wal"] != before["realm.db-wal"] {
		t.Fatalf("got %v, or the files changed", err)
	}
}

func TestDamagedDataNeverStartsAsAnEmptyRealm(t *testing.T) {
	for file, want := range map[string]string{"realm.db": "not a database", "realm.db-wal": "is missing", "realm.restoring": "interrupted"} {
		o := storetest.Options(t)
		junk := strings.Repeat("junk", 2000)
		check(t, os.WriteFile(filepath.Join(o.Dir, file), []byte(junk), 0o600))
		_, err := store.Open(t.Context(), o)
		if wantError(t, err, want); filesIn(t, o.Dir)[file] != junk {
			t.Errorf("%s was changed", file)
		}
	}
}

func TestARescueCutShortIsFinishedAtTheNextStart(t *testing.T) {
	o := storetest.Options(t)
	o.Dir = filepath.Join(o.Dir, "odd name?#%41")
	s := storetest.Open(t, o)
	save(t, s, "a", "1")
	check(t, s.Close(t.Context()))
	check(t, os.Rename(filepath.Join(o.Dir, "realm.db"), filepath.Join(o.Dir, "realm.rescue")))
	check(t, os.WriteFile(filepath.Join(o.Dir, "realm.db-wal"), []byte("stale"), 0o600))
	wantContents(t, storetest.Open(t, o), "a", "1")
}
