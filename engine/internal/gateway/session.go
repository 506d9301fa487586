package gateway

import (
	"crypto/subtle"
	"net/netip"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

type phase uint8

const (
	connecting phase = iota // logged in, with no link so far
	playing
	leaving // the client said goodbye, and the realm's last answers are awaited
	closing // FrameClose is queued
	ended   // only answers with why it ended
	forgotten
)

// An arrival is how a session's login came.
type arrival struct {
	url string
	// anyOrigin is set for a hand-over and on one of several nodes, where the token shows that a realm has accepted the page.
	anyOrigin bool
}

// A session is one login's stream of numbered frames, over one link after another.
type session struct {
	g      *Gateway
	sender *sender
	id     uint32
	token  [protocol.TokenSize]byte
	who    seat.Identity
	out    outbox
	alarm  int // belongs to the sender's alarms
	arrival

	// drive guards the rest, and orders the calls to the Seat. It is taken before
	// out.mu and g.mu, and never by a method of seat.Link.
	drive   sync.Mutex
	phase   phase
	phaseAt time.Duration
	seat    seat.Player // nil once it has been left
	last    protocol.Close
	cipher  *protocol.Cipher
	dueAt   time.Duration

	// The current link is kcp on route, or socket, or neither during an outage.
	number uint32
	kcp    *link.KCP
	route  route
	socket *link.Socket
	in     link.Inbox
	// sending was swapped out of out.stream, and the link has taken sent bytes of it.
	sending []byte
	sent    int
	// A fresh view may be large, and a pause for the time that it takes would only bring another.
	sendingFresh bool

	heardAt     time.Duration
	challengeAt time.Duration
	behindAt    time.Duration // since when the link has left bytes waiting, or Never
	paused      bool

	received, told uint64 // the client's numbered frames, and how many of them it knows to have come
	untoldBytes    int
	answerAt       time.Duration // when a FrameAck goes even alone, or Never

	retryAt time.Duration // when the frames left in the inbox are offered again, or Never

	// moment goes with the client's next numbered frame.
	moment protocol.Moment
	newest link.Newest
	timing

	messages, refusals, packets, latest bucket
	saved                               float64 // messages that an outage kept the client from sending
	savedUntil                          time.Duration
}

func (s *session) hasToken(h protocol.Hello) bool {
	return subtle.ConstantTimeCompare(h.Token[:], s.token[:]) == 1
}

// attach starts the link of a Hello whose token and address are proved. The
// caller then sets kcp or socket. It reports false if the session ended instead.
func (s *session) attach(now time.Duration, h protocol.Hello, ip netip.Addr) bool {
	s.detach()
	out := &s.out
	out.mu.Lock()
	possible := out.backlog.Ack(h.Received)
	out.linked, out.ip = true, ip
	out.stream = append(protocol.AppendAck(out.stream, s.received), out.backlog.Frames()...)
	if s.phase == closing {
		out.stream = protocol.AppendClose(out.stream, s.last)
	}
	out.mu.Unlock()
	if !possible {
		s.end(now, protocol.CloseProtocol, "the hello's count of received frames is impossible")
		return false
	}
	s.number, s.told, s.untoldBytes = h.Link, s.received, 0
	s.answerAt, s.behindAt, s.retryAt = link.Never, link.Never, link.Never
	if s.phase == connecting {
		s.heardAt = now
		s.enter(now, playing)
		s.seat = s.g.realm.Join(s.who, s)
	} else {
		s.hear(now)
		s.g.count.resumes.Add(1)
	}
	s.wake()
	return true
}

// detach drops the link, and with it the views that were on their way.
func (s *session) detach() {
	if s.socket != nil {
		s.hangUp(websocket.StatusGoingAway, "the link was replaced or fell silent")
	}
	s.kcp, s.in, s.sending, s.sent = nil, link.Inbox{}, nil, 0
	s.moment, s.timing = protocol.Moment{}, timing{trips: s.trips}
	s.out.mu.Lock()
	s.out.linked, s.out.stream, s.out.latest = false, nil, nil
	s.out.mu.Unlock()
	s.pause()
}

func (s *session) pause() {
	if s.paused || s.seat == nil {
		return
	}
	s.paused = true
	s.setViews(viewsPaused)
	s.g.count.pauses.Add(1)
	s.seat.Pause()
}

func (s *session) refresh() {
	s.paused = false
	s.setViews(viewsAwaitingFresh)
	s.seat.Refresh()
}

func (s *session) setViews(v viewState) {
	s.out.mu.Lock()
	s.out.views = v
	s.out.mu.Unlock()
}

func (s *session) leave() {
	if seat := s.seat; seat != nil {
		s.seat = nil
		seat.Leave()
	}
}

// enter moves to a later phase and keeps the gateway's counts.
func (s *session) enter(now time.Duration, next phase) {
	was := s.phase
	s.phase, s.phaseAt = next, now
	g := s.g
	g.mu.Lock()
	defer g.mu.Unlock()
	if was == connecting {
		g.connecting--
	} else if was < ended {
		g.live--
	}
	if next < ended {
		g.live++
	} else if next == forgotten || len(g.sessions)-g.live-g.connecting > g.settings.MaxSessions {
		if g.sessions[s.id] == s {
			delete(g.sessions, s.id)
		}
	}
	if g.live == 0 {
		select {
		case g.left <- struct{}{}:
		default:
		}
	}
}

// seal takes nothing more from either side, and fixes the session's last word.
func (s *session) seal(code protocol.CloseCode, reason string) {
	out := &s.out
	out.mu.Lock()
	if out.code != 0 && !out.overflowed {
		code, reason = out.code, out.reason
	}
	out.mu.Unlock()
	s.leave()
	out.mu.Lock()
	out.sealed = true
	out.mu.Unlock()
	s.last = protocol.Close{Code: code, Received: s.received, Reason: reason}
	switch code {
	case protocol.CloseTimeout:
		s.g.count.closedTimeout.Add(1)
	case protocol.CloseBacklog:
		s.g.count.closedBacklog.Add(1)
	case protocol.CloseProtocol:
		s.g.count.closedProtocol.Add(1)
	}
	s.g.log.Debug("a session ended", "player", s.who.Player, "code", code.String(), "reason", reason)
}

// end gives up whatever has not been delivered.
func (s *session) end(now time.Duration, code protocol.CloseCode, reason string) {
	if s.phase >= ended {
		return
	}
	if s.phase < closing {
		s.seal(code, reason)
	}
	if s.last.Code == protocol.CloseHandover {
		// A client that hears this last word may lack the hand-over before it. It must then come back by itself.
		s.last.Code, s.last.Reason = protocol.CloseTimeout, "the way to the next server could not be delivered"
	}
	if s.kcp != nil {
		s.tellClosed(s.route, protocol.MaxDatagram)
	}
	if s.socket != nil {
		s.hangUp(statusEnded+websocket.StatusCode(s.last.Code), s.last.Code.String())
	}
	s.detach()
	s.out.mu.Lock()
	s.out.backlog = link.Backlog{}
	s.out.mu.Unlock()
	s.enter(now, ended)
	s.arm(now, now+s.g.limits.expiry)
}

func (s *session) forget() {
	s.sender.alarms.remove(s)
	s.enter(s.phaseAt, forgotten)
}

// arm has the session serviced at due.
func (s *session) arm(now, due time.Duration) {
	switch {
	case due <= now:
		s.wake()
	case due != s.dueAt:
		s.sender.alarms.set(s, now, due)
	}
	s.dueAt = due
}
