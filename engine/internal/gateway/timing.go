package gateway

import (
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// timing answers a client's stamped pings, and measures the round trip by the client's answers to those pongs.
type timing struct {
	trips link.Trips
	// stamp came at pingedAt, and awaits its pong unless that is 0.
	stamp, pingedAt time.Duration
	// ponged holds when the pongs left that the client has yet to answer.
	ponged []time.Duration
}

const maxPonged = 8

func (t *timing) pinged(now time.Duration, body []byte) {
	if stamp, stamped := protocol.ParsePing(body); stamped {
		t.stamp, t.pingedAt = stamp, now
	}
}

// appendPong appends the pong that is owed, if any.
func (t *timing) appendPong(frames []byte, now time.Duration) []byte {
	if t.pingedAt == 0 {
		return frames
	}
	frames = protocol.AppendPong(frames, protocol.Pong{Stamp: t.stamp, Held: now - t.pingedAt, Time: time.Now()})
	t.pingedAt = 0
	if len(t.ponged) < maxPonged {
		t.ponged = append(t.ponged, now)
	}
	return frames
}

func (t *timing) answered(now time.Duration) {
	if len(t.ponged) > 0 {
		t.trips.Add(now - t.ponged[0])
		t.ponged = append(t.ponged[:0], t.ponged[1:]...)
	}
}
