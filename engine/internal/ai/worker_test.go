package ai

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestNPCsThatComeAndGoLeaveNothingQueuedForACopyThatIsHeldUp(t *testing.T) {
	w := &Worker{pool: &Pool{settings: DefaultSettings(), stepped: true}, placements: map[uint64]placement{}}
	think := func(op abi.Op, npc uint64, run uint32) {
		var batch abi.Writer
		w.Think(batch.Begin(op).U64(npc).U32(run).Done())
	}
	think(abi.OpBegin, 1, 1)
	think(abi.OpBegin, 2, 1)
	s := w.shards[0]
	s.take() // the copy hears of these two, and of nothing later
	think(abi.OpWake, 2, 1)
	for run := range uint32(1000) {
		think(abi.OpForget, 1, run+1)
		think(abi.OpBegin, 1, run+2)
		think(abi.OpBegin, uint64(100+run), 1)
		think(abi.OpForget, uint64(100+run), 1)
	}
	var queued []string
	for record, rest := cut(s.queue); record != nil; record, rest = cut(rest) {
		queued = append(queued, fmt.Sprint(head(record)))
	}
	want := []string{fmt.Sprint(abi.OpWake, 2, 1), fmt.Sprint(abi.OpForget, 1, 1), fmt.Sprint(abi.OpBegin, 1, 1001)}
	if !slices.Equal(queued, want) || len(w.shards) != 1 || s.npcs != 2 {
		t.Errorf("%d records wait for %d NPCs: %.200s", len(queued), s.npcs, fmt.Sprint(queued))
	}
}

func TestTwoStartsOfAServerSeedTheirCopiesDifferently(t *testing.T) {
	first, second := NewPool(DefaultSettings()), NewPool(DefaultSettings())
	if first.nextSeed() == second.nextSeed() {
		t.Error("both have the same seed")
	}
}
