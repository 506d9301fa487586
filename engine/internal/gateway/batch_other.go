//go:build !linux

package gateway

import (
	"net"
	"net/netip"
)

// batched says that one read can bring many datagrams.
const batched = false

// listenUDP binds one socket: only Linux spreads a port's datagrams over several.
func listenUDP(address string, _ int) ([]*net.UDPConn, error) {
	conn, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, err
	}
	return []*net.UDPConn{conn.(*net.UDPConn)}, nil
}

// A control is empty here: the system chooses each datagram's source address.
type control struct{}

func (*control) sendFrom(netip.Addr) []byte { return nil }

// A batch moves one datagram a system call.
type batch struct {
	packets [batchSize]packet
	conn    *net.UDPConn
	// large takes any datagram, because Windows fails a read that would cut one.
	large [1 << 16]byte
}

func newBatch(conn *net.UDPConn) *batch { return &batch{conn: conn} }

func (b *batch) read() (int, error) {
	n, from, err := b.conn.ReadFromUDPAddrPort(b.large[:])
	if err != nil {
		return 0, err
	}
	p := &b.packets[0]
	p.route.peer, p.size = netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), copy(p.buf[:], b.large[:n])
	return 1, nil
}

func (b *batch) write(n int) (failed int) {
	for i := range n {
		p := &b.packets[i]
		if _, err := b.conn.WriteToUDPAddrPort(p.buf[:p.size], p.route.peer); err != nil {
			failed++
		}
	}
	return failed
}
