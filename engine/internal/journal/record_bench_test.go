package journal

import (
	"math/rand/v2"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// BenchmarkRecording has 2,000 players, each of whom picks a destination every 3 seconds, among 4,000 NPCs. Each has 20 attributes.
func BenchmarkRecording(b *testing.B) {
	const players, npcs, side = 2000, 4000, 400
	random := rand.New(rand.NewPCG(1, 1))
	anywhere := func() float64 { return 1 + random.Float64()*(side-2) }
	st, _ := newCalm(b, side)
	var seats []*scene.Player
	for id := range uint64(players) {
		seats = append(seats, scene.NewPlayer(seat.Identity{Player: id + 1}, scene.Nowhere{}))
		st.Admit(seats[id], scene.Character{Place: saved.Place{At: saved.Spot{X: anywhere(), Y: anywhere()}}})
	}
	for id := range uint64(players + npcs) {
		var w abi.Writer
		if id >= players {
			w.Begin(abi.OpSpawn).U8(uint8(abi.NPC)).Text("wolf").Text("").Text("").F64(anywhere()).F64(anywhere())
		}
		for key := range byte(20) {
			w.Begin(abi.OpSet).U64(id + 1).Text("bag").Bytes([]byte{'a' + key}).Value(abi.IntValue(1))
		}
		st.Notify(&request.Notice{ID: 300, Payload: w.Done()})
	}
	st.calmStep()
	tick := func(b *testing.B) {
		for b.Loop() {
			for range players / 60 {
				seats[random.IntN(players)].Receive(seat.Input{Frame: protocol.FrameMove, Number: 1, Payload: protocol.AppendPosition(nil, anywhere(), anywhere())})
			}
			st.calmStep()
		}
	}
	b.Run("tick", tick)
	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			st.Snapshot()
		}
	})
	st.record(b)
	b.Run("recorded tick", tick)
}
