package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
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
	sdk.Handle(m, invite, sdk.In(game.World))
	sdk.Handle(m, join)
	sdk.Handle(m, leave, sdk.In(game.World))
	sdk.Handle(m, kick, sdk.In(game.World))
	sdk.Handle(m, promote, sdk.In(game.World))
	sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, _ *messages.PartyFetch) error {
		if party := partyOf(tx, uint64(msg.FromPlayer)); party.ID != 0 {
			save(tx, party)
		}
		return nil
	})
	m.OnTimer("tidy", func(tx *sdk.Tx, t sdk.Timer) error {
		party := load(tx, strings.TrimPrefix(t.Name, "tidy:"))
		dismiss(tx, party, func(p *messages.Person) bool { return !p.Online })
		save(tx, party)
		return nil
	})
}

func invite(tx *sdk.Tx, msg sdk.Message, wanted *messages.PartyInvite) error {
	to, err := game.Find(tx, wanted.Name)
	if err != nil {
		return err
	}
	from := game.People(tx, msg.FromPlayer)[0]
	if err := obstacle(tx, from, to); err != nil {
		return err
	}
	sdk.NotifyPlayer(tx, sdk.PlayerID(to.Player), &messages.PartyInvited{From: from, To: to})
	return nil
}

// obstacle says why a host cannot take a guest in. It is asked again at the acceptance, since much can change meanwhile.
func obstacle(tx *sdk.Tx, host, guest *messages.Person) error {
	switch party := partyOf(tx, host.Player); {
	case host.Player == guest.Player:
		return sdk.VetoAs(messages.RefusalYourself, "you cannot invite yourself")
	case !guest.Online:
		return game.Absence(guest)
	case !host.Online:
		return game.Absence(host)
	case party.ID != 0 && party.Leader != host.Player:
		return sdk.VetoAs(messages.RefusalNotLeader, host.Name+" does not lead the party")
	case tx.Store().Has(memberPrefix + text(guest.Player)):
		return sdk.VetoAs(messages.RefusalInParty, guest.Name+" is in a party already")
	case len(party.Members) >= game.MaxParty:
		return sdk.VetoAs(messages.RefusalPartyFull, fmt.Sprintf("the party is full, with %d players", game.MaxParty))
	}
	return nil
}

func join(tx *sdk.Tx, msg sdk.Message, wish *messages.PartyJoin) error {
	both := game.People(tx, sdk.PlayerID(wish.Host), msg.FromPlayer)
	host, guest := both[0], both[1]
	if err := obstacle(tx, host, guest); err != nil {
		return err
	}
	party := partyOf(tx, host.Player)
	if party.ID == 0 {
		party = &messages.Roster{ID: tx.NewID(), Leader: host.Player, Members: []*messages.Person{host}}
	}
	party.Members = append(party.Members, guest)
	save(tx, party)
	return nil
}

func leave(tx *sdk.Tx, msg sdk.Message, _ *messages.PartyLeave) error {
	party := partyOf(tx, uint64(msg.FromPlayer))
	if party.ID == 0 {
		return messages.RefusalNoParty
	}
	dismiss(tx, party, is(uint64(msg.FromPlayer)))
	save(tx, party)
	return nil
}

func kick(tx *sdk.Tx, msg sdk.Message, member *messages.PartyKick) error {
	party, err := command(tx, msg, member.Player)
	if err != nil {
		return err
	}
	sdk.SendToPlayer(tx, sdk.PlayerID(member.Player), &messages.PartyLost{Kicked: true})
	dismiss(tx, party, is(member.Player))
	save(tx, party)
	return nil
}

func promote(tx *sdk.Tx, msg sdk.Message, member *messages.PartyPromote) error {
	party, err := command(tx, msg, member.Player)
	if err != nil {
		return err
	}
	party.Leader = member.Player
	save(tx, party)
	return nil
}

// command gives the asker's party, if they lead it and the member is in it.
func command(tx *sdk.Tx, msg sdk.Message, member uint64) (*messages.Roster, error) {
	party := partyOf(tx, uint64(msg.FromPlayer))
	switch {
	case party.ID == 0:
		return nil, messages.RefusalNoParty
	case party.Leader != uint64(msg.FromPlayer):
		return nil, messages.RefusalNotLeader
	case !slices.ContainsFunc(party.Members, is(member)):
		return nil, messages.RefusalNotMember
	}
	return party, nil
}

func is(player uint64) func(*messages.Person) bool {
	return func(p *messages.Person) bool { return p.Player == player }
}

func partyOf(tx *sdk.Tx, player uint64) *messages.Roster {
	return load(tx, tx.Store().Text(memberPrefix+text(player)))
}

// load gives an empty Roster for no party. It waits as a query does, to learn who is online.
func load(tx *sdk.Tx, id string) *messages.Roster {
	saved := tx.Store().Bytes(rosterPrefix + id)
	party, isJSON := rosterOfJSON(saved)
	if !isJSON {
		party, _ = sdk.Unmarshal[messages.Roster](saved)
	}
	var members []sdk.PlayerID
	for _, member := range party.Members {
		members = append(members, sdk.PlayerID(member.Player))
	}
	party.Members = game.People(tx, members...)
	return party
}

// group has the same members. By its name the engine puts them on one layer of a crowded scene.
func group(tx *sdk.Tx, party *messages.Roster) sdk.Group {
	return tx.SavedGroup("party:" + text(party.ID))
}

func dismiss(tx *sdk.Tx, party *messages.Roster, out func(*messages.Person) bool) {
	for _, member := range party.Members {
		if out(member) {
			tx.Store().Delete(memberPrefix + text(member.Player))
			group(tx, party).Remove(sdk.PlayerID(member.Player))
			sdk.NotifyPlayer(tx, sdk.PlayerID(member.Player), &messages.PartyUpdate{})
		}
	}
	party.Members = slices.DeleteFunc(party.Members, out)
}

// save writes a party and tells its members, or ends it if fewer than two are left.
func save(tx *sdk.Tx, party *messages.Roster) {
	store, id := tx.Store(), text(party.ID)
	if len(party.Members) < 2 {
		for _, last := range party.Members {
			sdk.SendToPlayer(tx, sdk.PlayerID(last.Player), &messages.PartyLost{})
		}
		dismiss(tx, party, func(*messages.Person) bool { return true })
		store.Delete(rosterPrefix + id)
		tx.CancelTimer(sdk.Entity{}, "tidy:"+id)
		return
	}
	if !slices.ContainsFunc(party.Members, is(party.Leader)) {
		heir := max(slices.IndexFunc(party.Members, func(p *messages.Person) bool { return p.Online }), 0)
		party.Leader = party.Members[heir].Player
	}
	store.SetBytes(rosterPrefix+id, sdk.Marshal(party))
	for _, member := range party.Members {
		store.SetText(memberPrefix+text(member.Player), id)
		group(tx, party).Add(sdk.PlayerID(member.Player))
		sdk.NotifyPlayer(tx, sdk.PlayerID(member.Player), &messages.PartyUpdate{Roster: party})
	}
	tx.SetTimer(sdk.Timer{Name: "tidy:" + id, After: patience, Saved: true})
}
