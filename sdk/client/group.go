package client

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Group is a copy of what the player is told of one that they are in.
type Group struct {
	// Scene is the one that keeps it.
	Name, Scene string
	Values      map[string]abi.Value
	// Online holds the members who are, by player ID. Each has its Player, its Name and the attributes that the group shares.
	Online map[uint64]*Entity
}

// Groups lists the player's groups, by name.
func (w *World) Groups() []Group {
	self, _ := w.Self()
	return ReadGroups(self.Maps)
}

// ReadGroups finds the groups among a player's map attributes.
func ReadGroups(attributes map[string]map[string]abi.Value) (groups []Group) {
	for attribute, told := range attributes {
		if name, scene, ok := protocol.SplitGroupAttribute(attribute); ok {
			g := Group{name, scene, map[string]abi.Value{}, map[uint64]*Entity{}}
			// A member's key "online:" sorts before their keys "shared:".
			for _, key := range slices.Sorted(maps.Keys(told)) {
				g.read(key, told[key])
			}
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Scene, b.Scene)) })
	return groups
}

func (g *Group) read(full string, v abi.Value) {
	if key, ok := strings.CutPrefix(full, protocol.GroupValueKey); ok {
		g.Values[key] = v
	}
	if digits, ok := strings.CutPrefix(full, protocol.GroupOnlineKey); ok {
		player, _ := strconv.ParseUint(digits, 10, 64) // a key of another shape is nobody's
		g.Online[player] = &Entity{Kind: abi.Player, Player: player, Name: v.Data}
	}
	if player, name, key, ok := protocol.SplitGroupSharedKey(full); ok && g.Online[player] != nil {
		g.Online[player].set(name, key, v)
	}
}
