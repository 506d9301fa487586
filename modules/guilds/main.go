// Guilds lets players found guilds, with ranks, a chat and a bank. All but the start of a deposit runs in the World scene.
package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// patience is how long an invitation stands, unless the server stops.
const patience = 24 * time.Hour

func init() {
	sdk.Register("guilds", "1.0.0", func(m *sdk.Module) {
		inWorld := sdk.In(game.World)
		sdk.Handle(m, found, inWorld)
		sdk.Handle(m, answer, inWorld)
		sdk.Handle(m, asMember(messages.RankMember, say), inWorld)
		sdk.Handle(m, asMember(messages.RankMember, leave), inWorld)
		sdk.Handle(m, asMember(messages.RankOfficer, invite), inWorld)
		sdk.Handle(m, asMember(messages.RankOfficer, kick), inWorld)
		sdk.Handle(m, asMember(messages.RankLeader, setRank), inWorld)
		m.OnTimer("invitation", func(tx *sdk.Tx, t sdk.Timer) error {
			id, digits, _ := strings.Cut(strings.TrimPrefix(t.Name, "invitation:"), "/")
			player, err := strconv.ParseUint(digits, 10, 64)
			uninvite(tx, id, sdk.PlayerID(player))
			return err
		})
		keepBank(m)
	})
}

// enrol makes a player a member, unless they are in a guild already.
func enrol(tx *sdk.Tx, g guild, player *messages.Person, rank messages.Rank) error {
	if len(idsOf(tx, sdk.PlayerID(player.Player), guildPrefix)) > 0 {
		return sdk.VetoAs(messages.RefusalInGuild, "you are in a guild already; leave it first")
	}
	g.put(&messages.GuildMember{Player: player.Player, Name: player.Name, Rank: rank})
	return nil
}

func found(tx *sdk.Tx, msg sdk.Message, wish *messages.GuildFound) error {
	name, err := game.Plain("a guild's name", wish.Name, game.MaxGuildName)
	if err != nil {
		return err
	}
	if tx.Store().Has(nameKey(name)) {
		return messages.RefusalGuildNameTaken
	}
	founder := game.People(tx, msg.FromPlayer)[0]
	g := open(tx, text(tx.NewID()))
	tx.Store().SetText(nameKey(name), g.id)
	g.SetText("name", name)
	g.Share(messages.FighterLevelAttr)
	return enrol(tx, g, founder, messages.RankLeader)
}

func invite(tx *sdk.Tx, g guild, _ *messages.GuildMember, wanted *messages.GuildInvite) error {
	guest, err := game.Find(tx, wanted.Name)
	if err != nil {
		return err
	}
	player, invited := sdk.PlayerID(guest.Player), tx.Group(invitedPrefix+g.id)
	switch {
	case invited.Includes(player): // it is renewed
	case len(idsOf(tx, player, guildPrefix)) > 0:
		return sdk.VetoAs(messages.RefusalInGuild, guest.Name+" is in a guild already")
	case len(idsOf(tx, player, invitedPrefix)) >= game.MaxInvites:
		return sdk.VetoAs(messages.RefusalTooManyInvitations, guest.Name+" has too many invitations")
	case len(g.Members())+len(invited.Members()) >= game.MaxGuild:
		return sdk.VetoAs(messages.RefusalGuildFull, fmt.Sprintf("the guild is full, with %d members and invitations", game.MaxGuild))
	}
	invited.Add(player)
	invited.SetText("name", g.Text("name"))
	tx.SetTimer(sdk.Timer{Name: invitationTimer(g.id, player), After: patience})
	return nil
}

func invitationTimer(id string, player sdk.PlayerID) string {
	return "invitation:" + id + "/" + text(uint64(player))
}

func uninvite(tx *sdk.Tx, id string, player sdk.PlayerID) {
	invited := tx.Group(invitedPrefix + id)
	invited.Remove(player)
	if len(invited.Members()) == 0 {
		invited.Disband()
	}
	tx.CancelTimer(sdk.Entity{}, invitationTimer(id, player))
}

func answer(tx *sdk.Tx, msg sdk.Message, a *messages.GuildAnswer) error {
	g := open(tx, text(a.Guild))
	if !tx.Group(invitedPrefix + g.id).Includes(msg.FromPlayer) {
		return messages.RefusalNotInvited
	}
	uninvite(tx, g.id, msg.FromPlayer)
	guest := game.People(tx, msg.FromPlayer)[0]
	if a.Accept {
		return enrol(tx, g, guest, messages.RankMember)
	}
	for _, player := range g.Members() {
		if g.member(uint64(player)).Rank >= messages.RankOfficer {
			sdk.SendToPlayer(tx, player, &messages.GuildDeclined{Name: guest.Name})
		}
	}
	return nil
}

func say(_ *sdk.Tx, g guild, me *messages.GuildMember, s *messages.GuildSay) error {
	line, err := game.Plain("a line", s.Text, game.MaxLine)
	if err != nil {
		return err
	}
	sdk.SendToGroup(g.Group, &messages.Heard{Text: line, Channel: messages.ChannelGuild, From: me.Name, Player: me.Player})
	return nil
}

func leave(tx *sdk.Tx, g guild, me *messages.GuildMember, _ *messages.GuildLeave) error {
	switch {
	case me.Rank != messages.RankLeader:
		g.dismiss(me.Player)
		return nil
	case len(g.Members()) > 1:
		return sdk.VetoAs(messages.RefusalLeaderStays, "make another member the leader first")
	case len(g.Bytes("bank")) > 0:
		return sdk.VetoAs(messages.RefusalLeaderStays, "the guild ends when you leave, so empty its bank first")
	}
	tx.Store().Delete(nameKey(g.Text("name")))
	tx.Group(invitedPrefix + g.id).Disband()
	g.Disband()
	return nil
}

// below gives another member, if their rank is lower.
func below(g guild, me *messages.GuildMember, player uint64) (*messages.GuildMember, error) {
	switch other := g.member(player); {
	case other.Player == 0:
		return nil, messages.RefusalNotInGuild
	case other.Player == me.Player:
		return nil, messages.RefusalYourself
	case other.Rank >= me.Rank:
		return nil, messages.RefusalRankTooLow
	default:
		return other, nil
	}
}

func kick(tx *sdk.Tx, g guild, me *messages.GuildMember, k *messages.GuildKick) error {
	if _, err := below(g, me, k.Player); err != nil {
		return err
	}
	g.dismiss(k.Player)
	sdk.SendToPlayer(tx, sdk.PlayerID(k.Player), &messages.GuildKicked{By: me.Name})
	return nil
}

func setRank(_ *sdk.Tx, g guild, me *messages.GuildMember, s *messages.GuildSetRank) error {
	other, err := below(g, me, s.Player)
	switch {
	case err != nil:
		return err
	case s.Rank < messages.RankMember || s.Rank > messages.RankLeader:
		return messages.RefusalBadRank
	case s.Rank == messages.RankLeader:
		me.Rank = messages.RankOfficer
		g.put(me)
	}
	other.Rank = s.Rank
	g.put(other)
	return nil
}

func main() { sdk.Main() }
