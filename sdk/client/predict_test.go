package client

import (
	"encoding/binary"
	"math"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

const period = 50 * time.Millisecond

// A screen is a world on a stepped clock, with a round trip of 100 ms. Its player starts at (2.5, 2.5), with a speed of 5.
type screen struct {
	World
	t   *testing.T
	now time.Duration
}

func newScreen(t *testing.T) *screen {
	s := &screen{t: t, now: 100 * period}
	view := protocol.AppendReset(nil, 0, protocol.Reset{Map: "field", TickRate: 20, Width: 16, Height: 16})
	view = protocol.AppendGait(protocol.AppendEnter(view, 0, protocol.Enter{Entity: 7, Kind: abi.Player}), 0, 5, 0, false, 0)
	s.told(standing(view, 2.5, protocol.Own{}))
	s.ground, s.own.walls = &ground{Width: 16, Height: 16, Blocked: make([]byte, 32)}, motion.Walls(s.blocks)
	s.setTrip(s.now, 2*period, true)
	return s
}

func standing(view []byte, x float64, own protocol.Own) []byte {
	own.At, own.Speed = protocol.Point{X: x, Y: 2.5}, 5
	return protocol.AppendOwn(protocol.AppendStand(view, 0, x, 2.5, 0), 0, own)
}

func (s *screen) told(records []byte) { s.toldAt(uint64(s.now/period), records) }

func (s *screen) toldAt(tick uint64, records []byte) {
	if err := s.apply(s.now, append(binary.AppendUvarint(nil, tick), records...), false, new([]Event)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *screen) steerRight() { s.own.add(s.now, 1, motion.Input{Kind: motion.Steer}) }

// play draws a frame every 10 ms, and returns where the player ends and the longest way between two frames.
func (s *screen) play(d time.Duration, from float64) (x, longest float64) {
	for end := s.now + d; s.now < end; from = x {
		s.now += 10 * time.Millisecond
		x = s.show(s.now).X
		longest = max(longest, math.Abs(x-from))
	}
	return x, longest
}

func TestThePlayerSetsOffBeforeTheServerKnows(t *testing.T) {
	s := newScreen(t)
	s.steerRight()
	if x, _ := s.play(10*time.Millisecond, 2.5); math.Abs(x-2.55) > 1e-9 {
		t.Errorf("one frame after the input, the player is at %v", x)
	}
}

func TestAPredictionStopsAtADoor(t *testing.T) {
	s := newScreen(t)
	s.told(protocol.AppendCell(nil, 4, 2, true))
	s.steerRight()
	if x, _ := s.play(500*time.Millisecond, 2.5); math.Abs(x-(4-motion.Clearance)) > 1e-9 {
		t.Errorf("the player is at %v", x)
	}
}

func TestTheServersWordIsBlendedInUnlessItIsATeleport(t *testing.T) {
	for name, c := range map[string]struct {
		word  func(*screen)
		x     float64
		snaps bool
	}{
		"a veto":     {func(s *screen) { s.own.correct(s.now, func() { s.own.drop(0, 1) }) }, 2.5, false},
		"no answer":  {func(*screen) {}, 2.5, false},
		"a stop":     {func(s *screen) { s.told(standing(nil, 2, protocol.Own{Taken: 1})) }, 2, false},
		"a teleport": {func(s *screen) { s.told(standing(nil, 9, protocol.Own{Taken: 1, Placed: true})) }, 9, true},
	} {
		s := newScreen(t)
		s.steerRight()
		before, _ := s.play(3*period, 2.5)
		c.word(s)
		x, longest := s.play(3*time.Second, before)
		if math.Abs(x-c.x) > 1e-6 || longest > 0.5 != c.snaps {
			t.Errorf("after %s the player is at %v, and has moved by up to %v in a frame", name, x, longest)
		}
	}
}

func TestTheDelayFollowsTheJitter(t *testing.T) {
	s, tick := newScreen(t), uint64(100)
	delayAfter := func(jitter time.Duration) time.Duration {
		for range 200 {
			tick++
			s.now = time.Duration(tick)*period + time.Duration(tick%2)*jitter
			s.toldAt(tick, nil)
		}
		return s.Delay()
	}
	if rough, calm := delayAfter(30*time.Millisecond), delayAfter(0); rough < 30*time.Millisecond || rough > 50*time.Millisecond || calm > time.Millisecond {
		t.Errorf("the delay is %v under a jitter of 30 ms, and %v without any", rough, calm)
	}
}
