package gateway

import (
	"net"
	"net/netip"
	"sync"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// batchSize is how many datagrams one system call moves.
const batchSize = 64

// A route is the two ends of a datagram. An answer must leave from the address that the client
// sent to, or the client's socket and its NAT drop it. local is not valid where the system chooses.
type route struct {
	peer  netip.AddrPort
	local netip.Addr
}

// A packet is one place in a batch. Its buffer is a byte over the limit, so that an oversized datagram shows.
type packet struct {
	route route
	size  int
	buf   [protocol.MaxDatagram + 1]byte
}

// A sender services its share of the sessions and sends their datagrams in batches on one socket.
type sender struct {
	g    *Gateway
	conn *net.UDPConn

	mu     sync.Mutex
	ready  []*session
	work   chan struct{}
	alarms *alarms

	batch  *batch
	filled int
	// emit seals a body with cipher and adds it to the batch for to.
	emit   func(body []byte)
	cipher *protocol.Cipher
	to     route
	latest []byte // scratch
}

func newSender(g *Gateway, conn *net.UDPConn) *sender {
	s := &sender{g: g, conn: conn, work: make(chan struct{}, 1), alarms: newAlarms(), batch: newBatch(conn)}
	s.emit = func(body []byte) { s.seal(protocol.DatagramData, body) }
	return s
}

func (s *sender) add(session *session) {
	s.mu.Lock()
	s.ready = append(s.ready, session)
	first := len(s.ready) == 1
	s.mu.Unlock()
	if first {
		select {
		case s.work <- struct{}{}:
		default:
		}
	}
}

func (s *sender) run() {
	var ready []*session
	for {
		select {
		case <-s.g.stopped.Done():
			return
		case <-s.alarms.timer.C:
			ready = s.alarms.ring(link.Now(), ready[:0])
		case <-s.work:
			s.mu.Lock()
			ready, s.ready = s.ready, ready[:0]
			s.mu.Unlock()
		}
		for _, session := range ready {
			session.service()
		}
		clear(ready)
		s.flush()
	}
}

func (s *sender) seal(kind protocol.DatagramKind, body []byte) {
	p := &s.batch.packets[s.filled]
	p.route, p.size = s.to, len(s.cipher.Seal(p.buf[:0], kind, body))
	if s.filled++; s.filled == batchSize {
		s.flush()
	}
}

func (s *sender) flush() {
	if s.filled == 0 {
		return
	}
	bytes := 0
	for i := range s.filled {
		bytes += s.batch.packets[i].size
	}
	s.g.count.datagramsOut.Add(int64(s.filled))
	s.g.count.bytesOut.Add(int64(bytes))
	if failed := s.batch.write(s.filled); failed > 0 {
		s.g.count.sendErrors.Add(int64(failed))
	}
	s.filled = 0
}
