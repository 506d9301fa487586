package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
)

const defaultSeeds = 10

var (
	seeds   = flag.Uint64("seeds", 0, "run this many seeds, from 1 or from -seed")
	seed    = flag.Uint64("seed", 0, "run this seed")
	tracing = flag.Bool("trace", false, "print all that happens")
)

// milestones are what the seeds must reach between them, or their checks would pass for want of anything to check.
var milestones = []string{
	"took effect: trade", "took effect: mail", "took effect: withdraw", "took effect: lend", "took effect: travel",
	"refused: by_module", "refused: fault", "refused: store", "refused: unavailable",
	"in an instance", "post to an offline player", "post returned", "clock set back", "give with the fate error", "lend with the fate error", "login in place of another", "login as the last one leaves",
	"swap", "swap refused", "migration", "migration in the ledger", "taken out for its faults", "lazy save checked",
	"request answered", "own attributes between ticks",
	"commit failed", "commit unknown", "store stalled", "crash with unsaved orders", "restart", "riot",
	"a session changes node", "a scene changes node", "a node is drained", "a node finds itself expelled", "a node lags behind a swap", "rough bus",
}

func TestThePromisesHoldWhateverHappens(t *testing.T) {
	first, count := max(*seed, 1), *seeds
	if count == 0 && *seed != 0 {
		count = 1
	} else if count == 0 {
		count = defaultSeeds
	}
	w, reached := newWorkshop(t), map[string]int{}
	for seed := first; seed < first+count; seed++ {
		fmt.Println("seed", seed) // a panic on another goroutine names no test
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for what, n := range simulate(t, w, seed).reached {
				reached[what] += n
			}
		})
	}
	for _, what := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%8d %s", reached[what], what)
	}
	for _, what := range milestones {
		if reached[what] == 0 && first == 1 && count >= defaultSeeds && !t.Failed() {
			t.Errorf("no seed reached %q; raise defaultSeeds, or the chance of it", what)
		}
	}
}

func TestASeedRepeatsItsRun(t *testing.T) {
	w, first := newWorkshop(t), max(*seed, 1)
	var earlier *run
	// A twentieth of the seeds, and at least two.
	for seed := first; seed < first+max(2, *seeds/20); seed++ {
		a, b := simulate(t, w, seed), simulate(t, w, seed)
		if a.digest() != b.digest() {
			i := 0
			for i < min(len(a.trace), len(b.trace))-1 && a.trace[i] == b.trace[i] {
				i++
			}
			t.Fatalf("seed %d gave two runs, which part at:\n%s\n%s", seed, a.trace[i], b.trace[i])
		}
		if earlier != nil && earlier.digest() == a.digest() {
			t.Fatalf("seeds %d and %d gave the same run", seed-1, seed)
		}
		earlier = a
	}
}
