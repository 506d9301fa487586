package ai

import (
	"testing"

	"golang.org/x/time/rate"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func FuzzACopySpeaksOnlyForTheNPCsThatWereWoken(f *testing.F) {
	for _, npc := range []uint64{7, 8, 9} {
		var w abi.Writer
		f.Add(w.Begin(abi.OpTurn).U64(npc).U32(1).Begin(abi.OpStand).Begin(abi.OpAwait).Begin(abi.OpTurn).U64(npc + 1).U32(1).Begin(abi.OpEnded).U8(1).Done())
	}
	f.Fuzz(func(t *testing.T, answer []byte) {
		var owed abi.Writer
		s := &shard{w: &Worker{reports: rate.NewLimiter(0, 0)}, owed: owed.Begin(abi.OpWake).U64(7).U32(1).Begin(abi.OpWake).U64(8).U32(1).Done()}
		_, _ = s.Exchange(answer) // what was let through before an error still reaches the scene
		next := uint64(7)
		for r := abi.Records(s.out.Done()); r.Next(); {
			if r.Op() == abi.OpTurn {
				if r.U64() != next || next > 8 {
					t.Fatalf("a turn that is not NPC %d's was let through", next)
				}
				next++
			} else if next == 7 {
				t.Fatal("an intent outside a turn was let through")
			}
		}
	})
}
