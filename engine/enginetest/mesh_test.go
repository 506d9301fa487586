package enginetest_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

// onBridge starts a game on a field with a deck across it at the height 4, and a template with the same mesh.
func onBridge(t *testing.T, setUp string) game {
	files := map[string]string{}
	for _, name := range []string{"bridge.obj", "bridge.obj.toml"} {
		text, err := os.ReadFile("../../maps/mesh/testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		files["maps/"+name] = string(text)
	}
	settings := "[defaults]\nview_radius = 100\nmax_in_view = 300\n[[scene]]\nname = 'home'\nmaps = ['bridge.obj']\n[[template]]\nname = 'cave'\nmaps = ['bridge.obj']"
	g := game{enginetest.New(t, enginetest.Options{Settings: settings, Files: files, Modules: []string{"testdata/a"}}), t}
	g.setUp("a", basic+setUp)
	return g
}

func TestAPlayerWalksOntoABridgeThroughItsZonesAndIsSavedThere(t *testing.T) {
	g := onBridge(t, "onzone")
	ann := g.Join("ann")
	g.hears(ann, "in Camp")
	ann.WalkTo(-1, -3, 4)
	g.hears(ann, "out Camp", "in Toll", "out Toll")
	g.asks(ann, "where; centre Toll; nearest -1 -3 0; nearest -3 -12^4 2", "bridge {-1 -3 4}", "{0 16 5} 3.5 6.5", "{-1 -3} 0 true", "{-2 -12 4} 4 true")
	if seen, _ := g.Join("bob").Seen("ann"); seen.X != -1 || seen.Y != -3 || seen.Height != 4 {
		t.Errorf("bob sees ann as %+v", seen)
	}

	ann.Do(do, "instance one")
	g.Until("ann is in the cave", func() bool { return ann.Entity().Scene != "home" })
	ann.Do(do, "shut Toll; exit")
	g.Until("ann is home", func() bool { return ann.Entity().Scene == "home" })
	g.Restart(time.Minute)
	ann = g.Join("ann")
	ann.Take()
	g.asks(ann, "where", "bridge {-1 -3 4}")
	ann.Walk(1, 5)
	g.asks(ann, "where", "bridge {1 5 4}")
}

func TestSightShotsAndSearchesKeepToTheirFloor(t *testing.T) {
	g := onBridge(t, "onhit")
	ann := g.Join("ann")
	g.asks(ann, "spawn above 0 3^4; spawn below 0 5; as above {body 0.5}; as below {body 0.5}; teleport {} 0 -1")
	g.asks(ann, "sight 0 0 0 5; sight 0 0 0 5^4; sight 0 0^4 0 5^4; sight -22 0 -22 16^4", "true", "false", "true", "true")
	g.asks(ann, "circle 0 0 9; circle 0 0^4 9; rectangle -1 0 2 6", "[below]", "[above]", "[above below]")
	g.asks(ann, "cast 1.5707963 20; teleport {} 0 -1^4; cast 1.5707963 20", "below 0.00 4.50", "above 0.00 2.50")
	ann.Do(do, "teleport {} 0 -1; launch 1.5707963 20 0 50")
	g.Step(5)
	g.asks(ann, "cast 3.14159265 40", "wall -24.00 -1.00")
}

func TestADoorOnAMeshStopsWalkersAndSightAndIsLookedBackThrough(t *testing.T) {
	g := onBridge(t, "onarrive")
	ann := g.Join("ann")
	g.asks(ann, "teleport {} -10 16^4; goto 0 0^4")
	g.asks(ann, "shut Toll; sight -10 16^4 1 16^4", "false", "failed")
	g.asks(ann, "open Toll; teleport {} 1 16^4")
	g.Step(10)
	ann.SetLag(200 * time.Millisecond)
	ann.Send(do, "shut Toll")
	g.Step(1)
	g.asks(ann, "seensight -10 16^4 1 16^4; sight -10 16^4 1 16^4; where", "true", "false", "bridge {1 14 4}")
	if reason := ann.Ask(do, "block 1 1").Refused(); !strings.Contains(reason, "block one of its zones") {
		t.Errorf("a cell of a mesh is refused with %q", reason)
	}
	if reason := ann.Ask(do, "shut Camp").Refused(); !strings.Contains(reason, "resize it") {
		t.Errorf("a zone without polygons is refused with %q", reason)
	}
}

func TestAnNPCSensesOnlyItsOwnFloorAndIsToldHeights(t *testing.T) {
	g := onBridge(t, "guards")
	ann := g.Join("ann")
	ann.Do(do, "teleport {} 0 1; guard gil 0 -4^4")
	g.Advance(2 * time.Second)
	g.hears(ann)
	ann.Do(do, "teleport {} 0 1^4")
	g.Advance(2 * time.Second)
	g.hears(ann, "0 4 4 4")
}

func TestAWalkersCostsChooseItsWayOnAMesh(t *testing.T) {
	g := onBridge(t, "onarrive")
	ann := g.Join("ann")
	g.asks(ann, "teleport {} 0 -11^4; pathto 0 -7", "[{0 -11 4} {0 -12 4} {0 -8} {0 -7}]")
	if long := ann.Ask(do, "walker 1 5 inf; pathto 0 -7").Texts(say)[0]; !strings.Contains(long, "{-20 14 4}") {
		t.Errorf("one who keeps off the link goes %s", long)
	}
	g.asks(ann, "teleport {} 0 0; walker 1 PLANKS inf; goto -10 16^4", "failed")
	if reason := ann.Ask(do, "walker 1 planks 0").Refused(); !strings.Contains(reason, "give at least") {
		t.Errorf("a cost of 0 is refused with %q", reason)
	}
}
