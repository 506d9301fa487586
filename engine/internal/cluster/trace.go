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

	// mirror is the incarnation that was asked last.
	mirror string
}

// ServeTraces has f, which must return at once, answer other servers' TraceAway.
func (n *Node) ServeTraces(f func(TraceQuery) any) {
	if n.mirror != nil {
		answer(n, address(n.incarnation, verbTrace), func(q TraceQuery, reply func(any)) { reply(f(q)) })
	}
}

// NextLoan gives a channel that is closed when a player is next lent, which is before their mirror is offered them.
func (n *Node) NextLoan() <-chan struct{} {
	if n.lender == nil {
		return nil
	}
	n.lender.mu.Lock()
	defer n.lender.mu.Unlock()
	return n.lender.nextLoan
}

// TraceAway asks the mirror of a player who is lent, and names it. Once they are back, it asks until that has no more lines.
// There are none if the mirror is silent, or one of this realm's own nodes, whose scenes are traced like any other.
func (n *Node) TraceAway(ctx context.Context, q *TraceQuery) (lines []json.RawMessage, mirror string) {
	if n.lender == nil {
		return nil, ""
	}
	n.lender.mu.Lock()
	away := n.lender.loans[q.Player]
	if away != nil {
		q.mirror = away.Mirror
	}
	n.lender.mu.Unlock()
	if q.mirror == "" {
		return nil, ""
	}
	ctx, cancel := context.WithTimeout(ctx, n.silence)
	defer cancel()
	for _, s := range n.directory.servers("") {
		if sibling := n.Database != "" && s.Database == n.Database; s.Incarnation == q.mirror && q.mirror != n.incarnation && !sibling {
			lines, _ = askOnce[[]json.RawMessage](ctx, n, q.mirror, verbTrace, q) // the follower asks again
			mirror = s.Name
		}
	}
	if away == nil && len(lines) == 0 {
		q.mirror = ""
	}
	return lines, mirror
}
