// Chat carries a line of text to those nearby, to the scene, to one player or to the realm.
package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("chat", "1.0.0", func(m *sdk.Module) {
		sdk.Handle(m, say, sdk.OnMirror())
		sdk.Answer(m, func(tx *sdk.Tx, _ sdk.Message, who *messages.Who) (*messages.WhoIs, error) {
			person, err := game.Find(tx, who.Name)
			return &messages.WhoIs{Person: person}, err
		})
		// The mark is made before other modules report the departure.
		m.OnDisconnect(func(_ *sdk.Tx, player sdk.Entity) error {
			if game.LeavesForMatch(player) {
				messages.Player(player).SetAway(true)
			}
			return nil
		}, sdk.Priority(10))
		m.OnConnect(func(_ *sdk.Tx, e sdk.Entity, _ bool) error {
			if player := messages.Player(e); player.Away() {
				player.DeleteAway()
			}
			return nil
		})
		upgrade(m)
	})
}

func say(tx *sdk.Tx, msg sdk.Message, s *messages.Say) error {
	line, err := game.Line(msg.Sender, s.Channel, s.Text)
	if err != nil {
		return err
	}
	switch s.Channel {
	case messages.ChannelNear:
		line.Entity = uint64(msg.Sender.ID())
		sdk.SendToView(msg.Sender, line)
	case messages.ChannelScene:
		line.Entity = uint64(msg.Sender.ID())
		sdk.SendToScene(tx, "", line)
	case messages.ChannelWhisper:
		return whisper(tx, s.To, line)
	case messages.ChannelWorld:
		return shout(tx, messages.Player(msg.Sender), line)
	default:
		return messages.RefusalBadChannel
	}
	return nil
}

func shout(tx *sdk.Tx, speaker messages.Player, line *messages.Heard) error {
	if tx.Scene().Mirror {
		return sdk.VetoAs(messages.RefusalOnMirror, "the world cannot hear you from a mirror; use near or scene")
	}
	if tx.Now().UnixMilli() < speaker.ChatQuietUntil() {
		return sdk.VetoAs(messages.RefusalTooSoon, fmt.Sprintf("you can speak to the world once in %v seconds", game.WorldPause.Seconds()))
	}
	speaker.SetChatQuietUntil(tx.Now().Add(game.WorldPause).UnixMilli())
	sdk.SendToRealm(tx, line)
	return nil
}

func whisper(tx *sdk.Tx, name string, line *messages.Heard) error {
	to, err := game.Find(tx, name)
	if err != nil {
		return err
	}
	if err := game.Absence(to); err != nil {
		return err
	}
	line.To = to.Name
	sdk.SendToPlayer(tx, sdk.PlayerID(to.Player), line)
	if to.Player != line.Player {
		sdk.SendToPlayer(tx, sdk.PlayerID(line.Player), line)
	}
	return nil
}

func main() { sdk.Main() }
