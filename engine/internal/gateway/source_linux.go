package gateway

import (
	"net"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reportDestinations has a socket that is bound to all addresses tell which one each datagram came to.
func reportDestinations(conn *net.UDPConn) error {
	ip := conn.LocalAddr().(*net.UDPAddr).IP
	raw, _ := conn.SyscallConn() // fails only for a nil connection
	switch {
	case !ip.IsUnspecified():
		return nil
	case ip.To4() != nil:
		return turnOn(raw, unix.IPPROTO_IP, unix.IP_PKTINFO)
	}
	// This covers the socket's IPv4 datagrams too, as mapped addresses.
	return turnOn(raw, unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO)
}

// A control is room for one control message, which names this machine's end of a datagram.
type control struct {
	head unix.Cmsghdr
	// data is an in_pktinfo (interface, local address, destination) or an in6_pktinfo (address, interface).
	data [24]byte
}

func (c *control) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(c)), unsafe.Sizeof(*c)) }

// destination reads the message that came with a datagram. An address that is good on only one link is left to the system.
func (c *control) destination() netip.Addr {
	if c.head.Level == unix.IPPROTO_IP {
		return netip.AddrFrom4([4]byte(c.data[4:]))
	}
	if addr := netip.AddrFrom16([16]byte(c.data[:])); addr.Is4In6() || !addr.IsLinkLocalUnicast() {
		return addr
	}
	return netip.Addr{}
}

// sendFrom returns the message that makes an address from destination a datagram's source.
func (c *control) sendFrom(local netip.Addr) []byte {
	if !local.IsValid() {
		return nil
	}
	*c = control{}
	ip, size := local.As16(), unix.SizeofInet6Pktinfo
	if local.Is4() {
		c.head.Level, c.head.Type, size = unix.IPPROTO_IP, unix.IP_PKTINFO, unix.SizeofInet4Pktinfo
		copy(c.data[4:], ip[12:])
	} else {
		c.head.Level, c.head.Type = unix.IPPROTO_IPV6, unix.IPV6_PKTINFO
		copy(c.data[:], ip[:])
	}
	c.head.SetLen(unix.CmsgLen(size))
	return c.bytes()[:unix.CmsgSpace(size)]
}
