// Package parties tells any module who is in a player's party. It reads the copy that
// the party module keeps on each member, so it works in every scene, and without that module too.
package parties

import (
	"strconv"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// Of is a player's party. One who has none leads a party of one, whose ID is 0.
func Of(player sdk.Entity) *messages.Roster {
	if roster := messages.Player(player).PartyRoster(); roster.ID != 0 {
		return roster
	}
	info := player.Info()
	id := uint64(info.Player)
	me := &messages.Person{Player: id, Name: info.Name, Online: true}
	return &messages.Roster{Leader: id, Members: []*messages.Person{me}}
}

// Online lists the members who are online, the leader first.
func Online(party *messages.Roster) []sdk.PlayerID {
	var players []sdk.PlayerID
	for _, member := range party.Members {
		if id := sdk.PlayerID(member.Player); member.Online && member.Player == party.Leader {
			players = append([]sdk.PlayerID{id}, players...)
		} else if member.Online {
			players = append(players, id)
		}
	}
	return players
}

// Instance is the one of a template that a player's party shares.
func Instance(player sdk.Entity, template string) sdk.Instance {
	party := Of(player)
	if party.ID == 0 {
		return sdk.Instance{Template: template, Key: "player " + strconv.FormatUint(party.Leader, 10)}
	}
	return sdk.Instance{Template: template, Key: "party " + strconv.FormatUint(party.ID, 10)}
}

// Enter takes a player to their party's instance of a template, and with them every member who is online.
func Enter(tx *sdk.Tx, player sdk.Entity, template string, params []byte) {
	instance := Instance(player, template)
	instance.Params = params
	tx.EnterInstance(instance, append(Online(Of(player)), player.Player())...)
}
