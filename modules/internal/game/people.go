package game

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// HasWorld reports whether this scene can reach the World scene. A mirror has none, and a game need not have one.
func HasWorld(tx *sdk.Tx) bool {
	scene := tx.Scene()
	return !scene.Mirror && slices.Contains(scene.RealmScenes, World)
}

// Find looks a player up by name, online or not, or gives a veto that says why it cannot. It waits as a query does.
func Find(tx *sdk.Tx, name string) (*messages.Person, error) {
	switch {
	case name == "" || utf8.RuneCountInString(name) > MaxName:
		return nil, sdk.VetoAs(messages.RefusalBadName, "a player's name has from 1 to "+strconv.Itoa(MaxName)+" characters")
	case tx.Scene().Mirror:
		return nil, sdk.VetoAs(messages.RefusalOnMirror, "players can be found by name only at home, not on a mirror")
	}
	found, exists := tx.FindPlayer(name)
	if !exists {
		return nil, messages.RefusalUnknownName
	}
	if !found.Online { // one who is online is found while the store is down too, if no attribute is asked for
		return People(tx, found.ID)[0], nil
	}
	return person(found), nil
}

// People looks up to 100 players up by their IDs, and keeps their order. One who does not exist has no name.
func People(tx *sdk.Tx, players ...sdk.PlayerID) (people []*messages.Person) {
	if len(players) == 0 {
		return nil
	}
	found := tx.ReadPlayers(players, messages.PlayerAwayAttr)
	for _, id := range players {
		profile := sdk.Profile{ID: id}
		if i := slices.IndexFunc(found, func(p sdk.Profile) bool { return p.ID == id }); i >= 0 {
			profile = found[i]
		}
		people = append(people, person(profile))
	}
	return people
}

func person(p sdk.Profile) *messages.Person {
	return &messages.Person{Player: uint64(p.ID), Name: p.Name, Online: p.Online, Away: !p.Online && messages.PlayerOf(p).Away()}
}

// LeavesForMatch reports, in OnDisconnect, whether the player goes to a mirror.
func LeavesForMatch(player sdk.Entity) bool {
	status := player.Info().Status
	return status == sdk.Matched || status == sdk.Away
}

// Absence is the veto that says why a person cannot be reached, or nil if they are online.
func Absence(p *messages.Person) error {
	switch {
	case p.Online:
		return nil
	case p.Away:
		return sdk.VetoAs(messages.RefusalAway, p.Name+" has left for a battle, and is not back yet")
	}
	return sdk.VetoAs(messages.RefusalOffline, p.Name+" is offline")
}
