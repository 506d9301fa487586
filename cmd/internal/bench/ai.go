package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func init() {
	register("ai", "40,000 NPC coroutines in WASM, beside 4,000 in WASM and 4,000 in Lua on an AI server", runAI)
}

// herdFigures are one run's. CPU and memory are the realm's process's.
type herdFigures struct {
	NPCs           int     `json:"npcs"`
	Seconds        float64 `json:"seconds"`
	TicksPerSecond float64 `json:"ticks_per_s"`
	WakesPerNPC    float64 `json:"wakes_per_npc_per_s"`
	TickP50MS      float64 `json:"tick_p50_ms"`
	TickP99MS      float64 `json:"tick_p99_ms"`
	WakeP50MS      int     `json:"wake_p50_ms"`
	WakeP99MS      int     `json:"wake_p99_ms"`
	// Of the NPCs that are looked at in the end, Walking is the share who walk, and Detours that of those who go round a wall.
	Walking    float64 `json:"walking_share"`
	Detours    float64 `json:"detour_share"`
	Cores      float64 `json:"cpu_cores"`
	PeakRSSMiB float64 `json:"rss_mib"`
}

func runAI(ctx context.Context, e *env) (Result, error) {
	npcs, long, brief := 40_000, 60*time.Second, 20*time.Second
	if e.Short {
		npcs, long, brief = 2000, 2*time.Second, 2*time.Second
	}
	large, err := e.runHerd(ctx, "large", npcs, long)
	if err != nil {
		return nil, err
	}
	small, err := e.runHerd(ctx, "small", npcs/10, brief)
	if err != nil {
		return nil, err
	}
	lua, err := e.runHerd(ctx, "lua", npcs/10, brief)
	if err != nil {
		return nil, err
	}
	// At equal rates of waking, so that a large herd which falls behind does not look cheap.
	ratio := large.Cores / max(small.Cores, 1e-3) * small.WakesPerNPC / max(large.WakesPerNPC, 1e-3)
	return Result{
		"npcs": npcs, "tick_p99_ms": large.TickP99MS, "wake_p99_ms": large.WakeP99MS, "rss_mib": large.PeakRSSMiB,
		"wakes_per_npc_per_s": large.WakesPerNPC, "cpu_ratio_10x": ratio, "lua_wake_p99_ms": lua.WakeP99MS,
		"walking_share": large.Walking, "detour_share": large.Detours, "large": large, "small": small, "lua": lua,
	}, nil
}

// cellsPerNPC keeps every herd equally dense: 40,000 have about 1,024 by 1,024 cells.
const cellsPerNPC = 26

// pasture is a map with a wall of 5 cells in every 6 by 6, so that many walks must go round one. The walls never touch.
func pasture(side int) string {
	const plot, wall = 6, 5
	cells, random := []byte(strings.Repeat(strings.Repeat(".", side)+"\n", side)), rand.New(rand.NewPCG(1, 2))
	for y := 0; y+plot <= side; y += plot {
		for x := 0; x+plot <= side; x += plot {
			along, across := 1, side+1
			if random.IntN(2) == 0 {
				along, across = across, along
			}
			start := y*(side+1) + x + random.IntN(wall)*across
			for i := range wall {
				cells[start+i*along] = '@'
			}
		}
	}
	return fmt.Sprintf("type octile\nheight %d\nwidth %d\nmap\n%s", side, side, cells)
}

// natsTable is a [nats] table that listens on a loopback port which was free a moment ago.
func natsTable() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("[nats]\nlisten = %q\n", l.Addr()), l.Close()
}

// startAI runs `hotbay ai` for the game. Whoever starts it must kill or stop it.
func (g *gameFolder) startAI(args ...string) (*server, error) {
	log, err := os.CreateTemp(g.env.dir, "ai-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(g.binary, append([]string{"ai", g.dir, "--json", "--cache", g.env.cache()}, args...)...)
	cmd.Stderr = log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{logPath: log.Name(), cmd: cmd, ended: make(chan struct{})}
	go func() {
		s.exit = cmd.Wait()
		close(s.ended)
	}()
	return s, nil
}

// aiStatus is the part of GET /api/ai that is read here.
type aiStatus struct {
	Servers []struct {
		Modules []json.RawMessage
		Refused map[string]string
	}
	Scenes []sceneAI
}

type sceneAI struct {
	NPCs                  int
	Turns, Stale, Crashes uint64
	DelaysMS              []uint64 `json:"delays_ms"`
	Workers               []struct {
		Where   string
		Running int
	}
}

// runningAt counts the NPCs whose behaviours run in a place.
func (st aiStatus) runningAt(where string) (n int) {
	for _, sc := range st.Scenes {
		for _, w := range sc.Workers {
			if w.Where == where {
				n += w.Running
			}
		}
	}
	return n
}

// awaitAI polls a server until its AI is as wanted.
func (s *server) awaitAI(ctx context.Context, what string, wanted func(aiStatus) bool) (aiStatus, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		var st aiStatus
		if err := s.admin(ctx, "GET", "/api/ai?delays=true", nil, &st); err != nil || len(st.Scenes) > 0 && wanted(st) {
			return st, s.explain(err)
		}
		if time.Now().After(deadline) {
			return st, s.explain(fmt.Errorf("gave up waiting until %s", what))
		}
	}
}

func (e *env) runHerd(ctx context.Context, name string, npcs int, length time.Duration) (f herdFigures, err error) {
	side, behaviour, where := int(math.Sqrt(float64(npcs*cellsPerNPC))), "herd", "wasm"
	if name == "lua" {
		behaviour, where = "herd.lua", "ai:bench"
	}
	nats, err := natsTable()
	if err != nil {
		return f, err
	}
	settings := fmt.Sprintf("%s[[scene]]\nname = 'pasture'\nmaps = ['pasture.map']\n[module.aiherd.settings]\ncount = %d\nside = %d\nbehaviour = %q\n",
		nats, npcs, side, behaviour) + "round = 2.5\nleg = 0.5\n"
	g, err := e.newGame(ctx, name, settings, "cmd/internal/bench/testdata/aiherd")
	if err == nil {
		err = g.write("maps/pasture.map", pasture(side))
	}
	if err == nil && name == "lua" {
		script, unread := os.ReadFile(filepath.Join(e.root, "cmd/internal/bench/testdata/aiherd/herd.lua"))
		err = errors.Join(unread, g.addModule(ctx, "modules/lua", true), g.write("modules/lua/data/herd.lua", string(script)))
	}
	if err != nil {
		return f, err
	}
	s, err := g.start(ctx)
	if err != nil {
		return f, err
	}
	defer s.kill()
	if name == "lua" {
		aiServer, err := g.startAI("--name", "bench")
		if err != nil {
			return f, err
		}
		defer func() { _ = aiServer.stop() }() // its figures are taken by then
	}
	e.progress("%s: starting %d NPCs", name, npcs)
	settled := time.Time{}
	before, err := s.awaitAI(ctx, "every NPC runs", func(st aiStatus) bool {
		if st.runningAt(where) < npcs {
			settled = time.Now().Add(length / 10) // for the last of them to get going
		}
		return st.runningAt(where) == npcs && time.Now().After(settled)
	})
	if err != nil {
		return f, err
	}
	e.progress("%s: measuring for %v; the admin API is at %s", name, length, s.adminURL)
	f, after, err := s.measureHerd(ctx, before.Scenes[0], length)
	if st := after.Scenes; err == nil && (after.runningAt(where) != npcs || st[0].Crashes > 0 || st[0].Stale != before.Scenes[0].Stale) {
		err = s.explain(fmt.Errorf("%s: NPCs did not keep running: %d of %d run, after %d crashes", name, after.runningAt(where), npcs, st[0].Crashes))
	}
	e.progress("%s: %+v", name, f)
	return f, errors.Join(err, s.stop())
}

func (s *server) measureHerd(ctx context.Context, before sceneAI, length time.Duration) (f herdFigures, st aiStatus, err error) {
	first, err := s.timing(ctx, "pasture", sceneTiming{})
	if err != nil {
		return f, st, err
	}
	began := time.Now()
	start, err := s.footprint()
	end := start
	for ; err == nil && time.Since(began) < length; err = errors.Join(err, ctx.Err()) {
		time.Sleep(250 * time.Millisecond)
		end, err = s.footprint()
		f.PeakRSSMiB = max(f.PeakRSSMiB, float64(end.rssBytes)/(1<<20))
	}
	if err != nil {
		return f, st, err
	}
	f.NPCs, f.Seconds = before.NPCs, time.Since(began).Seconds()
	last, err := s.timing(ctx, "pasture", first)
	if err != nil {
		return f, st, err
	}
	if st, err = s.awaitAI(ctx, "it answers", func(aiStatus) bool { return true }); err != nil {
		return f, st, err
	}
	after := st.Scenes[0]
	for ms, count := range before.DelaysMS {
		after.DelaysMS[ms] -= count
	}
	f.TicksPerSecond, f.Cores = float64(last.Ticks-first.Ticks)/f.Seconds, (end.cpu-start.cpu).Seconds()/f.Seconds
	f.WakesPerNPC = float64(after.Turns-before.Turns) / f.Seconds / float64(f.NPCs)
	f.TickP50MS, f.TickP99MS = float64(percentile(last.TickNS, 0.5))/1e6, float64(percentile(last.TickNS, 0.99))/1e6
	f.WakeP50MS, f.WakeP99MS = countedPercentile(after.DelaysMS, 0.5), countedPercentile(after.DelaysMS, 0.99)
	f.Walking, f.Detours, err = s.walks(ctx)
	return f, st, err
}

// walks looks at some of the herd. NPCs who wait for a path do not walk, so a scene cannot look fast by leaving paths unsearched.
func (s *server) walks(ctx context.Context) (walking, detours float64, err error) {
	var seen struct {
		Entities []struct{ Path []json.RawMessage }
	}
	err = s.admin(ctx, "GET", "/api/scenes/pasture/entities?map=pasture&limit=2000", nil, &seen)
	for _, npc := range seen.Entities {
		if len(npc.Path) > 0 {
			walking++
		}
		if len(npc.Path) > 1 {
			detours++
		}
	}
	return walking / float64(max(len(seen.Entities), 1)), detours / max(walking, 1), err
}

// countedPercentile is percentile for counts by value.
func countedPercentile(counts []uint64, p float64) int {
	var all, seen uint64
	for _, n := range counts {
		all += n
	}
	for value, n := range counts {
		if seen += n; float64(seen) >= p*float64(all) {
			return value
		}
	}
	return 0
}
