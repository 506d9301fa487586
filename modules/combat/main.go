// Combat gives players and NPCs health, and one attack message for both. It deals
// with reach, cooldown, death, respawning, experience and loot.
package main

import (
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	potionHealth = 50
	// A sword or a shield works from the bag, which does not go to a mirror.
	swordDamage, shieldArmour = 5, 2

	respawnAfter = 3 * time.Second
	// Wounds start to heal when the last blow is restAfter ago, by a tenth each second.
	restAfter = 10 * time.Second
)

func init() {
	sdk.Register("combat", "1.0.0", func(m *sdk.Module) {
		m.RunOnMirrors()
		kinds := readKinds(m)
		m.OnSpawn(kinds.equip)
		m.OnSceneEnter(kinds.equip, sdk.Priority(10))
		m.OnStart(func(tx *sdk.Tx) error {
			tx.StartJob(sdk.Job{Name: "equip", Players: true, NPCs: true})
			return nil
		})
		m.OnJob("equip", func(tx *sdk.Tx, item sdk.Item) error { return kinds.equip(tx, item.Entity) }, nil)
		sdk.Handle(m, kinds.attack)
		sdk.Handle(m, drink)
		m.OnTimer("rest", func(tx *sdk.Tx, t sdk.Timer) error {
			if f := messages.Fighter(t.Owner); f.Health() > 0 && !heal(f, f.MaxHealth()/10+1) {
				tx.SetTimer(sdk.Timer{Name: "rest", Owner: t.Owner, After: time.Second})
			}
			return nil
		})
		m.OnTimer("respawn", respawn)
		m.OnTimer("loot", handOverLoot)
	})
}

func (k kinds) attack(tx *sdk.Tx, msg sdk.Message, on *messages.Attack) error {
	attacker, victim := msg.Sender, tx.Entity(sdk.EntityID(on.Target))
	a, v := attacker.Info(), victim.Info()
	striker, struck := messages.Fighter(attacker), messages.Fighter(victim)
	switch {
	case striker.Health() <= 0:
		return messages.RefusalDead
	case v.Kind == 0 || struck.Health() <= 0:
		return messages.RefusalNoTarget
	case !hostile(striker.Team(), struck.Team(), a.Kind == v.Kind):
		return messages.RefusalNoEnemy
	case a.Map != v.Map || a.At.Distance(v.At) > striker.Reach():
		return messages.RefusalOutOfReach
	case !tx.LineOfSight(a.Map, a.At, v.At):
		return messages.RefusalWall
	case tx.Now().UnixMilli() < striker.AttackReadyAt():
		return messages.RefusalNotReady
	}
	striker.SetAttackReadyAt(tx.Now().UnixMilli() + striker.CooldownMs())

	hit := &messages.Struck{Attacker: uint64(attacker.ID()), Victim: on.Target, Damage: damage(attacker, victim)}
	hit.Health = max(struck.Health()-hit.Damage, 0)
	struck.SetHealth(hit.Health)
	sdk.SendToView(victim, hit)
	if hit.Health > 0 {
		tx.SetTimer(sdk.Timer{Name: "rest", Owner: victim, After: restAfter})
		if v.Kind == sdk.NPC {
			sdk.Send(victim, hit)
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
	sdk.Announce(tx, attacker, &messages.Killed{Victim: on.Target, Type: v.Type, Player: uint64(v.Player)})
	return nil
}

// damage is that of one blow. A shield never stops all of it.
func damage(attacker, victim sdk.Entity) int64 {
	n := messages.Fighter(attacker).Damage()
	if messages.Player(attacker).Bag().Has("sword") {
		n += swordDamage
	}
	if n > 0 && messages.Player(victim).Bag().Has("shield") {
		n = max(n-shieldArmour, 1)
	}
	return n
}

// hostile goes by teams where both have one. Otherwise players fight only NPCs, and NPCs only players.
func hostile(team, otherTeam string, sameKind bool) bool {
	if team != "" && otherTeam != "" {
		return team != otherTeam
	}
	return !sameKind
}

func drink(tx *sdk.Tx, msg sdk.Message, _ *messages.UsePotion) error {
	drinker := messages.Fighter(msg.Sender)
	if drinker.Health() <= 0 {
		return messages.RefusalDead
	}
	if drinker.Health() >= drinker.MaxHealth() {
		return messages.RefusalUnhurt
	}
	sdk.Call(tx, msg.Sender, &messages.Take{Items: map[string]int64{game.Potion: 1}})
	heal(drinker, potionHealth)
	return nil
}

// heal reports whether the fighter is whole again.
func heal(f messages.Fighter, amount int64) bool {
	health, most := f.Health()+amount, f.MaxHealth()
	f.SetHealth(min(health, most))
	return health >= most
}

// respawn brings a player back at their team's base, or else at the map's start.
func respawn(tx *sdk.Tx, t sdk.Timer) error {
	player, fighter := t.Owner, messages.Fighter(t.Owner)
	fighter.SetHealth(fighter.MaxHealth())
	here := player.Info().Map
	if here == "" {
		return nil
	}
	if speed, err := strconv.ParseFloat(string(t.Payload), 64); err == nil {
		player.SetSpeed(speed)
	}
	var to sdk.Place
	for _, zone := range tx.ZonesOfKind(here, "base") {
		if zone.Name != "" && zone.Name == fighter.Team() {
			to.At = zone.Center()
		}
	}
	player.Teleport(to)
	return nil
}

func main() { sdk.Main() }
