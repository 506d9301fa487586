package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func postOnce(t *testing.T, s *store.Store, key string, to saved.OwnerID) (store.Receipt, error) {
	id, _ := s.NextID()
	return s.PostOnce(t.Context(), key, "request", "shop", saved.Post{ID: id, To: to, Payload: []byte(key)})
}

func TestAKeyPostsOnceThroughRacesAndUnknownCommits(t *testing.T) {
	const keys = 20
	o := storetest.Options(t)
	faults, told := rand.New(rand.NewPCG(1, 1)), atomic.Int64{}
	o.OnPost = func(saved.Post) { told.Add(1) }
	o.AroundCommit = func(commit func() error) error {
		switch faults.IntN(5) {
		case 0:
			return errors.New("failed")
		case 1:
			return errors.Join(commit(), errors.New("unknown"))
		}
		return commit()
	}
	s := storetest.Open(t, o)
	var posts [5][keys]uint64
	var callers sync.WaitGroup
	for caller := range posts {
		callers.Go(func() {
			for key := 0; key < keys; {
				if receipt, err := postOnce(t, s, fmt.Sprint(key), town); err == nil {
					posts[caller][key] = receipt.Post
					key++
				} else {
					_ = s.Flush(t.Context()) // the store is down until a commit goes through
				}
			}
		})
	}
	callers.Wait()
	for _, got := range posts {
		if got != posts[0] {
			t.Errorf("one caller is told of the posts %v, and another of %v", got, posts[0])
		}
	}
	rows, err := storetest.Load(s, town)
	check(t, err)
	entries, err := storetest.Entries(t.Context(), s, ledger.Range{})
	check(t, err)
	if len(rows) != keys || told.Load() != keys || len(entries) != keys || s.Stats().Failures == 0 {
		t.Errorf("%d posts are saved, %d told and %d in the ledger, after %d failures", len(rows), told.Load(), len(entries), s.Stats().Failures)
	}
}

func TestARefusedPostLeavesItsKeyUnusedAndAnOldKeyIsForgotten(t *testing.T) {
	o := storetest.Options(t)
	var days atomic.Int64
	o.Now = func() time.Time { return time.Now().AddDate(0, 0, int(days.Load())) }
	s := storetest.Open(t, o)
	var flood saved.Batch
	for i := range saved.MaxWaitingPosts {
		flood.Posts = append(flood.Posts, saved.Post{ID: uint64(i + 1), To: "s:full"})
	}
	s.Commit(flood, nil)
	check(t, s.Flush(t.Context()))
	for to, want := range map[saved.OwnerID]error{"p:5": store.ErrNoReceiver, "s:full": store.ErrTooManyPosts} {
		if _, err := postOnce(t, s, "order", to); !errors.Is(err, want) {
			t.Errorf("a post to %s: %v", to, err)
		}
	}
	first, err := postOnce(t, s, "order", town)
	check(t, err)
	for _, day := range []int64{store.ReceiptDays - 1, store.ReceiptDays + 1} {
		days.Store(day)
		_, err := postOnce(t, s, fmt.Sprint("day", day), town)
		check(t, err)
		if kept, err := s.Receipt(t.Context(), "order"); err != nil || (kept.Post == first.Post) != (day < store.ReceiptDays) {
			t.Errorf("on day %d the receipt is %+v, %v", day, kept, err)
		}
	}
}
