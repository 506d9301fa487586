// Package storetest gives tests an empty database: SQLite, or with the build tag
// postgres a schema of its own on the server that HOTBAY_TEST_POSTGRES names.
package storetest

import (
	"context"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// Options names a new database. A slow machine does not count as a hang on it.
func Options(t testing.TB) store.Options {
	t.Helper()
	return store.Options{
		Settings: store.Settings{URL: newDatabase(t)},
		Ledger:   store.DefaultLedgerSettings(),
		Dir:      t.TempDir(), Realm: "test", RealmID: 7, Stall: time.Minute, LockWait: time.Minute,
	}
}

// Open opens a store that is closed with the test, if not before.
func Open(t testing.TB, o store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = s.Close(ctx)
	})
	return s
}

// Load waits for an owner's rows.
func Load(s *store.Store, owner saved.OwnerID) (rows []saved.Row, err error) {
	done := make(chan struct{})
	s.Load(owner, func(r []saved.Row, e error) {
		rows, err = r, e
		close(done)
	})
	<-done
	return rows, err
}
