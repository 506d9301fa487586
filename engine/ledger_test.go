package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// With the build tag postgres, this runs on PostgreSQL.
func TestTheLedgerFollowsPlayersThroughLoansAndRestarts(t *testing.T) {
	t.Parallel()
	o := storetest.Options(t)
	s := startDuel(t, "solo", o.RealmID, "", fmt.Sprintf("[store]\nurl = %q", o.URL))
	var owners []saved.OwnerID
	for round := range 2 {
		once := client.Options{URL: s.URL(), ComebackWait: -1}
		ada, bob := s.dial(once, "ada"), s.dial(once, "bob")
		owners = []saved.OwnerID{saved.PlayerOwner(ada.Player()), saved.PlayerOwner(bob.Player())}
		meet(ada, bob)
		ada.ask(duelStrike, "a")
		ada.goesHome()
		bob.goesHome()
		s.stop()
		// They would come back by themselves, and replace the next round's sessions.
		_, _ = ada.Close(t.Context()), bob.Close(t.Context())
		if round == 0 {
			s.start()
		}
	}
	o.Dir = s.DataDir()
	stopped := storetest.Open(t, o)
	entries, err := storetest.Entries(t.Context(), stopped, ledger.Range{Whole: true})
	if err != nil {
		t.Fatal(err)
	}
	var rows []saved.Row
	for _, owner := range owners {
		own, err := storetest.Load(stopped, owner)
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, own...)
	}
	entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return !slices.Contains(owners, e.Owner) })
	if err := storetest.Replay(entries, rows); err != nil {
		t.Error(err)
	}
	for _, reason := range []string{"lent for a match", "back from a match", "post"} {
		if !slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Reason == reason }) {
			t.Errorf("no entry has the reason %q", reason)
		}
	}
}
