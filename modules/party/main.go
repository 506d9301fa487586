// Party lets up to five players chat, queue and travel as one. The records are in the
// World scene (world.go), which sends each member a copy. This file runs where the players are.
package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/modules/internal/parties"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

func init() {
	sdk.Register("party", "1.0.0", func(m *sdk.Module) {
		m.Declare(game.Party, sdk.Public, sdk.Unsaved)
		m.Declare(game.PartyRoster, sdk.Owner, sdk.Unsaved)
		m.Declare(game.PartyInvites, sdk.Owner, sdk.Unsaved)

		m.OnConnect(connect, sdk.OnMirror())
		typed.Handle(m, game.PartySay, say, sdk.OnMirror())
		typed.Handle(m, game.PartyInvite, func(tx *sdk.Tx, _ sdk.Message, p game.Person) error {
			if err := names.Check(tx, p.Name); err != nil {
				return err
			}
			return askWorld(tx, game.PartyRouteInvite, game.Person{Name: p.Name})
		})
		typed.Handle(m, game.PartyAccept, func(tx *sdk.Tx, msg sdk.Message, from game.Person) error {
			if err := dropInvitation(tx, msg, from); err != nil {
				return err
			}
			return askWorld(tx, game.PartyRouteAccept, game.Person{Player: from.Player})
		})
		typed.Handle(m, game.PartyDecline, dropInvitation)
		m.Handle(game.PartyLeave, func(tx *sdk.Tx, msg sdk.Message) error {
			return askWorld(tx, game.PartyRouteRemove, game.Person{Player: uint64(msg.Sender.Player())})
		})
		typed.Handle(m, game.PartyKick, func(tx *sdk.Tx, _ sdk.Message, p game.Person) error {
			return askWorld(tx, game.PartyRouteRemove, game.Person{Player: p.Player})
		})
		typed.Handle(m, game.PartyPromote, func(tx *sdk.Tx, _ sdk.Message, p game.Person) error {
			return askWorld(tx, game.PartyRouteLead, game.Person{Player: p.Player})
		})

		typed.Listen(m, game.PartyOffer, offer)
		typed.Listen(m, game.PartyUpdate, update)
		m.OnTimer("invite", func(_ *sdk.Tx, t sdk.Timer) error {
			t.Owner.Map(game.PartyInvites).Delete(strings.TrimPrefix(t.Name, "invite:"))
			return nil
		})
		keepRecords(m)
	})
}

func text(id uint64) string { return strconv.FormatUint(id, 10) }

// askWorld sends a notice, not a post: a wish that a crash loses has changed nothing.
func askWorld(tx *sdk.Tx, id uint16, about game.Person) error {
	if err := names.Reachable(tx); err != nil {
		return err
	}
	tx.NotifyScene(game.World, id, typed.Encode(about))
	return nil
}

func connect(tx *sdk.Tx, player sdk.Entity, _ bool) error {
	match, onMirror := tx.Match()
	if !onMirror {
		if names.Reachable(tx) == nil {
			tx.NotifyScene(game.World, game.PartyFetch, nil)
		}
		return nil
	}
	// A mirror has no World scene. A party came on one ticket, with its leader first.
	me, _ := match.Member(player.Player())
	party := game.Roster{ID: me.Ticket}
	for _, member := range match.Members {
		if member.Ticket == me.Ticket {
			party.Members = append(party.Members, game.Person{Player: uint64(member.Player), Name: member.Name, Online: true})
		}
	}
	if len(party.Members) > 1 {
		party.Leader = party.Members[0].Player
		show(player, party)
	}
	return nil
}

func show(player sdk.Entity, party game.Roster) {
	if party.ID == 0 {
		player.Delete(game.Party)
		player.Delete(game.PartyRoster)
		return
	}
	player.SetInt(game.Party, int64(party.ID))
	player.SetBytes(game.PartyRoster, typed.Encode(party))
}

// update also withdraws a ticket that no longer names the whole party and nobody else.
func update(tx *sdk.Tx, msg sdk.Message, party game.Roster) error {
	before := parties.Of(msg.Subject)
	show(msg.Subject, party)
	same := slices.EqualFunc(before.Members, parties.Of(msg.Subject).Members, func(a, b game.Person) bool { return a.Player == b.Player })
	// The status is no guide: it lags a ticket that has just been filed, and a match can still fall through.
	if !same {
		tx.CancelTicket(msg.Subject.Player())
	}
	return nil
}

func offer(tx *sdk.Tx, msg sdk.Message, i game.Invitation) error {
	held, from := msg.Subject.Map(game.PartyInvites), text(i.From.Player)
	if !held.Has(from) && len(held.Entries()) >= game.MaxInvites {
		tx.SendToPlayer(sdk.PlayerID(i.From.Player), game.PartyFailed, typed.Encode(game.Setback{Reason: i.To.Name + " has too many invitations"}))
		return nil
	}
	held.SetText(from, i.From.Name)
	tx.SetTimer(sdk.Timer{Name: "invite:" + from, Owner: msg.Subject, After: game.InviteSeconds * time.Second})
	msg.Subject.Send(game.PartyInvited, msg.Payload)
	tx.SendToPlayer(sdk.PlayerID(i.From.Player), game.PartyInvited, msg.Payload)
	return nil
}

func dropInvitation(tx *sdk.Tx, msg sdk.Message, from game.Person) error {
	held := msg.Sender.Map(game.PartyInvites)
	if !held.Has(text(from.Player)) {
		return sdk.Veto("you have no invitation from that player, or it has run out")
	}
	held.Delete(text(from.Player))
	tx.CancelTimer(msg.Sender, "invite:"+text(from.Player))
	return nil
}

func say(tx *sdk.Tx, msg sdk.Message, s game.Speech) error {
	party, speaker, words := parties.Of(msg.Sender), msg.Sender.Info(), strings.TrimSpace(s.Text)
	if party.ID == 0 {
		return sdk.Veto("you are in no party")
	}
	if words == "" || utf8.RuneCountInString(words) > game.MaxLine || strings.ContainsFunc(words, unicode.IsControl) {
		return sdk.Veto(fmt.Sprintf("a line must have from 1 to %d characters, and no control characters", game.MaxLine))
	}
	line := typed.Encode(game.Line{Channel: game.ChannelParty, From: speaker.Name, Player: uint64(speaker.Player), Realm: speaker.Realm, Text: words})
	for _, member := range party.Members {
		tx.SendToPlayer(sdk.PlayerID(member.Player), game.Heard, line)
	}
	return nil
}

func main() { sdk.Main() }
