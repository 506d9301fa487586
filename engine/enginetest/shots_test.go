package enginetest_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

// duel has ann at (2.5, 5.5) and bob at (10.5, 5.5), each with a body.
func duel(t *testing.T, o enginetest.Options) (g game, ann, bob *enginetest.Player) {
	g = start(t, o, basic+"onhit")
	ann, bob = g.Join("ann"), g.Join("bob")
	ann.Do(do, "teleport field 2.5 5.5; body 0.5 1")
	bob.Do(do, "teleport field 10.5 5.5; body 0.5 2")
	return g, ann, bob
}

func TestARayEndsAtTheFirstWallOrBody(t *testing.T) {
	g, ann, bob := duel(t, enginetest.Options{})
	g.asks(ann, "cast 0 20; cast 0 7; cast 0 20 2", "bob 10.00 5.50", "nothing 9.50 5.50", "nothing 22.50 5.50")
	g.asks(ann, "block 6 5; cast 0 20; free 6 5", "wall 6.00 5.50")
	bob.Do(do, "body 0")
	g.asks(ann, "cast 0 20", "nothing 22.50 5.50")
	for _, bad := range []string{"body 9", "body -1", "body NaN", "cast 0 0", "cast NaN 1", "launch 0 -5 0 1"} {
		g.asks(ann, bad, "refused: by_module")
	}
}

func TestAProjectileRaisesOneEventHoweverFastItIs(t *testing.T) {
	g, ann, _ := duel(t, enginetest.Options{})
	flight := func(script string, want ...string) {
		t.Helper()
		ann.Take()
		ann.Send(do, script)
		g.Advance(6 * time.Second)
		g.hears(ann, want...)
		g.equal("the arrows that are left", len(g.Entities("home", "arrow")), 0)
	}
	for _, speed := range []int{5, 70, 1000} {
		flight(fmt.Sprint("launch 0 20 0 ", speed), "hit bob 10.00 5.50 by ann data")
		flight(fmt.Sprint("launch 0 7 0 ", speed))
		flight(fmt.Sprint("block 14 5; launch 0 20 2 ", speed), "hit wall 14.00 5.50 by ann data")
	}
	flight("launch 0 20 0 5; block 6 5", "hit wall 6.00 5.50 by ann data")
	flight("launch 0 20 0 5; free 6 5", "hit bob 10.00 5.50 by ann data")
	flight("launch 0 20 0 5; veto no", "refused: by_module")
}

func TestABodyCannotStepOverAProjectile(t *testing.T) {
	g, ann, _ := duel(t, enginetest.Options{})
	ann.Send(do, fmt.Sprint("launch 0 20 0 2; as bob {push ", math.Pi, " 8 400}"))
	g.Advance(time.Second)
	if got := ann.Take().Texts(say); len(got) != 1 || got[0][:7] != "hit bob" {
		t.Errorf("she heard %q", got)
	}
}

func TestLookingBackFindsWhatTheSenderSaw(t *testing.T) {
	for _, c := range []struct {
		settings string
		lag      time.Duration
		want     string
	}{
		{"", 100 * time.Millisecond, "{10.5 7.25}"},
		{"", 0, "{10.5 8}"},
		{"", 2 * time.Second, "{10.5 6.75}"},
		{"look_back_ms = 100", 200 * time.Millisecond, "{10.5 7.5}"},
		{"look_back_ms = 0", 200 * time.Millisecond, "{10.5 8}"},
	} {
		g, ann, bob := duel(t, enginetest.Options{Settings: c.settings})
		bob.Steer(math.Pi / 2)
		g.Step(10)
		ann.SetLag(c.lag)
		if got := ann.Ask(do, fmt.Sprint("seenwhere ", bob.ID)).Text(say); got != c.want {
			t.Errorf("with %q and a lag of %v, bob is seen at %s, want %s", c.settings, c.lag, got, c.want)
		}
	}
}

func TestLookingBackCoversAreasRaysAndDoors(t *testing.T) {
	g, ann, bob := duel(t, enginetest.Options{})
	ann.SetLag(200 * time.Millisecond)
	bob.Send(do, "teleport field 10.5 8.5; body 0; block 6 5")
	g.Step(2)
	looks := "seencast 0 20; seencircle 10.5 5.5 1; seensight 2.5 5.5 10.5 5.5"
	g.asks(ann, looks+"; cast 0 20", "bob 10.00 5.50", "[bob]", "true", "wall 6.00 5.50")
	g.asks(ann, looks, "wall 6.00 5.50", "[]", "false")
}

func TestAClientThatSaysNothingOfWhatItSawFindsNobodyHidden(t *testing.T) {
	for _, settings := range []string{"", "look_back_ms = 0"} {
		for _, lag := range []time.Duration{0, 100 * time.Millisecond} {
			g, ann, bob := duel(t, enginetest.Options{Settings: settings})
			g.Step(6)
			ann.SetLag(lag)
			looks := "seencast 0 20; seencircle 10.5 5.5 1; cast 0 20"
			g.asks(ann, looks, "bob 10.00 5.50", "[bob]", "bob 10.00 5.50")
			bob.Do(do, fmt.Sprint("hide ", ann.ID))
			g.asks(ann, looks, "nothing 22.50 5.50", "[]", "bob 10.00 5.50")
		}
	}
}

func TestSteeringGoesOnAfterADash(t *testing.T) {
	g, ann, _ := duel(t, enginetest.Options{})
	ann.Steer(0)
	ann.Send(do, "dash 0 3 20")
	g.Step(1)
	ann.Steer(math.Pi / 2)
	g.Step(3 + 5)
	e := ann.Entity()
	g.equal("where she is", fmt.Sprintf("%.2f %.2f %v", e.X, e.Y, e.Moving), "5.50 6.75 true")
	ann.Send(do, "dash 0 3 20")
	ann.Stop()
	g.Step(10)
	e = ann.Entity()
	g.equal("where she stands", fmt.Sprintf("%.1f %v", e.X, e.Moving), "8.5 false")
	g.hears(ann)
}
