package enginetest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func (g game) refuses(err error, words ...string) {
	g.t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			g.t.Fatalf("got %v, want an error with %q", err, word)
		}
	}
}

func TestAModulesSettingsSwapAndRollBackByThemselves(t *testing.T) {
	conform(t, []string{basic + "dislike free"}, func(t *testing.T, g game) {
		ann := g.Join("ann")
		g.ok(g.Redesign(settings+"[module.a.settings]\nprice = 5", nil))
		g.asks(ann, "add gold 1; settings", `{"price":5}`)
		g.refuses(g.Redesign(settings+"[module.a.settings]\ntax = 1\nprice = 'free'", nil), "hotbay.toml:21: ", "the price is wrong")
		g.setUp("a", basic)
		g.ok(g.Rollback("a"))
		g.asks(ann, "settings", `{"price":5}`)
		g.ok(g.Rollback("hotbay.toml"))
		g.asks(ann, "settings; get gold", "{}", "1")
	})
}

func TestLimitsOfModulesAndScenesSwap(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, basic)
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Walk(20.5, 2.5)
	g.equal("whom ann sees", len(ann.Sees())-1, 0)
	g.ok(g.Redesign(strings.Replace(settings, "view_radius = 10", "view_radius = 30\nspeed = 9", 1)+"[limits]\nfuel = 100", nil))
	g.Step(1)
	g.equal("whom ann sees", len(ann.Sees())-1, 1)
	bob.Move(40.5, 2.5)
	g.Advance(time.Second)
	g.equal("where bob is after a second", int(bob.Entity().X), 29)
	g.asks(ann, "say hi", "refused: fault")
	g.ok(g.Rollback("hotbay.toml"))
	g.asks(ann, "say hi", "hi")
	g.equal("whom ann sees", len(ann.Sees())-1, 0)
}

func fieldWith(wallX int, zones ...enginetest.Zone) map[string]string {
	row := strings.Repeat(".", 60)
	walled := row[:wallX] + "#" + row[wallX+1:]
	zones = append(zones, enginetest.Zone{Name: "origin", Kind: "start", X: 2, Y: 2, Width: 1, Height: 1})
	return map[string]string{"maps/field.tmx": enginetest.Map(strings.Repeat(walled+"\n", 9)+row, zones...)}
}

func TestAChangedMapMovesOutWhoStandsInAWallAndFindsPathsAndZonesAgain(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onarrive")
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Walk(10.5, 2.5)
	g.asks(ann, "block 5 8")
	bob.Move(15.5, 2.5)
	g.Step(2)
	g.ok(g.Redesign(settings, fieldWith(10)))
	g.Step(1)
	if at := ann.Entity(); int(at.X) == 10 {
		t.Errorf("ann stands in the wall, at %v", at)
	}
	lowest := 0.0
	g.Until("bob is there", func() bool {
		lowest = max(lowest, bob.Entity().Y)
		return bob.Entity().X > 15.4
	})
	if lowest < 9 {
		t.Errorf("bob has walked through the wall, no lower than %v", lowest)
	}
	g.Step(5)
	ann.Take()
	g.asks(ann, "sight 4.5 8.5 6.5 8.5; sight 9.5 2.5 11.5 2.5", "false", "false")
	g.ok(g.Rollback("map:field"))
	g.asks(ann, "sight 4.5 8.5 6.5 8.5; sight 9.5 2.5 11.5 2.5", "false", "true")
}

func TestAChangedMapRaisesOnlyTheEventsOfZonesThatDiffer(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onzone")
	stays, goes := enginetest.Zone{Name: "stays", Width: 5, Height: 5}, enginetest.Zone{Name: "goes", Width: 5, Height: 5}
	g.ok(g.Redesign(settings, fieldWith(10, stays, goes)))
	ann := g.Join("ann")
	ann.Take()
	goes.Name = "comes"
	g.ok(g.Redesign(settings, fieldWith(11, stays, goes)))
	g.Step(1)
	g.hears(ann, "out goes", "in comes")
}

func TestMapsAreAddedReorderedAndRemovedUnderPlayers(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann, bob := g.Join("ann"), g.Join("bob")
	g.asks(bob, "teleport maze 0.5 0.5")
	g.ok(g.Redesign(strings.Replace(settings, `"field.tmx", "maze.tmx"`, `"maze.tmx", "field.tmx"`, 1), nil))
	g.asks(ann, "where", "field {2.5 2.5}")
	g.asks(bob, "where", "maze {0.5 0.5}")
	g.ok(g.Redesign(strings.Replace(settings, `, "maze.tmx"`, "", 1), nil))
	g.asks(bob, "where", "field {2.5 2.5}")
	g.equal("whom ann sees", len(ann.Sees())-1, 1)
}

func TestASceneIsAddedAndRemovedAndKeepsItsStore(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	more := settings + "[[scene]]\nname = 'moon'\nmaps = ['moon.tmx']"
	g.ok(g.Redesign(more, map[string]string{"maps/moon.tmx": enginetest.Map(enginetest.Field(5, 5))}))
	g.asks(ann, "teleport moon 1.5 1.5")
	g.Step(2)
	g.asks(ann, "put k/flag 1; add gold 3; where", "moon {1.5 1.5}")

	g.ok(g.Rollback("hotbay.toml"))
	g.Advance(time.Second)
	g.asks(ann, "where; get gold", "field {2.5 2.5}", "3")
	g.equal("why her session has ended", ann.Closed(), "")

	g.ok(g.Redesign(more, nil))
	g.asks(ann, "teleport moon 1.5 1.5")
	g.Step(2)
	g.asks(ann, "prefix k/ 9", "k/flag=1")
}
