package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// village has Ada by the start, Bo far from it, and these quests.
func village(t *testing.T, quests string) (*enginetest.Game, *enginetest.Player) {
	zone := func(kind, name string, x float64) enginetest.Zone {
		return enginetest.Zone{Kind: kind, Name: name, X: x, Y: 1, Width: 1, Height: 1}
	}
	g := enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../inventory", "../internal/testdata/relay"},
		Settings: "[realm]\ntime_zone = \"Asia/Tokyo\"\n[[scene]]\nname = \"v\"\nmaps = [\"v.tmx\"]\n[module.inventory.settings]\nslots = 2",
		Files: map[string]string{"maps/v.tmx": enginetest.Map(enginetest.Field(20, 3),
			zone("start", "Home", 1), zone("giver", "Ada", 2), zone("place", "Well", 10), zone("giver", "Bo", 18))},
	})
	load(t, g, quests)
	return g, g.Join("ann")
}

func load(t *testing.T, g *enginetest.Game, quests string) {
	t.Helper()
	if err := g.LoadData("quests", map[string]string{"q.txt": quests}); err != nil {
		t.Fatal(err)
	}
	g.Step(3)
}

// fromAda writes a quest of Ada's.
func fromAda(id string, lines ...string) string {
	return fmt.Sprintf("[%s]\ntitle: %[1]s\ngiver: Ada\n%s\n", id, strings.Join(lines, "\n"))
}

func slay(p *enginetest.Player, typ string) {
	p.Do(relay.ID, relay.Order("announce", &messages.Killed{Type: typ}))
}

func talkTo(p *enginetest.Player, name string) *messages.Dialog {
	villager, _ := p.Seen(name)
	return enginetest.Answer(p, &messages.Talk{Entity: villager.ID})
}

func told(p *enginetest.Player, attribute string) string {
	me, _ := p.Seen(p.Name)
	return me.Attributes.Text(attribute)
}

// wantProgress checks a quest as the client has it, written like "wolf 1/3, Bo 0/1".
func wantProgress(t *testing.T, p *enginetest.Player, quest, want string) {
	t.Helper()
	me, _ := p.Seen(p.Name)
	q := cmp.Or(messages.PlayerOf(me).Quests()[quest], &messages.Quest{})
	var parts []string
	for _, o := range q.Objectives {
		parts = append(parts, fmt.Sprintf("%s %d/%d", o.Target, o.Have, o.Need))
	}
	if got := strings.Join(parts, ", "); got != want {
		t.Fatalf("%s stands at %q, want %q", quest, got, want)
	}
}

func wantRefusal(t *testing.T, p *enginetest.Player, v sdk.Payload, want string) {
	t.Helper()
	if got := enginetest.Ask(p, v).Refused(); !strings.Contains(got, want) {
		t.Fatalf("%#v: refusal %q, want %q", v, got, want)
	}
}

func TestANewcomerFinishesTheFirstQuestWithinAMinute(t *testing.T) {
	g := enginetest.Start(t, ".", "../inventory")
	ann, began := g.Join("ann"), g.Now()
	step := func(villager, mark string) *messages.Dialog {
		t.Helper()
		if got := told(ann, "quest_marks/"+villager); got != mark {
			t.Fatalf("%s is marked %q, want %q", villager, got, mark)
		}
		e, _ := ann.Seen(villager)
		ann.Walk(e.X, e.Y)
		return talkTo(ann, villager)
	}
	if d := step("Elder Rowan", "offer"); len(d.Offers) != 1 || d.Text == "" {
		t.Fatalf("%+v", d)
	}
	enginetest.Do(ann, &messages.QuestAccept{Quest: "welcome"})
	step("Mira", "talk")
	if d := step("Elder Rowan", "ready"); len(d.Active) != 1 || !d.Active[0].Ready {
		t.Fatalf("%+v", d)
	}
	enginetest.Do(ann, &messages.QuestHandIn{Quest: "welcome"})
	if took := g.Now().Sub(began); ann.Int("gold") != 125 || took > time.Minute {
		t.Errorf("%d gold after %v", ann.Int("gold"), took)
	}
	if d := step("Elder Rowan", "offer"); len(d.Offers) != 1 || d.Offers[0].ID != "wolves" {
		t.Errorf("%+v", d)
	}
}

func TestEveryObjectiveCountsAndTheRewardIsPaidOnce(t *testing.T) {
	g, ann := village(t, fromAda("q", "hand_in: Bo", "kill: 2 wolf", "collect: 2 potion", "reach: Well", "reach: Home", "talk: Bo", "reward: 7 gold"))
	slay(ann, "wolf") // too early to count
	wantRefusal(t, ann, &messages.QuestHandIn{Quest: "q"}, "not on that quest")
	enginetest.Do(ann, &messages.QuestAccept{Quest: "q"})
	wantRefusal(t, ann, &messages.QuestAccept{Quest: "q"}, "already")
	bo, _ := ann.Seen("Bo")
	wantRefusal(t, ann, &messages.Talk{Entity: bo.ID}, "walk up to Bo")
	wantRefusal(t, ann, &messages.Talk{Entity: ann.Entity().ID}, "no such villager")
	slay(ann, "boar")
	slay(ann, "wolf")
	wantProgress(t, ann, "q", "wolf 1/2, potion 2/2, Well 0/1, Home 1/1, Bo 0/1")
	wantRefusal(t, ann, &messages.QuestHandIn{Quest: "q"}, "not finished")
	slay(ann, "wolf")
	slay(ann, "wolf")
	ann.Walk(17.5, 1.5)
	talkTo(ann, "Bo")
	enginetest.Do(ann, &messages.Discard{Items: map[string]int64{"potion": 1}})
	g.Crash()
	ann = g.Join("ann")
	wantProgress(t, ann, "q", "wolf 2/2, potion 1/2, Well 1/1, Home 1/1, Bo 1/1")
	ann.Set("bag/potion", 3)
	ann.Walk(1.5, 1.5)
	wantRefusal(t, ann, &messages.QuestHandIn{Quest: "q"}, "walk up to Bo")
	ann.Walk(17.5, 1.5)
	enginetest.Send(ann, &messages.QuestHandIn{Quest: "q"})
	wantRefusal(t, ann, &messages.QuestHandIn{Quest: "q"}, "not on that quest")
	wantRefusal(t, ann, &messages.QuestAccept{Quest: "q"}, "have done")
	if wantProgress(t, ann, "q", ""); ann.Int("gold") != 107 || ann.Int("bag/potion") != 1 {
		t.Errorf("%v", ann.Entity().Attributes)
	}
}

func TestAFullBagRefusesTheHandInAndLosesNothing(t *testing.T) {
	_, ann := village(t, fromAda("q", "collect: 1 potion", "reward: 5 gold, sword"))
	ann.Set("bag/rock", 1)
	enginetest.Do(ann, &messages.QuestAccept{Quest: "q"})
	wantRefusal(t, ann, &messages.QuestHandIn{Quest: "q"}, "bag is full")
	if wantProgress(t, ann, "q", "potion 1/1"); ann.Int("bag/potion") != 2 || ann.Int("gold") != 100 {
		t.Fatalf("%v", ann.Entity().Attributes)
	}
	ann.Set("bag/rock", nil)
	if enginetest.Do(ann, &messages.QuestHandIn{Quest: "q"}); ann.Int("bag/sword") != 1 {
		t.Error("no sword")
	}
}

func TestProgressOutlivesEditsRemovalAndMistakes(t *testing.T) {
	g, ann := village(t, fromAda("q", "kill: 3 wolf", "kill: 2 boar"))
	enginetest.Do(ann, &messages.QuestAccept{Quest: "q"})
	slay(ann, "wolf")
	slay(ann, "wolf")
	load(t, g, fromAda("q", "talk: Bo", "kill: 2 boar, 5 wolf"))
	wantProgress(t, ann, "q", "Bo 0/1, boar 0/2, wolf 2/5")
	load(t, g, fromAda("other", "talk: Ada"))
	wantProgress(t, ann, "q", "")
	wantRefusal(t, ann, &messages.QuestAbandon{Quest: "q"}, "no such quest")
	g.Restart(time.Hour)
	ann = g.Join("ann")
	load(t, g, fromAda("q", "kill: 3 wolf"))
	wantProgress(t, ann, "q", "wolf 2/3")

	err := g.LoadData("quests", map[string]string{"q.txt": fromAda("q", "kil: 3 wolf")})
	if err == nil || !strings.Contains(err.Error(), `data/q.txt:4: "kil"`) {
		t.Fatalf("the mistake gave %v", err)
	}
	slay(ann, "wolf")
	wantProgress(t, ann, "q", "wolf 3/3")
	if n := len(g.Entities("v", game.Villager)); n != 2 {
		t.Errorf("%d villagers after the swaps", n)
	}
}

func TestPrerequisitesAndChoicesBarQuests(t *testing.T) {
	_, ann := village(t, fromAda("first", "reach: Home")+
		fromAda("left", "after: first", "choice: way", "kill: 2 wolf")+fromAda("right", "after: first", "choice: way", "reach: Home"))
	wantRefusal(t, ann, &messages.QuestAccept{Quest: "left"}, "first finish first")
	enginetest.Do(ann, &messages.QuestAccept{Quest: "first"})
	enginetest.Do(ann, &messages.QuestHandIn{Quest: "first"})
	if d := talkTo(ann, "Ada"); len(d.Offers) != 2 {
		t.Fatalf("%+v", d)
	}
	enginetest.Do(ann, &messages.QuestAccept{Quest: "left"})
	wantRefusal(t, ann, &messages.QuestAccept{Quest: "right"}, "chosen left")
	slay(ann, "wolf")
	enginetest.Do(ann, &messages.QuestAbandon{Quest: "left"})
	enginetest.Do(ann, &messages.QuestAccept{Quest: "left"})
	wantProgress(t, ann, "left", "wolf 0/2")
	enginetest.Do(ann, &messages.QuestAbandon{Quest: "left"})
	enginetest.Do(ann, &messages.QuestAccept{Quest: "right"})
	enginetest.Do(ann, &messages.QuestHandIn{Quest: "right"})
	wantRefusal(t, ann, &messages.QuestAccept{Quest: "left"}, "chosen right")
}

func TestADailyQuestReturnsAtTheRealmsMidnightAndARepeatableOneAtOnce(t *testing.T) {
	daily := fromAda("daily", "repeat: daily", "reach: Home", "reward: 1 gold")
	g, ann := village(t, daily+fromAda("again", "repeat: always", "reach: Home", "reward: 10 gold"))
	for _, quest := range []string{"again", "again", "daily"} {
		enginetest.Do(ann, &messages.QuestAccept{Quest: quest})
		enginetest.Do(ann, &messages.QuestHandIn{Quest: quest})
	}
	load(t, g, daily)
	g.Skip(2*time.Hour + 59*time.Minute) // from 21:00 in Tokyo
	wantRefusal(t, ann, &messages.QuestAccept{Quest: "daily"}, "tomorrow")
	before := told(ann, "quest_marks/Ada")
	g.Skip(time.Minute)
	g.Step(3)
	if after := told(ann, "quest_marks/Ada"); before != "" || after != "offer" {
		t.Errorf("Ada is marked %q before midnight, and %q after", before, after)
	}
	enginetest.Do(ann, &messages.QuestAccept{Quest: "daily"})
	if enginetest.Do(ann, &messages.QuestHandIn{Quest: "daily"}); ann.Int("gold") != 122 {
		t.Errorf("%d gold", ann.Int("gold"))
	}
}

func TestADailyQuestIsOfferedAtMidnightAfterTheClocksHaveChanged(t *testing.T) {
	for zone, times := range map[string][2]string{
		"Europe/Berlin":    {"2040-03-25T00:30:00+01:00", "2040-03-26T00:00:00+02:00"},
		"America/Santiago": {"2022-09-10T23:00:00-04:00", "2022-09-11T01:00:00-03:00"},
	} {
		start, _ := time.Parse(time.RFC3339, times[0])
		midnight, _ := time.Parse(time.RFC3339, times[1])
		g := enginetest.New(t, enginetest.Options{
			Modules: []string{".", "../inventory"}, Time: start, Settings: fmt.Sprintf("realm.time_zone = %q", zone),
			Files: map[string]string{"maps/v.tmx": enginetest.Map(enginetest.Field(3, 3),
				enginetest.Zone{Kind: "place", Name: "Home", Width: 3, Height: 3}, enginetest.Zone{Kind: "giver", Name: "Ada", Width: 1, Height: 1})},
		})
		load(t, g, fromAda("daily", "repeat: daily", "reach: Home"))
		ann := g.Join("ann")
		enginetest.Do(ann, &messages.QuestAccept{Quest: "daily"})
		enginetest.Do(ann, &messages.QuestHandIn{Quest: "daily"})
		g.Skip(midnight.Sub(g.Now()) - time.Second)
		before := told(ann, "quest_marks/Ada")
		g.Advance(2 * time.Second)
		if after := told(ann, "quest_marks/Ada"); before != "" || after != "offer" {
			t.Errorf("%s: Ada is marked %q before midnight, and %q after", zone, before, after)
		}
	}
}

func TestAKillCountsForTheKillersPartyAlone(t *testing.T) {
	g, ann := village(t, fromAda("q", "kill: 2 wolf"))
	bob, cy := g.Join("bob"), g.Join("cy")
	for i, p := range []*enginetest.Player{ann, bob, cy} {
		p.Set("party", 1+i/2)
		enginetest.Do(p, &messages.QuestAccept{Quest: "q"})
	}
	slay(ann, "wolf")
	wantProgress(t, ann, "q", "wolf 1/2")
	wantProgress(t, bob, "q", "wolf 1/2")
	wantProgress(t, cy, "q", "wolf 0/2")
}

func TestTheSampleQuestsAreQuietOnOtherMaps(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{Modules: []string{"."}, Files: map[string]string{"maps/m.tmx": enginetest.Map(enginetest.Field(5, 5))}})
	ann := g.Join("ann")
	if seen := ann.Sees(); len(seen) != 1 || len(seen[0].Attributes) != 0 || len(ann.Take()) != 0 || strings.Contains(g.Log(), "WARN") {
		t.Errorf("%+v", seen)
	}
}

func TestAsManyQuestsAsTheLimitAllowsCanBePlayed(t *testing.T) {
	const count = 1000
	text := "text: " + strings.Repeat("Go and see the well. ", 15)
	for _, chained := range []bool{true, false} {
		var quests strings.Builder
		for i := range count {
			order := "choice: one"
			if chained && i > 0 {
				order = fmt.Sprintf("after: q%d\nchoice: c%d", i-1, i)
			}
			quests.WriteString(fromAda(fmt.Sprint("q", i), text, "talk: Ada", "reward: 1 gold", order))
		}
		g, ann := village(t, quests.String())
		next := "q0"
		if chained {
			for i := range count - 1 {
				ann.Set(fmt.Sprint(messages.PlayerQuestDoneAttr, "/q", i), 1)
			}
			next = "q999"
		}
		if offers := talkTo(ann, "Ada").Offers; len(offers) == 0 || offers[0].ID != next || chained && len(offers) > 1 {
			t.Fatalf("%d are offered; want %s first", len(offers), next)
		}
		enginetest.Do(ann, &messages.QuestAccept{Quest: next})
		talkTo(ann, "Ada")
		if enginetest.Answer(ann, &messages.QuestHandIn{Quest: next}).Quest.ID != next || len(g.Faults()) > 0 {
			t.Errorf("%s was not handed in: %q", next, g.Faults())
		}
	}
}

func TestVillagersArePlacedOnceAmongThousandsOfNPCs(t *testing.T) {
	zones := make([]enginetest.Zone, 11)
	for i := range zones {
		zones[i] = enginetest.Zone{Kind: "spawn", Width: 100, Height: 100, Properties: map[string]string{"count": "1000"}}
	}
	zones = append(zones, enginetest.Zone{Kind: "giver", Name: "Ada", Width: 1, Height: 1})
	g := enginetest.New(t, enginetest.Options{
		Modules: []string{"../spawns"}, Files: map[string]string{"maps/v.tmx": enginetest.Map(enginetest.Field(100, 100), zones...)},
		Settings: "scene = [{name = 'v', maps = ['v.tmx']}]",
	})
	g.Step(2)
	if err := g.Load("."); err != nil {
		t.Fatal(err)
	}
	load(t, g, fromAda("hunt", "kill: 1 wolf"))
	if got := len(g.Entities("v", game.Villager)); got != 1 {
		t.Errorf("there are %d villagers", got)
	}
}
