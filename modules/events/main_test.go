package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/internal/sheet"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

// field is a game of one map, m, with these events.
func field(t *testing.T, events string) *enginetest.Game {
	zone := func(kind, name string, x float64) enginetest.Zone {
		return enginetest.Zone{Kind: kind, Name: name, X: x, Width: 1, Height: 1}
	}
	g := enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../inventory", "../internal/testdata/relay"},
		Settings: "[realm]\ntime_zone = \"Asia/Tokyo\"\n[[scene]]\nname = \"m\"\nmaps = [\"m.tmx\"]",
		Files:    map[string]string{"maps/m.tmx": enginetest.Map(enginetest.Field(20, 1), zone("start", "Home", 0), zone("place", "Well", 3), zone("place", "Far", 19))},
	})
	if events != "" {
		load(t, g, events)
	}
	return g
}

func load(t *testing.T, g *enginetest.Game, events string) {
	t.Helper()
	if err := g.LoadData("events", map[string]string{"e.txt": events}); err != nil {
		t.Fatal(err)
	}
	g.Step(2)
}

func write(id string, lines ...string) string {
	return fmt.Sprintf("[%s]\nmap: m\n%s\n", id, strings.Join(lines, "\n"))
}

// wantNews lets the clock's next second come, and checks what the player has been told since the last look.
func wantNews(t *testing.T, g *enginetest.Game, p *enginetest.Player, want ...string) {
	t.Helper()
	g.Advance(1500 * time.Millisecond)
	var got []string
	for _, a := range enginetest.All[messages.Announced](p.Take()) {
		got = append(got, a.Text)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s was told %q, want %q", p.Name, got, want)
	}
}

func TestNightComesWithoutPlayersAndIsToldToThoseWhoComeLater(t *testing.T) {
	g := enginetest.Start(t, ".", "../spawns", "../monster", "../combat")
	want := func(phase string, wraiths bool) {
		t.Helper()
		g.Advance(3 * time.Second)
		if got, n := g.Store("forest").Text(game.Phase), len(g.Entities("forest", "wraith")); got != phase || n > 0 != wraiths {
			t.Fatalf("it is %s with %d wraiths, want %s", got, n, phase)
		}
	}
	want(game.Day, false)
	g.Skip(210 * time.Second)
	want(game.Night, true)
	g.Restart(time.Second)
	want(game.Night, true)
	ann := g.Join("ann")
	if me, _ := ann.Seen("ann"); messages.PlayerOf(me).Phase() != game.Night {
		t.Errorf("at night ann is told %v", me.Attributes)
	}
	g.Skip(90 * time.Second)
	want(game.Day, false)
	wantNews(t, g, ann, "The sun is up.")
	if me, _ := ann.Seen("ann"); messages.PlayerOf(me).Phase() != game.Day || strings.Contains(g.Log(), "WARN") {
		t.Errorf("by day ann is told %v, or the log warns", me.Attributes)
	}
}

func TestZoneEventsObeyConditionsOnceAndCooldown(t *testing.T) {
	events := write("gift", "on: enter Well", "once: yes", "give: 5 gold") +
		write("bye", "on: leave Well", "cooldown: 1m", "tell: bye") +
		write("portal", "on: enter Well", "if: player bag/key >= 1", "teleport: Far")
	g := field(t, events)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Walk(5.5, 0.5)
	wantNews(t, g, ann, "You receive 5 gold.", "bye")
	wantNews(t, g, bob)
	load(t, g, "# swapped\n"+events)
	ann.Walk(0.5, 0.5)
	wantNews(t, g, ann)
	g.Skip(time.Minute)
	ann.Walk(5.5, 0.5)
	wantNews(t, g, ann, "bye")
	bob.Set("bag/key", 1)
	bob.Walk(5.5, 0.5)
	if wantNews(t, g, bob, "You receive 5 gold."); bob.Entity().X != 19.5 || ann.Int("gold") != 105 || bob.Int("gold") != 105 {
		t.Errorf("ann %+v\nbob %+v", ann.Entity(), bob.Entity())
	}
}

func TestTimesFollowTheRealmsClock(t *testing.T) {
	g := field(t, write("bell", "on: every 1h", "announce: bell")+write("curfew", "on: at 21:30", "announce: curfew"))
	ann := g.Join("ann") // at 21:00 in Tokyo
	for _, step := range []struct {
		minutes time.Duration
		news    []string
	}{{29, nil}, {1, []string{"curfew"}}, {29, nil}, {1, []string{"bell"}}, {0, nil}} {
		g.Skip(step.minutes * time.Minute)
		wantNews(t, g, ann, step.news...)
	}
}

func TestAConditionFiresEachTimeThatItComesTrue(t *testing.T) {
	g := field(t, write("crowd", "if: players >= 2", "if: day", "announce: crowd"))
	ann := g.Join("ann")
	wantNews(t, g, ann)
	for range 2 {
		bob := g.Join("bob")
		wantNews(t, g, ann, "crowd")
		wantNews(t, g, ann)
		bob.Leave()
		wantNews(t, g, ann)
	}
}

func TestKillsSpawnUpToANumberAndTheSpawnedCanBeRemoved(t *testing.T) {
	g := field(t, write("pack", "on: kill 2 wolf", "spawn: 3 wolf at Far")+write("calm", "on: enter Well", "despawn: pack")+
		write("seen", "if: count wolf > 2", "announce: wolves"))
	ann := g.Join("ann")
	wantWolves := func(kills, want int) {
		t.Helper()
		for range kills {
			ann.Send(relay.ID, relay.Order("announce", &messages.Killed{Type: "wolf"}))
		}
		if g.Step(6); len(g.Entities("m", "wolf")) != want {
			t.Fatalf("%d wolves, want %d", len(g.Entities("m", "wolf")), want)
		}
	}
	wantWolves(1, 0)
	wantWolves(1, 3)
	wantNews(t, g, ann, "wolves")
	wantWolves(2, 3)
	ann.Walk(5.5, 0.5)
	wantWolves(0, 0)
	wantWolves(2, 3)
	load(t, g, write("lost", "on: enter Atlantis", "tell: x"))
	if wantWolves(0, 0); !strings.Contains(g.Log(), "data/e.txt:3: the map m has no zone") {
		t.Error("no warning of the missing zone")
	}
}

func TestEachKillInOneTickFiresItsEvent(t *testing.T) {
	g := field(t, write("bounty", "on: kill wolf", "give: 5 gold"))
	ann := g.Join("ann")
	for range 3 {
		ann.Send(relay.ID, relay.Order("announce", &messages.Killed{Type: "wolf"}))
	}
	if g.Advance(time.Second); ann.Int("gold") != 115 {
		t.Errorf("three bounties of 5 took ann from 100 gold to %d", ann.Int("gold"))
	}
}

func TestAZoneThatLeadsToAnotherSceneStillFiresItsEvent(t *testing.T) {
	g := enginetest.Start(t, ".", "../warps", "../inventory", "../internal/testdata/relay")
	load(t, g, "[toll]\nmap: forest\non: enter To town\ngive: 5 gold")
	ann := g.Join("ann")
	ann.Do(5001, "forest")
	ann.Move(0.5, 29.5)
	g.Until("ann is back in town", func() bool { return ann.Entity().Map == "town" })
	if g.Advance(time.Second); ann.Int("gold") != 105 {
		t.Errorf("a gift of 5 took ann from 100 gold to %d", ann.Int("gold"))
	}
}

func TestTheSampleEventsAreQuietOnOtherMaps(t *testing.T) {
	g := field(t, "")
	ann := g.Join("ann")
	g.Skip(4 * time.Minute)
	if wantNews(t, g, ann); strings.Contains(g.Log(), "WARN") {
		t.Error("the log warns")
	}
}

var mistakes = map[string]string{
	"[clock]\nday: 3m":                              `e.txt:1: [clock] needs a line "night: ..."`,
	"[clock]\nday: 3\nnight: 1m":                    `e.txt:2: "3" must be a time`,
	"[e]\non: day\nannounce: x":                     `e.txt:1: [e] needs a line "map: ..."`,
	write("e", "announce: x"):                       `e.txt:1: [e] needs a line "on: ..." or "if: ..."`,
	write("e", "on: day"):                           "e.txt:1: [e] needs an action",
	write("e", "on: dusk", "announce: x"):           `e.txt:3: "dusk" is no trigger`,
	write("e", "on: enter", "announce: x"):          "e.txt:3: on needs the name of one of the places",
	write("e", "on: at 6:00 pm", "announce: x"):     `e.txt:3: "6:00 pm" must be a time of day`,
	write("e", "if: players => 2", "announce: x"):   `e.txt:3: "players => 2" is no condition`,
	write("e", "on: night", "give: 1 gold"):         "e.txt:4: this line is about a player",
	write("e", "on: night", "spawn: 2 wolf"):        "e.txt:4: write it like",
	write("e", "on: night", "despawn: e"):           "e.txt:4: despawn needs the ID of an event that spawns",
	write("e", "on: day", "announce: x", "day: 1m"): "e.txt:5: day and night go under [clock]",
}

func TestAMistakeIsNamedWithItsFileAndLine(t *testing.T) {
	for text, want := range mistakes {
		if _, err := readScript(sheet.Texts{"e.txt": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestOperatorsCompare(t *testing.T) {
	for operator, want := range map[string][3]bool{
		"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
		"!=": {true, false, true}, ">=": {false, true, true}, ">": {false, false, true},
	} {
		c := condition{Operator: operator, Number: 2}
		if got := [3]bool{c.accepts(1), c.accepts(2), c.accepts(3)}; got != want {
			t.Errorf("1, 2 and 3 %s 2: %v", operator, got)
		}
	}
}

func FuzzEventsAreSoundOrRefusedWithALine(f *testing.F) {
	for text := range mistakes {
		f.Add(text)
	}
	f.Add(write("e", "on: every 1m 5s", "if: count wolf<2", "spawn: 2 wolf at Far"))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := readScript(sheet.Texts{"e.txt": text})
		if err != nil && !strings.HasPrefix(err.Error(), "data/e.txt:") {
			t.Fatal(err)
		}
		for _, e := range s.Events {
			if err == nil && (e.On == "every" && e.Time < time.Second || len(e.Actions) == 0) {
				t.Fatalf("%+v", e)
			}
		}
	})
}

func TestEventsCountSpawnAndDespawnAmongThousandsOfNPCs(t *testing.T) {
	zones := make([]enginetest.Zone, 11)
	for i := range zones {
		zones[i] = enginetest.Zone{Kind: "spawn", Name: "rat", Width: 100, Height: 100, Properties: map[string]string{"count": "1000"}}
	}
	zones = append(zones, enginetest.Zone{Kind: "place", Name: "Well", Width: 1, Height: 1})
	g := enginetest.New(t, enginetest.Options{
		Modules: []string{".", "../spawns"}, Files: map[string]string{"maps/m.tmx": enginetest.Map(enginetest.Field(100, 100), zones...)},
		Settings: "scene = [{name = 'm', maps = ['m.tmx']}]",
	})
	g.Step(2)
	if err := g.Unload("spawns"); err != nil { // its rats stay
		t.Fatal(err)
	}
	var events string
	for i := range 20 {
		events += write(fmt.Sprint("cats", i), "if: count rat > 100", "spawn: 2 cat at Well")
	}
	load(t, g, events+write("chase", "on: every 3s", "despawn: cats0"))
	g.Advance(5 * time.Second)
	if cats := len(g.Entities("m", "cat")); cats != 38 {
		t.Errorf("there are %d cats", cats)
	}
	if !strings.Contains(g.Log(), "a search has stopped at its limit") {
		t.Error("the look for orphans among all NPCs was cut short without a word")
	}
}
