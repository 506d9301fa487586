package accounts

import (
	"errors"
	"testing"
	"time"
)

func TestABanPastTheLimitIsRefusedUntilAnotherEnds(t *testing.T) {
	r := newRealm(t, nil)
	for account := range uint64(maxBans - 1) {
		r.bans.byTarget[target{account: account + 1}] = Ban{}
	}
	last := Ban{Address: "192.0.2.1", Until: r.now.Add(time.Hour)}
	check(t, r.Ban(t.Context(), last))
	check(t, r.Ban(t.Context(), last)) // it only replaces itself
	if err := r.Ban(t.Context(), Ban{Address: home}); !errors.Is(err, ErrBadBan) {
		t.Fatalf("one more gave %v", err)
	}
	r.now = last.Until
	check(t, r.Ban(t.Context(), Ban{Address: home}))
}
