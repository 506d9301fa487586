// Probe is the server's side of the Godot addon's tests. messages/probe.proto names its messages.
package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("probe", "1.0.0", func(m *sdk.Module) {
		for _, name := range []string{"echoes", "count", "brand", "fleece"} {
			m.Declare(name, sdk.Public, sdk.Lazy)
		}
		on := func(id uint16, do func(tx *sdk.Tx, msg sdk.Message)) {
			m.Handle(id, func(tx *sdk.Tx, msg sdk.Message) error {
				do(tx, msg)
				return nil
			}, sdk.OnMirror())
		}
		on(5000, func(_ *sdk.Tx, msg sdk.Message) {
			msg.Sender.SetInt("echoes", msg.Sender.Int("echoes")+1)
			msg.Reply(5001, msg.Payload)
		})
		on(5002, func(_ *sdk.Tx, msg sdk.Message) { msg.Sender.Kick(string(msg.Payload)) })
		on(5003, herd)
		m.HandleLatest(5004, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.SendLatestToView(5004, msg.Payload)
			return nil
		})
		on(5005, func(_ *sdk.Tx, msg sdk.Message) { msg.Sender.Dash(0, 3, 18) })
		on(5006, func(_ *sdk.Tx, msg sdk.Message) { msg.Sender.Teleport(sdk.Place{At: sdk.Point{X: 2.5, Y: 3.5}}) })
		on(5007, func(tx *sdk.Tx, msg sdk.Message) {
			now, seen := msg.Sender.Position(), tx.Seen().Position(msg.Sender)
			msg.Reply(5007, fmt.Appendf(nil, "%v %v, seen at %v %v", now.X, now.Y, seen.X, seen.Y))
		})
		on(5008, func(tx *sdk.Tx, msg sdk.Message) {
			tx.FileTicket(sdk.SignUp{Activity: "solo", Template: "pit", Members: []sdk.SignUpMember{{Player: msg.Sender.Player()}}})
		})
		on(5009, func(_ *sdk.Tx, msg sdk.Message) { msg.Sender.LeaveInstance() })
		m.Rule("solo", sdk.Rule{Play: func(r *sdk.Round) error {
			for i := range r.Tickets {
				r.Match(nil, []*sdk.Ticket{&r.Tickets[i]})
			}
			return nil
		}})
	})
}

func herd(tx *sdk.Tx, _ sdk.Message) {
	switch flock := tx.Find(sdk.WholeMap("yard"), sdk.NPC, 1); {
	case len(flock) == 0:
		sheep := tx.Spawn(sdk.Spawn{Type: "sheep", At: sdk.Point{X: 8.5, Y: 1.5}})
		sheep.SetRadius(0.5)
		sheep.SetInt("count", -1<<63)
		sheep.SetBytes("brand", []byte{0, 0xff})
		sheep.Map("fleece").SetFloat("a", 1.5)
		sheep.Map("fleece").SetText("b", "très")
		tx.SetBlocked("yard", 11, 9, true)
	case flock[0].Map("fleece").Has("a"):
		flock[0].Map("fleece").Delete("a")
		flock[0].MoveTo(sdk.Point{X: 9.5, Y: 1.5})
	default:
		flock[0].Remove()
	}
}

func main() { sdk.Main() }
