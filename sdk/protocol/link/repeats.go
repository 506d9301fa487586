package link

import (
	"encoding/binary"
	"slices"
	"time"

	kcp "github.com/xtaci/kcp-go/v5"
)

const (
	// lossyFor is how long a link counts as lossy after a gap in either direction.
	lossyFor = time.Minute
	// An eager side repeats a segment eagerRepeats times, repeatGap apart. The other does so once.
	eagerRepeats = 2
	repeatGap    = 10 * time.Millisecond
	maxRepeats   = 16
)

// repeats sends segments again before anyone has missed them, since a resend costs a round trip in which the stream stands still.
// On a lossy link, new segments take the earlier ones along that fit their datagram. An eager side, which is
// a client with little to say, spends further datagrams on it, and does so on any link for what is hurried.
type repeats struct {
	eager, hurried    bool
	lossyUntil, dueAt time.Duration
	list              []repeat
	// next is the number of the first segment that has not been on the list.
	next uint32
}

type repeat struct {
	segment []byte
	sentAt  time.Duration
	left    int
}

func (r *repeats) noteLoss(now time.Duration) { r.lossyUntil = now + lossyFor }

// active reports that segments should pass through prepend.
func (r *repeats) active(now time.Duration) bool { return r.eager || now < r.lossyUntil }

// forget drops the segments that the peer has, which are those before una.
func (r *repeats) forget(una uint32) {
	if len(r.list) > 0 {
		r.list = slices.DeleteFunc(r.list, func(e repeat) bool { return before(segmentSN(e.segment), una) })
	}
}

// prepend takes the segments that are about to leave, and returns them behind those that are to be repeated now.
// room is the bytes that one datagram has for them all.
func (r *repeats) prepend(now time.Duration, segments []byte, room int) []byte {
	if !r.active(now) {
		return segments
	}
	var again []byte
	urgent := len(segments) > 0 && (r.hurried || now < r.lossyUntil) || now >= r.dueAt
	if urgent && r.eager {
		again = r.take(now, mtu)
	} else if urgent {
		again = r.take(now, room-len(segments))
	}
	r.keep(now, segments)
	if urgent {
		r.hurried, r.dueAt = false, Never
	}
	if urgent && r.eager && len(r.list) > 0 {
		r.dueAt = now + repeatGap
	}
	return slices.Insert(segments, 0, again...)
}

// take copies the listed segments that fit into room, oldest first. Each gets a new time, since its acknowledgement measures the round trip.
func (r *repeats) take(now time.Duration, room int) (again []byte) {
	for i := range r.list {
		e := &r.list[i]
		if start := len(again); start+len(e.segment) <= room {
			again = append(again, e.segment...)
			ts := again[start+8:]
			binary.LittleEndian.PutUint32(ts, binary.LittleEndian.Uint32(ts)+uint32((now-e.sentAt).Milliseconds()))
		}
		e.left--
	}
	r.list = slices.DeleteFunc(r.list, func(e repeat) bool { return e.left == 0 })
	return again
}

// keep lists those among some segments that carry a new piece of the stream.
func (r *repeats) keep(now time.Duration, segments []byte) {
	times := 1
	if r.eager {
		times = eagerRepeats
	}
	for s := segments; len(s) > 0 && len(r.list) < maxRepeats; s = s[segmentBytes(s):] {
		if s[4] == kcp.IKCP_CMD_PUSH && !before(segmentSN(s), r.next) {
			r.list = append(r.list, repeat{slices.Clone(s[:segmentBytes(s)]), now, times})
			r.next = segmentSN(s) + 1
		}
	}
}
