// Package link holds what both ends of a session do alike: it carries the stream
// of frames over KCP or a WebSocket, and keeps numbered frames until they are
// acknowledged. It is the common part of the gateway and of package client, which
// is what a game should import. Its types leave locking to their caller.
package link

import (
	"math"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Never is the time of something that is not due.
const Never = time.Duration(math.MaxInt64)

// AckBytes is how many bytes of numbered frames a side takes before it sends a
// FrameAck even though it has nothing else to say.
const AckBytes = 16 << 10

// keptBytes is the most capacity that an empty buffer keeps.
const keptBytes = 16 << 10

var epoch = time.Now()

// Now is the monotonic clock that this package's times are on.
func Now() time.Duration { return time.Since(epoch) }

// Emptied is b with no content, and without its memory if a burst made it large.
func Emptied(b []byte) []byte {
	if cap(b) > keptBytes {
		return nil
	}
	return b[:0]
}

// An Inbox cuts a stream into frames.
type Inbox struct {
	buf  []byte
	read int
	last int // the size of the frame that Next gave last
}

// Write adds a piece of the stream. It never fails.
func (in *Inbox) Write(p []byte) (int, error) {
	in.buf = append(in.buf, p...)
	return len(p), nil
}

// Next is the next whole frame, if any. Its body lasts until the next call.
func (in *Inbox) Next(limit int) (t protocol.FrameType, body []byte, ok bool, err error) {
	t, body, n, err := protocol.SplitFrame(in.buf[in.read:], limit)
	in.read, in.last = in.read+n, n
	if n == 0 && in.read > 0 {
		in.buf, in.read = append(Emptied(in.buf), in.buf[in.read:]...), 0
	}
	return t, body, n > 0, err
}

// Unread puts back the frame that Next gave last.
func (in *Inbox) Unread() { in.read, in.last = in.read-in.last, 0 }

// Len is how many bytes Next has yet to give.
func (in *Inbox) Len() int { return len(in.buf) - in.read }

// A Backlog is the numbered frames that the peer has not acknowledged.
type Backlog struct {
	buf         []byte
	head        int
	sent, acked uint64
}

// Add appends whole numbered frames and returns the number of the last.
func (b *Backlog) Add(frames []byte) uint64 {
	b.buf = append(b.buf, frames...)
	for n := frameBytes(frames); n > 0; n = frameBytes(frames) {
		frames = frames[n:]
		b.sent++
	}
	return b.sent
}

// Ack forgets the frames up to a count. It reports false if the count goes back
// or takes in frames that were never added.
func (b *Backlog) Ack(count uint64) bool {
	if count < b.acked || count > b.sent {
		return false
	}
	for ; b.acked < count; b.acked++ {
		b.head += frameBytes(b.buf[b.head:])
	}
	if b.head == len(b.buf) {
		b.buf, b.head = Emptied(b.buf), 0
	} else if b.head > len(b.buf)/2 {
		b.buf, b.head = append(b.buf[:0], b.buf[b.head:]...), 0
	}
	return true
}

// Frames is what must be sent again on a new link. It starts with number Acked()+1.
func (b *Backlog) Frames() []byte { return b.buf[b.head:] }

// Acked is how many frames the peer has acknowledged.
func (b *Backlog) Acked() uint64 { return b.acked }

func frameBytes(frames []byte) int {
	_, _, n, _ := protocol.SplitFrame(frames, math.MaxInt32)
	return n
}
