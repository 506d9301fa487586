package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

var goingOut = []string{"level", "max_hp", "damage"}

func options(settings string, modules ...string) enginetest.Options {
	// The bases are within a blow of each other.
	arena := enginetest.Map(enginetest.Field(9, 3),
		enginetest.Zone{Name: game.Red, Kind: "base", X: 3, Y: 1, Width: 1, Height: 1},
		enginetest.Zone{Name: game.Blue, Kind: "base", X: 4, Y: 1, Width: 1, Height: 1})
	return enginetest.Options{
		Modules: modules,
		Settings: `
			[[scene]]
			name = "town"
			maps = ["town.tmx"]
			[[scene]]
			name = "world"
			[[template]]
			name = "battleground"
			maps = ["arena.tmx"]
			[module.battleground.settings]
			` + settings,
		Files: map[string]string{"maps/town.tmx": enginetest.Map(enginetest.Field(9, 9)), "maps/arena.tmx": arena},
	}
}

func start(t *testing.T, settings string, more ...string) (*enginetest.Game, *enginetest.Matchmaker) {
	g := enginetest.New(t, options(settings, append(more, ".", "../rules", "../combat", "../inventory")...))
	return g, g.Matchmaker()
}

// meet signs up the leaders, and moves everyone to the one match that comes of it.
func meet(t *testing.T, g *enginetest.Game, m *enginetest.Matchmaker, leaders []*enginetest.Player, everyone ...*enginetest.Player) {
	t.Helper()
	for _, p := range leaders {
		enginetest.Do(p, &messages.BattleJoin{})
	}
	g.Skip(10 * time.Second)
	made := m.Round()
	if len(made) != 1 {
		t.Fatalf("got the matches %v", made)
	}
	m.Open(made[0], goingOut, everyone...)
}

func self(p *enginetest.Player) enginetest.Entity { e, _ := p.Seen(p.Name); return e }

func shown(p *enginetest.Player) *messages.Score { return messages.PlayerOf(self(p)).Battle() }

// setbacks joins the reasons of those that a player has received.
func setbacks(got enginetest.Received) (reasons string) {
	for _, s := range enginetest.All[messages.Setback](got) {
		reasons += s.Reason
	}
	return reasons
}

// paid waits for a player's way home, and compares their verdict and their purse there.
func paid(t *testing.T, g *enginetest.Game, p *enginetest.Player, winner string, gold int64) {
	t.Helper()
	g.Until(p.Name+" is sent home", func() bool { return p.Closed() != "" })
	v := cmp.Or(enginetest.Last[messages.BattleOver](p.Take()), &messages.BattleOver{})
	if v.GetScore().Winner != winner || v.GetReward().Gold != gold {
		t.Errorf("%s was told %+v, want %q and %d gold", p.Name, v, winner, gold)
	}
	if got := g.Join(p.Name).Int("gold") - 100; got != gold {
		t.Errorf("%s was paid %d, want %d", p.Name, got, gold)
	}
}

func TestKillsWinTheBattleAndEachSideIsPaidOnceAtHome(t *testing.T) {
	g, m := start(t, "goal = 2")
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Set("damage", 100)
	meet(t, g, m, []*enginetest.Player{ann, bob}, ann, bob)
	if a, b := self(ann), self(bob); a.Attributes.Text("team") != game.Red || int(a.X) != 3 || b.Attributes.Text("team") != game.Blue || int(b.X) != 4 {
		t.Fatalf("ann is %+v and bob %+v", a, b)
	}
	enginetest.Do(ann, &messages.Attack{Target: self(bob).ID})
	g.Advance(4 * time.Second)
	if got := shown(bob); *got != (messages.Score{Red: 1, Goal: 2, SecondsLeft: 56}) {
		t.Errorf("bob sees %+v", got)
	}
	enginetest.Send(ann, &messages.Attack{Target: self(bob).ID})
	paid(t, g, ann, game.Red, 50)
	paid(t, g, bob, game.Red, 10)
	g.Until("the scene has closed", func() bool { return len(g.Scenes()) == 2 })
}

func TestTheClockEndsABattleAcrossASwap(t *testing.T) {
	g, m := start(t, "")
	ann, bob := g.Join("ann"), g.Join("bob")
	meet(t, g, m, []*enginetest.Player{ann, bob}, ann, bob)
	g.Advance(30 * time.Second)
	if err := g.LoadData("battleground", map[string]string{"changed": "yes"}); err != nil {
		t.Fatal(err)
	}
	if g.Advance(30 * time.Second); shown(ann).Winner != game.Draw || ann.Closed() != "" {
		t.Errorf("after a minute ann sees %+v", shown(ann))
	}
	paid(t, g, ann, game.Draw, 25)
}

func TestADeserterGetsNothingAndLosesEvenIfAhead(t *testing.T) {
	g, m := start(t, "")
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Set("damage", 100)
	meet(t, g, m, []*enginetest.Player{ann, bob}, ann, bob)
	enginetest.Do(ann, &messages.Attack{Target: self(bob).ID})
	enginetest.Do(ann, &messages.BattleCancel{})
	paid(t, g, bob, game.Blue, 50)
	paid(t, g, ann, "", 0)
}

func TestSignUpGoesByOpeningHoursAndLevelAndCanBeCancelled(t *testing.T) {
	g, m := start(t, "opens = '22:00'\ncloses = '02:00'\nmin_level = 2")
	ann := g.Join("ann")
	refused := func(want string) {
		t.Helper()
		if got := enginetest.Ask(ann, &messages.BattleJoin{}).Refused(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	refused("open from 22:00 to 02:00")
	g.Skip(13 * time.Hour)
	refused("level 2 and up")
	ann.Set("level", 2)
	enginetest.Do(ann, &messages.BattleJoin{})
	refused("signed up already")
	if enginetest.Do(ann, &messages.BattleCancel{}); m.Ended(m.Ticket(ann)) != "cancelled" {
		t.Errorf("the ticket ended with %q", m.Ended(m.Ticket(ann)))
	}
	g.Skip(time.Hour)
	refused("open from")
}

func TestAPartyQueuesFightsAndChatsAsOne(t *testing.T) {
	g, m := start(t, "", "../party", "../friends")
	ann, bob, cat, dan := g.Join("ann"), g.Join("bob"), g.Join("cat"), g.Join("dan")
	invite := func(p *enginetest.Player) {
		enginetest.Do(bob, &messages.PartyInvite{Name: p.Name})
		enginetest.Do(p, &messages.PartyAccept{Player: bob.ID})
	}
	invite(ann)
	if got := enginetest.Ask(ann, &messages.BattleJoin{}).Refused(); !strings.Contains(got, "only the leader") {
		t.Errorf("ann got %q", got)
	}
	ann.Set("level", 0)
	if got := setbacks(enginetest.Do(bob, &messages.BattleJoin{})); !strings.Contains(got, "ann has level 0") || m.Ticket(bob) != 0 {
		t.Errorf("bob got %q", got)
	}
	ann.Set("level", 1)
	enginetest.Do(bob, &messages.BattleJoin{})
	if invite(cat); m.Ended(m.Ticket(ann)) != "cancelled" {
		t.Error("the ticket outlived the party that filed it")
	}
	if got := enginetest.Ask(bob, &messages.BattleJoin{}).Refused(); !strings.Contains(got, "your party has 3") {
		t.Errorf("bob got %q", got)
	}
	enginetest.Do(cat, &messages.PartyLeave{})

	meet(t, g, m, []*enginetest.Player{bob, cat, dan}, ann, bob, cat, dan)
	if team := self(ann).Attributes.Text("team"); team != self(bob).Attributes.Text("team") || team == self(cat).Attributes.Text("team") {
		t.Error("the party was split")
	}
	enginetest.Do(ann, &messages.PartySay{Text: "left flank"})
	if enginetest.Last[messages.Heard](bob.Take()) == nil || enginetest.Last[messages.Heard](cat.Take()) != nil {
		t.Error("party chat reached the wrong players")
	}
	if got := enginetest.Ask(ann, &messages.FriendAdd{Name: "cat"}).Refused(); !strings.Contains(got, "only at home") {
		t.Errorf("adding a friend on the mirror got %q", got)
	}
	paid(t, g, ann, game.Draw, 25)
	if g.Join("bob").Int("party") == 0 {
		t.Error("the party did not outlast the match")
	}
}

// explore takes a player into the cave.
func explore(g *enginetest.Game, p *enginetest.Player) {
	p.Do(5000, nil)
	g.Until("the cave is open", func() bool { return len(g.Scenes()) == 3 })
	g.Step(5)
}

func TestALeaderIsToldOfAMemberWhoIsWhereNobodyCanSignUp(t *testing.T) {
	o := options("", ".", "../rules", "../combat", "../party", "testdata/caver")
	o.Settings += "\n[[template]]\nname = 'cave'\nmaps = ['town.tmx']\nwithout = ['battleground']"
	g := enginetest.New(t, o)
	m, ann, bob := g.Matchmaker(), g.Join("ann"), g.Join("bob")
	enginetest.Do(ann, &messages.PartyInvite{Name: "bob"})
	enginetest.Do(bob, &messages.PartyAccept{Player: ann.ID})
	signUp := func() string {
		told := setbacks(enginetest.Do(ann, &messages.BattleJoin{}))
		g.Advance(musterPatience + time.Second)
		return told + setbacks(ann.Take())
	}
	if got := signUp(); got != "" || m.Ticket(bob) == 0 {
		t.Fatalf("with both in town, ann got %q", got)
	}
	enginetest.Do(ann, &messages.BattleCancel{})
	explore(g, bob)
	if got := signUp(); !strings.Contains(got, "has no sign-up") {
		t.Errorf("with bob in the cave, ann got %q", got)
	}
}

func TestNoTicketOutlivesItsPartyHoweverCloseTheSignUpAndTheChange(t *testing.T) {
	// An instance ticks after the world scene, so the change can reach ann in the tick of her sign-up.
	g, m := start(t, "[[template]]\nname = 'cave'\nmaps = ['town.tmx']", "../party", "testdata/caver")
	ann, bob := g.Join("ann"), g.Join("bob")
	explore(g, ann)
	for lead := range 5 {
		enginetest.Do(ann, &messages.PartyInvite{Name: "bob"})
		enginetest.Send(bob, &messages.PartyAccept{Player: ann.ID})
		g.Step(lead)
		enginetest.Send(ann, &messages.BattleJoin{})
		g.Step(10)
		if id := m.Ticket(ann); id != 0 && m.Ended(id) == "" && id != m.Ticket(bob) {
			t.Errorf("%d ticks after bob accepted, ann signed up and waits without him", lead)
		}
		enginetest.Do(ann, &messages.BattleCancel{})
		enginetest.Do(bob, &messages.PartyLeave{})
	}
}

func TestAPostToAPlayerWhoHasLeftTheMatchIsRefused(t *testing.T) {
	g, m := start(t, "", "testdata/caver")
	ann, bob := g.Join("ann"), g.Join("bob")
	meet(t, g, m, []*enginetest.Player{ann, bob}, ann, bob)
	ann.Do(5001, fmt.Sprint(bob.ID))
	enginetest.Do(bob, &messages.BattleCancel{})
	if got := ann.Ask(5001, fmt.Sprint(bob.ID)).Refused(); !strings.Contains(got, "is not in this match") {
		t.Errorf("ann got %q", got)
	}
	if got := g.Join("bob").Int("gold"); got != 101 {
		t.Errorf("bob has %d gold", got)
	}
}

func TestBadSettingsRefuseTheLoad(t *testing.T) {
	for _, key := range []string{"opens = '9:00'", "team_size = 0", "seconds = 0", "goal = 0", "win_gold = -1"} {
		if err := enginetest.New(t, options(key)).Load("."); err == nil || !strings.Contains(err.Error(), strings.Fields(key)[0]) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestAWhisperToAFighterSaysWhereTheyAre(t *testing.T) {
	g, m := start(t, "", "../chat")
	ann, bob, cy := g.Join("ann"), g.Join("bob"), g.Join("cy")
	meet(t, g, m, []*enginetest.Player{ann, bob}, ann, bob)
	whisper := &messages.Say{Channel: messages.ChannelWhisper, To: "ann", Text: "hi"}
	if got := enginetest.Ask(cy, whisper); !got.RefusedAs(messages.RefusalAway) {
		t.Errorf("during the battle cy got %v", got)
	}
	ann.Leave()
	g.Join("ann").Leave()
	if got := enginetest.Ask(cy, whisper); !got.RefusedAs(messages.RefusalOffline) {
		t.Errorf("after ann's logout at home cy got %v", got)
	}
}
