package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/internal/town"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

type sceneRun struct {
	meanMS, p99MS, allocations, searches, bytes float64
}

func runScene(ctx context.Context, e *env) (Result, error) {
	few, ticks := 1000, 600
	if e.Short {
		few, ticks = 50, 60
	}
	modules, err := e.openModules(ctx)
	if err != nil {
		return nil, err
	}
	var runs [2]sceneRun
	for i, players := range [...]int{few, 10 * few} {
		log.Printf("%d players", players)
		if runs[i], err = walkStage(ctx, modules, players, ticks); err != nil {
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

// A crowd is a stage whose players get a new destination every 3 s and send a handler message every second.
type crowd struct {
	*stage
	side, ticks, moves int
	random             *rand.Rand
	seats              []*scene.Player
	goals              []maps.Point
	position           []byte
	// message is what a player sends in a second.
	message func(player, second int) []byte
}

func newCrowd(ctx context.Context, modules []*plugins.Module, players int) (*crowd, error) {
	t := &crowd{side: town.Side(players), random: rand.New(rand.NewPCG(1, 2))}
	count := binary.LittleEndian.AppendUint16(nil, 5002)
	t.message = func(int, int) []byte { return count }
	grid, err := maps.NewGrid(t.side, t.side, town.Blocked)
	if err != nil {
		return nil, err
	}
	if t.stage, err = newStage(ctx, modules, grid, world.DefaultSettings()); err != nil {
		return nil, err
	}
	for range players {
		t.seats = append(t.seats, t.join())
	}
	entities, err := askStage(t.stage, func() ([]inspect.EntityInfo, error) { return t.Entities(ctx, "", players) })
	t.goals = make([]maps.Point, players)
	for _, e := range entities {
		t.goals[e.Player-1] = maps.Point{X: e.X, Y: e.Y}
	}
	return t, err
}

// play queues one tick's input, and returns how long the tick takes.
func (t *crowd) play() time.Duration {
	rate := int(time.Second / t.Period())
	for i := t.ticks % rate; i < len(t.seats); i += rate {
		t.seats[i].Receive(seat.Input{Frame: protocol.FrameMessage, Number: 1, Payload: t.message(i, t.ticks/rate)})
	}
	for i := t.ticks % (3 * rate); i < len(t.seats); i += 3 * rate {
		goal := &t.goals[i]
		goal.X, goal.Y = town.Wander(t.random, goal.X, t.side), town.Wander(t.random, goal.Y, t.side)
		t.position = protocol.AppendPosition(t.position[:0], goal.X, goal.Y)
		t.seats[i].Receive(seat.Input{Frame: protocol.FrameMove, Number: 1, Payload: t.position})
		t.moves++
	}
	t.ticks++
	started := time.Now()
	t.step()
	return time.Since(started)
}

// check is an error unless the scene has done all that it was asked.
func (t *crowd) check(ctx context.Context) error {
	stats, err := askStage(t.stage, func() (inspect.Stats, error) { return t.Stats(ctx) })
	if err == nil && (t.sent().refusals > 0 || stats.Searches < uint64(t.moves)*99/100) {
		err = fmt.Errorf("of %d moves, %d were searched, and %d frames were refused", t.moves, stats.Searches, t.sent().refusals)
	}
	return errors.Join(err, t.fault)
}

func walkStage(ctx context.Context, modules []*plugins.Module, players, ticks int) (run sceneRun, err error) {
	t, err := newCrowd(ctx, modules, players)
	if err != nil {
		return run, err
	}
	defer t.copies.Close()
	for range ticks / 2 {
		t.play()
	}
	took, moves, sent := make([]float64, ticks), t.moves, t.sent().bytes
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range took {
		took[i] = float64(t.play()) / 1e6
		run.meanMS += took[i] / float64(ticks)
	}
	runtime.ReadMemStats(&after)
	run.p99MS, run.allocations = percentile(took, 0.99), float64(after.Mallocs-before.Mallocs)/float64(ticks)
	run.searches = float64(t.moves-moves) / float64(ticks)
	run.bytes = float64(t.sent().bytes-sent) / float64(players*ticks) / t.Period().Seconds()
	return run, t.check(ctx)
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
