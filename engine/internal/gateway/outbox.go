package gateway

import (
	"net/netip"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// An outbox is the part of a session that scenes touch. Its lock is never held
// while sealing, sending or calling a Seat, so a scene never waits for those.
type outbox struct {
	mu      sync.Mutex
	queued  bool   // on its sender's list
	linked  bool   // there is a link for stream to go to
	stream  []byte // frames that the link has yet to take
	fresh   bool   // stream holds a fresh view
	latest  []byte // frames of latest-wins messages, which go beside the stream
	backlog link.Backlog
	views   viewState
	ip      netip.Addr

	overflowed bool               // the backlog passed its limit
	code       protocol.CloseCode // why the session is closing, once it is
	reason     string
	sealed     bool // nothing more is taken
}

type viewState uint8

const (
	viewsFlowing viewState = iota
	viewsTooMany           // one was dropped for lack of room; the Seat has yet to be paused
	viewsPaused
	viewsAwaitingFresh
)

// Send implements seat.Link.
func (s *session) Send(o seat.Output) {
	out := &s.out
	out.mu.Lock()
	defer out.mu.Unlock()
	if out.sealed || out.overflowed || len(o.View)+len(o.Frames)+len(o.Latest) == 0 {
		return
	}
	if o.Fresh && out.views == viewsAwaitingFresh {
		out.views = viewsFlowing
	}
	if len(o.View) > 0 && out.views == viewsFlowing {
		if out.linked && len(out.stream) < s.g.limits.backlogBytes {
			out.stream = protocol.AppendFrame(out.stream, protocol.FrameView, o.View)
			out.fresh = out.fresh || o.Fresh
		} else {
			out.views = viewsTooMany
		}
	}
	if len(o.Latest) > 0 && out.linked && out.views == viewsFlowing {
		if len(out.latest)+len(o.Latest) > link.MaxLatestBytes {
			out.latest = out.latest[:0] // the link is behind, and these are newer
		}
		out.latest = append(out.latest, o.Latest...)
	}
	out.addFrames(o.Frames, s.g.limits.backlogBytes)
	s.enqueue()
}

// addFrames queues numbered frames. The caller holds the lock.
func (out *outbox) addFrames(frames []byte, limit int) {
	// The second bound is for a client that acknowledges frames which it has not taken.
	if out.overflowed || len(out.backlog.Frames())+len(frames) > limit || len(out.stream) > 2*limit+protocol.MaxServerFrame {
		out.overflowed = true
		return
	}
	out.backlog.Add(frames)
	if out.linked {
		out.stream = append(out.stream, frames...)
	}
}

// Close implements seat.Link. The first code stands.
func (s *session) Close(code protocol.CloseCode, reason string) {
	s.out.mu.Lock()
	defer s.out.mu.Unlock()
	if s.out.code == 0 {
		s.out.code, s.out.reason = code, reason
	}
	s.enqueue()
}

// Address implements seat.Link.
func (s *session) Address() string {
	s.out.mu.Lock()
	defer s.out.mu.Unlock()
	return s.out.ip.String()
}

// wake has the session's sender service it soon.
func (s *session) wake() {
	s.out.mu.Lock()
	defer s.out.mu.Unlock()
	s.enqueue()
}

func (s *session) enqueue() {
	if !s.out.queued {
		s.out.queued = true
		s.sender.add(s)
	}
}
