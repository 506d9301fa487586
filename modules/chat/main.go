// Chat carries a line of text to those nearby, to the scene, to one player or to the realm.
package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// quietUntil is when a player may next speak to the world. Nothing of chat is saved, so it goes on while the store is down.
const quietUntil = "chat_quiet_until"

func init() {
	sdk.Register("chat", "1.0.0", func(m *sdk.Module) {
		m.Declare(quietUntil, sdk.Server, sdk.Unsaved)
		typed.Handle(m, game.Say, say, sdk.OnMirror())
		typed.Listen(m, game.RouteWhisper, routeWhisper)
	})
}

func say(tx *sdk.Tx, msg sdk.Message, s game.Speech) error {
	text := strings.TrimSpace(s.Text)
	if text == "" || utf8.RuneCountInString(text) > game.MaxLine {
		return sdk.Veto(fmt.Sprintf("a line must have from 1 to %d characters", game.MaxLine))
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return sdk.Veto("a line cannot hold line breaks or other control characters")
	}
	speaker := msg.Sender.Info()
	line := game.Line{Channel: s.Channel, From: speaker.Name, Player: uint64(speaker.Player), Realm: speaker.Realm, Text: text}
	switch s.Channel {
	case game.ChannelNear, "":
		line.Channel, line.Entity = game.ChannelNear, uint64(msg.Sender.ID())
		msg.Sender.SendToView(game.Heard, typed.Encode(line))
	case game.ChannelScene:
		line.Entity = uint64(msg.Sender.ID())
		tx.SendToScene("", game.Heard, typed.Encode(line))
	case game.ChannelWhisper:
		if err := names.Check(tx, s.To); err != nil {
			return err
		}
		line.To = s.To
		tx.NotifyScene(game.World, game.RouteWhisper, typed.Encode(line))
	case game.ChannelWorld:
		if tx.Scene().Mirror {
			return sdk.Veto("the world cannot hear you from a mirror; use near or scene")
		}
		now := tx.Now().UnixMilli()
		if now < msg.Sender.Int(quietUntil) {
			return sdk.Veto(fmt.Sprintf("you can speak to the world once in %d seconds", game.WorldPauseMS/1000))
		}
		msg.Sender.SetInt(quietUntil, now+game.WorldPauseMS)
		tx.SendToRealm(game.Heard, typed.Encode(line))
	default:
		return sdk.Veto("the channel must be near, scene, whisper or world")
	}
	return nil
}

// routeWhisper runs in the World scene. The speaker's own transaction is over, so bad news is a message and not a veto.
func routeWhisper(tx *sdk.Tx, msg sdk.Message, line game.Line) error {
	switch to, found := names.Find(tx, line.To); {
	case !found:
		msg.Reply(game.Unheard, typed.Encode(game.Undelivered{To: line.To, Reason: "nobody has that name"}))
	case !to.Online:
		msg.Reply(game.Unheard, typed.Encode(game.Undelivered{To: to.Name, Reason: "they are offline"}))
	default:
		line.To = to.Name
		tx.SendToPlayer(sdk.PlayerID(to.Player), game.Heard, typed.Encode(line))
		if to.Player != line.Player {
			msg.Reply(game.Heard, typed.Encode(line))
		}
	}
	return nil
}

func main() { sdk.Main() }
