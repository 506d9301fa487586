package scene

import (
	"math/rand/v2"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// BenchmarkRecording has 2,000 players, each of whom picks a destination every 3 seconds, among 4,000 NPCs. Each has 20 attributes.
func BenchmarkRecording(b *testing.B) {
	const players, npcs, side = 2000, 4000, 400
	random := rand.New(rand.NewPCG(1, 1))
	anywhere := func() float64 { return 1 + random.Float64()*(side-2) }
	st := newStage(b, DefaultSettings(), terrain(b, "field", side, nil))
	var seats []*Player
	for id := range uint64(players) {
		p := NewPlayer(Identity{Player: id + 1}, nobody{})
		p.Load(nil, nil)
		p.Redirect(Spot{X: anywhere(), Y: anywhere()})
		st.Admit(p)
		seats = append(seats, p)
	}
	for id := range uint64(players + npcs) {
		st.order(func(w *abi.Writer) {
			if id >= players {
				w.Begin(abi.OpSpawn).U8(uint8(abi.NPC)).Text("wolf").Text("").Text("").F64(anywhere()).F64(anywhere())
			}
			for key := range byte(20) {
				w.Begin(abi.OpSet).U64(id + 1).Text("bag").Bytes([]byte{'a' + key}).Value(abi.IntValue(1))
			}
		})
	}
	st.step()
	tick := func(b *testing.B) {
		for b.Loop() {
			for range players / 60 {
				seats[random.IntN(players)].Receive(1, protocol.FrameMove, protocol.AppendPosition(nil, anywhere(), anywhere()))
			}
			st.step()
		}
	}
	for range 2 {
		b.Run("tick", tick)
		b.Run("snapshot", func(b *testing.B) {
			for b.Loop() {
				record(b, st.Scene)
			}
		})
		b.Run("recorded tick", tick)
		st.tape.(*recorder).stop()
	}
}
