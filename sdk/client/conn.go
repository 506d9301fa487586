package client

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/coder/websocket"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const (
	// helloBytes pads a hello, because the reason of a close may be no longer than what it answers.
	helloBytes = 160
	// farewells is how often the closed datagram is sent, since nothing acknowledges it.
	farewells = 3
	// statusEnded plus a close code is the WebSocket status of a session that has ended.
	statusEnded = 4000
	// A session's firstPings follow each other closely, so that its round trip is soon known.
	firstPings   = 5
	firstPingGap = 200 * time.Millisecond
)

// A conn is one link of a session: a UDP socket with its KCP state, or a WebSocket.
// One goroutine reads it. Client.mu guards what changes.
type conn struct {
	c     *Client
	s     *session
	hello protocol.Hello

	udp     net.Conn
	kcp     *link.KCP
	emit    func(body []byte)
	in, out [protocol.MaxDatagram + 1]byte

	socket *link.Socket
	stop   chan struct{}

	inbox   link.Inbox
	stream  []byte // frames that the link has yet to take
	up      bool   // the server's first frame has come
	stalled bool   // the reader waits for room in Events

	newest link.Newest

	timer                    *time.Timer
	timerAt, helloAt, pingAt time.Duration
}

// dial starts the session's next link and makes it the client's.
func (c *Client) dial(ctx context.Context, s *session) (*conn, error) {
	s.links++
	l := &conn{c: c, s: s, hello: protocol.Hello{Link: s.links, Received: s.received, Token: s.token}, timerAt: link.Never}
	if c.options.WebSocket {
		ws, _, err := websocket.Dial(ctx, s.socketURL, &websocket.DialOptions{HTTPClient: c.httpClient()})
		if err != nil {
			return nil, err
		}
		l.socket, l.stop = link.NewSocket(ws), make(chan struct{})
		go l.socket.Write(l.stop, l.poll)
		c.countOut(l.socket.Flush(protocol.AppendHello(nil, l.hello)))
	} else {
		udp, err := new(net.Dialer).DialContext(ctx, "udp", s.kcpAddr)
		if err != nil {
			return nil, err
		}
		l.udp, l.kcp = udp, link.NewClientKCP(s.links)
		l.emit = func(body []byte) { l.send(protocol.DatagramData, body) }
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn, l.timer = l, time.AfterFunc(link.Never, l.poll)
	s.told, s.untoldBytes = s.received, 0
	l.service(link.Now())
	return l, nil
}

func (c *Client) countOut(bytes int) {
	if bytes > 0 {
		c.packetsOut.Add(1)
		c.bytesOut.Add(int64(bytes))
	}
}

// send takes a failure as the loss of the datagram.
func (l *conn) send(kind protocol.DatagramKind, body []byte) {
	n, _ := l.udp.Write(l.s.cipher.Seal(l.out[:0], kind, body))
	l.c.countOut(n)
}

func (l *conn) sendHello(now time.Duration) {
	body := make([]byte, helloBytes)
	protocol.AppendHello(body[:0], l.hello)
	l.send(protocol.DatagramHello, body)
	l.helloAt = now + helloGap
}

func (l *conn) poll() {
	l.c.mu.Lock()
	defer l.c.mu.Unlock()
	if l.c.conn == l {
		l.timerAt = link.Never
		l.service(link.Now())
	}
}

// service sends what is due and sets the timer for what comes next.
func (l *conn) service(now time.Duration) {
	s, due := l.s, link.Never
	switch {
	case s.end != nil:
	case l.up && !l.stalled && now >= s.heardAt+s.silence:
		go l.cut()
	case l.up:
		due = l.flush(now)
	case l.udp != nil:
		if now >= l.helloAt {
			l.sendHello(now)
		}
		due = l.helloAt
	}
	if due < l.timerAt {
		l.timerAt = due
		l.timer.Reset(due - now)
	}
}

func (l *conn) flush(now time.Duration) (due time.Duration) {
	s := l.s
	if now >= l.pingAt {
		l.stream, l.pingAt = protocol.AppendPing(l.stream, now), now+s.heartbeat
		s.pings++
		if s.pings < firstPings {
			l.pingAt = min(l.pingAt, now+firstPingGap)
		}
	}
	if s.told < s.received && (len(l.stream) > 0 || s.untoldBytes >= link.AckBytes) {
		l.stream, s.told, s.untoldBytes = protocol.AppendAck(l.stream, s.received), s.received, 0
	}
	taken, due := 0, link.Never
	if l.udp != nil {
		taken = l.kcp.Flush(now, l.stream, l.emit)
		due = l.kcp.Due(taken < len(l.stream))
	} else {
		taken = l.socket.Flush(l.stream)
		l.c.countOut(taken)
	}
	if taken == len(l.stream) {
		l.stream = link.Emptied(l.stream)
	} else {
		l.stream = l.stream[taken:]
	}
	if !l.stalled {
		due = min(due, s.heardAt+s.silence)
	}
	return min(due, l.pingAt)
}

// read waits for a packet and applies it. An error means that the link is broken.
func (l *conn) read() error {
	c, s := l.c, l.s
	packet, err := l.receive()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		// The status is all that is left of a session that the server has forgotten.
		if websocket.CloseStatus(err) == statusEnded {
			s.end = errLost
		}
		return err
	}
	c.packetsIn.Add(1)
	c.bytesIn.Add(int64(len(packet)))
	now := link.Now()
	if l.udp == nil {
		_, _ = l.inbox.Write(packet)
	} else if !l.datagram(now, packet) {
		return nil
	}
	if l.up {
		s.heardAt = now
	}
	for ok := true; ok && s.end == nil; {
		var t protocol.FrameType
		var body []byte
		if t, body, ok, err = l.inbox.Next(protocol.MaxServerFrame); ok {
			err = l.obey(t, body)
		}
		if err != nil {
			s.end = &CloseError{Code: protocol.CloseProtocol, Reason: "the server broke the protocol: " + err.Error()}
		}
	}
	l.service(now)
	return nil
}

func (l *conn) receive() ([]byte, error) {
	if l.udp == nil {
		return l.socket.Read(context.Background())
	}
	for {
		// Any other error stands for an ICMP message, which anyone can forge; silence decides.
		if n, err := l.udp.Read(l.in[:]); err == nil || errors.Is(err, net.ErrClosed) {
			return l.in[:n], err
		}
	}
}

// datagram reports whether d carried this link's stream.
func (l *conn) datagram(now time.Duration, d []byte) bool {
	kind, body, _, err := l.s.cipher.Open(d)
	takeLatest := func(frame []byte) error { return l.takeLatest(frame, protocol.DatagramCounter(d)) }
	switch {
	case err != nil:
	case kind == protocol.DatagramData && l.kcp.Input(now, body, &l.inbox):
		return true
	case kind == protocol.DatagramLatest && link.EachLatest(body, takeLatest) == nil:
		return false
	case kind == protocol.DatagramChallenge && len(body) >= protocol.CookieSize:
		l.hello.Cookie = [protocol.CookieSize]byte(body)
		l.sendHello(now)
		return false
	case kind == protocol.DatagramClosed && l.closed(body) == nil:
		return false
	}
	l.c.dropped.Add(1)
	return false
}

// cut breaks the link and leaves the session to be resumed.
func (l *conn) cut() {
	if l.udp != nil {
		l.udp.Close()
	} else {
		_ = l.socket.Conn.CloseNow()
	}
}

// abandon tells the server that the client is gone for good, and cuts the link.
func (l *conn) abandon() {
	if l.udp == nil {
		// The handshake would otherwise wait for seconds on a dead peer.
		defer time.AfterFunc(helloGap, l.cut).Stop()
		_ = l.socket.Conn.Close(websocket.StatusNormalClosure, "")
		return
	}
	l.c.mu.Lock()
	body := protocol.AppendCloseBody(nil, protocol.Close{Code: protocol.CloseBye}, 0)
	for range farewells {
		l.send(protocol.DatagramClosed, body)
	}
	l.c.mu.Unlock()
	l.cut()
}

// drop frees the link.
func (l *conn) drop() {
	l.cut()
	l.c.mu.Lock()
	defer l.c.mu.Unlock()
	l.c.conn = nil
	l.timer.Stop()
	if l.stop != nil {
		close(l.stop)
	}
}
