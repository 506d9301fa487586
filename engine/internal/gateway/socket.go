package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"github.com/coder/websocket"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const (
	// helloWait is how long a WebSocket may take to send its Hello, and maxGreeting how many may be at it.
	helloWait   = 5 * time.Second
	maxGreeting = 4096
	// statusEnded plus a CloseCode is the WebSocket status of a session that has ended.
	statusEnded websocket.StatusCode = 4000
)

func (g *Gateway) serveSocket(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	welcome := g.stopping.Err() == nil && g.greeting < maxGreeting
	if welcome {
		g.greeting++
		g.loops.Add(1)
	}
	g.mu.Unlock()
	if !welcome {
		http.Error(w, "the server takes no connections now; try again later", http.StatusServiceUnavailable)
		return
	}
	defer g.loops.Done()
	socket, h, err := g.greet(w, r)
	g.mu.Lock()
	g.greeting--
	g.mu.Unlock()
	if socket == nil {
		return
	}
	conn := socket.Conn
	defer func() { _ = conn.CloseNow() }()
	defer context.AfterFunc(g.stopped, func() { _ = conn.CloseNow() })()
	if err != nil {
		g.count.malformed.Add(1)
		return
	}
	ip, _ := g.clientAddr(r)
	s := g.find(tokenSession(h.Token))
	if s == nil || !s.hasToken(h) {
		g.count.unknown.Add(1)
		_ = conn.Close(statusEnded, "no such session; log in again")
		return
	}
	if !s.anyOrigin && !g.originAllowed(r) {
		_ = conn.Close(websocket.StatusPolicyViolation, errForeignOrigin.Message)
		return
	}
	if attached, last := s.attachSocket(h, socket, ip); !attached {
		g.turnAway(conn, last)
		return
	}
	stop := make(chan struct{})
	defer close(stop)
	g.loops.Go(func() { socket.Write(stop, s.wake) })
	for err == nil {
		var piece []byte
		piece, err = socket.Read(context.Background())
		g.count.bytesIn.Add(int64(len(piece)))
		s.socketInput(socket, piece, err)
	}
}

func (g *Gateway) greet(w http.ResponseWriter, r *http.Request) (*link.Socket, protocol.Hello, error) {
	// The origin is checked once the hello has named its session.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil, protocol.Hello{}, err
	}
	ctx, cancel := context.WithTimeout(g.stopping, helloWait)
	defer cancel()
	socket := link.NewSocket(conn)
	first, err := socket.Read(ctx)
	if err != nil {
		return socket, protocol.Hello{}, err
	}
	h, err := protocol.ParseHello(first)
	return socket, h, err
}

// turnAway closes a WebSocket that its session has not taken. The status repeats the code of the session's
// last word, if it has one, because Godot drops a message that comes together with the close.
func (g *Gateway) turnAway(conn *websocket.Conn, last protocol.Close) {
	if last.Code == 0 {
		_ = conn.Close(websocket.StatusGoingAway, "the session has ended, or has a later link")
		return
	}
	ctx, cancel := context.WithTimeout(g.stopped, helloWait)
	defer cancel()
	_ = conn.Write(ctx, websocket.MessageBinary, protocol.AppendClose(nil, last))
	_ = conn.Close(statusEnded+websocket.StatusCode(last.Code), last.Code.String())
}

// attachSocket makes the socket the session's link. If the session has ended, last is its last word.
func (s *session) attachSocket(h protocol.Hello, socket *link.Socket, ip netip.Addr) (attached bool, last protocol.Close) {
	s.drive.Lock()
	defer s.drive.Unlock()
	if s.phase < ended && h.Link > s.number && s.attach(link.Now(), h, ip) {
		s.socket = socket
		return true, last
	}
	if s.phase >= ended {
		last = s.last
	}
	return false, last
}

func (s *session) socketInput(socket *link.Socket, piece []byte, err error) {
	s.drive.Lock()
	defer s.drive.Unlock()
	now := link.Now()
	switch {
	case s.socket != socket:
		// A link that was replaced must not touch the session.
	case errors.Is(err, link.ErrText) || errors.Is(err, websocket.ErrMessageTooBig):
		s.end(now, protocol.CloseProtocol, err.Error())
	case err != nil:
		s.socket = nil
		// "Going away" is no goodbye: a proxy says it for the client when it reloads.
		if websocket.CloseStatus(err) == websocket.StatusNormalClosure {
			s.end(now, protocol.CloseBye, "")
		} else {
			s.detach()
			s.wake()
		}
	case !s.packets.take(now, s.g.limits.packets):
		s.end(now, protocol.CloseProtocol, "the client flooded the WebSocket")
	default:
		_, _ = s.in.Write(piece)
		s.hear(now)
		s.readFrames(now)
	}
}

// hangUp closes the session's WebSocket aside, because the handshake waits for the peer.
// The socket's own handler still runs, and so holds the gateway's count of loops above zero.
func (s *session) hangUp(status websocket.StatusCode, reason string) {
	conn := s.socket.Conn
	s.socket = nil
	s.g.loops.Go(func() { _ = conn.Close(status, reason) })
}
