package bots

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxOpenRequests bounds the move requests that a bot times at once.
const maxOpenRequests = 64

// A Bot is one client, as its Behaviour sees it.
type Bot struct {
	Index  int // from 0
	Name   string
	Client *client.Client
	Random *rand.Rand

	run   *run // nil for a bot that plays alone
	timer *time.Timer
	open  []request
}

type request struct {
	number uint64
	at     time.Time
}

// Move is Client.Move, timed until its request record or refusal.
func (b *Bot) Move(x, y float64) { b.time(b.Client.Move(x, y)) }

// Steer is Client.Steer, timed as Move is.
func (b *Bot) Steer(angle float64) { b.time(b.Client.Steer(angle)) }

// time ignores an error: a client that has ended is counted by its Closed event.
func (b *Bot) time(number uint64, err error) {
	if err == nil && len(b.open) < maxOpenRequests {
		b.open = append(b.open, request{number, time.Now()})
	}
}

// RoundTrip adds a round trip that a Behaviour measured itself, such as an echo's, to the report.
func (b *Bot) RoundTrip(d time.Duration) {
	if b.run != nil && b.run.measuring.Load() {
		b.run.trips.add(d)
	}
}

// ActIn brings the next Act forward or puts it off.
func (b *Bot) ActIn(wait time.Duration) { b.timer.Reset(wait) }

// Play drives a bot until ctx or its client ends, and reports whether it was the client. Run
// calls it; it is also for a caller who makes a Bot, and dials and closes its client itself.
func (b *Bot) Play(ctx context.Context, behaviour Behaviour) (closed bool) {
	b.timer = time.NewTimer(math.MaxInt64)
	for joined := false; ; {
		select {
		case <-ctx.Done():
			return false
		case <-b.timer.C:
			b.ActIn(behaviour.Act(b))
		case e := <-b.Client.Events():
			b.note(e)
			behaviour.Event(b, e)
			if e.Kind == client.Closed {
				return true
			}
			if e.Kind == client.Joined && !joined {
				joined = true
				b.ActIn(0)
			}
		}
	}
}

func (b *Bot) note(e client.Event) {
	if e.Kind == client.Refused && b.run != nil {
		b.run.refused.Add(1)
	}
	switch {
	case e.Kind == client.Travelling:
		b.open = nil
	case e.Kind == client.Move && e.Number != 0, e.Kind == client.Refused && e.ID == protocol.MoveID:
		if i := slices.IndexFunc(b.open, func(r request) bool { return r.number == e.Number }); i >= 0 {
			b.RoundTrip(time.Since(b.open[i].at))
			b.open = slices.Delete(b.open, 0, i+1) // the earlier ones were overtaken
		}
	}
}

func (b *Bot) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	go func() {
		for range b.Client.Events() {
		}
	}()
	_ = b.Client.Close(ctx) // the run is over, and what its last frames became is no part of it
}

// A histogram counts durations in tenths of a millisecond. Its last bucket takes all from 10 s.
type histogram [100_001]atomic.Int64

const bucketWidth = 100 * time.Microsecond

func (h *histogram) add(d time.Duration) { h[min(int(d/bucketWidth), len(h)-1)].Add(1) }

func (h *histogram) count() (n int) {
	for i := range h {
		n += int(h[i].Load())
	}
	return n
}

// quantileMS is the upper edge of the bucket that holds a quantile, or 0 if there are no samples.
func (h *histogram) quantileMS(q float64) float64 {
	i := 0
	for left := int64(math.Ceil(q * float64(h.count()))); left > 0; i++ {
		left -= h[i].Load()
	}
	return float64(i) / float64(time.Millisecond/bucketWidth)
}
