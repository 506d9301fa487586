// Package gateway owns clients' sessions: the login, the UDP sockets and
// WebSockets, and the stream of frames that outlives them. It knows the realm only
// as a Realm and its Seats. docs/protocol.md gives every byte.
//
// A datagram comes in through udp.go and input.go. A scene's output goes through
// outbox.go, service.go and sender.go.
package gateway

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// A Realm is where sessions play.
type Realm interface {
	// Login checks a proof, and may block. A *protocol.LoginError goes to the client as it is.
	// local says that the request began on this machine, and passed through no proxy.
	Login(ctx context.Context, req protocol.LoginRequest, address string, local bool) (who seat.Identity, loginToken string, _ error)
	// Join returns at once. It is called once for a session, when the client has
	// proved its token and address. The Seat gets exactly one Leave.
	Join(seat.Identity, seat.Link) seat.Player
}

// A Gateway serves one realm's clients.
type Gateway struct {
	settings Settings
	minBuild atomic.Int64
	node     atomic.Pointer[Node]
	limits   limits
	realm    Realm
	log      *slog.Logger
	proxies  []netip.Prefix
	warned   sync.Map // the problems with proxies that have been logged
	secret   [32]byte // keys the cookies
	conns    []*net.UDPConn
	senders  []*sender
	logins   loginLimiter
	count    counters

	stopping context.Context // ends when Close begins
	stop     context.CancelFunc
	stopped  context.Context // ends when nothing more will be delivered
	halt     context.CancelFunc
	loops    sync.WaitGroup

	mu               sync.RWMutex
	sessions         map[uint32]*session // with ended ones, which still tell why they ended
	connecting, live int
	greeting         int           // WebSockets that have yet to say hello
	left             chan struct{} // signalled when the last live session ends
}

const (
	// socketBufferBytes holds the burst of one tick, if the system allows so much.
	socketBufferBytes = 4 << 20
	maxDefaultSockets = 8
)

// Listen binds the UDP address and starts the gateway's loops.
func Listen(kcpAddr string, s Settings, realm Realm, log *slog.Logger) (*Gateway, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	sockets := s.Sockets
	if sockets == 0 {
		sockets = min(runtime.GOMAXPROCS(0), maxDefaultSockets)
	}
	conns, err := listenUDP(kcpAddr, sockets)
	if err != nil {
		return nil, fmt.Errorf("cannot take KCP on %s: %w; choose another address with --kcp", kcpAddr, err)
	}
	g := &Gateway{
		settings: s, limits: s.limits(), realm: realm, log: log, conns: conns,
		sessions: map[uint32]*session{}, left: make(chan struct{}, 1),
	}
	g.SetMinBuild(s.MinBuild)
	g.stopping, g.stop = context.WithCancel(context.Background())
	g.stopped, g.halt = context.WithCancel(context.Background())
	rand.Read(g.secret[:])
	for _, proxy := range s.TrustedProxies {
		network, _ := parseNetwork(proxy)
		g.proxies = append(g.proxies, network)
	}
	for _, conn := range conns {
		// A smaller buffer only means more retransmissions in a burst.
		_, _ = conn.SetReadBuffer(socketBufferBytes), conn.SetWriteBuffer(socketBufferBytes)
	}
	// Senders wake in the middle of a tick, so one core is left for the scene to finish it.
	for _, conn := range conns[:min(len(conns), max(1, runtime.GOMAXPROCS(0)-1))] {
		sender := newSender(g, conn)
		g.senders = append(g.senders, sender)
		g.loops.Go(sender.run)
	}
	for _, conn := range conns {
		g.loops.Go(func() { g.receive(conn) })
	}
	return g, nil
}

// Handler serves POST /login, POST /session and GET /ws.
func (g *Gateway) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/login", g.endpoint(g.serveLogin))
	mux.HandleFunc("POST /session", g.serveSession)
	mux.HandleFunc("GET /ws", g.serveSocket)
	return mux
}

// Addr is the UDP address that the gateway listens on.
func (g *Gateway) Addr() net.Addr { return g.conns[0].LocalAddr() }

func (g *Gateway) advertised() string {
	if g.settings.PublicKCP != "" {
		return g.settings.PublicKCP
	}
	addr := g.Addr().(*net.UDPAddr)
	if addr.IP.IsUnspecified() {
		return ":" + strconv.Itoa(addr.Port)
	}
	return addr.String()
}

// Close refuses logins, closes every session that is still open with
// CloseShutdown, and lets them deliver what is queued until ctx ends. It returns
// ctx's error if some could not. Either way nothing of the gateway is left running.
func (g *Gateway) Close(ctx context.Context) (err error) {
	const reason = "the server is stopping"
	g.mu.Lock()
	g.stop()
	sessions := slices.Collect(maps.Values(g.sessions))
	g.mu.Unlock()
	for _, s := range sessions {
		s.Close(protocol.CloseShutdown, reason)
	}
	for g.Stats().Sessions > 0 && err == nil {
		select {
		case <-g.left:
		case <-g.stopped.Done():
			err = g.stopped.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	for _, s := range sessions {
		s.drive.Lock()
		s.end(link.Now(), protocol.CloseShutdown, reason)
		s.forget()
		s.drive.Unlock()
	}
	g.halt()
	for _, conn := range g.conns {
		conn.Close()
	}
	g.loops.Wait()
	return err
}

func (g *Gateway) find(id uint32) *session {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.sessions[id]
}

// room says why no session can be added, or nil. The caller holds g.mu.
func (g *Gateway) room() *protocol.LoginError {
	switch {
	case g.stopping.Err() != nil:
		return &protocol.LoginError{Code: protocol.LoginUnavailable, Message: "the server is stopping; try again later", RetryAfterMS: 2000}
	case g.connecting+g.live >= g.settings.MaxSessions:
		return &protocol.LoginError{Code: protocol.LoginFull, Message: "the server is full; try again later", RetryAfterMS: 5000}
	}
	return nil
}

// admit makes the session of an accepted login.
func (g *Gateway) admit(who seat.Identity, way arrival) (*protocol.LoginReply, error) {
	keys := make([]byte, 2*protocol.KeySize)
	rand.Read(keys)
	clientKey, serverKey := keys[:protocol.KeySize], keys[protocol.KeySize:]
	s := &session{g: g, who: who, arrival: way, heardAt: link.Now()}

	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.room(); err != nil {
		return nil, err
	}
	for s.id == 0 || g.sessions[s.id] != nil {
		rand.Read(s.token[:])
		s.id = tokenSession(s.token)
	}
	var err error
	if s.cipher, err = protocol.NewCipher(s.id, serverKey, clientKey); err != nil {
		return nil, err
	}
	s.sender = g.senders[s.id%uint32(len(g.senders))]
	s.arm(s.heardAt, s.heardAt+connectWindow)
	g.sessions[s.id] = s
	g.connecting++
	return g.describeNode(&protocol.LoginReply{
		Session: s.id, Token: s.token[:], ClientKey: clientKey, ServerKey: serverKey, KCP: g.advertised(),
		Player: who.Player, Name: who.Name,
		ConnectMS: int(connectWindow.Milliseconds()), HeartbeatMS: g.settings.HeartbeatMS,
		ResumeMS: g.settings.ResumeWindowMS, MessageRate: g.settings.MessageRate,
	}), nil
}

// tokenSession is the session that a token is for.
func tokenSession(token [protocol.TokenSize]byte) uint32 {
	return binary.LittleEndian.Uint32(token[:])
}
