// Package relay is a bad network for tests and soaks: a UDP relay on loopback that
// delays, drops, repeats and reorders datagrams by a seed, has outages, and changes
// the source port as a NAT does; and a TCP relay that has outages.
package relay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// maxHold is the longest that a reordered datagram is held back, beyond the delay.
	maxHold = 30 * time.Millisecond
	// maxHeld bounds the datagrams that are held back; further ones pass at once.
	maxHeld = 4096
	// maxFlows bounds the clients' sockets that are remembered; the oldest is forgotten first.
	maxFlows    = 4096
	bufferBytes = 2048
)

// Faults are the chances, from 0 to 1, of what happens to each datagram in either direction.
type Faults struct {
	Drop, Repeat, Reorder float64
	Seed                  uint64
	// Delay holds back every datagram, give or take up to Jitter.
	Delay, Jitter time.Duration
}

// Stats count the datagrams of both directions.
type Stats struct{ Seen, Dropped, Repeated, Reordered int }

// A Relay gives each client's socket a socket of its own towards the server.
type Relay struct {
	front  *net.UDPConn
	server *net.UDPAddr
	loops  sync.WaitGroup

	mu     sync.Mutex
	faults Faults
	random *rand.Rand
	down   bool
	held   int
	flows  map[netip.AddrPort]*net.UDPConn
	order  []netip.AddrPort
	stats  Stats
}

// New starts a relay to a server on loopback.
func New(server string, f Faults) (*Relay, error) {
	to, err := net.ResolveUDPAddr("udp", server)
	if err != nil {
		return nil, err
	}
	if !to.IP.IsLoopback() {
		return nil, fmt.Errorf("a relay sends only to loopback, and %s is elsewhere", server)
	}
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: to.IP})
	if err != nil {
		return nil, err
	}
	r := &Relay{front: front, server: to, flows: map[netip.AddrPort]*net.UDPConn{}}
	r.SetFaults(f)
	r.loops.Go(r.fromClients)
	return r, nil
}

// Addr is where clients send in place of the server.
func (r *Relay) Addr() string { return r.front.LocalAddr().String() }

// Via is a client's Options.Via that leads through the relay.
func (r *Relay) Via(string) string { return r.Addr() }

// SetFaults replaces the faults and starts their seed afresh.
func (r *Relay) SetFaults(f Faults) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults, r.random = f, rand.New(rand.NewPCG(f.Seed, 0))
}

// SetDown starts or ends an outage, in which everything is dropped.
func (r *Relay) SetDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// ChangePorts makes every client's next datagram come from a new port. What the server sends to the old ones is lost.
func (r *Relay) ChangePorts() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, back := range r.flows {
		back.Close()
	}
	clear(r.flows)
	r.order = nil
}

// Stats reads the counters.
func (r *Relay) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats
}

// Close stops the relay and waits for its loops.
func (r *Relay) Close() {
	r.front.Close()
	r.loops.Wait()
}

func (r *Relay) fromClients() {
	defer r.ChangePorts()
	buf := make([]byte, bufferBytes)
	for {
		n, client, err := r.front.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue
		}
		if back := r.flow(client); back != nil {
			r.pass(buf[:n], func(d []byte) { _, _ = back.Write(d) })
		}
	}
}

// flow is the client's socket towards the server, or nil if none can be had.
func (r *Relay) flow(client netip.AddrPort) *net.UDPConn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if back := r.flows[client]; back != nil {
		return back
	}
	back, err := net.DialUDP("udp", nil, r.server)
	if err != nil {
		return nil
	}
	if len(r.order) == maxFlows {
		r.flows[r.order[0]].Close()
		delete(r.flows, r.order[0])
		r.order = r.order[1:]
	}
	r.flows[client], r.order = back, append(r.order, client)
	r.loops.Go(func() { r.fromServer(back, client) })
	return back
}

func (r *Relay) fromServer(back *net.UDPConn, client netip.AddrPort) {
	buf := make([]byte, bufferBytes)
	send := func(d []byte) { _, _ = r.front.WriteToUDPAddrPort(d, client) }
	for {
		if n, err := back.Read(buf); err == nil {
			r.pass(buf[:n], send)
		} else if errors.Is(err, net.ErrClosed) {
			return
		}
	}
}

func (r *Relay) pass(d []byte, send func([]byte)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stats.Seen++
	if r.down || r.random.Float64() < r.faults.Drop {
		r.stats.Dropped++
		return
	}
	if r.random.Float64() < r.faults.Repeat {
		r.stats.Repeated++
		r.hold(d, r.faults.Delay, send)
	}
	wait := r.faults.Delay
	if jitter := int64(r.faults.Jitter); jitter > 0 {
		wait += time.Duration(r.random.Int64N(2*jitter) - jitter)
	}
	if r.random.Float64() < r.faults.Reorder && r.held < maxHeld {
		r.stats.Reordered++
		wait += time.Duration(r.random.Int64N(int64(maxHold)))
	}
	r.hold(d, wait, send)
}

// hold sends a datagram after a wait. The caller holds r.mu.
func (r *Relay) hold(d []byte, wait time.Duration, send func([]byte)) {
	if wait <= 0 || r.held == maxHeld {
		send(d)
		return
	}
	r.held++
	r.loops.Add(1)
	d = slices.Clone(d)
	time.AfterFunc(wait, func() {
		defer r.loops.Done()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.held--
		send(d)
	})
}
