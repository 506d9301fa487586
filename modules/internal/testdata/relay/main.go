// Relay lets a test's client send what only modules may. Message 5000 is "ROUTE ID PAYLOAD",
// where ROUTE is call, announce, world, or the ID of a player to post to.
package main

import (
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("relay", "1.0.0", func(m *sdk.Module) {
		m.RunOnMirrors()
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			words := strings.SplitN(string(msg.Payload), " ", 3)
			id, err := strconv.ParseUint(words[1], 10, 16)
			switch payload := []byte(words[2]); words[0] {
			case "call":
				tx.Call(msg.Sender, uint16(id), payload)
			case "announce":
				tx.Announce(msg.Sender, uint16(id), payload)
			case "world":
				tx.NotifyScene(game.World, uint16(id), payload)
			default:
				player, _ := strconv.ParseUint(words[0], 10, 64)
				tx.PostToPlayer(sdk.PlayerID(player), uint16(id), payload)
			}
			return err
		})
		// Announcements are passed on to clients under their own IDs.
		sdk.Handle(m, func(_ *sdk.Tx, msg sdk.Message, v *messages.BagChanged) error { sdk.Send(msg.Subject, v); return nil })
		// Any ticket for "arena" is a match at once, which gives a test a mirror.
		m.Rule("arena", sdk.Rule{Play: func(r *sdk.Round) error {
			for i := range r.Tickets {
				r.Match(nil, []*sdk.Ticket{&r.Tickets[i]})
			}
			return nil
		}})
		m.Handle(5002, func(tx *sdk.Tx, msg sdk.Message) error {
			tx.Store().SetInt(string(msg.Payload), 1)
			return nil
		}, sdk.In(game.World))
		// Message 5001 names a scene to go to.
		m.Handle(5001, func(_ *sdk.Tx, msg sdk.Message) error {
			msg.Sender.Teleport(sdk.Place{Scene: string(msg.Payload)})
			return nil
		})
	})
}

func main() { sdk.Main() }
