package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// A kind is one type of NPC in data/npcs.json. Loot is counts of items, and of "gold".
type kind struct {
	Health     int64            `json:"hp"`
	Level      int64            `json:"level"`
	Damage     int64            `json:"damage"`
	Reach      float64          `json:"reach"`
	CooldownMS int64            `json:"cooldown_ms"`
	Speed      float64          `json:"speed"`
	Experience int64            `json:"xp"`
	Loot       map[string]int64 `json:"loot"`
}

type kinds map[string]kind

var newPlayer = kind{Health: 100, Level: 1, Damage: 10, Reach: 2.5, CooldownMS: 500}

const (
	experiencePerLevel = 100 // times the level
	healthPerLevel     = 10
	damagePerLevel     = 2

	// owed is a map attribute of the loot that is not in the bag yet.
	owed = "loot"
)

func readKinds(m *sdk.Module) kinds {
	// A file such as npcs.json.txt was meant, so it is an error that names it.
	meant := func(file string) bool { return strings.HasPrefix(strings.ToLower(file), "npcs.json") }
	if !slices.ContainsFunc(m.Files(), meant) {
		return nil // only players fight
	}
	all := typed.File[kinds](m, "npcs.json")
	for name, k := range all {
		bad := k.Health <= 0 || min(k.Damage, k.Experience) < 0
		for item, count := range k.Loot {
			bad = bad || item == "" || count <= 0
		}
		if bad {
			m.Refuse(fmt.Errorf("data/npcs.json: %s needs hp and loot counts above 0, and damage and xp of at least 0", name))
		}
	}
	return all
}

// equip gives a player, or an NPC of a known type, whatever it lacks for a fight.
func (all kinds) equip(tx *sdk.Tx, e sdk.Entity) error {
	info := e.Info()
	k, known := all[info.Type]
	if info.Kind == sdk.Player {
		k = newPlayer
	} else if !known || info.Kind != sdk.NPC {
		return nil
	}
	if !e.Has(game.Reach) {
		e.SetFloat(game.Reach, cmp.Or(k.Reach, 1.5))
		if k.Speed > 0 && info.Map != "" {
			e.SetSpeed(k.Speed)
		}
	}
	setIfAbsent := func(name string, n int64) {
		if !e.Has(name) {
			e.SetInt(name, n)
		}
	}
	setIfAbsent(game.MaxHealth, k.Health)
	setIfAbsent(game.Health, e.Int(game.MaxHealth))
	setIfAbsent(game.Level, k.Level)
	setIfAbsent(game.Damage, k.Damage)
	setIfAbsent(game.CooldownMS, cmp.Or(k.CooldownMS, 1000))

	// The timers of one who logged out dead or wounded were not saved.
	wake := sdk.Timer{Name: "rest", Owner: e, After: restAfter}
	if e.Int(game.Health) <= 0 {
		wake.Name, wake.After = "respawn", 0
	}
	if _, set := tx.TimerDue(e, wake.Name); !set && e.Int(game.Health) < e.Int(game.MaxHealth) {
		tx.SetTimer(wake)
	}
	return nil
}

// reward only notes the loot. Handing it over is a transaction of its own, so
// that a full bag or a missing inventory cannot undo the kill.
func reward(tx *sdk.Tx, killer sdk.Entity, victim kind) {
	experience := killer.Int(game.Experience) + victim.Experience
	for level := max(killer.Int(game.Level), 1); experience >= level*experiencePerLevel; level++ {
		experience -= level * experiencePerLevel
		killer.SetInt(game.Level, level+1)
		killer.SetInt(game.Damage, killer.Int(game.Damage)+damagePerLevel)
		killer.SetInt(game.MaxHealth, killer.Int(game.MaxHealth)+healthPerLevel)
		killer.SetInt(game.Health, killer.Int(game.MaxHealth))
	}
	killer.SetInt(game.Experience, experience)

	for _, item := range slices.Sorted(maps.Keys(victim.Loot)) {
		if tx.Scene().Mirror { // which saves nothing, so loot goes home by post
			tx.PostToPlayer(killer.Player(), game.Give, goods(item, victim.Loot[item]))
			continue
		}
		killer.Map(owed).SetInt(item, killer.Map(owed).Int(item)+victim.Loot[item])
		tx.SetTimer(sdk.Timer{Name: "loot:" + item, Owner: killer, At: tx.Now(), Every: 5 * time.Second, Saved: true})
	}
}

// handOverLoot is undone whole if Give fails, and then its timer repeats.
func handOverLoot(tx *sdk.Tx, t sdk.Timer) error {
	item := strings.TrimPrefix(t.Name, "loot:")
	loot := goods(item, t.Owner.Map(owed).Int(item))
	t.Owner.Map(owed).Delete(item)
	tx.CancelTimer(t.Owner, t.Name)
	tx.Call(t.Owner, game.Give, loot)
	t.Owner.Send(game.Looted, loot)
	return nil
}

func goods(item string, count int64) []byte {
	if item == game.Gold {
		return typed.Encode(game.Goods{Gold: count})
	}
	return typed.Encode(game.Goods{Items: map[string]int64{item: count}})
}
