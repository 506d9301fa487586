package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

func den(typ, count string, x, y float64) enginetest.Zone {
	return enginetest.Zone{Name: typ, Kind: "spawn", X: x, Y: y, Properties: map[string]string{"count": count, "respawn": "1000"}}
}

// start has players begin at 2.5, 2.5, with a wall at 3, 4.
func start(t *testing.T, modules []string, zones ...enginetest.Zone) *enginetest.Game {
	rows := enginetest.Field(40, 4) + "...#" + enginetest.Field(36, 1) + enginetest.Field(40, 5)
	zones = append(zones, enginetest.Zone{Kind: "start", X: 2, Y: 2, Width: 1, Height: 1})
	return enginetest.New(t, enginetest.Options{
		Modules:  append(modules, ".", "../spawns"),
		Settings: "[[scene]]\nname = 'field'\nmaps = ['field.tmx']",
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(rows, zones...)},
	})
}

// slay walks up to an NPC and strikes once a second until it is gone.
func slay(t *testing.T, g *enginetest.Game, p *enginetest.Player, id uint64) {
	for npc, alive := g.Entity("field", id); alive; npc, alive = g.Entity("field", id) {
		if p.Int("hp") <= 0 {
			t.Fatalf("%s died fighting the %s", p.Name, npc.Type)
		}
		p.Move(npc.X-1, npc.Y)
		enginetest.Send(p, &messages.Attack{Target: id})
		g.Advance(time.Second)
	}
}

func TestANewPlayerBeatsAWolfInSecondsAndGetsItsLoot(t *testing.T) {
	g := start(t, []string{"../monster", "../inventory"}, den("wolf", "1", 12, 2))
	ann, began := g.Join("ann"), g.Now()
	purse := ann.Int("gold")
	slay(t, g, ann, g.Entities("field", "wolf")[0].ID)
	if took := g.Now().Sub(began); took > 8*time.Second {
		t.Errorf("it took %v", took)
	}
	a, got := ann.Entity().Attributes, ann.Take()
	if a.Int("bag/pelt") != 1 || a.Int("gold") != purse+3 || a.Int("xp") != 20 || a.Int("hp") == 100 {
		t.Errorf("ann has %v", a)
	}
	last := enginetest.Last[messages.Struck](got)
	if last == nil || last.Health != 0 || last.Attacker != ann.Entity().ID || len(enginetest.All[messages.Looted](got)) != 2 {
		t.Errorf("ann was told %v", got)
	}
	g.Advance(15 * time.Second)
	if ann.Int("hp") != 100 {
		t.Errorf("after a rest ann has %d hp", ann.Int("hp"))
	}
}

func TestANewPlayerClearsThreeSkeletonsAndTheBossAtOnceInAMinute(t *testing.T) {
	g := start(t, []string{"../monster"}, den("skeleton", "3", 12, 2), den("boss", "1", 13, 2))
	ann, began := g.Join("ann"), g.Now()
	for _, npc := range append(g.Entities("field", "skeleton"), g.Entities("field", "boss")...) {
		slay(t, g, ann, npc.ID)
	}
	if took := g.Now().Sub(began); took > time.Minute || ann.Int("level") != 2 {
		t.Errorf("it took %v, and ann is of level %d", took, ann.Int("level"))
	}
}

func TestLootWaitsForAnInventoryAndComesOnce(t *testing.T) {
	g := start(t, nil, den("wolf", "2", 4, 2))
	ann := g.Join("ann")
	for _, wolf := range g.Entities("field", "wolf") {
		slay(t, g, ann, wolf.ID)
	}
	g.Crash()
	if err := g.Load("../inventory"); err != nil {
		t.Fatal(err)
	}
	ann = g.Join("ann")
	g.Advance(20 * time.Second)
	if pelts := ann.Int("bag/pelt"); pelts != 2 {
		t.Errorf("ann has %d pelts", pelts)
	}
}

func TestLootWaitsForRoomInAFullBagAndComesOnce(t *testing.T) {
	g := start(t, []string{"../inventory"}, den("wolf", "2", 4, 2))
	ann := g.Join("ann")
	for i := range ann.Int("bag_slots") - 1 {
		ann.Set(fmt.Sprint("bag/junk", i), 1)
	}
	for _, wolf := range g.Entities("field", "wolf") {
		slay(t, g, ann, wolf.ID)
	}
	ann.Leave()
	ann = g.Join("ann")
	if g.Advance(11 * time.Second); ann.Int("bag/pelt") != 0 || ann.Int("gold") != 106 {
		t.Fatalf("with a full bag ann has %v", ann.Entity().Attributes)
	}
	enginetest.Do(ann, &messages.Discard{Items: map[string]int64{"junk0": 1}})
	if g.Advance(11 * time.Second); ann.Int("bag/pelt") != 2 || ann.Int("gold") != 106 || len(enginetest.All[messages.Looted](ann.Take())) != 1 {
		t.Errorf("ann has %v", ann.Entity().Attributes)
	}
}

func TestLootFromAMirrorComesHomeOnce(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../spawns", "../monster", "../inventory", "../rules"},
		Settings: "[[scene]]\nname = 'town'\nmaps = ['town.tmx']\n[[template]]\nname = 'battleground'\nmaps = ['pit.tmx']",
		Files: map[string]string{
			"maps/town.tmx": enginetest.Map(enginetest.Field(3, 3)),
			"maps/pit.tmx":  enginetest.Map(enginetest.Field(2, 2), den("wolf", "1", 1, 1)),
		},
	})
	ann, m := g.Join("ann"), g.Matchmaker()
	ann.Set("hp", 50)
	m.File("battleground", nil, 10)
	m.File("battleground", nil, 10)
	g.Skip(10 * time.Second)
	m.Open(m.Round()[0], []string{"bag/potion"}, ann)
	g.Until("the wolf has bitten", func() bool { return ann.Int("hp") == 97 })
	enginetest.Do(ann, &messages.UsePotion{})
	wolf, _ := ann.Seen("wolf")
	for range 3 {
		enginetest.Do(ann, &messages.Attack{Target: wolf.ID})
		g.Advance(time.Second)
	}
	if _, alive := ann.Seen("wolf"); alive || ann.Int("bag/potion") != 1 || ann.Int("bag/pelt") != 0 {
		t.Fatalf("on the mirror ann has %v", ann.Entity().Attributes)
	}
	ann.Leave()
	ann = g.Join("ann")
	if g.Advance(6 * time.Second); ann.Int("bag/pelt") != 1 || ann.Int("gold") != 103 || ann.Int("xp") != 0 {
		t.Errorf("at home ann has %v", ann.Entity().Attributes)
	}
}

func TestAPlayerWhoDiesTwiceBeforeRespawningWalksAgain(t *testing.T) {
	g := start(t, nil)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Set("team", "red")
	bob.Set("team", "blue")
	for range 2 {
		bob.Set("hp", 5)
		enginetest.Do(ann, &messages.Attack{Target: bob.Entity().ID})
		g.Advance(time.Second)
	}
	g.Advance(respawnAfter)
	bob.Move(9.5, 2.5)
	if g.Advance(5 * time.Second); bob.Entity().X != 9.5 {
		t.Errorf("bob is %+v", bob.Entity())
	}
}

func TestAnAttackNeedsAnEnemyInReachAndSightAndARestedArm(t *testing.T) {
	g := start(t, nil, den("boar", "1", 3.5, 5.5))
	ann, bob, boar := g.Join("ann"), g.Join("bob"), g.Entities("field", "boar")[0].ID
	try := func(target uint64, want string) {
		t.Helper()
		if got := enginetest.Ask(ann, &messages.Attack{Target: target}).Refused(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	try(0, "there is nothing to attack")
	try(999, "there is nothing to attack")
	try(ann.Entity().ID, "that is no enemy")
	try(bob.Entity().ID, "that is no enemy")
	try(boar, "out of reach")
	ann.Walk(3.5, 3.5)
	try(boar, "a wall is in the way")
	ann.Walk(2.5, 5.5)
	try(boar, "")
	try(boar, "not ready yet")
}

func TestADeadPlayerStandsAndThenRespawnsAtTheirBase(t *testing.T) {
	g := start(t, nil, enginetest.Zone{Name: "blue", Kind: "base", X: 30, Y: 6, Width: 1, Height: 1})
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Set("team", "red")
	bob.Set("team", "blue")
	bob.Set("hp", 5)
	enginetest.Do(ann, &messages.Attack{Target: bob.Entity().ID})
	bob.Move(9, 2)
	if got := enginetest.Ask(bob, &messages.Attack{Target: ann.Entity().ID}).Refused(); got != "you are dead" || bob.Entity().X != 2.5 {
		t.Errorf("dead bob got %q and is at %+v", got, bob.Entity())
	}
	g.Advance(respawnAfter)
	if e := bob.Entity(); e.X != 30.5 || e.Attributes.Int("hp") != 100 {
		t.Errorf("bob is %+v", e)
	}
	if bob.Walk(20.5, 6.5); bob.Entity().X != 20.5 {
		t.Error("bob cannot walk again")
	}
}

func TestAPotionHealsOnlyIfThereIsOne(t *testing.T) {
	ann := start(t, []string{"../inventory"}).Join("ann")
	ann.Set("hp", 10)
	ann.Set("bag/potion", 1)
	enginetest.Do(ann, &messages.UsePotion{})
	if enginetest.Ask(ann, &messages.UsePotion{}).Refused() == "" || ann.Int("hp") != 10+potionHealth {
		t.Errorf("ann has %v", ann.Entity().Attributes)
	}
}

func TestBadStatsRefuseTheLoad(t *testing.T) {
	g := start(t, nil)
	for _, text := range []string{`{"wolf": {"hp": 0}}`, `{"wolf": {"hp": 1, "loot": {"pelt": -1}}}`, `{"wolf": {"hp": 1, "damgae": 9}}`, `{"wolf"`} {
		if err := g.LoadData("combat", map[string]string{"npcs.json": text}); err == nil || !strings.Contains(err.Error(), "npcs.json") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAPotionIsNotWastedOnTheUnhurt(t *testing.T) {
	ann := start(t, []string{"../inventory"}).Join("ann")
	if got := enginetest.Ask(ann, &messages.UsePotion{}); !got.RefusedAs(messages.RefusalUnhurt) || ann.Int("bag/potion") != 2 {
		t.Errorf("ann got %v, and has %d potions", got, ann.Int("bag/potion"))
	}
}

func TestASwordAddsToABlowAndAShieldTakesFromIt(t *testing.T) {
	g := start(t, nil)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Set("team", "red")
	bob.Set("team", "blue")
	strike := func(want int64) {
		t.Helper()
		g.Advance(time.Second)
		if hit := enginetest.Last[messages.Struck](enginetest.Do(ann, &messages.Attack{Target: bob.Entity().ID})); hit.Damage != want {
			t.Errorf("the blow did %d, want %d", hit.Damage, want)
		}
	}
	strike(10)
	ann.Set("bag/sword", 2)
	strike(15)
	bob.Set("bag/shield", 1)
	strike(13)
}
