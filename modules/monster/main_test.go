package main

import (
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

type forest struct {
	*enginetest.Game
	t         *testing.T
	ann       *enginetest.Player
	near, far uint64
}

// inGoAndLua runs a test with two wolves, and a player who starts in the given row. A wall shuts rows 9 and up off.
func inGoAndLua(t *testing.T, row float64, test func(f forest)) {
	for module, behaviour := range map[string]string{".": game.Monster, "../lua": "monster.lua"} {
		t.Run(behaviour, func(t *testing.T) {
			den := func(x float64) enginetest.Zone {
				return enginetest.Zone{Name: "wolf", Kind: "spawn", X: x, Y: 4.5, Properties: map[string]string{"behaviour": behaviour}}
			}
			rows := enginetest.Field(60, 8) + strings.Repeat("#", 60) + "\n" + enginetest.Field(60, 2)
			g := enginetest.New(t, enginetest.Options{
				Modules:  []string{module, "../combat", "../spawns"},
				Settings: "[[scene]]\nname = 'forest'\nmaps = ['forest.tmx']",
				Files:    map[string]string{"maps/forest.tmx": enginetest.Map(rows, den(40.5), den(45.5), enginetest.Zone{Kind: "start", X: 29, Y: row, Width: 1, Height: 1})},
			})
			ann, wolves := g.Join("ann"), g.Entities("forest", "wolf")
			if wolves[0].X > wolves[1].X {
				wolves[0], wolves[1] = wolves[1], wolves[0]
			}
			test(forest{g, t, ann, wolves[0].ID, wolves[1].ID})
		})
	}
}

func (f forest) await(wolf uint64, states string) {
	f.t.Helper()
	f.Until("a wolf has done: "+states, func() bool { return strings.Contains(strings.Join(f.Mind("forest", wolf).Trail, " "), states) })
}

func TestAMonsterAttacksGetsHelpAndGoesHomeWhenLedTooFar(t *testing.T) {
	inGoAndLua(t, 4, func(f forest) {
		f.Advance(10 * time.Second)
		f.ann.Walk(35.5, 4.5)
		f.await(f.near, "patrol chase attack")
		f.await(f.far, "patrol help chase attack")
		if f.ann.Int("hp") == 100 {
			f.t.Error("ann is unhurt")
		}
		f.ann.Walk(1.5, 4.5)
		f.await(f.near, "chase home patrol")
		if e, _ := f.Entity("forest", f.near); e.X < 40.5-beat {
			f.t.Errorf("it patrols at %+v", e)
		}
	})
}

func TestAMonsterGoesHomeWhenItCannotReachItsTarget(t *testing.T) {
	inGoAndLua(t, 9, func(f forest) {
		f.ann.Walk(38.5, 9.5)
		f.await(f.near, "patrol chase home patrol")
	})
}

func TestAMonsterFightsBackAndLeavesTheDeadAlone(t *testing.T) {
	inGoAndLua(t, 4, func(f forest) {
		f.ann.Set("reach", 30.0)
		f.ann.Set("hp", 3)
		enginetest.Do(f.ann, &messages.Attack{Target: f.near})
		f.await(f.near, "patrol chase")
		f.await(f.near, "home")
		if hp := f.ann.Int("hp"); hp != 0 {
			f.t.Errorf("it left ann with %d hp", hp)
		}
	})
}
