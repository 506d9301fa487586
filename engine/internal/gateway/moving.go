package gateway

import (
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"net/netip"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// A Node is what a gateway knows of being one of a realm's several.
type Node struct {
	// ID tells this run of it from any other, and URL leads to it alone.
	ID, URL string
	// Balanced says that logins may come by another URL, through a load balancer.
	Balanced bool
	// Failover is how long a client waits in silence before it asks whether the node is dead.
	Failover time.Duration
	// Lapsed reports that the node must show nothing just now. Its sessions are then as in an outage.
	Lapsed func() bool
	// Listed reports whether the node of an ID is still in the realm.
	Listed func(id string) bool
}

// BeNode comes before the first login.
func (g *Gateway) BeNode(n Node) { g.node.Store(&n) }

func (g *Gateway) lapsed() bool {
	n := g.node.Load()
	return n != nil && n.Lapsed()
}

// lapsedPoll is how often a session looks whether its node may show things again.
const lapsedPoll = 100 * time.Millisecond

// describeNode tells a client which node its session is on.
func (g *Gateway) describeNode(reply *protocol.LoginReply) *protocol.LoginReply {
	if n := g.node.Load(); n != nil {
		reply.Node, reply.FailoverMS = n.ID, int(n.Failover.Milliseconds())
		if n.Balanced {
			reply.URL = n.URL
		}
	}
	return reply
}

// Freeze implements seat.Mover.
func (s *session) Freeze() (seat.Session, bool) {
	s.drive.Lock()
	defer s.drive.Unlock()
	s.out.mu.Lock()
	defer s.out.mu.Unlock()
	s.seat = nil
	return seat.Session{Received: s.received, Address: s.out.ip.String()}, s.phase == playing && s.out.code == 0 && !s.out.overflowed
}

// Resume goes on with a session that another node has frozen, as one in an outage. join is called before it returns.
// The result is the frame that sends the client here.
func (g *Gateway) Resume(who seat.Identity, from seat.Session, join func(seat.Link) seat.Player) ([]byte, error) {
	reply, err := g.admit(who, arrival{url: g.node.Load().URL, anyOrigin: true})
	if err != nil {
		return nil, err
	}
	s := g.find(reply.Session)
	reply.URL = s.url
	s.drive.Lock()
	defer s.drive.Unlock()
	s.received, s.told = from.Received, from.Received
	s.answerAt, s.behindAt, s.retryAt = link.Never, link.Never, link.Never
	s.out.ip, _ = netip.ParseAddr(from.Address) // it is the other node's own text
	s.enter(link.Now(), playing)
	s.seat = join(s)
	s.pause()
	s.wake()
	// The token of the session is that of the hand-over too. No token leads home, where the client's own login works.
	body, err := json.Marshal(protocol.Handover{URL: reply.URL, Token: base64.StdEncoding.EncodeToString(reply.Token), HomeToken: "none", Session: reply})
	return protocol.AppendFrame(nil, protocol.FrameHandover, body), err
}

// Expected names the player of a session from Resume, for a client that logs in with its token in place of opening it.
func (g *Gateway) Expected(token string) (seat.Identity, bool) {
	raw, err := base64.StdEncoding.DecodeString(token)
	if err != nil || len(raw) != protocol.TokenSize {
		return seat.Identity{}, false
	}
	s := g.find(tokenSession([protocol.TokenSize]byte(raw)))
	if s == nil {
		return seat.Identity{}, false
	}
	s.drive.Lock()
	defer s.drive.Unlock()
	return s.who, s.phase == playing && s.number == 0 && subtle.ConstantTimeCompare(raw, s.token[:]) == 1
}
