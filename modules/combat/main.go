// Combat gives players and NPCs health, and one attack message for both. It deals
// with reach, cooldown, death, respawning, experience and loot.
package main

import (
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/crowd"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const (
	readyAt = "attack_ready_at"

	potionHealth = 50
	respawnAfter = 3 * time.Second
	// Wounds start to heal when the last blow is restAfter ago, by a tenth each second.
	restAfter = 10 * time.Second
)

func init() {
	sdk.Register("combat", "1.0.0", func(m *sdk.Module) {
		m.RunOnMirrors()
		for _, name := range []string{game.Health, game.MaxHealth, game.Level} {
			m.Declare(name, sdk.Public, sdk.Lazy)
		}
		m.Declare(game.Team, sdk.Public, sdk.Unsaved)
		for _, name := range []string{game.Experience, game.Damage, game.Reach, game.CooldownMS} {
			m.Declare(name, sdk.Owner, sdk.Lazy)
		}
		m.Declare(readyAt, sdk.Server, sdk.Unsaved)

		kinds := readKinds(m)
		m.OnSpawn(kinds.equip)
		m.OnSceneEnter(kinds.equip, sdk.Priority(10))
		m.OnStart(crowd.Sweep(m, "equip", sdk.Player|sdk.NPC, kinds.equip))
		typed.Handle(m, game.Attack, kinds.attack)
		m.Handle(game.UsePotion, func(tx *sdk.Tx, msg sdk.Message) error {
			if msg.Sender.Int(game.Health) <= 0 {
				return sdk.Veto("you are dead")
			}
			tx.Call(msg.Sender, game.Take, typed.Encode(game.Goods{Items: map[string]int64{game.Potion: 1}}))
			heal(msg.Sender, potionHealth)
			return nil
		})
		m.OnTimer("rest", func(tx *sdk.Tx, t sdk.Timer) error {
			if t.Owner.Int(game.Health) > 0 && !heal(t.Owner, t.Owner.Int(game.MaxHealth)/10+1) {
				tx.SetTimer(sdk.Timer{Name: "rest", Owner: t.Owner, After: time.Second})
			}
			return nil
		})
		m.OnTimer("respawn", respawn)
		m.OnTimer("loot", handOverLoot)
	})
}

func (k kinds) attack(tx *sdk.Tx, msg sdk.Message, on game.AttackOn) error {
	attacker, victim := msg.Sender, tx.Entity(sdk.EntityID(on.Target))
	a, v := attacker.Info(), victim.Info()
	switch {
	case attacker.Int(game.Health) <= 0:
		return sdk.Veto("you are dead")
	case v.Kind == 0 || victim.Int(game.Health) <= 0:
		return sdk.Veto("there is nothing to attack")
	case !hostile(attacker.Text(game.Team), victim.Text(game.Team), a.Kind == v.Kind):
		return sdk.Veto("that is no enemy")
	case a.Map != v.Map || a.At.Distance(v.At) > attacker.Float(game.Reach):
		return sdk.Veto("out of reach")
	case !tx.LineOfSight(a.Map, a.At, v.At):
		return sdk.Veto("a wall is in the way")
	case tx.Now().UnixMilli() < attacker.Int(readyAt):
		return sdk.Veto("not ready yet")
	}
	attacker.SetInt(readyAt, tx.Now().UnixMilli()+attacker.Int(game.CooldownMS))

	hit := game.Hit{Attacker: uint64(attacker.ID()), Victim: on.Target, Damage: attacker.Int(game.Damage)}
	hit.Health = max(victim.Int(game.Health)-hit.Damage, 0)
	victim.SetInt(game.Health, hit.Health)
	victim.SendToView(game.Struck, typed.Encode(hit))
	if hit.Health > 0 {
		tx.SetTimer(sdk.Timer{Name: "rest", Owner: victim, After: restAfter})
		if v.Kind == sdk.NPC {
			victim.Send(game.Struck, typed.Encode(hit))
		}
		return nil
	}

	if v.Kind == sdk.Player {
		victim.Stop()
		victim.SetSpeed(0)
		// One who was healed while dead has a timer already, and only that knows their speed.
		if _, set := tx.TimerDue(victim, "respawn"); !set {
			tx.SetTimer(sdk.Timer{Name: "respawn", Owner: victim, After: respawnAfter, Payload: strconv.AppendFloat(nil, v.Speed, 'g', -1, 64)})
		}
	} else {
		victim.Remove()
		if a.Kind == sdk.Player {
			reward(tx, attacker, k[v.Type])
		}
	}
	tx.Announce(attacker, game.Killed, typed.Encode(game.Kill{Victim: on.Target, Type: v.Type, Player: uint64(v.Player)}))
	return nil
}

// hostile goes by teams where both have one. Otherwise players fight only NPCs, and NPCs only players.
func hostile(team, otherTeam string, sameKind bool) bool {
	if team != "" && otherTeam != "" {
		return team != otherTeam
	}
	return !sameKind
}

// heal reports whether the entity is whole again.
func heal(e sdk.Entity, amount int64) bool {
	health, most := e.Int(game.Health)+amount, e.Int(game.MaxHealth)
	e.SetInt(game.Health, min(health, most))
	return health >= most
}

// respawn brings a player back at their team's base, or else at the map's start.
func respawn(tx *sdk.Tx, t sdk.Timer) error {
	player := t.Owner
	player.SetInt(game.Health, player.Int(game.MaxHealth))
	here := player.Info().Map
	if here == "" {
		return nil
	}
	if speed, err := strconv.ParseFloat(string(t.Payload), 64); err == nil {
		player.SetSpeed(speed)
	}
	var to sdk.Place
	for _, zone := range tx.ZonesOfKind(here, "base") {
		if zone.Name != "" && zone.Name == player.Text(game.Team) {
			to.At = zone.Center()
		}
	}
	player.Teleport(to)
	return nil
}

func main() { sdk.Main() }
