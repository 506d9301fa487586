package store_test

import (
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

// holdLoad starts a load that hangs, once it has read its rows, until release is called.
func holdLoad(t *testing.T, s *store.Store, done func([]saved.Row, error)) (release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	check(t, s.SlowLoad(town, func() { close(reached); <-released }, done))
	<-reached
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

func usable(s *store.Store) bool {
	ok, _ := s.Health()
	return ok
}

func TestASlowReadHoldsUpNobodyAndEndsWithWhatWasSavedMeanwhile(t *testing.T) {
	s := storetest.Open(t, storetest.Options(t))
	save(t, s, "a", "old")
	save(t, s, "c", "deleted")
	loaded := make(chan []saved.Row, 1)
	release := holdLoad(t, s, func(rows []saved.Row, _ error) { loaded <- rows })
	save(t, s, "b", "added")
	s.Commit(saved.Batch{Rows: []saved.Row{{Owner: town, Key: "c"}, {Owner: "s:other", Key: "a", Value: []byte("other")}}}, nil)
	save(t, s, "a", "new")
	addPlayer(t, s, "ann")
	wantContents(t, s, "a", "new", "b", "added")
	release()
	want := append(set("a", "new").Rows, set("b", "added").Rows...)
	if got := <-loaded; !reflect.DeepEqual(got, want) {
		t.Errorf("the slow load got %q", got)
	}
}

func TestWhileEveryReaderHangsLoginsAreRefusedAndSavingGoesOn(t *testing.T) {
	o := storetest.Options(t)
	o.Stall = 2 * time.Second
	s := storetest.Open(t, o)
	var release func()
	for range store.MaxReaders {
		release = holdLoad(t, s, func([]saved.Row, error) {})
	}
	_, err := storetest.Load(s, town)
	wantError(t, err, "reading is not possible")
	save(t, s, "a", "1")
	if usable(s) || s.Down() != nil {
		t.Errorf("usable %v, down %v", usable(s), s.Down())
	}
	release()
	waitFor(t, "the store is usable", func() bool { return usable(s) })
	wantContents(t, s, "a", "1")
}
