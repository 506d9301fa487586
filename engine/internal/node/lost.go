package node

import (
	"slices"
	"strings"
	"time"
)

// A node that has died is remembered for lostFor, unless one of its name joins. maxLost are remembered at most.
const (
	lostFor = time.Hour
	maxLost = 64
)

// A Lost is a node that has fallen silent.
type Lost struct {
	Member
	Heard time.Time
}

func (n *Node) silent(p *peer, now time.Time) bool {
	return !p.since.IsZero() && now.Sub(p.since) > n.terms(p).Lease()
}

// mourn remembers a node that has left the roll, unless it did so itself or has a successor. It needs n.mu.
func (n *Node) mourn(p *peer, now time.Time) {
	if n.silent(p, now) && !n.succeeded(p) {
		n.lost = append(n.lost[max(0, len(n.lost)+1-maxLost):], Lost{p.Member, p.since})
	}
}

// succeeded reports whether a younger node has a node's name. It needs n.mu.
func (n *Node) succeeded(p *peer) bool {
	for _, other := range n.peers {
		if other.Name == p.Name && other.ID > p.ID {
			return true
		}
	}
	return p.Name == n.Name
}

// Lost lists the nodes that have been silent for longer than their lease, by name. Some may still be on the roll.
func (n *Node) Lost() []Lost {
	now, blind := time.Now(), n.Lapsed()
	n.mu.Lock()
	defer n.mu.Unlock()
	lost := slices.DeleteFunc(slices.Clone(n.lost), func(l Lost) bool { return now.Sub(l.Heard) > lostFor })
	for _, p := range n.peers {
		if !blind && n.silent(p, now) && !n.succeeded(p) {
			lost = append(lost, Lost{p.Member, p.since})
		}
	}
	slices.SortFunc(lost, func(a, b Lost) int { return strings.Compare(a.Name, b.Name) })
	return lost
}
