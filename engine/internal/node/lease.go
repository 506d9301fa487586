package node

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A node shows its players nothing once a lease has passed since its last commit began. Another expels it only after it
// has seen no commit of it for the lease and a margin. Each measures by its own clock, so clocks need not agree.
//
// When the database is down for all, nobody can be expelled. Nodes then vouch for each other on the bus, and play goes on.

// Settings is the [nodes] table of hotbay.toml. It may differ between nodes, as it does while it is changed.
type Settings struct {
	LeaseMS int `toml:"lease_ms"`
	// Balance lets the realm move scenes from busy nodes to idle ones.
	Balance bool `toml:"balance"`
}

// DefaultSettings are those of a file without the table.
func DefaultSettings() Settings { return Settings{LeaseMS: 4000, Balance: true} }

// Lease is how long a node may show anything after a commit.
func (s Settings) Lease() time.Duration { return time.Duration(s.LeaseMS) * time.Millisecond }

// Beat is the longest that a node goes without a commit, or a pulse on the bus.
func (s Settings) Beat() time.Duration { return s.Lease() / 8 }

func (n *Node) beat() time.Duration { return n.Beat() }

// Failover is how long a node must be silent before the others expel it.
func (s Settings) Failover() time.Duration { return s.Lease() * 5 / 4 }

type lease struct {
	// origin turns the monotonic clock into numbers.
	origin time.Time
	// These are times since origin: when the last commit began, the lease's end, and since when the database has answered.
	began, until, steady atomic.Int64
	// forfeit ends it for good.
	forfeit atomic.Bool
}

func (l *lease) renew(began time.Time, s Settings) {
	if l.outOfTouch(s) {
		l.steady.Store(int64(time.Since(l.origin)))
	}
	l.began.Store(int64(began.Sub(l.origin)))
	l.extend(began.Sub(l.origin) + s.Lease())
}

func (l *lease) extend(until time.Duration) {
	for old := l.until.Load(); int64(until) > old && !l.until.CompareAndSwap(old, int64(until)); {
		old = l.until.Load()
	}
}

// outOfTouch reports that the node has not committed for so long that it will watch the others anew once it does.
func (l *lease) outOfTouch(s Settings) bool {
	return time.Since(l.origin)-time.Duration(l.began.Load()) > s.Lease()/2
}

// Lapsed reports that others may have taken over this node's scenes, so that it must show nothing. It is cheap.
func (n *Node) Lapsed() bool {
	return n.Shared() && (n.lease.forfeit.Load() || int64(time.Since(n.lease.origin)) > n.lease.until.Load())
}

// A watch is what this node has seen of another's life.
type watch struct {
	// said is its last Info. It was first seen with beat at since.
	said  string
	beat  uint64
	since time.Time
	// pulsed is when its last pulse came, and stamp the time in that, by its own clock.
	pulsed time.Time
	stamp  time.Duration
	// vouched is the latest time of this node's at which it is known to have been out of touch.
	vouched time.Duration
}

// terms are those that another node is judged by. It goes on showing things for its own lease, whatever this one's is.
func (n *Node) terms(p *peer) Settings { return Settings{LeaseMS: max(n.LeaseMS, p.LeaseMS)} }

// judge expels a node that has been silent for too long. It needs n.mu.
func (n *Node) judge(p *peer, m saved.Member, now time.Time) {
	n.namesake = n.namesake || p.Name == n.Name && p.ID < n.self && !p.since.IsZero() && m.Beat != p.beat
	if p.since.IsZero() || m.Beat != p.beat {
		p.beat, p.since = m.Beat, now
	}
	watched := min(now.Sub(p.since), now.Sub(n.lease.origin)-time.Duration(n.lease.steady.Load()))
	if watched > n.terms(p).Failover() {
		n.Log.Warn("a node has gone silent, so its scenes and players are taken over", "node", p.Name)
		n.store.Expel(m)
	}
}

// Admitted waits until the node has read the roll, and every earlier node of its name has been expelled.
func (n *Node) Admitted(ctx context.Context) error {
	for {
		n.mu.Lock()
		rolled, alive := n.rolled, n.namesake
		n.mu.Unlock()
		earlier := slices.ContainsFunc(n.Members(), func(m Member) bool { return m.Name == n.Name && m.ID < n.self })
		switch {
		case alive:
			return fmt.Errorf("a node named %s is running already; give this one another name with --node", n.Name)
		case rolled && !earlier:
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(tendEvery):
		}
	}
}

// A pulse goes to all nodes with each beat. Vouches is set by one that is out of touch, and holds the last Stamp of each node.
type pulse struct {
	From    saved.NodeID                   `json:"from"`
	Stamp   time.Duration                  `json:"stamp"`
	Vouches map[saved.NodeID]time.Duration `json:"vouches,omitempty"`
}

func (n *Node) pulse() {
	n.mu.Lock()
	due := time.Since(n.announced) >= n.beat()
	own := pulse{From: n.self, Stamp: time.Since(n.lease.origin)}
	if due {
		n.announced = time.Now()
	}
	if due && n.lease.outOfTouch(n.Settings) {
		own.Vouches = map[saved.NodeID]time.Duration{}
		for id, p := range n.peers {
			own.Vouches[id] = p.stamp
		}
	}
	n.mu.Unlock()
	if due {
		data, _ := json.Marshal(own) // it holds only numbers
		n.publish(saved.Nobody, busPulse, data)
	}
}

// hearPulse extends the lease once this node's own pulse has come back, as far as every other node has vouched for it.
func (n *Node) hearPulse(data []byte) {
	var heard pulse
	if json.Unmarshal(data, &heard) != nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch p := n.peers[heard.From]; {
	case p != nil:
		p.pulsed, p.stamp, p.vouched = time.Now(), heard.Stamp, max(p.vouched, heard.Vouches[n.self])
	case heard.From != n.self:
		n.stranger = time.Now() // it has reached the database since this node last did
	case time.Since(n.stranger) > n.Lease():
		for _, p := range n.peers {
			heard.Stamp = min(heard.Stamp, p.vouched)
		}
		if heard.Stamp > 0 {
			n.lease.extend(heard.Stamp + n.Lease())
		}
	}
}
