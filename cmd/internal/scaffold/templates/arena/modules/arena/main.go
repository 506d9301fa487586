// Module arena is a top-down shooter: everyone fights everyone with a rifle, rockets and a dash.
package main

import (
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/arena/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

var rules = &messages.Rules{
	Range: 16, DashDistance: 3, DashSpeed: 18, FullHealth: 100,
	ShotCooldownMs: 250, RocketCooldownMs: 2000, DashCooldownMs: 1500,
}

const (
	bodyRadius = 0.5
	downTime   = 2 * time.Second
)

type settings struct {
	Bots int `json:"bots"`
}

func init() {
	sdk.Register("arena", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Bots: 3})
		m.OnStart(func(tx *sdk.Tx) error {
			sdk.SendToScene(tx, "", rules)
			addBots(tx, s.Bots)
			return nil
		})
		m.OnSceneEnter(func(tx *sdk.Tx, player sdk.Entity) error {
			sdk.Send(player, rules)
			enter(player)
			return nil
		})
		m.OnTimer("return", func(tx *sdk.Tx, t sdk.Timer) error {
			enter(t.Owner)
			return nil
		})
		sdk.Handle(m, aim)
		sdk.Answer(m, shoot)
		sdk.Handle(m, launch)
		sdk.Handle(m, dash)
		m.OnHit(burst)
		m.Behaviour("bot", fight)
	})
}

// enter puts a fighter at a random place in the map's start zone, in full health.
func enter(e sdk.Entity) {
	e.Teleport(sdk.Place{})
	e.SetRadius(bodyRadius)
	messages.Fighter(e).SetHealth(rules.FullHealth)
}

// hurt takes health from a fighter. The attacker may have left by now.
func hurt(tx *sdk.Tx, attacker, e sdk.Entity, damage int32) {
	victim := messages.Fighter(e)
	if victim.Health() == 0 {
		return
	}
	victim.SetHealth(max(victim.Health()-damage, 0))
	if victim.Health() > 0 {
		return
	}
	e.SetRadius(0)
	victim.SetDownAt(tx.Now().UnixMilli())
	victim.SetLosses(victim.Losses() + 1)
	tx.SetTimer(sdk.Timer{Name: "return", Owner: e, After: downTime})
	if attacker.Exists() {
		winner := messages.Fighter(attacker)
		winner.SetWins(winner.Wins() + 1)
		sdk.SendToScene(tx, "", &messages.Downed{Winner: attacker.Name(), Loser: e.Name()})
	}
}

func main() { sdk.Main() }
