package gateway

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const (
	// A cookie is good in the period in which it was made, and in the next.
	cookiePeriod = 10 * time.Second
	// challengeGap is the least time between the answers to a session's stray data.
	challengeGap = 50 * time.Millisecond
	// gatherWait lets datagrams pile up on a busy socket, because waking for each costs more than
	// handling it. A socket is busy after a loadWindow with more than busyLoad of them.
	gatherWait = 2 * time.Millisecond
	loadWindow = 250 * time.Millisecond
	busyLoad   = 1000
)

// receive is one socket's loop. A session's datagrams may come on any socket.
func (g *Gateway) receive(conn *net.UDPConn) {
	b := newBatch(conn)
	var windowEnd time.Duration
	load, busy := 0, false
	for {
		n, err := b.read()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		now, bytes := link.Now(), 0
		for i := range n {
			p := &b.packets[i]
			bytes += p.size
			g.datagram(now, p.route, p.buf[:p.size])
		}
		g.count.datagramsIn.Add(int64(n))
		g.count.bytesIn.Add(int64(bytes))
		load += n
		if now >= windowEnd {
			windowEnd, load, busy = now+loadWindow, 0, load > busyLoad
		}
		if err != nil || batched && n < batchSize && busy {
			time.Sleep(gatherWait)
		}
	}
}

// datagram allocates nothing, and answers with no more than it got, until the
// sender has proved its token and its address.
func (g *Gateway) datagram(now time.Duration, from route, d []byte) {
	id, ok := protocol.DatagramSession(d)
	switch {
	case len(d) > protocol.MaxDatagram:
		g.count.oversized.Add(1)
		return
	case !ok:
		g.count.malformed.Add(1)
		return
	}
	s := g.find(id)
	if s == nil {
		g.count.unknown.Add(1)
		return
	}
	s.drive.Lock()
	defer s.drive.Unlock()
	kind, body, newest, err := s.cipher.Open(d)
	switch {
	case errors.Is(err, protocol.ErrReplayed):
		g.count.replayed.Add(1)
	case err != nil:
		g.count.forged.Add(1)
	case !s.packets.take(now, g.limits.packets):
		g.count.flood.Add(1)
	case kind == protocol.DatagramClosed:
		s.kcp = nil // nobody is left to tell
		s.end(now, protocol.CloseBye, "")
	case kind == protocol.DatagramLatest:
		s.latestDatagram(now, from, body, protocol.DatagramCounter(d))
	case kind == protocol.DatagramChallenge || len(body) < minBody:
		g.count.malformed.Add(1)
	case s.phase >= ended && from == s.route:
		s.tellClosed(from, protocol.MaxDatagram)
	case s.phase >= ended:
		s.tellClosed(from, len(d))
	case kind == protocol.DatagramHello:
		s.hello(now, from, body, newest)
	default:
		s.data(now, from, body, newest)
	}
}

// minBody is one KCP segment's head, which is more than a cookie or a Close with no reason.
const minBody = 24

func (s *session) hello(now time.Duration, from route, body []byte, newest bool) {
	g := s.g
	h, err := protocol.ParseHello(body)
	switch {
	case err != nil || h.Link == 0:
		g.count.malformed.Add(1)
	case !s.hasToken(h):
		g.count.forged.Add(1)
	case h.Link < s.number || h.Link == s.number && s.kcp == nil:
		g.count.unknown.Add(1)
	case !s.proves(now, from.peer, h.Cookie):
		s.challenge(now, from)
	case h.Link > s.number:
		s.route = from
		if s.attach(now, h, from.peer.Addr()) {
			s.kcp = link.NewServerKCP(h.Link)
		}
	case from == s.route || newest:
		if from != s.route {
			s.route = from
			s.out.mu.Lock()
			s.out.ip = from.peer.Addr()
			s.out.mu.Unlock()
			g.count.addressChanges.Add(1)
		}
		s.hear(now)
		s.wake()
	}
}

func (s *session) data(now time.Duration, from route, body []byte, newest bool) {
	switch {
	case s.kcp == nil || binary.LittleEndian.Uint32(body) != s.number:
		s.g.count.unknown.Add(1)
	case from != s.route:
		s.g.count.unproved.Add(1)
		if newest && now >= s.challengeAt {
			s.challengeAt = now + challengeGap
			s.challenge(now, from)
		}
	case !s.kcp.Input(now, body, &s.in):
		s.g.count.malformed.Add(1)
	default:
		s.hear(now)
		s.readFrames(now)
	}
}

func (s *session) latestDatagram(now time.Duration, from route, body []byte, counter uint32) {
	switch {
	case s.kcp == nil || s.phase != playing:
		s.g.count.unknown.Add(1)
	case from != s.route:
		s.g.count.unproved.Add(1)
	case link.EachLatest(body, func(frame []byte) error { return s.takeLatest(now, frame, counter) }) != nil:
		s.g.count.malformed.Add(1)
	}
}

// cookie is a keyed hash that only a client which receives at addr can learn.
// Its input has one length, so it cannot be extended.
func (s *session) cookie(now time.Duration, addr netip.AddrPort) [protocol.CookieSize]byte {
	var buf [64]byte
	ip := addr.Addr().As16()
	b := append(append(buf[:0], s.g.secret[:]...), ip[:]...)
	b = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(b, addr.Port()), s.id)
	sum := sha256.Sum256(binary.LittleEndian.AppendUint64(b, uint64(now/cookiePeriod)))
	return [protocol.CookieSize]byte(sum[:])
}

func (s *session) proves(now time.Duration, addr netip.AddrPort, cookie [protocol.CookieSize]byte) bool {
	current, previous := s.cookie(now, addr), s.cookie(now-cookiePeriod, addr)
	return subtle.ConstantTimeCompare(cookie[:], current[:])|subtle.ConstantTimeCompare(cookie[:], previous[:]) == 1
}

// A scratch is room to make a datagram that goes outside the batches.
type scratch struct {
	body, datagram [protocol.MaxDatagram]byte
	control        control
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *session) challenge(now time.Duration, to route) {
	room, cookie := scratches.Get().(*scratch), s.cookie(now, to.peer)
	s.tell(room, to, protocol.DatagramChallenge, append(room.body[:0], cookie[:]...))
}

// tellClosed sends the session's last word in a datagram of at most limit bytes.
func (s *session) tellClosed(to route, limit int) {
	room := scratches.Get().(*scratch)
	s.tell(room, to, protocol.DatagramClosed, protocol.AppendCloseBody(room.body[:0], s.last, limit-protocol.DatagramOverhead))
}

func (s *session) tell(room *scratch, to route, kind protocol.DatagramKind, body []byte) {
	defer scratches.Put(room)
	d := s.cipher.Seal(room.datagram[:0], kind, body)
	s.g.count.datagramsOut.Add(1)
	s.g.count.bytesOut.Add(int64(len(d)))
	if _, _, err := s.sender.conn.WriteMsgUDPAddrPort(d, room.control.sendFrom(to.local), to.peer); err != nil {
		s.g.count.sendErrors.Add(1)
	}
}
