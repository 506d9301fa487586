package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/scaffold/templates/arena/messages"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

// duel has ann at (2.5, 5.5) and bob at (10.5, 5.5) of an open field.
func duel(t *testing.T, bots string) (g *enginetest.Game, ann, bob *enginetest.Player) {
	g = enginetest.New(t, enginetest.Options{
		Modules:  []string{"."},
		Settings: "[defaults]\ntick_rate = 60\n[module.arena.settings]\nbots = " + bots,
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(20, 12))},
	})
	ann, bob = g.Join("ann"), g.Join("bob")
	ann.Walk(2.5, 5.5)
	bob.Walk(10.5, 5.5)
	return g, ann, bob
}

func health(p *enginetest.Player) int32 { return messages.FighterOf(p).Health() }

func TestTenShotsDownAFighterWhoThenComesBack(t *testing.T) {
	g, ann, bob := duel(t, "0")
	for range 10 {
		if got := enginetest.Answer(ann, &messages.Shoot{}); got.Target != bob.Entity().ID {
			t.Fatalf("she hit entity %d", got.Target)
		}
		g.Advance(250 * time.Millisecond)
	}
	if health(bob) != 0 || messages.FighterOf(ann).Wins() != 1 || enginetest.Answer(ann, &messages.Shoot{}).Target != 0 {
		t.Errorf("bob is not down: %v", bob.Entity().Attributes)
	}
	g.Advance(100 * time.Millisecond)
	if !enginetest.Ask(bob, &messages.Shoot{}).RefusedAs(messages.RefusalDown) {
		t.Error("bob shoots while he is down")
	}
	g.Advance(downTime)
	if health(bob) != rules.FullHealth {
		t.Errorf("bob is back with a health of %d", health(bob))
	}
}

func TestAShotHitsWhereTheTargetWasOnTheScreen(t *testing.T) {
	for lag, hits := range map[time.Duration]bool{0: false, 200 * time.Millisecond: true} {
		g, ann, bob := duel(t, "0")
		ann.SetLag(lag)
		bob.Steer(math.Pi / 2)
		g.Advance(200 * time.Millisecond)
		if got := enginetest.Answer(ann, &messages.Shoot{}); got.Target != 0 != hits {
			t.Errorf("with a lag of %v, she hit entity %d", lag, got.Target)
		}
	}
}

func TestARocketBurstsAndADashHasACooldown(t *testing.T) {
	g, ann, bob := duel(t, "0")
	enginetest.Do(ann, &messages.Launch{})
	enginetest.Do(ann, &messages.Dash{Angle: math.Pi / 2})
	g.Advance(time.Second)
	if health(bob) != rules.FullHealth-rocketDamage || math.Abs(ann.Entity().Y-8.5) > 0.01 {
		t.Errorf("bob's health is %d, and ann is at y = %v", health(bob), ann.Entity().Y)
	}
	if !enginetest.Ask(ann, &messages.Dash{}).RefusedAs(messages.RefusalTooSoon) {
		t.Error("she dashes again at once")
	}
	if !enginetest.Ask(ann, &messages.Shoot{Angle: math.NaN()}).RefusedAs(messages.RefusalBadAngle) {
		t.Error("she shoots in no direction")
	}
}

func TestABotFights(t *testing.T) {
	g, ann, bob := duel(t, "1")
	g.Until("the bot has downed someone", func() bool { return messages.FighterOf(ann).Losses()+messages.FighterOf(bob).Losses() > 0 })
	if err := g.LoadData("arena", map[string]string{"swap.txt": ""}); err != nil {
		t.Fatal(err)
	}
	g.Step(10)
	if log := g.Log(); strings.Contains(log, "WARN") {
		t.Errorf("the fight and a swap after it have logged a warning:\n%s", log)
	}
}
