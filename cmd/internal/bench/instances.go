package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

func init() {
	register("instances", "the memory of 200 instances that are being played, beside the same players in one scene", runInstances)
}

// Each instance is the sample forest with its monsters, and closes a second after its last player has
// left. Outside, players wait in a scene without a map, so that no crowd's views swell the baseline.
const instancesSettings = `
[[scene]]
name = "world"

[[template]]
name = "hunt"
maps = ["$ROOT/maps/sample/forest.tmx"]
linger_seconds = 1
`

const (
	permanentScenes    = 1
	openingAtOnce      = 8
	huntersPerInstance = 2
	// settledShare is how much of what the instances took must be back before the benchmark stops waiting for more.
	settledShare = 0.95
)

// An instancesRun is a server and its hunters.
type instancesRun struct {
	server  *server
	hunters []*hunter
	// peak is the most that any look at the server's memory has found.
	peak instancesMemory
}

// instancesMemory is in MiB. RSS counts a page that copies of a module share once for each of them, and PSS once.
type instancesMemory struct{ rss, pss float64 }

func (r *instancesRun) memory() (m instancesMemory, err error) {
	f, err := r.server.footprint()
	if err != nil {
		return m, err
	}
	m.rss = float64(f.rssBytes) / (1 << 20)
	if m.pss, err = r.server.pssMiB(); err != nil {
		return m, err
	}
	r.peak = instancesMemory{max(r.peak.rss, m.rss), max(r.peak.pss, m.pss)}
	return m, nil
}

var errImpatient = errors.New("gave up waiting")

// watch looks at the server once a second until done reports true, or for as long as patience lasts.
func (r *instancesRun) watch(ctx context.Context, what string, done func(instances int, m instancesMemory) bool) (instancesMemory, error) {
	for deadline := time.Now().Add(patience); ; {
		var status struct{ Realm struct{ Scenes int } }
		m, err := r.memory()
		if err = errors.Join(err, r.server.admin(ctx, http.MethodGet, "/api/status", nil, &status)); err != nil {
			return m, r.server.explain(err)
		}
		for _, h := range r.hunters {
			if err := h.Err(); err != nil {
				return m, r.server.explain(fmt.Errorf("a hunter's session ended: %w", err))
			}
		}
		if done(status.Realm.Scenes-permanentScenes, m) {
			return m, nil
		}
		if time.Now().After(deadline) {
			return m, r.server.explain(fmt.Errorf("%w until %s", errImpatient, what))
		}
		time.Sleep(time.Second)
	}
}

// played counts the instances in which a monster's loot has reached a bag, and all the blows and the loot.
func (r *instancesRun) played() (instances int, blows, loot int64) {
	looted := map[int]bool{}
	for i, h := range r.hunters {
		if blows, loot = blows+h.blows.Load(), loot+h.loot.Load(); h.loot.Load() > 0 {
			looted[i/huntersPerInstance] = true
		}
	}
	return len(looted), blows, loot
}

func runInstances(ctx context.Context, e *env) (Result, error) {
	count, play := 200, time.Minute
	if e.Short {
		count, play = 8, 0
	}
	if _, err := footprintOf(os.Getpid()); err != nil {
		return nil, err
	}
	g, err := e.newGame(ctx, "instances", instancesSettings, "cmd/internal/bench/testdata/instances",
		"modules/combat", "modules/inventory", "modules/spawns", "modules/monster", "modules/chat", "modules/party")
	if err != nil {
		return nil, err
	}
	// The first server only compiles, so that the compiler's garbage is no part of the baseline.
	s, err := g.start(ctx)
	if err == nil {
		s.kill()
		s, err = g.start(ctx, "--verbose")
	}
	if err != nil {
		return nil, err
	}
	defer s.kill()

	r := &instancesRun{server: s, hunters: make([]*hunter, count*huntersPerInstance)}
	var hunting sync.WaitGroup
	defer hunting.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	e.progress("%d players log in; the admin API is at %s", len(r.hunters), s.adminURL)
	err = inParallel(len(r.hunters), 16, func(i int) error {
		c, err := s.joinAsGuest(ctx, fmt.Sprint("hunter", i))
		if err == nil {
			r.hunters[i] = &hunter{Client: c}
			hunting.Go(func() { r.hunters[i].run(ctx) })
		}
		return err
	})
	if err != nil {
		return nil, s.explain(err)
	}
	return r.measure(ctx, e, count, play)
}

// openingMS is the median time that instances have taken so far from being asked for until their modules had started in them.
func (s *server) openingMS() float64 {
	var times []time.Duration
	for line := range strings.Lines(s.log()) {
		var entry struct{ Msg, Took string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "an instance has opened" {
			took, _ := time.ParseDuration(entry.Took) // the server writes a duration there
			times = append(times, took)
		}
	}
	return milliseconds(percentile(times, 0.5))
}

func (r *instancesRun) measure(ctx context.Context, e *env, count int, play time.Duration) (Result, error) {
	before, err := r.memory()
	if err != nil {
		return nil, err
	}
	began, alone := time.Now(), count/8
	enter := func(first, last, atOnce int) error {
		return inParallel((last-first)*huntersPerInstance, atOnce*huntersPerInstance, func(i int) error {
			return r.server.explain(r.hunters[first*huntersPerInstance+i].enter(ctx, first+i/huntersPerInstance))
		})
	}
	if err := enter(0, alone, 1); err != nil {
		return nil, err
	}
	openMS := r.server.openingMS()
	if err := enter(alone, count, openingAtOnce); err != nil {
		return nil, err
	}
	opened := time.Now()
	e.progress("%d instances opened in %v; playing", count, opened.Sub(began).Round(time.Second))
	open, err := r.watch(ctx, "every instance has been played", func(instances int, _ instancesMemory) bool {
		played, _, _ := r.played()
		return instances == count && played == count && time.Since(opened) >= play
	})
	if err != nil {
		played, blows, loot := r.played()
		return Result{"played": played, "blows": blows, "loot": loot}, err
	}

	e.progress("%.0f MiB before and %.0f MiB now; closing", before.pss, open.pss)
	for _, h := range r.hunters {
		if _, err := h.Send(leaveHunt, nil); err != nil {
			return nil, err
		}
	}
	closed, err := r.watch(ctx, "every instance has closed", func(instances int, _ instancesMemory) bool { return instances == 0 })
	if err != nil {
		return nil, err
	}
	closedAt, after := time.Now(), closed
	share := func(m instancesMemory) float64 { return (open.pss - m.pss) / (open.pss - before.pss) }
	// A module's memory goes back at once, and the Go heap's after a collection.
	if !e.Short {
		after, err = r.watch(ctx, "the memory is back", func(_ int, m instancesMemory) bool { return share(m) >= settledShare })
		if err != nil && !errors.Is(err, errImpatient) {
			return nil, err
		}
	}
	_, blows, loot := r.played()
	return Result{
		"instances": count, "players": len(r.hunters), "blows": blows, "loot": loot, "open_ms": openMS, "open_seconds": opened.Sub(began).Seconds(),
		"rss_before_mib": before.rss, "rss_open_mib": r.peak.rss, "rss_closed_mib": closed.rss, "rss_settled_mib": after.rss,
		"pss_before_mib": before.pss, "pss_open_mib": r.peak.pss, "pss_settled_mib": after.pss,
		"mib_per_instance": (r.peak.pss - before.pss) / float64(count),
		"returned_share":   share(after), "settle_seconds": time.Since(closedAt).Seconds(),
	}, nil
}
