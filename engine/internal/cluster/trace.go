package cluster

import (
	"context"
	"encoding/json"
)

// A TraceQuery asks a mirror for the lines of a borrowed player's trace that have come since the follower last asked.
type TraceQuery struct {
	Follower string `json:"follower"`
	Player   uint64 `json:"player"`
	// ID is 0 for any.
	ID uint16 `json:"id"`
}

// ServeTraces has f, which must return at once, answer other servers' TraceAway.
func (n *Node) ServeTraces(f func(TraceQuery) any) {
	if n.mirror != nil {
		answer(n, address(n.incarnation, verbTrace), func(q TraceQuery, reply func(any)) { reply(f(q)) })
	}
}

// TraceAway asks the mirror of a player who is lent, and names it. The answer is nil if it is silent, if
// they are at home, and if it is one of this realm's own nodes, whose scenes are traced like any other.
func (n *Node) TraceAway(ctx context.Context, q TraceQuery) (lines json.RawMessage, mirror string) {
	if n.lender == nil {
		return nil, ""
	}
	var incarnation string
	n.lender.mu.Lock()
	if away := n.lender.loans[q.Player]; away != nil {
		incarnation = away.Mirror
	}
	n.lender.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, n.silence)
	defer cancel()
	for _, s := range n.directory.servers("") {
		if sibling := n.Database != "" && s.Database == n.Database; s.Incarnation == incarnation && incarnation != n.incarnation && !sibling {
			lines, _ = askOnce[json.RawMessage](ctx, n, incarnation, verbTrace, q) // the follower asks again
			return lines, s.Name
		}
	}
	return nil, ""
}
