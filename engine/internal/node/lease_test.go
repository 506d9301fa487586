package node

import (
	"log/slog"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A rollKeeper notes what its node says of itself, and whether that has expelled another.
type rollKeeper struct {
	Store
	id       saved.NodeID
	info     []byte
	expelled bool
	resigned bool
}

func (k *rollKeeper) Node() saved.NodeID   { return k.id }
func (k *rollKeeper) Describe(info []byte) { k.info = info }
func (k *rollKeeper) Expel(saved.Member)   { k.expelled = true }
func (k *rollKeeper) Resign()              { k.resigned = true }
func (k *rollKeeper) Fetch()               {}

func join(name string, id saved.NodeID, leaseMS int) (*Node, *rollKeeper) {
	n, k := New(Options{Settings: Settings{LeaseMS: leaseMS}, Name: name, Log: slog.New(slog.DiscardHandler)}), &rollKeeper{id: id}
	n.Join(k, nil)
	return n, k
}

func TestANodeIsTakenOverOnlyAfterItsOwnLease(t *testing.T) {
	hasty, keeper := join("a", saved.FirstNode, 4000)
	_, other := join("b", saved.FirstNode+1, 60_000)
	m := saved.Member{ID: other.id, Name: "b", Info: other.info}
	hasty.takeRoll(&saved.Roll{Members: []saved.Member{m}})
	for _, silence := range []time.Duration{time.Minute, 76 * time.Second} {
		hasty.judge(hasty.peers[m.ID], m, time.Now().Add(silence))
		if want := silence > time.Minute; keeper.expelled != want {
			t.Errorf("after %s, expelled is %t", silence, keeper.expelled)
		}
	}
}
