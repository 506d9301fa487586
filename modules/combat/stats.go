package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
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
	f := messages.Fighter(e)
	if !f.HasReach() {
		f.SetReach(cmp.Or(k.Reach, 1.5))
		if k.Speed > 0 && info.Map != "" {
			e.SetSpeed(k.Speed)
		}
	}
	setIfAbsent := func(name string, n int64) {
		if !e.Has(name) {
			e.SetInt(name, n)
		}
	}
	setIfAbsent(messages.FighterMaxHealthAttr, k.Health)
	setIfAbsent(messages.FighterHealthAttr, f.MaxHealth())
	setIfAbsent(messages.FighterLevelAttr, k.Level)
	setIfAbsent(messages.FighterDamageAttr, k.Damage)
	setIfAbsent(messages.FighterCooldownMsAttr, cmp.Or(k.CooldownMS, 1000))

	// The timers of one who logged out dead or wounded were not saved.
	wake := sdk.Timer{Name: "rest", Owner: e, After: restAfter}
	if f.Health() <= 0 {
		wake.Name, wake.After = "respawn", 0
	}
	if _, set := tx.TimerDue(e, wake.Name); !set && f.Health() < f.MaxHealth() {
		tx.SetTimer(wake)
	}
	return nil
}

// reward only notes the loot. Handing it over is a transaction of its own, so
// that a full bag or a missing inventory cannot undo the kill.
func reward(tx *sdk.Tx, killer sdk.Entity, victim kind) {
	f := messages.Fighter(killer)
	experience := f.Experience() + victim.Experience
	for level := max(f.Level(), 1); experience >= level*experiencePerLevel; level++ {
		experience -= level * experiencePerLevel
		f.SetLevel(level + 1)
		f.SetDamage(f.Damage() + damagePerLevel)
		f.SetMaxHealth(f.MaxHealth() + healthPerLevel)
		f.SetHealth(f.MaxHealth())
	}
	f.SetExperience(experience)

	owed := messages.Player(killer).Loot()
	for _, item := range game.Kinds(victim.Loot) {
		if tx.Scene().Mirror { // which saves nothing, so loot goes home by post
			sdk.PostToPlayer(tx, killer.Player(), gift(item, victim.Loot[item]))
			continue
		}
		owed.Set(item, owed.Get(item)+victim.Loot[item])
		tx.SetTimer(sdk.Timer{Name: "loot:" + item, Owner: killer, At: tx.Now(), Every: 5 * time.Second, Saved: true})
	}
}

// handOverLoot is undone whole if Give fails, and then its timer repeats.
func handOverLoot(tx *sdk.Tx, t sdk.Timer) error {
	item, owed := strings.TrimPrefix(t.Name, "loot:"), messages.Player(t.Owner).Loot()
	loot := gift(item, owed.Get(item))
	owed.Delete(item)
	tx.CancelTimer(t.Owner, t.Name)
	sdk.Call(tx, t.Owner, loot)
	sdk.Send(t.Owner, &messages.Looted{Goods: (*messages.Goods)(loot)})
	return nil
}

func gift(item string, count int64) *messages.Give {
	if item == game.Gold {
		return &messages.Give{Gold: count}
	}
	return &messages.Give{Items: map[string]int64{item: count}}
}
