package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

func start(t *testing.T, modules []string, zones ...enginetest.Zone) *enginetest.Game {
	g := enginetest.New(t, enginetest.Options{
		Modules:  append(modules, "."),
		Settings: "[[scene]]\nname = 'field'\nmaps = ['field.tmx']",
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(8, 8), zones...)},
	})
	g.Step(1)
	return g
}

func expect(t *testing.T, g *enginetest.Game, typ string, want int) {
	t.Helper()
	if got := len(g.Entities("field", typ)); got != want {
		t.Fatalf("%d of type %q, want %d", got, typ, want)
	}
}

func TestAZoneKeepsItsCountThroughDeathsSwapsAndRestarts(t *testing.T) {
	g := start(t, []string{"../combat"}, enginetest.Zone{Name: "wolf", Kind: "spawn", X: 4, Y: 4, Width: 1, Height: 1, Properties: map[string]string{"count": "3", "respawn": "5"}})
	expect(t, g, "wolf", 3)
	ann := g.Join("ann")
	ann.Set("damage", 1000)
	enginetest.Do(ann, &messages.Attack{Target: g.Entities("field", "wolf")[0].ID})
	if err := g.LoadData("spawns", map[string]string{"other": "version"}); err != nil {
		t.Fatal(err)
	}
	g.Advance(4 * time.Second)
	expect(t, g, "wolf", 2)
	g.Advance(2 * time.Second)
	expect(t, g, "wolf", 3)
	if g.Unload("spawns") != nil || g.Load(".") != nil {
		t.Fatal("cannot reload")
	}
	g.Advance(2 * time.Second)
	expect(t, g, "wolf", 3)
	g.Restart(time.Minute)
	g.Step(1)
	expect(t, g, "wolf", 3)
}

func TestNightZonesFollowThePhase(t *testing.T) {
	g := start(t, []string{"testdata/sun"},
		enginetest.Zone{Name: "wraith", Kind: "spawn", X: 1, Y: 1, Properties: map[string]string{"when": "night"}},
		enginetest.Zone{Name: "boar", Kind: "spawn", X: 1, Y: 1, Properties: map[string]string{"when": "day"}})
	expect(t, g, "wraith", 0)
	expect(t, g, "boar", 1)
	g.Join("ann").Do(5000, "night")
	g.Advance(time.Second)
	expect(t, g, "wraith", 1)
	expect(t, g, "boar", 0)
}

func TestZonesWithoutSizeNameOrGoodPropertiesStillSpawn(t *testing.T) {
	g := start(t, nil,
		enginetest.Zone{Kind: "spawn"},
		enginetest.Zone{Name: "Maggots", Kind: "SPAWN", X: 2, Y: 2, Properties: map[string]string{"count": "many"}})
	expect(t, g, "npc", 1)
	expect(t, g, "Maggots", 1)
	if !strings.Contains(g.Log(), `count is \"many\"`) {
		t.Error("the log lacks a warning")
	}
}

func TestAZoneMayHoldTheMostNPCs(t *testing.T) {
	g := start(t, []string{"../combat"}, enginetest.Zone{Name: "wolf", Kind: "spawn", Width: 8, Height: 8, Properties: map[string]string{"count": "1000"}})
	g.Advance(3 * time.Second)
	expect(t, g, "wolf", maxCount)
}

func TestThousandsOfZonesSpawnEvenIfAllHaveAMistake(t *testing.T) {
	zones := make([]enginetest.Zone, 6000)
	for i := range zones {
		zones[i] = enginetest.Zone{
			Name: "wolf", Kind: "spawn", X: float64(i % 120), Y: float64(i / 120), Width: 1, Height: 1,
			Properties: map[string]string{"respawn": "soon"},
		}
	}
	g := enginetest.New(t, enginetest.Options{
		Modules: []string{"."}, Files: map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(120, 50), zones...)},
		Settings: "scene = [{name = 'field', maps = ['field.tmx']}]",
	})
	g.Step(1)
	expect(t, g, "wolf", len(zones))
}

func TestAZoneOnAMeshStocksItsOwnFloorWithACrowd(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{
		Modules: []string{"."}, Settings: "[[scene]]\nname = 'field'\nmaps = ['field.obj']",
		Files: map[string]string{
			"maps/field.obj":      "v -9 0 0\nv 0 0 0\nv 0 0 9\nv -9 0 9\nf 1 2 3 4\nv -9 4 0\nv 0 4 0\nv 0 4 9\nv -9 4 9\nf 5 6 7 8\n",
			"maps/field.obj.toml": "[[zone]]\nname = 'wolf'\nkind = 'spawn'\ncenter = [-5, 4, 5]\nproperties = {count = 8, crowd = 0.4}",
		},
	})
	g.Advance(5 * time.Second)
	expect(t, g, "wolf", 8)
	wolves := g.Entities("field", "wolf")
	for i, wolf := range wolves {
		if wolf.Height != 4 || math.Hypot(wolf.X+5, wolf.Y-5) > 3 {
			t.Errorf("a wolf is at %+v", wolf)
		}
		for _, other := range wolves[:i] {
			if math.Hypot(wolf.X-other.X, wolf.Y-other.Y) < 0.8 {
				t.Errorf("two wolves stand in each other at %v, %v", wolf.X, wolf.Y)
			}
		}
	}
}
