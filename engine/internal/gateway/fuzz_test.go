package gateway

import (
	"log/slog"
	"net/http"
	"net/netip"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

func FuzzAClientCannotChooseItsAddress(f *testing.F) {
	f.Add("10.0.0.2, 198.51.100.1", "10.0.0.0/8")
	f.Add("::ffff:10.0.0.1%eth0,,unknown", "::ffff:10.0.0.1")
	f.Fuzz(func(t *testing.T, claimed, network string) {
		client, proxy := netip.MustParseAddr("203.0.113.9"), netip.MustParseAddr("10.0.0.1")
		trusted, err := parseNetwork(network)
		if err != nil || trusted.Contains(client) {
			return
		}
		g := &Gateway{proxies: []netip.Prefix{trusted}, log: slog.New(slog.DiscardHandler)}
		from := func(peer netip.Addr, headers ...string) netip.Addr {
			addr, _ := g.clientAddr(&http.Request{RemoteAddr: netip.AddrPortFrom(peer, 80).String(), Header: http.Header{"X-Forwarded-For": headers}})
			return addr
		}
		want := proxy
		if trusted.Contains(proxy) {
			want = client
		}
		if direct := from(client, claimed); direct != client {
			t.Errorf("directly, it passes for %v", direct)
		}
		// A proxy adds to the last header, or adds one.
		if a, b := from(proxy, claimed+", "+client.String()), from(proxy, claimed, client.String()); a != want || b != want {
			t.Errorf("through a proxy, it passes for %v and %v", a, b)
		}
	})
}

// A client has its keys, so whatever it seals reaches the parsers behind the cipher.
func FuzzNoSealedDatagramBreaksTheGateway(f *testing.F) {
	r := newRig(f)
	p := r.peer("sink")
	f.Add(uint8(protocol.DatagramData), p.segment(protocol.AppendMessage(nil, 5000, []byte("hi"))), p.segment(protocol.AppendAck(nil, 1)))
	f.Add(uint8(protocol.DatagramHello), protocol.AppendHello(nil, protocol.Hello{Link: 2}), []byte{})
	f.Fuzz(func(t *testing.T, kind uint8, first, second []byte) {
		reply, err := r.admit(seat.Identity{Name: "ada"}, arrival{})
		if err != nil {
			t.Fatal(err)
		}
		s, now, from := r.find(reply.Session), link.Now(), p.route()
		cipher, _ := protocol.NewCipher(reply.Session, reply.ClientKey, reply.ServerKey)
		send := func(kind protocol.DatagramKind, body []byte) { r.datagram(now, from, cipher.Seal(nil, kind, body)) }
		send(protocol.DatagramHello, protocol.AppendHello(nil, protocol.Hello{Link: 1, Token: [protocol.TokenSize]byte(reply.Token), Cookie: s.cookie(now, from.peer)}))
		send(protocol.DatagramKind(kind), first)
		send(protocol.DatagramData, second)

		s.drive.Lock()
		defer s.drive.Unlock()
		s.end(now, protocol.CloseBye, "")
		s.forget()
		seat := r.seat("ada")
		for i, number := range seat.numbers {
			if i > 0 && number <= seat.numbers[i-1] {
				t.Errorf("the realm got the frames %v", seat.numbers)
			}
		}
		if seat.leaves != 1 || s.number != 1 {
			t.Errorf("%d leaves, and link %d without the token", seat.leaves, s.number)
		}
	})
}
