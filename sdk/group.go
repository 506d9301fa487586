package sdk

import (
	"strconv"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Group is a named set of players, who may be anywhere in the realm. The scene that writes it keeps it, and
// changes to it are part of the transaction. Each member's client is told its values, and who is online.
// Its methods Int, Text, SetInt, Delete and so on are for those values.
type Group struct{ values }

// Group is one of this scene's groups that lasts until the scene closes. A name has 1 to 64 bytes. A group that has nothing does not exist.
func (tx *Tx) Group(name string) Group { return Group{values{Entity{tx: tx}, name, ofGroup}} }

// SavedGroup is Group for one that is as durable as the scene's store.
func (tx *Tx) SavedGroup(name string) Group { return Group{values{Entity{tx: tx}, name, ofSavedGroup}} }

// GroupsOf names the groups of this scene that a player is in.
func (tx *Tx) GroupsOf(player PlayerID) []string {
	return keysOf(tx.Group(player.key()).read(abi.GroupsOf, ""))
}

func (p PlayerID) key() string { return strconv.FormatUint(uint64(p), 10) }

func keysOf(entries []Entry) (keys []string) {
	for _, e := range entries {
		keys = append(keys, e.Key)
	}
	return keys
}

func (g Group) put(part abi.GroupPart, key string, v abi.Value) {
	g.e.tx.begins(abi.OpGroupPut).Text(g.name).Bool(g.kind == ofSavedGroup).U8(uint8(part)).Text(key).Value(v)
}

func (g Group) read(part abi.GroupPart, key string) []Entry {
	g.e.tx.begins(abi.OpGroupRead).Text(g.name).U8(uint8(part)).Text(key)
	return list(g.e.tx, readEntry)
}

// Name is the group's.
func (g Group) Name() string { return g.name }

// Add makes a player a member, who stays one while they are offline.
func (g Group) Add(player PlayerID) { g.put(abi.GroupMember, player.key(), abi.IntValue(1)) }

// Remove takes a player out, if they are a member.
func (g Group) Remove(player PlayerID) { g.put(abi.GroupMember, player.key(), abi.Value{}) }

// Includes reports whether a player is a member.
func (g Group) Includes(player PlayerID) bool { return len(g.read(abi.GroupMember, player.key())) > 0 }

// Members lists them, in the order of their IDs as text.
func (g Group) Members() (members []PlayerID) {
	for _, e := range g.read(abi.GroupMember, "") {
		id, _ := strconv.ParseUint(e.Key, 10, 64) // the engine has checked it
		members = append(members, PlayerID(id))
	}
	return members
}

// Online lists the members who are, with their names. It waits as Query does.
func (g Group) Online() []Profile {
	g.e.tx.begins(abi.OpOnline).Text("").Text(g.name)
	return g.e.tx.awaitProfiles()
}

// Entries lists the group's values in the order of their keys.
func (g Group) Entries() []Entry { return g.read(abi.GroupValue, "") }

// Share gives an attribute the group as a further audience: each member is told that of every member who is online, in whichever scene.
func (g Group) Share(attribute string) { g.put(abi.GroupShare, attribute, abi.IntValue(1)) }

// Unshare undoes Share.
func (g Group) Unshare(attribute string) { g.put(abi.GroupShare, attribute, abi.Value{}) }

// Disband removes the group's members, its values and what it shares.
func (g Group) Disband() {
	for _, part := range [...]abi.GroupPart{abi.GroupMember, abi.GroupValue, abi.GroupShare} {
		for _, e := range g.read(part, "") {
			g.put(part, e.Key, abi.Value{})
		}
	}
}

// Send sends a message to the clients of the members who are online.
func (g Group) Send(id uint16, payload []byte) { g.e.tx.SendToGroup("", g.name, id, payload) }

// SendToGroup is Group.Send for a group that another permanent scene keeps.
func (tx *Tx) SendToGroup(scene, group string, id uint16, payload []byte) {
	tx.send(abi.ToGroup, 0, scene, id, payload).Bool(false).Text(group)
}
