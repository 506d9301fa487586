package store_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func isDown(s *store.Store) func() bool { return func() bool { return s.Down() != nil } }
func isUp(s *store.Store) func() bool   { return func() bool { return s.Down() == nil } }

func TestFailedAndUnknownCommitsEndInTheSameRowsAsGoodOnes(t *testing.T) {
	o := storetest.Options(t)
	faults := rand.New(rand.NewPCG(1, 1))
	o.AroundCommit = func(commit func() error) error {
		switch faults.IntN(6) {
		case 0:
			return errors.New("failed")
		case 1:
			return errors.Join(commit(), errors.New("unknown"))
		}
		return commit()
	}
	s := storetest.Open(t, o)
	random, model, done := rand.New(rand.NewPCG(2, 2)), map[string]string{}, 0
	for i := range 600 {
		var b saved.Batch
		for range random.IntN(4) {
			r := saved.Row{Owner: town, Key: strconv.Itoa(random.IntN(20))}
			if delete(model, r.Key); random.IntN(3) > 0 {
				r.Value, model[r.Key] = []byte(strconv.Itoa(i)), strconv.Itoa(i)
			}
			b.Rows = append(b.Rows, r)
		}
		s.Commit(b, func() {
			if done++; done != i+1 {
				t.Errorf("batch %d was done as number %d", i+1, done)
			}
		})
		if i%20 == 19 {
			check(t, s.Flush(t.Context()))
			if got := contents(t, s); !maps.Equal(got, model) {
				t.Fatalf("after batch %d: %v, want %v", i, got, model)
			}
		}
	}
	if s.Stats().Failures == 0 || done != 600 {
		t.Fatalf("%d done, %+v", done, s.Stats())
	}
}

func TestALockedDatabaseHoldsBatchesRefusesTheRestAndRecovers(t *testing.T) {
	o := storetest.Options(t)
	o.Stall = 0
	s := storetest.Open(t, o)
	other := outsider(t, o)
	execute(t, other, "BEGIN; UPDATE realm SET name = name")
	done := commit(s, set("a", "1"))
	waitFor(t, "the store is down", isDown(s))
	later := commit(s, set("a", "2"))
	_, err := storetest.Load(s, town)
	wantError(t, err, "saving is not possible")
	wantError(t, s.Audit(t.Context(), store.AuditEntry{}), "saving is not possible")
	if done() || later() || s.Stats().Down == "" {
		t.Fatal("a batch was done while the database was locked")
	}
	execute(t, other, "ROLLBACK")
	waitFor(t, "the batches are done", later)
	check(t, s.Down())
	wantContents(t, s, "a", "2")
}

func TestAHangFailsTheLoadsThatWaitBehindIt(t *testing.T) {
	o := storetest.Options(t)
	o.Stall = 200 * time.Millisecond
	_, release := holdFirstCommit(&o)
	s := storetest.Open(t, o)
	done := commit(s, set("a", "1"))
	for range 2 {
		_, err := storetest.Load(s, town)
		wantError(t, err, "not answering")
	}
	release()
	waitFor(t, "the batch is done", done)
	waitFor(t, "the store is up", isUp(s))
}

func TestTheStoreIsDownWhileItsQueueIsPastTheLimit(t *testing.T) {
	o := storetest.Options(t)
	reached, release := holdFirstCommit(&o)
	s := storetest.Open(t, o)
	s.Commit(set("a", "1"), nil)
	<-reached
	megabyte := make([]byte, 1<<20)
	for range store.MaxQueuedBytes >> 20 {
		check(t, s.Down())
		s.Commit(saved.Batch{Rows: []saved.Row{{Owner: town, Key: "a", Value: megabyte}}}, nil)
	}
	wantError(t, s.Down(), "not keeping up")
	_, err := storetest.Load(s, town)
	wantError(t, err, "not keeping up")
	done := commit(s, set("a", "2"))
	release()
	waitFor(t, "the last batch is done", done)
	check(t, s.Down())
	wantContents(t, s, "a", "2")
}

func TestAFaultClearsByItselfWithNothingToSave(t *testing.T) {
	o := storetest.Options(t)
	var mended atomic.Bool
	o.AroundCommit = func(commit func() error) error {
		if !mended.Load() {
			return errors.New("disk full")
		}
		return commit()
	}
	s := storetest.Open(t, o)
	wantError(t, s.Audit(t.Context(), store.AuditEntry{}), "disk full")
	wantError(t, s.Down(), "disk full")
	mended.Store(true)
	waitFor(t, "the store is up", isUp(s))
}

func TestCloseSaysWhenSomethingIsUnsaved(t *testing.T) {
	o := storetest.Options(t)
	o.AroundCommit = func(func() error) error { return errors.New("disk full") }
	s := storetest.Open(t, o)
	done := commit(s, set("a", "1"))
	waitFor(t, "the store is down", isDown(s))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, s.Flush(ended), "disk full")
	wantError(t, s.Close(ended), "not saved")
	if done() {
		t.Fatal("the batch was done")
	}
	wantContents(t, storetest.Open(t, o))
}

func TestADatabaseThatWentBackInTimeIsNotWrittenTo(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	save(t, s, "a", "1")
	execute(t, outsider(t, o), "UPDATE realm SET commits = commits - 1")
	done := commit(s, set("a", "2"))
	<-s.Lost()
	wantError(t, s.Down(), "has lost its last 1 commits")
	if err := s.Flush(t.Context()); !errors.Is(err, store.ErrSuperseded) || !errors.Is(s.Close(t.Context()), store.ErrSuperseded) || done() {
		t.Fatalf("got %v, done %v", err, done())
	}
	_, err := store.Open(t.Context(), o)
	wantError(t, err, "lacks its last 1 commits")
	check(t, datadir.AcceptLoss(t.Context(), o.Dir))
	wantContents(t, storetest.Open(t, o), "a", "1")
}

func TestIDsAreFreshAfterTheDatabaseIsRestoredByOtherMeans(t *testing.T) {
	for _, folderIsKept := range []bool{true, false} {
		o := storetest.Options(t)
		s := storetest.Open(t, o)
		var used uint64
		for range 3 * store.IDBlock {
			id, _ := s.NextID()
			used = max(used, id)
		}
		check(t, s.Close(t.Context()))
		execute(t, outsider(t, o), "UPDATE realm SET commits = 1, reserved = 1")
		if folderIsKept {
			check(t, datadir.AcceptLoss(t.Context(), o.Dir))
		} else {
			check(t, os.Remove(filepath.Join(o.Dir, "realm.seen")))
		}
		if id, _ := storetest.Open(t, o).NextID(); id <= used {
			t.Errorf("ID %d came after %d", id, used)
		}
	}
}

func TestAWriteThatFailsByItselfFailsAlone(t *testing.T) {
	o := storetest.Options(t)
	reached, release := holdFirstCommit(&o)
	var log bytes.Buffer
	o.Logger = slog.New(slog.NewTextHandler(&log, nil))
	s := storetest.Open(t, o)
	s.Commit(set("a", "1"), nil)
	<-reached
	done := commit(s, set("b", "2"))
	var asking sync.WaitGroup
	var bad, good error
	asking.Go(func() { _, bad = s.SQL(t.Context(), "SELECT nonsense") })
	asking.Go(func() { good = s.Audit(t.Context(), store.AuditEntry{}) })
	waitFor(t, "both wait", func() bool { return s.Stats().QueuedRequests == 2 })
	release()
	asking.Wait()
	wantError(t, bad, "nonsense")
	if entries, _ := s.AuditLog(t.Context(), 0, 0); good != nil || len(entries) != 1 || !done() || strings.Contains(log.String(), "store is down") {
		t.Errorf("%v, %d entries, done %v, with the log %s", good, len(entries), done(), &log)
	}
}
