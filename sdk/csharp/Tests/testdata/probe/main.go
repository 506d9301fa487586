// Probe is the server's side of the C# client's tests. Tests/Rig.cs names its messages.
package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("probe", "1.0.0", func(m *sdk.Module) {
		for _, name := range []string{"echoes", "count", "weight", "mood", "brand", "fleece"} {
			m.Declare(name, sdk.Public, sdk.Lazy)
		}
		m.Handle(5000, func(_ *sdk.Tx, msg sdk.Message) error {
			n := msg.Sender.Int("echoes") + 1
			msg.Sender.SetInt("echoes", n)
			msg.Reply(5001, fmt.Appendf(nil, "%d %s", n, msg.Payload))
			return nil
		}, sdk.OnMirror())
		m.Handle(5002, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.Kick(string(msg.Payload))
			return nil
		})
		m.Handle(5003, func(tx *sdk.Tx, _ sdk.Message) error {
			for range 8 {
				spawn(tx)
			}
			tx.SetBlocked("yard", 11, 9, true)
			return nil
		})
		m.Handle(5004, stir)
		handleAction(m)
	})
}

func handleAction(m *sdk.Module) {
	m.Handle(5005, func(_ *sdk.Tx, msg sdk.Message) error { return sdk.Veto(string(msg.Payload)) })
	m.HandleLatest(5006, func(_ *sdk.Tx, msg sdk.Message) error {
		msg.Sender.SendLatestToView(5006, msg.Payload)
		return nil
	})
	m.Handle(5007, func(_ *sdk.Tx, msg sdk.Message) error {
		msg.Sender.Dash(0, 3, 18)
		return nil
	})
	m.Handle(5008, func(_ *sdk.Tx, msg sdk.Message) error {
		msg.Sender.Teleport(sdk.Place{At: sdk.Point{X: 2.5, Y: 3.5}})
		return nil
	})
	m.Handle(5009, func(tx *sdk.Tx, msg sdk.Message) error {
		now, seen := msg.Sender.Position(), tx.Seen().Position(msg.Sender)
		msg.Reply(5009, fmt.Appendf(nil, `{"x":%v,"y":%v,"seen_x":%v}`, now.X, now.Y, seen.X))
		return nil
	})
}

func spot(tx *sdk.Tx) sdk.Point {
	return sdk.Point{X: 1 + 9*tx.Rand().Float64(), Y: 1 + 7*tx.Rand().Float64()}
}

func spawn(tx *sdk.Tx) {
	tx.Spawn(sdk.Spawn{Type: "sheep", Name: "Zoë", At: spot(tx)}).SetInt("count", -1<<63)
}

// stir replaces one sheep, and gives the others every kind of motion and attribute.
func stir(tx *sdk.Tx, _ sdk.Message) error {
	random := tx.Rand()
	flock := tx.Find(sdk.WholeMap("yard"), sdk.NPC, 100)
	flock[0].Remove()
	spawn(tx)
	for _, sheep := range flock[1:] {
		sheep.SetSpeed(0.25 + 3*random.Float64())
		sheep.SetMode(uint8(random.IntN(256)))
		sheep.SetInt("count", int64(random.Uint64()))
		sheep.SetFloat("weight", float64(random.IntN(1000))/8)
		sheep.SetBytes("brand", []byte{0, 0xff, byte(random.IntN(256))})
		sheep.Map("fleece").SetInt(fmt.Sprint(random.IntN(3)), random.Int64())
		switch random.IntN(5) {
		case 0:
			sheep.Steer(7 * random.Float64())
			sheep.SetText("mood", "très bien")
		case 1:
			sheep.Push(7*random.Float64(), 2, 1)
			sheep.Delete("mood")
		case 2:
			sheep.Stop()
			sheep.SetFacing(7 * random.Float64())
			sheep.Map("fleece").Clear()
		default:
			sheep.MoveTo(spot(tx))
			sheep.Map("fleece").Delete("1")
		}
	}
	return nil
}

func main() { sdk.Main() }
