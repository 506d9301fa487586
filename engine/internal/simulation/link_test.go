package simulation

import (
	"slices"
	"strconv"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A link is a session's stretch on one server, and stands in for that server's gateway.
type link struct {
	session *session
	server  *server
	seat    seat.Player
	// received counts the client's frames that the seat has been given. next is the link that a frozen one leads to.
	received uint64
	frozen   bool
	next     *link
	// held is what waits for the client to come, and ended is set once the client no longer will.
	held  []func()
	ended bool
}

func (l *link) Address() string { return "127.0.0.1" }

func (l *link) reach(f func()) {
	if l.session.link == l && !l.ended {
		f()
	} else if !l.ended {
		l.held = append(l.held, f)
	}
}

func (l *link) Send(out seat.Output) {
	out = seat.Output{View: slices.Clone(out.View), Frames: slices.Clone(out.Frames)}
	l.reach(func() { l.session.receive(out) })
}

func (l *link) Close(code protocol.CloseCode, reason string) {
	l.reach(func() {
		if s := l.session; code == protocol.CloseHandover && l.next != nil {
			s.follow(l.next)
		} else {
			s.close(code, reason)
		}
	})
}

// Freeze implements seat.Mover. The address tells resume which link it was.
func (l *link) Freeze() (seat.Session, bool) {
	r := l.session.r
	l.frozen, r.frozen = true, append(r.frozen, l)
	return seat.Session{Received: l.received, Address: strconv.Itoa(len(r.frozen) - 1)}, !l.ended && !l.session.leaving
}

// resume is the realm's Sharing.Resume.
func (s *server) resume(_ seat.Identity, from seat.Session, join func(seat.Link) seat.Player) ([]byte, error) {
	number, err := strconv.Atoi(from.Address)
	last := s.r.frozen[number]
	l := &link{session: last.session, server: s, received: from.Received}
	last.next, l.seat = l, join(l)
	l.seat.Pause()
	if last.ended {
		l.end()
	}
	return protocol.AppendFrame(nil, protocol.FrameHandover, nil), err
}

// end gives up a link, and those that it leads to, whose gateways would wait for the client in vain.
func (l *link) end() {
	for ; l != nil; l = l.next {
		if l.ended = true; !l.frozen && !l.server.dead {
			l.seat.Leave()
		}
	}
}

// follow takes the client to its next node, where it sends again what the last has not taken.
func (s *session) follow(l *link) {
	s.r.note("%s goes on at %s", s.name, l.server.name)
	s.r.reach("a session changes node")
	if s.link = l; l.server.dead || l.server.expelled {
		s.cutOff()
		return
	}
	for _, f := range l.held {
		l.reach(f)
	}
	if s.link != l || s.closed {
		return
	}
	if !s.paused && !l.frozen {
		l.seat.Refresh()
	}
	s.flush()
}

// flush gives the seat the frames that it lacks, unless it is on its way to another node.
func (s *session) flush() {
	l := s.link
	if l.frozen {
		return
	}
	for ; l.received < uint64(len(s.frames)); l.received++ {
		if in := s.frames[l.received]; !l.seat.Receive(in) {
			s.turnedAway(in.Number)
		}
	}
	if s.leaving {
		l.seat.Leave()
	}
}
