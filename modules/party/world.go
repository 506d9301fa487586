package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const (
	rosterPrefix = "party/roster/" // a Roster, by its ID
	memberPrefix = "party/of/"     // a party's ID, by player

	// A party outlasts a dropped line and a trip to a mirror. Once nothing has happened
	// to it for this long, those who are offline are out.
	patience = 10 * time.Minute
)

// keepRecords subscribes to what happens in the World scene.
func keepRecords(m *sdk.Module) {
	grant(m, game.PartyRouteInvite, invite)
	grant(m, game.PartyRouteAccept, accept)
	grant(m, game.PartyRouteRemove, remove)
	grant(m, game.PartyRouteLead, promote)
	m.Listen(game.PartyFetch, func(tx *sdk.Tx, msg sdk.Message) error {
		if party := partyOf(tx, uint64(msg.FromPlayer)); party.ID != 0 {
			save(tx, party)
		}
		return nil
	})
	typed.Listen(m, game.PresenceChanged, func(tx *sdk.Tx, _ sdk.Message, p game.Person) error {
		if party := partyOf(tx, p.Player); party.ID != 0 {
			save(tx, party)
		}
		return nil
	})
	m.OnTimer("tidy", func(tx *sdk.Tx, t sdk.Timer) error {
		party := load(tx, strings.TrimPrefix(t.Name, "tidy:"))
		dismiss(tx, &party, func(p game.Person) bool { return !p.Online })
		save(tx, party)
		return nil
	})
}

// grant handles a player's wish. Their own transaction is over, so a reason to refuse goes back as a message.
func grant(m *sdk.Module, id uint16, h func(tx *sdk.Tx, asker uint64, about game.Person) (refusal string)) {
	typed.Listen(m, id, func(tx *sdk.Tx, msg sdk.Message, about game.Person) error {
		if reason := h(tx, uint64(msg.FromPlayer), about); reason != "" {
			msg.Reply(game.PartyFailed, typed.Encode(game.Setback{Reason: reason}))
		}
		return nil
	})
}

func invite(tx *sdk.Tx, asker uint64, wanted game.Person) string {
	from, _ := names.Of(tx, asker)
	to, found := names.Find(tx, wanted.Name)
	if !found {
		return "nobody has that name"
	}
	if reason := obstacle(tx, from, to); reason != "" {
		return reason
	}
	tx.NotifyPlayer(sdk.PlayerID(to.Player), game.PartyOffer, typed.Encode(game.Invitation{From: from, To: to}))
	return ""
}

// obstacle says why a host cannot take a guest in. It is asked again at the acceptance, since much can change meanwhile.
func obstacle(tx *sdk.Tx, host, guest game.Person) string {
	switch party := partyOf(tx, host.Player); {
	case host.Player == guest.Player:
		return "you cannot invite yourself"
	case !guest.Online:
		return guest.Name + " is offline"
	case !host.Online:
		return host.Name + " is offline"
	case party.ID != 0 && party.Leader != host.Player:
		return host.Name + " does not lead the party"
	case partyOf(tx, guest.Player).ID != 0:
		return guest.Name + " is in a party already"
	case len(party.Members) >= game.MaxParty:
		return fmt.Sprintf("the party is full, with %d players", game.MaxParty)
	}
	return ""
}

func accept(tx *sdk.Tx, asker uint64, inviter game.Person) string {
	host, _ := names.Of(tx, inviter.Player)
	guest, _ := names.Of(tx, asker)
	if reason := obstacle(tx, host, guest); reason != "" {
		return reason
	}
	party := partyOf(tx, host.Player)
	if party.ID == 0 {
		party = game.Roster{ID: tx.NewID(), Leader: host.Player, Members: []game.Person{host}}
	}
	party.Members = append(party.Members, guest)
	save(tx, party)
	return ""
}

func remove(tx *sdk.Tx, asker uint64, member game.Person) string {
	party := partyOf(tx, asker)
	if party.ID == 0 || member.Player != asker {
		if reason := mayCommand(party, asker, member.Player); reason != "" {
			return reason
		}
	}
	dismiss(tx, &party, func(p game.Person) bool { return p.Player == member.Player })
	save(tx, party)
	return ""
}

func promote(tx *sdk.Tx, asker uint64, member game.Person) string {
	party := partyOf(tx, asker)
	if reason := mayCommand(party, asker, member.Player); reason != "" {
		return reason
	}
	party.Leader = member.Player
	save(tx, party)
	return ""
}

func mayCommand(party game.Roster, asker, member uint64) string {
	switch {
	case party.ID == 0:
		return "you are in no party"
	case party.Leader != asker:
		return "only the leader can do that"
	case !has(party, member):
		return "that player is not in your party"
	}
	return ""
}

func has(party game.Roster, player uint64) bool {
	return slices.ContainsFunc(party.Members, func(p game.Person) bool { return p.Player == player })
}

func partyOf(tx *sdk.Tx, player uint64) game.Roster {
	return load(tx, tx.Store().Text(memberPrefix+text(player)))
}

// load gives the zero Roster for no party. Who is online is the directory's to say.
func load(tx *sdk.Tx, id string) game.Roster {
	party, _ := typed.Decode[game.Roster](tx.Store().Bytes(rosterPrefix + id))
	for i, member := range party.Members {
		party.Members[i], _ = names.Of(tx, member.Player)
	}
	return party
}

func dismiss(tx *sdk.Tx, party *game.Roster, out func(game.Person) bool) {
	for _, member := range party.Members {
		if out(member) {
			tx.Store().Delete(memberPrefix + text(member.Player))
			tx.NotifyPlayer(sdk.PlayerID(member.Player), game.PartyUpdate, nil)
		}
	}
	party.Members = slices.DeleteFunc(party.Members, out)
}

// save writes a party and tells its members, or ends it if fewer than two are left.
func save(tx *sdk.Tx, party game.Roster) {
	store, id := tx.Store(), text(party.ID)
	if len(party.Members) < 2 {
		dismiss(tx, &party, func(game.Person) bool { return true })
		store.Delete(rosterPrefix + id)
		tx.CancelTimer(sdk.Entity{}, "tidy:"+id)
		return
	}
	if !has(party, party.Leader) {
		heir := max(slices.IndexFunc(party.Members, func(p game.Person) bool { return p.Online }), 0)
		party.Leader = party.Members[heir].Player
	}
	roster := typed.Encode(party)
	store.SetBytes(rosterPrefix+id, roster)
	for _, member := range party.Members {
		store.SetText(memberPrefix+text(member.Player), id)
		tx.NotifyPlayer(sdk.PlayerID(member.Player), game.PartyUpdate, roster)
	}
	tx.SetTimer(sdk.Timer{Name: "tidy:" + id, After: patience, Saved: true})
}
