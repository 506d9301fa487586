package enginetest_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

// river has a bank from x = -30 to -8 and one from 8 to 30, and between them a bridge that is 5 wide and rises to 2.
const river = `v -30 0 -15
v -8 0 -15
v -8 0 15
v -30 0 15
f 1 2 3 4
v 8 0 -15
v 30 0 -15
v 30 0 15
v 8 0 15
f 5 6 7 8
v -8 0 -2.5
v -8 0 2.5
v 0 2 -2.5
v 0 2 2.5
v 8 0 -2.5
v 8 0 2.5
f 9 11 12 10
f 11 13 14 12
`

// onBothKinds runs a test on the river as a mesh and as a grid. at writes a point of the mesh as the map has it.
func onBothKinds(t *testing.T, test func(t *testing.T, open func(setUp string) game, at func(x, y float64) string)) {
	var rows []string
	for y := range 30 {
		water := "################"
		if y >= 13 && y < 18 {
			water = "................"
		}
		rows = append(rows, strings.Repeat(".", 22)+water+strings.Repeat(".", 22))
	}
	for name, kind := range map[string]struct {
		file, text string
		x, y       float64
	}{"mesh": {"river.obj", river, 0, 0}, "grid": {"river.tmx", enginetest.Map(strings.Join(rows, " ")), 30.0625, 15.5}} {
		t.Run(name, func(t *testing.T) {
			open := func(setUp string) game {
				g := game{enginetest.New(t, enginetest.Options{
					Settings: "[defaults]\nview_radius = 100\nmax_in_view = 300\n[[scene]]\nname = 'home'\nmaps = ['" + kind.file + "']",
					Files:    map[string]string{"maps/" + kind.file: kind.text}, Modules: []string{"testdata/a"},
				}), t}
				g.setUp("a", basic+setUp)
				return g
			}
			test(t, open, func(x, y float64) string { return fmt.Sprint(x+kind.x, " ", y+kind.y) })
		})
	}
}

const room = 0.4

// overlaps counts the pairs that are nearer than their radii allow, of those that suit.
func overlaps(list []enginetest.Entity, suits func(enginetest.Entity) bool) (pairs int) {
	for i, a := range list {
		for _, b := range list[:i] {
			if math.Hypot(a.X-b.X, a.Y-b.Y) < 2*room-0.01 && suits(a) && suits(b) {
				pairs++
			}
		}
	}
	return pairs
}

func anyone(enginetest.Entity) bool     { return true }
func underWay(e enginetest.Entity) bool { return e.Moving }

func TestTwoHundredCrossABridgeBothWaysAndAllArrive(t *testing.T) {
	onBothKinds(t, func(t *testing.T, open func(string) game, at func(x, y float64) string) {
		cross := func(radius float64) (bytes, collisions, ticks int) {
			g := open("onarrive")
			ann := g.Join("ann")
			var spawn, march strings.Builder
			for i := range 200 {
				side := float64(1 - i%2*2)
				x, y := side*(12+1.5*float64(i/20)), 1.5*float64(i/2%10)-7
				fmt.Fprintf(&spawn, "spawn n%d %s; ", i, at(x, y))
				fmt.Fprintf(&march, "crowd %v; goto %s|", radius, at(-x, y))
			}
			ann.Do(do, spawn.String())
			before, starts := ann.ViewBytes(), g.Entities("home", "thing")
			ann.Do(do, "each {"+march.String()+"}")
			list := g.Entities("home", "thing")
			for ; slices.ContainsFunc(list, underWay) && ticks < 2000; list = g.Entities("home", "thing") {
				g.Step(2)
				ticks, collisions = ticks+2, collisions+overlaps(list, underWay)
			}
			for i, e := range list {
				if math.Abs(e.X-starts[i].X) < 23 || e.Moving {
					t.Fatalf("%s has come from %v to %+v", e.Name, starts[i].X, e)
				}
			}
			if radius > 0 && overlaps(list, anyone) > 0 {
				t.Errorf("%d pairs stand in each other", overlaps(list, anyone))
			}
			return ann.ViewBytes() - before, collisions, ticks
		}
		alone, before, soonest := cross(0)
		together, after, ticks := cross(room)
		t.Logf("without crowds: %d bytes, %d overlaps, %d ticks; with them: %d, %d and %d", alone, before, soonest, together, after, ticks)
		t.Logf("crowds cost %.2f times the bytes", float64(together)/float64(alone))
		if together > 2*alone || after > before/20 {
			t.Error("crowds cost too much, or keep too few apart")
		}
	})
}

func TestTwentyAttackersSurroundAPlayerWithoutOverlapping(t *testing.T) {
	onBothKinds(t, func(t *testing.T, open func(string) game, at func(x, y float64) string) {
		attack := func(radius float64) (bytes int, attackers []enginetest.Entity, player enginetest.Entity) {
			g := open("guards")
			ann := g.Join("ann")
			ann.Do(do, fmt.Sprintf("teleport {} %s; crowd %v", at(-20, 0), radius))
			script := ""
			for i := range 20 {
				script += fmt.Sprintf("npc %s {crowd %v} attacker; ", at(-28+float64(i%5), 9+float64(i/5)), radius)
			}
			ann.Send(do, script)
			g.Step(1)
			before := ann.ViewBytes()
			g.Advance(20 * time.Second)
			g.hears(ann)
			return ann.ViewBytes() - before, g.Entities("home", "npc"), ann.Entity()
		}
		alone, heap, _ := attack(0)
		together, ring, ann := attack(room)
		t.Logf("without crowds: %d bytes and %d overlaps; with them: %d bytes", alone, overlaps(heap, anyone), together)
		t.Logf("crowds cost %.2f times the bytes", float64(together)/float64(alone))
		quarters, inRange := map[[2]bool]bool{}, 0
		for _, e := range ring {
			distance := math.Hypot(e.X-ann.X, e.Y-ann.Y)
			quarters[[2]bool{e.X > ann.X, e.Y > ann.Y}] = true
			if distance <= 1.5 {
				inRange++
			}
			if e.Moving || distance > 3.5 {
				t.Errorf("an attacker is %.1f away: %+v", distance, e)
			}
		}
		if n := overlaps(append(ring, ann), anyone); n > 0 || len(quarters) < 4 || inRange < 7 || together > 2*alone {
			t.Errorf("%d pairs overlap, and %d are in range, on %d sides", n, inRange, len(quarters))
		}
	})
}

func TestThoseWhoBlockAreWalkedAroundOrStopTheWalk(t *testing.T) {
	onBothKinds(t, func(t *testing.T, open func(string) game, at func(x, y float64) string) {
		g := open("onarrive")
		ann := g.Join("ann")
		walk := func(want string) {
			t.Helper()
			ann.Do(do, fmt.Sprintf("teleport {} %s; crowd 0.4; goto %s", at(-12, 0), at(12, 0)))
			g.Advance(8 * time.Second)
			g.hears(ann, want)
		}
		ann.Do(do, fmt.Sprintf("npc %s {crowd 0.9 blocks}; npc %s {crowd 0.9 blocks}", at(-6, 0), at(-6, 1.7)))
		walk("arrived")
		ann.Do(do, fmt.Sprintf("npc %s {crowd 0.9 blocks}", at(-6, -1.7)))
		walk("failed")
		stopped := ann.Entity()
		ann.Steer(0)
		g.Advance(time.Second)
		if e, guard := ann.Entity(), g.Entities("home", "npc")[0]; e.Moving || e.X > guard.X-1.2 || e.X < stopped.X {
			t.Errorf("ann has steered to %+v", e)
		}
		ann.Take()
		ann.Do(do, "crowd 0; goto "+at(12, 0))
		g.Advance(8 * time.Second)
		g.hears(ann, "arrived")
	})
}

func TestThoseWhoAreSpawnedOnOnePointOrSentToOneStandApart(t *testing.T) {
	onBothKinds(t, func(t *testing.T, open func(string) game, at func(x, y float64) string) {
		g := open("")
		ann := g.Join("ann")
		ann.Do(do, strings.Repeat(fmt.Sprintf("npc %s {crowd 0.4}; npc %s {crowd 0.4; goto %s};", at(-29, -14), at(20, 9), at(0, 0)), 20))
		g.Advance(30 * time.Second)
		if list := g.Entities("home", "npc"); overlaps(list, anyone) > 0 || slices.ContainsFunc(list, underWay) {
			t.Errorf("%d pairs stand in each other", overlaps(list, anyone))
		}
	})
}

func TestAWideWalkerTakesTheWideGateAndAnotherKeepsOutOfTheSwamp(t *testing.T) {
	swamp := enginetest.Zone{X: 3, Y: 0, Width: 3, Height: 3, Properties: map[string]string{"path_area": "swamp"}}
	picture := "....#.... ......... ....#.... ....#.... ......... ......... ........."
	g := game{enginetest.New(t, enginetest.Options{
		Settings: "[[scene]]\nname = 'home'\nmaps = ['gates.tmx']",
		Files:    map[string]string{"maps/gates.tmx": enginetest.Map(picture, swamp)}, Modules: []string{"testdata/a"},
	}), t}
	g.setUp("a", basic)
	ann := g.Join("ann")
	g.asks(ann, "teleport {} 1.5 1.5; pathto 7.5 1.5", "[{1.5 1.5} {7.5 1.5}]")
	g.asks(ann, "walker 3 swamp 1; pathto 7.5 1.5", "[{1.5 1.5} {2.5 5.5} {6.5 5.5} {7.5 1.5}]")
	if got := ann.Ask(do, "walker 1 swamp 20; pathto 7.5 1.5").Texts(say)[0]; !strings.Contains(got, " 4.5}") {
		t.Errorf("one who dislikes the swamp goes %s", got)
	}
}
