package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func (s *fakeSeat) awaitFrame(t *testing.T, number uint64) (in seat.Input) {
	eventually(t, "the frame arrives", func() bool {
		s.with(func() { in = s.last })
		return in.Number == number
	})
	return in
}

func TestAnswersFindTheirRequestsInAnyOrder(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		c, s := newRig(t).join("ada", o)
		var asking sync.WaitGroup
		got := make([]string, 4)
		for i := range got {
			asking.Go(func() {
				answer, err := c.Request(t.Context(), 5000, nil)
				got[i] = fmt.Sprintf("%d %s %v", answer.ID, answer.Payload, errors.As(err, new(*client.RefusedError)))
				if errors.Is(err, client.ErrUnanswered) {
					got[i] = "unanswered"
				}
			})
			s.awaitFrame(t, uint64(i+1))
		}
		frames := protocol.AppendAnswer(nil, 3, 5001, []byte("third"))
		frames = protocol.AppendRefused(frames, 2, 5000, protocol.RefusedByModule, "no")
		s.Send(seat.Output{Frames: protocol.AppendAnswer(frames, 1, 5001, []byte("first"))})
		s.Close(protocol.CloseKicked, "")
		asking.Wait()
		if want := "[5001 first false 0  true 5001 third false unanswered]"; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAnAnswerThatComesTooLateIsAnEvent(t *testing.T) {
	t.Parallel()
	c, s := newRig(t).join("ada", client.Options{})
	if _, err := c.Request(expired(), 5000, nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	s.awaitFrame(t, 1)
	s.Send(seat.Output{Frames: protocol.AppendAnswer(nil, 1, 5001, []byte("late"))})
	if e := next(t, c, client.Message); string(e.Payload) != "late" {
		t.Errorf("got %+v", e)
	}
}

func TestALatestWinsMessageIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	way := r.relay(relay.Faults{})
	c, _ := r.join("ada", client.Options{Via: way.Via})
	way.SetDown(true)
	before := way.Stats().Dropped
	_ = c.SendLatest(5000, []byte("lost"))
	for range 20 {
		_ = c.SendLatest(5002, nil)
	}
	eventually(t, "the first is lost", func() bool { return way.Stats().Dropped >= before+20 })
	way.SetDown(false)
	_ = c.SendLatest(5001, []byte("kept"))
	for e := next(t, c, client.Latest); e.ID != 5001; e = next(t, c, client.Latest) {
		if e.ID == 5000 {
			t.Errorf("got %+v", e)
		}
	}
}

func TestLatestWinsMessagesGoBothWays(t *testing.T) {
	onBothTransports(t, func(t *testing.T, o client.Options) {
		c, _ := newRig(t).join("ada", o)
		if err := c.SendLatest(5000, make([]byte, protocol.MaxLatestPayload+1)); !errors.Is(err, client.ErrLatestTooLarge) {
			t.Errorf("one that is too large gives %v", err)
		}
		if err := c.SendLatest(5000, make([]byte, protocol.MaxLatestPayload)); err != nil {
			t.Fatal(err)
		}
		if e := next(t, c, client.Latest); e.ID != 5000 || len(e.Payload) != protocol.MaxLatestPayload {
			t.Errorf("got %d bytes of message %d", len(e.Payload), e.ID)
		}
	})
}

func TestBothSidesMeasureTheRoundTrip(t *testing.T) {
	t.Parallel()
	const delay = 30 * time.Millisecond
	r := newRig(t)
	c, s := r.join("ada", client.Options{Via: r.relay(relay.Faults{Delay: delay}).Via})
	eventually(t, "the client knows it", func() bool { return c.RoundTrip() > 0 })
	var in seat.Input
	eventually(t, "the server knows it", func() bool {
		number, _ := c.Stop()
		in = s.awaitFrame(t, number)
		return in.Trip > 0
	})
	if c.RoundTrip() < 2*delay || in.Trip < 2*delay || in.Moment.Seen == 0 || in.Moment.At != (protocol.Point{X: 12.5, Y: 30.5}) {
		t.Errorf("the client has %v, and the server %+v", c.RoundTrip(), in)
	}
}
