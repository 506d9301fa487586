// Party lets up to five players chat, queue and travel as one. The records are in the
// World scene (world.go), which sends each member a copy. This file runs where the players are.
package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/parties"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("party", "1.0.0", func(m *sdk.Module) {
		m.OnConnect(connect, sdk.OnMirror())
		m.OnDisconnect(report)
		sdk.Handle(m, say, sdk.OnMirror())
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, host *messages.PartyAccept) error {
			if err := dropInvitation(tx, msg.Sender, host.Player); err != nil {
				return err
			}
			sdk.Forward(msg, game.World, &messages.PartyJoin{Host: host.Player})
			return nil
		})
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, host *messages.PartyDecline) error {
			if err := dropInvitation(tx, msg.Sender, host.Player); err != nil {
				return err
			}
			sdk.SendToPlayer(tx, sdk.PlayerID(host.Player), &messages.PartyDeclined{Name: msg.Sender.Name()})
			return nil
		})
		sdk.Handle(m, offer)
		sdk.Handle(m, update)
		m.OnTimer("invite", func(_ *sdk.Tx, t sdk.Timer) error {
			host, err := strconv.ParseUint(strings.TrimPrefix(t.Name, "invite:"), 10, 64)
			messages.Player(t.Owner).PartyInvites().Delete(host)
			return err
		})
		keepRecords(m)
		m.Migrate(1, forgetJSON, nil)
	})
}

func text(id uint64) string { return strconv.FormatUint(id, 10) }

// report has the World scene look at who is online in a player's party.
func report(tx *sdk.Tx, _ sdk.Entity) error {
	if game.HasWorld(tx) {
		sdk.NotifyScene(tx, game.World, &messages.PartyFetch{})
	}
	return nil
}

func connect(tx *sdk.Tx, player sdk.Entity, _ bool) error {
	match, onMirror := tx.Match()
	if !onMirror {
		return report(tx, player)
	}
	// A mirror has no World scene. A party came on one ticket, with its leader first.
	me, _ := match.Member(player.Player())
	party := &messages.Roster{ID: me.Ticket}
	for _, member := range match.Members {
		if member.Ticket == me.Ticket {
			party.Members = append(party.Members, &messages.Person{Player: uint64(member.Player), Name: member.Name, Online: true})
		}
	}
	if len(party.Members) > 1 {
		party.Leader = party.Members[0].Player
		show(messages.Player(player), party)
	}
	return nil
}

func show(player messages.Player, party *messages.Roster) {
	if party.ID == 0 {
		player.DeleteParty()
		player.DeletePartyRoster()
		return
	}
	player.SetParty(party.ID)
	player.SetPartyRoster(party)
}

// update also withdraws a ticket that no longer names the whole party and nobody else.
func update(tx *sdk.Tx, msg sdk.Message, news *messages.PartyUpdate) error {
	before := parties.Of(msg.Subject)
	show(messages.Player(msg.Subject), news.GetRoster())
	same := func(a, b *messages.Person) bool { return a.Player == b.Player }
	// The status is no guide: it lags a ticket that has just been filed, and a match can still fall through.
	if !slices.EqualFunc(before.Members, parties.Of(msg.Subject).Members, same) {
		tx.CancelTicket(msg.Subject.Player())
	}
	return nil
}

func offer(tx *sdk.Tx, msg sdk.Message, invitation *messages.PartyInvited) error {
	held, host := messages.Player(msg.Subject).PartyInvites(), invitation.GetFrom()
	if !held.Has(host.Player) && held.Len() >= game.MaxInvites {
		setback := &messages.Setback{Code: messages.RefusalTooManyInvitations, Reason: msg.Subject.Name() + " has too many invitations"}
		sdk.SendToPlayer(tx, sdk.PlayerID(host.Player), setback)
		return nil
	}
	held.Set(host.Player, host.Name)
	tx.SetTimer(sdk.Timer{Name: "invite:" + text(host.Player), Owner: msg.Subject, After: game.InvitePatience})
	sdk.Send(msg.Subject, invitation)
	sdk.SendToPlayer(tx, sdk.PlayerID(host.Player), invitation)
	return nil
}

func dropInvitation(tx *sdk.Tx, player sdk.Entity, host uint64) error {
	held := messages.Player(player).PartyInvites()
	if !held.Has(host) {
		return messages.RefusalNoInvitation
	}
	held.Delete(host)
	tx.CancelTimer(player, "invite:"+text(host))
	return nil
}

func say(tx *sdk.Tx, msg sdk.Message, s *messages.PartySay) error {
	party := parties.Of(msg.Sender)
	if party.ID == 0 {
		return messages.RefusalNoParty
	}
	line, err := game.Line(msg.Sender, messages.ChannelParty, s.Text)
	if err != nil {
		return err
	}
	for _, member := range party.Members {
		sdk.SendToPlayer(tx, sdk.PlayerID(member.Player), line)
	}
	return nil
}

func main() { sdk.Main() }
