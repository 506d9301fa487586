package enginetest_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func at(p *enginetest.Player) string {
	e := p.Entity()
	return fmt.Sprintf("%s %.2f %.2f", e.Map, e.X, e.Y)
}

func TestTheServerHoldsTheSpeedHoweverOftenAClientAsks(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	for range 21 {
		for range 5 {
			ann.Move(59.5, 2.5)
			ann.Steer(0)
		}
		g.Step(1)
	}
	g.equal("after a second", at(ann), "field 7.50 2.50")
}

func TestAWalkerGoesAroundWallsAndASteererSlidesAlongThem(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onarrive")
	ann := g.Join("ann")
	ann.Do(do, "teleport maze 0.5 0.5")
	ann.Walk(7.25, 0.75)
	g.equal("past the wall", at(ann), "maze 7.25 0.75")
	ann.Walk(4.5, 0.5)
	g.equal("a click on a wall", at(ann), "maze 5.50 0.50")
	ann.Take()
	ann.Steer(-math.Pi / 4)
	g.Advance(2 * time.Second)
	if e := ann.Entity(); e.Moving || e.X < 8.8 || e.X >= 9 || e.Y > 0.2 {
		t.Errorf("steering into a corner ends at %+v", e)
	}
	g.hears(ann, "failed")
}

func TestAMoveCanBeVetoedOrHaveNoPath(t *testing.T) {
	g := start(t, enginetest.Options{Settings: "path_range = 0"}, basic+"onmove {if rooted 1 {veto rooted}}")
	ann := g.Join("ann")
	ann.Do(do, "teleport maze 0.5 0.5; add rooted 1")
	ann.Walk(2.5, 0.5)
	g.hears(ann, byModule)
	ann.Do(do, "add rooted -1")
	ann.Walk(10.5, 0.5)
	g.hears(ann, refused(protocol.RefusedNoPath))
	g.equal("the position", at(ann), "maze 0.50 0.50")
}

func TestZoneEventsFireForAZoneCrossedWithinOneTick(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onzone {if trap 1 {stop}}")
	ann := g.Join("ann")
	ann.Do(do, "speed 1000")
	ann.Walk(50.5, 2.5)
	g.hears(ann, "out origin", "in thin", "out thin", "in wide", "out wide")
	g.asks(ann, "teleport field 32 5", "in wide")
	g.asks(ann, "teleport field 33 5")
	g.asks(ann, "teleport maze 1 1; add trap 1", "out wide")
	ann.Do(do, "teleport field 50.5 2.5")
	ann.Walk(10.5, 2.5)
	g.equal("stopped by the first zone", at(ann), "field 34.50 2.50")
}

func TestRemovingAnEntityInsideItsZoneEventIsSafe(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onzone {if doomed 1 {remove}}")
	ann := g.Join("ann")
	ann.Do(do, "teleport field 25 5; spawn x 28.5 5.5; as x {add doomed 1; timer t 2000 {fail gone}; goto 50 5}")
	if _, seen := ann.Seen("x"); !seen {
		t.Fatal("ann does not see it")
	}
	g.Advance(3 * time.Second)
	if _, seen := ann.Seen("x"); seen || len(g.Entities("home", "thing")) > 0 {
		t.Error("it is still there")
	}
}

func TestADoorReroutesWalkersInItsOwnSceneAlone(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onarrive")
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Do(do, "teleport field 8.5 7.5")
	ann.Move(14.5, 2.5)
	g.Step(2)
	wall := ""
	for y := range 9 {
		wall += "block 8 " + strconv.Itoa(y) + ";"
	}
	bob.Do(do, wall)
	if e := bob.Entity(); int(e.X) == 8 {
		t.Errorf("bob stands in the door: %+v", e)
	}
	g.Until("ann arrives", func() bool {
		e := ann.Entity()
		if int(e.X) == 8 && e.Y < 9 {
			t.Fatalf("ann walks through the door: %+v", e)
		}
		return !e.Moving
	})
	g.equal("around the door", at(ann), "field 14.50 2.50")
	g.asks(ann, "sight 7.5 2.5 9.5 2.5; nearest 8.5 2.5 0; block 8 9; path 7.5 2.5 9.5 2.5; free 8 2; path 7.5 2.5 9.5 2.5", "false", "{0 0} 0 false", "[]", "[{7.5 2.5} {9.5 2.5}]")

	ann.Do(do, "teleport island 1 1")
	ann.Do(do, "block 4 4")
	bob.Do(do, "instance k")
	g.asks(bob, "sight 3.5 4.5 5.5 4.5", "true")
}

func TestAHiddenEntityLeavesTheViewOfThatViewerAlone(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann, bob, eve := g.Join("ann"), g.Join("bob"), g.Join("eve")
	sees := func(p *enginetest.Player) bool { _, seen := p.Seen("ann"); return seen }
	ann.Do(do, fmt.Sprint("hide ", bob.ID))
	ann.Do(do, "view hello")
	g.hears(bob)
	g.hears(eve, "hello")
	g.equal("who sees ann", []bool{sees(ann), sees(bob), sees(eve)}, []bool{true, false, true})
	ann.Do(do, fmt.Sprint("show ", bob.ID))
	g.equal("bob sees ann again", sees(bob), true)
}

func TestNoMessageIsLostOrReorderedAcrossMapsAndScenes(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann, bob := g.Join("ann"), g.Join("bob")
	var own, sent []string
	for i := range 120 {
		own, sent = append(own, strconv.Itoa(i+1)), append(sent, fmt.Sprint("b", i))
		ann.Send(do, "add n 1; get n; teleport "+[]string{"island", "maze", "field", "island"}[i%4]+" 1 1")
		bob.Send(do, fmt.Sprintf("toplayer %d b%d", ann.ID, i))
		if i%3 == 0 {
			g.Step(1)
		}
	}
	g.Advance(20 * time.Second)
	var gotOwn, gotSent []string
	for _, text := range ann.Take().Texts(say) {
		if text[0] == 'b' {
			gotSent = append(gotSent, text)
		} else {
			gotOwn = append(gotOwn, text)
		}
	}
	g.equal("her answers", gotOwn, own)
	g.equal("bob's messages", gotSent, sent)
}

func TestAnInstanceIsSharedByKeyRejoinedAndFreed(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann, bob, eve := g.Join("ann"), g.Join("bob"), g.Join("eve")
	ann.Walk(6.5, 2.5)
	ann.Do(do, "instance one")
	bob.Do(do, "instance one")
	eve.Do(do, "instance two")
	cave := ann.Entity().Scene
	if bob.Entity().Scene != cave || eve.Entity().Scene == cave || len(g.Scenes()) != 5 {
		t.Fatalf("the scenes are %v", g.Scenes())
	}
	g.asks(eve, "params; add loot 1; exit", "two")
	g.equal("eve's exit", at(eve), "field 2.50 2.50")

	ann.Leave()
	ann = g.Join("ann")
	g.equal("the scene that ann rejoins", ann.Entity().Scene, cave)
	ann.Leave()
	g.Advance(time.Minute)
	g.equal("bob, when it has expired", at(bob), "field 2.50 2.50")
	g.equal("the scenes", g.Scenes(), "[far hall home]")
	g.equal("ann, who dropped", at(g.Join("ann")), "field 6.50 2.50")
	g.equal("eve's loot", eve.Int("loot"), 1)
}
