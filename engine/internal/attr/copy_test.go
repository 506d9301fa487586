package attr

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestACopyIsOfItsFirstMomentWhateverHappensMeanwhile(t *testing.T) {
	const keys = 4 * entriesAtOnce
	for seed := range uint64(4) {
		random, r := rand.New(rand.NewPCG(seed, 1)), newRig(abi.Attribute{Name: "bag", Audience: abi.Owner})
		churn := func(writes int) {
			for range writes {
				v := abi.IntValue(random.Int64N(9))
				if random.IntN(5) == 0 {
					v = abi.Value{}
				}
				r.set("bag", strconv.Itoa(random.IntN(keys)), v)
			}
		}
		churn(2 * keys)
		r.step(true)
		churn(500)
		r.step(false)
		churn(500)

		want, c := r.Export(r.player), r.StartCopy()
		rounds := 0
		for ; r.CopyMore(NewRoom()); rounds++ {
			churn(3000)
			r.step(true)
			switch seed {
			case 1:
				r.declare(abi.Attribute{Name: "bag", Audience: abi.Server})
			case 2:
				r.Free(r.player)
				r.Add(r.player, "p:2", nil, 0)
			}
		}
		if got := c.Snapshot().Sets[1].Values(); rounds == 0 || !slices.Equal(got, want) {
			t.Errorf("seed %d: in %d rounds, %d entries were copied, which are not the %d of the start", seed, rounds, len(got), len(want))
		}
	}
}

func TestARestoredTableKeepsItsSnapshotsEntriesAndSharesNoneWithTheOriginal(t *testing.T) {
	r := newRig()
	r.set("gold", "", abi.IntValue(5))
	snapshot := r.Snapshot()
	restored := NewTable(r.entities, saved.NewGate(r, r.entities, 1))
	restored.Restore(snapshot, nil)
	if restored.Find(r.player, "gold", "") != snapshot.Sets[1].Entries[0] {
		t.Error("the entry was copied again")
	}
	restored.Begin()
	restored.Write(r.player, "gold", "", abi.IntValue(6))
	if gold := r.Value(r.player, "gold", "").Int(); gold != 5 {
		t.Errorf("the original has %d gold", gold)
	}
}
