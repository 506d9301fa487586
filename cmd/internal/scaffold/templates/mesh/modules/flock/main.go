// Module flock keeps sheep that move from pasture to pasture, and come when a player whistles.
package main

import (
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/mesh/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const grazingTime = 30 * time.Second

// Those who have a Crowd stand apart, and pass each other.
var crowd = sdk.Crowd{Radius: 0.45}

type settings struct {
	Sheep int `json:"sheep"`
}

func init() {
	sdk.Register("flock", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Sheep: 12})
		m.OnStart(func(tx *sdk.Tx) error {
			// Those from before a swap are still there.
			for n := len(flock(tx)); n < s.Sheep; n++ {
				tx.Spawn(sdk.Spawn{Type: "sheep", Speed: 4}).SetCrowd(crowd)
			}
			return graze(tx, sdk.Timer{})
		})
		m.OnSceneEnter(func(_ *sdk.Tx, player sdk.Entity) error {
			player.SetCrowd(crowd)
			return nil
		})
		m.OnTimer("graze", graze)
		m.OnZoneEnter(countCrossing)
		sdk.Handle(m, whistle)
	})
}

func flock(tx *sdk.Tx) []sdk.Entity { return tx.Find(sdk.OfType("", "sheep"), sdk.NPC, 0) }

// drive sends every sheep to one point, around which each finds a place of its own. The point's height picks the floor.
func drive(tx *sdk.Tx, to sdk.Point) {
	for _, sheep := range flock(tx) {
		sheep.MoveTo(to)
	}
	tx.SetTimer(sdk.Timer{Name: "graze", After: grazingTime})
}

// graze picks one of the level's markers whose metadata gives the kind "pasture".
func graze(tx *sdk.Tx, _ sdk.Timer) error {
	if pastures := tx.ZonesOfKind("", "pasture"); len(pastures) > 0 {
		drive(tx, pastures[tx.Rand().IntN(len(pastures))].Center())
	}
	return nil
}

func whistle(tx *sdk.Tx, msg sdk.Message, _ *messages.Whistle) error {
	drive(tx, msg.Sender.Position())
	return nil
}

// countCrossing does not run for one who walks under the bridge, since a zone has a height.
func countCrossing(_ *sdk.Tx, z sdk.ZoneEvent) error {
	if z.Zone.Name == "Crossing" && z.Entity.Info().Kind == sdk.Player {
		player := messages.Player(z.Entity)
		player.SetCrossings(player.Crossings() + 1)
	}
	return nil
}

func main() { sdk.Main() }
