package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const bothRules = "[[scene]]\nname = 'world'\n[module.rules.settings]\nactivities = {fair = 'pvp', quick = 'fcfs'}\n"

func start(t *testing.T) (*enginetest.Game, *enginetest.Matchmaker) {
	g := enginetest.New(t, enginetest.Options{Modules: []string{"."}, Settings: bothRules})
	return g, g.Matchmaker()
}

func teamsOf(size int) []byte { return sdk.Marshal(&messages.Format{TeamSize: int32(size)}) }

// expect compares a round's matches, whatever the order within a team.
func expect(t *testing.T, made []enginetest.Match, want ...[][]uint64) {
	t.Helper()
	var got [][][]uint64
	for _, m := range made {
		for _, team := range m.Teams {
			slices.Sort(team)
		}
		slices.SortFunc(m.Teams, slices.Compare)
		got = append(got, m.Teams)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got the matches %v, want %v", got, want)
	}
}

func TestFirstComeFirstServedIgnoresPowerAndSkipsOnlyWhatCannotFit(t *testing.T) {
	_, m := start(t)
	a, pair := m.File("quick", teamsOf(2), 1), m.File("quick", teamsOf(2), 9000, 5)
	m.File("quick", teamsOf(2), 1, 1)
	b := m.File("quick", teamsOf(2), 700)
	m.File("quick", teamsOf(2), 1)
	expect(t, m.Round(), [][]uint64{{a, b}, {pair}})
}

func TestTeamsAreEvenedOut(t *testing.T) {
	_, m := start(t)
	var ids []uint64
	for _, power := range []int64{1000, 1010, 1020, 1030} {
		ids = append(ids, m.File("fair", teamsOf(2), power))
	}
	expect(t, m.Round(), [][]uint64{{ids[0], ids[3]}, {ids[1], ids[2]}})
}

func TestTheToleranceWidensUntilAnyoneWillDo(t *testing.T) {
	g, m := start(t)
	a, b := m.File("fair", nil, 1000), m.File("fair", nil, 1300)
	expect(t, m.Round())
	g.Skip(2 * time.Second)
	expect(t, m.Round(), [][]uint64{{a}, {b}})

	weak := m.File("fair", nil, 0)
	g.Skip(time.Minute)
	giant := m.File("fair", nil, 1<<62)
	expect(t, m.Round(), [][]uint64{{weak}, {giant}})
}

func TestTheLongestWaiterIsServedFirstAndGetsTheOldestOfEquals(t *testing.T) {
	for _, others := range []int64{990, 1010} {
		_, m := start(t)
		first, second := m.File("fair", nil, 1000), m.File("fair", nil, others)
		m.File("fair", nil, others)
		expect(t, m.Round(), [][]uint64{{first}, {second}})
	}
}

func TestACrowdOfPartiesThatCannotFitHidesNobody(t *testing.T) {
	_, m := start(t)
	first := m.File("fair", teamsOf(5), 1000, 1000, 1000)
	second := m.File("fair", teamsOf(5), 1000, 1000, 1000)
	for range 100 {
		m.File("fair", teamsOf(5), 1000, 1000, 1000, 1000)
	}
	a, b := m.File("fair", teamsOf(5), 1020, 1020), m.File("fair", teamsOf(5), 1020, 1020)
	expect(t, m.Round(), [][]uint64{{first, a}, {second, b}})
}

func TestSmallerTeamsDoAfterAWait(t *testing.T) {
	g, m := start(t)
	format := sdk.Marshal(&messages.Format{TeamSize: 3, SmallerAfterMs: 5000})
	pair, a, b := m.File("fair", format, 10, 10), m.File("fair", format, 10), m.File("fair", format, 10)
	m.File("fair", format, 10)
	m.File("fair", teamsOf(3), 10) // of another format
	expect(t, m.Round())
	g.Skip(5 * time.Second)
	expect(t, m.Round(), [][]uint64{{pair}, {a, b}})
}

func TestATicketThatCanNeverPlayIsRejected(t *testing.T) {
	_, m := start(t)
	ids := []uint64{m.File("fair", teamsOf(2), 1, 1, 1), m.File("fair", []byte("{"), 1), m.File("quick", teamsOf(-3), 1), m.File("fair", teamsOf(99), 1)}
	expect(t, m.Round())
	for _, id := range ids {
		if m.Ended(id) != "rejected" {
			t.Errorf("ticket %d ended with %q", id, m.Ended(id))
		}
	}
}

func TestRandomQueuesGiveFullTeamsAndLeaveTooFewSinglesForAMatch(t *testing.T) {
	g, m := start(t)
	random := rand.New(rand.NewPCG(1, 2))
	for size := 1; size <= game.MaxTeamSize; size++ {
		sizes := map[uint64]int{}
		for range 150 {
			powers := make([]int64, 1+random.IntN(min(size, 5))*random.IntN(2))
			for i := range powers {
				powers[i] = 100 * random.Int64N(30)
			}
			sizes[m.File([]string{"fair", "quick"}[size%2], teamsOf(size), powers...)] = len(powers)
		}
		made := m.Round()
		g.Skip(10 * time.Second)
		for _, match := range append(made, m.Round()...) {
			for _, team := range match.Teams {
				players := 0
				for _, id := range team {
					players += sizes[id]
					delete(sizes, id)
				}
				if players != size || len(match.Teams) != 2 {
					t.Fatalf("a team of %d has %d players", size, players)
				}
			}
		}
		singles := 0
		for _, n := range sizes {
			if n == 1 {
				singles++
			}
		}
		if singles >= 2*size {
			t.Errorf("%d singles still wait for teams of %d", singles, size)
		}
		g.Skip(time.Hour)
	}
}

func TestAnUnknownRuleRefusesTheLoad(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{Settings: strings.Replace(bothRules, "fcfs", "dice", 1)})
	if err := g.Load("."); err == nil || !strings.Contains(err.Error(), `"dice"`) {
		t.Errorf("got %v", err)
	}
}
