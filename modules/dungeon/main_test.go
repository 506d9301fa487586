package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

const goToScene = 5001 // of the relay

func start(t *testing.T, more ...string) *enginetest.Game {
	return enginetest.Start(t, append(more, ".", "../combat", "../inventory", "../internal/testdata/relay")...)
}

func enter(g *enginetest.Game, p *enginetest.Player) string {
	p.Do(goToScene, "forest")
	p.Move(31, 15)
	g.Until("the dungeon opens", func() bool { return p.Entity().Map == "dungeon" })
	g.Step(3)
	return p.Entity().Scene
}

func slay(g *enginetest.Game, p *enginetest.Player, typ string) {
	scene := p.Entity().Scene
	g.Until("every "+typ+" is dead", func() bool {
		monsters := g.Entities(scene, typ)
		if len(monsters) == 0 {
			return true
		}
		me, foe := p.Entity(), monsters[0]
		for _, other := range monsters {
			if math.Hypot(other.X-me.X, other.Y-me.Y) < math.Hypot(foe.X-me.X, foe.Y-me.Y) {
				foe = other
			}
		}
		p.Move(foe.X, foe.Y)
		enginetest.Send(p, &messages.Attack{Target: foe.ID})
		g.Advance(500 * time.Millisecond)
		return false
	})
	g.Step(6)
}

func wantDelve(t *testing.T, p *enginetest.Player, stage string, left int64) {
	t.Helper()
	me, _ := p.Seen(p.Name)
	if got := messages.PlayerOf(me).Dungeon(); got.Stage != stage || got.Left != left {
		t.Fatalf("%s is told %+v, want %q with %d left", p.Name, got, stage, left)
	}
}

func TestANewcomerCanClearTheDungeonAloneAndIsPaidOnce(t *testing.T) {
	g := start(t, "../monster")
	ann := g.Join("ann")
	first := enter(g, ann)
	wantDelve(t, ann, "guards", 3)
	if ann.Walk(35.5, 12.5); ann.Entity().X > 27 || len(g.Entities(first, game.Door)) != 2 {
		t.Fatalf("the door is not shut: ann is at %+v", ann.Entity())
	}
	slay(g, ann, "skeleton")
	wantDelve(t, ann, "boss", 1)
	if len(g.Entities(first, game.Door)) != 0 {
		t.Error("the door is still drawn")
	}
	slay(g, ann, "boss")
	wantDelve(t, ann, "cleared", 0)
	gold := ann.Int("gold")
	if err := g.LoadData("dungeon", map[string]string{"forces": "a swap"}); err != nil {
		t.Fatal(err)
	}
	g.Advance(time.Second)
	if got := enginetest.All[messages.DungeonCleared](ann.Take()); len(got) != 1 || gold < 200 || ann.Int("gold") != gold || len(g.Entities(first, "skeleton")) != 0 {
		t.Fatalf("rewards %v; gold %d, and %d after a swap", got, gold, ann.Int("gold"))
	}

	ann.Walk(42.5, 11.5)
	g.Step(6)
	if e := ann.Entity(); e.Scene != "forest" || e.Y < 16 || e.Y > 19 {
		t.Fatalf("the exit led to %+v", e)
	}
	wantDelve(t, ann, "", 0)
	if again := enter(g, ann); again == first {
		t.Error("the second visit found the cleared dungeon")
	}
	wantDelve(t, ann, "guards", 3)
}

func TestAPartyTravelsTogetherAndAFullBagKeepsItsReward(t *testing.T) {
	g := start(t, "../party", "../monster")
	ann, bob, cy := g.Join("ann"), g.Join("bob"), g.Join("cy")
	enginetest.Do(ann, &messages.PartyInvite{Name: "bob"})
	enginetest.Do(bob, &messages.PartyAccept{Player: ann.ID})
	scene := enter(g, ann)
	if call := enginetest.Last[messages.DungeonCall](bob.Take()); call == nil || call.By != "ann" || bob.Entity().Scene != "town" {
		t.Fatalf("bob was told %+v, and is in %s", call, bob.Entity().Scene)
	}
	if got := enginetest.Ask(cy, &messages.DungeonFollow{}); !got.RefusedAs(messages.RefusalNotCalled) {
		t.Errorf("cy, whom nobody has called, got %v", got)
	}
	enginetest.Do(bob, &messages.DungeonFollow{})
	if bob.Entity().Scene != scene || enter(g, cy) == scene {
		t.Fatalf("ann is in %s, her party's bob in %s and the stranger cy in %s", scene, bob.Entity().Scene, cy.Entity().Scene)
	}
	bob.Set("bag/potion", nil)
	for i := range 20 {
		bob.Set("bag/"+strings.Repeat("x", i+1), 1)
	}
	slay(g, ann, "skeleton")
	slay(g, ann, "boss")
	annHad := ann.Int("gold")
	if bob.Int("gold") != 100 {
		t.Fatalf("bob's bag is full, and he has %d gold", bob.Int("gold"))
	}
	enginetest.Do(bob, &messages.DungeonLeave{})
	bob.Set("bag/x", nil)
	g.Until("bob is paid", func() bool { g.Step(20); return bob.Int("gold") == 200 })
	if bob.Entity().Scene != "town" || bob.Int("bag/potion") != 2 || ann.Int("gold") != annHad || ann.Entity().Scene != scene || cy.Int("gold") != 100 {
		t.Errorf("ann %+v\nbob %+v", ann.Entity(), bob.Entity())
	}
	if enginetest.Ask(bob, &messages.DungeonLeave{}).Refused() == "" {
		t.Error("bob left a dungeon that he was not in")
	}
}
