// Dungeon takes a player who walks into a zone of kind "dungeon" to their party's own instance, and calls the others.
// There it fills the zones of kinds "guards" and "boss" with the monsters that they are named
// for, keeps the "door" shut until the guards are dead, and pays when the boss is.
package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const (
	// stageKey is in the instance's store, and so outlives a swap. It is absent in every other scene.
	stageKey = "dungeon/stage"

	guards, boss, cleared = "guards", "boss", "cleared"
)

type settings struct {
	Gold    int64 `json:"gold"`
	Potions int64 `json:"potions"`
}

func init() {
	sdk.Register("dungeon", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Gold: 100, Potions: 2})
		reward := &messages.Goods{Gold: s.Gold, Items: map[string]int64{game.Potion: s.Potions}}
		if err := game.CheckGoods(reward); err != nil {
			m.Refuse(fmt.Errorf("gold or potions in hotbay.toml: %w", err))
		}

		m.OnZoneEnter(enterZone)
		takeCalls(m)
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, _ *messages.DungeonLeave) error {
			if !tx.Store().Has(stageKey) {
				return messages.RefusalNotInDungeon
			}
			msg.Sender.LeaveInstance()
			return nil
		})
		m.OnSceneLeave(func(tx *sdk.Tx, player sdk.Entity) error {
			messages.Player(player).DeleteDungeon()
			if tx.Store().Text(stageKey) == cleared && len(tx.Find(sdk.Area{}, sdk.Player, 2)) == 1 {
				tx.CloseInstance() // at once, so that the next visit finds a fresh one
			}
			return nil
		})

		m.OnStart(func(tx *sdk.Tx) error {
			if tx.Scene().Template != "" && len(tx.Scene().Maps) > 0 && !tx.Store().Has(stageKey) {
				furnish(tx)
			}
			return advance(tx, reward)
		})
		m.OnSceneEnter(func(tx *sdk.Tx, _ sdk.Entity) error { return advance(tx, reward) })
		sdk.Handle(m, func(tx *sdk.Tx, _ sdk.Message, _ *messages.Killed) error { return advance(tx, reward) })
	})
}

func enterZone(tx *sdk.Tx, ev sdk.ZoneEvent) error {
	switch zone, player := ev.Zone, ev.Entity; {
	case zone.Kind != "dungeon" && zone.Kind != "exit" || player.Player() == 0:
	case zone.Kind == "dungeon" && ev.Placed: // back from inside: step clear, so that the mouth can be entered again
		player.Teleport(sdk.Place{At: sdk.Point{X: zone.Center().X, Y: zone.Y + zone.Height + 1.5}})
	case zone.Kind == "dungeon":
		lead(tx, player, cmp.Or(zone.Properties["template"], "dungeon"))
	case !ev.Placed && tx.Store().Has(stageKey):
		player.LeaveInstance()
	}
	return nil
}

// furnish makes an instance a dungeon, if its map has any of the monsters.
func furnish(tx *sdk.Tx) {
	for _, zone := range append(tx.ZonesOfKind("", guards), tx.ZonesOfKind("", boss)...) {
		name := cmp.Or(zone.Properties["title"], zone.Name)
		npc := tx.Spawn(sdk.Spawn{Type: zone.Name, Name: name, At: zone.Center(), Behaviour: game.Monster, Group: zone.Kind})
		messages.Monster(npc).SetDungeonRole(zone.Kind)
		tx.Store().SetText(stageKey, guards)
	}
	if tx.Store().Has(stageKey) {
		setDoors(tx, true)
	}
}

// setDoors blocks or frees the doors' cells, and puts an object in each blocked one for clients to draw.
func setDoors(tx *sdk.Tx, shut bool) {
	for _, object := range tx.Find(sdk.Area{}, sdk.Object, 0) {
		if object.Info().Type == game.Door {
			object.Remove()
		}
	}
	for _, zone := range tx.ZonesOfKind("", "door") {
		for y := math.Floor(zone.Y); y < zone.Y+zone.Height; y++ {
			for x := math.Floor(zone.X); x < zone.X+zone.Width; x++ {
				tx.SetBlocked("", int(x), int(y), shut)
				if shut {
					tx.Spawn(sdk.Spawn{Kind: sdk.Object, Type: game.Door, At: sdk.Point{X: x + 0.5, Y: y + 0.5}})
				}
			}
		}
	}
}

// advance counts the living and not the kills, so it is right whenever and however often it runs.
func advance(tx *sdk.Tx, reward *messages.Goods) error {
	stage := tx.Store().Text(stageKey)
	if stage == "" {
		return nil
	}
	alive, players := map[string]int64{}, tx.Find(sdk.Area{}, sdk.Player, 0)
	for _, npc := range tx.Find(sdk.Area{}, sdk.NPC, 0) {
		alive[messages.Monster(npc).DungeonRole()]++
	}
	if stage == guards && alive[guards] == 0 {
		stage = boss
		setDoors(tx, false)
	}
	if stage == boss && alive[boss] == 0 {
		stage = cleared
		for _, player := range players {
			sdk.PostToPlayer(tx, player.Player(), (*messages.Give)(reward))
			sdk.Send(player, &messages.DungeonCleared{Reward: reward})
		}
	}
	tx.Store().SetText(stageKey, stage)
	for _, player := range players {
		messages.Player(player).SetDungeon(&messages.Delve{Stage: stage, Left: alive[stage]})
	}
	return nil
}

func main() { sdk.Main() }
