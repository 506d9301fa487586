package history_test

import (
	"math"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/history"
	"github.com/hotbay-engine/hotbay/engine/internal/space/spacetest"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// race has a runner who is at x = 2.5 + tick/4, and a watcher at (10.5, 10.5) beside a wall. Tick 41 is under way.
func race(t *testing.T) (h *history.History, watcher, runner entity.Slot) {
	f := spacetest.New(t, 30, func(x, y int) bool { return x == 9 && y == 10 })
	h = history.New(history.Config{TickRate: 20, Limit: 250 * time.Millisecond, Entities: f.Entities, Space: f.Space})
	watcher, runner = f.Add(abi.Player, 10.5, 10.5), f.Add(abi.Player, 2.5, 2.5)
	for _, slot := range []entity.Slot{watcher, runner} {
		f.SetSpeed(slot, 5)
	}
	for tick := range uint64(41) {
		f.Steer(runner, 0) // a new course in each tick
		f.Commit(0)
		h.Note(tick)
		f.ClearNews()
		f.Advance()
	}
	return h, watcher, runner
}

func TestALieGainsNothingBeyondTheLimits(t *testing.T) {
	h, watcher, runner := race(t)
	for _, c := range []struct {
		claimed float64
		trip    time.Duration
		granted float64
	}{
		{38.5, 100 * time.Millisecond, 38.5},
		{1, 0, 38}, // a tick and the longest delay of drawing
		{1, 50 * time.Millisecond, 37},
		{1, time.Hour, 36},
		{1e9, time.Hour, 41},
	} {
		at, _ := h.Screen(watcher, protocol.Moment{Seen: c.claimed}, c.trip).Position(runner)
		if want := 2.5 + c.granted/4; at.X != want {
			t.Errorf("for tick %v and a round trip of %v, the runner is at %v, want %v", c.claimed, c.trip, at.X, want)
		}
	}
	for claimed, want := range map[protocol.Point]maps.Point{
		{X: 11, Y: 10.5}: {X: 11, Y: 10.5},
		{X: 25, Y: 10.5}: {X: 11.375, Y: 10.5},
		{X: 8, Y: 10.5}:  {X: 10.5, Y: 10.5},
	} {
		if at, _ := h.Screen(watcher, protocol.Moment{Seen: 40, At: claimed}, 0).Position(watcher); math.Hypot(at.X-want.X, at.Y-want.Y) > 1e-9 {
			t.Errorf("one who claims to be at %v is at %v, want %v", claimed, at, want)
		}
	}
}

func TestOnlyTheCoursesWithinTheLimitAreKept(t *testing.T) {
	h, _, runner := race(t)
	for _, trail := range h.Snapshot().Trails {
		if want := map[bool]int{true: 6, false: 1}[trail.Entity.Slot == runner]; len(trail.Courses) != want {
			t.Errorf("slot %d has %d courses, want %d", trail.Entity.Slot, len(trail.Courses), want)
		}
	}
}

func TestAfterARestartLookingBackFindsBodiesAsTheyAre(t *testing.T) {
	h, watcher, runner := race(t)
	h.Restart()
	at, _ := h.Screen(watcher, protocol.Moment{Seen: 37}, time.Hour).Position(runner)
	if want := h.Space.Body(runner).Pos.X; at.X != want {
		t.Errorf("the runner is at %v, want %v", at.X, want)
	}
}
