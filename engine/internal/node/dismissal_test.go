package node

import (
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

func TestANodeThatTakesNoMessagesLeavesTheRollBeforeTheyPassTheirLimit(t *testing.T) {
	a, sender := join("a", saved.FirstNode, 60_000)
	b, deaf := join("b", saved.FirstNode+1, 60_000)
	commit := func() {
		for _, n := range []*Node{a, b} {
			n.OnRoll(saved.Roll{Began: time.Now(), Members: []saved.Member{
				{ID: sender.id, Name: "a", Info: sender.info}, {ID: deaf.id, Name: "b", Info: deaf.info},
			}})
		}
		a.followRoll()
	}
	a.SetState(Up)
	b.SetState(Up)
	commit()
	l := a.peers[deaf.id].link
	l.out = make([]byte, maxUnsent, maxUnsent+4096)
	Tell(a, deaf.id, make([]byte, 1000))
	commit()
	if !a.AnyBacklogged() || deaf.resigned || b.Lapsed() {
		t.Fatalf("at the limit: backlogged %t, resigned %t, lapsed %t", a.AnyBacklogged(), deaf.resigned, b.Lapsed())
	}
	for range 2 {
		Tell(a, deaf.id, "more")
	}
	commit()
	if len(l.out) > 0 || a.Settled() || !deaf.resigned || !b.Lapsed() {
		t.Errorf("past it: %d bytes wait, settled %t, resigned %t, lapsed %t", len(l.out), a.Settled(), deaf.resigned, b.Lapsed())
	}
	if sender.resigned || sender.expelled || a.Lapsed() {
		t.Error("the sender has left, or has not waited for the other's lease")
	}
}
