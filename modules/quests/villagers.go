package main

import (
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// knownPosts is only a cache: a copy serves one scene, whose maps never change.
var knownPosts map[string]sdk.Zone

// posts are the scene's zones of kind "giver", by the name of the villager who stands there.
func posts(tx *sdk.Tx) map[string]sdk.Zone {
	if knownPosts == nil {
		found := map[string]sdk.Zone{}
		for _, name := range tx.Scene().Maps {
			for _, zone := range tx.ZonesOfKind(name, "giver") {
				if zone.Name != "" {
					found[zone.Name] = zone
				}
			}
		}
		knownPosts = found
	}
	return knownPosts
}

// placeVillagers adds only those who are missing, since it runs again after each swap.
func placeVillagers(tx *sdk.Tx) {
	present := map[string]bool{}
	for _, npc := range tx.Find(sdk.OfType("", game.Villager), sdk.NPC, 0) {
		present[npc.Info().Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(posts(tx))) {
		if zone := posts(tx)[name]; !present[name] {
			tx.Spawn(sdk.Spawn{Type: game.Villager, Name: name, Map: zone.Map, At: zone.Center()})
		}
	}
}

func near(player sdk.Entity, villager string) error {
	if !slices.ContainsFunc(player.Near(game.TalkRange, sdk.NPC), named(villager)) {
		return sdk.VetoAs(messages.RefusalOutOfReach, "walk up to "+villager+" first")
	}
	return nil
}

func named(villager string) func(sdk.Entity) bool {
	return func(e sdk.Entity) bool {
		info := e.Info()
		return info.Type == game.Villager && info.Name == villager
	}
}
