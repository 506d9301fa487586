package ai

import (
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func FuzzABatchIsCutAsAModuleWouldReadIt(f *testing.F) {
	f.Add(new(abi.Writer).Begin(abi.OpBegin).U64(7).U32(1).Text("wolf").Begin(abi.OpForget).U64(7).U32(1).Begin(abi.OpWake).U64(8).Done())
	f.Fuzz(func(t *testing.T, batch []byte) {
		r := abi.Records(batch)
		for record, rest := cut(batch); record != nil; record, rest = cut(rest) {
			if op, npc, run := head(record); !r.Next() || len(r.Rest()) != len(record)-recordHeader || op != r.Op() || npc != r.U64() || run != r.U32() {
				t.Fatalf("a module would not read %x there", record)
			}
		}
		if r.Next() && len(r.Rest()) >= 12 {
			t.Errorf("the turn %x was left", r.Rest())
		}
	})
}
