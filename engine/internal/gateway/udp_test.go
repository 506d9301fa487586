package gateway

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// A peer speaks datagram by datagram, from a socket of the test's own.
type peer struct {
	r      *rig
	conn   *net.UDPConn
	cipher *protocol.Cipher
	hello  protocol.Hello
}

func (r *rig) peer(name string) *peer {
	reply, err := r.admit(seat.Identity{Name: name}, arrival{})
	if err != nil {
		r.t.Fatal(err)
	}
	p := &peer{r: r, hello: protocol.Hello{Link: 1, Token: [protocol.TokenSize]byte(reply.Token)}}
	p.cipher, _ = protocol.NewCipher(reply.Session, reply.ClientKey, reply.ServerKey)
	p.newSocket()
	return p
}

func (p *peer) newSocket() {
	conn, err := net.DialUDP("udp", nil, p.r.Addr().(*net.UDPAddr))
	if err != nil {
		p.r.t.Fatal(err)
	}
	p.r.t.Cleanup(func() { conn.Close() })
	p.conn = conn
}

func (p *peer) route() route {
	return route{peer: netip.MustParseAddrPort(p.conn.LocalAddr().String())}
}

func (p *peer) sealedHello() []byte {
	return p.cipher.Seal(nil, protocol.DatagramHello, protocol.AppendHello(nil, p.hello))
}

func (p *peer) write(d []byte) (size int) {
	if _, err := p.conn.Write(d); err != nil {
		p.r.t.Fatal(err)
	}
	return len(d)
}

func (p *peer) read() (kind protocol.DatagramKind, body []byte, size int) {
	buf := make([]byte, 2000)
	_ = p.conn.SetReadDeadline(time.Now().Add(patience))
	size, err := p.conn.Read(buf)
	if err == nil {
		kind, body, _, err = p.cipher.Open(buf[:size])
	}
	if err != nil {
		p.r.t.Fatal(err)
	}
	return kind, body, size
}

// challenged sends d, which must be answered with a challenge that is no larger.
func (p *peer) challenged(d []byte) {
	p.r.t.Helper()
	sent := p.write(d)
	kind, body, size := p.read()
	if kind != protocol.DatagramChallenge || size > sent {
		p.r.t.Fatalf("%d bytes were answered with %d of kind %d", sent, size, kind)
	}
	p.hello.Cookie = [protocol.CookieSize]byte(body)
}

func (p *peer) connect() {
	p.challenged(p.sealedHello())
	p.write(p.sealedHello())
	if kind, _, _ := p.read(); kind != protocol.DatagramData {
		p.r.t.Fatalf("a proved hello was answered with kind %d", kind)
	}
}

// segment carries the start of the client's stream.
func (p *peer) segment(frames []byte) (segment []byte) {
	link.NewClientKCP(1).Flush(link.Now(), frames, func(body []byte) { segment = bytes.Clone(body) })
	return segment
}

func (p *peer) data(body []byte) []byte { return p.cipher.Seal(nil, protocol.DatagramData, body) }

func TestBadDatagramsAreDroppedAndCountedAndAllocateNothing(t *testing.T) {
	r := newRig(t)
	p := r.peer("ada")
	used := p.sealedHello()
	p.challenged(used)
	fresh := p.sealedHello()
	junk := make([]byte, 100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(junk)
	p.hello.Token[9]++
	for name, c := range map[string]struct {
		datagram []byte
		counter  interface{ Load() int64 }
	}{
		"empty":           {nil, &r.count.malformed},
		"junk":            {append([]byte{0xEE}, junk...), &r.count.malformed},
		"unknown session": {append([]byte{3}, junk...), &r.count.unknown},
		"cut short":       {fresh[:20], &r.count.malformed},
		"cut by a byte":   {fresh[:len(fresh)-1], &r.count.forged},
		"replayed":        {used, &r.count.replayed},
		"oversized":       {append(bytes.Clone(fresh), make([]byte, 1400)...), &r.count.oversized},
	} {
		before := c.counter.Load()
		p.write(c.datagram)
		eventually(t, name+" is counted", func() bool { return c.counter.Load() == before+1 })
		buf, from := make([]byte, len(c.datagram)), p.route()
		if n := testing.AllocsPerRun(200, func() { copy(buf, c.datagram); r.datagram(link.Now(), from, buf) }); n != 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
	before := r.count.forged.Load()
	p.write(p.sealedHello())
	eventually(t, "a wrong token is counted", func() bool { return r.count.forged.Load() == before+1 })
	if s := r.Stats(); s.DatagramsOut != 1 || s.Sessions != 0 {
		t.Errorf("a bad datagram was answered: %+v", s)
	}
	p.hello.Token[9]--
	p.hello.Cookie = [protocol.CookieSize]byte{}
	p.connect()
}

func TestReadingASocketAllocatesNothing(t *testing.T) {
	conns, err := listenUDP("127.0.0.1:0", 1)
	if err != nil {
		t.Fatal(err)
	}
	defer conns[0].Close()
	in, out := newBatch(conns[0]), newBatch(conns[0])
	self := route{peer: netip.MustParseAddrPort(conns[0].LocalAddr().String())}
	out.packets[0] = packet{route: self, size: 40}
	n := testing.AllocsPerRun(100, func() {
		out.write(1)
		if n, err := in.read(); n != 1 || in.packets[0].route != self || in.packets[0].size != 40 {
			t.Fatalf("read %d, %v", n, err)
		}
	})
	if n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestNobodyJoinsOrMovesBeforeProvingTheAddress(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	p := r.peer("ada")
	p.challenged(p.sealedHello())
	p.newSocket()
	p.challenged(p.sealedHello()) // with the cookie of the other socket
	if r.seat("ada") != nil {
		t.Fatal("it joined unproved")
	}
	p.write(p.sealedHello())
	p.read()
	seat := r.seat("ada")

	p.newSocket()
	segment := p.segment(protocol.AppendMessage(nil, 5000, nil))
	p.challenged(p.data(segment))
	if s := r.Stats(); s.DroppedUnproved != 1 || s.AddressChanges != 0 {
		t.Fatalf("%+v", s)
	}
	p.write(p.sealedHello())
	p.write(p.data(segment))
	if kind, _, _ := p.read(); kind != protocol.DatagramData {
		t.Fatalf("got kind %d", kind)
	}
	eventually(t, "the message arrives", func() (arrived bool) {
		seat.with(func() { arrived = len(seat.numbers) == 1 })
		return arrived
	})
}

func TestAnEndedSessionTellsAStrangerNoMoreThanItSent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	p := r.peer("ada")
	p.connect()
	r.seat("ada").Close(protocol.CloseKicked, string(bytes.Repeat([]byte("x"), 400)))
	p.write(p.cipher.Seal(nil, protocol.DatagramClosed, []byte{1, 0}))
	eventually(t, "it ends", func() bool { return r.Stats().Sessions == 0 })
	p.newSocket()
	p.hello.Link++
	sent := p.write(p.sealedHello())
	kind, body, size := p.read()
	if last, _ := protocol.ParseClose(body); kind != protocol.DatagramClosed || size > sent || last.Code != protocol.CloseKicked {
		t.Errorf("%d bytes were answered with %d of kind %d: %+v", sent, size, kind, last)
	}
}

func TestABrokenStreamClosesTheSessionAndUnknownFramesDoNot(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for name, frames := range map[string][]byte{
		"no size":      {0},
		"too large":    protocol.AppendHeader(nil, protocol.FrameMessage, protocol.MaxPayload+3),
		"no ID":        protocol.AppendFrame(nil, protocol.FrameMessage, []byte{1}),
		"a short move": protocol.AppendFrame(nil, protocol.FrameMove, []byte{1, 2}),
		"a false ack":  protocol.AppendAck(nil, 5),
	} {
		p, before := r.peer(name), r.Stats().ClosedProtocol
		p.connect()
		p.write(p.data(p.segment(frames)))
		eventually(t, name+" closes", func() bool { return r.Stats().ClosedProtocol == before+1 })
	}
	p := r.peer("ada")
	p.connect()
	p.write(p.data(p.segment(protocol.AppendMessage([]byte{2, 15, 0, 2, 200, 0}, 5000, nil))))
	seat := r.seat("ada")
	eventually(t, "the message arrives as frame 2", func() (arrived bool) {
		seat.with(func() { arrived = len(seat.numbers) == 1 && seat.numbers[0] == 2 })
		return arrived
	})
}

func TestATokenThatIsNotUsedInTimeIsForgotten(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	p := r.peer("ada")
	s := r.find(tokenSession(p.hello.Token))
	s.drive.Lock()
	s.heardAt -= connectWindow
	s.drive.Unlock()
	s.wake()
	eventually(t, "it is forgotten", func() bool { return r.Stats().Connecting == 0 })
	p.write(p.sealedHello())
	eventually(t, "its hello is dropped", func() bool { return r.Stats().DroppedUnknown == 1 })
}

func TestAPortThatAnotherGatewayHoldsIsAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if g, err := Listen(r.Addr().String(), r.settings, r.realm, slog.Default()); err == nil {
		_ = g.Close(t.Context())
		t.Error("two gateways share a port")
	}
}

func TestAGatewayPlaysOverIPv6(t *testing.T) {
	t.Parallel()
	probe, err := net.ListenPacket("udp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	probe.Close()
	c, seat := newRigAt(t, "[::1]:0").join("ada", client.Options{})
	if err := echo(t, c); err != nil || seat.Address() != "::1" {
		t.Errorf("%v from %s", err, seat.Address())
	}
}

func TestSendingATickAllocatesNothing(t *testing.T) {
	s := &session{g: &Gateway{limits: DefaultSettings().limits()}, sender: &sender{}}
	s.out.linked = true
	tick := seat.Output{View: make([]byte, 300), Frames: protocol.AppendMessage(nil, 5000, make([]byte, 40))}
	var sent uint64
	if n := testing.AllocsPerRun(100, func() {
		s.Send(tick)
		sent++
		if s.refill(0); len(s.sending) < 340 || !s.out.backlog.Ack(sent) {
			t.Fatal("the tick was not queued")
		}
		s.sent, s.out.queued, s.sender.ready = len(s.sending), false, s.sender.ready[:0]
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzNoStreamBreaksTheGateway(f *testing.F) {
	f.Add(protocol.AppendAck(protocol.AppendMessage(nil, 5000, []byte("hi")), 1))
	f.Add(protocol.AppendClose([]byte{1, 2, 5, 34, 1, 2, 3, 4, 2, 35, 9, 1, 36}, protocol.Close{Code: protocol.CloseBye}))
	r := newRig(f)
	f.Fuzz(func(t *testing.T, stream []byte) {
		reply, err := r.admit(seat.Identity{Name: "ada"}, arrival{})
		if err != nil {
			t.Fatal(err)
		}
		s, now := r.find(reply.Session), link.Now()
		s.drive.Lock()
		defer s.drive.Unlock()
		s.attach(now, protocol.Hello{Link: 1}, netip.Addr{})
		_, _ = s.in.Write(stream)
		s.readFrames(now)
		s.end(now, protocol.CloseBye, "")
		s.forget()
		if seat := r.seat("ada"); seat.leaves != 1 || uint64(len(seat.numbers)) > s.last.Received {
			t.Errorf("%d leaves, %d frames of %d", seat.leaves, len(seat.numbers), s.last.Received)
		}
	})
}
