package gateway

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// batched says that one read can bring many datagrams.
const batched = true

// listenUDP binds n sockets to one port. The first is shared only after it is
// bound, so a port that another server holds is an error, not half of its traffic.
func listenUDP(address string, n int) ([]*net.UDPConn, error) {
	first, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, err
	}
	conns := []*net.UDPConn{first.(*net.UDPConn)}
	if n > 1 {
		raw, _ := conns[0].SyscallConn()
		err = sharePort("", "", raw)
	}
	for shared := (net.ListenConfig{Control: sharePort}); err == nil && len(conns) < n; {
		var next net.PacketConn
		if next, err = shared.ListenPacket(context.Background(), "udp", first.LocalAddr().String()); err == nil {
			conns = append(conns, next.(*net.UDPConn))
		}
	}
	for i := 0; i < len(conns) && err == nil; i++ {
		err = reportDestinations(conns[i])
	}
	if err != nil {
		for _, conn := range conns {
			conn.Close()
		}
		return nil, err
	}
	return conns, nil
}

func sharePort(_, _ string, raw syscall.RawConn) error {
	return turnOn(raw, unix.SOL_SOCKET, unix.SO_REUSEPORT)
}

func turnOn(raw syscall.RawConn, level, option int) error {
	var refused error
	err := raw.Control(func(fd uintptr) { refused = unix.SetsockoptInt(int(fd), level, option, 1) })
	return errors.Join(err, refused)
}

type mmsghdr struct {
	unix.Msghdr
	size uint32
}

// A batch moves datagrams by recvmmsg or sendmmsg. golang.org/x/net's batches
// allocate an address for every datagram, junk included; this one allocates nothing.
type batch struct {
	packets  [batchSize]packet
	headers  [batchSize]mmsghdr
	vectors  [batchSize]unix.Iovec
	names    [batchSize][unix.SizeofSockaddrInet6]byte
	controls [batchSize]control
	ipv6     bool
	raw      syscall.RawConn

	// call makes system call trap on headers[from:to], and leaves its results in moved and errno.
	call     func(fd uintptr) bool
	trap     uintptr
	from, to int
	moved    int
	errno    syscall.Errno
}

func newBatch(conn *net.UDPConn) *batch {
	b := &batch{ipv6: conn.LocalAddr().(*net.UDPAddr).IP.To4() == nil}
	b.raw, _ = conn.SyscallConn() // fails only for a nil connection
	for i := range b.headers {
		b.vectors[i].Base = &b.packets[i].buf[0]
		b.vectors[i].SetLen(len(b.packets[i].buf))
		h := &b.headers[i]
		h.Name, h.Namelen, h.Iov = &b.names[i][0], unix.SizeofSockaddrInet6, &b.vectors[i]
		h.SetIovlen(1)
		h.Control = &b.controls[i].bytes()[0]
		h.SetControllen(len(b.controls[i].bytes()))
	}
	b.call = func(fd uintptr) bool {
		for b.errno = unix.EINTR; b.errno == unix.EINTR; {
			// The socket never blocks, so the scheduler need not hand this thread's work to another.
			n, _, errno := unix.RawSyscall6(b.trap, fd, uintptr(unsafe.Pointer(&b.headers[b.from])), uintptr(b.to-b.from), 0, 0, 0)
			b.moved, b.errno = int(n), errno
		}
		return b.errno != unix.EAGAIN
	}
	return b
}

// read waits for datagrams and returns how many packets it filled.
func (b *batch) read() (int, error) {
	b.trap, b.from, b.to = unix.SYS_RECVMMSG, 0, batchSize
	if err := b.raw.Read(b.call); err != nil {
		return 0, err
	}
	if b.errno != 0 {
		return 0, b.errno
	}
	for i := range b.moved {
		name := b.names[i][:]
		ip := netip.AddrFrom4([4]byte(name[4:]))
		if b.ipv6 {
			ip = netip.AddrFrom16([16]byte(name[8:])).Unmap()
		}
		p, h := &b.packets[i], &b.headers[i]
		p.route = route{peer: netip.AddrPortFrom(ip, binary.BigEndian.Uint16(name[2:]))}
		if h.Controllen > 0 {
			p.route.local = b.controls[i].destination()
		}
		p.size = int(h.size)
		h.SetControllen(len(b.controls[i].bytes())) // the system has cut it to what it used
	}
	return b.moved, nil
}

// write sends the first n packets. One that the system refuses does not stop the rest.
func (b *batch) write(n int) (failed int) {
	for i := range n {
		p, name := &b.packets[i], b.names[i][:]
		b.vectors[i].SetLen(p.size)
		b.headers[i].SetControllen(len(b.controls[i].sendFrom(p.route.local)))
		binary.BigEndian.PutUint16(name[2:], p.route.peer.Port())
		if ip := p.route.peer.Addr().As16(); b.ipv6 {
			binary.NativeEndian.PutUint16(name, unix.AF_INET6)
			copy(name[8:], ip[:])
		} else {
			binary.NativeEndian.PutUint16(name, unix.AF_INET)
			copy(name[4:], ip[12:])
		}
	}
	for b.trap, b.from, b.to = unix.SYS_SENDMMSG, 0, n; b.from < n; b.from += b.moved {
		if b.raw.Write(b.call) != nil {
			return failed + n - b.from
		}
		if b.errno != 0 {
			b.moved = 1
			failed++
		}
	}
	return failed
}
