package cluster

import (
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A client goes home however its session on a mirror ends. So a player who is away is evicted by calling them back, and
// ending the session that their home token opens. Any other login is a new one, and is left alone.

// An eviction is how a player's session is to end. It is also the message that tells the realm's other nodes.
type eviction struct {
	Player uint64
	Code   protocol.CloseCode
	Reason string
}

// Evict ends the session of a player who is away or on their way home, and reports false for any other. CloseRejoin
// only has a client log in again, so it waits for the end of the match.
func (n *Node) Evict(player uint64, code protocol.CloseCode, reason string) bool {
	e := eviction{player, code, reason}
	if n.lender == nil || !n.lender.markEvicted(e) {
		return false
	}
	node.TellAll(n.Realm.Node, e)
	return true
}

func (l *lender) markEvicted(e eviction) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	var due **eviction
	final := e.Code != protocol.CloseRejoin
	if n := l.loans[e.Player]; n != nil {
		due, n.recalled = &n.eviction, n.recalled || final
	} else if h := l.expected[e.Player]; h != nil {
		due = &h.eviction
	} else {
		return false
	}
	if final || *due == nil {
		*due = &e
	}
	return true
}

// turnAway ends the session of an evicted player who has come home. It returns nil for any other.
func (l *lender) turnAway(who seat.Identity, link seat.Link) seat.Player {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.expected[who.Player]
	if h == nil || h.eviction == nil || l.tokens[h.token] != nil {
		return nil
	}
	p := scene.NewPlayer(who, link)
	p.Abandon(h.eviction.Code, h.eviction.Reason)
	h.eviction = nil
	return p
}
