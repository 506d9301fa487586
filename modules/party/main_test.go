package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func start(t *testing.T) *enginetest.Game { return startWith(t, ".") }

func startWith(t *testing.T, party string) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  []string{party},
		Settings: "[[scene]]\nname = 'field'\nmaps = ['field.tmx']\n[[scene]]\nname = 'world'",
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(9, 9))},
	})
}

func form(leader *enginetest.Player, others ...*enginetest.Player) {
	for _, p := range others {
		enginetest.Do(leader, &messages.PartyInvite{Name: strings.ToUpper(p.Name)})
		enginetest.Do(p, &messages.PartyAccept{Player: leader.ID})
	}
}

// expect compares a party as the players' clients have it: * marks the leader, and ? whoever is offline.
func expect(t *testing.T, want string, players ...*enginetest.Player) {
	t.Helper()
	for _, p := range players {
		me, _ := p.Seen(p.Name)
		party := messages.PlayerOf(me).PartyRoster()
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
		if strings.Join(got, " ") != want || me.Attributes.Int("party") != int64(party.ID) {
			t.Errorf("%s has party %d of %q, want %q", p.Name, me.Attributes.Int("party"), got, want)
		}
	}
}

func fails(t *testing.T, p *enginetest.Player, v sdk.Payload, want string) {
	t.Helper()
	if got := enginetest.Request(p, v); got.GameCode == 0 || !strings.Contains(got.Reason, want) {
		t.Errorf("%s's %T got %v, want %q with a code", p.Name, v, got, want)
	}
}

func TestAPartyFormsChangesItsLeaderAndEnds(t *testing.T) {
	g := start(t)
	ann, bob, cat, dan := g.Join("ann"), g.Join("bob"), g.Join("cat"), g.Join("dan")
	form(ann, bob, cat, dan)
	expect(t, "ann* bob cat dan", ann, bob, cat, dan)
	enginetest.Do(ann, &messages.PartyPromote{Player: cat.ID})
	enginetest.Do(cat, &messages.PartyKick{Player: dan.ID})
	expect(t, "ann bob cat*", ann, bob, cat)
	enginetest.Do(cat, &messages.PartyLeave{})
	expect(t, "ann* bob", ann, bob)
	enginetest.Do(bob, &messages.PartyLeave{})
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
	fails(t, ann, &messages.PartyInvite{Name: "nemo"}, "nobody has that name")
	fails(t, ann, &messages.PartyInvite{Name: "ann"}, "yourself")
	fails(t, ann, &messages.PartyInvite{Name: "gone"}, "gone is offline")
	fails(t, cat, &messages.PartyInvite{Name: "bob"}, "in a party already")
	fails(t, bob, &messages.PartyInvite{Name: "cat"}, "does not lead")
	fails(t, cat, &messages.PartyAccept{Player: ann.ID}, "no invitation")
	fails(t, bob, &messages.PartyKick{Player: ann.ID}, "only the leader")
	fails(t, ann, &messages.PartyPromote{Player: cat.ID}, "not in your party")
	fails(t, cat, &messages.PartyLeave{}, "no party")
	fails(t, cat, &messages.PartySay{Text: "hello"}, "no party")
	fails(t, ann, &messages.PartySay{Text: "a\nb"}, "control")

	enginetest.Do(ann, &messages.PartyInvite{Name: "cat"})
	form(ann, g.Join("c"), g.Join("d"), g.Join("e"))
	fails(t, cat, &messages.PartyAccept{Player: ann.ID}, "full")
}

func TestInvitationsAreLimitedAndRunOut(t *testing.T) {
	g := start(t)
	ann := g.Join("ann")
	var hosts []*enginetest.Player
	for i := range game.MaxInvites {
		hosts = append(hosts, g.Join(fmt.Sprint("host", i)))
		enginetest.Do(hosts[i], &messages.PartyInvite{Name: "ann"})
	}
	if me, _ := ann.Seen("ann"); messages.PlayerOf(me).PartyInvites()[hosts[1].ID] != "host1" {
		t.Errorf("ann has %v", me.Attributes)
	}
	setback := enginetest.Last[messages.Setback](enginetest.Do(g.Join("late"), &messages.PartyInvite{Name: "ann"}))
	if setback == nil || setback.Code != messages.RefusalTooManyInvitations {
		t.Errorf("one invitation too many got %+v", setback)
	}
	enginetest.Do(ann, &messages.PartyDecline{Player: hosts[0].ID})
	fails(t, ann, &messages.PartyAccept{Player: hosts[0].ID}, "no invitation")
	g.Skip(game.InvitePatience)
	fails(t, ann, &messages.PartyAccept{Player: hosts[1].ID}, "no invitation")
}

func TestOnlyMembersHearPartyChat(t *testing.T) {
	g := start(t)
	ann, bob, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	form(ann, bob)
	mine := enginetest.Last[messages.Heard](enginetest.Do(ann, &messages.PartySay{Text: " go! "}))
	theirs := enginetest.Last[messages.Heard](bob.Take())
	want := messages.Heard{Channel: messages.ChannelParty, From: "ann", Player: ann.ID, Text: "go!"}
	if *mine != want || *theirs != want || enginetest.Last[messages.Heard](cat.Take()) != nil {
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

func TestAPartyThatWasSavedAsJSONGoesOn(t *testing.T) {
	g := startWith(t, "testdata/json")
	ann, bob, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	roster := fmt.Sprintf(`{"id":77,"leader":%d,"members":[{"player":%d,"name":"c,\"player\":5,"},`+
		`{"player":%[1]d,"name":"bob","guest":true,"online":true},{"player":%[3]d,"name":"ann"}]}`, bob.ID, cat.ID, ann.ID)
	for _, p := range []*enginetest.Player{ann, bob, cat} {
		p.Do(5000, fmt.Sprint("77 ", p.ID, " ", roster))
		p.Leave()
	}
	if err := g.Load("."); err != nil {
		t.Fatal(err)
	}
	g.Restart(time.Minute)
	expect(t, "cat? bob* ann", g.Join("ann"), g.Join("bob"))
}

func TestPlayersAreToldOfADeclineAKickAndTheEnd(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	enginetest.Do(ann, &messages.PartyInvite{Name: "bob"})
	enginetest.Do(bob, &messages.PartyDecline{Player: ann.ID})
	if told := enginetest.Last[messages.PartyDeclined](ann.Take()); told == nil || told.Name != "bob" {
		t.Errorf("of the decline ann was told %+v", told)
	}
	form(ann, bob)
	hers := enginetest.Last[messages.PartyLost](enginetest.Do(ann, &messages.PartyKick{Player: bob.ID}))
	if his := enginetest.Last[messages.PartyLost](bob.Take()); hers == nil || hers.Kicked || his == nil || !his.Kicked {
		t.Errorf("of the kick ann was told %+v, and bob %+v", hers, his)
	}
}

func TestAMemberIsShownOfflineAsSoonAsTheyLeave(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	form(ann, bob)
	bob.Leave()
	g.Step(5)
	expect(t, "ann* bob?", ann)
}

func TestAPartyKeepsTogetherOnTheLayersOfAScene(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{
		Modules:  []string{"."},
		Settings: "[[scene]]\nname = 'field'\nmaps = ['field.tmx']\nlayer_players = 2\n[[scene]]\nname = 'world'",
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(9, 9))},
	})
	ann, _, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	joinsAnn := func() bool {
		cat.Leave()
		cat = g.Join("cat")
		_, seen := cat.Seen("ann")
		return seen
	}
	if joinsAnn() {
		t.Fatal("a stranger has come onto the full layer")
	}
	form(ann, cat)
	if !joinsAnn() {
		t.Error("a member has come onto another layer")
	}
	enginetest.Do(cat, &messages.PartyLeave{})
	if joinsAnn() || len(ann.Groups()) > 0 {
		t.Errorf("the party has ended, and ann is in %v", ann.Groups())
	}
}
