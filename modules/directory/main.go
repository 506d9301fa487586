// Directory tells the World scene who comes and goes, so that other modules can
// find a player by name there. In a game without that scene it does nothing.
package main

import (
	"github.com/hotbay-engine/hotbay/modules/internal/crowd"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

func init() {
	sdk.Register("directory", "1.0.0", func(m *sdk.Module) {
		reportOnline := func(tx *sdk.Tx, player sdk.Entity) error { return report(tx, player, true) }
		reportAll := crowd.Sweep(m, "report", sdk.Player, reportOnline)
		m.OnSceneEnter(reportOnline)
		m.OnDisconnect(func(tx *sdk.Tx, player sdk.Entity) error { return report(tx, player, false) })

		// Players may be online already, and scenes get a new module one after the other:
		// whichever of the two starts last, the World scene hears from each.
		m.OnStart(func(tx *sdk.Tx) error {
			if tx.Scene().Name != game.World {
				return reportAll(tx)
			}
			names.NewRound(tx)
			tx.NotifyScene("", game.RollCall, nil)
			return nil
		})
		m.Listen(game.RollCall, func(tx *sdk.Tx, _ sdk.Message) error { return reportAll(tx) })

		typed.Handle(m, game.Who, func(tx *sdk.Tx, msg sdk.Message, asked game.Person) error {
			if err := names.Check(tx, asked.Name); err != nil {
				return err
			}
			tx.NotifyScene(game.World, game.RouteWho, []byte(asked.Name))
			return nil
		})

		// These two run in the World scene.
		typed.Listen(m, game.ReportPresence, func(tx *sdk.Tx, msg sdk.Message, p game.Person) error {
			if names.Record(tx, p) {
				tx.Announce(sdk.Entity{}, game.PresenceChanged, msg.Payload)
			}
			return nil
		})
		m.Listen(game.RouteWho, func(tx *sdk.Tx, msg sdk.Message) error {
			p, found := names.Find(tx, string(msg.Payload))
			if !found {
				p.Name = string(msg.Payload)
			}
			msg.Reply(game.WhoIs, typed.Encode(p))
			return nil
		})
	})
}

// report sends a notice, not a post: one that a crash loses is made up for at the player's next login.
func report(tx *sdk.Tx, player sdk.Entity, online bool) error {
	if names.Reachable(tx) == nil {
		info := player.Info()
		p := game.Person{Player: uint64(info.Player), Name: info.Name, Guest: info.Guest, Online: online}
		tx.NotifyScene(game.World, game.ReportPresence, typed.Encode(p))
	}
	return nil
}

func main() { sdk.Main() }
