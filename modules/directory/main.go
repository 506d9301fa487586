// Directory tells the World scene who comes and goes, so that other modules can
// find a player by name there. In a game without that scene it does nothing.
package main

import (
	"github.com/hotbay-engine/hotbay/modules/internal/crowd"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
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
			sdk.NotifyScene(tx, "", &messages.RollCall{})
			return nil
		})
		sdk.Handle(m, func(tx *sdk.Tx, _ sdk.Message, _ *messages.RollCall) error { return reportAll(tx) })

		// These two run in the World scene.
		sdk.Handle(m, func(tx *sdk.Tx, _ sdk.Message, report *messages.ReportPresence) error {
			if names.Record(tx, report.GetPerson()) {
				sdk.Announce(tx, sdk.Entity{}, &messages.PresenceChanged{Person: report.Person})
			}
			return nil
		})
		sdk.Handle(m, names.InWorld(func(tx *sdk.Tx, msg sdk.Message, who *messages.Who) error {
			person, found := names.Find(tx, who.Name)
			if !found {
				return messages.RefusalUnknownName
			}
			sdk.Respond(msg, &messages.WhoIs{Person: person})
			return nil
		}))
	})
}

// report sends a notice, not a post: one that a crash loses is made up for at the player's next login.
func report(tx *sdk.Tx, player sdk.Entity, online bool) error {
	if names.Reachable(tx) == nil {
		info := player.Info()
		p := &messages.Person{Player: uint64(info.Player), Name: info.Name, Guest: info.Guest, Online: online}
		p.Away = !online && (info.Status == sdk.Matched || info.Status == sdk.Away)
		sdk.NotifyScene(tx, game.World, &messages.ReportPresence{Person: p})
	}
	return nil
}

func main() { sdk.Main() }
