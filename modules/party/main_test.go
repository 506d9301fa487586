package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

func start(t *testing.T) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../directory"},
		Settings: "[[scene]]\nname = 'field'\nmaps = ['field.tmx']\n[[scene]]\nname = 'world'",
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(9, 9))},
	})
}

func form(leader *enginetest.Player, others ...*enginetest.Player) {
	for _, p := range others {
		leader.Do(game.PartyInvite, game.Person{Name: strings.ToUpper(p.Name)})
		p.Do(game.PartyAccept, game.Person{Player: leader.ID})
	}
}

// expect compares a party as the players' clients have it: * marks the leader, and ? whoever is offline.
func expect(t *testing.T, want string, players ...*enginetest.Player) {
	t.Helper()
	for _, p := range players {
		me, _ := p.Seen(p.Name)
		party, _ := typed.Decode[game.Roster]([]byte(me.Attributes.Text(game.PartyRoster)))
		var got []string
		for _, member := range party.Members {
			if member.Player == party.Leader {
				member.Name += "*"
			}
			if !member.Online {
				member.Name += "?"
			}
			got = append(got, member.Name)
		}
		if strings.Join(got, " ") != want || me.Attributes.Int(game.Party) != int64(party.ID) {
			t.Errorf("%s has party %d of %q, want %q", p.Name, me.Attributes.Int(game.Party), got, want)
		}
	}
}

func fails(t *testing.T, p *enginetest.Player, id uint16, payload any, want string) {
	t.Helper()
	got := p.Ask(id, payload)
	if reason := got.Refused() + got.Text(game.PartyFailed); !strings.Contains(reason, want) {
		t.Errorf("%s's message %d got %q, want %q", p.Name, id, reason, want)
	}
}

func TestAPartyFormsChangesItsLeaderAndEnds(t *testing.T) {
	g := start(t)
	ann, bob, cat, dan := g.Join("ann"), g.Join("bob"), g.Join("cat"), g.Join("dan")
	form(ann, bob, cat, dan)
	expect(t, "ann* bob cat dan", ann, bob, cat, dan)
	ann.Do(game.PartyPromote, game.Person{Player: cat.ID})
	cat.Do(game.PartyKick, game.Person{Player: dan.ID})
	expect(t, "ann bob cat*", ann, bob, cat)
	cat.Do(game.PartyLeave, nil)
	expect(t, "ann* bob", ann, bob)
	bob.Do(game.PartyLeave, nil)
	expect(t, "", ann, bob, cat, dan)
	for key := range g.Store(game.World) {
		if strings.HasPrefix(key, "party/") {
			t.Errorf("%s is left in the store", key)
		}
	}
}

func TestWhatCannotBeDoneIsRefusedWithTheReason(t *testing.T) {
	g := start(t)
	ann, bob, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	g.Join("gone").Leave()
	form(ann, bob)
	fails(t, ann, game.PartyInvite, game.Person{Name: "nemo"}, "nobody has that name")
	fails(t, ann, game.PartyInvite, game.Person{Name: "ann"}, "yourself")
	fails(t, ann, game.PartyInvite, game.Person{Name: "gone"}, "gone is offline")
	fails(t, cat, game.PartyInvite, game.Person{Name: "bob"}, "in a party already")
	fails(t, bob, game.PartyInvite, game.Person{Name: "cat"}, "does not lead")
	fails(t, cat, game.PartyAccept, game.Person{Player: ann.ID}, "no invitation")
	fails(t, bob, game.PartyKick, game.Person{Player: ann.ID}, "only the leader")
	fails(t, ann, game.PartyPromote, game.Person{Player: cat.ID}, "not in your party")
	fails(t, cat, game.PartyLeave, nil, "no party")
	fails(t, cat, game.PartySay, game.Speech{Text: "hello"}, "no party")
	fails(t, ann, game.PartySay, game.Speech{Text: "a\nb"}, "control")

	ann.Do(game.PartyInvite, game.Person{Name: "cat"})
	form(ann, g.Join("c"), g.Join("d"), g.Join("e"))
	fails(t, cat, game.PartyAccept, game.Person{Player: ann.ID}, "full")
}

func TestInvitationsAreLimitedAndRunOut(t *testing.T) {
	g := start(t)
	ann := g.Join("ann")
	var hosts []*enginetest.Player
	for i := range game.MaxInvites {
		hosts = append(hosts, g.Join(fmt.Sprint("host", i)))
		hosts[i].Do(game.PartyInvite, game.Person{Name: "ann"})
	}
	if me, _ := ann.Seen("ann"); me.Attributes.Text(game.PartyInvites+"/"+text(hosts[1].ID)) != "host1" {
		t.Errorf("ann has %v", me.Attributes)
	}
	fails(t, g.Join("late"), game.PartyInvite, game.Person{Name: "ann"}, "too many")
	ann.Do(game.PartyDecline, game.Person{Player: hosts[0].ID})
	fails(t, ann, game.PartyAccept, game.Person{Player: hosts[0].ID}, "no invitation")
	g.Skip(game.InviteSeconds * time.Second)
	fails(t, ann, game.PartyAccept, game.Person{Player: hosts[1].ID}, "no invitation")
}

func TestOnlyMembersHearPartyChat(t *testing.T) {
	g := start(t)
	ann, bob, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	form(ann, bob)
	var mine, theirs game.Line
	ann.Do(game.PartySay, game.Speech{Text: " go! "}).JSON(game.Heard, &mine)
	bob.Take().JSON(game.Heard, &theirs)
	if want := (game.Line{Channel: "party", From: "ann", Player: ann.ID, Text: "go!"}); mine != want || theirs != want || cat.Take().Text(game.Heard) != "" {
		t.Errorf("ann heard %+v and bob %+v", mine, theirs)
	}
}

func TestAPartyOutlastsACrashButNotALongAbsence(t *testing.T) {
	g := start(t)
	form(g.Join("ann"), g.Join("bob"), g.Join("cat"))
	g.Crash()
	bob, cat := g.Join("bob"), g.Join("cat")
	expect(t, "ann*? bob cat", bob, cat)
	g.Skip(patience)
	g.Step(5)
	expect(t, "bob* cat", bob, cat)
	expect(t, "", g.Join("ann"))
}
