package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

// The clock starts at noon on Tuesday, 1 January 2030.
const untilMonday, oneWeek = 5*24*time.Hour + 12*time.Hour, 7 * 24 * time.Hour

// league has players p1 to pN, with as many points.
func league(t *testing.T, n int) (*enginetest.Game, []*enginetest.Player) {
	g := enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../mail", "../internal/testdata/relay"},
		Settings: `scene = [{name = "town"}, {name = "world"}]`,
	})
	var players []*enginetest.Player
	for i := 1; i <= n; i++ {
		players = append(players, g.Join(fmt.Sprint("p", i)))
		earn(players[i-1], i)
	}
	g.Advance(6 * time.Second)
	return g, players
}

func earn(p *enginetest.Player, points int) {
	p.Do(relay.ID, relay.Order("call", &messages.GivePoints{Points: uint32(points)}))
}

func rows(list []*messages.Standing) string {
	var words []string
	for _, s := range list {
		words = append(words, fmt.Sprintf("%d.%s=%d", s.Rank, s.Name, s.Points))
	}
	return strings.Join(words, " ")
}

func prizes(p *enginetest.Player) (gold int64) {
	for _, letter := range messages.PlayerOf(p).Mail() {
		gold += letter.GetGoods().Gold
	}
	return gold
}

func TestTheRankingShowsTheTopAndTheNeighboursAndLastWeekIsFrozen(t *testing.T) {
	g, players := league(t, 14)
	p3 := players[2]
	players[13].Leave()
	const near = "10.p5=5 11.p4=4 12.p3=3 13.p2=2 14.p1=1"
	got := enginetest.Answer(p3, &messages.RankingAsk{})
	if got.Week != "2029-12-31" || got.Players != 14 || len(got.Top) != 10 || rows(got.Top[:1]) != "1.p14=14" || rows(got.Near) != near {
		t.Errorf("the week of %s has %d players: %s, and %s", got.Week, got.Players, rows(got.Top), rows(got.Near))
	}
	g.Skip(untilMonday)
	p3.Do(relay.ID, relay.Order("announce", &messages.Killed{Type: "wolf"}))
	p3.Do(relay.ID, relay.Order("announce", &messages.Killed{Player: players[0].ID}))
	g.Advance(6 * time.Second)
	now, last := enginetest.Answer(p3, &messages.RankingAsk{}), enginetest.Answer(p3, &messages.RankingAsk{LastWeek: true})
	if rows(now.Top) != "1.p3=1" || rows(last.Near) != near {
		t.Errorf("this week is %s, and last week %s", rows(now.Top), rows(last.Near))
	}
	g.Skip(oneWeek)
	earn(p3, 1)
	if kept := messages.PlayerOf(p3).RankingPoints(); len(kept) != 2 || kept["2030-01-07"] != 1 {
		t.Errorf("p3 keeps %v", kept)
	}
}

func TestEachPrizeIsPaidOnceThroughCrashesAndWeeksOfDowntime(t *testing.T) {
	g, _ := league(t, 4)
	g.Restart(untilMonday + 2*oneWeek + time.Hour)
	for ticks := range 6 {
		g.Step(ticks)
		g.Crash()
	}
	g.Advance(time.Minute)
	g.Skip(oneWeek)
	g.Step(10)
	for i, want := range []int64{0, 100, 300, 500} {
		p := g.Join(fmt.Sprint("p", i+1))
		g.Step(5)
		if got := prizes(p); got != want {
			t.Errorf("%s has won %d gold, want %d", p.Name, got, want)
		}
	}
}
