package bench

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/maps"
)

func init() {
	register("path", "pathfinding with smoothing, beside A*", runPath)
}

// pathFigures are one map's. Times are the mean of a query, in the best of several passes.
type pathFigures struct {
	Name    string  `json:"name"`
	Kind    string  `json:"kind"`
	AStarUS float64 `json:"astar_us"`
	FindUS  float64 `json:"hotbay_us"`
	Speedup float64 `json:"speedup"`
	Work    int     `json:"work"`
	// Of first passes only, which find the processor's caches filled by another contender.
	ColdSpeedup float64 `json:"cold_speedup"`
	// The same queries after one wall cell has been freed, which is the search's worst case.
	ChangedUS      float64 `json:"changed_us"`
	ChangedSpeedup float64 `json:"changed_speedup"`
	Allocations    float64 `json:"allocs_per_query"`
}

// pathPasses is how often a contender answers a map's queries in one turn.
const pathPasses = 3

func runPath(ctx context.Context, e *env) (Result, error) {
	queries, rounds, side, readySide := 150, 3, 512, 1024
	if e.Short {
		queries, rounds, side, readySide = 10, 1, 128, 256
	}
	source := "movingai"
	all, err := movingAIMaps(e.shared("movingai"), queries)
	if err == nil && len(all) == 0 {
		source = "generated"
		all, err = generatedMaps(side, queries)
	}
	if err != nil {
		return nil, err
	}
	var (
		figures          []pathFigures
		logs             [3]float64 // of the game maps' speedups: plain, cold and changed
		games, allocated float64
		least            = map[string]float64{}
	)
	lower := func(key string, speedup float64) {
		if old, ok := least[key]; !ok || speedup < old {
			least[key] = speedup
		}
	}
	e.progress("%-16s %-6s %10s %10s %8s %8s %12s", "map", "kind", "A* µs", "Hotbay µs", "times", "cold", "once changed")
	for _, m := range all {
		f, err := measurePaths(ctx, m, rounds)
		if err != nil {
			return Result{"maps": figures}, err
		}
		e.progress("%-16s %-6s %10.1f %10.2f %8.1f %8.1f %12.1f", f.Name, f.Kind, f.AStarUS, f.FindUS, f.Speedup, f.ColdSpeedup, f.ChangedSpeedup)
		figures, allocated = append(figures, f), max(allocated, f.Allocations)
		lower("speedup_min", f.Speedup)
		if f.Kind == pathNoise {
			lower("speedup_noise", f.Speedup)
		} else {
			lower("speedup_min_without_noise", f.Speedup)
		}
		if f.Kind == pathGame {
			for i, speedup := range []float64{f.Speedup, f.ColdSpeedup, f.ChangedSpeedup} {
				logs[i] += math.Log(speedup)
			}
			games++
		}
	}
	result := Result{"source": source, "queries_per_map": queries, "maps": figures, "allocs_per_query": allocated, "ready_side": readySide}
	if games > 0 {
		for i, key := range []string{"speedup_geomean", "cold_speedup_geomean", "changed_speedup_geomean"} {
			result[key] = math.Exp(logs[i] / games)
		}
	}
	for key, speedup := range least {
		result[key] = speedup
	}
	var slowest time.Duration
	for _, t := range pathTerrains {
		cells, start := t.cells(readySide), time.Now()
		if _, err := maps.NewGrid(readySide, readySide, cells); err != nil {
			return result, err
		}
		took := time.Since(start)
		e.progress("%s at %d x %d is ready in %v", t.name, readySide, readySide, took.Round(time.Millisecond))
		slowest = max(slowest, took)
	}
	result["ready_ms"] = slowest.Seconds() * 1000
	return result, nil
}

func measurePaths(ctx context.Context, m pathMap, rounds int) (pathFigures, error) {
	figures := pathFigures{Name: m.name, Kind: m.kind}
	baseline, changed := newAStar(m.grid), m.grid.Clone()
	for i := range changed.Width() * changed.Height() {
		if c := (maps.Cell{X: i % changed.Width(), Y: i / changed.Width()}); !changed.Walkable(c) {
			changed.SetBlocked(c, false)
			break
		}
	}
	var finder maps.Finder
	for _, q := range m.queries {
		want, _ := baseline.find(q.from, q.to)
		path, err := finder.Find(m.grid, q.from, q.to)
		if err != nil {
			return figures, fmt.Errorf("%s, %v to %v: %w", m.name, q.from, q.to, err)
		}
		if math.Abs(path.GridLength-want) > 1e-6 {
			return figures, fmt.Errorf("%s, %v to %v: the path is %v long, and that of A* %v", m.name, q.from, q.to, path.GridLength, want)
		}
		figures.Work += path.Work
	}
	figures.Work /= len(m.queries)

	var failed error
	on := func(g *maps.Grid) func(pathQuery) {
		return func(q pathQuery) {
			if _, err := finder.Find(g, q.from, q.to); err != nil {
				failed = fmt.Errorf("%s, %v to %v: %w", m.name, q.from, q.to, err)
			}
		}
	}
	// The contenders take turns and each keeps its best pass, so that a busy spell hurts none.
	contenders := []func(pathQuery){func(q pathQuery) { baseline.find(q.from, q.to) }, on(m.grid), on(changed)}
	best := []float64{math.Inf(1), math.Inf(1), math.Inf(1)}
	cold := slices.Clone(best)
	for range rounds {
		for i, find := range contenders {
			for pass := range pathPasses {
				if err := ctx.Err(); err != nil {
					return figures, err
				}
				start := time.Now()
				for _, q := range m.queries {
					find(q)
				}
				took := max(time.Since(start), 1).Seconds() * 1e6 / float64(len(m.queries))
				if best[i] = min(best[i], took); pass == 0 {
					cold[i] = min(cold[i], took)
				}
			}
		}
	}
	figures.ColdSpeedup = cold[0] / cold[1]
	figures.AStarUS, figures.FindUS, figures.ChangedUS = best[0], best[1], best[2]
	figures.Speedup, figures.ChangedSpeedup = best[0]/best[1], best[0]/best[2]

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, q := range m.queries {
		contenders[1](q)
	}
	runtime.ReadMemStats(&after)
	figures.Allocations = float64(after.Mallocs-before.Mallocs) / float64(len(m.queries))
	return figures, failed
}
