package main

import (
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// These start the names of groups, which end in a guild's ID. messages/guilds.proto lists their values.
const guildPrefix, invitedPrefix = "guild/", "invited/"

// A guild is a saved group of the World scene, so the engine tells its members all that it holds.
type guild struct {
	sdk.Group
	id string
}

func open(tx *sdk.Tx, id string) guild { return guild{tx.SavedGroup(guildPrefix + id), id} }

func text(id uint64) string { return strconv.FormatUint(id, 10) }

// nameKey is the key in the store that keeps a name for one guild, in any letter case.
func nameKey(name string) string { return "guilds/name/" + strings.ToLower(strings.ToUpper(name)) }

// idsOf lists the guilds that a player is in, or is invited to.
func idsOf(tx *sdk.Tx, player sdk.PlayerID, prefix string) (ids []string) {
	for _, group := range tx.GroupsOf(player) {
		if id, found := strings.CutPrefix(group, prefix); found {
			ids = append(ids, id)
		}
	}
	return ids
}

// member has no Player for one who is not in the guild.
func (g guild) member(player uint64) *messages.GuildMember {
	m, _ := sdk.Unmarshal[messages.GuildMember](g.Bytes("member/" + text(player))) // only put writes it
	return m
}

func (g guild) put(m *messages.GuildMember) {
	g.Add(sdk.PlayerID(m.Player))
	g.SetBytes("member/"+text(m.Player), sdk.Marshal(m))
}

func (g guild) dismiss(player uint64) {
	g.Remove(sdk.PlayerID(player))
	g.Delete("member/" + text(player))
}

// asMember makes a handler for the members of at least a rank.
func asMember[P any](least messages.Rank, h func(*sdk.Tx, guild, *messages.GuildMember, P) error) func(*sdk.Tx, sdk.Message, P) error {
	return func(tx *sdk.Tx, msg sdk.Message, v P) error {
		ids := idsOf(tx, msg.FromPlayer, guildPrefix)
		if len(ids) == 0 {
			return messages.RefusalNoGuild
		}
		g := open(tx, ids[0])
		me := g.member(uint64(msg.FromPlayer))
		if me.Rank < least {
			return messages.RefusalRankTooLow
		}
		return h(tx, g, me, v)
	}
}
