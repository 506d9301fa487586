package entity

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestASlotIsUsedAgainOnlyAfterItsTickAndARefKnows(t *testing.T) {
	table := NewTable()
	wolf := table.Add(Info{Kind: abi.NPC, Type: "wolf"})
	ref := table.Ref(wolf)
	table.Remove(wolf)
	if table.Add(Info{}) == wolf || table.Holds(ref) || table.Find(1) != Nobody || table.Info(wolf).Type != "wolf" {
		t.Fatal("within its tick, a removed entity is still found or has lost its slot")
	}
	table.Reclaim()
	if again := table.Add(Info{}); again != wolf || table.Holds(ref) || table.ID(again) != 3 || !table.Holds(Ref{}) || table.Holds(Stale) {
		t.Errorf("slot %d has the ID %d", again, table.ID(again))
	}
}

func TestATableAndItsSnapshotAgreeWithAMap(t *testing.T) {
	random, table, want := rand.New(rand.NewPCG(1, 1)), NewTable(), map[uint64]Slot{}
	for id := uint64(1); id < 2000; id++ {
		want[id] = table.Add(Info{Kind: []abi.EntityKind{abi.Player, abi.NPC}[id%2]})
		if gone := 1 + random.Uint64N(id); want[gone] != Nobody {
			table.Remove(want[gone])
			table.Reclaim()
			delete(want, gone)
		}
	}
	restored := NewTable()
	restored.Restore(table.Snapshot())
	restored.SortPlayers(func(slot Slot) uint32 { return uint32(slot % 7) })
	for _, table := range []*Table{table, restored} {
		for id := uint64(1); id <= 2000; id++ {
			slot := table.Find(id)
			if slot != want[id] || slices.Contains(table.Players(), slot) != (slot != Nobody && id%2 == 0) {
				t.Fatalf("the ID %d has slot %d, want %d", id, slot, want[id])
			}
		}
	}
}

func TestAPointerIntoAColumnOutlivesItsGrowth(t *testing.T) {
	var c Column[int]
	first := c.Reset(3)
	c.Reset(10_000)
	*first = 7
	if *c.At(3) != 7 || *c.Reset(3) != 0 {
		t.Error("the value has moved, or is not reset")
	}
}
