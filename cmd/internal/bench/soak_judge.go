package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// A soak takes soakSamples over its time, which fall into soakWindows. The first
	// window is the warm-up, and the last is compared with the second.
	soakSamples, soakWindows = 360, 6
	// restSlack is by how many goroutines or descriptors a server at rest may differ from
	// itself before the bots came: what it starts at first need, and keeps.
	restSlack = 8
	// The store opens up to eight connections as it needs them, with two descriptors each and one that they share.
	maxDatabaseDescriptors = 8*2 + 1
)

// A soakSample is the server at one moment.
type soakSample struct {
	// levels holds each gauge of tolerances but the tick times, and each of occupants.
	levels map[string]float64
	// tickNS holds each permanent scene's ticks since the sample before.
	tickNS map[string][]int64
	// deeds counts from the start.
	deeds map[string]int
}

// A tolerance is how much a gauge's median may grow: by a share of itself, by an amount, and by
// what each further instance costs, since how many are open varies by chance.
type tolerance struct {
	gauge                      string
	share, amount, perInstance float64
}

var tolerances = []tolerance{
	{gauge: "instances", share: 0.5, amount: 3},
	{gauge: "heap_mib", share: 0.10},
	{gauge: "pss_mib", share: 0.10, perInstance: 30},
	{gauge: "goroutines", share: 0.15, perInstance: 20},
	{gauge: "descriptors", share: 0.15, perInstance: 8},
	{gauge: "children", amount: 2, perInstance: 1},
	{gauge: "files_mib", share: 0.05},
	// The database keeps each new player, so it grows, but only slowly.
	{gauge: "database_mib", amount: 8},
	{gauge: "town_tick_ms", share: 0.5},
	{gauge: "forest_tick_ms", share: 0.5},
	{gauge: "world_tick_ms", share: 0.5, amount: 0.02},
}

// ceilings are what a gauge's median may never pass. That of the database is for the versions of modules in it.
var ceilings = map[string]float64{"pss_mib": 600, "database_mib": 200}

// occupants are what must all be gone from a server at rest.
var occupants = []string{"players", "sessions", "instances"}

// typical is a gauge's median over a window. That of a tick time is over every tick.
// For the heap it is the lowest tenth, which a leak raises too: during a swap, its buffers make the heap twice as large.
func typical(window []soakSample, gauge string) float64 {
	if scene, ok := strings.CutSuffix(gauge, "_tick_ms"); ok {
		return tickMS(window, scene, 0.5)
	}
	var levels []float64
	for _, s := range window {
		levels = append(levels, s.levels[gauge])
	}
	if gauge == "heap_mib" {
		return percentile(levels, 0.1)
	}
	return percentile(levels, 0.5)
}

func tickMS(window []soakSample, scene string, p float64) float64 {
	var ticks []int64
	for _, s := range window {
		ticks = append(ticks, s.tickNS[scene]...)
	}
	return float64(percentile(ticks, p)) / float64(time.Millisecond)
}

func describe(window []soakSample) string {
	parts := []string{fmt.Sprintf("players %.0f", typical(window, "players"))}
	for _, t := range tolerances {
		parts = append(parts, fmt.Sprintf("%s %.4g", t.gauge, typical(window, t.gauge)))
	}
	return strings.Join(parts, ", ")
}

// judgeSoak names each gauge that has grown past its tolerance, and each kind of deed that
// was missing from a window. It adds the compared figures to the result.
func judgeSoak(samples []soakSample, result Result) (problems []error) {
	windows := slices.Collect(slices.Chunk(samples, len(samples)/soakWindows))
	early, late := windows[1], windows[len(windows)-1]
	moreInstances := max(typical(late, "instances")-typical(early, "instances"), 0)
	for _, t := range tolerances {
		from, to := typical(early, t.gauge), typical(late, t.gauge)
		result[t.gauge+"_early"], result[t.gauge+"_late"] = from, to
		if limit := from*(1+t.share) + t.amount + t.perInstance*moreInstances; from == 0 || to == 0 {
			problems = append(problems, fmt.Errorf("%s was not measured", t.gauge))
		} else if to > limit {
			problems = append(problems, fmt.Errorf("%s is not flat: it grew from %.4g to %.4g, and may reach %.4g", t.gauge, from, to, limit))
		} else if ceiling, has := ceilings[t.gauge]; has && to > ceiling {
			problems = append(problems, fmt.Errorf("%s is %.4g, and may reach %.4g", t.gauge, to, ceiling))
		}
	}
	for _, gauge := range occupants {
		result[gauge+"_early"], result[gauge+"_late"] = typical(early, gauge), typical(late, gauge)
	}
	for scene := range early[0].tickNS {
		result[scene+"_tick_p99_ms_early"], result[scene+"_tick_p99_ms_late"] = tickMS(early, scene, 0.99), tickMS(late, scene, 0.99)
	}
	deedsBy := func(window int) map[string]int { return windows[window][len(windows[window])-1].deeds }
	for _, kind := range slices.Sorted(maps.Keys(deedsBy(len(windows) - 1))) {
		for i := 1; i < len(windows); i++ {
			if deedsBy(i)[kind] == deedsBy(i - 1)[kind] {
				problems = append(problems, fmt.Errorf("there were no %s in part %d of the soak's %d", kind, i+1, len(windows)))
				break
			}
		}
	}
	return problems
}

// judgeRest compares a server that the bots have left with itself before they came. Nothing varies
// by chance then, so it finds a leak that is too slow for judgeSoak. It adds the figures to the result.
func judgeRest(before, after soakSample, result Result) (problems []error) {
	for _, gauge := range occupants {
		if n := after.levels[gauge]; n > 0 {
			problems = append(problems, fmt.Errorf("%.0f %s remain after the bots have left", n, gauge))
		}
	}
	if n := after.levels["database_descriptors"]; n > maxDatabaseDescriptors {
		problems = append(problems, fmt.Errorf("%.0f database_descriptors remain, and the store needs at most %d", n, maxDatabaseDescriptors))
	}
	result["database_descriptors_before"], result["database_descriptors_after"] = before.levels["database_descriptors"], after.levels["database_descriptors"]
	for _, t := range []tolerance{{gauge: "goroutines", amount: restSlack}, {gauge: "descriptors", amount: restSlack}, {gauge: "children"}} {
		from, to := before.levels[t.gauge], after.levels[t.gauge]
		result[t.gauge+"_before"], result[t.gauge+"_after"] = from, to
		if to > from+t.amount {
			problems = append(problems, fmt.Errorf("%.0f %s remain after the bots have left, and there were %.0f before they came", to, t.gauge, from))
		}
	}
	return problems
}
