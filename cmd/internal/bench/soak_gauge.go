package bench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const mebibyte = 1 << 20

// soakScenes are the sample game's permanent scenes.
var soakScenes = []string{"town", "forest", "world"}

// A gauger samples a server.
type gauger struct {
	game   *gameFolder
	server *server
	timed  map[string]sceneTiming
}

func (g *gauger) read(ctx context.Context) (s soakSample, err error) {
	f, errFootprint := g.server.footprint()
	pss, errPSS := g.server.pssMiB()
	// This makes the server collect. Its own last collection will have been set off by a swap, and have found that one's buffers.
	errCollect := g.server.admin(ctx, "GET", "/debug/pprof/heap?gc=1", nil, new(string))
	metrics, errMetrics := g.server.metrics(ctx)
	if err := errors.Join(errFootprint, errPSS, errCollect, errMetrics); err != nil {
		return s, err
	}
	database, files := dataBytes(filepath.Join(g.game.dir, "data"))
	others := slices.DeleteFunc(slices.Clone(f.descriptors), func(target string) bool { return strings.Contains(target, "/realm.db") })
	s.levels = map[string]float64{
		// The collector sets its next goal from what it last found alive, so the goal tells of that.
		"heap_mib": metrics["go_memstats_next_gc_bytes"] / (1 + metrics["go_gc_gogc_percent"]/100) / mebibyte,
		"pss_mib":  pss, "goroutines": metrics["go_goroutines"],
		"descriptors": float64(len(others)), "database_descriptors": float64(len(f.descriptors) - len(others)), "children": float64(len(f.children)),
		"database_mib": float64(database) / mebibyte, "files_mib": float64(files) / mebibyte,
		"players": metrics["hotbay_players"], "sessions": metrics["hotbay_gateway_sessions"],
		"instances": metrics["hotbay_scenes"] - float64(len(soakScenes)),
	}
	s.tickNS = map[string][]int64{}
	timed := map[string]sceneTiming{}
	for _, scene := range soakScenes {
		if timed[scene], err = g.server.timing(ctx, scene, g.timed[scene]); err != nil {
			return s, err
		}
		s.tickNS[scene] = timed[scene].TickNS
	}
	g.timed = timed
	return s, nil
}

// awaitRest returns the first sample that judgeRest passes, or the last one when patience ends.
func (g *gauger) awaitRest(ctx context.Context, before soakSample) (soakSample, error) {
	for began := time.Now(); ; {
		s, err := g.read(ctx)
		if err != nil || judgeRest(before, s, Result{}) == nil || time.Since(began) > patience {
			return s, err
		}
		if err := pause(ctx, time.Second); err != nil {
			return s, err
		}
	}
}

// metrics reads /metrics, and sums each series over its labels.
func (s *server) metrics(ctx context.Context) (map[string]float64, error) {
	var text string
	if err := s.admin(ctx, "GET", "/metrics", nil, &text); err != nil {
		return nil, err
	}
	sums := map[string]float64{}
	for line := range strings.Lines(text) {
		if end := strings.IndexAny(line, "{ "); end > 0 && line[0] != '#' {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64) // the server writes a number there
			sums[line[:end]] += value
		}
	}
	for _, name := range []string{
		"go_memstats_next_gc_bytes", "go_gc_gogc_percent", "go_goroutines",
		"hotbay_players", "hotbay_gateway_sessions", "hotbay_scenes", "hotbay_faults_total",
	} {
		if _, found := sums[name]; !found {
			return nil, fmt.Errorf("the server's metrics lack %s", name)
		}
	}
	return sums, nil
}

// dataBytes sizes a data folder: its database, and all other files.
func dataBytes(dir string) (database, files int64) {
	// A file that the server removes meanwhile has no size.
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		switch {
		case err != nil || info.IsDir():
		case strings.HasPrefix(info.Name(), "realm.db"):
			database += info.Size()
		default:
			files += info.Size()
		}
		return nil
	})
	return database, files
}
