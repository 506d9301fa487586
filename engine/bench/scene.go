package bench

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func init() {
	register("scene", "1,000 and 10,000 walking players in one scene, at one density, without sockets", runScene)
}

const (
	echoSource = "engine/bench/testdata/echo"
	inView     = 50
	// stroll is how far a bot's next destination is, along each axis at most.
	stroll = 20
)

// townSide is the side of a square map on which each of so many entities has about inView others within the default radius.
func townSide(entities int) int {
	radius := scene.DefaultSettings().ViewRadius
	return int(math.Sqrt(float64(entities) * math.Pi * radius * radius / inView))
}

// townBlocked lays out houses of 4 by 4 cells, which cover a sixteenth of the ground, so that most ways need a search.
func townBlocked(x, y int) bool { return (x+y/16*5)%16 < 4 && y%16 >= 6 && y%16 < 10 }

type sceneRun struct {
	meanMS, p99MS, allocations, searches, bytes float64
}

func runScene(ctx context.Context, e *env) (Result, error) {
	few, ticks := 1000, 600
	if e.Short {
		few, ticks = 50, 60
	}
	host, m, err := e.openModule(ctx, echoSource)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	var runs [2]sceneRun
	for i, players := range [...]int{few, 10 * few} {
		e.progress("%d players", players)
		if runs[i], err = walkStage(ctx, m, players, ticks); err != nil {
			return nil, err
		}
	}
	small, large := runs[0], runs[1]
	return Result{
		"players": 10 * few, "tick_p99_ms": large.p99MS, "tick_mean_ms": large.meanMS, "tick_mean_ms_tenth": small.meanMS,
		"ratio_10x": large.meanMS / small.meanMS, "allocations_per_tick": large.allocations, "paths_per_tick": large.searches,
		"bytes_per_player_per_s": large.bytes,
	}, nil
}

// walkStage gives each player a new destination every 3 s and a handler message every second.
func walkStage(ctx context.Context, m *plugins.Module, players, ticks int) (sceneRun, error) {
	side, settings := townSide(players), scene.DefaultSettings()
	grid, err := maps.NewGrid(side, side, townBlocked)
	if err != nil {
		return sceneRun{}, err
	}
	st, err := newStage(ctx, m, grid, settings)
	if err != nil {
		return sceneRun{}, err
	}
	defer st.copy.Close()
	random := rand.New(rand.NewPCG(1, 2))
	seats, goals := make([]*scene.Player, players), make([]maps.Point, players)
	for i := range seats {
		seats[i] = st.join()
	}
	entities, err := askStage(st, func() ([]scene.EntityInfo, error) { return st.Entities(ctx, "", players) })
	if err != nil {
		return sceneRun{}, err
	}
	for i, e := range entities {
		goals[i] = maps.Point{X: e.X, Y: e.Y}
	}
	// Reflecting at the edges keeps the density even.
	wander := func(v float64) float64 {
		v = math.Abs(v + (2*random.Float64()-1)*stroll)
		return min(v, 2*float64(side)-v)
	}
	message, position, rate := binary.LittleEndian.AppendUint16(nil, 5002), make([]byte, 0, 4), settings.TickRate
	warmUp := ticks / 3
	took, moves := make([]float64, 0, ticks), 0
	var before, after runtime.MemStats
	for tick := range warmUp + ticks {
		if tick == warmUp {
			runtime.ReadMemStats(&before)
			st.sentBytes, moves = 0, 0
		}
		for i := tick % rate; i < players; i += rate {
			seats[i].Receive(1, protocol.FrameMessage, message)
		}
		for i := tick % (3 * rate); i < players; i, moves = i+3*rate, moves+1 {
			goals[i] = maps.Point{X: wander(goals[i].X), Y: wander(goals[i].Y)}
			seats[i].Receive(1, protocol.FrameMove, protocol.AppendPosition(position, goals[i].X, goals[i].Y))
		}
		started := time.Now()
		if st.step(); tick >= warmUp {
			took = append(took, float64(time.Since(started))/1e6)
		}
	}
	runtime.ReadMemStats(&after)
	run := sceneRun{
		p99MS: percentile(took, 0.99), allocations: float64(after.Mallocs-before.Mallocs) / float64(ticks),
		searches: float64(moves) / float64(ticks), bytes: float64(st.sentBytes*rate) / float64(players*ticks),
	}
	for _, ms := range took {
		run.meanMS += ms / float64(ticks)
	}
	stats, err := askStage(st, func() (scene.Stats, error) { return st.Stats(ctx) })
	if asked := uint64((warmUp + ticks) * players / (3 * rate)); st.refusals > 0 || stats.Searches < asked*99/100 {
		err = fmt.Errorf("of %d moves, %d were searched and %d frames refused", asked, stats.Searches, st.refusals)
	}
	return run, errors.Join(err, st.fault, ctx.Err())
}

// askStage puts a question to the scene, and steps it until it has answered.
func askStage[T any](st *stage, ask func() (T, error)) (answer T, err error) {
	done := make(chan struct{})
	st.step()
	go func() { answer, err = ask(); close(done) }()
	for {
		select {
		case <-done:
			return answer, err
		case <-time.After(time.Millisecond):
			st.Answer()
		}
	}
}
