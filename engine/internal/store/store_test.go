package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

const town = saved.OwnerID("s:town")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}

func waitFor(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func set(key, value string) saved.Batch {
	return saved.Batch{Rows: []saved.Row{{Owner: town, Key: key, Value: []byte(value)}}}
}

// commit returns whether the batch is done yet.
func commit(s *store.Store, b saved.Batch) func() bool {
	var done atomic.Bool
	s.Commit(b, func() { done.Store(true) })
	return done.Load
}

func save(t testing.TB, s *store.Store, key, value string) {
	t.Helper()
	waitFor(t, key+" is saved", commit(s, set(key, value)))
}

func contents(t testing.TB, s *store.Store) map[string]string {
	t.Helper()
	rows, err := storetest.Load(s, town)
	check(t, err)
	values := map[string]string{}
	for _, r := range rows {
		values[r.Key] = string(r.Value)
	}
	return values
}

func wantContents(t testing.TB, s *store.Store, pairs ...string) {
	t.Helper()
	want := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		want[pair[0]] = pair[1]
	}
	if got := contents(t, s); !maps.Equal(got, want) {
		t.Fatalf("the store holds %.40q, want %.40q", got, want)
	}
}

func reopen(t testing.TB, s *store.Store, o store.Options) *store.Store {
	t.Helper()
	check(t, s.Close(t.Context()))
	o.AroundCommit = nil
	return storetest.Open(t, o)
}

// outsider is another program's connection to the database.
func outsider(t testing.TB, o store.Options) *sql.DB {
	t.Helper()
	driver, name := "pgx", o.URL
	if o.URL == "" {
		driver, name = "sqlite", filepath.Join(o.Dir, "realm.db")+"?_pragma=busy_timeout(60000)"
	}
	db, err := sql.Open(driver, name)
	check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func execute(t testing.TB, db *sql.DB, script string) {
	t.Helper()
	_, err := db.Exec(script)
	check(t, err)
}

// holdFirstCommit stops the first commit until release is called.
func holdFirstCommit(o *store.Options) (reached chan struct{}, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(reached)
		<-released
	})
	o.AroundCommit = func(commit func() error) error {
		hold()
		return commit()
	}
	return reached, func() { close(released) }
}

func addPlayer(t testing.TB, s *store.Store, name string) uint64 {
	t.Helper()
	id, _ := s.NextID()
	check(t, storetest.Enter(t.Context(), s, id, name))
	return id
}

func TestAnyBytesComeBackInKeyOrderAfterARestart(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	noise := make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	const owner = "s:\x00\xff'\\x"
	var want []saved.Row
	for _, key := range []string{"", "\x00", "\x00\x00", "'; DROP TABLE state; --", "B", "a", "a\x00b", "z" + string(noise), "\xff"} {
		want = append(want, saved.Row{Owner: owner, Key: key, Value: append([]byte{}, key...)})
	}
	rows := append(slices.Clone(want), saved.Row{Owner: owner, Key: "gone", Value: noise}, saved.Row{Owner: "s:", Key: "a", Value: noise})
	slices.Reverse(rows)
	s.Commit(saved.Batch{Rows: rows}, nil)
	check(t, s.Flush(t.Context()))
	s.Commit(saved.Batch{Rows: []saved.Row{{Owner: owner, Key: "gone"}, {Owner: owner, Key: "never there"}}}, nil)
	got, err := storetest.Load(reopen(t, s, o), owner)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.30q, %v", got, err)
	}
}

func TestWhatQueuesUpDuringACommitIsSavedAsOneInOrder(t *testing.T) {
	o := storetest.Options(t)
	reached, release := holdFirstCommit(&o)
	s := storetest.Open(t, o)
	s.Commit(set("n", "first"), nil)
	<-reached
	var order []int
	for i := range 500 {
		b := set("n", strconv.Itoa(i))
		if i%10 == 0 {
			b = saved.Batch{}
		}
		s.Commit(b, func() { order = append(order, i) })
	}
	release()
	check(t, s.Flush(t.Context()))
	if st := s.Stats(); len(order) != 500 || !slices.IsSorted(order) || st.Commits != 2 || st.Batches != 451 || st.QueuedBytes != 0 {
		t.Fatalf("%+v, in the order %v", st, order)
	}
	wantContents(t, s, "n", "499")
}

func TestCommitThenFlushIsOneSyncedCommitAndBarriersAreNone(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	for i := range 20 {
		s.Commit(set("n", strconv.Itoa(i)), nil)
		check(t, s.Flush(t.Context()))
		check(t, s.Flush(t.Context()))
		contents(t, s)
	}
	if n := s.Stats().Commits; n != 20 {
		t.Errorf("%d commits", n)
	}
	settings := map[string]string{"PRAGMA synchronous": "2", "PRAGMA journal_mode": "wal"}
	if o.URL != "" {
		settings = map[string]string{"SHOW synchronous_commit": "on"}
	}
	for query, want := range settings {
		if got, err := s.SQL(t.Context(), query); got != want {
			t.Errorf("%s: %q, %v", query, got, err)
		}
	}
}

func TestALoadSeesExactlyTheBatchesThatAreDone(t *testing.T) {
	s := storetest.Open(t, storetest.Options(t))
	var loads sync.WaitGroup
	done := 0
	for i := 1; i <= 1000; i++ {
		s.Commit(set("n", strconv.Itoa(i)), func() { done = i })
		loads.Add(1)
		s.Load(town, func(rows []saved.Row, err error) {
			defer loads.Done()
			if err != nil || done < i || string(rows[0].Value) != strconv.Itoa(done) {
				t.Errorf("load %d, with %d done: %q, %v", i, done, rows, err)
			}
		})
	}
	loads.Wait()
}

func TestAFloodOfLoadsNeitherStarvesCommitsNorGrowsWithoutLimit(t *testing.T) {
	o := storetest.Options(t)
	reached, release := holdFirstCommit(&o)
	s := storetest.Open(t, o)
	s.Commit(set("a", "1"), nil)
	<-reached
	var loaded atomic.Int32
	ahead := make(chan int32, 1)
	for range store.MaxRequests {
		s.Load(town, func([]saved.Row, error) {
			if loaded.Add(1) == 1 {
				s.Commit(set("a", "2"), func() { ahead <- loaded.Load() })
			}
		})
	}
	_, err := storetest.Load(s, town)
	wantError(t, err, "too many requests")
	release()
	if n := <-ahead; n > store.RequestsPerRound+store.MaxReaders {
		t.Fatalf("%d loads went ahead of a commit", n)
	}
}

func TestPostsAreSavedOnceAndThoseToNobodyReturn(t *testing.T) {
	o := storetest.Options(t)
	var events []any
	o.OnPost = func(p saved.Post) { events = append(events, p) }
	var unknown atomic.Int32
	o.AroundCommit = func(commit func() error) error {
		if err := commit(); err != nil || unknown.Add(-1) < 0 {
			return err
		}
		return errors.New("no answer")
	}
	s := storetest.Open(t, o)
	ann := saved.PlayerOwner(addPlayer(t, s, "ann"))
	toAnn := saved.Post{ID: 1, To: ann, From: town, Payload: []byte("sword")}
	toNobody := saved.Post{ID: 2, To: saved.PlayerOwner(1<<64 - 1), From: ann, Payload: []byte("shield")}
	toTown := saved.Post{ID: 3, To: town, From: ann}
	unknown.Store(2)
	s.Commit(saved.Batch{Posts: []saved.Post{toAnn, toNobody, toTown}}, func() { events = append(events, "done") })
	check(t, s.Flush(t.Context()))
	if want := []any{toAnn, toNobody.Return(saved.NoSuchPlayer), toTown, "done"}; !reflect.DeepEqual(events, want) {
		t.Errorf("told of %+v", events)
	}
	for owner, want := range map[saved.OwnerID][]saved.Row{
		ann: {toAnn.Row(), toNobody.Return(saved.NoSuchPlayer).Row()}, town: {toTown.Row()}, toNobody.To: nil,
	} {
		if got, err := storetest.Load(s, owner); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s holds %q, %v", owner, got, err)
		}
	}
}

func TestPostsPastTheLimitGoBackUntilTheReceiverHasConsumedSome(t *testing.T) {
	o := storetest.Options(t)
	var returned []uint64
	o.OnPost = func(p saved.Post) {
		if p.Returned && p.To == town {
			returned = append(returned, p.ID)
		}
	}
	s := storetest.Open(t, o)
	ann := saved.PlayerOwner(addPlayer(t, s, "ann"))
	send := func(b saved.Batch) {
		s.Commit(b, nil)
		check(t, s.Flush(t.Context()))
	}
	post := func(id uint64, from saved.OwnerID) saved.Post { return saved.Post{ID: id, To: ann, From: from} }
	const limit = 10_000
	flood := saved.Batch{Rows: []saved.Row{{Owner: ann, Key: "gold", Value: []byte("no post")}}}
	for id := range uint64(limit - 1) {
		flood.Posts = append(flood.Posts, post(id+1, town))
	}
	send(flood)
	send(saved.Batch{Posts: []saved.Post{post(limit, town), post(limit+1, town)}})
	s = reopen(t, s, o)
	// The last three have nowhere else to go.
	back := saved.Post{ID: limit + 5, To: town, From: ann}.Return(saved.TooManyPosts)
	send(saved.Batch{Posts: []saved.Post{post(limit+2, town), post(limit+3, ""), post(limit+4, ann), back}})
	var consumed saved.Batch
	for _, p := range flood.Posts[:4] {
		consumed.Rows = append(consumed.Rows, saved.Row{Owner: ann, Key: p.Row().Key})
	}
	send(consumed)
	send(saved.Batch{Posts: []saved.Post{post(limit+6, town), post(limit+7, town)}})
	rows, err := storetest.Load(s, ann)
	if want := []uint64{limit + 1, limit + 2, limit + 7}; err != nil || len(rows) != limit+1 || !slices.Equal(returned, want) || len(contents(t, s)) != len(want) {
		t.Errorf("ann has %d rows, and %v went back: %v", len(rows), returned, err)
	}
}

func TestIDsRiseAcrossBlocksAndRestarts(t *testing.T) {
	o := storetest.Options(t)
	o.RealmID = store.MaxRealmID
	s := storetest.Open(t, o)
	var last uint64
	for range 2 {
		var taken [2][]uint64
		var takers sync.WaitGroup
		for i := range taken {
			takers.Go(func() {
				for len(taken[i]) < store.IDBlock {
					if id, ok := s.NextID(); ok {
						taken[i] = append(taken[i], id)
					}
				}
			})
		}
		takers.Wait()
		all := slices.Concat(taken[:]...)
		slices.Sort(all)
		if !slices.IsSorted(taken[0]) || all[0] <= last || len(slices.Compact(all)) != 2*store.IDBlock {
			t.Fatal("IDs repeat or fall")
		}
		if last = all[len(all)-1]; last>>41 != store.MaxRealmID || last >= 1<<53 {
			t.Fatalf("ID %#x", last)
		}
		s = reopen(t, s, o)
	}
}

func TestNoIDIsGivenOutBeyondWhatIsSaved(t *testing.T) {
	o := storetest.Options(t)
	o.AroundCommit = func(func() error) error { return errors.New("disk full") }
	s := storetest.Open(t, o)
	var last uint64
	for n := 0; ; n++ {
		id, ok := s.NextID()
		if ok != (n < store.IDBlock) {
			t.Fatalf("ID number %d: %v", n, ok)
		}
		if !ok {
			break
		}
		last = id
	}
	if id, _ := reopen(t, s, o).NextID(); id <= last {
		t.Fatalf("%d came after %d", id, last)
	}
}

func TestTheAuditLogPagesBackwardsAndTakesAnyText(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	for i := range 5 {
		check(t, s.Audit(t.Context(), store.AuditEntry{Actor: "op\x00\xff", Action: fmt.Sprint("ban'", i), Detail: strings.Repeat("語", 9000)}))
	}
	s = reopen(t, s, o)
	var actions []string
	for before := uint64(0); ; {
		page, err := s.AuditLog(t.Context(), before, 2)
		check(t, err)
		if len(page) == 0 {
			break
		}
		for _, e := range page {
			if e.Actor != "op\uFFFD\uFFFD" || e.Detail != strings.Repeat("語", 16<<10/3) || e.Time.IsZero() {
				t.Errorf("%.60v", e)
			}
			actions, before = append(actions, e.Action), e.ID
		}
		actions = append(actions, "|")
	}
	if got := strings.Join(actions, " "); got != "ban'4 ban'3 | ban'2 ban'1 | ban'0 |" {
		t.Fatal(got)
	}
}

func TestAClosedStoreRefusesAndPromisesNothing(t *testing.T) {
	s := storetest.Open(t, storetest.Options(t))
	check(t, s.Close(t.Context()))
	check(t, s.Close(t.Context()))
	done := commit(s, set("a", "1"))
	_, err := storetest.Load(s, town)
	for _, err := range []error{err, s.Flush(t.Context()), s.Down(), s.Audit(t.Context(), store.AuditEntry{})} {
		if !errors.Is(err, store.ErrClosed) || done() {
			t.Errorf("got %v, done %v", err, done())
		}
	}
}

func BenchmarkCommit(b *testing.B) {
	value := make([]byte, 100)
	for _, inFlight := range []int{1, 4000} {
		b.Run(fmt.Sprint("in_flight=", inFlight), func(b *testing.B) {
			s := storetest.Open(b, storetest.Options(b))
			window := make(chan struct{}, inFlight)
			b.ResetTimer()
			for i := range b.N {
				window <- struct{}{}
				s.Commit(saved.Batch{Rows: []saved.Row{{Owner: saved.PlayerOwner(uint64(i % 500)), Key: strconv.Itoa(i / 500 % 8), Value: value}}}, func() { <-window })
			}
			check(b, s.Flush(context.Background()))
		})
	}
}
